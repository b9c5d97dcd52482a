"""Whether a firing starts a Mission.

Temporal applies the overlap rule to the workflows that it has started. This rule goes by the Missions in Postgres, so
it also covers one whose workflow a recovery has replaced, and firings that piled up while no worker ran.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from ..base import JsonObject
from .timing import Overlap

_SCHEDULED = "stored_schedule"

UNENCRYPTED = "perdure-unencrypted"
"""In a payload's metadata, this marks the result of a firing's workflow."""
FIRING_FAILED = "ScheduledMissionFailed"
"""The type of the error with which a firing's workflow fails."""


def firing_input(uid: str) -> JsonObject:
    """The input of the Mission's workflow. `uid` tells a schedule from an earlier one with the same id."""
    return {_SCHEDULED: uid}


@dataclass(frozen=True)
class Firing:
    schedule: str
    uid: str
    due: datetime


def split_mission_id(mission: str) -> tuple[str, datetime] | None:
    """Temporal names a firing's workflow after the schedule and the time at which it was due."""
    if match := re.fullmatch(r"(.+)-(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)", mission):
        with suppress(ValueError):
            return match[1], datetime.fromisoformat(match[2])
    return None


def read_firing(mission: str, given: JsonValue) -> Firing | None:
    """None for a workflow that was started in any other way."""
    uid = given.get(_SCHEDULED) if isinstance(given, dict) else None
    if not (isinstance(uid, str) and (parts := split_mission_id(mission))):
        return None
    return Firing(parts[0], uid, parts[1])


@dataclass(frozen=True)
class LiveRun:
    """A Mission of the schedule, or of its conversation, that has not ended."""

    id: str
    has_begun: bool


@dataclass(frozen=True)
class SkipFiring:
    """Temporal keeps the reason unencrypted, so it holds only ids and fixed words."""

    reason: str


@dataclass(frozen=True)
class DelayFiring:
    until_end_of: str


def decide_firing(
    due: datetime,
    *,
    overlap: Overlap,
    paused: bool,
    is_repeated_time: bool,
    last_started: datetime | None,
    live: Sequence[LiveRun],
) -> SkipFiring | DelayFiring | None:
    """None if it starts a Mission now."""
    if paused:
        return SkipFiring("the schedule is paused")
    if is_repeated_time:
        return SkipFiring("this time of day has come before, since daylight saving has changed the clocks")
    if last_started and due < last_started:
        return SkipFiring("the schedule has started a Mission since this one was due")
    if live and overlap == "skip":
        return SkipFiring(f"Mission {live[0].id} has not ended")
    if live and overlap == "queue":
        return DelayFiring(live[0].id)
    # Missions that wait for a model or a free worker would otherwise pile up, and then all run at once.
    return next((SkipFiring(f"Mission {run.id} has not begun its work") for run in live if not run.has_begun), None)
