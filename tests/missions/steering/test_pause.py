import pytest
from harness import eventually, plan, statuses, task, until
from phases import REPLIES, gate_in
from scenes import Bank, Gate, asked, at_rest, echo, ended, logged, refund, running, types

from perdure import App
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(14)


@pytest.mark.parametrize("phase", REPLIES)
async def test_the_call_under_way_finishes_and_no_other_starts_until_resume(model, client, phase):
    gate = gate_in(model, phase)
    async with running(client, cached=False) as handle:
        request = await gate.reached()
        await handle.pause(by="u-7")
        gate.open()
        paused = await at_rest(handle)
        assert (paused.status, paused.waiting_on.reason) == ("paused", "paused")
        assert model.requests[-1] is request
        await handle.resume()
        assert (await ended(handle)).answer == "the answer"
    assert [request.operation for request in model.requests] == list(REPLIES)


async def test_no_kind_of_tool_starts_in_any_task_while_paused(model, client):
    bank, gate = Bank(), Gate(lambda request: Call(request.task, order=request.task))
    kinds = {"once": {}, "idempotent": {"effect": "idempotent"}, "read": {"effect": "read"}}
    kinds["quick"] = {"effect": "read", "quick": True}
    app = App(tools=[bank.tool(name=name, **options) for name, options in kinds.items()])
    model.on("task", gate, echo).on("aggregate", "the answer")
    async with running(client, app, cached=False, plan=plan(*kinds)) as handle:
        await gate.reached(4)
        await handle.pause()
        gate.open()
        await logged(handle, "tool.called", 4)
        await at_rest(handle)
        assert (bank.orders, len(model.requests)) == ([], 4)
        await handle.resume()
        await ended(handle)
    assert sorted(bank.orders) == sorted(kinds)


async def test_a_tool_under_way_finishes_and_the_next_turn_waits(model, client):
    bank, gate = Bank(), Gate()
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[bank.tool(gate)])) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        paused = await at_rest(handle)
        assert ([effect.status for effect in paused.effects], len(model.received("task"))) == (["happened"], 1)
        await handle.resume()
        assert (await ended(handle)).answer == "receipt-1"


async def test_a_ready_task_does_not_start_while_paused(model, client):
    gate = Gate("result of a")
    model.on("task", gate, task="a").on("task", "result of b", task="b").on("aggregate", "the answer")
    async with running(client, plan=plan("a", task("b", "a"))) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        assert statuses(await at_rest(handle)) == {"a": "completed", "b": "pending"}
        await handle.resume()
        await ended(handle)


async def test_temporals_retry_of_a_model_call_waits_for_resume(model, client):
    gate = Gate(Failure(503))
    model.on("task", gate)
    async with running(client) as handle:
        await gate.reached()
        await handle.pause()
        model.on("task", "the answer")
        gate.open()
        await at_rest(handle)
        assert len(model.received("task")) == 1
        await handle.resume()
        assert (await ended(handle)).answer == "the answer"


@pytest.mark.guarantee(21)
async def test_the_retry_of_a_tool_waits_for_resume_and_keeps_its_key(model, client):
    bank, gate = Bank(), Gate(OSError("lost"))
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[bank.tool(gate, effect="idempotent")])) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        await at_rest(handle)
        assert bank.orders == ["A"]
        await handle.resume()
        assert (await ended(handle)).answer == "receipt-2"
    assert bank.keys[0] == bank.keys[1]


async def test_a_call_that_queued_for_its_tool_does_not_start_while_paused(model, client):
    bank, gate = Bank(), Gate()
    model.on("task", [refund("A"), refund("B")], echo)
    async with running(client, App(tools=[bank.tool(gate, max_concurrency=1)])) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        await at_rest(handle)
        assert len(bank.orders) == 1
        await handle.resume()
        await ended(handle)
    assert sorted(bank.orders) == ["A", "B"]


async def test_a_call_that_is_approved_while_paused_runs_after_resume(model, client):
    bank = Bank()
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[bank.tool(approval=True)]), cached=False) as handle:
        approval = await asked(handle)
        await handle.pause()
        await handle.answer(approval.id, "approve")
        await at_rest(handle)
        assert bank.orders == []
        await handle.resume()
        assert (await ended(handle)).answer == "receipt-1"


@pytest.mark.guarantee(16, 17)
async def test_guidance_and_a_revision_are_taken_while_paused_and_acted_on_after_resume(model, client):
    gate = Gate("result")
    model.on("task", gate).on("plan", plan("a")).on("aggregate", "the answer")
    async with running(client, cached=False, plan=plan("a")) as handle:
        await gate.reached()
        await handle.pause()
        await handle.guide("keep it short")
        await handle.revise_goal("only those from March")
        gate.open()
        await at_rest(handle)
        assert len(model.requests) == 1
        await handle.resume()
        assert (await ended(handle)).plan_version == 2
    for request in (model.received("task")[-1], model.received("plan")[-1]):
        assert "keep it short" in request.text
        assert "only those from March" in request.text


@pytest.mark.guarantee(12)
async def test_a_second_pause_and_a_needless_resume_are_reported_as_changing_nothing(model, client):
    gate = Gate("the answer")
    model.on("task", gate)
    async with running(client) as handle:
        receipts = [await send() for send in (handle.resume, handle.pause, handle.pause, handle.resume)]
        gate.open()
        await ended(handle)
    assert [receipt.status for receipt in receipts] == ["ignored", "applied", "ignored", "applied"]
    assert await types(handle, "mission.paused", "mission.resumed", "message.ignored") == [
        "message.ignored",
        "mission.paused",
        "message.ignored",
        "mission.resumed",
    ]


async def test_pausing_and_resuming_again_and_again_loses_no_wake_up_and_repeats_no_call(model, client):
    bank, last = Bank(), Gate("result")
    turns = [lambda request: refund(f"{request.task}-{request.turn}")] * 4
    model.on("task", *turns, last).on("aggregate", "the answer")
    async with running(client, App(tools=[bank.tool()]), plan=plan("a", "b", "c")) as handle:
        await eventually(lambda: model.requests)
        for _ in range(8):
            await handle.pause()
            await handle.resume()
        await until(handle, lambda mission: mission.status == "running")
        last.open()
        await ended(handle)
    assert sorted(bank.orders) == [f"{id}-{turn}" for id in "abc" for turn in (1, 2, 3, 4)]
    assert len(model.received("task")) == 15
