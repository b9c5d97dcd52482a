"""An operator resets a workflow in Temporal. A reset recovers, and redoes nothing. The model is scripted."""

import threading
from datetime import timedelta

import pytest
from fault_polling import eventually, until
from fault_scene import closed, completed, ended, side_by_side
from harness import events, plan, reset_points, reset_to, statuses, task
from temporalio.api.enums.v1 import ResetReapplyExcludeType
from temporalio.client import WorkflowExecutionStatus

from perdure.testing import Call, pass_time

pytestmark = pytest.mark.processes

FIRST, LAST = 0, 1


async def reset(scene, workflow, share, *, signals_again=True):
    """Reset to the workflow task that lies this share of the way through the history."""
    points = await reset_points(workflow)
    excluded = [] if signals_again else [ResetReapplyExcludeType.RESET_REAPPLY_EXCLUDE_TYPE_SIGNAL]
    await reset_to(
        scene.temporal, workflow.id, points[round(share * (len(points) - 1))], reset_reapply_exclude_types=excluded
    )


async def half_done(scene, *, cached=True):
    """`pay` has charged and completed. `check` has refunded, and is in the middle of a read."""
    scene.model.on("route", {"route": "mission"}).on("plan", plan("pay", task("check", "pay")))
    scene.model.on("task", Call("charge", order="A-1"), "Charged", task="pay")
    scene.model.on("task", Call("refund", order="B-2"), Call("look", order="C-3"), "Checked", task="check")
    scene.world.hold("C-3")
    await scene.worker(cached=cached)
    handle = await scene.start()
    await eventually(lambda: scene.world.did("look"))
    return handle


async def finish_without_repeats(scene, handle):
    scene.world.release("C-3")
    mission = await completed(handle)
    assert (scene.world.did("charge"), scene.world.did("refund")) == (["A-1"], ["B-2"])
    assert [(each.status, each.attempts) for each in mission.tasks] == [("completed", 1)] * 2
    assert set(scene.model_calls().values()) == {1}
    assert await closed(scene.workflow) == WorkflowExecutionStatus.COMPLETED


@pytest.mark.guarantee(12, 19, 26, 28, 29)
@pytest.mark.parametrize(
    ("share", "cached"),
    [(FIRST, True), (FIRST, False), (0.2, True), (0.4, False), (0.6, True), (0.8, True), (1, False)],
)
@side_by_side
async def test_a_reset_adopts_the_live_attempt_and_applies_no_signal_twice(scene, share, cached):
    handle = await half_done(scene, cached=cached)
    await handle.guide("from the SDK")
    for signal in (("pause",), ("guide", "typed in"), ("resume",), ("guide", "typed in")):
        await scene.workflow.signal(*signal)
    await eventually(lambda: _guidance_is(handle, ["from the SDK", "typed in", "typed in"]))
    log = await events(handle)

    await reset(scene, scene.workflow, share)
    await scene.workflow.signal("guide", "after the reset")
    await eventually(lambda: _guidance_is(handle, ["from the SDK", "typed in", "typed in", "after the reset"]))
    assert (await events(handle))[:-1] == log
    mission, queried = await handle.status(), await scene.workflow.query("status")
    assert (mission.status, statuses(mission)) == ("running", {"pay": "completed", "check": "running"})
    assert (queried["status"], [each["status"] for each in queried["tasks"]]) == ("running", ["completed", "running"])

    await finish_without_repeats(scene, handle)
    assert scene.world.did("look") == ["C-3"]


@pytest.mark.guarantee(63)
@pytest.mark.parametrize("whose", ["the Mission's", "the list's"])
@side_by_side
async def test_a_reset_with_an_item_running_makes_no_item_again(scene, whose):
    scene.model.on("task", lambda request: Call("charge", order=request.task), "Charged")
    scene.model.on("task", '["a", "b"]', task="find")
    scene.world.hold("pay.2")
    await scene.worker()
    handle = await scene.start(plan=plan("find", task("pay", for_each="find")))
    await until(handle, lambda mission: statuses(mission).get("pay.1") == "completed")
    await eventually(lambda: "pay.2" in scene.world.did("charge"))

    await reset(scene, scene.workflow if whose == "the Mission's" else scene.attempt("pay"), FIRST)
    scene.world.release("pay.2")
    mission = await completed(handle)
    assert sorted(scene.world.did("charge")) == ["pay.1", "pay.2"]
    assert [(each.status, each.attempts) for each in mission.tasks] == [("completed", 1)] * 4


async def _guidance_is(handle, texts):
    told = [event.data["text"] for event in await events(handle, "guidance.added")]
    assert told == texts[: len(told)]
    return told == texts


@pytest.mark.guarantee(12)
@side_by_side
async def test_a_new_signal_is_not_taken_for_one_that_a_reset_left_out(scene):
    handle = await half_done(scene)
    for signal in ("pause", "resume"):
        await scene.workflow.signal(signal)
    await eventually(lambda: events(handle, "mission.resumed"))

    async def caught_up():
        return (await scene.workflow.query("status"))["tasks"]

    await reset(scene, scene.workflow, FIRST, signals_again=False)
    # Until then the workflow cannot tell a new signal from one that is applied again. The docs say so.
    await eventually(caught_up)
    await scene.workflow.signal("pause")
    await handle.guide("this comes after the pause")
    await eventually(lambda: events(handle, "guidance.added"))
    assert (await handle.status()).status == "paused"


@pytest.mark.guarantee(19, 29)
@pytest.mark.parametrize("share", [FIRST, 0.5])
@side_by_side
async def test_a_reset_of_an_attempt_repeats_no_effect_and_no_model_call(scene, share):
    handle = await half_done(scene)
    await reset(scene, scene.attempt("check"), share)
    await finish_without_repeats(scene, handle)


@pytest.mark.guarantee(19, 28, 29)
@pytest.mark.parametrize("share", [FIRST, 0.5])
@side_by_side
async def test_a_reset_of_a_finished_mission_changes_nothing(scene, share):
    handle = await half_done(scene)
    await finish_without_repeats(scene, handle)
    mission, log, calls = await handle.status(), await events(handle), scene.model_calls()

    await reset(scene, scene.workflow, share)
    assert (await scene.workflow.result())["status"] == "completed"
    assert (await handle.status(), await events(handle), scene.model_calls()) == (mission, log, calls)
    assert (scene.world.did("charge"), scene.world.did("refund")) == (["A-1"], ["B-2"])


@pytest.mark.guarantee(19, 22)
@pytest.mark.parametrize("which", ["mission", "attempt"])
@pytest.mark.parametrize("signals_again", [True, False])
@side_by_side
async def test_an_open_approval_outlives_a_reset(scene, which, signals_again):
    scene.model.on("task", Call("ship", order="A-1"), Call("ship", order="B-2"), "Shipped")
    await scene.worker()
    handle = await scene.start()
    await handle.answer((await handle.wait()).interactions[0].id, "approve")
    mission = await until(handle, lambda mission: [each for each in mission.interactions if "B-2" in each.prompt])

    workflow = scene.workflow if which == "mission" else scene.attempt("answer")
    await reset(scene, workflow, FIRST, signals_again=signals_again)
    assert (await handle.wait()).interactions == mission.interactions
    await handle.answer(mission.interactions[0].id, "approve")
    await completed(handle)
    assert scene.world.did("ship") == ["A-1", "B-2"]
    assert len(await events(handle, "interaction.opened")) == 2


@pytest.mark.guarantee(19)
@side_by_side
async def test_an_attempt_whose_reset_drops_its_wakes_still_asks_for_approval(scene):
    scene.model.on("task", Call("look", order="C-3"), Call("ship", order="A-1"), "Shipped")
    scene.world.hold("C-3")
    await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.world.did("look"))
    await handle.guide("Be careful")

    async def attempt_was_woken():
        history = await scene.attempt("answer").fetch_history()
        return any(event.HasField("workflow_execution_signaled_event_attributes") for event in history.events)

    await eventually(attempt_was_woken)
    await reset(scene, scene.attempt("answer"), FIRST, signals_again=False)
    scene.world.release("C-3")
    [asked] = (await until(handle, lambda mission: mission.interactions)).interactions
    await handle.answer(asked.id, "approve")
    await completed(handle)
    assert scene.world.did("ship") == ["A-1"]


@side_by_side
async def test_a_reset_does_not_bring_back_a_mission_that_was_seen_terminated(scene):
    handle = await half_done(scene)
    await scene.workflow.terminate()
    mission, log = await ended(handle), await events(handle)

    await reset(scene, scene.workflow, LAST)
    assert await closed(scene.workflow) == WorkflowExecutionStatus.FAILED
    assert (await handle.status(), await events(handle)) == (mission, log)


@pytest.mark.guarantee(19, 29)
@pytest.mark.parametrize("share", [0, 0.4, 1])
@side_by_side
async def test_a_reset_takes_the_stored_first_turn_and_adopts_its_attempt(scene, share):
    route = scene.hold_route_for_early_turn()
    scene.model.on("task", [Call("charge", order="A-1"), Call("look", order="C-3")], "Charged")
    scene.world.hold("C-3")
    await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.model.received("task"))
    route.open()
    await eventually(lambda: scene.world.did("look"))

    await reset(scene, scene.workflow, share)
    await handle.resume()
    scene.world.release("C-3")
    mission = await completed(handle)
    assert (mission.tasks[0].attempts, scene.world.did("charge")) == (1, ["A-1"])
    assert set(scene.model_calls().values()) == {1}
    assert await closed(scene.workflow) == WorkflowExecutionStatus.COMPLETED


@pytest.mark.guarantee(19)
@pytest.mark.parametrize("share", [FIRST, LAST])
@side_by_side
async def test_a_reset_during_the_first_turn_runs_its_call_once(scene, share):
    reply = threading.Event()
    scene.model.on("task", lambda request: request.hold(reply) or Call("charge", order="A-1"), "Charged")
    await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.model.received("task"))
    await reset(scene, scene.workflow, share)
    await handle.resume()
    reply.set()

    mission = await completed(handle)
    assert (mission.answer, mission.tasks[0].attempts, scene.world.did("charge")) == ("Charged", 1, ["A-1"])


@pytest.mark.guarantee(65)
@pytest.mark.parametrize("which", ["mission", "attempt"])
@pytest.mark.parametrize("point", [0, -1])
@side_by_side
async def test_a_sleeping_task_wakes_by_itself_after_a_reset(scene, which, point):
    scene.model.on("task", Call("remit", order="A-1", seconds=86400), lambda request: request.results[0])
    await scene.worker(waits=True)
    handle = await scene.start()
    await pass_time(handle, timedelta(days=1, seconds=-8))
    workflow = scene.workflow if which == "mission" else scene.attempt("answer")
    await reset_to(scene.temporal, workflow.id, (await reset_points(workflow))[point])

    mission = await completed(handle)
    assert (mission.answer, mission.tasks[0].attempts, len(mission.effects)) == ("remit A-1: cleared", 1, 1)
