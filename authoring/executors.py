"""`AgentContext`: what a custom executor can read and do."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel

from ..domain.missions.artifacts import Artifact
from ..domain.missions.plan import Task
from ..domain.waits.callbacks import USUAL_LIFETIME, check_lifetime
from ..domain.waits.kinds import Deadline, ForEvent, Sleep, TimedWait, Woken, check_event_name
from .media import Media
from .stages import Asking
from .tool_functions import ToolFunction
from .tools import AnyTool

if TYPE_CHECKING:
    from openai import AsyncOpenAI


class RecordedCalls(Protocol):
    """An attempt's calls, each of which is made once however often its executor runs."""

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str: ...

    async def remember(self, name: str, produce: Callable[[], Any]) -> Any: ...

    async def wait(self, wait: TimedWait) -> Woken: ...

    async def callback_url(self, name: str, lifetime: timedelta) -> str: ...

    async def save(self, name: str, content: bytes) -> Artifact: ...

    async def read(self, name: str) -> bytes: ...


class ForFrameworks(Protocol):
    """The same calls, in the forms that another framework's agent takes."""

    def openai(self) -> "AsyncOpenAI": ...

    def functions(self, names: Sequence[str]) -> list[ToolFunction]: ...


@dataclass(frozen=True, kw_only=True)
class AgentContext(Asking):
    """An attempt as its executor sees it.

    After a crash, a wait or new guidance the executor starts again, and the calls that it has made through this
    object give what they gave before. So it should reach the outside world in no other way.
    """

    task: Task
    """Its Task, which cannot be changed."""
    attempt: int
    """1 for the Task's first attempt, and so on."""
    brief: str
    """All that the default loop would tell its model of the Task, as a prompt."""
    inputs: Mapping[str, str]
    """The result of each Task that this one depends on."""
    failure: str
    """Why the last attempt failed, if one did."""
    _recorded: RecordedCalls = field(repr=False)
    _frameworks: ForFrameworks = field(repr=False)

    async def call(self, tool: AnyTool | str, /, **arguments: Any) -> str:
        """Call one of the agent's tools, and give the result as a model would get it. A failure is a `ToolError`."""
        return await self._recorded.call(tool if isinstance(tool, str) else tool.name, arguments)

    async def delegate(self, agent: str, instruction: str) -> str:
        """Have one of its `delegates` do something, and give the result. A failure is a `ToolError`."""
        return await self.call("delegate", agent=agent, instruction=instruction)

    async def remember(self, name: str, produce: Callable[[], Any]) -> Any:
        """What `produce()` gave the first time, as JSON data. This is for the time, random numbers and the like."""
        return await self._recorded.remember(name, produce)

    async def sleep(self, seconds_or_time: Deadline) -> None:
        """[Wait](waiting.md) for seconds, for a timedelta, or until a datetime that has a time zone."""
        await self._recorded.wait(Sleep(seconds_or_time))

    async def wait_for(self, name: str, timeout: Deadline | None = None) -> Any:
        """The data of the next event with this name, or None at the time-out."""
        return (await self._recorded.wait(ForEvent(name, timeout))).data

    async def callback_url(self, name: str, *, expires: float | timedelta = USUAL_LIFETIME) -> str:
        """A secret [URL](events.md#callback-urls) at which a third party can send the Mission events of this name."""
        return await self._recorded.callback_url(check_event_name(name), check_lifetime(expires))

    async def save_artifact(self, name: str, content: str | bytes) -> Artifact:
        """Store a file with the Mission."""
        return await self._recorded.save(name, content.encode() if isinstance(content, str) else content)

    async def read_artifact(self, name: str) -> bytes:
        """The content of one of the Mission's artifacts."""
        return await self._recorded.read(name)

    def openai(self) -> "AsyncOpenAI":
        """A client for another framework's agent, whose chat completions and responses are recorded as `ask` is.

        They go to this agent's model, unless a request's `model` names one of the App's profiles.
        """
        return self._frameworks.openai()

    def functions(self, *tools: AnyTool | str) -> list[ToolFunction]:
        """These of the agent's tools, for another framework's agent. By default all but the built-in ones."""
        return self._frameworks.functions([tool if isinstance(tool, str) else tool.name for tool in tools])


Executor = Callable[[AgentContext], Awaitable[str | Media | BaseModel | Mapping[str, Any] | Sequence[Any]]]
