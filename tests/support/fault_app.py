"""The App of the fault tests, and the outside world that its tools act on."""

import asyncio
import json
import os
import runpy
import signal
import time
from dataclasses import replace
from pathlib import Path

from perdure import Agent, App, Hook, Limits, ToolContext, tool

EXAMPLES = Path(__file__).parents[2] / "examples"


class World:
    """A recorder outside every worker: a folder, so it outlives them and all of them share it."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def record(self, tool, subject, key):
        with (self.folder / "effects.jsonl").open("a") as file:
            file.write(json.dumps({"tool": tool, "subject": subject, "key": key, "pid": os.getpid()}) + "\n")

    def calls(self, tool):
        file = self.folder / "effects.jsonl"
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [call for call in map(json.loads, lines) if call["tool"] == tool]

    def did(self, tool):
        return [call["subject"] for call in self.calls(tool)]

    def hold(self, subject):
        """A call about this subject has its effect, and then does not return until `release`."""
        (self.folder / f"hold-{subject}").touch()

    def release(self, subject):
        (self.folder / f"hold-{subject}").unlink()

    def act(self, tool, subject, key):
        self.record(tool, subject, key)
        while (self.folder / f"hold-{subject}").exists():
            time.sleep(0.02)
        return f"{tool} {subject}: done"


def _act(tool, subject, ctx):
    return World(ctx.context["world"]).act(tool, subject, ctx.idempotency_key)


def _find_refund(order, ctx):
    calls = World(ctx.context["world"]).calls("refund")
    return f"refund {order}: found" if any(call["key"] == ctx.idempotency_key for call in calls) else None


def _repay(order, ctx):
    return _act("repay", order, ctx)


async def _clerk(ctx):
    order, paying = await ctx.ask("Which order?"), ctx.request.split()[-1]
    seen = [await ctx.call("look", order=order), await ctx.call(paying, order=order)]
    await ctx.call(paying, order=f"{order} again")
    return await ctx.ask(f"Sum up: {seen}")


TEAM = [
    Agent("clerk", keywords=["clerk"], executor=_clerk),
    Agent("lead", keywords=["lead"], delegates=["helper"], blackboard=True),
    Agent("helper", blackboard=True),
]


@tool(effect="idempotent")
async def remit(order: str, seconds: float, ctx: ToolContext, times: int = 1) -> str:
    """Send money, and sleep until it has cleared."""
    _act("remit", order, ctx)
    for _ in range(times):
        await ctx.sleep(seconds)
    return f"remit {order}: cleared"


async def _chaser(ctx):
    await ctx.call("charge", order="A-1")
    await ctx.sleep(3 * 86400)
    await ctx.call("charge", order="fee")
    return str(await ctx.wait_for("paid", timeout=86400))


def _crash(name, ctx):
    _act(name, "crash", ctx)
    signal.raise_signal(signal.SIGKILL)


@tool(effect="read", quick=True)
def crash_quickly(ctx: ToolContext) -> str:
    """Kill the worker's process."""
    return _crash("crash_quickly", ctx)


@tool(effect="once")
def crash_once(ctx: ToolContext) -> str:
    """Have an effect, and kill the worker's process."""
    return _crash("crash_once", ctx)


async def _crashing_executor(ctx):
    await ctx.ask("Ready?")
    World(ctx.context["world"]).record("executor", "crash", "")
    signal.raise_signal(signal.SIGKILL)


@tool(effect="read")
async def block_the_loop(seconds: float, ctx: ToolContext) -> str:
    """Sleep as an async function must not."""
    _act("block_the_loop", "begun", ctx)
    time.sleep(seconds)
    return "slept"


def crashing_hook(ctx):
    _crash("crashing_hook", ctx)


def crashing_router(ctx):
    World(ctx.context["world"]).record("crashing_router", "crash", "")
    signal.raise_signal(signal.SIGKILL)


def _enter(ctx):
    _act("enter", "mission", ctx)


def _leave(ctx):
    _act("leave", "mission", ctx)


PARTS = {
    "crashing_hook": {"hooks": [Hook("mission", before=crashing_hook, on_error="fail")]},
    "crashing_router": {"router": crashing_router},
    "slow_hook": {"hooks": [Hook("mission", before=_enter, timeout=600)]},
    "slow_last_hook": {"hooks": [Hook("mission", after=_leave, timeout=600)]},
}


@tool(effect="read", timeout=8, retries=0)
async def await_the_blocker(ctx: ToolContext) -> str:
    """Wait until the loop has been blocked, and a moment longer."""
    _act("await_the_blocker", "begun", ctx)
    while not World(ctx.context["world"]).did("block_the_loop"):
        await asyncio.sleep(0.05)
    await asyncio.sleep(0.2)
    return "waited"


def build(
    name,
    *,
    deadline=600,
    without=(),
    limits=None,
    team=False,
    memory=False,
    harmful=False,
    keyed=False,
    waits=False,
    part=None,
    payables=False,
):
    """`deadline` is the seconds that a `once` call may take. `harmful` adds code that crashes or blocks its worker.

    `part` names one of `PARTS`. With `payables` it is the App of that example instead.
    """
    if payables:
        return replace(runpy.run_path(str(EXAMPLES / "accounts_payable" / "payables.py"))["app"], name=name)

    @tool(effect="read", timeout=600)
    def look(order: str, ctx: ToolContext) -> str:
        """Look an order up."""
        return _act("look", order, ctx)

    @tool(effect="read", quick=True, approval=True)
    def peek(order: str, ctx: ToolContext) -> str:
        """Look an order up in memory, if a person agrees."""
        return _act("peek", order, ctx)

    @tool(effect="idempotent", timeout=600)
    def label(order: str, ctx: ToolContext) -> str:
        """Label an order."""
        return _act("label", order, ctx)

    @tool(effect="once", timeout=deadline)
    def charge(order: str, ctx: ToolContext) -> str:
        """Charge for an order. Nothing can tell afterwards whether it happened."""
        return _act("charge", order, ctx)

    @tool(effect="once", timeout=deadline, reconcile=_find_refund)
    def refund(order: str, ctx: ToolContext) -> str:
        """Refund an order."""
        return _act("refund", order, ctx)

    @tool(effect="once", timeout=deadline, approval=True)
    def ship(order: str, ctx: ToolContext) -> str:
        """Ship an order, if a person agrees."""
        return _act("ship", order, ctx)

    @tool(effect="once", timeout=deadline, key=lambda order: order, undo=_repay)
    def settle(order: str, ctx: ToolContext) -> str:
        """Settle an order, which is done once whichever Mission asks."""
        return _act("settle", order, ctx)

    tools = [each for each in (look, peek, label, charge, refund, ship) if each.name not in without]
    agents = TEAM * team
    if keyed:
        tools.append(settle)
    if waits:
        tools.append(remit)
        agents += [Agent("chaser", keywords=["chaser"], executor=_chaser)]
    if harmful:
        tools += [crash_quickly, crash_once, block_the_loop, await_the_blocker]
        agents += [Agent("wrecker", keywords=["wrecker"], executor=_crashing_executor)]
    return App(name, tools=tools, agents=agents, memory=memory, limits=limits or Limits(), **PARTS.get(part, {}))


app = build(os.environ.get("FAULT_APP"))
"""For `perdure worker --app fault_app:app`."""
