"""Adding the entries that triggers have written to an org's totals, and taking a user's name out of those."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from ....domain.usage.grains import LENGTHS, Grain
from ....domain.usage.report import FIGURES
from ..database import Connection, Database

_ENTRIES, _MISSIONS = 5000, 500
_ALL_FIGURES = ", ".join(FIGURES)


def _adding(entries: str, grains: Iterable[Grain]) -> str:
    """The statement that adds rows to the totals of these grains. `entries` defines a table of that name."""
    wanted = ", ".join(f"('{grain}', {days})" for grain in grains for days in LENGTHS[grain])
    added = (f"{name} = coalesce(t.{name} + excluded.{name}, t.{name}, excluded.{name})" for name in FIGURES)
    return f"""
        WITH {entries},
        added AS (
            INSERT INTO perdure.usage_totals AS t
                (org, grain, days, day, user_id, app, agent, model, release, trial, {_ALL_FIGURES})
            SELECT $1, grain, days, day - (day - date '0001-01-01') % days,
                   CASE grain WHEN 'shared' THEN '' ELSE user_id END, app,
                   CASE grain WHEN 'user' THEN '' ELSE agent END, CASE grain WHEN 'user' THEN '' ELSE model END,
                   CASE WHEN grain IN ('user', 'detail') THEN '' ELSE release END, trial,
                   {", ".join(f"sum({name})" for name in FIGURES)}
            FROM entries, (VALUES {wanted}) wanted (grain, days) GROUP BY 2, 3, 4, 5, 6, 7, 8, 9, 10
            ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE SET {", ".join(added)})
        SELECT count(*) FROM entries"""


_ADD_ENTRIES = _adding(
    f"""entries AS (
            DELETE FROM perdure.usage_entries WHERE org = $1 AND id = ANY(ARRAY(
                SELECT id FROM perdure.usage_entries WHERE org = $1 ORDER BY id LIMIT {_ENTRIES}))
            RETURNING day, user_id, app, agent, model, release, trial, model_calls, input_tokens, output_tokens,
                      cached_tokens, cache_write_tokens, cost,
                      CASE WHEN cost IS NULL THEN model_calls ELSE 0 END AS unpriced_calls,
                      CASE WHEN cost IS NULL THEN input_tokens + output_tokens ELSE 0 END AS unpriced_tokens)""",
    LENGTHS,
)
_ENTER_MISSIONS = f"""
    DELETE FROM perdure.uncounted_missions WHERE org = $1 AND mission = ANY(ARRAY(
        SELECT mission FROM perdure.uncounted_missions WHERE org = $1
        ORDER BY mission LIMIT {_MISSIONS} FOR UPDATE SKIP LOCKED))"""
_BEHIND = """SELECT (SELECT mission FROM perdure.uncounted_missions WHERE org = $1 ORDER BY mission LIMIT 1),
                    (SELECT id FROM perdure.usage_entries WHERE org = $1 ORDER BY id LIMIT 1)"""


@asynccontextmanager
async def _turn(db: Database, org: str) -> AsyncGenerator[Connection]:
    """The writers of an org's totals take turns. A worker that commits a reply is never one of them."""
    async with db.connection(org) as connection, connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('usage/' || $1, 0))", org)
        yield connection


async def batches(db: Database, org: str) -> AsyncIterator[None]:
    """Count all that had been used when this began. It yields after each transaction."""
    while True:
        async with db.connection(org) as connection:
            [(mission, entry)] = await connection.fetch(_BEHIND, org)
        if not (mission or entry):
            return
        async with _turn(db, org) as connection:
            if mission:
                await connection.execute(_ENTER_MISSIONS, org)
            added = await connection.fetchval(_ADD_ENTRIES, org)
        yield
        if not mission and added < _ENTRIES:
            return


async def catch_up(db: Database, org: str) -> None:
    async for _ in batches(db, org):
        pass


async def orgs_behind(db: Database, least: int) -> list[str]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            """SELECT org FROM (
                   SELECT org FROM perdure.usage_entries UNION ALL SELECT org FROM perdure.uncounted_missions) due
               GROUP BY org HAVING count(*) >= $1""",
            least,
        )
    return [org for (org,) in rows]


async def forget(db: Database, org: str, user: str, cutoff: datetime) -> None:
    """Make what a user has used, up to the day of the `cutoff`, that of no user."""
    theirs = "FROM perdure.usage_totals WHERE org = $1 AND user_id = $2"
    rest = f"day, app, agent, model, release, trial, {_ALL_FIGURES}"
    nameless = f"entries AS (DELETE {theirs} AND grain = 'full' AND day <= $3 RETURNING ''::text AS user_id, {rest})"
    later = f"entries AS (SELECT user_id, {rest} {theirs} AND grain = 'full')"
    await catch_up(db, org)
    async with _turn(db, org) as connection:
        # A period may hold days on both sides of the cutoff, so the user's are made again from their days.
        await connection.execute(f"DELETE {theirs} AND grain <> 'full'", org, user)
        await connection.execute(
            _adding(nameless, ["full", "user", "detail"]), org, user, cutoff.astimezone(UTC).date()
        )
        await connection.execute(_adding(later, ["user", "detail"]), org, user)
