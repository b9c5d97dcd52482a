"""The pure rules of waiting: slots, timers, wakes and the reason that a reader is given."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from perdure import InvalidInput, Limits
from perdure.domain.errors import CannotWait
from perdure.domain.interactions.answers import Ask
from perdure.domain.missions import changes as c
from perdure.domain.missions.plan import Node
from perdure.domain.missions.scheduler import advance, on_report, with_sequel
from perdure.domain.missions.state import MissionState
from perdure.domain.missions.view import own_reason
from perdure.domain.payloads.attempt import Report, Waiting
from perdure.domain.payloads.waits import Held
from perdure.domain.waits.kinds import check_event_name, length_of
from perdure.domain.waits.timers import next_wake, wake_for_event

pytestmark = pytest.mark.guarantee(65)

NOW = datetime(2027, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)


def commit(state, changes, now=NOW):
    state.fold([c.Entry(changes=tuple(with_sequel(state, changes, now)))])


def started(*ids, slots=4):
    state = MissionState(limits=Limits(max_concurrency=slots))
    nodes = tuple(Node(id=id, title=id, spec=id, gist=id) for id in ids)
    commit(state, [c.PlanAdopted(version=1, reason="given", nodes=nodes)])
    return state


def report(state, id, *awaits, asks=(), wakes=None):
    news = Waiting(asks=asks, awaits=awaits, wakes=state.tasks[id].wakes if wakes is None else wakes)
    commit(state, on_report(state, Report(task=id, attempt=1, news=news), NOW))


def test_a_sleeping_task_gives_up_its_slot_and_queues_for_one_when_its_time_comes():
    state = started("a", "b", slots=1)
    report(state, "a", c.Awaited(until=NOW + DAY))
    assert (state.tasks["a"].hold, state.tasks["b"].status, own_reason(state)) == ("timer", "running", None)
    assert (next_wake(state), advance(state, NOW + DAY - timedelta(seconds=1))) == (NOW + DAY, [])
    commit(state, advance(state, NOW + DAY), NOW + DAY)
    assert (state.tasks["a"].hold, next_wake(state)) == ("slot", None)


def test_the_reason_names_the_earliest_deadline_and_survives_continue_as_new():
    state = started("a", "b", "c")
    report(state, "a", c.Awaited(event="never"))
    report(state, "b", c.Awaited(until=NOW + 2 * DAY))
    report(state, "c", c.Awaited(event="paid", until=NOW + DAY))
    carried = MissionState.model_validate_json(state.model_dump_json())
    waiting = own_reason(carried)
    assert (waiting.reason, waiting.name, waiting.since, waiting.until) == ("event", "paid", NOW, NOW + DAY)
    assert waiting.detail == "Task 'c' waits for the event 'paid', until 2027-01-02 00:00:00 UTC"
    assert next_wake(carried) == NOW + DAY


def test_a_person_comes_before_a_timer_which_still_runs():
    state = started("a")
    report(state, "a", c.Awaited(until=NOW + DAY), asks=(Ask(id="q", kind="question", headline="?", task="a"),))
    assert (own_reason(state).reason, next_wake(state)) == ("person", NOW + DAY)


def test_a_paused_mission_keeps_no_timer():
    state = started("a")
    report(state, "a", c.Awaited(until=NOW + DAY))
    commit(state, [c.Paused()])
    assert (next_wake(state), advance(state, NOW + 2 * DAY)) == (None, [])


def test_a_deadline_that_only_temporals_clock_has_reached_is_not_looked_at_in_a_tight_loop():
    state = started("a")
    report(state, "a", c.Awaited(until=NOW - DAY))
    assert (state.tasks["a"].hold, next_wake(state)) == ("timer", NOW + timedelta(seconds=1))


def test_an_event_wakes_those_that_await_it_and_overtakes_a_report_on_its_way():
    state = started("paid", "other", "looking")
    report(state, "paid", c.Awaited(event="paid"))
    report(state, "other", c.Awaited(event="other"))
    commit(state, wake_for_event(state, "paid"))
    report(state, "looking", c.Awaited(event="paid"), wakes=0)
    found = {id: (task.hold, task.wakes) for id, task in state.tasks.items()}
    assert found == {"paid": (None, 1), "other": ("event", 0), "looking": (None, 1)}


def test_a_task_with_thousands_of_waits_lists_the_earliest_and_misses_no_event():
    held = Held.of([Held(awaits=(c.Awaited(event=f"e{n}", until=NOW + n * DAY),)) for n in range(3000, 0, -1)])
    state = started("a")
    report(state, "a", *held.awaits)
    assert (len(held.awaits), next_wake(state)) == (c.MOST_AWAITED, NOW + DAY)
    assert wake_for_event(state, "e3000") == [c.TaskNudged(task="a")]


@pytest.mark.parametrize(
    ("deadline", "length"),
    [(86400, DAY), (0.5, DAY / 172800), (DAY, DAY), (NOW + DAY, DAY), (NOW - DAY, 0 * DAY), (-5, 0 * DAY)],
)
def test_a_deadline_is_seconds_a_timedelta_or_a_time(deadline, length):
    assert length_of(deadline, NOW) == length


@pytest.mark.parametrize(
    ("deadline", "cause"),
    [
        (datetime(2027, 1, 2), "no time zone"),
        (NOW.timestamp(), "ten years"),
        (10**400, "ten years"),
        (math.inf, "ten years"),
        *((each, "no time to wait") for each in (math.nan, True, "3 days", None, NOW.date())),
    ],
)
def test_any_other_deadline_is_refused(deadline, cause):
    with pytest.raises(CannotWait, match=cause):
        length_of(deadline, NOW)


@pytest.mark.parametrize("name", ["", " paid", "a\nb", "x" * 201, 7, "\ud800"])
def test_a_name_that_could_not_be_shown_or_typed_is_refused(name):
    with pytest.raises(InvalidInput, match="printable characters"):
        check_event_name(name)
