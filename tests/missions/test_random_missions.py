"""The pure rules, driven as the Mission's workflow drives them, through random plans, outcomes and messages."""

import random
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mission_simulation import NOW, Simulation

from perdure.domain.missions import changes as c
from perdure.domain.missions.revision import carry_over
from perdure.domain.missions.scheduler import advance, with_sequel


def descendants(state, source):
    found = {source}
    found |= {state.tasks[source].node.item_of} - {""}
    for _ in state.tasks:
        found |= {id for id, task in state.tasks.items() if found & set(task.node.depends_on)}
    return found


chances = st.randoms(use_true_random=True)


@pytest.mark.guarantee(4, 5, 6, 8, 9, 10, 11, 37, 39)
@settings(max_examples=500)
@given(chances)
def test_a_mission_keeps_its_rules_and_ends_whatever_happens_to_it(chance):
    assert Simulation(chance).run().status in ("completed", "failed", "cancelled")


@pytest.mark.guarantee(9)
@settings(max_examples=200)
@given(chances)
def test_retries_and_forks_keep_exactly_the_finished_work_that_still_stands(chance):
    old = Simulation(chance).run()
    for _ in range(2):
        live = [id for id, task in old.tasks.items() if task.status != "superseded" and not task.node.callers]
        redo = chance.choice(live) if live and (old.status == "completed" or chance.random() < 0.4) else None
        again = descendants(old, redo) if redo else set()
        heir = Simulation(chance, carry_over(old, redo))
        # Only a fork from an item keeps the other items of a Task that runs again.
        whole = again - {old.tasks[redo].node.item_of} if redo else again
        live = [id for id in live if old.tasks[id].node.item_of not in whole]
        # A plan goes with the direct Task that asked for it.
        starts_over = redo is not None and redo == old.requested_by
        live = [redo] if starts_over else live
        assert sorted(heir.state.tasks) == sorted(live)
        reopened = {task.node.item_of for task in old.having("failed") if task.node.id in live} - {
            task.node.item_of for task in heir.state.having("failed")
        }
        assert {task.node.id: task.result for task in heir.state.having("completed")} == {
            id: old.tasks[id].result for id in set(live) - again - reopened if old.tasks[id].result
        }
        for id in reopened - again - {""}:
            assert not any(heir.state.tasks[other].is_done for other in descendants(heir.state, id))
        assert (heir.state.amendments, heir.state.guidance) == (old.amendments, old.guidance)
        owed = ("goal", "review") if starts_over else ("goal", "review", "handover")
        assert (heir.state.replan is not None) == (bool(live) and old.replan in owed)
        old = heir.run()


@settings(max_examples=60)
@given(chances)
def test_looking_ahead_gives_what_step_after_step_would_and_changes_nothing(chance):
    simulation = Simulation(chance)
    simulation.run()
    state = simulation.blank
    for entry in map(c.Entry.model_validate_json, simulation.journal):
        before, stepped, expected = state.model_dump(), state.model_copy(deep=True), []
        changes = list(entry.changes)
        while changes:
            expected += changes
            stepped.fold([c.Entry(changes=tuple(changes))])
            changes = advance(stepped, NOW)
        assert with_sequel(state, list(entry.changes), NOW) == expected
        ahead = state.after([entry])
        assert state.model_dump() == before
        state = ahead
    assert state == simulation.state


def test_the_simulation_reaches_every_kind_of_change():
    seen = set()
    for seed in range(150):
        simulation = Simulation(random.Random(seed))
        simulation.run()
        seen |= {type(change) for text in simulation.journal for change in c.Entry.model_validate_json(text).changes}
    # The simulation has no router that restates a goal and no restore, and stops at a Mission's end.
    assert set(get_args(get_args(c.Change)[0])) - seen == {c.GoalRestated, c.Recovered, c.UndoEnded}
