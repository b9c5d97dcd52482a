"""The connection pool, the migrations, and the transaction in which every write for a Mission happens."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, fields
from datetime import datetime
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlsplit

import asyncpg

from ...domain.base import JsonObject, Ref, to_json
from ...domain.errors import NotFound, PerdureError, SettingsError, Unavailable
from ...domain.lru import LruCache
from ...domain.missions.events import EVENT_TYPES, Note
from ...domain.missions.request import MissionKey
from ...domain.missions.state import MissionStatus
from ...domain.releases.release import Release
from ..blobs import Blobs
from ..redaction import redact

if TYPE_CHECKING:
    Connection = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = asyncpg.Connection

HookState = Literal["open", "closed"] | None

_MIGRATION_LOCK = 0x7065726475726501
# Below Postgres's deadlock_timeout, so that the migration gives way and a worker's write never has to.
_MIGRATION_LOCK_SECONDS = 0.5
_MIGRATION_TRIES = 60
_MIGRATION_SECONDS = 3600
_OUTAGES = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.TransactionRollbackError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)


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
    history: Ref | None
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
    hooks: HookState
    created_at: datetime
    ended_at: datetime | None
    now: datetime

    @property
    def key(self) -> MissionKey:
        return MissionKey(org=self.org, id=self.id)


SELECT_MISSIONS = f"SELECT {columns(MissionRow)} FROM perdure.missions"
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

    def emit(self, type: str, data: Mapping[str, object], **refs: Ref | list[Ref] | None) -> None:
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
        names = sorted(self.changed)
        self.has_deliveries = await self.value(
            f"""WITH told AS (
                    INSERT INTO perdure.events (org, mission, user_id, sequence, type, data, refs)
                    SELECT $1, $2, $3, $4 + number, type, data::json, refs::json
                    FROM unnest($5::text[], $6::text[], $7::text[]) WITH ORDINALITY AS e (type, data, refs, number)
                    RETURNING sequence, type),
                owed AS ({_OUTBOX})
                UPDATE perdure.missions SET {", ".join(f"{name} = ${n}" for n, name in enumerate(names, 8))}
                WHERE org = $1 AND id = $2 RETURNING EXISTS (SELECT FROM owed)""",
            self.mission.user_id,
            first,
            [note.type for note in self.notes],
            [to_json(note.data) for note in self.notes],
            [to_json(note.refs) for note in self.notes],
            *(getattr(self.mission, name) for name in names),
        )


class Database:
    def __init__(self, pool: "asyncpg.Pool[asyncpg.Record]", blobs: Blobs, place: str) -> None:
        self._pool = pool
        self.blobs = blobs
        self.place = place
        self.releases: LruCache[str, Release] = LruCache(50)
        """Those that this process has read, by hash. One with a thousand tools is too large to read each time."""
        self.on_commit: Callable[[MissionRow, list[Note]], Awaitable[None]] | None = None
        """Told of the events that this process has committed. It must not raise."""
        self.deliveries_pending = asyncio.Event()
        """Set when this process learns that the webhooks' outbox is not empty."""

    @classmethod
    async def connect(cls, url: str, blobs: Blobs) -> Self:
        try:
            parts = urlsplit(url)
            place = f"{parts.hostname or 'localhost'}:{parts.port or 5432}{parts.path}"
            pool = await asyncpg.create_pool(
                url, min_size=1, max_size=10, timeout=15, command_timeout=60, init=_use_json, reset=_keep_as_is
            )
        except ValueError:
            # The parser's own message may quote the password.
            raise SettingsError(
                "PERDURE_DATABASE_URL is not a Postgres URL: write postgresql://user:password@host:5432/database"
            ) from None
        except _OUTAGES as error:
            raise _unavailable(place, error) from error  # pyright: ignore[reportPossiblyUnboundVariable]
        except asyncpg.PostgresError as error:
            raise SettingsError(f"Postgres refused the connection: {error}. Check PERDURE_DATABASE_URL") from error
        return cls(pool, blobs, place)

    async def close(self) -> None:
        # Nothing is in flight by now, and a polite close would hang on a server that has gone.
        self._pool.terminate()

    @asynccontextmanager
    async def connection(self) -> AsyncGenerator[Connection]:
        if self._pool.is_closing():
            raise PerdureError("this client or worker has been closed: use it inside its `async with` block")
        try:
            async with self._pool.acquire() as connection:
                yield connection
        except _OUTAGES as error:
            raise _unavailable(self.place, error) from error

    @asynccontextmanager
    async def session(self, mission: MissionRow) -> AsyncGenerator[Session]:
        async with self.connection() as connection:
            yield Session(connection, mission)

    @asynccontextmanager
    async def reading(self, key: MissionKey, beside: JoinedQuery | None = None) -> AsyncGenerator[Session]:
        async with self.connection() as connection:
            yield Session(connection, *await _load(connection, key, beside, lock=False))

    async def mission(self, key: MissionKey) -> MissionRow:
        async with self.reading(key) as session:
            return session.mission

    @asynccontextmanager
    async def locked(self, key: MissionKey, beside: JoinedQuery | None = None) -> AsyncGenerator[Transaction]:
        async with self.connection() as connection, connection.transaction():
            transaction = Transaction(connection, *await _load(connection, key, beside, lock=True))
            yield transaction
            await transaction.flush()
        if transaction.has_deliveries:
            self.deliveries_pending.set()
        if self.on_commit and transaction.notes:
            await self.on_commit(transaction.mission, transaction.notes)

    async def migrate(self) -> list[str]:
        """Apply the migrations that this database lacks, and return their names.

        It may have later ones. A migration shuts older code out by marking as `required` one that it lacks.
        """
        scripts = sorted(
            files("perdure.adapters.postgres").joinpath("migrations").iterdir(), key=lambda script: script.name
        )
        async with self.connection() as connection:
            known, applied = {script.name for script in scripts}, await _applied(connection)
            if lacked := [name for name, required in applied.items() if required and name not in known]:
                raise SettingsError(
                    f"the schema at {self.place} needs a Perdure that has the migration {max(lacked)}: upgrade this one"
                )
            if known <= applied.keys():
                return []
            try:
                for _ in range(_MIGRATION_TRIES):
                    with suppress(asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError):
                        return await _apply(connection, scripts)
                    await asyncio.sleep(_MIGRATION_LOCK_SECONDS)
            except asyncpg.InsufficientPrivilegeError as error:
                raise SettingsError(
                    f"the schema at {self.place} needs migrating, and this user may not ({error}): "
                    "run `perdure migrate` as the database's owner"
                ) from error
        raise Unavailable(
            f"the schema at {self.place} needs migrating, and a long transaction keeps its tables locked: "
            "end that transaction or wait for it, and run `perdure migrate`"
        )


async def _apply(connection: Connection, scripts: Sequence[Traversable]) -> list[str]:
    """Those that are still due, in one transaction. It fails rather than wait long for a table that workers use."""
    async with connection.transaction():
        await connection.execute(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})", timeout=_MIGRATION_SECONDS)
        await connection.execute(f"SET LOCAL lock_timeout = '{_MIGRATION_LOCK_SECONDS}s'")
        if not await connection.fetchval("SELECT to_regnamespace('perdure') IS NOT NULL"):
            await connection.execute("CREATE SCHEMA perdure")
        await connection.execute(
            "CREATE TABLE IF NOT EXISTS perdure.migrations (name text PRIMARY KEY, "
            "applied_at timestamptz NOT NULL DEFAULT now(), required boolean NOT NULL DEFAULT false)"
        )
        applied = await _applied(connection)
        due = [script for script in scripts if script.name not in applied]
        if due and applied:
            # Every write locks its Mission first. In another order, a migration and a write would deadlock.
            await connection.execute("LOCK TABLE perdure.missions")
        for script in due:
            await connection.execute(script.read_text("utf-8"), timeout=_MIGRATION_SECONDS)
            await connection.execute("INSERT INTO perdure.migrations VALUES ($1)", script.name)
    return [script.name for script in due]


async def _applied(connection: Connection) -> dict[str, bool]:
    try:
        rows = await connection.fetch("SELECT name, required FROM perdure.migrations")
    except asyncpg.UndefinedTableError:
        return {}
    return {row["name"]: row["required"] for row in rows}


async def _load(
    connection: Connection, key: MissionKey, beside: JoinedQuery | None, *, lock: bool
) -> tuple[MissionRow, Sequence[Any]]:
    sql = f"{SELECT_MISSIONS} WHERE org = $1 AND id = $2 {_LOCK if lock else ''}"
    if beside:
        # After a wait for the lock, only a row that is locked too is read as it is now, and not as it was before.
        locking = "FOR NO KEY UPDATE" if lock else ""
        sql = f"SELECT * FROM ({sql}) m LEFT JOIN LATERAL ({beside.sql} {locking}) b ON true"
    row = await connection.fetchrow(sql, key.org, key.id, *(beside.values if beside else ()))
    if row is None:
        raise NotFound(f"org {key.org!r} has no Mission {key.id!r}: `perdure list` shows the ones that it has")
    values = tuple(row)
    return MissionRow(*values[:_WIDTH]), values[_WIDTH:]


def _unavailable(place: str, error: Exception) -> Unavailable:
    return Unavailable(
        f"cannot reach Postgres at {place} ({str(error) or type(error).__name__}): "
        "check that it is running, and PERDURE_DATABASE_URL"
    )


async def _use_json(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    await connection.set_type_codec("json", encoder=to_json, decoder=json.loads, schema="pg_catalog")


async def _keep_as_is(connection: object) -> None:
    """No session state is ever set, so the pool's clean-up query would be a wasted round trip."""
