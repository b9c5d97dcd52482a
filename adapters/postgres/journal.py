"""Loading and appending to a Mission's journal. The same commit updates the tables that the gateways read."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from ...domain.errors import Unavailable
from ...domain.lru import LruCache
from ...domain.missions import changes as c
from ...domain.missions.budget import Spend
from ...domain.missions.events import notes
from ...domain.missions.state import MissionState
from ...domain.payloads.mission import Committed
from . import conversations, leases
from .database import MissionRow, Session, Transaction
from .memory import proposals
from .trials import cases, replays
from .waits import notifications

# One Temporal payload holds 2 MiB, and a single entry stays below 1.
_PAGE_CHARACTERS = 250_000
_LONG_JOURNAL = 20

_Stop = c.AttemptFailed | c.TaskStopped

_folded = LruCache[str, tuple[MissionState, str]](16)
"""By a Mission's `uid`: the state to which this process last folded its long journal, and the last entry of that."""


class BehindHistory(Unavailable):
    """A restore has lost entries that a workflow had committed, and had yet to tell Temporal of."""


async def _entries(session: Session, start: int, stop: int) -> list[str]:
    rows = await session.fetch(
        "SELECT entry FROM perdure.journal WHERE org = $1 AND mission = $2 AND step >= $3 AND step < $4 ORDER BY step",
        start,
        stop,
    )
    return [row["entry"] for row in rows]


async def load(session: Session, state: MissionState, step: int | None = None) -> MissionState:
    """Bring `state` up to the given step, or to the step at which the Mission's row was read."""
    stop = session.mission.step if step is None else step
    if stop > state.step:
        state.fold(c.Entry.model_validate_json(entry) for entry in await _entries(session, state.step, stop))
    return state


async def current(session: Session) -> MissionState:
    """The state at the step at which the Mission's row was read. Others may share it, so it is only to be read.

    Every Task of a large plan may ask, so a long journal is read on from where this process left it.
    """
    uid, step = session.mission.uid, session.mission.step
    if step < _LONG_JOURNAL:
        return await load(session, MissionState())
    state, last = _folded.get(uid) or (MissionState(), "")
    known = await _entries(session, state.step - 1, step) if 0 < state.step <= step else []
    # A database that was restored from a backup has other entries.
    if known[:1] == [last]:
        new = known[1:]
    else:
        state = MissionState()
        known = new = await _entries(session, 0, step)
    state = state.after([c.Entry.model_validate_json(entry) for entry in new])
    return _folded.put(uid, (state, known[-1]))[0] if known else state


async def commit(tx: Transaction, step: int, entry: c.Entry) -> Committed:
    """The first entry for a step wins. Whoever comes later with another one is told what they missed."""
    if step == tx.mission.step:
        await append(tx, entry.changes)
        return Committed()
    if step > tx.mission.step:
        raise BehindHistory(
            f"the database is behind this Mission's history (step {tx.mission.step}, not {step}), as after a "
            "restore from a backup: if the Mission does not recover by itself, reset its workflow to its first task"
        )
    missed: list[c.Entry] = []
    size = 0
    for text in await _entries(tx, step, tx.mission.step):
        size += len(text)
        if missed and size > _PAGE_CHARACTERS:
            return Committed(missed=tuple(missed), more=True)
        missed.append(c.Entry.model_validate_json(text))
    return Committed() if missed == [entry] else Committed(missed=tuple(missed))


async def append(tx: Transaction, changes: Sequence[c.Change]) -> None:
    if not changes:
        return
    entry = c.Entry(changes=tuple(changes))
    await tx.insert("journal", step=tx.mission.step, entry=entry.model_dump_json(exclude_none=True))
    tx.update(step=tx.mission.step + 1, queued_at=None)
    for are_stops, run in groupby(changes, lambda change: isinstance(change, _Stop)):
        if are_stops:
            await _stop(tx, [change for change in run if isinstance(change, _Stop)])
            continue
        for change in run:
            if isinstance(change, c.Ended) and tx.mission.notification_count:
                await notifications.report_unused(tx)
            tx.notes += notes(change)
            await _project(tx, change)
    if not tx.mission.trial and any(isinstance(change, c.Asked | c.Answered | c.Withdrawn) for change in changes):
        sql = "SELECT EXISTS (SELECT FROM perdure.interactions WHERE org = $1 AND mission = $2 AND status = 'open')"
        tx.update(needs_attention=await tx.value(sql))
    await _keep_time(tx)


def spent(mission: MissionRow) -> Spend:
    since = mission.working_since
    return Spend(
        tokens=mission.input_tokens + mission.output_tokens,
        cost=mission.cost or 0,
        model_calls=mission.model_calls,
        seconds=mission.worked_seconds + ((mission.now - since).total_seconds() if since else 0),
    )


async def _keep_time(tx: Transaction) -> None:
    """A time budget runs unless the Mission is paused, or all of it waits for people, times and events."""
    mission = tx.mission
    working = mission.status == "running"
    if working and (mission.needs_attention or mission.has_waited):
        working = await tx.value(
            """WITH live AS (
                   SELECT * FROM perdure.attempts WHERE org = $1 AND mission = $2 AND closed_at IS NULL)
               SELECT NOT ($3 OR EXISTS (SELECT FROM live WHERE waits_for <> 'write')) OR EXISTS (
                   SELECT FROM live a WHERE start ->> 'for_each' IS NULL AND waits_for IS NULL
                   AND NOT EXISTS (SELECT FROM perdure.interactions WHERE org = $1 AND mission = $2
                                   AND status = 'open' AND coalesce(ask ->> 'task', a.task) = a.task)
                   AND NOT EXISTS (SELECT FROM live WHERE a.task = ANY(callers)))""",
            mission.needs_attention,
        )
    if working != bool(mission.working_since):
        tx.update(worked_seconds=spent(mission).seconds, working_since=mission.now if working else None)


async def _stop(tx: Transaction, stops: Sequence[_Stop]) -> None:
    """All in one statement, since a cancel may stop thousands of Tasks while it holds the Mission's lock."""
    await tx.value(
        """WITH closed AS (
               UPDATE perdure.attempts SET closed_at = clock_timestamp()
               WHERE org = $1 AND mission = $2 AND task = ANY($3) AND closed_at IS NULL),
           freed AS (
               DELETE FROM perdure.reservations
               WHERE org = $1 AND mission = $2 AND starts_with(key, 'task/') AND split_part(key, '/', 2) = ANY($3))
           DELETE FROM perdure.claims WHERE org = $1 AND mission = $2 AND (task = ANY($3) OR task IN (
               SELECT task FROM perdure.attempts WHERE org = $1 AND mission = $2 AND callers && $3))""",
        [stop.task for stop in stops],
    )
    if tx.mission.notification_count:
        await notifications.release(tx, [stop.task for stop in stops])
    if tx.mission.trial:
        await replays.abandon(tx, [stop.task for stop in stops])
    for stop in stops:
        tx.notes += notes(stop)
        if tx.mission.base:
            await leases.abandon(tx, stop.task)
        if tx.mission.proposals:
            await proposals.discard(tx, stop.task)


async def _note_wait(tx: Transaction, task: str, kind: c.WaitKind | None, until: datetime | None) -> None:
    await tx.value(
        """UPDATE perdure.attempts SET waits_for = $4, waits_until = $5
           WHERE org = $1 AND mission = $2 AND task = $3 AND closed_at IS NULL""",
        *(task, kind, until),
    )


async def _project(tx: Transaction, change: c.Change) -> None:
    match change:
        case c.TaskStarted():
            facts = {"start": change.model_dump(mode="json"), "born": tx.mission.guided, "callers": change.callers}
            await tx.insert("attempts", task=change.task, attempt=change.attempt, **facts)
        case c.TaskCompleted() if tx.mission.proposals:
            await proposals.commit(tx, change.task)
        case c.PlanRequested() if tx.mission.base:
            await leases.abandon(tx, change.task)
        case c.TaskWaiting(on=on, awaits=awaits) if on == "write" or (awaits and on == awaits[0].kind):
            tx.update(has_waited=True)
            await _note_wait(tx, change.task, on, awaits[0].until if awaits else None)
        case c.TaskNudged() if tx.mission.has_waited:
            await _note_wait(tx, change.task, None, None)
        case c.WriteGranted():
            await tx.value(
                """UPDATE perdure.attempts SET writing = true, waits_for = NULL, waits_until = NULL
                   WHERE org = $1 AND mission = $2 AND task = $3 AND closed_at IS NULL""",
                change.task,
            )
        case c.Asked():
            reopen = """ON CONFLICT (org, mission, id) DO UPDATE
                        SET status = 'open', answered = NULL, ask = excluded.ask, asked_at = excluded.asked_at"""
            ask = change.ask.model_dump(mode="json")
            await tx.insert("interactions", reopen, id=change.ask.id, ask=ask, asked_at=change.at)
        case c.Answered() | c.Withdrawn():
            # Whoever took the answer has stored it, unless a restore has lost that write since.
            await tx.value(
                """UPDATE perdure.interactions SET status = $4, answered = coalesce(answered, $5)
                   WHERE org = $1 AND mission = $2 AND id = $3""",
                change.interaction,
                change.type,
                change.model_dump(mode="json") if isinstance(change, c.Answered) else None,
            )
            if isinstance(change, c.Answered) and change.action == "grant_budget":
                tx.update(grants=tx.mission.grants + 1, spent_at_grant=spent(tx.mission).model_dump())
            if isinstance(change, c.Answered) and change.action == "top_up":
                tx.update(top_ups=tx.mission.top_ups + 1)
        case c.Guided():
            await tx.insert("guidance", **change.model_dump(exclude={"type", "by"}))
            tx.update(guided=change.number)
        case c.GoalAmended(cause="clarified" | "revised"):
            await conversations.add_turn(tx, f"step-{tx.mission.step}", "user", change.text)
        case c.Handled():
            await tx.insert(
                "receipts",
                "ON CONFLICT DO NOTHING",
                message=change.message,
                kind=change.kind,
                status=change.fate,
                detail=change.note,
            )
        case c.Paused():
            tx.update(status="paused")
        case c.Resumed() | c.Undoing() if not tx.mission.ended_at:
            tx.update(status="running")
        case c.Ended():
            tx.update(status=change.status, ended_at=tx.mission.now, shortfall_count=len(change.shortfalls))
            if change.answer:
                await conversations.add_turn(tx, "answer", "assistant", change.answer)
            # One that was cancelled did only a part of its work, and every trial would differ from it.
            if tx.mission.shadows and change.status != "cancelled":
                for trial in tx.mission.shadows:
                    await cases.add(tx.connection, tx.mission.org, trial, [tx.mission.id])
        case _:
            pass
