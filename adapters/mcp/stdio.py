"""MCP's stdio transport: running a server as a child process.

The SDK's own transport hides the process. It can neither say how a server ended, nor notice that while the
server's children hold its pipes, nor end those children.
"""

import asyncio
import json
import math
import os
import signal
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from typing import cast

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from ...authoring.mcp import McpServer
from ...domain.base import storable_json
from ...domain.errors import SettingsError
from ...domain.text import printable
from ..redaction import redact

MAX_MESSAGE_BYTES = 64 << 20

Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]

_KEPT_BYTES = 32_000
_SHOWN_CHARACTERS = 1500
_GRACE_SECONDS = 2


class ServerProcess(asyncio.SubprocessProtocol):
    _process: asyncio.SubprocessTransport

    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._deliver, self._incoming = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
        self._line = bytearray()
        self._said = b""
        self._exited, self._silent = asyncio.Event(), asyncio.Event()
        self._leaving = False
        self.fate = ""
        """How it ended, if it did so by itself."""

    @property
    def stderr_tail(self) -> str:
        said = printable(redact(self._said.decode(errors="replace"))).strip()[-_SHOWN_CHARACTERS:]
        return f"\nIts last output:\n{said}" if said else ""

    @asynccontextmanager
    async def running(self) -> AsyncGenerator[Streams]:
        server = self._server
        send, outgoing = anyio.create_memory_object_stream[SessionMessage](math.inf)
        with self._deliver, self._incoming, send, outgoing:
            if server.cwd and not await anyio.Path(server.cwd).is_dir():
                raise SettingsError(f"its cwd {server.cwd} is not a folder: create it, or correct the path")
            try:
                # In a session of its own, so that its children can be ended with it and Ctrl-C reaches neither.
                await asyncio.get_running_loop().subprocess_exec(
                    lambda: self,
                    server.command or "",
                    *server.args,
                    env={**get_default_environment(), **server.env},
                    cwd=server.cwd,
                    start_new_session=True,
                )
            except OSError as error:
                raise SettingsError(
                    f"{server.command!r} cannot be run ({error.strerror}): install it, or give its full path as "
                    "the command and its arguments as args"
                ) from None
            stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
            writing = asyncio.create_task(_write(outgoing, stdin))
            try:
                yield self._incoming, send
            finally:
                send.close()
                await self._stop(writing)

    async def _stop(self, writing: asyncio.Task[None]) -> None:
        self._leaving = not self._silent.is_set()
        try:
            await writing
            await self._end_with(None)
            await self._end_with(signal.SIGTERM)
        finally:
            try:
                await self._end_with(signal.SIGKILL)
            finally:
                self._process.close()

    async def _end_with(self, number: int | None) -> None:
        if not self._exited.is_set():
            if number:
                self._signal(number)
            with suppress(TimeoutError):
                async with asyncio.timeout(_GRACE_SECONDS):
                    await self._exited.wait()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.get_pid(), number)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._note(data)
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._receive(bytes(self._line) + end)
            self._line.clear()
        self._line += rest
        if len(self._line) > MAX_MESSAGE_BYTES:
            self.fate = f"it sent a message of over {MAX_MESSAGE_BYTES >> 20} MiB"
            self._line.clear()
            self._signal(signal.SIGKILL)

    def _note(self, data: bytes) -> None:
        self._said = (self._said + data)[-_KEPT_BYTES:]

    def _receive(self, line: bytes) -> None:
        try:
            message = jsonrpc_message_adapter.validate_json(line, by_name=False)
        except ValueError:
            try:
                # A bad byte or half an emoji must not lose the outcome of a call.
                repaired = storable_json(json.loads(line.decode("utf-8-sig", errors="replace")))
                message = jsonrpc_message_adapter.validate_python(repaired, by_name=False)
            except (ValueError, RecursionError):
                # Many servers print banners and logs here.
                self._note(line + b"\n")
                return
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            self._deliver.send_nowait(SessionMessage(message))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._silent.set()
            # Its status and its last words are a moment behind.
            asyncio.get_running_loop().call_later(0.1, self._deliver.close)

    def process_exited(self) -> None:
        if not self._leaving:
            status = self._process.get_returncode() or 0
            self.fate = self.fate or (
                f"it exited with status {status}" if status >= 0 else f"signal {-status} ended it"
            )
        self._exited.set()
        self._signal(signal.SIGKILL)
        # A child of its own that has left the group may hold the pipe open for ever.
        asyncio.get_running_loop().call_later(1, self._deliver.close)


async def _write(outgoing: MemoryObjectReceiveStream[SessionMessage], stdin: asyncio.WriteTransport) -> None:
    async for each in outgoing:
        if not stdin.is_closing():
            stdin.write(json.dumps(each.message.model_dump(by_alias=True, exclude_unset=True)).encode() + b"\n")
    stdin.close()
