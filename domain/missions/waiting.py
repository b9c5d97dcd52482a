"""Why a Task or a Mission is not moving, as the scheduler's rules have it."""

from ..repositories.write_sets import conflict
from .changes import Awaited
from .scheduler import next_stage, next_writer, ready, startable
from .state import MissionState, TaskState


def why_waiting(state: MissionState) -> dict[str, str]:
    """For each Task that is ready, or is held by another, a time or an event, what it is waiting for."""
    running = state.having("running")
    whole = {
        "the Mission is paused": state.paused,
        f"the Interaction {state.blocker and state.blocker.ask.id} holds the Mission": state.blocker,
        "the plan is being revised": state.replan,
        "every slot is taken (max_concurrency)": sum(each.has_slot for each in running) >= state.limits.max_concurrency,
        "it is the next to go on": True,
    }
    otherwise = next(reason for reason, holds in whole.items() if holds)
    found = {task.node.id: conflict(task, running) or otherwise for task in ready(state)}
    for task in running:
        if task.hold in ("write", "slot"):
            found[task.node.id] = (task.hold == "write" and conflict(task, running)) or otherwise
        elif task.hold == "integration":
            found[task.node.id] = "its commits are being checked and integrated, one Task at a time"
        elif task.awaits:
            found[task.node.id] = f"it waits {described(task.awaits[0])}"
    return found


def described(awaited: Awaited) -> str:
    if awaited.workflow:
        return f"for the workflow {awaited.workflow}, which has the id {awaited.workflow_id}"
    until = f"until {awaited.until:%Y-%m-%d %H:%M:%S} UTC" if awaited.until else "with no deadline"
    return f"for the event {awaited.event!r}, {until}" if awaited.event else until


def is_at_rest(state: MissionState) -> bool:
    """Nothing can go on until an answer, a time or an event comes."""
    return (
        all(task.hold not in (None, "slot", "integration") for task in state.having("running"))
        and not next_writer(state)
        and bool(state.blocker or not (next_stage(state) or startable(state, 1)))
    )


def needs_a_person(state: MissionState) -> bool:
    """An Interaction is open, and no work is under way beside it."""
    return bool(state.interactions) and is_at_rest(state)


def next_to_wake(state: MissionState) -> TaskState | None:
    """Of the Tasks that wait for a time or an event, the one with the earliest deadline."""
    waiting = (task for task in state.having("running") if task.awaits)
    return min(waiting, key=lambda task: task.awaits[0].order, default=None)
