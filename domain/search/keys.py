"""The keys under which a Mission or an effect is indexed, which are a stored format, and those that a search seeks."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pydantic import JsonValue

from ..errors import InvalidInput
from ..memory.similarity import hashed
from ..memory.terms import sought, terms
from ..text import storable

Searched = Literal["mission", "effect"]

LONGEST_SEARCH = 1000
INDEXED_CHARACTERS = 100_000
NOTHING = 0
"""A key under which nothing is indexed."""
_PIECE = 3
_LONGEST_WORD = 40
_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Sought:
    """A match has all the `keys`, and `user_part` in its user's plain name."""

    kind: Searched
    keys: list[int]
    user_part: str


def plain_name(name: str) -> str:
    """Without case or accents."""
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", storable(name)).casefold()))


def _pieces(name: str) -> set[str]:
    """Each three characters in a row. Two ASCII letters are in too many names to narrow a search, but 王 is not."""
    found = {name[start : start + size] for size in range(1, _PIECE + 1) for start in range(len(name))}
    return {piece for piece in found if len(piece) == _PIECE or not piece.isascii()}


def _keys(org: str, kind: Searched, found: Iterable[str], name: str) -> list[int]:
    pieces = (hashed(org, kind, "user", piece) for piece in _pieces(name))
    return sorted([*(hashed(org, kind, term) for term in found), *pieces])


_terms_of_word = lru_cache(20_000)(terms)


def searchable_part(text: str) -> str:
    """A long text's start and end. Its secrets must be hidden first, or half of one would stay."""
    half = INDEXED_CHARACTERS // 2
    return text if len(text) <= INDEXED_CHARACTERS else f"{text[:half]} {text[-half:]}"


def keys_of(org: str, kind: Searched, text: str, name: str) -> list[int]:
    """`name` is the plain name of its user."""
    found: set[str] = set()
    for word in set(text.split()):
        found.update(_terms_of_word(word) if len(word) <= _LONGEST_WORD else terms(word))
    return _keys(org, kind, found, name)


def values_in(arguments: JsonValue) -> Iterator[str]:
    """The texts and numbers in a call's arguments."""
    if isinstance(arguments, dict | list):
        for value in arguments.values() if isinstance(arguments, dict) else arguments:
            yield from values_in(value)
    elif arguments is not None:
        yield str(arguments)


def read_search(org: str, kind: Searched, search: object, user_contains: object) -> Sought | None:
    """None if both are blank."""
    words, name = _checked(search, "the search"), plain_name(_checked(user_contains, "the part of a user's name"))
    if not (words or name):
        return None
    # As typed, `GitHub` would also demand `git` and `hub`. But `IT` is a word only in capitals.
    found = sought(words.lower()) or sought(words)
    if words and not found:
        raise InvalidInput("the search has only signs, or small words such as 'the': add a word that says more")
    return Sought(kind, _keys(org, kind, found, name), name)


def _checked(given: object, what: str) -> str:
    if not isinstance(given, str | None):
        raise InvalidInput(f"{what} is not text: pass a str")
    if len(given or "") > LONGEST_SEARCH:
        raise InvalidInput(f"{what} is over {LONGEST_SEARCH:,} characters: shorten it")
    return storable(given or "").strip()
