"""The files and artifacts of the Missions that ran for the same user and App earlier in a conversation."""

from collections.abc import Sequence

from ....domain.missions.artifacts import Artifact
from ....domain.text import storable
from ..database import Session

MOST_ARTIFACTS = 30
"""How many of the saved ones a Mission is told of."""

# A fork has a conversation of its own, but it began in its original's.
_LATEST = """SELECT name, sha256, size, kind FROM (
                 SELECT DISTINCT ON (f.name) f.name, f.sha256, f.size, f.kind, f.time
                 FROM perdure.missions m JOIN perdure.artifacts f ON (f.org, f.mission) = (m.org, m.id)
                 WHERE m.org = $1 AND m.id <> $2 AND m.conversation IN (
                     SELECT conversation FROM perdure.missions WHERE org = $1 AND lineage = $3)
                 AND (m.user_id, m.app) IS NOT DISTINCT FROM ($4::text, $5::text)
                 AND m.created_at < (SELECT min(created_at) FROM perdure.missions WHERE org = $1 AND lineage = $3)
                 AND {} ORDER BY f.name, f.time DESC) latest
             ORDER BY time DESC, name LIMIT $6"""


async def _latest(session: Session, where: str, most: int, *values: object) -> list[Artifact]:
    mission = session.mission
    rows = await session.fetch(_LATEST.format(where), mission.lineage, mission.user_id, mission.app, most, *values)
    return [Artifact.model_validate(dict(row)) for row in rows]


async def in_folders(session: Session, most: int) -> list[Artifact]:
    """What was attached or written, each as it was left. Newest first."""
    return await _latest(session, "f.kind IN ('input', 'file')", most)


async def saved(session: Session, most: int) -> list[Artifact]:
    return await _latest(session, "f.kind = 'output'", most)


async def hash_of(session: Session, name: str) -> str | None:
    return next((found.sha256 for found in await _latest(session, "f.name = $7", 1, storable(name))), None)


async def first_attached(session: Session, missions: Sequence[str], most: int) -> list[tuple[str, str]]:
    """Each attached file's name, with the first of these Missions that had it. The others took it over."""
    rows = await session.connection.fetch(
        """SELECT mission, name FROM (
               SELECT DISTINCT ON (name, sha256) mission, name, kind, time FROM perdure.artifacts
               WHERE org = $1 AND mission = ANY($2) AND kind IN ('input', 'file') ORDER BY name, sha256, time) first
           WHERE kind = 'input' ORDER BY time DESC LIMIT $3""",
        *(session.mission.org, missions, most),
    )
    return [(id, name) for id, name in reversed(rows)]
