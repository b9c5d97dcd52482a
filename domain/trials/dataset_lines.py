"""A dataset as JSON Lines. Each line is a whole case, so lines can be picked, sorted and joined with any tool."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import cast

from pydantic import ConfigDict, Field, JsonValue, ValidationError

from ..base import check_id, digest, faults_of, storable_json
from ..errors import InvalidInput
from ..formats import sparse
from ..platform.access import check_remote_schema
from ..schemas import check_schema
from ..text import clip
from .datasets import MOST_BYTES, DatasetCase
from .order import MOST_CASES
from .recording import Recording

_NEXT = re.compile(r"[^\s\ufeff]")
_NEXT_ITEM = re.compile(r"[^\s,]")
_FORM = "write one case on each line, as `perdure datasets export` does"


class _Line(Recording):
    model_config = ConfigDict(extra="forbid")

    contents: dict[str, str] = Field(default={}, description="Those of its files in base64, by hash.")


def to_line(case: DatasetCase) -> str:
    """It is ASCII, so no tool finds a line break within it, and no editor can change its encoding."""
    contents = {sha256: b64encode(content).decode() for sha256, content in sorted(case.contents.items())}
    return json.dumps(sparse(case.recording) | ({"contents": contents} if contents else {})) + "\n"


def read_cases(content: bytes, *, is_remote: bool = False) -> list[DatasetCase]:
    """One fault refuses them all. A case that is there twice counts once."""
    if len(content) > MOST_BYTES:
        raise InvalidInput(f"the file is over {MOST_BYTES >> 20} MiB: split it into several datasets")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise _fault(content.count(b"\n", 0, error.start) + 1, "it is not Unicode text: save it as UTF-8") from None
    found: dict[str, tuple[int, DatasetCase]] = {}
    for number, value in _values(text):
        try:
            case = _case(value, is_remote)
        except InvalidInput as error:
            raise _fault(number, str(error)) from None
        first, same = found.setdefault(case.recording.mission, (number, case))
        if same != case:
            raise _fault(number, f"line {first} has another case for the Mission {case.recording.mission!r}: keep one")
        if len(found) > MOST_CASES:
            raise _fault(number, f"a dataset takes at most {MOST_CASES:,} cases: split the file")
    if not found:
        raise InvalidInput(f"the file has no cases: {_FORM}")
    return [case for _, case in found.values()]


def _fault(line: int, why: str) -> InvalidInput:
    return InvalidInput(f"nothing was imported, because of line {line}: {why}")


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each with the line on which it begins. A formatter may have spread them over lines, or put them in a list."""
    decoder, at, line, counted, is_in_list = json.JSONDecoder(), 0, 1, 0, False
    while found := (_NEXT_ITEM if is_in_list else _NEXT).search(text, at):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if found[0] == ("]" if is_in_list else "["):
            at, is_in_list = found.end(), not is_in_list
            continue
        try:
            value, at = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise _fault(line, f"it is not JSON ({clip(str(error), 200)}): {_FORM}") from None
        yield line, value
    if is_in_list:
        raise _fault(line, "the file ends before its list does: export it again")


def _case(value: object, is_remote: bool) -> DatasetCase:
    if not isinstance(value, dict):
        raise InvalidInput(f"it is not an object: {_FORM}")
    try:
        # A misspelt field would else be passed over, and its calls would show as differences.
        line = _Line.model_validate(storable_json(cast(JsonValue, value)), extra="forbid")
    except ValidationError as error:
        raise InvalidInput(f"{'; '.join(faults_of(error)[:3])}: {_FORM}") from None
    check_id(line.mission, "`mission`")
    if not 1970 <= line.time.year < 9000:
        raise InvalidInput("`time` is before 1970 or far in the future: correct it")
    request = line.request
    if request.job or request.trial or (request.origin and request.origin.relation != "follow_up"):
        raise InvalidInput("it is not an original Mission's, but that of a retry, a fork, a trial or a job: delete it")
    if request.output:
        if is_remote:
            check_remote_schema(request.output)
        check_schema(request.output)
    recording = Recording(**{name: getattr(line, name) for name in Recording.model_fields})
    contents: dict[str, bytes] = {}
    for file in recording.files:
        content = _decoded(line.contents.get(file.sha256 or ""))
        if content is None or digest(content) != file.sha256:
            raise InvalidInput(f"the content of {clip(file.name, 80)!r} is missing or changed: export the case again")
        contents[digest(content)] = content
    return DatasetCase(recording, contents)


def _decoded(text: str | None) -> bytes | None:
    try:
        return None if text is None else b64decode(text)
    except ValueError:
        return None
