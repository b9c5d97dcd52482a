"""Finding the workspace, and reading the files that a caller attaches from its own machine."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from os import PathLike
from pathlib import Path

from ..domain.errors import InvalidInput
from ..domain.missions.artifacts import MAX_ARTIFACT_BYTES, check_artifact_name
from ..domain.missions.request import Attachment
from .postgres import blob_holds
from .postgres.database import Database

MAX_FILES = 1000

StrPath = str | PathLike[str]


def find_workspace(path: StrPath | None) -> Path | None:
    if path is None:
        return None
    if path == "":
        raise InvalidInput("the workspace is an empty name: give a folder, such as '.'")
    folder = Path(path).resolve()
    if not folder.is_dir():
        raise InvalidInput(f"the workspace {path} is not a folder: create it, or check the path")
    return folder


async def attach(
    db: Database, org: str, paths: Sequence[StrPath], workspace: Path | None, holds: AsyncExitStack
) -> tuple[Attachment, ...]:
    """Store the files that are not in the workspace already, so that any worker can have them.

    `prune` leaves them alone until `holds` is closed.
    """
    if isinstance(paths, str | PathLike):
        raise InvalidInput("files takes a list of paths: put the path in one")
    if len(paths) > MAX_FILES:
        raise InvalidInput(f"a request takes at most {MAX_FILES:,} files: give their folder as the workspace")
    attached: dict[str, Attachment] = {}
    for given in paths:
        path = Path(given)
        if not path.is_file():
            remedy = "give a folder as the workspace" if path.is_dir() else "check the path"
            raise InvalidInput(f"{given} is not a file: {remedy}")
        if workspace and path.resolve().is_relative_to(workspace):
            file = Attachment(name=check_artifact_name(path.resolve().relative_to(workspace).as_posix()))
        else:
            name, content = check_artifact_name(path.name), await asyncio.to_thread(_read, path)
            sha256 = await holds.enter_async_context(blob_holds.stored(db, org, content))
            file = Attachment(name=name, sha256=sha256, size=len(content))
        if attached.setdefault(file.name, file) != file:
            raise InvalidInput(f"two different files are named {file.name!r}: rename one, or use a workspace")
    return tuple(attached.values())


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_ARTIFACT_BYTES:
        raise InvalidInput(f"{path} is over {MAX_ARTIFACT_BYTES >> 20} MiB: give its folder as the workspace")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read {path} ({error.strerror}): check its permissions") from None
