"""Writes that must not be given up."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ...adapters.logs import log
from ...domain.errors import Unavailable

P = ParamSpec("P")
T = TypeVar("T")


def retried_in_outage(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Call it again for as long as a store is down. Giving up would lose what was paid for, or really happened.

    The function opens and commits its own transaction, so each try is whole.
    """

    @wraps(function)
    async def retrying(*args: P.args, **kwargs: P.kwargs) -> T:
        delay = 0.1
        while True:
            try:
                return await function(*args, **kwargs)
            except Unavailable as error:
                log(logging.WARNING, "waiting to record a result", error=str(error))
                await asyncio.sleep(delay := min(delay * 2, 5))

    return retrying
