"""The grants by which one org lets another call an agent or a tool."""

from typing import NamedTuple

from ....domain.platform.access import Grant, GrantKind
from ..database import Database

_SELECT = """SELECT org, grantee AS "to", nullif(app, '') AS app, kind, name, user_id AS "by", time"""
_ONE = "org = $1 AND grantee = $2 AND app = $3 AND kind = $4 AND name = $5"


class GrantKey(NamedTuple):
    org: str
    grantee: str
    app: str
    kind: GrantKind
    name: str


async def add(db: Database, key: GrantKey, by: str | None) -> Grant:
    """One that exists already is returned as it is."""
    async with db.connection() as connection:
        [row] = await connection.fetch(
            f"""WITH given AS (
                    INSERT INTO perdure.grants (org, grantee, app, kind, name, user_id)
                    VALUES ($1, $2, $3, $4, $5, $6)
                    ON CONFLICT (org, grantee, app, kind, name) DO UPDATE SET name = $5 RETURNING *)
                {_SELECT} FROM given""",
            *(*key, by),
        )
    return Grant(**row)


async def delete(db: Database, key: GrantKey) -> bool:
    async with db.connection() as connection:
        return bool(await connection.fetchval(f"DELETE FROM perdure.grants WHERE {_ONE} RETURNING true", *key))


async def exists(db: Database, key: GrantKey) -> bool:
    async with db.connection() as connection:
        return bool(await connection.fetchval(f"SELECT true FROM perdure.grants WHERE {_ONE}", *key))


async def given_and_received(db: Database, org: str) -> list[Grant]:
    async with db.connection() as connection:
        sql = f"{_SELECT} FROM perdure.grants WHERE org = $1 OR grantee = $1 ORDER BY time"
        return [Grant(**row) for row in await connection.fetch(sql, org)]
