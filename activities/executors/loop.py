"""Making a call on the executor's event loop, whichever task, thread or loop a framework makes it in."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class ExecutorLoop:
    """The loop and the context variables with which it was made."""

    def __init__(self) -> None:
        self._loop, self._context = asyncio.get_running_loop(), contextvars.copy_context()

    @property
    def is_current(self) -> bool:
        return asyncio.get_running_loop() is self._loop

    async def run(self, call: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """In a task of its own, which is cancelled once at most. anyio would also cancel each await of its clean-up."""
        started: Future[asyncio.Task[T]] = Future()
        ended: Future[None] = Future()

        def start() -> None:
            started.set_result(task := self._loop.create_task(call(), context=self._context.copy()))
            task.add_done_callback(lambda task: task.cancelled() or task.exception())
            task.add_done_callback(lambda _: ended.set_result(None))

        def cancel() -> None:
            if not (task := started.result()).cancelling():
                task.cancel()

        self._loop.call_soon_threadsafe(start)
        end = asyncio.wrap_future(ended)
        try:
            await asyncio.wait([end])
        except asyncio.CancelledError:
            self._loop.call_soon_threadsafe(cancel)
            # Until the call has been given up, making it again would count as a second call.
            while not end.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([end])
            raise
        return started.result().result()
