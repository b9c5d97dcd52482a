"""The demo's App and plan: a made-up shop reviews its quarter, and alerts one supplier."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...authoring.app import Agent, App
from ...authoring.context import ToolContext
from ...authoring.stages import StageContext
from ...authoring.tools import tool
from ...domain.interactions.answers import Oversight
from ...domain.missions.plan import Plan, Task
from ...domain.missions.verdicts import Verdict
from ...domain.releases.release import Limits

OUTBOX = "outbox.jsonl"
AFTER_EFFECT, WITHOUT_EFFECT = "after_effect", "without_effect"

REQUEST = "Review the shop's quarter in a short Markdown report, and alert the supplier of the most returned product."


@dataclass(frozen=True)
class ShopDeps:
    """The worker's `deps`. Only the worker that is to be killed has `invite_kill`."""

    folder: Path
    invite_kill: Callable[[str], None] | None

    async def crash_point(self, name: str) -> None:
        if self.invite_kill:
            self.invite_kill(name)
            await asyncio.Event().wait()


def sent_alerts(folder: Path) -> list[dict[str, str]]:
    """The outside world's record. It takes every alert that it is given, so a repeat would show."""
    outbox = folder / OUTBOX
    return [json.loads(line) for line in outbox.read_text("utf-8").splitlines()] if outbox.exists() else []


def find_alert(ctx: ToolContext) -> str | None:
    sent = [alert for alert in sent_alerts(ctx.deps.folder) if alert["key"] == ctx.idempotency_key]
    return f"The alert about {sent[0]['product']} was sent." if sent else None


@tool(effect="once", reconcile=find_alert)
async def send_alert(product: str, message: str, ctx: ToolContext) -> str:
    """Send a product's supplier an alert. It cannot be taken back."""
    scene: ShopDeps = ctx.deps
    with (scene.folder / OUTBOX).open("a", encoding="utf-8") as outbox:
        outbox.write(json.dumps({"key": ctx.idempotency_key, "product": product, "message": message}) + "\n")
    await scene.crash_point(AFTER_EFFECT)
    return f"The alert about {product} was sent."


async def accept(ctx: StageContext, task: Task, result: str) -> Verdict:
    # The first worker gets this far only if the model never called send_alert.
    if task.id == "alert":
        await ctx.deps.crash_point(WITHOUT_EFFECT)
    return Verdict(accepted=True)


APP = App(
    "demo",
    instructions="The data is made up. Take every figure from a tool's result or a Task's result.",
    agents=[
        Agent("analyst", description="Queries the tables", tools=["describe_table", "query_tables"]),
        Agent("buyer", description="Deals with suppliers", tools=[send_alert]),
    ],
    evaluator=accept,
    limits=Limits(max_turns=8, max_plan_versions=1),
    oversight=Oversight(questions=False),
)

_ORDERS = "'made_up_orders.csv' (order_id, date, region, product, units, amount)"


def _analysis(id: str, title: str, what: str) -> Task:
    instruction = f"Use query_tables to find {what}. Reply with a Markdown table."
    return Task(id=id, title=title, agent="analyst", instruction=instruction)


PLAN = Plan(
    tasks=(
        _analysis("sales", "Revenue by region", f"the orders and the revenue of each region in {_ORDERS}"),
        _analysis(
            "returns",
            "Returns by product",
            f"how many of each product's orders in {_ORDERS} are in 'made_up_returns.csv' (order_id, reason)",
        ),
        _analysis(
            "support",
            "Support by topic",
            "each topic's tickets and mean hours in 'made_up_tickets.csv' (ticket_id, topic, hours_to_close)",
        ),
        Task(
            id="alert",
            title="Alert the supplier, once",
            agent="buyer",
            depends_on=("sales", "returns", "support"),
            instruction="Call send_alert once, for the product with the most returns. Then say what you sent.",
        ),
    )
)
