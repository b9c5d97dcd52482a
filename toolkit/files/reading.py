"""A file as an agent reads it: text in pages, and pictures where there is no text."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ...authoring.context import ToolContext
from ...domain.base import digest
from ...domain.errors import ToolError
from ...domain.tools.file_history import FileRead
from ...domain.tools.media_types import DOCX, PDF, PICTURES, why_unreadable
from ..documents import reader
from ..documents.parts import DocumentPage, Picture
from ..documents.reader import Document
from . import text

TIMEOUT = reader.MAX_SECONDS + 10

_SCANS_IN_A_RESULT = 4
_ROOM_FOR_A_NOTE = 80
_MEDIA_SUFFIXES = (".pdf", ".docx", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp")


@dataclass(frozen=True)
class ReadPosition:
    """Where to read. `offset` counts from the start of `page`, and `picture` is 0 for text."""

    offset: int = 0
    page: int = 1
    picture: int = 0
    lines: str | None = None


@dataclass(frozen=True)
class Shown:
    """Text with pictures, by name, that are shown to the model and not saved as artifacts."""

    text: str
    pictures: dict[str, Picture] = field(default_factory=dict[str, Picture])


def read(
    content: bytes,
    name: str,
    place: ReadPosition,
    ctx: ToolContext,
    remedy: str,
    encoding: str | None = None,
    recorded_as: str | None = None,
) -> str | Shown:
    """`remedy` is for a file that cannot be read. `recorded_as` is the file's name, if it is in the workspace."""
    source = Document(content, name, ctx.stopping, time.monotonic() + reader.MAX_SECONDS)
    hide = ctx.runtime.hide
    if source.media_type in PICTURES:
        return _picture(source, place.picture if place.picture > 1 else place.page or 1)
    if source.media_type == DOCX and place.picture:
        return _picture(source, place.picture)
    if source.media_type == PDF and place.picture:
        return _pdf_picture(source, source.pages(hide), place.picture, ctx.room)
    if source.media_type == PDF and place.lines:
        raise ToolError(f"{name!r} has pages, and no numbered lines. Leave `lines` out, and use `page`.")
    if source.media_type == PDF:
        return _pdf(source, source.pages(hide), place, ctx.room)
    if place.page > 1:
        raise ToolError(f"{name!r} has no numbered pages. Leave `page` out, and read on with `offset`.")
    whole = _text(source, hide, remedy, encoding)
    if place.lines:
        numbered = _text(source, partial(hide, lines=True), remedy, encoding)
        said, start, end = text.page_of_range(numbered, place.lines, place.offset, ctx.room)
        # Blank lines stand in for those of a secret, and must not be written back.
        if numbered != whole:
            start, end = 0, 0
    else:
        said, start, end = text.page_with_span(whole, place.offset, ctx.room)
    if recorded_as is None:
        return said
    page = text.FilePage(said)
    page.name = recorded_as
    # A Word document is read whatever encoding was named.
    used = encoding if source.media_type != DOCX else None
    page.read = FileRead(sha256=digest(content), encoding=used or None, start=start, end=end, length=len(whole))
    return page


def read_whole(source: Document, hide: Callable[..., str], most_pictures: int) -> Shown:
    """All of a file at once, for a prompt. Whoever gets it cannot ask for more."""
    pages = source.pages(hide) if source.media_type == PDF else []
    if source.media_type in PICTURES:
        first = source.pictures([1])
        numbers = range(1, first[0].frames + 1 if source.media_type == "image/tiff" else 2)
    else:
        first, numbers = [], [number for number, page in enumerate(pages, 1) if page.is_scan]
    if len(numbers) > most_pictures:
        raise ToolError(f"{source.name!r} brings too many pictures into one prompt. Send it in parts.")
    found = [*first, *source.pictures(numbers[len(first) :])]
    pictures = {_name(source, number, picture): picture for number, picture in zip(numbers, found, strict=True)}
    if pages:
        said = "\n".join(f"[Page {number} of {len(pages)}]\n{page.text}" for number, page in enumerate(pages, 1))
        return Shown(said, pictures)
    return Shown("" if pictures else _text(source, hide, "Send text, a PDF, a Word document or a picture."), pictures)


def _text(source: Document, hide: Callable[..., str], remedy: str, encoding: str | None = None) -> str:
    if source.media_type == DOCX:
        return source.pages(hide)[0].text or "[The document is empty.]"
    if why := why_unreadable(source.content):
        raise ToolError(f"{source.name!r} {why}")
    if source.name.lower().endswith(_MEDIA_SUFFIXES):
        remedy = "Nor is it what its name says, so it is damaged or incomplete. Ask the user to send it again."
        if not source.content:
            raise ToolError(f"{source.name!r} is empty. Ask the user to send it again.")
    return hide(text.decode(source.content, source.name, remedy, encoding))


def _name(source: Document, number: int, picture: Picture) -> str:
    if source.media_type == DOCX:
        return f"{source.name}, picture {number}"
    return f"{source.name}, page {number}" if source.media_type == PDF or picture.frames > 1 else source.name


def _picture(source: Document, number: int) -> Shown:
    [picture] = source.pictures([number])
    name = _name(source, number, picture)
    said = f"{name}: a picture of {picture.width}x{picture.height} pixels"
    if picture.scaled_from:
        said += f", scaled down from {picture.scaled_from}"
    if source.media_type in PICTURES and number < picture.frames:
        said += f". The file has {picture.frames} pages or frames. Call again with page={number + 1}"
    return Shown(f"[{said}.]", {name: picture})


def _pdf_picture(source: Document, pages: Sequence[DocumentPage], number: int, room: int) -> Shown:
    """With its text, for a model that takes no images and for print that is too small to read."""
    shown = _picture(source, number)
    said = f"{shown.text}\n[Page {number} of {len(pages)}]\n{pages[number - 1].text}".rstrip()
    if len(said) > (size := _size(room)):
        said = f"{said[:size]}\n[For all its text, call again with page={number} and no picture.]"
    return Shown(said, shown.pictures)


def _size(room: int) -> int:
    return min(text.page_size(room), room - _ROOM_FOR_A_NOTE)


def _pdf(source: Document, pages: Sequence[DocumentPage], place: ReadPosition, room: int) -> str | Shown:
    """As many whole pages as fit, or else a part of one."""
    number, offset = _start(source.name, pages, place)
    free = _size(room)
    said: list[str] = []
    scans: list[int] = []
    while number <= len(pages):
        page = pages[number - 1]
        heading, rest = _heading(page, number, len(pages), offset), page.text[offset:]
        free -= len(heading) + 2
        if said and (len(rest) > free or (page.is_scan and len(scans) == _SCANS_IN_A_RESULT)):
            break
        if page.is_scan and not offset:
            scans.append(number)
        if len(rest) > (free := max(free, 1)):
            end = rest.rfind("\n", free // 2, free) + 1 or free
            said.append(f"{heading}\n{rest[:end]}")
            offset += end
            break
        said.append(f"{heading}\n{rest}".rstrip())
        free, number, offset = free - len(rest), number + 1, 0
    if number <= len(pages):
        said.append(f"[There is more. Call again with page={number}{f' and offset={offset}' if offset else ''}.]")
    found = zip(scans, source.pictures(scans), strict=True)
    pictures = {_name(source, scan, picture): picture for scan, picture in found}
    return Shown("\n".join(said), pictures) if pictures else text.Verbatim("\n".join(said))


def _start(name: str, pages: Sequence[DocumentPage], place: ReadPosition) -> tuple[int, int]:
    """The page and the offset in it. An offset past the end of its page runs on into the next."""
    number, offset = place.page or 1, place.offset
    if not 1 <= number <= len(pages):
        raise ToolError(f"{name!r} has no page {number}. Use a number from 1 to {len(pages)}.")
    while offset > 0 and number <= len(pages) and offset >= len(pages[number - 1].text):
        number, offset = number + 1, offset - len(pages[number - 1].text)
    if offset < 0 or number > len(pages):
        raise ToolError(f"{name!r} has no text at that offset. Leave it out, and use `page`.")
    return number, offset


def _heading(page: DocumentPage, number: int, count: int, offset: int) -> str:
    if offset:
        note = ", continued"
    elif page.is_scan:
        note = ": a scan or drawing, given as a picture"
    elif page.has_pictures:
        note = f". It also has pictures: see them with picture={number}"
    else:
        note = "" if page.text else ": nothing found on it"
    return f"[Page {number} of {count}{note}]"
