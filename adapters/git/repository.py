"""Reading the user's git repository, and fast-forwarding its base branch."""

import asyncio
import os
import shutil
import uuid
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

from ...domain.errors import InvalidInput
from .files import write
from .program import Git, GitFailed, listed, locked

HEADS = "refs/heads/"
_MARK = "perdure/id"
# Editors and shell prompts take the index's lock for a moment, and git does not wait for it.
_PAUSES = (0.1, 0.4, 1.5)


async def capture(workspace: Path) -> str:
    """The branch that is checked out in `workspace`, which must be the top of a work tree."""
    if not shutil.which("git"):
        raise InvalidInput("leases need git, which is not on this worker's PATH: install it")
    if not workspace.is_dir():
        raise InvalidInput(f"the workspace {workspace} is not a folder: create it, or check the path")
    git = Git(workspace)
    top = await git.attempt("rev-parse", "--show-toplevel")
    if top.code:
        raise InvalidInput(f"leases need a git work tree, and {workspace} is not one ({top.said}): run `git init`")
    if not workspace.samefile(top.line):
        raise InvalidInput(f"the workspace {workspace} is not the top of its work tree: use {top.line}")
    ref = await git.ask("symbolic-ref", "--quiet", "HEAD")
    if ref is None or not ref.startswith(HEADS):
        raise InvalidInput(f"HEAD is detached in {workspace}: check out the branch that the work should land on")
    if await Repository(workspace).find(ref) is None:
        raise InvalidInput(f"the branch {ref.removeprefix(HEADS)} in {workspace} has no commit: make a first one")
    return ref.removeprefix(HEADS)


def mark_of(workspace: Path) -> str:
    """What `Repository.mark` gave, or nothing."""
    try:
        return read(Repository(workspace).common / _MARK)
    except GitFailed:
        return ""


def read(path: Path) -> str:
    """One of git's one-line files, or nothing."""
    try:
        return os.fsdecode(path.read_bytes()).removesuffix("\n")
    except (FileNotFoundError, NotADirectoryError):
        return ""


@dataclass(frozen=True)
class Repository:
    top: Path

    @property
    def git(self) -> Git:
        return Git(self.top)

    @property
    def common(self) -> Path:
        """The git dir that all work trees share."""
        own = self.top / ".git"
        if not own.exists():
            raise GitFailed(f"there is no git repository at {self.top}: run the worker on a host that has it")
        if own.is_file():
            own = self.top / read(own).removeprefix("gitdir: ")
        return (own / read(own / "commondir")).resolve()

    def registry(self) -> AbstractAsyncContextManager[None]:
        """Held to add, drop or list worktrees: git fails on meeting one that another git is halfway through."""
        return locked(self.common / "perdure" / "worktrees")

    async def mark(self) -> str:
        """A name that tells this repository from its clones."""
        async with self.registry():
            if not read(path := self.common / _MARK):
                write(path, uuid.uuid4().hex.encode())
            return read(path)

    async def committed(self, branch: str) -> list[str]:
        return await self.git.names("ls-tree", "-r", "--name-only", HEADS + branch)

    async def uncommitted(self) -> list[str]:
        return await dirty(self.git, untracked="all")

    def linked(self) -> list[Path]:
        """The git dirs of the linked worktrees."""
        return sorted(self.common.glob("worktrees/*"))

    async def find(self, revision: str) -> str | None:
        return await self.git.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    async def resolve(self, revision: str) -> str:
        if found := await self.find(revision):
            return found
        raise GitFailed(f"{revision} is not in {self.top}: bring it back (see `git reflog`), then retry the Task")

    async def descends(self, commit: str, ancestor: str) -> bool:
        return await self.git.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    async def changed(self, since: str, until: str, *only: str) -> list[str]:
        options = ("-r", "--name-only", "--no-renames", "--ignore-submodules=none", *only)
        return await self.git.names("diff-tree", *options, since, until, "--")

    async def identity(self) -> dict[str, str]:
        """What must be added to the user's settings for git to commit."""
        fallback = {"user.name": "Perdure", "user.email": "perdure@localhost"}
        return {key: value for key, value in fallback.items() if not await self.git.ask("config", "--get", key)}

    async def checkout_of(self, branch: str) -> Path | None:
        async with self.registry():
            found = await self.git.line("for-each-ref", "--format=%(worktreepath)", HEADS + branch)
        return Path(found) if found.strip() else None

    async def advance(self, branch: str, old: str, new: str) -> bool:
        """Move `branch` from `old` to its descendant `new`. False if it is no longer at `old`."""
        ref = HEADS + branch
        if await asyncio.to_thread(self._is_rebasing, ref):
            raise GitFailed(f"{branch} is being rebased in {self.top}: finish or abort that, then retry the Task")
        checkout = await self.checkout_of(branch)
        if checkout is None:
            result = await self.git.attempt("update-ref", "-m", "perdure: fast-forward", ref, new, old)
        else:
            git = Git(checkout, config={f"branch.{branch}.mergeOptions": "", "pull.twohead": "ort"})
            # Git guards every uncommitted change but a deletion.
            deleted = set(await git.names("ls-files", "--deleted"))
            if lost := deleted & set(await self.changed(old, new, "--diff-filter=MT")):
                raise GitFailed(
                    f"{branch} cannot move without bringing back {listed(lost)}, deleted in {checkout}: "
                    "commit or undo the deletion, then retry the Task"
                )
            merge = ("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", new)
            result = await git.attempt(*merge)
            for pause in _PAUSES:
                if "index.lock" in result.said:
                    await asyncio.sleep(pause)
                    result = await git.attempt(*merge)
        tip = await self.resolve(ref)
        if tip != old or not result.code:
            return await self.descends(tip, new)
        raise GitFailed(
            f"{branch} could not be fast-forwarded in {checkout or self.top} "
            f"({result.said or f'git ended with status {result.code}'}): clear what is in the way, then retry the Task"
        )

    def _is_rebasing(self, ref: str) -> bool:
        # HEAD is detached meanwhile, so the branch looks free, but moving it would make that rebase fail at its end.
        folders = [
            folder / kind for folder in (self.common, *self.linked()) for kind in ("rebase-merge", "rebase-apply")
        ]
        return any(read(folder / "head-name") == ref for folder in folders)


async def dirty(git: Git, untracked: str) -> list[str]:
    options = ("--porcelain", "--no-renames", "--ignore-submodules=none", f"--untracked-files={untracked}")
    return [entry[3:] for entry in await git.names("status", *options)]
