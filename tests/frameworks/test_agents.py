"""Agents of pydantic-ai, LangGraph and the OpenAI Agents SDK inside an executor. The models are scripted."""

import asyncio
import itertools
import json

import pytest
from framework_agents import APIS, FRAMEWORKS, runner
from harness import until
from mock_provider import Says
from pydantic import BaseModel
from scenes import Bank, asked, at_rest, echo, ended, refund, running
from wire_talk import MOCKS

from perdure import Agent, App, Limits, ModelProfile, tool

# Importing the frameworks takes too long for `make test`.
pytestmark = [pytest.mark.guarantee(67), pytest.mark.setup]

LIMITS = Limits(max_attempts=1, max_plan_versions=1, max_turns=100)


def app_of(executor, *tools, **app):
    return App(
        "shop", tools=tools, agents=[Agent("clerk", keywords=["orders"], executor=executor)], limits=LIMITS, **app
    )


@pytest.mark.parametrize("framework", FRAMEWORKS)
async def test_approvals_stop_the_agent_and_repeat_no_model_call(framework, model, client):
    bank, run, starts = Bank(), runner(framework), []

    async def clerk(ctx):
        starts.append(ctx.attempt)
        return await run(ctx, ctx.brief)

    answers = {"A-1": {"order": "A-1", "cents": 5}, "B-2": "deny: it was delivered"}
    model.on("task", [refund("A-1"), refund("B-2")], echo)
    async with running(client, app_of(clerk, bank.tool(approval=True))) as handle:
        await until(handle, lambda mission: mission.interactions)
        await at_rest(handle)
        assert (bank.runs, len(model.received("task"))) == ([], 1)
        answered = None
        for _ in answers:
            mission = await until(handle, lambda now, last=answered: any(each.id != last for each in now.interactions))
            approval = next(each for each in mission.interactions if each.id != answered)
            await handle.answer(answered := approval.id, answers[approval.arguments["order"]])
        mission = await ended(handle)

    paid, denied = model.received("task")[-1].results
    assert "receipt-1" in paid and denied.startswith("Error: ") and "it was delivered" in denied
    assert (bank.runs, len(model.received("task")), mission.usage.model_calls) == ([("A-1", 5)], 2, len(model.requests))
    assert len(starts) > 1 and mission.answer == f"{paid} | {denied}"


class Count(BaseModel):
    item: str
    left: int


def count_stock(heard):
    """Looks the item up, and then answers in the way that the framework has asked for."""
    if heard.operation == "route":
        return Says('{"route": "direct"}')
    [item] = heard.of("user")
    if not (results := heard.of("result")):
        return Says("Looking.", [("stock", {"item": item})], thinks=[f"Look up {item}"])
    count = {"item": item, "left": int(results[0][1])}
    if outputs := heard.tools.keys() - {"stock"}:
        return Says(calls=[(outputs.pop(), count)])
    return Says(f"```json\n{json.dumps(count)}\n```")


@pytest.mark.parametrize("wire", MOCKS)
async def test_each_framework_gets_tools_and_structured_output_by_each_api_streamed_or_not(wire, model, client):
    runs, starts = {name: runner(name) for name in FRAMEWORKS}, []
    # A request is translated before any wire sees it, so each use needs only one.
    share = [*itertools.product(FRAMEWORKS, APIS, [False, True])][[*MOCKS].index(wire) :: len(MOCKS)]
    uses = {" ".join(map(str, use)): use for use in share}

    @tool(effect="read")
    def stock(item: str) -> int:
        """How many of an item are left."""
        return len(item)

    async def clerk(ctx):
        counts = await asyncio.gather(
            *(runs[name](ctx, item, api=api, streamed=flag, output=Count) for item, (name, api, flag) in uses.items())
        )
        starts.append(counts)
        return await ctx.call("ask_user", question="Is that all?")

    with MOCKS[wire]() as provider:
        provider.reply = count_stock
        app = app_of(clerk, stock, models={"default": ModelProfile(**provider.profile, max_concurrency=4)})
        async with running(client, app) as handle:
            await handle.answer((await asked(handle)).id, "Yes")
            await ended(handle)

    turns = [heard for heard in provider.heard if heard.operation == "task"]
    assert len(starts) > 1 and starts[0] == starts[-1] == [Count(item=item, left=len(item)) for item in uses]
    assert (len(turns), provider.refused) == (2 * len(uses), [])
    thoughts = [thought for heard in turns for thought in heard.of("reasoning")]
    assert sorted(thoughts) == sorted(f"Look up {item}" for item in uses)
