"""The models of questions and answers, the App's oversight settings, and the parsing of an answer."""

import json
import re
from datetime import datetime
from typing import Self, cast

from pydantic import ConfigDict, Field, JsonValue, model_validator

from ..base import Frozen, JsonObject, Ref, digest, storable_json, to_json
from ..errors import InvalidInput
from ..numbers import number_or_digits
from ..text import clip, storable
from .kinds import KINDS, InteractionKind, KindSpec

_CHOICE = re.compile(r"(not[-_ ]happened|\w+)[.!]?(?:\s*([:,])\s*(.*))?", re.IGNORECASE | re.DOTALL)


class Answer(Frozen):
    choice: str | None = None
    text: str = ""
    arguments: JsonObject | None = None


def parse_answer(kind: InteractionKind, given: JsonValue, *, is_default: bool = False) -> Answer:
    """Read text or edited arguments, for a kind that takes them, or else `option` or `option: note`.

    The default of an expiry is an author's, and any words after its option are a remark.
    """
    text = storable(given).strip() if isinstance(given, str) else to_json(storable_json(given))
    spec = KINDS[kind]
    if spec.takes_text:
        if given is None or not text:
            raise InvalidInput("the answer is empty: give some text")
        return Answer(text=text)
    if spec.takes_arguments and text.startswith("{"):
        try:
            return Answer(
                choice=spec.approving,
                arguments=cast(JsonObject, storable_json(json.loads(text, parse_float=number_or_digits))),
            )
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"the edited arguments are not a JSON object: {error}") from error
    match = _CHOICE.fullmatch(text)
    choice = re.sub("[_ ]", "-", match[1].lower()) if match else None
    if match and (option := spec.option(choice)):
        note = match[3] or ""
        # After a comma, a sentence goes on and may take its first word back. That is harmless only in a refusal.
        is_note = option.takes_note and (match[2] == ":" or option.declines)
        if not note or is_note or is_default:
            return Answer(choice=choice, text=note)
    raise InvalidInput(f"{clip(text, 60)!r} does not answer this Interaction: {_valid_answers(spec)}")


def _valid_answers(spec: KindSpec) -> str:
    noted = "".join(f", or '{option.word}: NOTE'" for option in spec.options if option.takes_note)
    edit = ". To change the call, answer with the edited arguments as a JSON object" if spec.takes_arguments else ""
    return f"answer {' or '.join(spec.words)} with no other words{noted}{edit}"


class Expiry(Frozen):
    """How long an Interaction stays open, and the answer that it then takes."""

    model_config = ConfigDict(extra="forbid")

    seconds: float = Field(gt=0, le=10 * 365 * 86400, description="Time until it expires.")
    default: str = Field(description="The answer that it then takes.")


class Oversight(Frozen):
    """How people oversee an App's Missions."""

    model_config = ConfigDict(extra="forbid")

    approve_plans: bool = Field(default=False, description="Each plan version waits for approval.")
    questions: bool = Field(default=True, description="The router and the agents may ask questions.")
    answerers: dict[InteractionKind, list[str]] = Field(
        default={}, description="Who may answer each kind of Interaction. Anyone, for a kind left out."
    )
    expiry: dict[InteractionKind, Expiry] = Field(
        default={}, description="When each kind of Interaction expires. Never, for a kind left out."
    )

    @model_validator(mode="after")
    def _defaults_are_safe_answers(self) -> Self:
        for kind, expiry in self.expiry.items():
            answer = parse_answer(kind, expiry.default, is_default=True)
            if option := KINDS[kind].option(answer.choice):
                if option.unsafe_default:
                    raise ValueError(option.unsafe_default)
                if option.unsafe_default_note and answer.text:
                    raise ValueError(option.unsafe_default_note)
        return self


class Question(Frozen):
    """The stored text of an Interaction."""

    prompt: str
    tool: str | None = None
    arguments: JsonObject | None = None
    options: tuple[str, ...] = ()
    """For a question, some answers to choose from. Any other text will do too."""
    why: str | None = None
    """For one about a call, what its prompt says besides the call."""
    earlier: tuple[int, ...] = ()
    """For an approval, the latest of the effects that the call may repeat."""


class Approval(Frozen):
    """Who decided on a call. `edited` says that they gave its arguments, and `expired` that nobody answered."""

    interaction: str
    approved: bool
    by: str | None = None
    time: datetime | None = None
    edited: bool = False
    expired: bool = False


class Ask(Frozen):
    """An Interaction as workflows know it. One without a Task holds the whole Mission."""

    id: str
    kind: InteractionKind
    headline: str
    question: Ref | None = None
    task: str | None = None
    revises_goal: bool = False
    """Its answer stands in for a revision of the goal, whose text a restore has lost."""

    @property
    def stops_trial(self) -> bool:
        return self.id == stop_id(self.task)


def interaction_id(kind: InteractionKind, *binding: object) -> str:
    """An id short enough to type, and bound to the one thing that is asked."""
    return f"{kind.split('_')[0]}-{digest(to_json(binding))[:10]}"


def term_id(term: str) -> str:
    return interaction_id("question", "term", term)


def stop_id(task: str | None) -> str:
    return interaction_id("question", "stop", task)


def budget_id(grants: int) -> str:
    return f"budget-{grants + 1}"


def credit_id(top_ups: int) -> str:
    return f"credit-{top_ups + 1}"


def is_outdated(ask: Ask, grants: int, top_ups: int) -> bool:
    """Parallel Tasks share a request for budget or credit, so one may bring a request that was answered since."""
    spec = KINDS[ask.kind]
    if spec.word_for("grant_budget"):
        return ask.id != budget_id(grants)
    if spec.word_for("top_up"):
        return ask.id != credit_id(top_ups)
    return False
