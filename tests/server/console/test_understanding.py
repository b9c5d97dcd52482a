"""Transcripts, model calls and the timeline. The model is scripted."""

import pytest
from browser import browsing, button, node, open_tab, review
from harness import plan, task
from playwright.async_api import expect
from scenes import REQUEST, Gate, logged
from service import served

from perdure import App, Limits, ToolError, tool
from perdure.testing import Call

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

TURNS = 28


@tool(effect="read", quick=True)
def look_up(order: int) -> str:
    """Look up an order."""
    if order == 2:
        raise ToolError("The order has been archived")
    return f"Order {order} is on its way. " + "It has passed another depot. " * 60 + f"Parcel P-{order}."


async def test_a_live_transcript_keeps_its_place_and_every_model_call_can_be_opened(model):
    gate = Gate(Call("look_up", order=5))

    def agent(request):
        if "Name the carrier" in request.text:
            return "The carrier is **Posten**."
        if request.turn == 5:
            return gate(request)
        return Call("look_up", order=request.turn) if request.turn < TURNS else "All are late."

    model.on("route", {"route": "mission", "reason": "It has several steps"}).on("task", agent)
    model.on("plan", plan(task("find", acceptance=["It says who is at fault"]))).on("aggregate", "Posten")
    model.on("evaluate", {"accepted": False, "feedback": "Name the carrier"}, {"accepted": True})
    async with served(App(tools=[look_up], limits=Limits(max_turns=50)), llm_context_window=16_000) as service:
        http = await service.http()
        path = await http.start(id="late")
        await gate.reached()
        async with browsing(service.url, http.key.secret, at="missions/late?tab=transcripts") as page:
            turns = page.locator(".turn")
            await turns.nth(2).evaluate("(turn) => turn.scrollIntoView()")
            place = await turns.nth(2).bounding_box()
            gate.open()
            await http.ended(path)
            verdict = page.get_by_role("region", name="Verdict")
            await expect(verdict).to_contain_text("Name the carrier")
            await expect(page.get_by_role("region", name="Answer")).to_be_attached()
            await expect(turns.get_by_role("heading", level=2)).to_have_text([f"Turn {n + 1}" for n in range(TURNS)])
            assert abs((await turns.nth(2).bounding_box())["y"] - place["y"]) < 2

            await button(page, "1 error").click()
            await expect(turns).to_have_count(1)
            await expect(turns.locator(".message.bad")).to_contain_text("The order has been archived")
            await review(page, "transcript")
            await button(page, "1 error").click()
            await page.get_by_label("Search the transcript").fill("parcel p-17.")
            await expect(turns.locator("mark")).to_have_text(["Parcel P-17."])
            await page.get_by_label("Search the transcript").fill("")
            await turns.filter(has_text="Compacted.").first.get_by_role("link", name="What the model was sent").click()
            await expect(page.get_by_role("region", name="Left out")).to_contain_text("Turns 1 to")
            await expect(page.get_by_role("region", name="Returned")).to_contain_text("Calls look_up")

            returned = {"Router": "It has several steps", "Planner": "who is at fault", "Evaluator": "Name the carrier"}
            for name, words in returned.items():
                await page.get_by_role("link", name="All calls").click()
                await page.get_by_role("link", name=name).first.click()
                await expect(page.get_by_role("region", name="Returned")).to_contain_text(words)
                sent = "All are late." if name == "Evaluator" else REQUEST
                await expect(page.get_by_role("region", name="Sent")).to_contain_text(sent)
            await review(page, "model-call")
            await page.get_by_role("link", name="All calls").click()
            await review(page, "model-calls")
            await open_tab(page, "Transcripts")
            await page.get_by_label("Attempt").select_option("2")
            await expect(verdict).to_contain_text("Accepted by the evaluator")
            await expect(verdict.locator("strong")).to_have_text("Posten")
        assert "no attempt 3" in await http.refused(404, "GET", f"{path}/tasks/find/turns?attempt=3")


DIVIDE = """async (log) => {
  const { Journal } = await import("./console/missions/journal.js");
  const { piecesOf } = await import("./console/missions/durations.js");
  const journal = new Journal();
  for (const [second, type, data] of log) journal.hear({ type, data, time: new Date(second * 1000).toISOString() });
  const worded = ({ on, start, end }) => `${on ?? "work"} ${(end - start) / 1000}`;
  return journal.attempts.map((attempt) => piecesOf(attempt, journal).map(worded));
}"""
A, B = {"task": "a", "attempt": 1}, {"task": "b", "attempt": 1}
LOG = [
    (0, "plan.created", {"version": 1, "tasks": [{"id": "a"}, {"id": "b"}]}),
    (0, "task.started", A),
    (2, "mission.paused", {}),
    (5, "model.replied", A),
    (65, "mission.resumed", {}),
    (66, "interaction.opened", {"interaction": "i", **A}),
    (66, "task.waiting", {"on": "person", **A}),
    (66, "task.started", B),
    (70, "agent.selected", B),
    (76, "interaction.answered", {"interaction": "i"}),
    (80, "task.completed", B),
    (80, "task.resumed", A),
    (81, "task.completed", A),
]


async def test_waiting_is_drawn_as_waiting_and_the_tabs_agree(model):
    gate = Gate(Call("look_up", order=1))
    model.on("task", "Done").on("task", gate, "Done", task="a").on("aggregate", "Both done")
    async with served(App(tools=[look_up], limits=Limits(max_concurrency=1))) as service:
        http = await service.http()
        path = await http.start(id="slow", plan=plan("a", "b"))
        await gate.reached()
        await http.ok("POST", f"{path}/pause")
        gate.open()
        await logged(service.client.handle("slow"), "model.replied")
        async with browsing(service.url, http.key.secret, at="missions/slow?tab=timeline") as page:
            assert await page.evaluate(DIVIDE, LOG) == [
                ["work 5", "pause 60", "work 1", "person 10", "slot 4", "work 1"],
                ["start 2", "pause 63", "start 1", "worker 4", "work 10"],
            ]
            rows = {id: page.get_by_role("row", name=f"Do {id}") for id in "ab"}
            await expect(rows["a"].locator(".wait[title^='Paused']")).to_be_visible()
            await http.ok("POST", f"{path}/resume")
            await expect(page.get_by_role("region", name="Answer")).to_be_visible()
            await expect(rows["b"].locator(".wait[title^='Waits for its turn']").first).to_be_attached()
            await expect(rows["b"].locator(".span[title^='Attempt 1, completed']").first).to_be_attached()
            await review(page, "timeline")
            times = {id: await row.locator("td.figure").all_inner_texts() for id, row in rows.items()}
            await open_tab(page, "Plan")
            for id, (worked, waited, *_) in times.items():
                await expect(node(page, id)).to_contain_text(f"{id} · {worked}")
                await node(page, id).click()
                await expect(page.get_by_role("complementary")).to_contain_text(f"Worked{worked}Waited{waited}")
