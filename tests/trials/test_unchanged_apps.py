"""A Mission that is run again on an unchanged App comes out the same. The model is scripted."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from harness import events, eventually, plan, statuses, task, until, worker
from scenes import Gate
from trial_missions import Scripts, changes, recording_of, tried
from trial_shop import KEY, Shop, sum_up

import perdure
from perdure import Agent, App, Limits, Oversight, ToolContext, tool
from perdure.domain.llm.fitting import overflow_names_in
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.guarantee(70)

NOTHING = {"type": "object", "properties": {}}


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
