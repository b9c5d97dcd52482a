"""The MCP client: the tools of other people's servers, as ordinary tools."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

from ...authoring.mcp import McpServer
from ...authoring.tools import Tool
from ...domain.errors import SettingsError
from ..config.settings import Settings


async def connect(servers: Sequence[McpServer], settings: Settings, exits: AsyncExitStack) -> list[Tool[..., Any]]:
    """Start or reach every server, and give their tools. They work until `exits` is closed."""
    try:
        from .pool import ConnectionPool
        from .tools import tools_of
    except ImportError as error:
        raise SettingsError(
            f"MCP servers need the MCP SDK 2 ({error}): pip install '.[mcp]' in Perdure's checkout"
        ) from None

    pools = [ConnectionPool(server, settings) for server in servers]

    async def close() -> None:
        await asyncio.gather(*(pool.close() for pool in pools))

    exits.push_async_callback(close)
    # Not a TaskGroup, which on Python 3.11 leaves its caller marked as cancelled when a task fails.
    listings = [asyncio.create_task(tools_of(pool)) for pool in pools]
    try:
        tools: list[Tool[..., Any]] = [tool for listing in await asyncio.gather(*listings) for tool in listing]
    finally:
        for listing in listings:
            listing.cancel()
        await asyncio.gather(*listings, return_exceptions=True)
    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            raise SettingsError(f"{count} MCP servers have a tool that would be named {name!r}: rename one server")
    return tools
