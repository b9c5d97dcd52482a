"""One shell command from start to end, and the check that this host can sandbox one."""

import asyncio
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...authoring.context import CommandResult, Lease
from ...domain.errors import NoSandbox, ToolError
from ...domain.text import storable
from ...domain.tools.sandbox import Sandbox
from ..command_records import CommandRecord, target_of
from ..git import GitFailed
from . import bubblewrap, cleanup, seatbelt
from .git_copy import copy_git_dir
from .process import ProcessSpec, run_process
from .view import CommandFolders, view_of

MAX_COMMAND_BYTES = 100_000
HARMLESS_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "VIRTUAL_ENV"),
)

_SECONDS_TO_CHECK = 60
_WITHOUT_ONE = (
    "To run commands without one, start a new Mission with `--sandbox off` or App(sandbox=Sandbox(enabled=False))"
)

_working: set[str] = set()
"""The sandbox programs that have passed the check in this process."""


async def check_sandbox() -> str:
    """The program that makes sandboxes here. Raises `NoSandbox` if there is none that works."""
    if sys.platform not in ("linux", "darwin"):
        raise NoSandbox(f"commands need a sandbox, which Perdure has only on Linux and macOS. {_WITHOUT_ONE}")
    if not (program := seatbelt.SANDBOX_EXEC if sys.platform == "darwin" else bubblewrap.find_bwrap()):
        raise NoSandbox(
            f"commands need a sandbox, and bubblewrap is missing: install it, as with `apt install bubblewrap`. "
            f"{_WITHOUT_ONE}"
        )
    if program not in _working:
        with TemporaryDirectory() as empty:
            folders = CommandFolders(workspace=Path(empty).resolve(), home=Path(empty, "home"))
            tried = await _run_inside("true", {}, Sandbox(), folders, _SECONDS_TO_CHECK, threading.Event())
        if tried.exit_code != 0:
            needs = "" if sys.platform == "darwin" else ": it needs user namespaces, and a version with --bind-fd"
            said = " ".join(tried.report.split())[:300]
            raise NoSandbox(f"commands need a sandbox, and {program} cannot make one ({said}){needs}. {_WITHOUT_ONE}")
        _working.add(program)
    return program


async def run_command(
    command: str,
    sandbox: Sandbox,
    folders: CommandFolders,
    lease: Lease | None,
    env: Sequence[str],
    timeout: float,
    stopping: threading.Event,
) -> CommandResult:
    """Raises `ToolError` only if the command has not started."""
    if not command.strip() or command != storable(command) or len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError(f"A command is 1 to {MAX_COMMAND_BYTES:,} bytes of text. Put a longer script in a file.")
    if stopping.is_set():
        raise ToolError("The call was cancelled before the command started.")
    variables = {name: os.environ[name] for name in (*HARMLESS_VARIABLES, *env) if name in os.environ}
    if lease:
        variables |= {"PERDURE_SCRATCH": str(lease.scratch), "PERDURE_DATABASE_NAME": lease.database}
        variables |= {"PERDURE_FIRST_PORT": str(lease.ports[0]), "PERDURE_LAST_PORT": str(lease.ports[-1])}
        # Unless git ignores it, the bytecode would be committed with the work.
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
    if not sandbox.enabled:
        bare = ProcessSpec(["/bin/sh", "-c", command], variables)
        return await run_process(bare, folders.workspace, timeout, stopping)
    await check_sandbox()
    return await _run_inside(command, variables, sandbox, folders, timeout, stopping)


async def _run_inside(
    command: str,
    variables: Mapping[str, str],
    sandbox: Sandbox,
    folders: CommandFolders,
    timeout: float,
    stopping: threading.Event,
) -> CommandResult:
    workspace = folders.workspace
    with ExitStack() as exits:
        try:
            own = Path(exits.enter_context(TemporaryDirectory(prefix="perdure-", ignore_cleanup_errors=True))).resolve()
            await asyncio.to_thread(cleanup.prepare_home, folders.home)
            git = await copy_git_dir(workspace, folders.repository, own / "git")
            view = await asyncio.to_thread(view_of, sandbox, folders, git)
            if git:
                hidden = [path for path in view.private if view.access.get(path) == "hidden"]
                await git.overlook(workspace, [path for path in hidden if path.name != ".git"])
            settings = {str(path): target_of(path) for path in view.settings}
            record = CommandRecord(str(workspace), settings, [*map(str, view.protected())], bool(folders.repository))
            if sys.platform == "darwin":
                (own / "tmp").mkdir()
                spec = seatbelt.confine(command, variables, view, own / "tmp", network=sandbox.network)
            else:
                spec = bubblewrap.confine(command, variables, view, folders.repository, exits, network=sandbox.network)
            record_file = cleanup.watch(record, folders.home, own, exits)
        except (OSError, GitFailed) as error:
            raise ToolError(f"The command was not run, because its sandbox could not be set up: {error}") from None
        try:
            result = await run_process(spec, workspace, timeout, stopping)
        finally:
            notes = await asyncio.to_thread(cleanup.disable_new_settings, record_file)
    return replace(result, report=result.report + storable(notes))
