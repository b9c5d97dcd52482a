"""The routes for API keys, grants, and calls made under a grant."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ...domain.base import Id, JsonObject, Text
from ...domain.errors import Forbidden
from ...domain.platform.access import USUAL_SCOPES, Grant, Invocation, Key, KeyScope, NewKey
from ..auth import Admin, Body, Reader, Signed, Starter, Who

router = APIRouter(prefix="/v1", tags=["Access"])


class WantedKey(Body):
    scopes: tuple[KeyScope, ...] = USUAL_SCOPES
    name: Text | None = None
    seconds: int | None = Field(default=None, ge=1, le=10**9, description="How long it lasts. By default for ever.")


class WantedGrant(Signed):
    to: Id
    agent: Id | None = None
    tool: Text | None = None


class Invoke(Body):
    agent: Id | None = None
    request: Text | None = Field(default=None, description="For an agent.")
    tool: Text | None = None
    arguments: JsonObject | None = Field(default=None, description="For a tool.")
    id: Id | None = Field(default=None, description="The same call under the same id is made once.")


@router.get("/key")
async def get_own_key(caller: Who) -> Key:
    """The key that made this request."""
    return caller.key


@router.get("/keys")
async def list_keys(client: Admin) -> Sequence[Key]:
    return await client.keys.list()


@router.post("/keys", status_code=201)
async def create_key(client: Admin, caller: Who, body: WantedKey) -> NewKey:
    """Only a key that never expires can make another."""
    if caller.key.expires_at:
        raise Forbidden("this key expires, so it cannot make keys that would outlast it: use `perdure keys create`")
    lasts = timedelta(seconds=body.seconds) if body.seconds else None
    return await client.keys.create(scopes=body.scopes, name=body.name, lasts=lasts)


@router.delete("/keys/{id}")
async def revoke_key(client: Admin, id: str) -> Key:
    return await client.keys.revoke(id)


@router.get("/grants")
async def list_grants(client: Reader) -> Sequence[Grant]:
    """Those given and those received."""
    return await client.grants.list()


@router.post("/grants", status_code=201)
async def give_grant(client: Admin, caller: Who, body: WantedGrant) -> Grant:
    """Let another org call an agent or a published tool. Its calls run as this org, at this org's cost."""
    return await client.grants.give(body.to, app=client.app, agent=body.agent, tool=body.tool, by=caller.by(body.by))


@router.delete("/grants/{to}", status_code=204)
async def revoke_grant(client: Admin, to: str, agent: str | None = None, tool: str | None = None) -> None:
    await client.grants.revoke(to, app=client.app, agent=agent, tool=tool)


@router.post("/orgs/{org}/invocations", status_code=202)
async def invoke(client: Starter, org: str, body: Invoke) -> Invocation:
    """Call an agent or a tool that this other org has granted."""
    return await client.grants.invoke(org, app=client.app, **dict(body))


@router.get("/orgs/{org}/invocations/{id}")
async def get_invocation(
    client: Reader,
    org: str,
    id: str,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for its end.")] = 0,
) -> Invocation:
    if wait:
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                return await client.grants.result(org, id)
    return await client.grants.status(org, id)


@router.post("/orgs/{org}/invocations/{id}/cancel")
async def cancel_invocation(client: Starter, org: str, id: str) -> Invocation:
    return await client.grants.cancel(org, id)
