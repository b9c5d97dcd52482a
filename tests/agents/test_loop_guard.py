import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure.domain.agents.loop_guard import find_loop, mark

limits = st.integers(3, 8)


def call(number, result="ok", failed=False):
    return mark("look", f'{{"n": {number}}}', result, failed=failed)


@pytest.mark.guarantee(11)
@given(limits, st.integers(1, 3), st.integers(0, 5))
def test_an_agent_that_goes_round_in_circles_is_warned_and_then_stopped(limit, period, lead):
    start = [[call(100 + n)] for n in range(lead)]
    for rounds in range(1, limit + 1):
        loop = find_loop(start + [[call(n)] for n in range(period)] * rounds, limit)
        assert bool(loop) == (rounds >= max(2, limit // 2))
        assert bool(loop and loop.stop) == (rounds == limit)


@pytest.mark.guarantee(11)
@given(limits)
def test_different_failures_in_a_row_stop_an_agent_and_one_success_clears_them(limit):
    failures = [[call(n, failed=True)] for n in range(limit)]
    assert not find_loop(failures[1:], limit).stop
    assert find_loop(failures, limit).stop
    assert find_loop([*failures, [call(0, failed=True), call(1)]], limit) is None


@given(limits, st.integers(0, 40))
def test_polling_whose_result_changes_is_no_loop(limit, turns):
    assert find_loop([[call(1, f"{n}% done")] for n in range(turns)], limit) is None


def test_the_order_of_a_turns_calls_does_not_hide_a_loop():
    loop = find_loop([[call(1), call(2)], [call(2), call(1)], [call(1), call(2)]], 3)
    assert loop.stop and "the same calls" in loop.what


def test_turns_without_calls_are_no_loop():
    assert find_loop([[]] * 20, 3) is None
