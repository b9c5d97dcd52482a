"""What a tool can wait for. It stops there, and runs again from the top when that may have come."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast

from pydantic import JsonValue

from ..errors import CannotWait, InvalidInput
from ..text import clip
from ..workflow_calls.payloads import ForWorkflow

MAX_EVENT_NAME = 200
LONGEST_WAIT = timedelta(days=3650)

Deadline = float | timedelta | datetime
"""Seconds or a timedelta, from when the wait is first reached, or a time with its time zone."""

WHO_MAY_WAIT = (
    "only an executor, or an `async def` tool whose effect is 'read' or 'idempotent', can wait, because the code "
    "runs again from the top afterwards. Return from this function, and wait in the executor or in another tool"
)


def check_event_name(name: str) -> str:
    is_text = isinstance(cast(object, name), str)
    if not (is_text and 0 < len(name) <= MAX_EVENT_NAME and name.isprintable() and name == name.strip()):
        raise InvalidInput(
            f"{clip(repr(name), 60)} is no event's name: give 1 to {MAX_EVENT_NAME} printable characters, "
            "with no space at either end"
        )
    return name


def length_of(deadline: Deadline | None, now: datetime) -> timedelta:
    """How long a wait lasts that begins `now`. One whose time has passed takes none."""
    match cast(object, deadline):
        case datetime() as time if time.utcoffset() is None:
            raise CannotWait(f"the time {time} has no time zone: give it one, such as `tzinfo=UTC`")
        case datetime() as time:
            seconds = (time - now).total_seconds()
        case timedelta() as length:
            seconds = length.total_seconds()
        case int() as seconds if not isinstance(seconds, bool):
            pass
        case float() as seconds if not math.isnan(seconds):
            pass
        case other:
            raise CannotWait(f"{clip(repr(other), 60)} is no time to wait: give seconds, a timedelta or a datetime")
    if seconds > LONGEST_WAIT.total_seconds():
        raise CannotWait("a wait lasts at most ten years: give a number as seconds from now, and a time as a datetime")
    return timedelta(seconds=max(0, seconds))


@dataclass(frozen=True)
class Sleep:
    """Gives a `Woken`."""

    deadline: Deadline


@dataclass(frozen=True)
class ForEvent:
    """Gives a `Woken`."""

    name: str
    deadline: Deadline | None = None

    def __post_init__(self) -> None:
        try:
            check_event_name(self.name)
        except InvalidInput as error:
            raise CannotWait(str(error)) from None


@dataclass(frozen=True)
class Woken:
    """When a wait ended, and with which event's data. That is None if its deadline ended it."""

    time: datetime
    data: JsonValue = None


@dataclass(frozen=True)
class ForAnswer:
    """Gives what the Mission's user answered. A call asks one question."""

    question: str


@dataclass(frozen=True)
class ForAgent:
    """Gives the other agent's result. If the Task is `handed` over, that is the caller's result too."""

    agent: str
    instruction: str
    handed: bool = False


@dataclass(frozen=True)
class ForRevision:
    """Gives the text that grants the `files`. Without any, the attempt ends and the plan is revised."""

    reason: str
    files: Sequence[str] = ()


@dataclass(frozen=True)
class ForPlan:
    """The attempt ends, and the planner takes the job over."""

    findings: str


TimedWait = Sleep | ForEvent
Wait = TimedWait | ForAnswer | ForAgent | ForRevision | ForPlan | ForWorkflow
