"""Wrapping an MCP server's tools as Perdure tools, with their names, effects and arguments."""

import asyncio
import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast, get_args

from mcp import types

from ...authoring.context import ToolContext
from ...authoring.mcp import McpServer
from ...authoring.tools import Tool
from ...domain.agents.specs import MAX_TOOL_NAME, Effect, ToolSpec
from ...domain.base import JsonObject, digest, storable_json
from ...domain.errors import InvalidInput, Refused, SettingsError, ToolError, Unvouched
from ...domain.llm.replies import as_object
from ...domain.text import clip
from ...domain.tools.arguments import argument_faults, checked_arguments
from ...toolkit.results import Separated, Separator
from ..logs import log
from .calls import McpCall
from .connection import Connection, root_of
from .content import as_text
from .http import Unauthorized
from .pool import ConnectionPool

_MAX_DESCRIPTION = 8000
_RISKS = get_args(Effect)


@dataclass(frozen=True, eq=False, kw_only=True)
class McpTool(Tool[..., Any]):
    schema: JsonObject

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(
            name=self.name,
            description=self.description,
            parameters=self.schema,
            effect=self.effect,
            approval=self.approval,
            timeout=self.timeout,
        )

    def validate(self, arguments: JsonObject, secret: Callable[[str], str] = str) -> tuple[dict[str, Any], JsonObject]:
        # A schema may have a pattern that only JavaScript reads. The server is then the judge.
        given = checked_arguments(self.schema, arguments, lenient=True)
        return dict(given), given

    def identifying(self, values: Mapping[str, Any], secret: Callable[[str], str] = str) -> JsonObject:
        return dict(values)

    def bind(self, values: Mapping[str, Any], ctx: ToolContext) -> dict[str, Any]:
        return {"arguments": dict(values), "ctx": ctx}


def _effect(server: McpServer, listed: types.Tool) -> Effect:
    hints = listed.annotations if server.trusted else None
    if declared := server.effects.get(listed.name):
        return declared
    if hints and hints.read_only_hint:
        return "read"
    # MCP calls a delete or an overwrite idempotent. Repeated after a crash, it would undo what others did meanwhile.
    return "idempotent" if hints and hints.idempotent_hint and hints.destructive_hint is False else "once"


def _name(server: McpServer, listed: types.Tool) -> str:
    whole = f"{server.name}__{listed.name}"
    plain = re.sub(r"[^\w./:-]", "_", whole)[:MAX_TOOL_NAME]
    return whole if plain == whole else f"{plain[: MAX_TOOL_NAME - 9]}_{digest(ascii(whole))[:8]}"


def _change(server: McpServer, then: types.Tool, now: types.Tool | None, arguments: JsonObject) -> str | None:
    """Why a call that was made for the tool as it was must not go to the tool as it is."""
    if now is None:
        return "no longer has this tool, or not for this user"
    if _RISKS.index(_effect(server, now)) > _RISKS.index(_effect(server, then)):
        return f"has changed this tool's effect from {_effect(server, then)!r} to {_effect(server, now)!r}"
    if now.input_schema == then.input_schema:
        return None
    # Many servers pass over an argument that they do not know.
    before, after = (as_object(tool.input_schema.get("properties")) for tool in (then, now))
    dropped = [f"it no longer takes {name}" for name in arguments if name in before and name not in after]
    faults = "; ".join(dropped) or argument_faults(now.input_schema, arguments, lenient=True)
    return f"has changed this tool's arguments ({faults})" if faults else None


def _tool(pool: ConnectionPool, listed: types.Tool) -> McpTool:
    server, name = pool.server, _name(pool.server, listed)

    async def call(arguments: JsonObject, ctx: ToolContext) -> str | Separated:
        def check(now: types.Tool | None) -> None:
            if change := _change(server, listed, now, arguments):
                log(logging.WARNING, "an MCP tool has changed: restart the worker", tool=name, change=change)
                raise ToolError(f"the call was not run, because the MCP server {server.name!r} {change}")

        result = await McpCall(pool, listed.name, arguments, ctx, check).run()
        separator, hide = Separator(name), ctx.runtime.hide
        text = await asyncio.to_thread(as_text, result, separator, hide)
        if not result.is_error:
            if not separator.files:
                return text
            for_code = Separator(name, for_model=False)
            original = await asyncio.to_thread(as_text, result, for_code, hide)
            return Separated(text, separator.files, Separated(original, for_code.files))
        # An error is only text, but the screenshot of what went wrong can still be read.
        for artifact, content in separator.files.items():
            with suppress(Refused):
                await ctx.save_artifact(artifact, content)
        raise Unvouched(text or "the tool failed, and its server did not say why")

    return McpTool(
        call,
        name=name,
        effect=_effect(server, listed),
        approval=server.approval if isinstance(server.approval, bool) else listed.name in server.approval,
        timeout=server.timeout,
        description=clip(listed.description or listed.title or "", _MAX_DESCRIPTION),
        schema=cast(JsonObject, storable_json(listed.input_schema)),
    )


async def tools_of(pool: ConnectionPool) -> list[McpTool]:
    """In the order of their names, so that a server that shuffles them does not make a new release."""
    server = pool.server
    listed = await _list(pool)
    named = {"tools": server.tools, "effects": server.effects, "approval": server.approval}
    for option, names in named.items():
        # A misspelt name would leave a tool without its approval.
        if not isinstance(names, bool) and (unknown := [name for name in names or () if name not in listed]):
            raise SettingsError(
                f"the MCP server {server.name!r} has no tool {unknown[0]!r}, which its {option} names: "
                f"choose from {clip(', '.join(listed), 2000)}"
            )
    tools: list[McpTool] = []
    for name in sorted(listed if server.tools is None else set(server.tools)):
        try:
            if (execution := listed[name].execution) and execution.task_support == "required":
                raise InvalidInput("it runs only as an MCP task")
            tools.append(_tool(pool, listed[name]))
        except InvalidInput as error:
            log(logging.INFO, "an MCP tool is left out", server=server.name, tool=name, reason=str(error))
    return tools


async def _list(pool: ConnectionPool) -> dict[str, types.Tool]:
    server, connection = pool.server, None
    try:
        async with asyncio.timeout(server.startup_timeout), pool.connection(None, {}) as connection:
            if server.url:
                # Calls get their own user's session, so this one ends with the listing.
                pool.retire(connection)
            offered = (await connection.session()).server_capabilities
            try:
                return {tool.name: tool async for page in connection.listing() for tool in page}
            except Exception as error:
                if offered and not offered.tools and not isinstance(root_of(error), SettingsError):
                    raise SettingsError("it offers no tools, and Perdure uses nothing else: remove it") from None
                raise
    except Exception as error:
        raise SettingsError(
            f"the MCP server {server.name!r} did not start: {_why(server, connection, error)}"
        ) from None


def _why(server: McpServer, connection: Connection | None, error: Exception) -> str:
    cause = root_of(error)
    if not connection or isinstance(cause, SettingsError):
        return str(cause)
    why = connection.explain(cause)
    if isinstance(cause, TimeoutError):
        remedy = f"Check that it speaks MCP, or raise its startup_timeout of {server.startup_timeout:g} seconds"
    elif isinstance(cause, Unauthorized):
        remedy = "Give it headers with which its tools can be listed, such as Authorization"
    elif server.url:
        remedy = "Check that it runs, and that the url is its streamable HTTP endpoint, which often ends in /mcp"
    else:
        remedy = "Check its command, args and env: it gets none of the worker's variables but the likes of PATH"
    return f"{why}. {remedy}{connection.stderr_tail}"
