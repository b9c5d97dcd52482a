"""Holds that stop `prune` from deleting a shared blob between its upload and the commit of its row.

A writer commits its hold and then looks for a deleter's. A deleter commits its hold and then looks for a
writer's, and for rows. So at least one sees the other, and no lock is held while the blob store is at work.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from ...domain.base import digest
from ...domain.errors import Unavailable
from ..logs import log
from ..stopwatch import Stopwatch
from .database import Connection, Database

# These two matter only if the holder dies or freezes. A writer gets the longest try of an activity.
_STORING = timedelta(days=7)
_DELETING = timedelta(minutes=3)
# The rest of a deleter's time covers a request that is still on its way.
_SECONDS_TO_BEGIN = 30
_BATCH = 100

_HOLD = """INSERT INTO perdure.blob_holds (org, sha256, deleting, until)
           SELECT $1, unnest($2::text[]), $3, clock_timestamp() + $4 RETURNING id, sha256"""
_HELD = "SELECT FROM perdure.blob_holds o WHERE o.org = $1 AND o.sha256 = {} AND o.until > clock_timestamp()"
_REFERRED_TO = "EXISTS (SELECT FROM perdure.blob_references r WHERE r.org = h.org AND r.sha256 = h.sha256)"


async def store(db: Database, org: str, content: bytes) -> tuple[str, int]:
    """Put a blob that `prune` leaves alone until `release`. Gives its hash and the hold."""
    sha256 = await asyncio.to_thread(digest, content)
    async with db.connection() as connection:
        hold: int = await connection.fetchval(_HOLD, org, [sha256], False, _STORING)
    looks = 0
    while await _being_deleted(db, org, sha256):
        if (looks := looks + 1) == 20:
            log(logging.WARNING, "waiting for `prune` to let go of a blob", at_most_seconds=_DELETING.seconds)
        await asyncio.sleep(0.1)
    try:
        return await db.blobs.put(org, content), hold
    except Unavailable:
        await let_go(db, hold)
        raise


async def _being_deleted(db: Database, org: str, sha256: str) -> bool:
    async with db.connection() as connection:
        return await connection.fetchval(f"SELECT EXISTS ({_HELD.format('$2')} AND o.deleting)", org, sha256)


async def release(connection: Connection, holds: Sequence[int]) -> None:
    """The writer has written its row, or never will. In that case the blob is left for `prune`."""
    await connection.execute(
        f"""WITH settled AS (DELETE FROM perdure.blob_holds h WHERE id = ANY($1) AND {_REFERRED_TO} RETURNING id)
            UPDATE perdure.blob_holds SET until = DEFAULT WHERE id = ANY($1) AND id NOT IN (SELECT id FROM settled)""",
        holds,
    )


async def let_go(db: Database, hold: int | None) -> None:
    """`release`, outside any transaction. If Postgres is down, the hold runs out by itself."""
    if hold:
        with suppress(Unavailable):
            async with db.connection() as connection:
                await release(connection, [hold])


@asynccontextmanager
async def stored(db: Database, org: str, content: bytes) -> AsyncGenerator[str]:
    """The hash of a blob that is safe from `prune` during the block, which writes the row that leads to it."""
    sha256, hold = await store(db, org, content)
    try:
        yield sha256
    finally:
        await let_go(db, hold)


async def sweep(db: Database, org: str) -> int:
    """Delete the org's blobs to which nothing refers any more, and count them."""
    deleted, after = 0, ""
    while True:
        async with db.connection() as connection:
            due = await connection.fetch(
                """SELECT sha256, array_agg(id) AS ids FROM perdure.blob_holds
                   WHERE org = $1 AND sha256 > $2 AND until <= clock_timestamp()
                   GROUP BY sha256 ORDER BY sha256 LIMIT $3""",
                *(org, after, _BATCH),
            )
        if not due:
            return deleted
        deleted += await _sweep(db, org, {row["sha256"]: row["ids"] for row in due})
        after = due[-1]["sha256"]


async def _sweep(db: Database, org: str, lapsed: dict[str, list[int]]) -> int:
    watch = Stopwatch()

    def in_time() -> bool:
        return watch.seconds < _SECONDS_TO_BEGIN

    async with db.connection() as connection:
        mine = {sha256: id for id, sha256 in await connection.fetch(_HOLD, org, list(lapsed), True, _DELETING)}
        # One statement, so that a writer's hold cannot turn into a row between the two looks.
        seen = await connection.fetch(
            f"""SELECT sha256, {_REFERRED_TO}, EXISTS ({_HELD.format("h.sha256")} AND NOT o.deleting)
                FROM perdure.blob_holds h WHERE id = ANY($2)""",
            *(org, list(mine.values())),
        )
    loose = [sha256 for sha256, referred_to, held in seen if not referred_to and not held]
    settled = [id for sha256, referred_to, _ in seen if referred_to for id in lapsed[sha256]]
    await _drop(db, [*settled, *(id for sha256, id in mine.items() if sha256 not in loose)])
    await asyncio.gather(*(db.blobs.delete(org, sha256, in_time) for sha256 in loose))
    await _drop(db, [id for sha256 in loose for id in (mine[sha256], *lapsed[sha256])])
    return len(loose)


async def _drop(db: Database, ids: list[int]) -> None:
    async with db.connection() as connection:
        await connection.execute("DELETE FROM perdure.blob_holds WHERE id = ANY($1)", ids)
