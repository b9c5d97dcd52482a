"""What a Mission with leases fixes about its repository when it is admitted."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ...adapters.git import Repository, capture
from ...adapters.postgres import documents
from ...adapters.postgres.database import Database, MissionRow
from ...domain.base import Ref
from ...domain.errors import InvalidInput
from ...domain.missions.request import Request
from ...domain.releases.release import Release
from ...domain.repositories.review import Leases
from ...domain.text import storable


@dataclass(frozen=True)
class BaseCommit:
    """Each is a column of the Mission's row."""

    base: str | None = None
    repository: str | None = None
    uncommitted: Ref | None = None


def leases_of(release: Release, request: Request, workspace: str | None) -> Leases | None:
    if request.leases and not workspace:
        raise InvalidInput("the plan asks for leases, and the Mission has no repository: give one as --workspace")
    if request.leases and release.leases and request.leases != release.leases:
        raise InvalidInput("the plan asks for other leases than its App has: take `leases` out of one of them")
    return (release.leases or request.leases) if workspace else None


async def find_base_commit(
    db: Database,
    home: Path,
    row: MissionRow,
    request: Request,
    leases: Leases,
    workspace: Path,
    original: MissionRow | None,
) -> BaseCommit:
    """A retry or a fork starts from the same base as its `original`, because the work that it takes over is there."""
    in_place = leases.commit == "none"
    if original and original.repository and in_place == (original.base is None):
        if not original.uncommitted:
            return BaseCommit(original.base, original.repository)
        names = cast(list[str], await documents.get(db, original, original.uncommitted))
        return BaseCommit(None, original.repository, await documents.put(db, row, [*names]))
    base, repository = await capture(workspace), Repository(workspace)
    try:
        mark = await repository.mark()
    except OSError as error:
        raise InvalidInput(f"cannot write to {error.filename} ({error.strerror}): check its permissions") from None
    if in_place:
        names = [storable(name) for name in await repository.uncommitted()]
        return BaseCommit(None, mark, await documents.put(db, row, [*names]) if names else None)
    if home.resolve().is_relative_to(workspace):
        raise InvalidInput("worktrees must lie outside the repository, and PERDURE_HOME is inside it: move that")
    own = {file.name for file in request.files if not file.sha256}
    if own and (missing := own - set(await repository.committed(base))):
        raise InvalidInput(
            f"the attached file {min(missing)} is not committed, so no lease would have it: "
            "commit it, or attach a copy from outside the repository"
        )
    return BaseCommit(base, mark)
