"""The queries from which telemetry builds its spans and gauges."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...domain.base import Ref
from .database import Database, Session


@dataclass(frozen=True, slots=True)
class StartedAttempt:
    task: str
    attempt: int
    spec: Ref
    agent: str | None
    time: datetime


async def beginnings(session: Session, attempts: Sequence[tuple[str, int]]) -> list[StartedAttempt]:
    """A Task that was carried over from another Mission has none."""
    rows = await session.fetch(
        """SELECT task, attempt, start ->> 'spec', selection ->> 'agent', started_at FROM perdure.attempts
           JOIN unnest($3::text[], $4::integer[]) AS wanted (task, attempt) USING (task, attempt)
           WHERE org = $1 AND mission = $2""",
        [task for task, _ in attempts],
        [number for _, number in attempts],
    )
    return [StartedAttempt(*row) for row in rows]


async def live_attempts(session: Session, sequence: int, ends: Collection[str]) -> list[tuple[str, int]]:
    """The attempts that had started by that event, and had not been followed by one of the types in `ends`."""
    rows = await session.fetch(
        """SELECT task, attempt FROM (
               SELECT DISTINCT ON (1) data ->> 'task' AS task, (data ->> 'attempt')::integer AS attempt, type
               FROM perdure.events
               WHERE org = $1 AND mission = $2 AND sequence <= $3 AND (type = 'task.started' OR type = ANY($4))
               ORDER BY 1, sequence DESC) AS latest
           WHERE type = 'task.started'""",
        sequence,
        list(ends),
    )
    return [(task, attempt) for task, attempt in rows]


@dataclass(frozen=True, slots=True)
class LiveMissionGroup:
    """Live Missions that are `paused`, `queued`, `stalled` or `moving`, or wait for a `person`, `timer` or `event`.

    `seconds` is the longest that one of them has been so.
    """

    org: str
    app: str | None
    namespace: str
    task_queue: str
    state: str
    missions: int
    seconds: float


# It reads the index of live Missions, and from there only their own rows. A Mission that tries one model call for
# ever has events and gets nowhere, so those do not count as a move. They are literals, to match a partial index.
_LIVE = """
    WITH live AS MATERIALIZED (
        SELECT org, app, namespace, task_queue, status, queued_at,
               CASE WHEN status = 'paused' THEN (
                   SELECT time FROM perdure.events e
                   WHERE e.org = m.org AND e.mission = m.id AND type = 'mission.paused'
                   ORDER BY e.sequence DESC LIMIT 1)
               WHEN needs_attention THEN (
                   SELECT min((
                       SELECT time FROM perdure.events e
                       WHERE e.org = m.org AND e.mission = m.id AND type = 'interaction.opened'
                       AND data ->> 'interaction' = i.id ORDER BY e.sequence DESC LIMIT 1))
                   FROM perdure.interactions i
                   WHERE i.org = m.org AND i.mission = m.id AND i.status = 'open' AND answered IS NULL)
               END AS held,
               greatest(working_since, coalesce((
                   SELECT time FROM perdure.events e
                   WHERE e.org = m.org AND e.mission = m.id
                   AND type NOT IN ('model.text', 'model.reasoning', 'model.failed')
                   ORDER BY e.sequence DESC LIMIT 1), created_at)) AS moved,
               waits_for, waits_until
        FROM perdure.missions m LEFT JOIN LATERAL (
            SELECT waits_for, waits_until FROM perdure.attempts a
            WHERE m.has_waited AND m.working_since IS NULL AND a.org = m.org AND a.mission = m.id
            AND a.closed_at IS NULL AND waits_for <> 'write' ORDER BY waits_until LIMIT 1) earliest ON true
        WHERE ended_at IS NULL AND trial IS NULL)
    SELECT org, app, namespace, task_queue,
           CASE WHEN status = 'paused' THEN 'paused' WHEN held IS NOT NULL THEN 'person'
                WHEN queued_at IS NOT NULL THEN 'queued'
                WHEN waits_for IS NOT NULL AND coalesce(waits_until > now(), true) THEN waits_for
                WHEN greatest(moved, waits_until) < now() - $1::interval THEN 'stalled' ELSE 'moving' END,
           count(*), greatest(0, extract(epoch FROM now() - min(coalesce(held, moved))))::float
    FROM live GROUP BY 1, 2, 3, 4, 5"""


async def live_missions(db: Database, stalled_after: timedelta) -> list[LiveMissionGroup]:
    """Those of every org."""
    async with db.connection() as connection:
        return [LiveMissionGroup(*row) for row in await connection.fetch(_LIVE, stalled_after)]
