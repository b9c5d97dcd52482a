"""Encoding a Mission and its files as the A2A SDK's Task, and its events as task updates."""

import mimetypes
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from urllib.parse import quote

from a2a import types as a2a
from google.protobuf.json_format import ParseDict

from ....client import ServerClient
from ....domain.errors import NotFound
from ....domain.missions.artifacts import Artifact
from ....domain.platform.a2a_tasks import STATUS_EVENTS, A2aTaskView

TaskUpdate = a2a.TaskStatusUpdateEvent | a2a.TaskArtifactUpdateEvent

_MADE = ("output", "file")
_INLINE_FILE = 2**20
_INLINE_TOTAL = 8 * 2**20


class TaskEncoder:
    """Serves one request. Small files go as bytes until it has sent `_INLINE_TOTAL`, and the others as links."""

    def __init__(self, client: ServerClient, url: str) -> None:
        self._client = client
        self._url = url
        self._room = _INLINE_TOTAL

    async def task(self, view: A2aTaskView, *, artifacts: bool = True) -> a2a.Task:
        task = ParseDict(view.task | {"history": view.history}, a2a.Task())
        if not artifacts:
            task.ClearField("artifacts")
            return task
        for file in await self._client.handle(view.id).artifacts():
            if file.kind in _MADE:
                task.artifacts.append(await self._file(view.id, file))
        return task

    async def _file(self, id: str, file: Artifact) -> a2a.Artifact:
        kind, encoding = mimetypes.guess_type(f"/{file.name}")
        part = a2a.Part(filename=file.name, media_type=kind if kind and not encoding else "application/octet-stream")
        part.url = f"{self._url}/v1/missions/{id}/artifacts/{quote(file.name)}"
        if file.size <= min(_INLINE_FILE, self._room):
            # An event's name for it may have been redacted, and a later save may have made it larger.
            with suppress(NotFound):
                if len(content := await self._client.handle(id).read_artifact(file.name)) <= _INLINE_FILE:
                    part.raw = content
                    self._room -= len(content)
        return a2a.Artifact(artifact_id=f"file:{file.name}", name=file.name, parts=[part])

    async def updates(self, view: A2aTaskView, done: Callable[[], bool]) -> AsyncGenerator[TaskUpdate]:
        """The updates after `view`, in the log's order, until `done` is true."""
        if done():
            return
        async for event in self._client.handle(view.id).events(view.sequence):
            wait = view.shown_wait
            view.take(event)
            made = [ParseDict(answer, a2a.Artifact()) for answer in view.answers]
            if event.type == "artifact.saved" and event.data["kind"] in _MADE:
                made.append(await self._file(view.id, Artifact.model_validate(event.data)))
            for artifact in made:
                yield a2a.TaskArtifactUpdateEvent(
                    artifact=artifact, last_chunk=True, task_id=view.id, context_id=view.context
                )
            if event.type in STATUS_EVENTS or view.shown_wait is not wait:
                yield ParseDict(view.update, a2a.TaskStatusUpdateEvent())
                if done():
                    return

    async def wait(self, view: A2aTaskView, done: Callable[[], bool]) -> None:
        if not done():
            async for event in self._client.handle(view.id).events(view.sequence):
                view.take(event)
                if done():
                    return
