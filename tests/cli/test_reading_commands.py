"""`list`, `show`, `events` and `artifacts`, with no worker running. The model is scripted."""

import json
import os
from pathlib import Path

import pytest
from command import perdure, together
from harness import events, plan, worker

from perdure.testing import Call

pytestmark = pytest.mark.processes

HOSTILE = "[red]x[/nothing] \x1b]0;title\x07 \x9b2J"


async def test_they_say_why_a_mission_is_not_moving_and_keep_its_text_as_text(model, client):
    model.on("task", Call("ask_user", question=f"Which? {HOSTILE}"), task="ask")
    model.on("task", Call("save_artifact", name="notes.txt", content="x"), f"Found {HOSTILE}", task="find")
    async with worker():
        asking = await client.start(HOSTILE, id="-asking", plan=plan("ask", "find"), user="u-7")
        [question] = (await asking.wait()).interactions
    await client.start("Later", id="unserved", app="other")

    shown, listed, unserved, mine, log, lines = await together(
        perdure("show", "--", "-asking"),
        perdure("list"),
        perdure("list", "--waiting", "no_worker", "--app", "other", "--json"),
        perdure("list", "--status", "running", "--user", "u-7", "--json"),
        perdure("events", "--", "-asking"),
        perdure("events", "--json", "--after", "3", "--", "-asking"),
    )

    for result in (shown, listed, log):
        assert "[red]x[/nothing]" in result.out and not {"\x1b", "\x07", "\x9b"} & set(result.out)
    assert all(part in shown.out for part in ("Waiting for a ", "Found [red]", "save_artifact", "3 model calls"))
    assert shown.suggested("answer") == ["answer", "--", "-asking", question.id, "TEXT"]
    assert listed.out.splitlines()[1].split()[:3] == ["unserved", "running", "no_worker"]
    assert ([each["id"] for each in unserved.json], [each["id"] for each in mine.json]) == (["unserved"], ["-asking"])
    whole = [event.model_dump(mode="json") for event in await events(asking)]
    assert [json.loads(line) for line in lines.out.splitlines()] == whole[3:]


async def test_an_unknown_id_and_a_closed_pipe_end_without_a_traceback(model, client):
    await client.start("Work", id="m")
    reader, writer = os.pipe()
    os.close(reader)

    unknown, piped = await together(
        perdure("wait", "m", "--org", "acme", "--json", exits=2), perdure("show", "m", stdout=writer, exits=141)
    )

    os.close(writer)
    assert "perdure list" in unknown.err and not unknown.out and not piped.err


async def test_artifacts_stay_inside_the_folder_and_replace_no_different_file(model, client):
    names = ["new/a.txt", "same.txt", "mine.txt", "link/b.txt", "dangling.txt"]
    model.on("task", [Call("save_artifact", name=name, content="theirs") for name in names], "Saved.")
    async with worker():
        await (await client.start("Save", id="m")).result()
    out, elsewhere = Path("out"), Path("elsewhere").resolve()
    out.mkdir()
    elsewhere.mkdir()
    (out / "same.txt").write_text("theirs")
    (out / "mine.txt").write_text("mine")
    (out / "link").symlink_to(elsewhere)
    (out / "dangling.txt").symlink_to(elsewhere / "c.txt")

    result = await perdure("artifacts", "m", "--out", out, "--json", exits=1)

    assert sorted(artifact["name"] for artifact in result.json) == sorted(names)
    assert ((out / "new/a.txt").read_text(), (out / "mine.txt").read_text()) == ("theirs", "mine")
    assert not list(elsewhere.iterdir())
    assert [name for name in names if f"{name} was not written" in result.err] == names[2:]
