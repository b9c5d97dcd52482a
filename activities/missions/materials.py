"""Gathering, at admission, what a Mission's prompts will say of its files and its workspace."""

import asyncio
from pathlib import Path

from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.earlier import files as earlier_files
from ...domain.errors import Corrupted, ToolError
from ...domain.llm.materials import FilePreview, Materials
from ...domain.missions.artifacts import MAX_ARTIFACT_BYTES
from ...domain.missions.request import Attachment, Request
from ...domain.releases.release import Release
from ...domain.tools.credential_files import holds_credentials
from ...toolkit.files import previews
from ...toolkit.files.paths import Workspace
from ..runtime.vault import Vault

_MOST_PREVIEWS = 8
_PREVIEW_SECONDS = 5
_TREE_LINES, _MOST_WALKED = 20, 300
_MOST_EARLIER_FILES = 100


def reads_freely(release: Release) -> bool:
    """A policy, a hook or the App's own `read_file` may keep a file from the model, and a preview would pass it by."""
    reader = release.named(["read_file"]).get("read_file")
    return bool(reader and reader.needs_workspace) and not release.policy and "tool" not in release.hooks


def to_preview(request: Request, release: Release) -> list[Attachment]:
    if not (request.files and reads_freely(release)):
        return []
    files = [file for file in request.files if not holds_credentials(file.name.split("/"))]
    return [file for file in files if file.size <= previews.MAX_PREVIEWED_BYTES][:_MOST_PREVIEWS]


def takes_long(request: Request, release: Release) -> bool:
    return any(previews.is_slow_to_preview(file.name) for file in to_preview(request, release))


def recorded(known: Materials, release: Release) -> Materials:
    """What a trial Mission is told: the same as its original, unless its own release may keep files from the model."""
    return known if reads_freely(release) else known.model_copy(update={"previews": {}, "tree": ()})


async def gather(
    db: Database,
    row: MissionRow,
    vault: Vault,
    request: Request,
    release: Release,
    workspace: Path | None,
    *,
    follows_others: bool,
) -> Materials:
    """A Mission with no files and no workspace, that is the first of its conversation, costs nothing here."""

    async def preview(file: Attachment) -> FilePreview | None:
        try:
            if file.sha256:
                content = await db.blobs.get(row.org, file.sha256)
            elif workspace:
                content = await asyncio.to_thread(_read, workspace, file.name)
            else:
                return None
        except (ToolError, OSError, Corrupted):
            return None
        return await asyncio.to_thread(previews.preview, file.name, content, vault.secrets.hide, _PREVIEW_SECONDS)

    wanted = to_preview(request, release)
    found = zip(wanted, await asyncio.gather(*map(preview, wanted)), strict=True)
    agents_file = await asyncio.to_thread(previews.read_agents_file, workspace, vault.secrets.hide) if workspace else ""
    tree: list[str] = []
    if workspace and not request.files and reads_freely(release):
        tree = await asyncio.to_thread(previews.tree, workspace, _TREE_LINES, _MOST_WALKED)
    tree = list(map(vault.secrets.hide, tree))
    await vault.store()
    files, artifacts = await _left_by_others(db, row, request) if follows_others else ((), ())
    return Materials(
        previews={file.name: seen for file, seen in found if seen},
        earlier_files=files,
        earlier_artifacts=artifacts,
        agents_file=agents_file,
        tree=tuple(tree),
    )


def _read(workspace: Path, name: str) -> bytes:
    return Workspace(workspace).file(name, previews.MAX_PREVIEWED_BYTES).read_bytes()


async def _left_by_others(
    db: Database, row: MissionRow, request: Request
) -> tuple[tuple[Attachment, ...], tuple[str, ...]]:
    """The newest files, which go into its folder, and the names of the newest artifacts."""
    async with db.session(row) as session:
        found = await earlier_files.in_folders(session, _MOST_EARLIER_FILES)
        saved = await earlier_files.saved(session, earlier_files.MOST_ARTIFACTS)
    files: list[Attachment] = []
    names, room = [file.name for file in request.files], MAX_ARTIFACT_BYTES
    for each in found:
        if each.size <= room and not any(_collide(each.name, name) for name in names):
            files.append(Attachment(name=each.name, sha256=each.sha256, size=each.size))
            names.append(each.name)
            room -= each.size
    return tuple(files), tuple(each.name for each in saved)


def _collide(one: str, other: str) -> bool:
    """Whether a folder cannot hold both."""
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
