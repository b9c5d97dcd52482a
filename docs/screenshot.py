"""Takes the pictures of the console in docs/, on real Missions whose model is scripted. It needs Chromium on PATH."""

import asyncio
import logging
import os
import shutil
import tempfile
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import Page, async_playwright, expect

from perdure import Agent, App, Settings, Worker, tool
from perdure.adapters.stack import Stack
from perdure.client import ServerClient
from perdure.domain.missions.request import Order
from perdure.server import app
from perdure.testing import Call, ModelRequest, ScriptedModel

DOCS = Path(__file__).resolve().parent
MISSION = "late-orders"
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
LATE = b"order,carrier,days,shipping\nA-1042,Nordpost,6,18.90\nA-1057,Nordpost,4,12.50\nA-1063,Swift,2,9.90\n"
ANSWER = """Three orders came late, and **Nordpost** carried the two latest.

| Order | Carrier | Days late | Shipping |
|---|---|--:|--:|
| A-1042 | Nordpost | 6 | 18.90 |
| A-1057 | Nordpost | 4 | 12.50 |
| A-1063 | Swift | 2 | 9.90 |

Only `A-1042` is past the five days after which shipping is refunded."""


@tool(effect="once", approval=True)
def refund(order: str, cents: int) -> str:
    """Refund part of an order."""
    return f"refunded {cents} on {order}"


AGENTS = [Agent("billing", description="Refunds"), Agent("logistics", description="Carriers", delegates=["contracts"])]
APP = App("support", tools=[refund], agents=[*AGENTS, Agent("contracts", description="Reads carriers' terms")])


def task(id: str, title: str, *after: str, **fields: object) -> dict[str, object]:
    return {"id": id, "title": title, "instruction": f"{title}.", "depends_on": after, **fields}


def slowly(seconds: float, text: str) -> Callable[[ModelRequest], str]:
    return lambda _: time.sleep(seconds) or text


def script(model: ScriptedModel) -> None:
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
    model.on("route", {"route": "mission"}).on("plan", {"tasks": tasks}).on("aggregate", "One refund was paid.")
    model.on("task", slowly(1, "14 orders were late, and A-1042 by more than five days."), task="orders")
    model.on("task", slowly(2, "A-1042 is owed 1,890 cents."), task="owed")
    model.on("task", slowly(1, "Three customers wrote in."), task="tickets")
    model.on(
        "task", Call("delegate", agent="contracts", instruction="Check the carrier's terms"), "Done.", task="carriers"
    )
    model.on("task", Call("refund", order="A-1042", cents=1890), "Refunded.", task="refunds")
    model.on("task", lambda request: request.hold() or "", task="letters")
    model.on("task", slowly(0.5, "The carrier repays delays of over four days."))


@asynccontextmanager
async def staged() -> AsyncGenerator[tuple[str, ServerClient, ScriptedModel]]:
    """A service on a stack of its own."""
    for name in [
        name for name in os.environ if name.startswith(("LLM_", "OPENAI_", "ANTHROPIC_", "PERDURE_", "TEMPORAL_"))
    ]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home, ScriptedModel() as model:
        # Away from any .env file, which could name real stores.
        os.chdir(home)
        os.environ |= model.env | {"PERDURE_HOME": home, "TEMPORAL_CONFIG_FILE": f"{home}/none.toml"}
        os.environ |= {"LLM_INPUT_PRICE": "3", "LLM_OUTPUT_PRICE": "15"}
        try:
            async with Worker(APP), await ServerClient.serving(APP, settings=Settings()) as client:
                with app.listen("127.0.0.1", 0) as listener:
                    async with app.serving(client, listener):
                        yield f"http://127.0.0.1:{listener.getsockname()[1]}", client, model
        finally:
            await Stack(Path(home)).down()


async def plan_picture(page: Page, client: ServerClient, model: ScriptedModel) -> None:
    script(model)
    request = "Refund last week's late orders, and report on why they were late"
    handle = await client.order(Order(request=request), id=MISSION)
    await page.get_by_role("link", name="Refund last week").click()
    for state in ("5 completed", "1 running", "1 waiting"):
        await expect(page.get_by_role("button", name=state)).to_be_visible()
    await page.get_by_role("button", name="Pay the refunds").click()
    await expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()
    await expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    await page.screenshot(path=DOCS / "console.png")
    await handle.cancel()


async def conversation_picture(page: Page, model: ScriptedModel) -> None:
    async def send(text: str) -> None:
        await page.get_by_label("Message", exact=True).fill(text)
        await page.get_by_role("button", name="Send").click()

    model.on("route", {"route": "direct"}).on("task", ANSWER)
    await page.get_by_role("link", name="Missions", exact=True).click()
    await page.get_by_role("button", name="New conversation").click()
    await page.get_by_label("Attach files").set_input_files(
        {"name": "late.csv", "mimeType": "text/csv", "buffer": LATE}
    )
    await send("Which of last week's orders came late?")
    await expect(page.get_by_role("button", name="Copy")).to_be_visible()
    model.on("task", Call("refund", order="A-1042", cents=1890), "Refunded.")
    await send("Refund that one")
    await expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()
    await expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    await page.screenshot(path=DOCS / "console-conversation.png")


async def main() -> None:
    expect.set_options(timeout=120_000)
    async with staged() as (url, client, model), async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = await browser.new_page(viewport={"width": 1280, "height": 1000}, device_scale_factor=1.5)
        await page.goto(f"{url}/#key={(await client.keys.create(name='operator')).secret}")
        await plan_picture(page, client, model)
        await conversation_picture(page, model)
        await browser.close()


if __name__ == "__main__":
    # Cancelling a Mission cuts a model call short, which Temporal logs.
    logging.getLogger("temporalio").setLevel(logging.ERROR)
    asyncio.run(main())
