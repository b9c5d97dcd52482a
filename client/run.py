"""`run`: one Mission from start to end, on a worker in the caller's process."""

from contextlib import suppress
from typing import Any

from ..adapters.config.settings import Settings
from ..adapters.local_files import StrPath
from ..authoring.app import App
from ..domain.base import DEFAULT_ORG
from ..domain.errors import NotFound
from ..domain.missions.request import MissionKey
from ..domain.missions.view import Mission
from ..services.missions import progress
from .client import Client
from .handle import MissionHandle


class RunClient(Client):
    """The client of a run that hosts its own worker."""

    _hosted = True

    async def wait_for_end(self, handle: MissionHandle) -> Mission:
        await progress.until_ended(self._stores, MissionKey(org=self.org, id=handle.id), joined=handle.joined)
        return await handle.result()


async def run(
    request: str,
    *,
    app: App | None = None,
    deps: object = None,
    org: str = DEFAULT_ORG,
    workspace: StrPath | None = None,
    settings: Settings | None = None,
    **options: Any,
) -> Mission:
    """Start the stack if needed, host a worker, and run one Mission to its end.

    `options` are those of `Client.start`. Give an `id`, and the same call carries on after a crash. It says
    on stderr what the Mission waits for, such as a person, and why it failed. Runs of one App share
    their workers, and so their `deps`: what belongs to one request goes into `context`.
    """
    from ..worker import RunWorker

    settings = settings or Settings()
    worker = RunWorker(app, deps=deps, workspace=workspace, settings=settings)
    worker.output = options.get("output")
    async with await RunClient.connect(org=org, settings=settings) as client:
        if id := options.get("id"):
            with suppress(NotFound):
                worker.queue = (await client.handle(id).status()).task_queue
        async with worker:
            handle = await client.start(request, app=app or App(), workspace=workspace, **options)
            worker.hosts(handle.id)
            return await client.wait_for_end(handle)
