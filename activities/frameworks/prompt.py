"""A framework's request as a prompt for the model gateway."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from ...adapters.frameworks.request import ClientMessage, ClientRequest
from ...authoring.media import Media
from ...domain.base import digest, to_json
from ...domain.llm import prompts
from ...domain.llm.fitting import DoesNotFit, Room
from ...domain.llm.messages import Image, Message, ToolCall, size_of
from ...domain.llm.replies import Reply, as_object
from ...domain.llm.tool_definitions import call_id, sendable
from ..llm.prompt import FittedPrompt
from ..runtime.mission import MissionContext
from ..tools.media import with_media


def with_instructions(request: ClientRequest, instructions: str, guidance: str) -> ClientRequest:
    """With one system message, at the start, as many chat templates insist.

    The guidance comes before the model's first reply, so that each turn's prompt still begins with the last one's.
    """
    leading = [*takewhile(lambda message: message.role == "system", request.messages)]
    system = prompts.joined(instructions, *(message.text for message in leading), prompts.reply_as(request.schema))
    rest = [replace(each, role="user") if each.role == "system" else each for each in request.messages[len(leading) :]]
    if guidance:
        first_reply = next((at for at, message in enumerate(rest) if message.role != "user"), len(rest))
        rest.insert(first_reply, ClientMessage("user", guidance))
    return replace(request, messages=[ClientMessage("system", system), *rest] if system else rest)


class FrameworkPrompts:
    """Builds the prompts of one start of an executor."""

    def __init__(self, mission: MissionContext) -> None:
        self._mission = mission
        self._origins: dict[str, tuple[Reply, ToolCall]] = {}
        self._files: dict[tuple[tuple[str, str], ...], tuple[str, list[Image]]] = {}

    def note(self, id: str, reply: Reply, call: ToolCall) -> None:
        """The framework knows this call as `id`. Its signed reasoning stays here, and rejoins it in later prompts."""
        self._origins[id] = (reply, call)

    async def compose(self, request: ClientRequest, room: Room) -> FittedPrompt:
        """Nothing is cut or compacted, since the conversation is the framework's."""
        ids: dict[str, str] = {}
        messages: list[Message] = []
        for position, message in enumerate(request.messages):
            ids |= {call.id: call_id(position, ordinal) for ordinal, call in enumerate(message.calls, 1)}
            messages.append(await self._message(message, ids))
        functions = [{**tool, "parameters": sendable(as_object(tool["parameters"]))} for tool in request.tools]
        tools = await self._mission.vault.hide([{"type": "function", "function": each} for each in functions])
        composed = FittedPrompt(
            new=messages,
            tools=to_json(tools) if tools else None,
            # Many servers that enforce a schema can then call no tool. The system message has it too.
            schema=None if tools else request.schema,
            options=request.options,
            max_output_tokens=request.max_output_tokens,
        )
        if composed.tokens > room.tokens:
            sizes = {"the agent's messages": size_of(messages), "the agent's tools": size_of([], composed.tools)}
            raise DoesNotFit(sizes, room)
        return composed

    async def _message(self, message: ClientMessage, ids: dict[str, str]) -> Message:
        hide = self._mission.vault.hide
        read, images = await self._read(message.files)
        text = await hide(prompts.joined(read, message.text))
        if message.role == "tool":
            return Message.result(ids[message.call_id], text, images)
        built = Message.of(message.role, text, images)
        for call in message.calls:
            reply, origin = self._origins.get(call.id) or (None, call)
            sent = ToolCall(id=ids[call.id], name=call.name, arguments=await hide(call.arguments), extra=origin.extra)
            built = (built.with_reasoning(reply.reasoning) if reply else built).followed_by(sent)
        return built

    async def _read(self, files: Sequence[Media]) -> tuple[str, list[Image]]:
        """The text and the pictures of a message's files, which come again with every turn."""
        key = tuple((file.name, digest(file.content)) for file in files)
        if key not in self._files:
            turns, images = await with_media(self._mission, [("user", "")], files)
            self._files[key] = (prompts.joined(*(text for _, text in turns)), images)
        return self._files[key]
