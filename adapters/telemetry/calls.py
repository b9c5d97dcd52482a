"""The spans through which the gateways report one try of a model call, or one run of a tool."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import JsonValue

from ...domain.base import JsonObject
from ...domain.llm.messages import Message
from ...domain.llm.replies import Reply
from . import content
from .content import Value


@dataclass
class ObservedCall:
    headers: dict[str, str] = field(default_factory=dict[str, str], init=False)
    """The `traceparent` header for a request that is made inside the span. Empty when tracing is off."""
    error: str | None = field(default=None, init=False)
    message: str | None = field(default=None, init=False)
    began: float = field(default_factory=time.monotonic, init=False)

    def failed(self, type: str, message: str) -> None:
        """For a failure that is not raised. `type` is one of a few fixed words. `message` counts as content."""
        self.error, self.message = type, message

    def outcome(self) -> dict[str, Value | None]:
        return {}

    def said(self) -> dict[str, JsonValue]:
        return {content.ERROR: self.message}


@dataclass
class ModelSpan(ObservedCall):
    messages: Sequence[Message]
    reply: Reply | None = None
    first_chunk: float | None = None

    def heard(self) -> None:
        """A chunk has come. Only the first call counts."""
        self.first_chunk = self.first_chunk or time.monotonic() - self.began

    def replied(self, reply: Reply) -> None:
        self.reply = reply

    def tokens(self) -> dict[str, int]:
        """Only what the provider counted: the conventions have no place for an estimate."""
        reply = self.reply
        return {"input": reply.input_tokens, "output": reply.output_tokens} if reply and not reply.estimated else {}

    def outcome(self) -> dict[str, Value | None]:
        return {
            **{f"gen_ai.usage.{type}_tokens": count for type, count in self.tokens().items()},
            "gen_ai.usage.cache_read.input_tokens": self.reply and self.reply.cached_tokens,
            "gen_ai.usage.cache_creation.input_tokens": self.reply and (self.reply.cache_write_tokens or None),
            "gen_ai.response.finish_reasons": self.reply and [content.finish_reason(self.reply)],
            "gen_ai.response.time_to_first_chunk": self.first_chunk,
        }

    def said(self) -> dict[str, JsonValue]:
        output = content.received(self.reply) if self.reply else None
        return {content.INPUT: content.sent(self.messages), content.OUTPUT: output, **super().said()}


@dataclass
class ToolSpan(ObservedCall):
    arguments: str | JsonObject
    result: str | None = None

    def returned(self, result: str) -> None:
        self.result = result

    def said(self) -> dict[str, JsonValue]:
        return {content.ARGUMENTS: content.arguments(self.arguments), content.RESULT: self.result, **super().said()}


def server(place: str) -> dict[str, Value | None]:
    try:
        parts = urlsplit(place)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return {}
    return {"server.address": parts.hostname, "server.port": port} if parts.hostname else {}


def error_type(error: Exception) -> str:
    """A model's fault has a word for its kind. Anything else goes by its class."""
    fault = getattr(error, "fault", None)
    return fault if type(error).__module__.startswith("perdure.") and isinstance(fault, str) else type(error).__name__
