"""The event log, `status` and `list`, none of which needs a worker."""

import asyncio
import subprocess
import sys
from collections import Counter

import pytest
from harness import events, eventually, plan, task, until, worker

import perdure
from perdure import App, InvalidInput, Limits, tool
from perdure.domain.missions.events import EVENT_TYPES
from perdure.testing import Call, Failure


@tool(effect="read")
def look(number: int) -> int:
    return number


@tool(effect="once", approval=True)
def refund(order: str) -> str:
    return f"refunded {order}"


SHOP = App("shop", tools=[look, refund])


@pytest.mark.guarantee(26)
async def test_events_have_no_gaps_or_repeats_and_any_cursor_gives_exactly_the_later_ones(model, client):
    async def follow(handle):
        return [event async for event in handle.events()]

    model.on("task", [Call("look", number=number) for number in range(4)], "x").on("aggregate", "done")
    async with worker(SHOP):
        handles = [await client.start("Go", app=SHOP, plan=plan(*"abcd")) for _ in range(2)]
        followed = await asyncio.gather(*map(follow, handles))
    for handle, live in zip(handles, followed, strict=True):
        assert [event.sequence for event in live] == list(range(1, len(live) + 1))
        assert (live[0].type, live[-1].type) == ("mission.started", "mission.completed")
        assert Counter(event.type for event in live)["tool.completed"] == 16
        for cursor in (0, 1, len(live) // 2, len(live) - 1, len(live), 2**70):
            assert [event async for event in handle.events(after=cursor)] == live[cursor:]


class Rebuilt:
    """A reader that has nothing but the event log."""

    def __init__(self, log):
        self.mission = {"status": "running", "route": None, "plan_version": 0, "answer": None, "error": None}
        self.tasks, self.open, self.effects, self.artifacts, self.amendments = {}, {}, {}, {}, []
        self.usage = Counter()
        for event in log:
            assert event.type in EVENT_TYPES
            self._apply(*event.type.split("."), event.data)
        self.mission["goal"] = "\n\nAmended: ".join([self.goal, *self.amendments])

    def _apply(self, subject, verb, data):
        match subject, verb:
            case "mission", "started":
                self.goal = data["request"]
                self.mission |= {name: data[name] for name in ("app", "user", "conversation", "release")}
            case "mission", "routed":
                self.mission["route"] = data["route"]
            case "mission", _:
                error = ": ".join(filter(None, [data.get("error"), data.get("cause")])) or None
                self.mission |= {"status": "running" if verb == "resumed" else verb, "error": error}
                self.mission["answer"] = data.get("answer")
            case "goal", "restated":
                self.goal = data["goal"]
            case "goal", "revised":
                self.amendments.append(data["text"])
            case "plan", "created" | "revised":
                route = "direct" if data["reason"] == "direct" else "mission"
                self.mission |= {"plan_version": data["version"], "route": route}
                for spec in data["tasks"]:
                    known = self.tasks.setdefault(spec["id"], {"attempts": 0, "result": None, "error": None})
                    known |= {"instruction": spec["instruction"], "depends_on": tuple(spec.get("depends_on", ()))}
                    known |= {} if spec["id"] in data["kept"] else {"status": "pending"}
            case "task", "started":
                self.tasks[data["task"]] |= {"status": "running", "attempts": data["attempt"]}
            case "task", "completed":
                self.tasks[data["task"]] |= {"status": verb, "result": data["result"], "error": None}
            case "task", "failed" | "blocked" | "cancelled" | "superseded":
                self.tasks[data["task"]]["status"] = verb
            case "attempt", _:
                self.tasks[data["task"]] |= {"status": "pending", "error": data["reason"]}
            case "interaction", "opened":
                prompt = data["question"]["prompt"] if data["question"] else data["headline"]
                self.open[data["interaction"]] = (data["kind"], prompt, tuple(data["options"]), data["task"])
            case "interaction", _:
                del self.open[data["interaction"]]
            case "effect", "started":
                self.effects[data["effect"]] = [data["tool"], data["arguments"], "started", None]
            case "effect", "settled":
                self.effects[data["effect"]][2:] = [data["status"], data["result"]]
            case "artifact", "saved":
                self.artifacts[data["name"]] = data
            case "model", "replied":
                self.usage.update(model_calls=1, input_tokens=data["input_tokens"], output_tokens=data["output_tokens"])
                self.usage.update(cached_tokens=data["cached_tokens"] or 0)


async def assert_the_log_rebuilds(handle):
    # Through a new client, so that nothing can come from the memory of the one that started it.
    async with await perdure.Client.connect() as reader:
        handle = reader.handle(handle.id)
        shown, rebuilt, artifacts = await handle.status(), Rebuilt(await events(handle)), await handle.artifacts()
        if origin := (await events(handle))[0].data["origin"]:
            # The original is part of a retry's input, and what it did and saved is in its own log.
            original = Rebuilt(await events(reader.handle(origin["mission"])))
            rebuilt.effects = original.effects | rebuilt.effects
            rebuilt.artifacts = original.artifacts | rebuilt.artifacts
    assert rebuilt.mission == shown.model_dump(include=set(rebuilt.mission))
    fields = {"status", "attempts", "result", "error", "instruction", "depends_on"}
    assert rebuilt.tasks == {each.id: each.model_dump(include=fields) for each in shown.tasks}
    assert rebuilt.open == {each.id: (each.kind, each.prompt, each.options, each.task) for each in shown.interactions}
    assert list(rebuilt.effects.values()) == [[e.tool, e.arguments, e.status, e.result] for e in shown.effects]
    assert rebuilt.artifacts == {each.name: each.model_dump() for each in artifacts}
    assert rebuilt.usage == Counter(shown.usage.model_dump(exclude={"cost"}, exclude_none=True))


@pytest.mark.guarantee(27)
async def test_the_event_log_rebuilds_what_status_shows_at_every_stop(model, client):
    model.on("route", {"route": "clarify", "questions": ["Which?"], "goal": "Refund an order"}, {"route": "mission"})
    model.on("plan", plan("pay", "bad", task("after", "bad")), plan(task("after", "pay", acceptance=["right"])))
    model.on("task", Call("refund", order="A-1"), Call("save_artifact", name="a.txt", content="x"), "paid", task="pay")
    model.on("task", "x").on("task", Failure(400, "gone"), task="bad").on("aggregate", "done")
    model.on("evaluate", {"accepted": False, "feedback": "no"}, {"accepted": True})
    async with worker(SHOP):
        handle = await client.start("Refund it", app=SHOP, user="u-7")
        for answer in ("A-1", "approve"):
            [waiting] = (await handle.wait()).interactions
            await assert_the_log_rebuilds(handle)
            await handle.answer(waiting.id, answer)
        assert (await handle.result()).plan_version == 2
    await assert_the_log_rebuilds(handle)


@pytest.mark.guarantee(27)
async def test_the_event_log_rebuilds_a_failed_mission_and_its_retry(model, client):
    model.on("task", Call("save_artifact", name="a.txt", content="x"), "saved").on("aggregate", "done")
    model.on("task", Failure(400, "gone"), task="bad")
    async with worker():
        failed = await client.start("Go", plan=plan("a", "bad", task("c", "bad")), limits=Limits(max_plan_versions=1))
        assert (await failed.result()).status == "failed"
        model.on("task", "x").on("task", "x", task="bad")
        retry = await failed.retry()
        assert (await retry.result()).status == "completed"
    await assert_the_log_rebuilds(failed)
    await assert_the_log_rebuilds(retry)


@pytest.mark.guarantee(28, 29)
async def test_another_worker_carries_on_with_no_second_start_and_no_reply_paid_twice(model, client):
    model.on("task", Call("look", number=1), lambda request: request.hold() or "lost words")
    async with worker(SHOP):
        handle = await client.start("Go", app=SHOP)
        await eventually(lambda: len(model.received("task")) == 2)
    model.on("task", Call("look", number=1), "the answer")
    async with worker(SHOP):
        mission = await handle.result()
    assert [request.turn for request in model.received("task")] == [1, 2, 2] and len(model.received("route")) == 1
    counts = Counter(event.type for event in await events(handle))
    assert (counts["mission.started"], counts["task.started"], counts["model.replied"]) == (1, 1, 3)
    said = [message["content"] for message in await handle.transcript("answer") if message["role"] == "assistant"]
    assert (said, mission.answer) == (["", "the answer"], "the answer")


async def test_each_mission_says_why_it_is_not_moving_and_lists_filter_by_it(model, client):
    replies = {"done": "x", "lost": Failure(400), "asks": Call("refund", order="A-1"), "down": Failure(503, "busy")}
    model.on("task", lambda request: replies.get(request.mission) or request.hold() or "")
    limits = Limits(max_attempts=1, max_plan_versions=1)
    async with worker(SHOP):
        handles = {id: await client.start("Go", id=id, app=SHOP, limits=limits) for id in [*replies, "works", "rests"]}
        handles["alone"] = await client.start("Go", id="alone", app="other", user="u-7", conversation="c-1")
        await handles["rests"].pause()
        for id in ("done", "lost", "asks"):
            await handles[id].wait()
        reasons = {"asks": "person", "down": "retry", "rests": "paused", "alone": "no_worker"}
        for id, reason in reasons.items():
            await until(handles[id], lambda m, reason=reason: m.waiting_on and m.waiting_on.reason == reason)

        async def listed(**filters):
            return [each.id for each in await client.list(**filters)]

        assert {id: await listed(waiting_on=reason) for id, reason in reasons.items()} == {id: [id] for id in reasons}
        assert "busy" in (await handles["down"].status()).waiting_on.detail
        assert "perdure worker" in (await handles["alone"].status()).waiting_on.detail
        await until(handles["works"], lambda mission: mission.waiting_on is None)
        assert await listed() == list(reversed(handles))
        assert await listed(status="running") == ["alone", "works", "down", "asks"]
        assert await listed(status="running", app="shop", limit=2) == ["works", "down"]
        assert [await listed(status=s) for s in ("completed", "failed", "paused")] == [["done"], ["lost"], ["rests"]]
        since = (await handles["alone"].status()).created_at
        assert await listed(user="u-7") == await listed(conversation="c-1") == await listed(since=since) == ["alone"]
    assert (await handles["works"].status()).waiting_on.reason == "no_worker"
    with pytest.raises(InvalidInput, match="choose from running"):
        await client.list(status="waiting")


HOST = """
import asyncio, logging, signal

def setup():
    root = logging.getLogger()
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD)]
    return root.level, list(root.handlers), logging.getLoggerClass(), logging.getLogRecordFactory(), handlers

async def main():
    before = setup()
    import perdure, structlog

    @perdure.tool(effect="read", retries=0)
    def check() -> str:
        raise RuntimeError(f"unchanged: {setup() == before}")

    mission = await perdure.run("Go", app=perdure.App(tools=[check]))
    print(mission.answer.rpartition(" ")[2], setup() == before, not structlog.is_configured())

asyncio.run(main())
"""


def test_as_a_library_it_is_silent_and_leaves_the_hosts_logging_and_signals_alone(model):
    model.on("task", Call("check"), lambda request: request.results[0])
    host = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True, timeout=150, check=False)
    assert (host.stdout, host.stderr) == ("True True True\n", "")
