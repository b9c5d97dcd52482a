"""The text and pictures of a PDF, a Word document or a picture file. Another process does the parsing."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from ...domain.base import digest
from ...domain.errors import ToolError
from ...domain.text import storable
from ...domain.tools.media_types import media_type_of
from ..isolation import Engine
from .parts import MAX_CHARACTERS, DocumentPage, Picture

MAX_BYTES = 128 * 2**20
MAX_SECONDS = 50
MAX_MEMORY_BYTES = 2 * 2**30

# One turn can ask for a hundred files at once.
_processes = threading.Semaphore(max(2, min(8, os.cpu_count() or 2)))


class _PageCache:
    """The pages of the last documents, by hash, so that reading on does not parse them again."""

    def __init__(self) -> None:
        self._pages: dict[str, list[DocumentPage]] = {}
        self._lock = threading.Lock()

    def get(self, sha256: str) -> list[DocumentPage] | None:
        return self._pages.get(sha256)

    def add(self, sha256: str, pages: list[DocumentPage]) -> None:
        with self._lock:
            self._pages[sha256] = pages
            while len(self._pages) > 100 or self._characters() > MAX_CHARACTERS:
                del self._pages[next(iter(self._pages))]

    def _characters(self) -> int:
        return sum(len(page.text) for pages in self._pages.values() for page in pages)


_recent = _PageCache()


@dataclass(frozen=True)
class Document:
    """A document or picture. Its methods block until `deadline` at most, and a failure is a ToolError."""

    content: bytes
    name: str
    stopping: threading.Event
    deadline: float
    """By `time.monotonic`."""

    @cached_property
    def media_type(self) -> str | None:
        return media_type_of(self.content)

    def pages(self, hide: Callable[..., str]) -> list[DocumentPage]:
        """A document's text, with its secrets hidden. A Word document is one page."""
        sha256 = digest(self.content)
        if (pages := _recent.get(sha256)) is None:
            with tempfile.TemporaryDirectory(prefix="perdure-documents-") as scratch:
                pages = [DocumentPage(**fields) for fields in self._run(Path(scratch), None)]
            _recent.add(sha256, pages)
        # All at once, because a key can run on over the end of a page.
        lines = iter(hide(storable("\n".join(page.text for page in pages)), lines=True).split("\n"))
        return [replace(page, text="\n".join(islice(lines, page.text.count("\n") + 1))) for page in pages]

    def pictures(self, numbers: Sequence[int]) -> list[Picture]:
        """Pages of a PDF, pictures in a Word document or frames of a picture file, counted from 1."""
        if not numbers:
            return []
        with tempfile.TemporaryDirectory(prefix="perdure-documents-") as scratch:
            found = self._run(Path(scratch), numbers)
            return [Picture(Path(scratch, str(at)).read_bytes(), **fields) for at, fields in enumerate(found)]

    def _run(self, scratch: Path, pictures: Sequence[int] | None) -> Any:
        name, smaller = repr(self.name), "Ask the user to split it, or for a smaller copy."
        too_slow = f"{name} took too long to read. {smaller}"
        if len(self.content) > MAX_BYTES:
            raise ToolError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MiB. {smaller}")
        if self._seconds_left() <= 0 or not _processes.acquire(timeout=max(0, self._seconds_left())):
            raise ToolError(too_slow)
        try:
            (scratch / "file").write_bytes(self.content)
            engine = Engine(
                module="documents.engine",
                seconds=max(0, self._seconds_left()),
                memory_bytes=MAX_MEMORY_BYTES,
                if_cancelled=f"The call was cancelled before {name} was read.",
                if_too_slow=too_slow,
                if_too_large=f"{name} takes too much memory to read. {smaller}",
                if_crashed=lambda cause: f"{name} is damaged ({cause}). Ask the user to save it again.",
            )
            request = {"name": self.name, "media_type": self.media_type, "pictures": pictures}
            return engine.run(request, scratch, self.stopping)
        finally:
            _processes.release()

    def _seconds_left(self) -> float:
        return self.deadline - time.monotonic()
