"""Creating, checking and revoking API keys. A secret is 256 random bits, so a plain hash protects it."""

import re
import secrets
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import get_args

from ...adapters.postgres.database import Database
from ...adapters.postgres.platform import api_keys
from ...domain.base import check_id, digest
from ...domain.errors import InvalidInput, NotFound
from ...domain.missions.request import check_name
from ...domain.platform.access import KEY_PREFIX, Key, KeyScope, NewKey
from ...domain.text import clip

_SHAPE = re.compile(rf"{KEY_PREFIX}[0-9a-f]{{64}}")
_LONGEST = timedelta(days=100 * 365)


class Keys:
    """An org's API keys. It is `Client.keys`."""

    def __init__(self, db: Database, org: str) -> None:
        self._db = db
        self._org = org

    async def create(
        self,
        *,
        scopes: Collection[KeyScope] = ("read", "start", "approve"),
        name: str | None = None,
        lasts: timedelta | None = None,
    ) -> NewKey:
        """Make a key, which works until it is revoked or for as long as it `lasts`. Keep its `secret`."""
        known = get_args(KeyScope)
        if (unknown := [scope for scope in scopes if scope not in known]) or not scopes:
            fault = f"there is no scope {clip(str(unknown[0]), 40)!r}" if unknown else "a key needs a scope"
            raise InvalidInput(f"{fault}: give a list from {', '.join(known)}")
        if lasts is not None and not timedelta(0) < lasts <= _LONGEST:
            raise InvalidInput("a key lasts between a moment and 100 years: give such a time, or none")
        id, secret = f"key-{secrets.token_hex(6)}", KEY_PREFIX + secrets.token_hex(32)
        ordered = [scope for scope in known if scope in scopes]
        key = await api_keys.add(
            self._db, self._org, id=id, name=check_name(name) or id, hash=digest(secret), scopes=ordered, lasts=lasts
        )
        return NewKey(**key.model_dump(), secret=secret)

    async def list(self) -> Sequence[Key]:
        """Oldest first, the revoked ones too."""
        return await api_keys.of_org(self._db, self._org)

    async def revoke(self, id: str) -> Key:
        """Its next request is refused, and the streams that it has open end within seconds."""
        if _SHAPE.fullmatch(id):
            key, named = await api_keys.revoke(self._db, self._org, "hash", digest(id)), "with this secret"
        else:
            key, named = await api_keys.revoke(self._db, self._org, "id", check_id(id, "key id")), repr(id)
        if not key:
            raise NotFound(f"org {self._org!r} has no key {named}: `perdure keys list` shows the ones that it has")
        return key


async def authenticate(db: Database, secret: str) -> Key | None:
    return await api_keys.find_valid(db, digest(secret)) if _SHAPE.fullmatch(secret) else None
