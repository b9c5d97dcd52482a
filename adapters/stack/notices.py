"""Helpers for the progress messages of a slow download or start."""

from collections.abc import Callable

Notify = Callable[[str], None]


def quiet(_line: str) -> None:
    """The `Notify` that says nothing."""


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"
