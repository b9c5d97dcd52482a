"""Replies on a terminal and in `events` while they are written. The model is a scripted provider."""

import os
import pty
import re
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from command import on_terminal, perdure, started
from harness import eventually

from perdure.testing import Failure

pytestmark = pytest.mark.processes

SLOW = """
import asyncio
from pathlib import Path

from perdure import App, ModelProfile


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


async def until(name):
    while not Path(name).exists():
        await asyncio.sleep(0.02)


async def first(body, headers):
    task = headers.get("X-Perdure-Task")
    yield chunk(reasoning_content=f"Musing of {task}.")
    yield chunk(content=f"Start of {task} [red] \\x1b]0;title\\x07")
    await until("go")
    if task == "b":
        raise ConnectionError("the line went dead")
    yield chunk("stop", content=" and its end.")


async def second(body, headers):
    yield chunk("stop", content="Whole reply.")


async def final(body, headers):
    yield chunk(content="The answer is")
    await until("finish")
    yield chunk("stop", content=" 42.")


app = App("slow", models={
    "first": ModelProfile(provider=first, operations=["task"], fallback=["second"]),
    "second": ModelProfile(provider=second),
    "final": ModelProfile(provider=final, operations=["aggregate"]),
})
"""


@contextmanager
def printing_to_terminal(*arguments):
    """The command with a terminal for both its streams. `err` is all that the terminal got."""
    reader, terminal = pty.openpty()
    os.set_blocking(reader, False)
    screen = bytearray()

    def read():
        with suppress(OSError):
            while chunk := os.read(reader, 65536):
                screen.extend(chunk)
        return screen

    try:
        with started(*arguments, stdout=terminal, stderr=terminal, env={"TERM": "xterm"}) as command:
            command._read_err = read
            yield command
    finally:
        os.close(reader)
        os.close(terminal)


def plain(screen):
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", screen)


async def test_parallel_agents_show_while_they_write_and_a_failed_try_is_discarded(model, client):
    Path("slow.py").write_text(SLOW)
    Path("plan.yaml").write_text("tasks: [{id: a, instruction: Do a}, {id: b, instruction: Do b}]")

    with on_terminal("run", "Work", "--id", "m", "--app", "slow:app", "--plan", "plan.yaml") as (run, _):
        for words in ("Start of a [red]", "Start of b [red]"):
            await run.says(words)
        with printing_to_terminal("events", "m", "--follow") as log:
            await eventually(lambda: run.err and all(f"{id} writes │ Start of {id}" in plain(log.err) for id in "ab"))
            Path("go").touch()
            await eventually(lambda: log.err and "The answer" in run.err)
            assert not run.out
            Path("finish").touch()
            await eventually(lambda: run.err and "mission.completed" in log.err)
            await log.exits(0)
        await run.exits(0)

        assert run.out == "The answer is 42.\n" and "\x1b]" not in run.err + log.err
        assert "\x1b[2;3mMusing of a." in run.err and "┊ Musing of b." in plain(run.err)
        before, _, after = plain(run.err).partition("failed, and what it wrote is discarded: ")
        assert "Start of b" in before and "Start of b" not in after and "the line went dead" in after
        assert "b: fell back from the profile first to second" in after

    lines = [line.split(None, 1)[1] for line in (await perdure("events", "m")).out.splitlines()]
    assert [line for line in lines if line.startswith("b ")] == [
        "b thinks ┊ Musing of b.",
        "b writes │ Start of b [red] \ufffd]0;title\ufffd",
        "b failed: what this try wrote is discarded",
        "b writes │ Whole reply.",
    ]
    assert "aggregate writes │ The answer is 42." in lines


async def test_in_a_pipe_an_outage_is_one_line_and_the_answer_comes_once(model, client):
    model.on(
        "route", lambda request: Failure(503, "busy") if request.body["model"] == "scripted" else {"route": "direct"}
    )
    model.on("task", lambda request: Failure(503, "busy") if request.body["model"] == "scripted" else "The answer.")

    with started("run", "Work", env={"LLM_FALLBACK": "spare", "LLM_PROFILES__SPARE__MODEL": "small"}) as run:
        await run.exits(0)

    assert run.out == "The answer.\n" and "The answer" not in run.err and "\x1b" not in run.err
    assert run.err.count("busy") == run.err.count("fell back from the profile default to spare (small)") == 1
