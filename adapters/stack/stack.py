"""Starting and stopping all the embedded servers of a home together."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import psutil

from ..aio import finish_all
from . import llama
from .notices import Notify, quiet
from .ports import LOOPBACK
from .postgres import Postgres, database_url
from .record import ServerRecord
from .server import Server
from .temporal import TemporalServer, temporal_address, temporal_ui

ServerName = Literal["temporal", "postgres"]
BOTH: tuple[ServerName, ...] = ("temporal", "postgres")


@dataclass(frozen=True)
class Endpoints:
    """Where a home's servers listen. None stands for one that is not running."""

    temporal_address: str | None
    temporal_ui: str | None
    database_url: str | None = field(repr=False)  # it holds the password


class Stack:
    """The servers under one home. Any number of processes may use the same home at once."""

    def __init__(self, home: Path, progress: Notify = quiet) -> None:
        folder = home.expanduser().absolute() / "stack"
        self._folder, self._progress = folder, progress
        self._servers: dict[ServerName, Server] = {
            "temporal": TemporalServer(folder, progress),
            "postgres": Postgres(folder, progress),
        }

    async def up(self, services: Collection[ServerName] = BOTH) -> Endpoints:
        """Install and start what is missing, and return once it can be used. It outlives this process."""
        wanted = list(set(services))
        started = await finish_all(self._servers[service].up() for service in wanted)
        return self._endpoints(dict(zip(wanted, started, strict=True)))

    async def serve_model(self, model: str, window: int | None) -> llama.LocalModel:
        """Serve `local` or `local:PATH` with at least this window, and return once it answers.

        The server outlives this process. Calling again is cheap, and starts one that has died at the same
        address, with the same key.
        """
        return await llama.serve(self._folder, model, window, self._progress)

    async def down(self, services: Collection[ServerName] | None = None) -> bool:
        """Stop these servers, or else all with the models', and keep their data. Say whether any was running."""
        stopping = [self._servers[service].down() for service in set(BOTH if services is None else services)]
        if services is None:
            stopping += [llama.stop(record, self._progress) for record in llama.records(self._folder)]
        return any(await finish_all(stopping))

    async def running(self) -> Endpoints:
        """What runs now. This starts and creates nothing."""
        return self._endpoints({})

    def is_own(self, address: str) -> bool:
        """Whether this home's Temporal is running at that address."""
        return self._endpoints({}).temporal_address == address.replace("localhost", LOOPBACK)

    def temporal_program(self) -> str | None:
        pid = self.pid("temporal")
        return psutil.Process(pid).exe() if pid else None

    def pid(self, service: ServerName) -> int | None:
        process = self._servers[service].process()
        return process.pid if process else None

    def _endpoints(self, known: dict[ServerName, ServerRecord]) -> Endpoints:
        temporal, postgres = (known.get(service) or self._servers[service].running() for service in BOTH)
        return Endpoints(
            temporal_address=temporal_address(temporal) if temporal else None,
            temporal_ui=temporal_ui(temporal) if temporal else None,
            database_url=database_url(postgres) if postgres else None,
        )
