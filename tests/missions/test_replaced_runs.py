"""Just after a recovery, when the run that it replaced may still have steps under way. The model is scripted."""

import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest
from harness import database, events, eventually, plain_temporal, plan, reset_points, reset_to, until, worker
from temporalio.testing import ActivityEnvironment

from perdure import App, Refused, Unavailable
from perdure.activities.runtime import definition
from perdure.activities.runtime.watermarks import was_replaced, with_watermark
from perdure.adapters.postgres import documents, journal
from perdure.adapters.postgres.database import LostText
from perdure.adapters.postgres.restores import comparisons, progress
from perdure.domain.interactions.answers import Ask
from perdure.domain.missions.changes import Asked, GoalRestated
from perdure.domain.payloads.mission import Fatal
from perdure.testing import Call


async def recovered_until(handle, time):
    async with database() as connection:
        await connection.execute(f"UPDATE perdure.missions SET recovered_until = {time} WHERE id = $1", handle.id)


async def test_a_run_from_before_a_recovery_adds_nothing_to_the_journal(model, client, monkeypatch):
    retry, errors = definition._retry, []
    monkeypatch.setattr(definition, "_retry", lambda step, error: errors.append(error) or retry(step, error))
    model.on("route", {"route": "clarify", "questions": ["Which?"]})
    async with worker(App("shop")):
        handle = await client.start("Go", app="shop")
        await handle.wait()
        await recovered_until(handle, "now()")
        await (await plain_temporal()).get_workflow_handle(handle.id).signal("pause")
        await eventually(lambda: any(isinstance(error, Refused) for error in errors))
        assert await events(handle, "mission.paused") == []

        await recovered_until(handle, "created_at - interval '1 second'")
        await until(handle, lambda mission: mission.status == "paused")


async def test_only_a_recovered_missions_earlier_run_counts_as_replaced(model, client):
    def as_a_step_of(run_id):
        step = ActivityEnvironment()
        step.info = replace(step.info, workflow_id=handle.id, workflow_run_id=run_id)
        return step.run(was_replaced, client._stores)

    handle = await client.start("Go", app="shop")
    current = (await (await plain_temporal()).get_workflow_handle(handle.id).describe()).run_id
    assert not await as_a_step_of("an earlier run")
    await recovered_until(handle, "now()")
    assert [await as_a_step_of(run) for run in ("an earlier run", current)] == [True, False]


@pytest.mark.guarantee(53)
@pytest.mark.parametrize("workflow", ["{}", "default/{}/ask/1"])
async def test_a_mission_whose_workflow_was_reset_in_a_gap_waits_for_the_whole_comparison(model, client, workflow):
    """Only Temporal's list leads to the run before the reset, which may have got further."""
    model.on("task", Call("ask_user", question="Which?"))
    async with worker(App("shop")):
        handle = await client.start("Go", app="shop", plan=plan("ask"))
        await handle.wait()
    temporal, row = await plain_temporal(), await client._stores.db.mission(handle._key)
    async with client._stores.guard._comparison() as comparison:
        # The gap begins after the first runs did.
        whole_until = row.now + comparisons.MARGIN
        assert await comparison.is_whole_without_list(row, whole_until)
        id = workflow.format(handle.id)
        await reset_to(temporal, id, (await reset_points(temporal.get_workflow_handle(id)))[0])
        assert not await comparison.is_whole_without_list(row, whole_until)
        assert await comparison.is_whole_without_list(row, row.now + timedelta(days=1))


async def test_a_question_from_before_admission_is_to_be_answered_later(model, client):
    handle = await client.start("Go", app="shop")
    async with client._stores.db.locked(handle._key) as tx:
        await journal.append(tx, [Asked(ask=Ask(id="lost", kind="question", headline="What?"), at=tx.mission.now)])
    with pytest.raises(Unavailable, match="answer again"):
        await handle.answer("lost", "Nothing")


async def test_a_step_that_outlives_a_restore_stores_its_texts_again(model, client):
    handle, db = await client.start("Go", app="shop"), client._stores.db
    token = progress.current.set(step := progress.StepProgress(handle._key, "a deployment"))
    try:
        row = await db.mission(handle._key)
        ref = await documents.put(db, row, "the reason")
        async with database() as connection:
            await connection.execute("DELETE FROM perdure.documents WHERE hash = $1", ref)
        step.incarnation = "the one before the restore"
        async with db.locked(handle._key):
            pass
    finally:
        progress.current.reset(token)
    assert await documents.get(db, row, ref) == "the reason"


@pytest.mark.guarantee(53)
async def test_a_steps_watermark_names_the_texts_in_its_result(model, client):
    handle, stores, refs = await client.start("Go", app="shop"), client._stores, []

    async def step():
        row = await stores.db.mission(handle._key)
        refs.extend(await documents.put_all(stores.db, row, ["the cause", "another text", "the last"]))
        return Fatal(cause=refs[0])

    environment = ActivityEnvironment()
    environment.info = replace(environment.info, workflow_type="Mission", workflow_id=handle.id)
    mark = (await asyncio.create_task(environment.run(with_watermark, stores, step)))["watermark"]
    assert (mark["named"], mark["document"]) == (refs[:1], refs[2])


@pytest.mark.guarantee(53)
async def test_no_event_refers_to_a_text_that_postgres_lacks(model, client):
    handle = await client.start("Go", app="shop")
    with pytest.raises(LostText):
        async with client._stores.db.locked(handle._key) as tx:
            await journal.append(tx, [GoalRestated(text="0" * 64)])
    assert ((await client._stores.db.mission(handle._key)).step, await events(handle)) == (0, [])


async def test_a_retry_of_a_mission_that_lacks_a_text_fails_and_is_not_recovered_without_end(model, client):
    model.on("task", Call("ask_user", question="Which?"))
    async with worker(App("shop")):
        handle = await client.start("Go", app="shop", plan=plan({"id": "first", "instruction": "Soon lost"}))
        await handle.wait()
        await handle.cancel()
        await handle.result()
        async with database() as connection:
            await connection.execute('DELETE FROM perdure.documents WHERE body LIKE \'{"id":"first"%Soon lost%\'')
        retry = await handle.retry()
        assert "start that request again" in (await retry.result()).error
        assert await events(retry, "mission.recovered") == []


@pytest.mark.parametrize("is_over", [False, True])
async def test_a_message_that_meets_a_recovery_is_not_refused(model, client, monkeypatch, is_over):
    """The recovery closes the workflow after the sender has read the Mission's row, and before the signal."""
    handle, temporal = await client.start("Go", app="shop"), client._stores.temporal
    signal = temporal.signal

    async def closed(*_):
        monkeypatch.setattr(temporal, "signal", signal)
        async with database() as connection:
            change = "chain = 'the next'" if is_over else "recovering = true"
            await connection.execute(f"UPDATE perdure.missions SET {change} WHERE id = $1", handle.id)
        return False

    monkeypatch.setattr(temporal, "signal", closed)
    if is_over:
        assert (await handle.pause()).status == "queued"
    else:
        with pytest.raises(Unavailable, match="being recovered: try again"):
            await handle.pause()
