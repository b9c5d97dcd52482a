"""Tools that write and edit the files of the workspace."""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import suppress
from os import fsync
from pathlib import Path

from ...authoring.context import FileChange, ToolContext
from ...authoring.tools import tool
from ...domain.base import digest
from ...domain.errors import ToolError
from ...domain.missions.artifacts import check_artifact_name
from ...domain.text import storable
from ...domain.tools.file_history import FileWrite, Knowledge
from ...domain.tools.media_types import DOCUMENTS, PICTURES, media_type_of
from .editing import TextFile
from .paths import MAX_FILE_BYTES, Workspace, reporting

_NOT_KNOWN: dict[Knowledge, str] = {
    "none": "it exists, and you have not read it",
    "part": "you have read only a part of it",
    "outdated": "it has changed since you last saw it",
}


@tool(effect="idempotent", writes_files=True)
async def write_file(path: str, content: str, *, ctx: ToolContext) -> str:
    """Write a whole text file. Read an existing one first."""
    content = storable(content)

    def new_content(current: bytes | None, change: FileChange) -> bytes:
        if not current or current == content.encode():
            return content.encode()
        file = _text_file(path, current, change)
        data = file.rewritten(content, ctx.runtime.hide)
        known = change.history.knowledge_of(digest(current))
        if data != current and known != "whole" and (change.must_read_first or change.history.reads):
            raise ToolError(
                f"{path!r} was not written, because {_NOT_KNOWN[known]}. "
                "Read all of it with read_file and then write it or, if you have edit_file, change one place with that."
            )
        return data

    name, size, caveat = await _change(path, new_content, ctx, is_whole=True)
    return f"Wrote {size:,} bytes to {name}.{caveat}"


@tool(effect="idempotent", writes_files=True)
async def edit_file(path: str, old: str, new: str, *, ctx: ToolContext) -> str:
    """Replace the exact text `old` with `new`, in one place of a file."""

    def new_content(current: bytes | None, change: FileChange) -> bytes:
        if current is None:
            raise ToolError(f"{path!r} does not exist. Call list_files to see what does, or write_file to make it.")
        if change.history.outcome_of(ctx.idempotency_key, digest(current)) == "unknown":
            raise ToolError(f"An earlier try may have made this edit, and {path!r} has changed since. Read it to see.")
        file = _text_file(path, current, change)
        return file.edited(storable(old), storable(new), ctx.runtime.hide)

    name, _, caveat = await _change(path, new_content, ctx, is_whole=False)
    return f"Edited {name}.{caveat}"


def _text_file(path: str, content: bytes, change: FileChange) -> TextFile:
    if media_type_of(content) in (*DOCUMENTS, *PICTURES):
        raise ToolError(f"{path!r} is a document or a picture, which text would destroy. Write another file.")
    return TextFile.of(path, content, change.history.encoding)


async def _change(
    path: str, new_content: Callable[[bytes | None, FileChange], bytes], ctx: ToolContext, *, is_whole: bool
) -> tuple[str, int, str]:
    """Make a call's change once, however often it is tried. Gives the file's name and size, and any caveat."""
    workspace, files, call = Workspace(ctx.workspace), ctx.runtime.files, ctx.idempotency_key
    target = workspace.locate(path)
    with reporting(path):
        if path.endswith("/") or target == workspace.root or (target.exists() and not target.is_file()):
            raise ToolError(f"{path!r} is a folder or a special file. Give a path such as 'notes/q3.md'.")
        name = check_artifact_name(workspace.name(target))
    caveat = await files.check_write(name)

    def load() -> bytes | None:
        with reporting(path), suppress(FileNotFoundError):
            target.stat()
            return workspace.content(path)
        return None

    while True:
        async with files.changing(name) as change:
            current = await asyncio.to_thread(load)
            before = None if current is None else digest(current)
            if change.history.outcome_of(call, before) == "happened":
                return name, len(current or b""), caveat
            data = await asyncio.to_thread(new_content, current, change)
            if len(data) > MAX_FILE_BYTES:
                raise ToolError(f"The content is larger than {MAX_FILE_BYTES // 2**20} MiB. Write several files.")
            is_known = is_whole or change.history.knowledge_of(before or "") == "whole"
            write = FileWrite(call=call, before=before, after=digest(data), is_known=is_known)
            # The draft is named for the call, so that the next try clears away one that a crash has left.
            draft = target.with_name(f".perdure-{digest(call)[:32]}.tmp")
            with reporting(path):
                await asyncio.to_thread(_write_draft, draft, target, data)
            try:
                if not await change.record(write, data):
                    continue
                # Editors and commands take no lock, and recording may have waited for the database.
                if not change.is_stored and await asyncio.to_thread(load) != current:
                    raise ToolError(f"{path!r} was not written, because it has just changed. Read it again.")
                with reporting(path):
                    draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
            return name, len(data), caveat


def _write_draft(draft: Path, target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            fsync(file.fileno())
    except OSError:
        draft.unlink(missing_ok=True)
        raise
