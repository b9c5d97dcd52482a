"""Starting, watching and steering Missions in a browser. The model is scripted."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest
from browser import browsing, button, node, open_tab, review
from harness import plan, task
from playwright.async_api import expect
from scenes import REQUEST, Bank, Gate, echo, refund
from service import served

from perdure import Agent, App, Limits, ModelProfile
from perdure.server import app as server
from perdure.testing import Call, Failure

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]


async def state(page, id, wanted):
    await expect(node(page, id)).to_have_accessible_name(re.compile(f", {wanted}"))


async def test_a_mission_is_started_with_a_file_watched_approved_and_read(model):
    bank, reading = Bank(), Gate(Call("read_file", path="late.csv"))
    tasks = plan("read", task("pay", "read"), task("tell", "read", agent="desk"), task("report", "pay", "tell"))
    model.on("route", {"route": "mission"}).on("plan", tasks).on("aggregate", "All refunded").on("task", "Done")
    model.on("task", reading, echo, task="read").on("task", refund("A-1"), echo, task="pay")
    model.on("task", Call("delegate", agent="writer", instruction="Write the letter"), echo, task="tell")
    model.on("task", Call("save_artifact", name="out/q#3.md", content="One refund"), "Saved", task="report")
    app = App(tools=[bank.tool(approval=True)], agents=[Agent("desk", delegates=["writer"]), Agent("writer")])
    async with (
        served(app, llm_input_price=3, llm_output_price=15) as service,
        browsing(service.url, (await service.key("acme")).secret) as page,
    ):
        await page.get_by_role("link", name="New Mission").click()
        await page.get_by_label("Request").fill(REQUEST)
        await page.get_by_label("Attach files").set_input_files(
            {"name": "late.csv", "mimeType": "text/csv", "buffer": b"A-1,9 days"}
        )
        await button(page, "Start Mission").click()
        await state(page, "read", "running")
        await node(page, "pay").click()
        await expect(page.get_by_role("complementary")).to_contain_text("It starts when the Tasks that it depends on")
        reading.open()
        await state(page, "pay", "waiting")
        await state(page, "tell", "completed")
        await expect(page.get_by_role("button", name="Write the letter, completed, delegated by tell")).to_be_visible()
        assert bank.runs == []
        await button(page, "Approve").click()
        await expect(page.get_by_role("region", name="Answer")).to_contain_text("All refunded")
        id = re.search(r"missions/([\w-]+)", page.url)[1]
        mission = await service.client.for_org("acme").handle(id).status()
        assert bank.runs == [("A-1", 100)]

        await open_tab(page, "Timeline")
        await expect(page.locator("tr.critical .cut")).to_have_text(["Do read", "Do pay", "Do report"])
        await expect(page.get_by_text(f"Cost {mission.usage.cost:.4f}.")).to_be_visible()
        tokens = await page.locator("tbody td:nth-child(5)").all_inner_texts()
        assert (
            sum(int(each.replace(",", "")) for each in tokens)
            == mission.usage.input_tokens + mission.usage.output_tokens
        )
        await open_tab(page, "Transcripts")
        await page.get_by_role("combobox", name="Task").select_option("read")
        await expect(page.locator(".message.tool")).to_contain_text("A-1,9 days")
        await open_tab(page, "Effects")
        await expect(page.get_by_role("list", name="Effects")).to_contain_text(re.compile("Happened.*receipt-1"))
        await open_tab(page, "Artifacts")
        async with page.expect_download() as saving:
            await button(page, "Download out/q#3.md").click()
        saved = await saving.value
        assert (saved.suggested_filename, (await saved.path()).read_text()) == ("q#3.md", "One refund")
        await expect(page.get_by_role("link", name="Temporal UI")).to_have_attribute(
            "href", re.compile(f"/acme%2F{id}$")
        )


async def test_a_mission_is_steered_and_its_earlier_plan_stays_readable(model):
    gate = Gate("Done")
    model.on("task", gate).on("task", "Found", task="find").on("aggregate", "March is done")
    model.on("plan", plan("find", task("march", "find")))
    async with served() as service:
        http = await service.http(name="ops")
        path = await http.start(id="late", plan=plan("find", task("all", "find")))
        async with browsing(service.url, http.key.secret, at="missions/late") as page:
            await state(page, "all", "running")
            await button(page, "Pause").click()
            await expect(page.get_by_text("It goes on when it is resumed")).to_be_visible()
            await button(page, "Resume").click()
            await node(page, "all").click()
            await button(page, "Guide this Task").click()
            await page.get_by_label("Guidance").fill("Be brief")
            await button(page, "Send guidance").click()
            await button(page, "Revise goal").click()
            await page.get_by_label("What changes").fill("Only March")
            await button(page, "Revise and plan again").click()
            await state(page, "march", "running")
            await expect(node(page, "all")).to_have_count(0)
            await page.get_by_label("Plan version").select_option("1")
            await state(page, "all", "superseded")
            await expect(node(page, "march")).to_have_count(0)

            await button(page, "Cancel").click()
            await button(page, "Cancel the Mission").click()
            await button(page, "Retry").click()
            gate.open()
            await button(page, "Start the retry").click()
            await expect(page.get_by_role("region", name="Answer")).to_contain_text("March is done")
            assert page.url.endswith("#/missions/late.retry-1")
            await node(page, "march").click()
            await button(page, "Fork from here").click()
            await button(page, "Fork").click()
            await expect(page.get_by_text("Fork of late.retry-1")).to_be_visible()
            await expect(node(page, "find")).to_have_accessible_name("Do find, completed, kept")
            await node(page, "find").click()
            await page.get_by_role("link", name="Transcript", exact=True).click()
            # It was carried over twice, and only the first Mission has its turns.
            await expect(page.get_by_text("This work was carried over from late, and")).to_be_visible()
            await expect(page.locator(".message.assistant")).to_have_text(["ModelFound"])
        told = {event["type"]: event["data"] async for _, event in http.events(f"{path}/events")}

    assert told["guidance.added"] == {"task": "all", "by": "ops", "text": "Be brief"}
    assert told["goal.revised"]["text"] == "Only March"
    assert [told[f"mission.{each}"]["by"] for each in ("paused", "resumed", "cancelled")] == ["ops"] * 3


async def test_the_list_is_paged_and_filtered_and_says_why_missions_wait(model):
    async with served(worker=False) as service:
        http = await service.http()
        for number in range(26):
            await http.start(f"Request {number}", user="odd" if number % 2 else "even")
        async with browsing(service.url, http.key.secret) as page:
            titles = page.locator("a.title")
            await expect(titles).to_have_text([f"Request {number}" for number in range(25, 0, -1)])
            await page.get_by_role("link", name="Older").click()
            await expect(titles).to_have_text(["Request 0"])
            await page.get_by_label("User").fill("odd")
            await button(page, "Filter").click()
            await expect(titles).to_have_text([f"Request {number}" for number in range(25, 0, -2)])
            await review(page, "list")
            await page.get_by_role("link", name="Missions", exact=True).click()
            await expect(titles).to_have_count(25)
            await expect(page.get_by_label("User")).to_have_value("")
            await page.get_by_label("User").fill("even")
            await page.get_by_label("Status").select_option("running")
            await expect(titles).to_have_text([f"Request {number}" for number in range(24, -1, -2)])
            await page.get_by_label("Status").select_option("failed")
            await expect(page.get_by_text("No Mission matches")).to_be_visible()
            await button(page, "Clear").click()
            await page.get_by_role("link", name="Request 24").click()
            await expect(page.locator(".notice")).to_contain_text("No worker is running for it")


async def test_a_page_that_loses_its_server_says_so_and_then_misses_and_repeats_no_event(model):
    gate = Gate(Failure(400, "the model refused"))
    model.on("task", gate)
    async with served(App(limits=Limits(max_attempts=1, max_plan_versions=1))) as service, AsyncExitStack() as copy:

        async def serve_on(port):
            listener = copy.enter_context(server.listen("127.0.0.1", port))
            await copy.enter_async_context(server.serving(service.client, listener))
            return listener.getsockname()[1]

        http, port = await service.http(), await serve_on(0)
        path = await http.start(id="late", plan=plan("a", task("b", "a"), task("c", "b")))
        at = "missions/late?tab=events"
        async with browsing(f"http://127.0.0.1:{port}", http.key.secret, at=at, expected=["net::ERR_"]) as page:
            await expect(page.get_by_role("cell", name="agent.selected")).to_be_visible()
            await copy.aclose()
            await expect(page.get_by_role("alert")).to_contain_text("The service does not answer")
            gate.open()
            await http.ended(path, "failed")
            async with page.expect_request("**/events") as resumed:
                await serve_on(port)

            logged = [event["type"] async for _, event in http.events(f"{path}/events")]
            await expect(page.locator("tbody td:nth-child(3)")).to_have_text(logged[::-1])
            await expect(page.get_by_role("region", name="Error")).to_contain_text("the model refused")
            await expect(page.get_by_role("alert")).to_have_count(0)
            assert int((await resumed.value).headers["last-event-id"]) > 0
            await open_tab(page, "Plan")
            await node(page, "c").click()
            await expect(page.locator("aside section", has_text="Blocked by").get_by_role("button")).to_have_text(["a"])


async def test_a_reply_is_shown_while_it_is_written(model):
    go_on = asyncio.Event()

    async def scripted(body, headers):
        yield "Half <i>way</i> there. " + "And so on. " * 20
        await go_on.wait()
        yield "The end."

    async with served(App(models={"default": ModelProfile(provider=scripted, context_window=32_000)})) as service:
        http = await service.http()
        await http.start(id="slow", plan=plan("a"))
        async with browsing(service.url, http.key.secret, at="missions/slow?task=a") as page:
            await expect(page.locator(".draft")).to_contain_text("Half <i>way</i> there.")
            go_on.set()
            await expect(page.locator("aside section", has_text="Result")).to_contain_text("The end.")
            await expect(page.locator(".draft")).to_have_count(0)


@pytest.mark.guarantee(62)
async def test_a_shortfall_is_shown_in_the_list_and_above_the_answer(model):
    model.on("task", "Not done: the bank is closed.")
    async with served() as service:
        await (await service.client.start(REQUEST)).result()
        async with browsing(service.url, (await service.key()).secret) as page:
            await expect(page.get_by_role("row").filter(has_text=REQUEST)).to_contain_text("Completed with shortfalls")
            await page.get_by_role("link", name=REQUEST).click()
            await expect(page.get_by_role("region", name="Shortfalls")).to_contain_text("could not do the work")
            await expect(page.get_by_role("button", name="1 fell short")).to_be_visible()
