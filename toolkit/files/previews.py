"""A first look at a workspace for a prompt: how a file begins, which files there are, and its AGENTS.md."""

import json
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from ...domain.errors import ToolError
from ...domain.llm.materials import AGENTS_FILE, FilePreview
from ...domain.text import clip, storable
from ...domain.tools.media_types import DOCUMENTS, PDF, PICTURES
from ..documents.reader import Document
from ..tables.request import TableRequest
from ..tables.tools import run_request
from .paths import Workspace
from .text import decode

MAX_PREVIEWED_BYTES = 16 * 2**20

_TEXT_TABLES = (".csv", ".tsv")
_BINARY_TABLES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".parquet")
_LINES, _LINE, _START = 5, 200, 600
# A secret is hidden before the text is cut, and one that begins in the preview ends within this.
_SEARCHED = 20_000
_LONGEST_AGENTS_FILE = 16_000
_MOST_WALKED = 5000
_TREE_LINES = 120


def is_table(name: str) -> bool:
    return name.lower().endswith((*_BINARY_TABLES, *_TEXT_TABLES))


def is_slow_to_preview(name: str) -> bool:
    """Whether it takes a process of its own."""
    return name.lower().endswith((*_BINARY_TABLES, ".pdf", ".docx"))


def preview(name: str, content: bytes, hide: Callable[..., str], seconds: float) -> FilePreview | None:
    """None for a file that cannot be read in that time. The tool that an agent then calls says why."""
    source = Document(content, name, threading.Event(), time.monotonic() + seconds)
    try:
        if source.media_type in PICTURES:
            return FilePreview(shape="a picture")
        if name.lower().endswith(_BINARY_TABLES):
            return _table(name, content, hide, seconds)
        if source.media_type in DOCUMENTS:
            return _document(source, hide) if is_slow_to_preview(name) else None
        text = decode(content, name, "")
    except ToolError:
        return None
    lines = text.count("\n") + (text[-1:] not in ("", "\n"))
    start = hide(storable(text[:_SEARCHED]))
    if name.lower().endswith(_TEXT_TABLES):
        # With more rows in sight, a small model works from those and does not query the file.
        return FilePreview(shape=f"a table of {_counted(lines, 'line')}, counting any header", start=_start(start, 3))
    return FilePreview(shape=f"text, {_counted(lines, 'line')}", start=_start(start))


def _document(source: Document, hide: Callable[..., str]) -> FilePreview:
    pages = source.pages(hide)
    shape = f"a PDF, {_counted(len(pages), 'page')}" if source.media_type == PDF else "a Word document"
    return FilePreview(shape=shape, start=_start(pages[0].text if pages else ""))


def _table(name: str, content: bytes, hide: Callable[..., str], seconds: float) -> FilePreview:
    copy = f"file{PurePosixPath(name).suffix.lower()}"
    with tempfile.TemporaryDirectory(prefix="perdure-preview-") as folder:
        Path(folder, copy).write_bytes(content)
        found = run_request(TableRequest("describe", copy, 0, {}, 6000), Path(folder), threading.Event(), seconds)
    shapes: list[str] = []
    for table in json.loads(found)["tables"]:
        sheet = table["name"].partition("#")[2]
        said = f"the sheet {sheet}" if sheet else "a table"
        if "columns" in table:
            said += f" of {_counted(table['row_count'], 'row')}, with the columns {', '.join(table['columns'])}"
        shapes.append(said)
    return FilePreview(shape=clip(hide(storable("; ".join(shapes))), _START))


def _start(text: str, most: int = _LINES) -> str:
    lines = islice((line for line in text.lstrip("\ufeff").splitlines() if line.strip()), most)
    return clip("\n".join(clip(line, _LINE) for line in lines), _START)


def _counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def read_agents_file(root: Path, hide: Callable[..., str]) -> str:
    """Empty if the workspace has none that `read_file` would give."""
    try:
        content = Workspace(root).file(AGENTS_FILE, MAX_PREVIEWED_BYTES).read_bytes()
    except (ToolError, OSError):
        return ""
    text = hide(storable(content[: _LONGEST_AGENTS_FILE + _SEARCHED].decode("utf-8-sig", "replace"))).strip()
    if len(text) > _LONGEST_AGENTS_FILE:
        return f"{text[:_LONGEST_AGENTS_FILE]}\n[It goes on. Read the rest of {AGENTS_FILE} with read_file.]"
    return text


def tree(root: Path, most_lines: int = _TREE_LINES, most_walked: int = _MOST_WALKED) -> list[str]:
    """The files that `list_files` gives. Where they are too many, the deepest folders only say how many they hold."""
    workspace, names = Workspace(root), list[str]()
    with suppress(ToolError):
        names += islice(workspace.walk(ignored=[]), most_walked)
    depth = max((name.count("/") for name in names), default=0)
    while len(lines := _folded(names, depth)) > most_lines and depth:
        depth -= 1
    if len(lines) > most_lines or len(names) == most_walked:
        # Folders say more of a workspace than its loose files do.
        lines = [*sorted(lines, key=lambda line: "/" not in line)[:most_lines], "[There are more.]"]
    return [storable(line) for line in lines]


def _folded(names: list[str], depth: int) -> list[str]:
    """The files in at most `depth` folders, and the folders below those."""
    places = Counter(
        "/".join(name.split("/")[: depth + 1]) + ("/" if name.count("/") > depth else "") for name in names
    )
    return [f"{place} ({_counted(held, 'file')})" if place.endswith("/") else place for place, held in places.items()]
