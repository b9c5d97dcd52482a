"""Real Missions, and their spans as an OTLP receiver gets them. The model is scripted."""

import os
import time
from collections import Counter

import pytest
from fault_scene import Scene, completed
from fault_workers import Trap
from harness import eventually, plain_temporal, plan, task, worker
from opentelemetry import metrics, trace
from opentelemetry.sdk.trace import TracerProvider
from trial_missions import tried

from perdure import Agent, App, Limits, ToolError, tool
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(33)

CALLER = TracerProvider(shutdown_on_exit=False).get_tracer("caller")


@tool(effect="read")
def look(order: str) -> str:
    """Look an order up."""
    return f"{trace.get_current_span().get_span_context().span_id:016x}"


@tool(effect="once")
def refund(order: str) -> str:
    """Refund an order."""
    raise ToolError("it is too late for that")


APP = App("shop", tools=[look, refund], agents=[Agent("billing", description="Refunds", instructions="Be exact")])


def ids(span):
    return f"{span.get_span_context().trace_id:032x}", f"{span.get_span_context().span_id:016x}"


def outline(spans, parent):
    """The tree below a span, in the order in which things began."""
    children = sorted((span for span in spans if span.parent == parent), key=lambda span: span.start)
    return [(span["perdure.operation"] or span.name, *outline(spans, span.id)) for span in children]


def attempts(spans):
    found = [span for span in spans if span.name.startswith("invoke_agent")]
    return sorted((span["perdure.task.id"], span["perdure.task.attempt"], span["perdure.status"]) for span in found)


@pytest.mark.parametrize("cached", [True, False], ids=["cached", "replayed at every step"])
async def test_a_mission_is_one_trace_from_its_caller_to_each_call(model, client, otlp, cached):
    model.on("route", Failure(503), {"route": "mission"})
    model.on("plan", plan("find", task("pay", "find", agent="billing", acceptance=["It is paid"])))
    model.on("task", Call("look", order="A-1"), "Found", task="find")
    model.on("task", Call("refund", order="A-1"), "Tried", task="pay")
    model.on("evaluate", {"accepted": False, "feedback": "It is not"}, {"accepted": True}).on("aggregate", "Done")
    environment = dict(os.environ)

    async with worker(APP, cached=cached):
        with CALLER.start_as_current_span("checkout") as caller:
            handle = await client.start("Settle A-1", app="shop", id="m", conversation="chat")
        mission = await handle.result()

    trace_id, caller_id = ids(caller)
    paying = ("invoke_agent billing", ("task",), ("execute_tool refund",), ("task",), ("evaluate",))
    finding = ("invoke_agent dynamic", ("task",), ("execute_tool look",), ("task",))
    assert outline(otlp.spans, caller_id) == [
        ("invoke_workflow shop", ("route",), ("route",), ("plan",), finding, paying, paying, ("aggregate",))
    ]
    assert len({span.id for span in otlp.spans}) == len(otlp.spans) == 19
    assert {(span.trace, span["perdure.mission.id"], span["gen_ai.conversation.id"]) for span in otlp.spans} == {
        (trace_id, "m", "chat")
    }
    assert {span.resource["service.name"] for span in otlp.spans} == {"perdure"}
    by_id = {span.id: span for span in otlp.spans}
    for span in otlp.spans:
        parent = by_id.get(span.parent, span)
        assert parent.start <= span.start < span.end <= parent.end, span.name

    assert attempts(otlp.spans) == [("find", 1, "completed"), ("pay", 1, "rejected"), ("pay", 2, "completed")]
    assert Counter(span["error.type"] for span in otlp.spans if span.failed) == {
        "outage": 1,
        "ToolError": 2,
        "rejected": 1,
    }
    assert model.received("task", "find")[1].results == [otlp.named("execute_tool look")[0].id]

    chats = otlp.named("chat scripted")
    assert (chats[1].kind, chats[1]["gen_ai.response.finish_reasons"]) == ("client", ["stop"])
    assert f"{chats[1]['server.address']}:{chats[1]['server.port']}" in model.env["LLM_API_BASE"]
    assert sum(span["gen_ai.usage.input_tokens"] or 0 for span in otlp.spans) == mission.usage.input_tokens > 0

    tokens, calls = Counter(), Counter()
    for labels, point in otlp.points("gen_ai.client.token.usage"):
        tokens[labels["gen_ai.token.type"]] += point.sum
    for labels, point in otlp.points("gen_ai.client.operation.duration"):
        calls[labels["gen_ai.operation.name"], labels.get("error.type")] += point.count
    assert tokens == {"input": mission.usage.input_tokens, "output": mission.usage.output_tokens}
    assert calls == {
        ("chat", None): 11,
        ("chat", "outage"): 1,
        ("execute_tool", None): 1,
        ("execute_tool", "ToolError"): 2,
    }
    [(labels, point)] = otlp.points("perdure.mission.duration")
    assert (labels["perdure.app"], labels["perdure.status"], point.count) == ("shop", "completed", 1)

    assert isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    assert "Proxy" in type(metrics.get_meter_provider()).__name__
    assert {*os.environ} == {*environment}


async def test_a_trial_is_marked_in_its_spans_and_counts_as_no_mission(model, client, otlp):
    model.on("task", "Done")

    async with worker(App("shop")):
        await client.start("Settle A-1", app="shop", id="m")
        await tried(client, "m", "m.again")

    marks = {(span["perdure.mission.id"], span["perdure.trial.id"]) for span in otlp.spans}
    assert marks == {("m", None), ("m.again", "trial-1")}
    assert [point.count for _, point in otlp.points("perdure.mission.duration")] == [1]


async def test_each_way_to_start_and_end_gives_a_whole_trace(model, otlp, client):
    model.on("task", "Fine").on("aggregate", "Done").on("task", lambda request: request.hold() or "", task="slow")
    temporal, given = await plain_temporal(), f"00-{'ab' * 16}-{'cd' * 8}-01"

    async with worker(App(limits=Limits(max_concurrency=1))):
        for id, traceparent in {"given": given, "malformed": "00-nonsense"}.items():
            order = {"request": "Hello", "traceparent": traceparent}
            await temporal.execute_workflow("Mission", order, id=id, task_queue="perdure")

        with CALLER.start_as_current_span("first") as first:
            handle = await client.start("Go", id="stopped", plan=plan("a", task("slow", "a"), task("never", "slow")))
        await eventually(lambda: model.received("task", "slow"))
        await handle.cancel()
        await handle.result()

        with CALLER.start_as_current_span("second") as second:
            retry = await handle.retry(id="retried")
        await eventually(lambda: len(model.received("task", "slow")) == 2)
        await temporal.get_workflow_handle("retried").terminate()
        assert (await retry.result()).status == "failed"
        await client.close()

    roots = {span["perdure.mission.id"]: span for span in otlp.named("invoke_workflow")}
    assert [*roots] == ["given", "malformed", "stopped", "retried"]
    assert len(otlp.named("invoke_workflow")) == len({root.trace for root in roots.values()}) == 4
    assert (roots["given"].trace, roots["given"].parent, roots["malformed"].parent) == ("ab" * 16, "cd" * 8, "")
    assert [(roots[id].trace, roots[id].parent) for id in ("stopped", "retried")] == [ids(first), ids(second)]
    assert [(roots[id]["perdure.status"], roots[id].failed) for id in ("stopped", "retried")] == [
        ("cancelled", False),
        ("failed", True),
    ]
    stopped, retried = ([span for span in otlp.spans if span.trace == ids(each)[0]] for each in (first, second))
    assert attempts(stopped) == [("a", 1, "completed"), ("slow", 1, "cancelled")]
    assert [(task, status) for task, _, status in attempts(retried)] == [("slow", "cancelled")]
    [cut_off] = [span for span in stopped if span["perdure.interrupted"]]
    assert (cut_off["perdure.task.id"], cut_off.failed) == ("slow", False)
    known = {(span.trace, span.id) for span in otlp.spans}
    assert all((span.trace, span.parent) in known for span in otlp.spans if span not in roots.values())


async def test_the_next_worker_carries_on_the_trace_of_one_that_was_killed(otlp, perdure_home, tmp_path, monkeypatch):
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "20")

    def once_its_spans_are_out(_):
        while len(otlp.spans) < 4 and otlp.open.is_set():
            time.sleep(0.02)
        return "B"

    async with Scene.open(perdure_home, tmp_path) as scene:
        scene.model.on("task", Call("look", order="A-1"), "A", task="a").on("task", once_its_spans_are_out, task="b")
        trap = Trap("before", "task.completed", {"task": "b"})
        first = await scene.worker(trap)
        handle = await scene.start(plan=plan("a", task("b", "a")))
        await first.caught_by(trap)
        second = await scene.worker()
        await completed(handle)
        await second.stop()

    [root] = otlp.named("invoke_workflow")
    assert attempts(otlp.spans) == [("a", 1, "completed"), ("b", 1, "completed")]
    assert len({span.id for span in otlp.spans}) == len(otlp.spans)
    assert {span.trace for span in otlp.spans} == {root.trace}
    a, _, last = outline(otlp.spans, root.id)
    assert (a, last) == (("invoke_agent dynamic", ("task",), ("execute_tool look",), ("task",)), ("aggregate",))
    assert len({span.resource["service.instance.id"] for span in otlp.named("invoke_agent")}) == 2
