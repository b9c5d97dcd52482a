"""Takes a picture of every page of the console, on a desktop and a phone. It needs Chromium on PATH.

    python docs/screenshot.py FOLDER

It also replaces those that the manual shows.
"""

import argparse
import asyncio
import logging
import os
import shutil
import tempfile
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from pathlib import Path

import screenshot_shop as shop
from PIL import Image
from playwright.async_api import Page, ViewportSize, async_playwright, expect

from perdure import Settings, Worker
from perdure.adapters.stack import Stack
from perdure.client import ServerClient
from perdure.server import app
from perdure.testing import Call, ScriptedModel

DOCS = Path(__file__).resolve().parent
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
DEVICES: dict[str, ViewportSize] = {"phone": {"width": 375, "height": 740}, "desktop": {"width": 1280, "height": 1024}}
IN_THE_MANUAL = {"plan": "console.png", "conversation": "console-conversation.png", "trial": "console-trial.png"}
# Each page's address, and words that show that it has loaded.
PAGES = {
    "missions": ("", "Where is my order"),
    "search": ("?search=voucher&user_contains=an", "Where is my order"),
    "new": ("new", "Start Mission"),
    "inbox": ("inbox", "Approve"),
    "effects": ("effects", "send_voucher"),
    "waiting": ("waiting", "parcel-returned"),
    "schedules": ("schedules", "Europe/Oslo"),
    "spend": ("spend", "Cost by day"),
    "trials": ("trials", "fewer-vouchers"),
    "trial": ("trials/fewer-vouchers", "Other arguments"),
    "plan": ("missions/late-orders?task=refunds", "No order is refunded twice"),
    "timeline": ("missions/late-orders?tab=timeline", "Critical path"),
    "model-calls": ("missions/late-orders?tab=calls", "Planner"),
    "model-call": ("missions/late-orders?tab=calls&call=1", "Left out"),
    "events": ("missions/late-orders?tab=events", "task.started"),
    "wait": ("missions/return", "Send the event"),
    "shortfall": ("missions/depots", "Not everything was done"),
    "items": ("missions/depots?tab=items", "Trondheim"),
    "mission-effects": ("missions/A-1042?tab=effects", "send_voucher"),
    "transcript": ("missions/report?tab=transcripts", "Turn 3"),
    "answer": ("missions/report?tab=artifacts", "late.csv"),
}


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
        os.environ |= model.env | {"PERDURE_HOME": f"{home}/.perdure", "TEMPORAL_CONFIG_FILE": f"{home}/none.toml"}
        os.environ |= {"LLM_INPUT_PRICE": "3", "LLM_OUTPUT_PRICE": "15"}
        stack = Stack(Path(home, ".perdure"))
        try:
            async with Worker(shop.APP), await ServerClient.serving(shop.APP, settings=Settings()) as client:
                await shop.earlier_spend((await stack.up()).database_url)
                with app.listen("127.0.0.1", 0) as listener:
                    async with app.serving(client, listener):
                        yield f"http://127.0.0.1:{listener.getsockname()[1]}", client, model
        finally:
            await stack.down()


async def shoot(page: Page, folder: Path, name: str, words: str) -> None:
    await expect(page.get_by_text(words).first).to_be_visible()
    await expect(page.locator(".loading, .unparsed, [aria-busy=true], .primary[aria-disabled=true]")).to_have_count(0)
    for device, size in DEVICES.items():
        await page.set_viewport_size(size)
        await page.screenshot(path=folder / f"{name}-{device}.png", full_page=True, animations="disabled")


async def tour(page: Page, url: str, folder: Path, model: ScriptedModel) -> None:
    await page.goto(f"{url}/#/missions/late-orders")
    for state in ("5 completed", "1 running", "1 waiting"):
        await expect(page.get_by_role("button", name=state)).to_be_visible()
    await expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()
    for name, (address, words) in PAGES.items():
        await page.goto(f"{url}/#/{address}")
        await shoot(page, folder, name, words)
    await page.get_by_role("button", name="late.csv", exact=True).click()
    await shoot(page, folder, "preview", "carrier")

    model.on("route", {"route": "direct"}).on("task", Call("refund", order="A-1042", cents=1890))
    await page.goto(f"{url}/#/conversations/late")
    await page.get_by_label("Message", exact=True).fill("Refund that one")
    await page.get_by_role("button", name="Send").click()
    await shoot(page, folder, "conversation", "Deny")


def copy_to_manual(folder: Path) -> None:
    """The first screen of each, with a palette, which makes it a third of the size."""
    size = DEVICES["desktop"]
    for name, file in IN_THE_MANUAL.items():
        picture = Image.open(folder / f"{name}-desktop.png").convert("RGB")
        screen = picture.crop((0, 0, picture.width, picture.width * size["height"] // size["width"]))
        screen.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=100_000).save(DOCS / file, optimize=True)


async def main(folder: Path) -> None:
    expect.set_options(timeout=60_000)
    folder.mkdir(parents=True, exist_ok=True)
    async with staged() as (url, client, model), async_playwright() as playwright:
        for scene in (shop.trial, shop.report, shop.fan_out, shop.waits, shop.live_plan):
            await scene(client, model)
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = await browser.new_page(viewport=DEVICES["desktop"], device_scale_factor=1.5, locale="en-GB")
        await page.goto(url)
        await shoot(page, folder, "sign-in", "Sign in")
        await page.goto(f"{url}/#key={(await client.keys.create(name='operator')).secret}")
        await expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        await tour(page, url, folder, model)
        await browser.close()
        await client.handle("late-orders").cancel()
    copy_to_manual(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    # Cancelling a Mission cuts a model call short, which Temporal logs.
    logging.getLogger("temporalio").setLevel(logging.ERROR)
    asyncio.run(main(parser.parse_args().folder.resolve()))
