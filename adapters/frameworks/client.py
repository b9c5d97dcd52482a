"""OpenAI's own client, with a transport that hands each request to a function and opens no connection."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import httpx2
from openai import AsyncOpenAI

from ...domain.base import storable_json
from ...domain.errors import InvalidInput, ToolError
from ...domain.llm.replies import as_object
from . import chat, responses
from .request import ClientReply, ClientRequest, unsupported

Complete = Callable[[ClientRequest], Awaitable[ClientReply]]

# No library can connect with this scheme, so a client that a framework makes from the address fails at once.
_BASE_URL = "perdure://use-the-async-client-of-ctx.openai/v1"
_WEBSOCKET_URL = "perdure://ctx.openai-does-not-support-websockets/v1"
_APIS = {"/v1/chat/completions": chat, "/v1/responses": responses}


class _InProcessClient(AsyncOpenAI):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Else the first requests each look this up in a thread, and equal ones arrive in any order.
        self._platform = "Unknown"


class _Transport(httpx2.AsyncBaseTransport):
    """It neither times out nor fails in a way that the client retries: the gateway does both."""

    def __init__(self, complete: Complete) -> None:
        self._complete = complete

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return await self._answer(request)
        except (InvalidInput, ToolError) as error:
            return httpx2.Response(400, json={"error": {"message": str(error), "type": "invalid_request_error"}})

    async def _answer(self, request: httpx2.Request) -> httpx2.Response:
        if request.method != "POST" or not (api := _APIS.get(request.url.path)):
            remedy = "it only creates chat completions and responses, so make this call in a tool"
            raise unsupported(f"{request.method} {request.url.path}", remedy)
        body = as_object(storable_json(json.loads(await request.aread())))
        reply = await self._complete(asked := api.read(body))
        if asked.streams:
            return httpx2.Response(
                200, headers={"Content-Type": "text/event-stream"}, text="".join(api.stream(reply, body))
            )
        return httpx2.Response(200, json=api.whole(reply))


def client_of(complete: Complete) -> AsyncOpenAI:
    return _InProcessClient(
        base_url=_BASE_URL,
        websocket_base_url=_WEBSOCKET_URL,
        api_key="none",
        max_retries=0,
        http_client=httpx2.AsyncClient(transport=_Transport(complete), trust_env=False),
    )
