"""The Skill model, and reading a skill by section or file within a size limit."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import ConfigDict, Field, field_validator

from ..base import Frozen, Text
from ..errors import NotFound
from ..lenient import Ids
from ..text import clip

MAIN_FILE = "SKILL.md"

_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")


class Skill(Frozen):
    """Instructions for one kind of work. Agents see its name and description, and read the rest on demand."""

    model_config = ConfigDict(extra="forbid")

    # The format allows 64 and 1,024 characters, which published skills overstep.
    name: Text = Field(min_length=1, max_length=128, description="How agents refer to it.")
    description: Text = Field(min_length=1, max_length=4096, description="What it is for, and when to read it.")
    instructions: Text = Field(default="", description="Its body, in Markdown.")
    files: dict[Text, Text] = Field(default={}, description="Further texts, by relative path.")
    binaries: tuple[Text, ...] = Field(default=(), description="Its files that are not text. They are only named.")
    requires: Ids = Field(default=(), description="Tools without which it cannot be followed.")

    @field_validator("name", "description", mode="before")
    @classmethod
    def _one_line(cls, value: object) -> object:
        return " ".join(value.split()) if isinstance(value, str) else value

    @field_validator("files")
    @classmethod
    def _relative(cls, files: dict[str, str]) -> dict[str, str]:
        for path in files:
            if "\\" in path or {"", ".", ".."} & set(path.split("/")):
                raise ValueError(f"{clip(path, 60)!r} is not a relative path: write it like 'references/forms.md'")
        return files


class _Heading(NamedTuple):
    start: int
    level: int
    title: str


def _headings(text: str) -> list[_Heading]:
    found: list[_Heading] = []
    start, fence, paragraph = 0, "", list[str]()
    for whole in text.split("\n"):
        line, above, paragraph = whole.rstrip(), paragraph, []
        if mark := _FENCE.match(line):
            fence = ("" if mark[1].startswith(fence) and not mark[2] else fence) if fence else mark[1]
        elif fence or not line:
            pass
        elif mark := _HEADING.match(line):
            bare = mark[2].rstrip("#")
            found.append(_Heading(start, len(mark[1]), bare.strip() if bare.endswith(" ") else mark[2]))
        elif len(above) == 1 and above[0][0].isalnum() and _UNDERLINE.fullmatch(line):
            found.append(_Heading(start - len(above[0]) - 1, 1 if line[0] == "=" else 2, above[0].strip()))
        else:
            paragraph = [*above[-1:], whole]
        start += len(whole) + 1
    return found


def _choices(names: Iterable[str]) -> str:
    return clip(", ".join(dict.fromkeys(names)), 2000)


def _letters(title: str) -> str:
    return "".join(filter(str.isalnum, title.casefold()))


def _section(text: str, wanted: str, owner: str) -> str:
    """Every section with this heading, since nothing else would reach the second of two `Examples`."""
    headings, title = _headings(text), wanted.strip().lstrip("#").strip().casefold()
    chosen = [each for each in headings if each.title.casefold() == title]
    chosen = chosen or [each for each in headings if _letters(each.title) == _letters(title)]
    if not chosen:
        remedy = f"choose from {_choices(each.title for each in headings)}" if headings else "leave `section` out"
        raise NotFound(f"{owner} has no section {clip(wanted, 60)!r}: {remedy}")
    parts: list[str] = []
    end = 0
    for first in chosen:
        if first.start >= end:
            after = (each.start for each in headings if each.start > first.start and each.level <= first.level)
            end = next(after, len(text))
            parts.append(text[first.start : end].strip())
    return "\n\n".join(parts)


def _file(skill: Skill, wanted: str) -> str:
    texts = {MAIN_FILE: skill.instructions, **skill.files}
    path = wanted.strip().replace("\\", "/").removeprefix("./")
    alike = [path] if path in texts else [name for name in texts if name.casefold() == path.casefold()]
    if len(alike) == 1:
        return texts[alike[0]]
    cause = "holds no text in" if path in skill.binaries else "has no file"
    raise NotFound(f"the skill {skill.name!r} {cause} {clip(wanted, 60)!r}: choose from {_choices(sorted(texts))}")


def _listing(title: str, lines: Iterable[str]) -> str:
    return f"\n\n{title}\n{listed}" if (listed := "\n".join(lines)) else ""


def read(skill: Skill, section: str = "", file: str = "", *, room: int) -> str:
    """A file, a section of it or of the body, or else the body: whole if it fits in `room`, else in outline."""
    text = _file(skill, file) if file.strip() else skill.instructions
    if section.strip():
        return _section(text, section, repr(clip(file, 120)) if file.strip() else f"the skill {skill.name!r}")
    if file.strip():
        return text
    files = _listing("Files, to read with `file`:", (f"- {path}" for path in sorted(skill.files)))
    files += _listing("Files that are not text, and cannot be read:", (f"- {path}" for path in skill.binaries))
    if len(text) <= room:
        return (text + files).lstrip("\n") or skill.description
    note = f"\n\n[This is the opening of {len(text):,} characters. file={MAIN_FILE!r} gives them all.]"
    headings, outline = _headings(text), ""
    for depth in range(6, 0, -1):
        # Minor headings give way first: their text comes with their section.
        lines = [f"{'#' * each.level} {clip(each.title, 200)}" for each in headings if each.level <= depth]
        if len(lines) < 2 and outline:
            break
        if len(outline := _listing("Sections, to read with `section`:", lines)) <= room // 2:
            break
    size = max(room * 3 // 4 - len(note + outline + files), room // 8)
    return text[: text.rfind("\n", size // 2, size) + 1 or size].rstrip() + note + outline + files
