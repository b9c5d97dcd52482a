"""Counts and paired measures, each with its 95% interval."""

import math
from collections.abc import Sequence
from typing import Literal

from ..base import Frozen

ENOUGH = 10
"""Fewer cases than this are too few to tell anything about other Missions."""

_Z = 1.959964


class Rate(Frozen):
    """`count` of `of` cases. Among all such Missions, the share is between `low` and `high` (Wilson's 95% interval)."""

    count: int
    of: int
    share: float
    low: float
    high: float


class Measure(Frozen):
    """The means over the `pairs` that have a value on both sides. `low` and `high` bound `trial` minus `original`.

    `direction` is `equal` if every pair is, and `unclear` if the interval includes 0. With `too_few` there is none.
    Nor is there one for time, which is `not_compared`.
    """

    pairs: int
    original: float | None = None
    trial: float | None = None
    low: float | None = None
    high: float | None = None
    direction: Literal["higher", "lower", "equal", "unclear", "too_few", "not_compared"] = "too_few"


def rate(count: int, of: int) -> Rate:
    if not of:
        return Rate(count=0, of=0, share=0, low=0, high=1)
    centre = (count + _Z**2 / 2) / (of + _Z**2)
    margin = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    low, high = centre - margin if count else 0, centre + margin if count < of else 1
    return Rate(count=count, of=of, share=count / of, low=low, high=high)


def measure(values: Sequence[tuple[float | None, float | None]], *, is_score: bool = False) -> Measure:
    """Each value is an original's and its trial's. A score is from 0 to 1."""
    pairs = [(before, after) for before, after in values if before is not None and after is not None]
    if not pairs:
        return Measure(pairs=0)
    original, trial = _mean([before for before, _ in pairs]), _mean([after for _, after in pairs])
    if len(pairs) < ENOUGH:
        return Measure(pairs=len(pairs), original=original, trial=trial)
    differences = [after - before for before, after in pairs]
    # Ten equal scores have no spread, yet do not show that the eleventh would be equal. So one total win and one
    # total loss are added, as in Bonett and Price's interval for paired proportions.
    low, high = _interval([*differences, -1, 1] if is_score else differences)
    if is_score:
        low, high = max(low, -1), min(high, 1)
    direction = "equal" if not any(differences) else "higher" if low > 0 else "lower" if high < 0 else "unclear"
    return Measure(pairs=len(pairs), original=original, trial=trial, low=low, high=high, direction=direction)


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def _interval(values: Sequence[float]) -> tuple[float, float]:
    """Student's interval for the mean."""
    mean, freedom = _mean(values), len(values) - 1
    error = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / freedom / len(values))
    # The series for the quantile is within 0.003 from 9 degrees of freedom on.
    quantile = _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
    return mean - quantile * error, mean + quantile * error
