"""Scenarios whose histories are kept in `histories/`. To add one, write it here and run:

    pytest tests/workflows/record.py

Only a scenario that has no histories yet is recorded. A released history is never recorded again: a change
to a workflow must replay it, with `workflow.patched` if need be.
"""

import json
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from harness import eventually, plain_temporal, plan, task, until, worker
from receiver import Receiver, settled

from perdure import Agent, App, Client, CustomRoute, Expiry, Hook, Limits, Oversight, Reflection, Settings, tool
from perdure.testing import Call, Failure

HISTORIES = Path(__file__).parent / "histories"


@tool(effect="read", quick=True)
def look_up(order: str) -> str:
    return f"{order} is late"


@tool(effect="once", approval=True, undo=lambda order: None)
def refund(order: str) -> str:
    return f"refunded {order}"


@tool(effect="once", timeout=1)
def flaky() -> str:
    raise ConnectionError("the line went dead")


def without_machine_details(value):
    if isinstance(value, list):
        return [without_machine_details(item) for item in value]
    if isinstance(value, dict):
        named = {"identity": "worker", "stackTrace": "", "normalName": "perdure.recorded"}
        if value.get("kind") == "TASK_QUEUE_KIND_STICKY":
            named["name"] = "sticky"
        return {key: named[key] if key in named else without_machine_details(item) for key, item in value.items()}
    return value


@pytest.fixture
def recording(request, client):
    name = request.node.name.removeprefix("test_")
    if any(HISTORIES.glob(f"{name}.*")):
        pytest.skip("already recorded")

    @asynccontextmanager
    async def record(*, own=True, **app):
        """Runs a Mission named after the scenario, and saves its histories as they are when the block ends."""
        async with worker(App("recorded", tools=[look_up, refund, flaky], **app)):
            yield await client.start("Settle the late orders", app="recorded", id=name) if own else client.handle(name)
            mission = await client.handle(name).status()
        temporal = await plain_temporal()
        ids = {"mission": name} | {
            f"{each.id}-{number}": f"default/{name}/{each.id}/{number}"
            for each in mission.tasks
            for number in range(1, each.attempts + 1)
        }
        for label, id in ids.items():
            history = without_machine_details((await temporal.get_workflow_handle(id).fetch_history()).to_json_dict())
            (HISTORIES / f"{name}.{label}.json").write_text(json.dumps({"id": id, **history}) + "\n")

    return record


async def test_direct(model, recording):
    model.on("task", [Call("look_up", order="A-1"), Call("read_artifact", name="none")], "A-1 is late")
    async with recording(own=False) as handle:
        temporal = await plain_temporal()
        await temporal.execute_workflow("Mission", {"request": "A-1?"}, id=handle.id, task_queue="perdure.recorded")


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


async def test_webhook(model, recording):
    model.on("task", "Done")
    settings = Settings(perdure_webhook_allow="127.0.0.1")
    async with Receiver(503) as endpoint, await Client.connect(settings=settings) as client, worker(settings=settings):
        await client.webhooks.create(endpoint.url, events=["mission.completed"])
        await client.start("Settle the late orders")
        [delivery] = await settled(client, 1)
        workflow = (await plain_temporal()).get_workflow_handle(f"webhook/{delivery.id}/1")
        await workflow.result()
    history = without_machine_details((await workflow.fetch_history()).to_json_dict())
    (HISTORIES / "webhook.delivery.json").write_text(json.dumps({"id": workflow.id, **history}) + "\n")
