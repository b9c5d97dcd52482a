"""Programs from conda-forge, kept in a cache that all of a user's homes share."""

import asyncio
import os
import re
import shutil
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from ...domain.base import fingerprint
from ...domain.errors import SettingsError
from .locks import locked
from .notices import Notify, quiet

ROOT_CACHE = Path("/Library/Caches/perdure" if sys.platform == "darwin" else "/var/cache/perdure")
USE_YOUR_OWN = "set TEMPORAL_ADDRESS, PERDURE_DATABASE_URL and PERDURE_BLOB_URL to use servers of your own"


async def install(specs: Sequence[str], progress: Notify = quiet, instead: str = USE_YOUR_OWN) -> Path:
    """Return a prefix that holds these conda-forge packages, with their programs in `bin`.

    Only the first call for a set of specs needs the network. Calls may overlap, and may be interrupted.
    `instead` is what an error tells the user to do without these packages.
    """
    check_platform(instead)
    cache, names = cache_folder(), " and ".join(specs)
    label = re.sub(r"[^A-Za-z0-9.]+", "-", "-".join(sorted(specs)))[:48]
    prefix = cache / f"{label}-{fingerprint(sorted(specs))[:8]}"
    # Packages have their prefix written into them, so it cannot be built elsewhere and renamed.
    complete = prefix / ".complete"
    try:
        if complete.exists():
            return prefix
        cache.mkdir(parents=True, exist_ok=True)
        async with locked(cache / f"{prefix.name}.lock", f"installing {names}", progress):
            if not complete.exists():
                from .download import download  # rattler is slow to import, and rarely needed

                progress(f"Installing {names} from conda-forge into {cache} (first use only)")
                await asyncio.to_thread(shutil.rmtree, prefix, ignore_errors=True)
                await download(specs, prefix, cache / "downloads", progress, instead)
                if os.geteuid() == 0:
                    await asyncio.to_thread(_let_others_run, prefix)
                complete.touch()
    except OSError as error:
        raise SettingsError(
            f"cannot install {names} into {cache} ({error}): "
            "make room there, or point XDG_CACHE_HOME at a folder that you can write"
        ) from error
    return prefix


def check_platform(instead: str) -> None:
    if sys.platform not in ("linux", "darwin"):
        raise SettingsError(f"the embedded stack runs on Linux and macOS, not on {sys.platform}: use WSL, or {instead}")


def cache_folder() -> Path:
    cache = platformdirs.user_cache_path("perdure").absolute()
    # Root runs Postgres under another account, which must reach the programs by their real path:
    # both the loader and Postgres resolve it. Root's own folder is closed, and not ours to open.
    if os.geteuid() == 0 and not _open_to_others(cache.resolve().parent):
        return ROOT_CACHE
    return cache


def _open_to_others(folder: Path) -> bool:
    return all(path.stat().st_mode & stat.S_IXOTH for path in (folder, *folder.parents) if path.exists())


def _let_others_run(prefix: Path) -> None:
    """Undo a strict umask, on public programs in Perdure's own cache."""
    for path in (prefix.parent, prefix, *prefix.rglob("*")):
        mode = path.lstat().st_mode
        wanted = mode | (0o055 if mode & stat.S_IXUSR else 0o044)
        if wanted != mode and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(wanted))
