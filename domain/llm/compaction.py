"""Compaction: choosing which part of a long transcript is sent. The stored transcript is never changed.

Between compactions each request begins with the whole of the one before, which is what lets a provider's
cache hit. So a compaction frees much room at once, and is rare.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from pydantic import JsonValue

from ..base import Frozen, to_json
from ..text import headline
from .fitting import LONGEST_RESULT, Omission, Room, fair_share, preview
from .messages import Message, TextPart, ToolCall, size_of
from .tokens import PROSE_CHARACTERS_PER_TOKEN

Position = tuple[int, int]

BEFORE_ANY_SLOT = -1000
# Of the room beside the brief, the share that the newest turns keep.
_KEPT = 0.3
_SHORTEST = 80
_SHORTEST_RESULT = 600
_TOKENS_OF_A_CALL = 150
_NO_ROOM = "it was removed to make room. Fetch it again if you need it"


@dataclass(frozen=True, slots=True)
class Line:
    """One message of a transcript.

    In a turn, slots below 0 come before the model's reply, 0 is the reply, and 1, 2, ... answer it.
    A reply's `scale` is the provider's count of its prompt's tokens, divided by the estimate. Its `progress` is
    what the turn came to, and that of a call's result is the result which a hand-over brought.
    """

    turn: int
    slot: int
    message: Message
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
    """The turn before `start`, with its long texts cut, if even that one turn was too long. Each message as stored."""
    images_from: int = 0
    """Words stand in for the images of the turns before this one."""
    ceiling: int | None = None
    """A size that this attempt stays below, because a server refused more without saying what it takes."""
    left_out: tuple[Omission, ...] = ()
    """What the summary itself had no room for."""


def arrange(lines: Sequence[Line], compaction: Compaction) -> list[Message]:
    """The messages to send."""
    brief = [line.message for line in lines if line.is_brief]
    if compaction.summary:
        brief[-1] = brief[-1].followed_by(TextPart(compaction.summary))
    later = [*shortened_lines(compaction), *(line for line in lines if line.position >= compaction.start)]
    return [*brief, *(line.message for line in without_images_before(later, compaction.images_from))]


def shortened_lines(compaction: Compaction) -> list[Line]:
    return [Line(compaction.start[0] - 1, slot, Message.load(each)) for slot, each in enumerate(compaction.shortened)]


def without_images_before(lines: Sequence[Line], turn: int) -> list[Line]:
    return [
        replace(line, message=line.message.without_images(_NO_ROOM))
        if line.turn < turn and line.message.images
        else line
        for line in lines
    ]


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
    messages = _with_images_within([line.message for line in turn], room * 2 // 3)
    plain = messages[0].without_reasoning()
    if messages[0].tokens - plain.tokens > room // 2:
        # Reasoning may be signed, so it goes back whole or not at all.
        messages[0] = plain
    sizes = [len(message.text) for message in messages] + [len(call.arguments) for call in messages[0].calls]
    characters = room * PROSE_CHARACTERS_PER_TOKEN
    while True:
        limit = max(_SHORTEST, fair_share(sizes, characters))
        found = [_clipped(message, limit, turn_artifact(turn[0].turn)) for message in messages]
        if size_of(found) <= room:
            return tuple(message.dump() for message in found)
        if limit == _SHORTEST:
            return ()
        characters = min(characters, sum(sizes)) * 3 // 4


def _with_images_within(messages: Sequence[Message], room: int) -> list[Message]:
    """The first images that fit, and words in place of the others."""
    found: list[Message] = []
    for message in messages:
        keep = 0
        for image in message.images:
            room -= image.tokens
            keep += room >= 0
        found.append(message.without_images("the window has no room for it beside the rest of this turn", keep))
    return found


def _clipped(message: Message, limit: int, artifact: str) -> Message:
    def clipped(call: ToolCall) -> ToolCall:
        if len(call.arguments) <= limit:
            return call
        return call.model_copy(update={"arguments": to_json({"left_out": preview(call.arguments, limit, artifact)})})

    return message.with_text(preview(message.text, limit, artifact)).with_calls([*map(clipped, message.calls)])


def turn_artifact(turn: int) -> str:
    """The name under which an agent reads one of its own turns again."""
    return f"turns/{turn}"


def recount(lines: Sequence[Line], longest: int | None = None) -> str:
    """Lines as plain text: whole, or with at most `longest` characters of each thing in them."""
    told: list[str] = []
    for line in lines:
        message = line.message
        said = [f"{message.role}: {message.text}"] if message.text else []
        said += [f"call: {call.name} {call.arguments}" for call in message.calls]
        told += [f"[{line.turn}] {headline(text, longest) if longest else text}" for text in said]
    return "\n".join(told)
