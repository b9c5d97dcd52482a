"""Parsing YAML and JSON files within a size limit. A duplicate key is refused, and scalars stay as typed."""

import json
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, Literal, cast

import yaml
from pydantic import BaseModel, ValidationError

from ...domain.errors import InvalidInput
from ...domain.text import clip

MAX_BYTES = 8 * 2**20

_PLAIN_WORDS = {
    "missing": "is missing: add it",
    "string_too_short": "is empty: fill it in",
    "too_short": "is empty: fill it in",
    "string_type": "must be text: put it in quotes if it holds ': ' or begins with a bracket",
    "tuple_type": "must be a list: begin each item with '- '",
    "model_type": "must hold fields, each written as `name: value`",
}
_REMEDIES = {
    "character '\\t'": "Indent with spaces, not tabs",
    "character '`'": "Remove the Markdown fence, or put the value in quotes",
    "mapping values are not allowed": "Put a value that holds ': ' in quotes, and check the indentation",
    "scanning an alias": "Put a value that begins with '*' in quotes",
}


def _unique(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is given twice in one place: keep one, or begin a new item with '-'")
        found[key] = value
    return found


class _Loader(yaml.SafeLoader):
    """Reads every scalar but null as text, so that `id: no`, `id: 010` and `id: 1.10` stay as typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        _unique((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_bytes(path: Path, what: str, remedy: str = "split it") -> bytes:
    """`what` names the file in messages, as in `the plan`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read {what} {path} ({error.strerror}): check the path") from None
    if len(content) > MAX_BYTES:
        raise InvalidInput(f"{what} {path} is over {MAX_BYTES >> 20} MiB: {remedy}")
    return content


def load(path: Path, what: str, remedy: str = "split it") -> object:
    form = "JSON" if path.suffix.lower() == ".json" else "YAML"
    return parse(read_bytes(path, what, remedy), f"{what} {path}", form)


def parse(content: bytes | str, source: str, form: Literal["YAML", "JSON"] = "YAML") -> object:
    try:
        data: object = json.loads(content, object_pairs_hook=_unique) if form == "JSON" else yaml.load(content, _Loader)
    except (ValueError, yaml.YAMLError) as error:
        said = str(error).replace('in "<byte string>", ', "at ").replace('in "<unicode string>", ', "at ")
        said = " ".join(line.strip() for line in said.splitlines()[:6])[:400]
        remedy = next((f" {remedy}" for sign, remedy in _REMEDIES.items() if sign in said), "")
        if ":\xa0".encode() in (content.encode() if isinstance(content, str) else content):
            remedy = " A colon is followed by a no-break space: type a plain one"
        raise InvalidInput(f"{source} is not valid {form} in UTF-8: {said}{remedy}") from None
    except RecursionError:
        raise InvalidInput(f"{source} is nested too deeply: flatten it") from None
    _check_expansion(data, source)
    return data


def _check_expansion(data: object, source: str) -> None:
    """YAML aliases can make a small file stand for a huge value."""
    room, pending = 2 * MAX_BYTES, [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            children = list(cast(Iterable[object], item.values() if isinstance(item, dict) else item))
            room -= 16 * len(children)
            pending += children
        elif isinstance(item, str):
            room -= len(item)
        if room < 0:
            raise InvalidInput(f"{source}: its aliases expand to too much text: write the values out")


def faults_in(error: ValidationError, model: type[BaseModel], **nested: type[BaseModel]) -> list[str]:
    """What pydantic refused, in a file's terms. `nested` gives the models under some of the fields."""
    faults: list[str] = []
    for item in error.errors(include_url=False, include_input=False):
        place = item["loc"]
        message = _PLAIN_WORDS.get(item["type"], item["msg"].removeprefix("Value error, "))
        if item["type"] == "extra_forbidden":
            owner = next((nested[str(part)] for part in reversed(place[:-1]) if part in nested), model)
            message = f"is not a field. Those are: {', '.join(owner.model_fields)}"
        path = ".".join(str(part + 1 if isinstance(part, int) else part) for part in place)
        faults.append(f"{clip(path, 120)}: {message}" if path else message)
    return faults


def refusal(subject: str, faults: list[str]) -> InvalidInput:
    more = [f"and {len(faults) - 50} more"] if len(faults) > 50 else []
    return InvalidInput("\n- ".join([f"{subject}:", *faults[:50], *more]))
