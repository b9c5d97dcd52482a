"""The MCP server over streamable HTTP, where it keeps no session, and over stdio."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import Any, cast

from fastapi import FastAPI
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from ...auth import KeyHolder, caller_of
from .tools import server
from .waiting import McpContext


def _of_request(ctx: McpContext) -> tuple[KeyHolder, str | None]:
    request = cast(Request, ctx.request)
    return caller_of(request), request.path_params.get("binding")


class _Endpoint:
    def __init__(self) -> None:
        # The middleware limits the body. A key is never sent by a browser on its own, so no page can borrow one.
        # A reply is not a stream, since a service that is stopping cuts those off.
        self.manager = StreamableHTTPSessionManager(
            server(_of_request), stateless=True, json_response=True, max_request_body_size=2**40
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # So that a narrow key or an unknown binding is refused when a client connects.
        client = caller_of(request).client("read")
        if binding := request.path_params.get("binding"):
            await client.bindings.release(binding)
        await self.manager.handle_request(scope, receive, send)


@asynccontextmanager
async def mounted(api: FastAPI) -> AsyncGenerator[None]:
    endpoint: Any = _Endpoint()
    for path in ("/mcp", "/mcp/{binding}"):
        api.router.add_route(path, endpoint, ["POST"], include_in_schema=False)
    async with endpoint.manager.run():
        yield


async def serve_streams(streams: tuple[Any, Any], caller: KeyHolder, binding: str | None) -> None:
    own = server(lambda _: (caller, binding))
    await own.run(*streams, own.create_initialization_options())
