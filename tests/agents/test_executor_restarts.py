"""An executor whose next start does not follow its last. The model is scripted."""

import asyncio
import itertools
from datetime import timedelta

import pytest
from harness import until
from scenes import Bank, asked, ended, running

from perdure import Agent, App, Limits
from perdure.testing import pass_time


def app_of(executor, *tools, **options):
    return App("shop", tools=tools, agents=[Agent("clerk", keywords=["orders"], executor=executor)], **options)


async def by_ask(ctx, prompt):
    return await ctx.ask(prompt)


async def by_client(ctx, prompt):
    return (await ctx.openai().responses.create(model="any", input=prompt)).output_text


def with_a_clock(ask):
    """An executor whose prompt changes with each start. Its model replies with a tool and an amount."""
    clock = itertools.count()

    async def clerk(ctx):
        name, cents = (await ask(ctx, f"It is {next(clock)} o'clock. How do we refund A-1?")).split()
        receipt = await ctx.call(name, order="A-1", cents=int(cents))
        return f"{receipt} {await ctx.call('ask_user', question='Done?')}"

    return clerk


@pytest.mark.guarantee(19, 67)
@pytest.mark.parametrize(
    ("ask", "effect", "afresh"), [(by_client, "idempotent", "refund 6"), (by_ask, "once", "wire 5")]
)
async def test_a_model_that_is_asked_afresh_does_not_pay_again_in_another_form(model, client, ask, effect, afresh):
    bank = Bank()
    model.on("task", lambda request: "refund 5" if "It is 0" in request.text else afresh)
    app = app_of(with_a_clock(ask), bank.tool(effect=effect), bank.tool(name="wire"))
    async with running(client, app) as handle:
        await handle.answer((question := await asked(handle)).id, "yes")
        approval = await asked(handle, besides=question)
        assert (approval.kind, bank.runs) == ("approval", [("A-1", 5)])
        assert 'already ran refund with {"order":"A-1","cents":5}' in approval.prompt
        await handle.answer(approval.id, "approve")
        await ended(handle)

    assert bank.runs == [("A-1", 5), ("A-1", int(afresh[-1]))]


async def test_a_model_that_is_asked_afresh_and_makes_the_same_call_troubles_nobody(model, client):
    bank = Bank()
    model.on("task", "refund 5")
    async with running(client, app_of(with_a_clock(by_client), bank.tool(effect="idempotent"))) as handle:
        await handle.answer((await asked(handle)).id, "yes")
        assert ((await ended(handle)).answer, bank.runs) == ("receipt-1 yes", [("A-1", 5)])


@pytest.mark.guarantee(11, 67)
async def test_a_prompt_that_keeps_changing_ends_the_mission_after_a_few_approvals(model, client):
    bank, cents, approvals = Bank(), itertools.count(1), 0
    model.on("task", lambda _: f"refund {next(cents)}")
    async with running(client, app_of(with_a_clock(by_client), bank.tool(approval=True))) as handle:
        while not (mission := await handle.wait()).ended_at:
            await handle.answer(mission.interactions[0].id, "approve")
            approvals += 1

    assert (mission.status, approvals, bank.runs) == ("failed", 4, [])
    assert "its prompts change" in mission.error and "ctx.remember" in mission.error


@pytest.mark.guarantee(65)
async def test_branches_keep_their_own_sleeps_in_whichever_order_they_reach_them(model, client):
    starts, woken = itertools.count(), set()

    async def clerk(ctx):
        async def nap(seconds):
            await ctx.sleep(seconds)
            woken.add(seconds)

        if next(starts):
            await asyncio.gather(nap(86_400), nap(1))
        else:
            await asyncio.gather(nap(1), nap(86_400))
        return "Rested"

    async with running(client, app_of(clerk)) as handle:
        await until(handle, lambda _: woken)
        await handle.cancel()

    assert woken == {1}


@pytest.mark.guarantee(67)
async def test_a_brief_stays_the_same_when_an_effect_of_its_conversation_is_undone_during_a_wait(model, client):
    async def clerk(ctx):
        if not ctx.history:
            await ctx.call("refund", order="A-1")
            raise ValueError("out of stock")
        said = await by_client(ctx, ctx.brief)
        return f"{said} {await ctx.wait_for('go')}"

    model.on("task", "Noted")
    app = app_of(clerk, Bank().tool(undo=lambda: None), limits=Limits(max_attempts=1, max_plan_versions=1))
    async with running(client, app, conversation="c") as first:
        await ended(first, "failed")
        second = await client.start("More orders", app=app, conversation="c")
        await pass_time(second, timedelta(0))
        await first.cancel(undo=True)
        await until(first, lambda mission: mission.effects[0].status == "undone")
        await second.notify("go", "on")
        await ended(second)

    assert ["receipt-1" in request.text for request in model.received("task")] == [True]
