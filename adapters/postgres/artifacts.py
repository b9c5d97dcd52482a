"""The table of artifacts, which maps a Mission's file names to blobs."""

from collections.abc import Sequence

from ...domain.errors import NotFound
from ...domain.missions.artifacts import Artifact
from ...domain.missions.request import Attachment, MissionKey, Request
from ...domain.text import clip, storable
from .database import Connection, Database, MissionRow, Session, Transaction

_LATEST = """SELECT DISTINCT ON (name) name, sha256, size, kind, task FROM perdure.artifacts
             WHERE org = $1 AND mission = $2 AND {} ORDER BY name, time DESC"""


async def _latest(session: Session, where: str, *values: object) -> list[Artifact]:
    return [Artifact.model_validate(dict(row)) for row in await session.fetch(_LATEST.format(where), *values)]


async def every(session: Session) -> list[Artifact]:
    return await _latest(session, "true")


async def of_tasks(session: Session, tasks: list[str]) -> list[Artifact]:
    return await _latest(session, "task = ANY($3) AND kind <> 'overflow'", tasks)


async def previewed_in(session: Session, mission: str, text: str) -> list[Artifact]:
    """The long texts of another Mission that `text` names."""
    rows = await session.connection.fetch(
        _LATEST.format("kind = 'overflow' AND strpos($3, name) > 0"), session.mission.org, mission, text
    )
    return [Artifact.model_validate(dict(row)) for row in rows]


async def in_folder(session: Session) -> list[Artifact]:
    return await _latest(session, "kind IN ('input', 'file')")


async def hash_in_folder(session: Session, name: str) -> str | None:
    return next(
        (found.sha256 for found in await _latest(session, "kind IN ('input', 'file') AND name = $3", name)), None
    )


async def expect(connection: Connection, key: MissionKey, request: Request, more: Sequence[Attachment] = ()) -> None:
    """Keep a request's files from `prune`. They have no rows as artifacts until it is admitted."""
    if hashes := {file.sha256 for file in (*request.files, *more) if file.sha256}:
        await connection.execute(
            "INSERT INTO perdure.attachments (org, mission, user_id, sha256) SELECT $1, $2, $3, unnest($4::text[])",
            *(key.org, key.id, request.user, hashes),
        )


async def add(tx: Transaction, artifact: Artifact) -> None:
    if await _latest(tx, "name = $3", artifact.name) == [artifact]:
        return
    again = "ON CONFLICT (org, mission, name, kind, sha256) DO UPDATE SET time = excluded.time, task = excluded.task"
    await tx.insert("artifacts", again, **artifact.model_dump())
    tx.emit("artifact.saved", artifact.model_dump())


async def add_image(session: Session, sha256: str) -> None:
    """Keep a picture that prompts refer to from `prune`."""
    await session.insert("images", "ON CONFLICT DO NOTHING", sha256=sha256)


async def hash_of(session: Session, name: str) -> str | None:
    return next((found.sha256 for found in await _latest(session, "name = $3", storable(name))), None)


async def read(db: Database, mission: MissionRow, name: str) -> bytes:
    async with db.session(mission) as session:
        sha256 = await hash_of(session, name)
    if not sha256:
        raise NotFound(f"Mission {mission.id!r} has no artifact named {clip(name, 100)!r}: check the name")
    return await db.blobs.get(mission.org, sha256)
