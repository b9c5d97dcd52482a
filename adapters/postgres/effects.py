"""The effect ledger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ...domain.base import JsonObject
from ...domain.missions.artifacts import Artifact
from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.missions.view import EffectStatus, NoteKind
from .database import Session, Transaction, columns

IN_DOUBT: tuple[EffectStatus, ...] = ("started", "unknown", "undoing")


@dataclass(frozen=True, slots=True)
class EffectRow:
    id: int
    mission: str
    task: str
    attempt: int
    tool: str
    effect: Literal["idempotent", "once"]
    arguments: JsonObject
    identity: str
    idempotency_key: str
    status: EffectStatus
    result: str | None
    note: str | None
    note_kind: NoteKind | None
    time: datetime
    deadline: datetime
    returned_files: Sequence[JsonObject] | None
    now: datetime

    @property
    def files(self) -> list[Artifact]:
        """Those that its result names."""
        return [Artifact.model_validate(each) for each in self.returned_files or ()]

    @property
    def seconds_left(self) -> float:
        """Until then, a worker that was only frozen may still act."""
        return max(0.0, (self.deadline - self.now).total_seconds())


@dataclass(frozen=True, kw_only=True)
class Intent:
    tool: str
    effect: str
    arguments: JsonObject
    identity: str
    idempotency_key: str
    timeout: float


_SELECT = f"SELECT {columns(EffectRow)} FROM perdure.effects e"
_CLAIMED = "EXISTS (SELECT FROM perdure.claims c WHERE c.effect = e.id AND c.org = $1 AND c.mission = $2)"


async def lock_lineage(tx: Transaction) -> None:
    """A Mission and its forks hold different locks, but must not both find one effect missing."""
    await tx.connection.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", tx.mission.lineage)


async def begin(tx: Transaction, attempt: AttemptKey, intent: Intent) -> int:
    id: int = await tx.insert(
        "effects",
        "RETURNING id",
        lineage=tx.mission.lineage,
        task=attempt.task,
        attempt=attempt.number,
        tool=intent.tool,
        effect=intent.effect,
        arguments=intent.arguments,
        identity=intent.identity,
        idempotency_key=intent.idempotency_key,
        deadline=tx.mission.now + timedelta(seconds=intent.timeout),
    )
    await claim(tx, id, attempt.task)
    return id


async def claim(tx: Transaction, effect: int, task: str) -> None:
    await tx.insert("claims", "ON CONFLICT DO NOTHING", effect=effect, task=task)


async def unclaim(tx: Transaction, ids: Collection[int]) -> None:
    await tx.value("DELETE FROM perdure.claims WHERE org = $1 AND mission = $2 AND effect = ANY($3)", list(ids))


async def get(session: Session, id: int, *, lock: bool = False) -> EffectRow:
    row = await session.connection.fetchrow(f"{_SELECT} WHERE id = $1 {'FOR NO KEY UPDATE' if lock else ''}", id)
    assert row, "a call refers only to effects that exist"
    return EffectRow(*row)


async def settle(
    tx: Transaction,
    id: int,
    status: EffectStatus,
    *,
    result: str | None = None,
    note: str | None = None,
    note_kind: NoteKind | None = None,
) -> None:
    await tx.connection.execute(
        """UPDATE perdure.effects
           SET status = $2, result = coalesce($3, result), note = $4, note_kind = $5, settled_at = clock_timestamp()
           WHERE id = $1""",
        *(id, status, result, note, note_kind),
    )


async def add_files(tx: Transaction, id: int, files: Sequence[Artifact]) -> None:
    if files:
        stored = [file.model_dump() for file in files]
        await tx.connection.execute("UPDATE perdure.effects SET returned_files = $2 WHERE id = $1", id, stored)


async def unclaimed(session: Session, tool: str | None = None) -> list[EffectRow]:
    """What abandoned work did or may have done, oldest first."""
    rows = await session.fetch(
        f"""{_SELECT} WHERE org = $1 AND lineage = $3 AND ($4::text IS NULL OR tool = $4) AND NOT {_CLAIMED}
            AND status = ANY($5) ORDER BY id""",
        *(session.mission.lineage, tool, ["happened", *IN_DOUBT]),
    )
    return [EffectRow(*row) for row in rows]


async def failed_unvouched(session: Session, tool: str, identity: str) -> bool:
    return await session.connection.fetchval(
        """SELECT EXISTS (SELECT FROM perdure.effects
                          WHERE lineage = $1 AND tool = $2 AND identity = $3 AND note_kind = 'unvouched')""",
        *(session.mission.lineage, tool, identity),
    )


async def of_attempt(session: Session, key: AttemptKey) -> list[EffectRow]:
    """What its calls did, took over or may have done, oldest first."""
    rows = await session.fetch(
        f"""{_SELECT} WHERE status = ANY($5) AND id IN (
                SELECT effect FROM perdure.tool_calls WHERE org = $1 AND mission = $2 AND task = $3 AND attempt = $4)
            ORDER BY id""",
        *(key.task, key.number, ["happened", *IN_DOUBT]),
    )
    return [EffectRow(*row) for row in rows]


async def claimed_by(session: Session, task: str) -> list[EffectRow]:
    """The effects that a Task's current work has claimed, with those of the agents that it called."""
    rows = await session.fetch(
        f"""{_SELECT} WHERE status = ANY($4) AND id IN (
                SELECT effect FROM perdure.claims WHERE org = $1 AND mission = $2 AND (task = $3 OR task IN (
                    SELECT task FROM perdure.attempts WHERE org = $1 AND mission = $2 AND $3 = ANY(callers))))
            ORDER BY id""",
        *(task, ["happened", *IN_DOUBT]),
    )
    return [EffectRow(*row) for row in rows]


async def of_mission(session: Session, retried: Collection[str] = ()) -> list[EffectRow]:
    """What the Mission did or took over, and all that the Missions in `retried` did. Oldest first."""
    rows = await session.fetch(
        f"{_SELECT} WHERE org = $1 AND lineage = $3 AND (mission = $2 OR mission = ANY($4) OR {_CLAIMED}) ORDER BY id",
        session.mission.lineage,
        list(retried),
    )
    return [EffectRow(*row) for row in rows]


async def undone_tasks(session: Session) -> list[str]:
    """Tasks whose result speaks of an effect that was, or may have been, undone."""
    rows = await session.fetch(
        """WITH undone AS (
               SELECT id, task FROM perdure.effects WHERE lineage = $3 AND (id IN (
                   SELECT (data ->> 'effect')::bigint FROM perdure.events WHERE org = $1 AND mission = $2
                   AND type IN ('effect.undone', 'effect.not_undone') AND data ->> 'status' <> 'happened')
               OR org = $1 AND mission = $2 AND status = 'undoing'
               OR status = 'undone' AND id IN (SELECT effect FROM perdure.claims WHERE org = $1 AND mission = $2)))
           SELECT task FROM undone
           UNION SELECT task FROM perdure.claims
           WHERE org = $1 AND mission = $2 AND effect IN (SELECT id FROM undone)""",
        session.mission.lineage,
    )
    return [row["task"] for row in rows]


async def awaited_deadlines(session: Session) -> dict[str, EffectRow]:
    """The Tasks with a call that cannot go on before some `once` effect's deadline."""
    rows = await session.fetch(
        """SELECT c.task, e.id FROM perdure.tool_calls c JOIN perdure.effects e ON e.id = c.effect
           JOIN perdure.attempts a ON (a.org, a.mission, a.task, a.attempt) = (c.org, c.mission, c.task, c.attempt)
           WHERE c.org = $1 AND c.mission = $2 AND c.status = 'recorded' AND a.closed_at IS NULL
           AND e.effect = 'once' AND e.deadline > clock_timestamp()
           AND (e.status = 'unknown'
                OR e.status = 'started' AND (e.mission, e.task, e.attempt) <> (c.mission, c.task, c.attempt))"""
    )
    return {task: await get(session, id) for task, id in rows}


async def abandon_intents(tx: Transaction, note: str) -> None:
    rows = await tx.fetch(
        """UPDATE perdure.effects SET status = 'unknown', note = $3, settled_at = clock_timestamp()
           WHERE org = $1 AND mission = $2 AND status = 'started' RETURNING id, task, tool""",
        note,
    )
    for id, task, tool in rows:
        tx.emit("effect.settled", {"effect": id, "task": task, "tool": tool, "status": "unknown", "note": note})


async def awaited_by(session: Session, id: int) -> list[AttemptKey]:
    rows = await session.connection.fetch(
        "SELECT org, mission, task, attempt FROM perdure.tool_calls WHERE effect = $1 AND status = 'recorded'", id
    )
    return [AttemptKey(mission=MissionKey(org=org, id=mission), task=task, number=n) for org, mission, task, n in rows]
