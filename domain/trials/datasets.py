"""Datasets: recordings that are kept under a name, without their secrets."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast

from pydantic import Field, JsonValue

from ..base import Frozen, JsonObject, digest
from ..checks import checked
from ..errors import InvalidInput, Refused
from ..formats import sparse
from ..secrets import REDACTED, Secrets, in_strings
from ..text import clip
from ..tools.media_types import media_type_of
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
# These also name harmless things, as in `plan_key`. They count as a secret's unless they are known to be harmless.
_DOUBTFUL_NAME = re.compile(r"(keys?|(^|_)(auth|session|session_?id|sid|signature))$")
_HARMLESS_NAME = re.compile(
    r"(^|_)(sort|order|group|partition|primary|foreign|cache|idempotency|routing|project|issue|ticket|hot)_?keys?$"
)
_LONGEST_HARMLESS = 15
# A shorter value is replaced only where it stands, since it would be found in all sorts of text.
_SHORTEST_SOUGHT = 8
_WORD = re.compile(r"[A-Za-z][a-z]{,14}")
_MARKER_STARTS = ("[secret:", "[redacted")
_BYTE_ORDER_MARKS = {
    BOM_UTF16_LE: "utf-16-le",
    BOM_UTF16_BE: "utf-16-be",
    BOM_UTF32_LE: "utf-32-le",
    BOM_UTF32_BE: "utf-32-be",
}
_NOT_IN_TEXT = re.compile(rb"[\x00-\x06\x0e-\x19]")
_MOST_NAMED = 10

UnsearchedFiles = Literal["refuse", "skip", "include"]
"""What an export does about a case with a file that is not text, and so cannot be searched for secrets."""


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


def unsearched_files(case: DatasetCase) -> list[str]:
    """The names of those in which `without_secrets` could not look."""
    binary = {sha256 for sha256, content in case.contents.items() if not _encoding_of(content)}
    return sorted({file.name for file in case.recording.files if file.sha256 in binary})


def for_export(name: str, cases: Sequence[DatasetCase], unsearched: UnsearchedFiles) -> Sequence[DatasetCase]:
    """A case is never given without its files, since a trial of it would show differences that are none."""
    if unsearched == "include":
        return cases
    found = {case.recording.mission: files for case in cases if (files := unsearched_files(case))}
    if found and unsearched == "refuse":
        named = [f"{clip(file, 80)!r} in {mission}" for mission, files in found.items() for file in files]
        more = f", and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
        raise Refused(
            f"nothing was exported, because {len(found):,} of the {len(cases):,} cases of {name!r} have files that "
            f"are not text, and cannot be searched for secrets ({', '.join(named[:_MOST_NAMED])}{more}): give "
            "`--unsearched skip` to leave those cases out, or `--unsearched include` to export the files as they "
            "are. In the SDK and over HTTP, the parameter is `unsearched`"
        )
    return [case for case in cases if case.recording.mission not in found]


def replaced_in_context(recording: Recording) -> list[str]:
    """The names in its `context` that have a marker in or below them."""
    context = recording.request.context or {}
    return [name for name, value in context.items() if any(start in str(value) for start in _MARKER_STARTS)]


def _hidden_by_name(value: JsonValue, secrets: Secrets, names: tuple[str, ...] = ()) -> JsonValue:
    """`names` are the keys that lead to the value, in snake case."""
    if isinstance(value, dict):
        return {key: _hidden_by_name(item, secrets, (*names, _snake_case(key))) for key, item in value.items()}
    if isinstance(value, list):
        return [_hidden_by_name(item, secrets, names) for item in value]
    if not any(_is_secret(name, value) for name in names) or str(value).startswith(_MARKER_STARTS):
        return value
    if not isinstance(value, str) or len(value) < _SHORTEST_SOUGHT:
        return REDACTED
    # As in `plan_key: "enterprise"`, where other text has the same word and means no secret by it.
    is_a_word = _WORD.fullmatch(value) and not any(map(_is_surely_secret, names))
    return REDACTED if is_a_word else secrets.mark(value)


def _snake_case(key: str) -> str:
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", key)).lower()


def _is_surely_secret(name: str) -> bool:
    return bool(_CODE_NAME.search(name) or _SECRET_NAME.search(name.replace("_", "")))


def _is_secret(name: str, value: JsonValue) -> bool:
    is_text = isinstance(value, str) and value != ""
    # A number under a plural is a count, as in `max_tokens`.
    is_code = type(value) is int and not name.endswith("s")
    if not (is_text or is_code):
        return False
    if _HARMLESS_NAME.search(name):
        return len(str(value)) > _LONGEST_HARMLESS
    return _is_surely_secret(name) or bool(_DOUBTFUL_NAME.search(name))


def _encoding_of(content: bytes) -> str | None:
    """None unless it is text. Latin-1 stands for any old encoding, since it gives back what it was given."""
    if marked := _BYTE_ORDER_MARKS.get(content[:4]) or _BYTE_ORDER_MARKS.get(content[:2]):
        return marked if _decodes(content, marked) else None
    # A PDF may be all ASCII, and have its text compressed all the same.
    if b"\0" in content or media_type_of(content):
        return None
    if _decodes(content, "utf-8"):
        return "utf-8"
    return None if _NOT_IN_TEXT.search(content) else "latin-1"


def _decodes(content: bytes, encoding: str) -> bool:
    try:
        content.decode(encoding)
    except UnicodeError:
        return False
    return True


def _hidden_in_file(content: bytes, secrets: Secrets) -> bytes:
    """No other byte changes."""
    encoding = _encoding_of(content)
    return secrets.hide(content.decode(encoding)).encode(encoding) if encoding else content


def _objects(value: JsonValue) -> Iterator[JsonObject]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(item)
