"""Branches and worktrees for leases, over the `git` program. Nothing here pushes or fetches."""

from .program import GitFailed, locked
from .repository import Repository, capture, mark_of
from .worktree import Worktree

__all__ = ["GitFailed", "Repository", "Worktree", "capture", "locked", "mark_of"]
