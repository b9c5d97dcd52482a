"""The ways in from outside: HTTP, the console and the agent protocols. None of them keeps a state of its own."""
