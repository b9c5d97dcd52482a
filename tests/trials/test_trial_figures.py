"""The pure rules of a trial's report."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure import InvalidInput, Refused, Thresholds
from perdure.cli.trials.output import percent
from perdure.domain.trials import budget
from perdure.domain.trials.comparing import CaseSummary, differences, summarize
from perdure.domain.trials.recording import RecordedCall
from perdure.domain.trials.report import report_of
from perdure.domain.trials.statistics import measure, rate
from perdure.domain.trials.thresholds import parse_thresholds
from perdure.domain.trials.view import Candidate, Estimate, MissionRun, TrialBudget, TrialProgress, TrialSpend


def call(tool="refund", **arguments):
    return RecordedCall(tool=tool, effect="once", arguments=arguments)


CALLS = st.lists(st.builds(call, st.sampled_from("ab"), order=st.integers(0, 2), cents=st.integers(0, 2)), max_size=6)


@given(CALLS, CALLS)
def test_the_differences_turn_the_originals_effects_into_the_trials(original, trial):
    def counted(pairs):
        return Counter((tool, str(arguments)) for tool, arguments in pairs if arguments is not None)

    found = differences(original, trial, stopped=False)
    before, after = (counted((each.tool, each.arguments) for each in side) for side in (original, trial))

    assert counted((each.tool, each.original) for each in found) == before - after
    assert counted((each.tool, each.trial) for each in found) == after - before


def test_the_most_alike_calls_are_paired_and_json_is_compared_by_value():
    original = [
        call(order="A", cents=5),
        call(order="B", cents=7),
        call("flag", on=1),
        call("pay", to={"a": 1, "b": 2}),
    ]
    trial = [call("pay", to={"b": 2.0, "a": 1}), call(order="B", cents=8), call("flag", on=True)]

    assert [(each.kind, each.original, each.fields) for each in differences(original, trial, stopped=False)] == [
        ("changed", {"order": "B", "cents": 7}, ("cents",)),
        ("changed", {"on": 1}, ("on",)),
        ("dropped", {"order": "A", "cents": 5}, ()),
    ]


def test_going_further_than_a_cancelled_original_is_no_difference():
    def finding(before, after):
        original = MissionRun(mission="m", request="Go", status="cancelled", effects=before)
        return summarize(original, MissionRun(mission="t", request="Go", status="completed", effects=after)).finding

    assert finding([], [call()]) == "incomplete"
    assert finding([call()], []) == "different"


def test_an_effect_had_failed_only_if_it_surely_changed_nothing():
    original = [call(), call().model_copy(update={"failed": True})]
    original.append(call().model_copy(update={"failed": True, "unsure": True}))
    assert [each.had_failed for each in differences(original, [], stopped=False)] == [False, True, False]


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(each) for each in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


@pytest.mark.parametrize(("count", "of"), [(2, 20), (1, 3), (81, 263)])
def test_each_end_of_a_rates_interval_is_where_the_score_test_rejects(count, of):
    found = rate(count, of)
    for end in (found.low, found.high):
        assert abs(count / of - end) / (end * (1 - end) / of) ** 0.5 == pytest.approx(1.96, abs=0.001)
    assert (rate(0, of).low, rate(of, of).high) == (0, 1)


def test_the_interval_of_a_mean_change_holds_the_true_change_19_times_in_20():
    draw = random.Random(1)
    found = [measure([(0, draw.gauss(3, 5)) for _ in range(10)]) for _ in range(4000)]
    assert 0.94 < sum(each.low <= 3 <= each.high for each in found) / len(found) < 0.96


def test_few_cases_give_no_direction_and_equal_scores_prove_no_equality():
    assert measure([(0, 1)] * 9, is_score=True).direction == "too_few"
    assert measure([(0, 1)] * 10, is_score=True).direction == "higher"
    assert measure([(1, 1)] * 19 + [(1, 0)], is_score=True).direction == "unclear"
    assert measure([(1, 1)] * 10, is_score=True).low < -0.2


def report(**findings):
    def case(finding):
        statuses = None if finding == "incomplete" else ("completed", "completed")
        return CaseSummary(finding=finding, statuses=statuses, tokens=(1, 1))

    cases = [case(finding) for finding, count in findings.items() for _ in range(count)]
    counts = {"cases": len(cases), "done": len(cases), "running": 0, "different": 0, "incomplete": 0}
    spend = {
        "estimate": Estimate(cases=0, matched=0, spend=TrialSpend()),
        "budget": TrialBudget(),
        "spent": TrialSpend(),
    }
    trial = TrialProgress(
        id="t", status="completed", candidate=Candidate(), created_at=datetime.now(UTC), **counts, **spend
    )
    return report_of(trial, cases)


@pytest.mark.guarantee(71)
def test_what_was_not_measured_meets_no_threshold():
    assert Thresholds().unmet(report(same=10)) == []
    assert Thresholds().unmet(report(same=10, incomplete=1))
    assert Thresholds(max_different=1.0, max_newly_failed=1.0).unmet(report(incomplete=10))
    for limit in ({"max_cost_increase": 9}, {"max_score_drop": 1}, {"min_scores": {"tone": 0}}):
        assert Thresholds(**limit).unmet(report(same=10))


def test_a_confident_threshold_needs_a_sample_that_can_show_it():
    limit = parse_thresholds(["max-different=5%", "confident=true"])
    assert limit.unmet(report(same=72)) and not limit.unmet(report(same=73))


@pytest.mark.parametrize(
    "given", ["max_different", "most=1", "max_different=1", "max_different=5", "min_scores=1", "max_different=nan"]
)
def test_a_bad_threshold_is_refused(given):
    with pytest.raises(InvalidInput, match="max_different"):
        parse_thresholds([given])


def test_a_trial_always_has_a_budget_and_gives_way_to_live_missions():
    assert budget.budget_for(TrialBudget(), TrialSpend(tokens=100_000)).max_tokens == 300_000
    with pytest.raises(Refused, match="smaller sample"):
        budget.budget_for(TrialBudget(), TrialSpend(tokens=5_000_001))
    assert budget.room(4, 1, 1, live_missions_queue=False) == 3
    assert budget.room(4, 1, 15, live_missions_queue=False) == 1
    assert budget.room(4, 0, 0, live_missions_queue=True) == 0
