"""Reading the files that authors write: agents' folders, skills, MCP configurations and vocabularies."""
