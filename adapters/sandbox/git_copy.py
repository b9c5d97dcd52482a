"""A git dir for a command to read. The real one has hooks and settings, which may hold tokens."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ..git import Repository, Worktree, submodules
from ..git.program import Git, nul_separated
from ..git.repository import read
from .git_history import detach

# What git needs to read the repository and its files rightly. None of these names a program or a server.
_SETTINGS = (
    r"^(core\.(repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)"
    r"|extensions\.(objectformat|refstorage))$"
)
_SHARED = ("packed-refs", "shallow", "info/exclude")
_LINKED = ("objects", "refs", "reftable")


@dataclass(frozen=True)
class GitCopy:
    folder: Path
    original: Path
    """The git dir that all the repository's work trees share."""
    linked: list[Path]
    """The files of the original to which the copy has links."""
    submodules: list[Path]

    async def overlook(self, workspace: Path, hidden: list[Path]) -> None:
        """Keep git from reporting the tracked files that a command cannot read as changed."""
        git = Git(workspace, self.folder)
        if hidden:
            names = await git.names("ls-files", "--", *(f":(literal){path.relative_to(workspace)}" for path in hidden))
            await git.attempt("update-index", "--skip-worktree", "-z", "--stdin", feed=nul_separated(names))


async def copy_git_dir(workspace: Path, repository: Path | None, folder: Path) -> GitCopy | None:
    """None unless the workspace is the top of a work tree. `repository` is that of a lease."""
    if not shutil.which("git") or not (own := _git_dir(workspace, repository)):
        return None
    common = Repository(repository or workspace).common
    if not (common / "objects").is_dir():
        return None
    (folder / "info").mkdir(parents=True)
    files = {name: common / name for name in _SHARED} | {name: own / name for name in ("HEAD", "index")}
    for name, file in (files | {each.name: each for each in own.glob("sharedindex.*")}).items():
        if file.is_file():
            # With its time, by which git tells whether a file of the same size may have changed.
            shutil.copy2(file, folder / name)
    for name in _LINKED:
        if (common / name).is_dir():
            (folder / name).symlink_to(common / name)
    settings = await Git(folder.parent).attempt("config", "--file", str(common / "config"), "--get-regexp", _SETTINGS)
    with (folder / "config").open("w") as config:
        for name, _, value in (line.partition(" ") for line in settings.line.splitlines()):
            section, _, key = name.partition(".")
            config.write(f"[{section}]\n{key} = {value or 'true'}\n")
    copy = Git(workspace, folder)
    linked, inner = await detach(copy, folder, common), await submodules.below(copy)
    return GitCopy(folder, common, linked, [workspace / name for name in inner])


def _git_dir(workspace: Path, repository: Path | None) -> Path | None:
    if repository:
        return Worktree(repository, "", workspace, "").git_dir()
    own = workspace / ".git"
    if own.is_file():
        own = workspace / read(own).removeprefix("gitdir: ")

    return own if (own / "HEAD").is_file() and not (workspace / ".git").is_symlink() else None
