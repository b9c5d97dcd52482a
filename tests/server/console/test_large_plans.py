"""A plan of 200 Tasks, at a laptop's width and a phone's, in light and dark. The model is scripted."""

from itertools import combinations

import pytest
from browser import browsing, button, node, open_tab, review
from harness import plan, task
from playwright.async_api import expect
from scenes import Gate
from service import served

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

BOXES = "nodes => nodes.map(node => ({id: node.dataset.task, ...node.getBoundingClientRect().toJSON()}))"
SPILLS = "document.documentElement.scrollWidth > innerWidth"


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


async def test_a_wide_fan_and_a_long_chain_stay_readable(model):
    alike = "Reconcile last quarter's invoices against the bank's statements for shop {} in the {}"
    titles = [alike.format(number, region) for region in ("north", "south") for number in range(55)] + ["Sum up"] * 9
    fan = [task(f"shop-{number}", "list", instruction=title) for number, title in enumerate(titles)]
    chain = [task(f"step-{number}", f"step-{number - 1}") for number in range(1, 80)]
    tasks = [task("list"), *fan, task("step-0", *(each["id"] for each in fan)), *chain]
    model.on("task", Gate("Done")).on("task", "Listed", task="list")
    async with served() as service:
        http = await service.http()
        await http.start(id="large", plan=plan(*tasks))
        async with browsing(service.url, http.key.secret, at="missions/large", color_scheme="dark") as page:
            await expect(page.get_by_text("119 Tasks side by side · 4 running · 115 pending")).to_be_visible()
            # One line into the fan, one out of it, and one for each link of the chain.
            await expect(page.locator(".line")).to_have_count(2 + 79)
            labels = await page.locator(".node .cut").all_inner_texts()
            assert len({label[:12] for label in labels}) == 200 and labels[60].startswith("4 south · Reconcile")
            await review(page, "large-plan")
            await page.emulate_media(color_scheme="dark")
            for width in (1360, 375):
                await page.set_viewport_size({"width": width, "height": 800})
                await expect(node(page, "list")).to_be_in_viewport(ratio=0.99)
                boxes = {box["id"]: box for box in await page.locator(".node").evaluate_all(BOXES)}
                assert len(boxes) == 200 and not await page.evaluate(SPILLS)
                assert all(box["width"] >= 120 and box["left"] >= 0 and box["right"] <= width for box in boxes.values())
                assert not any(overlap(a, b) for a, b in combinations(boxes.values(), 2))
                assert all(boxes[id]["top"] <= boxes[each["id"]]["top"] for each in tasks for id in each["depends_on"])

            await page.get_by_label("Find a Task").fill("step-77")
            await page.keyboard.press("Enter")
            await expect(node(page, "step-77")).to_be_in_viewport()
            await expect(page.locator(".node.related")).to_have_text(["Do step-76", "Do step-78"])
            await page.get_by_role("button", name="4 running").click()
            await expect(node(page, "shop-0")).to_be_in_viewport()
            await node(page, "shop-50").click()
            await expect(page.get_by_role("complementary")).to_contain_text("Every slot is taken")
            await expect(page.get_by_text("Every slot is taken")).to_be_in_viewport()
            for name in ("Timeline", "Transcripts", "Events"):
                await open_tab(page, name)
                await expect(page.locator(".ruled [aria-current]")).to_have_text(name)
                assert not await page.evaluate(SPILLS), name

            await expect(page.locator("html")).to_have_css("background-color", "rgb(16, 18, 22)")
            await button(page, "Switch light and dark").click()
            await page.reload()
            await expect(page.locator("html")).to_have_css("background-color", "rgb(246, 247, 249)")
