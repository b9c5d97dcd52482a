"""Documents and pictures in real Missions. The model is scripted."""

import base64
import json
import re
import secrets
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from harness import database, events, eventually, plain_temporal, plan
from pydantic import BaseModel
from sample_files import SCAN, colour_of, noise, opened, pdf, picture, run, word
from scenes import Gate, asked, echo, ended, running

from perdure import Agent, App, Hook, InvalidInput, Limits, Media, Settings, ToolError, tool
from perdure.activities.tools import media
from perdure.domain.base import digest
from perdure.testing import Call, Failure

ONE_GO = Limits(max_attempts=1, max_plan_versions=1)
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def client(client):
    """An org of its own, whose blobs can be counted."""
    return client.for_org(f"org-{secrets.token_hex(4)}")


def blobs(client):
    return {path.name for path in (Settings().perdure_home / "blobs" / client.org).glob("*/*")}


def named(name, content):
    return name.replace(".", f"-{digest(content)[:8]}.")


def images(request):
    found = re.findall(r'"url": "data:image/\w+;base64,([^"]+)"', json.dumps(request.body))
    return [base64.b64decode(each) for each in found]


def colours(request):
    return [colour_of(each) for each in images(request)]


async def all_that_is_recorded(mission):
    """Its rows in every table, and its histories."""
    temporal, texts = await plain_temporal(), []
    attempts = [f"{mission.org}/{mission.id}/{task.id}/{n + 1}" for task in mission.tasks for n in range(task.attempts)]
    for id in [f"{mission.org}/{mission.id}", *attempts]:
        history = await temporal.get_workflow_handle(id).fetch_history()
        texts += [event.SerializeToString().decode("latin-1") for event in history.events]
    async with database() as db:
        tables = (
            "SELECT table_name FROM information_schema.columns WHERE table_schema = 'perdure' AND column_name = 'org'"
        )
        for [name] in await db.fetch(tables):
            texts += [
                row for [row] in await db.fetch(f"SELECT t::text FROM perdure.{name} t WHERE org = $1", mission.org)
            ]
    return "\n".join(texts)


async def test_attachments_and_results_reach_the_model_as_text_and_images_and_no_record_holds_them(model, client):
    chart, document = noise((300, 200)), pdf("Net 30")
    chart_name, document_name = named("chart.png", chart), named("t.pdf", document)

    @tool(effect="once")
    def report() -> dict:
        encoded = base64.b64encode(chart).decode()
        return {"total": 7, "chart": Media(chart, "chart.png"), "again": encoded, "terms": Media(document, "t.pdf")}

    Path("scan.pdf").write_bytes(pdf("Invoice 41", SCAN))
    Path("photo.jpg").write_bytes(picture(size=(3000, 2000), format="JPEG"))
    reads = [Call("read_file", path="scan.pdf"), Call("read_file", path="photo.jpg")]
    model.on("task", [*reads, Call("report")], Call("read_artifact", name=document_name), echo)
    async with running(client, App(tools=[report]), files=["scan.pdf", "photo.jpg"]) as handle:
        mission = await ended(handle)

    scan, photo, result, terms = mission.answer.split(" | ")
    assert "Invoice 41" in scan and "scaled down from 3000x2000" in photo and terms.endswith("Net 30")
    assert json.loads(result)["total"] == 7 and f"artifact {chart_name}" in json.loads(result)["chart"]
    page, scaled, shown = images(model.received("task")[-1])
    assert (colour_of(page), colour_of(scaled), opened(scaled).size) == (BLUE, RED, (1313, 875))
    assert opened(shown).tobytes() == opened(chart).tobytes()
    assert await handle.read_artifact(chart_name) == chart
    assert [each.name for each in await handle.artifacts()] == [chart_name, "photo.jpg", "scan.pdf", document_name]
    recorded = await all_that_is_recorded(mission)
    assert "Invoice 41" in recorded and f"artifact {chart_name}" in recorded
    assert not re.search(r"iVBORw0KGgo|/9j/4|JVBERi0|IHDR|JFIF", recorded)


async def test_a_retry_is_shown_the_same_picture_and_prune_keeps_it_until_its_last_mission_goes(model, client):
    taken, gate = [], Gate("Seen")

    @tool(effect="once")
    def photograph() -> Media:
        taken.append(picture("blue" if taken else "red", format="BMP"))
        return Media(taken[-1], "photo.bmp")

    Path("same.bmp").write_bytes(picture("red", format="BMP"))
    model.on(
        "task", Call("photograph"), lambda request: "Seen" if "retry" in request.mission else Failure(400), task="a"
    )
    model.on("task", Call("read_file", path="same.bmp"), gate, task="b").on("aggregate", "Done")
    async with running(client, App(tools=[photograph], limits=ONE_GO), plan=plan("a")) as handle:
        await ended(handle, "failed")
        await ended(retry := await handle.retry())
        assert len(taken) == 1 and colours(model.received("task", "a")[-1]) == [RED]
        assert await retry.read_artifact(named("photo.bmp", taken[0])) == taken[0]

        other = await client.start(
            "Look", app=App(tools=[photograph], limits=ONE_GO), plan=plan("b"), files=["same.bmp"]
        )
        await gate.reached()
        before = blobs(client)
        assert (await client.prune(older_than=timedelta(0), confirm=True)).missions == 2
        assert blobs(client) == before and len(before) == 2
        gate.open()
        await ended(other)
    await client.prune(older_than=timedelta(0), confirm=True)
    assert blobs(client) == set()


async def test_a_once_call_has_happened_though_its_picture_is_broken_or_slow(model, client, monkeypatch):
    converting, go = threading.Event(), threading.Event()
    convert = media.Document.pictures

    def slowly(source, numbers):
        converting.set()
        go.wait()
        return convert(source, numbers)

    @tool(effect="once")
    def sign() -> list:
        return ["Signed", Media(noise()[:900], "broken.png"), *(picture(size=(40 + n, 40)) for n in range(3))]

    monkeypatch.setattr(media.Document, "pictures", slowly)
    monkeypatch.setattr(media, "MAX_PICTURES_IN_A_RESULT", 2)
    model.on("task", Call("sign"), echo)
    async with running(client, App(tools=[sign])) as handle:
        try:
            await eventually(converting.is_set)
            assert [each.status for each in (await handle.status()).effects] == ["happened"]
        finally:
            go.set()
        mission = await ended(handle)
    assert re.search(r"(?s)Signed.*'broken-\w+.png' is damaged.*on are not shown", mission.answer)
    assert colours(model.received("task")[-1]) == [RED] and len(await handle.artifacts()) == 4


async def test_a_late_outcome_keeps_its_picture_for_the_retry(model, client):
    gate = Gate()

    @tool(effect="once")
    def photograph() -> Media:
        gate.wait()
        return Media(picture(), "photo.png")

    model.on("task", Call("photograph"), echo)
    async with running(client, App(tools=[photograph])) as handle:
        await gate.reached()
        await handle.cancel()
        await ended(handle, "cancelled")
        gate.open()
        await eventually(lambda: has_happened(handle))
        await ended(retry := await handle.retry())
    assert len(gate.arrivals) == 1 and colours(model.received("task")[-1]) == [RED]
    assert await retry.read_artifact(named("photo.png", picture())) == picture()
    assert named("photo.png", picture()) not in [each.name for each in await handle.artifacts()]


async def has_happened(handle):
    return any(event.data["status"] == "happened" for event in await events(handle, "effect.settled"))


async def test_reconcile_can_give_the_picture(model, client):
    @tool(effect="once", reconcile=lambda: Media(picture("blue")))
    def photograph() -> Media:
        raise ConnectionError

    model.on("task", Call("photograph"), echo)
    async with running(client, App(tools=[photograph])) as handle:
        await ended(handle)
    assert colours(model.received("task")[-1]) == [BLUE]


class Total(BaseModel):
    cents: int


async def test_an_executor_sends_and_returns_media_and_pays_once_for_each_prompt(model, client):
    starts = []
    files = [Media(pdf("Invoice 41", SCAN), "a.pdf"), Media(word(f"<w:p>{run('Net 30')}</w:p>")), Media(picture())]

    @tool(effect="read", approval=True)
    def plot() -> dict:
        return {"chart": Media(picture("blue"), "plot.png")}

    async def clerk(ctx):
        starts.append(ctx.attempt)
        with pytest.raises(ToolError, match="damaged"):
            await ctx.ask("What is it?", media=[Media(b"%PDF-1.4")])
        with pytest.raises(InvalidInput, match=r"perdure\.Media"):
            await ctx.ask("What is it?", media=[picture()])
        total = await ctx.ask_for(Total, "How much?", media=files)
        await ctx.ask_for(Total, "How much?", media=[Media(picture("blue"))])
        name = named("plot.png", picture("blue"))
        assert name in json.loads(await ctx.call(plot))["chart"]
        return {"cents": total.cents, "copy": Media(await ctx.read_artifact(name), "copy.png")}

    model.on("task", {"cents": 250})
    app = App(tools=[plot], agents=[Agent("clerk", keywords=["orders"], executor=clerk)], limits=ONE_GO)
    async with running(client, app) as handle:
        await handle.answer((await asked(handle)).id, "approve")
        mission = await ended(handle)
    first, second = model.received("task")
    assert len(starts) > 1 and (colours(first), colours(second)) == ([BLUE, RED], [BLUE])
    assert re.search(r"Invoice 41.*Net 30.*How much\?", json.dumps(first.body))
    copy = named("copy.png", picture("blue"))
    assert json.loads(mission.answer)["cents"] == 250 and f"artifact {copy}" in mission.answer
    assert await handle.read_artifact(copy) == picture("blue")


async def test_a_stage_can_send_media_but_cannot_return_it(model, client):
    async def aggregate(ctx):
        return [await ctx.ask_for_answer("Describe it", media=[Media(picture())]), Media(picture())]

    model.on("task", "Done").on("aggregate", "Red")
    async with running(client, App(aggregator=aggregate), plan=plan("a", "b")) as handle:
        mission = await ended(handle, "failed")
    assert colours(model.received("aggregate")[0]) == [RED] and "have a tool or an executor" in mission.error


async def test_two_files_of_one_name_replace_neither_each_other_nor_an_attachment(model, client):
    @tool(effect="read")
    def get_invoice(number: int) -> Media:
        return Media(pdf(f"Invoice {number}"), "invoice.pdf")

    def read_all(request):
        names = re.findall(r"saved as the artifact ([\w.-]+)", json.dumps(request.body))
        return [Call("read_artifact", name=name) for name in (*names, "invoice.pdf")]

    Path("invoice.pdf").write_bytes(pdf("Invoice 3"))
    model.on("task", [Call("get_invoice", number=1), Call("get_invoice", number=2)], read_all, echo)
    async with running(client, App(tools=[get_invoice]), files=["invoice.pdf"]) as handle:
        mission = await ended(handle)
    assert re.findall(r"Invoice (\d)", mission.answer) == ["1", "2", "3"]


@pytest.mark.parametrize("effect", ["read", "once"])
async def test_an_executor_gets_and_returns_bytes_and_base64_as_they_are(client, effect):
    text, as_json = base64.b64encode(png := noise()).decode(), base64.urlsafe_b64encode(png).decode()

    @tool(effect=effect)
    def render() -> dict:
        return {"text": text, "bytes": png, "words": b"abc"}

    async def clerk(ctx):
        return {"got": json.loads(await ctx.call(render)), "own": png}

    app = App(tools=[render], agents=[Agent("clerk", keywords=["orders"], executor=clerk)], limits=ONE_GO)
    async with running(client, app) as handle:
        mission = await ended(handle)
    assert json.loads(mission.answer) == {"got": {"text": text, "bytes": as_json, "words": "YWJj"}, "own": as_json}
    assert not await handle.artifacts()


async def test_an_aggregator_can_return_bytes(model, client):
    async def aggregate(ctx):
        return {"chart": noise()}

    model.on("task", "Done")
    async with running(client, App(aggregator=aggregate), plan=plan("a", "b")) as handle:
        assert base64.urlsafe_b64decode(json.loads((await ended(handle)).answer)["chart"]) == noise()


@pytest.mark.parametrize("effect", ["idempotent", "once"])
async def test_an_undo_and_a_hook_get_the_base64_of_which_the_model_gets_a_picture(model, client, effect):
    result, got, gate = {"previous": base64.b64encode(picture("blue")).decode()}, [], Gate("Done")

    @tool(effect=effect, undo=lambda result: got.append(json.loads(result)))
    def remove_logo() -> dict:
        return result

    model.on("task", Call("remove_logo"), gate)
    app = App(tools=[remove_logo], hooks=[Hook("tool", after=lambda result: got.append(json.loads(result)))])
    async with running(client, app) as handle:
        await gate.reached()
        await handle.cancel(undo=True)
        await ended(handle, "cancelled")
        gate.open()
    request = model.received("task")[-1]
    assert got == [result, result] and colours(request) == [BLUE]
    assert "iVBOR" not in re.sub(r'"url": "[^"]+"', "", json.dumps(request.body))


async def test_a_text_is_not_written_back_with_a_line_in_the_place_of_its_picture(model, client):
    encoded, written = base64.b64encode(noise()).decode(), []
    pages = {"html": f'<img src="data:image/png;base64,{encoded}">', "ipynb": json.dumps({"image/png": encoded})}

    @tool(effect="read")
    def load(name: str) -> str:
        return pages[name]

    @tool(effect="once")
    def store(text: str) -> str:
        written.append(text)
        return "Stored"

    def write_back(request):
        results = [each["content"] for each in request.body["messages"] if each["role"] == "tool"]
        return [Call("store", text=text) for text in results]

    model.on("task", [Call("load", name=name) for name in pages], write_back, echo)
    async with running(client, App(tools=[load, store])) as handle:
        mission = await ended(handle)
    assert written == [pages["html"]] and "the data would be lost" in mission.answer
