"""The pool of connections to an MCP server: one process for a command, or one session for each user of a url."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import asynccontextmanager

from ...authoring.context import Caller
from ...authoring.mcp import McpServer
from ...domain.base import fingerprint
from ...domain.errors import SettingsError
from ..config.settings import Settings
from .address import resolve
from .connection import Connection

MAX_CONNECTIONS = 64


class ConnectionPool:
    def __init__(self, server: McpServer, settings: Settings) -> None:
        self.server = server
        self._settings = settings
        self._kept: dict[str, Connection] = {}
        """Those that take new calls, from the least recently used."""
        self._open: set[Connection] = set()
        self._closed = False

    @asynccontextmanager
    async def connection(self, caller: Caller | None, headers: Mapping[str, str]) -> AsyncGenerator[Connection]:
        key = fingerprint([caller.org, caller.user, headers]) if caller and self.server.url else ""
        connection = await self._take(key, headers)
        connection.calls += 1
        try:
            yield connection
        finally:
            connection.calls -= 1
            if connection not in self._kept.values():
                self.retire(connection)

    async def _take(self, key: str, headers: Mapping[str, str]) -> Connection:
        while not self._closed:
            if (kept := self._kept.pop(key, None)) and not kept.task.done():
                self._kept[key] = kept
                return kept
            # A second process might find the first one's files or port still taken.
            if len(self._open) < (MAX_CONNECTIONS if self.server.url else 1):
                new = self._kept[key] = Connection(resolve(self.server, self._settings), headers)
                self._open.add(new)
                new.task.add_done_callback(lambda _, ended=new: self._forget(ended))
                return new
            idle = next((each for each in self._kept.values() if not each.calls), None)
            if idle and not any(each.closing for each in self._open):
                self.retire(idle)
            await asyncio.wait([each.task for each in self._open], timeout=0.05, return_when=asyncio.FIRST_COMPLETED)
        raise SettingsError("its worker has stopped")

    def _forget(self, connection: Connection) -> None:
        self._open.discard(connection)
        self.retire(connection)

    def retire(self, connection: Connection) -> None:
        """Give it no more calls, and close it once those under way have ended."""
        self._kept = {key: each for key, each in self._kept.items() if each is not connection}
        if not connection.calls:
            connection.close()

    async def close(self) -> None:
        self._closed = True
        for connection in self._open:
            connection.close()
        if self._open:
            await asyncio.wait([each.task for each in self._open])
