"""Risk, agents' records and insights, from the outcomes of real Missions. The model is scripted."""

from datetime import UTC, datetime

import pytest
from harness import plan, task
from scenes import Bank, asked, ended, refund, serving

from perdure import Agent, App, Decision, InvalidInput, Limits, NotFound, ToolError, tool
from perdure.domain.memory.experience import AgentRecord, PastCall, best_agent, rate
from perdure.domain.memory.insights import MissionSpending, cost_outliers
from perdure.testing import Call

NOW = datetime(2030, 1, 1, tzinfo=UTC)


@tool(effect="read")
def lookup(region: str) -> str:
    """Look a region up."""
    if region == "mars":
        raise ToolError("mars is out of reach")
    return "found"


def lookups(*regions):
    return [Call("lookup", region=region) for region in regions]


async def run(client, app, request="Work", **start):
    return await ended(await client.start(request, app=app, **start))


@pytest.mark.guarantee(49)
@pytest.mark.parametrize(
    ("outcomes", "level"),
    [("", "unknown"), (".", "medium"), ("....", "low"), ("x", "high"), ("x....", "medium"), ("xx..", "high")],
)
def test_a_small_sample_is_never_rated_low(outcomes, level):
    risk = rate("refund", None, [PastCall("m", NOW, "{}", each == "x", "") for each in outcomes])
    assert (risk.level, risk.calls, risk.failures) == (level, len(outcomes), outcomes.count("x"))
    assert risk.above(1) == (not outcomes)


async def test_risk_counts_the_calls_that_ran_and_narrows_to_similar_ones(model, client):
    app = App("shop", tools=[lookup])
    model.on("task", [*lookups("mars", "mars", "mars", *["earth"] * 5), Call("lookup", wrong=1)], "Done")
    async with serving(app):
        mission = await run(client, app)

    risk = client.experience.risk
    whole, mars, earth = [await risk("lookup", each) for each in (None, {"region": "Mars"}, {"region": "earth"})]
    assert (whole.calls, whole.failures, whole.failure_rate, whole.basis) == (8, 3, 3 / 8, "tool")
    assert (mars.level, mars.calls, mars.basis, earth.level, earth.calls) == ("high", 3, "arguments", "low", 5)
    assert {(each.mission, each.error) for each in mars.recent_failures} == {(mission.id, "mars is out of reach")}
    assert await risk("lookup", {"region": "venus"}, app=app) == whole
    unknown = [
        await risk("other"),
        await risk("lookup", app="bank"),
        await client.for_org("b").experience.risk("lookup"),
    ]
    assert {(each.level, each.failure_rate) for each in unknown} == {("unknown", None)}
    with pytest.raises(InvalidInput, match="not an object"):
        await risk("lookup", ["mars"])


@pytest.mark.guarantee(49)
async def test_a_policy_asks_above_a_threshold_and_the_prompt_shows_the_rating(model, client):
    def careful(risk):
        return Decision(action="ask") if risk.above(0.3) else None

    bank = Bank()
    app = App("shop", tools=[bank.tool(None, ToolError("ann's card was declined"))], policy=careful)
    model.on("task", *(refund(f"order{number}") for number in range(3)), "Done")
    async with serving(app):
        handle = await client.start("Refund", app=app)
        first = await asked(handle)
        await handle.answer(first.id, "approve")
        second = await asked(handle, besides=first)
        await handle.answer(second.id, "deny")
        await ended(handle)

    assert "Risk: unknown" in first.prompt
    assert "Risk: high. 1 of 2 recent calls of this tool failed." in second.prompt and "declined" not in second.prompt
    assert bank.orders == ["order0", "order1"]
    assert (await client.experience.risk("refund")).calls == 2


async def test_agents_records_are_listed_and_break_a_tie(model, client):
    agents = [Agent(name, keywords=["refund"]) for name in ("sloppy", "careful")]
    app = App("shop", agents=agents, limits=Limits(max_attempts=2))
    model.on("task", "Done").on("aggregate", "All done").on("evaluate", {"accepted": False}, {"accepted": True})
    async with serving(app):
        untried = await run(client, app, "Refund it")
        await run(client, app, plan=plan(task("a", agent="sloppy", acceptance=["Right"]), task("b", agent="careful")))
        records = {each.agent: each for each in await client.experience.agents(app="shop")}
        tied = await run(client, app, "Refund it")
        model.on("select", {"agent": "sloppy", "confidence": 0.9})
        sure = await run(client, app, "Refund it")

    counts = {name: (each.tasks, each.attempts, each.accepted, each.rejected) for name, each in records.items()}
    assert counts == {None: (1, 1, 1, 0), "careful": (1, 1, 1, 0), "sloppy": (1, 2, 1, 1)}
    assert records["sloppy"].tokens > records["careful"].tokens > 0
    chosen = [(each.tasks[0].selection.agent, each.tasks[0].selection.by) for each in (untried, tied, sure)]
    assert chosen == [(None, "default"), ("careful", "record"), ("sloppy", "model")]


def test_of_equally_accepted_agents_the_cheaper_wins_and_equals_stay_tied():
    def record(name, tokens):
        return AgentRecord(app=None, agent=name, tasks=2, attempts=2, accepted=2, rejected=0, tokens=tokens, cost=None)

    records = {name: record(name, tokens) for name, tokens in (("a", 900), ("b", 500), ("c", 500))}
    assert [best_agent(tied, records) for tied in ("ab", "bc", "az", "yz")] == ["b", None, "a", None]


async def test_insights_name_what_recurs_and_a_seen_one_returns_when_it_happens_again(model, client):
    app = App("shop", tools=[lookup], limits=Limits(max_attempts=4))
    criteria = ["Gives the totals", "Cites a source for each figure"]
    model.on("task", "Done").on("task", lookups("mars", "mars", "earth"), "Done", task="answer")
    model.on("evaluate", *[{"accepted": False, "feedback": "No sources are cited"}] * 3, {"accepted": True})
    model.on("aggregate", "All done")
    experience = client.experience
    async with serving(app):
        first = await run(client, app)
        assert await experience.insights() == []
        second = await run(client, app)
        planned = await run(client, app, plan=plan(task("a", acceptance=criteria)))
        missed, failing = await experience.insights()
        await experience.mark_seen(failing.id)
        assert [each.seen for each in await experience.insights()] == [False, True]
        await run(client, app)

    assert (failing.kind, failing.subject, failing.missions) == ("failing_tool", "lookup", (second.id, first.id))
    assert "4 of 6 calls" in failing.summary and "out of reach" in failing.summary
    assert (missed.kind, missed.subject, missed.missions) == ("missed_criterion", criteria[1], (planned.id,))
    again = (await experience.insights())[0]
    assert (again.id, again.count, again.seen) == (failing.id, 6, False)
    assert await client.for_org("other").experience.insights() == await experience.insights(last=1) == []
    with pytest.raises(NotFound):
        await client.for_org("other").experience.mark_seen(failing.id)


async def test_a_mission_that_costs_far_more_than_its_apps_others_is_an_insight(model, client):
    model.on("task", "Done")
    async with serving():
        handles = [await client.start(request) for request in [*["Work"] * 4, "Work hard. " * 2000]]
        missions = [await ended(each) for each in handles]
    [outlier] = await client.experience.insights()
    assert (outlier.kind, outlier.subject, outlier.missions) == ("cost_outlier", "tokens", (missions[-1].id,))


def test_costs_that_merely_vary_are_no_outliers_and_prices_count_over_tokens():
    def spent(*costs):
        return [MissionSpending("shop", f"m{n}", NOW, 100, cost) for n, cost in enumerate(costs)]

    assert [*cost_outliers(spent(1, 1, 1, 1, 5, 6, 7))] == [*cost_outliers(spent(1, 1, 90))] == []
    assert [(each.subject, each.missions) for each in cost_outliers(spent(1, 1, 2, 2, 90))] == [("cost", ("m4",))]
