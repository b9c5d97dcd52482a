"""Headless Chromium, and a page in it that notes whatever the console must never do."""

import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run"]
FLAGS += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    if found := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None):
        return found
    missing = "Chromium is not on PATH: install it, as `apt-get install chromium` does"
    return (pytest.fail if os.environ.get("TESTS_REQUIRE_BROWSER") else pytest.skip)(missing)


@asynccontextmanager
async def browsing(url, secret=None, *, at=None, expected=(), **options):
    """A page on the console, signed in by its link if there is a `secret`, and then `at` a route.

    It fails on leaving if the page logged an error that is not `expected`, opened an alert, asked another origin for
    anything, or put the key into an address.
    """
    faults = []

    def logged(message):
        if message.type == "error" and not any(part in message.text for part in expected):
            faults.append(f"{message.text} {message.location['url']}")

    def requested(request):
        address = request.url.removeprefix("blob:").partition("#")[0]
        if not address.startswith(f"{url}/") or "pdk_" in address:
            faults.append(f"a request to {address}")

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        try:
            page = await browser.new_page(**{"viewport": {"width": 1360, "height": 860}, "locale": "en-GB"} | options)
            page.set_default_timeout(PATIENCE_MS)
            page.on("console", logged)
            page.on("request", requested)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("dialog", lambda dialog: faults.append(f"an alert: {dialog.message}"))
            await page.goto(f"{url}/#key={secret}" if secret else url)
            if at:
                await expect(button(page, "Sign out")).to_be_visible()
                await page.goto(f"{url}/#/{at}")
            yield page
        finally:
            await browser.close()
            assert faults == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def node(page, task):
    return page.locator(f'.node[data-task="{task}"]')


async def open_tab(page, name):
    await page.get_by_role("navigation", name="Mission").get_by_role("link", name=name).click()
