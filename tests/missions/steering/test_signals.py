"""Signals as an operator types them into the Temporal UI, and messages that come early or late."""

from contextlib import suppress

import pytest
from harness import events, eventually, plain_temporal, plan
from scenes import REQUEST, Bank, Gate, asked, bare, echo, ended, logged, refund, running, serving, types
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from temporalio.service import RPCError

from perdure import App, NotFound, Refused
from perdure.testing import Call


@pytest.mark.guarantee(12)
async def test_every_signal_works_with_a_bare_string_or_nothing(model, client):
    held = Gate("never")
    model.on("task", Call("ask_user", question="Which month?"), held).on("classify", {"kind": "guide"})
    model.on("plan", Gate(plan("never")))
    async with serving(cached=False):
        temporal = await plain_temporal()
        workflow = await temporal.start_workflow("Mission", {"request": REQUEST}, id="bare", task_queue="perdure")
        handle = client.handle("bare")
        await until_known(handle)
        await asked(handle)
        await workflow.signal("answer", "March")
        assert (await held.reached()).results == ["March"]
        await workflow.signal("pause")
        await workflow.signal("guide", "keep it short")
        await workflow.signal("message", "stop using tables")
        await workflow.signal("revise_goal", "in euros")
        await workflow.signal("resume")
        await workflow.signal("cancel", "no longer needed")
        assert (await workflow.result())["status"] == "cancelled"
    wanted = ["interaction.answered", "mission.paused", "guidance.added", "guidance.added"]
    wanted += ["goal.revised", "mission.resumed", "mission.cancelled"]
    assert await types(handle, *wanted) == wanted
    assert [data["text"] for data in await logged(handle, "guidance.added")] == ["keep it short", "stop using tables"]
    assert (await handle.status()).goal.endswith("in euros")


async def until_known(handle):
    async def known():
        with suppress(NotFound):
            return await handle.status()

    await eventually(known)


async def test_signals_take_objects(model, client):
    bank, held, undone = Bank(), Gate("never"), []
    app = App(tools=[bank.tool(approval=True, undo=lambda order: undone.append(order))])
    model.on("task", refund("A"), held).on("plan", plan("a"))
    async with running(client, app, cached=False, plan=plan("a")) as handle:
        approval, workflow = await asked(handle), await bare(handle)
        edited = {"order": "A", "cents": 40}
        await workflow.signal("answer", {"interaction": approval.id, "answer": edited, "by": "finance"})
        await held.reached()
        await workflow.signal("guide", {"text": "keep it short", "task": "a", "by": "u-7"})
        await workflow.signal("revise_goal", {"goal": "in euros"})
        await workflow.signal("cancel", {"undo": True, "by": "u-7"})
        mission = await ended(handle, "cancelled")
    assert (bank.runs, undone) == ([("A", 40)], ["A"])
    assert mission.goal.endswith("in euros")
    assert (await logged(handle, "interaction.answered"))[0]["by"] == "finance"
    assert await logged(handle, "guidance.added") == [{"text": "keep it short", "task": "a", "by": "u-7"}]


BAD = [
    ("guide", [], "no text"),
    ("guide", [""], "no text"),
    ("guide", [42], "no text"),
    ("guide", [["a", "b"]], "no text"),
    ("guide", [{"txet": "short"}], "wrong shape"),
    ("guide", [{"text": "short", "task": "z"}], "no Task 'z'"),
    ("guide", [{"text": "short", "task": "not an id"}], "wrong shape"),
    ("guide", [{"ref": "0" * 64}], ""),
    ("guide", ["one", "two"], "one argument"),
    ("guide", [b"bytes"], "not JSON"),
    ("revise_goal", [{"text": {"month": 3}}], "no text"),
    ("message", [None], "no text"),
    ("cancel", [{"undo": "perhaps"}], "wrong shape"),
    ("pause", [{"for": "an hour"}], "wrong shape"),
    ("answer", ["approve"], "None is open"),
    ("answer", [{"interaction": "approval-0", "answer": "approve"}], "no Interaction"),
    ("report", ["done"], "own attempts"),
    ("abort", ["now"], "no signal 'abort'"),
]


@pytest.mark.guarantee(13)
@pytest.mark.parametrize("cached", [True, False])
async def test_each_bad_signal_is_reported_with_its_cause_and_the_mission_goes_on(model, client, cached):
    gate = Gate("the answer")
    model.on("task", gate)
    async with running(client, cached=cached) as handle:
        await gate.reached()
        workflow = await bare(handle)
        for name, arguments, _ in BAD:
            await workflow.signal(name, args=arguments)
        rejections = await logged(handle, "message.rejected", len(BAD))
        gate.open()
        assert (await ended(handle)).answer == "the answer"
    for (_, _, cause), rejection in zip(BAD, rejections, strict=True):
        assert rejection["note"]
        assert cause in rejection["note"]
    assert len(model.received("task")) == 1


@pytest.mark.guarantee(12, 13)
async def test_a_signal_that_is_not_valid_json_is_not_dropped_silently(model, client):
    gate = Gate("the answer")
    model.on("task", gate)
    async with running(client) as handle:
        await gate.reached()
        unquoted = Payload(metadata={"encoding": b"json/plain"}, data=b"keep it short")
        await (await bare(handle)).signal("guide", RawValue(unquoted))
        [guidance] = await logged(handle, "guidance.added")
        gate.open()
        await ended(handle)
    assert guidance["text"] == "keep it short"


@pytest.mark.guarantee(13, 22)
async def test_a_bare_answer_that_does_not_fit_is_reported_and_the_interactions_stay_open(model, client):
    bank = Bank()
    model.on("task", [refund("A"), refund("B")], echo)
    async with running(client, App(tools=[bank.tool(approval=True)]), cached=False) as handle:
        approvals, workflow = await asked(handle, 2), await bare(handle)
        await workflow.signal("answer", "approve")
        await workflow.signal("answer", {"interaction": approvals[0].id, "answer": "perhaps"})
        await workflow.signal("answer", {"interaction": approvals[0].id, "answer": {"cents": "many"}})
        unnamed, unclear, unfit = await logged(handle, "message.rejected", 3)
        assert list((await handle.status()).interactions) == approvals
    assert "name the Interaction" in unnamed["note"]
    assert "approve or deny" in unclear["note"]
    assert "edited arguments" in unfit["note"]
    assert bank.runs == []


@pytest.mark.guarantee(12)
async def test_a_message_that_repeats_an_id_applies_once_and_equal_ones_without_apply_each(model, client):
    gate = Gate("the answer")
    model.on("task", gate)
    async with running(client, cached=False) as handle:
        workflow = await bare(handle)
        for payload in [{"text": "with an id", "id": "g-1"}] * 2 + ["without"] * 2:
            await workflow.signal("guide", payload)
        await logged(handle, "guidance.added", 3)
        gate.open()
        await ended(handle)
    assert [data["text"] for data in await logged(handle, "guidance.added")] == ["with an id", "without", "without"]


@pytest.mark.guarantee(12)
async def test_messages_sent_with_no_worker_are_queued_and_then_apply_in_order(model, client):
    model.on("task", "the answer").on("classify", {"kind": "guide"})
    handle = await client.start(REQUEST)
    receipts = [await handle.pause(), await handle.guide("first"), await handle.say("second")]
    receipts += [await handle.revise_goal("in euros"), await handle.guide("third"), await handle.resume()]
    assert {receipt.status for receipt in receipts} == {"queued"}
    assert all("perdure worker" in receipt.detail for receipt in receipts)
    async with serving(cached=False):
        await ended(handle)
    wanted = ["mission.paused", "guidance.added", "guidance.added", "goal.revised", "guidance.added", "mission.resumed"]
    assert await types(handle, *wanted) == wanted
    [turn] = model.received("task")
    assert turn.text.index("first") < turn.text.index("second") < turn.text.index("third")


@pytest.mark.guarantee(12, 22)
async def test_an_answer_given_with_no_worker_is_queued_and_stands(model, client):
    bank = Bank()
    app = App(tools=[bank.tool(approval=True)])
    model.on("task", refund("A"), echo)
    async with running(client, app) as handle:
        approval = await asked(handle)
    receipts = [await handle.answer(approval.id, "approve"), await handle.answer(approval.id, "approve")]
    with pytest.raises(Refused, match="already"):
        await handle.answer(approval.id, "deny")
    assert receipts[0].status == "queued"
    async with serving(app):
        assert (await ended(handle)).answer == "receipt-1"
    assert (bank.orders, len(await events(handle, "interaction.answered"))) == (["A"], 1)


@pytest.mark.guarantee(12)
async def test_messages_behind_a_cancel_are_logged_as_late(model, client):
    handle = await client.start(REQUEST)
    await handle.cancel()
    await handle.guide("keep it short")
    await handle.revise_goal("in euros")
    async with serving(cached=False):
        late = await logged(handle, "message.late", 2)
    assert [(data["kind"], data["text"]) for data in late] == [("guide", "keep it short"), ("revise_goal", "in euros")]
    assert (await handle.status()).goal == REQUEST


@pytest.mark.guarantee(12)
async def test_the_sender_of_a_message_to_a_finished_mission_is_told_that_it_is_late(model, client):
    model.on("task", "the answer").on("classify", {"kind": "revise_goal"})
    async with running(client) as handle:
        before = await ended(handle)
        receipts = [await handle.pause(), await handle.resume(), await handle.guide("keep it short")]
        receipts += [await handle.revise_goal("in euros"), await handle.say("make that euros")]
        after = await handle.status()
    assert {(receipt.status, receipt.detail) for receipt in receipts} == {
        ("late", "the Mission had already ended as completed")
    }
    assert (after.status, after.goal, after.answer) == (before.status, before.goal, before.answer)


@pytest.mark.guarantee(12)
async def test_a_burst_of_guidance_around_the_end_is_applied_in_order_or_logged_as_late(model, client):
    gate = Gate("the answer")
    model.on("task", gate).on("aggregate", "the answer")
    sent = []
    async with running(client) as handle:
        await gate.reached()
        workflow = await bare(handle)
        gate.open()
        with suppress(RPCError):
            for number in range(25):
                await workflow.signal("guide", f"note-{number}.")
                sent.append(f"note-{number}.")
        await workflow.result()
    fates = await events(handle, "guidance.added", "message.late")
    assert [event.data["text"] for event in fates] == sent
    assert all(event.data["text"] in model.requests[-1].text for event in fates if event.type == "guidance.added")


async def test_steering_an_unknown_mission_says_so(model, client):
    with pytest.raises(NotFound, match="nowhere"):
        await client.handle("nowhere").pause()
