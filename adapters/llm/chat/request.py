"""A prompt as a chat completion request."""

import re
from itertools import groupby

from pydantic import JsonValue

from ....domain.base import JsonObject
from ....domain.llm.messages import Image, Message, ToolCall, alternating
from ..faults import Refusal
from ..prompt import Prompt
from ..quirks import Quirks
from ..request import WireRequest
from . import reasoning

_INSISTS = re.compile(r"must be passed back|is missing|missing .?reasoning_content", re.IGNORECASE)
# Mistral's API, and the chat templates of its models.
_OUT_OF_TURN = re.compile(r"role .?user.? after role .?tool|roles must alternate", re.IGNORECASE)
_USER_AFTER_TOOL = "a user message after a tool's result"


class ChatRequest(WireRequest):
    caps = ("max_tokens", "max_completion_tokens")
    schema_field = "response_format"
    reasoning_fields = reasoning.FIELDS

    def __init__(self, model: str, prompt: Prompt, cap: int, own: JsonObject, quirks: Quirks, source: str) -> None:
        super().__init__(model, prompt, cap, own, quirks, source)
        self.amend(reasoning.with_signed_ids(self.messages), "signed calls have the ids that the server gave")

    def options(self) -> JsonObject:
        # Some servers refuse one spelling of the cap and others ignore the other, so both go until one is refused.
        caps = [name for name in self.caps if self.sends(name)]
        caps = caps or [name for name in self.caps if name not in self.left_out]
        options: JsonObject = {"model": self.model, **dict.fromkeys(caps, self.cap)}
        if self.own.get("stream", self.sends("stream")):
            options["stream"] = True
            if self.sends("stream_options"):
                options["stream_options"] = {"include_usage": True}
        if schema := self.schema:
            options["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        return options | self.own

    def content(self) -> JsonObject:
        content: JsonObject = {"messages": [self._encode(message) for message in self._arranged()]}
        if self.prompt.tools:
            content["tools"] = [{"type": "function", "function": function} for function in self.prompt.functions]
        return content

    def mend(self, refusal: Refusal) -> bool:
        words = refusal.words
        if _INSISTS.search(words) and (field := re.search("reasoning_content|thought_signature", words)):
            name = field[0].replace("thought_signature", "extra_content")
            messages = [reasoning.with_stand_in(message, name) for message in self.messages]
            return self.amend(messages, f"a stand-in for {name} was added to calls that had none")
        if self.sends(_USER_AFTER_TOOL) and _OUT_OF_TURN.search(words):
            self.left_out[_USER_AFTER_TOOL] = True
            return True
        return False

    def _arranged(self) -> list[Message]:
        """A tool's message can hold only text, so the images of a turn's results follow them as the user's."""
        arranged: list[Message] = []
        for role, run in groupby(self.messages, key=lambda message: message.role):
            messages = list(run)
            if role == "user":
                arranged += self._before_user(arranged)
            arranged += messages
            if role == "tool" and (images := [image for message in messages for image in message.images]):
                names = ", ".join(image.name for image in images)
                arranged += self._before_user(arranged)
                arranged.append(Message.of("user", f"The pictures in those tool results: {names}", images))
        return alternating(arranged)

    def _before_user(self, earlier: list[Message]) -> list[Message]:
        if self.sends(_USER_AFTER_TOOL) or not earlier or earlier[-1].role != "tool":
            return []
        if (change := f"a short assistant message comes before {_USER_AFTER_TOOL}") not in self.changes:
            self.changes.append(change)
        return [Message.of("assistant", "I have the results.")]

    def _encode(self, message: Message) -> JsonValue:
        encoded: JsonObject = {"role": message.role}
        if message.role == "tool":
            return encoded | {"tool_call_id": message.call_id, "content": message.text}
        encoded["content"] = message.text
        if message.images:
            encoded["content"] = [{"type": "text", "text": message.text}, *map(self._image, message.images)]
        if calls := message.calls:
            encoded["tool_calls"] = [*map(_call, calls)]
        return encoded | _known(message.reasoning)

    def _image(self, image: Image) -> JsonValue:
        return {"type": "image_url", "image_url": {"url": self.url_of(image)}}


def _call(call: ToolCall) -> JsonValue:
    function: JsonObject = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function, **_known(call.extra)}


def _known(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if name in reasoning.FIELDS}
