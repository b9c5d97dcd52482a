"""A server over streamable HTTP. The SDK hides statuses, and only those tell a refused call from a lost one."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from ...domain.base import headline
from ...domain.secrets import REDACTED
from ..redaction import redact
from .address import secrets_in
from .stdio import MAX_MESSAGE_BYTES

# The others of 4xx can come from a proxy that has given up on a request which it passed on.
_REFUSALS = {400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 421, 422, 429, 431}


class Rejected(httpx2.RequestError):
    """The server did not take a request up. The SDK passes this kind of error on as a cause."""


class Unreached(Rejected):
    """Nothing listens, or the session is gone. A new connection may do better."""


class Unauthorized(Rejected):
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
        said = f"it answered HTTP {status} {await _start_of(response, self.headers)}".strip()
        if unauthorized:
            raise Unauthorized(said)
        if status in (400, 404) and MCP_SESSION_ID in request.headers:
            raise Unreached(said)
        raise Rejected(said) if status in _REFUSALS else httpx2.RequestError(said)


async def _start_of(response: httpx2.Response, sent: Mapping[str, str]) -> str:
    body = b""
    try:
        with suppress(httpx2.HTTPError):
            async for chunk in response.aiter_bytes():
                if len(body := body + chunk) > 16_000:
                    break
    finally:
        await response.aclose()
    text = body.decode(errors="replace")
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    # A user's token is known to their Mission alone, which could not find it once it has been cut short.
    for _, secret in secrets_in(sent):
        text = text.replace(secret, REDACTED)
    return headline(redact(text), 500)


@asynccontextmanager
async def reaching(url: str, headers: Mapping[str, str]) -> AsyncGenerator[Any]:
    """The SDK follows a redirect only within the origin, so the headers go nowhere else."""
    async with (
        _Http(
            headers=headers, timeout=httpx2.Timeout(None, connect=10), limits=httpx2.Limits(max_connections=None)
        ) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=MAX_MESSAGE_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams
