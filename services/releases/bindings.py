"""Bindings: the addresses at which a protocol serves one release, whatever is deployed later."""

from collections.abc import Sequence

from ...adapters.postgres import missions
from ...adapters.postgres.database import Database
from ...adapters.postgres.releases import bindings, channels
from ...adapters.postgres.releases.bindings import BindingKey
from ...domain.base import check_id
from ...domain.errors import NotFound, Refused
from ...domain.missions.request import Request, check_name
from ...domain.platform.access import Binding
from ...domain.releases.release import Release
from ...domain.text import clip
from .channels import choose
from .installed import Installed


class Bindings:
    """One org's bindings of an App."""

    def __init__(self, db: Database, org: str, installed: Installed) -> None:
        self._db = db
        self._org = org
        self._installed = installed
        self._app = installed.app

    async def release(self, binding: str | None = None) -> Release:
        """The release of a binding, or else the one that a new Mission would get."""
        if binding is None:
            return await choose(self._db, self._installed, self._org, Request(request="-"))
        if found := await bindings.find(self._db, self._key(binding)):
            return await missions.stored_release(self._db, self._org, found.release)
        raise NotFound(f"org {self._org!r} has no binding {binding!r}: make one with PUT /v1/bindings/{binding}")

    async def list(self) -> Sequence[Binding]:
        return await bindings.of_app(self._db, self._org, self._app.name or "")

    async def bind(self, name: str, release: str, expect: str | None, by: str | None) -> Binding:
        """`release` is `current`, or the hash of one of the org's. `expect` is the hash seen last, if there was one."""
        found = [await self.release()] if release == "current" else []
        if not found and len(check_id(release, "release hash")) == 64:
            found = await channels.starting_with(self._db, self._org, release)
        if not found or found[0].app != self._app.name:
            raise NotFound(f"this App has no release {clip(release, 70)!r}: give `current`, or a whole hash")
        bound = await bindings.bind(self._db, self._key(name), found[0], by=check_name(by), expect=_hash(expect))
        if not bound:
            raise await self._moved(name)
        return bound

    async def unbind(self, name: str, expect: str) -> None:
        if not await bindings.delete(self._db, self._key(name), expect=_hash(expect)):
            await self.release(name)
            raise await self._moved(name)

    def _key(self, name: str) -> BindingKey:
        return BindingKey(self._org, self._app.name or "", check_id(name, "binding name"))

    async def _moved(self, name: str) -> Refused:
        now = await bindings.find(self._db, self._key(name))
        state = (
            f"is at {now.release}: if you still want to change it, expect that"
            if now
            else "does not exist: expect null"
        )
        return Refused(f"the binding {name!r} {state}")


def _hash(expect: str | None) -> str | None:
    return expect if expect is None else check_id(expect, "expected hash")
