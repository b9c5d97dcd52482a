"""Listing and calling tools. A call of a published tool is a Mission, so it passes policy, approvals and the ledger."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from ....client import MissionHandle, new_id
from ....domain.agents.specs import MCP_KEY_FIELD, ToolSpec
from ....domain.base import digest, faults_of, to_json
from ....domain.errors import InvalidInput, NotFound, Refused, Unavailable
from ....domain.missions.shortfalls import notice
from ....domain.missions.view import Mission
from ....domain.text import clip, storable
from ...auth import KeyHolder
from ...problems import explain
from .built_in import BUILT_IN_TOOLS, BuiltInTool, IncomingCall, MutatingTool
from .long_numbers import exact_arguments
from .waiting import McpContext, settle

Identify = Callable[[McpContext], tuple[KeyHolder, str | None]]
"""Who makes a request, and through which binding."""

_MISSION_FIELDS = {"id", "status", "answer", "shortfalls", "error", "waiting_on", "interactions"}


@cache
def _built_in(tool: type[BuiltInTool]) -> types.Tool:
    schema = tool.model_json_schema()
    hints = types.ToolAnnotations(read_only_hint=not issubclass(tool, MutatingTool))
    return types.Tool(name=tool.name, description=schema.pop("description"), input_schema=schema, annotations=hints)


def _published(spec: ToolSpec) -> types.Tool:
    # Perdure's `idempotent` holds only under one key, and MCP's hint would promise it for equal arguments.
    hints = types.ToolAnnotations(read_only_hint=spec.effect == "read")
    return types.Tool(name=spec.name, description=spec.description, input_schema=spec.parameters, annotations=hints)


def _text_result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=storable(text))], is_error=failed)


def _json_result(value: object) -> types.CallToolResult:
    data = to_jsonable_python(value)
    return types.CallToolResult(content=[types.TextContent(text=to_json(data))], structured_content=data)


def _outcome(mission: Mission) -> types.CallToolResult:
    """The result of a call of a published tool."""
    if mission.status == "completed":
        said = "\n\n".join(filter(None, [mission.answer, notice(mission.shortfalls)]))
        return _text_result(said, failed=bool(mission.shortfalls))
    if mission.ended_at:
        why = (
            next((task.tool_error or task.error for task in mission.tasks), None)
            or mission.error
            or "a person cancelled the call"
        )
        may_have_happened = any(effect.status in ("started", "happened", "unknown") for effect in mission.effects)
        return _text_result(f"{why}. It may have taken effect all the same." if may_have_happened else why, failed=True)
    why = f" It waits: {mission.waiting_on.detail}" if mission.waiting_on else ""
    return _text_result(_unfinished(mission.id) + why, failed=True)


def _unfinished(id: str) -> str:
    return (
        "The call has not finished, and may yet take effect, so do not make it again. "
        f'For its result, call wait_for_mission with the id "{id}".'
    )


def _outcome_unknown(error: Exception, id: str) -> MCPError:
    """Most clients send no key, so the usual advice to send it again would repeat the effect."""
    explain(error)
    return MCPError(
        types.INTERNAL_ERROR,
        "the service could not finish the call, which may take effect all the same. "
        f'In a while, call wait_for_mission with the id "{id}". '
        "Make the call again only if there is no such Mission",
    )


class _Tools:
    def __init__(self, identify: Identify) -> None:
        self._identify = identify

    async def _incoming(self, ctx: McpContext) -> tuple[KeyHolder, IncomingCall]:
        caller, binding = self._identify(ctx)
        client, key = caller.client("read"), (ctx.meta or {}).get(MCP_KEY_FIELD)
        id = f"mcp-{digest(ascii(key))[:24]}" if key else new_id()
        return caller, IncomingCall(client, await client.bindings.release(binding), bool(binding), caller.by(), id)

    async def list(self, ctx: McpContext, _: object) -> types.ListToolsResult:
        try:
            caller, incoming = await self._incoming(ctx)
        except Exception as error:
            raise MCPError(types.INVALID_REQUEST, explain(error).detail) from None
        release = incoming.release
        tools = {
            name: _built_in(each) for name, each in BUILT_IN_TOOLS.items() if all(map(caller.key.allows, each.scopes))
        }
        if caller.key.allows("start"):
            tools |= {name: _published(spec) for name, spec in release.named(release.published).items()}
        return types.ListToolsResult(tools=[*tools.values()])

    async def call(
        self, ctx: McpContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            return await self._call(ctx, params)
        except MCPError:
            raise
        except Exception as error:
            problem = explain(
                InvalidInput("; ".join(faults_of(error))) if isinstance(error, ValidationError) else error
            )
            if problem.status_code >= 500:
                # Not as a tool's error, which a client might take to mean that nothing has happened.
                raise MCPError(types.INTERNAL_ERROR, problem.detail) from None
            return _text_result(problem.detail, failed=True)

    async def _call(
        self, ctx: McpContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        caller, incoming = await self._incoming(ctx)
        is_published, arguments = params.name in incoming.release.published, params.arguments or {}
        if params.request_state:
            result = incoming.client.handle(params.request_state)
        elif is_published:
            if spec := incoming.release.named([params.name]).get(params.name):
                arguments = await exact_arguments(ctx, spec.parameters, arguments)
            try:
                result = await caller.client("start").call(params.name, arguments, incoming.release, id=incoming.id)
            except Unavailable as error:
                raise _outcome_unknown(error, incoming.id) from None
        elif tool := BUILT_IN_TOOLS.get(params.name):
            caller.client(*tool.scopes)
            result = await tool.model_validate(arguments).run(incoming)
        else:
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {clip(ascii(params.name), 80)}: list them again")
        if not isinstance(result, MissionHandle):
            return _json_result(result)
        try:
            mission = await settle(ctx, caller, result, params.input_responses or {})
        except NotFound:
            raise
        except (InvalidInput, Refused, MCPError) as error:
            return _text_result(f"{_unfinished(result.id)} Its user's answer was not taken: {error}", failed=True)
        except Exception as error:
            raise _outcome_unknown(error, result.id) from None
        if not isinstance(mission, Mission):
            return mission
        return (
            _outcome(mission)
            if is_published
            else _json_result(mission.model_dump(mode="json", include=_MISSION_FIELDS))
        )


def server(identify: Identify) -> Server[Any]:
    tools = _Tools(identify)
    return Server("perdure", version=version("perdure"), on_list_tools=tools.list, on_call_tool=tools.call)
