"""A user's workflow as a tool, on a plain Temporal worker of its own. The model is scripted."""

import base64
import json
import os
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from fault_scene import closed
from harness import endpoints, eventually, plain_temporal, plan, until
from pydantic import BaseModel, Field, SecretStr
from scenes import Gate, asked, at_rest, echo, ended, running, serving
from temporalio import workflow
from temporalio.client import Client as Temporal
from temporalio.contrib.pydantic import pydantic_data_converter
from warehouse import BATCH, Parcel, Shipping, Warehouse, ship, watcher_of

from perdure import Agent, App, Client, ToolContext, tool, workflow_tool
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(69)

SHIPPED = '{"shipped":"A-1"}'


@pytest.fixture
async def warehouse(model):
    async with Warehouse.open(await plain_temporal()) as warehouse:
        yield warehouse


async def ledger(handle):
    """Once no call is under way."""
    mission = await until(handle, lambda mission: all(each.status != "started" for each in mission.effects))
    return [(each.status, each.note_kind) for each in mission.effects]


@pytest.mark.parametrize("effect", ["read", "idempotent", "once"])
async def test_it_is_awaited_at_no_cost_through_a_continue_as_new(model, client, warehouse, effect):
    model.on("task", ship(), echo)
    async with running(client, App(tools=[warehouse.tool(effect)])) as handle:
        started = await warehouse.awaited_by(handle)
        await started.signal(Shipping.end, "continue")
        await eventually(lambda: has_continued(started))
        mission = await at_rest(handle)
        assert "Shipping" in mission.waiting_on.detail and not mission.needs_attention
        assert [each.status for each in mission.effects] == ([] if effect == "read" else ["started"])
        watched = (await watcher_of(warehouse.temporal, started).fetch_history()).events
        assert not any(event.HasField("timer_started_event_attributes") for event in watched)

        await started.signal(Shipping.end, "done")
        mission = await ended(handle)
    assert (mission.answer, warehouse.parcels) == (SHIPPED, [Parcel("A-1", UUID(BATCH))])
    assert [(each.status, each.result) for each in mission.effects] == (
        [] if effect == "read" else [("happened", SHIPPED)]
    )


async def has_continued(started):
    return (
        (await started.fetch_history()).events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    )


@pytest.mark.parametrize(
    ("how", "told"),
    [("fail", "failed (the van broke down)"), ("terminate", "was terminated (by hand)"), ("time out", "timed out")],
)
async def test_after_a_bad_end_the_agent_is_told_and_a_repeat_needs_approval(model, client, warehouse, how, told):
    model.on("task", ship(), ship(), echo)
    dispatch = warehouse.tool(execution_timeout=timedelta(seconds=1) if how == "time out" else None)
    async with running(client, App(tools=[dispatch])) as handle:
        if how != "time out":
            started = await warehouse.awaited_by(handle)
            await (started.signal(Shipping.end, how) if how == "fail" else started.terminate(reason="by hand"))
        await handle.answer((await asked(handle)).id, "deny")
        mission = await ended(handle)
    assert f"{told}. It may have done a part of its work" in mission.answer
    assert await ledger(handle) == [("failed", "unvouched")]


async def test_it_needs_its_approval_keeps_its_key_and_may_say_that_it_did_nothing(model, client, warehouse):
    model.on("task", ship(), ship(), ship(), echo)
    async with running(client, App(tools=[warehouse.tool(approval=True, key=lambda parcel: parcel.order)])) as handle:
        approval = None
        for starts, how in enumerate(["refuse", "done"], 1):
            approval = await asked(handle, besides=approval)
            assert len(warehouse.parcels) == starts - 1 and "already ran" not in approval.prompt
            await handle.answer(approval.id, "approve")
            await (await warehouse.awaited_by(handle, starts=starts)).signal(Shipping.end, how)
        mission = await ended(handle)
    assert "there is no such order" in mission.answer and "Already done" in mission.answer
    assert (await ledger(handle), len(warehouse.parcels)) == ([("failed", None), ("happened", None)], 2)


@pytest.mark.parametrize("effect", ["read", "once"])
async def test_it_is_cancelled_with_the_mission(model, client, warehouse, effect):
    model.on("task", ship(), echo)
    async with running(client, App(tools=[warehouse.tool(effect)])) as handle:
        started = await warehouse.awaited_by(handle)
        await handle.cancel()
        await ended(handle, "cancelled")
        assert (await closed(started)).name == "CANCELED"
        assert (await closed(watcher_of(warehouse.temporal, started))).name == "COMPLETED"
    assert await ledger(handle) == ([] if effect == "read" else [("failed", "unvouched")])


async def test_one_that_completes_despite_the_cancel_has_happened_and_is_undone(model, client, warehouse):
    recalled = []
    model.on("task", ship(despite_cancel=True), echo)
    async with running(client, App(tools=[warehouse.tool(undo=lambda result: recalled.append(result))])) as handle:
        await warehouse.awaited_by(handle)
        await handle.cancel(undo=True)
        await ended(handle, "cancelled")
    assert (await ledger(handle), recalled) == ([("undone", None)], [SHIPPED])


async def test_a_mission_that_is_terminated_cancels_it_with_no_worker_and_its_retry_learns_the_end(
    model, client, warehouse
):
    model.on("task", ship(despite_cancel=True), echo)
    app = App(tools=[warehouse.tool()])
    async with running(client, app) as handle:
        started = await warehouse.awaited_by(handle)
    await warehouse.temporal.get_workflow_handle(handle.id).terminate()
    assert (await handle.status()).status == "failed"
    assert await started.result() == {"shipped": "A-1"}
    async with serving(app):
        assert (await ended(await handle.retry())).answer == SHIPPED
    assert (await ledger(handle), len(warehouse.parcels)) == ([("happened", None)], 1)


async def test_it_is_cancelled_when_its_attempt_is_abandoned(model, client, warehouse):
    planning = Gate({"tasks": [{"id": "b", "instruction": "Do b"}]})
    model.on("task", ship(), echo, task="a").on("task", later := Gate("Done"), task="b").on("plan", planning)
    async with running(client, App(tools=[warehouse.tool()]), plan=plan("a")) as handle:
        started = await warehouse.awaited_by(handle)
        await handle.revise_goal("Do not ship it")
        planning.open()
        await later.reached()
        assert (await closed(started)).name == "CANCELED"
        assert (await ledger(handle), (await handle.status()).status) == ([("failed", "unvouched")], "running")


class Transfer(BaseModel):
    amount: Decimal
    due: datetime
    pin: SecretStr
    note: str = Field(default="", alias="Note")


@workflow.defn(name="transfer")
class Transferring:
    @workflow.run
    async def run(self, transfer: Transfer) -> Transfer:
        assert (transfer.pin.get_secret_value(), transfer.due) == ("s3cr3t-4711", datetime(2030, 1, 2, tzinfo=UTC))
        return transfer.model_copy(update={"amount": transfer.amount * 2})


@pytest.mark.parametrize("by", ["class", "name"])
async def test_arguments_and_results_cross_to_a_worker_without_perdures_key(model, monkeypatch, by):
    given = {"amount": "1.123456789012345678", "due": "2030-01-02T00:00:00Z", "pin": "s3cr3t-4711", "Note": "Grüße"}
    monkeypatch.setenv("PERDURE_ENCRYPTION_KEY", base64.b64encode(os.urandom(32)).decode())
    temporal = await Temporal.connect((await endpoints()).temporal_address, data_converter=pydantic_data_converter)

    async def clerk(ctx):
        return await ctx.call("transfer", **({"transfer": given} if by == "class" else given))

    async with Warehouse.open(temporal, Transferring) as warehouse, await Client.connect() as client:
        schema = {"type": "object", "properties": {name: {"type": "string"} for name in given}}
        options = {"workflow": Transferring} if by == "class" else {"workflow": "transfer", "parameters": schema}
        transfer = workflow_tool(task_queue=warehouse.queue, effect="once", **options)
        app = App(tools=[transfer], agents=[Agent("clerk", executor=clerk)])
        async with running(client, app, plan=plan({"id": "a", "instruction": "Pay", "agent": "clerk"})) as handle:
            model.on("aggregate", "Done")
            result = json.loads((await ended(handle)).tasks[0].result)
    assert (result["amount"], result.get("note") or result["Note"]) == ("2.246913578024691356", "Grüße")


async def test_a_secret_is_not_passed_to_a_parameter_that_was_not_declared_as_one(model, client, warehouse):
    @tool(effect="read")
    def card(ctx: ToolContext) -> str:
        return ctx.mark_secret("4111-1111-1111-1111")

    model.on("task", Call("card"), lambda request: ship(request.results[0]), echo)
    async with running(client, App(tools=[card, warehouse.tool()])) as handle:
        mission = await ended(handle)
    assert "Temporal would keep the secret" in mission.answer and not (mission.effects or warehouse.parcels)
