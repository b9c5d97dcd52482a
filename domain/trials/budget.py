"""What a trial is expected to spend, what it may spend, and how many of its Missions run at once."""

from collections.abc import Sequence

from ..base import Frozen
from ..errors import Refused
from .view import TrialBudget, TrialSpend

MOST_AT_ONCE = 16
"""The trial Missions on one task queue. Beyond that, each trial runs one."""
MOST_TOKENS_UNASKED = 5_000_000
_FEWEST_TOKENS_UNASKED = 200_000
_HEADROOM = 3
# A guess at one call to a judge: the rubric, a request, an answer and a reason.
_JUDGE_INPUT, _JUDGE_OUTPUT = 1000, 100


class CallGroup(Frozen):
    """Model calls of one operation and profile, which all have a price or all have none."""

    operation: str = "task"
    profile: str = "default"
    calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cost: float | None = None


def judging(cases: int, rubrics: int) -> list[CallGroup]:
    """Each rubric is applied to both sides of each case."""
    calls = 2 * cases * rubrics
    tokens = {"input_tokens": calls * _JUDGE_INPUT, "output_tokens": calls * _JUDGE_OUTPUT}
    return [CallGroup.model_validate({"operation": "score", "calls": calls, **tokens})] if calls else []


def total(groups: Sequence[CallGroup]) -> TrialSpend:
    costs = [group.cost for group in groups if group.cost is not None]
    return TrialSpend(
        model_calls=sum(group.calls for group in groups),
        tokens=sum(group.input_tokens + group.output_tokens for group in groups),
        cost=sum(costs) if costs else None,
        unpriced_calls=sum(group.calls for group in groups if group.cost is None),
    )


def added(one: TrialSpend, other: TrialSpend) -> TrialSpend:
    return TrialSpend(
        model_calls=one.model_calls + other.model_calls,
        tokens=one.tokens + other.tokens,
        cost=other.cost if one.cost is None else one.cost + (other.cost or 0),
        unpriced_calls=one.unpriced_calls + other.unpriced_calls,
    )


def budget_for(given: TrialBudget, expected: TrialSpend | None) -> TrialBudget:
    """The default is in tokens, since a model may have no price. Nothing is `expected` of a standing trial."""
    if given != TrialBudget():
        return given
    if not expected:
        return TrialBudget(max_tokens=MOST_TOKENS_UNASKED)
    if expected.tokens > MOST_TOKENS_UNASKED:
        raise Refused(
            f"this trial would use about {expected.tokens:,} tokens, and one without a budget may use "
            f"{MOST_TOKENS_UNASKED:,}: take a smaller sample, or set max_cost or max_tokens"
        )
    return TrialBudget(max_tokens=min(max(_HEADROOM * expected.tokens, _FEWEST_TOKENS_UNASKED), MOST_TOKENS_UNASKED))


def why_spent(budget: TrialBudget, spent: TrialSpend) -> str | None:
    if budget.max_tokens is not None and spent.tokens >= budget.max_tokens:
        return f"the trial has used {spent.tokens:,} of max_tokens={budget.max_tokens:,}"
    if budget.max_cost is not None and spent.unpriced_calls:
        return "max_cost needs prices, and one of the trial's models has none: set max_tokens in its place"
    if budget.max_cost is not None and (spent.cost or 0) >= budget.max_cost:
        return f"the trial has used {spent.cost:.4g} of max_cost={budget.max_cost:g}"
    return None


def room(concurrency: int, running: int, on_task_queue: int, *, live_missions_queue: bool) -> int:
    """How many more of a trial's Missions its workers can take. `on_task_queue` counts those of all trials."""
    if live_missions_queue:
        return 0
    return max(0, 1 - running, min(concurrency - running, MOST_AT_ONCE - on_task_queue))


def affordable(budget: TrialBudget, spent: TrialSpend, usual: TrialSpend, running: int, wanted: int) -> int:
    """How many of `wanted` cases to start, if each spends the `usual`.

    Near the end of the budget they run one at a time, so that it cuts off one of them and not several.
    """
    if why_spent(budget, spent):
        return 0
    spent_cost, usual_cost = spent.cost or 0, usual.cost or 0

    def fits(cases: int) -> bool:
        tokens, cost = spent.tokens + cases * usual.tokens, spent_cost + cases * usual_cost
        return tokens <= (budget.max_tokens or tokens) and cost <= (budget.max_cost or cost)

    return sum(cases == 1 or fits(cases) for cases in range(running + 1, running + wanted + 1))


def per_case(spend: TrialSpend, cases: int) -> TrialSpend:
    cases = max(1, cases)
    return TrialSpend(tokens=spend.tokens // cases, cost=spend.cost and spend.cost / cases)
