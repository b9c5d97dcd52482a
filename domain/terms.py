"""The terms under which a text is stored and found. Memory's index holds them, so they are a stored format."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
# Korean has spaces, but its particles cling to their words. Thai has none.
_UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af\u0e01-\u0e4e"
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_CLITIC = re.compile(r"(?<=\w)['\u2019](?:s|t|d|ll|re|ve|m)\b", re.IGNORECASE)
_HAN_RUN = re.compile(f"[{_HAN}]+")
_CHINESE_FILLER = re.compile("[的了是在和与我你他她它们吗呢吧把被]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_ENDINGS = [
    (re.compile(r"(?<=\w[^isu])s$"), ""),
    (re.compile(r"^(?=.*[aeiouy].*(?:ing|ed)$)(\w{3,})(?:ing|(?<!e)ed)$"), r"\1"),
    (re.compile(r"(?<=\w\w)([bdglmnprt])\1$"), r"\1"),
    (re.compile(r"(?<=\w{3})e$"), ""),
    (re.compile(r"(?<=\w\w)y$"), "i"),
]
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a about an and are as at be been but by can could did do does for from had has have how i if in into is it "
        "its me my of on or our please should so than that the their them then there these they this those to was we "
        "were what when where which who why will with would you your",
    )
)


@lru_cache(50_000)
def _stem(word: str) -> str:
    for ending, rest in _ENDINGS if word.isascii() and word.isalpha() and len(word) <= 30 else ():
        word = ending.sub(rest, word)
    return word


def _runs(text: str) -> Iterator[tuple[str, bool]]:
    """Each word's stem, and each stretch of a script without spaces, with whether it is such a stretch."""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    for match in _RUN.finditer(_CLITIC.sub("", plain)):
        if match[1]:
            yield match[1], True
            continue
        # `GitHub` is found as `github`, and `dueDate` as `due date`.
        for word in dict.fromkeys([match[0], *_HUMP.split(match[0])]):
            if (folded := word.casefold()) not in _FILLERS:
                yield _stem(folded), False


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def terms(text: str) -> list[str]:
    """Each once, in order: stems and, for scripts without spaces, characters and pairs of them."""
    found = (term for run, unspaced in _runs(text) for term in ([*run, *_pairs(run)] if unspaced else [run]))
    return list(dict.fromkeys(found))


def sought(query: str) -> list[str]:
    """The terms to look for. A single character counts only where it stands alone, so 東京 does not find 北京."""
    found: list[str] = []
    for run, unspaced in _runs(query):
        if unspaced and len(run) > 1:
            alone = (part for han in _HAN_RUN.findall(run) for part in _CHINESE_FILLER.split(han) if len(part) == 1)
            found += [*_pairs(run), *alone]
        else:
            found.append(run)
    # Beside other terms, hiragana is mostly grammar.
    return list(dict.fromkeys([term for term in found if not _HIRAGANA.fullmatch(term)] or found))
