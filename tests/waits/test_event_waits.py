"""Tools and executors that wait for an event, in a whole Mission. The model is scripted."""

import asyncio
import json
from datetime import timedelta

import pytest
from scenes import Bank, Gate, asked, echo, ended, logged, refund, running

from perdure import Agent, App, ToolContext, sleep, tool, wait_for_event
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.guarantee(65)

DAY = timedelta(days=1)


async def test_a_time_out_stays_one_and_the_next_wait_of_a_loop_gets_the_event(model, client):
    bank = Bank()

    async def clerk(ctx):
        seen = []
        while (paid := await ctx.wait_for("paid", timeout=3 * DAY)) is None:
            seen.append(await ctx.call("refund", order=f"reminder {len(seen)}"))
        await ctx.sleep(DAY)
        return f"{seen} {paid} {await ctx.wait_for('closed')}"

    app = App("shop", tools=[bank.tool()], agents=[Agent("clerk", keywords=["orders"], executor=clerk)])
    async with running(client, app) as handle:
        waiting = (await pass_time(handle, 7 * DAY)).waiting_on
        assert (waiting.reason, waiting.name, len(bank.orders)) == ("event", "paid", 2)
        await handle.notify("paid", {"cents": 900})
        waiting = (await pass_time(handle, 99 * DAY)).waiting_on
        assert (waiting.name, waiting.until) == ("closed", None)
        await handle.notify("closed", None)
        mission = await ended(handle)

    assert (mission.answer, len(bank.orders)) == ("['receipt-1', 'receipt-2'] {'cents': 900} {}", 2)


async def test_an_event_reaches_a_call_whose_turn_still_has_a_slow_call_and_an_open_approval(model, client):
    slow, bank = Gate("looked"), Bank()

    @tool(effect="read")
    def look() -> str:
        """Look slowly."""
        return slow.wait()

    model.on("task", [Call("wait_for_event", name="paid", days=3), Call("look"), refund("A-1")], echo)
    async with running(client, App("shop", tools=[wait_for_event, look, bank.tool(approval=True)])) as handle:
        approval = await asked(handle)
        await handle.notify("paid", "approve")
        [done] = await logged(handle, "tool.completed")
        assert (done["tool"], (await asked(handle)).id, bank.orders) == ("wait_for_event", approval.id, [])
        slow.open()
        await handle.answer(approval.id, "deny")
        assert '<data name="event">\n"approve"\n</data>' in (await ended(handle)).answer


async def test_a_tool_gathers_events_in_any_order_and_a_repeat_after_its_crash_has_them_too(model, client):
    faults = [ConnectionError("the archive is down")]

    @tool(effect="read", retries=0)
    async def signatures(ctx: ToolContext) -> list:
        """Wait for three signatures."""
        signed = await asyncio.gather(
            *(ctx.wait_for(name, timeout=days * DAY) for name, days in {"a": 9, "b": 1, "c": 9}.items())
        )
        if faults:
            raise faults.pop()
        return signed

    model.on("task", Call("signatures"), Call("signatures"), lambda request: request.results[1])
    async with running(client, App("shop", tools=[signatures])) as handle:
        await pass_time(handle, 2 * DAY)
        for name in "cba":
            await handle.notify(name, name.upper())
        assert (await ended(handle)).answer == '["A",null,"C"]'


async def test_an_executor_that_words_its_wait_anew_after_guidance_gets_the_event_that_it_had(model, client):
    async def clerk(ctx):
        paid = await ctx.call("wait_for_event", name="paid", days=3 + len(ctx.guidance))
        if ctx.guidance:
            await ctx.call("sleep", seconds=0.001)
        signed = await ctx.call("wait_for_event", name="signed", days=3)
        await ctx.sleep(DAY)
        # Each event counts once: also "signed", which was freed and then came from the record after all.
        return [paid, signed, [await ctx.wait_for(name, timeout=0) for name in ("paid", "signed")]]

    app = App("shop", tools=[wait_for_event, sleep], agents=[Agent("clerk", keywords=["orders"], executor=clerk)])
    async with running(client, app) as handle:
        await handle.notify("paid", "in full")
        await handle.notify("signed", "by both")
        await pass_time(handle, timedelta(0))
        await handle.guide("Be patient")
        paid, signed, again = json.loads((await pass_time(handle, 9 * DAY)).answer)

    assert ("in full" in paid, "by both" in signed, again) == (True, True, [None, None])
