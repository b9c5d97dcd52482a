"""Callback URLs: where they point, and how long they last."""

from datetime import timedelta

from ..errors import InvalidInput
from ..text import clip

CALLBACKS = "/callbacks/"
USUAL_LIFETIME = timedelta(days=30)
LONGEST_LIFETIME = timedelta(days=366)


def check_lifetime(expires: object) -> timedelta:
    seconds = expires.total_seconds() if isinstance(expires, timedelta) else expires
    if not (isinstance(seconds, int | float) and 1 <= seconds <= LONGEST_LIFETIME.total_seconds()):
        raise InvalidInput(
            f"a callback URL cannot expire after {clip(repr(expires), 60)}: give seconds or a timedelta, "
            f"from one second to {LONGEST_LIFETIME.days} days"
        )
    return timedelta(seconds=seconds)
