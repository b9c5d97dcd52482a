"""What a trial Mission has used of its recording, what its calls would have done, and why it stopped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ....domain.formats import sparse
from ....domain.interactions.answers import Ask
from ....domain.payloads.attempt import CallKey
from ....domain.trials.marker import Stop
from ....domain.trials.recording import RecordedCall
from ..database import Session, Transaction

EntryKind = Literal["call", "answer", "event", "check"]

_OF_TASKS = """(task = ANY($3) OR task IN (
    SELECT task FROM perdure.attempts WHERE org = $1 AND mission = $2 AND callers && $3))"""


@dataclass(frozen=True)
class TrialCallRow:
    id: int
    at: tuple[str, int, int, int]
    """Its Task, attempt, turn and ordinal."""
    is_new: bool
    abandoned: bool
    call: RecordedCall


async def free(session: Session, kind: EntryKind, key: str, positions: Sequence[int]) -> list[int]:
    """Those of the positions that the step `key` may use. If it has taken one already, only that."""
    rows = await session.fetch(
        """SELECT key, position FROM perdure.trial_uses
           WHERE org = $1 AND mission = $2 AND kind = $3 AND (key = $4 OR position = ANY($5))""",
        *(kind, key, positions),
    )
    taken: dict[str, int] = dict(map(tuple, rows))
    used = set(taken.values())
    return [taken[key]] if key in taken else [at for at in positions if at not in used]


async def take(
    tx: Transaction,
    kind: EntryKind,
    key: str,
    positions: Sequence[int],
    choose: Callable[[Sequence[int]], int | None] = lambda left: left[0],
) -> int | None:
    """Give the step `key` one of the positions that is free. Every try of the step gets the same one."""
    position = choose(left) if (left := await free(tx, kind, key, positions)) else None
    if position is not None:
        await tx.insert("trial_uses", "ON CONFLICT DO NOTHING", kind=kind, key=key, position=position)
    return position


def advance_clock(tx: Transaction, until: datetime | None) -> datetime:
    """Let a trial Mission's time pass, so that it is told the dates that its original was. Gives its time."""
    now = tx.mission.now + tx.mission.clock_offset
    if until and until > now:
        tx.update(clock_offset=until - tx.mission.now)
        return until
    return now


async def add_call(tx: Transaction, at: CallKey, call: RecordedCall, *, is_new: bool) -> bool:
    """False if an earlier try has added it."""
    return bool(
        await tx.insert(
            "trial_calls",
            "ON CONFLICT DO NOTHING RETURNING true",
            task=at.turn.attempt.task,
            attempt=at.turn.attempt.number,
            turn=at.turn.number,
            ordinal=at.ordinal,
            tool=call.tool,
            is_effect=call.effect != "read" and not call.repeats,
            is_new=is_new,
            call=sparse(call),
        )
    )


async def _calls(session: Session, where: str, *values: object) -> list[TrialCallRow]:
    rows = await session.fetch(
        f"""SELECT id, (task, attempt, turn, ordinal), is_new, abandoned, call FROM perdure.trial_calls
            WHERE org = $1 AND mission = $2 AND {where} ORDER BY id""",
        *values,
    )
    return [TrialCallRow(id, at, new, left, RecordedCall.model_validate(call)) for id, at, new, left, call in rows]


async def calls(session: Session) -> list[RecordedCall]:
    return [row.call for row in await _calls(session, "true")]


async def changes(session: Session, tool: str | None = None) -> list[TrialCallRow]:
    """The calls that would have been effects, oldest first."""
    return await _calls(session, "is_effect AND coalesce(tool = $3, true)", tool)


async def changes_of(session: Session, task: str) -> list[TrialCallRow]:
    """Those of a Task, and of the agents that it called."""
    return await _calls(session, f"is_effect AND {_OF_TASKS}", [task])


async def newly_changed_by(session: Session) -> list[str]:
    """The tools with which the Mission has made, or would have made, a change that its original did not."""
    rows = await session.fetch(
        "SELECT DISTINCT tool FROM perdure.trial_calls WHERE org = $1 AND mission = $2 AND is_effect AND is_new"
    )
    return [tool for (tool,) in rows]


async def abandon(tx: Transaction, tasks: Sequence[str]) -> None:
    sql = f"UPDATE perdure.trial_calls SET abandoned = true WHERE org = $1 AND mission = $2 AND {_OF_TASKS}"
    await tx.value(sql, tasks)


async def take_over(tx: Transaction, id: int, task: str) -> None:
    """Its `call` still names the Task that made it. If that is another one, it stays abandoned for that Task."""
    await tx.value(
        "UPDATE perdure.trial_calls SET abandoned = false WHERE org = $1 AND mission = $2 AND id = $3 AND task = $4",
        *(id, task),
    )


async def calls_made(session: Session, task: str) -> int:
    sql = "SELECT count(*) FROM perdure.tool_calls WHERE org = $1 AND mission = $2 AND task = $3"
    return await session.value(sql, task)


async def add_withdrawn(tx: Transaction, ask: Ask) -> None:
    """An approval that guidance withdrew from the original. It counts as a refusal when a result is judged."""
    await tx.insert(
        "interactions", "ON CONFLICT DO NOTHING", id=ask.id, ask=ask.model_dump(mode="json"), status="withdrawn"
    )


def note_stop(tx: Transaction, stop: Stop) -> None:
    """The first reason stands."""
    if not (tx.mission.trial_stop or tx.mission.ended_at):
        tx.update(trial_stop=stop.model_dump(mode="json"))
        tx.emit("trial.stopped", stop.model_dump(mode="json"))
