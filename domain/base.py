"""The base class of the models, and the helpers for ids, JSON and hashes."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, JsonValue, ValidationError

from .errors import InvalidInput
from .text import clip, storable

DEFAULT_ORG = "default"
MAX_ID_LENGTH = 128
MAX_NESTING = 64

Ref = str
"""The hash under which a Mission's document is stored. Histories hold these in place of text."""

JsonObject = dict[str, JsonValue]


class Frozen(BaseModel):
    # Building on first use keeps start-up short: most processes touch few of these models.
    model_config = ConfigDict(frozen=True, defer_build=True)


def build_models(base: type[Frozen] = Frozen) -> None:
    """Workflows run in several threads and against a deadline, so a worker builds every model first."""
    for model in base.__subclasses__():
        model.model_rebuild()
        build_models(model)


_ID = re.compile(r"[A-Za-z0-9._:-]+")


def is_id(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and bool(_ID.fullmatch(text)) and bool(text.strip("."))


def expect(value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise InvalidInput(f"{clip(repr(value), 60)} is a {type(value).__name__}: pass a perdure.{kind.__name__}")


def check_id(text: object, what: str = "id") -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"the {what} {clip(repr(text), 60)} is not text: pass a str")
    if not is_id(text):
        raise InvalidInput(
            f"{clip(text, 60)!r} is not a valid {what}: use 1 to {MAX_ID_LENGTH} letters, digits, '.', '_', ':' or '-'"
        )
    return text


def storable_json(value: object, depth: int = 0) -> JsonValue:
    """Make parsed JSON safe to store: text as `storable` does, and NaN or infinity as text."""
    if depth > MAX_NESTING:
        raise InvalidInput(f"the value is nested more than {MAX_NESTING} levels deep: flatten it")
    match value:
        case str():
            return storable(value)
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float():
            return value
        case Mapping():
            pairs = cast(Mapping[object, object], value).items()
            return {storable(str(key)): storable_json(item, depth + 1) for key, item in pairs}
        case list() | tuple():
            return [storable_json(item, depth + 1) for item in cast(Sequence[object], value)]
        case _:
            raise InvalidInput(f"a {type(value).__name__} is not JSON: pass text, numbers, lists and dicts")


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def fingerprint(value: object) -> str:
    """A hash of JSON data that does not depend on the order of its keys."""
    return digest(json.dumps(value, sort_keys=True))


def faults_of(error: ValidationError) -> list[str]:
    """Say what pydantic refused, without repeating the input."""
    faults: list[str] = []
    for item in error.errors(include_url=False, include_input=False)[:20]:
        place = ".".join(str(part) for part in item["loc"])
        message = item["msg"].removeprefix("Value error, ")
        faults.append(storable(f"{clip(place, 120)}: {message}" if place else message))
    return faults


def _storable_if_text(value: object) -> object:
    return storable(value) if isinstance(value, str) else value


Id = Annotated[str, AfterValidator(check_id)]
Text = Annotated[str, BeforeValidator(_storable_if_text)]
