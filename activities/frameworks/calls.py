"""What stands behind `ctx.openai()` and `ctx.functions()`. Each call is a step of the executor, as its own are."""

import copy
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from ...adapters.frameworks.request import ClientMessage, ClientReply, ClientRequest
from ...adapters.postgres import model_calls
from ...authoring.tool_functions import ToolFunction
from ...domain.agents.specs import ToolSpec
from ...domain.base import JsonObject, digest
from ...domain.errors import InvalidInput, ToolError
from ...domain.llm import prompts
from ...domain.llm.json_replies import read_json
from ...domain.llm.messages import ToolCall
from ...domain.llm.replies import UNPARSED, Reply, as_object, parse_arguments
from ...domain.numbers import to_exact_json
from ...domain.schemas import check_against, with_every_digit
from ...domain.text import abridge, clip
from ..executors.steps import ExecutorSteps
from ..llm.gateway import ModelGateway
from ..runtime.assignment import Assignment
from ..runtime.endings import CallFailed
from .prompt import FrameworkPrompts, with_instructions

if TYPE_CHECKING:
    from openai import AsyncOpenAI

CallTool = Callable[[str, Mapping[str, Any]], Coroutine[Any, Any, str]]

_REPAIRS = 2
# A framework does work of its own between two calls, partly in threads.
_QUIET_SECONDS = 0.5


class FrameworkCalls:
    def __init__(self, steps: ExecutorSteps, call_tool: CallTool, gateway: ModelGateway, work: Assignment) -> None:
        self._steps, self._call_tool, self._gateway, self._work = steps, call_tool, gateway, work
        self._mission, self._attempt = steps.mission, steps.attempt
        self._loop, self._prompts = steps.loop, FrameworkPrompts(steps.mission)

    def functions(self, names: Sequence[str]) -> list[ToolFunction]:
        self._steps.supervisor.quiet_seconds = _QUIET_SECONDS
        tools, built_in = self._work.toolset.tools, self._mission.pinned.release.built_in_tools
        if unknown := [name for name in names if name not in tools]:
            known = clip(", ".join(tools), 2000) or "none"
            raise InvalidInput(f"the agent has no tool {clip(unknown[0], 80)!r}. Its tools are: {known}")
        return [self._function(tools[name]) for name in names or [name for name in tools if name not in built_in]]

    def _function(self, spec: ToolSpec) -> ToolFunction:
        async def call(arguments: Mapping[str, Any]) -> str:
            try:
                return await self._loop.run(partial(self._call_tool, spec.name, arguments)) or prompts.NO_OUTPUT
            except ToolError as error:
                return f"{prompts.ERROR}{error}"

        # A copy, since frameworks rewrite a schema in place.
        parameters = copy.deepcopy(spec.parameters)
        return ToolFunction(self._work.toolset.wire_names[spec.name], spec.description, parameters, call)

    def openai(self) -> "AsyncOpenAI":
        from ...adapters.frameworks.client import client_of

        self._steps.supervisor.quiet_seconds = _QUIET_SECONDS
        return client_of(lambda request: self._loop.run(partial(self._complete, request)))

    async def _complete(self, request: ClientRequest) -> ClientReply:
        """A reply that cannot be used goes back to the model. The last is the framework's to refuse."""
        agent = self._work.agent
        instructions = prompts.joined(self._mission.pinned.release.instructions, agent.instructions if agent else "")
        request = with_instructions(request, instructions, prompts.guidance(self._steps.guidance))
        if not self._gateway.models.named(request.model):
            request = replace(request, model="")
        repairs = _REPAIRS
        while True:
            identity = request.identity()
            reply, given = await self._steps.step("ask", identity, partial(self._ask, request, identity, repairs > 0))
            try:
                return replace(given, text=_usable_text(request, reply))
            except InvalidInput as fault:
                if not repairs:
                    return given
                said = ClientMessage("assistant", abridge(reply.text, 4000) or "(nothing)")
                told = ClientMessage("user", f"That reply is not usable: {fault}")
                request, repairs = replace(request, messages=[*request.messages, said, told]), repairs - 1

    async def _ask(
        self, request: ClientRequest, identity: str, may_repair: bool, key: str, number: int
    ) -> tuple[Reply, ClientReply]:
        mission = self._mission
        await self._steps.check_guidance()
        call = self._gateway.call(
            mission,
            "task",
            f"{self._attempt.turn(1)}/{key}",
            self._attempt,
            model=self._gateway.models.named(request.model) or self._work.model,
            shows_text=request.streams,
            headers={"X-Perdure-Turn": str(number)},
        )
        reply = await call.cached_reply(identity, partial(self._prompts.compose, request))
        async with mission.db.session(mission.row) as session:
            model, time, usage = await model_calls.receipt(session, call.key, digest(identity))
        await self._steps.check_guidance()
        if reply.unparsed and not may_repair:
            raise CallFailed(reply.unparsed, fatal=True)
        id, calls = digest(f"{mission.row.uid} {call.key}")[:24], list[ToolCall]()
        for ordinal, made in enumerate(() if reply.truncated else reply.calls):
            calls.append(ToolCall(id=f"call_{id}{ordinal}", name=made.name, arguments=_arguments(request, made)))
            self._prompts.note(calls[-1].id, reply, made)
        return reply, ClientReply(
            id=id,
            model=model,
            created=int(time.timestamp()),
            text=reply.text,
            calls=calls,
            truncated=reply.truncated,
            **usage,
        )


def _arguments(request: ClientRequest, call: ToolCall) -> str:
    """A framework reads numbers as floats, so a long one is given as text where the tool takes that."""
    schema = next((as_object(tool["parameters"]) for tool in request.tools if tool["name"] == call.name), JsonObject())
    with suppress(InvalidInput):
        return to_exact_json(with_every_digit(schema, parse_arguments(call.arguments)))
    return call.arguments


def _usable_text(request: ClientRequest, reply: Reply) -> str:
    """The text as OpenAI would give it, though this server may know no stop sequences and enforce no schema."""
    if reply.unparsed:
        raise InvalidInput(UNPARSED)
    text, stops = reply.text, request.options.get("stop")
    for stop in filter(None, stops if isinstance(stops, list) else ()):
        text = text.partition(str(stop))[0]
    if not (schema := request.schema) or reply.truncated:
        return text
    if reply.calls:
        # The client would parse these words as the answer.
        return ""

    def fitting(value: JsonValue) -> JsonValue:
        check_against(schema, value, "the reply does")
        return with_every_digit(schema, value)

    return to_exact_json(read_json(text, fitting))
