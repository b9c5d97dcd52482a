"""`ServerClient`: the client with the further operations that the HTTP service needs."""

from collections.abc import Sequence
from typing import Any, Self

from ..adapters.config.settings import Settings
from ..adapters.local_files import StrPath, find_workspace
from ..authoring.app import App, queue_of
from ..domain.base import DEFAULT_ORG, JsonObject
from ..domain.missions.request import Attachment, Order, make_request
from ..domain.releases.release import Release
from ..services.missions.inspector import Inspector
from ..services.platform.a2a_tasks import A2aTasks
from ..services.platform.remote import RemoteMissions, ServedApp
from ..services.releases.bindings import Bindings
from ..services.releases.channels import Releases
from ..services.releases.installed import Installed
from ..services.trials.datasets import Datasets
from .client import Client
from .conversation import Conversation, Sent, deliver
from .handle import MissionHandle


class ServerClient(Client):
    """The client of a service, for its one App. `server/` reaches Missions in no other way."""

    def __init__(self, service: ServedApp) -> None:
        super().__init__(service.stores, DEFAULT_ORG)
        self.service, self.app = service, service.installed.app

    @classmethod
    async def serving(
        cls, app: App | Installed, workspace: StrPath | None = None, settings: Settings | None = None
    ) -> Self:
        return cls(await ServedApp.open(app, find_workspace(workspace), settings or Settings()))

    @property
    def releases(self) -> Releases:
        return Releases(self._stores, self.org, self.service.installed)

    @property
    def datasets(self) -> Datasets:
        return Datasets(self._stores, self.org, is_remote=True)

    @property
    def bindings(self) -> Bindings:
        return Bindings(self._stores.db, self.org, self.service.installed)

    @property
    def remote(self) -> RemoteMissions:
        return RemoteMissions(self.service, self.org)

    @property
    def inspector(self) -> Inspector:
        return Inspector(self._stores, self.org)

    @property
    def tasks(self) -> A2aTasks:
        return A2aTasks(self._stores, self.org)

    async def order(
        self, order: Order, *, id: str | None = None, files: Sequence[Attachment] = (), release: Release | None = None
    ) -> MissionHandle:
        """Start a Mission for a remote caller. `files` are from `remote.upload`."""
        created = await self.remote.start(key := self._key(id), order, files, release)
        return MissionHandle(self._stores, key, joined=not created)

    async def call(self, tool: str, arguments: JsonObject, release: Release, *, id: str | None = None) -> MissionHandle:
        """Start a Mission that is one call of a published tool. Its answer is the tool's result."""
        created = await self.remote.call(key := self._key(id), tool, arguments, release)
        return MissionHandle(self._stores, key, joined=not created)

    async def send(
        self, conversation: str, text: str, files: Sequence[Attachment], id: str | None, **sender: Any
    ) -> Sent:
        """A conversation's `send`, for a remote caller. `files` are from `remote.upload`."""
        model = make_request(request="-", app=self.app.name, conversation=conversation, **sender)
        async with self.remote.holding(files) as held:
            return await deliver(
                self._stores, self.org, model, queue_of(self.app, self.service.workspace), text, held, id
            )

    def chat(self, id: str, **sender: Any) -> Conversation:
        return self.conversation(id, app=self.app, workspace=self.service.workspace, **sender)
