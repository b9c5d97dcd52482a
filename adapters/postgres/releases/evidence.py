"""Which releases the Missions of an App's trials have had."""

from typing import NamedTuple

from ..database import Database


class TriedRelease(NamedTuple):
    trial: str
    release: str
    used: int
    """The finished cases in which the agent took a Task."""


async def tried_releases(db: Database, org: str, app: str, agent: str) -> list[TriedRelease]:
    """The newest trial's come first. A trial of another model is left out, since that is not what would go live."""
    async with db.connection(org) as connection:
        rows = await connection.fetch(
            """SELECT t.id, m.release, count(*) FILTER (WHERE c.state = 'done' AND EXISTS (
                       SELECT FROM perdure.attempts a
                       WHERE a.org = m.org AND a.mission = m.id AND a.selection ->> 'agent' = $3))
               FROM perdure.trials t JOIN perdure.trial_cases c ON c.org = t.org AND c.trial = t.id
               JOIN perdure.missions m ON m.org = c.org AND m.id = c.mission
               WHERE t.org = $1 AND coalesce(t.spec -> 'candidate' ->> 'app', '') = $2
               AND t.spec -> 'candidate' ->> 'model' IS NULL AND m.release IS NOT NULL
               GROUP BY t.id, t.created_at, m.release ORDER BY t.created_at DESC""",
            *(org, app, agent),
        )
    return [TriedRelease(*row) for row in rows]
