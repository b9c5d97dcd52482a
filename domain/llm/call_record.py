"""The record of a model call: enough to give back exactly what was sent, without storing a transcript twice."""

from collections.abc import Sequence
from datetime import datetime

from ..base import Frozen, JsonObject, Ref
from ..missions.view import Usage
from .compaction import Compaction
from .fitting import Omission, overflow_names_in
from .messages import Message


class PromptRecord(Frozen):
    """The messages were the attempt's transcript before `until`, as `compaction` arranges it, then `messages`.

    A conversation that has no transcript goes on in `rounds`, each of which begins with a reply of the model. Its later
    calls share those documents.
    """

    until: tuple[int, int] | None = None
    compaction: Ref | None = None
    messages: Ref | None = None
    rounds: tuple[Ref, ...] = ()
    tools: Ref | None = None
    window: int
    tokens: int
    left_out: tuple[Omission, ...] = ()
    api: str = "chat"


class ModelCall(Frozen):
    """One call to a model. `number` is the `call` of its events, and `error` is why its last try failed."""

    number: int
    operation: str
    task: str | None = None
    attempt: int | None = None
    profile: str
    model: str
    tries: int
    time: datetime
    usage: Usage
    error: str | None = None


class ModelCallDetails(ModelCall):
    """A call with the `request` that was sent, as JSON, and what was `left_out` of it.

    Whichever `api` carried it, its messages and tools are shown in the form of chat completions.
    `estimated_tokens` is the size that the prompt was taken to have, when it was fitted into `window`.
    """

    api: str = "chat"
    request: JsonObject
    left_out: tuple[Omission, ...]
    window: int
    estimated_tokens: int
    reply: JsonObject | None = None


def omissions(messages: Sequence[Message], compaction: Compaction) -> list[Omission]:
    """What a transcript shows by itself to be missing."""
    found: list[Omission] = []
    if last := compaction.start[0] - 1 - bool(compaction.shortened):
        why = "compacted into the summary at the end of the brief, to stay within the window"
        found.append(Omission(part=f"turns 1 to {last}" if last > 1 else "turn 1", reason=why))
    if compaction.shortened:
        why = "its long texts were cut, and long reasoning left out, because the turn alone was too long for the window"
        found.append(Omission(part=f"turn {last + 1}", reason=why))
    if compaction.images_from:
        why = "words stand in for them, to stay within the window"
        found.append(Omission(part=f"the pictures before turn {compaction.images_from}", reason=why))
    names = dict.fromkeys(name for message in messages for name in overflow_names_in(message.text))
    why = "too long to send whole, so the agent got its two ends and can page through this artifact"
    return found + [Omission(part=name, reason=why) for name in names]
