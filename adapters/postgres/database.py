"""The database, and the transaction in which every write for a Mission happens."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol, Self

import asyncpg

from ...domain.base import JsonObject, Ref, to_json
from ...domain.errors import NotFound
from ...domain.lru import LruCache
from ...domain.missions.events import EVENT_TYPES, Note, each_ref
from ...domain.missions.request import MissionKey
from ...domain.missions.state import MissionStatus
from ...domain.releases.release import Release
from ..blobs import Blobs
from ..cipher import Cipher
from ..config.database_url import read_database_url
from ..redaction import redact
from .driver.connection import OUTAGES
from .driver.connection import PostgresConnection as Connection
from .driver.connector import Connector, unavailable
from .driver.migrating import migrate
from .driver.pool import PostgresPool
from .restores import progress, texts
from .restores.incarnation import claimed, compared

HookState = Literal["open", "closed"] | None


def columns(row: type[Any]) -> str:
    """Columns are named, never `*`, so that code keeps working while a newer schema is rolled out."""
    return ", ".join(column.name for column in fields(row) if column.name != "now") + ", clock_timestamp() AS now"


@dataclass(slots=True)
class MissionRow:
    org: str
    id: str
    user_id: str | None
    uid: str
    lineage: str
    conversation: str
    app: str | None
    schedule: str | None
    trial: str | None
    """The trial to which it belongs. Such a Mission changes nothing."""
    trial_of: str | None
    trial_stop: JsonObject | None
    shadows: list[str] | None
    """The trials that get it as a case when it ends."""
    title: str
    identity: str
    request: Ref
    namespace: str
    task_queue: str
    chain: str | None
    traceparent: str | None
    release: str | None
    workspace: str | None
    base: str | None
    """The branch into which its leases are integrated."""
    repository: str | None
    """The mark of the copy in which it works."""
    uncommitted: Ref | None
    """Where Tasks work in place: the paths that had uncommitted changes when it began."""
    sandbox: str | None
    """The most that its commands may reach: a `Sandbox` as JSON."""
    history: Ref | None
    earlier_turns: Ref | None
    """`history` again, with the guidance, tool calls and files of its turns."""
    materials: Ref | None
    timezone: str | None
    asked: Ref | None
    status: MissionStatus
    needs_attention: bool
    step: int
    sequence: int
    guided: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int | None
    cache_write_tokens: int
    model_calls: int
    calls_begun: int
    secrets: int
    top_ups: int
    proposals: int
    cost: float | None
    grants: int
    spent_at_grant: JsonObject
    worked_seconds: float
    working_since: datetime | None
    has_waited: bool
    """An attempt has waited for a time, an event or its turn to write."""
    clock_offset: timedelta
    """How far the clock of its waits is ahead, because a test has let time pass."""
    hooks: HookState
    queued_at: datetime | None
    recovering: bool
    """Its workflow is being replaced, so a closed one does not mean that it has ended."""
    recovered_until: datetime | None
    request_lost: bool
    shortfall_count: int
    notification_count: int
    created_at: datetime
    ended_at: datetime | None
    now: datetime

    @property
    def key(self) -> MissionKey:
        return MissionKey(org=self.org, id=self.id)


SELECT_MISSIONS = f"SELECT {columns(MissionRow)} FROM perdure.missions"
_SELECT_GUARDED = f"""SELECT {columns(MissionRow)}, {compared("missions.namespace")}, {claimed("missions.namespace")}
                      FROM perdure.missions"""
_WIDTH = len(fields(MissionRow))
# A worker that freezes while it holds the lock loses it, so that another can take over.
_LOCK = "AND set_config('idle_in_transaction_session_timeout', '5s', true) <> '' FOR NO KEY UPDATE"

# The webhooks' outbox, for the events in `told`. The lock passes over a webhook that is just being deleted.
_OUTBOX = """
    INSERT INTO perdure.deliveries (org, mission, user_id, webhook, sequence, type)
    SELECT $1, $2, $3, w.id, sequence, type FROM perdure.webhooks w, told
    WHERE w.org = $1 AND (w.mission IS NULL OR w.mission = $2) AND (type = ANY(w.events) OR (
        w.events && ARRAY['*', split_part(type, '.', 1) || '.*'] AND type NOT IN ('model.text', 'model.reasoning')))
    ORDER BY sequence FOR KEY SHARE OF w RETURNING true"""


class LostText(NotFound):
    """A restore has taken a document whose reference was on its way. A step that raises this gets a recovery."""

    def __init__(self, mission: MissionRow) -> None:
        super().__init__(f"Postgres lacks a text of Mission {mission.id!r}, as after a restore: try again")
        self.mission = mission


@dataclass(frozen=True)
class JoinedQuery:
    """A query for one more row, which is read and locked in the same round trip as the Mission's, `m`."""

    sql: str
    values: Sequence[object]
    """From $3 on."""


@dataclass
class Session:
    """A connection in the service of one Mission. Its statements get the org as $1 and the id as $2."""

    connection: Connection
    mission: MissionRow
    beside: Sequence[Any] = ()
    """The row that was read beside the Mission's. Its columns are all None if there was none."""

    async def fetch(self, sql: str, *values: object) -> list[asyncpg.Record]:
        return await self.connection.fetch(sql, self.mission.org, self.mission.id, *values)

    async def row(self, sql: str, *values: object) -> asyncpg.Record | None:
        return await self.connection.fetchrow(sql, self.mission.org, self.mission.id, *values)

    async def value(self, sql: str, *values: object) -> Any:
        return await self.connection.fetchval(sql, self.mission.org, self.mission.id, *values)

    async def insert(self, table: str, then: str = "", /, **values: object) -> Any:
        """Add a row that carries the Mission's identity. `then` is the rest of the statement."""
        places = ", ".join(f"${number}" for number in range(1, len(values) + 4))
        sql = f"INSERT INTO perdure.{table} (org, mission, user_id, {', '.join(values)}) VALUES ({places}) {then}"
        return await self.value(sql, self.mission.user_id, *values.values())


@dataclass
class Transaction(Session):
    """Holds the Mission's lock. Its writes and its events commit together."""

    notes: list[Note] = field(default_factory=list[Note])
    changed: set[str] = field(default_factory=set[str])
    has_deliveries: bool = False

    def emit(self, type: str, data: Mapping[str, object], /, **refs: Ref | list[Ref] | None) -> None:
        self.notes.append(Note(type, redact(dict(data)), refs))

    def update(self, **values: object) -> None:
        for name, value in values.items():
            setattr(self.mission, name, value)
        self.changed.update(values)

    async def flush(self) -> None:
        first = self.mission.sequence
        if self.notes:
            self.update(sequence=first + len(self.notes))
        if not self.changed:
            return
        assert all(note.type in EVENT_TYPES for note in self.notes), "an event's type is not documented"
        names, refs = sorted(self.changed), {ref for note in self.notes for ref in each_ref(note.refs)}
        result = await self.row(
            f"""WITH told AS (
                    INSERT INTO perdure.events (org, mission, user_id, sequence, type, data, refs)
                    SELECT $1, $2, $3, $4 + number, type, data::json, refs::json
                    FROM unnest($5::text[], $6::text[], $7::text[]) WITH ORDINALITY AS e (type, data, refs, number)
                    RETURNING sequence, type),
                owed AS ({_OUTBOX})
                UPDATE perdure.missions SET {", ".join(f"{name} = ${n}" for n, name in enumerate(names, 9))}
                WHERE org = $1 AND id = $2 RETURNING EXISTS (SELECT FROM owed), (
                    SELECT count(*) FROM perdure.documents WHERE org = $1 AND mission = $2 AND hash = ANY($8))""",
            self.mission.user_id,
            first,
            [note.type for note in self.notes],
            [to_json(note.data) for note in self.notes],
            [to_json(note.refs) for note in self.notes],
            list(refs),
            *(getattr(self.mission, name) for name in names),
        )
        self.has_deliveries, held = result or (False, len(refs))
        if held < len(refs):
            raise LostText(self.mission)


class Guard(Protocol):
    """Decides whether a Mission's row may be used, given the incarnation that was compared, or the claim to do that."""

    @property
    def mends(self) -> bool: ...
    def admits(self, mission: MissionRow, incarnation: str | None, claim: str | None, *, writing: bool) -> bool: ...
    async def clear(self, mission: MissionRow, claim: str | None) -> None: ...
    async def compare(self) -> None: ...


class Database:
    def __init__(self, pool: PostgresPool, blobs: Blobs) -> None:
        self._pool = pool
        self.blobs = blobs
        self.cipher = Cipher()
        """For the secrets that it stores."""
        self.place = pool.connector.place
        self.releases: LruCache[str, Release] = LruCache(50)
        """Those that this process has read, by hash. One with a thousand tools is too large to read each time."""
        self.on_commit: Callable[[MissionRow, list[Note]], Awaitable[None]] | None = None
        """Told of the events that this process has committed. It must not raise."""
        self.guard: Guard | None = None
        self.deliveries_pending = asyncio.Event()
        """Set when this process learns that the webhooks' outbox is not empty."""

    @classmethod
    async def connect(cls, url: str, blobs: Blobs, connections: int = 2) -> Self:
        pool = PostgresPool(Connector(read_database_url(url)), connections)
        pool.release(await pool.acquire())
        return cls(pool, blobs)

    async def separate(self) -> "Database":
        """The same database on one connection of its own, for the running event loop, such as another thread's."""
        return Database(PostgresPool(self._pool.connector, 1), self.blobs)

    async def close(self) -> None:
        self._pool.close()

    @asynccontextmanager
    async def connection(self, org: str = "") -> AsyncGenerator[Connection]:
        """When the pool is busy, orgs take turns."""
        connection = await self._pool.acquire(org)
        try:
            yield connection
        except OUTAGES as error:
            if not connection.is_reusable or isinstance(error, asyncpg.ReadOnlySQLTransactionError):
                self._pool.renew(connection)
            raise unavailable(self.place, str(error) or type(error).__name__) from error
        finally:
            self._pool.release(connection)

    @asynccontextmanager
    async def session(self, mission: MissionRow) -> AsyncGenerator[Session]:
        async with self.connection(mission.org) as connection:
            yield Session(connection, mission)

    @asynccontextmanager
    async def reading(self, key: MissionKey, beside: JoinedQuery | None = None) -> AsyncGenerator[Session]:
        async with self._loaded(key, beside, lock=False) as loaded:
            yield Session(*loaded)

    async def mission(self, key: MissionKey) -> MissionRow:
        async with self.reading(key) as session:
            return session.mission

    @asynccontextmanager
    async def locked(
        self, key: MissionKey, beside: JoinedQuery | None = None, *, for_effect: bool = False
    ) -> AsyncGenerator[Transaction]:
        """An effect may repeat any Mission's, so `for_effect` waits until all of them are known to be whole."""
        async with self._loaded(key, beside, lock=True, for_effect=for_effect) as loaded:
            transaction = Transaction(*loaded)
            yield transaction
            await transaction.flush()
        _note_progress(transaction.mission)
        if transaction.has_deliveries:
            self.deliveries_pending.set()
        if self.on_commit and transaction.notes:
            await self.on_commit(transaction.mission, transaction.notes)

    @asynccontextmanager
    async def _loaded(
        self, key: MissionKey, beside: JoinedQuery | None, *, lock: bool, for_effect: bool = False
    ) -> AsyncGenerator[tuple[Connection, MissionRow, Sequence[Any]]]:
        """The Mission's row, once the guard has ruled out that the database is behind Temporal."""
        guard, has_compared = self.guard, False
        while True:
            async with self.connection(key.org) as connection, connection.transaction() if lock else nullcontext():
                if found := await _load(connection, key, beside, lock=lock):
                    mission, (incarnation, claim, *values) = found
                    if not guard or guard.admits(mission, incarnation, None if for_effect else claim, writing=lock):
                        _note_progress(mission)
                        if due := progress.texts_due(mission.org, mission.id, incarnation or claim):
                            await texts.insert(connection, mission.org, mission.id, mission.user_id, due)
                        yield connection, mission, values
                        return
            if not guard or not (found or (guard.mends and not has_compared)):
                raise NotFound(f"org {key.org!r} has no Mission {key.id!r}: `perdure list` shows the ones that it has")
            await (guard.clear(found[0], found[1][1]) if found and not for_effect else guard.compare())
            has_compared = True

    async def migrate(self) -> list[str]:
        """Apply the migrations that this database lacks, and return their names."""
        async with self.connection() as connection:
            return await migrate(connection, self.place)


async def _load(
    connection: Connection, key: MissionKey, beside: JoinedQuery | None, *, lock: bool
) -> tuple[MissionRow, Sequence[Any]] | None:
    sql = f"{_SELECT_GUARDED} WHERE org = $1 AND id = $2 {_LOCK if lock else ''}"
    if beside:
        # After a wait for the lock, only a row that is locked too is read as it is now, and not as it was before.
        locking = "FOR NO KEY UPDATE" if lock else ""
        sql = f"SELECT * FROM ({sql}) m LEFT JOIN LATERAL ({beside.sql} {locking}) b ON true"
    row = await connection.fetchrow(sql, key.org, key.id, *(beside.values if beside else ()))
    if row is None:
        return None
    values = tuple(row)
    return MissionRow(*values[:_WIDTH]), values[_WIDTH:]


def _note_progress(mission: MissionRow) -> None:
    progress.note_row(mission.org, mission.id, mission.uid, mission.step, mission.sequence, mission.trial)
