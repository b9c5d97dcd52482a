"""The file in which a home records one of its servers: its process, ports and settings."""

import json
import os
from pathlib import Path

from ...domain.base import Frozen
from ...domain.errors import SettingsError
from .process import Process, open_private

FORMAT = 1


class ModelServerRecord(Frozen):
    """What a model server is started with."""

    path: str
    stamp: str
    """Changes when the file does."""
    window: int
    options: tuple[str, ...] = ()
    kernels: str | None = None
    """The build of vector kernels that the processor calls for."""


class ServerRecord(Frozen):
    format: int = FORMAT
    package: str
    """The build that wrote the data. Temporal and Postgres do not migrate their files, so a home stays with it."""
    ports: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it)
    password: str = ""
    process: Process | None = None
    ready: bool = False
    """Whether `process` has passed its start-up checks, and has not been told to stop."""
    used: bool = False
    """Whether the server has ever been ready, so that its folder may hold someone's data."""
    served: ModelServerRecord | None = None

    def live_process(self) -> Process | None:
        return self.process if self.process and self.process.alive() else None


def read_record(path: Path) -> ServerRecord | None:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise SettingsError(
                f"{path} was written by a newer Perdure: upgrade, or set PERDURE_HOME to another folder"
            )
        return ServerRecord.model_validate(data)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SettingsError(
            f"cannot read {path} ({error.strerror}): "
            "run as the user who owns it, or set PERDURE_HOME to a folder of your own"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise SettingsError(
            f"{path} is damaged: restore it from a backup, or set PERDURE_HOME to a new folder"
        ) from error


def write_record(path: Path, record: ServerRecord) -> None:
    """Replace the file in one step: readers take no lock, and it holds the only copy of a password."""
    draft = path.with_suffix(".new")
    with open_private(draft) as file:
        file.truncate(0)
        file.write(record.model_dump_json(indent=2).encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
