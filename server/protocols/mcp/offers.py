"""The tools that every App offers. Each is its arguments, the scopes that it takes, and what it does."""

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
class Visit:
    client: ServerClient
    release: Release
    by: str
    id: str
    """That of a Mission which this call starts. It follows from the caller's idempotency key, if there is one."""


class Offer(Body):
    name: ClassVar[str]
    scopes: ClassVar[tuple[KeyScope, ...]] = ("read",)

    @abstractmethod
    async def run(self, visit: Visit) -> object:
        """Data, or the handle of a Mission to wait for."""


class ChangingOffer(Offer):
    scopes = ("read", "start")


class StartMission(ChangingOffer):
    """Have agents plan and carry out a request. If it has not ended when this returns, call wait_for_mission."""

    name = "start_mission"
    request: Text
    id: Id | None = Field(default=None, description="The same request under the same id joins that Mission.")
    conversation: Id | None = Field(default=None, description="Missions in one conversation see its earlier turns.")

    async def run(self, visit: Visit) -> MissionHandle:
        order = Order(request=self.request, conversation=self.conversation)
        return await visit.client.order(order, id=self.id or visit.id, release=visit.release)


class WaitForMission(Offer):
    """Wait a while for a Mission, or for an unfinished call of another tool, and say how it stands."""

    name = "wait_for_mission"
    id: Id

    async def run(self, visit: Visit) -> MissionHandle:
        return visit.client.handle(self.id)


class ListMissions(Offer):
    """List the newest Missions."""

    name = "list_missions"
    status: MissionStatus | None = None
    limit: int = Field(default=20, ge=1, le=100)

    async def run(self, visit: Visit) -> object:
        return {"missions": await visit.client.list(status=self.status, limit=self.limit)}


class SteerMission(ChangingOffer):
    """Tell a Mission's agents how to work (guide), amend its goal (revise_goal), or pause, resume or cancel it."""

    name = "steer_mission"
    id: Id
    action: Literal["guide", "revise_goal", "pause", "resume", "cancel"]
    text: Text = Field(default="", description="For guide and revise_goal.")

    async def run(self, visit: Visit) -> object:
        handle = visit.client.handle(self.id)
        if self.action in ("guide", "revise_goal"):
            return await (handle.guide if self.action == "guide" else handle.revise_goal)(self.text, by=visit.by)
        return await {"pause": handle.pause, "resume": handle.resume, "cancel": handle.cancel}[self.action](by=visit.by)


class SearchMemory(Offer):
    """Find what is remembered for the org and for this App, by words."""

    name = "search_memory"
    query: Text
    limit: int = Field(default=10, ge=1, le=50)

    async def run(self, visit: Visit) -> object:
        return {"records": await visit.client.memory.search(self.query, project=visit.release.app, limit=self.limit)}


class AddMemory(ChangingOffer):
    """Remember a fact for this App's later Missions."""

    name = "add_memory"
    text: Text
    tags: tuple[Text, ...] = ()
    cites: tuple[Id, ...] = Field(default=(), description="The ideas that it is evidence on.")

    async def run(self, visit: Visit) -> object:
        return await visit.client.memory.add(self.text, project=visit.release.app, tags=self.tags, cites=self.cites)


class RateRisk(Offer):
    """Say how often similar calls of a tool have failed. With no history the level is unknown, which is not safe."""

    name = "rate_risk"
    tool: Text
    arguments: JsonObject | None = None

    async def run(self, visit: Visit) -> object:
        return await visit.client.experience.risk(self.tool, self.arguments, app=visit.release.app)


class ListIdeas(Offer):
    """List the proposed improvements, each with its review, claims and evidence."""

    name = "list_ideas"

    async def run(self, visit: Visit) -> object:
        return {"ideas": await visit.client.ideas.list()}


class GenerateIdeas(ChangingOffer):
    """Propose improvements from two or more sources: ids of memory records and of ended Missions, and texts."""

    name = "generate_ideas"
    memories: tuple[Id, ...] = ()
    missions: tuple[Id, ...] = ()
    texts: tuple[Text, ...] = ()

    async def run(self, visit: Visit) -> MissionHandle:
        return await visit.client.ideas.generate(**dict(self), app=visit.client.app, id=visit.id)


class ReviewIdeas(ChangingOffer):
    """Have ideas validated or rejected by their sources. By default, those that have no verdict."""

    name = "review_ideas"
    ids: tuple[Id, ...] = ()

    async def run(self, visit: Visit) -> MissionHandle:
        return await visit.client.ideas.review(*self.ids, app=visit.client.app, id=visit.id)


_MISSIONS = (StartMission, WaitForMission, ListMissions, SteerMission)
_LEARNING = (SearchMemory, AddMemory, RateRisk, ListIdeas, GenerateIdeas, ReviewIdeas)
OFFERS: dict[str, type[Offer]] = {offer.name: offer for offer in (*_MISSIONS, *_LEARNING)}
