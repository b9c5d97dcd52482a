"""What A2A needs of the stores: Missions by their standing, where each message went, and push configurations."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from ..domain.a2a import STATUS_EVENTS, Push, Standing
from ..domain.base import check_id, digest
from ..domain.errors import InvalidInput, NotFound, Refused, Unavailable
from ..domain.request import MissionKey
from . import arrivals, liveness, webhooks
from .postgres import reading
from .postgres.database import Database, MissionRow
from .services import Services

_MOST_PUSHES = 10
_HEADER_VALUE = re.compile(r"[!-~]([ -~]{0,8000}[!-~])?")

_TASKS = """
    WITH tasks AS (
        SELECT id, conversation,
            coalesce(ended_at, (SELECT time FROM perdure.events WHERE org = m.org AND mission = m.id AND type = ANY($2)
                                ORDER BY sequence DESC LIMIT 1), created_at) AS time,
            'TASK_STATE_' || CASE
                WHEN status = 'cancelled' THEN 'CANCELED'
                WHEN ended_at IS NOT NULL THEN upper(status)
                WHEN release IS NULL THEN 'SUBMITTED'
                WHEN NOT needs_attention THEN 'WORKING'
                WHEN EXISTS (SELECT FROM perdure.interactions WHERE org = m.org AND mission = m.id
                             AND status = 'open' AND ask ->> 'kind' = 'auth') THEN 'AUTH_REQUIRED'
                ELSE 'INPUT_REQUIRED' END AS state
        FROM perdure.missions m WHERE org = $1 AND ($3::text IS NULL OR conversation = $3)),
    matching AS (SELECT id, time FROM tasks WHERE coalesce(state = $4, true) AND coalesce(time >= $5, true))
    SELECT total, id, time FROM (SELECT count(*) AS total FROM matching) counted LEFT JOIN (
        SELECT id, time FROM matching WHERE $6::timestamptz IS NULL OR (time, id) < ($6, $7::text)
        ORDER BY time DESC, id DESC LIMIT $8) page ON true
    ORDER BY time DESC, id DESC"""

Place = tuple[datetime, str]


@dataclass(frozen=True)
class Page:
    tasks: list[Standing]
    total: int
    last: Place | None
    """Where the next page begins, if there is one."""


async def standing(db: Database, row: MissionRow, until: int) -> Standing:
    """The Mission as it stood after that event."""
    found = Standing(row.id, row.conversation, row.created_at)
    while found.sequence < until:
        if not (page := await reading.events(db, row, found.sequence, until=until, types=STATUS_EVENTS)):
            break
        for event in page:
            found.take(event)
    found.sequence = until
    if found.end and row.ended_at:
        # Lists are sorted by this, which needs no look at the events.
        found.time = row.ended_at
    return found


class Tasks:
    """One org's Missions, as A2A tasks."""

    def __init__(self, services: Services, org: str) -> None:
        self._services = services
        self._db = services.db
        self._org = org

    def _key(self, id: str) -> MissionKey:
        try:
            return MissionKey(org=self._org, id=check_id(id, "task id"))
        except InvalidInput as error:
            raise NotFound(str(error)) from None

    async def get(self, id: str) -> Standing:
        row = await arrivals.find(self._services, self._key(id))
        if not row.ended_at:
            with suppress(Unavailable):
                await liveness.check(self._services, row)
            row = await self._db.mission(row.key)
        return await standing(self._db, row, row.sequence)

    async def page(
        self, context: str | None, state: str | None, since: datetime | None, after: Place | None, size: int
    ) -> Page:
        """Those whose status changed last come first."""
        wanted = context and check_id(context, "context id"), state, since, *(after or (None, None))
        async with self._db.connection() as connection:
            rows = await connection.fetch(_TASKS, self._org, STATUS_EVENTS, *wanted, size + 1)
        places: list[Place] = [(time, id) for _, id, time in rows if id]
        tasks: list[Standing] = []
        for _, id in places[:size]:
            with suppress(NotFound):
                row = await self._db.mission(self._key(id))
                tasks.append(await standing(self._db, row, row.sequence))
        return Page(tasks, rows[0]["total"], places[size - 1] if len(places) > size else None)

    async def has_had(self, id: str, message: str) -> bool:
        async with self._db.reading(self._key(id)) as session:
            sql = "SELECT true FROM perdure.a2a_messages WHERE org = $1 AND mission = $2 AND id_hash = $3"
            return bool(await session.value(sql, digest(message)))

    async def direct(self, id: str, message: str, text: str, interaction: str | None) -> str | None:
        """The Interaction that a message answers: the one given when it first came."""
        again = "ON CONFLICT (org, mission, id_hash) DO UPDATE SET id_hash = excluded.id_hash"
        async with self._db.reading(self._key(id)) as session:
            text_hash, first = await session.insert(
                "a2a_messages",
                f"{again} RETURNING ARRAY[text_hash, interaction]",
                id_hash=digest(message),
                text_hash=digest(text),
                interaction=interaction,
            )
        if text_hash != digest(text):
            raise Refused("the task has had another message with this messageId: give each its own")
        return first

    def check_push(self, push: Push, headers: Mapping[str, str]) -> None:
        check_id(push.id, "id of a push configuration")
        webhooks.check_target(self._services, push.url)
        if not all(_HEADER_VALUE.fullmatch(value) for value in headers.values()):
            raise InvalidInput("a token or credential goes into a header: use at most 8,000 printable ASCII characters")

    async def set_push(self, id: str, push: Push, headers: Mapping[str, str]) -> None:
        """It is first sent the status as it stands, so that a task which is quicker than its caller is not missed."""
        self.check_push(push, headers)
        async with self._db.locked(self._key(id)) as tx:
            others = "SELECT count(*) FROM perdure.webhooks WHERE org = $1 AND mission = $2 AND name <> $3"
            if await tx.value(others, push.id) >= _MOST_PUSHES:
                raise Refused(f"the task has {_MOST_PUSHES} push configurations, which is the most: delete one")
            webhook = await tx.insert(
                "webhooks",
                "ON CONFLICT (org, mission, name) DO UPDATE SET url = excluded.url, headers = excluded.headers "
                "RETURNING id",
                id=webhooks.new_id(),
                name=push.id,
                url=push.url,
                events=STATUS_EVENTS,
                headers=headers,
            )
            await tx.value(
                """INSERT INTO perdure.deliveries (org, mission, user_id, webhook, sequence, type)
                   SELECT org, mission, user_id, $3, sequence, type FROM perdure.events
                   WHERE org = $1 AND mission = $2 AND type = ANY($4) ORDER BY sequence DESC LIMIT 1
                   ON CONFLICT DO NOTHING""",
                *(webhook, STATUS_EVENTS),
            )

    async def pushes(self, id: str) -> Sequence[Push]:
        async with self._db.reading(self._key(id)) as session:
            sql = "SELECT name AS id, url FROM perdure.webhooks WHERE org = $1 AND mission = $2 ORDER BY created_at"
            return [Push(**row) for row in await session.fetch(sql)]

    async def delete_push(self, id: str, name: str) -> None:
        async with self._db.reading(self._key(id)) as session:
            sql = "DELETE FROM perdure.webhooks WHERE org = $1 AND mission = $2 AND name = $3"
            await session.value(sql, check_id(name, "id of a push configuration"))
