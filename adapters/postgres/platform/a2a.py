"""Missions by their A2A state, where each A2A message went, and push configurations."""

from collections.abc import Mapping
from datetime import datetime

from ....domain.interactions.kinds import KINDS
from ....domain.platform.a2a_tasks import STATUS_EVENTS, PushConfig
from ..database import Database, Session, Transaction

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
                             AND status = 'open' AND ask ->> 'kind' = ANY($9)) THEN 'AUTH_REQUIRED'
                ELSE 'INPUT_REQUIRED' END AS state
        FROM perdure.missions m WHERE org = $1 AND trial IS NULL AND ($3::text IS NULL OR conversation = $3)),
    matching AS (SELECT id, time FROM tasks WHERE coalesce(state = $4, true) AND coalesce(time >= $5, true))
    SELECT total, id, time FROM (SELECT count(*) AS total FROM matching) counted LEFT JOIN (
        SELECT id, time FROM matching WHERE $6::timestamptz IS NULL OR (time, id) < ($6, $7::text)
        ORDER BY time DESC, id DESC LIMIT $8) page ON true
    ORDER BY time DESC, id DESC"""

Place = tuple[datetime, str]
"""When a Mission's status last changed, and its id."""


async def places(
    db: Database,
    org: str,
    *,
    context: str | None,
    state: str | None,
    since: datetime | None,
    after: Place | None,
    limit: int,
) -> tuple[list[Place], int]:
    """A page of those that match, latest first, and how many match in all."""
    credentials = [kind for kind, spec in KINDS.items() if spec.asks_for_credentials]
    async with db.connection() as connection:
        rows = await connection.fetch(
            _TASKS, org, STATUS_EVENTS, context, state, since, *(after or (None, None)), limit, credentials
        )
    return [(time, id) for _, id, time in rows if id], rows[0]["total"]


async def has_message(session: Session, id_hash: str) -> bool:
    sql = "SELECT true FROM perdure.a2a_messages WHERE org = $1 AND mission = $2 AND id_hash = $3"
    return bool(await session.value(sql, id_hash))


async def add_message(
    session: Session, id_hash: str, text_hash: str, interaction: str | None
) -> tuple[str, str | None]:
    """The text's hash and the Interaction of the first message that had this id."""
    text_hash, interaction = await session.insert(
        "a2a_messages",
        "ON CONFLICT (org, mission, id_hash) DO UPDATE SET id_hash = excluded.id_hash "
        "RETURNING ARRAY[text_hash, interaction]",
        id_hash=id_hash,
        text_hash=text_hash,
        interaction=interaction,
    )
    return text_hash, interaction


async def count_other_pushes(session: Session, name: str) -> int:
    sql = "SELECT count(*) FROM perdure.webhooks WHERE org = $1 AND mission = $2 AND name <> $3"
    return await session.value(sql, name)


async def set_push(tx: Transaction, push: PushConfig, headers: Mapping[str, str], new_id: str) -> None:
    """Store it, and queue the latest status for it. One that exists keeps its webhook's id."""
    webhook = await tx.insert(
        "webhooks",
        "ON CONFLICT (org, mission, name) DO UPDATE SET url = excluded.url, headers = excluded.headers, "
        "events = excluded.events, disabled_events = NULL, held_until = NULL RETURNING id",
        id=new_id,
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


async def pushes(session: Session) -> list[PushConfig]:
    sql = "SELECT name AS id, url FROM perdure.webhooks WHERE org = $1 AND mission = $2 ORDER BY created_at"
    return [PushConfig(**row) for row in await session.fetch(sql)]


async def delete_push(session: Session, name: str) -> None:
    await session.value("DELETE FROM perdure.webhooks WHERE org = $1 AND mission = $2 AND name = $3", name)
