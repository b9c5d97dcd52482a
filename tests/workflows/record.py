"""Scenarios whose histories are kept in `histories/format-N/`. To add one, write it here and run:

    pytest tests/workflows/record.py

Only a scenario that has no histories yet is recorded. A released history is never recorded again: a change
to a workflow must replay it, with `workflow.patched` if need be.
"""

import asyncio
import json
import threading
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from coding import look, put
from format_scenes import LEAP_DAYS, back_up, fire, restore
from formats import FORMAT, TESTS, THIS_MACHINE, anonymous, machine_details
from harness import eventually, plain_temporal, plan, reset_points, reset_to, task, until, worker
from receiver import Receiver, settled
from repos import commit, repository
from scenes import Gate, asked, at_rest, bare, ended, logged, serving
from temporalio.client import WorkflowFailureError
from warehouse import Shipping, Warehouse, ship, watcher_of

from perdure import (
    Agent,
    App,
    Client,
    CustomRoute,
    Expiry,
    Hook,
    Leases,
    Limits,
    Oversight,
    Reflection,
    Settings,
    Worker,
    sleep,
    tool,
    wait_for_event,
)
from perdure.adapters.stack import Stack, temporal
from perdure.domain.platform.load import CALLS_AT_ONCE
from perdure.testing import Call, Failure, pass_time

HISTORIES = TESTS / "workflows" / "histories" / f"format-{FORMAT}"


@tool(effect="read", quick=True)
def look_up(order: str) -> str:
    return f"{order} is late"


@tool(effect="once", approval=True, undo=lambda order: None)
def refund(order: str) -> str:
    return f"refunded {order}"


@tool(effect="once", timeout=1)
def flaky() -> str:
    raise ConnectionError("the line went dead")


async def runs_of(id):
    """The histories of a workflow's latest run and of those that it continues, oldest first."""
    client, runs = await plain_temporal(), []
    run = None
    while run != "":
        runs.insert(0, await client.get_workflow_handle(id, run_id=run).fetch_history())
        run = runs[0].events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    return runs


async def save(scenario, ids):
    """All or nothing, since a scenario that has a history is not recorded again."""
    texts = {}
    for label, id in ids.items():
        for number, history in enumerate(await runs_of(id), 1):
            name = f"{scenario}.{label}{f'.run-{number}' * (number > 1)}.json"
            texts[name] = json.dumps({"id": id, **history.to_json_dict()}, separators=(",", ":")) + "\n"
    assert not machine_details("".join(texts.values()).encode(), *THIS_MACHINE)
    HISTORIES.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (HISTORIES / name).write_text(text)


def workflows_of(mission):
    """The ids of a Mission's workflow and its attempts', by their labels."""
    attempts = [(each.id, number) for each in mission.tasks for number in range(1, each.attempts + 1)]
    return {"mission": mission.id} | {f"{id}-{n}": f"default/{mission.id}/{id}/{n}" for id, n in attempts}


async def has_closed(id):
    return (await (await plain_temporal()).get_workflow_handle(id).describe()).close_time


async def has_fired_a_timer(id):
    return any(event.HasField("timer_fired_event_attributes") for event in (await runs_of(id))[-1].events)


@pytest.fixture(autouse=True)
def name(request, monkeypatch):
    name = request.node.name.removeprefix("test_")
    if any(any(folder.glob(f"{name}.*")) for folder in (HISTORIES, HISTORIES.with_name("unreleased"))):
        pytest.skip("already recorded")
    anonymous(monkeypatch)
    return name


@pytest.fixture
def recording(name, client):
    @asynccontextmanager
    async def record(*, own=True, plan=None, workspace=None, tools=(), **app):
        """Runs a Mission named after the scenario, and saves its histories as they are when the block ends."""
        async with serving(App("recorded", tools=[look_up, refund, flaky, *tools], **app), workspace=workspace):
            start = {"app": "recorded", "id": name, "plan": plan, "workspace": workspace, "conversation": name}
            yield await client.start("Settle the late orders", **start) if own else client.handle(name)
            if not (mission := await client.handle(name).status()).ended_at:
                mission = await at_rest(client.handle(name))
            else:
                await eventually(lambda: has_closed(name))
        await save(name, workflows_of(mission))

    return record


async def test_direct(model, recording):
    model.on("task", [Call("look_up", order="A-1"), Call("read_artifact", name="none")], "A-1 is late")
    async with recording(own=False) as handle:
        plain = await plain_temporal()
        await plain.execute_workflow("Mission", {"request": "A-1?"}, id=handle.id, task_queue="perdure.recorded")


async def test_revised(model, recording):
    model.on("route", {"route": "clarify", "questions": ["Which month?"]}, {"route": "mission"})
    model.on("plan", "no plan", plan("a", task("b", acceptance=["Exact"]), task("c", "a", "b")), plan(task("d", "a")))
    model.on("task", "done").on("evaluate", {"accepted": False, "feedback": "Vague"}).on("aggregate", "All done")
    async with recording() as handle:
        await handle.answer((await handle.wait()).interactions[0].id, "March")
        assert (await handle.result()).plan_version == 2


async def test_steered(model, recording):
    release = threading.Event()
    model.on("route", {"route": "mission"}).on("plan", plan("a", "b"), plan("a", "c")).on("aggregate", "All done")
    model.on("task", lambda request: request.hold(release) or "done").on("classify", {"kind": "follow_up"})
    async with recording() as handle:
        await eventually(lambda: len(model.received("task")) == 2)
        await handle.pause()
        await handle.guide("Be brief", task="a")
        await handle.resume()
        await handle.revise_goal("Only March")
        await until(handle, lambda mission: mission.plan_version == 2)
        await handle.say("Then write to the customers")
        release.set()
        assert (await handle.result()).status == "completed"


async def test_undone(model, recording):
    model.on("task", Call("refund", order="A-1"), Call("flaky"), lambda request: request.hold() or "")
    async with recording(oversight=Oversight(expiry={"approval": Expiry(seconds=0.5, default="approve")})) as handle:
        mission = await until(handle, lambda mission: any(i.kind == "unknown_effect" for i in mission.interactions))
        await handle.answer(mission.interactions[0].id, "happened")
        await eventually(lambda: len(model.received("task")) == 3)
        await handle.cancel(undo=True)
        assert (await handle.result()).effects[0].status == "undone"


async def test_out_of_budget(model, recording):
    model.on("route", {"route": "mission"}).on("plan", plan("a", task("b", "a"))).on("task", "done")
    async with recording(limits=Limits(max_model_calls=3), oversight=Oversight(approve_plans=True)) as handle:
        await handle.answer((await handle.wait()).interactions[0].id, "approve")
        await handle.answer((await handle.wait()).interactions[0].id, "finish")
        assert (await handle.result()).status == "completed"


async def test_failed(model, recording):
    model.on("task", Failure(400))
    async with recording(limits=Limits(max_attempts=1, max_plan_versions=1)) as handle:
        assert (await handle.result()).status == "failed"


async def test_waiting_and_paused(model, recording):
    model.on("task", Call("refund", order="A-1"))
    async with recording() as handle:
        await handle.wait()
        assert (await handle.pause()).status == "applied"


async def test_delegated(model, recording):
    model.on("route", {"route": "late"}).on("critique", {"accepted": False, "feedback": "Vague"})
    model.on("task", Call("delegate", agent="clerk", instruction="Look"), "Draft", "Revised", task="answer")
    model.on("task", Call("look_up", order="A-1"), "A-1 is late")
    agents = [Agent("lead", delegates=["clerk"], reflection=Reflection(rubric=["Exact"], rounds=1)), Agent("clerk")]
    routes = [CustomRoute(name="late", description="Late orders", agent="lead")]
    async with recording(agents=agents, routes=routes) as handle:
        assert (await handle.result()).answer == "Revised"


async def test_hooked_and_cancelled(model, recording):
    left = []
    model.on("task", Call("refund", order="A-1"))
    hooks = [Hook(around, after=lambda: left.append(None)) for around in ("mission", "agent")]
    async with recording(hooks=hooks) as handle:
        await handle.wait()
        await handle.cancel()
        await eventually(lambda: len(left) == 2)


async def test_waiting_for_a_plan_that_expires(model, recording):
    model.on("route", {"route": "mission"}).on("plan", plan("a"))
    oversight = Oversight(approve_plans=True, expiry={"plan": Expiry(seconds=86400, default="deny")})
    async with recording(oversight=oversight) as handle:
        await asked(handle)


async def test_waiting_in_three_ways(model, recording):
    for id, call in {
        "a": Call("refund", order="A-1"),
        "b": Call("ask_user", question="Why?"),
        "c": Call("flaky"),
    }.items():
        model.on("task", call, task=id)
    async with recording(plan=plan("a", "b", "c"), limits=Limits(max_concurrency=1)) as handle:
        await asked(handle, 3)


async def test_paused_between_turns(model, recording):
    model.on("task", gate := Gate(Call("look_up", order="A-1")))
    async with recording() as handle:
        await gate.reached()
        await handle.pause()
        gate.open()


async def test_audited(model, recording):
    model.on("task", gate := Gate("Done"))
    async with recording() as handle:
        await eventually(lambda: has_fired_a_timer(handle.id), seconds=200)
        await (await plain_temporal()).get_workflow_handle(f"default/{handle.id}/answer/1").terminate()
        await until(handle, lambda mission: mission.tasks[0].attempts == 2)
        gate.open()
        await ended(handle)


async def test_held_for_an_abandoned_call(model, recording):
    @tool(effect="once")
    def slow() -> str:
        return gate.wait()

    gate = Gate("done")
    model.on("task", Call("slow"), "Done")
    async with recording(tools=[slow]) as handle:
        await gate.reached()
        await (await plain_temporal()).get_workflow_handle(f"default/{handle.id}/answer/1").terminate()
        await eventually(lambda: len(model.received("task")) == 2)
        await eventually(lambda: has_fired_a_timer(f"default/{handle.id}/answer/2"))
        gate.open()
        await ended(handle)


async def test_undone_after_a_wait(model, recording):
    @tool(effect="once", undo=lambda: None)
    def slow() -> str:
        return gate.wait()

    gate = Gate("done")
    model.on("task", Call("slow"))
    async with recording(tools=[slow]) as handle:
        await gate.reached()
        await handle.cancel(undo=True)
        await eventually(lambda: has_fired_a_timer(handle.id))
        gate.open()
        assert (await ended(handle, "cancelled")).effects[0].status == "undone"


async def test_detoured(model, client, name):
    model.on("task", gate := Gate(Call("look_up", order="A-1")), "A-1 is late")
    async with serving(App("recorded", tools=[look_up])):
        handle = await client.start("Settle the late orders", app="recorded", id=name)
        await gate.reached()
        await handle.pause()
        gate.open()
        await at_rest(handle)
    # A policy may be slow, so the quick call that was planned without one leaves the workflow's worker.
    async with serving(App("recorded", tools=[look_up], policy=lambda: None)):
        await handle.resume()
        await ended(handle)
    await save(name, {"mission": name, "answer-1": f"default/{name}/answer/1"})


async def test_sharing_a_workspace(model, recording, tmp_path):
    model.on("task", lambda request: put(f"{request.task}.txt"), "Done").on("aggregate", "All done")
    model.on("condition", {"holds": False}).on("impact", {"amendment": "Mind a.txt"})
    tasks = task("a", writes=["*.txt"], impacts=["c"]), "b", task("c", "a"), task("d", "a", when="It rains")
    async with recording(plan=plan(*tasks), workspace=tmp_path) as handle:
        assert (await ended(handle)).tasks[3].status == "skipped"


async def test_leased(model, recording, tmp_path):
    repo = repository(tmp_path / "repo")
    model.on("task", lambda request: put(f"{request.task}.txt"), "Done").on("aggregate", "All done")
    model.on("task", look("a.txt"), put("a.txt", "the agent's\n"), gate := Gate("Done"), task="clash")
    model.on("plan", plan("again"))
    tasks = plan("one", "two", task("three", "one"), "clash")
    async with recording(plan=tasks, workspace=repo, leases=Leases(check="true")) as handle:
        await gate.reached()
        await until(handle, lambda mission: all(each.status == "completed" for each in mission.tasks[:3]))
        commit(repo, "Moved", {"a.txt": "the user's\n"})
        gate.open()
        assert "kept" in [each.status for each in (await ended(handle)).leases]


async def test_reset(model, recording):
    model.on("task", Call("refund", order="A-1"), "Refunded")
    async with recording() as handle:
        approval = await asked(handle)
        await handle.pause()
        await handle.resume()
        temporal = await plain_temporal()
        await reset_to(temporal, handle.id, (await reset_points(temporal.get_workflow_handle(handle.id)))[2])
        await at_rest(handle)
        await handle.answer(approval.id, "approve")
        await ended(handle)


async def test_cancelled_through_temporal(model, recording):
    model.on("route", gate := Gate({"route": "direct"}))
    async with recording() as handle:
        await gate.reached()
        workflow = await bare(handle)
        for signal in (("no_such_signal",), ("guide", {"task": "nobody"}), ("report", "Not a report")):
            await workflow.signal(*signal)
        await workflow.cancel()
        await ended(handle, "cancelled")


async def test_turned_away(model, client, name):
    model.on("task", Call("ask_user", question="Why?")).on("classify", {"kind": "status"})
    async with serving():
        await asked(await client.start("Settle the late orders", conversation="busy"))
        start = (await plain_temporal()).execute_workflow
        await start("Mission", {"request": "How far?", "conversation": "busy"}, id="forwarded", task_queue="perdure")
        with pytest.raises(WorkflowFailureError):
            await start("Mission", {"no": "request"}, id="refused", task_queue="perdure")
    await save(name, {"forwarded": "forwarded", "refused": "refused"})


async def test_told_after_the_end(model, recording):
    model.on("task", "Done").on("classify", {"kind": "guide"})
    async with recording() as handle:
        await ended(handle)
        await (await bare(handle)).result()
        assert (await handle.say("Be brief")).status == "late"


async def test_webhook(model, name):
    model.on("task", "Done")
    settings = Settings(perdure_webhook_allow="127.0.0.1")
    async with Receiver(503) as endpoint, await Client.connect(settings=settings) as client, worker(settings=settings):
        await client.webhooks.create(endpoint.url, events=["mission.completed"])
        await client.start("Settle the late orders")
        [delivery] = await settled(client, 1)
        workflow = (await plain_temporal()).get_workflow_handle(f"webhook/{delivery.id}/1")
        await workflow.result()
    await save(name, {"delivery": workflow.id})


class TestShortHistories:
    @pytest.fixture
    def perdure_home(self, tmp_path_factory, monkeypatch):
        monkeypatch.setitem(temporal.DYNAMIC_CONFIG, "limit.historyCount.suggestContinueAsNew", 30)
        stack = Stack(home := tmp_path_factory.mktemp("short-histories"))
        try:
            asyncio.run(stack.up())
            yield home
        finally:
            asyncio.run(stack.down())

    async def test_continued(self, model, recording):
        looks = (Call("look_up", order=f"A-{number}") for number in range(7))
        model.on("task", *looks, Call("refund", order="A-1"), "Refunded", task="long")
        model.on("task", "Done").on("aggregate", "All done")
        async with recording(plan=plan("long", "short", task("last", "long")), limits=Limits(max_turns=12)) as handle:
            approval = await asked(handle)
            await handle.pause()
            runs = len(await runs_of(handle.id))
            while len(await runs_of(handle.id)) == runs:
                await handle.guide("Be brief", task="last")
            await handle.resume()
            await handle.answer(approval.id, "approve")
            await ended(handle)
            assert len(await runs_of(f"default/{handle.id}/long/1")) > 1


async def test_workflow_call(model, client, name):
    model.on("task", ship(), "Shipped")
    async with Warehouse.open(await plain_temporal()) as warehouse, serving(App("recorded", tools=[warehouse.tool()])):
        handle = await client.start("Ship the late orders", app="recorded", id=name)
        started = await warehouse.awaited_by(handle)
        await started.signal(Shipping.end, "done")
        await eventually(lambda: has_closed(name))
    watcher = watcher_of(warehouse.temporal, started).id
    await save(name, {"mission": name, "answer-1": f"default/{name}/answer/1", "watcher": watcher})


async def test_keyed(model, recording):
    @tool(effect="once", key=lambda order: order)
    def pay(order: str, cents: int) -> str:
        return f"paid {order}"

    model.on("task", *(Call("pay", order="A-1", cents=cents) for cents in (1, 1, 2)), "Not done: it was paid before")
    async with recording(tools=[pay]) as handle:
        await handle.answer((await asked(handle)).id, "deny")
        assert (await ended(handle)).shortfalls


async def test_edited_beside_a_slow_call(model, recording):
    @tool(effect="read")
    def slow() -> str:
        return gate.wait()

    gate = Gate("done")
    model.on("task", [Call("slow"), Call("refund", order="A-1")], "Done")
    async with recording(tools=[slow]) as handle:
        await handle.answer((await asked(handle)).id, {"order": "A-2"})
        await logged(handle, "tool.completed")
        gate.open()
        await ended(handle)


async def test_wide_turn(model, recording):
    model.on("task", [Call("look_up", order=f"{number}") for number in range(CALLS_AT_ONCE + 1)], "Done")
    async with recording() as handle:
        await ended(handle)


async def test_fanned_out(model, recording):
    model.on("task", "Done").on("task", '["a", "b"]', task="find").on("task", Failure(400), task="read.2")
    model.on("aggregate", "All done")
    async with recording(plan=plan("find", task("read", for_each="find")), limits=Limits(max_attempts=1)) as handle:
        assert [each.task for each in (await ended(handle)).shortfalls] == ["read.2"]


async def test_slept_and_notified(model, recording):
    async def chase(ctx):
        reply = await ctx.openai().chat.completions.create(model="any", messages=[{"role": "user", "content": "Hi"}])
        await ctx.sleep(2)
        missed = await ctx.wait_for("disputed", timeout=timedelta(days=1))
        return f"{reply.choices[0].message.content} {missed} {await ctx.wait_for('paid')}"

    model.on("task", "Please pay").on("aggregate", "All done")
    async with recording(agents=[Agent("chaser", executor=chase)], plan=plan(task("a", agent="chaser"))) as handle:
        await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.name == "disputed")
        await pass_time(handle, timedelta(days=2))
        await (await bare(handle)).signal("notify", {"name": "paid", "data": 900})
        assert (await ended(handle)).tasks[0].result == "Please pay None 900"


async def test_sleeping_and_waiting_for_an_event(model, recording):
    model.on("task", Call("sleep", days=3), task="a").on("task", Call("wait_for_event", name="paid", days=5), task="b")
    async with recording(tools=[sleep, wait_for_event], plan=plan("a", "b")) as handle:
        await until(handle, lambda mission: [each.waiting for each in mission.tasks] == ["timer", "event"])


async def test_queued(model, client, name):
    model.on("task", gate := Gate("Done"))
    # Half of a worker's slots are for new Missions.
    async with Worker(App("recorded"), options={"max_concurrent_activities": 4}):
        for _ in range(2):
            await client.start("Hold a slot", app="recorded")
        await gate.reached(2)
        handle = await client.start("Settle the late orders", app="recorded", id=name)
        await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "queued")
        gate.open()
        await eventually(lambda: has_closed(name))
    await save(name, workflows_of(await ended(handle)))


async def test_scheduled(model, client, name):
    model.on("task", lambda request: Failure(400) if "2092" in request.mission else "Done")
    acme, app = client.for_org("acme"), App("recorded", limits=Limits(max_attempts=1, max_plan_versions=1))
    await acme.schedules.create(name, "Settle the late orders", app=app, **LEAP_DAYS)
    async with serving(app):
        firings = {"completed": await fire("acme", name, 2088), "failed": await fire("acme", name, 2092)}
        await acme.schedules.pause(name)
        firings["skipped"] = await fire("acme", name, 2096)
    assert "skipped" in await firings["skipped"].result()
    await save(name, {label: workflow.id for label, workflow in firings.items()})


async def test_tried(model, client, name):
    model.on("task", Call("refund", order="A-1"), "Refunded")
    async with serving(app := App("recorded", tools=[refund])):
        handle = await client.start("Settle the late orders", app=app)
        await handle.answer((await asked(handle)).id, "approve")
        await ended(handle)
        await client.trials.start(app=app, id=name)
        [case] = (await client.trials.wait(name)).cases
        await eventually(lambda: has_closed(case.trial.mission))
    assert case.finding == "same"
    await save(name, workflows_of(await client.handle(case.trial.mission).status()))


async def test_restored(model, client, name, tmp_path):
    @tool(effect="once")
    def send() -> str:
        return "sent"

    first, second = Gate(Call("send")), Gate("Done")
    model.on("task", first, second)
    async with serving(app := App("recorded", tools=[send])):
        await client.start("Settle the late orders", app=app, id=name)
        await first.reached()
        await back_up(tmp_path / "dump")
        first.open()
        await second.reached()
        await restore(tmp_path / "dump")
        await logged(handle := client.handle(name), "mission.recovered")
        second.open()
        await handle.answer((await asked(handle)).id, "happened")
        await eventually(lambda: has_closed(name))
    await save(name, workflows_of(await ended(handle)))
