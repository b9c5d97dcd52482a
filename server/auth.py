"""Authorisation: the holder of a request's key, and its scopes. Every route and protocol gets its client here."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import HTTPConnection

from ..client import ServerClient
from ..domain.base import Text
from ..domain.errors import Forbidden
from ..domain.interactions.kinds import KINDS, InteractionKind
from ..domain.missions.request import MAX_NAME
from ..domain.missions.view import Receipt
from ..domain.platform.access import Key, KeyScope

CALLER = "perdure.caller"
"""Its place in a request's ASGI scope."""


@dataclass(frozen=True)
class KeyHolder:
    key: Key
    _client: ServerClient
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once this copy of the service is on its way out."""

    def client(self, *scopes: KeyScope) -> ServerClient:
        """The client of the key's org, if the key has these scopes."""
        for scope in scopes:
            if not self.key.allows(scope):
                raise Forbidden(f"this key lacks the scope {scope!r}: make one with `perdure keys create --scope`")
        return self._client

    def may_answer(self, kind: InteractionKind) -> bool:
        return any(self.key.allows(scope) for scope in KINDS[kind].scopes)

    def by(self, named: str | None = None) -> str:
        return named or self.key.name

    async def answer(
        self, id: str, interaction: str, answer: str | Mapping[str, Any], by: str | None = None
    ) -> Receipt:
        scope: KeyScope = "approve"
        if self.key.allows("start") and not self.key.allows("approve"):
            # This covers a closed Interaction too, since an answer may be sent again.
            kind = await self._client.remote.kind_of(id, interaction)
            scope = "start" if kind and self.may_answer(kind) else scope
        return await self.client(scope).handle(id).answer(interaction, answer, by=self.by(by))


def caller_of(request: HTTPConnection) -> KeyHolder:
    return request.scope[CALLER]


def public_url(request: HTTPConnection, client: ServerClient) -> str:
    """The service's address as callers know it, without a last slash."""
    return (client.service.settings.perdure_public_url or str(request.base_url)).rstrip("/")


# The middleware has checked the key already. This only tells OpenAPI.
_BEARER = HTTPBearer(scheme_name="key", description="From `perdure keys create`.", auto_error=False)


async def _caller(request: Request, _: Annotated[object, Depends(_BEARER)]) -> KeyHolder:
    return caller_of(request)


def _with(*scopes: KeyScope) -> Callable[[KeyHolder], Awaitable[ServerClient]]:
    async def client(caller: Annotated[KeyHolder, Security(_caller, scopes=scopes)]) -> ServerClient:
        return caller.client(*scopes)

    return client


Who = Annotated[KeyHolder, Depends(_caller)]
Reader = Annotated[ServerClient, Depends(_with("read"))]
Starter = Annotated[ServerClient, Depends(_with("start"))]
Editor = Annotated[ServerClient, Depends(_with("read", "start"))]
"""For a change whose reply shows what others have made."""
Admin = Annotated[ServerClient, Depends(_with("admin"))]


class Body(BaseModel):
    """A misspelt field is refused, since passing over it could do what was not meant."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Signed(Body):
    by: Text | None = Field(default=None, max_length=MAX_NAME, description="Who does it. By default the key's name.")
