"""Answering Interactions in a browser. The model is scripted."""

import re

import pytest
from browser import browsing, button, review
from harness import eventually, plan
from playwright.async_api import expect
from scenes import Bank, asked, echo, refund, serving
from service import served

from perdure import App, AuthRequired, Oversight, Review, tool
from perdure.testing import Call, Failure

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]


async def test_every_kind_of_interaction_is_answered_in_the_inbox(model):
    bank, broke = Bank(), [True]

    @tool(effect="once")
    def wire() -> str:
        raise TimeoutError("the line dropped")

    @tool(effect="read")
    def balance() -> str:
        raise AuthRequired("Connect the bank")

    calls = {"question": Call("ask_user", question="Which month?"), "approval": refund("A-1"), "edited": refund("A-2")}
    calls |= {"unknown": Call("wire"), "auth": Call("balance")}

    def first(request):
        return (
            Failure(402, "Insufficient credits")
            if request.mission == "credit" and broke
            else calls.get(request.mission, "Done")
        )

    finding = {"severity": "blocker", "text": "It logs the password"}
    model.on("task", first, echo).on("aggregate", "All done").on("review", {"findings": [finding]})
    app = App(tools=[bank.tool(approval=True), wire, balance], oversight=Oversight(approve_plans=True))
    starts = {id: {} for id in [*calls, "credit"]} | {"budget": {"limits": {"max_model_calls": 1}}}
    starts["review"] = {"plan": plan("a", review=Review(lenses=["security"], rounds=0).model_dump(exclude_unset=True))}
    async with served(app) as service:
        http = await service.http()
        paths = {id: await http.start(f"About {id}", id=id, **fields) for id, fields in starts.items()}
        async with browsing(service.url, http.key.secret, at="inbox", expected=["400", "422"]) as page:

            def card(id, kind):
                return page.get_by_role("article", name=kind, exact=True).filter(has_text=f"About {id}")

            await expect(page.get_by_text("8 things wait for an answer")).to_be_visible()
            await expect(card("review", "Plan approval").get_by_role("listitem")).to_contain_text(["Do a"])
            shown = await page.get_by_role("main").inner_text()
            assert not re.search(r"UTC|max_|perdure |not-happened|'retry'|1 Tasks", shown)
            await review(page, "inbox")
            await button(card("review", "Plan approval"), "Approve").click()
            await card("question", "Question").get_by_label("Your answer").fill("March")
            await button(card("question", "Question"), "Answer").click()
            await card("approval", "Approval").get_by_label("Reason, if you deny").fill("too much")
            await button(card("approval", "Approval"), "Approve").click()
            await expect(card("approval", "Approval").get_by_role("alert")).to_contain_text("nothing was sent")
            await button(card("approval", "Approval"), "Deny").click()
            await button(edited := card("edited", "Approval"), "Edit arguments").click()
            await edited.get_by_label("Arguments as JSON").fill('{"order": "A-2", "cents": ')
            await button(edited, "Approve as edited").click()
            await expect(edited.get_by_role("alert")).to_contain_text("not JSON")
            await edited.get_by_label("Arguments as JSON").fill('{"order": "A-2", "cents": "12,50"}')
            await button(edited, "Approve as edited").click()
            await expect(edited.get_by_role("alert")).to_contain_text("cents")
            await edited.get_by_label("Arguments as JSON").fill('{"order": "A-2", "cents": 5}')
            await button(edited, "Approve as edited").click()
            await card("unknown", "Unknown effect").get_by_label("What you found").fill("receipt 77")
            await button(card("unknown", "Unknown effect"), "It happened").click()
            await button(card("auth", "Credentials"), "Deny").click()
            await button(card("budget", "Budget spent"), "Grant as much again").click()
            await expect(card("credit", "Out of credit")).to_be_visible()
            broke.clear()
            await button(card("credit", "Out of credit"), "Retry").click()
            await expect(card("review", "Review")).to_contain_text("It logs the password")
            await button(card("review", "Review"), "Approve").click()
            await expect(page.get_by_text("Nothing waits for you")).to_be_visible()
            await review(page, "inbox-answered")
        answers = {id: (await http.ended(path))["answer"] for id, path in paths.items()}

    said = {"question": "March", "approval": "too much", "edited": "receipt-1", "unknown": "receipt 77"}
    said |= {"auth": "lacks credentials", "credit": "Done", "budget": "Done"}
    assert {id: answers[id] for id, part in said.items() if part not in answers[id]} == {}
    assert bank.runs == [("A-2", 5)]


async def test_a_long_inbox_keeps_its_count_and_a_persons_place_and_says_that_no_worker_runs(model):
    app = App("shop", tools=[Bank().tool(approval=True)])
    request = "Refund these orders.\n" + "The customer has written again, and is not pleased. " * 5 + "Be quick."
    refunds, question = [refund(f"A-{number}") for number in range(26)], Call("ask_user", question="Which month?")
    model.on("task", lambda sent: question if sent.mission == "later" else refunds, echo)
    async with served(app, worker=False) as service:
        async with serving(app):
            many = await service.client.start(request, app=app, user="Ann Lee")
            await asked(many, 26)
            await many.pause()
            await asked(await service.client.start("Report", app=app, id="later", user="bo"))
        async with browsing(service.url, (await service.key()).secret, at="inbox") as page:
            cards, inbox = page.get_by_role("article"), page.get_by_role("link", name="Inbox")
            await expect(cards).to_have_count(25)
            await expect(inbox).to_have_text("Inbox27")
            await expect(page.get_by_text("No worker is running")).to_be_visible()
            await expect(cards.first).to_contain_text(
                re.compile("is paused.*Waiting for .*For Ann Lee.*Be quick", re.DOTALL)
            )

            await button(page, "Show more").click()
            await expect(cards).to_have_count(27)
            await inbox.click()
            await button(cards.nth(20), "Edit arguments").click()
            await page.get_by_label("Arguments as JSON").fill('{"order": "unfinished')
            place = await page.evaluate("scrollY")
            await page.goto(f"{service.url}/#/new")
            file = {"name": "late.csv", "mimeType": "text/csv", "buffer": b"A-1"}
            await page.get_by_label("Attach files").set_input_files(file)
            await review(page, "new-mission")
            await page.go_back()
            await expect(cards.nth(20).get_by_label("Arguments as JSON")).to_have_value('{"order": "unfinished')
            await eventually(lambda: page.evaluate("(place) => scrollY === place", place))
            assert place > 1000
            await page.go_forward()
            await expect(button(page, "Remove late.csv")).to_be_visible()
            await inbox.click()
            await expect(cards).to_have_count(25)

            for number in (23, 24):
                await button(cards.nth(number), "Deny").click()
                await expect(cards.nth(number)).to_contain_text("It takes effect when a worker picks it up")
            await expect(page.get_by_text("25 things wait for an answer")).to_be_visible()
            await expect(cards).to_have_count(27)
            await expect(cards.last).to_contain_text("Which month?")
            await expect(inbox).to_have_text("Inbox25")

            await page.get_by_label("User").fill("ann")
            await page.get_by_label("Kind").select_option("question")
            await expect(page.get_by_text("Nothing that matches waits")).to_be_visible()
            await page.get_by_label("User").fill("BO")
            await button(page, "Filter").click()
            await expect(cards).to_contain_text(["Which month?"])
            await inbox.click()
            await expect(page.get_by_label("User")).to_have_value("")
            await expect(cards).to_have_count(25)
