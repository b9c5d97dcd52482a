"""Building one reply from the events of a message, or from a whole one."""

from typing import Any

from ....domain.base import JsonObject
from ....domain.llm.replies import as_count, as_object, as_objects, as_text
from ..blocks import BlockDecoder, BlockKind, ReplyBlock
from ..decoder import FILTERED, as_json
from ..faults import Refusal

_KIND_OF_BLOCK: dict[str, BlockKind] = {
    "text": "text",
    "thinking": "reasoning",
    "redacted_thinking": "reasoning",
    "tool_use": "call",
}
_FIELD_OF_KIND: dict[BlockKind, str] = {"text": "text", "reasoning": "thinking", "call": "partial_json"}
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": FILTERED,
}
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicDecoder(BlockDecoder):
    reasoning_field = "anthropic_content"

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._open: dict[int, ReplyBlock | None] = {}
        """None for a block that is not for Perdure, such as the call of a tool that the server runs itself."""
        self._input: dict[str, int] = {}

    def add(self, event: JsonObject) -> None:
        name, index = as_text(event.get("type")), as_count(event.get("index"))
        # llama.cpp sends the error itself, without the event around it.
        if name.endswith("error") or event.get("error"):
            raise Refusal(0, event)
        if name == "message_start":
            self._count_input(as_object(as_object(event.get("message")).get("usage")))
        elif name == "content_block_start":
            self._start(index, as_object(event.get("content_block")))
        elif name == "content_block_delta" and (block := self._open.get(index)):
            delta = as_object(event.get("delta"))
            self.write(block, as_text(delta.get(_FIELD_OF_KIND[block.kind])))
            if signature := as_text(delta.get("signature")):
                block.head["signature"] = as_text(block.head.get("signature")) + signature
                self.size += len(signature)
        elif name == "message_delta":
            self._end(as_object(event.get("delta")), as_object(event.get("usage")))
        elif name == "message" or "stop_reason" in event:
            self.is_whole = True
            for index, head in enumerate(as_objects(event.get("content"))):
                self._start(index, head)
            self._end(event, as_object(event.get("usage")))

    def _start(self, index: int, head: JsonObject) -> None:
        kind = _KIND_OF_BLOCK.get(as_text(head.get("type")))
        self._open[index] = block = self.block(index, kind) if kind and not self.is_full else None
        if block and not block.head:
            block.head = dict(head)
            self.size += len(as_text(head.get("data")))
            self.write(block, as_text(head.get(_FIELD_OF_KIND[block.kind])))

    def _end(self, ending: JsonObject, usage: JsonObject) -> None:
        self._count_input(usage)
        self.output_tokens = as_count(usage.get("output_tokens")) or self.output_tokens
        reason = as_text(ending.get("stop_reason"))
        if reason == "schema_enforcement_failed":
            raise Refusal(500, "the reply does not fit the schema that the server was to enforce")
        if reason == "refusal":
            self.add_refusal(as_text(as_object(ending.get("stop_details")).get("explanation")))
        self.finish_reason = _FINISH_REASONS.get(reason, reason) or self.finish_reason

    def _count_input(self, usage: JsonObject) -> None:
        """The counts are totals so far, and `input_tokens` is only the part that did not touch the cache."""
        for name in _INPUT:
            if usage.get(name) is not None:
                self._input[name] = as_count(usage[name]) or self._input.get(name, 0)
        self.input_tokens = sum(self._input.values())
        self.cached_tokens = self._input.get("cache_read_input_tokens")
        self.cache_write_tokens = self._input.get("cache_creation_input_tokens", 0)

    def arguments_of(self, block: ReplyBlock) -> str:
        return block.written or as_json(block.head.get("input"))

    def signed(self, block: ReplyBlock) -> JsonObject | None:
        head = block.head
        if head.get("type") == "redacted_thinking":
            return {"type": "redacted_thinking", "data": head.get("data")}
        # Open models sign nothing, and still want their thinking back.
        return {"type": "thinking", "thinking": block.written, "signature": as_text(head.get("signature"))}
