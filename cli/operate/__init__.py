"""The commands that look after the stack and the workers."""
