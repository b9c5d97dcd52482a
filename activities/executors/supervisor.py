"""Stopping an author's coroutine at a call that cannot return yet, whatever its `except` and `gather` would catch."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from ...domain.payloads.waits import Held
from ..runtime.endings import EndStep

T = TypeVar("T")

_QUIET_SECONDS = 0.05
_CANCEL_SECONDS = 2


class Supervisor:
    """`stops` are the exceptions that are the runtime's business, and that the coroutine never sees."""

    def __init__(self, stops: tuple[type[BaseException], ...]) -> None:
        self._stops = stops
        self._holds: list[Held] = []
        self._failure: BaseException | None = None
        self._callers: set[asyncio.Task[Any]] = set()
        self.busy = 0
        self.quiet_seconds = _QUIET_SECONDS
        """How long the other branches get to make their next call, once one cannot go on."""
        self._call_ended = asyncio.Event()
        self._over = False

    async def guard(self, call: Callable[[], Awaitable[T]]) -> T:
        if self._over:
            raise asyncio.CancelledError
        caller = asyncio.current_task()
        assert caller
        self._callers.add(caller)
        try:
            if not self._failure:
                self.busy += 1
                try:
                    return await call()
                except self._stops as reason:
                    if isinstance(reason, EndStep) and isinstance(reason.ending, Held):
                        self._holds.append(reason.ending)
                    else:
                        self._failure = self._failure or reason
                finally:
                    self.busy -= 1
                    self._call_ended.set()
            return await asyncio.Future[T]()
        finally:
            self._callers.discard(caller)

    async def _stuck(self) -> None:
        """One branch cannot go on, and the others have stopped making calls."""
        while True:
            await self._call_ended.wait()
            self._call_ended.clear()
            if self._holds or self._failure:
                await asyncio.sleep(self.quiet_seconds)
                if not (self.busy or self._call_ended.is_set()):
                    return

    async def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Its result, or else the reason why it had to stop, once the calls that were under way have returned."""
        main, stuck = asyncio.create_task(work()), asyncio.create_task(self._stuck())
        try:
            await asyncio.wait([main, stuck], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._over = True
            for task in (tasks := {main, stuck, *self._callers}):
                task.cancel()
                task.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.wait(tasks, timeout=_CANCEL_SECONDS)
        if self._failure:
            raise self._failure
        if self._holds:
            raise EndStep(Held.of(self._holds))
        return main.result()
