"""One Mission, run again as a trial's. The model is scripted."""

import asyncio
import itertools
import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated

import asyncpg
import pytest
from harness import database, events, eventually, plain_temporal, plan, statuses, task, until, worker
from pydantic import Field
from receiver import Receiver, settled
from scenes import Gate
from trial_missions import Scripts, changes, recording_of, row_of, start_again, tried

import perdure
from perdure import Agent, App, Decision, Hook, Limits, ModelProfile, Oversight, ToolContext, ToolError, tool
from perdure.domain.llm.fitting import overflow_names_in
from perdure.domain.trials.recording import Recording
from perdure.services.trials.missions import record
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.guarantee(70)

KEY = "sk-live0123456789abcdefghijklmnop"
NOTHING = {"type": "object", "properties": {}}


def sum_up(request):
    return f"Done: {request.results}"


class Shop:
    """An App, and a record of all that its code has really done."""

    def __init__(self, **options):
        self.did = did = []
        tickets = itertools.count(1)

        @tool(effect="read")
        def look(order: str, verbose: bool = False) -> str:
            """Look an order up."""
            did.append(("look", order))
            return f"{order} has ticket {next(tickets)}"

        @tool(effect="read")
        def login() -> str:
            """Get a key."""
            did.append(("login",))
            return f"use {KEY}"

        @tool(effect="read")
        def dump() -> str:
            """Give every order."""
            did.append(("dump",))
            return "".join(f"order {number}\n" for number in range(20_000))

        @tool(effect="once", key=lambda order: order, undo=lambda order: did.append(("undo", order)))
        def refund(order: str, amount: int = 10, key: str = "") -> str:
            """Refund an order."""
            did.append(("refund", order))
            if amount > 100:
                raise ToolError("that is too much")
            return f"refunded {order}, receipt {next(tickets)}"

        @tool(effect="once", approval=True, stand_in=lambda order: f"would ship {order}")
        def ship(order: str, parcel: Annotated[str, Field(default_factory=lambda: uuid.uuid4().hex)]) -> str:
            """Ship an order."""
            did.append(("ship", order))
            return f"shipped {order} as {parcel}"

        @tool(effect="idempotent", stand_in=lambda: 1 / 0)
        async def label(order: str, ctx: ToolContext) -> str:
            """Label an order."""
            did.append(("label", order))
            await ctx.save_artifact("label.txt", f"to {order}")
            return "the label is in label.txt"

        async def clerk(ctx):
            reference = await ctx.remember("reference", lambda: uuid.uuid4().hex)
            await ctx.call("refund", order=reference, key=await ctx.callback_url("paid"))
            await ctx.sleep(timedelta(days=3))
            return f"{await ctx.wait_for('paid')} {await ctx.wait_for('late', timeout=0.01)} {ctx.context['tier']}"

        def policy(tool, arguments):
            return Decision(action="deny", reason="it is frozen") if arguments.get("order") == "frozen" else None

        tools = [look, login, dump, refund, ship, label, perdure.sleep, perdure.wait_for_event]
        agents = [Agent("clerk", keywords=["clerk"], executor=clerk)]
        self.app = App("shop", **{"tools": tools, "agents": agents, "policy": policy, **options})


async def answer(handle, given):
    [asked] = (await handle.wait()).interactions
    await handle.answer(asked.id, given, by="ann")


async def has_waited(handle, times):
    return len(await events(handle, "task.waiting")) >= times


def prompts(model, mission):
    """The last of each Task's, which holds all of its attempt."""
    return {each.task: each.messages for each in model.received("task") if each.mission == mission}


async def test_an_unchanged_app_is_sent_the_same_prompts_and_shows_no_difference(model, client, monkeypatch, tmp_path):
    monkeypatch.setenv("PERDURE_PUBLIC_URL", "https://agents.example.com")
    shop, order = Shop(memory=True), tmp_path / "order.txt"
    order.write_text("Order A-1 is late\n")

    def pay_with_the_key(request):
        return Call("refund", order="S-1", key=request.results[0].removeprefix("use "))

    def read_on(request):
        return Call("read_artifact", name=overflow_names_in(request.results[0])[0], offset=100_000)

    looks = [Call("look", order="A-1"), Call("look", order="A-1")]
    scripts = Scripts(
        reads=[looks, Call("look", order="A-1"), Call("refund", order="A-1"), Call("refund", order="A-1"), sum_up],
        failed=[Call("refund", order="F-1", amount=500), Call("refund", order="frozen"), Call("look"), sum_up],
        denied=[Call("ship", order="D-1"), sum_up],
        edited=[Call("ship", order="E-1"), lambda request: request.results[0].partition("\n")[0]],
        guided=[Call("ship", order="G-1"), Call("ship", order="G-1"), sum_up],
        asks=[Call("ask_user", question="Which order?"), sum_up],
        secret=[Call("login"), pay_with_the_key, sum_up],
        long=[Call("dump"), read_on, lambda request: request.results[1][:200]],
        files=[
            Call("read_file", path="order.txt"),
            Call("write_file", path="order.txt", content="Order A-1 is lost\n"),
            [Call("read_file", path="order.txt"), Call("label", order="L-1")],
            [Call("read_artifact", name="label.txt"), Call("save_memory", text="Pallets go by rail")],
            sum_up,
        ],
        waits=[Call("sleep", days=2), Call("wait_for_event", name="paid", days=1), lambda request: "It was paid"],
        first=[Call("refund", order="C-1"), "Refunded"],
        second=[Call("look", order="C-1"), sum_up],
        third=["Anything else?"],
    )
    model.on("task", scripts)
    requests = {key: {} for key in ["reads", "failed", "denied", "edited", "guided", "asks", "secret", "long", "waits"]}
    requests |= {"files": {"files": [order]}, "first": {"conversation": "chat", "timezone": "Asia/Tokyo"}}

    async with worker(shop.app):
        started = {id: await client.start("Pallets", app="shop", id=id, **more) for id, more in requests.items()}
        clerk = await client.start("Ask the clerk", app="shop", id="clerk", context={"tier": "gold"})
        await answer(started["denied"], "deny: not today")
        await answer(started["edited"], {"order": "E-2"})
        await answer(started["asks"], "The late one")
        await started["guided"].wait()
        await started["guided"].guide("Use the slow post")
        await until(started["guided"], lambda mission: mission.interactions)
        await answer(started["guided"], "approve")
        for handle in (started["waits"], clerk):
            await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "timer")
            await handle.notify("paid", {"sum": 10})
            await pass_time(handle, timedelta(days=3))
        await started["first"].result()
        for id in ("second", "third"):
            await (await client.start("And then?", app="shop", id=id, conversation="chat")).result()
        ids = [*requests, "clerk", "second"]
        originals = [await recording_of(client, id) for id in ids]
        did, remembered = [*shop.did], await client.memory.search("Pallets", project="shop")

        trials = await asyncio.gather(*(tried(client, id, f"{id}.again") for id in ids))

    for id, original, trial in zip(ids, originals, trials, strict=True):
        assert (id, trial.stop, trial.status, trial.answer) == (id, None, "completed", original.answer)
        assert changes(trial) == changes(original)
        assert {call.source for call in trial.effects} <= {"recording"}
        # The time at which a wait ended is known only to the millisecond, and a parcel's id is new on each call.
        if id not in ("waits", "edited"):
            assert prompts(model, f"{id}.again") == prompts(model, id)
    by_id = dict(zip(ids, originals, strict=True))
    assert [call.tool for call in by_id["reads"].effects] == ["refund"]
    assert (by_id["denied"].effects, by_id["edited"].effects[0].arguments["order"]) == ((), "E-2")
    assert (by_id["clerk"].answer, by_id["guided"].messages[0].text) == ("{'sum': 10} None gold", "Use the slow post")
    assert KEY not in by_id["secret"].model_dump_json()
    assert shop.did == did and len(remembered) == 1
    assert await client.memory.search("Pallets", project="shop") == remembered
    assert "Order A-1 is lost" in by_id["files"].answer and order.read_text() == "Order A-1 is late\n"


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


async def test_a_second_payment_shows_although_the_ledger_kept_the_original_from_one(model, client):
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
        same, twice = await asyncio.gather(tried(client, "m", "m.same"), tried(client, "m", "m.twice"))

    assert (paid, len(original.calls), len(original.effects)) == (["A-1"], 2, 1)
    assert (same.stop, changes(same)) == (None, changes(original))
    assert [each.source for each in twice.effects] == ["recording", "stopped"]


async def test_an_imported_case_runs_on_other_code_and_another_model_with_its_own_date(model, client):
    seen = []

    async def guard(tool, ctx):
        seen.append((tool, ctx.trial))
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
    assert set(seen) == {("refund", "trial-1")}
    assert (stopped.status, stopped.stop.reason) == ("cancelled", "budget")


async def test_a_second_attempt_a_denied_plan_and_a_revised_goal_come_out_the_same(model, client):
    shop = Shop(oversight=Oversight(approve_plans=True), limits=Limits(max_plan_versions=5))

    def plan_for(request):
        if "Add a label" in request.text:
            return plan(task("pay", acceptance=["It is paid"]), task("tag", "pay"))
        return plan(task("pay", acceptance=["It is paid"]), "send") if "Pay too" in request.text else plan("send")

    def pay(request):
        return "Paid, again" if "too vague" in request.text else "Paid"

    model.on("route", {"route": "mission"}).on("plan", plan_for).on("aggregate", "All done")
    model.on("evaluate", lambda request: {"accepted": "Paid, again" in request.text, "feedback": "too vague"})
    tasks = {"pay": [Call("refund", order="A-1", amount=5), pay], "tag": [Call("label", order="A-1"), "Labelled"]}
    model.on("task", Scripts(m=tasks | {"send": [Call("ship", order="A-1"), "Not sent"]}))

    async with worker(shop.app):
        handle = await client.start("Settle A-1", app="shop", id="m")
        await answer(handle, "deny: Pay too")
        await answer(handle, "approve")
        await until(handle, lambda mission: mission.interactions and statuses(mission).get("pay") == "completed")
        await handle.revise_goal("Add a label, and send nothing")
        await until(handle, lambda mission: [each.kind for each in mission.interactions] == ["plan"])
        await answer(handle, "approve")
        original, did = await recording_of(client, "m"), [*shop.did]
        trial = await tried(client, "m", "m.again")

    assert did == [("refund", "A-1"), ("label", "A-1")] == shop.did
    assert (trial.stop, trial.status, changes(trial)) == (None, "completed", changes(original))


async def test_a_team_and_an_executor_come_out_the_same_and_cost_the_same(model, client):
    shop = Shop()
    track = perdure.workflow_tool("Track", task_queue="depot", effect="read", description="Track.", parameters=NOTHING)

    async def asker(ctx):
        return await ctx.call("refund", order=await ctx.ask("Which order is it?"))

    agents = [Agent("lead", keywords=["Do lead"], delegates=["asker"], blackboard=True), Agent("asker", executor=asker)]
    app = replace(shop.app, agents=agents, tools=[*shop.app.tools, track])
    notes = [Call("post_note", text="It is late"), Call("save_artifact", name="note.txt", content="Late")]
    lead = [notes, Call("delegate", agent="asker", instruction="Refund it"), sum_up]
    model.on("route", {"route": "mission"})
    model.on("plan", plan(task("lead", agent="lead"))).on("aggregate", "All done")
    scripts = Scripts(m=lead, **{"m.workflow": [Call("Track")]})
    model.on("task", lambda request: "A-1" if "Which order is it?" in request.text else scripts(request))

    async with worker(app):
        await client.start("Settle A-1", app="shop", id="m")
        original = await recording_of(client, "m")
        trial, tracked = [await tried(client, "m", f"m.{id}", live_reads=True) for id in ("again", "workflow")]

    assert [call.tool for call in original.effects] == ["save_artifact", "refund"]
    assert (trial.stop, changes(trial), trial.usage) == (None, changes(original), original.usage)
    assert (tracked.stop.reason, shop.did) == ("read", [("refund", "A-1")])


async def test_a_first_turn_that_the_original_discarded_does_not_make_a_trial_look_cheaper(model, client, monkeypatch):
    model.early_turns = True
    monkeypatch.delenv("LLM_EARLY_TURN")
    model.on("route", route := Gate({"route": "mission"})).on("plan", plan("a")).on("task", "Done")
    model.on("aggregate", "All done")

    async with worker(App("shop")):
        handle = await client.start("Settle A-1", app="shop", id="m")
        await eventually(lambda: model.received("task"))
        route.open()
        original = await recording_of(client, "m")
        trial = await tried(client, "m", "m.again")

    assert "discarded" in [call.operation for call in await handle.model_calls()]
    assert trial.usage == original.usage


async def test_an_agent_that_polls_with_a_sleep_is_not_taken_for_a_loop(model, client):
    @tool(effect="read")
    async def poll(ctx: ToolContext) -> str:
        """Look again in a while."""
        await ctx.sleep(timedelta(hours=1))
        return "not yet"

    model.on("task", *[Call("poll")] * 5, "It never came")
    async with worker(App("shop", tools=[poll], limits=Limits(max_repeats=3))):
        handle = await client.start("Wait for it", app="shop", id="m")
        for sleeps in range(1, 6):
            await eventually(partial(has_waited, handle, sleeps))
            await pass_time(handle, timedelta(hours=1))
        trial = await tried(client, "m", "m.again")

    assert (trial.stop, trial.answer) == (None, "It never came")
    assert prompts(model, "m.again") == prompts(model, "m")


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
