"""Perdure as an MCP server. Its callers are models, so no tool of it answers for a person."""
