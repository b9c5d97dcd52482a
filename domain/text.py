"""Making text safe to store or print, and cutting it to a length."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which Postgres and UTF-8 refuse."""
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Replace the characters with which text could take over a terminal or reorder a line."""
    return _UNPRINTABLE.sub("\ufffd", storable(text).replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def headline(text: str, limit: int = 80) -> str:
    """One short printable line. This is the only form in which Perdure puts text into a history."""
    return clip(" ".join(printable(text[: limit * 8]).split()), limit)


def abridge(text: str, limit: int) -> str:
    """Keep the start and the end of a long text: a failure's cause is often in its last lines."""
    if len(text) <= limit:
        return text
    head, tail = limit * 3 // 4, limit // 4
    return f"{text[:head]}\n[… {len(text) - head - tail:,} characters left out …]\n{text[len(text) - tail :]}"
