"""Real MCP server processes for the tests, and their tools without a worker."""

import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
from harness import eventually
from workspace_context import context_in

from perdure import Settings
from perdure.adapters.mcp import connect
from perdure.authoring.mcp import McpServer

HERE = Path(__file__).parent
TRANSPORTS = ["stdio", "http"]


def listed(name="pay", properties=None, **fields):
    """A tool as a server lists it."""
    schema = {"type": "object", "properties": {"order": {"type": "string"}} if properties is None else properties}
    return {"name": name, "description": f"The {name} tool", "inputSchema": schema, **fields}


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    """One of the tests' own servers. Over HTTP it runs from the start, and on stdio its client starts it."""

    def __init__(self, folder, transport, *, script="mcp_raw_server.py", **setup):
        folder.mkdir()
        self.folder, self.http, self.port, self.process = folder, transport == "http", 0, None
        quickly = ["-S"] if script == "mcp_raw_server.py" else []
        self.command = [sys.executable, *quickly, str(HERE / script), str(folder)]
        self._setup = {"tools": [listed()]}
        self.change(**setup)
        (folder / "journal.jsonl").touch()
        if self.http:
            self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    def declared(self, name="shop", **options):
        address = {"url": self.url} if self.http else {"command": self.command[0], "args": self.command[1:]}
        return McpServer(name, **address, **options)

    def change(self, **setup):
        self._setup |= setup
        (self.folder / "next.json").write_text(json.dumps(self._setup))
        (self.folder / "next.json").replace(self.folder / "setup.json")

    def received(self, method=None):
        lines = (self.folder / "journal.jsonl").read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if method in (None, entry.get("method"))]

    @property
    def calls(self):
        return [entry["params"].get("arguments") for entry in self.received("tools/call")]

    @property
    def running(self):
        """The processes that its client has started and that are still there."""
        return [entry["pid"] for entry in self.received("started") if alive(entry["pid"])]

    def start(self):
        self.process = subprocess.Popen([*self.command, str(self.port)], stdout=subprocess.PIPE)
        with self.process.stdout:
            self.port = int(self.process.stdout.readline())

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    async def restart(self, **setup):
        self.stop()
        for pid in self.running:
            os.kill(pid, 9)
        await eventually(lambda: not self.running)
        self.change(**setup)
        if self.http:
            self.start()


class Tools(dict):
    async def call(self, name, ctx=None, **arguments):
        tool = self[name]
        return await tool.function(**tool.bind(tool.validate(arguments)[0], ctx or context()))


def context(**fields):
    return replace(context_in(Path.cwd()), **fields)


@asynccontextmanager
async def connected(*servers):
    async with AsyncExitStack() as exits:
        yield Tools((tool.name, tool) for tool in await connect(servers, Settings(), exits))
