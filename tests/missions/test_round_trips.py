"""What a Mission spares itself, without changing what it does. The model is scripted."""

from harness import database, eventually, plain_temporal, plan, statuses, task, worker

from perdure.domain.missions.changes import Entry, GoalRestated


async def test_a_direct_mission_takes_two_commits_and_no_replay(model, client):
    model.on("task", "Done")
    async with worker():
        handle = await client.start("Say that it is done")
        workflow = (await plain_temporal()).get_workflow_handle(handle.id)
        assert (await workflow.result())["status"] == "completed"

    history = (await workflow.fetch_history()).events
    assert not [event for event in history if event.HasField("workflow_task_failed_event_attributes")]
    async with database() as db:
        assert await db.fetchval("SELECT step FROM perdure.missions WHERE id = $1", handle.id) == 2


async def test_a_reader_keeps_up_with_a_long_journal_also_after_a_restore(model, client):
    async with worker():
        model.on("task", lambda request: request.hold() or "Too late")
        handle = await client.start("Wait", plan=plan("a", task("b", "a")))
        await eventually(lambda: model.received("task"))
        for _ in range(12):
            await handle.pause()
            assert (await handle.status()).waiting_on.reason == "paused"
            await handle.resume()
        assert statuses(await handle.status()) == {"a": "running", "b": "pending"}
        await handle.cancel()
        assert statuses(await handle.result()) == {"a": "cancelled", "b": "cancelled"}

    async with database() as db:
        step, asked = await db.fetchrow("SELECT step, asked FROM perdure.missions WHERE id = $1", handle.id)
        other = Entry(changes=(GoalRestated(text=asked),)).model_dump_json()
        sql = "UPDATE perdure.journal SET entry = $3 WHERE mission = $1 AND step = $2"
        await db.execute(sql, handle.id, step - 1, other)
    assert statuses(await handle.status()) == {"a": "running", "b": "pending"}
