"""What a service does for callers that are not trusted as the SDK's are: they name no App, path or command."""

import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from ..authoring.app import App, queue_of
from ..domain.artifacts import MAX_ARTIFACT_BYTES, check_artifact_name
from ..domain.base import JsonObject, check_id, clip, digest, to_json
from ..domain.changes import MessageKind
from ..domain.errors import Corrupted, InvalidInput, NotFound, Refused
from ..domain.interactions import Kind
from ..domain.release import Release
from ..domain.request import Attachment, MissionKey, Order, Request, Target, check_name, invocation, make_request
from ..domain.schemas import check_schema
from ..domain.service import Binding, check_remote_limits, check_remote_plan, check_remote_schema
from ..domain.view import Receipt
from . import arrivals, dispatch, releases, steering
from .installed import Installed
from .local_files import MAX_FILES
from .postgres import blob_holds, channels, interactions, missions
from .services import Services

_BINDINGS = """SELECT name, release, user_id AS "by", time FROM perdure.bindings WHERE org = $1 AND app = $2"""


@dataclass(frozen=True)
class Served:
    """The one App of a service."""

    app: App
    installed: Installed
    workspace: Path | None

    @property
    def queue(self) -> str:
        return queue_of(self.app, self.workspace)


class Serving:
    """One org's use of the served App."""

    def __init__(self, services: Services, org: str, served: Served) -> None:
        self._services = services
        self._db = services.db
        self._org = org
        self._served = served
        self._app = served.app

    async def position(self, key: MissionKey) -> tuple[int, bool]:
        row = await arrivals.find(self._services, key)
        return row.sequence, row.ended_at is not None

    async def kind_of(self, key: MissionKey, interaction: str) -> Kind | None:
        """That of an Interaction, open or not."""
        async with self._db.session(await arrivals.find(self._services, key)) as session:
            found = await interactions.find(session, check_id(interaction, "Interaction id"))
        return found and found.ask.kind

    async def tell(
        self, key: MissionKey, kind: MessageKind, text: str, task: str | None, by: str, id: str | None
    ) -> Receipt:
        once = id and f"told-{digest(to_json([id, kind, task, text]))[:24]}"
        return await steering.send(self._services, key, kind, text, task=task, by=by, id=once)

    async def upload(self, name: str, content: bytes) -> Attachment:
        """Its hold is never given back, so `prune` leaves the file alone for a week."""
        check_artifact_name(name)
        sha256, _ = await blob_holds.store(self._db, self._org, content)
        return Attachment(name=name, sha256=sha256, size=len(content))

    async def start(self, key: MissionKey, order: Order, files: Sequence[Attachment], release: Release | None) -> bool:
        if order.org not in (None, self._org):
            raise InvalidInput(f"this key starts Missions of the org {self._org!r} alone: leave `org` out")
        if order.plan:
            check_remote_plan(order.plan)
        if order.output:
            check_remote_schema(order.output)
            check_schema(order.output)
        check_remote_limits({**order.limits}, self._app.limits)
        if len(files) > MAX_FILES or len({file.name for file in files}) < len(files):
            raise InvalidInput(f"a request takes at most {MAX_FILES:,} files, each with a name of its own")
        async with AsyncExitStack() as holds:
            held: list[Attachment] = []
            for file in files:
                held.append(await self._held(file, holds))
                # One upload under a thousand names would fill a worker's disk.
                if sum(each.size for each in held) > MAX_ARTIFACT_BYTES:
                    raise InvalidInput(f"the files are over {MAX_ARTIFACT_BYTES >> 20} MiB together: send fewer")
            request = make_request(
                **{name: getattr(order, name) for name in Order.model_fields if name != "org"},
                app=self._app.name,
                files=held,
                known=[agent.name for agent in self._app.agents],
            )
            return await self._start_on(release, key, request)

    async def _held(self, file: Attachment, holds: AsyncExitStack) -> Attachment:
        name = check_artifact_name(file.name)
        unknown = InvalidInput(f"this org has uploaded no file with the hash of {name!r}: upload it first")
        # Without a hash, an attachment would name a file in the worker's workspace.
        if not (file.sha256 and re.fullmatch("[0-9a-f]{64}", file.sha256)):
            raise unknown
        try:
            content = await self._db.blobs.get(self._org, file.sha256)
        except Corrupted:
            raise unknown from None
        sha256 = await holds.enter_async_context(blob_holds.stored(self._db, self._org, content))
        return Attachment(name=name, sha256=sha256, size=len(content))

    async def call(self, key: MissionKey, tool: str, arguments: JsonObject, release: Release) -> bool:
        target = Target(kind="tool", name=Target.check_tool(tool))
        target.check((), release.published)
        request = invocation({**dict(target), "arguments": arguments}, None, app=self._app.name)
        return await self._start_on(release, key, request)

    async def _start_on(self, release: Release | None, key: MissionKey, request: Request) -> bool:
        if release:
            async with self._db.connection() as connection:
                await missions.store_release(connection, self._org, None, release)
            request = request.model_copy(update={"release": release.hash})
        return await dispatch.launch(self._services, key, request, self._served.queue)

    async def release(self, binding: str | None = None) -> Release:
        """The release of a binding, or else the one that a new Mission would get."""
        if binding is None:
            return await releases.choose(self._db, self._served.installed, self._org, Request(request="-"))
        for found in await self._bindings("AND name = $3", check_id(binding, "binding name")):
            return await missions.stored_release(self._db, self._org, found.release)
        raise NotFound(f"org {self._org!r} has no binding {binding!r}: make one with PUT /v1/bindings/{binding}")

    async def bindings(self) -> Sequence[Binding]:
        return await self._bindings("ORDER BY name")

    async def _bindings(self, rest: str, *values: object) -> list[Binding]:
        async with self._db.connection() as connection:
            rows = await connection.fetch(f"{_BINDINGS} {rest}", self._org, self._app.name or "", *values)
        return [Binding(**row) for row in rows]

    async def bind(self, name: str, release: str, expect: str | None, by: str | None) -> Binding:
        """`release` is `current`, or the hash of one of the org's. `expect` is the hash seen last, if there was one."""
        found = [await self.release()] if release == "current" else []
        if not found and len(check_id(release, "release hash")) == 64:
            found = await channels.starting_with(self._db, self._org, release)
        if not found or found[0].app != self._app.name:
            raise NotFound(f"this App has no release {clip(release, 70)!r}: give `current`, or a whole hash")
        sql = """INSERT INTO perdure.bindings (org, app, name, release, user_id) SELECT $1, $2, $3, $4, $5
                 WHERE $6::text IS NULL ON CONFLICT DO NOTHING RETURNING time"""
        if expect is not None:
            sql = """UPDATE perdure.bindings SET release = $4, user_id = $5, time = clock_timestamp()
                     WHERE org = $1 AND app = $2 AND name = $3 AND release = $6 RETURNING time"""
        async with self._db.connection() as connection:
            await missions.store_release(connection, self._org, None, found[0])
            time = await connection.fetchval(sql, *self._place(name), found[0].hash, check_name(by), _hash(expect))
        if not time:
            raise await self._moved(name)
        return Binding(name=name, release=found[0].hash, by=by, time=time)

    async def unbind(self, name: str, expect: str) -> None:
        sql = "DELETE FROM perdure.bindings WHERE org = $1 AND app = $2 AND name = $3 AND release = $4 RETURNING true"
        async with self._db.connection() as connection:
            deleted = await connection.fetchval(sql, *self._place(name), _hash(expect))
        if not deleted:
            await self.release(name)
            raise await self._moved(name)

    def _place(self, name: str) -> tuple[str, str, str]:
        return self._org, self._app.name or "", check_id(name, "binding name")

    async def _moved(self, name: str) -> Refused:
        now = next((each.release for each in await self._bindings("AND name = $3", name)), None)
        state = f"is at {now}: if you still want to change it, expect that" if now else "does not exist: expect null"
        return Refused(f"the binding {name!r} {state}")


def _hash(expect: str | None) -> str | None:
    return expect if expect is None else check_id(expect, "expected hash")
