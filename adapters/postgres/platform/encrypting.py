"""Bringing the secrets that are already stored under the present key, or out from under it."""

from contextlib import suppress
from typing import Any

from ....domain.errors import SettingsError
from ...cipher import ENCRYPTED, Cipher
from ..database import Connection, Database
from ..secrets import from_column, to_column

_PAGE = 500


async def encrypt_stored(db: Database) -> int:
    """Encrypt what is plain or under an older key. Gives how many rows are under a key that this process lacks."""
    return await _rewrite(db, db.cipher) if db.cipher.keys else 0


async def decrypt_stored(db: Database) -> int:
    """Gives how many rows are under a key that this process lacks."""
    return await _rewrite(db, Cipher())


async def _rewrite(db: Database, target: Cipher) -> int:
    async with db.connection() as connection:
        return sum([await rewrite(connection, db.cipher, target) for rewrite in (_secrets, _webhooks, _callback_key)])


async def _callback_key(connection: Connection, source: Cipher, target: Cipher) -> int:
    stored: str = await connection.fetchval("SELECT callback_key FROM perdure.deployment")
    if stored.startswith(target.prefix or ENCRYPTED) == bool(target.keys):
        return 0
    try:
        rewritten = target.encrypt(source.decrypt(stored))
    except SettingsError:
        return 1
    await connection.execute(
        "UPDATE perdure.deployment SET callback_key = $2 WHERE callback_key = $1", stored, rewritten
    )
    return 0


async def _secrets(connection: Connection, source: Cipher, target: Cipher) -> int:
    # With no key to write with, those are due that have any. A value never changes, so there is no race to lose.
    prefix = b"\xff" + target.prefix.encode()
    unreadable, after = 0, ("", "", "")
    while rows := await connection.fetch(
        f"""SELECT org, mission, id, value FROM perdure.secrets WHERE (org, mission, id) > ($1, $2, $3)
            AND (substring(value FOR length($4::bytea)) = $4) <> $5 ORDER BY org, mission, id LIMIT {_PAGE}""",
        *(*after, prefix, bool(target.keys)),
    ):
        changed: list[tuple[Any, ...]] = []
        for *key, value in rows:
            with suppress(SettingsError):
                changed.append((*key, to_column(target, from_column(source, value))))
        await connection.executemany(
            "UPDATE perdure.secrets SET value = $4 WHERE (org, mission, id) = ($1, $2, $3)", changed
        )
        unreadable += len(rows) - len(changed)
        after = tuple(rows[-1])[:3]
    return unreadable


async def _webhooks(connection: Connection, source: Cipher, target: Cipher) -> int:
    unreadable, after = 0, ""
    while rows := await connection.fetch(
        f"""SELECT id, secret, headers, headers::text FROM perdure.webhooks WHERE id > $1 AND EXISTS (
                SELECT FROM (SELECT secret UNION ALL SELECT value FROM json_each_text(headers)) held (text)
                WHERE starts_with(text, $2) <> $3)
            ORDER BY id LIMIT {_PAGE}""",
        *(after, target.prefix or ENCRYPTED, bool(target.keys)),
    ):
        for id, secret, headers, as_read in rows:
            try:
                secret = secret and target.encrypt(source.decrypt(secret))
                headers = {name: target.encrypt(source.decrypt(value)) for name, value in headers.items()}
            except SettingsError:
                unreadable += 1
                continue
            # An A2A caller may just have replaced its headers.
            await connection.execute(
                "UPDATE perdure.webhooks SET secret = $2, headers = $3 WHERE id = $1 AND headers::text = $4",
                *(id, secret, headers, as_read),
            )
        after = rows[-1]["id"]
    return unreadable
