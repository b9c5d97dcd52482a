"""A server built on the official SDK, which speaks the newest protocol: `mcp_sdk_server.py FOLDER [PORT]`."""

import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server import MCPServer

FOLDER = Path(sys.argv[1])
server = MCPServer("sdk")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
async def slow() -> str:
    (FOLDER / "begun").touch()
    try:
        return await anyio.sleep_forever()
    finally:
        (FOLDER / "stopped").touch()


if len(sys.argv) > 2:
    listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
