"""The shop in the console's pictures. Its Missions are real, and their model is scripted."""

import asyncio
import json
import random
import re
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import asyncpg

from perdure import Agent, App, Client, Limits, ToolError, sleep, tool, wait_for_event
from perdure.testing import Call, ModelRequest, ScriptedModel

DAYS_LATE = {f"A-{1040 + n}": days for n, days in enumerate([0, 9, 6, 2, 11, 0, 4, 7, 0, 8, 14, 0])}
USERS = ["ana", "bo", "chen"]
LATE = "order,carrier,days,shipping\nA-1042,Nordpost,6,18.90\nA-1057,Nordpost,4,12.50\nA-1063,Swift,2,9.90\n"
ANSWER = """Three orders came late, and **Nordpost** carried the two latest.

| Order | Carrier | Days late | Shipping |
|---|---|--:|--:|
| A-1042 | Nordpost | 6 | 18.90 |
| A-1057 | Nordpost | 4 | 12.50 |
| A-1063 | Swift | 2 | 9.90 |

Only `A-1042` is past the five days after which [shipping is refunded](https://shop.example/terms)."""


@tool(effect="read", quick=True)
def look_up(order: str) -> dict[str, int]:
    """Give an order's shipping in cents, and the days that it is late."""
    if order not in DAYS_LATE:
        raise ToolError(f"There is no order {order}: orders look like A-1042")
    return {"shipping": 1890, "days_late": DAYS_LATE[order]}


@tool(effect="once", approval=True)
def refund(order: str, cents: int) -> str:
    """Refund part of an order."""
    return f"refunded {cents} on {order}"


@tool(effect="once", stand_in=lambda: "The voucher was sent.")
def send_voucher(order: str, cents: int) -> str:
    """Send a customer a voucher."""
    return f"sent a voucher for {cents} on {order}"


RULE = "Send a voucher for an order that is at least {} days late: {} cents for each day, up to 1500."
APP = App(
    "support",
    instructions=RULE.format(1, 250),
    tools=[look_up, refund, send_voucher, sleep, wait_for_event],
    agents=[
        Agent("billing", description="Refunds"),
        Agent("logistics", description="Carriers", delegates=["contracts"]),
        Agent("contracts", description="Reads carriers' terms"),
    ],
    limits=Limits(max_attempts=1),
)


def task(id: str, title: str, *after: str, **fields: object) -> dict[str, object]:
    return {"id": id, "title": title, "instruction": f"{title}.", "depends_on": after, **fields}


def slowly(seconds: float, text: str) -> Callable[[ModelRequest], str]:
    return lambda _: time.sleep(seconds) or text


def clerk(request: ModelRequest) -> Call | str:
    order = re.findall(r"order (A-\d+)", request.text)[0]
    least, daily = map(int, re.findall(r"at least (\d+) days late: (\d+)", request.text)[0])
    if not request.results:
        return Call("look_up", order=order)
    days = json.loads(request.results[0])["days_late"]
    if days < least:
        return f"Order {order} was {f'only {days} days late' if days else 'on time'}, so there is no voucher."
    cents = min(1500, days * daily)
    said = f"Order {order} was **{days} days** late. We have sent you a voucher for {cents / 100:.2f}."
    return said if request.results[1:] else Call("send_voucher", order=order, cents=cents)


async def trial(client: Client, model: ScriptedModel) -> None:
    model.on("task", clerk).on("score", {"reason": "It is polite, and gives its reason.", "grade": 4})
    handles = [
        await client.start(f"Where is my order {id}?", app=APP, id=id, user=USERS[n % 3])
        for n, id in enumerate(DAYS_LATE)
    ]
    await asyncio.gather(*(handle.result() for handle in handles))
    stricter = replace(APP, instructions=RULE.format(3, 220))
    await client.trials.run(app=stricter, id="fewer-vouchers", rubrics=[{"name": "tone", "text": "It is polite."}])


async def report(client: Client, model: ScriptedModel) -> None:
    model.on("task", Call("look_up", order="1042"), Call("look_up", order="A-1042"), ANSWER)
    Path("late.csv").write_text(LATE)
    request = "Which of last week's orders came late?"
    await (await client.start(request, app=APP, id="report", conversation="late", files=["late.csv"])).result()


async def fan_out(client: Client, model: ScriptedModel) -> None:
    depots = ["Bergen", "Bodø", "Oslo", "Stavanger", "Tromsø", "Trondheim"]
    model.on("task", json.dumps(depots), task="depots").on("task", "No parcel is over two days old.")
    model.on("task", "Not done: the depot's stock list is offline.", task="check.2")
    model.on("aggregate", "Five depots hold no old parcels. **Bodø** could not be checked.")
    tasks = [task("depots", "List the depots"), task("check", "Look for old parcels", for_each="depots")]
    request = "Check each depot for parcels that are stuck"
    await (await client.start(request, app=APP, id="depots", plan={"tasks": tasks})).result()


async def waits(client: Client, model: ScriptedModel) -> None:
    model.on("task", Call("wait_for_event", name="parcel-returned", days=14), task="return")
    tasks = [task("return", "Wait for the parcel")]
    await client.start("Refund A-1063 once it is back", app=APP, id="return", user="bo", plan={"tasks": tasks})
    request = "Report on last week's late orders"
    await client.schedules.create("weekly", request, cron="0 7 * * 1", timezone="Europe/Oslo", app=APP)
    await client.schedules.create("depots", "Check each depot for stuck parcels", every=timedelta(days=2), app=APP)


async def live_plan(client: Client, model: ScriptedModel) -> None:
    refunds = {
        "agent": "billing",
        "instruction": "Refund the shipping on each order that came more than five days late.",
        "acceptance": ["No order is refunded twice"],
    }
    tasks = [
        task("orders", "Find the late orders"),
        task("owed", "Work out what is owed", "orders"),
        task("carriers", "Trace the delays", "orders", agent="logistics"),
        task("tickets", "Read the complaints", "orders"),
        task("refunds", "Pay the refunds", "owed", **refunds),
        task("letters", "Draft the apologies", "tickets"),
        task("report", "Write the report", "refunds", "carriers", "letters"),
    ]
    model.on("route", {"route": "mission"}).on("plan", {"tasks": tasks})
    model.on("task", slowly(1, "14 orders were late, and A-1042 by more than five days."), task="orders")
    model.on("task", slowly(2, "A-1042 is owed 1,890 cents."), task="owed")
    model.on("task", slowly(1, "Three customers wrote in."), task="tickets")
    model.on(
        "task", Call("delegate", agent="contracts", instruction="Check the carrier's terms"), "Done.", task="carriers"
    )
    model.on("task", Call("refund", order="A-1042", cents=1890), task="refunds")
    model.on("task", lambda request: request.hold() or "", task="letters")
    model.on("task", slowly(0.5, "The carrier repays delays of over four days."))
    request = "Refund last week's late orders, and report on why they were late"
    await client.start(request, app=APP, id="late-orders", user="ana")


async def earlier_spend(database_url: str) -> None:
    """Made-up figures for the days before today, on which no call can be made."""
    chance, today = random.Random(0), datetime.now(UTC).date()
    rows = [
        (today - timedelta(days), name, calls, calls * 2400, calls * 180, calls * price)
        for days in range(1, 30)
        for name, price in {"large": 0.01, "medium": 0.004, "small": 0.001}.items()
        for calls in [chance.randint(200, 600)]
    ]
    connection = await asyncpg.connect(database_url)
    await connection.executemany(
        """INSERT INTO perdure.usage_entries
           VALUES ('default', $1, '', 'support', '', $2, '', false, $3, $4, $5, 0, 0, $6)""",
        rows,
    )
    await connection.close()
