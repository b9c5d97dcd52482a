"""What can be asked about an org's model calls, and the report that answers it."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ..base import Frozen, Text
from ..spreadsheets import csv_heading, csv_rows

UsageGroup = Literal["day", "app", "user", "agent", "model", "release", "trial"]

FIGURES = (
    "model_calls",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "cost",
    "unpriced_calls",
    "unpriced_tokens",
)
MOST_ROWS = 500_000
# Enough for the price of one token, and few enough to hide the errors of adding floats.
COST_DIGITS = 10


class UsageQuery(Frozen):
    model_config = ConfigDict(extra="forbid", defer_build=False)

    by: tuple[UsageGroup, ...] = Field(default=("day",), description="There is a row for each combination of these.")
    since: date | None = Field(default=None, description="The first day, in UTC.")
    until: date | None = Field(default=None, description="The last day, in UTC.")
    app: Text | None = None
    user: Text | None = None
    agent: Text | None = None
    model: Text | None = None
    release: Text | None = Field(default=None, description="Its hash, or the start of that.")
    trial: bool | None = Field(default=None, description="Only the calls of trials, or none of them. By default all.")

    @model_validator(mode="after")
    def _check_days(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"the first day, {self.since}, is after the last, {self.until}: swap them")
        return self

    @property
    def groups(self) -> tuple[UsageGroup, ...]:
        return tuple(dict.fromkeys(self.by))

    def names(self, group: UsageGroup) -> bool:
        """Whether it groups by that, or filters by it."""
        return group in self.by or getattr(self, group, None) is not None


class UsageRow(Frozen):
    """What one group of model calls has used.

    A field that the report is not grouped by is None. So is the `user` of Missions that have none, or whose user has
    been erased, and the `agent` of the default agent and of stages such as the planner.

    `cost` is that of the calls that had a price, or None if none had. `unpriced_calls` and `unpriced_tokens` count the
    others, which are in `model_calls` and the tokens too.
    """

    day: date | None = None
    app: str | None = None
    user: str | None = None
    agent: str | None = None
    model: str | None = None
    release: str | None = None
    trial: bool | None = None
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    unpriced_calls: int = 0
    unpriced_tokens: int = 0


class UsageReport(Frozen):
    """An org's model calls in groups: the earliest day first, and then the highest cost. Days are those of UTC."""

    by: tuple[UsageGroup, ...]
    since: date | None
    until: date | None
    timezone: Literal["UTC"] = "UTC"
    rows: tuple[UsageRow, ...]
    total: UsageRow

    def csv(self) -> str:
        """The rows, without their total, as CSV that is safe to open in a spreadsheet."""
        names = (*self.by, *FIGURES)
        return csv_heading(names) + csv_rows([getattr(row, name) for name in names] for row in self.rows)


def report_of(query: UsageQuery, rows: Sequence[UsageRow]) -> UsageReport:
    counts = {name: sum(getattr(row, name) for row in rows) for name in FIGURES if name != "cost"}
    costs = [row.cost for row in rows if row.cost is not None]
    total = UsageRow.model_validate(counts | {"cost": round(math.fsum(costs), COST_DIGITS) if costs else None})
    return UsageReport(by=query.groups, since=query.since, until=query.until, rows=tuple(rows), total=total)
