"""The default model's file, from Hugging Face, kept in the cache that all of a user's homes share."""

import asyncio
import hashlib
import shutil
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

from ...domain.errors import SettingsError, Unavailable
from ...domain.text import headline
from . import packages
from .locks import locked
from .notices import Notify, size_text

STALL_SECONDS = 30
QUIET_SECONDS = 15
INSTEAD = "set LLM_MODEL to local:PATH to serve a GGUF file that you have"


@dataclass(frozen=True)
class Weights:
    repository: str
    revision: str
    file: str
    size: int
    sha256: str

    @property
    def path(self) -> Path:
        return packages.cache_folder() / "models" / self.sha256[:12] / self.file


async def fetch(weights: Weights, progress: Notify) -> Path:
    """Return the file. Only the first call needs the network. Calls may overlap, and may be interrupted."""
    path = weights.path
    folder, partial = path.parent, path.with_name("partial")
    try:
        if path.exists():
            return path
        folder.mkdir(parents=True, exist_ok=True)
        async with locked(folder / "lock", f"downloading {weights.file}", progress):
            if not path.exists():
                await _download(weights, partial, progress)
                if await asyncio.to_thread(_sha256, partial) != weights.sha256:
                    partial.unlink()
                    raise Unavailable(
                        f"{weights.file} arrived with the wrong checksum, and was deleted: "
                        f"check HF_ENDPOINT and HTTPS_PROXY if you use them and try again, or {INSTEAD}"
                    )
                partial.rename(path)
    except OSError as error:
        raise _no_room(weights, folder, str(error)) from error
    return path


async def _download(weights: Weights, partial: Path, progress: Notify) -> None:
    total = size_text(weights.size)
    with partial.open("ab") as file:
        free = shutil.disk_usage(partial).free
        if free < weights.size - file.tell():
            raise _no_room(weights, partial.parent, f"only {size_text(free)} is free")
        progress(
            f"Downloading {weights.file} ({total}) from Hugging Face, {weights.repository}, into {partial.parent} "
            + (f"(resuming at {100 * file.tell() // weights.size}%)" if file.tell() else "(first use only)")
        )
        told, told_at = 10 * file.tell() // weights.size, time.monotonic()
        while (start := file.tell()) < weights.size:
            try:
                async with aclosing(_chunks(weights, start)) as chunks:
                    async for chunk in chunks:
                        file.write(chunk)
                        percent = 100 * file.tell() // weights.size
                        if percent // 10 > told or time.monotonic() - told_at > QUIET_SECONDS:
                            told, told_at = percent // 10, time.monotonic()
                            progress(f"Downloading {weights.file}: {percent}% of {total}")
            except Unavailable:
                # A connection that broke is worth another for as long as each one gets further.
                if file.tell() == start:
                    raise


async def _chunks(weights: Weights, start: int) -> AsyncGenerator[bytes]:
    """The file from `start` on. `hf_hub_download` can neither be cancelled nor resume an earlier command's work."""
    from huggingface_hub import get_async_session, get_token, hf_hub_url

    from ..redaction import redact

    try:
        url = hf_hub_url(weights.repository, weights.file, revision=weights.revision)
        headers = {"Accept-Encoding": "identity", "Range": f"bytes={start}-"}
        if token := get_token():
            headers["Authorization"] = f"Bearer {token}"
        async with (
            get_async_session() as session,
            session.stream("GET", url, headers=headers, timeout=STALL_SECONDS) as response,
        ):
            if not response.is_success:
                raise ConnectionError(f"{response.url.host} answered {response.status_code} {response.reason_phrase}")
            position = start if response.status_code == 206 else 0  # a mirror may ignore the range
            async for chunk in response.aiter_bytes():
                yield chunk[max(0, start - position) : weights.size - position]
                position += len(chunk)
                if position >= weights.size:
                    return
            raise ConnectionError("the file ended early")
    except Exception as error:  # which HTTP library raises them depends on the hub client's version
        cause = headline(redact(str(error)), 300) or type(error).__name__
        raise Unavailable(
            f"cannot download {weights.file} from Hugging Face ({cause}). The first use needs the network: check it, "
            f"and HTTPS_PROXY, ALL_PROXY, HF_ENDPOINT or HF_TOKEN if you use them, then try again to resume. "
            f"Or {INSTEAD}"
        ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _no_room(weights: Weights, folder: Path, cause: str) -> SettingsError:
    return SettingsError(
        f"cannot keep {weights.file} ({size_text(weights.size)}) in {folder} ({cause}): "
        "make room there, or point XDG_CACHE_HOME at a folder that you can write"
    )
