"""Whether a Mission's budget has room for one more model call."""

from typing import Self

from ..base import Frozen
from ..releases.release import Limits


class Spend(Frozen):
    tokens: float = 0
    cost: float = 0
    model_calls: float = 0
    seconds: float = 0

    def plus(self, other: "Spend", times: float = 1) -> Self:
        return type(self)(**{name: value + times * getattr(other, name) for name, value in self})


def caps(limits: Limits) -> dict[str, float]:
    found = {name: getattr(limits, f"max_{name}") for name in Spend.model_fields}
    return {name: cap for name, cap in found.items() if cap is not None}


def exhausted(limits: Limits, spend: Spend) -> str | None:
    """The first limit that `spend` has reached, in words."""
    for name, cap in caps(limits).items():
        if (used := getattr(spend, name)) >= cap:
            return f"{used:,.6g} of max_{name}={cap:,.10g}" if used < 1000 else f"{used:,.0f} of max_{name}={cap:,.10g}"
    return None
