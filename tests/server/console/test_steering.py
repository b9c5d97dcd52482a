"""Steering through slow clicks, lost replies and a service that goes away. The model is scripted."""

import re
from contextlib import AsyncExitStack

import pytest
from browser import browsing, button, lose_reply, review
from harness import events, plan, until
from playwright.async_api import expect
from scenes import REQUEST, Bank, Gate, asked, echo, ended, refund
from service import served

from perdure import App, Limits
from perdure.server import app as server

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]


async def test_a_slow_double_click_a_lost_reply_and_a_second_retry_each_count_once(model):
    model.on("task", Gate("Done")).on("plan", plan("a"))
    async with served() as service:
        handle = await service.client.start(REQUEST, id="late", plan=plan("a"))
        secret, expected = (await service.key()).secret, ["net::ERR_FAILED", "409"]
        async with browsing(service.url, secret, at="missions/late", expected=expected) as page:
            place = await button(page, "Pause").bounding_box()
            for _ in range(2):
                await page.mouse.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
                await expect(button(page, "Resume")).to_be_enabled()
            assert (await handle.status()).status == "paused"
            await button(page, "Resume").click()

            await lose_reply(page, "**/revise_goal")
            await button(page, "Revise goal").click()
            await page.get_by_label("What changes").fill("Only March")
            await button(page, "Revise and plan again").click()
            await expect(page.get_by_role("dialog")).to_contain_text("it is safe to try again")
            await button(page, "Back").click()
            await button(page, "Revise goal").click()
            await button(page, "Revise and plan again").click()
            await expect(page.get_by_text("Goal revised.")).to_be_visible()
            steered = await events(handle, "mission.paused", "mission.resumed", "goal.revised")
            assert [each.type for each in steered] == ["mission.paused", "mission.resumed", "goal.revised"]

            await lose_reply(page, "**/guide")
            await button(page, "Guide").click()
            for text in ("Be brief", "Be thorough"):
                await page.get_by_label("Guidance").fill(text)
                await button(page, "Send guidance").click()
                await expect(page.get_by_text(re.compile("safe to try again|Guidance added"))).to_be_visible()
            await expect(page.get_by_text("Guidance added.")).to_be_visible()
            assert [each.data["text"] for each in await events(handle, "guidance.added")] == ["Be brief", "Be thorough"]

            await handle.cancel()
            await button(page, "Retry").click()
            retry = await handle.retry()
            await page.get_by_label("Use the App as it is now").check()
            await button(page, "Start the retry").click()
            await expect(page.get_by_text("A retry had been started already")).to_be_visible()
            assert page.url.endswith("#/missions/late.retry-1")

            await until(retry, lambda mission: mission.tasks)
            await retry.fork("a", id="other-way")
            links = page.get_by_role("navigation", name="Retries and forks")
            await links.get_by_role("link", name="late", exact=True).click()
            await expect(page.get_by_role("link", name="Open its retry")).to_be_visible()
            await expect(button(page, "Retry")).to_have_count(0)
            relations = ["the original", "retries late", "forked from late.retry-1 at Task a"]
            await expect(links.get_by_role("listitem")).to_contain_text(relations)
            await review(page, "mission-retried")


async def test_a_page_recovers_when_its_service_is_back_and_a_budget_shows_its_total(model):
    model.on("task", refund("A-1"), refund("A-2"), echo)
    app = App(tools=[Bank().tool()], limits=Limits(max_model_calls=1))
    async with served(app) as service, AsyncExitStack() as copy:

        async def serve_on(port):
            listener = copy.enter_context(server.listen("127.0.0.1", port))
            await copy.enter_async_context(server.serving(service.client, listener))
            return listener.getsockname()[1]

        handle, port = await service.client.start(REQUEST, app=app, id="late", plan=plan("a")), await serve_on(0)
        await asked(handle)
        secret, expected = (await service.key()).secret, ["net::ERR_", "503"]
        async with browsing(f"http://127.0.0.1:{port}", secret, at="missions/late", expected=expected) as page:
            card, alerts = page.get_by_role("article").last, page.get_by_role("alert")
            await expect(card).to_contain_text("1 of 1 model calls")
            await copy.aclose()
            await button(card, "Grant as much again").click()
            await expect(card.get_by_role("alert")).to_have_text("The service does not answer")
            async with page.expect_event("requestfailed", lambda request: request.url.endswith("/pause")):
                await button(page, "Pause").click()
            await serve_on(port)
            await expect(alerts).to_have_count(0)
            await expect(card).to_contain_text("it is safe to try again")
            await button(card, "Grant as much again").click()
            await expect(card).to_contain_text("2 of 2 model calls")

            await page.route("**/v1/key", lambda route: route.fulfill(status=503))
            await page.reload()
            await expect(alerts).to_contain_text(re.compile("not available.*Trying again"))
            await page.unroute("**/v1/key")
            await button(card, "Finish with what there is").click()
            await ended(handle)
