"""Finding where and when an org's Missions had a call denied."""

from dataclasses import dataclass
from datetime import datetime

from ....domain.search.effects import EffectQuery
from ..database import Database


@dataclass(frozen=True)
class PossibleDenial:
    time: datetime
    mission: str
    app: str | None
    user: str | None


async def newest(db: Database, org: str, query: EffectQuery, until: datetime | None) -> list[PossibleDenial]:
    """No denial is left out. Only a Mission's own documents say which of these are one, and of which call."""
    async with db.connection(org) as connection:
        # A ruling is read as text, since Postgres refuses to look into JSON that has a NUL anywhere.
        rows = await connection.fetch(
            """SELECT time, m.id, m.app, m.user_id FROM (
                   SELECT coalesce((answered ->> 'at')::timestamptz, asked_at), mission FROM perdure.interactions
                   WHERE org = $1 AND status = 'answered' AND answered ->> 'kind' = 'approval'
                   AND (answered ->> 'choice' IS DISTINCT FROM 'approve' OR (answered ->> 'expired')::boolean)
                   UNION
                   SELECT time, mission FROM perdure.events
                   WHERE org = $1 AND type = 'tool.ruled' AND data::text LIKE '%"deny"%'
                   AND mission IN (SELECT mission FROM perdure.tool_calls WHERE org = $1 AND status = 'failed')
               ) denial (time, mission) JOIN perdure.missions m ON (m.org, m.id) = ($1, denial.mission)
               WHERE m.trial IS NULL AND ($2::text IS NULL OR m.app = $2) AND ($3::text IS NULL OR m.user_id = $3)
               AND ($4::timestamptz IS NULL OR time >= $4) AND ($5::timestamptz IS NULL OR time < $5)
               AND ($6::timestamptz IS NULL OR time <= $6)
               ORDER BY time DESC, m.id""",
            *(org, query.app, query.user, query.since, query.before, until),
        )
    return [PossibleDenial(*row) for row in rows]
