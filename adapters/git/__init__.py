"""Branches and worktrees for leases, over the `git` program. Nothing here pushes or fetches."""

from .program import GitFailed, locked
from .repository import capture
from .worktree import Worktree

__all__ = ["GitFailed", "Worktree", "capture", "locked"]
