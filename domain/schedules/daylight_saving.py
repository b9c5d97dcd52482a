"""Keeping a cron line to one run for each of its times of day, when the clocks change.

Temporal matches the wall clock as it reads. So it would miss a time that the clocks skip. For one that they repeat, it
fires twice west of Greenwich, and may fire only the second time east of it. A line for every hour is left as it is.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise, product

from .cron import CronLine

_DAYS_AHEAD = 30 * 365
_HOUR = timedelta(hours=1)


def _as_shown(wall: datetime) -> datetime:
    """What the clocks read at this time. If they skip it, that is later by as much as they have moved."""
    return wall.astimezone(UTC).astimezone(wall.tzinfo)


def _is_skipped(wall: datetime) -> bool:
    return _as_shown(wall).time() != wall.time()


def make_up_times(line: CronLine, zone: tzinfo, today: date) -> Iterator[datetime]:
    """The local times that stand in for those that the clocks will skip."""
    if line.is_hourly:
        return
    noons = (datetime.combine(today + timedelta(days), time(12), zone) for days in range(-1, _DAYS_AHEAD))
    for before, after in pairwise(noons):
        if before.utcoffset() != after.utcoffset():
            for day, hour, minute in product((before, after), line.hours, line.minutes):
                if line.matches(wall := day.replace(hour=hour, minute=minute)) and _is_skipped(wall):
                    yield _as_shown(wall)


def is_extra(line: CronLine, local: datetime, previous: datetime | None) -> bool:
    """Whether a firing would be the second for one time of day. `previous` is when the last Mission was due."""
    if line.is_hourly:
        return False
    # The zone may have given daylight saving up since the make-up times were worked out.
    makes_up_for_nothing = not line.matches(local) and line.matches(local - _HOUR) and not _is_skipped(local - _HOUR)
    # Two times of one zone are compared as the clocks read.
    has_come_before = local.fold == 1 and previous is not None and previous.astimezone(local.tzinfo) >= local
    return has_come_before or makes_up_for_nothing
