"""The classifier is scripted here: these tests show what follows from its verdict, not how well a model judges."""

import pytest
from harness import events, eventually, plan
from scenes import REQUEST, Bank, Gate, asked, echo, ended, logged, refund, running, types

from perdure import App, Limits, Oversight
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(18)


async def test_the_models_reading_decides_and_not_a_keyword(model, client):
    gate = Gate("never")
    model.on("task", gate).on("classify", {"kind": "guide"}, {"kind": "cancel"})
    async with running(client, cached=False) as handle:
        await gate.reached()
        guidance = await handle.say("stop using tables")
        assert (guidance.kind, (await handle.status()).status) == ("guide", "running")
        cancel = await handle.say("never mind, forget it", by="u-7")
        await ended(handle, "cancelled")
    assert (cancel.kind, cancel.status) == ("cancel", "applied")
    assert [data["kind"] for data in await logged(handle, "message.classified")] == ["guide", "cancel"]
    assert await logged(handle, "mission.cancelled") == [{"by": "u-7"}]
    first = model.received("classify")[0].messages[-1]["content"]
    assert "stop using tables" in first
    assert REQUEST in first


async def test_free_text_pauses_and_a_paused_mission_still_understands_resume(model, client):
    gate = Gate("the answer")
    model.on("task", gate).on("classify", {"kind": "pause"}, {"kind": "resume"})
    async with running(client, cached=False) as handle:
        await handle.say("hold on a moment")
        assert (await handle.status()).status == "paused"
        gate.open()
        await handle.say("carry on")
        await ended(handle)


async def test_free_text_revises_the_goal(model, client):
    gate = Gate("result")
    model.on("task", gate).on("classify", {"kind": "revise_goal"})
    model.on("plan", plan("march")).on("aggregate", "the answer")
    async with running(client, cached=False) as handle:
        await gate.reached()
        receipt = await handle.say("only those from March")
        gate.open()
        mission = await ended(handle)
    assert (receipt.kind, mission.plan_version) == ("revise_goal", 2)
    assert mission.goal == f"{REQUEST}\n\nAmended: only those from March"


async def test_free_text_guides_the_task_that_it_is_about_or_else_all(model, client):
    gate = Gate("never")
    model.on("task", gate).on("classify", {"kind": "guide", "task": "b"}, {"kind": "guide", "task": "made-up"})
    async with running(client, plan=plan("a", "b")) as handle:
        await handle.say("b should be brief")
        await handle.say("the other should be too")
        assert [data["task"] for data in await logged(handle, "guidance.added")] == ["b", None]


async def test_a_status_question_is_answered_and_disturbs_nothing(model, client):
    gate = Gate("result of b")
    model.on("task", "result of a", task="a").on("task", gate, task="b")
    model.on("classify", {"kind": "status"}).on("aggregate", "the answer")
    async with running(client, plan=plan("a", "b")) as handle:
        await logged(handle, "task.completed")
        await gate.reached()
        receipt = await handle.say("how far along are you?")
        gate.open()
        await ended(handle)
    assert receipt.kind == "status"
    assert "1 of 2 Tasks complete" in receipt.detail
    assert len(model.received("task", "b")) == 1


@pytest.mark.parametrize("asker", ["router", "agent"])
async def test_free_text_answers_the_open_question(model, client, asker):
    model.on("classify", {"kind": "answer"}).on("task", Call("ask_user", question="Which month?"), "the answer")
    if asker == "router":
        model.on("route", {"route": "clarify", "questions": ["Which month?"]}, {"route": "direct"})
        model.on("task", "the answer")
    async with running(client, cached=False) as handle:
        await asked(handle)
        receipt = await handle.say("March, please")
        await ended(handle)
    assert (receipt.kind, receipt.status) == ("answer", "applied")
    assert "Which month?" in model.received("classify")[0].text
    assert "March, please" in model.received("task")[-1].text


async def test_with_two_questions_open_free_text_answers_only_the_one_that_is_named(model, client):
    model.on("task", lambda request: Call("ask_user", question=f"For {request.task}?"), echo)
    async with running(client, plan=plan("a", "b")) as handle:
        first, second = await asked(handle, 2)
        model.on("classify", {"kind": "answer"}, {"kind": "answer", "interaction": second.id})
        kinds = [(await handle.say("one of them")).kind, (await handle.say("March")).kind]
        [done] = await logged(handle, "task.completed")
        assert (await handle.status()).interactions == (first,)
    assert (kinds, done["task"], done["result"]) == (["guide", "answer"], second.task, "March")


async def test_free_text_from_somebody_who_may_not_answer_does_not(model, client):
    app = App(oversight=Oversight(answerers={"question": ["finance"]}))
    model.on("classify", {"kind": "answer"}).on("task", Call("ask_user", question="Which month?"), echo)
    async with running(client, app) as handle:
        await asked(handle)
        receipt = await handle.say("April", by="u-7")
        await handle.say("March", by="finance")
        assert (await ended(handle)).answer == "March"
    assert receipt.status == "rejected"
    assert "may not answer" in receipt.detail


@pytest.mark.parametrize(
    "verdict",
    [{"kind": "cancel", "confidence": 0.4}, {"kind": "destroy"}, "cancel", "", Failure(400), Failure(503)],
    ids=["doubt", "unknown-kind", "prose", "empty", "refused", "down"],
)
async def test_text_whose_meaning_is_not_certain_is_guidance(model, client, verdict):
    gate = Gate("the answer")
    model.on("task", gate).on("classify", verdict)
    async with running(client) as handle:
        await gate.reached()
        receipt = await handle.say("cancel that last bit")
        gate.open()
        await ended(handle)
    assert (receipt.kind, receipt.status) == ("guide", "applied")
    assert "cancel that last bit" in model.received("task")[-1].text


@pytest.mark.guarantee(22)
@pytest.mark.parametrize("kind", ["approval", "unknown_effect", "plan", "budget"])
async def test_free_text_never_approves_or_settles_anything(model, client, kind):
    bank = Bank()
    app = App(
        tools=[bank.tool(OSError("lost"), approval=kind == "approval")],
        oversight=Oversight(approve_plans=kind == "plan"),
        limits=Limits(max_model_calls=1 if kind == "budget" else None),
    )
    model.on("task", refund("A"))
    async with running(client, app, plan=plan("a") if kind == "plan" else None) as handle:
        interaction = await asked(handle)
        model.on("classify", {"kind": "answer", "interaction": interaction.id})
        receipt = await handle.say(interaction.options[0])
        assert (await asked(handle)).kind == kind
    assert (receipt.kind, await events(handle, "interaction.answered")) == ("guide", [])
    assert bank.orders == (["A"] if kind == "unknown_effect" else [])


async def follow_up_of(client, handle, number=1):
    return client.handle((await logged(handle, "follow_up.started", number))[number - 1]["mission"])


@pytest.mark.parametrize("end", ["completed", "cancelled", "failed"])
async def test_a_follow_up_goal_starts_once_the_mission_ends_and_sees_its_turns(model, client, end):
    gate = Gate(Failure(400) if end == "failed" else "three orders were late")
    model.on("task", lambda request: "mailed" if "Then mail them" in request.text else gate(request))
    model.on("classify", {"kind": "follow_up"})
    limits = Limits(max_attempts=1, max_plan_versions=1)
    async with running(client, cached=False, user="u-7", limits=limits) as handle:
        await gate.reached()
        receipt = await handle.say("Then mail them")
        assert len(await client.list()) == 1
        await handle.cancel() if end == "cancelled" else gate.open()
        first = await ended(handle, end)
        second = await ended(await follow_up_of(client, handle))
    assert (receipt.kind, second.goal, second.answer, second.user) == ("follow_up", "Then mail them", "mailed", "u-7")
    assert (second.conversation, second.origin.mission) == (first.conversation, first.id)
    assert (first.answer or REQUEST) in model.received("task")[-1].text


@pytest.mark.guarantee(12)
async def test_several_follow_up_goals_run_one_after_another_in_order(model, client):
    gate = Gate("done")
    model.on("task", gate).on("classify", {"kind": "follow_up"})
    async with running(client, conversation="chat") as handle:
        for goal in ("second", "third", "fourth"):
            await handle.say(goal)
        gate.open()
        await eventually(lambda: len(model.received("task")) == 4)
        missions = [await ended(client.handle(each.id)) for each in await client.list(conversation="chat")]
    assert [mission.goal for mission in missions] == ["fourth", "third", "second", REQUEST]


@pytest.mark.guarantee(12)
async def test_follow_up_goals_that_come_after_the_end_start_once_each(model, client):
    model.on("task", "done").on("classify", {"kind": "follow_up"})
    async with running(client, cached=False) as handle:
        await ended(handle)
        for number, goal in enumerate(("second", "third"), 1):
            assert (await handle.say(goal)).status == "applied"
            assert (await ended(await follow_up_of(client, handle, number))).goal == goal
    assert len(await client.list()) == 3
    assert await types(handle, "mission.started", "mission.completed") == ["mission.started", "mission.completed"]
