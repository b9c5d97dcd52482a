"""Taking the files out of a result. Each leaves one line, so that no bytes or base64 reach a prompt or a record."""

import base64
import dataclasses
import mimetypes
import re
from collections import deque
from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from typing import Any, cast

from pydantic import BaseModel

from ..authoring.media import Media
from ..domain.base import MAX_NESTING, digest
from ..domain.errors import InvalidInput
from ..domain.missions.artifacts import MAX_ARTIFACT_BYTES, check_artifact_name
from ..domain.missions.media_types import DOCUMENTS, DOCX, media_type_of
from .files.text import Verbatim

# Shorter bytes are an id or a hash, and shorter base64 inside a text is an icon that costs no more than its line.
_LONGEST_ID = 64
_SHORTEST_INSIDE_TEXT = 256
_SHORTEST_BASE64 = 40

_EXTENSIONS = {DOCX: ".docx", "image/webp": ".webp"}
# JSON may write a slash and a line break with a backslash, and MIME breaks base64 into lines of 76 or 64.
_DIGIT = r"(?:[A-Za-z0-9+/_-]|\\/)"
_BREAK = r"(?:\r?\n|(?:\\r)?\\n)"
_ONE_LINE = r"(?:[A-Za-z0-9+/_-]++|\\/)++"
_LINES = rf"{_DIGIT}{{64,76}}+(?:{_BREAK}{_DIGIT}{{64,76}}+)++(?:{_BREAK}{_DIGIT}{{1,63}}+(?=[=\"'\\)<\r\n]|$))?"
_DATA_URL = r"data:(?P<type>[\w.+-]{1,50}\\?/[\w.+-]{1,100})?(?:;[\w-]{1,50}=[\w.%-]{1,200}){0,5};base64,"
# How the formats of `media_type_of` begin in base64.
_SIGNATURES = r"iVBORw0KGgo|\\?/9j\\?/|_9j_|R0lGOD|UklGR|SUkqA|TU0AK|Qk[0-3]|JVBERi0|UEsDB"
# Looking for these is many times quicker than the expression, and most results have none.
_HINTS = (";base64,", "iVBORw", "/9j", "_9j_", "R0lGOD", "UklGR", "SUkqA", "TU0AK", "Qk", "JVBER", "UEsDB")
_START = r"(?:(?<![A-Za-z0-9+/_-])|(?<=\\n))"
_ENCODED = re.compile(rf"(?:(?P<url>{_DATA_URL})|{_START}(?={_SIGNATURES}))(?P<digits>{_LINES}|{_ONE_LINE})={{0,2}}")


@dataclasses.dataclass(frozen=True)
class Separated:
    """A result with a line in the place of each file, and those files by name."""

    value: object
    files: Mapping[str, bytes]


class Separator:
    """Gathers the files of one result. None of this can fail: for a tool, the effect has already happened."""

    def __init__(self, stem: str, *, decodes: bool = True) -> None:
        """`stem` begins the name of a file that has none. Unless it `decodes`, base64 is left as it is."""
        self.files: dict[str, bytes] = {}
        self._stem, self._decodes = re.sub(r"[^A-Za-z0-9_-]", "_", stem), decodes
        self._lines: dict[tuple[str, str], str] = {}
        self._changes = 0

    def separate(self, result: object) -> Separated:
        if isinstance(result, Separated):
            return result
        value = self.replace(result)
        if self.files and isinstance(result, list | tuple):
            pieces = cast(Collection[object], result)
            # Words and files side by side read better as lines than as JSON.
            if all(isinstance(each, str | Media) for each in pieces) and any(
                isinstance(each, Media) for each in pieces
            ):
                value = "\n".join(cast(list[str], value))
        return Separated(value, self.files)

    def replace(self, value: object, within: tuple[int, ...] = ()) -> object:
        """The value with a line for each file in it. One that holds none is returned as it is."""
        if isinstance(value, str):
            return self.replace_in_text(value)
        if isinstance(value, Media):
            return self.add(value.content, name=value.name)
        if isinstance(value, bytes | bytearray | memoryview):
            return self._bytes(bytes(cast(bytes, value)))
        if value is None or isinstance(value, int | float) or id(value) in within or len(within) > MAX_NESTING:
            return value
        before, within = self._changes, (*within, id(value))
        with suppress(Exception):
            if isinstance(value, BaseModel):
                dumped = self.replace(value.model_dump(by_alias=True, warnings=False), within)
                return dumped if self._changes > before else value
            parts = _parts(value)
            if isinstance(parts, dict):
                replaced: object = {key: self.replace(each, within) for key, each in parts.items()}
            else:
                replaced = [self.replace(each, within) for each in parts]
            return replaced if self._changes > before else value
        return value

    def replace_in_text(self, text: str) -> str:
        if not self._decodes or isinstance(text, Verbatim) or len(text) < _SHORTEST_BASE64:
            return text
        return _ENCODED.sub(self._encoded, text) if any(hint in text for hint in _HINTS) else text

    def add(self, content: bytes, declared_type: str | None = None, name: str = "") -> str:
        """The line for a file. The same content twice is one file, unless it has two names."""
        self._changes += 1
        sha256, found_type = digest(content), media_type_of(content)
        if line := self._lines.get((sha256, name)):
            return line
        media_type = found_type or declared_type or mimetypes.guess_type(f"/{name}")[0] or "application/octet-stream"
        about = f"{media_type if media_type != DOCX else 'Word'}, {len(content):,} bytes"
        if len(content) > MAX_ARTIFACT_BYTES:
            return f"[A file ({about}) is left out: an artifact holds at most {MAX_ARTIFACT_BYTES >> 20} MiB]"
        saved = self._free_name(name, sha256, media_type)
        self.files[saved] = content
        advice = ": read it with read_artifact" if found_type in DOCUMENTS else ""
        line = f"[A file ({about}) is saved as the artifact {saved}{advice}]"
        self._lines[sha256, name] = line
        self._lines.setdefault((sha256, ""), line)
        return line

    def _free_name(self, name: str, sha256: str, media_type: str) -> str:
        with suppress(InvalidInput):
            if check_artifact_name(name) not in self.files:
                return name
        extension = _EXTENSIONS.get(media_type) or mimetypes.guess_extension(media_type) or ".bin"
        return f"{self._stem}-{sha256[:8]}{extension}"

    def _bytes(self, content: bytes) -> object:
        if not media_type_of(content):
            with suppress(UnicodeError):
                if "\x00" not in (text := content.decode()):
                    self._changes += 1
                    return self.replace_in_text(text)
            if len(content) <= _LONGEST_ID:
                return content
        return self.add(content)

    def _encoded(self, found: re.Match[str]) -> str:
        is_whole_text = len(found.string) - len(found[0]) <= len("\r\n")
        if len(found[0]) < _SHORTEST_INSIDE_TEXT and not is_whole_text:
            return found[0]
        with suppress(ValueError):
            content = decode_base64(re.sub(_BREAK, "", found["digits"]))
            if found["url"] or media_type_of(content):
                return self.add(content, (found["type"] or "").replace("\\", ""))
        return found[0]


def decode_base64(digits: str) -> bytes:
    """In either alphabet, with or without padding."""
    return base64.b64decode(digits.replace("-", "+").replace("_", "/") + "==")


def _parts(value: object) -> dict[Any, object] | list[object]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(cast(Mapping[Any, object], value))
    return list(cast(Collection[object], value)) if isinstance(value, list | tuple | Set | deque) else []
