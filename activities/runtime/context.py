"""What activities share: the worker's parts, the Mission at hand, and the gate that each call passes."""

import asyncio
import copy
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from ...adapters.git import mark_of
from ...adapters.llm import Models, PooledModel
from ...adapters.postgres import attempts, documents, missions
from ...adapters.postgres.attempts import AttemptRow
from ...adapters.postgres.database import Database, MissionRow, Session
from ...authoring.context import Lease
from ...authoring.hooks import Hook
from ...authoring.tools import AnyTool
from ...domain.agents.specs import AgentSpec, ToolSpec
from ...domain.agents.toolset import Toolset
from ...domain.base import Ref
from ...domain.errors import CannotServe
from ...domain.llm import prompts, tool_definitions
from ...domain.llm.compaction import Compaction, Line
from ...domain.lru import LruCache
from ...domain.missions.changes import TaskStarted
from ...domain.missions.plan import Task
from ...domain.missions.request import AttemptKey, MissionKey, Request, Target
from ...domain.payloads.attempt import AttemptClosed
from ...domain.payloads.waits import Held
from ...domain.releases.release import Around, Limits, Release
from ...domain.repositories.review import Leases, Review, gate_of
from ...services.missions import liveness
from ...services.releases.installed import Installed
from ...services.stores import Stores
from .vault import Vault

_LIVENESS_SECONDS = 3.0
# About as long as it would take to read again.
_FRESH_SECONDS = 0.003


class Halt(BaseException):
    """Ends an activity early, with this result. It is no Exception, so an author's `except` lets it by."""

    def __init__(self, result: BaseModel) -> None:
        self.result = result


class CallFailed(Exception):
    """Trying again cannot help. It is `fatal` when no other attempt would get through either.

    `tool_error` is the error of a published tool, which its caller may see.
    """

    def __init__(self, message: str, *, fatal: bool, tool_error: str = "") -> None:
        super().__init__(message)
        self.fatal = fatal
        self.tool_error = tool_error


class HookFailed(CallFailed):
    """Not to be taken for a model that merely gave no answer."""


@dataclass
class Pinned:
    """What is fixed about a Mission once it is admitted."""

    request: Request
    release: Release
    limits: Limits
    asked: str
    """The request's text, with its secrets hidden."""
    vault: Vault
    hidden: int = 0
    """How many secrets the Mission had when `asked` was last searched for them."""
    stored_tools: dict[str, Ref | None] = field(default_factory=dict[str, Ref | None])
    seen_open: float = field(default_factory=time.monotonic)


@dataclass
class Assignment:
    """What is fixed about an attempt, and as much of its transcript as this worker has read."""

    start: TaskStarted
    task: Task
    agent: AgentSpec | None
    toolset: Toolset
    model: PooledModel
    room: int
    """The characters of a tool's result that its agent is given at once."""
    caller: "Assignment | None"
    orphans: Sequence[str] = ()
    """Tools with abandoned `once` effects that no call can match, since a retry has moved to another release."""
    invokes: Target | None = None
    """The tool call that is all its work."""
    servable: bool = False
    lease: Lease | None = None
    transcript: list[Line] = field(default_factory=list[Line])
    compaction: tuple[Ref | None, Compaction] = (None, Compaction())
    _sent: tuple[list[str], str | None] | None = None

    @property
    def agent_name(self) -> str | None:
        return self.agent.name if self.agent else None

    @property
    def has_executor(self) -> bool:
        return bool(self.invokes or (self.agent and (self.agent.executor or self.agent.panel_rounds)))

    @property
    def topic(self) -> str:
        return prompts.joined(self.task.title, self.task.instruction)

    @property
    def chain(self) -> list["Assignment"]:
        """It and those that are waiting for it."""
        return [self, *(self.caller.chain if self.caller else ())]

    def definitions(self, active: Sequence[str]) -> str | None:
        if not self._sent or self._sent[0] != [*active]:
            self._sent = ([*active], tool_definitions.definitions(self.toolset.shown(active)))
        return self._sent[1]


@dataclass(frozen=True)
class RunningEffect:
    """A `once` call in this process. It outlives its activity, because its outcome must be recorded."""

    task: asyncio.Task[None]
    stopping: threading.Event
    until: float


@dataclass(kw_only=True)
class WorkerState:
    stores: Stores
    models: Models
    installed: Installed
    plain_release: Release
    """That of an App with nothing but the built-in tools."""
    deps: object
    workspace: Path | None
    output: type[BaseModel] | None
    pins: LruCache[str, Pinned] = field(default_factory=lambda: LruCache(1000))
    assignments: LruCache[tuple[str, str, int], Assignment] = field(default_factory=lambda: LruCache(200))
    slots: dict[str, asyncio.Semaphore] = field(default_factory=dict[str, asyncio.Semaphore])
    underway: dict[str, RunningEffect] = field(default_factory=dict[str, RunningEffect])
    own: set[str] | None = None
    """The ids of the Missions that a run hosts this worker for. None if it is there for all on its queues."""
    ended: deque[MissionKey] = field(default_factory=lambda: deque(maxlen=20))
    """The last Missions whose end this worker committed."""

    @property
    def db(self) -> Database:
        return self.stores.db

    async def scope(self, mission: MissionRow, attempt: AttemptKey | None = None) -> "MissionContext":
        self.stores.telemetry.bind(mission, attempt)
        if not (pinned := self.pins.get(mission.uid)):
            release = await missions.release_of(self.db, mission)
            assert release and mission.asked, "a Mission is admitted before anything else happens to it"
            request = await missions.request_of(self.db, mission)
            [asked] = await documents.texts(self.db, mission, [mission.asked])
            found = Pinned(request, release, missions.limits_of(release, request), asked, Vault(self.db, mission))
            pinned = self.pins.get(mission.uid) or self.pins.put(mission.uid, found)
        await pinned.vault.open(mission)
        if mission.secrets > pinned.hidden:
            pinned.asked, pinned.hidden = await pinned.vault.hide(pinned.asked), mission.secrets
        return MissionContext(self, mission, pinned)

    async def enter(self, key: AttemptKey) -> tuple["MissionContext", AttemptRow]:
        async with attempts.reading(self.db, key) as (session, attempt):
            mission = session.mission
        return await self.entered(mission, attempt), attempt

    async def entered(self, mission: MissionRow, attempt: AttemptRow) -> "MissionContext":
        """The scope of an attempt whose rows have just been read."""
        is_clear = mission.status == "running" and mission.guided <= attempt.guided
        fresh = (attempt.key, time.monotonic() + _FRESH_SECONDS) if is_clear else None
        scope = await self.scope(mission, still_open(attempt).key)
        return MissionContext(self, mission, scope.pinned, fresh)


@dataclass(frozen=True)
class MissionContext:
    """One Mission, as this worker serves it."""

    rt: WorkerState
    mission: MissionRow
    pinned: Pinned
    _fresh: tuple[AttemptKey, float] | None = None

    def is_fresh(self, attempt: AttemptKey | None) -> bool:
        """Whether the attempt was read this instant, with nothing in its way. That read then serves as the gate's."""
        return self._fresh is not None and time.monotonic() < self._fresh[1] and attempt == self._fresh[0]

    @property
    def db(self) -> Database:
        return self.rt.db

    @property
    def vault(self) -> Vault:
        return self.pinned.vault

    async def documents(self, refs: Iterable[Ref | None]) -> dict[Ref, JsonValue]:
        """With their secrets hidden, since what people send is stored as they sent it."""
        return await self.vault.hide(await documents.get_all(self.db, self.mission, refs))

    async def texts(self, refs: Sequence[Ref]) -> list[str]:
        return await self.vault.hide(await documents.texts(self.db, self.mission, refs))

    async def guidance(self, rows: Sequence[attempts.GuidanceRow]) -> list[str]:
        texts = zip(await self.texts([ref for ref, _ in rows]), rows, strict=True)
        return [prompts.Impact(source, text) if source else text for text, (_, source) in texts]

    @property
    def caller(self) -> dict[str, Any]:
        mission, context = self.mission, copy.deepcopy(self.pinned.request.context)
        return {
            "org": mission.org,
            "user": mission.user_id,
            "mission": mission.id,
            "context": context,
            "deps": self.rt.deps,
        }

    @property
    def agents(self) -> dict[str, AgentSpec]:
        return self.pinned.release.catalogue(self.pinned.request.agents)

    @property
    def has_files(self) -> bool:
        return bool(self.mission.workspace or self.pinned.request.files)

    @property
    def leases(self) -> Leases | None:
        return (self.pinned.release.leases or self.pinned.request.leases) if self.mission.workspace else None

    @property
    def is_leased(self) -> bool:
        return self.mission.base is not None

    def gate_of(self, work: Assignment) -> Review | None:
        shared = gate_of(self.pinned.release.review, self.pinned.request.review)
        return None if work.caller else gate_of(shared, work.task.review)

    @property
    def plans_itself(self) -> bool:
        """Whether every plan of the Mission is the built-in planner's."""
        release = self.pinned.release
        return not (self.pinned.request.plan or "planner" in release.stages or any(r.plan for r in release.routes))

    @property
    def policy(self) -> Callable[..., object] | None:
        """A policy is code, so a new one reaches a live Mission. Only that of no App at all is left alone."""
        self.rt.installed.check_guards(self.pinned.release)
        return None if self.mission.release == self.rt.plain_release.hash else self.rt.installed.app.policy

    def hooks(self, around: Around) -> list[Hook]:
        if around not in self.pinned.release.hooks:
            return []
        self.rt.installed.check_guards(self.pinned.release)
        return [hook for hook in self.rt.installed.app.hooks if hook.around == around]

    def tool(self, spec: ToolSpec) -> AnyTool:
        tool = self.rt.installed.tool(spec)
        self.check_workspace()
        return tool

    def check_workspace(self) -> None:
        if self.mission.workspace and self.mission.workspace != str(self.rt.workspace):
            raise CannotServe("the Mission has a workspace that this worker does not: start one with that --workspace")
        if self.mission.repository and self.mission.repository != mark_of(Path(self.mission.workspace or "")):
            # Each would have only the work that was done through it.
            raise CannotServe(
                "this worker's workspace is another copy of the repository in which the Mission began: "
                "start a worker that has the original, or cancel the Mission and start a new one"
            )

    async def check_workflow(self, *, now: bool = False) -> None:
        """Attempts outlive a Mission that is terminated. This is how they find out, and stop spending."""
        if now or time.monotonic() - self.pinned.seen_open > _LIVENESS_SECONDS:
            if (
                not await liveness.check(self.rt.stores, self.mission)
                and (await self.db.mission(self.mission.key)).ended_at
            ):
                raise Halt(AttemptClosed())
            self.pinned.seen_open = time.monotonic()


def still_open(attempt: AttemptRow) -> AttemptRow:
    if attempt.closed:
        raise Halt(attempt.outcome or AttemptClosed())
    return attempt


async def check_may_run(session: Session, key: AttemptKey | None) -> AttemptRow | None:
    """What every try of every model and tool call passes first. Temporal retries without asking a workflow."""
    return require_running(session, await attempts.get(session, key) if key else None)


def require_running(session: Session, attempt: AttemptRow | None) -> AttemptRow | None:
    """The gate, for an attempt that has just been read."""
    if attempt:
        still_open(attempt)
    if session.mission.status != "running":
        raise Halt(Held())
    return attempt
