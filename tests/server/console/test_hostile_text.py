"""Text that is out to run as markup, or to mislead. The model is scripted."""

import pytest
from browser import browsing, button, node, open_tab
from harness import plan, task
from playwright.async_api import expect
from service import served

from perdure import App, Limits, tool
from perdure.testing import Call, Failure

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]


def hostile(place):
    return f'"><img src=x onerror=alert(1) class=pwned>{place}'


async def shows(page, *places):
    for place in places:
        await expect(page.get_by_text(hostile(place)).locator("visible=true").first).to_be_visible()
    assert await page.locator(".pwned, body script").count() == 0


async def test_markup_in_every_field_is_shown_as_text(model):
    @tool(effect="once", approval=True)
    def post(fields: dict[str, str]) -> str:
        return hostile("returned")

    brief = {
        name: hostile(name) for name in ("title", "instruction", "deliverable", "acceptance", "out_of_scope", "when")
    }
    calls = [Call("post", fields={hostile("name"): hostile("value")}), Call("ask_user", question=hostile("question"))]
    saved = Call("save_artifact", name=hostile("artifact"), content="<script>alert(1)</script>")
    model.on("task", *calls, saved, hostile("result")).on("aggregate", hostile("answer"))
    model.on("task", Failure(400, hostile("error")), task="broken")
    async with served(App(tools=[post], limits=Limits(max_attempts=1, max_plan_versions=1))) as service:
        http = await service.http(name=hostile("key"))
        await http.start(hostile("request"), id="m", user=hostile("user"), plan=plan(task("__proto__", **brief)))
        await http.start(id="broken", plan=plan("broken"))
        async with browsing(service.url, http.key.secret) as page:
            await shows(page, "key", "request", "user")
            await page.get_by_role("link", name="Inbox").click()
            await shows(page, "request", "name", "value")
            await button(page, "Approve").click()
            await shows(page, "question")
            await page.get_by_label("Your answer").fill(hostile("said"))
            await button(page, "Answer").click()
            await page.get_by_role("link", name=hostile("request")).first.click()
            await shows(page, "request", "user", "answer", "title")
            await node(page, "__proto__").click()
            await shows(page, "result", *brief)
            tabs = {"Timeline": ["title"], "Transcripts": ["value", "returned", "said", "result"]}
            tabs |= {"Effects": ["name", "value", "returned"], "Artifacts": ["artifact"], "Events": ["returned"]}
            for name, places in tabs.items():
                await open_tab(page, name)
                await expect(page.locator(".ruled [aria-current]")).to_contain_text(name)
                await shows(page, *places)
            await page.goto(f"{service.url}/#/missions/broken")
            await expect(page.get_by_role("region", name="Error")).to_contain_text("onerror=alert(1) class=pwned>error")
            await shows(page)


async def test_an_approval_shows_exactly_what_the_tool_gets(model):
    paid, name, account = [], "report\u202efdp.exe\u200b\U000e0041", 2**53 + 1

    @tool(effect="once", approval=True)
    def pay(file: str, account: int, memo: str) -> str:
        paid.append((file, account))
        return "paid"

    model.on("task", Call("pay", file=name, account=account, memo="x" * 3000 + " the end"), "Done")
    async with served(App(tools=[pay])) as service:
        http = await service.http()
        path = await http.start("Pay \u202eit")
        async with browsing(service.url, http.key.secret, at="inbox") as page:
            card = page.get_by_role("article")
            await expect(card.locator("mark")).to_have_text(["U+202E", "U+200B", "U+E0041"])
            shown = await card.inner_text()
            assert str(account) in shown and "x the end" in shown and "invisible characters" in shown
            assert "\u202e" not in await page.content()
            await button(card, "Edit arguments").click()
            assert (await card.get_by_label("Arguments as JSON").input_value()).isascii()
            await button(card, "Approve as edited").click()
            await http.ended(path)
    assert paid == [(name, account)]
