"""Waits, schedules, and a Task that runs for each item of a list. The model is scripted."""

import json
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from browser import browsing, button, open_tab, review
from harness import plan, task
from playwright.async_api import expect
from service import served

from perdure import App, Limits, sleep, wait_for_event
from perdure.testing import Call

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

HOSTILE = "<img src=x onerror=alert(1) class=pwned>"
ZONE = "Asia/Kathmandu"


def local(time):
    return f"{datetime.fromisoformat(time).astimezone(ZoneInfo(ZONE)):%Y, %H:%M}"


async def test_waits_and_schedules_are_shown_in_local_time_and_can_be_acted_on(model):
    model.on("task", Call("wait_for_event", name="paid", days=3), lambda request: request.results[0], task="bank")
    model.on("task", Call("sleep", days=2), task="nap").on("aggregate", "Settled")
    app = App("shop", tools=[sleep, wait_for_event])
    async with served(app) as service:
        http = await service.http()
        paths = [await http.start(f"Chase the invoice {HOSTILE}", id=id, plan=plan(id)) for id in ("bank", "nap")]
        waiting = [await http.until(path, lambda found: (found["waiting_on"] or {}).get("until")) for path in paths]
        event, timer = [each["waiting_on"] for each in waiting]
        await service.client.schedules.create("stock", f"Reorder {HOSTILE}", every=timedelta(hours=30), app="shop")
        await service.client.schedules.create("report", "Write the report", cron="@yearly", app="unserved")
        async with browsing(service.url, http.key.secret, at="waiting?for=timer", timezone_id=ZONE) as page:
            await expect(page.get_by_role("row", name="nap")).to_contain_text(local(timer["until"]))
            await page.get_by_role("link", name="For an event").click()
            await expect(page.get_by_role("row", name="bank")).to_contain_text("paid")
            await review(page, "waiting")
            await page.get_by_role("link", name=HOSTILE).click()
            await expect(page.locator(".wait")).to_contain_text(
                re.compile(f"event paid, until .*{local(event['until'])}")
            )
            await button(page, "Send the event…").click()
            await page.get_by_label("Data, if any").fill("12,50")
            await button(page, "Send the event").click()
            await expect(page.get_by_role("alert")).to_contain_text("not JSON")
            await page.get_by_label("Data, if any").fill('{"amount": 1.123456789012345678}')
            await button(page, "Send the event").click()
            assert "1.123456789012345678" in (await http.ended(paths[0]))["tasks"][0]["result"]

            await page.get_by_role("navigation", name="Console").get_by_role("link", name="Schedules").click()
            stock, report = (page.get_by_role("article", name=name) for name in ("stock", "report"))
            await expect(stock).to_contain_text("Every 1 day and 6 hours")
            await expect(stock).to_contain_text(local((await http.ok("GET", "/v1/schedules/stock"))["next_runs"][0]))
            await expect(report).to_contain_text("No worker is running for it")
            assert not re.search("perdure |--app|UTC\\b.*:", await report.inner_text())
            await review(page, "schedules")
            place = await button(stock, "Pause").bounding_box()
            for _ in ("a click", "the slow second half of a double click"):
                await page.mouse.click(place["x"] + 10, place["y"] + 10)
                await expect(button(stock, "Resume")).to_be_enabled()
            assert (await http.ok("GET", "/v1/schedules/stock"))["paused"]
            assert await page.locator(".pwned").count() == 0


async def test_each_item_is_listed_with_what_came_of_it_and_one_that_fell_short_is_named(model):
    pages = [f"https://status.example/incidents/2027/{number}" for number in range(1, 6)] + [HOSTILE]
    model.on("task", json.dumps(pages), task="find").on("task", "A disk was full.").on("aggregate", "Mostly disks.")
    model.on("task", "Not done: the page has been removed.", task="read.3")
    async with served(App(limits=Limits(max_attempts=1))) as service:
        http = await service.http()
        await http.ended(await http.start(id="pages", plan=plan("find", task("read", for_each="find"))))
        async with browsing(service.url, http.key.secret, at="missions/pages?task=read") as page:
            shortfalls = page.get_by_role("region", name="Shortfalls")
            await expect(shortfalls.get_by_role("link")).to_have_text([pages[2]])
            await expect(shortfalls).to_contain_text("the page has been removed")
            await review(page, "fan-out")
            await page.get_by_role("link", name="See all 6 items").click()
            await expect(page.locator(".items a.title")).to_have_text(pages)
            await review(page, "items")
            await button(page, "5 completed").click()
            await page.get_by_label("Find an item").fill("2027/")
            await expect(page.locator(".items a.title")).to_have_text([*pages[:2], *pages[3:5]])
            await page.get_by_role("link", name=pages[3]).click()
            await expect(page.get_by_role("combobox", name="Task")).to_have_value("read.4")
            await open_tab(page, "Model calls")
            await expect(page.get_by_role("link", name="Final answer")).to_be_visible()
            assert await page.locator(".pwned").count() == 0
