"""The embedded llama.cpp: one server for each model file that a home is asked for."""

import asyncio
import os
import re
import secrets
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from ...domain.base import fingerprint
from ...domain.errors import SettingsError, Unavailable
from . import kernels
from .gguf import REMEDY, read_gguf
from .notices import Notify
from .packages import install
from .ports import LOOPBACK
from .process import Launch, open_private
from .record import ModelServerRecord, ServerRecord, read_record
from .server import Server
from .weights import Weights, fetch

# macOS has one build, with Metal on Apple silicon. On Linux the solver would prefer gigabytes of CUDA.
PACKAGE = "llama.cpp==9222" if sys.platform == "darwin" else "llama.cpp ==9222 cpu_*"

# docs/local-model.md gives the reasons for this choice.
DEFAULT = Weights(
    repository="unsloth/Qwen3-4B-Instruct-2507-GGUF",
    revision="a06e946bb6b655725eafa393f4a9745d460374c9",
    file="Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
    size=2_497_281_120,
    sha256="3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
)
# The same model in 8 bits, which earlier releases downloaded. Whoever has it is spared another download.
EARLIER_DEFAULT = Weights(
    repository="ggml-org/Qwen3-4B-Instruct-2507-Q8_0-GGUF",
    revision="e6f794d44f9395d0184a966c27b5ae99ea356fcb",
    file="qwen3-4b-instruct-2507-q8_0.gguf",
    size=4_280_403_520,
    sha256="ae916ede1c010a26955ee8ae2e908bf8815a3f135ec860439ab924701c69d5f1",
)
# The sampling that its makers advise. It never thinks, though llama.cpp can take its template to say so.
DEFAULT_OPTIONS = ("--temp", "0.7", "--top-p", "0.8", "--top-k", "20", "--min-p", "0", "--reasoning", "off")

WINDOW = 16_384
# Slots either split the window, or share it while each reports the whole and then fail together. A whole
# window each costs gigabytes. So calls take turns in one, and the prompts of the others wait in memory.
SLOTS = 1
IDLE_SECONDS = 30 * 60


@dataclass(frozen=True)
class LocalModel:
    api_base: str
    api_key: str = field(repr=False)
    name: str
    slots: int = SLOTS
    """How many calls the server works on at once. Further ones wait, and hear nothing meanwhile."""


def is_local(model: str | None) -> bool:
    """Whether this is `local` or `local:PATH`, in any letter case."""
    return model is not None and model.partition(":")[0].lower() == "local"


async def serve(folder: Path, model: str, window: int | None, progress: Notify) -> LocalModel:
    _, colon, given = model.partition(":")
    if colon and not given.strip():
        raise SettingsError(f"the model `local:` lacks its path: {REMEDY}")
    if not given:
        # First the smaller download, which also shows whether this machine can run a model at all.
        await install([PACKAGE], progress, Llama.instead)
    file = await asyncio.to_thread(read_gguf, given or await _default_file(progress))
    # llama.cpp would set memory aside for all of a larger window, and then serve the trained one.
    if window and window > file.trained_window:
        raise SettingsError(
            f"{file.path.name} was trained for a window of {file.trained_window:,} tokens, not {window:,}: "
            "set a smaller context window, or none"
        )
    served = ModelServerRecord(
        path=str(file.path),
        stamp=file.stamp,
        window=window or min(WINDOW, file.trained_window),
        options=() if given else DEFAULT_OPTIONS,
        kernels=kernels.best_build(),
    )
    record = await Llama(folder, progress, served).up()
    return LocalModel(f"http://{LOOPBACK}:{record.ports['http']}/v1", record.password, _alias(served))


async def _default_file(progress: Notify) -> Path:
    if os.access(EARLIER_DEFAULT.path, os.R_OK) and not os.access(DEFAULT.path, os.R_OK):
        return EARLIER_DEFAULT.path
    return await fetch(DEFAULT, progress)


def records(folder: Path) -> list[Path]:
    return list(folder.glob("model-*.json")) if os.access(folder, os.R_OK) else []


async def stop(path: Path, progress: Notify) -> bool:
    record = read_record(path)
    return bool(record and record.served and await Llama(path.parent, progress, record.served).down())


class Llama(Server):
    name = "llama.cpp"
    port_names = ("http",)
    # It keeps no data, and at a gentler signal it would first finish what it is computing.
    stop_signals = (getattr(signal, "SIGKILL", signal.SIGTERM),)
    start_seconds = 600
    instead = "set LLM_API_BASE and LLM_MODEL to use a model server of your own"
    remedy = "Check that the file is a whole chat model. If memory is short, set a smaller context window"

    def __init__(self, folder: Path, progress: Notify, served: ModelServerRecord) -> None:
        super().__init__(folder, progress, f"model-{fingerprint(served.path)[:12]}")
        self._served = served

    def new_record(self) -> ServerRecord:
        return ServerRecord(package=PACKAGE, password=secrets.token_hex(24))

    def suits(self, record: ServerRecord) -> bool:
        # A larger window will do, or two profiles with one file would restart each other's server for ever.
        has, wanted = record.served, self._served
        return (
            has is not None
            and (record.package, has.stamp, has.kernels) == (PACKAGE, wanted.stamp, wanted.kernels)
            and has.window >= wanted.window
        )

    def renewed(self, record: ServerRecord) -> ServerRecord:
        return record.model_copy(update={"package": PACKAGE, "served": self._served})

    async def prepare(self, programs: Path, record: ServerRecord) -> Launch:
        key = self.data.with_suffix(".key")
        with open_private(key) as file:
            file.truncate(0)
            file.write(record.password.encode())
        # An earlier run's errors must not be taken for this one's.
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".log.old"))
        settings = {
            "model": self._served.path,
            "alias": _alias(self._served),
            "host": LOOPBACK,
            "port": record.ports["http"],
            "api-key-file": key,
            "ctx-size": self._served.window * SLOTS,
            "parallel": SLOTS,
            # A cancel is noticed, and progress told, only between batches. A processor takes minutes over 2,048.
            "batch-size": 512,
            "cache-ram": min(8192, psutil.virtual_memory().total // 2**20 // 6),
            # Otherwise an agent that shares most of its prompt with the last one overwrites that one's cache.
            "slot-prompt-similarity": 0,
            "sleep-idle-seconds": IDLE_SECONDS,
        }
        # llama.cpp counts the machine's cores, and crawls where a container may use only some of them.
        if sys.platform == "linux" and (cores := len(os.sched_getaffinity(0))) < (psutil.cpu_count(logical=False) or 0):
            settings["threads"] = cores
        server, launcher = programs / "llama-server", await self._launcher(programs.parent)
        # Flash attention has loops of its own, which the kernels do not replace: after 3,000 tokens it writes
        # five times slower than plain attention.
        if launcher and not await self._has_gpu(server):
            settings["flash-attn"] = "off"
        options = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
        switches = ("--jinja", "--offline", "--no-ui", "--no-slots")
        return Launch([*launcher, server, *options, *switches, *self._served.options], self._folder)

    async def _launcher(self, prefix: Path) -> Sequence[str]:
        if self._served.kernels is None:
            return ()
        try:
            return await kernels.launcher(prefix, self._served.kernels, self._progress)
        except (SettingsError, Unavailable, OSError) as error:
            # A machine that has llama.cpp and the model, but no network, can still serve.
            self._progress(
                f"The local model runs without vector instructions, and so slowly, until it is next started: {error}"
            )
            return ()

    async def _has_gpu(self, server: Path) -> bool:
        await Launch([server, "--list-devices"], self._folder).run(self.log)
        return b"Vulkan0:" in self.log.read_bytes()

    async def check(self, record: ServerRecord) -> str | None:
        return await asyncio.to_thread(_ask, record)

    def relevant_lines(self, lines: list[str]) -> list[str]:
        # The first error is the cause, and each caller then adds one of its own.
        errors = [found[1] for line in lines if (found := re.match(r"[\d.]+ E (.*)", line))]
        return errors[:2] or lines[-3:]


def _ask(record: ServerRecord) -> str | None:
    from http.client import HTTPConnection, HTTPException

    try:
        with closing(HTTPConnection(LOOPBACK, record.ports["http"], timeout=5)) as connection:
            # Unlike /health this needs the key, which another home's server on the port would refuse.
            connection.request("GET", "/props", headers={"Authorization": f"Bearer {record.password}"})
            status = connection.getresponse().status
    except (OSError, HTTPException) as error:
        return repr(error)
    return None if status == 200 else f"it answers {status}"


def _alias(served: ModelServerRecord) -> str:
    return re.sub(r"[^\w.]+", "-", Path(served.path).stem).strip("-") or "local"
