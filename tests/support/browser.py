"""Headless Chromium, and a page in it that notes whatever the console must never do."""

import os
import shutil
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

import pytest
from npm import install
from playwright.async_api import async_playwright, expect

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run"]
FLAGS += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MS = 60_000
DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}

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
            page = await browser.new_page(**DESKTOP | {"locale": "en-GB"} | options)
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


async def lose_reply(page, pattern):
    """The next request that matches reaches the service, and its reply is lost. The page logs `net::ERR_FAILED`."""

    async def lose(route):
        await route.fetch()
        await route.abort()

    await page.route(pattern, lose, times=1)


@cache
def _axe():
    _, modules = install("axe-core", "4.11.2")
    return (modules / "axe-core/axe.min.js").read_text()


async def violations(page, **options):
    """The serious and critical faults that axe-core finds in the page as it stands."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(f"() => {{ {_axe()} }}")
    options |= {"resultTypes": ["violations"], "preload": False}
    found = await page.evaluate("async (options) => (await axe.run(options)).violations", options)
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [
        f"{each['id']}: {node['html'][:200]} {node['failureSummary']}" for each in serious for node in each["nodes"]
    ]


async def check_access(page):
    light = await violations(page)
    await page.emulate_media(color_scheme="dark")
    # Only colours differ between the two.
    dark = await violations(page, runOnly=["color-contrast", "link-in-text-block"])
    await page.emulate_media(color_scheme="light")
    assert not (light or dark), f"in light: {light}\nin dark: {dark}"


async def fits(page):
    """The page does not scroll sideways."""
    assert await page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


async def picture(page, name):
    """For people to look at, if CONSOLE_PICTURES names a folder."""
    if folder := os.environ.get("CONSOLE_PICTURES"):
        await page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


async def review(page, name):
    """Checks the page in light and dark, and at the sizes of a phone and a desktop."""
    own = page.viewport_size
    await check_access(page)
    for device, options in {"phone": PHONE, "desktop": DESKTOP}.items():
        await page.set_viewport_size(options["viewport"])
        await picture(page, f"{name}-{device}")
        await fits(page)
    await page.set_viewport_size(own)
