"""Hooks around Missions, agents, model calls and tool calls. The model is scripted."""

import pytest
from harness import events, eventually, plan, task
from scenes import Bank, Gate, asked, echo, ended, refund, running

from perdure import Agent, App, Hook, Limits, tool
from perdure.testing import Call

AROUND = ["mission", "agent", "model", "tool"]
ONCE = Limits(max_attempts=1, max_plan_versions=1)


def watching(log, around, name=""):
    async def after(result, error):
        log.append((f"/{around}{name}", result, error))

    return Hook(around, before=lambda: log.append((f"{around}{name}", None, None)), after=after)


def names(log):
    return " ".join(name for name, _, _ in log)


def no(result=None):
    raise PermissionError("not today")


@pytest.mark.parametrize("cached", [True, False])
async def test_hooks_nest_and_unwind_in_reverse_once_each_through_a_wait(model, client, cached):
    log, told = [], {}
    hooks = [watching(log, around) for around in AROUND] + [watching(log, "tool", "2"), watching(log, "mission", "2")]
    hooks += [Hook(around, before=lambda around=around, **facts: told.setdefault(around, facts)) for around in AROUND]
    model.on("task", refund("A-1"), echo)
    app = App(tools=[Bank().tool(approval=True)], hooks=hooks)
    async with running(client, app, user="u-7", cached=cached) as handle:
        await handle.answer((await asked(handle)).id, "approve")
        assert (await ended(handle)).answer == "receipt-1"

    assert names(log) == (
        "mission mission2 model /model "
        "agent model /model tool tool2 /tool2 /tool model /model /agent "
        "/mission2 /mission"
    )
    assert {(result, error) for _, result, error in log[-3:]} == {("receipt-1", None)}
    assert told["tool"]["arguments"] == {"order": "A-1", "cents": 100} and told["model"]["operation"] == "route"
    assert {facts["ctx"].user for facts in told.values()} == {"u-7"}
    assert len({facts["ctx"].idempotency_key for facts in told.values()}) == 4
    assert model.received("aggregate") == []


@pytest.mark.parametrize(("on_error", "warnings"), [("ignore", 0), ("warn", 12)])
async def test_a_hook_that_ignores_or_warns_changes_nothing(model, client, on_error, warnings):
    hooks = [Hook(around, before=no, after=no, on_error=on_error) for around in AROUND]
    model.on("task", refund("A-1"), echo)
    async with running(client, App(tools=[Bank().tool()], hooks=hooks)) as handle:
        assert (await ended(handle)).answer == "receipt-1"

    assert [event.data["error"] for event in await events(handle, "hook.failed")] == [
        "PermissionError: not today"
    ] * warnings


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("around", AROUND)
async def test_a_hook_that_fails_stops_what_it_is_around_and_the_others_unwind(model, client, around, side):
    bank, log = Bank(), []
    hooks = [watching(log, around, "1"), Hook(around, **{side: no}, on_error="fail"), watching(log, around, "3")]
    model.on("task", refund("A-1"), echo)
    async with running(client, App(tools=[bank.tool()], hooks=hooks, limits=ONCE)) as handle:
        mission = await handle.result()

    said = f"the hook no, {side} the {around}, failed: PermissionError: not today"
    refused = (around, side) == ("tool", "before")
    assert mission.status == ("completed" if refused else "failed")
    assert said in (mission.answer if refused else mission.error)
    assert names(log).replace(around, "") == ("1 /1" if side == "before" else "1 3 /3 /1")
    assert log[-1][1:] == (None, said)
    assert len(bank.runs) == (side == "after" and around != "model")
    assert mission.usage.model_calls == len(model.requests)


@pytest.mark.guarantee(19)
async def test_a_result_that_a_hook_refuses_never_reaches_the_model_and_its_effect_is_not_repeated(model, client):
    bank = Bank()
    model.on("task", refund("A-1"), echo)
    app = App(tools=[bank.tool()], hooks=[Hook("tool", after=no, on_error="fail")], limits=Limits(max_plan_versions=1))
    async with running(client, app) as handle:
        mission = await ended(handle, "failed")

    assert (mission.tasks[0].attempts, bank.orders) == (2, ["A-1"])
    assert not any("receipt-1" in request.text for request in model.requests)


@pytest.mark.guarantee(15)
async def test_a_cancel_unwinds_every_open_hook(model, client):
    log = []
    model.on("task", refund("A-1"))
    hooks = [watching(log, around) for around in ("mission", "agent", "tool")]
    async with running(client, App(tools=[Bank().tool(approval=True)], hooks=hooks)) as handle:
        await asked(handle)
        await handle.cancel()
        await eventually(lambda: len(log) == 6)

    assert [name for name, _, _ in log if "mission" not in name] == ["agent", "tool", "/tool", "/agent"]
    assert all(error and not result for _, result, error in log[3:])


async def test_a_hook_that_blocks_holds_up_no_other_mission_and_no_cancel(model, client):
    gate, peek = Gate(), tool(effect="read", quick=True, name="peek")(lambda: "seen")
    model.on("task", Call("peek"), echo)
    app = App("a", tools=[peek], hooks=[Hook("tool", before=lambda ctx: ctx.user == "slow" and gate.wait())])
    async with running(client, app, user="slow") as handle:
        await gate.reached()
        assert (await ended(await client.start("Peek", app=app))).answer == "seen"
        await handle.cancel()
        await ended(handle, "cancelled")


async def test_a_hook_that_outlives_its_time_out_has_failed(model, client):
    hook = Hook("mission", before=Gate().wait, on_error="fail", timeout=0.1)
    async with running(client, App(hooks=[hook])) as handle:
        assert "within 0.1 seconds" in (await ended(handle, "failed")).error

    assert model.requests == []


async def test_a_hook_that_refuses_the_choice_of_an_agent_is_not_taken_for_no_match(model, client):
    def before(operation):
        if operation == "select":
            no()

    agents = [Agent(name, keywords=["late"]) for name in ("billing", "shipping")]
    app = App(agents=agents, hooks=[Hook("model", before=before, on_error="fail")], limits=ONCE)
    async with running(client, app, plan=plan(task("a", instruction="Refund the late order"))) as handle:
        assert "not today" in (await ended(handle, "failed")).error
    assert model.received("task") == []
