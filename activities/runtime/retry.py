"""Writes that must not be given up."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...adapters.logs import log
from ...domain.errors import Unavailable

T = TypeVar("T")


async def persist(write: Callable[[], Awaitable[T]]) -> T:
    """Sit out an outage. Giving up would lose something that was paid for or that really happened."""
    delay = 0.1
    while True:
        try:
            return await write()
        except Unavailable as error:
            log(logging.WARNING, "waiting to record a result", error=str(error))
            await asyncio.sleep(delay := min(delay * 2, 5))
