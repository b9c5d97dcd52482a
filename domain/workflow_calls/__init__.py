"""Calls of a tool that is a Temporal workflow of the user's own: their ids, payloads and rule."""
