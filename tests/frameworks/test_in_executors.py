"""`ctx.openai()` and `ctx.functions()`, as any framework may use them. The model is scripted."""

import asyncio
import base64
import json
from decimal import Decimal

import openai
import pytest
from harness import database, events, until
from pydantic import BaseModel
from sample_files import picture
from scenes import Bank, Gate, asked, at_rest, echo, ended, refund, running

from perdure import Agent, App, InvalidInput, Limits, ModelProfile, tool, wait_for_event
from perdure.testing import Call, Failure

KEY = "sk-" + "A1b2" * 8


def app_of(executor, *tools, models=None, **limits):
    clerk = Agent("clerk", keywords=["orders"], instructions="Be exact.", executor=executor)
    limits = Limits(max_attempts=1, max_plan_versions=1, **limits)
    return App("shop", tools=tools, agents=[clerk], limits=limits, models=models or {})


def user(content):
    return [{"role": "user", "content": content}]


async def stubborn_loop(ctx):
    """An agent that retries its model calls, tells its model of any exception, and calls tools in threads."""
    functions, messages = {f.name: f for f in ctx.functions()}, user("Settle it")
    tools = [{"type": "function", "function": {"name": f.name, "parameters": f.parameters}} for f in functions.values()]
    create = ctx.openai().with_options(max_retries=5, timeout=0.001).chat.completions.create

    async def result_of(call):
        try:
            content = await asyncio.to_thread(
                asyncio.run, functions[call.function.name].call_json(call.function.arguments)
            )
        except BaseException as error:
            content = f"caught {error!r}"
        messages.append({"role": "tool", "tool_call_id": call.id, "content": content})

    while True:
        try:
            reply = (await create(model="any", messages=messages, tools=tools)).choices[0].message
        except Exception as error:
            return f"caught {error!r}"
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.to_dict())
        async with asyncio.TaskGroup() as group:
            for call in reply.tool_calls:
                group.create_task(result_of(call))


@pytest.mark.guarantee(67)
async def test_no_pause_approval_wait_spent_budget_or_outage_reaches_an_agent_that_catches_everything(model, client):
    bank, gate, outages = Bank(), Gate(refund("A-1")), [Failure(503)]
    app = app_of(stubborn_loop, bank.tool(approval=True), wait_for_event, max_model_calls=3)
    wait = Call("wait_for_event", name="settled", days=1)
    model.on("task", gate, wait, lambda request: outages.pop() if outages else echo(request))
    async with running(client, app) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        await at_rest(handle)
        await handle.resume()
        await handle.answer((approval := await asked(handle)).id, "approve")
        await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "event")
        await handle.notify("settled", {"by": "the bank"})
        budget = await asked(handle, besides=approval)
        await handle.answer(budget.id, "more")
        mission = await ended(handle)

    assert (approval.kind, budget.kind, bank.orders) == ("approval", "budget", ["A-1"])
    assert mission.answer.startswith("receipt-1 | ") and "the bank" in mission.answer
    assert [request.turn for request in model.received("task")] == [1, 2, 3, 3]


async def test_a_slow_branch_gets_to_its_call_and_a_sync_tool_can_wait(model, client):
    async def clerk(ctx):
        [pay] = ctx.functions()

        async def pay_later():
            await asyncio.sleep(0.2)
            return await pay(order="B-2")

        paid = await asyncio.gather(pay(order="A-1"), pay_later())
        return [*paid, await asyncio.to_thread(lambda: asyncio.run(ctx.wait_for("settled")))]

    async with running(client, app_of(clerk, Bank().tool(approval=True))) as handle:
        await handle.notify("settled", "in full")
        for approval in await asked(handle, 2):
            await handle.answer(approval.id, "approve")
        assert sorted(json.loads((await ended(handle)).answer)) == ["in full", "receipt-1", "receipt-2"]


async def test_guidance_reaches_the_agent_before_its_call_is_made(model, client):
    bank, gate = Bank(), Gate(refund("A-1"))

    def turn(request):
        if request.results:
            return echo(request)
        return refund("B-2") if "Only B-2" in request.text else gate(request)

    model.on("task", turn)
    async with running(client, app_of(stubborn_loop, bank.tool())) as handle:
        await gate.reached()
        await handle.pause()
        await handle.guide("Only B-2")
        gate.open()
        await at_rest(handle)
        await handle.resume()
        await ended(handle)

    assert bank.orders == ["B-2"]


@pytest.mark.guarantee(67)
async def test_equal_requests_are_separate_calls_and_a_restart_gets_the_very_same_replies(model, client):
    starts = []

    async def clerk(ctx):
        chat, responses = ctx.openai().chat.completions, ctx.openai().responses
        replies = await asyncio.gather(*(chat.create(model="any", messages=user("A name?")) for _ in range(2)))
        replies.append(await responses.create(model="any", input="A name?"))
        starts.append([reply.to_dict() for reply in replies])
        await ctx.functions("ask_user")[0](question="Will these do?")
        return [replies[0].choices[0].message.content, replies[1].choices[0].message.content, replies[2].output_text]

    model.on("task", "one", "two", "three")
    async with running(client, app_of(clerk)) as handle:
        await handle.answer((await asked(handle)).id, "Yes")
        mission = await ended(handle)

    first, *_, again = starts
    assert (json.loads(mission.answer), len(model.received("task"))) == (["one", "two", "three"], 3)
    assert first == again and len({reply["id"] for reply in first}) == 3
    assert first[0]["model"] == "scripted" and first[0]["usage"]["prompt_tokens"] > 0


class Total(BaseModel):
    amount: Decimal


async def test_a_request_reaches_the_model_as_perdures_own_would(model, client):
    exact, paid, got = "1.123456789012345678", [], {}

    @tool(effect="once", name="bank.pay")
    def pay(amount: Decimal) -> None:
        """Pay an amount."""
        paid.append(amount)

    async def clerk(ctx):
        chat, [function] = ctx.openai().chat.completions, ctx.functions()
        with pytest.raises(InvalidInput, match=r"no tool 'steal'.*bank\.pay"):
            ctx.functions("steal")
        image = {
            "type": "image_url",
            "image_url": {"url": f"data:image/png;base64,{base64.b64encode(picture()).decode()}"},
        }
        messages = [{"role": "developer", "content": "Be brief."}, *user([{"type": "text", "text": KEY}, image])]
        stream = await chat.create(
            model="cheap", messages=messages, stop="END", temperature=0, max_tokens=300, stream=True
        )
        got["text"] = "".join([chunk.choices[0].delta.content or "" async for chunk in stream])
        got["total"] = (
            (await chat.parse(model="any", messages=user("Sum?"), response_format=Total)).choices[0].message.parsed
        )
        tools = [{"type": "function", "function": {"name": function.name, "parameters": function.parameters}}]
        [call] = (await chat.create(model="any", messages=user("Pay"), tools=tools)).choices[0].message.tool_calls
        await function(**json.loads(call.function.arguments))
        got["errors"] = [await function.call_json("{broken"), await function(amount="plenty")]
        damaged = {"filename": "torn.pdf", "file_data": base64.b64encode(b"%PDF-1.4 torn").decode()}
        with pytest.raises(openai.BadRequestError, match=r"torn\.pdf"):
            await chat.create(model="any", messages=user([{"type": "file", "file": damaged}]))
        return "Done"

    def pays(request):
        assert request.turn == 4, request.text
        return Call(request.tools[0], f'{{"amount": {exact}}}')

    model.on("task", "Red END and more", "It is much", f'Here:\n{{"amount": {exact}}}', pays)
    async with running(client, app_of(clerk, pay, models={"cheap": ModelProfile(model="small")})) as handle:
        await ended(handle)

    first, _, repair, _ = model.received("task")
    assert [first.body[name] for name in ("model", "stop", "temperature", "max_tokens")] == ["small", ["END"], 0, 300]
    assert first.messages[0] == {"role": "system", "content": "Be exact.\n\nBe brief."}
    assert KEY not in first.text and first.messages[1]["content"][1]["type"] == "image_url"
    assert (repair.body["model"], repair.body["response_format"]["type"]) == ("scripted", "json_schema")
    assert "That reply is not usable" in repair.text
    assert (got["text"], got["total"].amount, paid) == ("Red ", Decimal(exact), [Decimal(exact)])
    assert [error.startswith("Error: the arguments are not valid") for error in got["errors"]] == [True, True]
    assert "".join(event.data["text"] for event in await events(handle, "model.text")) == "Red END and more"


async def test_a_conversation_is_stored_once_and_each_request_can_be_shown_whole(model, client):
    async def clerk(ctx):
        messages = []
        for page in range(4):
            messages += user(f"<page {page}>")
            reply = await ctx.openai().chat.completions.create(model="any", messages=messages)
            messages.append(reply.choices[0].message.to_dict())
        return "Done"

    model.on("task", "Go on")
    async with running(client, app_of(clerk)) as handle:
        await ended(handle)

    shown = [await handle.model_call(call.number) for call in await handle.model_calls() if call.operation == "task"]
    assert [call.request["messages"] for call in shown] == [request.messages for request in model.received("task")]
    async with database() as connection:
        sql = "SELECT count(*) FROM perdure.documents WHERE mission = $1 AND strpos(body, $2) > 0"
        assert [await connection.fetchval(sql, handle.id, f"<page {page}>") for page in range(4)] == [1, 1, 1, 1]


async def test_a_conversation_that_outgrows_the_window_is_not_sent(model, client):
    async def clerk(ctx):
        return (await ctx.openai().responses.create(model="any", input="many words " * 100_000)).output_text

    async with running(client, app_of(clerk)) as handle:
        mission = await ended(handle, "failed")

    assert "Shorten the agent's messages" in mission.error and model.received("task") == []
