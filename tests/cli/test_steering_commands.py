"""The commands that steer a Mission, against a worker in this process. The model is scripted."""

import getpass
import runpy

import pytest
from command import perdure, together
from harness import events, eventually, plan, worker

from perdure import App, Limits, tool
from perdure.testing import Call, Failure

pytestmark = pytest.mark.processes


async def test_each_message_reaches_the_mission_and_its_sender_hears_what_became_of_it(model, client):
    model.on("task", lambda request: request.hold() or "never sent")
    model.on("classify", {"kind": "status"}).on("plan", plan("a"))
    async with worker():
        handle = await client.start("Work", id="m", plan=plan("a"))
        await eventually(lambda: model.received("task"))

        paused = await perdure("pause", "m", "--json")
        assert paused.json == {"mission": "m", "kind": "pause", "status": "applied", "detail": "", "by": None}
        _, unknown = await together(
            perdure("guide", "m", "Use metric units", "--task", "a", "--by", "ops"),
            perdure("guide", "m", "Hurry", "--task", "nope", exits=1),
        )
        assert "nope" in unknown.err and not unknown.out
        await perdure("resume", "m")
        said, _ = await together(perdure("say", "m", "How is it going?"), perdure("revise", "m", "Only March"))
        assert "classified as status question" in said.out and "0 of " in said.out
        received, malformed = await together(
            perdure("notify", "m", "paid", '{"cents": 900}', "--id", "transfer-1"),
            perdure("notify", "m", "paid", "{cents: 900}", exits=2),
        )
        assert "the event was received" in received.out and "not JSON" in malformed.err
        await perdure("cancel", "m")
        too_late = await together(perdure("pause", "m", exits=1), perdure("notify", "m", "paid", exits=1))
        assert all("too late" in each.err for each in too_late)

    assert [each.data["data"] for each in await events(handle, "event.received", "event.late")] == [{"cents": 900}, {}]

    kinds = ["mission.paused", "guidance.added", "mission.resumed", "goal.revised", "mission.cancelled"]
    told, me = await events(handle, *kinds), getpass.getuser()
    assert [(event.type, event.data["by"]) for event in told] == list(zip(kinds, [me, "ops", me, me, me], strict=True))
    assert (told[1].data["task"], told[3].data["text"]) == ("a", "Only March")


async def test_cancel_with_undo_reports_what_was_and_was_not_undone(model, client):
    rooms = set()

    @tool(effect="once", undo=lambda room: rooms.remove(room))
    def book(room: str) -> None:
        rooms.add(room)

    @tool(effect="once")
    def email(to: str) -> str:
        return "sent"

    model.on("task", Call("book", room="12"), Call("email", to="u-7"), lambda request: request.hold() or "never sent")
    app = App("hotel", tools=[book, email])
    async with worker(app):
        await client.start("Book a room", app=app, id="m")
        await eventually(lambda: len(model.received("task")) == 3)
        cancelled = await perdure("cancel", "m", "--undo", exits=1)

    undone, left = cancelled.out.split("Undone:")[1].split("Not undone:")
    assert "book" in undone and "email" not in undone and not rooms
    assert "email" in left and "has no undo" in left and "book" not in left


SHOP = """
from pathlib import Path
from perdure import App, tool

def refund(order):
    if Path("closed").exists():
        raise OSError("the bank is closed")

@tool(effect="once", approval=True, undo=refund)
def charge(order: str) -> str:
    return "charged"

app = App("shop", tools=[charge])
"""


@pytest.mark.parametrize(("bank", "code", "heading"), [("open", 0, "Undone:"), ("closed", 1, "Not undone:")])
async def test_a_failed_mission_is_undone_with_no_other_worker(
    model, client, tmp_path, monkeypatch, bank, code, heading
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / bank).touch()
    app = runpy.run_path("shop.py")["app"]
    model.on("task", Call("charge", order="A"), Failure(400))
    async with worker(app):
        handle = await client.start("Charge A", app=app, id="m", limits=Limits(max_attempts=1, max_plan_versions=1))
        await handle.answer((await handle.wait()).interactions[0].id, "approve", by="finance")
        assert (await handle.result()).status == "failed"

    undone = await perdure("cancel", "m", "--undo", "--app", "shop:app", exits=code)

    listed, reported = undone.out.split("To undo")[1].split(heading)
    assert "charge" in listed and "approved by finance" in reported


async def test_retry_with_a_filter_starts_a_retry_of_only_the_missions_that_match(model, client):
    model.on("route", Failure(401))
    async with worker():
        for id, user in (("m1", "u-7"), ("m2", "u-7"), ("m3", "u-8")):
            assert (await (await client.start("Work", id=id, user=user)).result()).status == "failed"

    retried = await perdure("retry", "--status", "failed", "--user", "u-7", "--since", "2020-01-01", "--json")

    assert sorted(item["id"] for item in retried.json) == ["m1", "m2"]
    assert {each.id for each in await client.list(status="running")} == {item["retry"] for item in retried.json}
