"""Leases: which attempt has which worktree, who holds it, and what has become of it."""

from dataclasses import dataclass, fields

from ...domain.base import JsonObject
from ...domain.missions.request import AttemptKey
from ...domain.missions.view import LeaseStatus
from .database import Session, Transaction

_LEASE = "org = $1 AND mission = $2 AND task = $3 AND attempt = $4"
_SLOTS_LOCK = 0x7065726475726502


@dataclass(frozen=True, slots=True)
class LeaseRow:
    task: str
    attempt: int
    host: str
    folder: str
    branch: str
    slot: int
    status: LeaseStatus
    holder: str | None
    reviewed_on: str | None
    offer: JsonObject | None
    """What the attempt has put up for integration."""
    commit: str | None
    note: str | None


_SELECT = f"SELECT {', '.join(column.name for column in fields(LeaseRow))} FROM perdure.leases"


async def find(session: Session, key: AttemptKey) -> LeaseRow | None:
    row = await session.row(f"{_SELECT} WHERE {_LEASE}", key.task, key.number)
    return LeaseRow(*row) if row else None


async def of_mission(session: Session) -> list[LeaseRow]:
    return [LeaseRow(*row) for row in await session.fetch(f"{_SELECT} WHERE org = $1 AND mission = $2 ORDER BY time")]


async def add(tx: Transaction, key: AttemptKey, host: str, folder: str, branch: str) -> None:
    """It gets the lowest slot that no open lease has, and with that its ports."""
    await tx.connection.execute(f"SELECT pg_advisory_xact_lock({_SLOTS_LOCK})")
    taken = {slot for (slot,) in await tx.connection.fetch("SELECT slot FROM perdure.leases WHERE status = 'open'")}
    slot = min(set(range(len(taken) + 1)) - taken)
    facts = {"task": key.task, "attempt": key.number, "host": host, "folder": folder, "branch": branch, "slot": slot}
    await tx.insert("leases", "ON CONFLICT DO NOTHING", **facts)


async def update(tx: Transaction, key: AttemptKey, **values: object) -> None:
    changes = ", ".join(f"{name} = ${number}" for number, name in enumerate(values, 5))
    await tx.value(f"UPDATE perdure.leases SET {changes} WHERE {_LEASE}", key.task, key.number, *values.values())


async def abandon(tx: Transaction, task: str) -> None:
    """A Task's attempt is over. What it has not had integrated stays where it is."""
    for attempt, branch in await tx.fetch(
        """UPDATE perdure.leases SET status = 'kept' WHERE org = $1 AND mission = $2 AND task = $3 AND status = 'open'
           RETURNING attempt, branch""",
        task,
    ):
        tx.emit("lease.kept", {"task": task, "attempt": attempt, "branch": branch, "reason": "it was not integrated"})
