"""What a trial Mission does where it leaves its original, and what it may not do. The model is scripted."""

import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import asyncpg
import pytest
from harness import database, events, eventually, plain_temporal, plan, task, worker
from receiver import Receiver, settled
from scenes import Gate
from trial_missions import Scripts, changes, recording_of, row_of, start_again, tried
from trial_shop import Shop, sum_up

import perdure
from perdure import Agent, App, Hook, ModelProfile, Oversight, ToolContext, tool
from perdure.activities.trials.calls import TrialCall
from perdure.domain.trials.recording import Recording
from perdure.services.trials.recordings import record
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(70)


async def test_what_the_original_did_not_do_is_recorded_and_stops_the_trial_or_gets_a_stand_in(model, client, tmp_path):
    shop = Shop()
    (tmp_path / "order.txt").write_text("Order A-1\n")
    other = [Call("refund", order="A-1", amount=20), Call("refund", order="A-2")]
    cases = {
        "change": ([other], {}),
        "stand-in": ([Call("ship", order="A-1"), sum_up], {}),
        "no-stand-ins": ([Call("ship", order="A-1")], {"stand_ins": False}),
        "broken-stand-in": ([Call("label", order="A-1")], {}),
        "read": ([Call("look", order="A-2")], {}),
        "live-read": ([Call("look", order="A-2"), Call("refund", order="A-2")], {"live_reads": True}),
        "own-files": ([Call("search_files", pattern="A-1"), Call("write_file", path="a", content="b"), sum_up], {}),
        "question": ([Call("ask_user", question="Really?")], {}),
        "event": ([Call("wait_for_event", name="paid", days=30)], {}),
        "sleep": ([Call("sleep", days=400), sum_up], {}),
        "repeat": ([Call("refund", order="A-1"), Call("refund", order="A-1"), sum_up], {}),
        "no-model": (["Hello"], {"model": "large"}),
    }
    scripts = {f"m.{name}": replies for name, (replies, _) in cases.items()}
    model.on("task", Scripts(m=[Call("look", order="A-1"), Call("refund", order="A-1"), sum_up], **scripts))

    async with worker(shop.app):
        await (await client.start("Refund A-1", app="shop", id="m", files=[tmp_path / "order.txt"])).result()
        found = await asyncio.gather(*(tried(client, "m", f"m.{name}", **more) for name, (_, more) in cases.items()))
    trials = dict(zip(cases, found, strict=True))

    assert {name: each.stop.reason if each.stop else each.status for name, each in trials.items()} == {
        "change": "change",
        "stand-in": "completed",
        "no-stand-ins": "change",
        "broken-stand-in": "code",
        "read": "read",
        "live-read": "change",
        "own-files": "completed",
        "question": "question",
        "event": "event",
        "sleep": "completed",
        "repeat": "completed",
        "no-model": "failed",
    }
    assert shop.did == [("look", "A-1"), ("refund", "A-1"), ("look", "A-2")]
    would_have = sorted(
        (each.arguments["order"], each.arguments["amount"], each.source) for each in trials["change"].effects
    )
    assert (trials["change"].status, would_have) == ("cancelled", [("A-1", 20, "stopped"), ("A-2", 10, "stopped")])
    assert [each.source for each in trials["stand-in"].effects] == ["stand_in"]
    assert trials["stand-in"].answer == "Done: ['would ship A-1']"
    assert "ZeroDivisionError" in trials["broken-stand-in"].stop.detail
    assert "order.txt" in trials["own-files"].answer
    assert f"{datetime.now(UTC) + timedelta(days=400):%Y}" in trials["sleep"].answer
    assert len(trials["repeat"].effects) == 1 and "Already done" in trials["repeat"].answer
    assert "no model profile 'large'" in trials["no-model"].error
    shown = await client.handle("m.change").status()
    assert (shown.trial, shown.trial_of, shown.trial_stop, shown.effects) == ("trial-1", "m", trials["change"].stop, ())


async def test_a_read_or_a_stand_in_that_needs_a_command_stops_the_trial_even_if_it_catches_the_error(model, client):
    @tool(effect="read")
    async def count(ctx: ToolContext) -> str:
        """Count the orders."""
        return (await ctx.run_command("ls")).report

    async def guess(ctx: ToolContext) -> str:
        try:
            return (await ctx.run_command("ls")).report
        except Exception:
            return "There are none"

    tools = [count, tool(effect="read")(guess), replace(Shop().app.tools[3], stand_in=guess)]
    calls = {"m.count": Call("count"), "m.guess": Call("guess"), "m.stand-in": Call("refund", order="A-1")}
    model.on("task", Scripts(m=["Done"], **{id: [call, sum_up] for id, call in calls.items()}))

    async with worker(App("shop", tools=tools)):
        await client.start("Count them", app="shop", id="m")
        trials = await asyncio.gather(*(tried(client, "m", id, live_reads=True) for id in calls))

    for trial in trials:
        assert (trial.status, trial.stop.detail) == ("cancelled", "it would have run the command 'ls'")
    assert [each.results for each in model.received("task")] == [[]] * 4


@pytest.mark.parametrize("by", ["agent", "executor"])
async def test_a_stop_waits_for_a_slow_call_beside_it(model, client, monkeypatch, by):
    answer, orders = TrialCall.answer, ["A-1", "A-2"]

    async def slow_second(self):
        await asyncio.sleep(2 * (self.call.at.ordinal - 1))
        return await answer(self)

    async def both(ctx):
        await asyncio.gather(*(ctx.call("refund", order=order) for order in orders if ctx.trial))
        return "Done"

    monkeypatch.setattr(TrialCall, "answer", slow_second)
    model.on("task", Scripts(m=["Done"], **{"m.both": [[Call("refund", order=order) for order in orders]]}))
    agents = [Agent("clerk", executor=both if by == "executor" else None)]

    async with worker(App("shop", tools=Shop().app.tools, agents=agents)):
        await client.start("Refund", app="shop", id="m", plan=plan(task("refund", agent="clerk")))
        trial = await tried(client, "m", "m.both")

    assert sorted((each.arguments["order"], each.source) for each in trial.effects) == [(o, "stopped") for o in orders]


@pytest.mark.parametrize("payer", [1, 2])
async def test_a_second_payment_shows_although_the_ledger_kept_the_original_from_one(model, client, payer):
    paid = []

    @tool(effect="once")
    def pay(order: str) -> str:
        """Pay for an order."""
        paid.append(order)
        return "paid"

    call = Call("pay", order="A-1")
    model.on("task", Scripts(m=[[call, call], "Done"], **{"m.twice": [call, call, "Done"]}))

    async with worker(App("shop", tools=[pay])):
        await client.start("Pay for A-1", app="shop", id="m")
        original = await recording_of(client, "m")
        # The two calls ran side by side, so either may have been the one that paid.
        by_role = sorted(original.calls, key=lambda each: each.repeats, reverse=payer == 2)
        calls = tuple(each.model_copy(update={"ordinal": n}) for n, each in enumerate(by_role, 1))
        original = original.model_copy(update={"calls": calls})
        same, twice = await asyncio.gather(
            *(tried(client, "m", id, recording=original) for id in ("m.same", "m.twice"))
        )

    assert (paid, len(original.calls), len(original.effects)) == (["A-1"], 2, 1)
    assert (same.stop, changes(same)) == (None, changes(original))
    assert [each.source for each in twice.effects] == ["recording", "stopped"]


async def test_a_payment_is_not_dropped_while_a_task_that_had_only_repeated_it_still_makes_it(model, client):
    shop, call = Shop(), Call("refund", order="A-1")
    model.on("task", Scripts(m=[call, "Done"], **{"m.later": {"first": ["Done"], "second": [call, "Done"]}}))

    async with worker(shop.app):
        await client.start("Refund A-1", app="shop", id="m", plan=plan("first", task("second", "first")))
        original = await recording_of(client, "m")
        later = await tried(client, "m", "m.later")

    assert [each.repeats for each in original.calls] == [False, True]
    assert (later.stop, changes(later)) == (None, changes(original))


async def test_an_imported_case_runs_on_other_code_and_another_model_with_its_own_date(model, client):
    seen = []

    async def guard(tool, ctx):
        seen.append((tool, ctx.trial))
        if ctx.mission == "case":
            with pytest.raises(perdure.Refused, match="no command runs in a trial"):
                await ctx.run_command("true")

    hooks = [Hook("tool", before=guard, on_error="fail", in_trials=True)]
    hooks += [Hook(around, before=lambda: seen.append("notified")) for around in ("mission", "agent", "model", "tool")]
    large = ModelProfile(model="large", api_base=model.env["LLM_API_BASE"], api_key="not-a-real-key")
    shop = Shop(hooks=hooks, models={"large": large}, oversight=Oversight(approve_plans=True))
    paid = {"tool": "refund", "effect": "once", "arguments": {"order": "[secret:0123456789]"}, "result": "refunded"}
    case = {"request": {"request": "Refund it", "plan": plan("pay")}, "time": "2019-05-04T10:00:00Z", "calls": [paid]}
    model.on("task", Call("refund", order="[secret:0123456789]"), sum_up).on("route", {"route": "mission"})
    model.on("aggregate", "All done")
    imported = {"recording": Recording.model_validate_json(json.dumps(case)), "queue": "perdure.shop", "app": "shop"}
    spent = imported | {
        "recording": Recording.model_validate(case | {"request": case["request"] | {"limits": {"max_model_calls": 1}}})
    }

    async with worker(shop.app):
        trial = await tried(client, None, "case", model="large", **imported)
        asked = [*model.requests]
        stopped = await tried(client, None, "spent", **spent)

    assert (trial.status, [each.source for each in trial.effects], shop.did) == ("completed", ["recording"], [])
    assert {each.body["model"] for each in asked} == {"large"}
    assert all("2019" in each.text for each in asked if each.operation == "task")
    assert set(seen) == {("refund", "trial-1")} and trial.stop.detail == "it would have run the command 'true'"
    assert (stopped.status, stopped.stop.reason) == ("cancelled", "budget")


async def test_a_trial_mission_is_seen_only_by_its_id_and_nothing_real_goes_on_from_it(model, monkeypatch):
    monkeypatch.setenv("PERDURE_WEBHOOK_ALLOW", "127.0.0.1")
    shop, gate = Shop(), Gate("Done")
    new = [Call("look", order="B-1"), Call("ship", order="B-1"), Call("refund", order="B-1")]
    model.on(
        "task",
        Scripts(m=[Call("refund", order="A-1"), "Done"], real=[*new[2:], "Done"], **{"m.new": new, "m.live": [gate]}),
    )

    async with Receiver() as receiver, await perdure.Client.connect() as client, worker(shop.app):
        await (await client.start("Refund A-1", app="shop", id="m", user="ann")).result()
        await client.webhooks.create(receiver.url)
        before = await client.experience.agents(), await client.releases.in_use(app="shop")
        await tried(client, "m", "m.new", live_reads=True)
        await tried(client, "m", "m.same")
        stopped, live = client.handle("m.new"), await start_again(client, "m", "m.live")
        await gate.reached()

        assert [each.id for each in await client.list()] == ["m"]
        assert (await client.experience.agents(), await client.releases.in_use(app="shop")) == before
        assert (await client.experience.risk("look", app="shop")).level == "unknown"
        assert await client.webhooks.deliveries() == []
        chat = (await stopped.status()).conversation
        ways_on = [stopped.retry(), stopped.fork("answer"), stopped.say("Go on"), live.retry(release="current")]
        ways_on += [client.start("Go on", app="shop", conversation=chat), live.say("And then refund B-1")]
        for way in ways_on:
            with pytest.raises(perdure.Refused, match="nothing real can go on"):
                await way
        temporal = await plain_temporal()
        await temporal.get_workflow_handle("m.live").signal("message", {"text": "Refund B-1", "follow_up": True})
        await eventually(lambda: events(live, "message.rejected"))
        await client.handle("m.new").cancel(undo=True)
        # The key that the trial would have used is still free.
        assert (await (await client.start("Refund B-1", app="shop", id="real")).wait()).status == "completed"
        assert shop.did == [("refund", "A-1"), ("look", "B-1"), ("refund", "B-1")]
        assert {each.mission for each in await settled(client, 1)} == {"real"}

        async with database() as db:
            columns = (
                "org, mission, lineage, task, attempt, tool, effect, arguments, identity, idempotency_key, deadline"
            )
            copied = columns.replace("mission", "'m.live'")
            with pytest.raises(asyncpg.RaiseError, match="can have no effects"):
                await db.execute(f"INSERT INTO perdure.effects ({columns}) SELECT {copied} FROM perdure.effects")

        pruned = await client.prune(user="ann", confirm=True)
        await eventually(lambda: gate.arrivals[0].abandoned)

    assert (pruned.ids, pruned.held) == (("m",), 0)
    async with database() as db:
        assert [id for (id,) in await db.fetch("SELECT id FROM perdure.missions")] == ["real"]


async def test_only_a_whole_mission_that_has_ended_has_a_recording(model, client):
    model.on("task", gate := Gate("Done"))
    async with worker():
        handle = await client.start("Wait", id="m")
        await gate.reached()
        with pytest.raises(perdure.Refused, match="it has not ended"):
            await record(client._stores.db, await row_of(client, "m"))
        gate.open()
        await handle.result()
        fork = await handle.fork("answer")
        with pytest.raises(perdure.Refused, match="it is a fork, which did only a part of the work: try 'm'"):
            await recording_of(client, fork.id)
