"""The org's inbox, and the record of what was decided. The model is scripted."""

from datetime import timedelta

import pytest
from harness import eventually
from scenes import REQUEST, Bank, asked, bare, echo, ended, refund, serving

from perdure import App, Decision, InvalidInput, NotFound, Unavailable


async def test_the_inbox_counts_and_orders_what_waits_and_each_item_has_the_call_that_it_may_repeat(model, client):
    bank = Bank()
    app = App("shop", tools=[bank.tool(key=lambda order: order)])
    model.on("task", lambda request: refund("A", cents=100 if request.mission == "first" else 7), echo)
    async with serving(app):
        await ended(await client.start(REQUEST, app=app, id="first", user="Ann"))
        for id, user in [("same", "Ann"), ("other", "Bó"), ("closed", "Cy")]:
            await asked(await client.start(f"{REQUEST}\nfor {user}", app=app, id=id, user=user))
        await (await bare(client.handle("closed"))).terminate()
        page = await client.inbox()

    same, other = page.items
    assert (page.count, page.has_worker, same.mission, other.mission) == (2, True, "same", "other")
    assert (same.user, same.app, same.request, same.status) == ("Ann", "shop", f"{REQUEST}\nfor Ann", "open")
    assert [(each.mission, each.arguments, each.result) for each in (*same.earlier, *other.earlier)] == [
        ("first", {"order": "A", "cents": 100}, "receipt-1"),
        ("first", None, None),
    ]
    wanted = [{"user_contains": "bO"}, {"kind": "question"}, {"app": "shop", "offset": 1}, {"limit": 0}]
    pages = [await client.inbox(**each) for each in wanted] + [await client.for_org("rival").inbox()]
    found = [(page.count, [item.mission for item in page.items]) for page in pages]
    assert found == [(1, ["other"]), (0, []), (2, ["other"]), (2, []), (0, [])]
    assert not pages[0].has_worker and not pages[0].items[0].has_worker
    with pytest.raises(InvalidInput, match="choose from question"):
        await client.inbox(kind="aproval")
    with pytest.raises(NotFound, match="no Interaction"):
        await client.handle("same").interaction("approval-0")


async def test_the_record_has_edits_and_denials_and_the_inbox_passes_on_a_stranded_answer(model, client, monkeypatch):
    async def cut_off(*_, **__):
        raise Unavailable("Temporal went down just now")

    def policy(arguments):
        return Decision(action="deny", reason="it is closed") if arguments["order"] == "C" else None

    bank = Bank()
    app = App(tools=[bank.tool(approval=True)], policy=policy)
    model.on("task", refund("A", cents=1028), refund("B"), refund("C"), echo)
    async with serving(app):
        handle = await client.start(REQUEST, app=app)
        first = await asked(handle)
        await handle.answer(first.id, {"order": "A", "cents": 500}, by="ann")
        second = await asked(handle, besides=first)
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr("perdure.services.missions.start.post", cut_off)
            await handle.answer(second.id, "deny: too late", by="bo")
        stranded = (await handle.interaction(second.id)).answer
        monkeypatch.setattr("perdure.services.missions.following._SENDING", timedelta(0))
        assert (await client.inbox()).count == 0
        await eventually(lambda: len(model.received("task")) == 4)
        [effect] = (await ended(handle)).effects

    assert (stranded.by, stranded.declines, stranded.applied) == ("bo", True, False)
    edit = (await handle.interaction(first.id)).answer
    assert (edit.by, edit.arguments["cents"], edit.declines, edit.applied) == ("ann", 500, False, True)
    assert (effect.proposed_arguments["cents"], effect.arguments["cents"], effect.undo) == (1028, 500, None)
    denied = [
        (call.arguments["order"], call.approval and call.approval.by, call.reason)
        for call in await handle.denied_calls()
    ]
    assert denied == [("B", "bo", "too late"), ("C", None, "it is closed")]
