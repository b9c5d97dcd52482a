"""The effect ledger."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ...domain.base import JsonObject
from ...domain.effects.keys import EffectScope
from ...domain.effects.rule import IN_DOUBT as IN_DOUBT
from ...domain.effects.rule import IN_FORCE
from ...domain.errors import NotFound
from ...domain.missions.artifacts import Artifact
from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.missions.view import EffectStatus, NoteKind
from ...domain.payloads.attempt import CallKey, TurnKey
from ...domain.restores.watermarks import RecordedIntent
from ...domain.trials.recording import RecordedCall
from .database import MissionRow, Session, Transaction, columns
from .trials import replays
from .trials.replays import TrialCallRow

NOT_UNDONE = "not undone: "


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
    settled_at: datetime | None
    arguments_lost: bool
    maybe_undone: bool
    now: datetime

    @property
    def recorded(self) -> RecordedIntent:
        """For a call or an undo that goes on from this row."""
        return RecordedIntent.model_validate(self, from_attributes=True)

    @property
    def is_open(self) -> bool:
        """Whether the outcome of its call is still missing."""
        return self.status in ("started", "unknown") and not self.maybe_undone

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
    effect: Literal["idempotent", "once"]
    arguments: JsonObject
    identity: str
    idempotency_key: str
    timeout: float
    arguments_identity: str | None = None
    key_scope: EffectScope | Literal["none"] = "none"
    key_window: timedelta | None = None

    def recorded(self, id: int, attempt: AttemptKey, now: datetime) -> RecordedIntent:
        """The row that `begin` has made of it, in a transaction whose Mission was read at `now`."""
        return RecordedIntent(
            id=id,
            task=attempt.task,
            attempt=attempt.number,
            tool=self.tool,
            effect=self.effect,
            identity=self.identity,
            arguments_identity=self.arguments_identity,
            idempotency_key=self.idempotency_key,
            time=now,
            deadline=now + timedelta(seconds=self.timeout),
            key_scope=self.key_scope,
            key_until=now + self.key_window if self.key_window else None,
        )


SELECT_EFFECTS = f"SELECT {columns(EffectRow)} FROM perdure.effects e"
_CLAIMED = "EXISTS (SELECT FROM perdure.claims c WHERE c.effect = e.id AND c.org = $1 AND c.mission = $2)"


async def begin(tx: Transaction, attempt: AttemptKey, intent: Intent, call: CallKey | None = None) -> int:
    """Add an intent that the attempt's Task claims, and count it as a start of `call`."""
    return await tx.value(
        """WITH begun AS (
               INSERT INTO perdure.effects (org, mission, user_id, task, attempt, lineage, tool, effect, arguments,
                   identity, arguments_identity, idempotency_key, deadline, key_scope, key_until)
               VALUES ($1, $2, $3, $4, $5, $8, $9, $10, $11, $12, $13, $14, $15, $16, now() + $17::interval)
               RETURNING id),
           claimed AS (
               INSERT INTO perdure.claims (org, mission, user_id, effect, task) SELECT $1, $2, $3, id, $4 FROM begun),
           started AS (
               UPDATE perdure.tool_calls SET effect = begun.id, starts = starts + 1, already_done = false FROM begun
               WHERE org = $1 AND mission = $2 AND task = $4 AND attempt = $5 AND turn = $6 AND ordinal = $7)
           SELECT id FROM begun""",
        *(tx.mission.user_id, attempt.task, attempt.number, call and call.turn.number, call and call.ordinal),
        *(tx.mission.lineage, intent.tool, intent.effect, intent.arguments, intent.identity, intent.arguments_identity),
        *(intent.idempotency_key, tx.mission.now + timedelta(seconds=intent.timeout)),
        *(intent.key_scope, intent.key_window),
    )


async def claim(tx: Transaction, effect: int, task: str) -> None:
    """An effect of the conversation's earlier Mission may have been pruned since it was found."""
    await tx.value(
        """INSERT INTO perdure.claims (org, mission, user_id, effect, task)
           SELECT $1, $2, $3, id, $5 FROM perdure.effects WHERE id = $4 FOR KEY SHARE ON CONFLICT DO NOTHING""",
        *(tx.mission.user_id, effect, task),
    )


async def take_over(
    tx: Transaction, call: CallKey, effect: int, arguments: JsonObject, *, already_done: bool = False
) -> None:
    """Make an earlier effect that of `call` too. It has the same `arguments`, which a restore may have lost."""
    attempt = call.turn.attempt
    await claim(tx, effect, attempt.task)
    await tx.value(
        """WITH found AS (
               UPDATE perdure.effects SET arguments = $9, arguments_lost = false WHERE id = $7 AND arguments_lost)
           UPDATE perdure.tool_calls SET effect = $7, already_done = $8
           WHERE org = $1 AND mission = $2 AND task = $3 AND attempt = $4 AND turn = $5 AND ordinal = $6""",
        *(attempt.task, attempt.number, call.turn.number, call.ordinal, effect, already_done, arguments),
    )


async def unclaim(tx: Transaction, ids: Collection[int]) -> None:
    await tx.value("DELETE FROM perdure.claims WHERE org = $1 AND mission = $2 AND effect = ANY($3)", list(ids))


async def find(session: Session, id: int, *, lock: bool = False) -> EffectRow | None:
    """None if it has been pruned, which only an effect of the conversation's earlier Mission can be."""
    row = await session.connection.fetchrow(f"{SELECT_EFFECTS} WHERE id = $1 {'FOR NO KEY UPDATE' if lock else ''}", id)
    return EffectRow(*row) if row else None


async def get(session: Session, id: int, *, lock: bool = False) -> EffectRow:
    if not (row := await find(session, id, lock=lock)):
        raise NotFound(f"effect {id}, which has just been pruned")
    return row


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
           SET status = $2, result = coalesce($3, result), note = $4, note_kind = $5, settled_at = clock_timestamp(),
               maybe_undone = $2 = 'unknown' AND (status = 'undoing' OR maybe_undone)
           WHERE id = $1""",
        *(id, status, result, note, note_kind),
    )


async def record_undo(tx: Transaction, effect: EffectRow, status: EffectStatus, reason: str | None) -> None:
    """`reason` says why the effect was not undone, or may not have been."""
    if reason is None:
        await settle(tx, effect.id, status)
    else:
        # A worker of format 1 knows the kind by how the note begins.
        await settle(tx, effect.id, status, note=NOT_UNDONE + reason, note_kind="not_undone")
    about = {"effect": effect.id, "task": effect.task, "tool": effect.tool, "status": status, "reason": reason}
    tx.emit("effect.not_undone" if reason else "effect.undone", about)


async def settle_if_open(
    tx: Transaction, id: int, status: EffectStatus, *, result: str | None, note: str | None, note_kind: NoteKind | None
) -> EffectRow:
    """Settle an effect that is `started` or `unknown`, and lock any. Gives its row as it was before."""
    row = await tx.connection.fetchrow(
        f"""WITH before AS MATERIALIZED ({SELECT_EFFECTS} WHERE id = $1 FOR NO KEY UPDATE),
            settled AS (
                UPDATE perdure.effects SET status = $2, result = coalesce($3, result), note = $4, note_kind = $5,
                                           settled_at = clock_timestamp()
                WHERE id = (SELECT id FROM before WHERE status IN ('started', 'unknown')))
            SELECT * FROM before""",
        *(id, status, result, note, note_kind),
    )
    assert row, "a Mission's own effects go only with it"
    return EffectRow(*row)


async def mark_still_storing(session: Session, id: int) -> None:
    sql = "UPDATE perdure.effects SET settled_at = clock_timestamp() WHERE id = $1 AND note_kind = 'unstored'"
    await session.connection.execute(sql, id)


async def mark_stored(tx: Transaction, id: int, excerpt: str) -> None:
    """The blob store has the whole result now, so the ledger keeps only its excerpt."""
    await tx.connection.execute(
        """UPDATE perdure.effects SET result = $2, settled_at = clock_timestamp(),
               note = CASE WHEN note_kind = 'unstored' THEN NULL ELSE note END,
               note_kind = nullif(note_kind, 'unstored')
           WHERE id = $1""",
        *(id, excerpt),
    )


async def add_files(tx: Transaction, id: int, files: Sequence[Artifact]) -> None:
    if files:
        stored = [file.model_dump() for file in files]
        await tx.connection.execute("UPDATE perdure.effects SET returned_files = $2 WHERE id = $1", id, stored)


def of_recorded(call: RecordedCall, mission: MissionRow, attempt: int = 0) -> EffectRow:
    """A trial has no ledger, but its agents are told of its calls as if it had. No real effect has the id 0."""
    time = call.time or mission.now
    return EffectRow(
        id=0,
        mission=mission.id,
        task=call.task,
        attempt=attempt,
        tool=call.tool,
        effect="once" if call.effect == "once" else "idempotent",
        arguments=call.arguments,
        identity="",
        idempotency_key="",
        status="unknown" if call.failed else "happened",
        result=call.result,
        note=None,
        note_kind=None,
        time=time,
        deadline=time,
        returned_files=None,
        settled_at=time,
        arguments_lost=False,
        maybe_undone=False,
        now=mission.now,
    )


def _would_be_in_force(session: Session, rows: Iterable[TrialCallRow]) -> list[EffectRow]:
    kept = (row for row in rows if row.call.source != "stopped" and (row.call.unsure or not row.call.failed))
    return [of_recorded(row.call, session.mission, row.at[1]) for row in kept]


async def in_trial(session: Session) -> list[EffectRow]:
    """All that a trial Mission would have done."""
    return _would_be_in_force(session, await replays.changes(session))


async def unclaimed(session: Session, tool: str | None = None) -> list[EffectRow]:
    """What abandoned work did or may have done, oldest first."""
    if session.mission.trial:
        return _would_be_in_force(session, (row for row in await replays.changes(session, tool) if row.abandoned))
    rows = await session.fetch(
        f"""{SELECT_EFFECTS} WHERE org = $1 AND lineage = $3 AND ($4::text IS NULL OR tool = $4) AND NOT {_CLAIMED}
            AND status = ANY($5) ORDER BY id""",
        *(session.mission.lineage, tool, IN_FORCE),
    )
    return [EffectRow(*row) for row in rows]


async def of_attempt(session: Session, key: AttemptKey) -> list[EffectRow]:
    """What its calls did, took over or may have done, oldest first."""
    if session.mission.trial:
        return [each for each in await in_trial(session) if (each.task, each.attempt) == (key.task, key.number)]
    rows = await session.fetch(
        f"""{SELECT_EFFECTS} WHERE status = ANY($5) AND id IN (
                SELECT effect FROM perdure.tool_calls WHERE org = $1 AND mission = $2 AND task = $3 AND attempt = $4)
            ORDER BY id""",
        *(key.task, key.number, IN_FORCE),
    )
    return [EffectRow(*row) for row in rows]


async def claimed_by(session: Session, task: str) -> list[EffectRow]:
    """The effects that a Task's current work has claimed, with those of the agents that it called."""
    if session.mission.trial:
        return _would_be_in_force(
            session, (row for row in await replays.changes_of(session, task) if not row.abandoned)
        )
    rows = await session.fetch(
        f"""{SELECT_EFFECTS} WHERE status = ANY($4) AND id IN (
                SELECT effect FROM perdure.claims WHERE org = $1 AND mission = $2 AND (task = $3 OR task IN (
                    SELECT task FROM perdure.attempts WHERE org = $1 AND mission = $2 AND $3 = ANY(callers))))
            ORDER BY id""",
        *(task, IN_FORCE),
    )
    return [EffectRow(*row) for row in rows]


async def of_mission(session: Session, retried: Collection[str] = ()) -> list[EffectRow]:
    """What the Mission did or took over, and all that the Missions in `retried` did. Oldest first."""
    rows = await session.fetch(
        f"""{SELECT_EFFECTS} WHERE id IN (
                SELECT id FROM perdure.effects WHERE org = $1 AND lineage = $3 AND (mission = $2 OR mission = ANY($4))
                UNION SELECT effect FROM perdure.claims WHERE org = $1 AND mission = $2)
            ORDER BY id""",
        session.mission.lineage,
        list(retried),
    )
    return [EffectRow(*row) for row in rows]


async def lock_against_undo(session: Session) -> None:
    """No undo of the Mission's claimed effects begins until the transaction ends."""
    await session.fetch(
        """SELECT FROM perdure.effects WHERE id IN (SELECT effect FROM perdure.claims WHERE org = $1 AND mission = $2)
           ORDER BY id FOR SHARE"""
    )


async def undone_tasks(session: Session) -> list[str]:
    """Tasks whose result speaks of an effect that was, or may have been, undone."""
    rows = await session.fetch(
        """WITH undone AS (
               SELECT id, task FROM perdure.effects WHERE lineage = $3 AND (id IN (
                   SELECT (data ->> 'effect')::bigint FROM perdure.events WHERE org = $1 AND mission = $2
                   AND type IN ('effect.undone', 'effect.not_undone') AND data ->> 'status' <> 'happened')
               OR org = $1 AND mission = $2 AND status = 'undoing'
               OR (status IN ('undoing', 'undone') OR status = 'unknown' AND note_kind = 'not_undone')
                   AND id IN (SELECT effect FROM perdure.claims WHERE org = $1 AND mission = $2)))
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


async def awaited_by(session: Session, id: int, besides: CallKey | None = None) -> list[AttemptKey]:
    """The attempts, of any Mission, with an unfinished call that has this effect."""
    rows = await session.connection.fetch(
        """SELECT org, mission, task, attempt, turn, ordinal FROM perdure.tool_calls
           WHERE effect = $1 AND status = 'recorded'""",
        id,
    )
    waiting: list[AttemptKey] = []
    for org, mission, task, number, turn, ordinal in rows:
        attempt = AttemptKey(mission=MissionKey(org=org, id=mission), task=task, number=number)
        if attempt not in waiting and CallKey(turn=TurnKey(attempt=attempt, number=turn), ordinal=ordinal) != besides:
            waiting.append(attempt)
    return waiting
