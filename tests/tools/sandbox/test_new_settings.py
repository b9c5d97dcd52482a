"""A `.git` or `.env` that a command makes in the real sandbox is disabled, however the command ends."""

import asyncio
import os
import sys

import psutil
import pytest
from harness import eventually, worker
from repos import repository
from sandboxed import run

from perdure import App, InvalidInput, Settings
from perdure.cli.app_flags import AppFlags
from perdure.domain.missions.artifacts import FENCE

pytestmark = [
    pytest.mark.guarantee(64),
    pytest.mark.usefixtures("home"),
    pytest.mark.skipif(sys.platform != "linux", reason="these need bubblewrap"),
]


async def test_a_repository_or_an_env_file_that_a_command_makes_is_disabled(work):
    said = await run("git init -q; git init -q inner; echo PERDURE_APP=mine:app > .env", work)
    assert "[inner/.git was renamed to .git.disabled-1" in said
    assert {path.name for path in work.iterdir()} == {".env.disabled-1", ".git.disabled-1", "inner"}


async def test_settings_in_a_folder_that_is_not_searched_are_disabled(work):
    await run("touch .env; chmod 311 .", work)
    work.chmod(0o755)
    assert not (work / ".env").exists()
    await run(f"git init -q .kube; git init -q marked; touch marked/{FENCE}", work)
    assert not (work / ".kube/.git").exists() and not (work / "marked/.git").exists()


@pytest.mark.parametrize("folder", ["node_modules/a/b", "venv/lib/site-packages/a", ".kube/a/b", "closed/a/b"])
async def test_a_repository_is_disabled_however_deep_it_lies(work, folder):
    said = await run(f"git init -q {folder}; chmod 0 closed", work)
    assert f"[{folder}/.git was renamed" in said and not (work / folder / ".git").exists()


async def test_a_repository_among_the_dependencies_is_kept_and_cannot_be_changed(work):
    settings = repository(work / "node_modules/a/b") / ".git/config"
    before = settings.read_text()
    await run(f"echo x >> {settings}; mv node_modules/a moved", work)
    assert settings.read_text() == before


async def kill_during_a_command(work, home, *, watcher_too):
    """Returns once whatever is left of the worker has ended."""
    repository(work / "users")
    (temporary := work.parent / "temporary").mkdir()
    script = f"""
import asyncio, pathlib, threading
from perdure import Sandbox
from perdure.adapters.sandbox import CommandFolders, run_command
folders = CommandFolders(workspace=pathlib.Path({str(work)!r}), home=pathlib.Path({str(home)!r}))
command = "git init -q; echo LLM_CONTEXT_WINDOW=4321 > .env; touch ready; sleep 600"
asyncio.run(run_command(command, Sandbox(), folders, None, (), 600, threading.Event()))
"""
    env = {**os.environ, "TMPDIR": str(temporary)}
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", script, cwd=work.parent, env=env)
    try:
        await eventually((work / "ready").exists)
        children = psutil.Process(process.pid).children()
        [watcher] = [each for each in children if "perdure.adapters.sandbox.cleanup" in each.cmdline()]
        # A command that is still running is left alone.
        await run("true", work, perdure_home=home)
        assert (work / ".env").exists()
        if watcher_too:
            watcher.kill()
    finally:
        process.kill()
        await process.wait()
    await eventually(lambda: has_ended(watcher))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_disabled(work):
    assert {path.name for path in work.iterdir()} == {".env.disabled-1", ".git.disabled-1", "ready", "users"}
    assert (work / "users/.git").is_dir()


@pytest.mark.processes
async def test_what_a_command_has_made_is_disabled_when_its_worker_is_killed(work, tmp_path):
    await kill_during_a_command(work, tmp_path / "data", watcher_too=False)
    assert_disabled(work)
    assert not any(tmp_path.glob("temporary/perdure-*"))


@pytest.mark.processes
@pytest.mark.parametrize("then", ["a worker", "a command", "run --leases"])
async def test_after_the_host_has_stopped_they_are_ignored_and_then_disabled(
    model, perdure_home, work, monkeypatch, then
):
    await kill_during_a_command(work, perdure_home, watcher_too=True)
    monkeypatch.chdir(work)
    monkeypatch.delenv("LLM_CONTEXT_WINDOW", raising=False)
    assert (work / ".env").exists()
    assert (Settings().llm_context_window, Settings().variables("LLM_CONTEXT")) == (None, {})
    if then == "a command":
        await run("true", work, perdure_home=perdure_home)
    elif then == "run --leases":
        # This check runs git before the worker starts.
        with pytest.raises(InvalidInput, match="need a git work tree"):
            await AppFlags(leases=True).check_repository(App(), work)
    else:
        async with worker():
            pass
    assert_disabled(work)
    (work / ".env.disabled-1").rename(work / ".env")
    assert Settings().llm_context_window == 4321
