"""Building one reply from the events of a response, or from a whole one."""

import re
from collections.abc import Hashable

from ....domain.base import JsonObject
from ....domain.llm.replies import as_count, as_object, as_objects, as_text
from ..blocks import BlockDecoder, BlockKind, ReplyBlock
from ..decoder import FILTERED, as_json
from ..faults import Refusal

_KIND_OF_ITEM: dict[str, BlockKind] = {"message": "text", "reasoning": "reasoning", "function_call": "call"}
_KIND_OF_DELTA: dict[str, BlockKind] = {
    "response.output_text.delta": "text",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "call",
}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
# An error in a stream has no status, and these codes would pass for the server's own fault.
_FAULT_OF_THE_REQUEST = re.compile(r"invalid|image|policy|mismatch")


class ResponsesDecoder(BlockDecoder):
    reasoning_field = "responses_output"

    def add(self, event: JsonObject) -> None:
        name = as_text(event.get("type"))
        if name in _ENDINGS:
            self._end(as_object(event.get("response")), name.removeprefix("response."))
        elif "output" in event:
            self._end(event, as_text(event.get("status")) or "completed")
        elif name == "error" or event.get("error"):
            raise _refusal(as_object(event.get("error")) or event)
        elif name == "response.refusal.delta":
            self.add_refusal(as_text(event.get("delta")))
        elif kind := _KIND_OF_DELTA.get(name):
            self.write(self.block(_place(event), kind), as_text(event.get("delta")))
        elif name == "response.reasoning_summary_part.added" and event.get("summary_index"):
            self.write(self.block(_place(event), "reasoning"), "\n\n")
        elif name in ("response.output_item.added", "response.output_item.done"):
            item = as_object(event.get("item"))
            if kind := _KIND_OF_ITEM.get(as_text(item.get("type"))):
                self._take(self.block(_place(event), kind), item, is_done=name.endswith("done"))

    def _take(self, block: ReplyBlock, item: JsonObject, *, is_done: bool) -> None:
        if item.get("phase") == "final_answer" and not block.pieces:
            self._set_commentary_aside()
        if not is_done:
            # What is encrypted is not whole yet.
            block.head = {name: item[name] for name in ("name", "phase") if name in item}
            return
        block.head = block.head | item
        self.size += len(as_text(item.get("encrypted_content"))) // 4
        parts = as_objects(item.get("content"))
        if not self.refusal:
            self.add_refusal("".join(as_text(part.get("refusal")) for part in parts))
        if block.kind == "call":
            whole = as_json(item.get("arguments"))
        elif block.kind == "text":
            whole = "".join(as_text(part.get("text")) for part in parts)
        else:
            whole = "\n\n".join(as_text(part.get("text")) for part in parts or as_objects(item.get("summary")))
        if whole.startswith(streamed := "".join(block.pieces)):
            self.write(block, whole[len(streamed) :])
        elif whole and block.kind == "call":
            block.pieces = [whole]

    def _set_commentary_aside(self) -> None:
        """What the model remarked on its way to the answer is no part of that, which may have to be JSON."""
        texts = [block for block in self.blocks.values() if block.kind == "text" and block.pieces]
        if all(block.head.get("phase") == "commentary" for block in texts):
            self._content.thinking.add(f"\n\n{self._content.text.take()}")

    def _end(self, response: JsonObject, status: str) -> None:
        usage = as_object(response.get("usage"))
        details = as_object(usage.get("input_tokens_details"))
        self.input_tokens = as_count(usage.get("input_tokens"))
        self.output_tokens = as_count(usage.get("output_tokens"))
        self.cached_tokens = as_count(details["cached_tokens"]) if "cached_tokens" in details else None
        self.cache_write_tokens = as_count(details.get("cache_write_tokens"))
        if response.get("error") or status not in ("completed", "incomplete"):
            raise _refusal(as_object(response.get("error")) or {"message": f"the response ended as {status!r}"})
        # Gateways renumber items and change their ids, so each is matched with the next of its kind.
        streamed = {kind: iter([b for b in self.blocks.values() if b.kind == kind]) for kind in _KIND_OF_ITEM.values()}
        for index, item in enumerate(as_objects(response.get("output"))):
            if (kind := _KIND_OF_ITEM.get(as_text(item.get("type")))) and not self.is_full:
                self._take(next(streamed[kind], None) or self.block(("whole", index), kind), item, is_done=True)
        if status == "completed":
            self.finish_reason = "tool_calls" if self.call_count else "stop"
        else:
            is_filtered = as_object(response.get("incomplete_details")).get("reason") == "content_filter"
            self.finish_reason = FILTERED if is_filtered else "length"

    def signed(self, block: ReplyBlock) -> JsonObject | None:
        item = block.head
        # The server would look an id up, and it has stored nothing. Open models reason in plain text, and keep theirs.
        names = ("encrypted_content",) if item.get("encrypted_content") else ("content", "id")
        if not item.get(names[0]):
            return None
        kept = {name: item[name] for name in names if name in item}
        return {"type": "reasoning", "summary": item.get("summary") or [], **kept}


def _place(event: JsonObject) -> Hashable:
    index = event.get("output_index")
    return index if isinstance(index, int) else as_text(event.get("item_id") or as_object(event.get("item")).get("id"))


def _refusal(error: JsonObject) -> Refusal:
    return Refusal(400 if _FAULT_OF_THE_REQUEST.search(as_text(error.get("code"))) else 0, error)
