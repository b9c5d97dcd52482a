"""Stopping an author's coroutine at a call that cannot return yet, whatever its `except` and `gather` would catch."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from ..domain.steps import Held
from .runtime import Halt

T = TypeVar("T")

_WINDING_UP_SECONDS = 2


class Again(Exception):
    """Guidance has come, so the coroutine starts again with it."""


class Supervisor:
    """`stops` are the exceptions that are the runtime's business, and that the coroutine never sees."""

    def __init__(self, stops: tuple[type[BaseException], ...]) -> None:
        self._stops = stops
        self._reasons: list[BaseException] = []
        self._callers: set[asyncio.Task[Any]] = set()
        self._busy = 0
        self._at_rest = asyncio.Event()
        self._over = False

    async def guard(self, call: Callable[[], Awaitable[T]]) -> T:
        if self._over:
            raise asyncio.CancelledError
        caller = asyncio.current_task()
        assert caller
        self._callers.add(caller)
        try:
            if not self._reasons:
                self._busy += 1
                try:
                    return await call()
                except self._stops as reason:
                    self._reasons.append(reason)
                finally:
                    self._busy -= 1
                    if self._reasons and not self._busy:
                        self._at_rest.set()
            return await asyncio.Future[T]()
        finally:
            self._callers.discard(caller)

    async def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Its result, or else the reason why it had to stop, once the calls that were under way have returned."""
        main, resting = asyncio.create_task(work()), asyncio.create_task(self._at_rest.wait())
        try:
            await asyncio.wait([main, resting], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._over = True
            for task in (tasks := {main, resting, *self._callers}):
                task.cancel()
                task.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.wait(tasks, timeout=_WINDING_UP_SECONDS)
        if not self._reasons:
            return main.result()
        holds = [each.result for each in self._reasons if isinstance(each, Halt) and isinstance(each.result, Held)]
        for reason in self._reasons:
            if not (isinstance(reason, Halt) and isinstance(reason.result, Held)):
                raise reason
        raise Halt(Held.of(holds))
