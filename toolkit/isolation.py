"""Reading a file in a process of its own, with limits on time and memory.

A damaged or hostile file can hang or abort the library that reads it, and must not take the worker and its other
Missions along. The process gets none of the worker's secrets.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..domain.errors import ToolError

_POLL_SECONDS = 0.05
_INTERPRETER_VARIABLES = ("HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH")


@dataclass(frozen=True, kw_only=True)
class Engine:
    """A module below this package that calls `serve`, its limits, and what to say when it gives no result."""

    module: str
    seconds: float
    memory_bytes: int
    if_cancelled: str
    if_too_slow: str
    if_too_large: str
    if_crashed: Callable[[str], str]

    def run(self, request: object, scratch: Path, stopping: threading.Event) -> Any:
        """The result for a request, both JSON data. Larger things are passed as files in `scratch`."""
        (scratch / "request.json").write_text(json.dumps(request))
        with subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{self.module}", scratch, str(int(self.seconds) + 5)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: os.environ[name] for name in _INTERPRETER_VARIABLES if name in os.environ},
            # Ctrl-C at the worker's terminal must not look like a fault in the file.
            start_new_session=True,
        ) as process:
            try:
                output, errors = self._wait(process, stopping)
            finally:
                process.kill()
        if process.returncode:
            cause = (errors.decode(errors="replace").strip().splitlines() or ["it was killed"])[-1]
            raise ToolError(self.if_crashed(cause[:200]))
        reply = json.loads(output)
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply["result"]

    def _wait(self, process: subprocess.Popen[bytes], stopping: threading.Event) -> tuple[bytes, bytes]:
        import psutil

        deadline = time.monotonic() + self.seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=_POLL_SECONDS)
            if stopping.is_set():
                raise ToolError(self.if_cancelled)
            if time.monotonic() > deadline:
                raise ToolError(self.if_too_slow)
            with suppress(psutil.Error):
                if psutil.Process(process.pid).memory_info().rss > self.memory_bytes:
                    raise ToolError(self.if_too_large)


def serve(answer: Callable[[Any, Path], object]) -> None:
    """The other end of `Engine.run`. `answer` gets the request and the scratch folder."""
    scratch, seconds = Path(sys.argv[1]), int(sys.argv[2])
    # The worker enforces the time limit. This ends a process whose worker was killed.
    signal.alarm(seconds)
    try:
        reply = {"result": answer(json.loads((scratch / "request.json").read_text()), scratch)}
    except ToolError as error:
        reply = {"error": str(error)}
    print(json.dumps(reply))
