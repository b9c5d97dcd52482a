"""Checking the arguments of a tool that has a JSON Schema in place of Python types."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from ..base import JsonObject
from ..errors import InvalidInput
from ..llm.replies import as_object
from ..schemas import with_every_digit, without_defaults
from ..text import clip

if TYPE_CHECKING:
    from jsonschema import ValidationError


def check_parameters(schema: JsonObject, tool: str) -> None:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    if not schema or schema.get("type", "object") != "object":
        raise InvalidInput(f'tool {tool!r}: its parameters must be a JSON Schema with "type": "object"')
    try:
        validator_for(schema, default=Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise InvalidInput(
            f"tool {tool!r}: its parameters are not a valid JSON Schema: {clip(error.message, 200)}"
        ) from None


def checked_arguments(schema: JsonObject, arguments: JsonObject, *, lenient: bool = False) -> JsonObject:
    """Raises InvalidInput. With `lenient`, a schema that cannot be applied lets everything through."""
    given = with_every_digit(schema, arguments)
    if errors := _errors(schema, given, lenient):
        given = without_defaults(schema, given, _names_in(errors))
        if faults := argument_faults(schema, given, lenient=lenient):
            raise InvalidInput(f"the arguments are not valid: {faults}")
    return as_object(given)


def argument_faults(schema: JsonObject, arguments: JsonValue, *, lenient: bool = False) -> str:
    errors = _errors(schema, arguments, lenient)[:10]
    return "; ".join(f"{error.json_path}: {clip(error.message, 200)}" for error in errors)


def _errors(schema: JsonObject, arguments: JsonValue, lenient: bool) -> "list[ValidationError]":
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        # An empty registry keeps a `$ref` to a URL from being fetched.
        validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry[Any]())
        return list(islice(validator.iter_errors(arguments), 1000))
    except Exception:
        if lenient:
            return []
        raise


def _names_in(errors: "Sequence[ValidationError]") -> set[str | int]:
    return {name for error in errors for name in (*error.absolute_path, *_names_in(error.context))}
