"""Finding what a command must not see in a folder, and disabling the settings that a command has left there."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...domain.errors import ToolError
from ...domain.missions.artifacts import FENCE
from ...domain.tools.credential_files import holds_credentials, is_private_folder
from ...toolkit.files.paths import BULKY_FOLDERS, MAX_ENTRIES
from ..git.files import delete

# These are large, and hold certificates and modules with the names of credential files.
_DEPENDENCIES = (*BULKY_FOLDERS, "site-packages")


def private_in(top: Path) -> Iterator[Path]:
    """What the file tools refuse, and sockets and pipes, which lead to other processes. Dependencies are skipped."""
    pending, seen = [top], 0
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except PermissionError:
            # Its owner could open it again.
            yield folder
            continue
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            raise ToolError(
                f"The workspace holds more than {MAX_ENTRIES:,} files, too many to check for credentials. "
                "Ask the user for a smaller one."
            )
        if folder != top and any(entry.name == FENCE for entry in entries):
            yield folder
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                if holds_credentials(_names(folder, top, entry.name)) or _is_channel(entry):
                    yield Path(entry)
            elif is_private_folder(entry.name):
                yield Path(entry)
            elif entry.name not in _DEPENDENCIES:
                pending.append(Path(entry))


def _names(folder: Path, top: Path, name: str) -> list[str]:
    return [name] if folder == top else [folder.name, name]


def _is_channel(entry: os.DirEntry[str]) -> bool:
    if entry.is_file(follow_symlinks=False) or entry.is_symlink():
        return False
    try:
        mode = entry.stat(follow_symlinks=False).st_mode
    except FileNotFoundError:
        return False
    return stat.S_ISSOCK(mode) or stat.S_ISFIFO(mode)


def settings_in(workspace: Path, protected: Collection[Path], *, opening: bool = False) -> Iterator[Path]:
    """Git runs what a `.git` names, and Perdure obeys a `.env` at the top. Only `protected` folders are not entered.

    With `opening`, so are those whose permissions a command may have taken away.
    """
    pending = [workspace]
    while pending:
        folder = pending.pop()
        # It has gone, or is another user's.
        with suppress(OSError):
            if opening and not os.access(folder, os.R_OK | os.X_OK):
                folder.chmod(folder.stat().st_mode | stat.S_IRUSR | stat.S_IXUSR)
            with os.scandir(folder) as listing:
                entries = list(listing)
            for entry in entries:
                name = entry.name.casefold()
                if name == ".git" or (name == ".env" and folder == workspace):
                    yield Path(entry)
                elif entry.is_dir(follow_symlinks=False) and (inner := Path(entry)) not in protected:
                    pending.append(inner)


def disable(path: Path, *, is_leased: bool) -> str:
    """Returns what was done. Outside a lease, somebody else may have made the file while the command ran."""
    path.parent.chmod(path.parent.stat().st_mode | stat.S_IWUSR)
    if is_leased:
        delete(path)
        return "removed"
    names = (path.with_name(f"{path.name}.disabled-{number}") for number in count(1))
    return f"renamed to {path.rename(next(name for name in names if not os.path.lexists(name))).name}"
