"""Recording the calls that start a user's workflow, and finding who still waits for one."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from ....domain.effects.rule import IN_DOUBT
from ....domain.missions.request import AttemptKey, MissionKey
from ....domain.missions.view import EffectStatus
from ....domain.workflow_calls.payloads import WatchedCall
from ..database import Database, Session, Transaction
from ..effects import SELECT_EFFECTS, EffectRow

_ONE = "org = $1 AND mission = $2 AND key = $3"


@dataclass(frozen=True, slots=True)
class WorkflowCallRow:
    task: str
    attempt: int
    room: int
    started: bool
    status: EffectStatus | None
    result: str | None


async def find(session: Session, key: str) -> WorkflowCallRow | None:
    sql = f"SELECT task, attempt, room, started, status, result FROM perdure.workflow_calls WHERE {_ONE}"
    row = await session.row(sql, key)
    return WorkflowCallRow(*row) if row else None


async def begin(tx: Transaction, key: str, task: str, attempt: int, room: int) -> WorkflowCallRow:
    """In place of any earlier row with this key."""
    afresh = "ON CONFLICT (org, mission, key) DO UPDATE SET started = false, status = NULL, result = NULL"
    await tx.insert("workflow_calls", afresh, key=key, task=task, attempt=attempt, room=room)
    return WorkflowCallRow(task, attempt, room, started=False, status=None, result=None)


async def mark_started(session: Session, key: str) -> None:
    await session.value(f"UPDATE perdure.workflow_calls SET started = true WHERE {_ONE} AND NOT started", key)


async def end(tx: Transaction, key: str, status: EffectStatus, result: str) -> None:
    sql = f"UPDATE perdure.workflow_calls SET status = $4, result = $5 WHERE {_ONE} AND status IS NULL"
    await tx.value(sql, key, status, result)


async def effect_of(session: Session, key: str, *, lock: bool = False) -> EffectRow | None:
    """None for a `read`. A restore may have put the effect back without the call's row."""
    locking = "FOR NO KEY UPDATE" if lock else ""
    sql = (
        f"{SELECT_EFFECTS} WHERE org = $1 AND mission = $2 AND idempotency_key = $3 ORDER BY id DESC LIMIT 1 {locking}"
    )
    row = await session.row(sql, key)
    return EffectRow(*row) if row else None


async def waiting(session: Session, key: str) -> list[AttemptKey]:
    """The open attempts, of any Mission, that made the call or have taken its effect over."""
    rows = await session.fetch(
        f"""SELECT mission, task, attempt FROM perdure.attempts
            WHERE org = $1 AND closed_at IS NULL AND (mission, task, attempt) IN (
                SELECT mission, task, attempt FROM perdure.workflow_calls WHERE {_ONE}
                UNION SELECT c.mission, c.task, c.attempt FROM perdure.effects e
                JOIN perdure.tool_calls c ON c.effect = e.id AND c.status = 'recorded'
                WHERE e.org = $1 AND e.mission = $2 AND e.idempotency_key = $3)""",
        key,
    )
    org = session.mission.org
    return [AttemptKey(mission=MissionKey(org=org, id=id), task=task, number=number) for id, task, number in rows]


async def unfinished(session: Session, tools: Collection[str], tasks: Collection[str] | None) -> list[WatchedCall]:
    """The calls of `tools` that these Tasks, or all, have made or taken over, and that have no outcome."""
    of_tasks = "org = $1 AND mission = $2 AND ($4::text[] IS NULL OR task = ANY($4))"
    rows = await session.fetch(
        f"""SELECT mission, key FROM perdure.workflow_calls WHERE {of_tasks} AND status IS NULL
            UNION SELECT mission, idempotency_key FROM perdure.effects
            WHERE tool = ANY($3) AND status = ANY($5) AND id IN (
                SELECT id FROM perdure.effects WHERE {of_tasks}
                UNION SELECT effect FROM perdure.tool_calls WHERE {of_tasks} AND status = 'recorded')""",
        *(list(tools), None if tasks is None else list(tasks), IN_DOUBT),
    )
    return [WatchedCall(mission=MissionKey(org=session.mission.org, id=id), key=key) for id, key in rows]


async def is_winding_down(session: Session, within: timedelta) -> bool:
    """Whether a workflow has yet to end whose attempt closed less than this long ago."""
    return await session.value(
        """SELECT EXISTS (
               SELECT FROM perdure.workflow_calls w JOIN perdure.attempts a USING (org, mission, task, attempt)
               WHERE org = $1 AND mission = $2 AND w.status IS NULL
               AND a.closed_at > clock_timestamp() - $3::interval)""",
        within,
    )


async def keys(db: Database, org: str, missions: Collection[str]) -> list[str]:
    async with db.connection(org) as connection:
        sql = "SELECT key FROM perdure.workflow_calls WHERE org = $1 AND mission = ANY($2)"
        return [key for (key,) in await connection.fetch(sql, org, list(missions))]
