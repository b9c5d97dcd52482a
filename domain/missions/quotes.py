"""Whether the words that a model has copied from a request give a tool's parameter a value."""

import re

from pydantic import JsonValue

from ..memory.terms import terms

_PRONOUNS = {"it", "this", "that", "these", "those", "them", "him", "her", "there"}


def gives_a_value(quote: JsonValue, said: str, asked_for: str, *, follows_up: bool) -> bool:
    """Whether a quote has a word that the user `said`, and that does more than point.

    "It" only points, and so does "the order" where `order_id` was `asked_for`. That is enough in a request that
    `follows_up` on earlier turns. One word in common will do, since models seldom copy to the letter.
    """
    if isinstance(quote, bool | list | dict):
        return True
    text = "" if quote is None else str(quote).strip(" .")
    if text.lower() in _PRONOUNS:
        return follows_up
    if text.isdecimal() and text in re.findall(r"\d+", said):
        # As from "65g", which is one term.
        return True
    if not (words := set(terms(text))):
        # A value such as "A" or "on" has no terms.
        return bool(text) and text.lower() in said.lower()
    pointing = set[str]() if follows_up else set(terms(asked_for))
    return not (words - pointing).isdisjoint(terms(said))
