"""API keys. A secret is 256 random bits, so a plain hash of it cannot be searched."""

import re
import secrets
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import get_args

from ..domain.base import check_id, clip, digest
from ..domain.errors import InvalidInput, NotFound
from ..domain.request import check_name
from ..domain.service import KEY_PREFIX, Key, NewKey, Scope
from .postgres.database import Database

_SHAPE = re.compile(rf"{KEY_PREFIX}[0-9a-f]{{64}}")
_COLUMNS = ", ".join(Key.model_fields)
_VALID = "revoked_at IS NULL AND (expires_at IS NULL OR expires_at > clock_timestamp())"
_LONGEST = timedelta(days=100 * 365)


class Keys:
    """An org's API keys. It is `Client.keys`."""

    def __init__(self, db: Database, org: str) -> None:
        self._db = db
        self._org = org

    async def create(
        self,
        *,
        scopes: Collection[Scope] = ("read", "start", "approve"),
        name: str | None = None,
        lasts: timedelta | None = None,
    ) -> NewKey:
        """Make a key, which works until it is revoked or for as long as it `lasts`. Keep its `secret`."""
        known = get_args(Scope)
        if (unknown := [scope for scope in scopes if scope not in known]) or not scopes:
            fault = f"there is no scope {clip(str(unknown[0]), 40)!r}" if unknown else "a key needs a scope"
            raise InvalidInput(f"{fault}: give a list from {', '.join(known)}")
        if lasts is not None and not timedelta(0) < lasts <= _LONGEST:
            raise InvalidInput("a key lasts between a moment and 100 years: give such a time, or none")
        id, secret = f"key-{secrets.token_hex(6)}", KEY_PREFIX + secrets.token_hex(32)
        async with self._db.connection() as connection:
            [row] = await connection.fetch(
                f"""INSERT INTO perdure.api_keys (id, org, name, hash, scopes, expires_at)
                    VALUES ($1, $2, $3, $4, $5, clock_timestamp() + $6) RETURNING {_COLUMNS}""",
                *(id, self._org, check_name(name) or id, digest(secret), [s for s in known if s in scopes], lasts),
            )
        return NewKey(**row, secret=secret)

    async def list(self) -> Sequence[Key]:
        """Oldest first, the revoked ones too."""
        async with self._db.connection() as connection:
            sql = f"SELECT {_COLUMNS} FROM perdure.api_keys WHERE org = $1 ORDER BY created_at"
            return [Key(**row) for row in await connection.fetch(sql, self._org)]

    async def revoke(self, id: str) -> Key:
        """Its next request is refused, and the streams that it has open end within seconds."""
        if _SHAPE.fullmatch(id):
            test, value, named = "hash", digest(id), "with this secret"
        else:
            test, value, named = "id", check_id(id, "key id"), repr(id)
        async with self._db.connection() as connection:
            row = await connection.fetchrow(
                f"""UPDATE perdure.api_keys SET revoked_at = coalesce(revoked_at, clock_timestamp())
                    WHERE org = $1 AND {test} = $2 RETURNING {_COLUMNS}""",
                *(self._org, value),
            )
        if not row:
            raise NotFound(f"org {self._org!r} has no key {named}: `perdure keys list` shows the ones that it has")
        return Key(**row)


async def authenticate(db: Database, secret: str) -> Key | None:
    if not _SHAPE.fullmatch(secret):
        return None
    async with db.connection() as connection:
        sql = f"SELECT {_COLUMNS} FROM perdure.api_keys WHERE hash = $1 AND {_VALID}"
        return Key(**row) if (row := await connection.fetchrow(sql, digest(secret))) else None


async def still_valid(db: Database, ids: Collection[str]) -> set[str]:
    async with db.connection() as connection:
        rows = await connection.fetch(f"SELECT id FROM perdure.api_keys WHERE id = ANY($1) AND {_VALID}", [*ids])
    return {id for (id,) in rows}
