"""Finding an App's vague terms in a request, asking about each, and matching the reply to an option."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from ..base import Text
from ..lenient import Lenient

MAX_OPTIONS = 20


def _commas(value: object) -> object:
    """`a, b` is a list, and `1,000` is not."""
    if not isinstance(value, str):
        return value
    return [part for part in re.split(r"[\uff0c、\n]|(?<!\d),|,(?!\d{3}\b)", value) if part.strip()]


Phrase = Annotated[Text, Field(min_length=1)]
Phrases = Annotated[tuple[Phrase, ...], BeforeValidator(_commas)]


def _fold(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split()


def _key(text: str) -> str:
    return " ".join(_fold(text))


class Option(Lenient):
    """One thing that a vague term may mean."""

    model_config = ConfigDict(extra="forbid")

    label: Phrase
    meaning: Text = ""
    aliases: Phrases = ()

    @property
    def phrases(self) -> list[str]:
        return [_key(phrase) for phrase in (self.label, *self.aliases)]


def _labelled(value: object) -> object:
    return {"label": value} if isinstance(value, str | int | float) else value


class Term(Lenient):
    """A word that requests use loosely, and what it may mean."""

    model_config = ConfigDict(extra="forbid")

    term: Phrase
    aliases: Phrases = ()
    question: Text = ""
    options: Annotated[tuple[Annotated[Option, BeforeValidator(_labelled)], ...], BeforeValidator(_commas)]

    @model_validator(mode="after")
    def _offers_a_choice(self) -> Self:
        if not 2 <= len(self.options) <= MAX_OPTIONS:
            raise ValueError(f"{self.term!r} needs 2 to {MAX_OPTIONS} options, and has {len(self.options)}")
        if len({_key(label) for label in self.labels}) < len(self.options):
            raise ValueError(f"two options of {self.term!r} have the same label: give each its own")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(option.label for option in self.options)

    @property
    def phrases(self) -> list[str]:
        return [_key(phrase) for phrase in (self.term, *self.aliases)]


# Two letters of a script that puts spaces around its words: not Thai, Lao, Burmese, Khmer, kana, Han or Hangul.
_JOINED = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]{2}"


def _stands_at(text: str, phrase: str, start: int) -> bool:
    edges = (edge for edge in (start, start + len(phrase)) if edge)
    whole = not any(re.match(_JOINED, text[edge - 1 : edge + 1]) for edge in edges)
    return start >= 0 and whole and text.startswith(phrase, start)


def _occurs(text: str, phrase: str, longer: Sequence[str] = ()) -> bool:
    # The pattern only skips the commonest misses. Its literal comes first, for only then does `re` scan quickly.
    literal = re.escape(phrase)
    before = f"(?<![a-z0-9]{literal})" if re.match("[a-z0-9]", phrase) else ""
    after = "(?![a-z0-9])" if re.match("[a-z0-9]", phrase[-1:]) else ""
    return any(
        _stands_at(text, phrase, found.start())
        and not any(_stands_at(text, other, found.start() - other.index(phrase)) for other in longer)
        for found in re.finditer(literal + before + after, text)
    )


class _Request:
    def __init__(self, text: str) -> None:
        words = _fold(text)
        self.text = " ".join(words)
        # Most phrases are ruled out by these, which are far shorter than a long text.
        self.words = " ".join(dict.fromkeys(words))
        self.letters = {" ", *self.words}

    def uses(self, phrase: str, others: Iterable[str]) -> bool:
        """Whether the phrase occurs as whole words, and not just as a part of one of the `others`."""
        return (
            self.letters.issuperset(phrase)
            and all(_occurs(self.words, word) for word in phrase.split())
            and _occurs(self.text, phrase, [other for other in others if phrase in other and phrase != other])
        )


def vague_terms(terms: Sequence[Term], text: str) -> list[Term]:
    """The terms that `text` uses without naming one of their options, in the vocabulary's order."""
    if not terms:
        return []
    request, phrases = _Request(text), [phrase for term in terms for phrase in term.phrases]
    return [
        term
        for term in terms
        if any(request.uses(phrase, phrases) for phrase in term.phrases)
        and not any(request.uses(phrase, term.phrases) for option in term.options for phrase in option.phrases)
    ]


def _described(option: Option) -> str:
    return f"{option.label} ({option.meaning})" if option.meaning else option.label


def question_for(term: Term) -> str:
    lines = (f"{number}. {_described(option)}" for number, option in enumerate(term.options, 1))
    return "\n".join([term.question or f'What do you mean by "{term.term}"?', *lines])


_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_HAN = "一 二 三 四 五 六 七 八 九 十 十一 十二 十三 十四 十五 十六 十七 十八 十九 二十"
_NUMBERS = {word: n for words in (_CARDINALS, _ORDINALS, _HAN, "最初") for n, word in enumerate(words.split(), 1)}
_LAST = ("last", "最后", "最後")
_DIGITS = r"\d{1,3}"
_NUMERAL = rf"({_DIGITS}|[一二三四五六七八九十]{{1,2}})"
_POSITIONS = [
    rf"(?:(?:option|choice|number|no\.) ?)?#? ?({_DIGITS}|{'|'.join(_CARDINALS.split())})",
    rf"(?:the )?(?:({_DIGITS})(?:st|nd|rd|th)|(last|{'|'.join(_ORDINALS.split())}))(?: (?:one|option|choice))?",
    rf"(?:选项|選項|選択肢)? ?{_NUMERAL}",
    rf"第 ?{_NUMERAL} ?[个個项項种種条條]?(?:选项|選項)?",
    rf"{_NUMERAL} ?(?:番目?|つ目|個目|号|號)(?:の(?:もの|選択肢)?)?",
    r"(最后|最後|最初)(?:一[个個项項种種]|の(?:もの|選択肢)?)?",
]
_OPENING = (
    r"^(?:please,? |i mean |i meant |(?:i'll |let's )?(?:take|go with|pick|choose) |我?[选選][择擇]?(?![项項択]) ?)"
)
_CLOSING = r"(?:,? (?:please|thanks)|吧|です|で(?:お願いします)?)$"


def _bare(text: str) -> str:
    return text.lstrip("\"'“\u2018「([*` ").rstrip("\"'”」)]*`.,!。、 ")


def _position(said: str, count: int) -> int | None:
    for pattern in _POSITIONS:
        if match := re.fullmatch(pattern, said):
            word = match[match.lastindex or 0]
            number = count if word in _LAST else int(word) if word.isdecimal() else _NUMBERS.get(word, 0)
            return number - 1 if 1 <= number <= count else None
    return None


def resolve(options: Sequence[Option | str], answer: str) -> int | None:
    """The index, from 0, of the one option that the whole answer names. A label or alias wins over a position."""
    names = [[_key(each)] if isinstance(each, str) else [*each.phrases, _key(_described(each))] for each in options]
    typed = _key(answer)
    said = _bare(re.sub(_CLOSING, "", re.sub(_OPENING, "", _bare(typed))))
    labels = [phrases[:1] for phrases in names]
    loose = [[_bare(phrase) for phrase in phrases] for phrases in names]
    for form, known in ((typed, labels), (_bare(typed), loose), (said, loose), (said.removeprefix("the "), loose)):
        if form and (named := [index for index, phrases in enumerate(known) if form in phrases]):
            return named[0] if len(named) == 1 else None
    # A line copied from the question counts if its number and its words agree.
    if line := re.fullmatch(rf"({_DIGITS})[.):] (.+)", said):
        index = _position(line[1], len(options))
        return index if index is not None and line[2] in loose[index] else None
    return _position(said, len(options))


def meaning_of(term: Term, answer: str) -> str:
    """The chosen option's label and meaning, or the answer as it was typed."""
    index = resolve(term.options, answer)
    return answer.strip() if index is None else _described(term.options[index])
