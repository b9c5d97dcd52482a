"""Tools that list, read, search and write the files of the workspace."""

import asyncio
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from itertools import islice
from os import fsync
from pathlib import Path

from pydantic_core import SchemaError, SchemaValidator, core_schema

from ..authoring.context import ToolContext
from ..authoring.tools import tool
from ..domain.artifacts import check_artifact_name
from ..domain.base import clip, storable
from ..domain.errors import ToolError
from .paths import Workspace, reporting
from .text import decode, page, page_size

MAX_FILE_BYTES = 128 * 2**20
MAX_PATTERN_LENGTH = 1000
SEARCH_SECONDS = 45

_PIECE = 4000
_OVERLAP = 500
_EXCERPT = 300


@tool(effect="read")
def list_files(path: str = ".", glob: str = "*", offset: int = 0, *, ctx: ToolContext) -> str:
    """List the workspace's files in a folder and its subfolders, with their sizes in bytes.

    `glob` filters them, as in '*.csv' or 'src/**/*.py'.
    """
    workspace = Workspace(ctx.workspace)

    def lines() -> Iterator[str]:
        for name in workspace.walk(path, _anywhere(glob)):
            try:
                yield f"{name}\t{(workspace.root / name).stat().st_size}"
            except OSError:
                continue  # Another Task removed it meanwhile.

    return _page_of_lines(lines(), offset, ctx.room) or "No files."


@tool(effect="read")
def read_file(path: str, offset: int = 0, encoding: str | None = None, *, ctx: ToolContext) -> str:
    """Read a text file of the workspace. A long one comes in pages: `offset` counts characters."""
    text = ctx._hide(_text_of(Workspace(ctx.workspace), path, encoding))  # pyright: ignore[reportPrivateUsage]
    return page(text, offset, ctx.room)


@tool(effect="read")
def search_files(pattern: str, path: str = ".", glob: str = "*", offset: int = 0, *, ctx: ToolContext) -> str:
    """Find the lines that match a regular expression, ignoring case, in the workspace's text files.

    `path` is a folder or a file, and `glob` filters files, as in '*.py'. Returns path:line:text.
    """
    workspace, matches = Workspace(ctx.workspace), _compile(pattern)
    deadline = time.monotonic() + SEARCH_SECONDS
    skipped: list[str] = []

    def check_time() -> None:
        if ctx.stopping.is_set() or time.monotonic() > deadline:
            raise ToolError("The search took too long. Narrow it with `path` or `glob`.")

    def hits(name: str, text: str) -> Iterator[str]:
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            # A match cannot be interrupted, so each gets a short piece of a long line.
            for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
                check_time()
                if matches(piece := line[start : start + _PIECE].removesuffix("\r")):
                    yield f"{name}:{number}:{'…' if start else ''}{_excerpt(piece, matches)}"
                    break

    def lines() -> Iterator[str]:
        for name in workspace.walk(path, _anywhere(glob)):
            check_time()
            try:
                text = _text_of(workspace, name)
            except ToolError:
                skipped.append(name)
                continue
            # Once it is cut into lines and excerpts, a secret can no longer be found.
            if any(hits(name, text)):
                yield from hits(name, ctx._hide(text, lines=True))  # pyright: ignore[reportPrivateUsage]

    found = _page_of_lines(lines(), offset, ctx.room) or "No matches."
    if skipped:
        names = clip(storable(", ".join(skipped[:10])), 500)
        found += f"\n[Not searched, as binary, not Unicode, unreadable or too large ({len(skipped)}): {names}]"
    return found


@tool(effect="idempotent", writes_files=True)
async def write_file(path: str, content: str, *, ctx: ToolContext) -> str:
    """Create or replace a text file in the workspace. `content` is the whole file. Folders are created."""
    data = storable(content).encode()
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(f"The content is larger than {MAX_FILE_BYTES // 2**20} MiB. Write several files.")
    workspace = Workspace(ctx.workspace)
    target = workspace.locate(path)
    with reporting(path):
        if path.endswith("/") or target == workspace.root or (target.exists() and not target.is_file()):
            raise ToolError(f"{path!r} is a folder or a special file. Give a path such as 'notes/q3.md'.")
        name = check_artifact_name(workspace.name(target))
        await ctx._files.check_write(name)  # pyright: ignore[reportPrivateUsage]
        await asyncio.to_thread(_replace, target, data)
    await ctx._files.keep(name, data)  # pyright: ignore[reportPrivateUsage]
    return f"Wrote {len(data):,} bytes to {name}."


def _replace(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".perdure-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _text_of(workspace: Workspace, path: str, encoding: str | None = None) -> str:
    with reporting(path):
        content = workspace.file(path, MAX_FILE_BYTES).read_bytes()
    remedy = "For a table, call describe_table. For other text, pass its `encoding`, such as 'cp1252'."
    return decode(content, path, remedy, encoding)


def _anywhere(glob: str) -> str:
    return glob if "/" in glob else f"**/{glob or '*'}"


def _compile(pattern: str) -> Callable[[str], bool]:
    if not 0 < len(pattern) <= MAX_PATTERN_LENGTH:
        raise ToolError(f"Give a pattern of 1 to {MAX_PATTERN_LENGTH:,} characters.")
    # `re` can backtrack for hours while it holds the GIL. Pydantic's Rust engine takes linear time.
    schema = core_schema.str_schema(pattern=f"(?i){storable(pattern)}", regex_engine="rust-regex")
    try:
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        cause = str(error).splitlines()[-1].strip().removeprefix("error: ")
        raise ToolError(
            f"The pattern is not valid: {cause}. Put a backslash before ( [ {{ . * + ? to match them as "
            "they are. Look-around and back-references are not supported."
        ) from None


def _excerpt(line: str, matches: Callable[[str], bool]) -> str:
    """The part of a long line that holds the match. The engine does not say where that is."""
    starts = range(0, len(line), _EXCERPT // 2) if len(line) > _EXCERPT else ()
    start = next((at for at in starts if matches(line[at : at + _EXCERPT])), 0)
    return ("…" if start else "") + clip(line[start:], _EXCERPT + 1)


def _page_of_lines(lines: Iterator[str], offset: int, room: int) -> str:
    if not 0 <= offset < 2**31:
        raise ToolError("Use offset=0, or the offset that the last page gave.")
    shown: list[str] = []
    size = 0
    for line in islice(lines, offset, None):
        if (size := size + len(line) + 1) > page_size(room) and shown:
            shown.append(f"[There are more. Narrow the call, or repeat it with offset={offset + len(shown)}.]")
            break
        shown.append(storable(line))
    return "\n".join(shown)
