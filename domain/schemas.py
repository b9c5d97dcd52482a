"""Checking data against a JSON Schema, for where the pydantic type lives in another process."""

from itertools import islice

from pydantic import JsonValue

from .base import JsonObject
from .errors import InvalidInput
from .llm.replies import as_object
from .text import clip


def check_against(schema: JsonObject, value: JsonValue, what: str) -> None:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry keeps a `$ref` to a URL from being fetched.
    validator = Draft202012Validator(schema, registry=Registry())
    try:
        errors = list(islice(validator.iter_errors(value), 10))  # pyright: ignore[reportUnknownMemberType]
    except Unresolvable as error:
        raise InvalidInput(f"the schema refers to {error.ref!r}: define that under its own $defs") from None
    if errors:
        faults = "; ".join(f"{error.json_path}: {clip(error.message, 200)}" for error in errors)
        raise InvalidInput(f"{what} not fit the schema: {faults}")


def defaults_of(schema: JsonObject) -> JsonObject:
    """The default of each top-level property that has one."""
    properties = {name: as_object(each) for name, each in as_object(schema.get("properties")).items()}
    return {name: each["default"] for name, each in properties.items() if "default" in each}


def check_schema(schema: JsonObject) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InvalidInput(f"output is not a valid JSON Schema: {clip(error.message, 200)}") from None
