"""An author's own function in place of an endpoint."""

import asyncio
import inspect
import json
from collections.abc import AsyncGenerator, AsyncIterable, Iterator, Mapping
from contextlib import aclosing
from typing import Any, cast

from ....authoring.models import Provider
from ....domain.base import JsonObject
from ....domain.llm.replies import as_object
from ..faults import Broken, Refusal

_END = object()


class OwnProvider:
    def __init__(self, function: Provider) -> None:
        self._function = function
        named = function if hasattr(function, "__qualname__") else getattr(function, "func", type(function))
        self.place = f"{named.__module__}.{named.__qualname__}"

    async def close(self) -> None:
        pass

    async def events(self, path: str, body: str, headers: Mapping[str, str]) -> AsyncGenerator[JsonObject]:
        yield {}
        is_plain = True
        try:
            async with aclosing(self._items(json.loads(body), dict(headers))) as items:
                async for item in items:
                    chunk = _chunk(item)
                    is_plain &= isinstance(item, str) or not chunk.get("choices")
                    yield chunk
                    # A generator that never waits would keep the time-out and a cancel from happening.
                    await asyncio.sleep(0)
        except Broken:
            raise
        except Exception as error:
            # A function that expects text alone fails on a message with images, and is then asked without them.
            wants_text = isinstance(error, TypeError | AttributeError | KeyError | ValueError)
            raise _refusal(error, 400 if wants_text and '"type":"image_url"' in body else 500) from error
        if is_plain:
            yield {"choices": [{"finish_reason": "stop"}]}

    async def _items(self, body: JsonObject, headers: dict[str, str]) -> AsyncGenerator[object]:
        function = self._function
        result: Any
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            result = function(body, headers)
        else:
            result = await asyncio.to_thread(function, body, headers)
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, AsyncIterable):
            try:
                async for item in cast(AsyncIterable[object], result):
                    yield item
            finally:
                await _close(cast(object, result))
        elif isinstance(result, Iterator):
            while (item := await asyncio.to_thread(next, cast(Iterator[object], result), _END)) is not _END:
                yield item
        else:
            yield result


async def _close(stream: object) -> None:
    """Generators have `aclose`, and the streams of SDKs `close`."""
    close = getattr(stream, "aclose", None) or getattr(stream, "close", None)
    if close and inspect.isawaitable(closing := close()):
        await closing


def _chunk(item: object) -> JsonObject:
    if isinstance(item, str):
        return {"choices": [{"delta": {"content": item}}]}
    chunk = as_object(dump() if (dump := getattr(item, "model_dump", None)) else item)
    if not chunk.keys() & {"choices", "usage", "error"}:
        wanted = "text, or a chat completion or chunk with `choices`"
        raise Broken("setting", f"gave a {type(item).__name__} that is not {wanted}", check=("provider",))
    return chunk


def _refusal(error: Exception, by_default: int) -> Refusal:
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    headers: object = getattr(response, "headers", None) or getattr(error, "headers", None)
    pairs = cast(Mapping[object, object], headers).items() if isinstance(headers, Mapping) else ()
    return Refusal(
        status if isinstance(status, int) and 400 <= status < 600 else by_default,
        as_object(getattr(error, "body", None)) or f"{type(error).__name__}: {error}",
        {str(name): str(value) for name, value in pairs},
    )
