"""Insights: finding failing tools, missed criteria and cost outliers in an org's past Missions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from ..base import Frozen, fingerprint
from ..text import headline
from .terms import terms

InsightKind = Literal["failing_tool", "missed_criterion", "cost_outlier"]

RECURS = 3
FAILING_SHARE = 0.2

_FEWEST_TO_COMPARE, _TIMES_THE_MEDIAN = 5, 3
_MISSIONS_LISTED = 100


class Insight(Frozen):
    """Something that keeps happening in one App."""

    id: str = Field(description="The same for as long as the same thing recurs.")
    kind: InsightKind
    app: str | None
    subject: str = Field(description="The tool, the criterion, or the measure: `cost` or `tokens`.")
    summary: str
    count: int
    missions: tuple[str, ...] = Field(description="Where it happened, the latest first. At most 100.")
    last_at: datetime
    seen: bool = Field(default=False, description="Marked as seen, and it has not happened since.")


@dataclass(frozen=True)
class Occurrence:
    app: str | None
    mission: str
    time: datetime


@dataclass(frozen=True)
class Rejection(Occurrence):
    criteria: Sequence[str]
    feedback: str


@dataclass(frozen=True)
class MissionSpending(Occurrence):
    tokens: int
    cost: float | None


def _insight(kind: InsightKind, key: object, subject: str, summary: str, found: Sequence[Occurrence]) -> Insight:
    latest = sorted(found, key=lambda each: each.time, reverse=True)
    return Insight(
        id=f"ins-{fingerprint([kind, latest[0].app, key])[:12]}",
        kind=kind,
        app=latest[0].app,
        subject=subject,
        summary=summary,
        count=len(latest),
        missions=(*dict.fromkeys(each.mission for each in latest),)[:_MISSIONS_LISTED],
        last_at=latest[0].time,
    )


def failing_tool(tool: str, calls: int, failures: Sequence[Occurrence], error: str) -> Insight:
    summary = f"{tool} failed in {len(failures):,} of {calls:,} calls. The last time: {headline(error, 200)}"
    return _insight("failing_tool", tool, tool, summary, failures)


def _missed(rejection: Rejection) -> list[str]:
    """A verdict names no criterion, so these are the ones that its feedback speaks of most, or else all."""
    said = {*terms(rejection.feedback)}
    shares = {each: len(said & own) / len(own) for each in rejection.criteria if (own := {*terms(each)})}
    return [each for each, share in shares.items() if share >= max(shares.values()) * 0.75]


def missed_criteria(rejections: Iterable[Rejection]) -> Iterator[Insight]:
    groups: defaultdict[tuple[str | None, str], dict[int, Rejection]] = defaultdict(dict)
    wording: dict[str, str] = {}
    for number, rejection in enumerate(rejections):
        for criterion in _missed(rejection):
            wording.setdefault(key := " ".join(sorted(terms(criterion))), headline(criterion, 200))
            groups[rejection.app, key][number] = rejection
    for (_, key), found in groups.items():
        if len(found) >= RECURS:
            summary = f"{len(found):,} results were rejected that had to meet: {wording[key]}"
            yield _insight("missed_criterion", key, wording[key], summary, [*found.values()])


def cost_outliers(missions: Iterable[MissionSpending]) -> Iterator[Insight]:
    """Those that are far above both the median and, by Tukey's outer fence, the spread of their App's."""
    apps: defaultdict[str | None, list[MissionSpending]] = defaultdict(list)
    for each in missions:
        apps[each.app].append(each)
    for group in (group for group in apps.values() if len(group) >= _FEWEST_TO_COMPARE):
        measure = "cost" if all(each.cost for each in group) else "tokens"
        amounts = [(each.cost or 0) if measure == "cost" else each.tokens for each in group]
        low, median, high = (sorted(amounts)[(len(group) - 1) * quarter // 4] for quarter in (1, 2, 3))
        fence = max(median * _TIMES_THE_MEDIAN, high + 3 * (high - low))
        if found := [each for each, amount in zip(group, amounts, strict=True) if amount > fence]:
            usual = f"{median:,} tokens" if measure == "tokens" else f"a cost of {median:.4g}"
            times = f"up to {max(amounts) / median:.1f} times the median"
            summary = f"{len(found):,} of {len(group):,} Missions took {times}, which is {usual}"
            yield _insight("cost_outlier", "", measure, summary, found)
