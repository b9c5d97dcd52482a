"""MCP's streamable HTTP transport. It exposes the statuses that distinguish a refused call from a lost one."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client
from mcp.types import INTERNAL_ERROR

from ...domain.secrets import REDACTED
from ...domain.text import headline
from ..config.proxies import transport_to
from ..redaction import redact
from .address import secrets_in
from .stdio import MAX_MESSAGE_BYTES

# The others of 4xx can come from a proxy that has given up on a request which it passed on.
_REFUSALS = {400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 421, 422, 429, 431}
# The protocol asks for 404. The reference server answers 400.
_NO_SESSION = (400, 404)


class RequestRefused(httpx2.RequestError):
    """The server did not take a request up. The SDK passes this kind of error on as a cause."""


class Unreached(RequestRefused):
    """Nothing listens, or the session is gone. A new connection may do better."""


class Unauthorized(RequestRefused):
    """The credentials are missing, wrong or too narrow."""


class _Http(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # A GET may resume the reply to a call that is under way, so its failure says nothing of that call.
        method = json.loads(await request.aread()).get("method", "") if request.method == "POST" else ""
        if not method or method.startswith("notifications/"):
            return await super().send(request, **options)
        try:
            response = await super().send(request, **options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unreached(f"{request.url.netloc.decode()} cannot be reached ({error or 'no answer'})") from None
        status = response.status_code
        unauthorized = status == 401 or (
            status == 403 and "insufficient_scope" in response.headers.get("www-authenticate", "")
        )
        # The SDK learns from a refusal of its first request that the server speaks an older protocol.
        if status < 400 or (method == "server/discover" and not unauthorized):
            return response
        code, words = await _complaint(response, self.headers)
        said = f"it answered HTTP {status} {words}".strip()
        if unauthorized:
            raise Unauthorized(said)
        if status in _NO_SESSION and MCP_SESSION_ID in request.headers and await self._has_lost_session(request):
            raise Unreached(said)
        raise RequestRefused(said) if status in _REFUSALS and code != INTERNAL_ERROR else httpx2.RequestError(said)

    async def _has_lost_session(self, refused: httpx2.Request) -> bool:
        """Some servers pass on the status of an API behind them, perhaps after they have acted."""
        headers = {name: value for name, value in refused.headers.items() if name != "content-length"}
        ping = {"jsonrpc": "2.0", "id": f"ping-{uuid4()}", "method": "ping"}
        try:
            request = self.build_request("POST", refused.url, json=ping, headers=headers, timeout=10)
            response = await super().send(request, stream=True)
        except httpx2.HTTPError:
            return False
        await response.aclose()
        return response.status_code in _NO_SESSION


async def _complaint(response: httpx2.Response, sent: Mapping[str, str]) -> tuple[object, str]:
    """The JSON-RPC code in an error's body, if it has one, and the start of its text."""
    body = b""
    try:
        with suppress(httpx2.HTTPError):
            async for chunk in response.aiter_bytes():
                if len(body := body + chunk) > 16_000:
                    break
    finally:
        await response.aclose()
    code, text = None, body.decode(errors="replace")
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        error = json.loads(text)["error"]
        text = str(error["message"])
        code = error["code"]
    # A user's token is known to their Mission alone, which could not find it once it has been cut short.
    for _, secret in secrets_in(sent):
        text = text.replace(secret, REDACTED)
    return code, headline(redact(text), 500)


@asynccontextmanager
async def reaching(url: str, headers: Mapping[str, str]) -> AsyncGenerator[Any]:
    """The SDK follows a redirect only within the origin, so the headers go nowhere else."""
    async with (
        _Http(headers=headers, timeout=httpx2.Timeout(None, connect=10), transport=transport_to(url)) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=MAX_MESSAGE_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams
