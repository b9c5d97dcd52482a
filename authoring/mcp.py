"""MCP servers, as an App declares them."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any, get_args

from ..domain.agents.specs import Effect
from ..domain.base import JsonObject, fingerprint
from ..domain.errors import InvalidInput
from ..domain.text import clip
from .context import ToolContext

Headers = Mapping[str, str]

_NAME = re.compile(r"[\w./:-]{1,64}")


@dataclass(frozen=True, eq=False)
class McpServer:
    """An MCP server whose tools agents may call, each as `NAME__TOOL`.

    `${VAR}` and `${VAR:-default}` in its command, args, env, cwd, url and headers are filled in from the
    environment and `.env` when a worker connects.
    """

    name: str
    """The start of its tools' names."""
    _: KW_ONLY
    command: str | None = None
    """The program to run, which speaks MCP on stdio."""
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    """Its variables. Of the worker's own it gets only the likes of `PATH` and `HOME`."""
    cwd: str | PathLike[str] | None = None
    url: str | None = field(default=None, repr=False)
    """Its streamable HTTP endpoint, in place of a command."""
    headers: Headers = field(default_factory=dict[str, str], repr=False)
    """Sent with every request. The tools are listed with these alone."""
    credentials: Callable[[ToolContext], Headers | Awaitable[Headers | None] | None] | None = None
    """`credentials(ctx)`, sync or async: further headers for the call's user, or None to ask for a sign-in."""
    trusted: bool = False
    """Its tools' annotations decide their effects. Otherwise every tool is `once`."""
    effects: Mapping[str, Effect] = field(default_factory=dict[str, Effect])
    """The effects of single tools, whatever their annotations say."""
    approval: bool | Sequence[str] = False
    """Whether calls wait for a person to approve them, or the tools whose calls do."""
    tools: Sequence[str] | None = None
    """The only tools to offer. By default all."""
    timeout: float = 60.0
    """Seconds that one call may take."""
    startup_timeout: float = 60.0
    """Seconds that the server may take to start and list its tools."""

    def __post_init__(self) -> None:
        rules = {
            "its name must be 1 to 64 letters, digits or any of _-./:": is_a(self.name, str)
            and _NAME.fullmatch(self.name),
            "give it either a command or a url": bool(self.command) != bool(self.url),
            "its command or url must be one text": is_a(self.command or self.url, str),
            "its args must be a list of texts": are_texts(self.args),
            "its env must map names to texts": _maps_texts(self.env),
            "its cwd must be a path": self.cwd is None or is_a(self.cwd, str, PathLike),
            "its headers must map names to texts": _maps_texts(self.headers),
            "args, env and cwd need a command: a url takes headers": self.command
            or not (self.args or self.env or self.cwd),
            "headers and credentials need a url: a command takes env": self.url
            or not (self.headers or self.credentials),
            "its credentials must be a function of the ToolContext": self.credentials is None
            or callable(self.credentials),
            "trusted must be true or false": is_a(self.trusted, bool),
            "its effects must map tools to 'read', 'idempotent' or 'once'": _maps_texts(self.effects)
            and set(self.effects.values()) <= set(get_args(Effect)),
            "its approval must be true, false or a list of tools": is_a(self.approval, bool)
            or are_texts(self.approval),
            "its tools must be a list of names": self.tools is None or are_texts(self.tools),
            "its timeout must be a number of seconds above 0": is_seconds(self.timeout),
            "its startup_timeout must be a number of seconds above 0": is_seconds(self.startup_timeout),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InvalidInput(f"MCP server {clip(repr(self.name), 80)}: {rule}")


def is_a(value: object, *kinds: type) -> bool:
    return isinstance(value, kinds)


def are_texts(value: Any) -> bool:
    return is_a(value, list, tuple) and all(is_a(each, str) for each in value)


def _maps_texts(value: Any) -> bool:
    return is_a(value, Mapping) and are_texts([*value, *value.values()])


def is_seconds(value: Any) -> bool:
    return is_a(value, int, float) and not is_a(value, bool) and 0 < value < 1e9


def outline_of(server: McpServer) -> JsonObject:
    """What tells this server from others. Any part of its address may hold a secret, so that is hashed."""
    address = [server.command, [*server.args], {**server.env}, str(server.cwd or ""), server.url, {**server.headers}]
    approval = server.approval if isinstance(server.approval, bool) else sorted(server.approval)
    tools = None if server.tools is None else sorted(server.tools)
    options = [bool(server.credentials), server.trusted, {**server.effects}, approval, tools, float(server.timeout)]
    return {"name": server.name, "hash": fingerprint([address, options])}
