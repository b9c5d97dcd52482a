"""Reading what is due to be indexed, and writing its keys.

Nothing is locked while terms are made. A Mission's keys are written only by whoever then deletes one of its rows of
the queue, so a process that was overtaken writes nothing old.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from ....domain.base import Ref
from ..database import SELECT_MISSIONS, Database, MissionRow

ITSELF = 0
"""The `effect` of a Mission's own row."""
_ROWS = 200


@dataclass(frozen=True)
class QueuedRow:
    mission: str
    id: int
    effect: int


@dataclass(frozen=True)
class DueMission:
    row: MissionRow
    answer: Ref | None
    inline: dict[Ref, JsonValue]
    """Those of its request and its answer that are not in the blob store."""


@dataclass(frozen=True)
class DueEffect:
    mission: str
    id: int
    tool: str
    arguments: JsonValue
    result: str | None


@dataclass(frozen=True)
class IndexRow:
    mission: str
    effect: int
    user_name: str
    keys: list[int]


async def orgs_behind(db: Database, least: int) -> list[str]:
    async with db.connection() as connection:
        rows = await connection.fetch("SELECT org FROM perdure.search_queue GROUP BY org HAVING count(*) >= $1", least)
    return [org for (org,) in rows]


async def next_rows(db: Database, org: str, after: QueuedRow | None) -> list[QueuedRow]:
    async with db.connection(org) as connection:
        rows = await connection.fetch(
            f"""SELECT mission, id, effect FROM perdure.search_queue WHERE org = $1 AND (mission, id) > ($2, $3)
                ORDER BY mission, id LIMIT {_ROWS}""",
            *(org, after.mission if after else "", after.id if after else 0),
        )
    return [QueuedRow(*row) for row in rows]


async def due_missions(db: Database, org: str, queued: Sequence[QueuedRow]) -> list[DueMission]:
    async with db.connection(org) as connection:
        rows = await connection.fetch(
            f"""SELECT m.*, answer, ARRAY(
                    SELECT (hash, body) FROM perdure.documents WHERE org = m.org AND mission = m.id
                    AND hash IN (coalesce(m.asked, m.request), answer) AND body IS NOT NULL)
                FROM ({SELECT_MISSIONS} WHERE org = $1 AND id = ANY($2)) m LEFT JOIN LATERAL (
                    SELECT document FROM perdure.conversation_turns
                    WHERE org = m.org AND mission = m.id AND key = m.id || '/answer' LIMIT 1) turn (answer) ON true""",
            *(org, list({row.mission for row in queued})),
        )
    return [
        DueMission(MissionRow(*mission), answer, {ref: json.loads(body) for ref, body in bodies})
        for *mission, answer, bodies in rows
    ]


async def due_effects(db: Database, org: str, queued: Sequence[QueuedRow], missions: Sequence[str]) -> list[DueEffect]:
    """Those that are queued, and all of these Missions'."""
    select = "SELECT mission, id, tool, arguments, result FROM perdure.effects"
    async with db.connection(org) as connection:
        rows = await connection.fetch(
            f"""{select} WHERE id = ANY($2) AND mission <> ALL($3)
                UNION ALL {select} WHERE org = $1 AND mission = ANY($3)""",
            *(org, [row.effect for row in queued], missions),
        )
    return [DueEffect(*row) for row in rows]


async def write(db: Database, org: str, queued: Sequence[QueuedRow], rows: Sequence[IndexRow]) -> None:
    missions = [row.mission for row in queued]
    async with db.connection(org) as connection, connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('search/' || $1, 0))", org)
        # In the order in which `prune` locks them. No worker's write waits for this lock.
        locked = "SELECT FROM perdure.missions WHERE org = $1 AND id = ANY($2) ORDER BY id FOR KEY SHARE"
        await connection.execute(locked, org, missions)
        deleted = await connection.fetch(
            """DELETE FROM perdure.search_queue q USING unnest($2::text[], $3::bigint[]) done (mission, id)
               WHERE (q.org, q.mission, q.id) = ($1, done.mission, done.id) RETURNING q.mission""",
            *(org, missions, [row.id for row in queued]),
        )
        own = {mission for (mission,) in deleted}
        await connection.executemany(
            """INSERT INTO perdure.search_index AS s (org, mission, effect, user_name, keys) VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (org, mission, effect) DO UPDATE SET keys = excluded.keys WHERE s.keys <> excluded.keys""",
            [(org, row.mission, row.effect, row.user_name, row.keys) for row in rows if row.mission in own],
        )
