"""Mending a Mission of which Postgres has lost a part: the gap's calls become unknown effects, and it goes on."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import cast

from ...adapters.aio import finish_all
from ...adapters.logs import log
from ...adapters.postgres import documents, effects, journal, missions
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.restores import comparisons, gaps
from ...adapters.postgres.schedules import rows as schedules
from ...domain.base import DEFAULT_ORG
from ...domain.errors import InvalidInput
from ...domain.interactions.answers import Ask, Question, interaction_id
from ...domain.missions import changes as c
from ...domain.missions.request import STORED, MissionKey, Request, own_conversation, read_order
from ...domain.missions.scheduler import end
from ...domain.missions.state import MissionState
from ...domain.restores import recovery
from ...domain.restores.evidence import Run, RunStatus, SentSignal, Steering, attempts_used, fate, own_runs
from ...domain.schedules.firing import read_firing
from . import replacing
from .comparing import Gap, StoreComparison, intents_of

_AT_ONCE = 8


async def mend_all(comparison: StoreComparison, found: Sequence[Gap]) -> None:
    """`found` is oldest first. That order matters within a conversation, which has one live Mission, or a lineage."""
    await gaps.skip_effect_ids(comparison.db, intents_of(run for gap in found for run in gap.runs))
    rows = await comparisons.rows_of(comparison.db, [gap.key for gap in found])
    room = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(gap: Gap) -> None:
        async with room:
            await _mend(comparison, gap)

    for indexes in recovery.rounds([_ties(gap, rows.get(gap.key)) for gap in found]):
        await finish_all(in_turn(found[index]) for index in indexes)


def _ties(gap: Gap, row: MissionRow | None) -> set[str]:
    """Every conversation and lineage that the Mission may turn out to belong to."""
    lineages = (mark.lineage or mark.uid for run in gap.runs for mark in run.watermarks)
    stored = (row.conversation, row.lineage) if row else ()
    return {own_conversation(gap.key.id), *_conversations(gap.runs), *lineages, *stored}


def _conversations(runs: Sequence[Run]) -> list[str]:
    named = (mark.conversation for run in runs for mark in run.watermarks if mark.conversation)
    # Only the history is read, since a request in the blob store may be missing too, and would hold every Mission up.
    given = (run.input.get("conversation") for run in own_runs(runs) if isinstance(run.input, dict))
    return [each for each in (*named, *given) if isinstance(each, str)]


async def _mend(comparison: StoreComparison, gap: Gap) -> None:
    db, key = comparison.db, gap.key
    row = await missions.find(db, key) or await _insert(comparison, gap)
    if not await gaps.begin_recovery(db, row, comparison.namespace):
        return
    runs = await replacing.stop_runs(comparison, row, gap.runs)
    await gaps.skip_effect_ids(db, intents_of(runs))
    steering = await replacing.steering_of(comparison, row, runs)
    # A revived run is accounted for once it is stopped, and only it shows that the Mission was going on.
    status = fate(runs if own_runs(runs) else gap.runs, was_recovered=bool(row.recovered_until))
    row, unknown = await _commit(db, row, runs, steering, status)
    goes_on = not row.ended_at or _had_more_to_do(row, runs)
    chain = await replacing.start_again(comparison, row, steering.again) if goes_on else None
    await gaps.end_recovery(db, row, chain, max((run.started for run in runs), default=None))
    about = {"org": key.org, "mission": key.id, "status": row.status, "unknown_effects": unknown}
    if row.request_lost:
        log(logging.ERROR, "Postgres had lost a Mission's request: start it again with its id, then retry", **about)
    else:
        log(logging.WARNING, "Postgres had lost a part of a Mission, which is now recovered", **about)


def _had_more_to_do(row: MissionRow, runs: Sequence[Run]) -> bool:
    """An ended Mission may have had a run for an undo or a follow-up goal, which a new one takes up."""
    return bool(row.release) and any(run.status == "replaced" for run in own_runs(runs)[-1:])


async def _commit(
    db: Database, row: MissionRow, runs: Sequence[Run], steering: Steering, status: RunStatus
) -> tuple[MissionRow, int]:
    """Gives the row as it then is, and how many calls were put back."""
    reason = await documents.put(db, row, recovery.ATTEMPT_LOST)
    asked = await _question(db, row, steering.lost)
    retry = f"perdure retry {row.id}" + ("" if row.org == DEFAULT_ORG else f" --org {row.org}")
    ended = recovery.ending(status, retry, request_lost=row.request_lost)
    async with db.locked(row.key) as tx:
        state = await journal.load(tx, MissionState())
        await effects.abandon_intents(tx, recovery.OUTCOME_LOST)
        for intent in (intents := await gaps.lost_intents(tx, intents_of(runs))):
            await gaps.put_back(tx, intent)
        changes = recovery.start_afresh(state, attempts_used(runs), reason)
        if (ended or state.end) and not _had_more_to_do(tx.mission, runs):
            # No workflow is left to finish an undo.
            for intent in (each for each in intents_of(runs) if each.undo):
                await gaps.give_up_undo(tx, intent)
            if state.end and state.undoing:
                changes.append(c.UndoEnded())
        if ended and not state.end:
            changes += recovery.report_as_late(steering.again)
            changes += end(state.after([c.Entry(changes=tuple(changes))]), ended)
        elif asked and not state.end and asked.id not in state.interactions:
            changes.append(c.Asked(ask=asked, at=tx.mission.now))
        for id, signal in steering.lost.items():
            kind = cast(c.MessageKind, signal.name)
            changes.append(c.Handled(message=id, kind=kind, sent_as=kind, fate="rejected", note=recovery.TEXT_LOST))
        await journal.append(tx, changes)
        await gaps.join_conversation(tx, next(iter(_conversations(runs)), None))
        return tx.mission, len(intents)


async def _question(db: Database, row: MissionRow, lost: Mapping[str, SentSignal]) -> Ask | None:
    if not lost:
        return None
    question = Question(prompt=recovery.question_about(list(lost.values())))
    return Ask(
        id=interaction_id("question", row.uid, *lost),
        kind="question",
        headline="What did the messages say that a restore lost?",
        revises_goal=any(signal.name not in ("guide", "notify") for signal in lost.values()),
        question=await documents.put(db, row, question.model_dump(mode="json")),
    )


async def _insert(comparison: StoreComparison, gap: Gap) -> MissionRow:
    """The row of a Mission that began in the gap."""
    runs = await comparison.runs(gap.key, [(run.key.workflow_id, run.run_id) for run in gap.runs], None) or gap.runs
    marks = [mark for run in (*runs, *gap.runs) for mark in run.watermarks]
    first = next((run for run in own_runs(runs) if run.input is not None), runs[0])
    request, identity = _request(gap.key, first, next((mark.user for mark in marks if mark.user), None))
    firing = read_firing(gap.key.id, first.input)
    if firing and (scheduled := await schedules.request_of(comparison.db, gap.key.org, firing.uid)):
        request, identity = scheduled, scheduled.identity
    await gaps.insert_mission(
        comparison.db,
        gap.key,
        request,
        identity=identity,
        uid=marks[0].uid,
        lineage=next((mark.lineage for mark in marks if mark.lineage), marks[0].uid),
        namespace=comparison.namespace,
        task_queue=first.task_queue,
        started=first.started,
        trial=next((mark.trial for mark in marks if mark.trial), None),
    )
    return await comparison.db.mission(gap.key)


def _request(key: MissionKey, first: Run, user: str | None) -> tuple[Request, str]:
    """With its identity. A request that came straight through Temporal is in the history, and any other is lost."""
    stand_in = read_order(key, {"request": recovery.REQUEST_LOST, "user": user}, first.task_queue)
    if isinstance(first.input, dict) and STORED in first.input:
        return stand_in, str(first.input[STORED])
    with suppress(InvalidInput):
        if isinstance(first.key, MissionKey):
            request = read_order(key, first.input, first.task_queue)
            return request, request.identity
    return stand_in, ""
