"""The middleware that checks each request's API key, its org's rate limit and its size."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..client import ServerClient
from ..domain.errors import Unavailable
from ..domain.lru import LruCache
from ..domain.platform.access import Key
from .auth import CALLER, KeyHolder
from .problems import explain, respond

UPLOADS = "/v1/files"
DATASETS = "/v1/datasets"

_REQUEST = "perdure.request"
_MOST_OPEN = 20_000
_LARGEST_BODIES_HELD = 4
_KEY_CHECK_SECONDS = 2
_BODY_SILENCE_SECONDS = 60


def _unauthorised(why: str) -> HTTPException:
    return HTTPException(401, why, {"WWW-Authenticate": "Bearer"})


@dataclass(eq=False)
class _OpenRequest:
    """A request under way. Its `limit` has no deadline until the request is to be cut off."""

    key: Key
    limit: asyncio.Timeout
    answering: bool = False
    streaming: bool = False
    finished: bool = False
    received: int = 0
    why: HTTPException | None = None
    """Why it is cut off."""
    final_event: Callable[[HTTPException], str] | None = None

    def cut_off(self, why: HTTPException) -> None:
        if (self.streaming or not self.answering) and not self.why:
            self.why = why
            self.limit.reschedule(0)

    def stream_ending(self, why: HTTPException) -> bytes:
        return (f"data: {self.final_event(why)}\n\n" if self.final_event else f": {why.detail}\n\n").encode()


def if_cut_off(request: HTTPConnection, final_event: Callable[[HTTPException], str]) -> None:
    """Set the last event to send if this request's stream is cut off. Without one, it would look complete."""
    request.scope[_REQUEST].final_event = final_event


class AuthMiddleware:
    """`is_public` says which methods and paths need no key."""

    def __init__(self, app: ASGIApp, client: ServerClient, is_public: Callable[[str, str], bool]) -> None:
        self._app = app
        self._client = client
        self._is_public = is_public
        self._allowances: LruCache[str, tuple[float, float]] = LruCache(100_000)
        self._requests: set[_OpenRequest] = set()
        self._open = Counter[str]()
        self._held = Counter[str]()
        self._stopping = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if self._is_public(scope["method"], scope["path"]):
            return await self._app(scope, receive, send)
        try:
            key = await self._identify(Headers(scope=scope))
            self._charge(key.org)
            request = scope[_REQUEST] = _OpenRequest(key, asyncio.timeout(None))
            receive = self._bounded(request, scope, receive)
        except Exception as error:
            return await respond(error)(scope, receive, send)
        scope[CALLER] = KeyHolder(key, self._client.for_org(key.org), self._stopping)
        return await self._serve(request, scope, receive, send)

    async def _identify(self, headers: Headers) -> Key:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorised("no key was sent: add `Authorization: Bearer KEY`, with one from `perdure keys create`")
        if not (key := await self._client.service.authenticate(secret.strip())):
            raise _unauthorised("the key is unknown, expired or revoked: get another from `perdure keys create`")
        return key

    def _charge(self, org: str) -> None:
        """An org may spend a minute's requests at once, as its readers do when they all reconnect."""
        most, now = self._client.service.settings.perdure_max_requests, time.monotonic()
        left, then = self._allowances.get(org) or (most, now)
        left = min(most, left + (now - then) * most / 60)
        if left < 1:
            detail = f"org {org!r} may make {most:,} requests a minute: slow down, or have PERDURE_MAX_REQUESTS raised"
            raise HTTPException(429, detail, {"Retry-After": str(math.ceil((1 - left) * 60 / most))})
        if self._open[org] >= _MOST_OPEN:
            raise HTTPException(429, f"org {org!r} has {_MOST_OPEN:,} requests open: close some", {"Retry-After": "5"})
        self._allowances.put(org, (left - 1, now))

    def _bounded(self, request: _OpenRequest, scope: Scope, receive: Receive) -> Receive:
        settings, path = self._client.service.settings, scope["path"]
        is_upload = path == UPLOADS or (path.startswith(f"{DATASETS}/") and path.endswith("/cases"))
        mib = settings.perdure_max_upload_mib if is_upload else settings.perdure_max_body_mib
        remedy = "split it, or have PERDURE_MAX_UPLOAD_MIB raised" if is_upload else f"send files to {UPLOADS}"
        too_large, org, complete = HTTPException(413, f"the body is over {mib} MiB: {remedy}"), request.key.org, False
        in_all = _LARGEST_BODIES_HELD * max(settings.perdure_max_upload_mib, settings.perdure_max_body_mib)
        if int(Headers(scope=scope).get("content-length", 0)) > mib << 20:
            raise too_large

        async def bounded() -> Message:
            nonlocal complete
            try:
                async with asyncio.timeout(None if complete else _BODY_SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the body stopped coming: send the request again") from None
            complete, size = not message.get("more_body"), len(message.get("body", b""))
            request.received += size
            self._held[org] += size
            if request.received > mib << 20:
                raise too_large
            if size and self._held[org] > in_all << 20:
                detail = f"the open requests of org {org!r} hold {in_all} MiB, which is the most: send fewer at once"
                raise HTTPException(429, detail, {"Retry-After": "5"})
            return message

        return bounded

    async def _serve(self, request: _OpenRequest, scope: Scope, receive: Receive, send: Send) -> None:
        async def noted(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Cache-Control", "no-store")
                headers.setdefault("X-Content-Type-Options", "nosniff")
                request.answering, request.streaming = True, "text/event-stream" in headers.get("content-type", "")
            else:
                request.finished = not message.get("more_body")
            await send(message)

        self._open[request.key.org] += 1
        try:
            async with request.limit:
                self._requests.add(request)
                try:
                    await self._app(scope, receive, noted)
                finally:
                    self._requests.discard(request)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not request.answering:
                await respond(request.why or error)(scope, receive, send)
            elif not request.why:
                explain(error)
            elif not request.finished:
                # A reader that has stopped reading would hold this up for ever.
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        ending = request.stream_ending(request.why) if request.streaming else b""
                        await send({"type": "http.response.body", "body": ending})
        finally:
            self._open[request.key.org] -= 1
            self._held[request.key.org] -= request.received

    async def keep_checking_keys(self) -> None:
        """A stream must not outlast its key."""
        while True:
            await asyncio.sleep(_KEY_CHECK_SECONDS)
            if ids := {request.key.id for request in self._requests}:
                with suppress(Unavailable):
                    invalid = ids - await self._client.service.still_valid(ids)
                    for request in [each for each in self._requests if each.key.id in invalid]:
                        request.cut_off(_unauthorised("the key has just expired or been revoked: use another"))

    def close(self, *, patient: bool) -> None:
        """End the streams, whose readers resume on another copy, and unless `patient` the other requests too."""
        self._stopping.set()
        detail = "this copy of the service is stopping, and Missions go on: resume, or send it again with the same id"
        for request in [each for each in self._requests if each.streaming or not patient]:
            request.cut_off(HTTPException(503, detail, {"Retry-After": "2"}))
