"""Storing schedules, and taking turns at their firings."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from ....domain.missions.request import Request
from ....domain.schedules.timing import Overlap, Timing
from ....domain.text import headline
from ...redaction import redact
from ..database import SELECT_MISSIONS, Connection, Database, MissionRow


@dataclass(frozen=True, slots=True)
class ScheduleRow:
    org: str
    id: str
    user_id: str | None
    uid: str
    app: str | None
    title: str
    identity: str
    namespace: str
    task_queue: str
    cron: str | None
    every: timedelta | None
    timezone: str
    overlap: Overlap
    paused: bool
    last_mission: str | None
    last_started_at: datetime | None
    skipped: int
    created_at: datetime

    @property
    def timing(self) -> Timing:
        return Timing(cron=self.cron, every=self.every, timezone=self.timezone, overlap=self.overlap)


_COLUMNS = ", ".join(column.name for column in fields(ScheduleRow))
_ONE = "org = $1 AND id = $2"


async def add(
    db: Database, org: str, id: str, request: Request, timing: Timing, namespace: str, task_queue: str, most: int
) -> bool:
    """False if the id is taken, or the org has `most` schedules."""
    async with db.connection(org) as connection:
        created = await connection.fetchval(
            """INSERT INTO perdure.schedules (org, id, user_id, app, title, request, identity, namespace, task_queue,
                                              cron, every, timezone, overlap)
               SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13
               WHERE (SELECT count(*) FROM perdure.schedules WHERE org = $1) < $14
               ON CONFLICT DO NOTHING RETURNING true""",
            *(org, id, request.user, request.app, headline(redact(request.request[:4000]))),
            *(request.model_dump(mode="json", exclude_defaults=True), request.identity, namespace, task_queue),
            *(timing.cron, timing.every, timing.timezone, timing.overlap, most),
        )
    return bool(created)


async def _select(db: Database, where: str, *values: object) -> list[ScheduleRow]:
    async with db.connection() as connection:
        rows = await connection.fetch(f"SELECT {_COLUMNS} FROM perdure.schedules WHERE {where} ORDER BY id", *values)
    return [ScheduleRow(*row) for row in rows]


async def find(db: Database, org: str, id: str) -> ScheduleRow | None:
    return next(iter(await _select(db, _ONE, org, id)), None)


async def of_org(db: Database, org: str, user: str | None = None) -> list[ScheduleRow]:
    return await _select(db, "org = $1 AND ($2::text IS NULL OR user_id = $2)", org, user)


async def outside(db: Database, namespace: str) -> list[ScheduleRow]:
    """Every org's schedules that were made in another Temporal namespace."""
    return await _select(db, "namespace <> $1", namespace)


async def request_of(db: Database, org: str, uid: str) -> Request | None:
    async with db.connection(org) as connection:
        body = await connection.fetchval("SELECT request FROM perdure.schedules WHERE org = $1 AND uid = $2", org, uid)
    return Request.model_validate(body) if body else None


async def set_paused(db: Database, org: str, id: str, paused: bool) -> ScheduleRow | None:
    async with db.connection(org) as connection:
        sql = f"UPDATE perdure.schedules SET paused = $3 WHERE {_ONE} RETURNING {_COLUMNS}"
        row = await connection.fetchrow(sql, org, id, paused)
    return ScheduleRow(*row) if row else None


async def set_namespace(db: Database, row: ScheduleRow, namespace: str) -> None:
    async with db.connection(row.org) as connection:
        await connection.execute(
            f"UPDATE perdure.schedules SET namespace = $3 WHERE {_ONE}", row.org, row.id, namespace
        )


async def delete(db: Database, org: str, id: str) -> bool:
    async with db.connection(org) as connection:
        return bool(await connection.fetchval(f"DELETE FROM perdure.schedules WHERE {_ONE} RETURNING true", org, id))


@dataclass(frozen=True)
class LockedSchedule:
    connection: Connection
    row: ScheduleRow

    async def live(self) -> list[MissionRow]:
        sql = f"{SELECT_MISSIONS} WHERE org = $1 AND schedule = $2 AND ended_at IS NULL ORDER BY created_at"
        return [MissionRow(*row) for row in await self.connection.fetch(sql, self.row.org, self.row.id)]

    async def record_start(self, mission: str, time: datetime) -> None:
        sql = f"UPDATE perdure.schedules SET last_mission = $3, last_started_at = $4 WHERE {_ONE}"
        await self.connection.execute(sql, self.row.org, self.row.id, mission, time)

    async def record_skip(self) -> None:
        sql = f"UPDATE perdure.schedules SET skipped = skipped + 1 WHERE {_ONE}"
        await self.connection.execute(sql, self.row.org, self.row.id)


@asynccontextmanager
async def locked(db: Database, org: str, id: str) -> AsyncGenerator[LockedSchedule | None]:
    """A transaction in which no other firing of the schedule is decided. A worker that freezes loses the lock."""
    async with db.connection(org) as connection, connection.transaction():
        row = await connection.fetchrow(
            f"""SELECT {_COLUMNS} FROM perdure.schedules WHERE {_ONE}
                AND set_config('idle_in_transaction_session_timeout', '5s', true) <> '' FOR UPDATE""",
            *(org, id),
        )
        yield LockedSchedule(connection, ScheduleRow(*row)) if row else None
