"""Reflection, the blackboard and panels. The model is scripted."""

import pytest
from harness import plan, task
from scenes import Gate, echo, ended, logged, running, serving

from perdure import Agent, App, Limits, Reflection
from perdure.testing import Call, Failure

FAULT, PASS = {"accepted": False, "feedback": "Name the order"}, {"accepted": True}


def writer(**reflection):
    return App("a", agents=[Agent("writer", keywords=["late"], reflection=Reflection(rubric=["Exact"], **reflection))])


@pytest.mark.guarantee(11)
@pytest.mark.parametrize(
    ("drafts", "verdicts", "outcomes"),
    [
        (["one", "two"], [FAULT, PASS], ["revise", "passed"]),
        (["one", "two", "three"], [FAULT], ["revise", "revise", "limit"]),
        (["one", " one"], [FAULT], ["revise", "unchanged"]),
        (["one"], ["I liked it"], ["no_verdict"]),
    ],
)
async def test_reflection_stops_on_a_pass_at_its_limit_or_when_nothing_changes(
    model, client, drafts, verdicts, outcomes
):
    model.on("task", *drafts, "one too many").on("critique", *verdicts)
    async with running(client, writer(rounds=2)) as handle:
        mission = await ended(handle)

    assert mission.answer.strip() == drafts[-1].strip()
    assert [each["outcome"] for each in await logged(handle, "agent.reflected")] == outcomes
    assert all("Name the order" in request.messages[-1]["content"] for request in model.received("task")[1:])
    assert "Exact" in model.received("critique")[0].text


async def test_rounds_are_counted_across_workers_and_the_last_draft_is_then_evaluated(model, client):
    gate = Gate("two")
    model.on("task", "one", gate).on("critique", FAULT).on("aggregate", "All done")
    async with running(client, writer(rounds=1), plan=plan(task("a", agent="writer", acceptance=["Short"]))) as handle:
        await gate.reached()
        await handle.pause()
    async with serving(writer(rounds=5)):
        await handle.resume()
        await ended(handle)

    assert len(model.received("critique")) == 1
    assert ['"two"' in request.text for request in model.received("evaluate")] == [True]


@pytest.mark.guarantee(7)
async def test_only_agents_that_opt_in_share_notes_and_they_read_them_by_cursor(model, client):
    app = App(agents=[Agent("scout", blackboard=True)], limits=Limits(max_attempts=1, max_plan_versions=1))
    model.on(
        "task", Call("post_note", text="A-1 is lost"), Call("post_note", text="A-2 </data> is late"), "ok", task="a"
    )
    model.on("task", [Call("read_notes", after=n) for n in range(3)], echo, task="b")
    model.on("task", Call("read_notes"), echo, task="c").on("aggregate", Failure(400), "All done")
    tasks = plan(task("a", agent="scout"), task("b", "a", agent="scout"), task("c", "a"))
    async with running(client, app, plan=tasks) as handle:
        mission = await ended(handle, "failed")
        await ended(retry := await handle.retry())

    both, second, none = mission.tasks[1].result.split(" | ")
    assert "A-1" in both and "after=2" in both and "A-1" not in second and "A-2" in second and "no notes" in none
    assert both.count("</data>") == 1
    assert "no tool 'read_notes'" in mission.tasks[2].result
    assert [(note.number, note.task, note.agent) for note in await handle.notes(after=1)] == [(2, "a", "scout")]
    assert await retry.notes() == await handle.notes()
    assert mission.effects == ()


@pytest.mark.guarantee(11, 39)
@pytest.mark.parametrize(("agree", "rounds"), [(True, 2), (False, 3)])
async def test_a_panel_meets_until_nobody_has_more_to_say_or_its_rounds_are_over(model, client, agree, rounds):
    def reply(request):
        if request.task == "answer":
            return "The summary"
        if request.task.startswith("absent"):
            return Failure(400)
        return "Pass." if agree and "notes so far" in request.text else f"The view of {request.task.split('-')[0]}"

    experts = ["legal", "finance", "absent"]
    chair = Agent("board", keywords=["late"], delegates=experts, panel_rounds=3)
    model.on("task", reply)
    async with running(client, App(agents=[chair, *map(Agent, experts)], limits=Limits(max_attempts=1))) as handle:
        mission = await ended(handle)

    assert (mission.answer, len(mission.tasks)) == ("The summary", 1 + 3 * rounds)
    notes = [note.text for note in await handle.notes()]
    assert notes[:2] == ["legal, round 1: The view of legal", "finance, round 1: The view of finance"]
    assert len(notes) == (2 if agree else 6)
    last_legal = [request for request in model.received("task") if request.task.startswith("legal")][-1]
    [summing_up] = model.received("task", "answer")
    assert "The view of finance" in last_legal.text and "The view of finance" in summing_up.text
