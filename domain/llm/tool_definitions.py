"""Tool names, call ids and parameter schemas, rewritten into forms that every model server accepts.

A server refuses the whole request over one tool, so what any of them chokes on is said in words or left out.
Arguments are validated against the tool's own schema, never against the one that was sent.
"""

import re
from collections.abc import Iterable

from pydantic import JsonValue

from ..agents.specs import ToolSpec
from ..base import JsonObject, digest, to_json
from ..text import storable
from .replies import as_object

EARLIER_CALL = "h"
FOLDED = "folded"
"""As the `$comment` of an object's schema: a model is sent its description, and not its fields."""

_VALID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_INVALID = re.compile(r"[^A-Za-z0-9_-]")

_KEPT = ("type", "description", "enum", "default", "format", "uniqueItems", "multipleOf")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
# llama.cpp unrolls a count into grammar rules, and refuses a grammar that has too many.
_LARGEST_COUNT = 200
# References that refer to each other twice over would double the schema at every level.
_MAX_REFERENCES = 200
_MAX_DEPTH = 24
_JSON_TYPES = ("string", "number", "boolean", "object", "array", "null")


def call_id(turn: int, ordinal: int) -> str:
    """Providers' ids repeat, so the transcript has its own. Nine alphanumerics suit the strictest template."""
    return f"c{turn % 100_000:05d}{ordinal:03d}"


def earlier_call_id(number: int) -> str:
    """For a call that an earlier Mission of the conversation made."""
    return f"{EARLIER_CALL}{number:08d}"


def wire_names(names: Iterable[str]) -> dict[str, str]:
    """The name under which each tool is offered: its own if servers accept that, else one made from it alone."""
    wired = {name: name for name in names}
    taken = set(wired)
    for name in sorted(name for name in wired if not _VALID.fullmatch(name)):
        seed = ascii(name)
        # This repeats only if another tool was given the very name that this one would get.
        while wired[name] in taken:
            seed = digest(seed)
            plain = _INVALID.sub("_", name)
            # Names from one server share their start, so the end is kept too.
            wired[name] = f"{plain if len(plain) <= 55 else plain[:20] + '_' + plain[-34:]}_{seed[:8]}"
        taken.add(wired[name])
    return wired


def definitions(specs: Iterable[ToolSpec]) -> str | None:
    """The `tools` of a request, as JSON. None for no tools, since an empty list is refused."""
    specs = list(specs)
    names = wire_names(spec.name for spec in specs)
    functions = [
        {"name": names[spec.name], "description": spec.description, "parameters": sendable(spec.parameters)}
        for spec in specs
    ]
    return storable(to_json([{"type": "function", "function": each} for each in functions])) if specs else None


def sendable(parameters: JsonObject) -> JsonObject:
    """A tool's schema as a model gets it: an object with `properties`, and without references."""
    return _Schema(parameters).top()


def _list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else []


def _merged(first: JsonObject, second: JsonObject) -> JsonObject:
    """What fits both schemas, or more. `first` wins where they differ."""
    both = second | first
    if "properties" in both:
        both["properties"] = as_object(second.get("properties")) | as_object(first.get("properties"))
    if "required" in both:
        both["required"] = [*_list(second.get("required")), *_list(first.get("required"))]
    return both


def _any_of(choices: list[JsonObject]) -> JsonObject:
    distinct = list({to_json(choice): choice for choice in choices}.values())
    return dict(distinct[0]) if len(distinct) == 1 else {"anyOf": list(distinct)}


class _Schema:
    """One tool's parameters, rewritten without references: chat templates do not follow them."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._references = 0

    def top(self) -> JsonObject:
        """OpenAI wants an object with `properties` here, and no choice between several."""
        top = self._plain({"type": "object", **self._root}, ("#",))
        choices = [as_object(choice) for choice in _list(top.get("anyOf"))] or [top]
        offered: dict[str, list[JsonObject]] = {}
        for choice in choices:
            for name, schema in as_object(choice.get("properties")).items():
                offered.setdefault(name, []).append(as_object(schema))
        result: JsonObject = {"type": "object", "properties": {name: _any_of(each) for name, each in offered.items()}}
        if required := [name for name in offered if all(name in _list(each.get("required")) for each in choices)]:
            result["required"] = list(required)
        return result | {key: top[key] for key in ("description", "additionalProperties") if key in top}

    def _follow(self, reference: str) -> JsonObject:
        target: JsonValue = self._root if reference.partition("/")[0] == "#" else None
        for step in reference.split("/")[1:]:
            steps = {str(n): item for n, item in enumerate(target)} if isinstance(target, list) else as_object(target)
            target = steps.get(step.replace("~1", "/").replace("~0", "~"))
        return as_object(target)

    def _resolved(self, value: JsonValue, within: tuple[str, ...]) -> tuple[JsonObject, tuple[str, ...]]:
        """A schema with its `$ref` and `allOf` folded in, and the references that it now lies within."""
        schema = dict(as_object(value))
        parts = list(_list(schema.pop("allOf", None)))
        if isinstance(reference := schema.pop("$ref", None), str):
            target = self._follow(reference)
            self._references += 1
            if reference in within or self._references > _MAX_REFERENCES or len(within) > _MAX_DEPTH:
                target = {key: target[key] for key in ("type", "description") if key in target}
            within = (*within, reference)
            parts.insert(0, target)
        entered = within
        for part in parts:
            resolved, inside = self._resolved(part, within)
            schema = _merged(schema, resolved)
            entered += inside[len(within) :]
        return schema, entered

    def _plain(self, value: JsonValue, within: tuple[str, ...]) -> JsonObject:
        schema, within = self._resolved(value, within)
        within = (*within, "")
        if len(within) > 2 * _MAX_DEPTH:
            schema = {key: schema[key] for key in ("type", "description") if key in schema}
        if schema.get("$comment") == FOLDED:
            return {"type": "object", "description": schema.get("description", ""), "additionalProperties": True}
        if choices := _list(schema.get("anyOf")) or _list(schema.get("oneOf")):
            return self._choice(schema, choices, within)
        plain = {key: schema[key] for key in _KEPT if key in schema}
        if "const" in schema:
            plain["enum"] = [schema["const"]]
        notes = [str(plain.pop("description", None) or "")]
        if isinstance(pattern := schema.get("pattern"), str):
            notes.append(f"Must match the regular expression {pattern}")
        for key in (*_BOUNDS, *_COUNTS):
            if isinstance(limit := schema.get(key), int | float) and not isinstance(limit, bool):
                if key in _COUNTS and limit > _LARGEST_COUNT:
                    notes.append(f"({key}: {limit})")
                else:
                    plain[key] = limit
        if said := " ".join(filter(None, notes)):
            plain["description"] = said
        return self._with_parts(plain, schema, within)

    def _choice(self, schema: JsonObject, choices: list[JsonValue], within: tuple[str, ...]) -> JsonObject:
        own = {key: schema[key] for key in ("description", "default") if key in schema}
        shared = {key: item for key, item in schema.items() if key not in (*own, "anyOf", "oneOf")}
        if len(choices) * len(to_json(shared)) > 100_000:
            shared = {}
        if schema.get("default", True) is None:
            # Leaving it out says the same as null, and templates show a plain type best.
            choices = [choice for choice in choices if choice != {"type": "null"}] or choices
            del own["default"]
        resolved = [self._resolved(choice, within) for choice in choices]
        result = _any_of([self._plain(_merged(choice, shared), inside) for choice, inside in resolved])
        if isinstance(said := own.pop("description", None), str):
            result["description"] = f"{said} {result.get('description', '')}".strip()
        return result | own

    def _with_parts(self, plain: JsonObject, schema: JsonObject, within: tuple[str, ...]) -> JsonObject:
        if properties := as_object(schema.get("properties")):
            plain.setdefault("type", "object")
            plain["properties"] = {name: self._plain(each, within) for name, each in properties.items()}
            if required := [name for name in properties if name in _list(schema.get("required"))]:
                plain["required"] = list(required)
        if (others := schema.get("additionalProperties", "patternProperties" in schema or None)) is not None:
            closed = others is False and "patternProperties" not in schema
            plain["additionalProperties"] = self._plain(others, within) if as_object(others) else not closed
        items = [*_list(schema.get("prefixItems")), *(_list(schema.get("items")) or [schema.get("items")])]
        items = [self._plain(item, within) for item in items if as_object(item)]
        if items or "array" in (_list(plain.get("type")) or [plain.get("type")]):
            plain.setdefault("type", "array")
            plain["items"] = _any_of(items) if items else {}
        if not plain.keys() & {"type", "enum"}:
            # Some builds of llama.cpp refuse a schema without a type, or take it for an object.
            plain["anyOf"] = [self._with_parts({"type": name}, {}, within) for name in _JSON_TYPES]
        return plain
