"""Reading and listing Missions as A2A tasks, and storing A2A's message ids and push configurations."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from ...adapters.postgres import reading
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.platform import a2a
from ...adapters.postgres.platform.a2a import Place
from ...domain.base import check_id, digest
from ...domain.errors import InvalidInput, NotFound, Refused, Unavailable
from ...domain.missions.request import MissionKey
from ...domain.platform.a2a_tasks import STATUS_EVENTS, WAIT_EVENTS, A2aTaskView, PushConfig
from ..missions import liveness, unadmitted
from ..stores import Stores
from . import webhooks

_MOST_PUSHES = 10
_HEADER_VALUE = re.compile(r"[!-~]([ -~]{0,8000}[!-~])?")


@dataclass(frozen=True)
class TaskPage:
    tasks: list[A2aTaskView]
    total: int
    last: Place | None
    """Where the next page begins, if there is one."""


async def read_task(db: Database, row: MissionRow, until: int) -> A2aTaskView:
    """The Mission as it stood after that event."""
    found = A2aTaskView(row.id, row.conversation, row.created_at)
    types = (*STATUS_EVENTS, *WAIT_EVENTS) if row.has_waited else STATUS_EVENTS
    while found.sequence < until:
        if not (page := await reading.events(db, row, found.sequence, until=until, types=types)):
            break
        for event in page:
            found.take(event)
    found.sequence = until
    if found.end and row.ended_at:
        # Lists are sorted by this, which needs no look at the events.
        found.time = row.ended_at
    return found


class A2aTasks:
    """One org's Missions, as A2A tasks."""

    def __init__(self, stores: Stores, org: str) -> None:
        self._stores = stores
        self._db = stores.db
        self._org = org

    def _key(self, id: str) -> MissionKey:
        try:
            return MissionKey(org=self._org, id=check_id(id, "task id"))
        except InvalidInput as error:
            raise NotFound(str(error)) from None

    async def get(self, id: str) -> A2aTaskView:
        row = await unadmitted.find(self._stores, self._key(id))
        if not row.ended_at:
            with suppress(Unavailable):
                await liveness.check(self._stores, row)
            row = await self._db.mission(row.key)
        return await read_task(self._db, row, row.sequence)

    async def page(
        self, context: str | None, state: str | None, since: datetime | None, after: Place | None, size: int
    ) -> TaskPage:
        """Those whose status changed last come first."""
        context = context and check_id(context, "context id")
        places, total = await a2a.places(
            self._db, self._org, context=context, state=state, since=since, after=after, limit=size + 1
        )
        tasks: list[A2aTaskView] = []
        for _, id in places[:size]:
            with suppress(NotFound):
                row = await self._db.mission(self._key(id))
                tasks.append(await read_task(self._db, row, row.sequence))
        return TaskPage(tasks, total, places[size - 1] if len(places) > size else None)

    async def has_had(self, id: str, message: str) -> bool:
        async with self._db.reading(self._key(id)) as session:
            return await a2a.has_message(session, digest(message))

    async def direct(self, id: str, message: str, text: str, interaction: str | None) -> str | None:
        """The Interaction that a message answers: the one given when it first came."""
        async with self._db.reading(self._key(id)) as session:
            text_hash, first = await a2a.add_message(session, digest(message), digest(text), interaction)
        if text_hash != digest(text):
            raise Refused("the task has had another message with this messageId: give each its own")
        return first

    def check_push(self, push: PushConfig, headers: Mapping[str, str]) -> None:
        check_id(push.id, "id of a push configuration")
        webhooks.check_target(self._stores, push.url)
        if not all(_HEADER_VALUE.fullmatch(value) for value in headers.values()):
            raise InvalidInput("a token or credential goes into a header: use at most 8,000 printable ASCII characters")

    async def set_push(self, id: str, push: PushConfig, headers: Mapping[str, str]) -> None:
        """It is first sent the status as it stands, so that a task which is quicker than its caller is not missed."""
        self.check_push(push, headers)
        async with self._db.locked(self._key(id)) as tx:
            if await a2a.count_other_pushes(tx, push.id) >= _MOST_PUSHES:
                raise Refused(f"the task has {_MOST_PUSHES} push configurations, which is the most: delete one")
            encrypted = {name: self._db.cipher.encrypt(value) for name, value in headers.items()}
            await a2a.set_push(tx, push, encrypted, webhooks.new_id())

    async def pushes(self, id: str) -> Sequence[PushConfig]:
        async with self._db.reading(self._key(id)) as session:
            return await a2a.pushes(session)

    async def delete_push(self, id: str, name: str) -> None:
        async with self._db.reading(self._key(id)) as session:
            await a2a.delete_push(session, check_id(name, "id of a push configuration"))
