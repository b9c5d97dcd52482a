"""A second App in the stores of `tests/upgrades`, in an org of its own. It uses what format 1 did not have.

Recorded Missions are pinned to this App and resume on this script, so both may only be added to.
"""

import asyncio
import threading
from dataclasses import replace

import format_shop
from harness import database
from pydantic_core import to_jsonable_python
from warehouse import Warehouse, ship

from perdure import Agent, App, Rubric, ToolContext, tool
from perdure.testing import Call

ORG = "north"
WAREHOUSE = "warehouse"
PUBLIC_URL = "https://desk.example"
SLEEPS_FOR = 40
CHAT_OPENING = "Pay the invoices of my florist"

done = []
"""What the tools have done to the outside world, in this process."""
callback_urls = []
stock_is_slow, counting_has_begun = threading.Event(), threading.Event()


@tool(effect="once", key=lambda invoice: invoice)
def pay(invoice: str) -> str:
    """Pay an invoice."""
    done.append(f"pay {invoice}")
    return f"paid {invoice}"


@tool(effect="once")
async def ask_the_bank(ctx: ToolContext) -> str:
    """Have the bank call back once it has settled."""
    done.append("ask the bank")
    callback_urls.append(await ctx.callback_url("settled"))
    return "asked"


@tool(effect="read")
async def hear(name: str, ctx: ToolContext) -> str:
    """Wait for an event."""
    return repr(await ctx.wait_for(name))


@tool(effect="read")
async def look_later(ctx: ToolContext) -> str:
    """Look again after a while."""
    await ctx.sleep(SLEEPS_FOR)
    return "rested"


@tool(effect="read")
async def count_stock() -> str:
    """Count the kettles."""
    counting_has_begun.set()
    while stock_is_slow.is_set():
        await asyncio.sleep(0.05)
    return "7 kettles"


async def chaser(ctx):
    messages = [{"role": "user", "content": "Write a reminder"}]
    reply = await ctx.openai().chat.completions.create(model="any", messages=messages)
    early, missed = await ctx.wait_for("opened"), await ctx.wait_for("disputed", timeout=0.1)
    receipt = await ctx.call("pay", invoice="fee")
    return f"{reply.choices[0].message.content}, {early}, {missed}, {receipt}, {await ctx.wait_for('signed')}"


DESK = App(
    "desk",
    tools=[pay, ask_the_bank, look_later, count_stock, hear, Warehouse(None, WAREHOUSE).tool()],
    agents=[
        Agent("chaser", executor=chaser),
        *(Agent("payer", version=version, instructions=f"Pay by rule {version}.") for version in "12"),
    ],
    scorers=[Rubric(name="polite", text="It is polite.")],
)


def _results(request):
    return " | ".join(request.results)


def _pay(invoice):
    return [Call("pay", invoice=invoice), _results]


_TURNS = {
    "restored": _pay("restored"),
    "pruned": _pay("old"),
    "repeated": _pay("old"),
    "pictured": [Call("read_file", path="invoice.png"), *_pay("pictured")],
    "short": ["Not done: the bank is closed."],
    "fanned/find": ['["A", "B"]'],
    "fanned/each.2": [Call("ask_user", question="Is B due?"), _results],
    "chasing": ["Please pay"],
    "called-back": [Call("ask_the_bank"), Call("hear", name="settled"), _results],
    "shipping": [ship(), _results],
    "counting": [Call("count_stock"), _results],
    "sleeping": [Call("pay", invoice="sleeping"), Call("look_later"), _results],
}


def turn(request):
    turns = _TURNS.get(f"{request.mission}/{request.task}") or _TURNS.get(request.mission)
    if CHAT_OPENING in request.text:
        turns = _pay("chat")
    if not turns:
        return format_shop.turn(request)
    reply = turns[request.turn - 1]
    return reply(request) if callable(reply) else reply


def as_its_original(reply):
    """A scripted reply that takes a trial's Mission for the one that it runs again."""

    async def original_of(id):
        async with database() as db:
            return await db.fetchval("SELECT trial_of FROM perdure.missions WHERE id = $1", id)

    def replying(request):
        original = request.mission.startswith("t-") and asyncio.run(original_of(request.mission))
        return reply(replace(request, mission=original or request.mission))

    return replying


def script(model):
    """For this App and the shop's."""
    format_shop.script(model)
    model.on("route", as_its_original(format_shop.route)).on("task", as_its_original(turn))
    model.on("score", {"reason": "It says please", "grade": 4})


async def _additions(client):
    listed, trials = await client.list(), await client.trials.list()
    return {
        "channels": await client.releases.channels(app="desk"),
        "schedules": await client.schedules.list(),
        "feedback": {each.id: await client.handle(each.id).feedback() for each in listed},
        "datasets": await client.datasets.list(),
        "trials": [
            (await client.trials.report(each.id)).model_dump(exclude={"trial": {"waiting_on"}, "notes": True})
            for each in trials
        ],
        "usage": await client.usage(["day", "user", "agent", "model", "trial"]),
        "effects": await client.effects(search="paid"),
        "found": [each.id for each in await client.list(search="invoices", user_contains="OË")],
    }


async def read_everything(client):
    desk = client.for_org(ORG)
    own = await format_shop.read_org(desk) | {"additions": await _additions(desk)}
    return await format_shop.read_everything(client) | to_jsonable_python({ORG: own})
