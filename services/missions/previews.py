"""Previews of artifacts. Pictures, documents and tables are read by the agents' own readers, in another process."""

import asyncio
import base64
import codecs
import json
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ...domain.errors import ToolError
from ...domain.missions.previews import Preview
from ...domain.tools.media_types import DOCX
from ...toolkit.documents.reader import MAX_MEMORY_BYTES, Document
from ...toolkit.isolation import Engine

_SECONDS = 20
_TEXT_BYTES = 200_000
_TABLES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_MARKDOWN = (".md", ".markdown")
_UNREADABLE = "the table cannot be read"

# Threads of its own, so that a page full of previews does not hold up a worker's tools.
_threads = ThreadPoolExecutor(2, "preview")


async def of_file(name: str, content: bytes, page: int) -> Preview:
    stopping = threading.Event()
    try:
        return await asyncio.get_running_loop().run_in_executor(_threads, _preview, name, content, page, stopping)
    finally:
        stopping.set()


def _preview(name: str, content: bytes, page: int, stopping: threading.Event) -> Preview:
    document = Document(content, name, stopping, time.monotonic() + _SECONDS)
    suffix = Path(name).suffix.lower()
    if document.media_type:
        with suppress(ToolError):
            return _document(document, page)
        return Preview(kind="none")
    if suffix in _TABLES:
        with suppress(ToolError):
            return _table(name, content, page, stopping)
    return _text(content, is_markdown=suffix in _MARKDOWN)


def _document(document: Document, page: int) -> Preview:
    if document.media_type == DOCX:
        [whole] = document.pages(_unchanged)
        return Preview(kind="text", text=whole.text[:_TEXT_BYTES], is_cut=len(whole.text) > _TEXT_BYTES)
    [picture] = document.pictures([page])
    url = f"data:{picture.media_type};base64,{base64.b64encode(picture.content).decode()}"
    return Preview(kind="picture", picture=url, pages=picture.frames)


def _unchanged(text: str, **_: object) -> str:
    """Whoever may see a preview may download the file, so there is nothing to hide."""
    return text


def _table(name: str, content: bytes, page: int, stopping: threading.Event) -> Preview:
    engine = Engine(
        module="tables.first_rows",
        seconds=_SECONDS,
        memory_bytes=MAX_MEMORY_BYTES,
        if_cancelled=_UNREADABLE,
        if_too_slow=_UNREADABLE,
        if_too_large=_UNREADABLE,
        if_crashed=lambda _: _UNREADABLE,
    )
    with tempfile.TemporaryDirectory(prefix="perdure-preview-") as scratch:
        Path(scratch, "file").write_bytes(content)
        found = engine.run({"name": name, "page": page}, Path(scratch), stopping)
    return Preview(kind="table", pages=len(found["sheets"]) or 1, **found)


def _text(content: bytes, *, is_markdown: bool) -> Preview:
    start, is_cut = content[:_TEXT_BYTES], len(content) > _TEXT_BYTES
    for encoding in (json.detect_encoding(start), "cp1252"):
        with suppress(UnicodeError):
            # The cut may fall inside a character.
            text = codecs.getincrementaldecoder(encoding)().decode(start, final=not is_cut)
            if "\x00" not in text:
                return Preview(kind="markdown" if is_markdown else "text", text=text, is_cut=is_cut)
    return Preview(kind="none")
