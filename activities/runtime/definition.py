"""What makes a step an activity: its heartbeat, and what Temporal is told when it fails."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any, get_type_hints

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from ...adapters.llm import ModelError
from ...adapters.logs import log
from ...adapters.redaction import redact
from ...domain.errors import CannotServe, NotFound, PerdureError
from ...domain.text import clip, storable
from ...services.missions import liveness
from .context import Halt, WorkerState
from .user_code import describe

_HEARTBEAT_SECONDS = 0.4
_QUICK_HAND_BACKS = 12


def as_activity(
    rt: WorkerState, name: str, step: Callable[[WorkerState, Any], Coroutine[Any, Any, object]]
) -> Callable[..., object]:
    label = name.removeprefix("perdure.")

    async def run(argument: object) -> object:
        pulse = None if activity.info().is_local else asyncio.create_task(_heartbeat())
        try:
            return await step(rt, argument)
        except Halt as halt:
            return halt.result
        except (PerdureError, ModelError) as error:
            raise _retry(label, error) from None
        except ApplicationError:
            raise
        except Exception as error:
            # Temporal would write the error into the history as it is, with whatever secret it quotes.
            log(logging.ERROR, "a step failed", step=label, error=traceback.format_exc())
            raise ApplicationError(clip(describe(error), 1000), type=type(error).__name__) from None
        finally:
            if pulse:
                pulse.cancel()

    run.__annotations__["argument"] = list(get_type_hints(step).values())[1]
    return activity.defn(name=name)(run)


async def _heartbeat() -> None:
    # A cancel reaches an activity only in the reply to a heartbeat.
    while True:
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        activity.heartbeat()


def _retry(step: str, error: PerdureError | ModelError) -> ApplicationError:
    message = clip(redact(storable(str(error))), 1000)
    if isinstance(error, NotFound):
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
