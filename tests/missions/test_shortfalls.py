"""A Mission never passes off as done what was not. The model is scripted."""

import threading

import pytest
from coding import ONE_TRY, builder, building, look, put, sh, view
from harness import events, plan, statuses, task
from pydantic import BaseModel
from repos import repository
from scenes import REQUEST, Bank, asked, bare, echo, ended, refund, running, serving, take_first_turns_in_the_mission

from perdure import Agent, App, Decision, Leases, Limits, Shortfall, ToolError, Verdict, command_tool, tool
from perdure.domain.agents.claims import (
    REMINDER,
    REMINDER_AFTER_OTHER_WORK,
    WorkRecord,
    claim_of,
    may_remind,
    shortfall_of,
)
from perdure.domain.errors import Unvouched
from perdure.domain.missions.shortfalls import notice
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(62)

ACTION = {"route": "direct", "request": "change"}
CLAIM = "The order has been refunded."
LOOK_UP = Call("delivery")
GIVES_UP = "Not done: the bank is closed."


@tool(effect="read")
def delivery() -> str:
    """Whether the order has arrived."""
    return "delivered"


def kinds(mission):
    return [(each.kind, each.task) for each in mission.shortfalls]


@pytest.mark.parametrize(
    ("reply", "record", "reminded", "shortfall"),
    [
        (CLAIM, WorkRecord(changed=True), False, None),
        (CLAIM, WorkRecord(), True, "no_change"),
        (CLAIM, WorkRecord(denied=True), False, "no_change"),
        (CLAIM, WorkRecord(unconfirmed=True), False, "no_change"),
        ("Which order do you mean?", WorkRecord(), False, "no_change"),
        ("Please provide the order.", WorkRecord(), False, "no_change"),
        ("Refunded: https://example.com/receipt?id=1", WorkRecord(), True, "no_change"),
        ("No change needed: it was delivered.", WorkRecord(), False, None),
        ("No change needed: all is well.", WorkRecord(denied=True), False, "no_change"),
        ("No change needed: it is on time.", WorkRecord(uninformed=True), False, "no_change"),
        ("**No change needed:**", WorkRecord(), True, "no_change"),
        ("**Not done:** the bank is closed.", WorkRecord(), False, "gave_up"),
        ("NOT DONE: only one of two.", WorkRecord(changed=True), False, "gave_up"),
        ('"Not done:" the bank is closed.', None, False, "gave_up"),
        ('"Not done: two steps" is the translation.', None, False, None),
        ("```\nNot done: two steps\n```", None, False, None),
        ("> Not done: two steps", None, False, None),
        ("I need the order (which one?)", WorkRecord(), False, "no_change"),
        ("\u00bfCu\u00e1l de los pedidos", WorkRecord(), False, "no_change"),
        ("Not done yet, says the tracker.", None, False, None),
        ("The tracker says: not done: two steps.", None, False, None),
    ],
)
def test_what_follows_from_a_reply_and_the_record(reply, record, reminded, shortfall):
    claim = claim_of(reply, to_user=True)
    assert bool(record and may_remind(claim, record)) == reminded
    assert shortfall_of(claim, record, out_of_turns=False) == shortfall


def test_a_notice_of_many_shortfalls_is_short_and_counts_the_rest():
    lines = notice([Shortfall.of("failed", f"page-{number}") for number in range(1000)]).splitlines()
    assert (len(lines), lines[-1]) == (12, "- and 990 more") and "Task page-0" in lines[1]


@pytest.mark.parametrize("early", [False, True])
async def test_a_change_that_was_only_claimed_is_a_shortfall_after_one_reminder(model, client, monkeypatch, early):
    if early:
        take_first_turns_in_the_mission(monkeypatch)
    model.on("route", ACTION).on("task", CLAIM)
    async with running(client, App(f"claims-{early}", tools=[Bank().tool()])) as handle:
        mission = await ended(handle)
        result = await (await bare(handle)).result()
    assert (kinds(mission), mission.answer) == ([("no_change", "answer")], f"Nothing has been changed.\n\n{CLAIM}")
    assert [request.operation for request in model.requests] == ["route", "task", "task"]
    assert '"request" is' in model.requests[0].text and model.requests[-1].messages[-1]["content"] == REMINDER
    [last] = await events(handle, "mission.completed")
    assert last.data["shortfalls"] == [each.model_dump() for each in mission.shortfalls]
    assert result["shortfalls"] == [{"kind": "no_change", "task": "answer"}]
    [record] = await client.experience.agents(app=f"claims-{early}")
    assert (record.attempts, record.accepted, record.fell_short) == (1, 0, 1)


async def test_the_early_first_turn_is_used_for_a_request_that_asks_for_a_change(model, client, monkeypatch):
    monkeypatch.setenv("LLM_EARLY_TURN", "true")
    model.early_turns = True

    def route(_):
        sent.wait(30)
        return ACTION

    sent = threading.Event()
    model.on("route", route).on("task", lambda _: sent.set() or refund("A-1"), CLAIM)
    async with running(client, App(tools=[Bank().tool()])) as handle:
        assert not (await ended(handle)).shortfalls
    assert [request.early for request in model.received("task")] == [True, False]


@pytest.mark.parametrize(
    ("replies", "orders"),
    [
        ([CLAIM, refund("A-1"), CLAIM], ["A-1"]),
        ([LOOK_UP, "It was delivered.", "No change needed: it was delivered."], []),
    ],
)
async def test_a_reminded_agent_makes_the_change_or_says_that_none_is_needed(model, client, replies, orders):
    bank = Bank()
    model.on("route", ACTION).on("task", *replies)
    async with running(client, App(tools=[bank.tool(), delivery])) as handle:
        mission = await ended(handle)
    assert (mission.shortfalls, mission.answer, bank.orders) == ((), replies[-1], orders)


@pytest.mark.parametrize("verdict", [{"reason": "It is not refunded.", "change_needed": True}, "Who knows?"])
async def test_no_change_is_needed_only_if_a_judge_finds_that_in_the_record(model, client, verdict):
    model.on("route", ACTION).on("task", LOOK_UP, "No change needed: trust me.").on("evaluate", verdict)
    async with running(client, App(tools=[Bank().tool(), delivery])) as handle:
        mission = await ended(handle)
    judged = model.received("evaluate")[0].text
    assert kinds(mission) == [("no_change", "answer")] and mission.answer.startswith("Nothing has been changed.")
    assert "delivered" in judged and "trust me" not in judged and REQUEST in judged


async def test_an_agent_that_has_looked_at_nothing_cannot_know_that_no_change_is_needed(model, client):
    model.on("route", ACTION).on("task", CLAIM, "No change needed: it is on time.")
    async with running(client, App(tools=[Bank().tool()])) as handle:
        assert kinds(await ended(handle)) == [("no_change", "answer")]


@pytest.mark.parametrize("by", ["person", "policy", "free text"])
async def test_an_agent_whose_call_was_denied_is_not_told_to_try_again(model, client, by):
    model.on("route", ACTION).on("task", refund("A-1"), CLAIM).on("classify", {"kind": "guide"})
    policy = (lambda: Decision(action="deny")) if by == "policy" else None
    async with running(client, App(tools=[Bank().tool(approval=True)], policy=policy)) as handle:
        if by == "person":
            await handle.answer((await asked(handle)).id, "deny")
        elif by == "free text":
            await asked(handle)
            await handle.say("No")
        mission = await ended(handle)
    assert (kinds(mission), len(model.received("task"))) == ([("no_change", "answer")], 2)


async def test_a_call_that_failed_is_no_change(model, client):
    model.on("route", ACTION).on("task", refund("A-1"), CLAIM)
    async with running(client, App(tools=[Bank().tool(ToolError("no such order"))])) as handle:
        assert kinds(await ended(handle)) == [("no_change", "answer")]


async def test_a_call_that_may_have_acted_before_it_failed_brings_no_reminder(model, client):
    model.on("route", ACTION).on("task", refund("A-1"), CLAIM)
    async with running(client, App(tools=[Bank().tool(Unvouched("internal error"))])) as handle:
        mission = await ended(handle)
    assert mission.answer.startswith("No change is confirmed.") and len(model.received("task")) == 2


async def test_no_change_is_needed_still_when_the_reply_is_rewritten_for_an_output_type(model, client):
    class Refund(BaseModel):
        cents: int

    model.on("route", ACTION).on("task", LOOK_UP, {"cents": 0}, "No change needed: it was delivered.", {"cents": 0})
    async with running(client, App(tools=[Bank().tool(), delivery], output=Refund)) as handle:
        mission = await ended(handle)
    assert (mission.shortfalls, len(model.received("task"))) == ((), 4) and mission.output


async def test_trying_again_after_a_shortfall_repeats_no_effect(model, client):
    bank = Bank()
    chat = client.conversation("chat", app=(app := App(tools=[bank.tool(effect="idempotent")])))
    async with serving(app):
        model.on("route", ACTION).on("task", refund("A-1"), "Not done: I could not tell the customer.")
        await ended((await chat.send("Refund A-1 and tell the customer")).handle)
        model.on("task", CLAIM, refund("A-1"), CLAIM)
        await ended((await chat.send("Try again")).handle)
    assert bank.keys == [bank.keys[0]] * 2
    assert model.received("task")[-2].messages[-1]["content"] == REMINDER_AFTER_OTHER_WORK


@pytest.mark.parametrize(("replies", "short"), [([CLAIM], [("no_change", None)]), ([refund("A-1"), CLAIM], [])])
async def test_a_change_that_the_plan_gave_to_no_task_is_still_looked_for(model, client, replies, short):
    model.on("route", ACTION | {"route": "mission"}).on("plan", plan("pay")).on("task", *replies).on("aggregate", CLAIM)
    async with running(client, App(tools=[Bank().tool()])) as handle:
        mission = await ended(handle)
        assert kinds(mission) == kinds(await ended(await handle.fork("pay"))) == short
    assert mission.answer.startswith("No change is confirmed.") == bool(short)


async def test_a_new_plan_that_only_explains_a_failed_change_is_no_plain_success(model, client):
    model.on("task", "The bank is closed").on("task", GIVES_UP, task="pay")
    model.on("plan", plan("explain")).on("aggregate", "The bank is closed")
    async with running(client, plan=plan(task("pay", changes=True), task("ship", "pay"))) as handle:
        assert kinds(await ended(handle)) == [("no_change", None)]


async def test_the_changes_of_a_delegate_and_of_an_earlier_attempt_count(model, client):
    bank = Bank()
    model.on("task", refund("B-2"), CLAIM).on("aggregate", "Done")
    model.on("task", Call("delegate", agent="clerk", instruction="Refund B-2"), CLAIM, task="handed")
    model.on("task", lambda request: CLAIM if "Say more" in request.text else refund("A-1"), CLAIM, task="again")
    model.on("evaluate", {"accepted": False, "feedback": "Say more"}, {"accepted": True})
    app = App(tools=[bank.tool()], agents=[Agent("desk", delegates=["clerk"]), Agent("clerk")])
    tasks = plan(
        task("handed", agent="desk", changes=True),
        task("again", "handed", agent="clerk", changes=True, acceptance=["It is refunded"]),
    )
    async with running(client, app, plan=tasks) as handle:
        mission = await ended(handle)
    assert (mission.shortfalls, bank.orders, view(mission, "again").attempts) == ((), ["B-2", "A-1"], 2)
    assert not await events(handle, "agent.warned")


async def test_a_file_written_as_it_was_or_saved_as_an_artifact_is_no_change(model, client, tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "a.ini").write_text("timeout = 30\n")
    model.on("task", look("a.ini"), put("a.ini", "timeout = 30\n"), "Changed", task="same").on("aggregate", "Done")
    model.on("task", Call("save_artifact", name="a.ini", content="timeout = 60\n"), "Changed", task="artifact")
    model.on("task", put("b.ini"), "Changed", task="real")
    tasks = [task(id, changes=True) for id in ("same", "artifact", "real")]
    async with building(client, builder(), folder, *tasks) as handle:
        assert kinds(await ended(handle)) == [("no_change", "same"), ("no_change", "artifact")]


async def test_an_agent_that_gives_up_need_not_invent_a_typed_result(model, client):
    class Receipt(BaseModel):
        cents: int

    model.on("task", GIVES_UP)
    async with running(client, App(output=Receipt)) as handle:
        mission = await ended(handle)
    assert (kinds(mission), mission.answer, mission.output) == ([("gave_up", "answer")], GIVES_UP, None)
    assert '"Not done:"' in model.received("task")[0].text and '"request" is' not in model.requests[0].text


async def test_an_agent_is_told_how_to_give_up_after_its_first_failed_call(model, client):
    model.on("task", Call("no_such_tool"), Call("nor_this"), GIVES_UP)
    async with running(client, App()) as handle:
        assert kinds(await ended(handle)) == [("gave_up", "answer")]
    assert [request.text.count('"Not done:"') for request in model.received("task")] == [0, 1, 1]


async def test_the_aggregator_is_told_and_a_fork_keeps_the_shortfall_of_a_task_that_it_keeps(model, client):
    tasks = plan(task("pay", changes=True, acceptance=["It is paid"]), task("tell", changes=False))
    model.on("route", {"route": "mission"}).on("plan", tasks).on("aggregate", "Partly done")
    model.on("task", "Paid", task="pay").on("task", "Told", task="tell")
    async with running(client, App(tools=[Bank().tool()])) as handle:
        mission = await ended(handle)
        forked = await ended(await handle.fork("tell"))
    assert kinds(mission) == kinds(forked) == [("no_change", "pay")]
    assert '"changes"' in model.received("plan")[0].text and not model.received("evaluate")
    assert mission.shortfalls[0].detail in model.received("aggregate")[0].text


async def test_the_task_that_stands_in_for_an_unusable_plan_is_checked_too(model, client):
    model.on("route", ACTION | {"route": "mission"}).on("plan", "No idea").on("task", CLAIM).on("aggregate", "Done")
    async with running(client, App(tools=[Bank().tool()])) as handle:
        assert kinds(await ended(handle)) == [("no_change", "goal")]


async def test_a_delegate_that_gives_up_fails_its_callers_call(model, client):
    model.on("task", GIVES_UP).on("aggregate", "Done")
    model.on("task", Call("delegate", agent="clerk", instruction="Refund B-2"), echo, task="pay")
    app = App(agents=[Agent("desk", delegates=["clerk"]), Agent("clerk")])
    async with running(client, app, plan=plan(task("pay", agent="desk"))) as handle:
        assert view(await ended(handle), "pay").result == f"Error: the agent failed: {GIVES_UP}"


async def test_nothing_builds_on_a_task_that_was_not_done(model, client):
    model.on("task", GIVES_UP)
    async with running(client, plan=plan("pay", task("ship", "pay")), limits=Limits(max_plan_versions=1)) as handle:
        mission = await ended(handle, "failed")
    assert statuses(mission) == {"pay": "failed", "ship": "blocked"}
    assert "the bank is closed" in mission.error and len(model.requests) == 1


async def test_giving_up_does_not_get_a_result_past_an_apps_own_evaluator(model, client):
    model.on("task", GIVES_UP)
    app = App(evaluator=lambda ctx, task, result: Verdict(accepted=False, feedback="No excuses"), limits=ONE_TRY)
    async with running(client, app, plan=plan("pay")) as handle:
        assert "No excuses" in (await ended(handle, "failed")).error


async def test_with_leases_the_diff_decides_and_integrated_work_keeps_its_shortfall(model, client, tmp_path):
    model.on("task", sh("cat a.txt"), "Fixed", task="looks").on("aggregate", "Done")
    model.on("task", sh("echo new > made.txt"), "Fixed", task="writes")
    model.on("task", put("half.txt"), "Not done: only half of it.", task="half")
    app = builder(tools=[command_tool(approval=False)], leases=Leases())
    tasks = [task(id, changes=True) for id in ("looks", "writes", "half")]
    async with building(client, app, repository(tmp_path / "repo"), *tasks) as handle:
        mission = await ended(handle)
    assert kinds(mission) == [("no_change", "looks"), ("gave_up", "half")]
    assert view(mission, "looks").result.startswith("No change is confirmed.")
