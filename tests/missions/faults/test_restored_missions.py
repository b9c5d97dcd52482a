"""Noticing a restore from a real dump, and recovering whole Missions and their steering. The model is scripted."""

import asyncio

import pytest
from backups import (
    LaggingList,
    answer,
    at_the_last_call,
    backed_up_before,
    lose_the_first_question,
    lose_the_first_result,
    outcome,
    patiently,
    recovered,
    restorable,
    sql,
)
from fault_polling import eventually, until
from fault_scene import closed
from harness import events, plan, reset_points, reset_to, statuses, task
from trial_missions import recording_of, tried

from perdure import Refused
from perdure.adapters.postgres.restores.incarnation import STANDS
from perdure.testing import Call

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(53)]


@restorable
async def test_a_mission_that_ended_in_the_gap_keeps_its_key_and_can_be_retried(scene):
    _, handle = await backed_up_before(scene, Call("settle", order="A-1"), app={"keyed": True})
    scene.world.release("last")
    await closed(scene.workflow)
    await scene.backups.restore()
    await recovered(handle)
    mission = await outcome(handle)
    assert (mission.status, [each.status for each in mission.effects]) == ("failed", ["unknown"])
    assert "had already ended (completed)" in mission.error

    later = await scene.start(id=f"{scene.name}-later")
    await answer(later, "approval", "deny")
    retry = await handle.retry()
    await answer(retry, "unknown_effect", "happened")
    assert [(await outcome(each)).status for each in (later, retry)] == ["completed", "completed"]
    assert scene.world.did("settle") == ["A-1"]


@restorable
async def test_a_mission_that_began_in_the_gap_gets_its_ledger_back_and_runs_once(scene):
    scene.model.on("task", Call("charge", order="A-1"), "Done")
    await scene.worker()
    await scene.backups.dump()
    handle = await scene.start(user="user-1")
    await closed(scene.workflow)
    plain = f"{scene.name}-plain"
    scene.world.hold("last")
    scene.model.on("task", Call("refund", order="B-2"), Call("look", order="last"), "Done", task="other")
    order = {"request": "Refund", "plan": plan("other"), "context": {"world": str(scene.folder)}}
    await scene.temporal.start_workflow("Mission", order, id=plain, task_queue=f"perdure.{scene.name}")
    await at_the_last_call(scene)
    await scene.backups.restore()
    scene.world.release("last")
    await recovered(handle)

    assert "its request is lost" in (await outcome(handle)).error
    with pytest.raises(Refused, match="first start that request again"):
        await patiently(handle.retry)
    with pytest.raises(Refused, match="different request"):
        await scene.start("Something else")
    assert (await (await scene.start(user="user-1")).status()).status == "failed"
    retry = await handle.retry()
    await answer(retry, "unknown_effect", "happened")
    assert (await outcome(retry)).status == "completed"
    # The history holds a request that came straight through Temporal.
    assert statuses(await outcome(scene.client.handle(plain))) == {"other": "completed"}
    assert (scene.world.did("charge"), scene.world.did("refund")) == (["A-1"], ["B-2"])


async def lost_whole(scene, lag, *, early=False, **start):
    """A Mission that settles A-1 begins and ends in the gap, and the list does not show it."""
    scene.model.on("task", Call("look", order="A-1"), Call("settle", order="A-1"), "Done")
    worker = await scene.worker(lag, keyed=True)
    await scene.backups.dump(during_the_first_comparison=early)
    lag.flag.touch()
    handle = await scene.start(**start)
    await closed(scene.workflow)
    await scene.backups.restore()
    return worker, handle


@restorable
@pytest.mark.guarantee(70)
async def test_a_trial_mission_that_began_in_the_gap_does_not_come_back_as_a_real_one(scene):
    scene.model.on("task", "Done")
    await scene.worker()
    original = await scene.start()
    await closed(scene.workflow)
    await scene.backups.dump()
    await tried(scene.client, original.id, again := f"{scene.name}-again")
    await closed(scene.temporal.get_workflow_handle(again))
    await scene.backups.restore()
    await recovered(scene.client.handle(again))

    assert (await outcome(scene.client.handle(again))).trial == "trial-1"
    assert again not in [each.id for each in await scene.client.list()]
    with pytest.raises(Refused, match="lost its request"):
        await recording_of(scene.client, again)


@restorable
async def test_while_temporals_list_lags_other_work_goes_on_and_effects_wait(scene):
    lag = LaggingList(scene.folder / "lag")
    worker, lost = await lost_whole(scene, lag, early=True, user="user-1")
    later = await patiently(lambda: scene.start(id=f"{scene.name}-later", user="user-2"))
    await eventually(lambda: "list of workflows has caught up" in worker.output and scene.world.did("look")[1:])
    lag.flag.unlink()

    assert f"Another user's Mission, {lost.id}," in (await answer(later, "approval", "deny")).prompt
    assert ((await outcome(later)).status, scene.world.did("settle")) == ("completed", ["A-1"])
    assert (await lost.status()).user == "user-1"
    assert [line for line in worker.output.splitlines() if "lost a Mission's request" in line and lost.id in line]


@restorable
async def test_a_mission_that_one_shard_lists_late_is_recovered_then(scene):
    lag = LaggingList(scene.folder / "lag", shard=scene.name, looks_again_soon=True)
    _, lost = await lost_whole(scene, lag)
    stands = f"SELECT FROM perdure.comparisons c WHERE {STANDS}"
    await eventually(lambda: sql(scene.backups.url(), stands))
    lag.flag.unlink()
    await recovered(lost)
    assert [each.tool for each in (await outcome(lost)).effects] == ["settle"]


@restorable
async def test_a_key_is_not_used_again_though_one_shard_never_lists_its_mission(scene):
    _, lost = await lost_whole(scene, LaggingList(scene.folder / "lag", shard=scene.name))
    later = await patiently(lambda: scene.start(id=f"{scene.name}-later"))

    assert f"Mission {lost.id} already ran settle" in (await answer(later, "approval", "deny")).prompt
    assert ((await outcome(later)).status, scene.world.did("settle")) == ("completed", ["A-1"])


async def lost_unlisted(scene, *calls, **start):
    """A Mission for each call begins and ends in the gap, and no list ever shows it."""
    lag = LaggingList(scene.folder / "lag", shard=scene.name)
    await scene.worker(lag)
    await scene.backups.dump()
    lag.flag.touch()
    for number, call in enumerate(calls):
        scene.model.on("task", call, "Done")
        handle = await scene.start(id=f"{scene.name}-{number}", **start)
        await closed(scene.temporal.get_workflow_handle(handle.id))
        # The next Mission's use then goes into another run of the conversation's record.
        await asyncio.sleep(1.2)
    await scene.backups.restore()
    scene.model.on("task", calls[0], "Done")


@pytest.mark.parametrize("same", ["id", "conversation"])
@restorable
async def test_a_call_without_a_key_is_not_made_again_though_one_shard_never_lists_its_mission(scene, same):
    orders = ["A-1"] if same == "id" else ["A-1", "B-2"]
    start = {} if same == "id" else {"conversation": "chat"}
    await lost_unlisted(scene, *(Call("charge", order=order) for order in orders), **start)
    later = await patiently(lambda: scene.start(id=f"{scene.name}-{0 if same == 'id' else 'later'}", **start))

    await answer(later, "unknown_effect", "happened")
    assert ((await outcome(later)).status, scene.world.did("charge")) == ("completed", orders)


@restorable
async def test_an_idempotent_call_keeps_its_key_though_one_shard_never_lists_its_mission(scene):
    await lost_unlisted(scene, Call("label", order="A-1"), conversation="chat")
    later = await patiently(lambda: scene.start(id=f"{scene.name}-later", conversation="chat"))

    assert (await outcome(later)).status == "completed"
    first, second = scene.world.calls("label")
    assert first["key"] == second["key"]


@restorable
async def test_a_replaced_run_that_is_brought_back_is_replaced_again(scene):
    _, handle = await backed_up_before(scene, Call("charge", order="A-1"))
    await at_the_last_call(scene)
    replaced = (await scene.workflow.describe()).run_id
    last = (await reset_points(scene.workflow))[-1]
    await scene.backups.restore()
    await recovered(handle)
    await until(handle, lambda mission: mission.interactions)

    await reset_to(scene.temporal, scene.workflow.id, last, run_id=replaced)

    async def is_recovered_again():
        return len(await events(handle, "mission.recovered")) == 2

    await eventually(is_recovered_again)
    scene.world.release("last")
    await answer(handle, "unknown_effect", "happened")
    assert ((await outcome(handle)).status, scene.world.did("charge")) == ("completed", ["A-1"])


@restorable
async def test_steering_in_the_gap_still_holds(scene):
    _, handle = await backed_up_before(scene, Call("ship", order="A-1"))
    await answer(handle, "approval", "deny")
    await at_the_last_call(scene)
    await handle.guide("Leave order A-1 alone", by="support")
    await handle.pause()
    await scene.backups.restore()
    scene.world.release("last")
    await recovered(handle)

    await until(handle, lambda mission: mission.status == "paused")
    await patiently(handle.resume)
    assert "`guide` from support" in (await answer(handle, "question", "Ship nothing before Monday")).prompt
    await until(handle, lambda mission: [each for each in mission.interactions if each.kind == "approval"])
    assert "Ship nothing before Monday" in scene.model.received("task")[-1].text
    assert not scene.world.did("ship")


@restorable
async def test_a_revision_in_the_gap_is_asked_for_and_planned_for(scene):
    _, handle = await backed_up_before(scene, Call("ship", order="A-1"))
    await answer(handle, "approval", "deny")
    await at_the_last_call(scene)
    scene.model.on("plan", lambda request: request.hold() or {"tasks": []})
    await handle.revise_goal("Ship order A-2 instead")
    await scene.backups.restore()
    await recovered(handle)

    await answer(handle, "question", "A-2 is the one to ship")
    await eventually(lambda: any("A-2 is the one" in request.text for request in scene.model.received("plan")))
    assert not scene.world.did("ship")


@restorable
async def test_a_restore_that_lost_nothing_changes_nothing_and_each_later_one_is_noticed(scene):
    scene.model.on("task", Call("ship", order="A-1"), Call("look", order="last"), "Done")
    scene.world.hold("last")
    await scene.worker()
    handle = await scene.start()
    await until(handle, lambda mission: mission.interactions)
    await scene.backups.dump()
    await scene.backups.restore()
    await answer(handle, "approval", "approve")
    await at_the_last_call(scene)
    assert not await events(handle, "mission.recovered", "attempt.failed")

    await scene.backups.restore()
    scene.world.release("last")
    await recovered(handle)
    await until(handle, lambda mission: mission.interactions)
    # This one loses the recovery too.
    await scene.backups.restore()
    await recovered(handle)
    await answer(handle, "unknown_effect", "happened")
    mission = await outcome(handle)
    assert (mission.status, len(mission.effects), scene.world.did("ship")) == ("completed", 1, ["A-1"])
    assert [event.data["attempt"] for event in await events(handle, "task.started")] == [1, 3]


@restorable
async def test_rows_that_vanish_from_a_running_server_are_noticed_by_the_step_that_misses_them(scene):
    """As when a virtual machine is put back with its memory: nothing says that the server is another."""
    scene.model.on("task", Call("charge", order="A-1"), Call("look", order="last"), "Done")
    scene.world.hold("last")
    await scene.worker()
    handle = await scene.start()
    await at_the_last_call(scene)
    await sql(scene.backups.url(), "DELETE FROM perdure.missions")
    scene.world.release("last")
    await recovered(handle)

    mission = await outcome(handle)
    assert (mission.status, [each.tool for each in mission.effects]) == ("failed", ["charge"])


@restorable
async def test_a_text_that_is_lost_on_its_way_to_the_journal_is_noticed_there(scene):
    scene.model.on("task", Call("charge", order="A-1"), Call("ship", order="A-1"), "Done")
    await scene.worker(lose_the_first_question)
    handle = await scene.start()
    await recovered(handle)

    await answer(handle, "approval", "approve")
    assert (await outcome(handle)).status == "completed"
    assert (scene.world.did("charge"), scene.world.did("ship")) == (["A-1"], ["A-1"])
    assert [len(await events(handle, type)) for type in ("mission.recovered", "interaction.opened")] == [1, 1]


@restorable
async def test_a_result_that_is_lost_on_its_way_to_the_evaluator_is_made_again(scene):
    scene.model.on("task", Call("charge", order="A-1"), "Done")
    scene.model.on("evaluate", {"accepted": True})
    await scene.worker(lose_the_first_result)
    handle = await scene.start(plan=plan(task("pay", acceptance=["It is paid"])))
    await recovered(handle)
    assert ((await outcome(handle)).status, scene.world.did("charge")) == ("completed", ["A-1"])


@pytest.mark.guarantee(54)
@restorable
async def test_a_blob_store_that_is_older_names_what_it_lacks_and_repeats_nothing(scene):
    scene.model.on("task", Call("charge", order="A-1"), Call("ship", order="A-1"), "Done")
    worker = await scene.worker()
    scene.backups.copy_blobs("older")
    handle = await scene.start("Settle the order. " + "Much more. " * 7000)
    await until(handle, lambda mission: mission.interactions)
    await worker.kill()
    scene.backups.copy_blobs("newer")
    [asked] = (await handle.status()).interactions
    scene.backups.restore_blobs("older")
    worker = await scene.worker()
    await scene.workflow.signal("answer", {"interaction": asked.id, "answer": "approve"})
    await eventually(lambda: "will try again" in worker.output)
    assert "blob" in worker.output
    assert not scene.world.did("ship")

    await asyncio.to_thread(scene.backups.restore_blobs, "newer")
    assert (await outcome(handle)).status == "completed"
    assert (scene.world.did("charge"), scene.world.did("ship")) == (["A-1"], ["A-1"])
