"""A conversation as one page, on a phone. The model is scripted."""

import asyncio
import json

import pytest
from browser import PHONE, browsing, button, lose_reply, review
from playwright.async_api import expect
from scenes import Gate
from service import served

from perdure import App, ModelProfile
from perdure.testing import Call

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

HOSTILE = '"><img src=x onerror=alert(1) class=pwned>'


async def send(page, text, file=None):
    await page.get_by_label("Message", exact=True).fill(text)
    if file:
        await page.get_by_label("Attach files").set_input_files(
            {"name": file, "mimeType": "text/plain", "buffer": b"9"}
        )
    await button(page, "Send").click()
    await expect(page.get_by_label("Message", exact=True)).to_have_value("")


async def test_a_follow_up_joins_its_conversation_once_and_each_message_is_shown_once(model):
    gate = Gate(Call("ask_user", question="Which **month**?"))
    model.on("task", "Order A-1 was **late**.")
    async with served() as service:
        http = await service.http()
        earlier = [{"role": "user", "content": "I run the Oslo shop"}, {"role": "assistant", "content": "Noted."}]
        await http.ok("POST", "/v1/conversations/chat/turns", {"turns": earlier, "user": "u-7"})
        await http.ended(await http.start("Which order was late?", id="first", conversation="chat", user="u-7"))
        model.on("task", gate, gate, "Refunded for March.").on("classify", {"kind": "guide"}, {"kind": "follow_up"})
        async with browsing(service.url, http.key.secret, at="missions/first", expected=["net::ERR_"], **PHONE) as page:
            await page.get_by_role("link", name="Follow up").click()
            asked, answers = page.locator(".bubble .prose"), page.locator(".said.assistant .markdown")
            await expect(answers.locator("strong")).to_have_text("late")

            await lose_reply(page, "**/conversations/chat/messages")
            await send(page, f"Refund it {HOSTILE}", "days.txt")
            await gate.reached()
            assert "Order A-1 was" in gate.arrivals[0].text
            await send(page, "Be brief", "terms.txt")
            await send(page, "Then write to them")
            await expect(page.get_by_text("Starts when the work under way has ended")).to_be_visible()
            model.on("task", lambda request: "Refunded for March." if request.results else gate.then)
            gate.open()
            await page.get_by_label("Your answer").fill("March")
            await expect(page.locator(".asks strong")).to_have_text("month")
            await review(page, "conversation")
            model.on("task", lambda request: "Written." if "write to them" in request.text else "Refunded for March.")
            await button(page, "Answer").click()

            await expect(answers.last).to_have_text("Written.")
            await expect(answers.last).to_be_in_viewport()
            said = ["I run the Oslo shop", "Which order was late?", f"Refund it {HOSTILE}", "Be brief", "March"]
            replies = ["Noted.", "Order A-1 was late.", "Which month?", "Refunded for March.", "Written."]
            for _ in ("as it happened", "as it is read afresh"):
                await expect(asked).to_have_text([*said, "Then write to them"])
                await expect(answers).to_have_text(replies)
                await expect(page.locator(".bubble .file")).to_have_text(["days.txt", "terms.txt"])
                assert await page.locator(".pwned").count() == 0
                await page.reload()
            await button(page, "terms.txt").click()
            await expect(page.get_by_role("group", name="Preview")).to_have_text("9")

        missions = (await http.ok("GET", "/v1/missions"))["missions"]
        assert [(each["conversation"], each["user"]) for each in missions] == [("chat", "u-7")] * 3
        latest = await http.ok("GET", "/v1/conversations/chat?limit=3")
        rest = await http.ok("GET", "/v1/conversations/chat", params={"before": latest["before"]})
        assert [each["entries"][0]["text"] for each in rest["exchanges"]] == [turn["content"] for turn in earlier]


async def test_an_answer_is_rendered_while_it_is_written(model):
    go_on = asyncio.Event()

    async def scripted(body, headers):
        if headers["X-Perdure-Operation"] == "route":
            yield json.dumps({"route": "direct"})
            return
        yield "## Half way\n\nThere is <i>more</i> to come. " + "And so on. " * 20
        await go_on.wait()
        yield "The end."

    app = App(models={"default": ModelProfile(provider=scripted, context_window=32_000, early_turn=False)})
    async with served(app) as service, browsing(service.url, (await service.key()).secret) as page:
        await button(page, "New conversation").click()
        await page.get_by_label("Message", exact=True).fill("Tell me")
        await review(page, "new-conversation")
        await page.keyboard.press("Enter")
        await expect(page.locator(".writing").get_by_role("heading")).to_have_text("Half way")
        await expect(page.locator(".writing")).to_contain_text("There is <i>more</i> to come.")
        go_on.set()
        await expect(page.locator(".result")).to_contain_text("The end.")
        await expect(page.locator(".said.assistant")).to_have_count(1)
