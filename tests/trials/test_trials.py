"""Whole trials through the SDK. The model is scripted."""

import asyncio
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from harness import database, eventually, plan, worker
from pydantic import BaseModel
from refund_desk import app, clerk, handled, look_up, payments, refund, stricter

from perdure import Agent, App, InvalidInput, Limits, ModelProfile, NotFound, Refused, Route, Rubric
from perdure.domain.errors import Overloaded
from perdure.services.missions import start
from perdure.testing import Call, Failure, assert_trial

pytestmark = pytest.mark.guarantee(71)

unscored = replace(app, scorers=())


def findings(report):
    return {case.id: (case.finding, *(each.kind for each in case.effects)) for case in report.cases}


def of_trials(model):
    return [each for each in model.requests if each.mission.startswith("t-")]


async def test_an_unchanged_app_shows_no_difference_and_a_changed_one_shows_each_kind(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-2", "A-3", "A-4", "A-5")
    paid, seen = payments(), []

    same = await client.trials.run(app=app, on_progress=seen.append)

    assert_trial(same, min_cases=5, max_changed_answers=0, min_scores={"refunds_at_most_once": 1})
    assert (same.same.count, same.tools, same.too_few, same.trial.status) == (5, (), True, "completed")
    assert same.trial.spent.model_calls == same.trial.estimate.spend.model_calls == len(of_trials(model)) == 13
    assert same.trial.spent.tokens == same.trial.estimate.spend.tokens
    assert (same.trial.spent.cost, same.trial.spent.unpriced_calls, same.cost.pairs) == (None, 13, 0)
    assert [each.done for each in seen] == sorted(each.done for each in seen) and seen[-1].done == 5
    with pytest.raises(AssertionError, match="the sample is too small"):
        assert_trial(same)

    other = {"A-1": Call("refund", order="A-1", cents=1), "A-2": Call("refund", order="A-2", cents=2)}
    other |= {"A-4": Call("look_up", order="A-20"), "A-5": Failure(400, "no")}

    def careless(request):
        order = next((order for order in other if f"order {order}?" in request.text), None)
        if not order or request.turn == 1:
            return clerk(request)
        return other[order] if request.turn == 2 else "Done"

    model.on("task", careless).on("plan", Failure(400, "no"))
    report = await client.trials.run(app=stricter)

    assert findings(report) == {
        "A-1": ("different", "changed"),
        "A-2": ("different", "added"),
        "A-3": ("different", "dropped"),
        "A-4": ("incomplete", "not_reached"),
        "A-5": ("different",),
    }
    assert [tuple(each.model_dump().values()) for each in report.tools] == [("refund", 1, 1, 1, 1)]
    assert (report.newly_failed.count, report.newly_failed.of) == (1, 4)
    with pytest.raises(AssertionError, match=r'(?s)5 of 5 are different.*refund\(order="A-1", cents=650 -> 1\)'):
        assert_trial(report, min_cases=5)
    page = await client.trials.report(report.trial.id, finding="different", limit=1, offset=1)
    assert [case.id for case in page.cases] == ["A-2"] and page.different.count == 4

    model.on("task", careless)
    allowed = await client.trials.run(["A-2", "A-4"], app=unscored, live_reads=True, stand_ins=False)
    assert findings(allowed) == {"A-2": ("different", "added"), "A-4": ("different", "dropped")}
    assert allowed.cases[0].trial.stop.reason == "change"
    assert payments() == paid and sorted(paid) == ["A-1", "A-3", "A-4"]
    assert [each.id for each in await client.trials.list()] == [each.trial.id for each in (allowed, report, same)]


async def test_missions_are_chosen_by_id_or_filter_and_slips_are_refused(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-2", user="ann")
    between = datetime.now(UTC)
    await handled(client, "A-5", "A-8")
    async with worker(app):
        model.on("task", Failure(400, "no")).on("plan", Failure(400, "no"))
        failed = await client.start("Where is my order A-11?", app=app, id="failed")
        assert (await failed.result()).status == "failed"
        model.on("task", "Done")
        await (retry := await failed.retry()).result()
    await client.start("Never served", app=app, id="live")

    async def count(*ids, **options):
        return (await client.trials.estimate(ids, app="desk", **options)).cases

    assert [await count(), await count(user="ann"), await count(status="failed")] == [5, 2, 1]
    assert [await count(since=between), await count(before=between), await count("A-1", "A-1")] == [3, 2, 1]
    drawn = await client.trials.estimate(app="other", of_app="desk", sample=2)
    assert (drawn.cases, drawn.matched) == (2, 5)
    for seed in (1, 1, 2, 3, 4):
        await client.trials.start(app="desk", sample=2, seed=seed)
    async with database() as db:
        sql = (
            "SELECT array_agg(case_id ORDER BY case_id) FROM perdure.trial_cases GROUP BY trial ORDER BY min(position)"
        )
        samples = [tuple(ids) for (ids,) in await db.fetch(sql)]
    assert samples[0] == samples[1] and len(set(samples)) > 1

    slips = [
        (NotFound, "no Mission 'A-99'", {"ids": ["A-99"]}),
        (Refused, "'live' is live", {"ids": ["live"]}),
        (Refused, "a retry", {"ids": [retry.id]}),
        (NotFound, "widen the filter", {"user": "nobody"}),
        (NotFound, "no channel 'canray'", {"channel": "canray"}),
        (NotFound, "no release", {"release": "abcdef"}),
        (InvalidInput, "one or the other", {"ids": ["A-1"], "user": "ann"}),
        (InvalidInput, "NAME@VERSION", {"agents": ["billing"]}),
        (InvalidInput, "sample", {"sample": 10_001}),
        (InvalidInput, "max_cots", {"max_cots": 1}),
    ]
    for error, words, options in slips:
        with pytest.raises(error, match=words):
            await client.trials.start(app="desk", **options)
    with pytest.raises(Refused, match="max_cost needs prices"):
        await client.trials.run(app=app, max_cost=1)
    trials = await client.trials.list()
    assert len(trials) == 5 and trials[0].waiting_on.reason == "no_worker"
    with pytest.raises(Refused, match="differ in: model"):
        await client.trials.start(app="desk", id=trials[0].id, model="other")


async def test_the_budget_stops_a_mission_midway_and_a_larger_one_carries_on(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-4", "A-6", app=unscored)
    each = (await client.trials.estimate(app=unscored)).spend.tokens // 3

    cut = await client.trials.run(app=unscored, id="t", max_tokens=each + each // 10)

    # One case took its three calls, and the next only the one that passed the budget.
    assert (cut.trial.status, cut.trial.done, cut.incomplete.count) == ("out_of_budget", 1, 0)
    assert cut.trial.spent.model_calls == len(of_trials(model)) == 4
    with pytest.raises(AssertionError, match="out of budget, with 1 of 3"):
        assert_trial(cut, min_cases=1)
    assert (await client.trials.run(app=unscored, id="t")).trial == cut.trial

    whole = await client.trials.run(app=unscored, id="t", max_tokens=10 * each)

    assert_trial(whole, min_cases=3)
    assert whole.trial.spent.model_calls == len(of_trials(model)) == 10


async def test_the_budget_also_stops_a_stage(model, client):
    model.on("route", {"route": "mission"}).on("plan", plan("a")).on("task", "Done").on("aggregate", "All done")
    await handled(client, "A-1", app=(planned := App("planned")))

    cut = await client.trials.run(app=planned, max_tokens=1)

    assert (cut.trial.status, [each.operation for each in of_trials(model)]) == ("out_of_budget", ["route"])


async def test_scorers_score_both_sides_and_a_model_is_tried_at_its_own_prices(model, client):
    def pays(run):
        return bool(run.effects)

    async def out_of_range(run):
        return 7

    def judge(request):
        return {"reason": "As asked", "grade": 2 if "no refund" in request.text else 5}

    models = {"default": ModelProfile(input_price=2, output_price=2)}
    models["cheap"] = ModelProfile(model="small", input_price=1, output_price=1)
    priced = replace(app, models=models, scorers=[pays, out_of_range])
    model.on("task", clerk).on("score", judge)
    await handled(client, "A-1", "A-3", app=priced)
    candidate, kind = replace(priced, instructions=stricter.instructions), Rubric(name="kind", text="It is generous.")

    report = await client.trials.run(app=candidate, model="cheap", rubrics=[kind], max_cost=1)

    assert [(each.name, each.by_model, each.original, each.trial, each.unscored) for each in report.scores] == [
        ("kind", True, 1, 0.625, 0),
        ("out_of_range", False, None, None, 2),
        ("pays", False, 1, 0.5, 0),
    ]
    notes = {each.name: each.trial.note for each in report.cases[0].scores}
    assert notes["kind"] == "As asked" and "it returned 7" in notes["out_of_range"]
    # The candidate does not grade itself, and two sides that are alike are graded once.
    asked = sorted((each.operation, each.body["model"]) for each in of_trials(model))
    assert asked == [("score", "scripted")] * 3 + [("task", "small")] * 5
    assert report.trial.spent.model_calls == 8
    assert report.cost.trial == pytest.approx(report.tokens.trial / 1e6)
    assert report.cost.original == pytest.approx(2 * report.tokens.original / 1e6)
    assert_trial(report, min_cases=2, max_different=0.5, max_cost_increase=-0.4, min_scores={"pays": 0.5})
    with pytest.raises(AssertionError, match=r"(?s)out_of_range failed on 2.*kind \(model-labelled\): 1.00 -> 0.25"):
        assert_trial(report, min_cases=2, max_different="100%", max_score_drop=0.5)

    unlisted = await client.trials.run(["A-1"], app=unscored, model="vendor/new-1")
    assert unlisted.same.count == 1 and of_trials(model)[-1].body["model"] == "vendor/new-1"


async def test_a_model_that_does_not_exist_is_not_reported_as_one_that_fails(model, client):
    model.on("task", clerk).on("doctor", Failure(404, "The model `gpt-typo` does not exist"))
    await handled(client, "A-1")

    with pytest.raises(InvalidInput, match=r"was not started.*gpt-typo"):
        await client.trials.run(app=app, model="gpt-typo")
    assert await client.trials.list() == []
    async with worker(app):
        report = await client.trials.wait((await client.trials.start(app="desk", model="typo")).id)

    assert (report.incomplete.count, report.different.count, of_trials(model)) == (1, 0, [])
    assert "no model profile 'typo'" in report.cases[0].note


async def test_a_case_for_which_there_is_no_room_is_started_later(model, client, monkeypatch):
    refusals, launch = [Overloaded("too many live Missions")] * 3, start.launch

    async def crowded(*arguments):
        if refusals:
            raise refusals.pop()
        return await launch(*arguments)

    model.on("task", clerk)
    await handled(client, "A-1")
    monkeypatch.setattr(start, "launch", crowded)
    report = await client.trials.run(app=unscored)

    assert (report.same.count, refusals, report.seconds.direction) == (1, [], "not_compared")


async def test_an_output_type_a_budget_and_an_aggregator_do_not_get_in_the_way_of_scores(model, client):
    class Decision(BaseModel):
        refund: bool

    def decided(run):
        return Decision.model_validate_json(run.answer).refund

    rubrics = [Rubric(name=name, text="It decides.") for name in ("a", "b", "c")]
    typed = replace(app, output=Decision, limits=Limits(max_model_calls=2), memory=True, scorers=[decided, *rubrics])
    typed = replace(typed, aggregator=lambda ctx: Decision(refund=True))
    model.on("task", {"refund": True}).on("score", {"reason": "It does", "grade": 5})
    await handled(client, "A-1", app=typed)

    report = await client.trials.run(app=typed)

    assert_trial(report, min_cases=1, min_scores=dict.fromkeys(["a", "b", "c", "decided"], 1))


async def test_an_original_that_cannot_be_read_is_incomplete_and_the_rest_run(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-2")
    async with database() as db:
        await db.execute("DELETE FROM perdure.tool_calls WHERE mission = 'A-1'")

    report = await client.trials.run(app=unscored)

    assert findings(report) == {"A-1": ("incomplete",), "A-2": ("same",)}
    assert report.cases[0].note.startswith("not tried")


async def test_deployed_workers_try_a_version_a_channel_and_an_earlier_release(model, client):
    rules = {"1": app.instructions, "2": stricter.instructions}
    agents = [Agent("clerk", version=version, instructions=rule) for version, rule in rules.items()]
    desk = App("desk", tools=[look_up, refund], agents=agents, router=lambda ctx: Route(route="direct", agent="clerk"))
    model.on("task", clerk)
    await client.releases.promote("clerk", "1", expect=None, app=desk)
    await handled(client, "A-3", app=desk)
    await client.releases.promote("clerk", "2", channel="canary", expect=None, app=desk)

    async def finding(**candidate):
        trial = await client.trials.start(app="desk", **candidate)
        return findings(await client.trials.wait(trial.id))["A-3"]

    async with worker(desk), worker(desk):
        found = await asyncio.gather(finding(), finding(channel="canary"), finding(agents=["clerk@2"]))
        assert found == [("same",), ("different", "dropped"), ("different", "dropped")]
        await client.releases.promote("clerk", "2", expect="1", app=desk)
        assert await finding(release=(await client.handle("A-3").status()).release[:12]) == ("same",)
    assert len(of_trials(model)) == 10


async def test_a_cancelled_trial_carries_on_and_erasing_a_user_takes_their_cases(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", user="ann")
    await handled(client, "A-2", user="bob")
    released = threading.Event()
    model.on("task", lambda request: request.hold(released) or clerk(request))

    async with worker(app):
        await client.trials.start(app=app, id="t")
        await eventually(lambda: len(of_trials(model)) == 2)
        cancelled = await client.trials.cancel("t")
        assert (cancelled.status, cancelled.running, cancelled.done) == ("cancelled", 0, 0)
        await eventually(lambda: all(each.abandoned for each in of_trials(model)))
        released.set()
        await client.trials.start(app=app, id="t")
        assert_trial(await client.trials.wait("t"), min_cases=2)

    async def erased():
        return (await client.prune(user="ann", confirm=True)).missions

    await eventually(erased)
    report = await client.trials.report("t")
    assert [case.id for case in report.cases] == ["A-2"] and report.trial.cases == 1
    async with database() as db:
        assert await db.fetchval("SELECT count(*) FROM perdure.documents d WHERE d::text LIKE '%order A-1%'") == 0
        await client.prune(older_than=timedelta(0), confirm=True)
        assert await db.fetchval("SELECT count(*) FROM perdure.missions") == 0
    assert await client.trials.list() == []


@pytest.mark.parametrize("scorer", [lambda run: 1, "tone", divmod])
def test_what_is_no_scorer_is_refused_when_the_app_is_defined(scorer):
    with pytest.raises(InvalidInput, match="scorer"):
        App(scorers=[scorer])
