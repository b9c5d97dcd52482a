"""Shell commands, and the `run_command` tool. There is no sandbox: a command can do whatever the worker's user can."""

import asyncio
import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from ..authoring.context import Lease, ToolContext
from ..authoring.tools import Tool, tool
from ..domain.errors import InvalidInput, ToolError
from ..domain.text import storable

MAX_COMMAND_BYTES = 100_000
HARMLESS_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "VIRTUAL_ENV"),
)

_HEAD_BYTES = 5000
_TAIL_BYTES = 9000
_POLL_SECONDS = 0.1
_SECONDS_TO_REPORT = 5

# The worker holds the other end of this script's stdin and never writes to it. If the worker is killed,
# the pipe closes and the watcher ends the process group, so that no command outlives its time limit.
_LAUNCHER = """
exec 3<&0 </dev/null
( (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-
"""


class _Output(asyncio.SubprocessProtocol):
    """Keeps the start and the end of what a command prints."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._kept = bytearray()
        self._dropped = 0

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self._kept += data if isinstance(data, bytes) else data.encode()
        if (excess := len(self._kept) - _HEAD_BYTES - _TAIL_BYTES) > 0:
            del self._kept[_HEAD_BYTES : _HEAD_BYTES + excess]
            self._dropped += excess

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self) -> str:
        gap = f"\n[… {self._dropped:,} bytes left out …]\n".encode() if self._dropped else b""
        return storable((self._kept[:_HEAD_BYTES] + gap + self._kept[_HEAD_BYTES:]).decode(errors="replace"))


class _ProcessTree:
    """A shell's process group, and the descendants that were seen before they could leave it."""

    def __init__(self, pid: int) -> None:
        self._group = pid
        self._seen: set[psutil.Process] = set()
        self._shell: psutil.Process | None = None
        with suppress(psutil.Error):
            self._shell = psutil.Process(pid)

    def look(self) -> None:
        self._seen = {process for process in self._seen if process.is_running()}
        with suppress(psutil.Error):
            self._seen.update(self._shell.children(recursive=True) if self._shell else ())

    def end(self) -> None:
        self.look()
        for process in list(self._seen):
            with suppress(psutil.Error):
                self._seen.update(process.children(recursive=True))
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, signal.SIGKILL)
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


async def _watch(output: _Output, tree: _ProcessTree, timeout: float, stopping: threading.Event) -> str | None:
    """Wait for the shell to exit, or say why it has to be ended."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + timeout
    while not await _within(_POLL_SECONDS, output.exited):
        if stopping.is_set():
            return "Ended early: the call was cancelled."
        if clock() >= deadline:
            return f"Ended at the time limit of {timeout:g} s."
        tree.look()
    return None


async def shell(
    command: str, folder: Path, lease: Lease | None, env: Sequence[str], timeout: float, stopping: threading.Event
) -> tuple[int | None, str]:
    """The exit code, unless it had to be ended, and a report with its output."""
    variables = {name: os.environ[name] for name in (*HARMLESS_VARIABLES, *env) if name in os.environ}
    if lease:
        variables |= {"PERDURE_SCRATCH": str(lease.scratch), "PERDURE_DATABASE_NAME": lease.database}
        variables |= {"PERDURE_FIRST_PORT": str(lease.ports[0]), "PERDURE_LAST_PORT": str(lease.ports[-1])}
    try:
        transport, output = await asyncio.get_running_loop().subprocess_exec(
            _Output,
            *("/bin/sh", "-c", _LAUNCHER, "sh", command),
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
    except OSError as error:
        raise ToolError(f"The shell could not be started: {error.strerror}. Tell the user.") from None
    tree = _ProcessTree(transport.get_pid())
    try:
        ended = await _watch(output, tree, timeout, stopping)
    finally:
        tree.end()
        try:
            await _within(1, output.exited)
            # A daemon that got away may hold the pipe open for ever.
            await _within(1, output.drained)
        finally:
            transport.close()
    if ended:
        return None, f"{ended} The command may have done part of its work.\n{output.text()}"
    return transport.get_returncode(), f"Exit code: {transport.get_returncode()}\n{output.text()}"


def command_tool(*, approval: bool = True, timeout: float = 600, env: Sequence[str] = ()) -> Tool[..., object]:
    """Build the `run_command` tool, which runs shell commands in the workspace. It is no sandbox.

    Args:
        approval: Each command waits for a person to approve it.
        timeout: Seconds after which a command is ended.
        env: Names of the worker's environment variables to pass on, besides a few harmless ones.
    """
    if not timeout > 0:
        raise InvalidInput("command_tool: its timeout must be above 0 seconds")
    if isinstance(env, str) or any("=" in name for name in env):
        raise InvalidInput("command_tool: env takes a list of variable names, such as ['GITHUB_TOKEN']")

    async def run_command(command: str, *, ctx: ToolContext) -> str:
        if not command.strip() or command != storable(command) or len(command.encode()) > MAX_COMMAND_BYTES:
            raise ToolError(f"A command is 1 to {MAX_COMMAND_BYTES:,} bytes of text. Put a longer script in a file.")
        if ctx.stopping.is_set():
            raise ToolError("The call was cancelled before the command started.")
        return (await shell(command, ctx.workspace, ctx.lease, env, timeout, ctx.stopping))[1]

    run_command.__doc__ = (
        "Run a /bin/sh command in the workspace. Returns its exit code and output. "
        f"It gets no input and {timeout:g} seconds, and its background processes end with it."
    )
    declare = tool(
        effect="once", approval=approval, timeout=timeout + _SECONDS_TO_REPORT, replay=False, writes_files=True
    )
    return declare(run_command)
