"""Temporal and Postgres go down under a real worker process, and come back. The model is scripted."""

import asyncio
import os
import signal
import threading
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from fault_polling import eventually, until
from fault_scene import completed
from harness import events, plan, task
from temporalio.service import RPCError

from perdure import Limits, Unavailable
from perdure.adapters.stack import Stack
from perdure.domain.schedules import timing
from perdure.testing import Call

pytestmark = pytest.mark.processes


@asynccontextmanager
async def outage(home, service, how):
    stack = Stack(home)
    try:
        if how == "killed":
            os.kill(stack.pid(service), signal.SIGKILL)
            await eventually(lambda: stack.pid(service) is None)
        else:
            await stack.down([service])
        yield
    finally:
        await stack.up()


async def everything_under_way(scene):
    """One Task is complete, one is between an effect and its outcome, one in a model call, and one asks."""
    reply = threading.Event()
    scene.model.on("task", "Found", task="find")
    scene.model.on("task", Call("charge", order="A-1"), lambda request: request.results[0], task="pay")
    scene.model.on("task", lambda request: request.hold(reply) or "Thought", task="think")
    scene.model.on("task", Call("ship", order="B-2"), "Shipped", task="ship")
    scene.world.hold("A-1")
    worker = await scene.worker()
    tasks = plan("find", *(task(id, "find") for id in ("pay", "think", "ship")))
    handle = await scene.start(plan=tasks, limits=Limits(max_attempts=1, max_plan_versions=1))
    await until(handle, lambda mission: mission.interactions)
    await eventually(lambda: scene.world.did("charge") and scene.model.received("task", "think"))

    def let_calls_return():
        scene.world.release("A-1")
        reply.set()

    return worker, handle, let_calls_return


async def finish_without_loss(scene, handle):
    [asked] = (await handle.status()).interactions
    await handle.answer(asked.id, "approve")
    mission = await completed(handle)
    assert [each.result for each in mission.tasks] == ["Found", "charge A-1: done", "Thought", "Shipped"]
    assert (scene.world.did("charge"), scene.world.did("ship")) == (["A-1"], ["B-2"])
    assert set(scene.model_calls().values()) == {1}
    assert [event.data["kind"] for event in await events(handle, "interaction.opened")] == ["approval"]


async def follow(handle):
    return [event async for event in handle.events()]


@pytest.mark.guarantee(19, 26, 28, 29)
async def test_a_mission_carries_on_after_temporal_is_killed(scene, home):
    _, handle, let_calls_return = await everything_under_way(scene)
    async with outage(home, "temporal", "killed"):
        let_calls_return()
        mission = await until(handle, lambda mission: mission.effects[0].status == "happened")
        assert (mission.status, mission.waiting_on.reason) == ("running", "temporal")
        assert "cannot reach Temporal" in mission.waiting_on.detail
    await finish_without_loss(scene, handle)


@pytest.mark.guarantee(68)
async def test_the_firings_that_temporal_makes_up_for_start_one_mission_at_most(scene, home, monkeypatch):
    monkeypatch.setattr(timing, "SHORTEST_INTERVAL", every := timedelta(seconds=1))
    scene.model.on("task", "Done")
    schedules = scene.client.schedules
    await schedules.create(scene.name, "Report", every=every, overlap="allow", app=scene.name)
    try:
        async with outage(home, "temporal", "killed"):
            down = datetime.now(UTC)
            await asyncio.sleep(3.1)
        missed = [f"{scene.name}-{down + every * number:%Y-%m-%dT%H:%M:%SZ}" for number in (1, 2, 3)]
        await scene.worker()

        async def results():
            with suppress(RPCError):
                return [await scene.temporal.get_workflow_handle(id).result() for id in missed]

        assert sum("skipped" in each for each in await eventually(results)) >= 2
        await eventually(lambda: scene.client.list(schedule=scene.name))
    finally:
        await schedules.delete(scene.name)


@pytest.mark.guarantee(12, 19, 26, 28, 29)
@pytest.mark.parametrize("how", ["stopped", "killed"])
async def test_an_outcome_and_a_reply_wait_for_postgres_to_come_back(scene, home, how):
    worker, handle, let_calls_return = await everything_under_way(scene)
    followed = asyncio.create_task(follow(handle))
    await handle.status()

    async def unreadable():
        try:
            await handle.status()
        except Unavailable as error:
            return str(error)

    async with outage(home, "postgres", how):
        assert "cannot reach Postgres" in await eventually(unreadable)
        let_calls_return()
        await scene.workflow.signal("guide", {"text": "Sent in the outage", "task": "find"})
        await eventually(lambda: "waiting to record a result" in worker.output)
    await eventually(lambda: events(handle, "message.rejected"))
    await finish_without_loss(scene, handle)
    assert await followed == await events(handle)


@pytest.mark.guarantee(58)
async def test_a_worker_that_is_slow_to_come_back_after_an_outage_is_not_taken_for_dead(scene, home):
    reply = threading.Event()
    scene.model.on("task", lambda request: request.hold(reply) or "Done")
    slow = await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.model.received("task"))
    await scene.worker()
    async with outage(home, "postgres", "stopped"):
        slow.send(signal.SIGSTOP)
        await asyncio.sleep(1)
    # Its connection is gone and its pulse is old, which is all that a dead worker shows.
    await asyncio.sleep(3)
    slow.thaw()
    reply.set()
    await completed(handle)
    assert len(scene.model.received("task")) == 1


@pytest.mark.guarantee(19, 20)
async def test_an_outcome_that_dies_with_its_worker_during_an_outage_is_asked_about(scene, home):
    scene.model.on("task", Call("charge", order="A-1"), "Charged")
    scene.world.hold("A-1")
    worker = await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.world.did("charge"))
    async with outage(home, "postgres", "stopped"):
        scene.world.release("A-1")
        await eventually(lambda: "waiting to record a result" in worker.output)
        await worker.kill()
    await scene.worker()

    [asked] = (await handle.wait()).interactions
    assert asked.kind == "unknown_effect"
    await handle.answer(asked.id, "happened")
    await completed(handle)
    assert scene.world.did("charge") == ["A-1"]
