"""A user's workflow starts once, through kills, resets and restores. The model is scripted."""

import signal

import pytest
from backups import outcome, recovered, restorable
from fault_polling import eventually
from fault_scene import closed, completed, side_by_side
from fault_workers import Trap
from harness import plan, reset_points, reset_to
from scenes import asked, echo
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.service import RPCError
from warehouse import (
    Shipping,
    Warehouse,
    WithDispatch,
    die_before_seeing_the_workflow,
    die_once_the_watcher_is_started,
    ship,
    watcher_of,
)

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(69)]

TRAPS = {
    "after-the-intent": Trap("after", "effect.started"),
    "after-the-start": die_once_the_watcher_is_started,
    "after-the-outcome": Trap("after", "effect.settled"),
}


def warehouse_of(scene):
    scene.model.on("task", ship(), echo)
    return Warehouse.open(scene.temporal, queue=f"warehouse-{scene.name}")


async def delete(scene, workflow):
    execution = WorkflowExecution(workflow_id=workflow.id)
    await scene.temporal.workflow_service.delete_workflow_execution(
        DeleteWorkflowExecutionRequest(namespace=scene.temporal.namespace, workflow_execution=execution)
    )
    await eventually(lambda: is_gone(workflow))


async def is_gone(workflow):
    """Temporal takes half a minute to delete a run that has just closed."""
    try:
        await workflow.describe()
    except RPCError:
        return True
    return False


def check_shipped_once(mission, warehouse):
    assert (mission.status, len(warehouse.parcels)) == ("completed", 1) and '"shipped":"A-1"' in mission.answer
    assert [each.status for each in mission.effects] == ["happened"]


@pytest.mark.parametrize("point", TRAPS)
@side_by_side
async def test_a_kill_starts_nothing_twice_and_asks_nobody(scene, point):
    async with warehouse_of(scene) as warehouse:
        doomed = await scene.worker(WithDispatch(trap=TRAPS[point]))
        handle = await scene.start()
        if point == "after-the-outcome":
            await (await warehouse.awaited_by(handle)).signal(Shipping.end, "done")
        assert await doomed.exit_status() == -signal.SIGKILL
        await scene.worker(WithDispatch())
        if point != "after-the-outcome":
            await (await warehouse.awaited_by(handle)).signal(Shipping.end, "done")
        check_shipped_once(await completed(handle), warehouse)


@side_by_side
async def test_it_ends_while_no_worker_of_perdures_runs(scene):
    async with warehouse_of(scene) as warehouse:
        worker = await scene.worker(WithDispatch("idempotent"))
        started = await warehouse.awaited_by(handle := await scene.start())
        await worker.kill()
        await started.signal(Shipping.end, "done")
        await closed(started)
        await scene.worker(WithDispatch("idempotent"))
        check_shipped_once(await completed(handle), warehouse)


@side_by_side
async def test_resets_of_the_mission_its_attempt_and_the_watcher_start_nothing(scene):
    async with warehouse_of(scene) as warehouse:
        await scene.worker(WithDispatch())
        started = await warehouse.awaited_by(handle := await scene.start())
        for each in (watcher_of(scene.temporal, started), scene.attempt("answer"), scene.workflow):
            await reset_to(scene.temporal, each.id, (await reset_points(each))[0])
        await (await warehouse.awaited_by(handle)).signal(Shipping.end, "done")
        check_shipped_once(await completed(handle), warehouse)


@pytest.mark.parametrize("effect", ["idempotent", "once"])
@restorable
async def test_after_a_restore_that_lost_the_call_the_next_attempt_takes_the_workflow_over(scene, effect):
    async with warehouse_of(scene) as warehouse:
        first = await scene.worker(WithDispatch(effect))
        await first.stop()
        handle = await scene.start()
        await scene.backups.dump()
        await scene.worker(WithDispatch(effect))
        started = await warehouse.awaited_by(handle)
        await scene.backups.restore()
        await recovered(handle)
        assert (await warehouse.awaited_by(handle)).id == started.id
        await started.signal(Shipping.end, "done")
        check_shipped_once(await outcome(handle), warehouse)


@side_by_side
async def test_a_once_workflow_that_temporal_has_lost_is_started_again_only_on_a_persons_word(scene):
    async with warehouse_of(scene) as warehouse:
        await scene.worker(WithDispatch())
        started = await warehouse.awaited_by(handle := await scene.start())
        await eventually(
            lambda: scene.sql("SELECT FROM perdure.workflow_calls WHERE mission = $1 AND started", scene.name)
        )
        await watcher_of(scene.temporal, started).terminate()
        await delete(scene, started)
        await scene.sql("UPDATE perdure.effects SET deadline = now() WHERE mission = $1", scene.name)
        # As after `perdure recover`, the call runs again.
        await scene.workflow.signal("report", {"task": "answer", "attempt": 1, "news": {"type": "nudge"}})
        doubt = await asked(handle)
        assert (doubt.kind, len(warehouse.parcels)) == ("unknown_effect", 1) and "no longer has" in doubt.prompt
        await handle.answer(doubt.id, "not-happened")
        await (await warehouse.awaited_by(handle, starts=2)).signal(Shipping.end, "done")
        assert [each.status for each in (await completed(handle)).effects] == ["not_happened", "happened"]


@side_by_side
async def test_one_that_is_safe_to_repeat_starts_again_if_it_is_gone_when_a_worker_looks(scene):
    """As when no worker runs until Temporal's retention has passed."""
    async with warehouse_of(scene) as warehouse:
        worker = await scene.worker(WithDispatch("idempotent"))
        started = await warehouse.awaited_by(handle := await scene.start())
        await worker.kill()
        await delete(scene, started)
        await scene.worker(WithDispatch("idempotent"))
        await (await warehouse.awaited_by(handle, starts=2)).signal(Shipping.end, "done")
        assert [each.status for each in (await completed(handle)).effects] == ["happened"]


@side_by_side
async def test_a_once_workflow_that_is_gone_before_anything_has_seen_it_is_not_started_again(scene):
    async with warehouse_of(scene) as warehouse:
        doomed = await scene.worker(WithDispatch(trap=die_before_seeing_the_workflow))
        handle = await scene.start()
        assert await doomed.exit_status() == -signal.SIGKILL
        await eventually(lambda: warehouse.parcels)
        [(key, was_seen)] = await scene.sql(
            "SELECT key, started FROM perdure.workflow_calls WHERE mission = $1", scene.name
        )
        await delete(scene, scene.temporal.get_workflow_handle(f"perdure@{key}"))
        await scene.sql("UPDATE perdure.effects SET deadline = now() WHERE mission = $1", scene.name)
        await scene.worker(WithDispatch())
        assert (was_seen, (await asked(handle)).kind, len(warehouse.parcels)) == (False, "unknown_effect", 1)


@pytest.mark.parametrize("effect", ["idempotent", "once"])
@side_by_side
async def test_a_fork_shares_the_running_workflow_and_keeps_it_when_its_original_is_cancelled(scene, effect):
    async with warehouse_of(scene) as warehouse:
        await scene.worker(WithDispatch(effect))
        started = await warehouse.awaited_by(original := await scene.start(plan=plan("ship")))
        fork = await original.fork("ship")
        assert (await warehouse.awaited_by(fork)).id == started.id
        await original.cancel()
        await closed(scene.workflow)
        await started.signal(Shipping.end, "done")
        assert ((await completed(fork)).tasks[0].result, len(warehouse.parcels)) == ('{"shipped":"A-1"}', 1)
        assert [each.status for each in (await original.status()).effects] == ["happened"]


@side_by_side
async def test_prune_deletes_the_watchers_history_and_leaves_the_users(scene):
    async with warehouse_of(scene) as warehouse:
        await scene.worker(WithDispatch())
        started = await warehouse.awaited_by(handle := await scene.start(user=scene.name))
        await started.signal(Shipping.end, "done")
        await completed(handle)
    assert (await scene.client.prune(user=scene.name, confirm=True)).missions == 1
    await eventually(lambda: is_gone(watcher_of(scene.temporal, started)))
    assert await started.result() == {"shipped": "A-1"}
