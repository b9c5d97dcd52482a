"""Solve, download and link conda-forge packages with rattler."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

import rattler
from rattler import exceptions

from ...domain.errors import SettingsError, Unavailable
from ...domain.text import headline
from .notices import Notify, size_text

STALL_SECONDS = 180

# Rattler defines its errors in Rust, and ships no types for them.
SolverError: type[Exception] = vars(exceptions)["SolverError"]


async def download(specs: Sequence[str], prefix: Path, cache: Path, progress: Notify, instead: str) -> None:
    names = " and ".join(specs)
    try:
        async with asyncio.timeout(STALL_SECONDS):
            records = await rattler.solve(
                ["conda-forge"],
                specs,
                gateway=rattler.Gateway(cache_dir=cache / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
        size = sum(record.size or 0 for record in records)
        progress(f"Downloading {names}: {size_text(size)}")
        await _link(records, prefix, cache / "packages", _Meter(names, size), progress)
    except SolverError as error:
        raise SettingsError(
            f"conda-forge has no build of {names} for this machine ({rattler.Subdir.current()}: "
            f"{headline(str(error), 300)}): {instead}"
        ) from error
    except Exception as error:  # rattler's errors share no narrower base
        cause = headline(str(error), 400) or f"nothing arrived for {STALL_SECONDS} s"
        raise Unavailable(
            f"cannot install {names} from conda-forge ({cause}). The first start needs the network and "
            f"room in {prefix.parent}: check both, and HTTPS_PROXY or ALL_PROXY if you use one, or {instead}"
        ) from error


class _Meter(rattler.InstallerReporter):
    """Counts bytes. Rattler calls it from its own threads, so it leaves the talking to `_link`."""

    def __init__(self, names: str, size: int) -> None:
        self.names = names
        self.size = max(size, 1)
        self.received: dict[int, int] = {}
        self.last_active = time.monotonic()

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self.received[download_idx] = progress
        self.last_active = time.monotonic()

    def on_link_complete(self, index: int) -> None:
        self.last_active = time.monotonic()

    def tenths(self) -> int:
        return min(10, 10 * sum(self.received.copy().values()) // self.size)


async def _link(
    records: list[rattler.RepoDataRecord], prefix: Path, cache: Path, meter: _Meter, progress: Notify
) -> None:
    work = asyncio.create_task(rattler.install(records, prefix, cache_dir=cache, show_progress=False, reporter=meter))
    told = 0
    try:
        while not work.done():
            await asyncio.wait([work], timeout=1)
            if meter.tenths() > told:
                told = meter.tenths()
                progress(f"Downloading {meter.names}: {told * 10}% of {size_text(meter.size)}")
            if time.monotonic() - meter.last_active > STALL_SECONDS:
                raise TimeoutError
        work.result()
    finally:
        work.cancel()
