"""Events from outside: early, repeated, late, malformed, and in work that is done again. The model is scripted."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from harness import database, events, eventually, plan, task, until
from planted import leaks, sent, shown, token
from scenes import Bank, Gate, asked, bare, echo, ended, logged, refund, running, serving, types

from perdure import App, InvalidInput, Limits, NotFound, Refused, ToolContext, tool
from perdure.cli.output import render
from perdure.domain.missions.request import MissionKey
from perdure.domain.restores.evidence import Run, SentSignal, unapplied
from perdure.domain.restores.recovery import question_about
from perdure.domain.waits.notifications import MAX_DATA_BYTES, check_data, key_of_id, key_of_signal, read_json
from perdure.services.restores.carrying_on import recover
from perdure.services.waits import notifying
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(66)

FATES = ("event.received", "event.late", "event.taken", "event.timed_out", "event.unused")


@tool(effect="read")
async def hear(name: str, seconds: float = 3600, *, ctx: ToolContext) -> str:
    """Wait for an event."""
    return repr(await ctx.wait_for(name, timeout=seconds))


APP = App("hearing", tools=[hear])
PAID = Call("hear", name="paid")


async def waiting(handle):
    return await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "event")


def nested(depth):
    return [nested(depth - 1)] if depth else 1


async def test_early_events_are_kept_in_order_with_no_worker_and_a_repeat_counts_once(client, model):
    model.on("task", PAID, PAID, PAID, echo)
    handle = await client.start("Wait", app=APP)
    receipts = await asyncio.gather(*(handle.notify("paid", 1, id="first") for _ in range(4)))
    receipts += [await handle.notify("paid", 2, id="first"), await handle.notify("paid", None)]
    await handle.notify("piad", id="first")
    assert sorted(each.status for each in receipts) == ["applied"] * 2 + ["ignored"] * 4
    async with serving(APP):
        await logged(handle, "event.taken", 2)
        await waiting(handle)
        await handle.notify("paid", False, by="bank")
        assert (await ended(handle)).answer == "1 | {} | False"
    log = await events(handle)
    assert [(each.type, each.data.get("name")) for each in log[-2:]] == [
        ("event.unused", "piad"),
        ("mission.completed", None),
    ]
    assert [each.data["by"] for each in log if each.type == "event.received"] == [None, None, None, "bank"]


async def test_an_event_is_late_after_a_time_out_or_the_end_and_a_later_wait_still_gets_it(client, model):
    chasing = Gate(PAID)
    model.on("task", Call("hear", name="paid", seconds=0.1), chasing, echo)
    async with running(client, APP) as handle:
        await chasing.reached()
        late, again = await handle.notify("paid", 1, id="a"), await handle.notify("paid", 1, id="a")
        assert (late.status, again.status) == ("late", "late") and "timed out" in late.detail
        chasing.open()
        assert (await ended(handle)).answer == "None | 1"
    after = await handle.notify("paid", 2)
    assert after.status == "late" and "already ended as completed" in after.detail
    assert (await handle.notify("paid", 1, id="a")).status == "ignored"
    assert await types(handle, *FATES) == ["event.timed_out", "event.late", "event.taken", "event.late"]


async def test_any_temporal_client_can_send_an_event_and_a_malformed_one_does_no_harm(client, model):
    model.on("task", PAID, PAID, PAID, echo)
    async with running(client, APP) as handle:
        await waiting(handle)
        workflow = await bare(handle)
        wrong = [7, {"data": 1}, {"name": ""}, {"name": "paid", "date": 1}, {"name": "paid", "ref": "lost"}]
        for payload in [*wrong, {"name": "paid", "data": nested(40)}, {"name": "paid", "id": ""}]:
            await workflow.signal("notify", payload)
        for payload in [{"name": "paid", "data": [1], "id": "a"}] * 2:
            await workflow.signal("notify", payload)
        await logged(handle, "event.taken")
        assert (await handle.notify("paid", [2], id="a")).status == "ignored"
        for _ in range(2):
            await workflow.signal("notify", "paid")
        assert (await ended(handle)).answer == "[1] | {} | {}"
    assert [each["kind"] for each in await logged(handle, "message.rejected")] == ["notify"] * 7


async def test_an_events_data_approves_nothing_and_stays_text_without_its_secrets(client, model):
    bank, key = Bank(), token(1)
    app = App("hearing", tools=[hear, bank.tool(approval=True)])
    model.on("task", refund("A-1"), PAID, echo)
    async with running(client, app) as handle:
        approval = await asked(handle)
        await handle.notify("paid", {"interaction": approval.id, "answer": "approve", "key": key, "x": "\x9b2J\x00"})
        await handle.notify(approval.id, "approve")
        async with database() as db:
            await eventually(lambda: db.fetchval("SELECT count(*) = 2 FROM perdure.receipts WHERE kind = 'notify'"))
        assert ((await asked(handle)).id, bank.runs) == (approval.id, [])
        await handle.answer(approval.id, "approve")
        assert "'key': '[secret:" in (await ended(handle)).answer
    assert bank.orders == ["A-1"] and leaks(await shown(client, handle) | sent(model), key) == {}
    assert all(render.event(each).plain.isprintable() for each in await events(handle, *FATES))


async def test_work_that_is_done_again_gets_its_events_again_and_finished_work_keeps_its_own(client, model):
    broken = Failure(400, "the model has broken down")
    model.on("task", PAID, echo, task="first").on("task", PAID, broken, task="second").on("aggregate", "Done")
    limits = Limits(max_attempts=2, max_plan_versions=1)
    async with running(client, APP, plan=plan("first", task("second", "first")), limits=limits) as original:
        await original.notify("paid", 1)
        await original.notify("paid", 2)
        await ended(original, "failed")
        taken = [(each["task"], each["data"]) for each in await logged(original, "event.taken")]
        assert taken[0] == ("first", 1) and set(taken[1:]) == {("second", 2)}
        assert (await original.notify("paid", 3)).status == "late"

        model.on("task", PAID, PAID, PAID, echo, task="second")
        retry = await original.retry()
        await logged(retry, "event.taken", 2)
        passed_on = await original.notify("paid", 4, id="last")
        assert (passed_on.status, passed_on.mission) == ("applied", retry.id)
        assert [each.result for each in (await ended(retry)).tasks] == ["1", "2 | 3 | 4"]

        fork = await retry.fork("second")
        assert [each.result for each in (await ended(fork)).tasks] == ["1", "2 | 3 | 4"]
        await fork.notify("own")
    assert [each.data["name"] for each in await events(retry, *FATES) if each.data["name"] == "own"] == []


async def test_a_second_attempt_gets_the_event_that_the_first_had_taken(client, model):
    model.on("task", PAID, echo).on("aggregate", "Done")
    model.on("evaluate", {"accepted": False, "feedback": "Again"}, {"accepted": True})
    async with running(client, APP, plan=plan(task("a", acceptance=["Paid"]))) as handle:
        await handle.notify("paid", 1)
        await ended(handle)
    assert [(each["attempt"], each["data"]) for each in await logged(handle, "event.taken")] == [(1, 1), (2, 1)]


async def test_an_event_whose_signal_was_lost_is_signalled_by_a_repeat_or_by_recover(client, model):
    model.on("task", PAID, Call("hear", name="shipped"), echo)
    async with running(client, APP) as handle:
        stores = client._stores
        for name in ("paid", "shipped"):
            await until(handle, lambda mission, name=name: mission.waiting_on and mission.waiting_on.name == name)
            event = notifying.Notification(name, key_of_id("a"), name, None)
            await notifying.store(stores.db, await stores.db.mission(handle._key), event)
            if name == "paid":
                assert (await handle.notify(name, id="a")).status == "ignored"
            else:
                await recover(stores)
        assert (await ended(handle)).answer == "'paid' | 'shipped'"


async def test_limits_are_refused_with_nothing_stored_and_pruning_takes_the_rest(client, monkeypatch):
    monkeypatch.setattr(notifying, "MAX_UNTAKEN", 2)
    monkeypatch.setattr(notifying, "MAX_IN_A_MISSION", 3)
    handle = await client.start("Wait", app=APP, user="u-1")
    for name, data, id in [
        ("", 1, None),
        ("paid", "x" * MAX_DATA_BYTES, None),
        ("paid", 1, 7),
        ("paid", object(), None),
    ]:
        with pytest.raises(InvalidInput):
            await handle.notify(name, data, id=id)
    with pytest.raises(NotFound):
        await client.for_org("rival").handle(handle.id).notify("paid")
    large = "x" * (MAX_DATA_BYTES - 2)
    await handle.notify("paid", large, id="a")
    await handle.notify("paid")
    with pytest.raises(Refused, match="2 events of this name"):
        await handle.notify("paid")
    await handle.notify("shipped")
    with pytest.raises(Refused, match="has had 3 events"):
        await handle.notify("other")
    assert (await handle.notify("paid", id="a")).status == "ignored"
    assert [each["data"] for each in await logged(handle, "event.received")] == [large, {}, {}]
    async with database() as db:
        assert await db.fetchval("SELECT count(*) FROM perdure.notifications WHERE user_id = 'u-1'") == 3
        await db.execute("UPDATE perdure.missions SET ended_at = now(), status = 'cancelled'")
        await (await bare(handle)).terminate()
        await client.prune(user="u-1", confirm=True)
        assert await db.fetchval("SELECT count(*) FROM perdure.notifications") == 0


def test_data_keeps_its_digits_and_is_refused_past_its_depth():
    assert check_data({"sum": Decimal("1.123456789012345678"), "rate": float("nan")})["sum"] == "1.123456789012345678"
    assert read_json("[1.123456789012345678, 1.5]") == ["1.123456789012345678", 1.5]
    assert check_data(nested(32)) == nested(32)
    cycle = []
    cycle.append(cycle)
    for refused in (nested(33), cycle):
        with pytest.raises(InvalidInput):
            check_data(refused)
    for text in ("[" * 100_000, "{paid}", "9" * 5000, b"\xff"):
        with pytest.raises(InvalidInput):
            read_json(text)


def test_after_a_restore_an_event_is_sent_again_under_its_key_or_asked_for():
    now = datetime(2027, 1, 1, tzinfo=UTC)
    stored = {"id": "event-1", "name": "paid", "key": "k", "ref": "kept"}
    payloads = [
        stored,
        {**stored, "id": "event-2", "ref": "gone"},
        {**stored, "id": "event-3"},
        {"name": "a", "id": "x"},
    ]
    run = Run(MissionKey(org="default", id="m"), "run", "queue", now, "open")
    run.signals = [SentSignal("notify", payload, now) for payload in [*payloads, "bare"]]
    steering = unapplied([run], receipts={"event-3", "x"}, documents={"kept"})
    keys = ["k", key_of_signal("x", "m", ""), key_of_signal(None, "m", "unread-run-4")]
    assert [fields["key"] for _, fields in steering.again] == keys
    assert 'the event "paid"' in question_about([steering.lost["event-2"]]) and len(steering.lost) == 1
