"""The App that the HTTP service serves, and Missions for remote callers, who may name no App, path or command."""

import re
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import quote

from ...adapters.config.settings import Settings
from ...adapters.local_files import MAX_FILES
from ...adapters.postgres import blob_holds, interactions, missions
from ...adapters.postgres.platform import api_keys
from ...authoring.app import App, queue_of
from ...domain.base import JsonObject, check_id, digest, to_json
from ...domain.errors import Corrupted, InvalidInput
from ...domain.interactions.kinds import InteractionKind
from ...domain.missions.artifacts import MAX_ARTIFACT_BYTES, check_artifact_name
from ...domain.missions.changes import MessageKind
from ...domain.missions.request import Attachment, MissionKey, Order, Request, Target, invocation, make_request
from ...domain.missions.view import Receipt
from ...domain.platform.access import Key, check_remote_limits, check_remote_plan, check_remote_schema
from ...domain.releases.release import Release
from ...domain.schemas import check_schema
from ..missions import start, steering, unadmitted
from ..releases.installed import Installed, install
from ..stores import Stores
from ..waits.callbacks import OpenCallback, open_callback
from . import keys


@dataclass(frozen=True)
class ServedApp:
    """A service as a whole: its one App, and what it asks of the stores before it knows a caller's org."""

    stores: Stores
    installed: Installed
    workspace: Path | None

    @classmethod
    async def open(cls, app: App | Installed, workspace: Path | None, settings: Settings) -> Self:
        """With a worker beside it, `app` is what that has installed, so that no MCP server is started twice."""
        if isinstance(app, App):
            # Only the descriptions of its MCP servers' tools are needed here.
            async with AsyncExitStack() as exits:
                app = await install(app, settings, exits)
        return cls(replace(await Stores.open(settings), most_live=settings.perdure_max_live_missions), app, workspace)

    @property
    def settings(self) -> Settings:
        return self.stores.settings

    async def authenticate(self, secret: str) -> Key | None:
        return await keys.authenticate(self.stores.db, secret)

    async def open_callback(self, token: str) -> OpenCallback:
        return await open_callback(self.stores, token)

    async def still_valid(self, ids: Collection[str]) -> set[str]:
        return await api_keys.still_valid(self.stores.db, ids)

    async def check_stores(self) -> None:
        """Raises `Unavailable` unless Postgres and Temporal answer."""
        await self.still_valid(())
        await self.stores.temporal.check_health()

    async def temporal_pages(self) -> str | None:
        """The Temporal UI's address for a workflow, but for its id."""
        ui = self.settings.perdure_temporal_ui or self.stores.temporal_ui
        async with self.stores.temporal.client() as temporal:
            return ui and f"{ui.rstrip('/')}/namespaces/{quote(temporal.namespace, safe='')}/workflows/"


class RemoteMissions:
    """What one org's remote callers can do to Missions, beside what a handle does."""

    def __init__(self, service: ServedApp, org: str) -> None:
        self._stores = service.stores
        self._db = service.stores.db
        self._org = org
        self._app = service.installed.app
        self._workspace = service.workspace

    def _key(self, id: str) -> MissionKey:
        return MissionKey(org=self._org, id=check_id(id, "Mission id"))

    async def position(self, id: str) -> tuple[int, bool]:
        """The sequence of a Mission's last event, and whether it has ended."""
        row = await unadmitted.find(self._stores, self._key(id))
        return row.sequence, row.ended_at is not None

    async def kind_of(self, id: str, interaction: str) -> InteractionKind | None:
        """That of an Interaction, open or not."""
        async with self._db.session(await unadmitted.find(self._stores, self._key(id))) as session:
            found = await interactions.find(session, check_id(interaction, "Interaction id"))
        return found and found.ask.kind

    async def send(
        self, mission: str, kind: MessageKind, text: str, *, by: str, task: str | None = None, id: str | None = None
    ) -> Receipt:
        """Steer a Mission with text. The same text under the same `id` is applied once."""
        once = id and f"told-{digest(to_json([id, kind, task, text]))[:24]}"
        return await steering.send(self._stores, self._key(mission), kind, text, task=task, by=by, id=once)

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
        async with self.holding(files) as held:
            request = make_request(
                **{name: getattr(order, name) for name in Order.model_fields if name != "org"},
                app=self._app.name,
                files=held,
                known=[agent.name for agent in self._app.agents],
            )
            return await self._start_on(release, key, request)

    @asynccontextmanager
    async def holding(self, files: Sequence[Attachment]) -> AsyncGenerator[list[Attachment]]:
        """Uploaded files, checked, and safe from `prune` during the block."""
        if len(files) > MAX_FILES or len({file.name for file in files}) < len(files):
            raise InvalidInput(f"a request takes at most {MAX_FILES:,} files, each with a name of its own")
        async with AsyncExitStack() as holds:
            held: list[Attachment] = []
            for file in files:
                held.append(await self._held(file, holds))
                # One upload under a thousand names would fill a worker's disk.
                if sum(each.size for each in held) > MAX_ARTIFACT_BYTES:
                    raise InvalidInput(f"the files are over {MAX_ARTIFACT_BYTES >> 20} MiB together: send fewer")
            yield held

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
        return await start.launch(self._stores, key, request, queue_of(self._app, self._workspace))
