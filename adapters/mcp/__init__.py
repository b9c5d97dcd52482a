"""The MCP client: the tools of other people's servers, as ordinary tools."""
