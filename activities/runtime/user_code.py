"""Running an author's function, sync or async, without letting it stall or stop the worker."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ...adapters.redaction import redact
from ...domain.base import storable_json, to_json
from ...domain.errors import InvalidInput
from ...domain.secrets import in_strings
from ...domain.text import storable
from ...toolkit.results import Separator


async def invoke(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        result = await _in_thread(lambda: function(*args, **kwargs))
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise RuntimeError(f"it tried to end the process, with status {error.code}") from error
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        raise RuntimeError("something that it awaited was cancelled") from error


def _in_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    # Not a pool: calls that hang would fill one, and its threads would keep the process from exiting.
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except StopIteration as error:
                future.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(future)


def render(result: object, hide: Callable[[str], str] = str) -> str:
    """A result as text. This cannot fail: for a tool, the effect has already happened.

    `hide` sees the strings in it before they are quoted, or a credential would be revealed with JSON's escapes.
    """
    if isinstance(result, str):
        return storable(result)
    try:
        return to_json(in_strings(storable_json(to_jsonable_python(result, fallback=str, bytes_mode="base64")), hide))
    except Exception:
        return describe(result)


def as_result(value: object) -> str:
    """What an aggregator or an executor returned, as text."""
    if value is None:
        raise InvalidInput("it returned None: return the answer")
    if Separator("", for_model=False).separate(value).files:
        raise InvalidInput("it returned Media: return text, and have a tool or an executor return the file")
    return value.model_dump_json(by_alias=True) if isinstance(value, BaseModel) else render(value)


def describe(value: object) -> str:
    try:
        text = f"{type(value).__name__}: {value}" if isinstance(value, BaseException) else repr(value)
        return redact(storable(text))
    except Exception:
        return type(value).__name__
