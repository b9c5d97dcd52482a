"""Recording which workers are alive, and checking that they share one blob store."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ...domain.base import digest
from ...domain.errors import Corrupted, SettingsError
from .database import Database

# Temporal lists a dead poller for five minutes, which is too long to tell a person that nothing is running.
PULSE = timedelta(seconds=3)
_SILENCE = timedelta(seconds=10)


@dataclass(frozen=True)
class WorkerRow:
    identity: str
    task_queues: list[str]
    release: str
    seen_at: datetime


async def pulse(db: Database, identity: str, namespace: str, task_queues: list[str], release: str) -> None:
    """It also brings word of webhook deliveries that other processes have left, so that nothing polls for them."""
    async with db.connection() as connection:
        pending = await connection.fetchval(
            """INSERT INTO perdure.workers (identity, namespace, task_queues, release) VALUES ($1, $2, $3, $4)
               ON CONFLICT (identity) DO UPDATE SET seen_at = now()
               RETURNING EXISTS (SELECT FROM perdure.deliveries WHERE status = 'pending')""",
            *(identity, namespace, task_queues, release),
        )
    if pending:
        db.deliveries_pending.set()


async def leave(db: Database, identity: str) -> None:
    async with db.connection() as connection:
        await connection.execute(
            "DELETE FROM perdure.workers WHERE identity = $1 OR seen_at < now() - interval '1 day'", identity
        )


async def alive(db: Database, namespace: str) -> list[WorkerRow]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            """SELECT identity, task_queues, release, seen_at FROM perdure.workers
               WHERE namespace = $1 AND seen_at > now() - $2::interval ORDER BY identity""",
            namespace,
            _SILENCE,
        )
    return [WorkerRow(*row) for row in rows]


async def check_blobs(db: Database) -> str:
    """Make sure that the blob store is the one that belongs to this database. Returns the deployment's id."""
    async with db.connection() as connection:
        [(id, marked)] = await connection.fetch("SELECT id, blobs_marked FROM perdure.deployment")
    marker = f"Perdure deployment {id}".encode()
    if not marked:
        await db.blobs.put(_NO_ORG, marker)
        async with db.connection() as connection:
            await connection.execute("UPDATE perdure.deployment SET blobs_marked = true")
    try:
        await db.blobs.get(_NO_ORG, digest(marker))
    except Corrupted:
        raise SettingsError(
            f"the blob store at {db.blobs.place} is not the one that goes with the database at {db.place}: "
            "set PERDURE_BLOB_URL as the other workers have it or, to move it, copy all of its files first"
        ) from None
    return id


_NO_ORG = "@deployment"
