"""Getting into the console, and what each key is shown. The model is scripted."""

import re

import pytest
from browser import browsing, button, review
from playwright.async_api import expect
from scenes import Bank, echo, refund
from service import serve_command, served

from perdure import App

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]


async def test_the_printed_link_signs_in_leaves_no_key_in_the_address_and_lasts_until_a_restart(client):
    async with serve_command(client) as service:
        secret = re.search(rf"{service.url}/#key=(\S+)", service.command.err)[1]
        async with browsing(service.url, secret) as page:
            await expect(page.get_by_text("No Missions yet")).to_be_visible()
            history = await (await page.context.new_cdp_session(page)).send("Page.getNavigationHistory")
            assert [entry["url"] for entry in history["entries"]] == ["about:blank", f"{service.url}/"]
            assert await page.evaluate("[localStorage.length, document.cookie]") == [0, ""]

            await page.reload()
            await button(page, "Sign out").click()
            await expect(page.get_by_label("Key")).to_be_focused()
            assert await page.evaluate("sessionStorage.length") == 0
        service.command.process.terminate()
        await service.command.says("The service has stopped")

    async with served(worker=False) as again, browsing(again.url, secret, expected=["401"]) as page:
        await expect(page.get_by_role("alert")).to_contain_text("Open the new link")
        await review(page, "sign-in")
        await page.goto(f"{again.url}/#key={(await again.key()).secret}")
        await expect(page.get_by_text("No Missions yet")).to_be_visible()


async def test_a_pasted_key_is_offered_only_what_it_may_do_until_it_is_revoked(model):
    model.on("task", refund("A-1"), echo)
    async with (
        served(App(tools=[Bank().tool(approval=True)])) as service,
        browsing(service.url, expected=["401", "404"]) as page,
    ):
        http, key = await service.http("acme"), await service.key("acme", ["read"], name="board")
        await http.asked(await http.start(id="late"))
        for typed, said in [("pdk_é", "not a key"), ("pdk_wrong", "unknown, expired or revoked")]:
            await page.get_by_label("Key").fill(typed)
            await button(page, "Sign in").click()
            await expect(page.get_by_role("alert")).to_contain_text(said)
        await page.get_by_label("Key").fill(f" {key.secret} ")
        await button(page, "Sign in").click()

        await expect(page.get_by_text("board in acme")).to_be_visible()
        await expect(page.get_by_role("link", name="New Mission")).to_have_count(0)
        await page.goto(f"{service.url}/#/missions/nothing")
        await expect(page.get_by_text("There is no such Mission")).to_be_visible()
        await page.goto(f"{service.url}/#/missions/late")
        await expect(page.get_by_role("article")).to_contain_text("This key cannot answer it")
        await expect(page.get_by_role("button", name=re.compile("^(Approve|Deny|Pause|Guide|Cancel)"))).to_have_count(0)

        await http.ok("DELETE", f"/v1/keys/{key.id}")
        await expect(page.get_by_role("alert")).to_contain_text("revoked")
        await expect(page.get_by_label("Key")).to_be_visible()
        assert "A-1" not in await page.content()
