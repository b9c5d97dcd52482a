"""The routes that give and read the feedback on a Mission."""

from collections.abc import Sequence

from fastapi import APIRouter
from pydantic import Field

from ...domain.base import Text
from ...domain.missions.feedback import Feedback, Rating
from ...domain.missions.request import MAX_NAME
from ..auth import Body, Reader, Starter

router = APIRouter(prefix="/v1/missions/{id}/feedback", tags=["Missions"])


class FeedbackBody(Body):
    rating: Rating | None = None
    comment: Text | None = None
    by: Text | None = Field(default=None, max_length=MAX_NAME, description="By default the Mission's user.")


@router.post("")
async def give_feedback(client: Starter, id: str, body: FeedbackBody) -> Feedback:
    """It replaces what the same person said before, so sending it twice counts once."""
    return await client.handle(id).give_feedback(body.rating, comment=body.comment, by=body.by)


@router.get("")
async def list_feedback(client: Reader, id: str) -> Sequence[Feedback]:
    return await client.handle(id).feedback()
