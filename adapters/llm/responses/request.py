"""A prompt as a request for a response."""

import re
from typing import Any

from pydantic import JsonValue

from ....domain.base import JsonObject
from ....domain.llm.messages import Message, ToolCall
from ....domain.llm.replies import as_object
from ..blocks import BlockRequest, TextBlock
from ..faults import Refusal
from .decoder import ResponsesDecoder

_ENCRYPTED = "reasoning.encrypted_content"
_SMALLEST_CAP = 16

# Optional parts that lie inside a field, each with the words of its refusal.
_SUMMARY, _BREAKPOINTS, _PHASE = "reasoning.summary", "cache breakpoints", "phase"
_REFUSALS = {
    _SUMMARY: re.compile(r"reasoning[. ]summar", re.IGNORECASE),
    _BREAKPOINTS: re.compile(r"prompt_cache_(options|breakpoint)"),
    _PHASE: re.compile(r"\bphase\b"),
}


class ResponsesRequest(BlockRequest):
    caps = ("max_output_tokens",)
    schema_field = "text"
    reasoning_fields = (ResponsesDecoder.reasoning_field,)
    about_signed = re.compile(r"encrypted.content|not persisted|type '?reasoning|reasoning item", re.IGNORECASE)
    about_schema = re.compile(r"text\.format|response_format|json.schema", re.IGNORECASE)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        # Like the profile's options it is never left out, since without it the server keeps the conversation.
        self.own = {"store": False, **_translated(self.own)}

    def options(self) -> JsonObject:
        options: JsonObject = {"model": self.model, "max_output_tokens": max(self.cap, _SMALLEST_CAP)}
        wanted: JsonObject = {"stream": True, "include": [_ENCRYPTED], "prompt_cache_key": self.prefix}
        if self.sends(_SUMMARY):
            wanted["reasoning"] = {"summary": "auto"}
        if self.sends(_BREAKPOINTS) and not self.prompt.tools and "prompt_cache_retention" not in self.own:
            # Else the server writes the whole prompt to its cache, at a higher price, and no later turn reads it.
            wanted["prompt_cache_options"] = {"mode": "explicit"}
        options |= {name: value for name, value in wanted.items() if self.sends(name)}
        if schema := self.schema:
            # Strict is the default here, and refuses a schema that has an optional field.
            options["text"] = {"format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": False}}
        return self.with_own(options)

    def content(self) -> JsonObject:
        content: JsonObject = {
            "input": [item for index, message in enumerate(self.messages) for item in self._items(message, index)]
        }
        if self.prompt.tools:
            # A strict tool would have the model fill in every optional parameter.
            content["tools"] = [{"type": "function", **function, "strict": False} for function in self.prompt.functions]
        return content

    def mend(self, refusal: Refusal) -> bool:
        for part, words in _REFUSALS.items():
            if refusal.status in (400, 422) and self.sends(part) and words.search(refusal.words):
                self.left_out[part] = True
                return True
        # "Encrypted content is not supported with this model" is about `include`.
        return refusal.details.get("param") != "include" and super().mend(refusal)

    def _items(self, message: Message, index: int) -> list[JsonValue]:
        if message.role == "assistant":
            return [self._output(block) for block in self.blocks_of(message)]
        text: JsonObject = {"type": "input_text", "text": message.text}
        images: list[JsonValue] = [
            {"type": "input_image", "image_url": self.url_of(image), "detail": "auto"} for image in message.images
        ]
        if message.role == "tool":
            output: JsonValue = [text, *images] if images else message.text
            return [{"type": "function_call_output", "call_id": message.call_id, "output": output}]
        if index == 0 and message.role == "system" and self.caches_prefix and self.sends(_BREAKPOINTS):
            text["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return [{"type": "message", "role": message.role, "content": [text, *images]}]

    def _output(self, block: JsonObject | TextBlock | ToolCall) -> JsonValue:
        if isinstance(block, ToolCall):
            return {"type": "function_call", "call_id": block.id, "name": block.name, "arguments": block.arguments}
        if isinstance(block, TextBlock):
            item: JsonObject = {"type": "message", "role": "assistant", "content": block.text}
            return item | {"phase": block.phase} if block.phase and self.sends(_PHASE) else item
        return block


def _translated(own: JsonObject) -> JsonObject:
    """A profile's options, with those that are spelt as for chat completions moved to their places here."""
    own = dict(own)

    def move(name: str, field: str, inner: str) -> None:
        if name in own:
            own[field] = {inner: own.pop(name), **as_object(own.get(field))}

    if format := as_object(own.get("response_format")):
        own["response_format"] = {"type": format.get("type"), **as_object(format.get("json_schema"))}
    move("reasoning_effort", "reasoning", "effort")
    move("verbosity", "text", "verbosity")
    move("response_format", "text", "format")
    if function := as_object(as_object(own.get("tool_choice")).get("function")):
        own["tool_choice"] = {"type": "function", **function}
    # Usage always comes.
    streaming = as_object(own.pop("stream_options", None))
    if streaming := {name: value for name, value in streaming.items() if name != "include_usage"}:
        own["stream_options"] = streaming
    return own
