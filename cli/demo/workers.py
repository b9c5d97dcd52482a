"""The demo's workers, each a process of its own. Run as a module, this file is one of them."""

import asyncio
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from ...domain.errors import Unavailable
from ..execution import execute
from ..output.console import out
from .shop import APP, ShopDeps

_READY = "ready"


class DemoWorkers:
    """Starts one worker after another, and leaves none behind."""

    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._folder = folder
        self._variables = variables
        self._process: asyncio.subprocess.Process | None = None

    async def start(self, *, to_be_killed: bool) -> int:
        """Start a worker, and give its process id once it serves."""
        # -P keeps the user's own modules from shadowing a library's. Its own session keeps Ctrl-C from it.
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, str(self._folder), "to-be-killed" if to_be_killed else "safe"),
            stdin=PIPE,
            stdout=PIPE,
            env={**os.environ, **self._variables},
            start_new_session=True,
        )
        await self.next_line()
        return self._process.pid

    async def next_line(self) -> str:
        assert self._process and self._process.stdout
        if not (line := await self._process.stdout.readline()):
            raise Unavailable("the demo's worker stopped by itself: `perdure doctor` checks what it needs")
        return line.decode().strip()

    async def kill(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()
            self._process = None

    async def stop(self) -> None:
        """Let the worker close the Mission's workflow and go."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), 10)
        await self.kill()


async def _work(folder: Path, to_be_killed: bool) -> None:
    from ...worker import RunWorker

    closed = asyncio.Event()
    loop = asyncio.get_running_loop()
    # Its input closes when the demo ends, however the demo ends.
    loop.add_reader(0, closed.set)
    async with RunWorker(APP, deps=ShopDeps(folder, out if to_be_killed else None), workspace=folder):
        out(_READY)
        await closed.wait()
        loop.remove_reader(0)


if __name__ == "__main__":
    execute(_work(Path(sys.argv[1]), sys.argv[2] == "to-be-killed"))
