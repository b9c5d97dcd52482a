"""The callback URLs that Missions hand to third parties. The token in the path takes the place of a key."""

import asyncio
from contextlib import suppress
from email.parser import BytesHeaderParser, BytesParser
from email.policy import HTTP
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import JsonValue
from starlette.requests import ClientDisconnect

from ...client import ServerClient
from ...domain.base import JsonObject, to_json
from ...domain.errors import InvalidInput
from ...domain.text import clip
from ...domain.waits.callbacks import CALLBACKS
from ...domain.waits.notifications import MAX_DATA_BYTES, TOO_LARGE, read_json

# Each is the same on a sender's retries. `X-Request-Id` is not among them, since a proxy makes one for each request.
_ID_HEADERS = ("idempotency-key", "x-idempotency-key", "webhook-id", "svix-id", "ce-id", "x-github-delivery")
_BODY_SECONDS = 30
_STATUSES = {"applied": "received", "ignored": "repeated", "late": "late"}


def router(client: ServerClient) -> APIRouter:
    routes = APIRouter(prefix=CALLBACKS.rstrip("/"), include_in_schema=False)

    @routes.api_route("/{token}", methods=["POST", "PUT"])
    async def call_back(token: str, request: Request) -> Response:  # pyright: ignore[reportUnusedFunction]
        callback = await client.service.open_callback(token)
        body, content_type = await _body(request), request.headers.get("content-type", "")
        data = read_body(body, content_type) if body else _fields(request.query_params.multi_items())
        id = next(filter(None, map(request.headers.get, _ID_HEADERS)), None)
        receipt = await callback.deliver(data, id)
        # A late one is a success too, or its sender would go on trying. It is told nothing of the Mission.
        return Response(to_json({"status": _STATUSES[receipt.status]}), media_type="application/json")

    @routes.api_route("/{token}", methods=["GET", "HEAD"])
    async def look() -> None:  # pyright: ignore[reportUnusedFunction]
        """Mail scanners and link previews fetch every URL that they see."""
        raise HTTPException(405, "opening a callback URL does nothing: send it a POST", {"Allow": "POST, PUT"})

    return routes


async def _body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MAX_DATA_BYTES:
        raise HTTPException(413, TOO_LARGE)
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > MAX_DATA_BYTES:
                    raise HTTPException(413, TOO_LARGE)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body stopped coming: send the request again") from None
    return bytes(body)


def read_body(body: bytes, content_type: str) -> JsonValue:
    """JSON as its value, a form as an object, and anything else as text."""
    header = f"Content-Type: {content_type}\r\n\r\n".encode("latin-1")
    headers = BytesHeaderParser(policy=HTTP).parsebytes(header)
    media_type, charset = headers.get_content_type(), headers.get_content_charset("utf-8")
    if media_type == "multipart/form-data":
        return _multipart(header + body)
    text = _text(body, charset)
    if media_type.endswith(("/json", "+json")):
        return read_json(text)
    if text.lstrip()[:1] in ("{", "["):
        # `curl -d` calls any body a form, and a browser's `fetch` calls it text.
        with suppress(InvalidInput):
            return read_json(text)
    if media_type == "application/x-www-form-urlencoded":
        return _form(text, charset)
    return text


def _form(text: str, charset: str) -> JsonObject:
    try:
        return _fields(parse_qsl(text, keep_blank_values=True, encoding=charset, errors="strict"))
    except ValueError:
        raise InvalidInput(f"the form is not in {clip(charset, 40)!r}: name its charset in Content-Type") from None


def _text(content: bytes, charset: str) -> str:
    try:
        return content.decode(charset).removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise InvalidInput(
            f"the body is not text in {clip(charset, 40)!r}: send JSON, a form or text, with no compression or files"
        ) from None


def _multipart(message: bytes) -> JsonObject:
    try:
        parts = list(BytesParser(policy=HTTP).parsebytes(message).iter_parts())
    except RecursionError:
        parts = []
    pairs: list[tuple[str, str]] = []
    for part in parts:
        name, content = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
        if isinstance(name, str) and isinstance(content, bytes):
            pairs.append((name, _text(content, part.get_content_charset("utf-8"))))
    if not pairs or len(pairs) < len(parts):
        raise InvalidInput("the body is not a form with named fields: check its boundary, or send JSON")
    return _fields(pairs)


def _fields(pairs: list[tuple[str, str]]) -> JsonObject:
    """A name that comes several times gives a list."""
    values: dict[str, list[JsonValue]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}
