"""The routes that steer a Mission. Each is named for the signal that it sends."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from ...domain.base import Id, JsonObject, Text
from ...domain.missions.view import Mission, Receipt
from ...domain.numbers import read_with_digits
from ..auth import Body, Editor, Signed, Starter, Who
from .missions import JOINED, started

router = APIRouter(prefix="/v1/missions/{id}", tags=["Steering"])


class Cancel(Signed):
    undo: bool = Field(default=False, description="Reverse its effects first.")


class Said(Signed):
    text: Text
    id: Id | None = Field(default=None, description="The same text under the same id is applied once.")


class Guidance(Said):
    task: Id | None = Field(default=None, description="The one Task that is meant.")


class AnswerBody(Signed):
    interaction: Id
    answer: Text | JsonObject = Field(description="Text, an option such as `approve`, or a call's edited arguments.")


class NotifyBody(Signed):
    name: str = Field(description="The name that the Mission waits for.")
    data: Any = Field(default=None, description="Any JSON, which the wait gives. Without it, the wait gives `{}`.")
    id: str | None = Field(default=None, description="An event that repeats a name and an id counts once.")


class Retry(Body):
    id: Id | None = None
    release: Literal["pinned", "current"] = "pinned"


class Fork(Body):
    from_task: Id
    guidance: Text | None = None
    id: Id | None = None


_UNSIGNED, _PLAIN_CANCEL, _PLAIN_RETRY = Signed(), Cancel(), Retry()


@router.post("/answer")
async def answer(request: Request, caller: Who, id: str, body: AnswerBody) -> Receipt:
    """It takes the scope `approve` or, for a question, `start`."""
    # FastAPI has read an edit's numbers as floats.
    given = body.answer if isinstance(body.answer, str) else read_with_digits(await request.body())["answer"]
    return await caller.answer(id, body.interaction, given, body.by)


@router.post("/cancel")
async def cancel(client: Starter, caller: Who, id: str, body: Cancel = _PLAIN_CANCEL) -> Receipt:
    return await client.handle(id).cancel(undo=body.undo, by=caller.by(body.by))


@router.post("/pause")
async def pause(client: Starter, caller: Who, id: str, body: Signed = _UNSIGNED) -> Receipt:
    return await client.handle(id).pause(by=caller.by(body.by))


@router.post("/resume")
async def resume(client: Starter, caller: Who, id: str, body: Signed = _UNSIGNED) -> Receipt:
    return await client.handle(id).resume(by=caller.by(body.by))


@router.post("/guide")
async def guide(client: Starter, caller: Who, id: str, body: Guidance) -> Receipt:
    return await client.remote.send(id, "guide", body.text, task=body.task, by=caller.by(body.by), id=body.id)


@router.post("/revise_goal")
async def revise_goal(client: Starter, caller: Who, id: str, body: Said) -> Receipt:
    return await client.remote.send(id, "revise_goal", body.text, by=caller.by(body.by), id=body.id)


@router.post("/message")
async def message(client: Starter, caller: Who, id: str, body: Said) -> Receipt:
    """Free text, whose meaning the model works out. It never approves anything."""
    return await client.remote.send(id, "message", body.text, by=caller.by(body.by), id=body.id)


@router.post("/notify")
async def notify(request: Request, client: Starter, caller: Who, id: str, body: NotifyBody) -> Receipt:
    """An event for a wait, now or later. It never approves anything."""
    # FastAPI has read its numbers as floats.
    data = read_with_digits(await request.body()).get("data")
    return await client.handle(id).notify(body.name, data, id=body.id, by=caller.by(body.by))


@router.post("/retry", status_code=201, responses={**JOINED})
async def retry(client: Editor, id: str, response: Response, body: Retry = _PLAIN_RETRY) -> Mission:
    return await started(await client.handle(id).retry(id=body.id, release=body.release), response)


@router.post("/fork", status_code=201, responses={**JOINED})
async def fork(client: Editor, id: str, response: Response, body: Fork) -> Mission:
    return await started(await client.handle(id).fork(body.from_task, guidance=body.guidance, id=body.id), response)
