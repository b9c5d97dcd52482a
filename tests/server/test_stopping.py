"""What each protocol's caller is told when its copy of the service stops. The model is scripted."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack

import pytest
from a2a.client import ClientConfig, create_client
from a2a.types import Message, Part, Role, SendMessageRequest
from a2a.utils.errors import InternalError
from harness import eventually
from scenes import REQUEST, Bank
from service import Http, connected, served

from perdure import App

pytestmark = pytest.mark.service


async def ask(client, id):
    message = Message(message_id=id, role=Role.ROLE_USER, parts=[Part(text=REQUEST)])
    return [each async for each in client.send_message(SendMessageRequest(message=message))]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_no_caller_is_left_without_the_reason(model, client, monkeypatch, mode):
    monkeypatch.setattr("perdure.server.app._FINISHING_SECONDS", 3)
    run = {"threadId": "t", "runId": "r", "messages": [{"id": "1", "role": "user", "content": REQUEST}]}
    async with AsyncExitStack() as callers:
        async with served(App(tools=[Bank().tool()], publish=["refund"]), worker=False) as service:
            http = await callers.enter_async_context(Http(service.url, await service.key()))
            mcp = await callers.enter_async_context(connected(http, mode=mode))
            await mcp.list_tools()
            a2a = [
                await create_client(service.url, ClientConfig(streaming=s, httpx_client=http)) for s in (True, False)
            ]
            streamed, blocking = [asyncio.create_task(ask(each, f"m{n}")) for n, each in enumerate(a2a)]
            call = asyncio.create_task(mcp.call_tool("refund", {"order": "A-1"}))
            chat = await callers.enter_async_context(http.stream("POST", "/ag-ui", json=run))
            events = await callers.enter_async_context(http.stream("GET", "/v1/conversations/t/events"))

            async def all_wait():
                return len(await client.list()) == 4

            await eventually(all_wait)
        last = json.loads((await chat.aread()).decode().strip().rpartition("data: ")[2])
        assert (last["type"], last["code"]) == ("RUN_ERROR", "service_unavailable")
        assert (await events.aread()).startswith(b": this copy of the service is stopping")
        assert "do not make it again" in (await call).content[0].text
        with pytest.raises(InternalError, match="is stopping"):
            await streamed
        with pytest.raises(Exception, match="503"):
            await blocking


async def test_it_serves_beside_an_mcp_sdk_that_it_cannot_use(model, monkeypatch):
    monkeypatch.delitem(sys.modules, "perdure.server.protocols.mcp.transports", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.streamable_http_manager", None)
    async with served(worker=False) as service:
        http = await service.http()
        await http.refused(404, "POST", "/mcp", {})
        assert await http.ok("GET", "/healthz") == {"status": "ok"}
