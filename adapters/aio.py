"""Running coroutines concurrently, and letting all of them finish even if one fails."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def finish_all(work: Iterable[Awaitable[T]]) -> list[T]:
    """The results in order. The first failure is raised only once the rest is done."""
    results: list[T] = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
