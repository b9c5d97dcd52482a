"""The routes that stream events as server-sent events. A page is read once the reader has taken the last."""

import re
from collections.abc import AsyncIterable, AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from ..domain.base import check_id
from ..domain.errors import InvalidInput, NotFound
from ..domain.missions.view import Event
from .api.missions import LARGEST
from .auth import Reader

router = APIRouter(tags=["Events"])

Follow = Annotated[bool, Query(description="With false, the stream ends after the events so far.")]


async def _of_mission(
    client: Reader,
    id: str,
    after: Annotated[int, Query(ge=0, le=LARGEST, description="The sequence of the last event seen.")] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST, description="It overrules `after`.")] = None,
    follow: Follow = True,
) -> AsyncIterator[Event]:
    after = after if last_event_id is None else last_event_id
    last, ended = await client.remote.position(id)
    if after > last:
        raise InvalidInput(f"Mission {id!r} has only {last} events: give the id of one that it has sent")
    if ended and after == last:
        # This is how a browser's EventSource is told not to come back.
        raise HTTPException(204)
    return client.handle(id).events(after, follow=follow)


async def _of_conversation(
    client: Reader,
    id: str,
    after: Annotated[str | None, Query(description="The id of the last event seen.")] = None,
    last_event_id: Annotated[str | None, Header(description="It overrules `after`.")] = None,
    follow: Follow = True,
) -> AsyncIterator[Event]:
    chat, given = client.chat(id), last_event_id or after
    if not given:
        return chat.events(follow=follow)
    if not (found := re.fullmatch(r"(.+)/([0-9]{1,9})", given)):
        raise InvalidInput("the id of a conversation's event is MISSION/SEQUENCE: give one that was sent")
    if (await client.handle(check_id(found[1], "Mission id")).status()).conversation != id:
        raise NotFound(f"conversation {id!r} has no Mission {found[1]!r}: give the id of one of its own events")
    return chat.events((found[1], int(found[2])), follow=follow)


def _sent(event: Event, id: object) -> ServerSentEvent:
    return ServerSentEvent(raw_data=event.model_dump_json(), event=event.type, id=str(id))


@router.get(
    "/v1/missions/{id}/events",
    response_class=EventSourceResponse,
    responses={204: {"description": "It has ended, and has no later event."}},
)
async def follow_mission(
    events: Annotated[AsyncIterator[Event], Depends(_of_mission)],
) -> AsyncIterable[ServerSentEvent]:
    """Each `id` is the event's sequence, and `data` is the event. The stream ends with the Mission."""
    async for event in events:
        yield _sent(event, event.sequence)


@router.get("/v1/conversations/{id}/events", response_class=EventSourceResponse)
async def follow_conversation(
    events: Annotated[AsyncIterator[Event], Depends(_of_conversation)],
) -> AsyncIterable[ServerSentEvent]:
    """The events of all its Missions, in order. Each `id` is `MISSION/SEQUENCE`."""
    async for event in events:
        yield _sent(event, f"{event.mission}/{event.sequence}")
