"""The first turn, which starts beside the routing call. The model is scripted."""

import pytest
from harness import events, eventually, plan, until
from mock_endpoint import refusal
from scenes import REQUEST, Bank, Gate, bare, echo, ended, logged, refund, running, serving, types

from perdure import App, Hook, Limits, ModelProfile
from perdure.testing import Failure, ScriptedModel

DIRECT = {"route": "direct"}


@pytest.fixture(autouse=True)
def early_turns(model, monkeypatch):
    model.early_turns = True
    monkeypatch.delenv("LLM_EARLY_TURN")


async def operations(handle):
    return sorted(call.operation for call in await handle.model_calls())


async def asked_early(model, route):
    await route.reached()
    await eventually(lambda: model.received("task"))


@pytest.mark.parametrize("cached", [True, False])
async def test_nothing_of_the_turn_shows_or_runs_until_the_route_is_direct(model, client, cached):
    bank, route = Bank(), Gate(DIRECT)
    model.on("route", route).on("task", refund("A-1"), echo)
    async with running(client, App(tools=[bank.tool()]), cached=cached) as handle:
        await asked_early(model, route)
        assert (await types(handle), await operations(handle), bank.runs) == (["mission.started"], [], [])
        route.open()
        mission = await ended(handle)

    assert (mission.answer, bank.orders, mission.usage.model_calls) == ("receipt-1", ["A-1"], 3)
    assert [(each.turn, each.early) for each in model.received("task")] == [(1, True), (2, False)]
    assert (await handle.model_call(2)).request == model.received("task")[0].body
    order = await types(handle)
    assert order.index("task.started") < order.index("agent.selected") < order.index("tool.called")


async def test_it_is_used_in_a_conversation_with_calls_files_and_a_workspace(model, client, tmp_path):
    (tmp_path / "AGENTS.md").write_text("Be exact.")
    app = App(tools=[Bank().tool()])
    chat = client.conversation("chat", app=app, workspace=tmp_path)
    async with serving(app, workspace=tmp_path):
        model.on("task", refund("A-1"), "Refunded")
        await ended((await chat.send(REQUEST)).handle)
        model.requests.clear()
        model.on("route", route := Gate(DIRECT)).on("task", "It was receipt 1")
        sent = await chat.send("Which receipt?", files=[tmp_path / "AGENTS.md"])
        await asked_early(model, route)
        route.open()
        await ended(sent.handle)
    [only] = model.received("task")
    assert only.early and all(text in only.text for text in ("receipt-1", "must follow", "text, 1 line"))


@pytest.mark.parametrize("is_whole", [True, False])
async def test_on_another_route_it_is_discarded_and_counted(model, client, is_whole):
    bank, route, turn = Bank(), Gate({"route": "mission"}), Gate("Never sent")
    early = (lambda _: refund("A-1")) if is_whole else turn
    model.on("route", route).on("plan", plan("answer")).on("aggregate", "All done")
    model.on("task", lambda request: early(request) if request.early else "Planned work")
    async with running(client, App(tools=[bank.tool()])) as handle:
        await asked_early(model, route)
        route.open()
        mission = await ended(handle)
        if not is_whole:
            await eventually(lambda: turn.arrivals[0].abandoned)

    assert (mission.tasks[0].result, mission.tasks[0].attempts, bank.runs) == ("Planned work", 1, [])
    assert await operations(handle) == ["aggregate", "discarded", "plan", "route", "task"]
    calls = await handle.model_calls()
    assert mission.usage.model_calls == len(model.requests) == len(await events(handle, "model.replied")) == 5
    assert all(call.usage.input_tokens for call in calls)
    assert mission.usage.input_tokens == sum(call.usage.input_tokens for call in calls)
    assert not await events(handle, "tool.called", "model.failed")


@pytest.mark.parametrize("steering", ["guide", "pause", "revise_goal"])
async def test_steering_before_the_route_discards_it(model, client, steering):
    route = Gate(DIRECT)
    model.on("route", route).on("task", lambda request: "Too early" if request.early else request.text)
    async with running(client) as handle:
        await asked_early(model, route)
        await (handle.pause() if steering == "pause" else getattr(handle, steering)("Only those from May"))
        assert (await logged(handle, "model.replied"))[0]["operation"] == "discarded"
        route.open()
        await handle.resume()
        mission = await ended(handle)

    assert REQUEST in mission.answer and (steering == "pause" or "Only those from May" in mission.answer)
    assert "Too early" not in str([event.data for event in await events(handle)])


async def test_a_prompt_that_comes_out_otherwise_is_sent_anew(model, client):
    route = Gate(DIRECT | {"goal": "Refund what is late"})
    model.on("route", route).on("task", lambda request: "Too early" if request.early else request.text)
    async with running(client) as handle:
        await asked_early(model, route)
        route.open()
        assert "Refund what is late" in (await ended(handle)).answer
    assert await operations(handle) == ["discarded", "route", "task"]


@pytest.mark.parametrize("before_route", [True, False])
async def test_a_cancel_breaks_it_off(model, client, before_route):
    route, turn = Gate(DIRECT), Gate("Too late")
    model.on("route", route).on("task", turn)
    async with running(client) as handle:
        await asked_early(model, route)
        if not before_route:
            route.open()
            await logged(handle, "agent.selected")
        await handle.cancel()
        await ended(handle, "cancelled")
        await eventually(lambda: turn.arrivals[0].abandoned and (route.arrivals[0].abandoned or not before_route))
        assert (await (await bare(handle)).result())["status"] == "cancelled"
    assert (await types(handle))[-1] == "mission.cancelled" and len(model.received("task")) == 1


async def test_guidance_during_the_turn_reaches_the_agent(model, client):
    route, turn = Gate(DIRECT), Gate("Unguided")
    model.on("route", route).on("task", lambda request: turn(request) if request.early else request.text)
    async with running(client) as handle:
        await asked_early(model, route)
        route.open()
        await logged(handle, "agent.selected")
        await handle.guide("Only those from May")
        turn.open()
        assert "Only those from May" in (await ended(handle)).answer


@pytest.mark.parametrize("before_route", [True, False])
async def test_a_failure_of_it_costs_no_attempt(model, client, before_route):
    route, turn = Gate(DIRECT), Gate(Failure(503))
    model.on("route", route).on("task", lambda request: turn(request) if request.early else "Done")
    async with running(client) as handle:
        await asked_early(model, route)
        if before_route:
            turn.open()
        route.open()
        await until(handle, lambda mission: mission.tasks)
        turn.open()
        mission = await ended(handle)
    assert (mission.answer, mission.tasks[0].attempts, mission.usage.model_calls) == ("Done", 1, 2)


async def test_its_next_try_waits_as_long_as_the_model_asks(server, client):
    replies = iter(['{"route": "direct"}', refusal(429, "slow down", Retry_After="200")])
    server.reply = lambda _: next(replies, "Too soon")
    async with running(client, App(limits=Limits(max_model_calls=9))) as handle:
        mission = await until(handle, lambda now: now.ended_at or (now.waiting_on and now.waiting_on.reason == "retry"))
        assert (mission.status, len(server.requests)) == ("running", 2)
        assert mission.waiting_on.reason == "retry" and "slow down" in mission.waiting_on.detail
        await handle.cancel()
        await ended(handle, "cancelled")


async def own_router(ctx):
    await ctx.ask("Which route?")
    return DIRECT


NOT_EARLY = {
    "one slot": App(models={"default": ModelProfile(max_concurrency=1)}),
    "turned off": App(models={"default": ModelProfile(early_turn=False)}),
    "a budget": App(limits=Limits(max_model_calls=2)),
    "a model hook": App(hooks=[Hook("model", before=lambda: None)]),
    "an agent hook": App(hooks=[Hook("agent", before=lambda: None)]),
    "an own router": App(router=own_router),
}


@pytest.mark.parametrize("case", NOT_EARLY)
async def test_the_model_is_not_asked_on_a_guess_with(model, client, case):
    async def waits():
        pending = (await (await bare(handle)).describe()).raw_description.pending_activities
        return all(each.HasField("last_started_time") for each in pending)

    route = Gate(DIRECT)
    model.on("route", route).on("task", "Done")
    async with running(client, NOT_EARLY[case]) as handle:
        await route.reached()
        await eventually(waits)
        route.open()
        assert (await ended(handle)).answer == "Done"
    assert [(each.operation, each.early) for each in model.requests] == [("route", False), ("task", False)]


@pytest.mark.parametrize(
    ("pages", "early"),
    [
        ({"/props": {"total_slots": 4}}, True),
        ({"/props": {"total_slots": 1}}, False),
        ({"/api/ps": {"models": []}}, False),
    ],
)
async def test_a_local_server_with_one_slot_keeps_it_for_the_route(server, pages, early):
    server.pages = pages
    await (model := server.model()).window()
    assert model.has_one_slot != early


async def test_a_script_sees_no_early_turn_unless_it_asks_for_them(client, monkeypatch):
    replies = iter(["First", "Second"])
    with ScriptedModel() as own:
        own.on("route", {"route": "mission"}).on("plan", plan("a")).on("aggregate", "All done")
        own.on("task", lambda _: next(replies))
        monkeypatch.setenv("LLM_API_BASE", own.env["LLM_API_BASE"])
        async with serving():
            mission = await ended(await client.start(REQUEST))
    assert (mission.tasks[0].result, len(own.received("task"))) == ("First", 1)
