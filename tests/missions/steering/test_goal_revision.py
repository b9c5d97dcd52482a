import gc

import pytest
from harness import eventually, plan, statuses, task, until
from scenes import REQUEST, Bank, Gate, asked, echo, ended, logged, refund, running, serving

from perdure import App, Limits, Oversight, Refused
from perdure.testing import Failure

pytestmark = pytest.mark.guarantee(16)

MARCH = "only those from March"


def by_goal(revised, original):
    return lambda request: revised if MARCH in request.text else original


REPLIES = {
    "route": {"route": "mission"},
    "plan": by_goal(plan("march"), plan(task("all", acceptance=["it is right"]))),
    "task": "result",
    "evaluate": {"accepted": True},
    "aggregate": by_goal("March's orders", "all the orders"),
}


@pytest.mark.parametrize("phase", REPLIES)
async def test_a_revision_amends_the_goal_and_takes_effect_in_every_phase(model, client, phase):
    gate = Gate(REPLIES[phase])
    for operation, reply in REPLIES.items():
        model.on(operation, gate if operation == phase else reply)
    async with running(client, cached=False) as handle:
        await gate.reached()
        receipt = await handle.revise_goal(MARCH)
        gate.open()
        mission = await ended(handle)
    assert (receipt.status, mission.answer, statuses(mission)["march"]) == ("applied", "March's orders", "completed")
    for text in (mission.goal, model.received("plan")[-1].text, model.received("task", "march")[-1].text):
        assert REQUEST in text
        assert MARCH in text


async def test_a_planner_that_restates_the_goal_as_the_fragment_does_not_replace_it(model, client):
    gate = Gate("result")
    model.on("task", gate).on("plan", plan("march", goal="March")).on("aggregate", "the answer")
    async with running(client) as handle:
        await gate.reached()
        await handle.revise_goal(MARCH)
        gate.open()
        mission = await ended(handle)
    assert mission.goal == f"{REQUEST}\n\nAmended: {MARCH}"
    assert (mission.answer, statuses(mission)["march"]) == ("the answer", "completed")


async def test_a_revision_keeps_what_applies_and_stops_and_drops_what_does_not(model, client):
    goes_on, stops = Gate("result of goes-on"), Gate("never")
    first = plan("kept", "dropped", "goes-on", "stops", task("unstarted", "stops"))
    model.on("plan", plan("goes-on", task("new", "kept"), drop=["dropped"])).on("aggregate", "the answer")
    model.on("task", lambda request: f"result of {request.task}")
    model.on("task", goes_on, task="goes-on").on("task", stops, task="stops")
    async with running(client, cached=False, plan=first) as handle:
        await logged(handle, "task.completed", 2)
        await goes_on.reached()
        stopped = await stops.reached()
        await handle.revise_goal(MARCH)
        await until(handle, lambda mission: statuses(mission).get("new") == "completed")
        await eventually(lambda: stopped.abandoned)
        goes_on.open()
        mission = await ended(handle)
    assert {each.id: (each.status, each.attempts) for each in mission.tasks} == {
        "kept": ("completed", 1),
        "dropped": ("superseded", 1),
        "goes-on": ("completed", 1),
        "stops": ("superseded", 1),
        "unstarted": ("superseded", 0),
        "new": ("completed", 1),
    }
    assert "result of kept" in model.received("task", "new")[0].text
    assert MARCH in model.received("task", "goes-on")[-1].text
    [aggregation] = model.received("aggregate")
    assert "result of kept" in aggregation.text
    assert "result of dropped" not in aggregation.text


async def test_a_running_task_whose_instruction_changes_starts_again(model, client):
    gate = Gate("result for all")
    model.on("task", lambda request: "result for March" if "Count March" in request.text else gate(request))
    model.on("plan", plan(task("a", instruction="Count March"))).on("aggregate", "the answer")
    async with running(client, cached=False, plan=plan("a")) as handle:
        await gate.reached()
        await handle.revise_goal(MARCH)
        [done] = (await ended(handle)).tasks
    assert (done.result, done.attempts) == ("result for March", 2)


async def test_no_task_of_the_old_plan_starts_while_the_new_one_is_written(model, client):
    first, planner = Gate("result of a"), Gate(plan("march"))
    model.on("task", "result").on("task", first, task="a").on("plan", planner).on("aggregate", "the answer")
    async with running(client, plan=plan("a", task("b", "a"))) as handle:
        await first.reached()
        await handle.revise_goal(MARCH)
        await planner.reached()
        first.open()
        await logged(handle, "task.completed")
        planner.open()
        mission = await ended(handle)
    assert statuses(mission) == {"a": "completed", "b": "superseded", "march": "completed"}
    assert model.received("task", "b") == []


@pytest.mark.guarantee(19)
async def test_a_plan_that_replaces_a_task_which_has_finished_meanwhile_is_written_again(model, client):
    """Adopted, its new Task would stand beside the finished one, and make the same calls as a deliberate repeat."""
    bank, first, planner = Bank(), Gate("Refunded"), Gate(plan("instead"))
    model.on("task", refund("A"), "Refunded").on("task", refund("A"), first, task="a")
    model.on("plan", planner, plan()).on("aggregate", "the answer")
    async with running(client, App(tools=[bank.tool()]), plan=plan("a")) as handle:
        await first.reached()
        await handle.revise_goal(MARCH)
        await planner.reached()
        first.open()
        await logged(handle, "task.completed")
        planner.open()
        mission = await ended(handle)
    assert (bank.orders, statuses(mission)) == (["A"], {"a": "completed"})


async def test_a_stage_that_a_revision_breaks_off_logs_no_error(model, client, caplog):
    # What earlier tests have left behind would be collected, and logged, below.
    gc.collect()
    caplog.clear()
    planner, later = Gate("never"), Gate("result")
    model.on("route", {"route": "mission"}).on("plan", planner, plan("march")).on("task", later)
    async with running(client) as handle:
        await planner.reached()
        await handle.revise_goal(MARCH)
        await later.reached()
        # An exception that nobody has read is logged when it is collected, if its workflow is still cached.
        gc.collect()
        assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


async def test_a_revision_that_needs_no_new_task_only_changes_the_answer(model, client):
    gate = Gate(REPLIES["aggregate"])
    model.on("task", "result").on("plan", plan()).on("aggregate", gate)
    async with running(client, plan=plan("a")) as handle:
        await gate.reached()
        await handle.revise_goal(MARCH)
        gate.open()
        mission = await ended(handle)
    assert (mission.answer, statuses(mission)) == ("March's orders", {"a": "completed"})


async def test_a_second_revision_during_replanning_is_planned_for_with_the_first(model, client):
    planner = Gate(lambda request: plan("both" if MARCH in request.text and "in euros" in request.text else "one"))
    held = Gate("never")
    model.on("task", "result").on("task", held, task="a").on("plan", planner).on("aggregate", "the answer")
    async with running(client, cached=False, plan=plan("a")) as handle:
        await held.reached()
        await handle.revise_goal(MARCH)
        await planner.reached()
        await handle.revise_goal("in euros")
        planner.open()
        mission = await ended(handle)
    assert statuses(mission) == {"a": "superseded", "both": "completed"}


async def test_revisions_are_not_charged_to_the_cap_on_plan_versions(model, client):
    held = Gate("never")
    model.on("plan", plan("v2"), plan("v3"), plan("fails"), plan("mends")).on("aggregate", "the answer")
    model.on("task", held).on("task", Failure(400), task="fails").on("task", "result", task="mends")
    limits = Limits(max_plan_versions=2, max_attempts=1)
    async with running(client, plan=plan("v1"), limits=limits) as handle:
        for number in (1, 2, 3):
            await held.reached(number)
            await handle.revise_goal(f"change {number}")
        mission = await ended(handle)
    assert (mission.plan_version, statuses(mission)["mends"]) == (5, "completed")


async def test_a_revision_survives_a_change_of_worker(model, client):
    # Gates are opened as a worker leaves, and these must not reply even then.
    held, planner = (Gate(lambda request: request.hold() or "never") for _ in range(2))
    model.on("task", "result").on("task", held, task="all").on("plan", planner).on("aggregate", REPLIES["aggregate"])
    async with running(client, plan=plan("all")) as handle:
        await held.reached()
        await handle.revise_goal(MARCH)
        await planner.reached()
    model.on("plan", REPLIES["plan"])
    async with serving():
        mission = await ended(handle)
    assert (mission.answer, statuses(mission)) == ("March's orders", {"all": "superseded", "march": "completed"})


async def test_a_revision_takes_the_place_of_an_open_clarification(model, client):
    model.on("route", {"route": "clarify", "questions": ["Which month?"]}, {"route": "direct"})
    model.on("task", by_goal("March's orders", "all the orders"))
    async with running(client, cached=False) as handle:
        await asked(handle)
        await handle.revise_goal(MARCH)
        assert (await ended(handle)).answer == "March's orders"


@pytest.mark.guarantee(22)
async def test_a_revision_withdraws_the_approval_of_the_old_plan(model, client):
    model.on("plan", plan("march")).on("task", "result").on("aggregate", "the answer")
    async with running(client, App(oversight=Oversight(approve_plans=True)), plan=plan("all")) as handle:
        stale = await asked(handle)
        await handle.revise_goal(MARCH)
        fresh = await asked(handle, besides=stale)
        with pytest.raises(Refused, match="no longer needs an answer"):
            await handle.answer(stale.id, "approve")
        await handle.answer(fresh.id, "approve")
        await ended(handle)
    assert [request.task for request in model.received("task")] == ["march"]


@pytest.mark.guarantee(17)
async def test_a_reply_for_the_old_goal_is_not_acted_on_while_the_planner_works(model, client):
    bank, gate, planner = Bank(), Gate(by_goal(refund("March"), refund("April"))), Gate(plan("a"))
    model.on("task", gate, echo).on("plan", planner).on("aggregate", "the answer")
    async with running(client, App(tools=[bank.tool()]), cached=False, plan=plan("a")) as handle:
        await gate.reached()
        await handle.revise_goal(MARCH)
        gate.open()
        await logged(handle, "task.completed")
        planner.open()
        await ended(handle)
    assert bank.orders == ["March"]
