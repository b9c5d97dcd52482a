"""An agent that is ordinary async Python. The model is scripted."""

import asyncio
import itertools
import sys
from contextlib import suppress

import pytest
from harness import events, eventually, plan, task, until
from pydantic import BaseModel, SecretStr, ValidationError
from scenes import Bank, Gate, asked, at_rest, ended, logged, running, serving

from perdure import Agent, App, Limits, NotFound, ToolError, tool
from perdure.testing import Failure

ONCE = Limits(max_attempts=1, max_plan_versions=1)


def app_of(executor, *tools, limits=ONCE, **agent):
    clerk = Agent("clerk", keywords=["orders"], instructions="Be exact.", executor=executor, **agent)
    return App("shop", tools=tools, agents=[clerk], limits=limits)


class Total(BaseModel):
    cents: int


async def test_an_executor_gets_its_task_and_reaches_the_model_tools_and_artifacts(model, client):
    bank, seen = Bank(), {}

    async def clerk(ctx):
        seen.update(id=ctx.task.id, inputs=ctx.inputs, user=ctx.user, brief=ctx.brief)
        with pytest.raises(ValidationError):
            ctx.task.instruction = "Do something else"
        with pytest.raises(ToolError, match="order: Field required"):
            await ctx.call("refund")
        with pytest.raises(NotFound):
            await ctx.read_artifact("nothing.txt")
        total = await ctx.ask_for(Total, "How much?")
        await ctx.save_artifact("receipt.txt", await ctx.call("refund", order="A-1", cents=total.cents))
        return total

    model.on("task", "A-1 is late", task="find").on("task", {"cents": 250}).on("aggregate", "All done")
    tasks = plan("find", task("pay", "find", agent="clerk", acceptance=["It is paid"]))
    async with running(client, app_of(clerk, bank.tool(), output=Total), plan=tasks, user="u-7") as handle:
        mission = await ended(handle)

    assert "A-1 is late" in seen.pop("brief")
    assert seen == {"id": "pay", "inputs": {"find": "A-1 is late"}, "user": "u-7"}
    assert (mission.tasks[1].result, mission.effects[0].arguments["cents"]) == ('{"cents":250}', 250)
    assert await handle.read_artifact("receipt.txt") == b"receipt-1"
    assert "Be exact." in model.received("task", "pay")[0].text
    assert "refund" in model.received("evaluate")[0].text


@pytest.mark.guarantee(19, 29)
async def test_after_a_wait_on_another_worker_it_gets_every_call_back_whatever_it_catches(model, client):
    bank, numbers, starts = Bank(), itertools.count(), []

    async def clerk(ctx):
        starts.append(await ctx.remember("number", lambda: next(numbers)))
        await ctx.save_artifact("log", "a")
        await ctx.save_artifact("log", await ctx.read_artifact("log") + b"b")
        drafts = [await ctx.ask("Draft it"), await ctx.ask("Draft it")]
        try:
            paid = await asyncio.gather(*(ctx.call("refund", order=o) for o in "AAB"), return_exceptions=True)
        except Exception:
            return "swallowed"
        return f"{drafts} {sorted(paid)}"

    app = app_of(clerk, bank.tool(approval=True))
    model.on("task", "one", "two")
    async with running(client, app) as handle:
        approvals = await asked(handle, 3)
        await handle.answer(approvals[0].id, "approve")
        await eventually(lambda: bank.runs)
        await at_rest(handle)
    async with serving(app):
        for approval in approvals[1:]:
            await handle.answer(approval.id, "approve")
        mission = await ended(handle)

    assert mission.answer == "['one', 'two'] ['receipt-1', 'receipt-2', 'receipt-3']"
    assert (sorted(bank.orders), len(model.received("task"))) == (["A", "A", "B"], 2)
    assert len(starts) >= 3 and set(starts) == {0}
    assert await handle.read_artifact("log") == b"ab"
    assert len(await logged(handle, "artifact.saved")) == 2


async def test_one_branch_goes_on_while_another_waits_for_a_person(model, client):
    bank = Bank()

    async def clerk(ctx):
        async def pay_all():
            return [await ctx.call("refund", order=order) for order in "ABC"]

        return await asyncio.gather(ctx.call("ask_user", question="Well?"), pay_all())

    async with running(client, app_of(clerk, bank.tool())) as handle:
        question = await asked(handle)
        await eventually(lambda: bank.orders == ["A", "B", "C"])
        await handle.answer(question.id, "Yes")
        assert (await ended(handle)).answer == '["Yes",["receipt-1","receipt-2","receipt-3"]]'


@pytest.mark.guarantee(19)
@pytest.mark.parametrize("keyed", [True, False])
async def test_an_executor_that_strays_on_its_next_start_does_not_repeat_an_effect(model, client, keyed):
    bank, starts = Bank(), []

    async def clerk(ctx):
        starts.append(None)
        receipt = await ctx.call("refund", order="A-1", cents=min(len(starts), 2))
        return f"{receipt} {await ctx.call('ask_user', question='Done?')}"

    async with running(client, app_of(clerk, bank.tool(**{"key": lambda order: order} if keyed else {}))) as handle:
        question = await asked(handle)
        await handle.answer(question.id, "yes")
        assert "already ran refund" in (await asked(handle, besides=question)).prompt

    assert bank.runs == [("A-1", 1)]


@pytest.mark.guarantee(11)
async def test_an_executor_that_asks_for_something_new_at_every_start_is_stopped(model, client):
    bank, cents = Bank(), itertools.count()

    async def clerk(ctx):
        return await ctx.call("refund", order="A-1", cents=next(cents))

    async with running(client, app_of(clerk, bank.tool(approval=True))) as handle:
        while not (mission := await handle.wait()).ended_at:
            await handle.answer(mission.interactions[0].id, "approve")

    assert ("ctx.remember" in mission.error, bank.runs) == (True, [])


@pytest.mark.guarantee(15)
@pytest.mark.parametrize("where", ["its own code", "a model call"])
async def test_a_cancel_stops_it_and_it_can_call_nothing_afterwards(model, client, where):
    bank, gate, steps = Bank(), Gate("late"), []

    async def clerk(ctx):
        steps.append("began")
        with suppress(asyncio.CancelledError):
            await (ctx.ask("Think") if where == "a model call" else asyncio.Event().wait())
        try:
            return await ctx.call("refund", order="A-1")
        finally:
            steps.append("stopped")

    model.on("task", gate)
    async with running(client, app_of(clerk, bank.tool())) as handle:
        await eventually(lambda: steps if where == "its own code" else gate.arrivals)
        await handle.cancel()
        await eventually(lambda: "stopped" in steps and all(request.abandoned for request in gate.arrivals))

    assert (steps, bank.runs) == (["began", "stopped"], [])


@pytest.mark.guarantee(14, 17)
async def test_a_pause_holds_its_next_call_and_guidance_starts_it_again(model, client):
    bank, gate = Bank(), Gate(lambda request: "B-2" if "Only B-2" in request.text else "A-1")

    async def clerk(ctx):
        return await ctx.call("refund", order=await ctx.ask("Which order?"))

    model.on("task", gate)
    async with running(client, app_of(clerk, bank.tool())) as handle:
        await gate.reached()
        await handle.pause()
        gate.open()
        await at_rest(handle)
        assert bank.runs == []
        await handle.guide("Only B-2")
        await handle.resume()
        mission = await ended(handle)

    assert (bank.orders, mission.tasks[0].attempts) == (["B-2"], 1)


async def test_an_outage_of_the_model_is_waited_out_and_never_reaches_the_executor(model, client):
    async def clerk(ctx):
        try:
            return await ctx.ask("Well?")
        except Exception:
            return "it saw the outage"

    model.on("task", lambda _: Failure(503) if len(model.received("task")) < 3 else "fine")
    async with running(client, app_of(clerk)) as handle:
        assert (await ended(handle)).answer == "fine"


async def endless(ctx):
    while True:
        await ctx.ask("Again")


async def broken(ctx):
    raise KeyError("cents")


async def silent(ctx):
    pass


@pytest.mark.guarantee(11)
@pytest.mark.parametrize(
    ("executor", "said"), [(endless, "max_turns is 3"), (broken, "KeyError: 'cents'"), (silent, "returned None")]
)
async def test_an_executor_that_goes_wrong_fails_its_attempt(model, client, executor, said):
    model.on("task", "more")
    async with running(client, app_of(executor, limits=ONCE.model_copy(update={"max_turns": 3}))) as handle:
        assert said in (await ended(handle, "failed")).error


@pytest.mark.guarantee(35)
async def test_a_named_executor_is_imported_on_first_use_and_the_task_waits_until_it_can_be(
    model, client, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lazy_clerk.py").write_text("import a_missing_package")
    model.on("task", "no clerk was needed")
    async with serving(app := app_of("lazy_clerk:run")):
        assert (await ended(await client.start("Say hello", app=app))).answer == "no clerk was needed"
        handle = await client.start("Count the orders", app=app)
        waiting = (await until(handle, lambda now: now.waiting_on and now.waiting_on.reason == "release")).waiting_on
        (tmp_path / "lazy_clerk.py").write_text("async def run(ctx):\n    return 'counted'")
        mission = await ended(handle)
    del sys.modules["lazy_clerk"]

    assert (waiting.reason, "a_missing_package" in waiting.detail) == ("release", True)
    assert (mission.answer, mission.tasks[0].attempts) == ("counted", 1)


@pytest.mark.guarantee(19)
@pytest.mark.parametrize("cents", [100, 200])
async def test_a_once_call_that_an_executor_gave_up_on_is_not_made_again(model, client, cents):
    bank, gate = Bank(), Gate()

    async def clerk(ctx):
        first = asyncio.create_task(ctx.call("refund", order="A-1", cents=100))
        await gate.reached()
        first.cancel()
        await asyncio.wait([first])
        gate.open()
        return await ctx.call("refund", order="A-1", cents=cents)

    async with running(client, app_of(clerk, bank.tool(gate, key=lambda order: order))) as handle:
        if cents == 100:
            assert (await ended(handle)).answer == "receipt-1"
        else:
            assert "already ran refund" in (await asked(handle)).prompt
    assert bank.orders == ["A-1"]


@pytest.mark.guarantee(31)
async def test_a_secret_argument_reaches_its_tool_and_a_configured_one_is_refused(model, client, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", key := "configured-0123456789")
    monkeypatch.setenv("PERDURE_SECRETS", "SHOP_KEY")
    got = []

    @tool(effect="once")
    def log_in(password: SecretStr) -> None:
        got.append(password.get_secret_value())

    async def clerk(ctx):
        await ctx.call(log_in, password=SecretStr("correct horse"))
        with pytest.raises(ToolError, match="a configured secret cannot be an argument"):
            await ctx.call(log_in, password=key)
        return "in"

    async with running(client, app_of(clerk, log_in)) as handle:
        await ended(handle)
    assert got == ["correct horse"] and "correct horse" not in str(await events(handle))


@pytest.mark.parametrize("effect", ["read", "once"])
async def test_an_executor_gets_the_whole_of_a_result_that_a_model_would_get_as_a_preview(model, client, effect):
    @tool(effect=effect)
    def export() -> str:
        return "a row\n" * 200_000

    async def count(ctx):
        return str(len((await ctx.call(export)).splitlines()))

    app = App(agents=[Agent("clerk", keywords=["late orders"], tools=[export], executor=count)])
    async with running(client, app) as handle:
        assert (await ended(handle)).answer == "200000"
