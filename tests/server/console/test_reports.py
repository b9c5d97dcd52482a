"""Searching for Missions, spend, and a trial's report. The model is scripted."""

import asyncio
import csv
from datetime import UTC, datetime, timedelta

import pytest
from browser import browsing, button, review
from harness import database
from playwright.async_api import expect
from refund_desk import app, clerk, handled, stricter
from scenes import Gate
from service import served

from perdure import App, Limits

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

HOSTILE = "=1+1<img src=x onerror=alert(1) class=pwned>"


async def test_missions_are_found_by_their_words_their_user_their_local_day_and_their_shortfalls(model):
    async with served(App(limits=Limits(max_attempts=1))) as service:
        http = await service.http()
        for id, user, answer in [("kettle", "Ana López", "Refunded."), ("lamp", "Bo", "Not done: it is sold out.")]:
            model.on("task", answer)
            await http.ended(await http.start(f"Replace the {id}", id=id, user=user))
        async with database() as db:
            # That is the 2nd of March in Tokyo.
            await db.execute("UPDATE perdure.missions SET created_at = '2026-03-01 20:00Z' WHERE id = 'kettle'")
        async with browsing(service.url, http.key.secret, timezone_id="Asia/Tokyo", expected=["422"]) as page:
            searches = [
                ({"Words": "REPLACE"}, ["lamp", "kettle"]),
                ({"Words": "kettles refund"}, ["kettle"]),
                ({"Words": "lamp refund"}, []),
                ({"User": "lopez"}, ["kettle"]),
                ({"From": "2026-03-01", "To": "2026-03-01"}, []),
                ({"From": "2026-03-02", "To": "2026-03-02"}, ["kettle"]),
            ]
            boxes = {"Words": page.get_by_role("searchbox")}
            boxes |= {name: page.get_by_label(name, exact=True) for name in ("User", "From", "To")}
            for typed, ids in searches:
                for name, box in boxes.items():
                    await box.fill(typed.get(name, ""))
                await button(page, "Filter").click()
                await expect(page.locator("a.title, .empty h2")).to_have_text(
                    [f"Replace the {id}" for id in ids] or ["No Mission matches"]
                )
            await button(page, "Clear").click()
            await page.get_by_label("Status").select_option(label="Completed with shortfalls")
            await expect(page.locator("a.title")).to_have_text(["Replace the lamp"])
            await boxes["Words"].fill("the")
            await page.keyboard.press("Enter")
            await expect(page.get_by_role("alert")).to_contain_text("word")
            await expect(page.locator("a.title")).to_have_count(0)


async def test_spend_is_charted_to_scale_and_says_which_calls_have_no_price(model):
    now = datetime.now(UTC)
    # Days ago, user, model and cost. Only rows can stand for the calls of earlier days.
    calls = [(20, "ann", "large", 100), (3, "ann", "large", 3), (3, HOSTILE, "small", 1), (1, "ann", "large", 2)]
    async with served(worker=False) as service:
        async with database() as db:
            await db.executemany(
                """INSERT INTO perdure.usage_entries
                   VALUES ('default', $1, $2, '', '', $3, '', false, 1, 900, 100, 0, 0, $4)""",
                [(now.date() - timedelta(days), *rest) for days, *rest in [*calls, (1, "bo", "local", None)]],
            )
        async with browsing(service.url, (await service.key()).secret, at="spend") as page:
            total = page.locator(".figures > div").first
            await expect(total).to_have_text("Cost106.00Without 1 call with no price")
            await page.clock.set_fixed_time(now)  # Midnight would move every column.
            await page.get_by_label("Period").select_option("7")
            await expect(total).to_contain_text("Cost6.00")
            await expect(page.locator("tbody td:last-child")).to_have_text(["5.00", "1.00", "No price"])
            await expect(page.locator(".gridline").last).to_have_text("4.00")
            await expect(page.locator(".legend li")).to_have_text(["large", "small"])
            assert (await page.locator(".column").nth(5).get_attribute("title")).endswith("and 1 call with no price")
            shares = await page.locator(".column span").evaluate_all(
                "all => all.map((bar) => bar.offsetHeight / bar.parentElement.offsetHeight)"
            )
            assert shares == pytest.approx([3 / 4, 1 / 4, 2 / 4], abs=0.01)

            await page.get_by_label("Group by").select_option("user")
            await expect(page.locator("tbody td.main")).to_have_text(["ann", HOSTILE, "bo"])
            await review(page, "spend")
            async with page.expect_download() as saving:
                await button(page, "Download CSV").click()
            text = (await (await saving.value).path()).read_text("utf-8-sig")
            assert [row["user"] for row in csv.DictReader(text.splitlines())] == ["ann", f"'{HOSTILE}", "ann", "bo"]
            assert await page.locator(".pwned").count() == 0


async def test_a_trial_sets_each_original_beside_its_candidate(model, client):
    model.on("task", clerk).on("score", {"reason": HOSTILE, "grade": 4})
    await handled(client, "A-1", "A-3")
    await client.trials.run(app=stricter, id="strict", rubrics=[{"name": "tone", "text": "It is polite."}])
    async with (
        served(app, worker=False) as service,
        browsing(service.url, (await service.key()).secret, at="trials") as page,
    ):
        await expect(page.get_by_role("row", name="strict")).to_contain_text("2 of 2")
        await review(page, "trials")
        await page.get_by_role("link", name="desk with local code").click()
        await expect(page.get_by_role("article")).to_have_count(2)
        await expect(page.get_by_role("region", name="Notes")).to_contain_text("too small")
        await button(page, "1 different").click()
        case = page.get_by_role("article")
        await expect(case).to_have_count(1)
        await expect(case).to_have_accessible_name("Where is my order A-3?")
        await expect(case.get_by_role("heading", name="Only the original called refund")).to_be_visible()
        await expect(case.get_by_role("heading", name="tone")).to_contain_text("model-labelled")
        await expect(case.locator(".markdown")).to_have_text(["Refunded 950 cents on A-3.", "A-3 gets no refund."])
        left, right = [await each.bounding_box() for each in await case.locator(".markdown").all()]
        assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
        await review(page, "trial")
        assert await page.locator(".pwned").count() == 0

        await case.get_by_role("link", name="Open").last.click()
        await expect(page.get_by_text("This is part of a trial, and changed nothing")).to_be_visible()
        await expect(page.get_by_role("group", name="Steering")).to_have_count(0)
        await page.get_by_role("link", name="the original Mission").click()
        await expect(page.get_by_role("link", name="Follow up")).to_be_visible()


async def test_a_running_trial_is_paged_and_cancelled_and_keeps_its_cases(model):
    ids, gate = [f"order-{number}" for number in range(22)], Gate("Sent")
    # A trial Mission has an id of its own. That of the last order never gets its reply.
    model.on("task", lambda sent: gate(sent) if sent.mission not in ids and "Send order-21" in sent.text else "Sent")
    async with served(desk := App("desk")) as service:
        handles = [await service.client.start(f"Send {id}", app=desk, id=id) for id in ids]
        await asyncio.gather(*(handle.result() for handle in handles))
        await service.client.trials.start(ids, app=desk, id="long")
        async with browsing(service.url, (await service.key()).secret, at="trials/long") as page:
            await expect(page.get_by_text("21 of 22 cases done")).to_be_visible()
            await gate.reached()
            requests = page.get_by_role("article").get_by_role("heading", level=2)
            await expect(requests).to_have_count(20)
            first = await requests.all_inner_texts()
            await page.get_by_role("link", name="Next").click()
            await expect(requests).to_have_count(1)
            assert {*first, await requests.inner_text()} == {f"Send {id}" for id in ids[:21]}
            await expect(page.get_by_role("link", name="Next")).to_have_count(0)

            await button(page, "Cancel").click()
            await button(page, "Cancel the trial").click()
            await expect(page.locator(".heading").get_by_role("status")).to_have_text("Cancelled")
            await expect(button(page, "Cancel")).to_have_count(0)
            await page.get_by_role("link", name="Previous").click()
            await expect(requests).to_have_text(first)
        trial = await service.client.trials.get("long")
        assert (trial.status, trial.done) == ("cancelled", 21)
