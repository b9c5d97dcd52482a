"""Which stored totals answer a query, so that its time follows the size of its answer and not the number of Missions.

| Grain | Its rows tell apart | Days in a row |
|---|---|---|
| `shared` | All but users | 1 |
| `user` | Users, Apps and trials | 1, 8 or 64 |
| `detail` | All but releases | 1, 8 or 64 |
| `full` | All | 1 |

Nearly every Mission begins a new row of `full`, so that is read only where no other will do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from .report import UsageQuery

Grain = Literal["shared", "user", "detail", "full"]

LENGTHS: dict[Grain, tuple[int, ...]] = {"shared": (1,), "user": (64, 8, 1), "detail": (64, 8, 1), "full": (1,)}
"""Periods are counted from the first day of the year 1. Both are a stored format."""


@dataclass(frozen=True)
class Periods:
    """All the periods of one length from `first` to `last`."""

    days: int
    first: date
    last: date


def grain_for(query: UsageQuery) -> Grain:
    if not query.names("user"):
        return "shared"
    if query.names("release"):
        return "full"
    return "detail" if query.names("agent") or query.names("model") else "user"


def periods_for(query: UsageQuery) -> list[Periods]:
    """The longest periods that hold each day of the query once."""
    lengths = (1,) if "day" in query.by else LENGTHS[grain_for(query)]
    return _cover((query.since or date.min).toordinal() - 1, (query.until or date.max).toordinal(), lengths)


def _cover(start: int, stop: int, lengths: Sequence[int]) -> list[Periods]:
    if start >= stop:
        return []
    days, *shorter = lengths
    begin, end = start + -start % days, stop - stop % days
    if begin >= end:
        return _cover(start, stop, shorter)
    whole = Periods(days, date.fromordinal(begin + 1), date.fromordinal(end))
    return [*_cover(start, begin, shorter), whole, *_cover(end, stop, shorter)]
