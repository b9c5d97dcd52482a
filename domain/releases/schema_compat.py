"""Checking that a tool's current parameter schema accepts every call that an earlier one accepted."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, cast

from ..base import JsonObject
from ..text import clip, printable

Schema = dict[str, Any]

_MAX_STEPS = 20_000
_NO_LONGER = "no longer takes the type"
_TYPES = ["null", "boolean", "number", "string", "array", "object"]
_BOUNDS = {"string": "Length", "array": "Items", "object": "Properties"}
# JSON Schema calls the last four annotations, but a tool's own validation enforces them.
_EXACT = {
    "number": ["multipleOf"],
    "array": ["uniqueItems"],
    "string": ["pattern", "format", "contentEncoding", "contentMediaType", "contentSchema"],
}
_UNRULED = {"not", "oneOf", "propertyNames", "dependentRequired", "dependentSchemas", "dependencies"}
"""Keywords that may be dropped, and must otherwise stay as they were."""
_ENTANGLED = {"if", "contains", "patternProperties", "unevaluatedItems", "unevaluatedProperties", "additionalItems"}
"""Keywords that depend on their neighbours, so that those must stay as they were too."""
_JOINS = {"$ref", "allOf", "anyOf"}
_NOTES = {"title", "description", "examples", "deprecated", "$comment", "$defs", "definitions", "discriminator"}
_DATA = {"const", "enum", "default", "dependentRequired"}
_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "dependencies"}


class _Undecidable(Exception):
    pass


def incompatibility(pinned: JsonObject, current: JsonObject) -> str | None:
    """None if every call that is valid under `pinned` is valid under `current`, else the reason why not.

    A pair of schemas that cannot be decided counts as incompatible.

    Where an object lists its properties and says nothing of others, a call is taken to use only the listed
    ones, or no optional argument could ever be added to it.
    """
    if _text(pinned) == _text(current):
        return None
    old, new = ({"properties": {}, **each} if not _JOINS & each.keys() else each for each in (pinned, current))
    # An MCP server can send anything for a schema.
    with suppress(_Undecidable, RecursionError, AttributeError, LookupError, TypeError, ValueError):
        fault = _Comparison(pinned, current).fault({"type": "object", **old} if "$ref" not in old else old, new, "")
        return fault and printable(fault)
    return "its parameters changed in a way that cannot be compared"


class _Comparison:
    def __init__(self, pinned: Schema, current: Schema) -> None:
        self._pinned, self._current = pinned, current
        self._assumed: dict[tuple[object, ...], None] = {}
        self._steps = 0

    def fault(self, old: Any, new: Any, at: str, listed: bool = True) -> str | None:
        """Why `new` may refuse a value that `old` takes. `listed` says that `old` is all that describes it."""
        self._step()
        if old is False or new is True:
            return None
        if new is False:
            return f"{_name(at)} is no longer taken"
        old, new = _plain(old), _plain(new)
        if not new:
            return None
        key, known = (_text(old), _text(new), bool(at), listed), len(self._assumed)
        if key in self._assumed:
            return None
        # A recursive type is assumed compatible while it is compared. If not, what followed from that is dropped.
        self._assumed[key] = None
        fault = self._split(old, new, at, listed)
        while fault and len(self._assumed) > known:
            self._assumed.popitem()
        return fault

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise _Undecidable

    def _split(self, old: Schema, new: Schema, at: str, listed: bool) -> str | None:
        """Take references, intersections and unions apart, until one type stands against one."""
        if _entangled(old) or _entangled(new):
            return None if self._same(old, new, set()) else f"the rules for {_name(at)} changed"
        if (parts := _parts(new, self._current)) != [new]:
            return _first(self.fault(old, part, at, listed) for part in parts)
        if (parts := _parts(old, self._pinned)) != [old]:
            return _unless_any(self.fault(part, new, at, listed and len(parts) == 1) for part in parts)
        if (cases := _cases(old, new)) is not None:
            return _first(self.fault(case, new, at, listed) for case in cases)
        if "anyOf" in new:
            return _unless_any(self.fault(old, case, at, listed) for case in new["anyOf"])
        return self._constant(old, new, at) if "const" in old else self._typed(old, new, at, listed)

    def _constant(self, old: Schema, new: Schema, at: str) -> str | None:
        from jsonschema import Draft202012Validator
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        value = old["const"]
        validator: Any = Draft202012Validator(self._current, registry=Registry())
        formatted = isinstance(value, str) and new.get("format") not in (None, old.get("format"))
        with suppress(Unresolvable):
            if not formatted and validator.evolve(schema=new).is_valid(value):
                return None
        return f"{_name(at)} no longer takes {clip(_text(value), 40)}"

    def _typed(self, old: Schema, new: Schema, at: str, listed: bool) -> str | None:
        kind, taken = old["type"], _types(new)
        family = "number" if kind == "integer" else kind
        if kind not in taken and family not in taken:
            return f"{_name(at)} {_NO_LONGER} {kind}"
        if "enum" in new or "const" in new:
            return f"{_name(at)} now takes only certain values"
        for word in [*_EXACT.get(family, []), *sorted(_UNRULED)]:
            if new.get(word) is not None and not self._same({word: old.get(word)}, {word: new[word]}, set()):
                return f"the {word} of {_name(at)} changed"
        if word := _tightened(old, new, family):
            return f"the {word} of {_name(at)} is tighter"
        if kind == "array":
            length = max(len(each.get("prefixItems", ())) for each in (old, new)) + 1
            places = range(min(length, old.get("maxItems", length)))
            return _first(self.fault(_item(old, place), _item(new, place), f"{at}[]") for place in places)
        return _first(self._properties(old, new, at, listed)) if kind == "object" else None

    def _properties(self, old: Schema, new: Schema, at: str, listed: bool) -> Iterator[str | None]:
        had, has = old.get("properties", {}), new.get("properties", {})
        others, now_others = old.get("additionalProperties", True), new.get("additionalProperties", True)
        required = old.get("required", ())
        listed = listed and "properties" in old and "additionalProperties" not in old
        for name in dict.fromkeys([*had, *has, *new.get("required", ())]):
            place = f"{at}.{name}" if at else name
            if name in had and name not in has and "properties" in new:
                yield f"{_name(place)} was removed"
            if name in new.get("required", ()) and name not in required:
                yield f"{_name(place)} is now required"
            if name in had or name in required or not listed:
                yield self.fault(had.get(name, others), has.get(name, now_others), place)
            # The worker fills in the pinned default of an argument, but not of a field inside one.
            if at and name in had and name not in required and _default(had[name]) != _default(has.get(name)):
                yield f"the default of {_name(place)} changed"
        if self.fault(others, now_others, f"{at}.*"):
            yield f"{_name(at)} no longer takes the same unlisted names"

    def _same(self, old: Any, new: Any, seen: set[tuple[str, str]]) -> bool:
        """Equal but for notes and the names of definitions."""
        self._step()
        if isinstance(old, list) and isinstance(new, list):
            olds, news = cast(list[Any], old), cast(list[Any], new)
            return len(olds) == len(news) and all(self._same(a, b, seen) for a, b in zip(olds, news, strict=True))
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return _text(cast(Any, old)) == _text(new)
        was, now = cast(Schema, old), cast(Schema, new)
        words = was.keys() - _NOTES
        return words == now.keys() - _NOTES and all(self._same_word(word, was[word], now[word], seen) for word in words)

    def _same_word(self, word: str, old: Any, new: Any, seen: set[tuple[str, str]]) -> bool:
        if word == "$ref":
            if (old, new) in seen:
                return True
            seen.add((old, new))
            return self._same(_target(old, self._pinned), _target(new, self._current), seen)
        if word in _BY_NAME and old is not None:
            return old.keys() == new.keys() and all(self._same(old[name], new[name], seen) for name in old)
        return _text(old) == _text(new) if word in _DATA else self._same(old, new, seen)


def _text(value: object) -> str:
    # Python holds True equal to 1, and JSON does not.
    return json.dumps(value, sort_keys=True)


def _name(at: str) -> str:
    return f"the argument {clip(at, 80)!r}" if at else "the call"


def _first(faults: Iterable[str | None]) -> str | None:
    return next(filter(None, faults), None)


def _unless_any(faults: Iterable[str | None]) -> str | None:
    """None if one alternative has no fault, else the fault of one that at least has the right type."""
    found: list[str] = []
    for fault in faults:
        if not fault:
            return None
        found.append(fault)
    return min(found, key=lambda fault: _NO_LONGER in fault)


def _plain(schema: Any) -> Schema:
    if schema is True:
        return {}
    if "$dynamicRef" in schema or "$recursiveRef" in schema:
        raise _Undecidable
    # The members of a tagged union exclude each other, so "one of" says no more than "any of".
    tagged = {"oneOf": "anyOf"} if "discriminator" in schema and "anyOf" not in schema else {}
    rules = {word: part for word, part in cast(Schema, schema).items() if word not in _NOTES and word != "default"}
    return {tagged.get(word, word): part for word, part in rules.items()}


def _entangled(schema: Schema) -> bool:
    return bool(_ENTANGLED & schema.keys()) or isinstance(schema.get("items"), list)


def _target(ref: str, root: Any) -> Any:
    start, *steps = ref.split("/")
    if start != "#":
        raise _Undecidable
    for step in steps:
        key = int(step) if isinstance(root, list) else step.replace("~1", "/").replace("~0", "~")
        root = cast(Any, root)[key]
    return root


def _parts(schema: Schema, root: Schema) -> list[Any]:
    """Schemas that together say what this one does."""
    rest = {word: part for word, part in schema.items() if word not in _JOINS}
    parts = [_target(schema["$ref"], root)] if "$ref" in schema else []
    parts += [{"anyOf": schema["anyOf"]}] if "anyOf" in schema else []
    parts += schema.get("allOf", [])
    return [rest, *parts] if rest or not parts else parts


def _types(schema: Schema) -> list[str]:
    kind = schema.get("type", _TYPES)
    return [kind] if isinstance(kind, str) else kind


def _cases(old: Schema, new: Schema) -> list[Any] | None:
    """Schemas of one value or one type that cover this one, unless it is such a schema."""
    if "anyOf" in old:
        return old["anyOf"]
    if "const" in old:
        return None
    if "enum" in old:
        return [{"const": value, "format": old.get("format")} for value in old["enum"]]
    if old.keys() == {"oneOf"} and "oneOf" not in new:
        return old["oneOf"]
    if not isinstance(old.get("type"), str):
        return [old | {"type": kind} for kind in _types(old)]
    return {"null": [{"const": None}], "boolean": [{"const": True}, {"const": False}]}.get(old["type"])


def _tightened(old: Schema, new: Schema, family: str) -> str | None:
    if family == "number":
        ends = [(1, "minimum", "exclusiveMinimum"), (-1, "maximum", "exclusiveMaximum")]
    else:
        ends = [(1, f"min{_BOUNDS[family]}"), (-1, f"max{_BOUNDS[family]}")]
    for sign, *words in ends:
        loosest = (0 if sign > 0 and family != "number" else float("-inf"), 0)
        was, now = (
            max([loosest, *((sign * each[word], strict) for strict, word in enumerate(words) if word in each)])
            for each in (old, new)
        )
        if now > was:
            return words[now[1]]
    return None


def _item(schema: Schema, place: int) -> Any:
    fixed = schema.get("prefixItems", ())
    return fixed[place] if place < len(fixed) else schema.get("items", True)


def _default(schema: object) -> str | None:
    return _text(cast(Schema, schema)["default"]) if isinstance(schema, dict) and "default" in schema else None
