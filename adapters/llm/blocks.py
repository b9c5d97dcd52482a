"""What Responses and Anthropic's Messages share: a reply is a list of blocks, and some of them are signed.

A reply that calls tools is stored with a record of its blocks, under the wire's own reasoning field:

    {"source": ..., "blocks": [{"signed": {...}}, {"text": 12, "phase": "commentary"}, {"call": true}]}

Text and calls are only marked there, by their place and length. The message has them, with secrets replaced.
"""

import re
from abc import abstractmethod
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import JsonValue

from ...domain.base import JsonObject, digest, storable_json
from ...domain.llm.messages import Message, ToolCall
from ...domain.llm.replies import Reply, as_count, as_object, as_objects, as_text
from ...domain.text import storable
from .decoder import Decoder
from .faults import Refusal
from .markup import joined
from .request import WireRequest

BlockKind = Literal["text", "reasoning", "call"]

# Counted toward a reply's size, so that an endless stream of empty blocks ends too.
_SIZE_OF_A_BLOCK = 100


@dataclass
class ReplyBlock:
    kind: BlockKind
    head: JsonObject = field(default_factory=JsonObject)
    """The block as the server last gave it, without what has streamed since."""
    pieces: list[str] = field(default_factory=list[str])

    @property
    def written(self) -> str:
        return joined(self.pieces)


@dataclass(frozen=True)
class TextBlock:
    text: str
    phase: str = ""


class BlockDecoder(Decoder):
    reasoning_field: ClassVar[str]

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.blocks: dict[Hashable, ReplyBlock] = {}
        self._call_count = 0

    @abstractmethod
    def signed(self, block: ReplyBlock) -> JsonObject | None:
        """A block of reasoning as it goes back, if it can."""

    @property
    def call_count(self) -> int:
        return self._call_count

    def block(self, key: Hashable, kind: BlockKind) -> ReplyBlock:
        """The block of that kind at that place, which begins if it is new."""
        if (key, kind) not in self.blocks:
            self.blocks[key, kind] = ReplyBlock(kind)
            self.size += _SIZE_OF_A_BLOCK
            if kind == "call":
                self._call_count += 1
        return self.blocks[key, kind]

    def write(self, block: ReplyBlock, piece: str) -> None:
        if not piece:
            return
        if block.kind == "call":
            self.count(len(piece))
        else:
            # White space at the start of a reply is dropped, so this shows only between two blocks.
            add = self.add_text if block.kind == "text" else self.add_thinking
            add(piece if block.pieces else f"\n\n{piece}")
        block.pieces.append(piece)

    def arguments_of(self, block: ReplyBlock) -> str:
        return block.written

    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(
            ToolCall(name=storable(as_text(block.head.get("name"))), arguments=self.arguments_of(block))
            for block in self.blocks.values()
            if block.kind == "call"
        )

    def reasoning(self) -> JsonObject:
        entries: list[JsonObject] = []
        for block in self.blocks.values():
            if block.kind == "call":
                entries.append({"call": True})
            elif block.kind == "reasoning" and (signed := self.signed(block)):
                entries.append({"signed": signed})
            elif block.kind == "text" and (length := len(block.written.strip())):
                phase = as_text(block.head.get("phase"))
                entries.append({"text": length, "phase": phase} if phase else {"text": length})
        if not any("signed" in entry or "phase" in entry for entry in entries):
            return {}
        return {self.reasoning_field: {"source": self.source, "blocks": storable_json(entries)}}


class BlockRequest(WireRequest):
    """`reasoning_fields` names the one field that the wire's `BlockDecoder` writes."""

    about_signed: ClassVar[re.Pattern[str]]
    """The words of a refusal of signed reasoning."""
    about_schema: ClassVar[re.Pattern[str]]

    _restarts = False

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        restarts = [index for index, message in enumerate(self.messages) if self._record(message).get("restarts")]
        if restarts:
            self._drop_signed(before=restarts[-1])
        # Servers that copy these APIs may ignore a schema without saying so, and Anthropic's does not take every one.
        self.tell_schema()

    def _record(self, message: Message) -> JsonObject:
        record = as_object(message.reasoning.get(self.reasoning_fields[0]))
        return record if record.get("source") == self.source else {}

    def _drop_signed(self, before: int) -> bool:
        messages = list(self.messages)
        for index, message in enumerate(messages[:before]):
            if entries := as_objects((record := self._record(message)).get("blocks")):
                kept: list[JsonValue] = [entry for entry in entries if "signed" not in entry]
                changed: JsonObject = {self.reasoning_fields[0]: {**record, "blocks": kept}}
                messages[index] = message if kept == entries else message.with_reasoning(changed)
        return self.amend(messages, f"the server refused the signed reasoning of the first {before} messages")

    def drop_reasoning(self, fields: Collection[str]) -> bool:
        dropped = bool(fields) and self._drop_signed(before=len(self.messages))
        self._restarts |= dropped
        return dropped

    def noted(self, reply: Reply) -> Reply:
        """A signature may cover all that was sent before it, so what was left out once must stay out.

        The transcript says so, since the next turn may run on another worker.
        """
        if not (self._restarts and reply.calls):
            return reply
        name = self.reasoning_fields[0]
        record = as_object(reply.reasoning.get(name)) | {"source": self.source, "restarts": True}
        return reply.model_copy(update={"reasoning": {name: record}})

    def mend(self, refusal: Refusal) -> bool:
        if refusal.status not in (400, 404, 422):
            return False
        if self.about_signed.search(refusal.words) and self.drop_reasoning(self.reasoning_fields):
            return True
        if self.schema and self.about_schema.search(refusal.words):
            self.leave_out_schema(sure=True)
            return True
        return False

    def with_own(self, options: JsonObject) -> JsonObject:
        """With the profile's on top. Objects are merged, so that an effort does not take the place of a schema."""
        merged = options | self.own
        for name in options.keys() & self.own.keys():
            if isinstance(ours := options[name], dict) and isinstance(theirs := self.own[name], dict):
                merged[name] = ours | theirs
        return merged

    @cached_property
    def prefix(self) -> str:
        """A hash of the part of the prompt that other conversations may share."""
        told = [message.text for message in self.prompt.messages if message.role == "system"]
        return digest(ascii([self.prompt.tools, self.prompt.schema, told]))[:32]

    @property
    def caches_prefix(self) -> bool:
        """With tools, the next turn reads it. Without, it is only worth a write once it is seen to repeat."""
        return bool(self.prompt.tools) or self._quirks.sent_lately(self.prefix)

    def got_through(self) -> None:
        super().got_through()
        self._quirks.note_sent(self.prefix)

    def blocks_of(self, message: Message) -> list[JsonObject | TextBlock | ToolCall]:
        """An assistant's signed reasoning, text and calls, in the order in which this model wrote them."""
        entries, calls = as_objects(self._record(message).get("blocks")), message.calls
        texts = _split(message.text, [as_count(entry["text"]) for entry in entries if "text" in entry])
        found: list[JsonObject | TextBlock | ToolCall] = []
        for entry in entries:
            if "signed" in entry:
                found.append(as_object(entry["signed"]))
            elif "text" in entry:
                found.append(TextBlock(texts.pop(0), as_text(entry.get("phase"))))
            elif calls:
                found.append(calls.pop(0))
        found += [*map(TextBlock, texts), *calls]
        return [each for each in found if not isinstance(each, TextBlock) or each.text.strip()]


def _split(text: str, lengths: list[int]) -> list[str]:
    """The text of each block. If it has changed since, the first block gets all of it."""
    found: list[str] = []
    rest = text
    for length in lengths:
        piece, rest = rest[:length], rest[length:]
        if len(piece) < length or rest[:1].strip():
            break
        found.append(piece)
        rest = rest.lstrip()
    if found and len(found) == len(lengths) and not rest:
        return found
    return [text, *("" for _ in lengths[1:])]
