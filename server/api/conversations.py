"""The routes that read a conversation, send a message to it, and import its earlier turns."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from ...domain.base import Id, JsonObject, Text
from ...domain.missions.chat import ChatPage
from ...domain.missions.request import Attachment
from ...domain.missions.steering import Sender
from ...domain.missions.view import Receipt
from ..auth import Body, Reader, Starter
from ..middleware import UPLOADS
from .missions import Time

router = APIRouter(prefix="/v1/conversations/{id}", tags=["Conversations"])


class ChatMessage(Body):
    text: Text
    id: Id | None = Field(default=None, description="Sending an id again changes nothing.")
    user: Text | None = None
    context: JsonObject = Field(default={})
    agents: tuple[str, ...] | None = None
    channel: Id | None = None
    timezone: Text | None = None
    files: tuple[Attachment, ...] = Field(default=(), description=f"What `POST {UPLOADS}` returned.")


class Turn(Body):
    role: Literal["user", "assistant"]
    content: Text


class Turns(Body):
    turns: tuple[Turn, ...] = Field(max_length=10_000)
    user: Text | None = None


@router.get("")
async def get_conversation(
    client: Reader,
    id: str,
    since: Time | None = None,
    before: Time | None = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> ChatPage:
    """What was said in its latest Missions, as a chat shows it. One that nobody has written to is empty."""
    return await client.inspector.chat(id, since, before, limit)


@router.post("/messages")
async def send_message(client: Starter, id: str, body: ChatMessage) -> Receipt:
    """Start a Mission, or steer the live one. The receipt names it."""
    sender = {name: getattr(body, name) for name in Sender.model_fields}
    return (await client.send(id, body.text, body.files, body.id, **sender)).receipt


@router.post("/turns", status_code=204)
async def import_turns(client: Starter, id: str, body: Turns) -> None:
    """Add turns from before Perdure. Repeats add nothing."""
    await client.chat(id, user=body.user).import_turns([turn.model_dump() for turn in body.turns])
