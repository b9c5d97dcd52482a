"""The HTTP API, the console and the agent protocols. None of them keeps state of its own."""
