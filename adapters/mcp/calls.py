"""Calling an MCP tool. A failure before sending is a ToolError. After sending, the outcome is unknown."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import cast

from mcp import ClientSession, MCPError, types

from ...authoring.context import ToolContext
from ...domain.agents.specs import MCP_KEY_FIELD
from ...domain.base import JsonObject, to_json
from ...domain.errors import AuthRequired, SettingsError, ToolError, Unvouched
from ...domain.text import clip, storable
from .. import stalls
from ..logs import log
from ..stopwatch import Stopwatch
from .address import checked, secrets_in
from .connection import Connection, root_of
from .http import RequestRefused, Unauthorized, Unreached
from .pool import ConnectionPool

_PAUSES = (0, 0.5, 1, 2, 4)
# The share of a call's time in which it may be sent. One sent later would only end as unknown.
_SENDING = 0.75
_AGAIN_SECONDS = 0.25
_REFUSALS = (
    types.INVALID_PARAMS,
    types.METHOD_NOT_FOUND,
    types.HEADER_MISMATCH,
    types.MISSING_REQUIRED_CLIENT_CAPABILITY,
    types.UNSUPPORTED_PROTOCOL_VERSION,
)


class Unanswered(Exception):
    """The call was sent, and the server may have acted on it."""


class _NotSent(Exception):
    """The server has not taken the call up, and a new connection may get it through."""


def _wanted(request: types.InputRequest) -> str:
    return request.params.message if isinstance(request, types.ElicitRequest) else request.method


@dataclass
class McpCall:
    pool: ConnectionPool
    name: str
    arguments: JsonObject
    ctx: ToolContext
    check: Callable[[types.Tool | None], None]
    """Raises ToolError unless the tool, as the server lists it now, is still the one that the agent was offered."""
    _watch: Stopwatch = field(default_factory=Stopwatch)
    _sent: bool = False
    _taken_up: bool = False
    """The server has kept state for the call, so a later refusal does not mean that nothing happened."""

    @property
    def _server(self) -> str:
        return f"the MCP server {self.pool.server.name!r}"

    def _left(self, share: float) -> float:
        return self.pool.server.timeout * share - self._watch.seconds

    def _not_run(self, why: str) -> ToolError:
        return ToolError(f"the call was not run, because {why}")

    async def run(self) -> types.CallToolResult:
        """Cancelling the request makes the SDK tell the server."""
        task = asyncio.create_task(self._persist())
        try:
            # Past its time too, since nobody sets `stopping` for a worker that has lost touch with Temporal.
            with suppress(TimeoutError):
                async with stalls.timeout(self._left(1) + 1):
                    while not (task.done() or self.ctx.stopping.is_set()):
                        await asyncio.wait([task], timeout=0.05)
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        if not task.cancelled():
            return task.result()
        if self._sent:
            raise Unanswered(f"{self._server} was told to stop before it had answered")
        raise self._not_run("it was stopped first")

    async def _persist(self) -> types.CallToolResult:
        headers, pauses = await self._credentials(), iter(_PAUSES)
        while True:
            try:
                return await self._try(headers)
            except _NotSent as error:
                if (pause := next(pauses, None)) is None or pause >= self._left(_SENDING):
                    raise self._not_run(f"{self._server} is not available: {error}") from None
            await asyncio.sleep(pause)

    async def _credentials(self) -> dict[str, str]:
        if not (credentials := self.pool.server.credentials):
            return {}
        try:
            async with asyncio.timeout(self._left(_SENDING)):
                found = await asyncio.to_thread(credentials, self.ctx)
                found = await found if inspect.isawaitable(found) else found
            headers = checked(cast(Mapping[str, str], found or {}))
        except ToolError:
            raise
        except Exception as error:
            raise self._not_run(f"the credentials function of {self._server} failed: {error!r}") from None
        if not headers:
            raise AuthRequired(f"{self._user} has no credentials for {self._server}: sign in to it.")
        for _, secret in secrets_in(headers):
            self.ctx.runtime.conceal(secret, "credentials")
        return headers

    @property
    def _user(self) -> str:
        return f"The user {self.ctx.user}" if self.ctx.user else "This Mission"

    async def _try(self, headers: Mapping[str, str]) -> types.CallToolResult:
        connection = None
        try:
            async with (
                asyncio.timeout(self._left(_SENDING)) as limit,
                self.pool.connection(self.ctx, headers) as connection,
            ):
                self.check(await self._listed(connection))
                session = await connection.session()
                if self._left(_SENDING) <= 0 or self.ctx.stopping.is_set():
                    raise self._not_run("its time was up before it could be sent")
                limit.reschedule(None)
                self._sent = True
                return await self._send(session)
        except ToolError:
            raise
        except Exception as error:
            if connection:
                raise self._verdict(connection, root_of(error)) from None
            why = str(error) if isinstance(error, SettingsError) else "all its connections are busy"
            raise self._not_run(f"{self._server} is not available: {why}") from None

    async def _send(self, session: ClientSession) -> types.CallToolResult:
        """A server that asks only to be called again is. One that asks for input is refused, as Perdure offers none."""
        meta = cast(types.RequestParamsMeta, {MCP_KEY_FIELD: self.ctx.idempotency_key})
        state: str | None = None
        while True:
            result = await session.call_tool(
                self.name, self.arguments, meta=meta, request_state=state, allow_input_required=True
            )
            if isinstance(result, types.CallToolResult):
                return result
            if result.input_requests or result.request_state is None:
                asked = clip("; ".join(map(_wanted, (result.input_requests or {}).values())), 1000)
                said = f"{self._server} stopped the call for input that Perdure cannot give: {asked}"
                raise (Unvouched if self._taken_up else ToolError)(storable(said))
            state, self._taken_up = result.request_state, True
            await asyncio.sleep(_AGAIN_SECONDS)

    async def _listed(self, connection: Connection) -> types.Tool | None:
        """Asked before each call: a server without sessions shows in no other way that it has been replaced.

        It also finds a dead connection while that is harmless, and not with the call in flight.
        """
        async with aclosing(connection.listing()) as pages:
            async for page in pages:
                if found := next((tool for tool in page if tool.name == self.name), None):
                    return found
        return None

    def _verdict(self, connection: Connection, cause: BaseException) -> Exception:
        why = connection.explain(cause)
        if self._taken_up:
            return Unanswered(f"{self._server} gave no result: {why}")
        # Its subclasses are the SDK's word for a reply that never came.
        code = cause.code if isinstance(cause, MCPError) and type(cause) is MCPError else None
        if isinstance(cause, RequestRefused) or code in _REFUSALS:
            was_call, self._sent = self._sent, False
            if was_call and not isinstance(cause, Unreached | Unauthorized):
                return ToolError(f"{self._server} refused the call: {why}")
        if isinstance(cause, MCPError) and code == types.URL_ELICITATION_REQUIRED:
            return AuthRequired(f"{self._server} asks for a sign-in: {why} {clip(to_json(cause.data), 1000)}")
        if not self._sent and not connection.starting:
            self.pool.retire(connection)
        if isinstance(cause, Unauthorized):
            whose = "credentials" if self.pool.server.credentials else "configured headers"
            return AuthRequired(f"{self._user} was refused by {self._server}: {why}. Renew the {whose}.")
        # What a shared process prints may be about other users, so it goes to the operator alone.
        output = connection.stderr_tail.strip() or None
        level = logging.WARNING if self._sent else logging.INFO
        log(level, "an MCP server failed", server=self.pool.server.name, error=why, output=output)
        return Unanswered(f"{self._server} gave no result: {why}") if self._sent else _NotSent(why)
