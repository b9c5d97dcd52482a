import asyncio
import re

import pytest
from harness import database, events, eventually, plan, statuses, task
from scenes import Bank, Gate, asked, at_rest, echo, ended, refund, running

from perdure import App, Expiry, Limits, Oversight, Refused, tool
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(11)


def next_order(request):
    return refund(f"{request.task}-{request.turn}")


def busy_app(**options):
    return App(tools=[Bank().tool(effect="read")], **options)


async def an_hour_passes():
    """Puts back the start of the Mission's stopwatch, if that is running."""
    async with database() as connection:
        await connection.execute("UPDATE perdure.missions SET working_since = working_since - interval '1 hour'")


async def test_a_spent_budget_asks_and_each_more_grants_as_much_again(model, client):
    model.on("task", *[next_order] * 6, "the answer")
    async with running(client, busy_app(), cached=False, limits=Limits(max_model_calls=3)) as handle:
        first = await asked(handle)
        assert len(model.requests) == 3
        await handle.answer(first.id, "more")
        second = await asked(handle, besides=first)
        assert (await handle.answer(first.id, "more")).status == "ignored"
        assert len(model.requests) == 6
        await handle.answer(second.id, "more")
        mission = await ended(handle)
    assert (first.kind, first.options) == ("budget", ("more", "finish"))
    assert "3 of 3 model calls" in first.prompt and "6 of 6 model calls" in second.prompt
    assert (mission.answer, mission.usage.model_calls, mission.tasks[0].attempts) == ("the answer", 8, 1)


@pytest.mark.guarantee(23)
async def test_parallel_tasks_share_the_calls_exactly_and_ask_once(model, client):
    model.on("task", next_order, next_order, "result").on("aggregate", "the answer")
    async with running(client, busy_app(), plan=plan(*"abcd"), limits=Limits(max_model_calls=7)) as handle:
        [budget] = (await handle.wait()).interactions
        assert len(model.requests) == 7
        await handle.answer(budget.id, "more")
        assert (await ended(handle)).usage.model_calls == len(model.requests) == 13
    assert len(await events(handle, "interaction.opened")) == 1


@pytest.mark.parametrize("limit", ["tokens", "cost"])
async def test_parallel_tasks_overshoot_tokens_or_cost_by_at_most_one_call(model, client, monkeypatch, limit):
    # A token costs a thousandth.
    monkeypatch.setenv("LLM_INPUT_PRICE", "1000")
    monkeypatch.setenv("LLM_OUTPUT_PRICE", "1000")
    model.on("task", next_order)
    limits = Limits(max_tokens=4000) if limit == "tokens" else Limits(max_cost=4)
    async with running(client, busy_app(), plan=plan(*"abcd"), limits=limits) as handle:
        mission = await handle.wait()
    calls = [event.data for event in await events(handle, "model.replied")]
    sizes = [call["input_tokens"] + call["output_tokens"] for call in calls]
    assert {"tokens": "of 4,000 tokens", "cost": "of 4 in cost"}[limit] in mission.interactions[0].prompt
    assert mission.usage.input_tokens + mission.usage.output_tokens == sum(sizes)
    assert mission.usage.cost == pytest.approx(sum(sizes) / 1000)
    assert 4000 <= sum(sizes) <= 4000 + max(sizes) * 1.25


async def test_a_cost_limit_without_prices_fails_at_once_and_says_what_to_set(model, client):
    async with running(client, limits=Limits(max_cost=1)) as handle:
        assert "LLM_INPUT_PRICE" in (await ended(handle, "failed")).error
    assert model.requests == []


async def test_time_spent_working_runs_the_budget_out(model, client):
    async def slow():
        await asyncio.sleep(0.5)

    model.on("task", Call("slow"), "the answer")
    app = App(tools=[tool(effect="read")(slow)])
    async with running(client, app, plan=plan("a"), limits=Limits(max_seconds=0.5)) as handle:
        assert "of 0.5 seconds of work" in (await asked(handle)).prompt
    assert len(model.requests) <= 1


async def test_time_spent_paused_or_waiting_for_a_person_is_not_counted(model, client):
    first, second = Gate(Call("ask_user", question="Which month?")), Gate(refund("A"))
    model.on("task", first, second, echo)
    async with running(client, busy_app(), limits=Limits(max_seconds=1800)) as handle:
        await first.reached()
        await handle.pause()
        await an_hour_passes()
        await handle.resume()
        first.open()
        question = await asked(handle)
        await an_hour_passes()
        await handle.answer(question.id, "March")
        await second.reached()
        await an_hour_passes()
        second.open()
        assert re.search(r"3,[67]\d\d of [\d,]+ seconds", (await asked(handle)).prompt)


async def test_finish_answers_with_the_finished_work_and_makes_no_further_call(model, client):
    model.on("task", "three orders were late", task="a").on("task", next_order)
    tasks = plan("a", task("b", "a"), task("c", "b"))
    async with running(client, busy_app(), cached=False, plan=tasks, limits=Limits(max_model_calls=2)) as handle:
        await handle.answer((await asked(handle)).id, "finish")
        mission = await ended(handle)
    assert statuses(mission) == {"a": "completed", "b": "cancelled", "c": "cancelled"}
    assert "budget was spent" in mission.answer
    assert "three orders were late" in mission.answer
    assert [(each.kind, each.task) for each in mission.shortfalls] == [("budget_spent", None)]
    assert len(model.requests) == 2


@pytest.mark.parametrize(("calls", "held"), [(1, "plan"), (3, "evaluate"), (4, "aggregate")])
async def test_the_budget_also_holds_the_planner_the_evaluator_and_the_aggregator(model, client, calls, held):
    model.on("route", {"route": "mission"}).on("plan", plan(task("a", acceptance=["it is right"])))
    model.on("task", "result").on("aggregate", "the answer")
    async with running(client, cached=False, limits=Limits(max_model_calls=calls)) as handle:
        budget = await asked(handle)
        assert (len(model.requests), model.received(held)) == (calls, [])
        await handle.answer(budget.id, "more")
        await eventually(lambda: model.received(held))


async def test_a_goal_revision_does_not_get_round_a_spent_budget(model, client):
    model.on("task", next_order).on("plan", plan("march"))
    async with running(client, busy_app(), limits=Limits(max_model_calls=2)) as handle:
        budget = await asked(handle)
        await handle.revise_goal("only those from March")
        assert ((await at_rest(handle)).interactions, len(model.requests)) == ((budget,), 2)
        await handle.pause()
        await handle.answer(budget.id, "finish")
        with pytest.raises(Refused, match="finishing with what it has"):
            await handle.revise_goal("and April")
        await handle.resume()
        assert "No Task was finished" in (await ended(handle)).answer


async def test_a_budget_can_expire_to_finish_but_never_to_more(model, client):
    model.on("task", next_order)
    app = busy_app(oversight=Oversight(expiry={"budget": Expiry(seconds=0.1, default="finish")}))
    async with running(client, app, limits=Limits(max_model_calls=2)) as handle:
        assert "budget was spent" in (await ended(handle)).answer
    with pytest.raises(ValueError, match="no bound"):
        Oversight(expiry={"budget": Expiry(seconds=1, default="more")})


async def test_time_counts_while_one_task_waits_for_a_person_and_another_works(model, client):
    busy = Gate(refund("A"))
    model.on("task", Call("ask_user", question="Which month?"), task="a").on("task", busy, echo, task="b")
    async with running(client, busy_app(), plan=plan("a", "b"), limits=Limits(max_seconds=1800)) as handle:
        await asked(handle)
        await busy.reached()
        await an_hour_passes()
        busy.open()
        assert [each.kind for each in (await at_rest(handle)).interactions] == ["question", "budget"]
