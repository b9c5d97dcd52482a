"""Reading the one JSON value that a model meant, out of a reply that may have other text around it."""

import json
import re
from collections.abc import Callable
from typing import TypeVar

from pydantic import JsonValue

from ..base import storable_json, to_json
from ..errors import InvalidInput

T = TypeVar("T")

_OPENING = re.compile(r"[\[{]")
# Whatever starts like this was meant as data, unlike "{name}" or "[see above]".
_MEANT_AS_DATA = re.compile(r"""(\[\s*)?\{\s*("|'|\w+\s*:)|\[\s*"|\[[\d\s,.]*$""")
_MAX_OPENINGS = 200
_REMEDY = "reply with one JSON object and nothing else"
_DECODER = json.JSONDecoder(strict=False)


def read_json(text: str, read: Callable[[JsonValue], T]) -> T:
    """What `read` makes of the reply's JSON. It raises `InvalidInput` for a value that does not fit.

    A reply may quote JSON from elsewhere, such as a result that declares itself accepted. Nothing says which of
    two values is the model's own, so a reply in which another could be is refused.
    """
    values = _values_in(text)
    fitting: list[tuple[int, T]] = []
    faults: dict[int, InvalidInput] = {}
    for at, value in enumerate(values):
        try:
            fitting.append((at, read(value)))
        except InvalidInput as error:
            faults[at] = error
    if not fitting:
        raise faults[max(faults, key=lambda at: len(to_json(values[at])))]
    chosen, result = fitting[-1]
    misfits = (at for at in faults if isinstance(values[at], dict))
    if any(values[at] != values[chosen] for at, _ in fitting) or any(
        at > chosen or _shares_a_key(values[chosen], values[at]) for at in misfits
    ):
        raise InvalidInput(f"the reply holds several JSON values that differ: {_REMEDY}")
    return result


def _shares_a_key(chosen: JsonValue, other: JsonValue) -> bool:
    written = to_json(other).lower()
    return isinstance(chosen, dict) and any(f"{to_json(key)}:".lower() in written for key in chosen)


def _values_in(text: str) -> list[JsonValue]:
    try:
        try:
            return [storable_json(_DECODER.decode(text))]
        except json.JSONDecodeError:
            return _embedded(text)
    except InvalidInput:
        raise
    except (ValueError, RecursionError):
        raise InvalidInput("the reply's JSON is nested too deeply or has an endless number: write it again") from None


def _embedded(text: str) -> list[JsonValue]:
    """The objects and lists in a text, say in a code fence or after a sentence."""
    values: list[JsonValue] = []
    position = 0
    for _ in range(_MAX_OPENINGS):
        if not (opening := _OPENING.search(text, position)):
            break
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            values.append(storable_json(value))
        except json.JSONDecodeError as error:
            # What lies inside broken JSON, or beside it, must not pass for it.
            if _MEANT_AS_DATA.match(text, opening.start()):
                raise InvalidInput(
                    f"the reply is not valid JSON ({error.msg} at character {error.pos}): {_REMEDY}"
                ) from None
            position = max(error.pos, opening.end())
    if _OPENING.search(text, position):
        raise InvalidInput(f"the reply has too many brackets to tell which is its JSON: {_REMEDY}")
    if not values:
        raise InvalidInput(f"the reply holds no JSON: {_REMEDY}")
    return values
