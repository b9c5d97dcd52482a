"""The MCP server's built-in tools. Each class has a tool's arguments, its scopes and its code."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import Field

from ....client import MissionHandle, ServerClient
from ....domain.base import Id, JsonObject, Text
from ....domain.missions.request import Order
from ....domain.missions.state import MissionStatus
from ....domain.platform.access import KeyScope
from ....domain.releases.release import Release
from ...auth import Body


@dataclass(frozen=True)
class IncomingCall:
    client: ServerClient
    release: Release
    is_bound: bool
    by: str
    id: str
    """That of a Mission which this call starts. It follows from the caller's idempotency key, if there is one."""


class BuiltInTool(Body):
    name: ClassVar[str]
    scopes: ClassVar[tuple[KeyScope, ...]] = ("read",)

    @abstractmethod
    async def run(self, call: IncomingCall) -> object:
        """Data, or the handle of a Mission to wait for."""


class MutatingTool(BuiltInTool):
    scopes = ("read", "start")


class StartMission(MutatingTool):
    """Have agents plan and carry out a request. If it has not ended when this returns, call wait_for_mission."""

    name = "start_mission"
    request: Text
    id: Id | None = Field(default=None, description="The same request under the same id joins that Mission.")
    conversation: Id | None = Field(default=None, description="Missions in one conversation see its earlier turns.")

    async def run(self, call: IncomingCall) -> MissionHandle:
        order = Order(request=self.request, conversation=self.conversation)
        # Without a binding, admission chooses the release, so that a channel's share applies.
        return await call.client.order(order, id=self.id or call.id, release=call.release if call.is_bound else None)


class WaitForMission(BuiltInTool):
    """Wait a while for a Mission, or for an unfinished call of another tool, and say how it stands."""

    name = "wait_for_mission"
    id: Id

    async def run(self, call: IncomingCall) -> MissionHandle:
        return call.client.handle(self.id)


class ListMissions(BuiltInTool):
    """List the newest Missions."""

    name = "list_missions"
    status: MissionStatus | None = None
    limit: int = Field(default=20, ge=1, le=100)

    async def run(self, call: IncomingCall) -> object:
        return {"missions": await call.client.list(status=self.status, limit=self.limit)}


class SteerMission(MutatingTool):
    """Tell a Mission's agents how to work (guide), amend its goal (revise_goal), or pause, resume or cancel it."""

    name = "steer_mission"
    id: Id
    action: Literal["guide", "revise_goal", "pause", "resume", "cancel"]
    text: Text = Field(default="", description="For guide and revise_goal.")

    async def run(self, call: IncomingCall) -> object:
        handle = call.client.handle(self.id)
        if self.action in ("guide", "revise_goal"):
            return await (handle.guide if self.action == "guide" else handle.revise_goal)(self.text, by=call.by)
        return await {"pause": handle.pause, "resume": handle.resume, "cancel": handle.cancel}[self.action](by=call.by)


class SearchMemory(BuiltInTool):
    """Find what is remembered for the org and for this App, by words."""

    name = "search_memory"
    query: Text
    limit: int = Field(default=10, ge=1, le=50)

    async def run(self, call: IncomingCall) -> object:
        return {"records": await call.client.memory.search(self.query, project=call.release.app, limit=self.limit)}


class AddMemory(MutatingTool):
    """Remember a fact for this App's later Missions."""

    name = "add_memory"
    text: Text
    tags: tuple[Text, ...] = ()
    cites: tuple[Id, ...] = Field(default=(), description="The ideas that it is evidence on.")

    async def run(self, call: IncomingCall) -> object:
        return await call.client.memory.add(self.text, project=call.release.app, tags=self.tags, cites=self.cites)


class RateRisk(BuiltInTool):
    """Say how often similar calls of a tool have failed. With no history the level is unknown, which is not safe."""

    name = "rate_risk"
    tool: Text
    arguments: JsonObject | None = None

    async def run(self, call: IncomingCall) -> object:
        return await call.client.experience.risk(self.tool, self.arguments, app=call.release.app)


class ListIdeas(BuiltInTool):
    """List the proposed improvements, each with its review, claims and evidence."""

    name = "list_ideas"

    async def run(self, call: IncomingCall) -> object:
        return {"ideas": await call.client.ideas.list()}


class GenerateIdeas(MutatingTool):
    """Propose improvements from two or more sources: ids of memory records and of ended Missions, and texts."""

    name = "generate_ideas"
    memories: tuple[Id, ...] = ()
    missions: tuple[Id, ...] = ()
    texts: tuple[Text, ...] = ()

    async def run(self, call: IncomingCall) -> MissionHandle:
        return await call.client.ideas.generate(**dict(self), app=call.client.app, id=call.id)


class ReviewIdeas(MutatingTool):
    """Have ideas validated or rejected by their sources. By default, those that have no verdict."""

    name = "review_ideas"
    ids: tuple[Id, ...] = ()

    async def run(self, call: IncomingCall) -> MissionHandle:
        return await call.client.ideas.review(*self.ids, app=call.client.app, id=call.id)


_MISSIONS = (StartMission, WaitForMission, ListMissions, SteerMission)
_LEARNING = (SearchMemory, AddMemory, RateRisk, ListIdeas, GenerateIdeas, ReviewIdeas)
BUILT_IN_TOOLS: dict[str, type[BuiltInTool]] = {tool.name: tool for tool in (*_MISSIONS, *_LEARNING)}
