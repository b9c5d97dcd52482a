"""A user's workflow as a tool, on a plain Temporal worker of its own. The model is scripted."""

import asyncio
import base64
import json
import os
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from uuid import UUID

import pytest
from fault_scene import closed
from harness import endpoints, eventually, plain_temporal, plan, until
from pydantic import BaseModel, Field, SecretStr
from scenes import Gate, asked, at_rest, echo, ended, running, serving
from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.client import Client as Temporal
from temporalio.common import RawValue
from temporalio.contrib.pydantic import pydantic_data_converter
from warehouse import BATCH, Parcel, Shipping, Warehouse, ship, watcher_of

from perdure import Agent, App, Client, ToolContext, tool, workflow_tool
from perdure.services.missions import waiting_on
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


async def test_it_is_awaited_at_no_cost_through_a_continue_as_new(model, client, warehouse):
    effects = ["read", "idempotent", "once"]
    tools = [workflow_tool(Shipping, name=each, task_queue=warehouse.queue, effect=each) for each in effects]
    parcel = {"order": "A-1", "batch": BATCH}
    model.on("task", *(Call(each, parcel=parcel) for each in effects), echo)
    async with running(client, App(tools=tools)) as handle:
        for starts, statuses in enumerate([[], ["started"], ["happened", "started"]], 1):
            started = await warehouse.awaited_by(handle, starts=starts)
            await started.signal(Shipping.end, "continue")
            await eventually(partial(has_continued, started))
            mission = await at_rest(handle)
            assert "Shipping" in mission.waiting_on.detail and not mission.needs_attention
            assert [each.status for each in mission.effects] == statuses
            watched = (await watcher_of(warehouse.temporal, started).fetch_history()).events
            assert not any(event.HasField("timer_started_event_attributes") for event in watched)
            await started.signal(Shipping.end, "done")
        mission = await ended(handle)
    assert (mission.answer, warehouse.parcels) == (" | ".join([SHIPPED] * 3), [Parcel("A-1", UUID(BATCH))] * 3)
    assert [(each.status, each.result) for each in mission.effects] == [("happened", SHIPPED)] * 2


async def has_continued(started):
    return (
        (await started.fetch_history()).events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    )


async def test_after_a_bad_end_the_agent_is_told_and_a_repeat_needs_approval(model, client, warehouse):
    def call(request):
        return Call("brief" if "Hurry" in request.text else "dispatch", parcel={"order": "A-1", "batch": BATCH})

    model.on("task", call, call, echo)
    second = timedelta(seconds=1)
    brief = workflow_tool(Shipping, name="brief", task_queue="nobody", effect="once", execution_timeout=second)
    app = App(tools=[warehouse.tool(), brief])

    async def check(request, told, end=None):
        handle = await client.start(request, app=app)
        if end:
            await end(await warehouse.awaited_by(handle, starts=2))
        await handle.answer((await asked(handle)).id, "deny")
        assert f"{told}. It may have done a part of its work" in (await ended(handle)).answer
        assert await ledger(handle) == [("failed", "unvouched")]

    async with serving(app):
        await asyncio.gather(
            check("Ship it", "failed (the van broke down)", lambda started: started.signal(Shipping.end, "fail")),
            check("Ship it", "was terminated (by hand)", lambda started: started.terminate(reason="by hand")),
            check("Hurry", "timed out"),
        )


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


async def test_arguments_and_results_cross_to_a_worker_without_perdures_key(model, monkeypatch):
    given = {"amount": "1.123456789012345678", "due": "2030-01-02T00:00:00Z", "pin": "s3cr3t-4711", "Note": "Grüße"}
    monkeypatch.setenv("PERDURE_ENCRYPTION_KEY", base64.b64encode(os.urandom(32)).decode())
    temporal = await Temporal.connect((await endpoints()).temporal_address, data_converter=pydantic_data_converter)

    async def clerk(ctx):
        # In this order, since the class makes the PIN a secret, which the schema does not declare.
        results = [await ctx.call("by_name", **given), await ctx.call("by_class", transfer=given)]
        return json.dumps([json.loads(each) for each in results])

    async with Warehouse.open(temporal, Transferring) as warehouse, await Client.connect() as client:
        schema = {"type": "object", "properties": {name: {"type": "string"} for name in given}}
        transfer = partial(workflow_tool, task_queue=warehouse.queue, effect="once")
        tools = [transfer(Transferring, name="by_class"), transfer("transfer", name="by_name", parameters=schema)]
        app = App(tools=tools, agents=[Agent("clerk", executor=clerk)])
        async with running(client, app, plan=plan({"id": "a", "instruction": "Pay", "agent": "clerk"})) as handle:
            model.on("aggregate", "Done")
            results = json.loads((await ended(handle)).tasks[0].result)
    found = [(result["amount"], result.get("note") or result["Note"]) for result in results]
    assert found == [("2.246913578024691356", "Grüße")] * 2


@workflow.defn
class Balance:
    @workflow.run
    async def run(self) -> RawValue:
        """As an SDK whose language has decimal numbers writes them."""
        return RawValue(Payload(metadata={"encoding": b"json/plain"}, data=b"[12345678901234567.89, 0.5]"))


async def test_a_result_keeps_every_digit(model, client):
    model.on("task", Call("Balance"), echo)
    async with Warehouse.open(await plain_temporal(), Balance) as warehouse:
        app = App(tools=[workflow_tool(Balance, task_queue=warehouse.queue, effect="read")])
        async with running(client, app) as handle:
            assert (await ended(handle)).answer == '["12345678901234567.89",0.5]'


@workflow.defn
class Faulty:
    @workflow.run
    async def run(self) -> None:
        raise KeyError("a bug")


async def test_the_mission_says_if_the_workflow_has_no_worker_or_its_code_fails(model, client, monkeypatch):
    monkeypatch.setattr(waiting_on, "_LONG_QUEUED", timedelta(0))
    model.on("task", Call("Faulty"), echo)
    temporal, queue = await plain_temporal(), f"faulty-{os.getpid()}"
    async with running(client, App(tools=[workflow_tool(Faulty, task_queue=queue, effect="read")])) as handle:
        await until(handle, lambda mission: f"from the task queue {queue}" in str(mission.waiting_on))
        async with Warehouse.open(temporal, Faulty, queue=queue):
            mission = await until(handle, lambda mission: "Its worker has failed" in str(mission.waiting_on))
    await temporal.get_workflow_handle(mission.waiting_on.name).terminate()


async def test_a_secret_is_not_passed_to_a_parameter_that_was_not_declared_as_one(model, client, warehouse):
    @tool(effect="read")
    def card(ctx: ToolContext) -> str:
        return ctx.mark_secret("4111-1111-1111-1111")

    model.on("task", Call("card"), lambda request: ship(request.results[0]), echo)
    async with running(client, App(tools=[card, warehouse.tool()])) as handle:
        mission = await ended(handle)
    assert "Temporal would keep the secret" in mission.answer and not (mission.effects or warehouse.parcels)
