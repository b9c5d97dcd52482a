"""When a schedule fires, the checks on that, and the schedule as users see it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ..base import Frozen, check_id
from ..errors import InvalidInput
from ..missions.request import MissionKey
from ..missions.view import Summary, WaitingOn
from .cron import read_cron

Overlap = Literal["skip", "queue", "allow"]

SHORTEST_INTERVAL = timedelta(minutes=1)
LONGEST_INTERVAL = timedelta(days=3660)
CATCH_UP = timedelta(days=1)
"""How late Temporal may make a firing that it missed while it was down."""
MOST_SCHEDULES = 1000
# Temporal adds the time to a Mission's id, and a retry adds its number.
_LONGEST_ID = 80
_A_TIME = "-2000-01-01T00:00:00Z"


@dataclass(frozen=True, kw_only=True)
class Timing:
    """It has one of `cron` and `every`."""

    cron: str | None
    every: timedelta | None
    timezone: str
    overlap: Overlap


class Schedule(Frozen):
    """A recurring Mission. `title` is the start of its request.

    `next_runs` are in its time zone. `last_run` is its latest Mission, and `skipped` counts the firings that started
    none. `waiting_on` says why it cannot start Missions, if something is wrong.
    """

    id: str
    org: str
    title: str
    app: str | None = None
    user: str | None = None
    cron: str | None = None
    every: timedelta | None = None
    timezone: str
    overlap: Overlap
    paused: bool = False
    waiting_on: WaitingOn | None = None
    next_runs: tuple[datetime, ...] = ()
    last_run: Summary | None = None
    skipped: int = 0
    created_at: datetime


def check_schedule_id(org: str, id: object) -> str:
    name = check_id(id, "schedule id")
    if len(name) > _LONGEST_ID:
        raise InvalidInput(f"a schedule's id takes at most {_LONGEST_ID} characters: use a shorter one")
    MissionKey(org=org, id=name + _A_TIME).check_length()
    return name


def check_timing(cron: object, every: object, timezone: str, overlap: object) -> Timing:
    if (cron is None) == (every is None):
        raise InvalidInput(
            "say when it runs: give either a cron line, such as '0 7 * * MON', or an interval as `every`"
        )
    if overlap not in ("skip", "queue", "allow"):
        raise InvalidInput(f"there is no overlap rule {overlap!r:.60}: choose from skip, queue, allow")
    if cron is not None:
        read_cron(cron)
        return Timing(cron=" ".join(str(cron).split()), every=None, timezone=timezone, overlap=overlap)
    if not isinstance(every, timedelta):
        raise InvalidInput("`every` is not a timedelta: pass one, such as timedelta(hours=6)")
    if not SHORTEST_INTERVAL <= every <= LONGEST_INTERVAL or every.microseconds:
        raise InvalidInput(f"a schedule cannot run every {every}: give whole seconds, from a minute to ten years")
    return Timing(cron=None, every=every, timezone=timezone, overlap=overlap)
