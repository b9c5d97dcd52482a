"""Mistakes in an App are named when it is written, not when a Mission meets them."""

import runpy
import socket
from datetime import date
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from perdure import Agent, App, CustomRoute, Hook, InvalidInput, ToolContext, tool
from perdure.authoring.app import queue_of
from perdure.services.releases.installed import Installed


class Address(BaseModel):
    city: str


@tool(effect="once")
def ship(to: Address, on: date, ctx: ToolContext, json: Annotated[int, Field(description="Boxes", ge=1)] = 1):
    """Ship an order."""
    return to.city, on, json


def test_the_model_sees_the_docstring_and_the_parameters_but_not_the_context():
    spec = ship.spec
    assert (spec.name, spec.description, spec.effect) == ("ship", "Ship an order.", "once")
    assert list(spec.parameters["properties"]) == ["to", "on", "json"]
    assert spec.parameters["required"] == ["to", "on"]
    assert spec.parameters["properties"]["json"] == {
        "type": "integer",
        "description": "Boxes",
        "minimum": 1,
        "default": 1,
    }


def test_arguments_arrive_as_their_annotated_types():
    values, _ = ship.validate({"to": {"city": "Oslo"}, "on": "2026-03-01"})
    assert ship(**values, ctx=None) == ("Oslo", date(2026, 3, 1), 1)


def takes_a_socket(connection: socket.socket): ...


def plain(order: str): ...


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda: tool(plain), "must declare its effect"),
        (lambda: tool()(plain), "must declare its effect"),
        (lambda: tool(effect="write")(plain), "its effect must be"),
        (lambda: tool(effect="once", quick=True)(plain), "only a 'read' tool can be quick"),
        (lambda: tool(effect="read", name="a b")(plain), "its name must be"),
        (lambda: tool(effect="read")(takes_a_socket), "pass other objects through ctx.deps"),
        (lambda: tool(effect="read", name="f")(lambda *orders: 0), "passes arguments by name"),
        (lambda: tool(effect="once", key=lambda number: number)(plain), "its key function takes number"),
        (lambda: App(tools=[plain]), "'plain' is not a tool"),
        (lambda: App(tools=[ship, tool(effect="read", name="ship")(plain)]), "2 tools named 'ship'"),
        (lambda: App(agents=[Agent("a"), Agent("a")]), "2 agents named 'a'"),
        (lambda: App("my app"), "not a valid App name"),
        (lambda: App(limits={"max_turns": 3}), "pass a perdure.Limits"),
        (lambda: tool(effect="read", name="f")(lambda self: 0), "a plain function or a bound method"),
        (lambda: Installed(App(agents=[Agent("a", tools=["shp"])])), "unknown tool 'shp'"),
        (lambda: Installed(App(agents=[Agent("a", tools=["git__*"])])), "unknown tool 'git__*'"),
        (lambda: Installed(App(agents=[Agent("a", tools=["delegate"])])), "unknown tool 'delegate'"),
        (lambda: Installed(App(tools=[tool(effect="read", name="search_tools")(plain)])), "named 'search_tools'"),
        (lambda: App(agents=[Agent("a", version="1"), Agent("a", version="1")]), "2 agents named 'a@1'"),
        (lambda: App(agents=[Agent("a", version="1"), Agent("a")]), "2 agents named 'a'"),
        (lambda: Agent("a", keywords="refund"), "write keywords=['refund']"),
        (lambda: Agent("a", executor="shop.py"), "or 'module:function'"),
        (lambda: Agent("a", panel_rounds=2), "a panel needs delegates"),
        (lambda: App(policy=lambda call: None), "the policy takes call, but can only be given agent, arguments"),
        (lambda: Hook("tools", before=plain), "use mission, agent, model, tool"),
        (lambda: Hook("tool", before=lambda result: None), "takes result, but"),
        (lambda: Hook("tool"), "give it before= or after="),
        (lambda: App(routes=[CustomRoute(name="r", description="R", agent="nobody")]), "unknown agent 'nobody'"),
        (lambda: App(fallback_route="clarify"), "use direct, mission"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(declare, said):
    with pytest.raises(InvalidInput) as caught:
        declare()
    assert said in str(caught.value)


def test_a_release_changes_with_what_the_model_sees_and_not_with_a_tools_code():
    def hash_of(function, instructions):
        app = App("a", instructions=instructions, tools=[tool(effect="read", name="f")(function)])
        return Installed(app).release.hash

    assert hash_of(lambda n: 1, "Be brief") == hash_of(lambda n: 2, "Be brief")
    assert hash_of(lambda n: 1, "Be brief") != hash_of(lambda n: 1, "Be thorough")
    assert hash_of(lambda n: 1, "Be brief") != hash_of(lambda m: 1, "Be brief")


def test_a_tool_given_only_to_one_agent_is_offered_to_no_other():
    release = Installed(App(agents=[Agent("shipping", tools=[ship]), Agent("other")])).release
    offered = {
        agent: [name for name in release.tools_of(release.agent(agent)) if name not in release.built_in_tools]
        for agent in ("shipping", "other", None)
    }
    assert offered == {"shipping": ["ship"], "other": [], None: []}


def test_unnamed_apps_from_two_projects_get_two_task_queues(tmp_path):
    queues = set()
    for project in ("staging", "production", "production"):
        (path := tmp_path / f"{project}.py").write_text("def send(): ...")
        queues.add(queue_of(App(tools=[tool(effect="once")(runpy.run_path(str(path))["send"])]), None))
    assert len(queues) == 2


@pytest.mark.guarantee(19)
def test_a_set_argument_is_written_in_the_same_order_by_every_process():
    @tool(effect="once")
    def invite(guests: set[str]) -> None:
        """Invite."""

    guests = [f"guest {number:02}" for number in range(20)]
    assert invite.validate({"guests": guests[::-1]})[1] == {"guests": guests}
