"""Another framework's agent inside an executor: its model calls and its tool calls."""
