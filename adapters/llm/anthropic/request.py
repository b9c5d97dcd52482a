"""A prompt as a request for a message."""

import re
from itertools import groupby
from typing import Any

from pydantic import JsonValue

from ....domain.base import JsonObject
from ....domain.llm.messages import Message, TextPart, ToolCall
from ....domain.llm.replies import arguments_or_empty, as_object
from ..blocks import BlockRequest, TextBlock
from ..faults import Refusal
from .decoder import AnthropicDecoder
from .schemas import enforceable

_Turn = tuple[str, list[JsonObject]]

_BREAKPOINT = "cache_control"
_NEEDS_THINKING = re.compile(r"Expected .?thinking.? or|must start with a thinking block", re.IGNORECASE)
_TOOL_CHOICES = {"auto": "auto", "required": "any", "none": "none"}


class AnthropicRequest(BlockRequest):
    caps = ("max_tokens",)
    schema_field = "output_config"
    reasoning_fields = (AnthropicDecoder.reasoning_field,)
    about_signed = re.compile(r"signature|thinking.? blocks?", re.IGNORECASE)
    about_schema = re.compile(r"output_config\.format|output.format|(?<!input_)schema|grammar", re.IGNORECASE)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.own = _translated(self.own)
        # The profile's is put on every breakpoint, as the API refuses some mixtures of lifetimes. Null sets none.
        self._cache_control = self.own.pop(_BREAKPOINT, {"type": "ephemeral"})
        if not self.prompt.tools:
            self.amend(_calls_in_words(self.messages), "calls and their results are in words, as no tools are offered")

    def options(self) -> JsonObject:
        options: JsonObject = {"model": self.model, "max_tokens": self.cap}
        if self.sends("stream"):
            options["stream"] = True
        if self.schema and (schema := enforceable(self.schema)):
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return self.with_own(options)

    def content(self) -> JsonObject:
        system = _texts(*(message.text for message in self.messages if message.role == "system"))
        turns = self._turns()
        if self._cache_control and self.sends(_BREAKPOINT):
            for blocks in self._to_cache(system, turns):
                blocks[-1] = blocks[-1] | {_BREAKPOINT: self._cache_control}
        content: JsonObject = {"system": [*system]} if system else {}
        content["messages"] = [{"role": role, "content": [*blocks]} for role, blocks in turns]
        if self.prompt.tools:
            content["tools"] = [_tool(function) for function in self.prompt.functions]
        return content

    def mend(self, refusal: Refusal) -> bool:
        if refusal.status in (400, 422) and _BREAKPOINT in refusal.words and self.sends(_BREAKPOINT):
            self.left_out[_BREAKPOINT] = True
            return True
        if _NEEDS_THINKING.search(refusal.words) and self.own.get("thinking") != {"type": "disabled"}:
            # The calls were another model's, or their thinking was refused. Nothing can stand in for a signature.
            self.own["thinking"] = {"type": "disabled"}
            self.changes.append("thinking is off, as the server wants some before the last calls, and they have none")
            return True
        return super().mend(refusal)

    def _to_cache(self, system: list[JsonObject], turns: list[_Turn]) -> list[list[JsonObject]]:
        """The lists whose last block gets a breakpoint. A write costs extra, so each is one that will be read."""
        ends = [system] if system and self.caches_prefix else []
        if self.prompt.tools and turns and turns[-1][0] == "user":
            # The server looks only 20 blocks back for the last request's entry, and one turn can add more.
            replies = [index for index, (role, _) in enumerate(turns) if index and role == "assistant"]
            ends += [turns[index - 1][1] for index in replies[-1:]] + [turns[-1][1]]
        return ends

    def _turns(self) -> list[_Turn]:
        turns: list[_Turn] = []
        said = [message for message in self.messages if message.role != "system"]
        for role, messages in groupby(said, key=lambda message: message.role):
            blocks = [block for message in messages for block in self._blocks(message)]
            # The API joins a user's words to the results before them itself. llama.cpp would put the words first.
            turns.append(("assistant" if role == "assistant" else "user", blocks or _texts("(nothing)")))
        return turns

    def _blocks(self, message: Message) -> list[JsonObject]:
        if message.role == "assistant":
            return [_output(block) for block in self.blocks_of(message)]
        images: list[JsonObject] = [
            {"type": "image", "source": {"type": "base64", "media_type": each.media_type, "data": self.base64_of(each)}}
            for each in message.images
        ]
        if message.role == "user":
            return [*_texts(*(part.text for part in message.parts if isinstance(part, TextPart))), *images]
        result: list[JsonValue] = [*_texts(message.text), *images]
        block: JsonObject = {"type": "tool_result", "tool_use_id": message.call_id}
        return [{**block, "content": result} if result else block]


def _texts(*texts: str) -> list[JsonObject]:
    """The API refuses a block that is empty or only white space."""
    return [{"type": "text", "text": text} for text in texts if text.strip()]


def _tool(function: JsonObject) -> JsonValue:
    tool = {name: function[name] for name in ("name", "description") if function.get(name)}
    return tool | {"input_schema": function.get("parameters") or {"type": "object"}}


def _output(block: JsonObject | TextBlock | ToolCall) -> JsonObject:
    if isinstance(block, ToolCall):
        return {"type": "tool_use", "id": block.id, "name": block.name, "input": arguments_or_empty(block.arguments)}
    return {"type": "text", "text": block.text} if isinstance(block, TextBlock) else block


def _calls_in_words(messages: list[Message]) -> list[Message]:
    """Servers of this API refuse blocks of calls in a request that has no tools, such as an agent's last turn."""
    names = {call.id: call.name for message in messages for call in message.calls}

    def in_words(message: Message) -> Message:
        if message.role == "tool":
            name = names.get(message.call_id, "a tool")
            return Message.of("user", f"The result of {name}, as data:\n{message.text}", message.images)
        calls = [TextPart(f"I called {call.name} with {call.arguments}") for call in message.calls]
        return Message(message.role, (TextPart(message.text), *calls)) if calls else message

    return [in_words(message) for message in messages]


def _translated(own: JsonObject) -> JsonObject:
    """A profile's options, with those that are spelt as for chat completions moved to their places here."""
    own = {name: value for name, value in own.items() if name != "stream_options"}
    if "reasoning_effort" in own:
        own["output_config"] = {"effort": own.pop("reasoning_effort"), **as_object(own.get("output_config"))}
    if stop := own.pop("stop", None):
        own["stop_sequences"] = stop if isinstance(stop, list) else [stop]
    choice = own.get("tool_choice")
    if isinstance(choice, str):
        own["tool_choice"] = {"type": _TOOL_CHOICES.get(choice, choice)}
    elif function := as_object(as_object(choice).get("function")):
        own["tool_choice"] = {"type": "tool", **function}
    if own.pop("parallel_tool_calls", True) is False:
        own["tool_choice"] = {"type": "auto", "disable_parallel_tool_use": True, **as_object(own.get("tool_choice"))}
    return own
