"""What every request passes before any route or protocol sees it: its key, its org's rate, and its size."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..client import ServerClient
from ..domain.errors import Unavailable
from ..domain.recent import Recent
from ..domain.service import Key
from .callers import CALLER, Caller
from .problems import explain, respond

UPLOADS = "/v1/files"

_MOST_OPEN = 20_000
_KEY_CHECK_SECONDS = 2
_BODY_SILENCE_SECONDS = 60


def _unauthorised(why: str) -> HTTPException:
    return HTTPException(401, why, {"WWW-Authenticate": "Bearer"})


@dataclass(eq=False)
class _Visit:
    """A request under way. Its `limit` has no deadline until the request is to be cut off."""

    key: Key
    limit: asyncio.Timeout
    answering: bool = False
    streaming: bool = False
    finished: bool = False

    def cut_off(self) -> None:
        if (self.streaming or not self.answering) and not self.limit.expired():
            self.limit.reschedule(0)


class Door:
    """`is_public` says which paths need no key."""

    def __init__(self, app: ASGIApp, client: ServerClient, is_public: Callable[[str], bool]) -> None:
        self._app = app
        self._client = client
        self._is_public = is_public
        self._allowances: Recent[str, tuple[float, float]] = Recent(100_000)
        self._visits: set[_Visit] = set()
        self._open = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["method"] in ("GET", "HEAD") and self._is_public(scope["path"]):
            return await self._app(scope, receive, send)
        try:
            key = await self._identify(Headers(scope=scope))
            self._charge(key.org)
            receive = self._bounded(scope, receive)
        except Exception as error:
            return await respond(error)(scope, receive, send)
        scope[CALLER] = Caller(key, self._client.for_org(key.org))
        return await self._admit(key, scope, receive, send)

    async def _identify(self, headers: Headers) -> Key:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorised("no key was sent: add `Authorization: Bearer KEY`, with one from `perdure keys create`")
        if not (key := await self._client.authenticate(secret.strip())):
            raise _unauthorised("the key is unknown, expired or revoked: get another from `perdure keys create`")
        return key

    def _charge(self, org: str) -> None:
        """An org may spend a minute's requests at once, as its readers do when they all reconnect."""
        most, now = self._client.settings.perdure_max_requests, time.monotonic()
        left, then = self._allowances.get(org) or (most, now)
        left = min(most, left + (now - then) * most / 60)
        if left < 1:
            said = f"org {org!r} may make {most:,} requests a minute: slow down, or have PERDURE_MAX_REQUESTS raised"
            raise HTTPException(429, said, {"Retry-After": str(math.ceil((1 - left) * 60 / most))})
        if self._open[org] >= _MOST_OPEN:
            raise HTTPException(429, f"org {org!r} has {_MOST_OPEN:,} requests open: close some", {"Retry-After": "5"})
        self._allowances.put(org, (left - 1, now))

    def _bounded(self, scope: Scope, receive: Receive) -> Receive:
        settings, is_upload = self._client.settings, scope["path"] == UPLOADS
        mib = settings.perdure_max_upload_mib if is_upload else settings.perdure_max_body_mib
        remedy = "split it, or have PERDURE_MAX_UPLOAD_MIB raised" if is_upload else f"send files to {UPLOADS}"
        too_large, left, complete = HTTPException(413, f"the body is over {mib} MiB: {remedy}"), mib << 20, False
        if int(Headers(scope=scope).get("content-length", 0)) > left:
            raise too_large

        async def bounded() -> Message:
            nonlocal left, complete
            try:
                async with asyncio.timeout(None if complete else _BODY_SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the body stopped coming: send the request again") from None
            complete = not message.get("more_body")
            if (left := left - len(message.get("body", b""))) < 0:
                raise too_large
            return message

        return bounded

    async def _admit(self, key: Key, scope: Scope, receive: Receive, send: Send) -> None:
        visit = _Visit(key, asyncio.timeout(None))

        async def noted(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Cache-Control", "no-store")
                headers.setdefault("X-Content-Type-Options", "nosniff")
                visit.answering, visit.streaming = True, "text/event-stream" in headers.get("content-type", "")
            else:
                visit.finished = not message.get("more_body")
            await send(message)

        self._open[key.org] += 1
        try:
            async with visit.limit:
                self._visits.add(visit)
                await self._app(scope, receive, noted)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not visit.answering:
                await respond(_unauthorised("the key has just been revoked") if visit.limit.expired() else error)(
                    scope, receive, send
                )
            elif not visit.limit.expired():
                explain(error)
            elif not visit.finished:
                # A reader that has stopped reading would hold this up for ever.
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await send({"type": "http.response.body"})
        finally:
            self._visits.discard(visit)
            self._open[key.org] -= 1

    async def keep_checking_keys(self) -> None:
        """A stream must not outlast its key."""
        while True:
            await asyncio.sleep(_KEY_CHECK_SECONDS)
            if ids := {visit.key.id for visit in self._visits}:
                with suppress(Unavailable):
                    void = ids - await self._client.still_valid(ids)
                    for visit in [each for each in self._visits if each.key.id in void]:
                        visit.cut_off()

    def end_streams(self) -> None:
        """Their readers resume on another copy."""
        for visit in [each for each in self._visits if each.streaming]:
            visit.cut_off()
