"""API keys, which are stored and found by the hash of their secret."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Literal

from ....domain.platform.access import Key, KeyScope
from ..database import Database

_COLUMNS = ", ".join(Key.model_fields)
_VALID = "revoked_at IS NULL AND (expires_at IS NULL OR expires_at > clock_timestamp())"


async def add(
    db: Database, org: str, *, id: str, name: str, hash: str, scopes: Sequence[KeyScope], lasts: timedelta | None
) -> Key:
    async with db.connection() as connection:
        [row] = await connection.fetch(
            f"""INSERT INTO perdure.api_keys (id, org, name, hash, scopes, expires_at)
                VALUES ($1, $2, $3, $4, $5, clock_timestamp() + $6) RETURNING {_COLUMNS}""",
            *(id, org, name, hash, scopes, lasts),
        )
    return Key(**row)


async def of_org(db: Database, org: str) -> list[Key]:
    async with db.connection() as connection:
        sql = f"SELECT {_COLUMNS} FROM perdure.api_keys WHERE org = $1 ORDER BY created_at"
        return [Key(**row) for row in await connection.fetch(sql, org)]


async def revoke(db: Database, org: str, column: Literal["id", "hash"], value: str) -> Key | None:
    async with db.connection() as connection:
        row = await connection.fetchrow(
            f"""UPDATE perdure.api_keys SET revoked_at = coalesce(revoked_at, clock_timestamp())
                WHERE org = $1 AND {column} = $2 RETURNING {_COLUMNS}""",
            *(org, value),
        )
    return Key(**row) if row else None


async def find_valid(db: Database, hash: str) -> Key | None:
    async with db.connection() as connection:
        row = await connection.fetchrow(f"SELECT {_COLUMNS} FROM perdure.api_keys WHERE hash = $1 AND {_VALID}", hash)
    return Key(**row) if row else None


async def still_valid(db: Database, ids: Collection[str]) -> set[str]:
    async with db.connection() as connection:
        rows = await connection.fetch(f"SELECT id FROM perdure.api_keys WHERE id = ANY($1) AND {_VALID}", [*ids])
    return {id for (id,) in rows}
