"""Estimating how many tokens a text has."""

from ..base import to_json

PROSE_CHARACTERS_PER_TOKEN = 4
"""The most that `tokens` gives a token: so many characters have at least so many tokens."""
DENSE_CHARACTERS_PER_TOKEN = PROSE_CHARACTERS_PER_TOKEN // 2
"""Few enough to hold for tables and code too: a text that is cut to a room by this fits it."""
JSON_CHARACTERS_PER_TOKEN = (PROSE_CHARACTERS_PER_TOKEN + DENSE_CHARACTERS_PER_TOKEN) / 2
"""Between the two, for whole messages: prose among keys and punctuation."""
DENSE_JSON_CHARACTERS_PER_TOKEN = (JSON_CHARACTERS_PER_TOKEN + DENSE_CHARACTERS_PER_TOKEN) / 2
"""For whole messages, where a count that is too low would do harm."""

_PROSE = b" abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_NOT_ASCII = bytes(range(128, 256))


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer. Digits and punctuation take far more tokens than prose does."""
    content = text.encode(errors="replace")
    others = content.translate(None, _PROSE)
    symbols = len(others.translate(None, _NOT_ASCII))
    return (
        int((len(content) - len(others)) / PROSE_CHARACTERS_PER_TOKEN + symbols * 0.6 + (len(others) - symbols) / 3) + 1
    )


def quoted_tokens(text: str) -> int:
    """The tokens of a text once it is inside a message, which is how transcripts are measured."""
    return tokens(to_json(text)) if text else 0


def unquoted(json: str) -> str:
    """A stand-in for JSON that is sent as it is, so that `quoted_tokens` counts no escapes in it."""
    return json.replace('"', "'").replace("\\", "/")


def prose_tokens(characters: int) -> int:
    """The estimate for a text of which only the length was kept."""
    return -(-characters // PROSE_CHARACTERS_PER_TOKEN)
