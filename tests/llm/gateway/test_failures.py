"""Models that cannot answer, or whose answer cannot be trusted. They are scripted."""

import json
import threading

import pytest
from harness import events, eventually, plan, task, until
from mock_endpoint import chunk, refusal
from pydantic import BaseModel
from scenes import Gate, asked, bare, ended, logged, running, serving

import perdure
from perdure import Agent, App, Limits, ModelProfile, tool
from perdure.adapters.llm import pool
from perdure.testing import Call, Failure

SPENT = "You exceeded your current quota, please check your plan and billing details"
DIRECT = '{"route": "direct"}'


@tool(effect="read")
def look() -> str:
    """Look around."""
    return "Nothing here."


async def test_a_chain_passes_each_fault_by_and_a_model_that_failed_rests(server, client, monkeypatch):
    faults = {
        "down": refusal(503, "busy"),
        "locked": refusal(401, "who are you?"),
        "gone": refusal(404, "no such model"),
        "broke": refusal(429, SPENT),
        "cramped": refusal(400, "prompt is too long"),
    }
    server.reply = lambda body: faults.get(body["model"], "Done.")
    models = {name: ModelProfile(model=name) for name in (*faults, "spare")} | {
        "down": ModelProfile(model="down", operations=["task"], fallback=["tiny", "locked", "gone", "broke"]),
        "tiny": ModelProfile(model="tiny", context_window=1024),
        "broke": ModelProfile(model="broke", fallback=["down", "cramped", "spare"]),
    }
    app = App(instructions="Be careful. " * 400, models=models)

    async def asked_in_a_mission():
        server.requests.clear()
        await ended(handle := await client.start("Work", app=app, plan=plan("a")))
        return handle, list(dict.fromkeys(body["model"] for body in server.requests if body.task))

    async with serving(app):
        handle, first = await asked_in_a_mission()
        del faults["down"]
        _, second = await asked_in_a_mission()
        monkeypatch.setattr(pool, "_REST_SECONDS", 0)
        _, third = await asked_in_a_mission()

    assert first == ["down", "locked", "gone", "broke", "cramped", "spare"]
    assert (second, third) == (["cramped", "spare"], ["down"])
    failed = await logged(handle, "model.failed")
    assert [(each["call"], each["try"], each["profile"]) for each in failed] == [
        (1, number, name) for number, name in enumerate(first[:-1], 1)
    ]
    assert "api_key of the model profile 'locked'" in failed[1]["error"]
    assert failed[2]["error"].endswith("check model and api_base of the model profile 'gone'")
    call = await handle.model_call(1)
    assert (call.profile, call.error, call.usage.model_calls) == ("spare", None, 1)


async def test_calls_that_queue_for_a_model_go_to_its_fallback_once_it_fails(model, client):
    gate = Gate(Failure(503))
    model.on("task", lambda request: gate(request) if request.body["model"] == "scripted" else "Done.")
    model.on("aggregate", "All done.")
    models = {"default": ModelProfile(max_concurrency=1, fallback=["spare"]), "spare": ModelProfile(model="spare")}
    app = App(agents=[Agent("other", model="spare")], models=models)
    async with running(client, app, plan=plan("a", "b", "c", task("d", agent="other"))) as handle:
        await gate.reached()
        await logged(handle, "task.completed")
        gate.open()
        await ended(handle)

    assert len(gate.arrivals) == 1


async def test_retry_after_becomes_temporals_delay_and_spares_the_model_other_calls(server, client):
    server.reply = refusal(429, "slow down", Retry_After="200")
    app = App(models={"default": ModelProfile(fallback=["spare"]), "spare": ModelProfile(model="spare")})

    async def delay(handle):
        pending = (await (await bare(handle)).describe()).raw_description.pending_activities
        failed = [each for each in pending if each.last_failure.message]
        return sum(each.next_attempt_schedule_time.seconds - each.last_attempt_complete_time.seconds for each in failed)

    async with running(client, app) as handle:
        first = await eventually(lambda: delay(handle))
        later = await client.start("Work", app=app)
        second = await eventually(lambda: delay(later))
        mission = await until(later, lambda mission: mission.waiting_on)

    assert 100 < first <= 201 and 100 < second <= 201
    assert [body["model"] for body in server.requests] == ["scripted", "spare"]
    assert mission.waiting_on.reason == "retry" and "slow down" in mission.waiting_on.detail


async def test_spent_credit_holds_a_stage_a_task_and_parallel_tasks_until_retry(model, client):
    unpaid = {"route", "a", "b", "c", "evaluate"}
    late = Gate(Failure(429, SPENT))

    def paid(name, reply):
        return lambda request: Failure(429, SPENT) if name in unpaid else reply

    model.on("route", paid("route", {"route": "mission"})).on("evaluate", paid("evaluate", {"accepted": True}))
    model.on("plan", plan(task("a", acceptance=["right"]), task("b", "a"), task("c", "a"), task("d", "a")))
    model.on("task", Call("look"), paid("a", "A"), task="a")
    model.on("task", paid("b", "B"), task="b").on("task", paid("c", "C"), task="c")
    model.on("task", lambda request: "D" if late.arrivals else late(request), task="d").on("aggregate", "All done.")

    item = None
    async with running(client, App(tools=[look])) as handle:
        for names in ({"route"}, {"route"}, {"a"}, {"evaluate"}, {"b", "c"}):
            item = await asked(handle, besides=item)
            assert (item.kind, list(item.options)) == ("credit", ["retry"]) and SPENT in item.prompt
            if "b" in names:
                await until(handle, lambda mission: sum(bool(each.waiting) for each in mission.tasks) == 2)
                await late.reached()
            else:
                assert (await handle.wait()).waiting_on.reason == "person"
            # The first answer comes too early.
            unpaid -= names if item.id != "credit-1" else set()
            await handle.answer(item.id, "retry")
        await logged(handle, "interaction.answered", 5)
        # A call that was sent before the answer says nothing about the credit since.
        late.open()
        mission = await handle.wait()

    assert mission.answer == "All done." and {each.attempts for each in mission.tasks} == {1}
    assert len(await events(handle, "interaction.opened")) == 5
    sent = [request.task or request.operation for request in model.requests if request.operation in ("route", "task")]
    assert {name: sent.count(name) for name in sent} == {"route": 3, "a": 3, "b": 2, "c": 2, "d": 2}


async def test_a_mission_fails_with_the_setting_that_would_put_it_right(server, client):
    written = '<tool_call>{"name": "look", "arguments": {}}</tool_call>'
    replies = {
        "cut": [chunk("stop", content="A guess."), {"usage": {"prompt_tokens": 200, "completion_tokens": 3}}],
        "text": written,
        "key": refusal(401, "who are you?"),
        "name": refusal(404, "no such model"),
    }
    server.reply = lambda body: "Parsed." if body.turn > 1 else replies.get(body.task, written)
    parsing = ModelProfile(model="hermes", tool_call_parser="hermes", operations=["aggregate"])
    app = App(tools=[look], agents=[Agent("parsed", model="parsing")], models={"parsing": parsing})
    settings = {"cut": "LLM_CONTEXT_WINDOW", "text": "LLM_TOOL_CALL_PARSER", "key": "LLM_API_KEY", "name": "LLM_MODEL"}
    async with serving(app):
        handles = {id: await client.start("Count the words. " * 900, app=app, plan=plan(id)) for id in settings}
        for id, handle in handles.items():
            mission = await ended(handle, "failed")
            assert settings[id] in mission.error and mission.tasks[0].result is None
            assert mission.usage.model_calls == (id in ("cut", "text"))
            assert [event.type for event in await events(handle, "model.failed", "model.replied")] == ["model.failed"]
        assert len(server.requests) == len(settings)
        replies[None] = "The end."
        parsed = await ended(await client.start("Work", app=app, plan=plan(task("a", agent="parsed"))))

    assert parsed.tasks[0].result == "Parsed."


async def test_an_apps_own_default_model_is_not_told_to_set_a_variable_that_it_ignores(server, client):
    server.reply = lambda body: '<tool_call>{"name": "look"}</tool_call>' if body.task == "a" else refusal(401, "no")
    app = App(tools=[look], models={"default": ModelProfile(model="mine")})
    async with serving(app):
        handles = [await client.start("Work", app=app, plan=plan(id)) for id in "ab"]
        parser, key = [(await ended(handle, "failed")).error for handle in handles]

    assert "set tool_call_parser of the model profile 'default'" in parser and "check LLM_API_KEY" in key


async def test_odd_calls_each_get_a_result_and_go_back_as_a_valid_transcript_on_another_worker(server, client):
    ran, left = [], threading.Event()

    @tool(effect="read", name="shop.stock")
    def stock(item: str = "all") -> str:
        """Count an item."""
        ran.append(item)
        return f"3 of {item}"

    def calls(name, *arguments):
        return [{"id": "same", "index": n, "function": {"name": name, "arguments": a}} for n, a in enumerate(arguments)]

    thought = {"reasoning_content": "Count first.", "reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}

    def reply(body):
        if body.operation == "route":
            return f'<think>Not {{"route": "mission"}}</think>Here:\n```json\n{DIRECT}\n```'
        [name] = [each["function"]["name"] for each in body["tools"] if "stock" in each["function"]["name"]]
        if body.turn == 1:
            odd = calls(name, "", {"item": "pan"}, json.dumps('{"item": "pot"}'), "{item: cup}")
            return [chunk("tool_calls", tool_calls=odd, **thought)]
        left.wait(60)
        return [chunk("length", tool_calls=calls(name, '{"item": "ket'))] if body.turn == 2 else "Counted."

    server.reply = reply
    app = App(instructions="Be exact.", tools=[stock])
    async with running(client, app) as handle:
        await eventually(lambda: server.requests and server.requests[-1].turn == 2)
        await handle.guide("Be brief.")
    left.set()
    async with serving(app):
        assert (await ended(handle)).answer == "Counted."

    messages = server.requests[-1]["messages"]
    said, results = messages[2], [message for message in messages if message["role"] == "tool"]
    assert sorted(ran) == ["all", "pan", "pot"] and said.items() >= thought.items()
    ids = [call["id"] for call in said["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids and len(set(ids)) == 4
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in said["tool_calls"])
    assert "JSON" in results[3]["content"] and "cut off" in messages[-1]["content"]
    assert [n for n, message in enumerate(messages) if message["role"] == "system"] == [0]
    assert any("Be brief." in message["content"] for message in messages if message["role"] == "user")


ONE_CHANCE = Limits(max_attempts=1, max_plan_versions=1)
BROKEN = [chunk(content="Half of it"), {"usage": {"prompt_tokens": 900, "completion_tokens": 2000}, "error": "oops"}]
THINKS_ONLY = [chunk("length", reasoning_content="Let me see")]


@pytest.mark.guarantee(11)
@pytest.mark.parametrize("reply", [BROKEN, refusal(500, "Failed to parse input at pos 9: insufficient funds")])
async def test_replies_that_keep_breaking_off_are_counted_and_bounded(server, client, reply):
    server.reply = lambda body: DIRECT if body.operation == "route" else reply
    async with running(client, limits=ONE_CHANCE) as handle:
        mission = await ended(handle, "failed")
    assert len(server.requests) == mission.usage.model_calls == 6 and "broke off" in mission.error


@pytest.mark.guarantee(11)
async def test_a_budget_stops_replies_that_break_off(server, client):
    server.reply = lambda body: DIRECT if body.operation == "route" else BROKEN
    async with running(client, limits=Limits(max_model_calls=3)) as handle:
        assert (await asked(handle)).kind == "budget"
    assert len(server.requests) == 3


async def test_a_fallback_that_refuses_the_request_does_not_end_the_wait_for_the_first_model(server, client):
    first = iter([refusal(503, "busy"), DIRECT, "Done."])
    server.reply = lambda body: refusal(400, "no") if body["model"] == "spare" else next(first)
    app = App(models={"default": ModelProfile(fallback=["spare"]), "spare": ModelProfile(model="spare")})
    async with running(client, app, limits=ONE_CHANCE) as handle:
        assert (await ended(handle)).answer == "Done."
    assert "spare" in [body["model"] for body in server.requests]


@pytest.mark.parametrize("operation", ["task", "aggregate"])
async def test_a_model_that_only_thinks_until_its_cap_fails_the_mission_and_names_the_cap(server, client, operation):
    server.reply = lambda body: THINKS_ONLY if body.operation == operation else "Done."
    async with running(client, plan=plan("a")) as handle:
        assert "LLM_MAX_OUTPUT_TOKENS" in (await ended(handle, "failed")).error
    assert len(server.requests) < 8


async def test_notes_that_are_cut_off_replace_no_evidence(server, client, monkeypatch):
    def reply(body):
        if "One batch" in json.dumps(body):
            return [chunk("length", content="The first fact is")]
        return f"Fact {body.task}. " + "Some plain words. " * 600 if body.task else "Done."

    server.reply = reply
    monkeypatch.setenv("LLM_CONTEXT_WINDOW", "4096")
    async with running(client, plan=plan("a", "b")) as handle:
        await ended(handle)
    last = json.dumps(server.requests[-1])
    assert "Fact a." in last and "Fact b." in last and "The first fact" not in last


class Total(BaseModel):
    total: int


async def test_a_brief_that_the_server_counts_as_longer_than_its_estimate_is_sent_again(server, client, monkeypatch):
    def reply(body):
        if body.task != "b":
            return "Some plain words. " * 3000 if body.task else "Done."
        usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 3, "completion_tokens": 3}
        return [chunk("stop", content="Seven" if body.turn == 1 else '{"total": 7}'), {"usage": usage}]

    server.reply = reply
    monkeypatch.setenv("LLM_CONTEXT_WINDOW", "8192")
    app = App(agents=[Agent("writer", tools=[], output=Total)])
    async with running(client, app, plan=plan("a", task("b", "a", agent="writer")), limits=ONE_CHANCE) as handle:
        assert json.loads((await ended(handle)).tasks[1].result) == {"total": 7}


async def test_run_says_what_it_waits_for_and_why_a_mission_failed(server, capsys):
    told = []

    def reply(_):
        told.append(capsys.readouterr().err)
        return refusal(400, "no good") if "waits" in "".join(told) else refusal(503, "Loading model")

    server.reply = reply
    for _ in range(2):
        await perdure.run("Work", id="first")
    said = "".join(told) + capsys.readouterr().err
    assert "Loading model" in said and "Mission first failed" in said and "had already failed" in said
    assert "no good" in said and "`perdure retry first`" in said
