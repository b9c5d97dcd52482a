"""What a model is asked."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ...domain.base import JsonObject
from ...domain.llm.messages import Image, Message
from ...domain.llm.replies import as_object, as_objects


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    tools: str | None = None
    """As `tool_wire.definitions` writes them, and as they are stored."""
    schema: JsonObject | None = None
    read_image: Callable[[Image], Awaitable[bytes]] | None = None
    """Needed if the messages have images."""
    options: JsonObject = field(default_factory=JsonObject)
    """Spelt as for chat completions. They win over the profile's, and are left out if the server refuses them."""
    max_output_tokens: int | None = None
    """It can only lower the model's cap."""

    @property
    def functions(self) -> list[JsonObject]:
        """The `name`, `description` and `parameters` of each tool. They are shared, so change none."""
        return _functions(self.tools or "[]")


@lru_cache(maxsize=16)
def _functions(tools: str) -> list[JsonObject]:
    return [as_object(each.get("function")) for each in as_objects(json.loads(tools))]
