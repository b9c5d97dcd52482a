"""The routes for agents' versions, channels, releases and bindings."""

from collections.abc import Sequence

from fastapi import APIRouter
from pydantic import Field

from ...domain.base import Id
from ...domain.platform.access import Binding
from ...domain.releases.channels import STABLE, Channel, ReleaseInfo, VersionInfo
from ...domain.releases.diff import Comparison
from ...domain.releases.evidence import VersionTrial
from ...domain.trials.thresholds import Thresholds
from ..auth import Admin, Body, Reader, Signed, Who

router = APIRouter(prefix="/v1", tags=["Releases"])


class Move(Signed):
    expect: Id | None = Field(description="The version at which you saw the org's own channel, or null.")
    move: int | None = Field(default=None, description="The `move` that you saw.")


class Promotion(Move):
    version: Id
    require: Thresholds | None = Field(default=None, description="Each trial of the version must meet these.")
    trials: tuple[Id, ...] = Field(default=(), max_length=100, description="The only trials that count for that.")


class ShareBody(Body):
    percent: float = Field(strict=True, description="From 0, which ends it, to 100.")
    expect: Id = Field(description="The version at which you saw the org's own channel.")
    move: int | None = Field(default=None, description="The `move` that you saw.")


class ShadowBody(ShareBody):
    of: Id = Field(default=STABLE, description="The channel whose Missions it tries.")
    max_cost: float | None = None
    max_tokens: int | None = Field(default=None, description="With no budget, 5 million.")


class Bind(Signed):
    release: Id = Field(default="current", description="`current`, or the hash of one of the org's releases.")
    expect: Id | None = Field(description="The hash at which you saw the binding, or null for a new one.")


@router.get("/releases")
async def list_releases(client: Reader) -> Sequence[ReleaseInfo]:
    """The last 20 that the org's Missions were admitted with."""
    return await client.releases.in_use(app=client.app)


@router.get("/releases/diff")
async def compare_releases(client: Reader, before: str, after: str = "current") -> Comparison:
    """Two versions, each `agent@version`, or two releases, each a Mission's id, a hash or `current`."""
    return await client.releases.diff(before, after, app=client.app)


@router.get("/versions")
async def list_versions(client: Reader) -> Sequence[VersionInfo]:
    return await client.releases.versions(app=client.app)


@router.get("/versions/{agent}/{version}/trials")
async def list_trials_of_version(client: Reader, agent: str, version: str) -> Sequence[VersionTrial]:
    """Newest first."""
    return await client.releases.trials(agent, version, app=client.app)


@router.get("/channels")
async def list_channels(client: Reader) -> Sequence[Channel]:
    """The org's own, and those of the default org, which it follows where it has none."""
    return await client.releases.channels(app=client.app)


@router.get("/channels/{agent}")
async def list_moves(client: Reader, agent: str) -> Sequence[Channel]:
    """The last 100 moves of the org's channels of an agent."""
    return await client.releases.history(agent, app=client.app)


@router.post("/channels/{agent}/{channel}/promote")
async def promote(client: Admin, caller: Who, agent: str, channel: str, body: Promotion) -> Channel:
    options = dict(body)
    options["by"] = caller.by(body.by)
    return await client.releases.promote(agent, app=client.app, channel=channel, **options)


@router.post("/channels/{agent}/{channel}/rollback")
async def rollback(client: Admin, caller: Who, agent: str, channel: str, body: Move) -> Channel:
    return await client.releases.rollback(
        agent, app=client.app, channel=channel, expect=body.expect, move=body.move, by=caller.by(body.by)
    )


@router.put("/channels/{agent}/{channel}/share")
async def set_share(client: Admin, agent: str, channel: str, body: ShareBody) -> Channel:
    """Give the channel a share of the new Missions that name no channel, until it or `stable` moves."""
    return await client.releases.share(agent, app=client.app, channel=channel, **dict(body))


@router.put("/channels/{agent}/{channel}/shadow")
async def set_shadow(client: Admin, agent: str, channel: str, body: ShadowBody) -> Channel:
    """Have the channel try a share of another's Missions as they end. The results are those of a trial."""
    return await client.releases.shadow(agent, app=client.app, channel=channel, **dict(body))


@router.get("/bindings")
async def list_bindings(client: Reader) -> Sequence[Binding]:
    return await client.bindings.list()


@router.put("/bindings/{name}")
async def bind(client: Admin, caller: Who, name: str, body: Bind) -> Binding:
    """Make or move a binding. The MCP server at `/mcp/NAME` serves its release, whatever is deployed later."""
    return await client.bindings.bind(name, body.release, body.expect, caller.by(body.by))


@router.delete("/bindings/{name}", status_code=204)
async def unbind(client: Admin, name: str, expect: str) -> None:
    await client.bindings.unbind(name, expect)
