"""Workspaces, attached files and artifacts, as a running Mission reaches them."""

import asyncio
import hashlib
import shutil
import threading

import pytest
from harness import events, plain_temporal, plan, task, worker
from pydantic import BaseModel

import perdure
from perdure import Agent, App, Corrupted, Limits, NotFound, Oversight, PerdureError, ToolContext, concatenate, tool
from perdure.client import RunClient
from perdure.testing import Call, Failure

SALES = "region,cents\nnorth,1200\nsouth,34\nnorth,7\n"
TOTAL = Call("query_tables", sql="SELECT sum(cents) FROM 'sales.csv' WHERE region = 'north'")


def results(request):
    return "\n".join(request.results)


def folder(root, name, **files):
    (root / name).mkdir()
    for stem, text in files.items():
        (root / name / f"{stem}.csv").write_text(text)
    return root / name


async def test_agents_query_and_write_a_shared_workspace_and_cannot_leave_it(model, tmp_path):
    shared = folder(tmp_path, "shared", sales=SALES)
    (tmp_path / "outside.txt").write_text("private words")
    escapes = [Call("read_file", path="../outside.txt"), Call("write_file", path="../new.txt", content="x")]
    model.on("task", TOTAL, lambda r: Call("write_file", path="out/total.md", content=r.results[0]), escapes, results)
    mission = await perdure.run("Total the north", workspace=shared)
    assert "1207" in (shared / "out" / "total.md").read_text() and mission.workspace == str(shared)
    assert mission.answer.count("Error: ") == 2 and "private words" not in mission.answer
    assert not (tmp_path / "new.txt").exists()


async def test_an_attached_file_is_in_the_missions_own_folder_and_in_no_other(model, client, tmp_path):
    files = folder(tmp_path, "mine", sales=SALES, other="a\n1\n")
    model.on("task", [TOTAL, Call("write_file", path="note.txt", content="hi")], results)
    async with worker():
        first = await client.start("Total the north", files=[files / "sales.csv"])
        (files / "sales.csv").unlink()
        assert "1207" in (await first.result()).answer and "sales.csv" in model.requests[0].text
        model.on("task", Call("list_files"), results)
        listing = (await (await client.start("Look", files=[files / "other.csv"])).result()).answer
        await (await client.start("Look")).result()
    assert "other.csv" in listing and "sales.csv" not in listing and "note.txt" not in listing
    assert "list_files" not in model.requests[-1].tools
    assert {each.name: each.kind for each in await first.artifacts()} == {"sales.csv": "input", "note.txt": "file"}


async def test_a_missions_own_folder_is_rebuilt_on_a_host_that_lacks_it(model, client, tmp_path, perdure_home):
    reads = [Call("read_file", path="note.txt"), Call("read_file", path="sales.csv")]
    model.on("task", Call("write_file", path="note.txt", content="kept"), Call("ask_user", question="?"), reads, "done")
    async with worker():
        handle = await client.start("Go", files=[folder(tmp_path, "mine", sales=SALES) / "sales.csv"])
        [question] = (await handle.wait()).interactions
        shutil.rmtree(perdure_home / "workspaces")
        await handle.answer(question.id, "yes")
        await handle.result()
    assert model.requests[-1].results[-2:] == ["kept", SALES]


async def test_an_attached_file_never_replaces_one_in_a_shared_workspace(model, tmp_path):
    shared, elsewhere = folder(tmp_path, "shared", sales="theirs"), folder(tmp_path, "elsewhere", sales=SALES)
    model.on("task", Call("search_files", pattern="south"), results)
    mission = await perdure.run("Go", workspace=shared, files=[elsewhere / "sales.csv"])
    assert (shared / "sales.csv").read_text() == "theirs"
    assert f'"{mission.answer.partition(":")[0]}"' in model.requests[-1].messages[1]["content"]


async def test_runs_in_two_workspaces_never_serve_each_others_calls(model, tmp_path):
    model.on("task", [Call("read_file", path="who.csv")] * 6, lambda request: " ".join(set(request.results)))
    names = ["left", "right"]
    runs = [perdure.run("Go", workspace=folder(tmp_path, name, who=name)) for name in names]
    assert [mission.answer for mission in await asyncio.gather(*runs)] == names


@pytest.mark.parametrize(
    "app", [App(), App(instructions="Be brief."), App("shop")], ids=["default", "unnamed", "named"]
)
async def test_a_run_refuses_to_carry_a_mission_on_in_another_workspace(model, client, tmp_path, app):
    model.on("task", "done")
    handle = await client.start("Go", app=app, workspace=folder(tmp_path, "left"))
    with pytest.raises(PerdureError, match="workspace"):
        await perdure.run("Go", id=handle.id, app=app, workspace=folder(tmp_path, "right"))


class Total(BaseModel):
    cents: int


@tool(effect="read")
def stock() -> str:
    return ""


async def test_an_app_is_not_served_by_another_apps_worker(model, client):
    others = {
        "name": App("shop"),
        "tools": App(tools=[stock]),
        "agents": App(agents=[Agent("clerk")]),
        "instructions": App(instructions="Be brief."),
        "stages": App(aggregator=concatenate),
        "oversight": App(oversight=Oversight(approve_plans=True)),
        "limits": App(limits=Limits(max_model_calls=5)),
        "output": App(output=Total),
    }
    model.on("task", lambda request: request.hold() or "")
    async with worker(App()):
        handles = {name: await client.start("Go", app=app) for name, app in others.items()}
        reasons = {name: (await handle.status()).waiting_on for name, handle in handles.items()}
    assert [name for name, waiting in reasons.items() if not waiting or waiting.reason != "no_worker"] == []


async def test_a_later_task_and_the_user_read_an_artifact_that_a_task_saved(model, client):
    saves = [Call("save_artifact", name="out/report.md", content=text) for text in ("draft", "final")]
    model.on("task", *saves, "saved", task="a").on("aggregate", "done")
    model.on("task", Call("read_artifact", name="out/report.md"), results, task="b")
    mission = await perdure.run("Go", plan=plan("a", task("b", "a")))
    assert "out/report.md" in model.received("task", "b")[0].text and mission.tasks[1].result == "final"
    [artifact] = await client.handle(mission.id).artifacts()
    assert (artifact.sha256, artifact.size, artifact.task) == (hashlib.sha256(b"final").hexdigest(), 5, "a")


@pytest.mark.guarantee(30)
@pytest.mark.parametrize("said", ["does not match its hash", "is missing"])
async def test_a_damaged_artifact_is_given_to_nobody(model, client, perdure_home, said):
    @tool(effect="idempotent")
    async def save_and_damage(ctx: ToolContext) -> None:
        [blob] = (perdure_home / "blobs").rglob((await ctx.save_artifact("a.txt", ctx.mission)).sha256)
        blob.unlink() if said == "is missing" else blob.write_text("tampered")

    model.on("task", Call("save_and_damage"), Call("read_artifact", name="a.txt"), results)
    mission = await perdure.run("Go", app=App(tools=[save_and_damage]))
    assert said in mission.answer and "tampered" not in mission.answer
    with pytest.raises(Corrupted, match=said):
        await client.handle(mission.id).read_artifact("a.txt")


@pytest.mark.guarantee(30)
async def test_a_forged_reference_leads_to_no_artifact_or_text(model, client):
    model.on("task", Call("save_artifact", name="plans.txt", content="private words"), "private answer")
    async with worker():
        owner = await client.for_org("acme").start("Go")
        await owner.result()
        [artifact] = await owner.artifacts()
        names = ["plans.txt", artifact.sha256, f"../acme/{artifact.sha256[:2]}/{artifact.sha256}"]
        model.requests.clear()
        model.on("task", [Call("read_artifact", name=name) for name in names], Call("ask_user", question="?"))
        other = await client.start("Go")
        await other.wait()
        reference = hashlib.sha256(b'"private answer"').hexdigest()
        await (await plain_temporal()).get_workflow_handle(other.id).signal("guide", {"ref": reference})
        async for event in other.events():
            assert event.type != "guidance.added"
            if event.type == "message.rejected":
                break
    assert ["has no artifact" in result for result in model.requests[-1].results] == [True] * 3
    assert "private" not in repr(await events(other))
    for name in names:
        with pytest.raises(NotFound):
            await other.read_artifact(name)


async def test_a_worker_on_the_plain_queue_lends_a_run_neither_its_workspace_nor_its_tools(model, tmp_path):
    @tool(effect="once")
    def pay() -> str:
        return "paid"

    model.on("task", "done")
    # The run's own worker is left out, so that it is the other one that admits the Mission.
    async with worker(App(tools=[pay]), workspace=tmp_path), await RunClient.connect() as client:
        mission = await (await client.start("Hello", app=App())).result()

    assert (mission.status, mission.workspace) == ("completed", None)
    assert model.received("task")[0].tools == ["save_artifact", "read_artifact", "ask_user"]


async def test_an_agent_cannot_save_an_artifact_that_would_be_exported_as_settings_or_a_hook(model, client):
    names = [".env", "app/.ENV.local", ".git/hooks/pre-commit"]
    model.on("task", [Call("save_artifact", name=name, content="x") for name in names], "done")
    async with worker():
        handle = await client.start("Save them")
        await handle.result()

    assert ["off limits" in result for result in model.received("task")[-1].results] == [True] * 3
    assert await handle.artifacts() == []


async def test_a_workspace_that_holds_the_home_does_not_show_its_stores(model, client, perdure_home):
    secrets = f"{perdure_home.name}/stack/postgres.json"
    model.on("task", [Call("read_file", path=secrets), Call("list_files", path=perdure_home.name)], "done")
    async with worker(workspace=perdure_home.parent):
        await (await client.start("Look around")).result()

    read, listed = model.received("task")[-1].results
    assert (perdure_home.parent / secrets).is_file()
    assert "off limits" in read
    assert "stack" not in listed


async def test_a_file_that_is_also_saved_as_an_artifact_comes_back_on_another_host(
    model, client, perdure_home, tmp_path
):
    def on_a_new_disk(_):
        shutil.rmtree(perdure_home / "workspaces")
        return Call("read_file", path="report.md")

    (tmp_path / "notes.txt").write_text("notes")
    written, saved = (
        Call("write_file", path="report.md", content="Hi"),
        Call("save_artifact", name="report.md", content="Hi"),
    )
    model.on("task", written, saved, on_a_new_disk, lambda request: request.results[-1])
    async with worker():
        assert (await (await client.start("Report", files=["notes.txt"])).result()).answer == "Hi"


async def test_a_runs_wrong_model_setting_fails_its_own_mission_and_no_other(model, client):
    other = await client.start("Overnight work")
    asked = threading.Event()

    def refuse(request):
        if request.mission == other.id:
            asked.set()
        request.hold(asked)
        return Failure(401)

    model.on("route", refuse)
    mine = await perdure.run("Mine", settings=perdure.Settings(llm_api_key="mistyped"))

    assert mine.status == "failed"
    assert any(request.mission == other.id for request in model.requests)
    assert (await other.status()).status == "running"
