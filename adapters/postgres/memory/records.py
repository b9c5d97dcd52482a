"""The SQL of memory's records. A lock for each org lets one writer work at a time."""

from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import asyncpg

from ....domain.base import fingerprint
from ....domain.checks import checked
from ....domain.errors import NotFound, Refused
from ....domain.memory.recall import EVERY, labels
from ....domain.memory.records import Content, Forgotten, MemoryScope, Record, labels_of, placed, revised, scope_of
from ....domain.memory.similarity import bands, hashed
from ....domain.memory.terms import terms
from ...redaction import redact
from ..database import Connection, Database

_FIELDS = [name for name in Record.model_fields if name != "scope"]
_COLUMNS = ["user_id" if name == "user" else name for name in _FIELDS]
_STORED = [*_COLUMNS, "identity", "keys", "bands", "position"]
_SELECT = f"SELECT {', '.join(_COLUMNS)}, position FROM perdure.memories WHERE org = $1"
_NEXT_POSITION = "SELECT coalesce(max(position), 0) + 1 FROM perdure.memories WHERE org = $1"


def key_of(org: str, scope: MemoryScope, archived: bool, term: str) -> int:
    return hashed(org, scope.user, scope.project, archived, term)


def _identity(org: str, scope: MemoryScope, content: Content) -> str:
    return fingerprint([org, scope.user, scope.project, content.kind, content.text])


def row_of(org: str, record: Record) -> list[Any]:
    """All that is stored of a record but its position. This is the slow part of a write, and needs no lock."""
    scope, found = scope_of(record), terms(" ".join([record.text, *record.tags]))
    keys = [key_of(org, scope, record.archived, term) for term in (EVERY, *labels(record.kind, record.tags), *found)]
    return [*(getattr(record, name) for name in _FIELDS), _identity(org, scope, record), keys, bands(record.text)]


def _record(row: asyncpg.Record) -> Record:
    fields: dict[str, Any] = dict(zip(_FIELDS, row, strict=False))
    # A value may have become a configured secret since it was stored.
    fields |= {"text": redact(row["text"]), "tags": tuple(redact(row["tags"])), "cites": tuple(row["cites"])}
    return Record.model_construct(**fields | placed(MemoryScope(row["user_id"], row["project"])))


async def select(connection: Connection, org: str, rest: str, *values: object) -> dict[int, Record]:
    """Records by position. `rest` follows `WHERE org = $1`."""
    return {row["position"]: _record(row) for row in await connection.fetch(f"{_SELECT} {rest}", org, *values)}


async def find(connection: Connection, org: str, ids: Collection[str]) -> dict[str, Record]:
    return {each.id: each for each in (await select(connection, org, "AND id = ANY($2)", list(ids))).values()}


async def get(connection: Connection, org: str, ids: Sequence[str]) -> list[Record]:
    found = await find(connection, org, ids)
    if missing := [id for id in ids if id not in found]:
        raise NotFound(f"org {org!r} has no record {missing[0]!r}: `perdure memory list` shows the ones that it has")
    return [found[id] for id in ids]


async def take_turn(connection: Connection, org: str) -> datetime:
    """Inside a transaction, wait for the org's other writers of memory and ideas. Gives the time."""
    return await connection.fetchval(
        """SELECT clock_timestamp() FROM set_config('idle_in_transaction_session_timeout', '5s', true),
           pg_advisory_xact_lock(hashtextextended('memory/' || $1, 0))""",
        org,
    )


@dataclass(frozen=True)
class RecordWriter:
    connection: Connection
    org: str
    now: datetime

    @classmethod
    async def join(cls, connection: Connection, org: str) -> Self:
        return cls(connection, org, await take_turn(connection, org))

    async def get(self, *ids: str) -> list[Record]:
        return await get(self.connection, self.org, ids)

    async def twins(self, wanted: Sequence[tuple[MemoryScope, Content]]) -> list[Record]:
        """The live records with the scope, kind and text of one of these."""
        identities = [_identity(self.org, *each) for each in wanted]
        rest = "AND identity = ANY($2) AND NOT archived"
        return [*(await select(self.connection, self.org, rest, identities)).values()]

    async def put(self, rows: Sequence[Sequence[Any]]) -> None:
        first: int = await self.connection.fetchval(_NEXT_POSITION, self.org)
        await self.connection.executemany(
            f"""INSERT INTO perdure.memories (org, {", ".join(_STORED)})
                VALUES ({", ".join(f"${number}" for number in range(1, len(_STORED) + 2))})
                ON CONFLICT (org, id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _STORED)}""",
            [(self.org, *row, position) for position, row in enumerate(rows, first)],
        )

    async def write(self, *records: Record) -> None:
        await self.put([row_of(self.org, each) for each in records])

    async def add(self, id: str, scope: MemoryScope, content: Content, mission: str | None = None) -> Record:
        """A text that its scope already has stays one record, which gains the tags and citations."""
        for twin in await self.twins([(scope, content)]):
            return await self.change(twin, **labels_of([twin, content]))
        times = {"created_at": self.now, "updated_at": self.now}
        await self.write(
            record := checked(Record, {**dict(content), **placed(scope), **times, "id": id, "mission": mission})
        )
        return record

    async def change(self, record: Record, **changes: Any) -> Record:
        if (changed := revised(record, self.now, **changes)) is record:
            return record
        for twin in [] if changed.archived else await self.twins([(scope_of(changed), changed)]):
            if twin.id != record.id:
                raise Refused(f"{scope_of(twin)} already has this text as {twin.id}: use that one, or archive it first")
        await self.write(changed)
        return changed

    async def confirm(self, record: Record) -> Record:
        """The stored text stays: `record` has it redacted, and like that it may be another record's."""
        count = min(record.confirmations + 1, 10**9)
        await self.connection.execute(
            f"UPDATE perdure.memories SET confirmations = $3, position = ({_NEXT_POSITION}) WHERE org = $1 AND id = $2",
            *(self.org, record.id, count),
        )
        return record.model_copy(update={"confirmations": count})

    async def forget(self, entries: Sequence[Forgotten]) -> None:
        await self.connection.executemany(
            """WITH gone AS (DELETE FROM perdure.memories WHERE org = $1 AND id = $2)
               INSERT INTO perdure.forgotten (org, id, user_id, scope, time) VALUES ($1, $2, $3, $4, $5)""",
            [(self.org, each.id, each.by, each.scope, each.time) for each in entries],
        )


@asynccontextmanager
async def writing(db: Database, org: str) -> AsyncGenerator[RecordWriter]:
    async with db.connection() as connection, connection.transaction():
        yield await RecordWriter.join(connection, org)


async def forgotten(connection: Connection, org: str, ids: Sequence[str] | None, limit: int) -> list[Forgotten]:
    rows = await connection.fetch(
        """SELECT id, scope, user_id AS by, time FROM perdure.forgotten
           WHERE org = $1 AND ($2::text[] IS NULL OR id = ANY($2)) ORDER BY time DESC, id LIMIT $3""",
        *(org, ids, limit),
    )
    return [Forgotten(**row) for row in rows]


def within(scope: MemoryScope | None) -> tuple[str, str | None]:
    """The test for a user's or a project's records, or else for all of the org's, and the value of its $2."""
    if scope and scope != MemoryScope():
        return f"AND {'user_id' if scope.user else 'project'} = $2", scope.user or scope.project
    return "AND $2::text IS NULL", None


async def buckets(connection: Connection, org: str, scope: MemoryScope) -> list[list[str]]:
    """The ids of the live records that share a scope and a band."""
    test, owner = within(scope)
    rows = await connection.fetch(
        f"""WITH banded AS (
                SELECT unnest(bands) # hashtextextended(ROW(user_id, project)::text, 0) AS band, id
                FROM perdure.memories WHERE org = $1 {test} AND NOT archived)
            SELECT DISTINCT array_agg(id ORDER BY id) FROM banded
            WHERE band IN (SELECT band FROM banded GROUP BY band HAVING count(*) > 1) GROUP BY band ORDER BY 1""",
        *(org, owner),
    )
    return [ids for (ids,) in rows]


async def erase_user(db: Database, org: str, user: str, cutoff: datetime | None, confirm: bool) -> int:
    """How many of a user's records go: all, or those last changed by then. So do the user's ideas, and their name."""
    theirs, values = "WHERE org = $1 AND user_id = $2 AND coalesce({} <= $3, true)", (org, user, cutoff)
    records = f"FROM perdure.memories {theirs.format('updated_at')}"
    async with db.connection() as connection:
        count: int = await connection.fetchval(f"SELECT count(*) {records}", *values)
    while confirm:
        async with writing(db, org) as writer:
            run = writer.connection.execute
            page = f"DELETE FROM perdure.memories WHERE org = $1 AND id = ANY(ARRAY(SELECT id {records} LIMIT 1000))"
            if await run(page, *values) == "DELETE 0":
                await run(f"DELETE FROM perdure.ideas {theirs.format('created_at')}", *values)
                for table in ("forgotten", "idea_events"):
                    await run(f"UPDATE perdure.{table} SET user_id = NULL {theirs.format('time')}", *values)
                break
    return count
