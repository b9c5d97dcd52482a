"""Postgres is restored while a Task sleeps. The model is scripted."""

from datetime import timedelta

import pytest
from backups import patiently, recovered, restorable
from fault_polling import until
from harness import events

from perdure.testing import pass_time

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(65)]


@restorable
async def test_an_executors_sleep_keeps_its_deadline_when_a_restore_costs_it_its_attempt(scene):
    await scene.worker(waits=True)
    handle = await scene.start("Ask the chaser")
    deadline = (await pass_time(handle, timedelta(0))).waiting_on.until
    await scene.backups.dump()
    # This makes the executor start again, which is a step that the backup lacks.
    await pass_time(handle, timedelta(days=1))

    await scene.backups.restore()
    await recovered(handle)
    asleep = await patiently(lambda: until(handle, lambda mission: mission.waiting_on and mission.waiting_on.until))
    assert (asleep.waiting_on.until, len(await events(handle, "task.started"))) == (deadline, 2)
    assert (await pass_time(handle, timedelta(days=4))).status == "completed"
    assert scene.world.did("charge") == ["A-1", "fee"]
