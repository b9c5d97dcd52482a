"""The process that parses documents and pictures."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...domain.errors import ToolError
from ...domain.tools.media_types import DOCX, PDF
from ..isolation import serve
from .parts import DocumentPage, Picture, Unreadable

# Each library is imported only for its own format, since every call starts a new process.


def _pages(file: Path, media_type: str) -> list[DocumentPage]:
    if media_type == PDF:
        from .pdf import Pdf

        return Pdf(file).pages()
    from .word import Word

    return [DocumentPage(Word(file).text)]


def _pictures(file: Path, media_type: str, numbers: list[int]) -> Iterator[Picture]:
    from .pictures import convert

    if media_type == PDF:
        from .pdf import Pdf

        return map(Pdf(file).picture, numbers)
    if media_type == DOCX:
        from .word import Word

        word = Word(file)
        return (convert(word.picture(number), 1) for number in numbers)
    return (convert(file.read_bytes(), number) for number in numbers)


def answer(request: dict[str, Any], scratch: Path) -> list[dict[str, Any]]:
    """The file's pages, or the pictures that are asked for. Their bytes go into numbered files."""
    file, media_type = scratch / "file", request["media_type"]
    try:
        if request["pictures"] is None:
            return [asdict(page) for page in _pages(file, media_type)]
        found = [asdict(picture) for picture in _pictures(file, media_type, request["pictures"])]
    except Unreadable as error:
        raise ToolError(f"{request['name']!r} {error}") from None
    except Exception as error:
        # The libraries raise almost any type for a damaged file.
        cause = str(error).replace(str(file), "the file") or type(error).__name__
        raise ToolError(f"{request['name']!r} is damaged ({cause:.200}). Ask the user to save it again.") from None
    for at, fields in enumerate(found):
        (scratch / str(at)).write_bytes(fields.pop("content"))
    return found


if __name__ == "__main__":
    serve(answer)
