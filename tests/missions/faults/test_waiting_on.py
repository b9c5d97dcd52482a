"""A Mission that cannot move says why, and carries on by itself once it can. The model is scripted."""

import threading

import pytest
from fault_polling import eventually, until
from fault_scene import completed, ended, side_by_side
from fault_workers import break_workflow_code
from harness import events, plan, task

from perdure import Limits
from perdure.testing import Call, Failure

pytestmark = pytest.mark.processes

ONE_CHANCE = Limits(max_attempts=1, max_plan_versions=1)


async def waiting(scene, handle, reason):
    """The detail, once the Mission and its line in a list both give this reason."""
    mission = await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == reason)
    assert (mission.status, mission.needs_attention) == ("running", False)
    listed = await eventually(lambda: scene.client.list(app=scene.name, waiting_on=reason))
    assert [each.id for each in listed] == [handle.id]
    return mission.waiting_on.detail


@pytest.mark.guarantee(12)
@side_by_side
async def test_with_no_worker_a_mission_and_its_messages_wait(scene):
    scene.model.on("task", "Done")
    handle = await scene.start()
    assert "perdure worker" in await waiting(scene, handle, "no_worker")
    receipt = await handle.guide("Be brief")
    assert receipt.status == "queued"
    assert "perdure worker" in receipt.detail

    await scene.worker()
    assert (await completed(handle)).waiting_on is None
    assert "Be brief" in scene.model.received("task")[0].text


@side_by_side
async def test_a_mission_whose_only_worker_was_killed_says_so(scene):
    scene.model.on("task", lambda request: request.hold() or "Too late")
    worker = await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.model.received("task"))
    assert (await handle.status()).waiting_on is None
    await worker.kill()
    assert f"perdure.{scene.name}" in await waiting(scene, handle, "no_worker")


@pytest.mark.parametrize("cached", [True, False])
@side_by_side
async def test_a_model_outage_spends_no_attempts_and_says_why(scene, cached):
    scene.model.on("task", Call("charge", order="A-1"), "Charged")
    scene.world.hold("A-1")
    await scene.worker(cached=cached)
    handle = await scene.start(plan=plan("pay"), limits=ONE_CHANCE)
    await eventually(lambda: scene.world.did("charge"))
    scene.model.stop()
    scene.world.release("A-1")
    assert "cannot be reached" in await waiting(scene, handle, "retry")

    scene.model.start()
    mission = await completed(handle)
    assert (mission.plan_version, mission.tasks[0].attempts, scene.world.did("charge")) == (1, 1, ["A-1"])


@pytest.mark.parametrize(
    ("operation", "status"), [("route", 503), ("plan", 429), ("evaluate", 500), ("aggregate", 401)]
)
@side_by_side
async def test_every_stage_sits_out_a_model_that_answers_with_errors(scene, operation, status):
    """Even a 401 passes, on an endpoint that has worked: a gateway can lose its keys for a while."""
    replies = {
        "route": {"route": "mission"},
        "plan": plan(task("think", acceptance=["It is right"])),
        "task": "Thought",
        "evaluate": {"accepted": True},
        "aggregate": "All done",
    }
    for name, reply in (replies | {operation: Failure(status, "come back later")}).items():
        scene.model.on(name, reply)
    await scene.worker()
    handle = await scene.start(limits=ONE_CHANCE)
    assert f"{status} (come back later)" in await waiting(scene, handle, "retry")
    await eventually(lambda: len(scene.model.received(operation)) > 5)

    scene.model.on(operation, replies[operation])
    assert (await completed(handle)).usage.model_calls == 5
    assert not await events(handle, "attempt.failed", "plan.rejected", "plan.revised")


@side_by_side
async def test_a_model_that_is_back_and_answering_is_no_longer_a_reason(scene):
    answered = threading.Event()

    def reply(request):
        if request is scene.model.received("task")[0]:
            return Failure(503)
        request.hold(answered)
        return "Done"

    scene.model.on("task", reply)
    await scene.worker()
    handle = await scene.start()
    await eventually(lambda: len(scene.model.received("task")) == 2)
    await until(handle, lambda mission: mission.waiting_on is None, seconds=30)
    answered.set()
    await completed(handle)


@pytest.mark.parametrize("given", [None, plan("first", task("second", "first"))], ids=["routed", "with a plan"])
@pytest.mark.parametrize(("status", "remedy"), [(401, "LLM_API_KEY"), (None, "LLM_API_BASE")])
@side_by_side
async def test_a_model_setting_that_never_worked_fails_at_once(scene, given, status, remedy):
    if status:
        scene.model.on("route", Failure(status)).on("task", Failure(status))
    else:
        scene.model.stop()
    await scene.worker()
    handle = await scene.start(plan=given)

    mission = await ended(handle)
    assert mission.status == "failed"
    assert remedy in mission.error
    assert len(scene.model.requests) == bool(status)
    assert len(await events(handle, "task.started")) == bool(given)


@pytest.mark.guarantee(35)
@pytest.mark.parametrize("tool", ["ship", "peek"], ids=["a tool", "a quick tool"])
@side_by_side
async def test_a_worker_that_lacks_a_pinned_tool_says_so_and_the_task_waits(scene, tool):
    scene.model.on("task", Call(tool, order="A-1"), lambda request: request.results[0])
    old = await scene.worker()
    handle = await scene.start(limits=ONE_CHANCE)
    [asked] = (await handle.wait()).interactions
    await old.stop()
    lacking = await scene.worker(without=[tool])
    await handle.answer(asked.id, "approve")
    assert repr(tool) in await waiting(scene, handle, "release")

    await lacking.stop()
    await scene.worker()
    assert (await completed(handle)).answer == f"{tool} A-1: done"


@side_by_side
async def test_failing_workflow_code_suspends_the_mission_until_a_fix_is_deployed(scene):
    scene.model.on("task", "Done")
    broken = await scene.worker(break_workflow_code)
    handle = await scene.start()
    assert "a bug in this deploy" in await waiting(scene, handle, "workflow_error")

    await broken.stop()
    await scene.worker()
    assert (await completed(handle)).answer == "Done"


@side_by_side
async def test_a_mission_whose_own_records_cannot_be_written_says_why(scene):
    scene.model.on("task", Call("look", order="A-1"), "Done")
    scene.world.hold("A-1")
    await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.world.did("look"))
    rule = f"CONSTRAINT no_more_entries CHECK (mission <> '{scene.name}') NOT VALID"
    await scene.sql(f"ALTER TABLE perdure.journal ADD {rule}")
    try:
        await scene.workflow.signal("pause")
        mission = await until(handle, lambda now: now.waiting_on and now.waiting_on.reason != "queued")
    finally:
        await scene.sql("ALTER TABLE perdure.journal DROP CONSTRAINT no_more_entries")
    assert mission.waiting_on.reason == "retry" and "no_more_entries" in mission.waiting_on.detail
    await until(handle, lambda mission: mission.status == "paused")
