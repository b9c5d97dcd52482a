"""A real worker process gets SIGSTOP, a second takes over, and the first thaws. The model is scripted."""

import signal
import threading

import pytest
from fault_polling import eventually
from fault_scene import completed, side_by_side
from fault_workers import Trap
from harness import events, plan, task

from perdure.testing import Call

pytestmark = pytest.mark.processes

SHORT = {"deadline": 10}


async def freeze(scene, side, point, tool, **app):
    """Gives the frozen worker and the Mission. A second worker is serving by then."""
    scene.model.on("task", Call(tool, order="A-1"), lambda request: request.results[0])
    trap = Trap(side, point, sends=signal.SIGSTOP)
    zombie = await scene.worker(trap, **app)
    handle = await scene.start()
    await zombie.caught_by(trap)
    await scene.worker(**app)
    return zombie, handle


async def thaw_and_let_finish(zombie):
    zombie.thaw()
    await zombie.stop()


@pytest.mark.guarantee(6, 19, 20)
@side_by_side
async def test_a_thawed_workers_late_outcome_settles_the_open_question(scene):
    zombie, handle = await freeze(scene, "after", "effect", "charge")
    [asked] = (await handle.wait()).interactions
    assert asked.kind == "unknown_effect"

    zombie.thaw()
    mission = await completed(handle)
    assert (mission.answer, scene.world.did("charge")) == ("charge A-1: done", ["A-1"])
    assert [e.data["interaction"] for e in await events(handle, "interaction.withdrawn")] == [asked.id]


@pytest.mark.guarantee(6, 19)
@side_by_side
async def test_a_worker_frozen_after_its_effect_adds_only_the_outcome_to_what_reconcile_settled(scene):
    zombie, handle = await freeze(scene, "after", "effect", "refund")
    await completed(handle)
    log = await events(handle)

    await thaw_and_let_finish(zombie)
    *earlier, late = await events(handle)
    assert earlier == log
    assert (late.type, late.data["status"], late.data["result"]) == ("effect.settled", "happened", "refund A-1: done")
    assert ((await handle.status()).answer, scene.world.did("refund")) == ("refund A-1: found", ["A-1"])


@pytest.mark.guarantee(6, 19)
@side_by_side
async def test_a_worker_frozen_between_intent_and_call_does_not_call_past_the_deadline(scene):
    zombie, handle = await freeze(scene, "after", "effect.started", "refund", **SHORT)
    await completed(handle)

    await thaw_and_let_finish(zombie)
    [call] = scene.world.calls("refund")
    assert call["pid"] != zombie.pid
    assert [each.status for each in (await handle.status()).effects] == ["not_happened", "happened"]
    assert not await events(handle, "effect.conflict")


@pytest.mark.guarantee(19)
@pytest.mark.parametrize("tool", ["refund", "charge"])
@side_by_side
async def test_not_happened_is_not_believed_while_a_frozen_worker_may_still_act(scene, tool):
    """For `refund` its reconcile function says so, and for `charge` a person does. Both are right, for now."""
    zombie, handle = await freeze(scene, "before", "effect", tool)
    if tool == "charge":
        await handle.answer((await handle.wait()).interactions[0].id, "not-happened")

    async def attempt_sleeps():
        history = await scene.attempt("answer").fetch_history()
        return any(event.HasField("timer_started_event_attributes") for event in history.events)

    await eventually(attempt_sleeps)
    assert not scene.world.did(tool)

    zombie.thaw()
    assert (await completed(handle)).answer == f"{tool} A-1: done"
    assert [call["pid"] for call in scene.world.calls(tool)] == [zombie.pid]


@side_by_side
async def test_an_effect_that_comes_after_its_deadline_is_reported_as_a_conflict(scene):
    """The window that remains: the worker froze inside the tool, after its last look at the clock."""
    zombie, handle = await freeze(scene, "before", "effect", "refund", **SHORT)
    await completed(handle)

    await thaw_and_let_finish(zombie)
    assert scene.world.did("refund") == ["A-1", "A-1"]
    assert [e.data["tool"] for e in await events(handle, "effect.conflict")] == ["refund"]
    assert [each.status for each in (await handle.status()).effects] == ["happened", "happened"]


@pytest.mark.guarantee(6, 19, 26)
@pytest.mark.parametrize("point", ["effect.started", "task.completed"], ids=["in an activity", "in a workflow task"])
@side_by_side
async def test_a_worker_frozen_with_the_missions_lock_loses_it(scene, point):
    zombie, handle = await freeze(scene, "before", point, "charge")
    await completed(handle)
    log = await events(handle)

    await thaw_and_let_finish(zombie)
    assert scene.world.did("charge") == ["A-1"]
    assert await events(handle) == log


@pytest.mark.guarantee(6, 26, 28)
@side_by_side
async def test_the_reply_to_a_frozen_workers_model_call_is_never_acted_on(scene):
    frozen = threading.Event()

    def reply(request):
        if request is scene.model.received("task")[0]:
            request.hold(frozen)
            return Call("charge", order="stale")
        return [Call("charge", order="fresh"), Call("look", order="pause")]

    scene.model.on("task", reply, "Charged")
    scene.world.hold("pause")
    zombie = await scene.worker()
    handle = await scene.start()
    await eventually(lambda: scene.model.received("task"))
    zombie.send(signal.SIGSTOP)
    await zombie.frozen()
    frozen.set()
    await scene.worker()
    await eventually(lambda: scene.world.did("look"))

    # The attempt is still open, so only the first commit's win stands in the stale reply's way.
    await thaw_and_let_finish(zombie)
    scene.world.release("pause")
    mission = await completed(handle)
    assert (scene.world.did("charge"), mission.usage.model_calls) == (["fresh"], 3)
    assert "stale" not in str([await handle.transcript("answer"), await events(handle)])


@pytest.mark.guarantee(6, 19)
@side_by_side
async def test_a_worker_that_thaws_after_its_attempt_was_replaced_commits_only_the_outcome(scene):
    scene.model.on("task", Call("charge", order="A-1"), lambda request: request.results[0])
    trap = Trap("after", "effect", sends=signal.SIGSTOP)
    zombie = await scene.worker(trap)
    handle = await scene.start(plan=plan(task("pay")))
    await zombie.caught_by(trap)
    await scene.attempt("pay").terminate()
    await scene.worker()
    await eventually(lambda: events(handle, "effect.replayed"))
    transcript = await handle.transcript("pay", 1)

    zombie.thaw()
    [pay] = (await completed(handle)).tasks
    assert (pay.attempts, pay.result, scene.world.did("charge")) == (2, "charge A-1: done", ["A-1"])
    assert await handle.transcript("pay", 1) == transcript
    assert [e.data["attempt"] for e in await events(handle, "tool.completed")] == [2]
