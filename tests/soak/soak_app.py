"""The App that a soak's workers serve. An order is the business key: each is meant to be acted on once."""

import os
import time
from contextlib import contextmanager
from secrets import token_hex

from soak_recorder import Recorder

from perdure import Agent, App, ToolContext, ToolError, tool

# Longer than it takes to give up on a frozen worker, so that one can thaw between that and its deadline.
DEADLINE_SECONDS = 15
WAIT_SECONDS = 2

CRASH = "tool crashed its worker"
TOOL_FAULTS = {
    "request lost": "tool's request lost",
    "reply lost": "tool's reply lost",
    "hang": "tool hung past its time-out",
    "crash before": CRASH,
    "crash after": CRASH,
}


def bulk(subject):
    """A text above the size that is kept in Postgres."""
    return "".join(f"Line {number} about {subject}.\n" for number in range(4000))


@contextmanager
def _recorded(name, ctx, order, **arguments):
    """Gives the function that writes a step of the call to the recorder."""
    recorder = Recorder(ctx.context["recorder"])
    facts = {"run": token_hex(6), "tool": name, "mission": ctx.mission, "task": ctx.task, "key": ctx.idempotency_key}
    facts["arguments"] = {"order": order, **arguments}
    recorder.write("entered", **facts)
    try:
        yield lambda step, **more: recorder.write(step, **facts, **more)
    finally:
        recorder.write("left", **facts)


def _serve(name, ctx, order, **arguments):
    recorder, quirk = Recorder(ctx.context["recorder"]), ctx.context["quirks"].get(order)
    faults, run = ctx.context["faults"].get(order, []), recorder.count_run(order)
    fault = faults[run] if run < len(faults) else None
    targets = (name, order, "once") if name in ONCE else (name, order)
    with _recorded(name, ctx, order, **arguments) as record:
        time.sleep(0.03)
        recorder.pass_traps("before", order, targets)
        if fault in ("request lost", "crash before"):
            _inject(fault, record)
        if quirk == "declined":
            raise ToolError("the provider declined it")
        record("acted")
        recorder.pass_traps("after", order, targets)
        time.sleep(0.15)
        if fault:
            _inject(fault, record)
        return bulk(order) if quirk == "large" else f"{name} {order}: done"


def _inject(fault, record):
    record("fault", kind=TOOL_FAULTS[fault])
    if fault == "hang":
        time.sleep(DEADLINE_SECONDS + 1)
    elif TOOL_FAULTS[fault] == CRASH:
        os._exit(70)
    else:
        raise ConnectionResetError("the connection was reset")


def _find_refund(order, ctx):
    return f"refund {order}: found" if Recorder(ctx.context["recorder"]).has_acted(order) else None


def _take_back(order, ctx):
    with _recorded("undo", ctx, order) as record:
        record("undid")
        time.sleep(0.15)


@tool(effect="read", timeout=DEADLINE_SECONDS)
def look(order: str, ctx: ToolContext) -> str:
    """Look an order up."""
    return _serve("look", ctx, order)


@tool(effect="read", quick=True)
def peek(order: str, ctx: ToolContext) -> str:
    """Look an order up in memory."""
    with _recorded("peek", ctx, order):
        return f"peek {order}: done"


@tool(effect="read", quick=True)
def parse(order: str, ctx: ToolContext) -> str:
    """Parse an order's papers, with a library that crashes every time."""
    with _recorded("parse", ctx, order) as record:
        return _inject("crash before", record)


@tool(effect="idempotent", timeout=DEADLINE_SECONDS, retries=1)
def label(order: str, ctx: ToolContext) -> str:
    """Label an order."""
    return _serve("label", ctx, order)


@tool(effect="once", timeout=DEADLINE_SECONDS)
def charge(order: str, cents: int, ctx: ToolContext) -> str:
    """Charge for an order. Only a person can tell afterwards whether it happened."""
    return _serve("charge", ctx, order, cents=cents)


@tool(effect="once", timeout=DEADLINE_SECONDS, reconcile=_find_refund, undo=_take_back)
def refund(order: str, cents: int, ctx: ToolContext) -> str:
    """Refund an order."""
    return _serve("refund", ctx, order, cents=cents)


@tool(effect="once", timeout=DEADLINE_SECONDS, approval=True, key=lambda order: order)
def ship(order: str, cents: int, ctx: ToolContext) -> str:
    """Ship an order, if a person agrees."""
    return _serve("ship", ctx, order, cents=cents)


@tool(effect="once", timeout=DEADLINE_SECONDS, key=lambda order: order)
def pay(order: str, cents: int, ctx: ToolContext) -> str:
    """Pay a supplier's invoice, which several customers' Missions may come across."""
    return _serve("pay", ctx, order, cents=cents)


async def _wait(name, ctx, order, wait):
    """A tool that waits is stopped there, and runs again from the top. So `began` may be written many times."""
    recorder = Recorder(ctx.context["recorder"])
    facts = {"tool": name, "mission": ctx.mission, "task": ctx.task, "key": ctx.idempotency_key}
    recorder.write("began", **facts, arguments={"order": order})
    got = await wait()
    recorder.write("woke", **facts, arguments={"order": order}, got=got)
    return f"{name} {order}: {got}"


@tool(effect="read")
async def nap(order: str, ctx: ToolContext) -> str:
    """Let an order rest."""
    return await _wait("nap", ctx, order, lambda: ctx.sleep(WAIT_SECONDS))


@tool(effect="read")
async def hear(order: str, ctx: ToolContext) -> str:
    """Wait for news of an order."""
    return await _wait("hear", ctx, order, lambda: ctx.wait_for(order, timeout=WAIT_SECONDS))


DISCARDED = "discarded"
"""The last word of the order in a call that must never run, since a planned Mission has no use for its first turn."""
KEYED = ("ship", "pay")
ONCE = ("charge", "refund", *KEYED)
TOOLS = ("look", "peek", "parse", "label", *ONCE)

app = App(
    "soak",
    tools=[look, peek, parse, label, charge, refund, ship, pay, nap, hear],
    agents=[Agent("manager", description="Has help", delegates=["helper"]), Agent("helper", description="Helps")],
)
