"""Datasets: recordings that are kept under a name, without their secrets."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from pydantic import Field, JsonValue

from ..base import Frozen, JsonObject, digest
from ..checks import checked
from ..errors import InvalidInput
from ..formats import sparse
from ..secrets import REDACTED, Secrets, in_strings
from .order import MOST_CASES
from .recording import Recording

MOST_BYTES = 128 * 2**20
"""Of a dataset's export, so that whatever can be saved can be imported."""

# Perdure never shows `context` to a model, so people put credentials of any shape into it.
_SECRET_NAME = re.compile(
    r"(passw(or)?d|passphrase|pwd|secret|token|jwt|bearer|cookie|credential|authori[sz]ation|dsn"
    r"|(api|access|secret|private|signing|encryption|licen[sc]e)key)s?$"
)
_CODE_NAME = re.compile(r"(^|_)(pin|otp|cvv|cvc|passcode|password)$")
# These also name harmless things, as in `sort_key`. So only a long value counts.
_DOUBTFUL_NAME = re.compile(r"(keys?|(^|_)(auth|session|session_?id|sid|signature))$")
_SHORTEST_DOUBTFUL = 16
# A shorter value is replaced only where it stands, since it would be found in all sorts of text.
_SHORTEST_SOUGHT = 8
_BYTE_ORDER_MARKS = {
    BOM_UTF16_LE: "utf-16-le",
    BOM_UTF16_BE: "utf-16-be",
    BOM_UTF32_LE: "utf-32-le",
    BOM_UTF32_BE: "utf-32-be",
}


class Dataset(Frozen):
    """A named set of cases. `size` is that of its export, in bytes."""

    name: str
    cases: int
    size: int
    changed_at: datetime = Field(description="When cases were last saved or imported into it.")


@dataclass(frozen=True)
class DatasetCase:
    """Its id is that of the Mission which was recorded."""

    recording: Recording
    contents: Mapping[str, bytes]
    """Those of the recording's files, by hash."""


def check_room(name: str, cases: int, size: int) -> None:
    if cases > MOST_CASES or size > MOST_BYTES:
        raise InvalidInput(
            f"the dataset {name!r} would have over {MOST_CASES:,} cases or {MOST_BYTES >> 20} MiB, counting its "
            "files, so nothing was added: split it into several datasets"
        )


def without_secrets(case: DatasetCase, secrets: Secrets) -> DatasetCase:
    """A secret gets the same marker wherever it stands, so that a call still matches its recorded result."""
    body = sparse(case.recording)
    request = cast(JsonObject, body["request"])
    if "context" in request:
        request["context"] = _hidden_by_name(request["context"], secrets)
    contents = dict(case.contents)
    # What is found in one text may stand alone in an earlier one.
    for _ in range(2):
        body = in_strings(body, secrets.hide)
        contents = {sha256: _hidden_in_file(content, secrets) for sha256, content in contents.items()}
    for file in _objects(body):
        if isinstance(sha256 := file.get("sha256"), str) and contents.get(sha256) != case.contents.get(sha256):
            file.update(sha256=digest(contents[sha256]), size=len(contents[sha256]))
    by_hash = {digest(content): content for content in contents.values()}
    return DatasetCase(checked(Recording, body), by_hash)


def _hidden_by_name(value: JsonValue, secrets: Secrets, names: tuple[str, ...] = ()) -> JsonValue:
    """`names` are the keys that lead to the value, in snake case."""
    if isinstance(value, dict):
        return {key: _hidden_by_name(item, secrets, (*names, _snake_case(key))) for key, item in value.items()}
    if isinstance(value, list):
        return [_hidden_by_name(item, secrets, names) for item in value]
    if not any(_is_secret(name, value) for name in names) or str(value).startswith(("[secret:", "[redacted")):
        return value
    return secrets.mark(value) if isinstance(value, str) and len(value) >= _SHORTEST_SOUGHT else REDACTED


def _snake_case(key: str) -> str:
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", key)).lower()


def _is_secret(name: str, value: JsonValue) -> bool:
    if not (value and isinstance(value, str)):
        return type(value) is int and bool(_CODE_NAME.search(name))
    is_doubtful = len(value) >= _SHORTEST_DOUBTFUL and _DOUBTFUL_NAME.search(name)
    return bool(is_doubtful or _CODE_NAME.search(name) or _SECRET_NAME.search(name.replace("_", "")))


def _hidden_in_file(content: bytes, secrets: Secrets) -> bytes:
    """No other byte changes. Latin-1 stands for any old encoding, since it gives back what it was given."""
    marked = _BYTE_ORDER_MARKS.get(content[:4]) or _BYTE_ORDER_MARKS.get(content[:2])
    for encoding in [marked] if marked else ["utf-8"] if b"\0" in content else ["utf-8", "latin-1"]:
        with suppress(UnicodeError):
            return secrets.hide(content.decode(encoding)).encode(encoding)
    return content


def _objects(value: JsonValue) -> Iterator[JsonObject]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(item)
