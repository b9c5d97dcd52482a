"""Searching and exporting the effects of all an org's Missions. The model is scripted."""

import csv
import re
from datetime import timedelta

import pytest
from browser import browsing, button, open_tab, review
from playwright.async_api import expect
from scenes import REQUEST, Bank, asked, echo, ended, refund, serving
from service import served

from perdure import App
from perdure.testing import Call

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

FORMULA = "=1+1"


async def test_the_orgs_effects_are_paged_filtered_by_local_days_and_exported_as_filtered(model):
    app = App("shop", tools=[Bank().tool(approval=True)])
    bulk = App("bulk", tools=[Bank().tool()])
    calls = {"edited": [Call("save_artifact", name="note.md", content="One refund"), refund("Lisbon", cents=1028)]}
    calls["many"] = [refund(f"B-{number}") for number in range(49)]
    model.on("task", lambda request: calls[request.mission], echo)
    async with served(app) as service, serving(bulk):
        handle = await service.client.start(REQUEST, app=app, id="edited", user=FORMULA)
        await handle.answer((await asked(handle)).id, {"order": "Lisbon", "cents": 500}, by="ann")
        [effect] = [each for each in (await ended(handle)).effects if each.tool == "refund"]
        await ended(await service.client.start(REQUEST, app=bulk, id="many", user="Bo Berg"))
        # A zone in which the effect's day is not that of UTC.
        zone, hours = ("Etc/GMT+12", -12) if effect.time.hour < 12 else ("Etc/GMT-12", 12)
        day = (effect.time + timedelta(hours=hours)).date()

        secret, refusal = (await service.key()).secret, ["400", "422"]
        async with browsing(service.url, secret, at="effects", timezone_id=zone, expected=refusal) as page:
            entries = page.locator(".effect")
            await expect(entries).to_have_count(50)
            await page.get_by_role("link", name="Older").click()
            await expect(entries).to_have_count(1)

            async def narrow(count, **boxes):
                for name, text in boxes.items():
                    await page.locator(f"[name={name}]").fill(str(text))
                await button(page, "Filter").click()
                await expect(page.get_by_text("Loading")).to_have_count(0)
                await expect(entries).to_have_count(count)

            await narrow(49, user_contains="BERG")
            await narrow(0, search="the")
            await expect(page.get_by_role("alert")).to_be_visible()
            await narrow(0, search="lisbon")
            await expect(page.get_by_text("No effect matches")).to_be_visible()
            await narrow(1, user_contains="", approved_by="ann")
            await narrow(0, to=day - timedelta(days=1))
            await narrow(1, **{"from": day, "to": day})
            await expect(entries).to_contain_text(re.compile("Edited and approved by ann.*cents from 1028 to 500"))
            await expect(entries.locator("time")).to_contain_text(f"{day.day} {day:%b}")
            await review(page, "effects")
            async with page.expect_download() as saving:
                await button(page, "Export as CSV").click()
            saved = await saving.value
            [row] = csv.DictReader((await saved.path()).read_text("utf-8-sig").splitlines())
            assert (saved.suggested_filename, row["approved_by"], row["user"]) == ("effects.csv", "ann", f"'{FORMULA}")

            await entries.get_by_role("link", name="Mission edited").click()
            for tab, text in [("Artifacts", "note.md"), ("Events", "mission.completed")]:
                await open_tab(page, tab)
                await expect(page.get_by_role("table")).to_contain_text(text)
                await review(page, f"mission-{tab.lower()}")
