import pytest
from harness import events, plan, statuses, until
from scenes import Bank, Gate, asked, at_rest, echo, ended, logged, refund, running, types

from perdure import App, Expiry, InvalidInput, Limits, Oversight
from perdure.testing import Call, Failure

ASK = Call("ask_user", question="Which month?")
REVIEWED = App(oversight=Oversight(approve_plans=True))


@pytest.fixture(autouse=True)
def answers(model):
    model.on("task", "result").on("aggregate", "the answer")


@pytest.mark.guarantee(24)
async def test_an_agent_asks_in_mid_task_and_the_answer_is_logged_before_its_next_turn(model, client):
    model.on("task", ASK, echo)
    async with running(client, cached=False) as handle:
        [question] = (await handle.wait()).interactions
        with pytest.raises(InvalidInput, match="empty"):
            await handle.answer(question.id, " ")
        await handle.answer(question.id, "deny: March", by="u-7")
        assert (await ended(handle)).answer == "deny: March"
    assert (question.kind, question.prompt, question.task) == ("question", "Which month?", "answer")
    assert (await types(handle, "interaction.answered", "tool.completed", "model.replied"))[-3:] == [
        "interaction.answered",
        "tool.completed",
        "model.replied",
    ]


async def test_a_question_expires_to_its_default(model, client):
    model.on("task", ASK, echo)
    app = App(oversight=Oversight(expiry={"question": Expiry(seconds=0.2, default="Use your judgement")}))
    async with running(client, app) as handle:
        assert (await ended(handle)).answer == "Use your judgement"


async def test_an_app_without_questions_offers_no_way_to_ask(model, client):
    model.on("task", ASK, echo)
    async with running(client, App(oversight=Oversight(questions=False))) as handle:
        assert "there is no tool 'ask_user'" in (await ended(handle)).answer
    assert "ask_user" not in model.received("task")[0].tools


async def test_a_waiting_task_frees_its_slot_and_needs_one_to_go_on(model, client):
    busy = Gate("result of b")
    model.on("task", ASK, echo, task="a").on("task", busy, task="b")
    async with running(client, cached=False, plan=plan("a", "b", "c"), limits=Limits(max_concurrency=1)) as handle:
        await busy.reached()
        working = await handle.status()
        assert (working.needs_attention, working.waiting_on, working.tasks[0].waiting) == (True, None, "person")
        await handle.answer(working.interactions[0].id, "March")
        assert [each.waiting for each in (await handle.status()).tasks] == ["slot", None, None]
        busy.open()
        await ended(handle)
    assert [request.task for request in model.received("task")] == ["a", "b", "a", "c"]


@pytest.mark.guarantee(23)
async def test_of_several_open_interactions_only_the_missions_own_is_named_as_blocking_it(model, client):
    model.on("task", ASK, echo, task="a").on("task", refund("A"), echo, task="b")
    app = App(tools=[Bank().tool(approval=True)], limits=Limits(max_model_calls=2))
    async with running(client, app, cached=False, plan=plan("a", "b")) as handle:
        waiting = await until(handle, lambda mission: mission.waiting_on and len(mission.interactions) == 2)
        assert (waiting.waiting_on.reason, waiting.waiting_on.interaction) == ("person", None)
        question, approval = sorted(waiting.interactions, key=lambda each: each.task)
        await handle.answer(question.id, "March")
        blocked = await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.interaction)
        kinds = {each.id: each.kind for each in blocked.interactions}
        assert kinds == {approval.id: "approval", blocked.waiting_on.interaction: "budget"}
        await handle.answer(blocked.waiting_on.interaction, "more")
        await logged(handle, "task.completed")
        freed = await at_rest(handle)
        assert (freed.interactions, freed.waiting_on.interaction) == ((approval,), None)


@pytest.mark.guarantee(23, 24)
async def test_no_task_starts_until_the_plan_is_approved(model, client):
    model.on("route", {"route": "mission"}).on("plan", plan("a", "b"))
    async with running(client, REVIEWED, cached=False) as handle:
        waiting = await handle.wait()
        [review] = waiting.interactions
        assert (review.kind, waiting.waiting_on.interaction) == ("plan", review.id)
        assert (statuses(waiting), model.received("task")) == ({"a": "pending", "b": "pending"}, [])
        await handle.answer(review.id, "approve")
        await ended(handle)
    assert (await types(handle, "interaction.answered", "task.started"))[0] == "interaction.answered"


async def test_a_plan_denied_with_a_reason_is_written_again_at_no_charge(model, client):
    model.on("plan", plan("better"))
    async with running(client, REVIEWED, plan=plan("a"), limits=Limits(max_plan_versions=1)) as handle:
        first = await asked(handle)
        await handle.answer(first.id, "deny: do not mail anyone")
        await handle.answer((await asked(handle, besides=first)).id, "approve")
        mission = await ended(handle)
    assert "do not mail anyone" in model.received("plan")[0].text
    assert statuses(mission) == {"a": "superseded", "better": "completed"}


async def test_a_plan_denied_without_a_reason_cancels_the_mission(model, client):
    async with running(client, REVIEWED, plan=plan("a")) as handle:
        await handle.answer((await asked(handle)).id, "deny")
        await ended(handle, "cancelled")
    assert model.requests == []


async def test_a_plan_that_is_revised_after_a_failure_needs_its_own_approval(model, client):
    model.on("task", Failure(400), task="a").on("plan", plan("other"))
    async with running(client, REVIEWED, plan=plan("a")) as handle:
        first = await asked(handle)
        await handle.answer(first.id, "approve")
        await asked(handle, besides=first)
        assert statuses(await at_rest(handle))["other"] == "pending"


@pytest.mark.guarantee(11)
async def test_a_plan_expires_to_a_denial_but_not_to_one_that_would_be_planned_again_for_ever(model, client):
    app = App(oversight=Oversight(approve_plans=True, expiry={"plan": Expiry(seconds=0.1, default="deny")}))
    async with running(client, app, plan=plan("a")) as handle:
        await ended(handle, "cancelled")
    assert await events(handle, "task.started") == []
    with pytest.raises(ValueError, match="no bound"):
        Oversight(expiry={"plan": Expiry(seconds=1, default="deny: nobody looked at it")})
