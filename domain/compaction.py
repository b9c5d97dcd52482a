"""What an agent is sent of its transcript. The stored transcript is never changed.

Between compactions each request begins with the whole of the one before, which is what lets a provider's
cache hit. So a compaction frees much room at once, and is rare.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from pydantic import JsonValue

from . import reasoning
from .base import Frozen, headline, to_json
from .context import LONGEST_RESULT, Omission, Room, fair_share, preview, tokens

Position = tuple[int, int]

BEFORE_ANY_SLOT = -1000
# Of the room beside the brief, the share that the newest turns keep.
_KEPT = 0.3
_SHORTEST = 80
_SHORTEST_RESULT = 600
_TOKENS_OF_A_CALL = 150
_USER = '{"role":"user",'


@dataclass(frozen=True, slots=True)
class Line:
    """One message of a transcript, as the JSON that the model is sent.

    In a turn, slots below 0 come before the model's reply, 0 is the reply, and 1, 2, ... answer it.
    A reply's `scale` is the provider's count of its prompt's tokens, divided by the estimate. Its `progress` is
    what the turn came to, and that of a call's result is the result which a hand-over brought.
    """

    turn: int
    slot: int
    message: str
    mark: str | None = None
    progress: JsonValue = None
    scale: float | None = None

    @property
    def position(self) -> Position:
        return (self.turn, self.slot)

    @property
    def is_brief(self) -> bool:
        return self.position < (1, 0)


class Compaction(Frozen):
    """What stands in for the lines between the brief and `start`."""

    start: Position = (1, 0)
    summary: str = ""
    """Added to the brief's last message, since some chat templates refuse two user messages in a row."""
    notes: str = ""
    """The part of the summary that tells of the turns, from which the next one is written."""
    shortened: tuple[str, ...] = ()
    """The turn before `start`, with its long texts cut, if even that one turn was too long."""
    ceiling: int | None = None
    """A size that this attempt stays below, because a server refused more without saying what it takes."""
    left_out: tuple[Omission, ...] = ()
    """What the summary itself had no room for."""


def arrange(lines: Sequence[Line], compaction: Compaction) -> list[str]:
    """The messages to send."""
    brief = [line.message for line in lines if line.is_brief]
    if compaction.summary:
        brief[-1] = _extended(brief[-1], compaction.summary)
    return [*brief, *compaction.shortened, *(line.message for line in lines if line.position >= compaction.start)]


def alternating(messages: Sequence[str]) -> list[str]:
    """With user messages that follow each other made into one, which some chat templates insist on."""
    found: list[str] = []
    for message in messages:
        if found and message.startswith(_USER) and found[-1].startswith(_USER):
            found[-1] = _extended(found[-1], json.loads(message)["content"])
        else:
            found.append(message)
    return found


def _extended(message: str, text: str) -> str:
    parsed = json.loads(message)
    return to_json(parsed | {"content": f"{parsed['content']}\n\n{text}"})


def size_of(messages: Sequence[str]) -> int:
    return tokens("".join(messages))


def scaled(room: Room, lines: Sequence[Line]) -> Room:
    """The room in estimated tokens, going by the provider's latest count."""
    scale = next((line.scale for line in reversed(lines) if line.scale), 1)
    return replace(room, tokens=int(room.tokens / scale))


def result_room(room: Room, floor: int, ceiling: int | None = None) -> int:
    """The characters of a tool's result that an agent is given at once, if its brief and tools take `floor`.

    A page must fit beside the brief and a summary even at a token for each character. One that a compaction had
    to cut could only be read again in pages, which would be cut too.
    """
    free = min(replace(room, refused=None).limit(floor), ceiling or room.tokens) - floor - _TOKENS_OF_A_CALL
    return max(_SHORTEST_RESULT, min(LONGEST_RESULT, room.window // 2, free * 5 // 6))


@dataclass(frozen=True)
class Cut:
    start: Position
    shortened: tuple[str, ...] = ()

    @property
    def first_turn(self) -> int:
        """The oldest turn of which anything is still sent."""
        return self.start[0] - bool(self.shortened)


def cut(lines: Sequence[Line], earlier: Compaction, room: int) -> Cut:
    """Where to take the transcript up again, given `room` tokens. A call and its results stay or go together."""
    sent = (line for line in lines if line.position >= earlier.start)
    turns = [list(turn) for _, turn in groupby(sent, key=lambda line: line.turn)]
    if not turns:
        return Cut(earlier.start)
    newest = [line for line in turns[-1] if line.slot >= 0]
    if size_of([line.message for line in newest]) > room:
        return Cut((newest[0].turn + 1, BEFORE_ANY_SLOT), _shortened(newest, room * 2 // 3))
    first, size = turns[-1], size_of([line.message for line in turns[-1]])
    for turn in reversed(turns[:-1]):
        if (size := size + size_of([line.message for line in turn])) > room * _KEPT:
            break
        first = turn
    return Cut((first[0].turn, 0))


def _shortened(turn: Sequence[Line], room: int) -> tuple[str, ...]:
    """Nothing, if the turn has so many calls that no cut will do."""
    messages: list[dict[str, Any]] = [json.loads(line.message) for line in turn]
    plain = reasoning.without(turn[0].message, frozenset(reasoning.FIELDS))
    if tokens(turn[0].message) - tokens(plain) > room // 2:
        # Reasoning may be signed, so it goes back whole or not at all.
        messages[0] = json.loads(plain)
    sizes = [len(message["content"] or "") for message in messages]
    sizes += [len(call["function"]["arguments"]) for call in messages[0].get("tool_calls", ())]
    characters = room * 4
    while True:
        limit = max(_SHORTEST, fair_share(sizes, characters))
        found = tuple(to_json(_clipped(message, limit, turn_artifact(turn[0].turn))) for message in messages)
        if size_of(found) <= room:
            return found
        if limit == _SHORTEST:
            return ()
        characters = min(characters, sum(sizes)) * 3 // 4


def _clipped(message: dict[str, Any], limit: int, artifact: str) -> dict[str, Any]:
    clipped = message | {"content": preview(message["content"] or "", limit, artifact)}
    if calls := message.get("tool_calls"):
        clipped["tool_calls"] = [
            call | {"function": call["function"] | {"arguments": to_json({"left_out": preview(text, limit, artifact)})}}
            if len(text := call["function"]["arguments"]) > limit
            else call
            for call in calls
        ]
    return clipped


def turn_artifact(turn: int) -> str:
    """The name under which an agent reads one of its own turns again."""
    return f"turns/{turn}"


def recount(lines: Sequence[Line], longest: int | None = None) -> str:
    """Lines as plain text: whole, or with at most `longest` characters of each thing in them."""
    told: list[str] = []
    for line in lines:
        message: dict[str, Any] = json.loads(line.message)
        said = [f"{message['role']}: {message['content']}"] if message["content"] else []
        said += [
            f"call: {call['function']['name']} {call['function']['arguments']}"
            for call in message.get("tool_calls", ())
        ]
        told += [f"[{line.turn}] {headline(text, longest) if longest else text}" for text in said]
    return "\n".join(told)
