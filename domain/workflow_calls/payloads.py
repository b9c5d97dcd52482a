"""The ids and payloads of a call whose tool is a workflow.

Temporal tells only a workflow's parent when it ends. So each such call has a watcher: a small workflow of Perdure's
that starts the user's as its child, and outlives the attempt to record what became of it.
"""

from typing import Literal

from pydantic import JsonValue

from ..base import Frozen
from ..missions.request import MissionKey

WATCHER = "WorkflowCall"
# No Mission's id holds an `@`.
_USERS = "perdure@"


def users_workflow_id(key: str) -> str:
    return _USERS + key


def is_users_workflow(workflow_id: str | None) -> bool:
    return (workflow_id or "").startswith(_USERS)


def watcher_id(key: str) -> str:
    return f"perdure call {key}"


class ForWorkflow(Frozen):
    """The user's workflow that a call starts and waits for."""

    workflow: str
    task_queue: str
    arguments: tuple[JsonValue, ...] = ()
    execution_timeout: float | None = None


class WatchedCall(Frozen):
    """`key` is the call's idempotency key. `mission` made the call first, and others may have taken it over."""

    mission: MissionKey
    key: str


class WatcherLook(Frozen):
    """A watcher's call, with what only the watcher knows."""

    call: WatchedCall
    can_start: bool
    """It has been told what to start."""
    has_started: bool
    """It has started the workflow since its last look."""


class Sighting(Frozen):
    """What the watcher is to do next: start the workflow, wait for it, or nothing more."""

    next: Literal["start", "wait", "end"]
