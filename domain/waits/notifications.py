"""Events from outside: their limits, their identity and their signal. In code they are notifications."""

import json

from pydantic import ConfigDict, Field, JsonValue
from pydantic_core import to_jsonable_python

from ..base import Frozen, JsonObject, Ref, Text, fingerprint, storable_json, to_json
from ..errors import InvalidInput
from ..missions.request import MAX_NAME
from ..numbers import read_with_digits
from ..text import clip

MAX_DATA_BYTES = 256 * 1024
MAX_DATA_DEPTH = 32
MAX_ID_CHARACTERS = 256
MAX_UNTAKEN = 1000
"""Of one name, so that whoever has one callback URL cannot use up the room of the others."""
MAX_IN_A_MISSION = 100_000

TOO_LARGE = f"an event's data takes at most {MAX_DATA_BYTES >> 10} KiB: send a reference to it, such as a URL or an id"
_TOO_DEEP = f"an event's data is nested at most {MAX_DATA_DEPTH} levels deep: flatten it"


class NotifySignal(Frozen):
    """The argument of the signal `notify`. A bare string stands for `name`."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="The name that the Mission waits for.")
    data: JsonValue = Field(default=None, description="What the wait gives. Without any, it gives `{}`.")
    id: str | None = Field(default=None, description="An event that repeats a name and an id counts once.")
    by: Text | None = Field(default=None, max_length=MAX_NAME, description="Who sent it.")
    ref: Ref | None = Field(default=None, description="Set by the SDK, in place of data that it has stored.")
    key: str | None = Field(default=None, max_length=64, description="Set by the SDK: the stored event that is meant.")


def signal_fields(payload: JsonValue) -> JsonObject:
    return payload if isinstance(payload, dict) else {"name": payload}


def key_of_id(id: object) -> str:
    """The key under which an event is stored, which its repeats share."""
    if not isinstance(id, str) or not 0 < len(id) <= MAX_ID_CHARACTERS:
        raise InvalidInput(
            f"{clip(repr(id), 60)} is no id for an event: give a text of 1 to {MAX_ID_CHARACTERS} characters"
        )
    return fingerprint(["id", id])[:32]


def key_of_signal(id: object, mission: str, message: str) -> str:
    """With no `id`, the Mission counts too: a retry numbers its signals afresh, and has its original's events."""
    return fingerprint(["signal", mission, message])[:32] if id is None else key_of_id(id)


def to_send_again(payload: JsonValue, mission: str, message: str) -> JsonObject:
    """The same signal for a workflow that replaces the one which got it. If its event is stored, it counts once."""
    fields = signal_fields(payload)
    try:
        return fields | {"id": message, "key": fields.get("key") or key_of_signal(fields.get("id"), mission, message)}
    except InvalidInput:
        return fields


def check_data(data: object) -> JsonValue:
    """The data as a wait gives it. That is never None, which stands for a time-out."""
    try:
        plain: JsonValue = to_jsonable_python(data)
    except (ValueError, RuntimeError) as error:
        raise InvalidInput(
            f"the event's data is not JSON ({clip(str(error), 120)}): pass text, numbers, lists and dicts"
        ) from None
    _check_depth(plain, 0)
    stored = storable_json(plain)
    if len(to_json(stored).encode()) > MAX_DATA_BYTES:
        raise InvalidInput(TOO_LARGE)
    return {} if stored is None else stored


def _check_depth(value: JsonValue, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth >= MAX_DATA_DEPTH:
            raise InvalidInput(_TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def read_json(text: str | bytes) -> JsonValue:
    """A number with more digits than a float holds is given as text."""
    try:
        return read_with_digits(text)
    except RecursionError:
        raise InvalidInput(_TOO_DEEP) from None
    except ValueError as error:
        place = f"{error.msg}, at character {error.pos}" if isinstance(error, json.JSONDecodeError) else str(error)
        raise InvalidInput(
            f"""the event's data is not JSON ({clip(place, 120)}): send JSON such as {{"paid": true}} or "text\""""
        ) from None
