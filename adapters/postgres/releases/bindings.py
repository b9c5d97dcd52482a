"""Bindings of a name to a release. Each change says which release it expects, so that two cannot cross."""

from typing import NamedTuple

from ....domain.platform.access import Binding
from ....domain.releases.release import Release
from .. import missions
from ..database import Database

_SELECT = """SELECT name, release, user_id AS "by", time FROM perdure.bindings WHERE org = $1 AND app = $2"""
_CREATE = """INSERT INTO perdure.bindings (org, app, name, release, user_id) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT DO NOTHING RETURNING time"""
_MOVE = """UPDATE perdure.bindings SET release = $4, user_id = $5, time = clock_timestamp()
           WHERE org = $1 AND app = $2 AND name = $3 AND release = $6 RETURNING time"""


class BindingKey(NamedTuple):
    org: str
    app: str
    name: str


async def find(db: Database, key: BindingKey) -> Binding | None:
    async with db.connection() as connection:
        row = await connection.fetchrow(f"{_SELECT} AND name = $3", *key)
    return Binding(**row) if row else None


async def of_app(db: Database, org: str, app: str) -> list[Binding]:
    async with db.connection() as connection:
        return [Binding(**row) for row in await connection.fetch(f"{_SELECT} ORDER BY name", org, app)]


async def bind(
    db: Database, key: BindingKey, release: Release, *, expect: str | None, by: str | None
) -> Binding | None:
    """None if it is not at the expected release. To expect None is to expect no binding."""
    async with db.connection() as connection:
        await missions.store_release(connection, key.org, None, release)
        if expect is None:
            time = await connection.fetchval(_CREATE, *key, release.hash, by)
        else:
            time = await connection.fetchval(_MOVE, *key, release.hash, by, expect)
    return Binding(name=key.name, release=release.hash, by=by, time=time) if time else None


async def delete(db: Database, key: BindingKey, *, expect: str | None) -> bool:
    sql = "DELETE FROM perdure.bindings WHERE org = $1 AND app = $2 AND name = $3 AND release = $4 RETURNING true"
    async with db.connection() as connection:
        return bool(await connection.fetchval(sql, *key, expect))
