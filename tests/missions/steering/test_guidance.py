import pytest
from harness import plan, task, until
from scenes import Bank, Gate, asked, echo, ended, logged, refund, running

from perdure import App, InvalidInput, Refused
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(17)

ADVICE = "leave order A alone"


def heeding(heard, otherwise):
    return lambda request: heard if ADVICE in request.text else otherwise


async def test_guidance_reaches_live_agents_later_agents_and_the_aggregator(model, client):
    gate = Gate(heeding("guided", "unguided"))
    model.on("task", gate).on("aggregate", heeding("guided", "unguided"))
    async with running(client, cached=False, plan=plan("a", "b", task("later", "a"))) as handle:
        await gate.reached(2)
        receipt = await handle.guide(ADVICE, by="u-7")
        gate.open()
        mission = await ended(handle)
    assert receipt.status == "applied"
    assert [*(each.result for each in mission.tasks), mission.answer] == ["guided"] * 4
    assert [each.attempts for each in mission.tasks] == [1, 1, 1]
    assert await logged(handle, "guidance.added") == [{"text": ADVICE, "task": None, "by": "u-7"}]


@pytest.mark.parametrize("target", ["a", "later"])
async def test_guidance_for_one_task_reaches_no_other(model, client, target):
    gate = Gate(heeding("guided", "unguided"))
    model.on("task", gate).on("aggregate", "the answer")
    async with running(client, cached=False, plan=plan("a", "b", task("later", "a"))) as handle:
        await gate.reached(2)
        await handle.guide(ADVICE, task=target)
        gate.open()
        mission = await ended(handle)
    assert [each.id for each in mission.tasks if each.result == "guided"] == [target]
    assert len(model.received("task", "b")) == 1


async def test_the_calls_of_a_reply_that_was_written_before_the_guidance_are_not_run(model, client):
    bank, gate = Bank(), Gate(heeding(refund("B"), refund("A")))
    model.on("task", gate, echo)
    async with running(client, App(tools=[bank.tool()]), cached=False) as handle:
        await gate.reached()
        await handle.guide(ADVICE)
        gate.open()
        await ended(handle)
    assert bank.orders == ["B"]
    assert model.received("task")[-1].text.count(ADVICE) == 1


@pytest.mark.parametrize("effect", ["once", "idempotent", "read"])
async def test_a_recorded_call_that_has_not_begun_is_not_run_and_the_agent_is_told(model, client, effect):
    bank, gate = Bank(), Gate()
    model.on("task", [refund("A"), refund("B")], echo)
    async with running(client, App(tools=[bank.tool(gate, effect=effect, max_concurrency=1)])) as handle:
        await gate.reached()
        await handle.guide(ADVICE)
        gate.open()
        mission = await ended(handle)
    assert len(bank.orders) == 1
    assert "receipt-1" in mission.answer
    assert "not run, because new guidance arrived" in mission.answer
    assert ADVICE in model.received("task")[-1].text


@pytest.mark.guarantee(22)
@pytest.mark.parametrize("effect", ["once", "idempotent"])
async def test_guidance_withdraws_an_open_approval_and_a_later_answer_is_refused(model, client, effect):
    bank = Bank()
    model.on("task", refund("A"), refund("B"), echo)
    async with running(client, App(tools=[bank.tool(effect=effect, approval=True)]), cached=False) as handle:
        stale = await asked(handle)
        await handle.guide(ADVICE)
        fresh = await asked(handle, besides=stale)
        with pytest.raises(Refused, match="no longer needs an answer"):
            await handle.answer(stale.id, "approve")
        await handle.answer(fresh.id, "approve")
        await ended(handle)
    assert bank.orders == ["B"]


async def test_guidance_for_one_task_leaves_the_approval_of_another_open(model, client):
    bank, gate = Bank(), Gate("result of b")
    model.on("task", refund("A"), echo, task="a").on("task", gate, task="b").on("aggregate", "the answer")
    async with running(client, App(tools=[bank.tool(approval=True)]), plan=plan("a", "b")) as handle:
        approval = await asked(handle)
        await handle.guide("keep it short", task="b")
        await handle.answer(approval.id, "approve")
        gate.open()
        await ended(handle)
    assert bank.orders == ["A"]


async def test_an_open_question_outlasts_guidance_and_the_agent_gets_both(model, client):
    model.on("task", Call("ask_user", question="Which month?"), echo)
    async with running(client, cached=False) as handle:
        question = await asked(handle)
        await handle.guide(ADVICE)
        await handle.answer(question.id, "March")
        assert (await ended(handle)).answer == "March"
    assert ADVICE in model.received("task")[-1].text


async def test_a_plan_that_was_written_before_the_guidance_is_not_run(model, client):
    gate = Gate(heeding(plan("fresh"), plan("stale")))
    model.on("route", {"route": "mission"}).on("plan", gate).on("task", "result").on("aggregate", "the answer")
    async with running(client, cached=False) as handle:
        await gate.reached()
        await handle.guide(ADVICE)
        gate.open()
        mission = await ended(handle)
    assert ([each.id for each in mission.tasks], mission.plan_version) == (["fresh"], 1)


async def test_a_result_under_evaluation_goes_back_to_its_agent(model, client):
    gate = Gate({"accepted": True})
    model.on("task", heeding("guided", "unguided")).on("evaluate", gate).on("aggregate", "the answer")
    async with running(client, cached=False, plan=plan(task("a", acceptance=["it is right"]))) as handle:
        await gate.reached()
        await handle.guide(ADVICE)
        gate.open()
        [done] = (await ended(handle)).tasks
    assert (done.result, done.attempts) == ("guided", 1)
    assert ADVICE in model.received("evaluate")[-1].text


async def test_an_answer_that_was_written_before_the_guidance_is_not_given(model, client):
    gate = Gate(heeding("guided", "unguided"))
    model.on("task", "result").on("aggregate", gate)
    async with running(client, cached=False, plan=plan("a")) as handle:
        await gate.reached()
        await handle.guide(ADVICE)
        gate.open()
        assert (await ended(handle)).answer == "guided"


async def test_guidance_after_a_direct_tasks_last_turn_still_shapes_the_answer(model, client):
    gate = Gate("unguided")
    model.on("task", gate).on("aggregate", heeding("guided", "unguided"))
    async with running(client) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        await logged(handle, "task.completed")
        await handle.guide(ADVICE)
        await handle.resume()
        assert (await ended(handle)).answer == "guided"


async def test_guidance_reaches_the_next_attempt(model, client):
    gate = Gate("result")
    model.on("task", gate).on("evaluate", {"accepted": False}, {"accepted": True}).on("aggregate", "the answer")
    async with running(client, plan=plan(task("a", acceptance=["it is right"]))) as handle:
        await gate.reached()
        await handle.guide(ADVICE, task="a")
        gate.open()
        await ended(handle)
    assert ADVICE in str(await handle.transcript("a", attempt=2))


@pytest.mark.guarantee(13)
async def test_guidance_that_cannot_apply_is_refused_to_its_sender_and_the_mission_goes_on(model, client):
    gate = Gate("result of b")
    model.on("task", "result of a", task="a").on("task", gate, task="b").on("aggregate", "the answer")
    async with running(client, plan=plan("a", "b")) as handle:
        await until(handle, lambda mission: mission.tasks and mission.tasks[0].status == "completed")
        with pytest.raises(Refused, match=r"no Task 'z'\. Its Tasks: a, b"):
            await handle.guide(ADVICE, task="z")
        with pytest.raises(Refused, match="'a' is completed"):
            await handle.guide(ADVICE, task="a")
        with pytest.raises(InvalidInput, match="empty"):
            await handle.guide("  ")
        gate.open()
        await ended(handle)
    assert not any(ADVICE in request.text for request in model.requests)
