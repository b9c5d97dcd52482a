"""What a Task touches: globs over the workspace's paths, and names such as `contract:api`.

Case is ignored, since some file systems ignore it. Brackets are plain characters, as in `app/[id]/page.tsx`.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

EVERYTHING = "**"

_LONGEST = 300
_MOST_FORMS = 32
_NAME = re.compile(r"[A-Za-z][\w-]+:(?![/\\])")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")

Form = tuple[str, ...]


def is_name(entry: str) -> bool:
    return bool(_NAME.match(entry))


def is_contract(entry: str) -> bool:
    return entry.lower().startswith("contract:")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def check(entry: str) -> str:
    if not entry or len(entry) > _LONGEST:
        raise ValueError(f"give a glob or a name of 1 to {_LONGEST} characters")
    if entry.startswith("!"):
        raise ValueError(f"{entry!r} is a negation, and a set has none: list what is meant")
    if re.search(r"\*\s+[^\s,}]", entry):
        raise ValueError(f"{entry!r} looks like several globs: put commas between them, or ? for a space in a name")
    if not is_name(entry) and any(re.match(r"[/~]|\w:/", each) or ".." in each.split("/") for each in _spelled(entry)):
        raise ValueError(f"{entry!r} leads outside the workspace: write it from there, like src/**")
    return entry


def _spelled(glob: str) -> list[str]:
    done: list[str] = []
    pending = [glob.replace("\\", "/")]
    while pending:
        if choice := _CHOICE.search(text := pending.pop()):
            pending += [text[: choice.start()] + each.strip() + text[choice.end() :] for each in choice[1].split(",")]
        else:
            done.append(text)
        if len(done) + len(pending) > _MOST_FORMS:
            raise ValueError(f"the braces of {glob!r} give over {_MOST_FORMS} choices: use a wildcard")
    return done


@lru_cache(maxsize=20_000)
def _forms(entry: str) -> tuple[Form, ...]:
    if is_name(entry):
        return ((re.sub(r":\s+", ":", _folded(entry)),),)
    forms: list[Form] = []
    for text in _spelled(_folded(entry)):
        parts = [part for part in text.split("/") if part not in ("", ".")]
        # `src` and `.github` may be folders, and so stand for what is in them. `app.py` and `*.md` do not.
        is_folder = text.endswith("/") or not parts or not re.search(r"[*?]|.\.", parts[-1])
        forms.append((*parts, *[EVERYTHING] * is_folder))
    return tuple(forms)


def _meet(a: Sequence[str], b: Sequence[str], star: str, same: Callable[[str, str], bool], wild: bool = True) -> bool:
    """Whether some sequence fits both. `star` stands for any run of items, in `b` only if that is `wild`."""
    seen, pending = {(0, 0)}, [(0, 0)]
    while pending:
        i, j = pending.pop()
        if (i, j) == (len(a), len(b)):
            return True
        in_a, in_b = i < len(a), j < len(b)
        if (in_a and a[i] == star) or (in_b and wild and b[j] == star):
            steps = {(i + in_a, j), (i, j + in_b)}
        else:
            steps = {(i + 1, j + 1)} if in_a and in_b and same(a[i], b[j]) else set[tuple[int, int]]()
        pending += steps - seen
        seen |= steps
    return False


def _parts_meet(a: str, b: str) -> bool:
    return a == b or _meet(a, b, "*", lambda x, y: x == y or "?" in (x, y))


def _part_fits(glob: str, name: str) -> bool:
    return glob == name or _meet(glob, name, "*", lambda x, y: x in (y, "?"), wild=False)


@lru_cache(maxsize=200_000)
def overlap(a: str, b: str) -> bool:
    """Whether some path, or some name, is in both."""
    return is_name(a) == is_name(b) and any(_meet(x, y, EVERYTHING, _parts_meet) for x in _forms(a) for y in _forms(b))


def any_overlap(some: Iterable[str], others: Sequence[str]) -> bool:
    return any(overlap(a, b) for a in some for b in others)


def covers(entries: Iterable[str], path: str) -> bool:
    parts = _folded(path).split("/")
    forms = (form for entry in entries if not is_name(entry) for form in _forms(entry))
    return any(_meet(form, parts, EVERYTHING, _part_fits, wild=False) for form in forms)
