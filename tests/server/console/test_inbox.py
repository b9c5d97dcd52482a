"""Answering Interactions in a browser. The model is scripted."""

import pytest
from browser import browsing, button
from harness import plan
from playwright.async_api import expect
from scenes import Bank, echo, refund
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
        async with browsing(service.url, http.key.secret, at="inbox") as page:

            def card(id, kind):
                return page.get_by_role("article", name=kind, exact=True).filter(has_text=f"About {id}")

            await button(card("review", "Plan approval"), "Approve").click()
            await card("question", "Question").get_by_label("Your answer").fill("March")
            await button(card("question", "Question"), "Answer").click()
            await card("approval", "Approval").get_by_label("Reason, if you deny").fill("too much")
            await button(card("approval", "Approval"), "Deny").click()
            await button(edited := card("edited", "Approval"), "Edit arguments").click()
            await edited.get_by_label("Arguments as JSON").fill('{"order": "A-2", "cents": ')
            await button(edited, "Approve as edited").click()
            await expect(edited.get_by_role("alert")).to_contain_text("not JSON")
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
        answers = {id: (await http.ended(path))["answer"] for id, path in paths.items()}

    said = {"question": "March", "approval": "too much", "edited": "receipt-1", "unknown": "receipt 77"}
    said |= {"auth": "lacks credentials", "credit": "Done", "budget": "Done"}
    assert {id: answers[id] for id, part in said.items() if part not in answers[id]} == {}
    assert bank.runs == [("A-2", 5)]
