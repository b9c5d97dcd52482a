"""The App whose Missions are run again in the tests of trial Missions."""

import itertools
import uuid
from datetime import timedelta
from typing import Annotated

from pydantic import Field

import perdure
from perdure import Agent, App, Decision, ToolContext, ToolError, tool

KEY = "sk-live0123456789abcdefghijklmnop"


def sum_up(request):
    return f"Done: {request.results}"


class Shop:
    """An App, and a record of all that its code has really done."""

    def __init__(self, **options):
        self.did = did = []
        tickets = itertools.count(1)

        @tool(effect="read")
        def look(order: str, verbose: bool = False) -> str:
            """Look an order up."""
            did.append(("look", order))
            return f"{order} has ticket {next(tickets)}"

        @tool(effect="read")
        def login() -> str:
            """Get a key."""
            did.append(("login",))
            return f"use {KEY}"

        @tool(effect="read")
        def dump() -> str:
            """Give every order."""
            did.append(("dump",))
            return "".join(f"order {number}\n" for number in range(20_000))

        @tool(effect="once", key=lambda order: order, undo=lambda order: did.append(("undo", order)))
        def refund(order: str, amount: int = 10, key: str = "") -> str:
            """Refund an order."""
            did.append(("refund", order))
            if amount > 100:
                raise ToolError("that is too much")
            return f"refunded {order}, receipt {next(tickets)}"

        @tool(effect="once", approval=True, stand_in=lambda order: f"would ship {order}")
        def ship(order: str, parcel: Annotated[str, Field(default_factory=lambda: uuid.uuid4().hex)]) -> str:
            """Ship an order."""
            did.append(("ship", order))
            return f"shipped {order} as {parcel}"

        @tool(effect="idempotent", stand_in=lambda: 1 / 0)
        async def label(order: str, ctx: ToolContext) -> str:
            """Label an order."""
            did.append(("label", order))
            await ctx.save_artifact("label.txt", f"to {order}")
            return "the label is in label.txt"

        async def clerk(ctx):
            reference = await ctx.remember("reference", lambda: uuid.uuid4().hex)
            await ctx.call("refund", order=reference, key=await ctx.callback_url("paid"))
            await ctx.sleep(timedelta(days=3))
            return f"{await ctx.wait_for('paid')} {await ctx.wait_for('late', timeout=0.01)} {ctx.context['tier']}"

        def policy(tool, arguments):
            return Decision(action="deny", reason="it is frozen") if arguments.get("order") == "frozen" else None

        tools = [look, login, dump, refund, ship, label, perdure.sleep, perdure.wait_for_event]
        agents = [Agent("clerk", keywords=["clerk"], executor=clerk)]
        self.app = App("shop", **{"tools": tools, "agents": agents, "policy": policy, **options})
