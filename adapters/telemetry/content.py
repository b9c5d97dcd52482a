"""Prompts and replies in the conventions' message format, without secrets and within a size."""

import json
from collections.abc import Iterable, Mapping, Sequence

from pydantic import JsonValue

from ...domain.base import JsonObject, storable_json, to_json
from ...domain.errors import InvalidInput
from ...domain.llm.messages import Message
from ...domain.llm.replies import Reply
from ...domain.secrets import in_strings
from ...domain.text import abridge, clip, storable
from ..redaction import redact

Value = str | int | float | Sequence[str]

INPUT, OUTPUT, ERROR = "gen_ai.input.messages", "gen_ai.output.messages", "exception.message"
ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"

CONTENT_BYTES = 16 * 1024
_LABEL_CHARACTERS = 256


def label(text: str) -> str:
    return clip(storable(redact(text)), _LABEL_CHARACTERS)


def labels(attributes: Mapping[str, Value | None]) -> dict[str, Value]:
    """Attributes that are not content. Even so, some were written by a caller, a model or its server."""
    return {
        name: value
        if isinstance(value, int | float)
        else label(value)
        if isinstance(value, str)
        else [*map(label, value)]
        for name, value in attributes.items()
        if value is not None
    }


def clean(value: JsonValue) -> JsonValue:
    # One lone surrogate would make the exporter drop its whole batch.
    return in_strings(redact(value), storable)


def arguments(given: str | JsonObject) -> JsonValue:
    # Redacted as text, because some credentials are known only by the key before them.
    text = redact(given if isinstance(given, str) else to_json(given))
    try:
        return storable_json(json.loads(text))
    except (ValueError, RecursionError, InvalidInput):
        return text


def _text(content: JsonValue, type: str = "text") -> list[JsonValue]:
    return [{"type": type, "content": content}] if content else []


def _call(name: JsonValue, given: JsonValue, **id: JsonValue) -> JsonValue:
    return {"type": "tool_call", **id, "name": name, "arguments": arguments(given) if isinstance(given, str) else given}


def sent(messages: Iterable[Message]) -> list[JsonValue]:
    found: list[JsonValue] = []
    for message in messages:
        parts = _text(message.reasoning.get("reasoning_content"), "reasoning") + _text(message.text)
        if message.role == "tool":
            parts: list[JsonValue] = [{"type": "tool_call_response", "id": message.call_id, "response": message.text}]
        parts += (_call(call.name, call.arguments, id=call.id) for call in message.calls)
        for image in message.images:
            parts.append({"type": "file", "modality": "image", "mime_type": image.media_type, "file_id": image.name})
        found.append({"role": message.role, "parts": parts})
    return found


def finish_reason(reply: Reply) -> str:
    return reply.finish_reason or ("length" if reply.truncated else "tool_calls" if reply.calls else "stop")


def received(reply: Reply) -> list[JsonValue]:
    parts = _text(reply.thinking, "reasoning") + _text(reply.text)
    parts += (_call(call.name, call.arguments) for call in reply.calls)
    reason = finish_reason(reply)
    return [{"role": "assistant", "parts": parts, "finish_reason": "tool_call" if reason == "tool_calls" else reason}]


def asked(text: JsonValue) -> list[JsonValue]:
    return [{"role": "user", "parts": _text(text)}]


def answered(text: JsonValue) -> list[JsonValue]:
    parts = _text(text if isinstance(text, str) else to_json(text))
    return [{"role": "assistant", "parts": parts, "finish_reason": "stop"}]


def written(value: JsonValue) -> str:
    return value if isinstance(value, str) else to_json(value)


def _size(value: JsonValue) -> int:
    return len(written(value).encode())


def fitted(value: JsonValue) -> str:
    """Clean content as an attribute. JSON stays valid: long strings lose their middle, then old messages go."""
    if _size(value) <= CONTENT_BYTES:
        return written(value)
    for limit in (12_000, 3000, 500, 80):
        cut = in_strings(value, lambda text, limit=limit: abridge(text, limit))
        if isinstance(cut, list) and limit <= 3000:
            cut = _first_and_newest(cut)
        if _size(cut) <= CONTENT_BYTES:
            return written(cut)
    return "[]" if isinstance(value, list) else "{}"


def _first_and_newest(messages: list[JsonValue]) -> list[JsonValue]:
    room, start = CONTENT_BYTES - _size(messages[:1]), len(messages)
    while start > 1 and ((room := room - _size([messages[start - 1]])) >= 0 or start == len(messages)):
        start -= 1
    return messages[:1] + messages[start:]
