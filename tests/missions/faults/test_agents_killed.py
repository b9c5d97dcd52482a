"""Executors and delegated work through a SIGKILL of a real worker process. The model is scripted."""

import asyncio
from collections import Counter
from datetime import timedelta

import pytest
from fault_polling import eventually, until
from fault_scene import completed, side_by_side
from fault_workers import Trap
from harness import events

from perdure import Limits
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.processes

APP = {"deadline": 10, "limits": Limits(max_attempts=1), "team": True}


@pytest.mark.guarantee(19, 29)
@pytest.mark.parametrize("tool", ["refund", "charge"])
@side_by_side
async def test_an_executor_that_is_killed_in_a_call_gets_its_earlier_ones_back(scene, tool):
    scene.model.on("task", "A-1", "Settled")
    scene.world.hold("A-1 again")
    first = await scene.worker(**APP)
    handle = await scene.start(f"Ask the clerk for a {tool}")
    await eventually(lambda: "A-1 again" in scene.world.did(tool))
    await first.kill()
    await scene.worker(**APP)
    if tool == "charge":
        [doubt] = (await until(handle, lambda mission: mission.interactions)).interactions
        await handle.answer(doubt.id, "happened")

    mission = await completed(handle)

    assert (mission.answer, mission.tasks[0].attempts) == ("Settled", 1)
    assert (scene.world.did("look"), scene.world.did(tool)) == (["A-1"], ["A-1", "A-1 again"])
    assert set(scene.model_calls().values()) == {1}


@pytest.mark.guarantee(19, 39)
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("point", ["task.delegated", "note.posted", "task.completed"])
@side_by_side
async def test_a_kill_neither_loses_nor_doubles_delegated_work(scene, side, point):
    scene.model.on("task", Call("delegate", agent="helper", instruction="Refund"), "Settled", task="answer")
    scene.model.on("task", Call("refund", order="A-1"), Call("post_note", text="Refunded"), "Done")
    trap = Trap(side, point, {})
    first = await scene.worker(trap, **APP)
    handle = await scene.start("Ask the lead")
    await first.caught_by(trap)
    await scene.worker(**APP)

    mission = await completed(handle)

    assert [(task.agent, task.status, task.attempts) for task in mission.tasks] == [
        ("lead", "completed", 1),
        ("helper", "completed", 1),
    ]
    assert (scene.world.did("refund"), [note.text for note in await handle.notes()]) == (["A-1"], ["Refunded"])
    assert Counter(event.type for event in await events(handle))["agent.selected"] == 2
    assert set(scene.model_calls().values()) == {1}


@pytest.mark.guarantee(65)
@side_by_side
async def test_an_executor_keeps_its_deadlines_when_its_worker_is_killed_at_each_wait(scene):
    worker = await scene.worker(waits=True)
    handle = await scene.start("Have the chaser collect")
    before = (await pass_time(handle, timedelta(0))).waiting_on
    await worker.kill()
    trap = Trap("after", "event.timed_out")
    worker = await scene.worker(trap, waits=True)
    assert (await pass_time(handle, timedelta(days=2))).waiting_on.until == before.until - timedelta(days=2)
    assert (await pass_time(handle, timedelta(days=1))).waiting_on.name == "paid"
    passing = asyncio.create_task(pass_time(handle, timedelta(days=1)))
    await worker.caught_by(trap)
    passing.cancel()
    await asyncio.gather(passing, return_exceptions=True)
    await scene.worker(waits=True)

    mission = await completed(handle)
    assert (mission.answer, mission.tasks[0].attempts, scene.world.did("charge")) == ("None", 1, ["A-1", "fee"])
    assert len(await events(handle, "event.timed_out")) == 1


@pytest.mark.guarantee(21, 65)
@pytest.mark.parametrize("side", ["before", "after"])
@side_by_side
async def test_a_real_timer_wakes_a_tool_whose_worker_died_as_it_fell_asleep(scene, side):
    scene.model.on("task", Call("remit", order="A-1", seconds=3), lambda request: request.results[0])
    worker = await scene.worker(trap := Trap(side, "task.waiting"), waits=True)
    handle = await scene.start()
    await worker.caught_by(trap)
    await scene.worker(waits=True)

    mission = await completed(handle)
    assert (mission.answer, [each.status for each in mission.effects]) == ("remit A-1: cleared", ["happened"])
    assert (len({call["key"] for call in scene.world.calls("remit")}), set(scene.model_calls().values())) == (1, {1})
