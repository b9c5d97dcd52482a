"""`ToolContext`: what a tool can read and do while it serves a call."""

import asyncio
import threading
from collections.abc import Awaitable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, Protocol

from ..domain.agents.toolset import Toolset
from ..domain.base import JsonObject
from ..domain.errors import CannotWait
from ..domain.memory.records import Proposal, Record
from ..domain.missions.artifacts import Artifact
from ..domain.missions.view import BoardNote
from ..domain.text import storable
from ..domain.tools.file_history import FileHistory, FileWrite
from ..domain.waits.callbacks import USUAL_LIFETIME, check_lifetime
from ..domain.waits.kinds import WHO_MAY_WAIT, Deadline, ForEvent, Sleep, TimedWait, Wait, Woken, check_event_name


@dataclass(frozen=True, kw_only=True)
class Caller:
    org: str
    """The org that owns the Mission."""
    user: str | None
    """The user for whom the Mission runs."""
    mission: str
    """The Mission's id."""
    context: JsonObject
    """What the caller passed as `context`. The model never sees it."""
    deps: Any
    """What the worker was given as `deps`."""
    trial: str | None = None
    """The id of the trial to which the Mission belongs, if it does. Code must then change nothing."""


@dataclass(frozen=True)
class Lease:
    """What one attempt has to itself, so that its tests and servers do not meet another's."""

    branch: str
    worktree: Path
    scratch: Path
    """A folder outside the worktree. Commands get it as `PERDURE_SCRATCH`."""
    ports: range
    """Commands get the ends as `PERDURE_FIRST_PORT` and `PERDURE_LAST_PORT`."""
    database: str
    """A name for databases that it creates. Commands get it as `PERDURE_DATABASE_NAME`."""


@dataclass(frozen=True)
class CommandResult:
    """How a shell command ended."""

    exit_code: int | None
    """`None` if it was ended at its time limit, or by a cancel."""
    report: str
    """A line that says how it ended, and then the start and the end of its output."""


class FileChange(Protocol):
    """A change that a built-in tool is about to make to one file."""

    history: FileHistory
    must_read_first: bool
    """Whether the agent may overwrite only a file that it has read."""

    @property
    def is_stored(self) -> bool:
        """Whether `record` has stored the content, from which any host rebuilds a Mission's own folder."""
        ...

    async def record(self, write: FileWrite, content: bytes) -> bool:
        """Call this before the file is replaced. False if another host has changed the file, so start again."""
        ...


class Files(Protocol):
    """A Mission's folder and artifacts, as the worker provides them."""

    @property
    def lease(self) -> Lease | None: ...

    def folder(self) -> Path: ...

    async def check_write(self, name: str) -> str:
        """Raise unless the Task may write that path. Gives what the agent must be told about such a write."""
        ...

    async def save(self, name: str, content: bytes) -> Artifact: ...

    async def read(self, name: str) -> bytes: ...

    async def run_command(
        self, command: str, env: Sequence[str], timeout: float, stopping: threading.Event
    ) -> CommandResult: ...

    def changing(self, name: str) -> AbstractAsyncContextManager[FileChange]:
        """Changes to one file take turns in this block."""
        ...


class AgentAccess(Protocol):
    """The calling agent's own affairs, for the tools that come with a feature."""

    @property
    def toolset(self) -> Toolset: ...

    async def activate(self, names: Sequence[str]) -> Sequence[str]:
        """Gives the tools that are active afterwards."""
        ...

    async def post(self, text: str) -> int: ...

    async def notes(self, after: int) -> Sequence[BoardNote]: ...

    async def recall(self, query: str) -> Sequence[Record]: ...

    async def propose(self, proposal: Proposal) -> None: ...


class ToolRuntime(Protocol):
    """All that a `ToolContext` needs of the worker, or of a test, that runs the tool."""

    @property
    def files(self) -> Files: ...

    @property
    def agent(self) -> AgentAccess | None: ...

    def mark(self, value: str) -> str: ...

    def hide(self, text: str, lines: bool = False) -> str: ...

    def conceal(self, value: str, name: str) -> None:
        """Unlike a marked value, one that is concealed is not stored, and no agent can pass it on."""
        ...

    def wait(self, wait: Wait) -> Awaitable[Any]:
        """The wait's result. If it has none yet, the tool is cancelled here, and runs again from the top later."""
        ...

    async def callback_url(self, call: str, name: str, lifetime: timedelta) -> str: ...


@dataclass(frozen=True, kw_only=True)
class ToolContext(Caller):
    """Annotate a tool's parameter with this type to receive it. The model does not see that parameter."""

    task: str
    """The id of the Task that made the call. Empty for a hook outside any Task."""
    idempotency_key: str
    """The same on every try of this call, and different for every other call."""
    room: int
    """The characters of a result that the agent gets at once. A longer one becomes an artifact with a preview."""
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when nobody waits for the result any longer: the call timed out or its Task was cancelled."""
    runtime: ToolRuntime = field(repr=False)
    """The worker behind this object. It is for Perdure's own tools, and may change in any release."""

    @property
    def workspace(self) -> Path:
        """The Task's worktree, the worker's shared workspace, or else the Mission's own folder."""
        return self.runtime.files.folder()

    @property
    def lease(self) -> Lease | None:
        """The Task's lease, if it has one."""
        return self.runtime.files.lease

    def mark_secret(self, value: str) -> str:
        """Keep a value from the model and from all that is shown. Returns the marker that stands in for it.

        An agent can pass the marker to a tool, which gets the value.
        """
        return self.runtime.mark(storable(value))

    async def run_command(self, command: str, *, timeout: float = 600, env: Sequence[str] = ()) -> CommandResult:
        """Run a shell command in the workspace, inside the App's sandbox. `env` names variables to pass on."""
        return await self.runtime.files.run_command(command, env, timeout, self.stopping)

    async def save_artifact(self, name: str, content: str | bytes) -> Artifact:
        """Store a file with the Mission. Saving a name again replaces what that name gives."""
        return await self.runtime.files.save(name, content.encode() if isinstance(content, str) else content)

    async def read_artifact(self, name: str) -> bytes:
        """The content of one of the Mission's artifacts, verified against its hash."""
        return await self.runtime.files.read(name)

    def sleep(self, seconds_or_time: Deadline) -> Coroutine[Any, Any, None]:
        """Wait for seconds, for a timedelta, or until a datetime that has a time zone. Await this.

        The tool must be `read` or `idempotent`, since it [runs again from the top](waiting.md) afterwards.
        """
        return self._wait(Sleep(seconds_or_time))

    def wait_for(self, name: str, timeout: Deadline | None = None) -> Coroutine[Any, Any, Any]:
        """The data of the next event with this name, or None at the time-out. Await this, as with `sleep`."""
        return self._wait(ForEvent(name, timeout))

    async def callback_url(self, name: str, *, expires: float | timedelta = USUAL_LIFETIME) -> str:
        """A secret [URL](events.md#callback-urls) at which a third party can send the Mission events of this name.

        Every try of this call gets the same one. A `once` tool may make one, too.
        """
        return await self.runtime.callback_url(self.idempotency_key, check_event_name(name), check_lifetime(expires))

    def _wait(self, wait: TimedWait) -> Coroutine[Any, Any, Any]:
        # Refused at the call: a plain function would drop the coroutine, and go on as if it had waited.
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            raise CannotWait(WHO_MAY_WAIT) from None
        return _data_of(self.runtime.wait(wait))


async def _data_of(waiting: Awaitable[Woken]) -> Any:
    return (await waiting).data
