"""Finding the arguments that a model may have made up, with no model.

A call is refused once for such a value. The value is then in the transcript, so an agent that is sure can repeat it.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from pydantic import JsonValue

from ..base import JsonObject, to_json
from ..llm.messages import Message
from ..llm.prompts import ERROR
from ..llm.replies import arguments_or_empty
from ..text import clip

HELD_BACK = "this call was not run, because another call of the same reply was refused. Make it again."

# One word with a digit or an @, as ids, accounts and addresses are.
_IDENTIFIER = re.compile(r"(?=.*\d)[!-~]{1,200}|(?=.*@)\S{1,200}")
_ID_PARAMETER = re.compile(r"(^|_)(id|ID)s?$|[a-z]I[dD]s?$")
_SLUG = re.compile(r"[^\s\-_./:]*[-_./:]\S*")
_SEPARATORS = re.compile(r"[\s\-_.()/\\]")
# Seven digits in a row are more often an account or a telephone number.
_AMOUNT = re.compile(r"-?\d{1,6}|-?\d{1,30}\.\d{1,30}", re.ASCII)
# Not the digits of an id or a date.
_NUMBER_IN_TEXT = re.compile(r"(?<![\w.])(?<!\w-)\d{1,30}(?:[.,]\d{1,30}){0,100}(?!-?\d)", re.ASCII)
# Dates and times are worked out from words such as "tomorrow at three", and no tool could confirm them.
_DATE_OR_TIME = re.compile(r"(19|20)\d\d-\d\d(-\d\d(T\S*)?)?|\d\d?:\d\d\S*")
_UNIT_OF_TIME = re.compile(r"(.*_)?(second|minute|hour|day|week|month|year)s?", re.IGNORECASE)

_MOST_NAMED = 3


def _readings(number: str) -> Iterator[Decimal]:
    """With either mark as the decimal one, as the cells of a row, and each of those also in cents."""
    for spelling in (number.replace(",", ""), number.replace(".", "").replace(",", "."), *number.split(",")):
        if spelling.count(".") < 2:
            yield from (Decimal(spelling), Decimal(spelling) * 100)


def _values(name: str, value: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _values(key, each)
    elif isinstance(value, list):
        for each in value:
            yield from _values(name, each)
    else:
        yield name, value


class _Sources:
    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFKC", text)

    @cached_property
    def _squeezed(self) -> str:
        return _SEPARATORS.sub("", self._text).casefold()

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return {each for number in set(_NUMBER_IN_TEXT.findall(self._text)) for each in _readings(number)}

    def has_identifier(self, value: str) -> bool:
        return _SEPARATORS.sub("", value).casefold() in self._squeezed

    def has_number(self, value: object) -> bool:
        # Nobody writes the 1 of "a ticket". A 0 is often what a model puts where it lacks a number.
        return (number := Decimal(str(value)).copy_abs()) == 1 or number in self._numbers


@dataclass(frozen=True)
class Grounds:
    """What a model was sent, and the names of the tools with which it can look things up."""

    messages: Sequence[Message]
    look_ups: Sequence[str]

    @cached_property
    def _said(self) -> _Sources:
        return _Sources("\n".join(message.text for message in self.messages))

    @cached_property
    def _instructions(self) -> _Sources:
        return _Sources("\n".join(message.text for message in self.messages if message.role == "system"))

    @cached_property
    def _tried(self) -> set[str]:
        calls = (call for message in self.messages for call in message.calls)
        return {to_json(value) for call in calls for _, value in _values("", arguments_or_empty(call.arguments))}

    @cached_property
    def _is_uninformed(self) -> bool:
        """Once a tool has returned, a new number may well be worked out from that."""
        results = (message.text for message in self.messages if message.role == "tool")
        return bool(self.look_ups) and all(text.startswith(ERROR) for text in results)

    def guesses(self, arguments: JsonObject, definition: str) -> list[str]:
        """As `name=value`, the arguments that the messages and their tool's `definition` do not vouch for."""
        if any(message.images for message in self.messages):
            return []
        sources = (_Sources(definition), self._said)
        return [
            f"{clip(name, 80)}={to_json(value)}"
            for name, value in _values("", arguments)
            if self._is_guess(name, value, sources) and to_json(value) not in self._tried
        ]

    def _is_guess(self, name: str, value: JsonValue, sources: Sequence[_Sources]) -> bool:
        if isinstance(value, bool) or value is None:
            return False
        if not isinstance(value, str) or _AMOUNT.fullmatch(value):
            is_checked = self._is_uninformed and not _UNIT_OF_TIME.fullmatch(name)
            return is_checked and not any(source.has_number(value) for source in sources)
        if _IDENTIFIER.fullmatch(value):
            return not (_DATE_OR_TIME.fullmatch(value) or any(source.has_identifier(value) for source in sources))
        if not (_ID_PARAMETER.search(name) and self._is_uninformed):
            return False
        # A request has the name of a thing whether or not that is its id. So it vouches only for one such as `eu-west`.
        vouching = sources if _SLUG.fullmatch(value) else (sources[0], self._instructions)
        return not any(source.has_identifier(value) for source in vouching)

    def refusal(self, guesses: Sequence[str]) -> str:
        # The way out comes last. A small model does what it has read last.
        tools = " or ".join(self.look_ups) if len(self.look_ups) <= _MOST_NAMED else "a tool that looks it up"
        remedy = f"first call {tools}" if tools else "find it out first"
        return (
            f"{', '.join(guesses[:_MOST_NAMED])} looks made up, so nothing was run. "
            f"If the request gives it, repeat the call. If not, {remedy}."
        )
