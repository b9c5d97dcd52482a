"""A conversation in a prompt: chat turns for an agent, and one quoted section for a stage or an executor."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count, groupby
from typing import Self

from ..base import to_json
from ..text import abridge
from .earlier_turns import WHOLE_CONVERSATION, EarlierCall, EarlierTurn, EarlierTurns
from .fitting import Part
from .messages import Message, TextPart, ToolCall
from .prompts import data, joined, section
from .tokens import unquoted
from .tool_definitions import earlier_call_id

_NAME = "the conversation's earlier turns"
_SHORTEST_TURN = 200
# What a call's result or arguments are cut to, before any turn is left out.
_SHORT_CALL = 500
_LEFT_OUT = "[Parts of this conversation are left out here.]"
_READ_ON = f'{_LEFT_OUT[:-1]} To see all of it, call read_artifact with the name "{WHOLE_CONVERSATION}".]'


class ChatTurns(str):
    """Messages that can stand in a `Part`. The text only serves to measure them."""

    messages: Sequence[Message]

    def __new__(cls, messages: Sequence[Message]) -> Self:
        turns = super().__new__(cls, unquoted("".join(message.dump() for message in messages)))
        turns.messages = messages
        return turns


def as_chat(earlier: EarlierTurns, offered: Mapping[str, str], *, readable: bool) -> Part:
    """Its text is `ChatTurns`. `offered` has the name under which each of the agent's tools is sent."""
    return _part(earlier, lambda shown: ChatTurns(_messages(shown, offered, _READ_ON if readable else _LEFT_OUT)))


def as_section(earlier: EarlierTurns) -> Part:
    """The user's words stand as they are, like the request. What models and tools wrote is data."""

    def text(shown: EarlierTurns) -> str:
        said = [_LEFT_OUT] if shown.is_partial and shown.turns else []
        for turn in shown.turns:
            if turn.role == "user":
                said.append(f"User: {_users_words(turn)}")
            else:
                said.append(joined(_quoted(turn.calls), data("answer", turn.text) if turn.text else ""))
        return section("Earlier in this conversation", joined(*said))

    return _part(earlier.within(sum(turn.size for turn in earlier.turns), _SHORT_CALL), text)


def _part(earlier: EarlierTurns, show: Callable[[EarlierTurns], str]) -> Part:
    whole, size = show(earlier), sum(turn.size for turn in earlier.turns)
    return Part(_NAME, whole, lambda characters: show(_newest(earlier, size * characters // len(whole))), priority=1)


def _newest(earlier: EarlierTurns, room: int) -> EarlierTurns:
    """Long calls are cut first, and then the oldest turns go."""
    kept: list[EarlierTurn] = []
    for whole in reversed(earlier.turns):
        if room < _SHORTEST_TURN:
            break
        turn = whole.within(len(whole.text), _SHORT_CALL)
        if turn.size > room:
            # An answer leaves room for the request that it answers.
            turn = _cut(turn, room * 2 // 3 if turn.role == "assistant" else room)
        kept.append(turn)
        room -= turn.size
    return EarlierTurns(turns=tuple(reversed(kept)), is_partial=True)


def _cut(turn: EarlierTurn, room: int) -> EarlierTurn:
    text = abridge(turn.text, room // 2 if turn.calls else room)
    calls: list[EarlierCall] = []
    room -= len(text)
    for call in reversed(turn.calls):
        if (room := room - call.size) < 0:
            break
        calls.insert(0, call)
    return turn.model_copy(update={"text": text, "calls": tuple(calls)})


def _messages(earlier: EarlierTurns, offered: Mapping[str, str], note: str) -> list[Message]:
    """The user speaks first, the roles alternate, and a text follows the last result, as the strictest servers ask."""
    messages: list[Message] = []
    numbers = count(1)
    asked = note if earlier.is_partial and earlier.turns else ""
    for role, run in groupby(earlier.turns, key=lambda turn: turn.role):
        turns = list(run)
        if role == "user":
            asked = joined(asked, *map(_users_words, turns))
            continue
        calls = [call for turn in turns for call in turn.calls]
        # A model that sees a call to a tool that it lacks tries that tool. In its own words, it would copy the form.
        others = _quoted([call for call in calls if call.tool not in offered])
        asked = joined(asked, section("Tool calls that were made for this", others))
        messages.append(Message.of("user", asked or "[The conversation begins.]"))
        for call in calls:
            if call.tool in offered:
                made = ToolCall(id=earlier_call_id(next(numbers)), name=offered[call.tool], arguments=call.arguments)
                messages += [Message("assistant", (TextPart(""), made)), Message.result(made.id, call.result)]
        messages.append(Message.of("assistant", joined(*(turn.text for turn in turns)) or "(nothing)"))
        asked = ""
    return [*messages, Message.of("user", asked)] if asked else messages


def _users_words(turn: EarlierTurn) -> str:
    day = f"[Sent on {turn.day}] " if turn.day else ""
    return joined(day + turn.text, f"[Attached: {to_json([*turn.files])}]" if turn.files else "")


def _quoted(calls: Sequence[EarlierCall]) -> str:
    return data("calls", [call.model_dump() for call in calls]) if calls else ""
