"""What a trial must show, for a test to pass or a version to be promoted."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from ..base import Frozen
from ..checks import checked
from ..errors import InvalidInput
from .statistics import ENOUGH, Rate, rate
from .view import ScoreSummary, TrialReport


def _not_a_count(value: object) -> object:
    """A limit of 1 reads as one case, and would allow them all."""
    if value == "1" or (isinstance(value, int) and value == 1):
        raise ValueError("it is a share and not a count: for one case in twenty write 0.05 or 5%, and for all 100%")
    return _from_percent(value) if isinstance(value, str) else value


Share = Annotated[float, Field(ge=0, le=1)]
ShareOfCases = Annotated[Share, BeforeValidator(_not_a_count)]


class Thresholds(Frozen):
    """Limits on a trial's report. A share is from 0 to 1. A limit on something that was not measured is not met."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    min_cases: int = Field(default=ENOUGH, ge=1, description="The cases that must have run.")
    max_different: ShareOfCases = Field(default=0, description="The share of cases that are different or incomplete.")
    max_newly_failed: ShareOfCases | None = Field(default=None, description="The share that no longer completes.")
    max_changed_answers: ShareOfCases | None = Field(default=None, description="The share with another answer.")
    max_cost_increase: float | None = Field(default=None, ge=-1, description="0.1 allows a mean cost 10% higher.")
    max_score_drop: Share | None = Field(default=None, description="How far each scorer's mean may fall.")
    min_scores: dict[str, Share] = Field(default={}, description="The lowest mean of the trials, by scorer.")
    confident: bool = Field(default=False, description="Each `max_` must hold for the worse end of its 95% interval.")

    def unmet(self, report: TrialReport) -> list[str]:
        """Each limit that the report does not meet, in words."""
        return [*self._sample(report), *self._shares(report), *self._cost(report), *self._scores(report)]

    def _sample(self, report: TrialReport) -> Iterator[str]:
        trial = report.trial
        if not trial.standing and trial.status != "completed":
            yield f"the trial is {trial.status.replace('_', ' ')}, with {trial.done:,} of {trial.cases:,} cases done"
        if report.same.of < self.min_cases:
            yield f"the sample is too small: min_cases is {self.min_cases:,}, and it has {report.same.of:,}"

    def _shares(self, report: TrialReport) -> Iterator[str]:
        not_same = rate(report.different.count + report.incomplete.count, report.same.of)
        rates: dict[str, tuple[Rate, str]] = {
            "max_different": (not_same, "are different or incomplete"),
            "max_newly_failed": (report.newly_failed, "have newly failed"),
            "max_changed_answers": (report.changed_answers, "have another answer"),
        }
        for name, (found, what) in rates.items():
            if (limit := getattr(self, name)) is None:
                continue
            if not found.of:
                yield f"{name} is set, and no case has run to its end"
            elif (found.high if self.confident else found.share) > limit:
                bound = f", and up to {found.high:.1%} of all Missions may" if self.confident else ""
                yield f"{name} is {limit:.1%}, and {found.count:,} of {found.of:,} {what} ({found.share:.1%}){bound}"

    def _cost(self, report: TrialReport) -> Iterator[str]:
        cost, limit = report.cost, self.max_cost_increase
        if limit is None:
            return
        if cost.original is None or cost.trial is None or cost.pairs < report.tokens.pairs:
            yield "max_cost_increase is set, and the cost is not known for every case: give each model its prices"
        elif (rise := cost.high if self.confident else cost.trial - cost.original) is None:
            yield "max_cost_increase is set, and too few cases have run to their end to be confident"
        elif _exceeds(rise, limit * cost.original):
            bound = f", and may rise by {rise:.4g}" if self.confident else ""
            yield (
                f"max_cost_increase is {limit:.1%}, and the mean cost went from {cost.original:.4g} "
                f"to {cost.trial:.4g}{bound}"
            )

    def _scores(self, report: TrialReport) -> Iterator[str]:
        known = [each.name for each in report.scores]
        for name in sorted(self.min_scores.keys() - known):
            yield f"min_scores names {name!r}, and the trial has no such scores: it has {', '.join(known) or 'none'}"
        if self.max_score_drop is not None and not known:
            yield "max_score_drop is set, and the trial has no scores"
        for each in report.scores:
            if self.max_score_drop is not None or each.name in self.min_scores:
                yield from self._score(each)

    def _score(self, found: ScoreSummary) -> Iterator[str]:
        name, limit = found.name, self.max_score_drop
        if found.unscored:
            yield f"the scorer {name} failed on {found.unscored:,} of the cases"
        if found.original is None or found.trial is None:
            yield f"the scorer {name} has scored both sides of no case"
            return
        if _exceeds(self.min_scores.get(name, 0), found.trial):
            yield f"min_scores wants {self.min_scores[name]:g} for {name}, and the trials have {found.trial:.3g}"
        if limit is None:
            return
        if (change := found.low if self.confident else found.trial - found.original) is None:
            yield f"max_score_drop is set, and {name} has scored too few cases to be confident"
        elif _exceeds(-change, limit):
            bound = f", and may fall by {-change:.3g}" if self.confident else ""
            yield f"max_score_drop is {limit:g}, and {name} went from {found.original:.3g} to {found.trial:.3g}{bound}"


def _exceeds(value: float, limit: float) -> bool:
    """In floats, 0.8 - 0.7 is more than 0.1."""
    return value > limit + 1e-12


def parse_thresholds(given: Sequence[str]) -> Thresholds:
    """Each is `NAME=VALUE`, such as `max_different=10%` or `min_scores.tone=0.8`."""
    values: dict[str, object] = {}
    scores: dict[str, object] = {}
    for item in given:
        key, equals, value = (part.strip() for part in item.partition("="))
        name, _, scorer = key.partition(".")
        name = name.replace("-", "_")
        if not equals or name not in Thresholds.model_fields or bool(scorer) != (name == "min_scores"):
            names = ", ".join(Thresholds.model_fields).replace("min_scores", "min_scores.SCORER")
            raise InvalidInput(f"the threshold {item!r:.80} is not NAME=VALUE with one of: {names}")
        (scores if scorer else values)[scorer or name] = _from_percent(value)
    return checked(Thresholds, {**values, "min_scores": scores})


def _from_percent(value: str) -> object:
    try:
        return float(value[:-1]) / 100 if value.endswith("%") else value
    except ValueError:
        return value
