"""A refund desk, and a stricter prompt for it. `try_a_prompt.py` shows what that prompt would have changed."""

import json
from dataclasses import replace
from pathlib import Path

from perdure import App, MissionRun, Route, tool

# Stands for the payment provider.
PAYMENTS = Path("payments.jsonl")
DAYS_LATE = [6, 0, 2, 11, 0, 4, 9, 0, 3, 5, 0, 14, 1, 7, 0, 8, 3, 0, 21, 4]
ORDERS = {f"A-{n}": {"cents": 500 + 150 * n, "days_late": days} for n, days in enumerate(DAYS_LATE, 1)}


@tool(effect="read", quick=True)
def look_up(order: str) -> dict[str, int]:
    """Give an order's price in cents, and the days that it is late."""
    return ORDERS[order]


@tool(effect="once", stand_in=lambda order, cents: f"Refunded {cents} cents on {order}.")
def refund(order: str, cents: int) -> str:
    """Pay a customer back."""
    with PAYMENTS.open("a") as file:
        print(json.dumps({"order": order, "cents": cents}), file=file)
    return f"Refunded {cents} cents on {order}."


def refunds_at_most_once(run: MissionRun) -> bool:
    return len(run.effects) <= 1


RULE = "Look the order up first. Refund it in full if days_late is at least {}, and otherwise refund nothing."

app = App(
    "desk",
    instructions=RULE.format(1),
    tools=[look_up, refund],
    router=lambda ctx: Route(route="direct"),
    scorers=[refunds_at_most_once],
)
stricter = replace(app, instructions=RULE.format(3))
