"""The base class of the embedded servers: install, start, check and stop."""

import asyncio
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import AbstractAsyncContextManager, contextmanager
from pathlib import Path
from typing import ClassVar

from ...domain.errors import SettingsError, Unavailable
from ...domain.text import headline
from .locks import locked
from .notices import Notify
from .packages import USE_YOUR_OWN, check_platform, install
from .ports import LOOPBACK, choose_ports, is_free
from .process import Launch, Process, detach, open_private, try_claim, until
from .record import ServerRecord, read_record, write_record

LEFTOVER_SECONDS = 20
MAX_LOG_BYTES = 10_000_000


class Server(ABC):
    name: ClassVar[str]
    port_names: ClassVar[tuple[str, ...]]
    stop_signals: ClassVar[tuple[int, ...]]
    start_seconds: ClassVar[int] = 120
    instead: ClassVar[str] = USE_YOUR_OWN
    remedy: ClassVar[str] = "Fix that and run `perdure up`, or set PERDURE_HOME to a new folder to start afresh"

    def __init__(self, folder: Path, progress: Notify, stem: str | None = None) -> None:
        self.data = folder / (stem or self.name.lower())
        self.log = self.data.with_suffix(".log")
        self._folder = folder
        self._record = self.data.with_suffix(".json")
        self._progress = progress

    @abstractmethod
    def new_record(self) -> ServerRecord:
        """The record with which a new home begins."""

    @abstractmethod
    async def prepare(self, programs: Path, record: ServerRecord) -> Launch:
        """Make the data folder fit to start from, and return the command. No earlier process is left."""

    @abstractmethod
    async def check(self, record: ServerRecord) -> str | None:
        """Return why the server cannot be used yet, or None when it can."""

    def suits(self, record: ServerRecord) -> bool:
        """Whether a server that runs with this record may go on, or must be started again."""
        return True

    def renewed(self, record: ServerRecord) -> ServerRecord:
        """The record with which to start again."""
        return record

    def process(self) -> Process | None:
        record = read_record(self._record)
        return record.live_process() if record else None

    def running(self) -> ServerRecord | None:
        record = read_record(self._record)
        return record if record and record.ready and record.live_process() and self.suits(record) else None

    async def up(self) -> ServerRecord:
        if record := self.running():
            return record
        check_platform(self.instead)
        with self._explained():
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            async with self._lock():
                return self.running() or await self._start()

    async def down(self) -> bool:
        if not self._record.exists():
            return False
        with self._explained():
            async with self._lock():
                record = read_record(self._record)
                return record is not None and await self._stop(record)

    def failure(self, cause: str) -> Unavailable:
        text = self.log.read_bytes()[-8000:].decode(errors="replace") if self.log.exists() else ""
        last = headline(" ".join(self.relevant_lines(text.strip().splitlines())), 500)
        return Unavailable(
            f"the embedded {self.name} {cause}. Its log, {self.log}, ends: {last or '(empty)'}\n{self.remedy}"
        )

    def relevant_lines(self, lines: list[str]) -> list[str]:
        """Which of the log's last lines explain a failure."""
        return lines[-3:]

    async def _start(self) -> ServerRecord:
        record = read_record(self._record)
        if record is None and self.data.exists():
            raise SettingsError(
                f"{self._record} is missing, and {self.data} cannot be opened without it: "
                "restore it from a backup, or set PERDURE_HOME to a new folder"
            )
        record = record or self.new_record()
        # A command that was interrupted while it started or stopped the server leaves it in doubt.
        await self._stop(record)
        record = self.renewed(record)
        programs = await install([record.package], self._progress, self.instead) / "bin"
        self._progress(f"Starting the embedded {self.name} in {self._folder.parent}")
        retries = 2
        while True:
            record = await self._launch(programs, record)
            if (fault := await self._await_ready(record)) is None:
                return self._save(record, ready=True, used=True)
            await self._stop(record)
            # Only a lost race for a port is worth another try.
            if not retries or all(map(is_free, record.ports.values())):
                raise self.failure(fault)
            retries -= 1

    async def _launch(self, programs: Path, record: ServerRecord) -> ServerRecord:
        with open_private(self.data.with_suffix(".claim")) as claim:
            if not await until(lambda: try_claim(claim), LEFTOVER_SECONDS):
                raise Unavailable(
                    f"{self.data} is in use by a {self.name} that this command cannot see, perhaps in "
                    f"another container (see {self.log}): stop that one, or set PERDURE_HOME elsewhere"
                )
            ports = choose_ports(self.port_names, record.ports)
            for name, port in record.ports.items():
                if ports[name] != port:
                    self._progress(
                        f"Port {port} is taken, so {self.name} moves to {LOOPBACK}:{ports[name]}. "
                        "Restart any workers that still run"
                    )
            record = self._save(record, ports=ports, process=None, ready=False)
            if self.log.exists() and self.log.stat().st_size > MAX_LOG_BYTES:
                self.log.replace(self.log.with_suffix(".log.old"))

            def note(process: Process) -> None:
                nonlocal record
                record = self._save(record, process=process)

            detach(await self.prepare(programs, record), self.log, claim, note)
        return record

    async def _await_ready(self, record: ServerRecord) -> str | None:
        deadline = time.monotonic() + self.start_seconds
        while True:
            fault = await self.check(record)
            if not record.live_process():
                return "exited as it started"
            if fault is None:
                return None
            if time.monotonic() > deadline:
                return f"was not ready after {self.start_seconds} s ({headline(fault, 200)})"
            await asyncio.sleep(0.05)

    async def _stop(self, record: ServerRecord) -> bool:
        process = record.live_process()
        if process is None:
            return False
        self._save(record, ready=False)
        if not await process.end(self.stop_signals):
            raise self.failure(f"(pid {process.pid}) does not end, even when killed")
        return True

    def _save(self, record: ServerRecord, **changes: object) -> ServerRecord:
        record = record.model_copy(update=changes)
        write_record(self._record, record)
        return record

    def _lock(self) -> AbstractAsyncContextManager[None]:
        # Under sudo we would leave files behind that the home's owner cannot use.
        if self._folder.stat().st_uid != os.geteuid():
            raise SettingsError(
                f"{self._folder} belongs to another user: run as that user, or set PERDURE_HOME to a folder of your own"
            )
        return locked(self.data.with_suffix(".lock"), f"starting or stopping {self.name}", self._progress)

    @contextmanager
    def _explained(self) -> Generator[None]:
        try:
            yield
        except OSError as error:
            raise SettingsError(
                f"cannot run the embedded {self.name} in {self._folder.parent} ({error}): "
                "set PERDURE_HOME to a folder that you can write, on a disk with room"
            ) from error
