"""Telling from a server's token count that it silently dropped a part of the prompt."""

import re
from collections.abc import Iterable, Sequence

from ...domain.llm.messages import Message
from ...domain.llm.tokens import DENSE_JSON_CHARACTERS_PER_TOKEN, JSON_CHARACTERS_PER_TOKEN, PROSE_CHARACTERS_PER_TOKEN

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Tokenizers split at spaces and punctuation, so each word is a token at least, however well the text compresses.
_WORD = re.compile(rf"[{_UNSPACED}]{{1,4}}|[^\x00-/:-@\[-`{{-\xbf\u2000-\u303f{_UNSPACED}]+")
_MARGIN = 0.8
# A prompt below this fits any window.
_SMALLEST = 1_500


def fewest_tokens(message: Message) -> int:
    """Only the text counts: a chat template may rightly leave out reasoning, calls and tools."""
    return min(len(_WORD.findall(message.text)), len(message.text) // PROSE_CHARACTERS_PER_TOKEN)


def _most_characters(messages: Sequence[Message]) -> int:
    return sum(len(message.dump()) for message in messages)


def dropped(messages: Sequence[Message], counted: int, cached_up_to: Iterable[int], window: int) -> int | None:
    """The fewest tokens that the prompt can have, if the server counted clearly fewer.

    Some servers count only what they had not cached. `cached_up_to` are the numbers of leading messages that may
    have been, besides those that the last assistant message answered. `window` is the one that the server
    reported, or 0.
    """
    if counted >= _MARGIN * sum(len(message.text) for message in messages) / PROSE_CHARACTERS_PER_TOKEN:
        return None
    fewest = [fewest_tokens(message) for message in messages]
    if sum(fewest) < _SMALLEST or counted >= _MARGIN * sum(fewest):
        return None
    # A dropped start counts the same as a cached one, so a prompt that may not have fitted gets no such credit.
    if window and _most_characters(messages) / JSON_CHARACTERS_PER_TOKEN > window:
        return sum(fewest)
    answered = [n for n, message in enumerate(messages) if message.role == "assistant"]
    for start in (*cached_up_to, *answered[-1:]):
        # The server has the assistant's own words in its cache too, unless the template changed them.
        least = _MARGIN * sum(fewest[start + (start in answered) :])
        if least <= counted <= _most_characters(messages[start:]) / DENSE_JSON_CHARACTERS_PER_TOKEN + 16:
            return None
    return sum(fewest)
