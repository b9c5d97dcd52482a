"""The sandbox on Linux: new namespaces, with a file system that holds only the view."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from ...domain.errors import ToolError
from .git_copy import GitCopy
from .process import ProcessSpec
from .view import FileView

# With the shell as process 1, the kernel ends every other process of the command when the shell exits.
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--as-pid-1"),
)
# Process 1 is spared most signals, so the command gets a shell of its own.
_SHELL = ("/bin/sh", "-c", '/bin/sh -c "$1"; exit "$?"', "sh")
_FIRST_FREE_DESCRIPTOR = 10


def find_bwrap() -> str | None:
    """The system's comes first, because `PATH` may begin with a folder of the workspace."""
    return shutil.which("bwrap", path=os.defpath) or shutil.which("bwrap")


def confine(
    command: str,
    variables: Mapping[str, str],
    view: FileView,
    repository: Path | None,
    exits: ExitStack,
    *,
    network: bool,
) -> ProcessSpec:
    """The result's descriptors stay open until `exits` closes."""
    _add_temporary_folders(view)
    if repository and view.access.get(repository) == "hidden":
        view.links |= dict(_links_to_lease(view, repository, view.workspace))
    _keep_folders_in_place(view)
    sources = {path: path for path in view.access}
    if view.git and (entry := view.workspace / ".git") in view.access:
        view.access[entry], sources[entry] = "read", _stand_in_for(entry, view.git)

    options = ["--proc", "/proc", "--dev", "/dev", *(["--share-net"] if network else [])]
    descriptors, emptied = list[int](), list[Path]()
    for path, access in view.outermost_first():
        if access in ("read", "write"):
            descriptors.append(_open(sources[path], exits))
            options += ["--bind-fd" if access == "write" else "--ro-bind-fd", str(descriptors[-1]), str(path)]
        elif access == "temporary" or path.is_dir():
            options += ["--tmpfs", str(path)]
            emptied += [path] if access == "hidden" else []
        else:
            # Devices cannot be opened on such a mount, so the file gives "Permission denied".
            options += ["--ro-bind", os.devnull, str(path)]
    for link, target in view.links.items():
        if not view.shows(link) and not any(path.is_relative_to(link) for path in view.access):
            options += ["--symlink", target, str(link)]
    for path in (*emptied, "/"):
        options += ["--remount-ro", str(path)]
    arguments = [find_bwrap() or "bwrap", *_ISOLATION, *options, "--chdir", str(view.workspace), "--", *_SHELL, command]
    return ProcessSpec(arguments, {**variables, "TMPDIR": "/tmp"}, descriptors)


def _add_temporary_folders(view: FileView) -> None:
    for folder in (Path("/tmp"), Path("/var/tmp"), Path.home()):
        if folder.parent != folder and not view.shows(folder) and folder not in view.links:
            view.access[folder] = "temporary"


def _stand_in_for(entry: Path, git: GitCopy) -> Path:
    """What to mount on the workspace's `.git`, which is a file in a linked worktree."""
    if not entry.is_dir():
        (file := git.folder.with_name("gitfile")).write_bytes(b"gitdir: " + os.fsencode(git.folder) + b"\n")
        return file
    # In the original's place, these links would lead to themselves. Their targets are mounted on empty files.
    for link in (git.folder / target.relative_to(entry) for target in git.linked if git.original == entry):
        link.unlink()
        link.touch()
    return git.folder


def _links_to_lease(view: FileView, folder: Path, leased: Path) -> Iterator[tuple[Path, str]]:
    """A package that is installed as editable is imported from the repository's path, which must give the lease."""
    for entry in leased.iterdir():
        place = folder / entry.name
        if not any(path.is_relative_to(place) for path in (*view.access, *view.links)):
            yield place, str(entry)
        elif place not in view.access and place not in view.links and entry.is_dir() and not entry.is_symlink():
            yield from _links_to_lease(view, place, entry)


def _keep_folders_in_place(view: FileView) -> None:
    """A mount point cannot be renamed. Else a command could move a protected path away, and put its own there."""
    for path, access in view.outermost_first():
        for folder in path.parents if access in ("read", "hidden") else ():
            if view.access_to(folder) == "write":
                view.access[folder] = "write"


def _open(path: Path, exits: ExitStack) -> int:
    """By its path, bubblewrap would follow a link that another command has just put in the place of a folder."""
    import fcntl  # missing on Windows, where the client must still import

    opened = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        if Path(f"/proc/self/fd/{opened}").readlink() != path or stat.S_ISLNK(os.fstat(opened).st_mode):
            raise ToolError(f"{path} became a symbolic link as the command was about to start. Run it again.")
        # The launcher uses a low number itself.
        descriptor = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, _FIRST_FREE_DESCRIPTOR)
    finally:
        os.close(opened)
    exits.callback(os.close, descriptor)
    return descriptor
