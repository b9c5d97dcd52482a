"""What a workspace held when a command began. The home keeps this until the new settings are disabled."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class CommandRecord:
    workspace: str
    settings: dict[str, str]
    """The path of each `.git` and `.env`, with its target if it is a link."""
    protected: list[str]
    """The paths in the workspace below which the command can change nothing."""
    is_leased: bool

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls(**json.loads(file.read_text()))

    def is_new(self, path: Path) -> bool:
        return self.settings.get(str(path)) != target_of(path)


def target_of(path: Path) -> str:
    return str(path.readlink()) if path.is_symlink() else ""


def records_folder(home: Path) -> Path:
    return home / "commands"


def record_files(home: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(records_folder(home).glob("*.json"))
    return []


def was_made_by_command(file: Path, home: Path) -> bool:
    """Whether a file appeared at the top of a workspace during a command that has not been cleaned up after."""
    for each in record_files(home) if os.path.lexists(file) else ():
        with suppress(OSError):
            record, folder = CommandRecord.read(each), file.parent.resolve()
            if record.workspace == str(folder) and record.is_new(folder / file.name):
                return True
    return False
