"""What `prune` may delete, and its report.

A Mission goes with all its retries and forks, or not at all. They share one ledger, so any that stayed
could repeat an effect that the others had made. They also hold copies of their original's text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from ..base import Frozen
from ..checks import check_flags
from ..errors import InvalidInput
from ..missions.request import check_name

LISTED = 100

Why = Literal["live", "call_under_way", "unknown_effect", "workflow_open", "relative", "live_copy"]


class HeldBack(Frozen):
    """A Mission that matches, and stays."""

    id: str
    reason: Why
    detail: str


class Pruned(Frozen):
    """What `prune` deleted or, unless `confirmed`, would delete. Each list stops at 100, and the counts do not."""

    org: str
    confirmed: bool
    missions: int = 0
    ids: tuple[str, ...] = ()
    unknown_effects: tuple[str, ...] = ()
    """Those of them that go although an effect's outcome was never settled."""
    blobs: int | None = None
    """Known only once the Missions have gone, because they share blobs."""
    memories: int = 0
    """The user's records in memory. Only a prune by user takes any."""
    schedules: int = 0
    """The user's schedules. Only a prune by user, of any age, takes any."""
    cases: int = 0
    """The cases in datasets that are the user's or quote them. Only a prune by user takes any."""
    copies: int = 0
    """Other users' Missions that stay, and lose their copy of the user's messages."""
    held: int = 0
    held_back: tuple[HeldBack, ...] = ()


@dataclass(frozen=True)
class PruneRequest:
    older_than: timedelta | None
    user: str | None
    unknown_effects: bool


def check_wanted(older_than: object, user: object, confirm: object, unknown_effects: object) -> PruneRequest:
    check_flags(confirm=confirm, unknown_effects=unknown_effects)
    if older_than is not None and not isinstance(older_than, timedelta):
        raise InvalidInput("older_than is not a timedelta: pass one, such as timedelta(days=30)")
    if older_than and not timedelta(0) <= older_than <= timedelta(days=365_000):
        raise InvalidInput("the age is negative or over 1,000 years: give one such as 30 days")
    if user is not None and not (isinstance(user, str) and user):
        raise InvalidInput("the user is not a name: give one, or leave it out to prune every user's Missions")
    if confirm and older_than is None and user is None:
        raise InvalidInput("give older_than or user. To delete all the org's finished Missions, pass timedelta(0)")
    # A user's erasure must not be blocked for ever by a record that nobody can resolve.
    return PruneRequest(older_than, check_name(user), bool(unknown_effects or (user and not older_than)))


@dataclass(frozen=True, kw_only=True)
class LineageMember:
    """One Mission of a lineage. `matches` counts a live one as old enough if no age was asked for."""

    id: str
    matches: bool
    live: bool = False
    call_under_way: bool = False
    unknown_effect: bool = False
    workflow_open: bool = False


def may_go(lineage: Sequence[LineageMember], wanted: PruneRequest) -> bool:
    return all(member.matches and not _reason(member, wanted) for member in lineage)


def held_back(lineage: Sequence[LineageMember], wanted: PruneRequest) -> list[HeldBack]:
    """Why each Mission that matches must stay."""
    own = {member.id: _reason(member, wanted) for member in lineage}
    stays = next((member for member in lineage if own[member.id] or not member.matches), None)
    if not stays:
        return []
    state = "is live" if stays.live else "is held back" if stays.matches else "ended more recently"
    relative: tuple[Why, str] = ("relative", f"it shares a ledger, by retry or fork, with {stays.id}, which {state}")
    reasons = ((member.id, own[member.id] or relative) for member in lineage if member.matches)
    return [HeldBack(id=id, reason=reason, detail=detail) for id, (reason, detail) in reasons]


def _reason(member: LineageMember, wanted: PruneRequest) -> tuple[Why, str] | None:
    if member.live:
        return "live", "it has not finished: wait for it, or cancel it"
    if member.call_under_way:
        return "call_under_way", "a `once` call may still take effect: prune again after the tool's time-out"
    if member.unknown_effect and not wanted.unknown_effects:
        return "unknown_effect", "a `once` call's outcome is unknown: check it, and prune with --unknown-effects"
    if member.workflow_open:
        return "workflow_open", "its workflow is still open, perhaps with a message to deal with: start a worker"
    return None
