"""Channels: which version of an agent new Missions get, and the rules by which that moves."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from ..base import DEFAULT_ORG, Frozen
from ..errors import Refused

STABLE = "stable"
NONE = "none"
"""How a command line writes a channel that has no version."""


class Shadow(Frozen):
    """A channel's standing trial on the Missions of another channel."""

    of: str
    percent: float
    trial: str = Field(description="The id of the trial that has its results and its budget.")


class Channel(Frozen):
    """An agent's channel, as one move left it."""

    org: str
    agent: str
    name: str
    version: str | None = Field(description="None once its first promotion has been rolled back.")
    move: int = Field(description="1 for the channel's first move, and so on.")
    kind: Literal["promotion", "rollback"]
    by: str | None
    time: datetime
    share: float | None = Field(default=None, description="The percentage of new Missions that it takes from `stable`.")
    shadow: Shadow | None = None


class VersionInfo(Frozen):
    """One version of an agent."""

    agent: str
    version: str
    hash: str
    published_at: datetime | None = Field(description="When it was first promoted. Until then it may be edited.")
    installed: bool | None = Field(description="Whether the App has this content. None if only its name was given.")


class ReleaseInfo(Frozen):
    """A release that Missions have been admitted with."""

    hash: str
    first_used_at: datetime
    missions: int
    live: int


class Expected(Frozen):
    """What the mover of a channel saw last."""

    version: str | None
    move: int | None = None

    def check(self, agent: str, channel: str, latest: Channel | None) -> None:
        version, move = (latest.version, latest.move) if latest else (None, 0)
        # If a channel was moved away and back, its version is the same, but the number of its move is not.
        if version == self.version and self.move in (None, move):
            return
        seen = (self.version or NONE) + (f" (move {self.move})" if self.move is not None else "")
        if latest:
            who = f" by {latest.by}" if latest.by else ""
            now = f"{version or NONE} (move {move}, a {latest.kind}{who} at {latest.time:%Y-%m-%d %H:%M:%S} UTC)"
        else:
            now = "none (this org has never moved it)"
        raise Refused(
            f"the channel {channel} of {agent} is at {now}, not at {seen}: "
            f"if you still want to move it, expect {version or NONE}"
        )


def precedence(org: str, channel: str | None) -> Sequence[tuple[str, str]]:
    """The (org, channel)s in which a Mission looks for an agent's version. The first that has one decides."""
    return list(dict.fromkeys((owner, name) for name in (channel or STABLE, STABLE) for owner in (org, DEFAULT_ORG)))
