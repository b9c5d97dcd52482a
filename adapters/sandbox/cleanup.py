"""Disabling the settings that a command has made. A sandbox can protect only the paths that exist when it starts.

If the worker dies during the command, a watcher runs this module as a program. If the watcher dies too, as when the
host stops, the next worker finds the command's record with nobody holding its lock.
"""

import json
import logging
import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from ...domain.missions.artifacts import FENCE
from ..command_records import CommandRecord, record_files, records_folder
from ..logs import log
from .private_files import disable, settings_in

# Nothing is written to its input, which ends when the worker does. Until then it costs only a shell.
_WATCHER = 'read _; exec "$@"'


def prepare_home(home: Path) -> None:
    """Before a command's view is made, which must hide the records and must not take old settings for the user's."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    records_folder(home).mkdir(mode=0o700, exist_ok=True)
    (records_folder(home) / FENCE).touch()
    clean_up_after_crash(home)


def watch(record: CommandRecord, home: Path, own: Path, exits: ExitStack) -> Path:
    """Gives the record's file. The watcher, which also removes the command's `own` folder, ends when `exits` closes."""
    import fcntl  # missing on Windows, where the client must still import

    draft = records_folder(home) / f"{secrets.token_hex(8)}.new"
    held = exits.enter_context(draft.open("w"))
    fcntl.flock(held, fcntl.LOCK_EX)
    json.dump(asdict(record), held)
    held.flush()
    os.fsync(held.fileno())
    file = draft.with_suffix(".json")
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "sh", sys.executable, "-P", "-m", __name__, str(file), str(own)],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[held.fileno()],
        start_new_session=True,
    )
    exits.enter_context(watcher)
    exits.callback(watcher.kill)
    exits.callback(os.close, folder := os.open(draft.parent, os.O_RDONLY))
    draft.rename(file)
    os.fsync(folder)
    return file


def disable_new_settings(file: Path) -> str:
    """Act on a record, and remove it. Returns what the agent must be told."""
    record, notes = CommandRecord.read(file), ""
    workspace = Path(record.workspace)
    for path in sorted(settings_in(workspace, {*map(Path, record.protected)}, opening=True)):
        # Another command in this workspace may have ended at the same time, and disabled it first.
        with suppress(FileNotFoundError):
            if record.is_new(path):
                done = disable(path, is_leased=record.is_leased)
                notes += f"\n[{path.relative_to(workspace)} was {done}: programs outside the sandbox would obey it.]"
    file.unlink(missing_ok=True)
    return notes


def clean_up_after_crash(home: Path) -> None:
    """Act on each record whose worker and watcher are both gone."""
    for file in record_files(home):
        import fcntl

        try:
            with suppress(FileNotFoundError, BlockingIOError), file.open("r+") as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                workspace = CommandRecord.read(file).workspace
                if notes := disable_new_settings(file).strip():
                    log(logging.WARNING, "cleaned up after a command that was cut off", workspace=workspace, done=notes)
        except OSError as error:
            log(
                logging.ERROR, "could not clean up after a command that was cut off", record=str(file), error=str(error)
            )


if __name__ == "__main__":
    with suppress(FileNotFoundError):
        disable_new_settings(Path(sys.argv[1]))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
