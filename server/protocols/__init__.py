"""The agent protocols: A2A, ACP, AG-UI and MCP."""
