"""Reading the outcomes of calls, attempts and Missions. What a prune has deleted is no longer among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ....domain.base import JsonObject
from ....domain.errors import NotFound
from ....domain.memory import insights
from ....domain.memory.experience import ARGUMENT_CHARACTERS, CALLS_READ, AgentRecord, PastCall, Risk, rate
from ....domain.memory.insights import FAILING_SHARE, RECURS, Insight, MissionSpending, Occurrence, Rejection
from ....domain.missions.plan import Task
from ....domain.missions.request import MissionKey
from ....domain.text import clip
from .. import documents, missions, secrets
from ..database import Database

# The App is $2: null for any, and empty for the one without a name.
_OF_APP = "($2::text IS NULL OR coalesce(m.app, '') = $2)"
_RECENT = f"""recent AS MATERIALIZED (
    SELECT org, id AS mission, app, ended_at, input_tokens + output_tokens AS tokens, cost FROM perdure.missions m
    WHERE org = $1 AND trial IS NULL AND {_OF_APP} ORDER BY created_at DESC LIMIT $3)"""
_REJECTIONS_READ, _CALLS_OF_ANY_APP = 500, 5000


async def _shown(db: Database, org: str, mission: str, error: str | None) -> str:
    """Without the values that its Mission has marked since."""
    row = await missions.find(db, MissionKey(org=org, id=mission))
    return clip((await secrets.load(db, row)).redact(error or ""), 500) if row else ""


async def risk(db: Database, org: str, app: str | None, tool: str, arguments: JsonObject | None) -> Risk:
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""SELECT mission, time, left(arguments, {ARGUMENT_CHARACTERS}), failed,
                       coalesce(CASE WHEN failed THEN error END, '')
                FROM (SELECT * FROM perdure.outcomes WHERE org = $1 AND tool = $3
                      ORDER BY time DESC LIMIT {_CALLS_OF_ANY_APP}) o
                WHERE (SELECT {_OF_APP} FROM perdure.missions m WHERE m.org = o.org AND m.id = o.mission)
                ORDER BY time DESC LIMIT {CALLS_READ}""",
            *(org, app, tool),
        )
    rated = rate(tool, arguments, [PastCall(*row) for row in rows])
    failures = [
        each.model_copy(update={"error": await _shown(db, org, each.mission, each.error)})
        for each in rated.recent_failures
    ]
    return rated.model_copy(update={"recent_failures": tuple(failures)})


@dataclass(frozen=True)
class RecentMissions:
    """An org's `last` Missions."""

    db: Database
    org: str
    app: str | None
    last: int

    async def _fetch(self, sql: str, *values: object):
        async with self.db.connection() as connection:
            return await connection.fetch(f"WITH {_RECENT} {sql}", self.org, self.app, self.last, *values)

    async def agents(self, names: Sequence[str] | None = None) -> list[AgentRecord]:
        rows = await self._fetch(
            """SELECT app, selection ->> 'agent' AS agent, count(DISTINCT (mission, task)) AS tasks,
                      count(*) AS attempts, count(outcome ->> 'shortfall') AS fell_short,
                      count(*) FILTER (WHERE outcome ->> 'status' = 'accepted' AND outcome ->> 'shortfall' IS NULL)
                          AS accepted,
                      count(*) FILTER (WHERE outcome ->> 'status' = 'rejected') AS rejected,
                      coalesce(sum(used.tokens), 0)::bigint AS tokens, sum(used.cost) AS cost
               FROM recent JOIN perdure.attempts a USING (org, mission), LATERAL (
                   SELECT sum(input_tokens + output_tokens) AS tokens, sum(cost) AS cost FROM perdure.model_calls c
                   WHERE (c.org, c.mission, c.task, c.attempt) = (a.org, a.mission, a.task, a.attempt)) used
               WHERE outcome ->> 'status' <> 'skipped' AND selection IS NOT NULL
               AND ($4::text[] IS NULL OR selection ->> 'agent' = ANY($4))
               GROUP BY 1, 2 ORDER BY 1, 2""",
            names,
        )
        return [AgentRecord(**row) for row in rows]

    async def insights(self) -> list[Insight]:
        spent = await self._fetch(
            "SELECT app, mission, ended_at, tokens, cost FROM recent WHERE ended_at IS NOT NULL AND tokens > 0"
        )
        found = [
            *await self._failing_tools(),
            *insights.missed_criteria(await self._rejections()),
            *insights.cost_outliers(MissionSpending(*row) for row in spent),
        ]
        async with self.db.connection() as connection:
            rows = await connection.fetch("SELECT id, time FROM perdure.insights_seen WHERE org = $1", self.org)
        seen: dict[str, datetime] = dict(map(tuple, rows))
        found.sort(key=lambda each: each.last_at, reverse=True)
        return [each.model_copy(update={"seen": each.id in seen and each.last_at <= seen[each.id]}) for each in found]

    async def _failing_tools(self) -> list[Insight]:
        rows = await self._fetch(
            f"""SELECT app, tool, count(*), array_agg(mission ORDER BY time DESC) FILTER (WHERE failed),
                       array_agg(time ORDER BY time DESC) FILTER (WHERE failed),
                       (array_agg(error ORDER BY time DESC) FILTER (WHERE failed))[1]
                FROM recent, LATERAL (
                    SELECT tool, time, failed, error FROM perdure.outcomes o
                    WHERE o.org = recent.org AND o.mission = recent.mission OFFSET 0) o
                GROUP BY 1, 2
                HAVING count(*) FILTER (WHERE failed) >= greatest({RECURS}, count(*) * {FAILING_SHARE})"""
        )
        return [
            insights.failing_tool(
                tool,
                calls,
                [Occurrence(app, *each) for each in zip(where, times, strict=True)],
                await _shown(self.db, self.org, where[0], error),
            )
            for app, tool, calls, where, times, error in rows
        ]

    async def _rejections(self) -> list[Rejection]:
        rows = await self._fetch(
            f"""SELECT app, mission, closed_at, start ->> 'spec', left(coalesce(outcome_detail, ''), 4000)
                FROM recent JOIN perdure.attempts USING (org, mission) WHERE outcome ->> 'status' = 'rejected'
                ORDER BY closed_at DESC LIMIT {_REJECTIONS_READ}"""
        )
        found: list[Rejection] = []
        for app, mission, time, spec, feedback in rows:
            try:
                row = await self.db.mission(MissionKey(org=self.org, id=mission))
                task = Task.model_validate(await documents.get(self.db, row, spec))
            except NotFound:
                continue  # It has just been pruned.
            redact = (await secrets.load(self.db, row)).redact
            criteria = [redact(each) for each in task.acceptance]
            found.append(Rejection(app, mission, time, criteria, feedback))
        return found


async def mark_seen(db: Database, org: str, insight: Insight) -> None:
    async with db.connection() as connection:
        await connection.execute(
            """INSERT INTO perdure.insights_seen (org, id, time) VALUES ($1, $2, $3)
               ON CONFLICT (org, id) DO UPDATE SET time = greatest(excluded.time, insights_seen.time)""",
            *(org, insight.id, insight.last_at),
        )
