"""The routes for whoever decides and audits: what waits for a person, what became of it, and denied calls."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query

from ...domain.interactions.inbox import MOST_ITEMS, DeniedCall, InboxItem, InboxPage
from ...domain.interactions.kinds import InteractionKind
from ..auth import Reader
from .missions import LARGEST

router = APIRouter(prefix="/v1", tags=["Inbox"])


@router.get("/inbox")
async def get_inbox(
    client: Reader,
    kind: InteractionKind | None = None,
    app: str | None = None,
    user_contains: str | None = None,
    mission: str | None = None,
    limit: Annotated[int, Query(ge=0, le=MOST_ITEMS)] = 50,
    offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0,
) -> InboxPage:
    """The org's Interactions that nobody has answered, oldest first. With `limit=0` it only counts them."""
    return await client.inbox(
        kind=kind, app=app, user_contains=user_contains, mission=mission, limit=limit, offset=offset
    )


@router.get("/missions/{id}/interactions/{interaction}")
async def get_interaction(client: Reader, id: str, interaction: str) -> InboxItem:
    """One Interaction, open or not. After a lost reply to an answer, this says whose answer stands."""
    return await client.handle(id).interaction(interaction)


@router.get("/missions/{id}/denied_calls")
async def list_denied_calls(client: Reader, id: str) -> Sequence[DeniedCall]:
    """The calls that a person or the policy denied, oldest first."""
    return await client.handle(id).denied_calls()
