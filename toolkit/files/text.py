"""Decoding bytes as text, and splitting text into pages that fit in a tool's result."""

import json

from ...domain.errors import ToolError


class Verbatim(str):
    """A file's own text. Base64 in it stays, or an agent that edits the file would lose that part."""


def page_size(room: int) -> int:
    """Characters in a page, leaving enough of a result's room for a closing note."""
    return room * 7 // 8


def decode(content: bytes, name: str, remedy: str, encoding: str | None = None) -> str:
    try:
        text = content.decode(encoding or json.detect_encoding(content))
    except LookupError:
        raise ToolError(f"{encoding!r:.40} is not a text encoding. Use a name such as 'cp1252'.") from None
    except UnicodeError:
        raise ToolError(f"{name!r} is not {encoding or 'UTF-8 or UTF-16'} text. {remedy}") from None
    if "\x00" in text:
        raise ToolError(f"{name!r} is binary, not text. {remedy}")
    return text


def page(text: str, offset: int, room: int) -> str:
    size = page_size(room)
    if not 0 <= offset <= len(text):
        raise ToolError(f"The text has {len(text):,} characters. Use an offset from 0 to {len(text)}.")
    if len(text) - offset <= size:
        return Verbatim(text[offset:])
    # A page ends with a whole line where it can, so that no figure is cut in two.
    end = text.rfind("\n", offset + size // 2, offset + size) + 1 or offset + size
    return Verbatim(f"{text[offset:end]}\n[{len(text) - end:,} more characters. Call again with offset={end}.]")
