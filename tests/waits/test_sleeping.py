"""Tools and executors that sleep, in a whole Mission. The model is scripted."""

import asyncio
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from harness import database, events, plain_temporal, plan, statuses, task, until
from scenes import Bank, asked, at_rest, echo, ended, refund, running, serving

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


async def test_a_tools_branches_keep_their_own_deadlines_and_a_poll_above_a_loop_runs_once_for_each_wake(model, client):
    runs, woken = [], set()

    @tool(effect="read")
    async def watch(ctx: ToolContext) -> str:
        """Sleep in branches, which begin in another order on each run, and then in a loop."""
        runs.append(ctx)

        async def nap(days):
            await ctx.sleep(days * DAY)
            woken.add(days)

        await asyncio.gather(*map(nap, [1, 4] if len(runs) == 1 else [4, 1]))
        for _ in range(3):
            await ctx.sleep(DAY)
        return "never came"

    model.on("task", Call("watch"), echo)
    async with running(client, App("shop", tools=[watch])) as handle:
        await pass_time(handle, DAY)
        assert woken == {1}
        assert (await pass_time(handle, 6 * DAY)).answer == "never came"

    # The first run, and one for each of the five deadlines. `pass_time` may wake it once more for each.
    assert 6 <= len(runs) <= 11


async def test_guidance_stops_a_tool_whose_sleep_ended_during_a_pause_and_that_is_no_failure_of_the_tool(model, client):
    sent = []

    @tool(effect="idempotent")
    async def remind(ctx: ToolContext) -> str:
        """Send a reminder in three days."""
        await ctx.sleep(3 * DAY)
        sent.append("reminder")
        return "sent"

    ask = Call("ask_user", question="Shall I chase them?")
    model.on("task", ask, [Call("remind"), Call("sleep", days=9)], "I sent none")
    async with running(client, App("shop", tools=[remind, sleep])) as handle:
        await handle.answer((await asked(handle)).id, "Yes")
        await pass_time(handle, DAY)
        await handle.pause()
        await handle.guide("They have paid")
        await pass_time(handle, 3 * DAY)
        await handle.resume()
        assert ((await ended(handle)).answer, sent) == ("I sent none", [])

    assert [(await client.experience.risk(name)).calls for name in ("sleep", "ask_user")] == [0, 0]


@pytest.mark.parametrize(("days", "status"), [(1, "completed"), (0, "failed")])
async def test_an_agent_whose_calls_wait_is_not_taken_for_stuck_unless_they_take_no_time(days, status, model, client):
    @tool(effect="read")
    async def await_payment(ctx: ToolContext) -> str:
        """Wait for the payment."""
        return await ctx.wait_for("paid", timeout=days * DAY) or "Nothing yet"

    model.on("task", *[Call("await_payment")] * 4, "They never paid")
    app = App("shop", tools=[await_payment], limits=Limits(max_repeats=3, max_attempts=1, max_plan_versions=1))
    async with running(client, app) as handle:
        assert (await pass_time(handle, 4 * DAY)).status == status


async def test_a_deploy_that_changes_a_sleeps_length_moves_its_deadline_only_in_a_new_attempt(model, client):
    woken = []

    def app_that_sleeps(days):
        async def clerk(ctx):
            await ctx.sleep(days * DAY)
            woken.append(days)
            if len(woken) == 1:
                raise ValueError("not there yet")
            return "there"

        return App("shop", agents=[Agent("clerk", keywords=["orders"], executor=clerk)])

    async with running(client, app_that_sleeps(3)) as handle:
        await pass_time(handle, DAY)
    async with serving(app_that_sleeps(7)):
        await pass_time(handle, 2 * DAY)
        assert woken == [7]
        assert (await pass_time(handle, 6 * DAY)).waiting_on.reason == "timer"
        assert (await pass_time(handle, DAY)).answer == "there"


async def test_a_new_attempt_of_an_executor_keeps_its_deadlines_until_it_does_something_new(model, client):
    bank, reached = Bank(), []

    async def clerk(ctx):
        for month in ("Jan", "Feb"):
            await ctx.sleep(30 * DAY)
            await ctx.call("refund", order=month)
        if ctx.attempt == 3:
            await ctx.call("ask_user", question="Shall I close the account?")
        await ctx.wait_for("objection", timeout=14 * DAY)
        reached.append(ctx.attempt)
        if ctx.attempt < 3:
            raise ValueError("the printer is out of paper")
        return "closed"

    async def follower(ctx):
        if ctx.attempt > 1:
            await ctx.call("refund", order="A-1")
        await ctx.sleep(DAY)
        if ctx.attempt == 1:
            raise ValueError("nothing was paid")
        return "cleared"

    def app_of(executor):
        agents = [Agent("clerk", keywords=["orders"], executor=executor)]
        return App("shop", tools=[bank.tool()], agents=agents, limits=Limits(max_attempts=3))

    async with running(client, app_of(clerk)) as handle:
        mission = await pass_time(handle, 74 * DAY)
        assert (reached, bank.orders) == ([1, 2], ["Jan", "Feb"])
        await handle.answer(mission.interactions[0].id, "Yes")
        assert (await pass_time(handle, 13 * DAY)).waiting_on.name == "objection"
        assert (await pass_time(handle, DAY)).answer == "closed"

    async with running(client, app_of(follower)) as handle:
        assert (await pass_time(handle, DAY)).waiting_on.reason == "timer"
        assert (await pass_time(handle, DAY)).answer == "cleared"


async def test_an_agent_that_sleeps_for_its_caller_holds_no_slot_and_gets_the_missions_events(model, client):
    async def helper(ctx):
        await ctx.sleep(3 * DAY)
        return f"rested {await ctx.wait_for('go', timeout=DAY)}"

    async def lead(ctx):
        return await ctx.delegate("helper", "Rest")

    agents = [Agent("lead", keywords=["orders"], executor=lead, delegates=["helper"]), Agent("helper", executor=helper)]
    async with running(client, App("shop", agents=agents, limits=Limits(max_concurrency=1))) as handle:
        assert (await pass_time(handle, DAY)).waiting_on.reason == "timer"
        await handle.notify("go", "well")
        assert (await pass_time(handle, 2 * DAY)).answer == "rested well"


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

    @tool(effect="idempotent", timeout=9 * 86_400, undo=lambda: undone.append("remit"))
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
