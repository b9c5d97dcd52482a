"""An App's own routes and slots. The model is scripted."""

import pytest
from harness import plan, task
from pydantic import ValidationError
from scenes import ended, logged, running

from perdure import Agent, App, CustomRoute, Route
from perdure.testing import Failure

ROUTES = [
    CustomRoute(name="Refund", description="Money back", agent="billing"),
    CustomRoute(
        name="audit", description="The monthly check", plan=plan("count", task("sign", "count", agent="billing"))
    ),
    CustomRoute(name="help", description="Anything else", agent="desk"),
]


def shop(**options):
    agents = [Agent("billing", instructions="BILLING"), Agent("desk")]
    return App("shop", agents=agents, routes=ROUTES, slots={"order": "The order's number", "day": "When"}, **options)


@pytest.fixture(autouse=True)
def _answers(model):
    model.on("task", "done").on("aggregate", "All done").on("plan", plan("planned"))


async def test_one_routing_call_picks_a_route_and_fills_the_declared_slots(model, client):
    slots = {"Order": "A-1", "day": {"nested": 1}, "admin": "yes"}
    model.on("route", {"route": "refund", "confidence": 95, "slots": slots})
    async with running(client, shop()) as handle:
        mission = await ended(handle)

    routing, turn = model.requests
    assert "Money back" in routing.text and "The order's number" in routing.text
    assert (mission.route, mission.custom_route, mission.slots) == ("direct", "Refund", {"order": "A-1"})
    assert "BILLING" in turn.text and "A-1" in turn.text and "admin" not in turn.text
    assert (await logged(handle, "mission.routed"))[0]["slots"] == {"order": "A-1"}


async def test_a_fixed_plan_needs_no_planner_and_its_retry_keeps_the_slots(model, client):
    model.on("route", {"route": "audit", "slots": {"day": "Friday"}}).on("aggregate", Failure(400), "All done")
    async with running(client, shop()) as handle:
        await ended(handle, "failed")
        mission = await ended(await handle.retry())

    assert [(each.id, each.agent) for each in mission.tasks] == [("count", None), ("sign", "billing")]
    assert (mission.custom_route, mission.slots, model.received("plan")) == ("audit", {"day": "Friday"}, [])
    assert all("Friday" in request.text for request in model.requests[1:])


@pytest.mark.parametrize(
    ("reply", "start", "why"),
    [
        ({"route": "refund", "confidence": 0.4}, {}, "below 0.6"),
        ({"route": "refund", "confidence": "low"}, {}, "below 0.6"),
        ({"route": "wire-money"}, {}, "'wire-money'"),
        ("Refund, I think", {}, "not usable"),
        ({"route": "refund"}, {"agents": ["desk"]}, "'refund'"),
    ],
)
async def test_a_doubtful_unknown_or_forbidden_route_takes_the_fallback(model, client, reply, start, why):
    model.on("route", reply)
    async with running(client, shop(fallback_route="help"), **start) as handle:
        mission = await ended(handle)

    assert (mission.custom_route, mission.tasks[0].agent) == ("help", "desk")
    assert why in (await logged(handle, "mission.routed"))[0]["reason"]
    assert ("Money back" in model.received("route")[0].text) == (not start)


async def test_an_apps_own_router_can_choose_its_routes_and_the_default_fallback_plans(model, client):
    def router(ctx):
        return Route(route=ctx.request, slots=dict.fromkeys(ctx.wanted_slots, len(ctx.routes)))

    async with running(client, shop(router=router)) as handle:
        assert [each.id for each in (await ended(handle)).tasks] == ["planned"]
        mission = await ended(await client.start("help", app="shop"))

    assert (mission.custom_route, mission.slots) == ("help", {"order": 3, "day": 3})


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"name": "Direct", "agent": "a"}, "built-in route"),
        ({"name": "r"}, "an agent or a plan"),
        ({"name": "r", "plan": plan(task("a", "a"))}, "cycle"),
    ],
)
def test_a_route_that_leads_nowhere_is_refused(fields, said):
    with pytest.raises(ValidationError, match=said):
        CustomRoute(description="R", **fields)
