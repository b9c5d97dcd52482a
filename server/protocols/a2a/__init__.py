"""A2A 1.0 over JSON-RPC. A task is a Mission and a context a conversation, so any copy serves any request."""

from .routes import CARD, router

__all__ = ["CARD", "router"]
