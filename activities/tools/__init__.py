"""The tool gateway, which every tool call passes."""
