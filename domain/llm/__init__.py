"""Messages, replies and prompts, and fitting a prompt into a model's window."""
