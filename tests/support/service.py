"""The service on a loopback port, in this process or as `perdure serve`, and HTTP clients that have its keys."""

import json
import re
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import mcp
from command import started
from harness import eventually
from mcp.client.streamable_http import streamable_http_client
from scenes import REQUEST, serving

from perdure import App, Settings
from perdure.client import ServerClient
from perdure.server import app as service

EVERY_SCOPE = ("admin",)


class Http(httpx2.AsyncClient):
    """A caller with a key."""

    def __init__(self, url, key):
        headers = {"Authorization": f"Bearer {key.secret}"} if key else {}
        limits = httpx2.Limits(max_connections=None)
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, limits=limits)
        self.key = key

    async def ok(self, method, path, body=None, **options):
        """The JSON of a response that must be a success."""
        response = await self.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    async def refused(self, status, method, path, body=None, **options):
        """The detail of a response that must be a problem with this status."""
        response = await self.request(method, path, json=body, **options)
        assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
            response.text
        )
        return response.json()["detail"]

    async def start(self, request=REQUEST, **fields):
        """The path of a new Mission."""
        return f"/v1/missions/{(await self.ok('POST', '/v1/missions', {'request': request, **fields}))['id']}"

    async def until(self, path, holds):
        async def probe():
            found = await self.ok("GET", path)
            return holds(found) and found

        return await eventually(probe)

    async def asked(self, path):
        mission = await self.until(path, lambda mission: mission["interactions"] or mission["ended_at"])
        assert mission["interactions"], mission
        return mission["interactions"][0]

    async def ended(self, path, status="completed"):
        mission = await self.until(path, lambda mission: mission["status"] not in ("running", "paused"))
        assert mission["status"] == status, mission["error"]
        return mission

    async def events(self, path, **options):
        """The (id, event) of each server-sent event."""
        async with self.stream("GET", path, **options) as response:
            assert response.status_code == 200, await response.aread()
            fields = {}
            async for line in response.aiter_lines():
                name, _, value = line.partition(": ")
                fields[name] = value
                if not line and "data" in fields:
                    yield fields.get("id"), json.loads(fields["data"])
                    fields = {}


@asynccontextmanager
async def connected(http, path="/mcp", **options):
    """The official MCP client, with this caller's key."""
    async with mcp.Client(streamable_http_client(str(http.base_url.join(path)), http_client=http), **options) as client:
        yield client


class Service:
    def __init__(self, url, client, exits):
        self.url, self.client, self._exits = url, client, exits

    async def key(self, org="default", scopes=EVERY_SCOPE, **options):
        return await self.client.for_org(org).keys.create(scopes=scopes, **options)

    async def http(self, org="default", scopes=EVERY_SCOPE, **options):
        return await self.using(await self.key(org, scopes, **options))

    async def using(self, key):
        return await self._exits.enter_async_context(Http(self.url, key))


@asynccontextmanager
async def served(app=None, *, worker=True, workspace=None, **settings):
    """The service in this process, with a worker beside it."""
    app = app or App()
    async with AsyncExitStack() as exits:
        if worker:
            await exits.enter_async_context(serving(app, workspace=workspace, settings=Settings(**settings)))
        client = await exits.enter_async_context(await ServerClient.serving(app, workspace, Settings(**settings)))
        listener = exits.enter_context(service.listen("127.0.0.1", 0))
        await exits.enter_async_context(service.serving(client, listener))
        yield Service(f"http://127.0.0.1:{listener.getsockname()[1]}", client, exits)


@asynccontextmanager
async def serve_command(client, *arguments, **options):
    """`perdure serve` as a process. Its `command` is that process."""
    with started("serve", "--port", 0, *arguments, **options) as command:
        await command.says("Serving at")
        async with AsyncExitStack() as exits:
            found = Service(re.search(r"Serving at (\S+)\. ", command.err)[1], client, exits)
            found.command = command
            yield found
