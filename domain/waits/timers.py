"""When the Mission wakes a Task that waits for a time or an event, and what is recorded of such a wait."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from ..base import Frozen, Ref
from ..missions import changes as c
from ..missions.state import MissionState, TaskState

# Postgres' clock says whether a deadline has come, and Temporal's when to look. If the first is behind, looks repeat.
_LOOK_AGAIN = timedelta(seconds=1)


class WaitRecord(Frozen):
    """Its deadline is fixed when it is first reached, and the rest when it ends. Times are on the Mission's clock."""

    until: datetime | None = None
    length: timedelta | None = None
    """None if it was given a time, or no deadline."""
    ended_at: datetime | None = None
    data: Ref | None = None


def next_look(awaits: tuple[c.Awaited, ...], since: datetime) -> datetime | None:
    """When to look again at waits that were not over `since` then."""
    until = min((each.until for each in awaits if each.until), default=None)
    return until and (until if until > since else since + _LOOK_AGAIN)


def _next_look_of(task: TaskState) -> datetime | None:
    return next_look(task.awaits, task.waiting_since) if task.waiting_since else None


def next_wake(state: MissionState) -> datetime | None:
    """A paused Mission keeps no timer, since a resume wakes every Task."""
    return None if state.paused else min(filter(None, map(_next_look_of, state.having("running"))), default=None)


def has_deadline(state: MissionState) -> bool:
    """Whether what the Mission does next may depend on the time."""
    expiries = (asked.expires_at for asked in state.interactions.values())
    return any(expiries) or any(map(_next_look_of, state.having("running")))


def sets_deadline(changes: Iterable[c.Change]) -> bool:
    return any(
        (isinstance(change, c.Asked) and change.expires_at)
        or (isinstance(change, c.TaskWaiting) and any(each.until for each in change.awaits))
        for change in changes
    )


def wake_for_time(state: MissionState, now: datetime) -> list[c.Change]:
    due = (task for task in state.having("running") if (time := _next_look_of(task)) and time <= now)
    return [c.TaskNudged(task=task.node.id) for task in due]


def _may_await(task: TaskState, name: str) -> bool:
    return len(task.awaits) >= c.MOST_AWAITED or any(each.event == name for each in task.awaits)


def is_awaited(state: MissionState, name: str) -> bool:
    return any(_may_await(task, name) for task in state.having("running"))


def wake_for_event(state: MissionState, name: str) -> list[c.Change]:
    """A Task that is not held may have just looked for the event, with its report of the wait still on the way."""
    tasks = (task for task in state.having("running") if task.hold is None or _may_await(task, name))
    return [c.TaskNudged(task=task.node.id) for task in tasks]
