"""Reading how a workflow of the user's own has ended, and telling its watcher to look at it."""

import base64
from contextlib import suppress
from dataclasses import dataclass

from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowExecutionDescription, WorkflowFailureError
from temporalio.common import Priority, RawValue
from temporalio.exceptions import ApplicationError, CancelledError, TerminatedError
from temporalio.exceptions import TimeoutError as TimedOut

from ...domain.numbers import read_with_digits
from ...domain.platform.load import BEGUN, fairness_key
from ...domain.text import clip
from ...domain.workers.silence import WORKFLOW_TASK_TIMEOUT
from ...domain.workflow_calls.endings import WorkflowEnd
from ...domain.workflow_calls.payloads import WATCHER, ForWorkflow, WatchedCall, watcher_id
from .connection import RPC_TIMEOUT, Temporal

_REFUSAL = "ToolError"


@dataclass(frozen=True)
class ClosedWorkflow:
    """`value` is its result as JSON data, or else the text of its failure."""

    end: WorkflowEnd
    value: object


async def nudge_watcher(temporal: Temporal, call: WatchedCall, task_queue: str, wanted: ForWorkflow | None) -> None:
    """This starts a watcher if none is open. It is the id of the user's workflow that can be used only once."""
    async with temporal.client() as client:
        await client.start_workflow(
            WATCHER,
            call,
            id=watcher_id(call.key),
            task_queue=task_queue,
            task_timeout=WORKFLOW_TASK_TIMEOUT,
            priority=Priority(priority_key=BEGUN, fairness_key=fairness_key(call.mission.org)),
            static_summary=f"Waits for a workflow that Mission {call.mission.workflow_id} has called",
            start_signal="look",
            start_signal_args=[wanted],
            rpc_timeout=RPC_TIMEOUT,
        )


async def outcome(temporal: Temporal, closed: WorkflowExecutionDescription) -> ClosedWorkflow:
    async with temporal.client() as client:
        handle = client.get_workflow_handle(closed.id, run_id=closed.run_id, result_type=RawValue)
        try:
            result: RawValue | None = await handle.result(follow_runs=False, rpc_timeout=RPC_TIMEOUT)
        except WorkflowFailureError as error:
            return _failure(error.cause)
    return ClosedWorkflow("completed", result and _value(result.payload))


def _value(payload: Payload) -> object:
    """This cannot fail, because the workflow has done its work."""
    encoding = payload.metadata.get("encoding", b"").decode(errors="replace")
    if encoding == "binary/null":
        return None
    if encoding == "binary/plain":
        return base64.b64encode(payload.data).decode()
    if encoding.startswith("json/"):
        with suppress(ValueError, RecursionError):
            return read_with_digits(payload.data)
    return f"[The workflow completed, but its result has the encoding {clip(encoding, 60)!r}, which cannot be read.]"


def _failure(error: BaseException) -> ClosedWorkflow:
    match error:
        case CancelledError():
            return ClosedWorkflow("cancelled", "")
        case TerminatedError():
            return ClosedWorkflow("terminated", error.message)
        case TimedOut():
            return ClosedWorkflow("timed_out", "")
        case ApplicationError() if error.type == _REFUSAL:
            return ClosedWorkflow("refused", error.message)
        case _:
            pass
    # "Activity task failed" says nothing without its causes.
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    return ClosedWorkflow("failed", clip(": ".join(map(str, causes)), 4000))
