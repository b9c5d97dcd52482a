"""A schedule that fires by the clock, through a worker's kill and a restore of Postgres. The model is scripted."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from backups import answer, outcome, patiently, recovered, restorable
from fault_polling import eventually
from fault_scene import completed, side_by_side
from fault_workers import Trap

from perdure.domain.schedules import timing
from perdure.testing import Call

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(68)]


@pytest.fixture(scope="module")
def environment(environment):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timing, "SHORTEST_INTERVAL", timedelta(seconds=1))
        yield


@asynccontextmanager
async def scheduled(scene):
    """Fires every two seconds."""
    schedules, context = scene.client.schedules, {"world": str(scene.folder)}
    await schedules.create(scene.name, "Settle", every=timedelta(seconds=2), app=scene.name, context=context)
    try:
        yield
    finally:
        await patiently(lambda: schedules.delete(scene.name))


async def runs(scene):
    return await patiently(lambda: scene.client.list(schedule=scene.name))


async def two_more_are_skipped(scene):
    async def skipped():
        return (await patiently(lambda: scene.client.schedules.get(scene.name))).skipped

    enough = await skipped() + 2
    while await skipped() < enough:
        await asyncio.sleep(0.5)


@side_by_side
async def test_firings_are_skipped_while_a_killed_mission_waits_for_a_worker(scene):
    scene.model.on("task", Call("refund", order="A-1"), "Done")
    doomed = await scene.worker(trap := Trap("after", "effect"))
    async with scheduled(scene):
        await doomed.caught_by(trap)
        await two_more_are_skipped(scene)
        await scene.client.schedules.pause(scene.name)
        await scene.worker()
        [first] = await runs(scene)
        await completed(scene.client.handle(first.id))
        assert scene.world.did("refund") == ["A-1"]

        await scene.client.schedules.resume(scene.name)
        await eventually(lambda: len({call["key"] for call in scene.world.calls("refund")}) == 2)


@restorable
async def test_a_mission_that_a_restore_lost_keeps_its_request_and_still_holds_firings_back(scene):
    scene.model.on("task", Call("charge", order="A-1"), Call("look", order="last"), "Done")
    scene.world.hold("last")
    async with scheduled(scene):
        await scene.backups.dump()
        await scene.worker()
        await eventually(lambda: scene.world.did("look"))
        [lost] = await runs(scene)
        await scene.backups.restore()
        await recovered(handle := scene.client.handle(lost.id))
        await two_more_are_skipped(scene)
        assert [each.id for each in await runs(scene)] == [lost.id]

        await scene.client.schedules.pause(scene.name)
        scene.world.release("last")
        await answer(handle, "unknown_effect", "happened")
        assert ((await outcome(handle)).status, scene.world.did("charge")) == ("completed", ["A-1"])
