"""A `once` call whose outcome is in doubt."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from harness import database, events, eventually, plan, statuses, task, until, worker
from scenes import Bank, Gate, asked, asked_past_deadline, at_rest, echo, ended, logged, refund, running

from perdure import App, Expiry, Limits, Oversight, Refused, ToolError, tool
from perdure.activities.effects.ledger import OnceCall

pytestmark = pytest.mark.guarantee(19)

LOST = OSError("the line dropped")
# Long enough for a loaded machine to get from the intent to the call.
TIMEOUT = 2
# Long enough for one to ask and be answered before the deadline.
EARLY_TIMEOUT = 10


@pytest.fixture(autouse=True)
def one_refund(model):
    model.on("task", refund("A"), echo).on("aggregate", "the answer")


def ledger(mission):
    return [effect.status for effect in mission.effects]


async def test_the_intent_is_committed_before_the_call_and_the_outcome_after(client):
    gate = Gate()
    async with running(client, App(tools=[Bank().tool(gate)])) as handle:
        await gate.reached()
        assert ledger(await handle.status()) == ["started"]
        gate.open()
        [effect] = (await ended(handle)).effects
    assert (effect.task, effect.tool, effect.arguments) == ("answer", "refund", {"order": "A", "cents": 100})
    assert (effect.status, effect.result) == ("happened", "receipt-1")


@pytest.mark.guarantee(20)
@pytest.mark.parametrize("error", [LOST, TimeoutError("the line dropped"), SystemExit("the line dropped")], ids=repr)
async def test_an_exception_asks_a_person_and_happened_carries_on_without_a_second_call(client, error):
    bank = Bank()
    async with running(client, App(tools=[bank.tool(error, retries=5)]), cached=False) as handle:
        waiting = await handle.wait()
        [doubt] = waiting.interactions
        await handle.answer(doubt.id, "happened: it is receipt 77", by="finance")
        mission = await ended(handle)
    assert (doubt.kind, doubt.options, doubt.tool) == ("unknown_effect", ("happened", "not-happened"), "refund")
    assert "the line dropped" in doubt.prompt
    assert bank.keys[0] in doubt.prompt
    assert (waiting.status, ledger(waiting), ledger(mission)) == ("running", ["unknown"], ["happened"])
    assert "it is receipt 77" in mission.answer
    assert "finance" in mission.effects[0].note
    assert bank.orders == ["A"]


@pytest.mark.guarantee(20)
async def test_an_unknown_outcome_holds_only_its_own_task(model, client):
    model.on("task", "result").on("task", refund("A"), echo, task="doubt")
    tasks = plan("doubt", task("after", "doubt"), "a", task("b", "a"))
    app = App(tools=[Bank().tool(LOST)], limits=Limits(max_concurrency=1))
    async with running(client, app, cached=False, plan=tasks) as handle:
        waiting = await handle.wait()
        assert statuses(waiting) == {"doubt": "running", "after": "pending", "a": "completed", "b": "completed"}
        await handle.answer(waiting.interactions[0].id, "happened")
        assert set(statuses(await ended(handle)).values()) == {"completed"}


@pytest.mark.guarantee(53)
async def test_a_settlement_that_a_restore_takes_from_under_its_step_is_made_again(client, monkeypatch):
    bank, give_outcome = Bank(), OnceCall._give_outcome

    async def after_a_restore(self, call, effect):
        monkeypatch.setattr(OnceCall, "_give_outcome", give_outcome)
        async with database() as connection:
            await connection.execute("UPDATE perdure.effects SET status = 'unknown' WHERE id = $1", effect.id)
        return await give_outcome(self, call, effect)

    monkeypatch.setattr(OnceCall, "_give_outcome", after_a_restore)
    async with running(client, App(tools=[bank.tool(LOST)])) as handle:
        await handle.answer((await asked(handle)).id, "happened")
        assert (ledger(await ended(handle)), bank.orders) == (["happened"], ["A"])


async def test_not_happened_said_after_the_deadline_runs_the_call_again(client):
    bank = Bank()
    async with running(client, App(tools=[bank.tool(LOST, timeout=TIMEOUT, retries=0)]), cached=False) as handle:
        await handle.answer((await asked_past_deadline(handle)).id, "not-happened")
        mission = await ended(handle)
    first, second = mission.effects
    assert (ledger(mission), mission.answer, bank.orders) == (["not_happened", "happened"], "receipt-2", ["A", "A"])
    assert second.time - first.time >= timedelta(seconds=TIMEOUT - 0.1)


@pytest.mark.parametrize(("then", "orders"), [("happened", ["A"]), ("not-happened", ["A", "A"])])
async def test_not_happened_said_before_the_deadline_is_asked_again_after_it(client, then, orders):
    """The request may still have been on its way when the person looked."""
    bank = Bank()
    async with running(client, App(tools=[bank.tool(LOST, timeout=EARLY_TIMEOUT)])) as handle:
        early = await asked(handle)
        await handle.answer(early.id, "not-happened")
        again = await asked(handle, besides=early)
        assert (bank.orders, ledger(await handle.status())) == (["A"], ["unknown"])
        await handle.answer(again.id, then)
        await ended(handle)
    assert "may still take effect until" in early.prompt
    assert "Check again" in again.prompt
    assert bank.orders == orders


async def test_a_late_outcome_withdraws_the_question_that_was_asked_again(client):
    bank, slow = Bank(), Gate()
    async with running(client, App(tools=[bank.tool(slow, timeout=TIMEOUT)])) as handle:
        await slow.reached()
        # So that the question comes before the deadline, as it does when a frozen worker is given up on.
        async with database() as connection:
            await connection.execute("UPDATE perdure.effects SET deadline = deadline + interval '10 s'")
        early = await asked(handle)
        await handle.answer(early.id, "not-happened")
        again = await asked(handle, besides=early)
        slow.open()
        assert (await ended(handle)).answer == "receipt-1"
        assert await logged(handle, "interaction.withdrawn") == [{"interaction": again.id}]
    assert bank.orders == ["A"]


async def test_a_second_doubt_about_one_call_asks_afresh(client):
    bank = Bank()
    async with running(client, App(tools=[bank.tool(LOST, LOST, timeout=TIMEOUT)])) as handle:
        first = await asked_past_deadline(handle)
        await handle.answer(first.id, "not-happened")
        await asked(handle, besides=first)
        assert (await handle.answer(first.id, "not-happened")).status == "ignored"
        assert ledger(await at_rest(handle)) == ["not_happened", "unknown"]
    assert bank.orders == ["A", "A"]


@pytest.mark.guarantee(20)
@pytest.mark.parametrize(
    ("outcome", "status", "answer"), [(None, "happened", "receipt-1"), (ToolError("no"), "failed", "Error: no")]
)
async def test_a_late_outcome_settles_a_time_out_without_a_person(client, outcome, status, answer):
    bank, slow = Bank(), Gate(outcome)
    async with running(client, App(tools=[bank.tool(slow, timeout=TIMEOUT)]), cached=False) as handle:
        doubt = await asked(handle)
        assert slow.arrivals[0].stopping.is_set()
        slow.open()
        mission = await ended(handle)
        with pytest.raises(Refused, match="no longer needs an answer"):
            await handle.answer(doubt.id, "not-happened")
    assert (ledger(mission), mission.answer, bank.orders) == ([status], answer, ["A"])


@pytest.mark.parametrize(("said", "outcome"), [("not-happened", None), ("happened", ToolError("no"))])
async def test_an_outcome_that_contradicts_the_person_is_reported_as_a_conflict(client, said, outcome):
    slow = Gate(outcome)
    async with running(client, App(tools=[Bank().tool(slow, timeout=TIMEOUT)])) as handle:
        await handle.answer((await asked_past_deadline(handle)).id, said)
        await ended(handle)
        slow.open()
        [conflict] = await logged(handle, "effect.conflict")
        first = (await handle.status()).effects[0]
    assert conflict["status"] == first.status == ("failed" if outcome else "happened")
    assert "booked as" in first.note


async def test_an_outcome_that_arrives_just_before_the_second_call_prevents_it(client):
    bank, slow = Bank(), Gate()

    async def key(order, ctx):
        # The key function runs just before each intent, which makes it the place to let the first call return.
        if bank.runs:
            slow.open()
            await logged(client.handle(ctx.mission), "effect.conflict")
        return order

    async with running(client, App(tools=[bank.tool(slow, timeout=TIMEOUT, key=key)])) as handle:
        await handle.answer((await asked_past_deadline(handle)).id, "not-happened")
        await ended(handle)
    assert bank.orders == ["A"]


async def test_an_outcome_that_arrives_during_a_pause_overrules_not_happened(client):
    bank, slow = Bank(), Gate()
    async with running(client, App(tools=[bank.tool(slow, timeout=TIMEOUT)])) as handle:
        doubt = await asked(handle)
        await handle.pause()
        await handle.answer(doubt.id, "not-happened")
        slow.open()
        await until(handle, lambda mission: ledger(mission) == ["happened"])
        await handle.resume()
        assert (await ended(handle)).answer == "receipt-1"
    assert bank.orders == ["A"]


async def test_a_worker_that_stalls_past_the_deadline_after_the_intent_does_not_make_the_call(client):
    runs = []

    @tool(effect="once", timeout=1e-6)
    def refund(order: str) -> str:
        runs.append(order)
        return "receipt"

    async with running(client, App(tools=[refund])) as handle:
        mission = await until(handle, lambda mission: mission.ended_at)
    assert (runs, set(ledger(mission))) == ([], {"not_happened"})
    assert "did not happen" in mission.answer


@pytest.mark.guarantee(20)
async def test_reconcile_finds_the_result_and_nobody_is_asked(client):
    bank = Bank()

    def reconcile(order, ctx):
        return {"order": order, "found": ctx.idempotency_key in bank.keys}

    async with running(client, App(tools=[bank.tool(LOST, reconcile=reconcile)])) as handle:
        mission = await ended(handle)
    assert (mission.answer, ledger(mission), bank.orders) == ('{"order":"A","found":true}', ["happened"], ["A"])
    assert await events(handle, "interaction.opened") == []


async def test_reconcile_finds_nothing_and_the_call_runs_again_after_the_deadline(client):
    bank = Bank()
    async with running(client, App(tools=[bank.tool(LOST, timeout=TIMEOUT, reconcile=lambda: None)])) as handle:
        mission = await ended(handle)
    first, second = mission.effects
    assert (mission.answer, ledger(mission)) == ("receipt-2", ["not_happened", "happened"])
    assert second.time - first.time >= timedelta(seconds=TIMEOUT - 0.1)
    assert await events(handle, "interaction.opened") == []


async def test_a_look_before_the_deadline_does_not_count(client):
    bank, looks = Bank(), []

    async def reconcile(ctx):
        [effect] = (await client.handle(ctx.mission).status()).effects
        looks.append(datetime.now(UTC) - effect.time >= timedelta(seconds=TIMEOUT - 0.1))
        return "found in the end" if looks[-1] else None

    async with running(client, App(tools=[bank.tool(LOST, timeout=TIMEOUT, reconcile=reconcile)])) as handle:
        assert (await ended(handle)).answer == "found in the end"
    assert bank.orders == ["A"]


async def test_a_reconcile_that_cannot_tell_leaves_it_to_a_person(client):
    bank = Bank()

    def reconcile():
        raise OSError("the bank is closed")

    async with running(client, App(tools=[bank.tool(LOST, reconcile=reconcile)])) as handle:
        doubt = await asked(handle)
        await handle.answer(doubt.id, "happened")
        await ended(handle)
    assert "the bank is closed" in doubt.prompt
    assert bank.orders == ["A"]


async def test_reconcile_is_not_believed_while_the_call_is_still_running(client):
    bank, slow = Bank(), Gate()
    async with running(client, App(tools=[bank.tool(slow, timeout=TIMEOUT, reconcile=lambda: None)])) as handle:
        assert "still running" in (await asked(handle)).prompt
        slow.open()
        assert (await ended(handle)).answer == "receipt-1"
    assert bank.orders == ["A"]


async def test_guidance_does_not_make_a_doubtful_call_run_again_or_go_away(client):
    bank = Bank()
    async with running(client, App(tools=[bank.tool(LOST)])) as handle:
        doubt = await asked(handle)
        await handle.guide("just try it again")
        assert (await at_rest(handle)).interactions == (doubt,)
    assert bank.orders == ["A"]


async def test_a_doubt_can_expire_to_happened_but_never_to_not_happened(client):
    bank = Bank()
    oversight = Oversight(expiry={"unknown_effect": Expiry(seconds=0.2, default="happened")})
    async with running(client, App(tools=[bank.tool(LOST)], oversight=oversight)) as handle:
        mission = await ended(handle)
    assert "expiry" in mission.effects[0].note
    assert "A person confirmed" not in mission.answer
    assert bank.orders == ["A"]
    with pytest.raises(ValueError, match="on a guess"):
        Oversight(expiry={"unknown_effect": Expiry(seconds=1, default="not-happened")})


async def test_a_worker_that_is_leaving_lets_a_once_call_finish_and_does_not_tell_it_to_stop(model, client, caplog):
    bank, slow = Bank(), Gate()
    model.on("task", refund("A-1"), echo)
    app = App("a", tools=[bank.tool(slow)])
    leaving = worker(app)
    await leaving.__aenter__()
    handle = await client.start("Refund it", app=app)
    ctx = await slow.reached()
    left = asyncio.create_task(leaving.__aexit__())
    await eventually(lambda: "before stopping" in caplog.text)
    told = ctx.stopping.is_set()
    slow.open()
    await left

    assert (told, [effect.status for effect in (await handle.status()).effects]) == (False, ["happened"])
