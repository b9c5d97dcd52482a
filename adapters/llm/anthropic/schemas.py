"""A JSON Schema in the subset by which Anthropic constrains a reply."""

from pydantic import JsonValue

from ....domain.base import JsonObject


def enforceable(schema: JsonObject) -> JsonObject | None:
    """With what the API refuses, such as bounds, moved to descriptions. None if that would rule out right replies."""
    from anthropic import transform_schema

    try:
        return None if _has_free_keys(schema) else transform_schema(schema)
    except (ValueError, TypeError, AttributeError, RecursionError):
        # It has a value of any type, or a subschema that is only `true`.
        return None


def _has_free_keys(value: JsonValue) -> bool:
    """The API allows only the keys that a schema lists, so it would turn every `dict[str, ...]` into `{}`."""
    if isinstance(value, list):
        return any(map(_has_free_keys, value))
    if not isinstance(value, dict):
        return False
    type = value.get("type")
    if type == "object" or (isinstance(type, list) and "object" in type):
        others = value.get("additionalProperties", not value.get("properties"))
        if others is not False or "patternProperties" in value:
            return True
    return any(map(_has_free_keys, value.values()))
