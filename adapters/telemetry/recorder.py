"""Ending spans, with the content that the capture mode allows. A failure here never fails a Mission."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from opentelemetry import trace
from pydantic import JsonValue

from ...domain.base import digest, to_json
from ..logs import log
from ..postgres import documents
from ..postgres.database import Database, MissionRow
from . import content

SpanContent = Callable[[], Mapping[str, JsonValue]]

_UPLOAD_SECONDS = 30
# While the blob store is down, content would otherwise pile up in memory.
_MAX_UPLOADS = 200


class Recorder:
    def __init__(self, db: Database, capture: str) -> None:
        self.db = db
        self.captures = capture != "none"
        self._capture = capture
        self._pending: set[asyncio.Task[None]] = set()
        self._uploads = 0

    def later(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work apart from its activity, which then neither waits for it nor cancels it."""
        task = asyncio.create_task(work)
        self._pending.add(task)
        task.add_done_callback(self._done)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._pending.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log(logging.WARNING, "a span was lost", error=f"{type(error).__name__}: {error}")

    async def drain(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                while self._pending:
                    await asyncio.wait(self._pending)
        except TimeoutError:
            for task in self._pending:
                task.cancel()
            await asyncio.gather(*self._pending, return_exceptions=True)

    def end(
        self, span: trace.Span, mission: MissionRow, at: int, error: str | None, said: SpanContent, event: str
    ) -> None:
        """`error` is a type, never a message. `said` is called only if content is captured, and may hold secrets."""
        try:
            if error:
                span.set_attribute("error.type", content.label(error))
                span.set_status(trace.StatusCode.ERROR)
            given = said().items() if self.captures and span.is_recording() else ()
            found = {name: content.clean(value) for name, value in given if value is not None}
            if found and self._capture == "external_blob":
                self.later(self._upload(span, mission, at, to_json(found).encode()))
                return
            if found:
                self._attach(span, at, found, event)
        except Exception as fault:
            # Its message might quote the content.
            log(logging.WARNING, "a span's content was lost", error=type(fault).__name__)
        span.end(at)

    def _attach(self, span: trace.Span, at: int, found: Mapping[str, JsonValue], event: str) -> None:
        fitted = {name: content.fitted(value) for name, value in found.items()}
        if any(fitted[name] != content.written(value) for name, value in found.items()):
            span.set_attribute("perdure.content.truncated", True)
        if self._capture == "span_events":
            span.add_event(event, fitted, at)
            return
        if message := fitted.pop(content.ERROR, None):
            span.set_status(trace.StatusCode.ERROR, message)
        span.set_attributes(fitted)

    async def _upload(self, span: trace.Span, mission: MissionRow, at: int, body: bytes) -> None:
        self._uploads += 1
        try:
            if self._uploads > _MAX_UPLOADS:
                raise TimeoutError("the blob store is not keeping up")
            async with asyncio.timeout(_UPLOAD_SECONDS):
                # The row comes first, so that there is never a blob that pruning the Mission would miss.
                async with self.db.session(mission) as session:
                    await documents.add(session, [documents.StagedDocument(digest(body), None)])
                sha256 = await self.db.blobs.put(mission.org, body)
            span.set_attribute("perdure.content.ref", self.db.blobs.address(mission.org, sha256))
        except Exception as error:
            span.set_attribute("perdure.content.lost", True)
            log(logging.WARNING, "a span's content was lost", error=f"{type(error).__name__}: {error}")
        finally:
            self._uploads -= 1
            span.end(at)
