import asyncio
import shlex
import sys
from pathlib import Path

import pytest
import workspace_context
from coding import sleep, sleepers, wait_for
from workspace_context import context_in

from perdure import Sandbox
from perdure.domain.errors import InvalidInput, ToolError
from perdure.toolkit.commands import command_tool

run_command = command_tool()


@pytest.fixture(params=[True, False], ids=["sandbox", "no sandbox"])
def ctx(tmp_path, request):
    ctx = context_in(tmp_path)
    ctx.runtime.files.sandbox = Sandbox(enabled=request.param)
    return ctx


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


def test_a_command_needs_approval_and_is_never_replayed():
    spec = command_tool(timeout=30).spec
    assert (spec.name, spec.effect, spec.approval, spec.replay) == ("run_command", "once", True, False)
    assert spec.timeout > 30
    assert not command_tool(approval=False).spec.approval


@pytest.mark.parametrize("settings", [{"timeout": 0}, {"env": "TOKEN"}, {"env": ["TOKEN=1"]}])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(InvalidInput):
        command_tool(**settings)


async def test_the_result_has_the_exit_code_and_both_streams(ctx):
    result = await run_command("pwd -P; cat; echo oops >&2; exit 3", ctx=ctx)
    assert result == f"Exit code: 3\n{ctx.workspace.resolve()}\noops\n"


@pytest.mark.parametrize("command", [" ", "echo \x00", "#" * 200_000], ids=["empty", "nul", "long"])
async def test_a_command_that_cannot_start_is_a_tool_error(ctx, command):
    with pytest.raises(ToolError):
        await run_command(command, ctx=ctx)


async def test_only_harmless_and_named_variables_are_inherited(ctx, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "classified")
    monkeypatch.setenv("REGION", "eu")
    result = await command_tool(env=["REGION", "UNSET"])('echo "$LLM_API_KEY/$REGION/${PATH:+path}"', ctx=ctx)
    assert result == "Exit code: 0\n/eu/path\n"


async def test_long_output_keeps_its_start_and_end(ctx):
    result = await run_command(r"printf 'first\377\000\n'; seq 500000; echo last", ctx=ctx)
    assert result.startswith("Exit code: 0\nfirst\ufffd\ufffd\n") and result.endswith("500000\nlast\n")
    assert "bytes left out" in result and len(result) < 16_000


async def test_background_processes_end_with_the_shell(ctx):
    call = asyncio.create_task(run_command(f"{sleep(ctx.workspace)} & {wait_for('go')}", ctx=ctx))
    await until(lambda: sleepers(ctx.workspace))
    (ctx.workspace / "go").touch()
    assert await call == "Exit code: 0\n"
    await until(lambda: not sleepers(ctx.workspace))


async def test_the_time_limit_ends_the_command_and_keeps_its_output(ctx):
    result = await command_tool(timeout=2)(f"trap '' TERM; echo begun; {sleep(ctx.workspace)} & wait", ctx=ctx)
    assert result.startswith("Ended at the time limit of 2 s.") and result.endswith("begun\n")
    await until(lambda: not sleepers(ctx.workspace))


async def test_stopping_also_ends_a_child_that_left_the_process_group(ctx):
    script = f"import os; os.setsid(); os.execvp('sleep', {sleep(ctx.workspace).split()})"
    call = asyncio.create_task(run_command(shlex.join([sys.executable, "-c", script]) + " & wait", ctx=ctx))
    await until(lambda: sleepers(ctx.workspace))
    ctx.stopping.set()
    assert "cancelled" in await call
    await until(lambda: not sleepers(ctx.workspace))


async def test_a_call_that_is_already_stopping_runs_nothing(ctx):
    ctx.stopping.set()
    with pytest.raises(ToolError, match="before the command started"):
        await run_command("touch ran", ctx=ctx)
    assert not (ctx.workspace / "ran").exists()


async def test_cancelling_the_call_ends_the_command(ctx):
    call = asyncio.create_task(run_command(f"{sleep(ctx.workspace)} & wait", ctx=ctx))
    await until(lambda: sleepers(ctx.workspace))
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await until(lambda: not sleepers(ctx.workspace))


async def test_a_command_ends_when_its_worker_is_killed(ctx):
    script = f"""
import asyncio, pathlib
from workspace_context import context_in
from perdure import Sandbox, command_tool
ctx = context_in(pathlib.Path({str(ctx.workspace)!r}))
ctx.runtime.files.sandbox = Sandbox(enabled={ctx.runtime.files.sandbox.enabled})
asyncio.run(command_tool()("{sleep(ctx.workspace)} & wait", ctx=ctx))
"""
    support = Path(workspace_context.__file__).parent
    worker = await asyncio.create_subprocess_exec(sys.executable, "-c", script, cwd=support)
    try:
        await until(lambda: sleepers(ctx.workspace))
    finally:
        worker.kill()
        await worker.wait()
    await until(lambda: not sleepers(ctx.workspace))
