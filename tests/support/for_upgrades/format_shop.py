"""The user whose stores are in `tests/upgrades`: their Apps, their scripted model, and all that they read.

Recorded Missions are pinned to these Apps and resume on this script, so both may only be added to.
"""

import hashlib

from harness import plan, task
from pydantic import BaseModel, SecretStr
from pydantic_core import to_jsonable_python

from perdure import Agent, App, Decision, Expiry, Leases, Limits, Oversight, Review, ToolContext, ToolError, tool
from perdure.testing import Call, Failure

ENCRYPTION_KEY = hashlib.sha256(b"public, and for these tests alone").hexdigest()
CARD = "4000-made-up-0002"
LONG_REQUEST = "Sum up this log.\n" + "An order came in, and was shipped.\n" * 2000
EXPIRES_AFTER = 30

done = []
"""What the tools have done to the outside world, in this process."""


class Total(BaseModel):
    cents: int


@tool(effect="read", quick=True)
def look_up(order: str) -> str:
    """Say where an order is."""
    if order == "lost":
        raise ToolError("there is no such order")
    return f"{order} is late"


@tool(effect="read")
def card_on_file(ctx: ToolContext) -> str:
    """Give the customer's card."""
    ctx.mark_secret(CARD)
    return CARD


@tool(effect="once", undo=lambda order: done.append(f"uncharge {order}"))
def charge(order: str) -> str:
    """Charge for an order."""
    done.append(f"charge {order}")
    return f"charged {order}"


@tool(effect="once", approval=True)
def refund(order: str, card: SecretStr | None = None) -> str:
    """Refund an order."""
    done.append(f"refund {order}" + (f" to {card.get_secret_value()}" if card else ""))
    return f"refunded {order}"


@tool(effect="once")
def wire(order: str) -> str:
    """Wire the money for an order."""
    done.append(f"wire {order}")
    raise ConnectionError("the line went dead")


async def auditor(ctx):
    year = await ctx.remember("year", lambda: done.append("look at the calendar") or 1999)
    opinion = await ctx.ask("Is the order in order?")
    return f"{year}: {opinion}, {await ctx.call('refund', order='executor')}"


SHOP = App(
    "shop",
    instructions="Be exact.",
    tools=[look_up, card_on_file, charge, refund, wire],
    agents=[
        Agent("lead", delegates=["clerk"], blackboard=True),
        Agent("clerk"),
        Agent("auditor", executor=auditor),
        *(Agent("billing", version=version, instructions=f"Bill by rule {version}.") for version in "12"),
    ],
    publish=["look_up"],
    memory=True,
    policy=lambda arguments: Decision(action="deny", reason="Not that one") if "barred" in arguments.values() else None,
    limits=Limits(max_attempts=1, max_plan_versions=1),
    oversight=Oversight(expiry={"budget": Expiry(seconds=EXPIRES_AFTER, default="finish")}),
)
BUILDER = App("builder", leases=Leases(check="true"), review=Review(verify="true", lenses=["scope"]))


def _results(request):
    return " | ".join(request.results)


def _refund_to_the_card(request):
    return Call("refund", order="approval", card=request.results[1])


def _charge(request):
    return Call("charge", order=request.mission.partition(".")[0])


_TURNS = {
    "report/gather": [[Call("look_up", order="A-1"), Call("look_up", order="barred")], _results],
    "report/write": [
        Call("delegate", agent="clerk", instruction="Count them"),
        [Call("post_note", text="One is late"), Call("save_artifact", name="report.md", content="# Late\nA-1 ✓\n")],
        Call("save_memory", text="Kettles ship from Aarhus"),
        "Written",
    ],
    "failed": [_charge, [Call("look_up", order="lost")] * 3, Failure(400)],
    "failed.retry-1": [_charge, _results],
    "cancelled": [_charge, Call("refund", order="cancelled")],
    "typed": [{"cents": 250}],
    "built": [Call("write_file", path="new.txt", content="new\n"), "Built"],
    "approval": [
        [_charge, Call("card_on_file"), Call("save_memory", text="Refunds go to the card")],
        _refund_to_the_card,
        "Paid",
    ],
    "question": [_charge, Call("ask_user", question="Which colour?"), _results],
    "unknown": [_charge, Call("wire", order="unknown"), _results],
    "paused/first": [_charge, _results],
    "paused/second": [Call("refund", order="paused"), _results],
    "executor": ["It is"],
    "encrypted": [_charge, Call("refund", order="encrypted"), _results],
    "interrupted": [_charge, _results],
    "expiring": [_charge],
}


def turn(request):
    turns = _TURNS.get(f"{request.mission}/{request.task}") or _TURNS.get(request.mission) or ["Done"]
    reply = turns[request.turn - 1]
    if isinstance(reply, list):
        return [each(request) if callable(each) else each for each in reply]
    return reply(request) if callable(reply) else reply


def route(request):
    return {"route": "mission" if request.mission == "report" else "direct"}


def script(model):
    tasks = task("gather", agent="billing", acceptance=["Exact"]), task("write", "gather", agent="lead")
    model.on("route", route).on("plan", plan(*tasks)).on("task", turn).on("aggregate", "All done")
    model.on("ideate", {"ideas": ["Mail the customer early", "Put two people on Mondays"]})
    model.on("assess", {"verdict": "validated", "reason": "It is concrete"})


async def _mission(handle):
    mission = await handle.status()
    calls, files = await handle.model_calls(), await handle.artifacts()
    attempts = [(each.id, number) for each in mission.tasks for number in range(1, each.attempts + 1)]
    return {
        # Why it is not moving depends on the workers and timers of the moment.
        "status": mission.model_dump(exclude={"waiting_on"}),
        "events": [event async for event in handle.events(follow=False)],
        "transcripts": {f"{id}/{number}": await handle.transcript(id, number) for id, number in attempts},
        "model_calls": [await handle.model_call(call.number) for call in calls],
        "artifacts": files,
        "contents": {file.name: (await handle.read_artifact(file.name)).hex() for file in files},
        "notes": await handle.notes(),
    }


async def read_org(client):
    listed = await client.list()
    return {
        "list": [each.model_dump(exclude={"waiting_on"}) for each in listed],
        "missions": {each.id: await _mission(client.handle(each.id)) for each in listed},
        "chat": [event async for event in client.conversation("chat").events(follow=False)],
        "memory": [record async for record in client.memory.export()],
        "recalled": [record.id for record in await client.memory.search("kettles from Aarhus", project="shop")][:1],
        "forgotten": await client.memory.audit(),
        "seen": [each.id for each in await client.experience.insights() if each.seen],
        "ideas": await client.ideas.list(),
        "channels": await client.releases.channels(app="shop"),
        "moves": await client.releases.history("billing", app="shop"),
        "versions": await client.releases.versions(app=SHOP),
        "releases": await client.releases.in_use(app="shop"),
        "keys": await client.keys.list(),
        "grants": await client.grants.list(),
        "webhooks": await client.webhooks.list(),
        "deliveries": await client.webhooks.deliveries(),
    }


async def read_everything(client):
    return to_jsonable_python({org: await read_org(client.for_org(org)) for org in ("default", "acme")})
