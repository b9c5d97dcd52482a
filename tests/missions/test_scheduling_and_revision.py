from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure import Limits, Task
from perdure.domain.missions import changes as c
from perdure.domain.missions.plan import outline
from perdure.domain.missions.revision import on_stage_result, revise
from perdure.domain.missions.scheduler import advance, next_stage, on_report
from perdure.domain.missions.state import MissionState
from perdure.domain.payloads.attempt import Outcome, Report
from perdure.domain.payloads.mission import DraftPlan

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def node(id, *after, instruction="work", priority=0):
    return outline(Task(id=id, instruction=instruction, depends_on=after, priority=priority), f"spec-{id}")


def commit(state, changes):
    state.fold([c.Entry(changes=tuple(changes))])


def planned(nodes, **limits):
    state = MissionState(limits=Limits(**limits))
    commit(state, [c.PlanAdopted(version=1, reason="given", nodes=tuple(nodes))])
    commit(state, advance(state, NOW))
    return state


def report(state, id, status="accepted", attempt=None):
    news = Outcome(status=status, text=f"{status}-{id}")
    return on_report(state, Report(task=id, attempt=attempt or state.tasks[id].attempt, news=news), NOW)


def having(state, *statuses):
    return {task.node.id for task in state.having(*statuses)}


@st.composite
def dags(draw):
    nodes = []
    for number in range(draw(st.integers(1, 9))):
        after = draw(st.sets(st.sampled_from([each.id for each in nodes]), max_size=3)) if nodes else ()
        nodes.append(node(f"t{number}", *sorted(after), priority=draw(st.integers(0, 2))))
    return nodes


@pytest.mark.guarantee(5, 8)
@given(dags(), st.integers(1, 4), st.data())
def test_all_that_is_not_downstream_of_a_failure_completes(nodes, slots, data):
    doomed = data.draw(st.sets(st.sampled_from([each.id for each in nodes]), max_size=2))
    expected = {}
    for each in nodes:
        reached = all(expected[other] == "completed" for other in each.depends_on)
        expected[each.id] = "blocked" if not reached else "failed" if each.id in doomed else "completed"
    state = planned(data.draw(st.permutations(nodes)), max_concurrency=slots)
    while running := sorted(having(state, "running")):
        done = having(state, "completed")
        able = [task for task in state.having("pending", "running") if set(task.node.depends_on) <= done]
        assert len(running) == min(slots, len(able))
        id = data.draw(st.sampled_from(running))
        commit(state, report(state, id, "failed" if id in doomed else "accepted"))
        commit(state, advance(state, NOW))
    assert {id: task.status for id, task in state.tasks.items()} == expected
    assert next_stage(state).name == ("plan" if having(state, "failed") else "aggregate")


@given(st.lists(st.integers(-2, 2), min_size=1, max_size=8), st.integers(1, 4))
def test_the_highest_priorities_start_first_and_ties_keep_the_plans_order(priorities, slots):
    state = planned([node(str(n), priority=priority) for n, priority in enumerate(priorities)], max_concurrency=slots)
    ranked = sorted(range(len(priorities)), key=lambda n: (-priorities[n], n))
    assert having(state, "running") == {str(n) for n in ranked[:slots]}


@pytest.mark.guarantee(6)
def test_news_from_an_attempt_that_is_not_the_live_one_changes_nothing():
    state = planned([node("a")])
    commit(state, report(state, "a", "failed"))
    assert report(state, "a", attempt=1) == []
    commit(state, advance(state, NOW))
    assert report(state, "a", attempt=1) == report(state, "a", attempt=3) == []
    assert report(state, "a", attempt=2)


@pytest.mark.guarantee(9)
@given(dags(), dags(), st.data())
def test_a_revision_keeps_finished_and_unchanged_running_work_and_replaces_the_rest(old, new, data):
    state = planned(old, max_attempts=1)
    for _ in range(data.draw(st.integers(0, len(old)))):
        if running := sorted(having(state, "running")):
            commit(
                state,
                report(state, data.draw(st.sampled_from(running)), data.draw(st.sampled_from(["accepted", "failed"]))),
            )
            commit(state, advance(state, NOW))
    before = state.model_copy(deep=True).tasks
    listed = {each.id: each for each in new if each.id not in having(state, "completed")}
    commit(state, revise(state, DraftPlan(nodes=tuple(listed.values())), "goal"))
    assert state.plan_version == 2 and set(state.tasks) == {*before, *listed}
    for id, task in state.tasks.items():
        was = before.get(id)
        unchanged = was and id in listed and was.node.depends_on == listed[id].depends_on
        if was and (was.status == "completed" or (was.status == "running" and unchanged)):
            assert task == was
        elif id in listed:
            assert (task.status, task.node, task.spent) == ("pending", listed[id], 0)
            assert (task.attempt, task.failure) == ((was.attempt, was.failure) if was else (0, None))
        else:
            assert task.status == "superseded"


@pytest.mark.guarantee(9)
def test_a_draft_that_would_change_a_task_which_finished_meanwhile_is_written_again():
    state = planned([node("a")])
    commit(state, [c.GoalAmended(text="only March", cause="revised")])
    commit(state, report(state, "a"))
    assert on_stage_result(state, DraftPlan(nodes=(node("a", instruction="other work"),)), NOW) == []
    commit(state, on_stage_result(state, DraftPlan(nodes=(node("a", instruction=" Work"), node("b", "a"))), NOW))
    assert (having(state, "completed"), having(state, "pending")) == ({"a"}, {"b"})
