"""What makes a step an activity: its result, its heartbeat, and what Temporal is told when it raises."""

import logging
import traceback
from collections.abc import Callable, Coroutine
from datetime import timedelta
from functools import partial
from typing import Any, get_type_hints

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from ...adapters.llm import ModelError
from ...adapters.logs import log
from ...adapters.postgres import documents
from ...adapters.postgres.database import LostText
from ...adapters.redaction import redact
from ...domain.base import Frozen
from ...domain.errors import CannotServe, NotFound, PerdureError
from ...domain.payloads.attempt import CallKey, NeedsRegularActivity, Outcome
from ...domain.payloads.mission import Fatal, StageInput
from ...domain.text import clip, storable
from ...services.missions import liveness
from ..agents.outcomes import end_attempt
from ..workers.arguments import attempt_of
from ..workers.load import counted_as_load
from ..workers.presence import Presence
from .endings import EndStep, RunAgain, StepFailed
from .user_code import describe
from .watermarks import was_replaced, with_watermark
from .worker_state import WorkerState

_QUICK_HAND_BACKS = 12

StepFunction = Callable[[WorkerState, Any], Coroutine[Any, Any, object]]


async def run_step(worker: WorkerState, step: StepFunction, argument: object) -> object:
    """The one place where a step's ending, returned or raised, becomes a result for the workflow."""
    while True:
        ending = await _ending_of(step(worker, argument))
        if isinstance(ending, StepFailed):
            return await _ending_of(_record_failure(worker, argument, ending))
        if not isinstance(ending, RunAgain):
            return ending


async def _ending_of(work: Coroutine[Any, Any, object]) -> object:
    try:
        return await work
    except EndStep as early:
        return early.ending


async def _record_failure(worker: WorkerState, argument: object, failure: StepFailed) -> Outcome | Fatal:
    """Fail what the step's argument names: an attempt or, for a stage, the Mission."""
    if isinstance(argument, StageInput):
        mission = await worker.open_mission(await worker.db.mission(argument.mission))
        return Fatal(cause=await documents.put(mission.db, mission.row, await mission.vault.hide(failure.reason)))
    if not (attempt := attempt_of(argument)):
        raise RuntimeError(failure.reason)
    mission, _ = await worker.open_attempt(attempt)
    worker.assignments.drop((mission.row.uid, attempt.task, attempt.number))
    status = "fatal" if failure.fatal else "failed"
    return await end_attempt(mission, attempt, status, failure.reason, failure.tool_error)


def as_activity(worker: WorkerState, presence: Presence, name: str, step: StepFunction) -> Callable[..., object]:
    label = name.removeprefix("perdure.")

    async def watched(argument: Frozen) -> object:
        async with presence.crashes.watching(argument):
            return await counted_as_load(worker.intake.load, argument, partial(run_step, worker, step, argument))

    async def run(argument: Frozen) -> object:
        if isinstance(argument, CallKey) and activity.info().is_local and presence.crashes.has_lost_a_peer():
            # A quick tool may be what killed it, and a local activity cannot wait for a suspect's turn.
            return NeedsRegularActivity()
        try:
            with presence.heartbeats.beating(argument):
                return await with_watermark(worker.stores, partial(watched, argument))
        except (PerdureError, ModelError) as error:
            raise _retry(label, error) from None
        except ApplicationError:
            raise
        except Exception as error:
            if await was_replaced(worker.stores):
                log(logging.INFO, "a step ended after a recovery had replaced its workflow", step=label)
            else:
                log(logging.ERROR, "a step failed", step=label, error=traceback.format_exc())
            # Temporal would write the error into the history as it is, with whatever secret it quotes.
            raise ApplicationError(clip(describe(error), 1000), type=type(error).__name__) from None

    run.__annotations__["argument"] = list(get_type_hints(step).values())[1]
    return activity.defn(name=name)(run)


def _retry(step: str, error: PerdureError | ModelError) -> ApplicationError:
    message = clip(redact(storable(str(error))), 1000)
    if isinstance(error, NotFound) and not isinstance(error, LostText):
        message = f"this worker's database lacks what the step needs ({message}): check its PERDURE_DATABASE_URL"
    info = activity.info()
    if info.attempt.bit_count() == 1:
        # The model gateway has told of its own failure, in an event.
        level = logging.INFO if isinstance(error, ModelError) else logging.WARNING
        log(level, "will try again", step=step, workflow=info.workflow_id, tries=info.attempt, error=message)
    wait = error.retry_after if isinstance(error, ModelError) else None
    if isinstance(error, CannotServe) and info.attempt <= _QUICK_HAND_BACKS:
        # In a rolling deploy, the next worker to be asked may well have what this one lacks.
        wait = 0.25
    return ApplicationError(
        message,
        type=liveness.CANNOT_SERVE if isinstance(error, CannotServe) else type(error).__name__,
        next_retry_delay=timedelta(seconds=wait) if wait else None,
        category=ApplicationErrorCategory.BENIGN,
    )
