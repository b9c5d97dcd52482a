"""Reading a trial's progress and its report, and waiting for its end."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from pydantic import ValidationError

from ...adapters.postgres import missions, workers
from ...adapters.postgres.trials import cases
from ...adapters.postgres.trials.cases import CaseRow
from ...adapters.postgres.trials.rows import TrialRow
from ...domain.errors import Corrupted, NotFound, Refused, Unavailable
from ...domain.missions.request import MissionKey
from ...domain.missions.view import WaitingOn
from ...domain.trials.comparing import ScoredCase, differences, has_stopped, run_of, unscored
from ...domain.trials.datasets import replaced_in_context
from ...domain.trials.order import MOST_CASES
from ...domain.trials.report import report_of
from ...domain.trials.scoring import SCORES
from ...domain.trials.view import CaseFinding, CaseScores, MissionRun, TrialCase, TrialProgress, TrialReport
from ..missions import following, waiting_on
from ..stores import Stores
from . import starting
from .originals import recording_of

_QUICKEST, _SLOWEST = 0.05, 1.0
# A younger Mission is taken to be moving, which spares Temporal a question for each look.
_SUSPECT = timedelta(seconds=10)


async def progress(stores: Stores, trial: TrialRow) -> TrialProgress:
    return TrialProgress(
        **{name: getattr(trial, name) for name in ("id", "status", "standing", "dataset", "estimate", "budget")},
        **asdict(await cases.counts(stores.db, trial)),
        candidate=trial.spec.candidate,
        spent=trial.total,
        waiting_on=await _waiting_on(stores, trial) if trial.status == "running" else None,
        created_at=trial.created_at,
        ended_at=trial.ended_at,
    )


async def _waiting_on(stores: Stores, trial: TrialRow) -> WaitingOn | None:
    db = stores.db
    if not any(trial.task_queue in worker.task_queues for worker in await workers.alive(db, trial.namespace)):
        hosted = f"the command that hosted it has stopped: run it again with --id {trial.id}"
        deployed = f"no worker serves the task queue {trial.task_queue}: start one with `perdure worker --app ...`"
        return WaitingOn(reason="no_worker", detail=hosted if trial.spec.candidate.code else deployed)
    async with db.connection(trial.org) as connection:
        load, under_way = await cases.load(connection, trial), await cases.under_way(connection, trial)
    if not under_way:
        is_queued = load.has_pending and load.live_missions_queue
        return WaitingOn(reason="queued", detail="live Missions wait for a worker, and go first") if is_queued else None
    row = await missions.find(db, MissionKey(org=trial.org, id=under_way[0].current_mission))
    if not row or row.now - row.created_at < _SUSPECT:
        return None
    with suppress(Unavailable, NotFound):
        if reason := (await waiting_on.observe(stores, row)).waiting_on:
            return reason.model_copy(update={"detail": f"Mission {row.id}: {reason.detail}"})
    return None


async def wait(stores: Stores, org: str, id: str, on_progress: Callable[[TrialProgress], object] | None) -> None:
    """Until the trial ends, right through an outage."""
    last, delay = None, _QUICKEST
    while not last or last.status == "running":
        with suppress(Unavailable):
            found = await progress(stores, await starting.get(stores, org, id))
            if found != last:
                last, delay = found, _QUICKEST
                if on_progress:
                    on_progress(found)
        await asyncio.sleep(delay)
        delay = min(delay * 1.5, _SLOWEST)


async def report(
    stores: Stores, org: str, id: str, *, finding: CaseFinding | None = None, limit: int = 0, offset: int = 0
) -> TrialReport:
    trial = await starting.get(stores, org, id)
    figures = report_of(await progress(stores, trial), await cases.summaries(stores.db, trial, MOST_CASES))
    page = await cases.page(stores.db, trial, finding, limit, offset) if limit else []
    return figures.model_copy(update={"cases": tuple([await _case(stores, trial, each) for each in page])})


async def _run(stores: Stores, org: str, id: str, dataset: str | None = None) -> MissionRun | None:
    try:
        return run_of(await recording_of(stores, org, id, dataset))
    except (NotFound, Refused, Corrupted):
        return None


async def _case(stores: Stores, trial: TrialRow, case: CaseRow) -> TrialCase:
    summary = case.summary
    assert summary, "a case that is done has a summary"
    if summary.not_tried:
        return TrialCase(id=case.id, finding=summary.finding, note=f"not tried: {summary.not_tried}")
    original, tried = await _run(stores, trial.org, case.id, case.dataset), await _run(stores, trial.org, case.mission)
    found = TrialCase(id=case.id, finding=summary.finding, original=original, trial=tried, scores=summary.scores)
    if not (original and tried):
        return found.model_copy(update={"note": "its Missions have been pruned"})
    note = _why_unfinished(original, tried)
    if case.dataset and summary.finding == "different" and not note:
        note = await _what_was_replaced(stores, trial.org, case)
    return found.model_copy(
        update={
            "note": note,
            "effects": differences(original.effects, tried.effects, stopped=has_stopped(tried)),
            "scores": summary.scores and await scores_of(stores, trial, case),
        }
    )


def _why_unfinished(original: MissionRun, tried: MissionRun) -> str:
    if has_stopped(tried):
        return f"stopped: {tried.stop.detail if tried.stop else 'it was cancelled'}"
    return "the original was cancelled, and its trial was not" if original.status == "cancelled" else ""


async def _what_was_replaced(stores: Stores, org: str, case: CaseRow) -> str:
    """The App's code may decide by a value that the dataset took for a secret."""
    with suppress(NotFound):
        if names := replaced_in_context(await recording_of(stores, org, case.id, case.dataset)):
            return f"it may differ only because the dataset has markers in its context, under {', '.join(names)}"
    return ""


async def scores_of(stores: Stores, trial: TrialRow, case: CaseRow) -> tuple[CaseScores, ...]:
    """The answer of the Mission that scored it."""
    try:
        mission = await following.snapshot(stores, MissionKey(org=trial.org, id=case.mission + SCORES))
    except NotFound:
        return case.summary.scores if case.summary else ()
    try:
        return ScoredCase.model_validate_json(mission.answer or "").scores
    except ValidationError:
        return unscored(mission.error or f"the Mission {mission.id} that was to score it is {mission.status}")
