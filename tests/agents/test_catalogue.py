"""Which agent a Task gets, and how a large App keeps its prompts small. The model is scripted."""

import json

import pytest
from harness import plan, task
from scenes import Bank, asked, echo, ended, logged, refund, running, serving

from perdure import Agent, App, InvalidInput, Limits, tool
from perdure.testing import Call, Failure

BILLING = Agent("billing", description="Refunds and invoices", keywords=["refund", "credit note"], instructions="BILL")
SHIPPING = Agent("shipping", description="Parcels and invoices", keywords=["parcel", "退货"], instructions="SHIP")


def crowd(count=200):
    return [Agent(f"desk-{n}", description=f"Answers about topic{n}", instructions=f"DESK{n}!") for n in range(count)]


def tools(count):
    def make(name, description):
        def function(subject: str = "") -> str:
            return f"{name} ran"

        function.__doc__ = description
        return tool(effect="read", name=name)(function)

    named = {"get_weather": "The forecast for a city.", "list_orders": "Orders of a customer."}
    return [make(*each) for each in [*named.items(), *((f"widget_{n}", f"Turns knob{n}.") for n in range(count - 2))]]


async def selected(client, app, instruction, **start):
    async with running(client, app, plan=plan(task("a", instruction=instruction)), **start) as handle:
        mission = await ended(handle)
    assert await logged(handle, "agent.selected") == [{"task": "a", "attempt": 1, **dict(mission.tasks[0].selection)}]
    return mission.tasks[0].selection


@pytest.fixture(autouse=True)
def _answers(model):
    model.on("task", "done").on("aggregate", "All done")


@pytest.mark.parametrize(("text", "agent"), [("Issue two Credit Notes", "billing"), ("请处理退货申请", "shipping")])
async def test_a_clear_keyword_picks_the_agent_with_no_model_call(model, client, text, agent):
    selection = await selected(client, App(agents=[BILLING, SHIPPING]), text)

    assert (selection.agent, selection.by, model.received("select")) == (agent, "keywords", [])
    assert agent[:4].upper() in model.received("task")[0].text


@pytest.mark.parametrize(
    ("reply", "agent"),
    [
        ({"agent": "shipping", "confidence": 0.9}, "shipping"),
        ({"agent": "shipping", "confidence": 0.5}, None),
        ({"agent": "shipping"}, None),
        ({"agent": "desk-7", "confidence": 1}, None),
        ("no idea", None),
        (Failure(400), None),
    ],
)
async def test_in_a_tie_the_model_chooses_from_a_shortlist_if_it_is_sure(model, client, reply, agent):
    model.on("select", reply)

    selection = await selected(client, App(agents=[BILLING, SHIPPING, *crowd()]), "Refund the parcel")

    assert (selection.agent, selection.by) == (agent, "model" if agent else "default")
    request = model.received("select")[0]
    assert "billing:" in request.text and "desk-" not in request.text
    assert ("SHIP" in model.received("task")[0].text) == bool(agent)


async def test_a_task_that_matches_nothing_gets_a_dynamic_agent_at_no_cost(model, client):
    selection = await selected(client, App(agents=crowd()), "Write a limerick")

    assert (selection.agent, selection.by) == (None, "default")
    assert [request.operation for request in model.requests] == ["task", "aggregate"]


async def test_the_record_tells_one_definition_of_an_agent_from_another(model, client):
    edited = Agent("billing", description=BILLING.description, keywords=BILLING.keywords, instructions="OTHER")
    apps = [App("a", agents=[BILLING]), App("a", agents=[BILLING, SHIPPING]), App("a", agents=[edited])]

    first, same, other = [(await selected(client, app, "Refund it")).definition for app in apps]

    assert first == same != other


async def test_a_router_that_is_unsure_of_its_agent_is_not_followed(model, client):
    model.on("route", {"route": "direct", "agent": "billing", "confidence": 0.3})
    async with running(client, App(agents=[BILLING, SHIPPING])) as handle:
        assert (await ended(handle)).tasks[0].agent is None


@pytest.mark.guarantee(25)
async def test_a_mission_sees_and_gets_only_the_agents_that_its_caller_allows(model, client):
    bank = Bank()
    app = App("a", agents=[Agent("billing", keywords=["refund"], tools=[bank.tool()]), SHIPPING])
    model.on("route", {"route": "mission"}).on("task", refund("A-1"), echo)
    model.on("plan", plan(task("a", agent="billing")), plan(task("a", instruction="Refund A-1")))
    async with running(client, app, agents=["shipping"]) as handle:
        mission = await ended(handle)

    assert (mission.tasks[0].agent, bank.runs) == (None, [])
    assert "unknown agent 'billing'" in model.received("plan")[1].text
    assert not any(word in model.received("route")[0].text for word in ("billing", "refund:"))
    with pytest.raises(InvalidInput, match="unknown agent 'billing'"):
        await client.start("Go", app="a", agents=[], plan=plan(task("a", agent="billing")))
    with pytest.raises(InvalidInput, match="no agent 'biling'"):
        await client.start("Go", app=app, agents=["biling"])


async def test_a_follow_up_keeps_to_its_senders_agents(model, client):
    bank = Bank()
    app = App("a", agents=[BILLING, SHIPPING], tools=[bank.tool(approval=True)])
    model.on("task", refund("A-1"), "done").on("classify", {"kind": "follow_up"})
    async with serving(app):
        first = (await client.conversation("c", app=app).send("Refund A-1")).handle
        approval = await asked(first)
        await client.conversation("c", app=app, agents=["shipping"]).send("Then refund A-2")
        await first.answer(approval.id, "deny")
        [started] = await logged(first, "follow_up.started")
        [selection] = await logged(client.handle(started["mission"]), "agent.selected")

    assert ((await first.status()).tasks[0].agent, selection["agent"]) == ("billing", None)


async def test_a_large_apps_agent_finds_and_activates_a_tool_which_stays_through_a_new_worker(model, client):
    bank = Bank()
    app = App("large", tools=[*tools(1000), bank.tool(approval=True)], agents=crowd())
    search, activate = Call("search_tools", query="weather forecasts"), Call("activate_tools", names=["get_weather"])
    model.on("task", search, activate, refund("A-1"), Call("get_weather"), echo)
    async with running(client, app) as handle:
        approval = await asked(handle)
    async with serving(app):
        await handle.answer(approval.id, "approve")
        mission = await ended(handle)

    first, second, third, fourth, _ = model.received("task")
    assert "list_orders" in first.tools and "get_weather" not in second.tools and len(first.tools) < 12
    assert second.results[0].splitlines()[1] == "- get_weather: The forecast for a city."
    assert third.tools == fourth.tools == [*first.tools, "get_weather"]
    assert mission.answer.endswith("get_weather ran")
    assert "list_orders" in model.received("route")[0].text
    assert max(len(json.dumps(request.body)) for request in model.requests) < 6000


async def test_a_small_apps_tools_are_all_offered_at_once(model, client):
    async with running(client, App(tools=tools(30))) as handle:
        await ended(handle)

    offered = model.received("task")[0].tools
    assert "widget_27" in offered and "search_tools" not in offered


@pytest.mark.guarantee(25)
async def test_search_and_activation_reach_no_tool_that_the_agent_lacks(model, client):
    app = App(tools=tools(100), agents=[Agent("knobs", tools=["widget_*"])])
    calls = [Call("search_tools", query="weather"), Call("activate_tools", names=["get_weather"]), Call("get_weather")]
    model.on("task", calls, echo)
    async with running(client, app, plan=plan(task("a", agent="knobs"))) as handle:
        found, activated, called = (await ended(handle)).tasks[0].result.split(" | ")

    assert "Nothing matches" in found and "no tool 'get_weather'" in activated and "no tool 'get_weather'" in called


async def test_activating_without_end_drops_the_oldest_tools(model, client):
    batches = [Call("activate_tools", names=[f"widget_{n + at}" for n in range(20)]) for at in (0, 20, 40)]
    model.on("task", *batches, "done")
    async with running(client, App(tools=tools(100), limits=Limits(max_turns=5))) as handle:
        await ended(handle)

    active = [name for name in model.received("task")[-1].tools if name.startswith("widget")]
    assert active == [f"widget_{n}" for n in range(30, 60)]
