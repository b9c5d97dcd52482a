"""Writing and deleting files inside a worktree, without git."""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath


def within(name: str, paths: Sequence[str]) -> bool:
    return any(PurePosixPath(name).is_relative_to(path) for path in paths)


def write(path: Path, content: bytes) -> None:
    """All or nothing."""
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)


def delete(path: Path) -> None:
    """A file, a link or a whole folder, if it is there. Links are never followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        # Some build tools leave read-only folders.
        path.chmod(0o700)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)


def delete_below(top: Path, names: Iterable[str]) -> None:
    """Delete these, and the folders that this leaves empty."""
    for name in names:
        delete(top / name)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (top / parent).rmdir()
