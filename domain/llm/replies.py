"""The Reply model, and helpers that read untyped JSON and a tool call's arguments."""

import json
from typing import cast

from pydantic import Field, JsonValue

from ..base import Frozen, JsonObject, storable_json
from ..errors import InvalidInput
from ..numbers import read_number
from .messages import ToolCall

UNPARSED = "it is a tool call written as text, which was not run: answer in words, or make a real call"
"""What a model is told is wrong with a reply that is `unparsed`."""


class Reply(Frozen):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    truncated: bool = False
    """It was cut off, so none of its calls may run."""
    reasoning: JsonObject = Field(default_factory=JsonObject)
    """Provider fields that go back unchanged with a reply that calls tools."""
    thinking: str = Field(default="", exclude=True)
    """The reasoning, as text for people. The event log keeps it."""
    distrust: str | None = None
    """Why the reply, though paid for, must not be used. It names the setting to change."""
    unparsed: str | None = None
    """Set if the reply was a call's bare JSON. It names the setting for a model that repeats this."""
    finish_reason: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int | None = None
    """How many of the input tokens were cached, if the provider says so."""
    cache_write_tokens: int = 0
    """How many of the input tokens were written to the provider's cache, which can cost more."""
    estimated: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.calls or self.truncated or self.unparsed)


def as_object(value: object) -> JsonObject:
    """Servers send null, or another type, for any field. This and the next three read that as empty."""
    return cast(JsonObject, value) if isinstance(value, dict) else {}


def as_objects(value: JsonValue) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: JsonValue) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0


def parse_arguments(text: str) -> JsonObject:
    """A call's arguments. Empty ones and twice-encoded ones are read as meant; broken ones never repaired."""
    try:
        value: object = json.loads(text, parse_float=read_number) if text.strip() else None
        if isinstance(value, str):
            value = json.loads(value, parse_float=read_number)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the arguments are not valid JSON ({error}): send one JSON object") from None
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise InvalidInput("the arguments are not a JSON object: send one, with a key for each parameter")
    return cast(JsonObject, storable_json(cast(object, value)))


class CutOffText(str):
    """The text of a reply that ran into the token limit, as a stage gets it."""


def arguments_or_empty(text: str) -> JsonObject:
    """A call's arguments as they go back to a server, which would refuse every later turn over broken ones."""
    try:
        return parse_arguments(text)
    except InvalidInput:
        return {}
