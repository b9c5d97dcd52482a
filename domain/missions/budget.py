"""Whether a Mission's budget has room for one more model call."""

from typing import Self

from ..base import Frozen
from ..releases.release import Limits

_UNITS = {"tokens": "tokens", "cost": "in cost", "model_calls": "model calls", "seconds": "seconds of work"}


class Spend(Frozen):
    tokens: float = 0
    cost: float = 0
    model_calls: float = 0
    seconds: float = 0

    def plus(self, other: "Spend") -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


def caps(limits: Limits) -> dict[str, float]:
    found = {name: getattr(limits, f"max_{name}") for name in Spend.model_fields}
    return {name: cap for name, cap in found.items() if cap is not None}


def exhausted(limits: Limits, spend: Spend, at_grant: Spend) -> str | None:
    """The first limit that `spend` has reached, in words. Each limit counts afresh from the latest grant."""
    for name, cap in caps(limits).items():
        used, before = getattr(spend, name), getattr(at_grant, name)
        if used - before >= cap:
            return f"{_figure(used)} of {_figure(before + cap)} {_UNITS[name]}"
    return None


def _figure(value: float) -> str:
    return f"{value:,.4g}" if value < 1000 else f"{value:,.0f}"
