"""The tokeniser: splitting text into search terms, for memory, tools, skills and agents.

Memory's index holds them, so they are a stored format.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
# Korean has spaces, but its particles cling to their words. Thai has none.
_UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af\u0e01-\u0e4e"
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_WORD = rf"(?:[^\W_{_UNSPACED}]|[{_INDIC}])+"
_RUN = re.compile(rf"([{_UNSPACED}]+)|{_WORD}(?:[-_]{_WORD})*")
_JOINT = re.compile("[-_]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_VERSION = re.compile(r"(?<=[A-Za-z]{3})(?=[0-9]{1,20}$)")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f]")
_CLITIC = re.compile(r"\b[a-z]{2,6}n['\u2019]t\b|(?<=\w)['\u2019](?:s|d|ll|re|ve|m)\b", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")
_HAN_RUN = re.compile(f"[{_HAN}]+")
_CHINESE_FILLER = re.compile(
    "[什怎][么麼]样?|多少|哪[里个些儿]?|[没所还]?有|现?在|[的了是和与我你他她它们吗呢吧把被叫]"
)
_KANA = re.compile("[\u3041-\u30ff]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
# Before a particle, and at the start or after another.
_HIRAGANA_NOUN = re.compile(
    "(?:^|(?<=[^\u3041-\u309f][のはをがと]))(?![こそあど]れ|について)[\u3041-\u309f]{2,12}?(?=[のはをが])"
)
_KOREAN_SYLLABLE = re.compile("^[\uac00-\ud7af](?=[은는을를의]$)")
_ENDINGS = [
    (re.compile(r"(?<=\w[^isu])s$"), ""),
    (re.compile(r"^us(?:ing|ed)$"), "use"),
    (re.compile(r"^(?=.*[aeiouy].*(?:ing|ed)$)(\w{3,})(?:ing|(?<!e)ed)$"), r"\1"),
    (re.compile(r"(?<=\w\w)([bdglmnprt])\1$"), r"\1"),
    (re.compile(r"(?<=\w{3})e$"), ""),
    # After the e, so that `status` meets `statuses` as `api` meets `apis`.
    (re.compile(r"(?<=\w\w[iu])s$|(?<=\w{3}[^s])s$"), ""),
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
# A phrase such as `should we` or `where is my order` depends on more of its small words than a search does.
_PHRASE_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a about all an and any are as at be by can do does for from have how i in is it me my of on or our please "
        "that the their them this to was we what when which with you your",
    )
)


@lru_cache(50_000)
def _stem(word: str) -> str:
    for ending, rest in _ENDINGS if word.isascii() and word.isalpha() and len(word) <= 30 else ():
        word = ending.sub(rest, word)
    return word


def _runs(text: str, *, as_phrase: bool = False) -> Iterator[tuple[str, bool]]:
    """Each word's stem, and each stretch of a script without spaces, with whether it is such a stretch."""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    fillers = _PHRASE_FILLERS if as_phrase else _FILLERS
    for match in _RUN.finditer(_THOUSANDS.sub("", _CLITIC.sub("", plain))):
        if match[1]:
            yield match[1], True
            continue
        # `GitHub` is found as `github`, `dueDate` as `due date`, and `SKU-123` as `sku123`.
        parts = _JOINT.split(match[0])
        pieces = [piece for part in parts for piece in _VERSION.split(part)]
        humps = [hump for piece in pieces for hump in _HUMP.split(piece)]
        for word in humps if as_phrase else dict.fromkeys(["".join(parts), *parts, *pieces, *humps]):
            # `IT` and `WHO` are names.
            if (folded := word.casefold()) not in fillers or (len(word) in (2, 3) and word.isupper()):
                yield _stem(folded), False


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def occurrences(text: str) -> list[str]:
    """Stems and, for scripts without spaces, characters and pairs of them, as often as each occurs."""
    return [term for run, unspaced in _runs(text) for term in ([*run, *_pairs(run)] if unspaced else [run])]


def terms(text: str) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(occurrences(text)))


def words(text: str) -> list[str]:
    """Only the smallest terms, in order, so that a phrase is found whether it is written `due date` or `dueDate`."""
    return [word for run, unspaced in _runs(text, as_phrase=True) for word in (run if unspaced else [run])]


def _alone(run: str) -> list[str]:
    """The characters that are words by themselves. 在 is grammar in Chinese, and half of 在庫 in Japanese."""
    parts = _HAN_RUN.findall(run) if _KANA.search(run) else _CHINESE_FILLER.split(run)
    return [*(part for part in parts if len(part) == 1), *_KOREAN_SYLLABLE.findall(run)]


def sought(query: str) -> list[str]:
    """The terms to look for. A single character counts only where it stands alone, so 東京 does not find 北京."""
    found: list[str] = []
    nouns: set[str] = set()
    for run, unspaced in _runs(query):
        if unspaced and len(run) > 1:
            found += [*_pairs(run), *_alone(run)]
            nouns.update(pair for noun in _HIRAGANA_NOUN.findall(run) for pair in _pairs(noun))
        else:
            found.append(run)
    # Beside other terms, the rest of hiragana is mostly grammar.
    return list(dict.fromkeys([term for term in found if term in nouns or not _HIRAGANA.fullmatch(term)] or found))
