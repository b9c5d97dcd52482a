"""What a `once` call costs in Postgres and in Temporal, and what it does without the blob store."""

import asyncio
import json
from datetime import timedelta

import pytest
from harness import database, eventually, plain_temporal, plan, until
from scenes import REQUEST, Bank, Gate, at_rest, echo, ended, logged, refund, running, serving
from temporalio import activity

from perdure import App, Media, Unavailable, tool
from perdure.activities.effects import ledger, outcome
from perdure.adapters.blobs import Blobs
from perdure.adapters.postgres.driver.connection import PostgresConnection
from perdure.testing import Call


@pytest.fixture
def statements(monkeypatch):
    """Each round trip to Postgres that a tool call's step makes."""
    made, reply = [], PostgresConnection._reply

    def counted(self, answer, sql, *rest):
        if activity.in_activity() and activity.info().activity_type == "perdure.call_tool":
            made.append(sql)
        return reply(self, answer, sql, *rest)

    monkeypatch.setattr(PostgresConnection, "_reply", counted)
    # A call that a busy machine holds up would check its intent again.
    monkeypatch.setattr("perdure.activities.runtime.watermarks.SETTLING_SECONDS", 60)
    monkeypatch.setattr("perdure.activities.runtime.checks._HELD_UP_SECONDS", 60)
    return made


@pytest.mark.parametrize("key", [None, lambda order: order], ids=["plain", "keyed"])
async def test_a_once_call_takes_two_transactions(model, client, statements, key):
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[Bank().tool(key=key)])) as handle:
        assert (await ended(handle)).answer == "receipt-1"
    assert (statements.count("COMMIT"), len(statements)) == (2, 15), "\n".join(sql[:80] for sql in statements)


async def test_an_idempotent_call_with_an_undo_looks_for_earlier_effects_once(model, client, statements):
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[Bank().tool(effect="idempotent", undo=lambda order: None)])) as handle:
        assert (await ended(handle)).answer == "receipt-1"
    assert sum("related AS" in sql for sql in statements) == 1


async def test_a_key_is_looked_up_without_reading_other_effects(model, client, monkeypatch):
    looks, fetch = [], PostgresConnection.fetch

    def noted(self, sql, *values, **options):
        if "used_keys" in sql:
            looks.append((sql, values))
        return fetch(self, sql, *values, **options)

    def rows_read(node):
        own = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
        return own + sum(map(rows_read, node.get("Plans", ())))

    monkeypatch.setattr(PostgresConnection, "fetch", noted)
    model.on("task", refund("A"), echo)
    async with serving(app := App(tools=[Bank().tool(key=lambda order: order)])):
        await ended(await client.start(REQUEST, app=app))
    [(sql, values)] = looks
    async with database() as db:
        await db.execute(
            """INSERT INTO perdure.effects
                   (org, mission, lineage, task, attempt, tool, effect, arguments, identity, idempotency_key, status,
                    deadline, key_scope)
               SELECT org, mission, n, task, attempt, tool, effect, arguments, n, n, status, deadline, 'none'
               FROM perdure.effects, generate_series(1, 5000) n;
               ANALYZE perdure.effects"""
        )
        [explained] = json.loads(await db.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}", *values))
    assert rows_read(explained["Plan"]) < 200


@pytest.mark.guarantee(20)
async def test_a_wait_for_an_abandoned_call_is_one_timer_and_ends_when_that_call_does(model, client):
    bank, slow = Bank(), Gate()
    model.on("task", refund("A"), echo).on("aggregate", "the answer")
    async with running(client, App(tools=[bank.tool(slow, timeout=7200)]), plan=plan("a")) as first:
        await slow.reached()
        await first.cancel()
        handle = await first.retry()
        await logged(handle, "effect.replayed")
        mission = await at_rest(handle)
        slow.open()
        assert (await ended(handle)).tasks[0].result == "receipt-1"
    attempt = (await plain_temporal()).get_workflow_handle(f"{mission.org}/{mission.id}/a/{mission.tasks[0].attempts}")
    timers = [event.timer_started_event_attributes for event in (await attempt.fetch_history()).events]
    [seconds] = [timer.start_to_fire_timeout.seconds for timer in timers if timer.timer_id]
    assert seconds > 3600


@pytest.mark.guarantee(19)
@pytest.mark.parametrize("worker_stops", [False, True], ids=["waits", "worker-stops"])
async def test_the_outcome_is_recorded_while_the_blob_store_is_down(model, client, monkeypatch, worker_stops):
    runs, put, tasks = [], Blobs.put, []
    is_down = False

    @tool(effect="once")
    async def invoice(order: str) -> list[str | Media]:
        nonlocal is_down
        is_down = True
        runs.append(order)
        tasks.append(asyncio.current_task())
        return ["sent", Media(b"total: 100", name="invoice.txt")]

    async def refusing(self, org, content):
        if is_down:
            raise Unavailable("the blob store does not answer")
        return await put(self, org, content)

    monkeypatch.setattr(Blobs, "put", refusing)
    monkeypatch.setattr(outcome, "STORING_SECONDS", 0.2)
    model.on("task", Call("invoice", order="A"), echo)
    async with running(client, App(tools=[invoice])) as handle:
        mission = await until(handle, lambda mission: mission.waiting_on and "blob store" in mission.waiting_on.detail)
        assert [(effect.status, effect.note_kind) for effect in mission.effects] == [("happened", "unstored")]
        if worker_stops:
            # All that a dead worker leaves is the row, and its silence.
            tasks[0].cancel()
            await eventually(tasks[0].done)
            monkeypatch.setattr(ledger, "_STORER_SILENCE", timedelta(0))
        is_down = False
        mission = await ended(handle)
        assert ("sent" in mission.answer, "is lost" in mission.answer, runs) == (True, worker_stops, ["A"])
        if not worker_stops:
            [file] = await handle.artifacts()
            assert (await handle.read_artifact(file.name), mission.effects[0].note) == (b"total: 100", None)
