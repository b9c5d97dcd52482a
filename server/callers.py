"""Who is asking, and what their key lets them do. Every protocol gets its client from here, and no other."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import HTTPConnection

from ..client import ServerClient
from ..domain.base import Text
from ..domain.errors import Forbidden
from ..domain.request import MAX_NAME
from ..domain.service import Key, Scope
from ..domain.view import Receipt

CALLER = "perdure.caller"
"""Its place in a request's ASGI scope."""


@dataclass(frozen=True)
class Caller:
    key: Key
    _client: ServerClient

    def client(self, scope: Scope) -> ServerClient:
        """The client of the key's org, if the key has this scope."""
        if not self.key.allows(scope):
            raise Forbidden(f"this key lacks the scope {scope!r}: use one from `perdure keys create --scope {scope}`")
        return self._client

    def by(self, named: str | None = None) -> str:
        return named or self.key.name

    async def answer(
        self, id: str, interaction: str, answer: str | Mapping[str, Any], by: str | None = None
    ) -> Receipt:
        """A question grants nothing, so whoever may start a Mission may answer one."""
        scope: Scope = "approve"
        if self.key.allows("start") and not self.key.allows("approve"):
            waiting = (await self._client.handle(id).status()).interactions
            scope = "start" if any((each.id, each.kind) == (interaction, "question") for each in waiting) else scope
        return await self.client(scope).handle(id).answer(interaction, answer, by=self.by(by))


def caller_of(request: HTTPConnection) -> Caller:
    return request.scope[CALLER]


def public_url(request: HTTPConnection, client: ServerClient) -> str:
    """The service's address as callers know it, without a last slash."""
    return (client.settings.perdure_public_url or str(request.base_url)).rstrip("/")


# The door has checked the key already. This only tells OpenAPI.
_BEARER = HTTPBearer(scheme_name="key", description="From `perdure keys create`.", auto_error=False)


async def _caller(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Caller:
    return caller_of(request)


def _with(scope: Scope) -> Callable[[Caller], Awaitable[ServerClient]]:
    async def client(caller: Annotated[Caller, Security(_caller, scopes=[scope])]) -> ServerClient:
        return caller.client(scope)

    return client


Who = Annotated[Caller, Depends(_caller)]
Reader = Annotated[ServerClient, Depends(_with("read"))]
Starter = Annotated[ServerClient, Depends(_with("start"))]
Admin = Annotated[ServerClient, Depends(_with("admin"))]


class Body(BaseModel):
    """A misspelt field is refused, since passing over it could do what was not meant."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Signed(Body):
    by: Text | None = Field(default=None, max_length=MAX_NAME, description="Who does it. By default the key's name.")
