"""Moving trials on: starting their cases, comparing each with its original, and having it scored.

All of a trial's state is in Postgres, and every step here may be taken twice. So any worker on the trial's task queue
takes the next one, and the death of a worker loses nothing.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from ...adapters.llm import Models
from ...adapters.postgres import missions
from ...adapters.postgres.trials import cases, rows
from ...adapters.postgres.trials.cases import CaseUnderWay
from ...adapters.postgres.trials.rows import TrialRow
from ...adapters.redaction import redact
from ...domain.errors import NotFound, Overloaded, PerdureError, Unavailable
from ...domain.missions.request import MissionKey, Request
from ...domain.trials import budget
from ...domain.trials.comparing import CaseSummary, run_of, summarize, unscored, with_scores
from ...domain.trials.marker import Trial
from ...domain.trials.recording import Recording
from ...domain.trials.scoring import UNLIMITED, Scoring
from ..missions import liveness
from ..releases import channels
from ..releases.installed import Installed
from ..stores import Stores
from ..workers.background import Failures
from . import starting
from .missions import start_trial_mission
from .originals import recording_of
from .reporting import scores_of

_QUICKEST, _SLOWEST = 0.03, 1.0
# A worker that has seen no trial for a minute looks only now and then.
_IDLE_AFTER, _IDLE = 60.0, 10.0
_LIVENESS_SECONDS = 15.0


class TrialDriver:
    def __init__(self, stores: Stores, installed: Installed, models: Models, task_queues: Sequence[str]) -> None:
        self._stores, self._installed, self._models, self._task_queues = stores, installed, models, task_queues
        self._failures = Failures("could not move a trial on")
        self._checked = self._had_work = time.monotonic()

    async def run(self) -> None:
        delay, failures = _QUICKEST, Failures("could not look for trials")
        while True:
            await asyncio.sleep(delay)
            delay = min(delay * 1.5, _IDLE if time.monotonic() - self._had_work > _IDLE_AFTER else _SLOWEST)
            with failures.survived():
                if await self._round():
                    delay = _QUICKEST

    async def _round(self) -> bool:
        """Whether anything has moved."""
        stores, moved = self._stores, False
        if checks := time.monotonic() - self._checked > _LIVENESS_SECONDS:
            self._checked = time.monotonic()
        for trial in await rows.with_work(stores.db, await stores.temporal.namespace_id(), self._task_queues):
            self._had_work = time.monotonic()
            for case in await self._begin_cases(trial):
                if case.has_started and not case.has_ended:
                    if checks and (row := await missions.find(stores.db, _key(trial, case))):
                        await liveness.check(stores, row)
                    continue
                with self._failures.survived(), suppress(Overloaded):
                    await self._advance(trial, case)
                    moved = True
        return moved

    async def _begin_cases(self, known: TrialRow) -> list[CaseUnderWay]:
        """Begin as many as there is room and budget for, or end the trial. Gives all that are then under way."""
        async with rows.locked(self._stores.db, known.org, known.id) as (connection, trial):
            if not trial or trial.status != "running":
                return []
            load = await cases.load(connection, trial)
            if not (load.running or load.has_pending or trial.standing):
                await rows.end(connection, trial, "completed")
            elif not load.running and budget.why_spent(trial.budget, trial.total):
                await rows.end(connection, trial, "out_of_budget")
            elif load.has_pending:
                room = budget.room(
                    trial.concurrency, load.running, load.on_task_queue, live_missions_queue=load.live_missions_queue
                )
                seen = (trial.spent, trial.finished) if trial.finished else (trial.estimate.spend, trial.estimate.cases)
                if count := budget.affordable(trial.budget, trial.total, budget.per_case(*seen), load.running, room):
                    await cases.begin(connection, trial, count)
            return await cases.under_way(connection, trial)

    async def _advance(self, trial: TrialRow, case: CaseUnderWay) -> None:
        db = self._stores.db
        try:
            if not case.has_ended:
                await self._start(trial, case)
            elif case.summary:
                scores = await scores_of(self._stores, trial, case)
                await cases.move(db, trial, case, "done", with_scores(case.summary, scores))
            else:
                await self._compare(trial, case)
        except (Unavailable, Overloaded):
            raise
        except PerdureError as error:
            await self._give_up(trial, case, redact(str(error)))
        except Exception as error:
            # One original that cannot be read must not hold the trial up for ever.
            await self._give_up(trial, case, f"Perdure raised {type(error).__name__}, which its worker has logged")
            raise

    async def _give_up(self, trial: TrialRow, case: CaseUnderWay, why: str) -> None:
        row = await missions.find(self._stores.db, _key(trial, case))
        if row and row.chain and not case.has_ended:
            # Another worker has started it meanwhile.
            return
        if case.summary:
            summary = with_scores(case.summary, unscored(why))
        else:
            summary = CaseSummary(finding="incomplete", not_tried=why)
        await cases.move(self._stores.db, trial, case, "done", summary)

    async def _start(self, trial: TrialRow, case: CaseUnderWay) -> None:
        stores, key, spec = self._stores, _key(trial, case), trial.spec
        original = await recording_of(stores, trial.org, case.id, case.dataset)
        marker = Trial(id=trial.id, original=None if case.dataset else case.id)
        if case.state == "scoring":
            job = _scoring(trial, original, await recording_of(stores, trial.org, case.mission))
            await start_trial_mission(stores, key, job, marker, trial.task_queue, app=spec.candidate.app)
        elif spec.profile and not self._models.named(spec.profile):
            raise NotFound(f"the App's workers have no model profile {spec.profile!r}: add it to the App's `models`")
        else:
            options = {"model": spec.profile, "live_reads": spec.live_reads, "stand_ins": spec.stand_ins}
            await start_trial_mission(
                stores,
                key,
                original,
                marker.model_copy(update=options),
                trial.task_queue,
                app=spec.candidate.app,
                release=await self._release(trial, original.request),
                channel=spec.candidate.channel or original.request.channel,
            )
        # A cancel that came just before this start found no Mission to end.
        if (await starting.get(stores, trial.org, trial.id)).status == "cancelled":
            await starting.end_mission(stores, key)

    async def _release(self, trial: TrialRow, original: Request) -> str | None:
        """A request that names an agent's version may use no other agent. So versions are given as a release."""
        db, candidate = self._stores.db, trial.spec.candidate
        if not candidate.agents:
            return candidate.release
        versions = {each.partition("@")[0]: each for each in (*(original.agents or ()), *candidate.agents)}
        wanted = Request(request="-", agents=(*versions.values(),), channel=candidate.channel or original.channel)
        release = await channels.choose(db, self._installed, trial.org, wanted)
        async with db.connection(trial.org) as connection:
            await missions.store_release(connection, trial.org, None, release)
        return release.hash

    async def _compare(self, trial: TrialRow, case: CaseUnderWay) -> None:
        stores = self._stores
        tried = run_of(await recording_of(stores, trial.org, case.mission))
        current = await starting.get(stores, trial.org, trial.id)
        is_cut_off = tried.stop and tried.stop.reason == "budget" and budget.why_spent(current.budget, current.total)
        if is_cut_off or current.status == "cancelled":
            await cases.move(stores.db, trial, case, "pending")
            return
        summary = summarize(run_of(await recording_of(stores, trial.org, case.id, case.dataset)), tried)
        is_scored = summary.statuses and (trial.spec.rubrics or self._installed.app.scorers)
        await cases.move(stores.db, trial, case, "scoring" if is_scored else "done", summary)


def _key(trial: TrialRow, case: CaseUnderWay) -> MissionKey:
    return MissionKey(org=trial.org, id=case.current_mission)


def _scoring(trial: TrialRow, original: Recording, tried: Recording) -> Recording:
    """Scoring is a Mission too, so that its model calls are recorded, counted and not paid for twice."""
    job = Scoring(
        type="score",
        original=run_of(original).model_dump(mode="json"),
        trial=run_of(tried).model_dump(mode="json"),
        rubrics=trial.spec.rubrics,
    )
    request = Request(request=f"Score {tried.mission}", user=original.request.user, limits=UNLIMITED, job=job)
    return Recording(request=request, time=original.time, quoted_users=original.quoted_users)
