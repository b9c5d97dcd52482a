"""Both workflows continue as new, on a real server that suggests it early. The model is scripted."""

import asyncio
import re
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from fault_polling import eventually, until
from fault_scene import closed, completed, ended, side_by_side
from harness import events, plan, statuses, task
from temporalio.client import ScheduleBackfill

from perdure import Limits
from perdure.adapters.stack import Stack, temporal
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("short-histories")
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(temporal.DYNAMIC_CONFIG, "limit.historyCount.suggestContinueAsNew", 30)
            asyncio.run(Stack(home).up())
        yield home
    finally:
        asyncio.run(Stack(home).down())


async def runs(scene, workflow):
    """The length of the workflow's chain of runs."""
    count, run = 0, (await workflow.describe()).run_id
    while run:
        first = await anext(scene.temporal.get_workflow_handle(workflow.id, run_id=run).fetch_history_events())
        count, run = count + 1, first.workflow_execution_started_event_attributes.continued_execution_run_id
    return count


async def make_it_continue(scene, handle):
    """Lengthen the Mission's history, by messages that change nothing, until it has a new run."""
    run = (await scene.workflow.describe()).run_id
    while (await scene.workflow.describe()).run_id == run:
        await handle.resume()


@pytest.mark.guarantee(19, 26, 29)
@pytest.mark.parametrize("cached", [True, False])
@side_by_side
async def test_a_long_attempt_goes_on_in_new_runs(scene, cached):
    orders = [f"A-{number}" for number in range(7)]
    scene.model.on("task", *(Call("charge", order=order) for order in orders), "Charged")
    await scene.worker(cached=cached)
    mission = await completed(await scene.start())

    assert await runs(scene, scene.attempt("answer")) > 1
    assert (mission.tasks[0].attempts, scene.world.did("charge")) == (1, orders)
    assert scene.model.received("task")[-1].results == [f"charge {order}: done" for order in orders]
    assert set(scene.model_calls().values()) == {1}


@pytest.mark.guarantee(63)
@side_by_side
async def test_items_outlive_the_missions_run(scene):
    scene.model.on("task", lambda request: Call("charge", order=request.task), "Charged")
    scene.model.on("task", '["a", "b", "c", "d", "e", "f"]', task="find")
    scene.world.hold("pay.1")
    await scene.worker()
    handle = await scene.start(plan=plan("find", task("pay", for_each="find")))
    await eventually(lambda: "pay.1" in scene.world.did("charge"))
    await make_it_continue(scene, handle)
    scene.world.release("pay.1")
    mission = await completed(handle)
    assert sorted(scene.world.did("charge")) == [f"pay.{number}" for number in range(1, 7)]
    assert {(each.status, each.attempts) for each in mission.tasks} == {("completed", 1)}


@pytest.mark.guarantee(12, 19, 22, 26, 28)
@pytest.mark.parametrize("cached", [True, False])
@side_by_side
async def test_live_attempts_and_an_open_approval_outlive_the_missions_run(scene, cached):
    scene.model.on("task", Call("charge", order="A-1"), "Charged", task="pay")
    scene.model.on("task", Call("ship", order="B-2"), "Shipped", task="ship")
    scene.model.on("task", "Told", task="tell")
    scene.world.hold("A-1")
    await scene.worker(cached=cached)
    handle = await scene.start(plan=plan("pay", "ship", task("tell", "pay", "ship")))
    asked = (await until(handle, lambda mission: mission.interactions)).interactions
    await eventually(lambda: scene.world.did("charge"))

    await make_it_continue(scene, handle)
    await make_it_continue(scene, handle)
    assert (await handle.status()).interactions == asked
    assert [each["id"] for each in (await scene.workflow.query("status"))["interactions"]] == [asked[0].id]
    await handle.answer(asked[0].id, "approve")
    scene.world.release("A-1")

    mission = await completed(handle)
    assert [(each.status, each.attempts) for each in mission.tasks] == [("completed", 1)] * 3
    assert (scene.world.did("charge"), scene.world.did("ship")) == (["A-1"], ["B-2"])
    assert set(scene.model_calls().values()) == {1}


@pytest.mark.guarantee(12, 17)
@pytest.mark.parametrize(("cached", "rounds"), [(True, 3), (False, 1)])
@side_by_side
async def test_a_burst_of_signals_applies_once_and_in_order_across_runs(scene, cached, rounds):
    scene.model.on("task", Call("look", order="A-1"), "Done")
    scene.world.hold("A-1")
    await scene.worker(cached=cached)
    handle = await scene.start()
    await eventually(lambda: scene.world.did("look"))

    sent = []

    async def burst():
        """Equal texts meet in one run and at equal positions of different runs, and none is a repeat."""
        for number in range(8):
            sent.append(f"note {number // 2}.")
            await scene.workflow.signal("guide", sent[-1])

    async def told(but=0):
        return len(await events(handle, "guidance.added")) >= len(sent) - but

    async def has_left(run):
        return (await scene.workflow.describe()).run_id != run

    for _ in range(rounds):
        run = (await scene.workflow.describe()).run_id
        await burst()
        # The second burst comes just as the run is about to end.
        await eventually(partial(told, but=1))
        await burst()
        await eventually(partial(has_left, run))
    await eventually(told)
    scene.world.release("A-1")

    await completed(handle)
    assert [event.data["text"] for event in await events(handle, "guidance.added")] == sent
    assert re.findall(r"note \d\.", scene.model.received("task")[-1].text) == sent


@pytest.mark.guarantee(5, 26)
@side_by_side
async def test_no_attempts_report_is_lost_while_the_mission_changes_runs(scene):
    scene.model.on("task", lambda request: f"Did {request.task}")
    await scene.worker()
    ids = [f"t{number}" for number in range(14)]
    mission = await completed(await scene.start(plan=plan(*ids), limits=Limits(max_concurrency=3)))

    assert await runs(scene, scene.workflow) > 1
    assert [(each.result, each.attempts) for each in mission.tasks] == [(f"Did {id}", 1) for id in ids]
    assert set(scene.model_calls().values()) == {1}


@pytest.mark.guarantee(6, 19)
@pytest.mark.parametrize("cached", [True, False])
@side_by_side
async def test_an_earlier_runs_attempt_that_dies_silently_is_noticed(scene, cached):
    scene.model.on("task", Call("charge", order="A-1"), Call("look", order="B-2"), "Charged")
    scene.world.hold("B-2")
    await scene.worker(cached=cached)
    handle = await scene.start(plan=plan("pay"))
    await eventually(lambda: scene.world.did("look"))
    await make_it_continue(scene, handle)
    await scene.attempt("pay").terminate()
    scene.world.release("B-2")

    [pay] = (await completed(handle)).tasks
    assert (pay.attempts, scene.world.did("charge")) == (2, ["A-1"])


@pytest.mark.guarantee(19, 22)
@side_by_side
async def test_an_earlier_runs_attempt_that_dies_while_it_waits_is_noticed_at_the_answer(scene):
    scene.model.on("task", Call("ship", order="A-1"), "Shipped")
    await scene.worker()
    handle = await scene.start(plan=plan("ship"))
    [first] = (await handle.wait()).interactions
    await make_it_continue(scene, handle)
    await scene.attempt("ship").terminate()
    await scene.workflow.signal("answer", {"interaction": first.id, "answer": "approve"})

    mission = await until(handle, lambda mission: mission.interactions and mission.interactions[0].id != first.id)
    assert not scene.world.did("ship")
    await handle.answer(mission.interactions[0].id, "approve")
    await completed(handle)
    assert scene.world.did("ship") == ["A-1"]


@pytest.mark.guarantee(15)
@pytest.mark.parametrize("way", ["signal", "temporal"])
@side_by_side
async def test_cancel_reaches_an_earlier_runs_attempt(scene, way):
    scene.model.on("task", lambda request: request.hold() or "Too late")
    await scene.worker()
    handle = await scene.start()
    [request] = await eventually(lambda: scene.model.received("task"))
    await make_it_continue(scene, handle)
    await (handle if way == "signal" else scene.workflow).cancel()

    mission = await ended(handle)
    assert (mission.status, statuses(mission)) == ("cancelled", {"answer": "cancelled"})
    await eventually(lambda: request.abandoned)
    await closed(scene.attempt("answer"))


@pytest.mark.guarantee(65)
@side_by_side
async def test_a_loop_of_waits_within_one_call_goes_on_in_new_runs(scene):
    calls = [Call("charge", order="A-1"), Call("remit", order="A-1", seconds=86400, times=5)]
    scene.model.on("task", calls, lambda request: request.results[1])
    await scene.worker(waits=True)
    handle = await scene.start()
    await pass_time(handle, timedelta(days=4))
    assert min([await runs(scene, scene.attempt("answer")), await runs(scene, scene.workflow)]) > 1
    await pass_time(handle, timedelta(days=1, seconds=-10))

    assert ((await completed(handle)).answer, scene.world.did("charge")) == ("remit A-1: cleared", ["A-1"])
    assert set(scene.model_calls().values()) == {1}


@pytest.mark.guarantee(68)
@side_by_side
async def test_a_scheduled_mission_holds_firings_back_from_its_later_runs(scene):
    scene.model.on("task", Call("ship", order="A-1"), "Shipped")
    await scene.worker()
    schedules, timer = scene.client.schedules, scene.temporal.get_schedule_handle(f"perdure/default/{scene.name}")
    context = {"world": str(scene.folder)}
    await schedules.create(scene.name, "Ship", cron="0 7 29 2 *", timezone="UTC", app=scene.name, context=context)

    async def fire(year):
        await timer.backfill(ScheduleBackfill(datetime(year, 1, 1, tzinfo=UTC), datetime(year, 12, 1, tzinfo=UTC)))

    async def has_skipped():
        return (await schedules.get(scene.name)).skipped

    await fire(2088)
    [first] = await eventually(lambda: scene.client.list(schedule=scene.name))
    handle, workflow = scene.client.handle(first.id), scene.temporal.get_workflow_handle(first.id)
    [approval] = (await handle.wait()).interactions
    while await runs(scene, workflow) < 2:
        await handle.resume()
    await fire(2092)
    await eventually(has_skipped)
    await handle.answer(approval.id, "approve")

    assert await workflow.result() == {"id": first.id, "status": "completed", "answer": None}
    assert (len(await scene.client.list(schedule=scene.name)), scene.world.did("ship")) == (1, ["A-1"])
