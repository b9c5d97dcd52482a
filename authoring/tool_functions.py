"""`ToolFunction`: one of an agent's tools, in the form that other frameworks take."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..domain.errors import InvalidInput
from ..domain.llm import prompts
from ..domain.llm.replies import parse_arguments


@dataclass(frozen=True, eq=False)
class ToolFunction:
    """A tool for another framework's agent, from `ctx.functions()`. `await function(**arguments)` calls it.

    A call is recorded as one of `ctx.call` is, and gives text for the model. That of a failed or denied call begins
    with `Error:`.
    """

    name: str
    """The tool's name, in the characters that model servers accept."""
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    _call: Callable[[Mapping[str, Any]], Awaitable[str]] = field(repr=False)

    async def __call__(self, /, **arguments: Any) -> str:
        return await self._call(arguments)

    async def call_json(self, arguments: str) -> str:
        """Call it with the arguments as the model wrote them."""
        try:
            parsed = parse_arguments(arguments)
        except InvalidInput as error:
            return f"{prompts.ERROR}{error}"
        return await self._call(parsed)
