"""Letting days pass for one Mission on the real servers, by moving the clock on which its waits are measured."""

from datetime import timedelta
from typing import TYPE_CHECKING, cast

from ..domain.errors import InvalidInput

if TYPE_CHECKING:
    from ..client import MissionHandle
    from ..domain.missions.view import Mission


async def pass_time(handle: "MissionHandle", length: timedelta) -> "Mission":
    """Let that much time pass for a Mission's sleeps and time-outs, one deadline after another.

    It first lets the Mission work until it ends or waits, and does so again after each deadline. So with no time at
    all it gives the Mission at its next wait. A worker must be running.
    """
    from ..services.waits import clock

    if not isinstance(cast(object, length), timedelta) or length < timedelta(0):
        raise InvalidInput(f"{length!r:.60} is no time to pass: give a timedelta that is not negative")
    await clock.advance(handle._stores, handle._key, length)  # pyright: ignore[reportPrivateUsage]
    return await handle.status()
