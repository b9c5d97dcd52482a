"""The routes that start, list and read Missions, and upload and download their files."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Header, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from ...client import MissionHandle
from ...domain.agents.transcripts import Transcript
from ...domain.base import Id, JsonObject
from ...domain.llm.call_record import ModelCall, ModelCallDetails
from ...domain.missions.artifacts import Artifact, check_artifact_name
from ...domain.missions.feedback import FeedbackFilter
from ...domain.missions.previews import Preview
from ...domain.missions.request import Attachment, Order
from ...domain.missions.state import MissionStatus
from ...domain.missions.view import BoardNote, Mission, Reason, Relative, Summary
from ...domain.search.effects import Time
from ..auth import Reader, Starter
from ..middleware import UPLOADS

router = APIRouter(tags=["Missions"])

LARGEST = 2**31 - 1
BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
JOINED = {200: {"model": Mission, "description": "The same request had started it before."}}


class Start(Order):
    model_config = ConfigDict(defer_build=False)

    id: Id | None = Field(default=None, description="The same request under the same id joins that Mission.")
    files: tuple[Attachment, ...] = Field(default=(), description=f"What `POST {UPLOADS}` returned.")


class Page(BaseModel):
    missions: Sequence[Summary]
    before: datetime | None = Field(description="Send this as `before` for the next page. Null on the last.")


async def started(handle: MissionHandle, response: Response) -> Mission:
    response.status_code = 200 if handle.joined else 201
    response.headers["Location"] = f"/v1/missions/{handle.id}"
    return await handle.status()


@router.post("/v1/missions", status_code=201, responses={**JOINED})
async def start_mission(
    client: Starter, body: Start, response: Response, traceparent: Annotated[str | None, Header()] = None
) -> Mission:
    """Start a Mission in the key's org. It returns at once."""
    order = body if body.traceparent else body.model_copy(update={"traceparent": traceparent})
    return await started(await client.order(order, id=body.id, files=body.files), response)


@router.get("/v1/missions")
async def list_missions(
    client: Reader,
    search: Annotated[str | None, Query(description="Words that must all be in the request or the answer.")] = None,
    status: MissionStatus | None = None,
    waiting_on: Reason | None = None,
    needs_attention: bool = False,
    with_shortfalls: bool = False,
    app: str | None = None,
    user: str | None = None,
    user_contains: Annotated[str | None, Query(description="Part of the user's name, in any case.")] = None,
    conversation: str | None = None,
    schedule: str | None = None,
    feedback: FeedbackFilter | None = None,
    since: Time | None = None,
    before: Time | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Page:
    """Newest first. `needs_attention` keeps those with an open Interaction, even if other Tasks go on."""
    found = await client.list(
        search=search,
        status=status,
        waiting_on=waiting_on,
        needs_attention=needs_attention,
        with_shortfalls=with_shortfalls,
        app=app,
        user=user,
        user_contains=user_contains,
        conversation=conversation,
        schedule=schedule,
        feedback=feedback,
        since=since,
        before=before,
        limit=limit + 1,
    )
    return Page(missions=found[:limit], before=found[limit - 1].created_at if len(found) > limit else None)


@router.get("/v1/missions/{id}")
async def get_mission(client: Reader, id: str) -> Mission:
    return await client.handle(id).status()


@router.get("/v1/missions/{id}/lineage")
async def get_lineage(client: Reader, id: str) -> Sequence[Relative]:
    """The original Mission with all its retries and forks, oldest first."""
    return await client.handle(id).lineage()


@router.get("/v1/missions/{id}/tasks/{task}/transcript")
async def get_transcript(
    client: Reader, id: str, task: str, attempt: Annotated[int, Query(ge=1, le=LARGEST)] = 1
) -> Sequence[JsonObject]:
    """All the messages of one attempt."""
    return await client.handle(id).transcript(task, attempt)


@router.get("/v1/missions/{id}/tasks/{task}/turns")
async def get_turns(
    client: Reader,
    id: str,
    task: str,
    attempt: Annotated[int | None, Query(ge=1, le=LARGEST, description="By default the latest.")] = None,
    first: Annotated[int, Query(ge=1, le=LARGEST, description="The first turn to give.")] = 1,
) -> Transcript:
    """An attempt's turns with its failed calls, compactions and verdict, also if an earlier Mission made it."""
    return await client.inspector.transcript(id, task, attempt, first)


@router.get("/v1/missions/{id}/notes")
async def list_notes(
    client: Reader, id: str, after: Annotated[int, Query(ge=0, le=LARGEST)] = 0
) -> Sequence[BoardNote]:
    return await client.handle(id).notes(after)


@router.get("/v1/missions/{id}/calls")
async def list_model_calls(client: Reader, id: str) -> Sequence[ModelCall]:
    return await client.handle(id).model_calls()


@router.get("/v1/missions/{id}/calls/{number}")
async def get_model_call(client: Reader, id: str, number: Annotated[int, Path(ge=1, le=LARGEST)]) -> ModelCallDetails:
    return await client.handle(id).model_call(number)


@router.post(UPLOADS, status_code=201, openapi_extra={"requestBody": BINARY})
async def upload_file(client: Starter, name: str, request: Request) -> Attachment:
    """The body is the file's content, as it is. Name the result in a Mission's `files` within a week."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(
            415, "the body is a form: send the file's content alone, as `curl --data-binary @FILE` does"
        )
    return await client.remote.upload(check_artifact_name(name), await request.body())


@router.get("/v1/missions/{id}/artifacts")
async def list_artifacts(client: Reader, id: str) -> Sequence[Artifact]:
    return await client.handle(id).artifacts()


@router.get("/v1/missions/{id}/artifacts/{name:path}", response_class=Response, responses={200: BINARY})
async def download_artifact(client: Reader, id: str, name: str) -> Response:
    """Always as a download, since a browser would run a page that an agent wrote."""
    content = await client.handle(id).read_artifact(check_artifact_name(name))
    saved_as = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2], safe='')}"
    return Response(content, headers={"Content-Disposition": saved_as}, media_type="application/octet-stream")


@router.get("/v1/missions/{id}/previews/{name:path}")
async def preview_artifact(
    client: Reader, id: str, name: str, page: Annotated[int, Query(ge=1, le=LARGEST)] = 1
) -> Preview:
    """A page of an artifact as a picture, as rows or as text, none of which can run in a browser."""
    return await client.inspector.preview(id, name, page)
