"""The arguments of a tool whose author gives a JSON Schema in place of annotations."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import JsonValue

from ..domain.base import JsonObject, storable_json
from ..domain.errors import InvalidInput
from ..domain.llm.replies import as_object
from ..domain.llm.tool_definitions import sendable
from ..domain.numbers import LongNumber
from ..domain.schemas import defaults_of
from ..domain.text import clip
from ..domain.tools.arguments import check_parameters, checked_arguments
from .callables import AnyCallable, bound_keywords, check_takes, is_context, parameters_of


class SchemaArguments:
    """`check` is given arguments that fit the schema, and raises if the tool would refuse them all the same."""

    def __init__(
        self,
        tool: str,
        function: AnyCallable,
        schema: Mapping[str, Any],
        check: Callable[[JsonObject], object] | None = None,
    ) -> None:
        self.schema, self._check = as_object(storable_json(schema)), check
        check_parameters(self.schema, tool)
        flat, parameters = sendable(self.schema), parameters_of(function)
        self._names, required = as_object(flat["properties"]).keys(), flat.get("required")
        self.always_given = {*map(str, required if isinstance(required, list) else ()), *defaults_of(self.schema)}
        self.contexts = [name for name, each in parameters.items() if is_context(function, each)]
        """The function's parameters that take the `ToolContext`."""
        self._reserved = {*self.contexts, *bound_keywords(function)}
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        # JSON Schema allows other names by default, but then a misspelt one would run the tool with a default.
        names_others = self.schema.get("additionalProperties", False) is not False or "patternProperties" in self.schema
        self._is_open = takes_any and names_others
        by_name = {name for name, each in parameters.items() if each.kind is not each.POSITIONAL_ONLY}
        if unfit := [name for name in self._names if name in self._reserved or not (takes_any or name in by_name)]:
            raise InvalidInput(
                f"tool {tool!r}: its function cannot be given {', '.join(unfit)}: add that as a parameter that the "
                "model fills in, or remove it from the schema"
            )
        check_takes(f"tool {tool!r}: its function", function, {*self.always_given, *self.contexts})

    def read(self, arguments: JsonObject) -> JsonObject:
        """The arguments with their defaults. Raises InvalidInput, or what `check` raises."""
        if unknown := self._unknown(arguments):
            raise InvalidInput(
                f"the arguments are not valid: there is no parameter {clip(unknown[0], 80)!r}. "
                f"The parameters are: {', '.join(self._names) or 'none'}"
            )
        read = as_object(_plain(defaults_of(self.schema) | checked_arguments(self.schema, arguments)))
        if self._check:
            self._check(read)
        return read

    def _unknown(self, names: Collection[str]) -> list[str]:
        return [name for name in names if name not in self._names and (name in self._reserved or not self._is_open)]


def _plain(value: JsonValue) -> JsonValue:
    """A copy in which 5.0 is 5. The schema takes either, and the ledger must see one call, and one key, in both."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [*map(_plain, value)]
    if isinstance(value, float) and not isinstance(value, LongNumber) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return value
