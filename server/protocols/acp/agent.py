"""The handler of ACP's methods: opening and loading sessions, prompts and cancels. A session is a conversation."""

import asyncio
import secrets
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, cast

from acp import PROTOCOL_VERSION, Agent, RequestError, run_agent
from acp import Client as Editor
from acp import schema as acp

from ....authoring.loading.mcp_files import usable_name
from ....authoring.mcp import McpServer
from ....domain.base import check_id
from ....domain.errors import InvalidInput, NotFound, PerdureError
from ....domain.text import clip
from .content import Block, text_of
from .session import AcpSession, HostedConversation

_Servers = Sequence[acp.HttpMcpServer | acp.SseMcpServer | acp.AcpMcpServer | acp.McpServerStdio] | None


class SessionHost(Protocol):
    async def __call__(self, id: str, cwd: str, servers: Sequence[McpServer], *, known: bool) -> HostedConversation:
        """Serve a conversation in this folder. One that is `known` must have a Mission, and its live one goes on."""
        ...


@contextmanager
def _explained() -> Generator[None]:
    try:
        yield
    except PerdureError as error:
        code = -32602 if isinstance(error, InvalidInput) else -32002 if isinstance(error, NotFound) else -32603
        raise RequestError(code, str(error)) from None


def _servers(given: _Servers, cwd: str) -> list[McpServer]:
    """An editor would ask before it called one of their tools, so each call needs approval."""
    servers: list[McpServer] = []
    for each in given or ():
        name = usable_name(each.name)
        if isinstance(each, acp.McpServerStdio):
            env = {variable.name: variable.value for variable in each.env}
            servers.append(McpServer(name, command=each.command, args=each.args, env=env, cwd=cwd, approval=True))
        elif isinstance(each, acp.HttpMcpServer):
            headers = {header.name: header.value for header in each.headers}
            servers.append(McpServer(name, url=each.url, headers=headers, approval=True))
        else:
            raise InvalidInput(f"the MCP server {clip(name, 80)!r} uses {each.type}: give it a command or an HTTP url")
    return servers


class _Agent:
    """The SDK calls these by their names, and answers any other method with "not found"."""

    _editor: Editor

    def __init__(self, host: SessionHost) -> None:
        self._host = host
        self.sessions: dict[str, AcpSession] = {}

    def on_connect(self, editor: Editor) -> None:
        self._editor = editor

    async def initialize(self, **_: Any) -> acp.InitializeResponse:
        return acp.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_info=acp.Implementation(name="perdure", title="Perdure", version=version("perdure")),
            agent_capabilities=acp.AgentCapabilities(
                load_session=True,
                prompt_capabilities=acp.PromptCapabilities(embedded_context=True),
                mcp_capabilities=acp.McpCapabilities(http=find_spec("mcp") is not None),
            ),
            auth_methods=[],
        )

    async def new_session(self, cwd: str, mcp_servers: _Servers = None, **_: Any) -> acp.NewSessionResponse:
        id = f"acp-{secrets.token_hex(8)}"
        await self._open(id, cwd, mcp_servers, known=False)
        return acp.NewSessionResponse(session_id=id)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: _Servers = None, **_: Any
    ) -> acp.LoadSessionResponse:
        await self._open(session_id, cwd, mcp_servers, known=session_id not in self.sessions)
        return acp.LoadSessionResponse()

    async def _open(self, id: str, cwd: str, servers: _Servers, *, known: bool) -> None:
        with _explained():
            if not Path(cwd).is_absolute():
                raise InvalidInput(f"the cwd {clip(cwd, 200)!r} is not absolute: give the project's whole path")
            hosted = await self._host(check_id(id, "session id"), cwd, _servers(servers, cwd), known=known)
            if earlier := self.sessions.get(id):
                earlier.close()
            session = self.sessions[id] = AcpSession(self._editor, hosted)
            await session.replay()
            session.follow()

    def _session(self, id: str) -> AcpSession:
        if id not in self.sessions:
            raise NotFound(f"no session {clip(id, 80)!r} is open: load it first, or make a new one")
        return self.sessions[id]

    async def prompt(self, session_id: str, prompt: Sequence[Block], **_: Any) -> acp.PromptResponse:
        with _explained():
            session = self._session(session_id)
            return acp.PromptResponse(stop_reason=await session.prompt(text_of(prompt, session.hosted.folder)))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self.sessions.get(session_id):
            await session.cancel()


async def converse(host: SessionHost, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Until the editor hangs up, which leaves every Mission intact."""
    agent = _Agent(host)
    try:
        await run_agent(cast(Agent, agent), writer, reader)
    finally:
        for session in agent.sessions.values():
            session.close()
