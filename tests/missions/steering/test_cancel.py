import asyncio

import pytest
from harness import events, eventually, plain_temporal, plan, statuses, task, until
from phases import REPLIES, gate_in
from scenes import REQUEST, Bank, Gate, asked, bare, echo, ended, logged, refund, running, serving, types
from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError

from perdure import App, Limits, Oversight, Refused
from perdure.testing import Call, Failure
from perdure.workflows.attempt import AttemptWorkflow

pytestmark = pytest.mark.guarantee(15)


@pytest.mark.parametrize("phase", REPLIES)
async def test_cancel_ends_the_mission_and_closes_the_models_connection_in_every_phase(model, client, phase):
    gate = gate_in(model, phase)
    async with running(client, cached=False) as handle:
        request = await gate.reached()
        receipt = await handle.cancel(by="u-7")
        mission = await ended(handle, "cancelled")
        await eventually(lambda: request.abandoned)
    assert receipt.status == "applied"
    assert mission.answer is None
    assert model.requests[-1] is request
    assert await logged(handle, "mission.cancelled") == [{"by": "u-7"}]


async def test_temporals_own_cancel_keeps_finished_work_and_closes_the_workflow_as_cancelled(model, client):
    gate = Gate("never")
    model.on("task", "result of a", task="a").on("task", gate, task="b")
    async with running(client, cached=False, plan=plan("a", task("b", "a"), task("c", "b"))) as handle:
        request, workflow = await gate.reached(), await bare(handle)
        await workflow.cancel()
        mission = await ended(handle, "cancelled")
        with pytest.raises(WorkflowFailureError):
            await workflow.result()
        await eventually(lambda: request.abandoned)
    assert statuses(mission) == {"a": "completed", "b": "cancelled", "c": "cancelled"}
    assert mission.tasks[0].result == "result of a"
    assert (await workflow.describe()).status == WorkflowExecutionStatus.CANCELED


async def test_an_attempt_heeds_a_cancel_that_crosses_its_report_that_it_waits(model, client, monkeypatch):
    loop, temporal, report = asyncio.get_running_loop(), await plain_temporal(), AttemptWorkflow._report
    crossed = asyncio.Queue()

    async def cancel(id):
        await (attempt := temporal.get_workflow_handle(id)).cancel()
        crossed.put_nowait(attempt)

    async def report_as_a_cancel_comes(self, news):
        asyncio.run_coroutine_threadsafe(cancel(self.key.workflow_id), loop).result()
        monkeypatch.setattr(AttemptWorkflow, "_report", report)
        await report(self, news)

    monkeypatch.setattr(AttemptWorkflow, "_report", report_as_a_cancel_comes)
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[Bank().tool(approval=True)]), plan=plan("a")) as handle:
        attempt = await asyncio.wait_for(crossed.get(), 30)
        with pytest.raises(WorkflowFailureError):
            await asyncio.wait_for(attempt.result(), 20)
        await handle.cancel()
    assert (await attempt.describe()).status == WorkflowExecutionStatus.CANCELED


@pytest.mark.parametrize("way", ["signal", "temporal"])
async def test_a_cancel_before_admission_costs_no_model_call(model, client, way):
    handle = await client.start(REQUEST)
    await (handle if way == "signal" else await bare(handle)).cancel()
    async with serving():
        await ended(handle, "cancelled")
    assert model.requests == []


@pytest.mark.parametrize("way", ["signal", "temporal"])
async def test_cancel_works_while_paused(model, client, way):
    gate = Gate("never")
    model.on("task", gate)
    async with running(client, cached=False) as handle:
        await gate.reached()
        await handle.pause()
        await (handle if way == "signal" else await bare(handle)).cancel()
        mission = await ended(handle, "cancelled")
    assert statuses(mission) == {"answer": "cancelled"}


@pytest.mark.parametrize("kind", ["clarification", "question", "approval", "unknown_effect", "plan", "budget"])
async def test_cancel_works_while_waiting_and_withdraws_the_interaction(model, client, kind):
    bank = Bank()
    app = App(
        tools=[bank.tool(OSError("lost"), approval=kind == "approval")],
        oversight=Oversight(approve_plans=kind == "plan"),
        limits=Limits(max_model_calls=1 if kind == "budget" else None),
    )
    model.on("task", Call("ask_user", question="Which?") if kind == "question" else refund("A"))
    if kind == "clarification":
        model.on("route", {"route": "clarify", "questions": ["Which?"]})
    async with running(client, app, cached=False, plan=plan("a") if kind == "plan" else None) as handle:
        interaction = await asked(handle)
        await handle.cancel()
        mission = await ended(handle, "cancelled")
        with pytest.raises(Refused, match="no longer needs an answer"):
            await handle.answer(interaction.id, (*interaction.options, "March")[0])
    assert interaction.kind == kind.replace("clarification", "question")
    assert (mission.interactions, mission.needs_attention, mission.waiting_on) == ((), False, None)
    assert bank.orders == (["A"] if kind == "unknown_effect" else [])


async def test_cancel_works_while_a_model_call_is_being_retried(model, client):
    model.on("task", Failure(503))
    async with running(client) as handle:
        await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "retry")
        await handle.cancel()
        await ended(handle, "cancelled")


async def test_cancel_does_not_wait_for_the_classifier(model, client):
    classifier = Gate({"kind": "status"})
    model.on("task", Gate("never")).on("classify", classifier)
    async with running(client) as handle:
        saying = asyncio.create_task(handle.say("how is it going?"))
        request = await classifier.reached()
        await handle.cancel()
        await ended(handle, "cancelled")
        await eventually(lambda: request.abandoned)
        assert (await saying).status == "applied"


@pytest.mark.parametrize("way", ["signal", "temporal"])
async def test_a_cancel_that_arrives_with_the_answer_beats_it(model, client, way):
    async def aggregator(ctx):
        workflow = await bare(client.handle(ctx.mission))
        await (workflow.signal("cancel") if way == "signal" else workflow.cancel())
        return "the answer"

    model.on("task", "result of a")
    async with running(client, App(aggregator=aggregator), cached=False, plan=plan("a")) as handle:
        mission = await ended(handle, "cancelled")
    assert mission.answer is None
    assert await types(handle, "mission.completed", "mission.cancelled") == ["mission.cancelled"]


@pytest.mark.guarantee(12)
async def test_the_receipt_of_a_cancel_that_races_the_end_tells_who_won(model, client):
    gates = {f"race-{number}": Gate("the answer") for number in range(8)}
    model.on("task", lambda request: gates[request.mission](request))

    async def race(number, id):
        handle = await client.start(REQUEST, id=id)
        await gates[id].reached()
        gates[id].open()
        # Not a wait for anything: it spreads the cancels over the moments around the last commit.
        await asyncio.sleep(number * 0.04)
        receipt = await handle.cancel()
        status = "cancelled" if receipt.status == "applied" else "completed"
        mission = await ended(handle, status)
        assert receipt.status in ("applied", "late", "ignored")
        assert await types(handle, "mission.completed", "mission.cancelled") == [f"mission.{status}"]
        assert (mission.answer is None) == (status == "cancelled")

    async with serving():
        await asyncio.gather(*(race(number, id) for number, id in enumerate(gates)))


async def test_cancel_changes_nothing_on_a_finished_mission(model, client):
    undone = []
    model.on("task", refund("A"), echo)
    async with running(client, App(tools=[Bank().tool(undo=lambda order: undone.append(order))])) as handle:
        before, log = await ended(handle), await events(handle)
        receipts = [await handle.cancel(), await handle.cancel(undo=True)]
        assert [receipt.status for receipt in receipts] == ["ignored", "ignored"]
        assert (await handle.status(), await events(handle), undone) == (before, log, [])


@pytest.mark.guarantee(19)
async def test_a_once_call_under_way_is_told_to_stop_and_its_outcome_is_still_recorded(model, client):
    bank, gate = Bank(), Gate()
    model.on("task", refund("A"), refund("B"), echo)
    async with running(client, App(tools=[bank.tool(gate)])) as handle:
        ctx = await gate.reached()
        await handle.cancel()
        await ended(handle, "cancelled")
        await eventually(ctx.stopping.is_set)
        gate.open()
        mission = await until(handle, lambda mission: mission.effects[0].status == "happened")
    assert (mission.status, mission.effects[0].result, bank.orders) == ("cancelled", "receipt-1", ["A"])
