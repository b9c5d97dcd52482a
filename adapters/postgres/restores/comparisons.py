"""The record of comparing this database with Temporal, and the claim by which one process at a time does that."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from ....domain.missions.request import AttemptKey, MissionKey
from ..database import SELECT_MISSIONS, Database, MissionRow
from .incarnation import INCARNATION, STANDS, compared

CLAIM = timedelta(seconds=6)
MARGIN = timedelta(minutes=2)
"""Allows for the two servers' clocks, and for a write whose time was taken well before it was committed."""

_MOST_GAPS = 50

# A backup may have been taken during the first comparison, or before it. Only a row that was inserted has no `xmax`.
_IS_FIRST = "c.xmax = 0 AND (SELECT min(applied_at) FROM perdure.migrations) > now() - interval '1 minute'"

# Only writes that wait for a comparison show how far the database is whole. Each look-up goes by an index.
_ADMITTED = "namespace = $1 AND release IS NOT NULL AND recovered_until IS NULL AND NOT recovering"
_FIX_WHOLE_UNTIL = f"""
    UPDATE perdure.comparisons SET whole_until = coalesce(whole_until, greatest(
        compared_at,
        (SELECT max(ended_at) FROM perdure.missions WHERE ended_at IS NOT NULL AND {_ADMITTED}),
        (SELECT max(created_at) FROM perdure.missions WHERE ended_at IS NULL AND {_ADMITTED}),
        (SELECT min(applied_at) FROM perdure.migrations)))
    WHERE namespace = $1 RETURNING whole_until"""


async def deployment(db: Database) -> str:
    """The name by which watermarks tell this deployment from others in the same namespace."""
    async with db.connection() as connection:
        return await connection.fetchval("SELECT left(coalesce(watermark_id, id), 8) FROM perdure.deployment")


async def standing(db: Database, namespace: str) -> str | None:
    """The database's incarnation, if that has been compared."""
    async with db.connection() as connection:
        return await connection.fetchval(f"SELECT {compared('$1')}", namespace)


async def has_stood_since(db: Database, namespace: str, time: datetime) -> bool:
    sql = f"SELECT FROM perdure.comparisons c WHERE namespace = $1 AND compared_at <= $2 AND {STANDS}"
    async with db.connection() as connection:
        return bool(await connection.fetchval(f"SELECT EXISTS ({sql})", namespace, time))


async def may_have_lost(db: Database, namespace: str, time: datetime) -> bool:
    """Whether a write from that time falls in what an earlier comparison had to look at."""
    sql = "SELECT $2::timestamptz <@ ANY(possible_gaps) FROM perdure.comparisons WHERE namespace = $1"
    async with db.connection() as connection:
        return bool(await connection.fetchval(sql, namespace, time))


async def doubt(db: Database, namespace: str) -> None:
    async with db.connection() as connection:
        await connection.execute("UPDATE perdure.comparisons SET incarnation = NULL WHERE namespace = $1", namespace)


@dataclass(frozen=True)
class ComparisonClaim:
    """It is tied to the incarnation in which it was made, so a second restore ends it."""

    namespace: str
    by: str
    is_first: bool
    """The database has only just been made, and no comparison of it has ever begun. So it is no restored one."""
    whole_until: datetime


async def claim(db: Database, namespace: str, name: str, *, mends: bool) -> ComparisonClaim | None:
    """None if the comparison stands or another process is making it. One that `mends` goes before one that does not.

    A read-only server refuses this, so nothing is ever mended from a replica that is only lagging.
    """
    async with db.connection() as connection, connection.transaction():
        row = await connection.fetchrow(
            f"""INSERT INTO perdure.comparisons AS c (namespace, claimed_by, claimed_until, claimed_to_mend)
                VALUES ($1, $2 || {INCARNATION}, clock_timestamp() + $3, $4)
                ON CONFLICT (namespace) DO UPDATE
                SET claimed_by = excluded.claimed_by, claimed_until = excluded.claimed_until,
                    claimed_to_mend = $4, incarnation = NULL
                WHERE (c.claimed_until < clock_timestamp() OR $4 AND NOT c.claimed_to_mend) AND ({STANDS}) IS NOT true
                RETURNING {_IS_FIRST}""",
            *(namespace, name, CLAIM, mends),
        )
        return (
            ComparisonClaim(namespace, name, row[0], await connection.fetchval(_FIX_WHOLE_UNTIL, namespace))
            if row
            else None
        )


async def _update(db: Database, claim: ComparisonClaim, changes: str, *values: object) -> bool:
    async with db.connection() as connection:
        return bool(
            await connection.fetchval(
                f"""UPDATE perdure.comparisons SET {changes}
                    WHERE namespace = $1 AND claimed_by = $2 || {INCARNATION} RETURNING true""",
                *(claim.namespace, claim.by, *values),
            )
        )


async def renew(db: Database, claim: ComparisonClaim) -> bool:
    return await _update(db, claim, "claimed_until = clock_timestamp() + $3", CLAIM)


async def release(db: Database, claim: ComparisonClaim, *, agreed: bool) -> None:
    released = "claimed_by = NULL, claimed_until = '-infinity'"
    if not agreed:
        await _update(db, claim, released)
        return
    done = f"""compared_at = clock_timestamp(), whole_until = NULL,
               possible_gaps = (tstzrange(least($3, now()), now()) || possible_gaps)[:{_MOST_GAPS}],
               incarnation = {INCARNATION} || '/' || pg_current_xact_id()::xid"""
    await _update(db, claim, f"{released}, {done}", claim.whole_until - MARGIN)


async def whole_until(db: Database, namespace: str) -> datetime | None:
    """None unless a comparison is unfinished."""
    async with db.connection() as connection:
        return await connection.fetchval("SELECT whole_until FROM perdure.comparisons WHERE namespace = $1", namespace)


async def unfinished(db: Database, namespace: str | None) -> list[MissionRow]:
    """The Missions that are live or being recovered: in that namespace, or else in any."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""{SELECT_MISSIONS} WHERE (ended_at IS NULL OR recovering) AND namespace = coalesce($1, namespace)
                ORDER BY created_at""",
            namespace,
        )
    return [MissionRow(*row) for row in rows]


async def rows_of(db: Database, keys: Collection[MissionKey]) -> dict[MissionKey, MissionRow]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"{SELECT_MISSIONS} WHERE (org, id) IN (SELECT * FROM unnest($1::text[], $2::text[]))",
            [key.org for key in keys],
            [key.id for key in keys],
        )
    return {row.key: row for row in (MissionRow(*values) for values in rows)}


async def conversations_of(db: Database, row: MissionRow) -> list[str]:
    """Those of every Mission in its lineage."""
    sql = "SELECT DISTINCT conversation FROM perdure.missions WHERE org = $1 AND lineage = $2"
    async with db.connection(row.org) as connection:
        return [conversation for (conversation,) in await connection.fetch(sql, row.org, row.lineage)]


async def live_attempts(db: Database, key: MissionKey) -> list[AttemptKey]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            "SELECT task, attempt FROM perdure.attempts WHERE org = $1 AND mission = $2 AND closed_at IS NULL",
            *(key.org, key.id),
        )
    return [AttemptKey(mission=key, task=task, number=number) for task, number in rows]


async def move_ended(db: Database, namespace: str) -> None:
    """An ended Mission starts a workflow again for a message or an undo, which needs it to be in this namespace."""
    async with db.connection() as connection:
        await connection.execute(
            "UPDATE perdure.missions SET namespace = $1 WHERE ended_at IS NOT NULL AND namespace <> $1", namespace
        )
