"""Opening, holding and closing one session with an MCP server.

A task of its own opens and closes it. The SDK's task groups cancel the task that entered them when a connection
fails, and in a tool's task that would pass for the Mission's cancel.
"""

import asyncio
import contextvars
from collections.abc import AsyncGenerator, Mapping
from importlib.metadata import version
from typing import cast

import httpx2
from mcp import Client, ClientSession, types
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from ...authoring.mcp import McpServer
from ...domain.base import faults_of
from ...domain.errors import SettingsError
from ...domain.text import clip, storable
from ..redaction import redact
from .http import reaching
from .stdio import ServerProcess

MAX_TOOLS = 5000
_MAX_PAGES = 1000
_CLOSING_SECONDS = 8


def root_of(error: BaseException) -> BaseException:
    """What went wrong, without the SDK's wrappings."""
    if isinstance(error, BaseExceptionGroup):
        return root_of(cast(BaseExceptionGroup[BaseException], error).exceptions[0])
    return error.__cause__ if isinstance(error, ConnectionClosedError) and error.__cause__ else error


class Connection:
    def __init__(self, server: McpServer, headers: Mapping[str, str]) -> None:
        self._server = server
        self._headers = {**server.headers, **headers}
        self._child: ServerProcess | None = None
        self._session: ClientSession | None = None
        self._fault: BaseException = ConnectionError("its connection was closed")
        self._settled, self._closing = asyncio.Event(), asyncio.Event()
        self.calls = 0
        """How many are using it now."""
        # It outlives the call that opens it, and must not carry that Mission's secrets, log fields or trace.
        self.task = asyncio.create_task(self._own(), context=contextvars.Context())
        self.task.add_done_callback(lambda _: self._settled.set())

    async def _own(self) -> None:
        try:
            async with asyncio.timeout(self._server.startup_timeout) as limit:
                try:
                    await self._hold("auto", limit)
                except Exception:
                    if self._session or not (self._child and self._child.fate):
                        raise
                    # Some older servers exit at any first request but `initialize`.
                    await self._hold("legacy", limit)
        except Exception as error:
            self._fault = root_of(error)

    async def _hold(self, mode: str, limit: asyncio.Timeout) -> None:
        if self._server.url:
            transport = reaching(self._server.url, self._headers)
        else:
            self._child = ServerProcess(self._server)
            transport = self._child.running()
        us = types.Implementation(name="perdure", version=version("perdure"))
        # A result that does not fit its own schema is still the outcome of a call that happened.
        async with Client(transport, mode=mode, client_info=us, cache=None, validate_tool_results=False) as client:
            limit.reschedule(None)
            self._session = client.session
            self._settled.set()
            await self._closing.wait()
            limit.reschedule(asyncio.get_running_loop().time() + _CLOSING_SECONDS)

    @property
    def starting(self) -> bool:
        return not self._settled.is_set()

    @property
    def closing(self) -> bool:
        return self._closing.is_set()

    def close(self) -> None:
        if self.starting and not self.closing:
            self.task.cancel()
        self._closing.set()

    async def session(self) -> ClientSession:
        await self._settled.wait()
        if self._session is None:
            raise self._fault
        return self._session

    async def listing(self) -> AsyncGenerator[list[types.Tool]]:
        """The server's tools, page by page."""
        session, cursor, count = await self.session(), None, 0
        seen: set[str] = set()
        while len(seen) < _MAX_PAGES:
            page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor) if cursor else None)
            if (count := count + len(page.tools)) > MAX_TOOLS:
                break
            yield page.tools
            if not (cursor := page.next_cursor) or cursor in seen:
                return
            seen.add(cursor)
        raise SettingsError(f"its list goes on past {MAX_TOOLS:,} tools or {_MAX_PAGES:,} pages: have it offer fewer")

    def explain(self, error: BaseException) -> str:
        cause = root_of(error)
        if self._child and self._child.fate:
            return self._child.fate
        if isinstance(cause, TimeoutError):
            return "it did not answer in time"
        if isinstance(cause, ValidationError):
            return f"its reply is not valid MCP ({clip('; '.join(faults_of(cause)), 500)})"
        if isinstance(cause, httpx2.TransportError):
            return f"its connection broke ({type(cause).__name__})"
        return clip(redact(storable(str(cause))), 2000) or type(cause).__name__

    @property
    def stderr_tail(self) -> str:
        return self._child.stderr_tail if self._child else ""
