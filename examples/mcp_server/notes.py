"""An MCP server that keeps notes. `perdure run "Note that I need tea" --mcp mcp.json` starts it."""

from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

NOTES = Path("notes.txt")
server = MCPServer("notes")


@server.tool()
def add_note(text: str) -> str:
    """Add a note."""
    with NOTES.open("a") as notes:
        print(text, file=notes)
    return "Noted."


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_notes() -> str:
    """All notes, one a line."""
    return NOTES.read_text().strip() if NOTES.exists() else "There are none."


server.run()
