"""Listing the effects of all an org's Missions."""

from dataclasses import dataclass
from datetime import datetime

from ....domain.search.effects import EffectQuery
from ....domain.search.keys import Sought
from ..database import Database
from ..effects import SELECT_EFFECTS, EffectRow
from . import matching

_OF_MISSION = "EXISTS (SELECT FROM perdure.missions m WHERE (m.org, m.id) = (e.org, e.mission) AND {})"
# As a reader is shown it: nobody is left to settle an intent of an ended Mission whose deadline has passed.
_STATUS = f"""CASE WHEN e.status = 'started' AND deadline <= now() AND {_OF_MISSION.format("ended_at IS NOT NULL")}
                   THEN 'unknown' ELSE e.status END"""
_APPROVED_BY = """EXISTS (
    SELECT FROM perdure.tool_calls c
    WHERE (c.org, c.mission, c.task, c.attempt, c.effect) = (e.org, e.mission, e.task, e.attempt, e.id)
    AND (c.approval ->> 'approved')::boolean AND c.approval ->> 'by' = {})"""


@dataclass(frozen=True)
class Match:
    effect: EffectRow
    app: str | None
    user: str | None


async def newest(
    db: Database, org: str, query: EffectQuery, sought: Sought | None, after: tuple[datetime, int] | None, limit: int
) -> list[Match]:
    tests: dict[str, object] = {
        "org = {}": org,
        "tool = {}": query.tool,
        f"{_STATUS} = {{}}": query.status,
        _OF_MISSION.format("m.app = {}"): query.app,
        "user_id = {}": query.user,
        _APPROVED_BY: query.approved_by,
        "time >= {}": query.since,
        "time < {}": query.before,
    }
    tests = {test: value for test, value in tests.items() if value is not None}
    where = [test.format(f"${number}") for number, test in enumerate(tests, 1)]
    values = [*tests.values()]
    if after:
        values += after
        where.append(f"(time, id) < (${len(values) - 1}, ${len(values)})")
    async with db.connection(org) as connection, connection.transaction():
        # A plan that was kept from a common tool or word would read every effect to find a rare one.
        await connection.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        if sought:
            where.append(await matching.condition(connection, sought, "e", values))
        rows = await connection.fetch(
            f"""SELECT m.app, m.user_id, found.* FROM (
                    {SELECT_EFFECTS} WHERE {" AND ".join(where)} ORDER BY time DESC, id DESC LIMIT {limit:d}) found
                JOIN perdure.missions m ON (m.org, m.id) = ($1, found.mission) ORDER BY time DESC, found.id DESC""",
            *values,
        )
    return [Match(EffectRow(*effect), app, user) for app, user, *effect in rows]
