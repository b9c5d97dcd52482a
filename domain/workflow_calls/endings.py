"""What the ledger and the agent are told of a workflow that has ended, or that is not there."""

from dataclasses import dataclass
from typing import Literal

from ..missions.view import EffectStatus

WorkflowEnd = Literal["completed", "refused", "failed", "cancelled", "terminated", "timed_out"]

_HOW: dict[WorkflowEnd, str] = {
    "failed": "failed",
    "cancelled": "was cancelled",
    "terminated": "was terminated",
    "timed_out": "timed out",
}


@dataclass(frozen=True)
class CallEnding:
    """`text` is the result, or why there is none. An `unvouched` failure may have done a part of its work."""

    status: EffectStatus
    text: str
    unvouched: bool = False


def ending_of(workflow_id: str, end: WorkflowEnd, text: str) -> CallEnding:
    """Only a workflow that has `refused` the call has said that it changed nothing."""
    if end in ("completed", "refused"):
        return CallEnding("happened" if end == "completed" else "failed", text)
    cause = f" ({text})" if text else ""
    said = f"the workflow {workflow_id} {_HOW[end]}{cause}. It may have done a part of its work"
    return CallEnding("failed", said, unvouched=True)


def ending_if_absent(workflow_id: str, *, was_started: bool, is_once: bool, is_awaited: bool) -> CallEnding | None:
    """For a workflow that Temporal does not have. None if it is to be started."""
    if is_awaited and not (was_started and is_once):
        return None
    if was_started:
        return CallEnding("unknown", f"Temporal no longer has the workflow {workflow_id}, which had started")
    return CallEnding("not_happened", "the call was given up before its workflow had started")
