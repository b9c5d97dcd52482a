"""The console with no pointer. The model is scripted."""

import pytest
from browser import browsing, button, node
from harness import plan, task
from playwright.async_api import expect
from scenes import REQUEST, Bank, Gate, echo, refund
from service import served

from perdure import App

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

HAS_A_RING = "element => element === document.activeElement && getComputedStyle(element).outlineStyle !== 'none'"


async def tab_to(page, target, key="Tab"):
    await expect(target).to_be_enabled()
    for _ in range(40):
        await page.keyboard.press(key)
        if await target.evaluate(HAS_A_RING):
            return
    pytest.fail(f"{key} never gave {target} a visible focus")


async def test_all_is_done_by_keyboard_and_live_updates_disturb_neither_focus_nor_typing(model):
    bank, gates = Bank(), {id: Gate("Done") for id in "abc"}
    tasks = plan("pay", "a", task("b", "a"), task("c", "b"))
    model.on("route", {"route": "mission"}).on("plan", tasks).on("aggregate", "All done")
    model.on("task", lambda request: gates[request.task](request)).on("task", refund("A-1"), echo, task="pay")
    async with served(App(tools=[bank.tool(approval=True)])) as service, browsing(service.url) as page:
        keys = page.keyboard
        await expect(page.get_by_label("Key")).to_be_focused()
        await keys.type(f"{(await service.key()).secret}\n")
        await tab_to(page, page.get_by_role("link", name="New Mission"))
        await keys.press("Enter")
        await expect(page.get_by_label("Request")).to_be_focused()
        await keys.type(REQUEST)
        await keys.press("Control+Enter")

        await tab_to(page, reason := page.get_by_label("Reason, if you deny"))
        await keys.type("too uch")
        for _ in "uch":
            await keys.press("ArrowLeft")
        gates["a"].open()
        await expect(node(page, "b")).to_have_accessible_name("Do b, running")
        await keys.type("m")
        await expect(reason).to_have_value("too much")

        await tab_to(page, node(page, "pay"))
        for key, id in [("ArrowRight", "a"), ("End", "c"), ("ArrowUp", "b")]:
            await keys.press(key)
            await expect(node(page, id)).to_be_focused()
        await keys.press("Enter")
        gates["b"].open()
        await expect(page.get_by_role("complementary", name="Task")).to_contain_text("Completed")
        assert await node(page, "b").evaluate(HAS_A_RING)

        await tab_to(page, button(page, "Guide"), "Shift+Tab")
        await keys.press("Enter")
        await keys.type("Be br")
        await keys.press("Escape")
        await expect(button(page, "Guide")).to_be_focused()
        await keys.press("Enter")
        await expect(page.get_by_label("Guidance")).to_have_value("Be br")
        await keys.press("Escape")

        await tab_to(page, button(page, "Deny"))
        await keys.press("Enter")
        await expect(page.get_by_role("article")).to_contain_text("Denied by")
        await expect(page.get_by_role("article")).to_be_focused()
        gates["c"].open()
        await expect(page.get_by_role("region", name="Answer")).to_contain_text("All done")

    assert bank.runs == [] and "too much" in model.received("task", "pay")[-1].results[0]
