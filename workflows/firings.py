"""How the workflow of a schedule's firing ends.

Temporal hands the last result and failure on to the next firing, which may come after their key has been removed, and
could then not even start. So they hold only ids and Perdure's own words, and are not encrypted.
"""

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from ..domain.base import JsonObject
from ..domain.schedules.firing import FIRING_FAILED, UNENCRYPTED


def result(value: JsonObject) -> RawValue:
    payload = workflow.payload_converter().to_payload(value)
    payload.metadata[UNENCRYPTED] = b"true"
    return RawValue(payload)


def failure(mission: str) -> ApplicationError:
    return ApplicationError(f"`perdure show {mission}` gives the cause", type=FIRING_FAILED, non_retryable=True)
