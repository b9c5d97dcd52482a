"""What marks a Mission as a trial's, and why such a Mission stops."""

from typing import Literal

from pydantic import ConfigDict

from ..base import Frozen, Id, Ref, digest

StopReason = Literal["change", "read", "question", "event", "budget", "code"]

CONVERSATION_PREFIX = "trial:"


class Trial(Frozen):
    """The candidate's App, release, channel and agents are the request's own fields."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    """That of the trial to which the Mission belongs."""
    original: str | None = None
    """The Mission that it runs again, and with which it is pruned. None for a case that was imported."""
    model: str | None = None
    """The model profile that takes the place of every other."""
    live_reads: bool = False
    """A `read` call that the original did not make may run."""
    stand_ins: bool = True
    """Any other call that the original did not make gets its tool's stand-in, if there is one."""
    recording: Ref = ""
    """The document that holds its `Recording`. Starting the Mission sets it."""


class Stop(Frozen):
    """Why a trial Mission could not go on. What its original did after that point was not reached."""

    reason: StopReason
    detail: str


def conversation_of_trial(mission: str) -> str:
    return f"{CONVERSATION_PREFIX}{digest(mission)[:24]}"


def cannot_go_on(mission: str) -> str:
    return f"Mission {mission!r} is a trial's, and nothing real can go on from it: start a new Mission"
