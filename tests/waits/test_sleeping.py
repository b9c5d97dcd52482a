"""Tools and executors that sleep, in a whole Mission. The model is scripted."""

import asyncio
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from harness import database, events, plain_temporal, plan, statuses, task, until
from scenes import Bank, asked, at_rest, echo, ended, refund, running

from perdure import Agent, App, Hook, Limits, ToolContext, sleep, tool
from perdure.adapters.telemetry import waiting as gauges
from perdure.server.protocols.timeline import DraftWritten, Timeline
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.guarantee(65)

DAY = timedelta(days=1)
NO_TIME = timedelta(0)


def app_of(executor, *tools, **options):
    return App("shop", tools=tools, agents=[Agent("clerk", keywords=["orders"], executor=executor)], **options)


def days_left(mission):
    return round((mission.waiting_on.until - datetime.now(UTC)) / DAY)


async def pending_timers(workflow_id):
    history = await (await plain_temporal()).get_workflow_handle(workflow_id).fetch_history()
    timers = {}
    for event in history.events:
        if event.HasField("timer_started_event_attributes"):
            timers[event.event_id] = event.timer_started_event_attributes.start_to_fire_timeout.ToTimedelta()
        for end in (event.timer_fired_event_attributes, event.timer_canceled_event_attributes):
            timers.pop(end.started_event_id, None)
    return [round(length / DAY) for length in timers.values()]


async def test_a_sleeping_task_holds_no_slot_no_budget_and_one_timer(model, client):
    @tool(effect="read", max_concurrency=1, quick=True)
    async def look_later(days: int, ctx: ToolContext) -> str:
        """Look again later."""
        await ctx.sleep(days * DAY)
        return f"after {days}"

    model.on("task", Call("look_later", days=3), echo, task="a").on("task", Call("look_later", days=5), echo, task="b")
    model.on("aggregate", "All done")
    app = App("shop", tools=[look_later], limits=Limits(max_concurrency=1))
    async with running(client, app, plan=plan("a", "b")) as handle:
        await pass_time(handle, NO_TIME)
        mission = await at_rest(handle)
        assert (mission.waiting_on.reason, days_left(mission), mission.needs_attention) == ("timer", 3, False)
        assert [(each.waiting, each.why[:14]) for each in mission.tasks] == [("timer", "it waits until")] * 2
        assert [each.id for each in await client.list(waiting_on="timer")] == [handle.id]
        assert await pending_timers(handle.id) == [3]
        assert await pending_timers(f"default/{handle.id}/a/1") == []
        assert (await gauges.read(client._stores.db)).counts == {("default", "shop", "timer"): 1}
        async with database() as connection:
            assert await connection.fetchval("SELECT working_since FROM perdure.missions") is None

        mission = await pass_time(handle, 4 * DAY)
        assert (statuses(mission), days_left(mission)) == ({"a": "completed", "b": "running"}, 1)
        mission = await pass_time(handle, DAY)

    assert (mission.status, [each.result for each in mission.tasks]) == ("completed", ["after 3", "after 5"])
    async with database() as connection:
        assert await connection.fetchval("SELECT count(*) FROM perdure.attempts WHERE attempt > 1") == 0


async def test_a_loop_of_waits_counts_as_no_restart_and_nothing_swallows_one(model, client):
    keys, passed = [], []

    @tool(effect="idempotent", retries=0)
    async def poll(ctx: ToolContext) -> str:
        """Poll for twelve days."""
        keys.append(ctx.idempotency_key)
        for day in range(12):
            with suppress(Exception):
                await asyncio.gather(ctx.sleep(DAY - timedelta(seconds=random.random())), return_exceptions=True)
            passed.append(day)
        return "settled"

    model.on("task", Call("poll"), echo)
    async with running(client, App("shop", tools=[poll])) as handle:
        mission = await pass_time(handle, 11 * DAY)
        assert (max(passed), [each.status for each in mission.effects]) == (10, ["started"])
        mission = await pass_time(handle, DAY)

    assert (mission.answer, [each.status for each in mission.effects]) == ("settled", ["happened"])
    assert (len(keys) >= 13, len(set(keys))) == (True, 1)


async def test_an_executors_branches_keep_their_own_deadlines_in_whatever_order_they_run(model, client):
    bank, starts = Bank(), []

    async def clerk(ctx):
        starts.append(ctx)

        async def chase(order, days):
            if (len(starts) + days) % 2:
                await asyncio.sleep(0.02)
            await ctx.call("refund", order=order)
            await ctx.sleep(days * DAY)
            await ctx.call("refund", order=f"{order} again")

        # Temporal's own timer ends this one.
        await ctx.sleep(datetime.now(UTC) + timedelta(seconds=0.3))
        await asyncio.gather(chase("A", 1), chase("B", 4))
        return "chased"

    async with running(client, app_of(clerk, bank.tool()), cached=False) as handle:
        await until(handle, lambda mission: len(bank.orders) == 2)
        mission = await pass_time(handle, 2 * DAY)
        assert (bank.orders[2:], days_left(mission)) == (["A again"], 2)
        mission = await pass_time(handle, 2 * DAY)

    assert (mission.answer, bank.orders[2:]) == ("chased", ["A again", "B again"])


async def test_a_call_beside_a_sleeping_one_is_put_to_a_person_at_once(model, client):
    bank = Bank()
    model.on("task", [Call("sleep", days=3), refund("A-1")], echo)
    async with running(client, App("shop", tools=[sleep, bank.tool(approval=True)])) as handle:
        [approval] = (await handle.wait()).interactions
        await handle.answer(approval.id, "approve")
        mission = await pass_time(handle, NO_TIME)
        assert (bank.orders, mission.waiting_on.reason, days_left(mission)) == (["A-1"], "timer", 3)
        await handle.pause()
        assert (await pass_time(handle, 5 * DAY)).status == "paused"
        assert len(model.received("task")) == 1
        await handle.resume()
        mission = await ended(handle)

    timeline = Timeline(handle)
    items = [item for event in await events(handle) for item in await timeline.apply(event)]
    said = [item.piece for item in items if isinstance(item, DraftWritten)]
    assert sum(text.startswith("Waiting until 2") for text in said) == 1
    assert mission.answer.startswith("The wait is over.") and mission.answer.endswith("receipt-1")


async def test_guidance_interrupts_an_agents_wait_and_the_same_call_takes_it_up_again(model, client):
    keys = []

    @tool(effect="idempotent")
    async def remit(ctx: ToolContext) -> str:
        """Send money, and wait until it has cleared."""
        keys.append(ctx.idempotency_key)
        await ctx.sleep(3 * DAY)
        return "cleared"

    model.on("task", Call("remit"), Call("remit"), echo)
    async with running(client, App("shop", tools=[remit])) as handle:
        await pass_time(handle, 2 * DAY)
        await handle.guide("Be polite")
        assert days_left(await pass_time(handle, NO_TIME)) == 1
        mission = await pass_time(handle, DAY)

    second = model.received("task")[1]
    assert "Be polite" in second.text and "stopped waiting" in second.results[0] and "may have" in second.results[0]
    assert (mission.answer[-7:], len(set(keys)), [each.status for each in mission.effects]) == (
        "cleared",
        1,
        ["happened"],
    )


async def test_a_revision_and_a_cancel_with_undo_reach_waiting_tasks(model, client):
    undone, heard = [], []

    @tool(effect="idempotent", timeout=1, undo=lambda: undone.append("remit"))
    async def remit(ctx: ToolContext) -> str:
        """Send money, and wait until it has cleared."""
        await ctx.sleep(3 * DAY)
        return "cleared"

    async def clerk(ctx):
        heard.append(ctx.guidance)
        await ctx.call("refund", order="A-1")
        return await ctx.call("remit")

    kept = task("pay", agent="clerk")
    model.on("task", Call("sleep", days=9)).on("plan", plan(kept))
    app = app_of(clerk, remit, sleep, Bank().tool(undo=lambda: undone.append("refund")))
    async with running(client, app, plan=plan(kept, "nap")) as handle:
        await pass_time(handle, DAY)
        await handle.revise_goal("Only pay")
        mission = await pass_time(handle, NO_TIME)
        assert (statuses(mission), days_left(mission)) == ({"pay": "running", "nap": "superseded"}, 2)
        assert "Only pay" in heard[-1][0]
        await handle.cancel(undo=True)
        mission = await ended(handle, "cancelled")

    # Nobody knows how far the call had got, so it is reported and not taken for undone.
    assert (undone, [each.status for each in mission.effects]) == (["refund"], ["undone", "unknown"])


async def test_code_that_cannot_wait_is_told_what_to_do_and_its_effect_is_not_taken_for_failed(model, client):
    @tool(effect="once")
    async def pay(ctx: ToolContext) -> str:
        """Pay, and then try to wait."""
        return await ctx.wait_for("paid")

    @tool(effect="idempotent")
    def label(ctx: ToolContext) -> str:
        """A plain function."""
        ctx.sleep(60)
        return "labelled"

    @tool(effect="idempotent")
    async def remit(ctx: ToolContext) -> str:
        """Give a time without a zone."""
        await ctx.sleep(datetime(2030, 1, 1))
        return "cleared"

    @tool(effect="read")
    async def listen(ctx: ToolContext) -> str:
        """Name an event after a secret."""
        ctx.mark_secret("open-sesame")
        return await ctx.wait_for("door:open-sesame")

    async def before(ctx):
        await ctx.sleep(60)

    model.on("task", [Call("label"), Call("remit"), Call("listen")], Call("pay"))
    app = App("shop", tools=[pay, label, remit, listen], hooks=[Hook("mission", before=before, on_error="warn")])
    async with running(client, app) as handle:
        doubt = await asked(handle)
        mission, [hook] = await handle.status(), await events(handle, "hook.failed")

    plain, naive, secret = model.received("task")[1].results
    assert "cannot hold a secret" in secret
    assert all("wait in the executor or in another tool" in said for said in (doubt.prompt, plain, str(hook.data)))
    assert (doubt.kind, "no time zone" in naive, "may have taken effect" in naive) == ("unknown_effect", True, True)
    assert [each.status for each in mission.effects] == ["unknown"] * 3
