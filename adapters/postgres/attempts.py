"""Attempts, their transcripts and their tool calls."""

import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import JsonValue

from ...domain.agents.specs import MAX_TOOL_NAME, Selection
from ...domain.base import JsonObject, Ref
from ...domain.llm.compaction import Line, Position
from ...domain.llm.messages import Message
from ...domain.missions.changes import TaskStarted
from ...domain.missions.request import AttemptKey
from ...domain.missions.verdicts import Ruling
from ...domain.payloads.attempt import CallKey, Outcome, TurnKey
from ...domain.text import clip, storable
from .database import Database, HookState, JoinedQuery, MissionRow, Session, Transaction

_ATTEMPT = "org = $1 AND mission = $2 AND task = $3 AND attempt = $4"
_ITS = "org = m.org AND mission = m.id AND task = $3 AND attempt = $4"
_CALL = f"{_ATTEMPT} AND turn = $5 AND ordinal = $6"


def _at(call: CallKey) -> tuple[str, int, int, int]:
    return call.turn.attempt.task, call.turn.attempt.number, call.turn.number, call.ordinal


@dataclass(frozen=True, slots=True)
class AttemptRow:
    key: AttemptKey
    born: int
    guided: int
    closed: bool
    outcome: Outcome | None
    compaction: Ref | None = None
    callers: Sequence[str] = ()
    active: Sequence[str] = ()
    drafts: Sequence[tuple[int, Ref]] = ()
    hooks: HookState = None
    rounds: int = 0
    writing: bool = False


_SELECT = """SELECT born, guided, closed_at IS NOT NULL, outcome, compaction, callers, active, drafts, hooks,
                    rounds, writing FROM perdure.attempts WHERE"""


def _row(key: AttemptKey, values: Sequence[Any]) -> AttemptRow:
    if not values or values[0] is None:
        return AttemptRow(key, 0, 0, True, None)
    born, guided, closed, outcome, *rest = values
    return AttemptRow(key, born, guided, closed, outcome and Outcome.model_validate(outcome), *rest)


def _beside(key: AttemptKey) -> JoinedQuery:
    return JoinedQuery(f"{_SELECT} {_ITS}", (key.task, key.number))


async def _read_with(db: Database, key: AttemptKey, more: str, *values: object) -> tuple[MissionRow, AttemptRow, Any]:
    """All that an activity needs first, in one round trip. `more` gives one value, and has `values` from $5 on."""
    beside = JoinedQuery(f"SELECT *, ({more}) FROM ({_SELECT} {_ITS}) a", (key.task, key.number, *values))
    async with db.reading(key.mission, beside) as session:
        return session.mission, _row(key, session.beside[:-1]), session.beside[-1]


async def get(session: Session, key: AttemptKey) -> AttemptRow:
    return _row(key, tuple(await session.row(f"{_SELECT} {_ATTEMPT}", key.task, key.number) or ()))


@asynccontextmanager
async def reading(db: Database, key: AttemptKey) -> AsyncGenerator[tuple[Session, AttemptRow]]:
    async with db.reading(key.mission, _beside(key)) as session:
        yield session, _row(key, session.beside)


@asynccontextmanager
async def locked(
    db: Database, key: AttemptKey, *, for_effect: bool = False
) -> AsyncGenerator[tuple[Transaction, AttemptRow]]:
    async with db.locked(key.mission, _beside(key), for_effect=for_effect) as tx:
        yield tx, _row(key, tx.beside)


async def start_of(session: Session, key: AttemptKey) -> tuple[TaskStarted, Selection | None]:
    sql = f"SELECT start, selection FROM perdure.attempts WHERE {_ATTEMPT}"
    [(start, selection)] = await session.fetch(sql, key.task, key.number)
    return TaskStarted.model_validate(start), selection and Selection.model_validate(selection)


async def select(tx: Transaction, key: AttemptKey, selection: Selection, active: Sequence[str]) -> bool:
    """False if the attempt has its selection already."""
    sql = f"UPDATE perdure.attempts SET selection = $5, active = $6 WHERE {_ATTEMPT} AND selection IS NULL"
    return bool(await tx.value(f"{sql} RETURNING true", key.task, key.number, selection.model_dump(), active))


async def live(session: Session, task: str) -> AttemptKey | None:
    sql = "SELECT attempt FROM perdure.attempts WHERE org = $1 AND mission = $2 AND task = $3 AND closed_at IS NULL"
    number = await session.value(sql, task)
    return number and AttemptKey(mission=session.mission.key, task=task, number=number)


async def update(tx: Transaction, key: AttemptKey, **values: object) -> None:
    changes = ", ".join(f"{name} = ${number}" for number, name in enumerate(values, 5))
    await tx.value(f"UPDATE perdure.attempts SET {changes} WHERE {_ATTEMPT}", key.task, key.number, *values.values())


async def close(tx: Transaction, key: AttemptKey, outcome: Outcome, detail: str = "") -> Outcome:
    """`detail` is the feedback of a rejection, or the error with which a published tool failed the attempt."""
    await tx.value(
        f"""UPDATE perdure.attempts SET outcome = $5, outcome_detail = $6, closed_at = clock_timestamp()
            WHERE {_ATTEMPT}""",
        *(key.task, key.number, outcome.model_dump(mode="json"), storable(detail)),
    )
    return outcome


async def stopped(session: Session) -> list[AttemptKey]:
    """The attempts that the Mission closed before they had an outcome."""
    rows = await session.fetch(
        """SELECT task, attempt FROM perdure.attempts
           WHERE org = $1 AND mission = $2 AND closed_at IS NOT NULL AND outcome IS NULL"""
    )
    return [AttemptKey(mission=session.mission.key, task=task, number=number) for task, number in rows]


GuidanceRow = tuple[Ref, str | None]
"""Its text and, if it is an impact, the Task that it comes from."""


async def unseen_guidance(session: Session, attempt: AttemptRow) -> list[GuidanceRow]:
    if session.mission.guided <= attempt.guided:
        return []
    rows = await session.fetch(
        """SELECT text, source FROM perdure.guidance WHERE org = $1 AND mission = $2 AND number > $3 AND number <= $6
           AND (NOT live OR number > $5) AND (task IS NULL OR task = ANY($4) OR task IN (
               SELECT start ->> 'item_of' FROM perdure.attempts WHERE org = $1 AND mission = $2 AND task = ANY($4)))
           ORDER BY number""",
        *(attempt.guided, [attempt.key.task, *attempt.callers], attempt.born, session.mission.guided),
    )
    return [(text, source) for text, source in rows]


async def seen_guidance(session: Session, attempt: AttemptRow) -> list[GuidanceRow]:
    seen = Session(session.connection, replace(session.mission, guided=attempt.guided))
    return await unseen_guidance(seen, replace(attempt, guided=0))


async def heard_by_heir(session: Session, key: AttemptKey) -> int:
    """The last guidance that had come when the agent to which this attempt handed its Task finished."""
    return await session.value(
        f"""SELECT coalesce(max((outcome ->> 'guided')::int), 0) FROM perdure.attempts
            WHERE org = $1 AND mission = $2 AND task = (
                SELECT child ->> 'id' FROM perdure.tool_calls WHERE {_ATTEMPT} ORDER BY turn DESC LIMIT 1)""",
        *(key.task, key.number),
    )


async def mark_guided(tx: Transaction, attempt: AttemptRow) -> None:
    if tx.mission.guided > attempt.guided:
        await update(tx, attempt.key, guided=tx.mission.guided)


async def transcript(session: Session, key: AttemptKey, first: int, last: int, *, brief: bool = False) -> list[Line]:
    """The lines of those turns and, with `brief`, those that open the attempt."""
    select = f"SELECT turn, slot, message, mark, progress, scale FROM perdure.transcripts WHERE {_ATTEMPT}"
    opening = f"{select} AND turn = 1 AND slot < 0 UNION ALL" if brief and first > 1 else ""
    rows = await session.fetch(
        f"{opening} {select} AND turn BETWEEN $5 AND $6 ORDER BY turn, slot", key.task, key.number, first, last
    )
    return [Line(turn, slot, Message.load(message), *rest) for turn, slot, message, *rest in rows]


async def read_turn(db: Database, turn: TurnKey) -> tuple[MissionRow, AttemptRow, list[Line]]:
    """With the lines of this turn and the one before."""
    lines = f"""SELECT array_agg((turn, slot, message, mark, progress::text, scale) ORDER BY turn, slot)
                FROM perdure.transcripts WHERE {_ITS} AND turn BETWEEN $5 - 1 AND $5"""
    mission, attempt, rows = await _read_with(db, turn.attempt, lines, turn.number)
    found = [
        Line(number, slot, Message.load(message), mark, progress and json.loads(progress), scale)
        for number, slot, message, mark, progress, scale in rows or ()
    ]
    return mission, attempt, found


async def progress_of(session: Session, turn: TurnKey) -> JsonValue:
    """What a turn came to, once it has been taken."""
    sql = f"SELECT progress FROM perdure.transcripts WHERE {_ATTEMPT} AND turn = $5 AND slot = 0"
    return await session.value(sql, turn.attempt.task, turn.attempt.number, turn.number)


async def goes_past(session: Session, key: AttemptKey, position: Position) -> bool:
    sql = f"SELECT EXISTS (SELECT FROM perdure.transcripts WHERE {_ATTEMPT} AND (turn, slot) > ($5, $6))"
    return await session.value(sql, key.task, key.number, *position)


async def add_line(tx: Transaction, key: AttemptKey, line: Line) -> bool:
    """False if another try got there first."""
    return bool(
        await tx.insert(
            "transcripts",
            "ON CONFLICT DO NOTHING RETURNING true",
            task=key.task,
            attempt=key.number,
            turn=line.turn,
            slot=line.slot,
            message=line.message.dump(),
            mark=line.mark,
            progress=line.progress,
            scale=line.scale,
        )
    )


async def add_opening(tx: Transaction, key: AttemptKey, turn: int, messages: Sequence[Message]) -> None:
    """The messages that come before a turn's reply, in one statement: a brief may hold a long conversation."""
    if messages:
        await tx.value(
            """INSERT INTO perdure.transcripts (org, mission, task, attempt, turn, user_id, slot, message)
               SELECT $1, $2, $3, $4, $5, $6, * FROM unnest($7::int[], $8::text[]) ON CONFLICT DO NOTHING""",
            *(key.task, key.number, turn, tx.mission.user_id),
            *([*range(-len(messages), 0)], [message.dump() for message in messages]),
        )


ResultKind = Literal["text", "empty", "overtaken"]
"""A call that was `overtaken` by new guidance did not run."""


@dataclass(frozen=True, slots=True)
class CallRow:
    ordinal: int
    tool: str
    arguments: str
    status: Literal["recorded", "completed", "failed"]
    starts: int
    effect: int | None
    _ruling: JsonObject | None
    hooks: HookState
    auth: tuple[int, str] | None
    """How often the call has lacked credentials, and what its tool said the last time."""
    child: JsonObject | None
    turn: int
    result_kind: ResultKind | None
    earlier_shown: Sequence[int]
    """The earlier effects that its latest approval names."""
    already_done: bool

    @property
    def ruling(self) -> Ruling | None:
        return Ruling.model_validate(self._ruling) if self._ruling else None

    @property
    def given(self) -> str | JsonObject:
        """Its arguments, as the policy has left them."""
        return ruling.arguments if (ruling := self.ruling) and ruling.arguments is not None else self.arguments


_CALL_COLUMNS = """ordinal, tool, arguments, status, starts, effect, ruling, hooks, auth, child, turn, result_kind,
                   earlier_shown, already_done"""


def about(call: CallKey, tool: str) -> JsonObject:
    """What every event of a call says."""
    task, attempt, turn, ordinal = _at(call)
    return {"task": task, "attempt": attempt, "turn": turn, "call": ordinal, "tool": clip(tool, MAX_TOOL_NAME)}


async def record_call(tx: Transaction, call: CallKey, tool: str, arguments: str) -> None:
    task, attempt, turn, ordinal = _at(call)
    await tx.insert(
        "tool_calls", task=task, attempt=attempt, turn=turn, ordinal=ordinal, tool=tool, arguments=arguments
    )
    start = clip(arguments, 1000)
    tx.emit("tool.called", about(call, tool) | {"arguments": start, "clipped": start != arguments})


async def get_call(session: Session, call: CallKey) -> CallRow:
    row = await session.row(f"SELECT {_CALL_COLUMNS} FROM perdure.tool_calls WHERE {_CALL}", *_at(call))
    assert row, "a call is recorded with the turn that makes it"
    return CallRow(*row)


async def read_call(db: Database, call: CallKey) -> tuple[MissionRow, AttemptRow, CallRow | None]:
    row = (
        f"SELECT json_build_array({_CALL_COLUMNS}) FROM perdure.tool_calls WHERE {_ITS} AND turn = $5 AND ordinal = $6"
    )
    mission, attempt, values = await _read_with(db, call.turn.attempt, row, call.turn.number, call.ordinal)
    return mission, attempt, values and CallRow(*values)


async def calls_of(session: Session, turn: TurnKey, *, earlier: bool = False) -> list[CallRow]:
    rows = await session.fetch(
        f"""SELECT {_CALL_COLUMNS} FROM perdure.tool_calls WHERE {_ATTEMPT} AND turn BETWEEN $5 AND $6
            ORDER BY turn, ordinal""",
        *(turn.attempt.task, turn.attempt.number, 0 if earlier else turn.number, turn.number),
    )
    return [CallRow(*row) for row in rows]


async def start_call(session: Session, call: CallKey, effect: int | None) -> None:
    await session.value(
        f"UPDATE perdure.tool_calls SET effect = $7, starts = starts + 1 WHERE {_CALL}", *_at(call), effect
    )


async def update_call(tx: Transaction, call: CallKey, **values: object) -> None:
    changes = ", ".join(f"{name} = ${number}" for number, name in enumerate(values, 7))
    await tx.value(f"UPDATE perdure.tool_calls SET {changes} WHERE {_CALL}", *_at(call), *values.values())


async def finish_call(
    tx: Transaction, call: CallKey, line: Line, error: str | None, *, ran: bool, kind: ResultKind
) -> bool:
    """Add the line that answers a call. `ran` keeps its outcome for experience. False if another try was first."""
    return bool(
        await tx.value(
            f"""WITH added AS (
                    INSERT INTO perdure.transcripts
                        (org, mission, task, attempt, turn, slot, user_id, message, mark, progress)
                    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING RETURNING true)
                UPDATE perdure.tool_calls SET status = $11, ran_at = $12, error = $13, result_kind = $14
                FROM added WHERE {_CALL} RETURNING true""",
            *(*_at(call), tx.mission.user_id, line.message.dump(), line.mark, line.progress),
            "completed" if error is None else "failed",
            *((tx.mission.now, error) if ran else (None, None)),
            kind,
        )
    )


def emit_result(tx: Transaction, call: CallKey, tool: str, text: str, *, failed: bool) -> None:
    start = clip(text, 300)
    tx.emit(
        "tool.failed" if failed else "tool.completed", about(call, tool) | {"result": start, "clipped": start != text}
    )


async def remembered(session: Session, key: AttemptKey, prefix: str = "") -> JsonObject:
    sql = f"SELECT key, value FROM perdure.remembered WHERE {_ATTEMPT} AND starts_with(key, $5)"
    rows = await session.fetch(sql, key.task, key.number, prefix)
    return {name: value for name, [value] in rows}


async def recall(session: Session, key: AttemptKey, name: str) -> JsonValue:
    sql = f"SELECT value FROM perdure.remembered WHERE {_ATTEMPT} AND key = $5"
    return (await session.value(sql, key.task, key.number, name) or [None])[0]


async def remember(tx: Transaction, key: AttemptKey, name: str, value: JsonValue) -> JsonValue:
    """The value that stands, which is that of whichever try came first."""
    first = "ON CONFLICT (org, mission, task, attempt, key) DO UPDATE SET key = excluded.key RETURNING value"
    # In a list, because a bare null would be SQL's.
    return (await tx.insert("remembered", first, task=key.task, attempt=key.number, key=name, value=[value]))[0]


async def forget(tx: Transaction, key: AttemptKey, name: str) -> None:
    await tx.value(f"DELETE FROM perdure.remembered WHERE {_ATTEMPT} AND key = $5", key.task, key.number, name)


async def next_ordinal(tx: Transaction, turn: TurnKey) -> int:
    sql = f"SELECT coalesce(max(ordinal), 0) + 1 FROM perdure.tool_calls WHERE {_ATTEMPT} AND turn = $5"
    return await tx.value(sql, turn.attempt.task, turn.attempt.number, turn.number)


async def result_of(session: Session, call: CallKey) -> Message:
    """The message that answers a finished call."""
    sql = f"SELECT message FROM perdure.transcripts WHERE {_ATTEMPT} AND turn = $5 AND slot = $6"
    return Message.load(await session.value(sql, *_at(call)))
