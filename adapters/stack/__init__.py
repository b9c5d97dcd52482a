"""The embedded stack: a real Temporal server, a real Postgres and, if asked for, llama.cpp, under one home."""

from .llama import LocalModel, is_local
from .packages import install
from .stack import Endpoints, ServerName, Stack

__all__ = ["Endpoints", "LocalModel", "ServerName", "Stack", "install", "is_local"]
