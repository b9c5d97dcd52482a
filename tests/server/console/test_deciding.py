"""What cards and Effects say of the answers that were given, and of an undo. The model is scripted."""

import asyncio
import re

import pytest
from browser import PHONE, browsing, button, lose_reply, open_tab, review
from playwright.async_api import expect
from scenes import REQUEST, Bank, Gate, asked, echo, refund
from service import served

from perdure import App, ToolError

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]


def card(page, order):
    return page.get_by_role("article").filter(has_text=order)


async def at_once(*clicks):
    """Neither answer is sent until both buttons have been pressed."""
    pressed = asyncio.Barrier(len(clicks))

    async def hold(route):
        await pressed.wait()
        await route.continue_()

    for each in clicks:
        await each.page.route("**/answer", hold, times=1)
    await asyncio.gather(*(each.click() for each in clicks))


async def test_two_people_at_once_a_denial_an_edit_and_a_lost_reply_are_each_shown_as_recorded(model):
    bank = Bank()
    calls = {"late": [refund(f"A-{number}", cents=1028) for number in range(1, 6)], "again": refund("A-3", cents=9)}
    model.on("task", lambda request: calls[request.mission], echo)
    async with served(app := App(tools=[bank.tool(approval=True, key=lambda order: order)])) as service:
        handle = await service.client.start(REQUEST, app=app, id="late", user="u-7")
        ids = {each.arguments["order"]: each.id for each in await asked(handle, 5)}
        keys = {name: (await service.key(name=name)).secret for name in ("ann", "bo")}
        async with (
            browsing(service.url, keys["ann"], at="inbox", expected=["409", "net::ERR_FAILED"]) as ann,
            browsing(service.url, keys["bo"], at="missions/late", expected=["409"], **PHONE) as bo,
        ):
            approve, deny = [await button(card(bo, "A-1"), name).bounding_box() for name in ("Approve", "Deny")]
            assert deny["x"] - approve["x"] - approve["width"] >= 24 and approve["height"] >= 44
            await review(bo, "mission-cards")

            for order, second_choice in [("A-1", "Approve"), ("A-5", "Deny")]:
                await at_once(button(card(ann, order), "Approve"), button(card(bo, order), second_choice))
                await expect(card(ann, order).locator(".outcome")).to_be_visible()
                won = (await handle.interaction(ids[order])).answer
                winner, loser = (ann, bo) if won.by == "ann" else (bo, ann)
                for page in (winner, loser):
                    await expect(card(page, order)).to_contain_text(
                        f"{'Denied' if won.declines else 'Approved'} by {won.by}"
                    )
                await expect(card(loser, order)).to_contain_text("That answer came first")
                await expect(card(winner, order)).not_to_contain_text("That answer came first")

            await card(ann, "A-2").get_by_label("Reason, if you deny").fill("too much")
            await button(card(ann, "A-2"), "Deny").click()
            await button(card(ann, "A-3"), "Edit arguments").click()
            await ann.get_by_label("Arguments as JSON").fill('{"order": "A-3", "cents": 500}')
            await button(ann, "Approve as edited").click()
            await expect(card(ann, "A-2").get_by_role("status")).to_contain_text(re.compile("Denied by ann.*too much"))
            await expect(card(ann, "A-2").locator("header .mark.bad")).to_be_visible()
            edited = re.compile("Edited and approved by ann.*Changed cents from 1028 to 500")
            await expect(card(ann, "A-3").get_by_role("status")).to_contain_text(edited)
            await expect(card(ann, "A-3").locator(".arguments")).to_contain_text("cents500")

            await lose_reply(ann, "**/answer")
            await button(card(ann, "A-4"), "Approve").click()
            await expect(card(ann, "A-4")).to_contain_text("Approved by ann")
            await expect(card(ann, "A-4").locator(".notice")).to_have_count(0)
            await handle.result()

            request = "Refund A-3 once more, but only the postage, and only if it came late"
            await service.client.start(request, app=app, id="again", user="u-7")
            earlier = ann.get_by_role("region", name="Earlier calls")
            await expect(earlier).to_contain_text(re.compile("Happened.*late.*cents500.*Edited and approved by ann"))
            await review(ann, "inbox-outcomes")
            await ann.set_viewport_size(PHONE["viewport"])
            assert await ann.get_by_role("link", name=request).evaluate("(it) => it.scrollWidth <= it.clientWidth")

            await ann.get_by_role("navigation").get_by_role("link", name="Effects", exact=True).click()
            await ann.get_by_label("Status").select_option(label="Denied")
            denied = re.compile("For u-7.*Mission late.*Its Task.*A-2.*Denied by ann.*too much")
            await expect(ann.locator(".effect").first).to_contain_text(denied)
            await expect(ann.locator(".effect")).to_have_count(2 if won.declines else 1)

            await open_tab(bo, "Effects")
            entries = bo.locator(".effect")
            await expect(entries).to_have_count(5)
            await expect(entries.filter(has_text="A-2")).to_contain_text(re.compile("Denied by ann.*too much"))
            await expect(entries.filter(has_text="A-3")).to_contain_text(edited)
            assert (await entries.first.locator("dt").first.bounding_box())["height"] < 25
            await expect(card(bo, "A-4")).to_contain_text("Approved by ann")
            await expect(card(bo, "A-1")).to_have_count(0)
            await review(bo, "mission-effects")

    assert sorted(bank.runs)[:3] == [("A-1", 1028), ("A-3", 500), ("A-4", 1028)]
    assert len(bank.runs) == (3 if won.declines else 4)


async def test_an_undo_says_what_is_still_in_force(model):
    reversible = {"A-2", "A-4"}

    def undo(order):
        if order not in reversible:
            raise ToolError("the bank has paid it out")

    model.on("task", [refund(f"A-{number}") for number in range(1, 6)], gate := Gate())
    async with served(app := App(tools=[Bank().tool(undo=undo)])) as service:
        await service.client.start(REQUEST, app=app, id="late", user="u-7")
        await gate.reached()
        async with browsing(service.url, (await service.key()).secret, at="missions/late") as page:
            await button(page, "Cancel").click()
            await page.get_by_label("First undo").check()
            await review(page, "dialog")
            await button(page, "Cancel the Mission").click()
            summary = page.get_by_role("region", name="What is still in force")
            await expect(summary).to_contain_text("The undo reversed 2 of 5 effects3 still in force: refund 3 times")
            await summary.get_by_role("link").click()
            for number in range(1, 6):
                said = "^Undone" if number in (2, 4) else "^Still in force.*Not undone.*the bank has paid it out"
                entry = page.locator(".effect", has_text=f"A-{number}")
                await expect(entry).to_contain_text(re.compile(said, re.IGNORECASE))
            await expect(page.locator(".effect .mark.good")).to_have_count(0)
            await review(page, "mission-undone")

            reversible |= {"A-1", "A-3", "A-5"}
            await button(page, "Undo effects").click()
            await button(page, "Undo the effects").click()
            await expect(summary).to_contain_text("The undo reversed 5 of 5 effects")
            await expect(button(page, "Undo effects")).to_have_count(0)
