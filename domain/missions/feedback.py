"""Feedback: what people thought of a Mission."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ..base import Frozen
from ..checks import check_choice
from ..errors import InvalidInput
from ..text import storable

MAX_COMMENT = 20_000

Rating = Literal["good", "bad"]

FeedbackFilter = Literal["good", "bad", "any"]
"""A Mission is `bad` if anybody rated it so, and `good` if somebody rated it so and nobody rated it bad."""


class Feedback(Frozen):
    """One person's view of a Mission."""

    rating: Rating | None
    comment: str | None
    by: str | None
    time: datetime = Field(description="When that person last changed it.")


def check_feedback(rating: object, comment: object) -> str | None:
    """Gives the comment as it is stored."""
    check_choice(rating, "rating", Rating)
    if not isinstance(comment, str | None):
        raise InvalidInput(f"the comment is a {type(comment).__name__}: pass text")
    if comment and len(comment) > MAX_COMMENT:
        raise InvalidInput(f"the comment is over {MAX_COMMENT:,} characters: shorten it")
    text = storable((comment or "").strip())
    if not (rating or text):
        raise InvalidInput("the feedback is empty: give a rating, a comment or both")
    return text or None
