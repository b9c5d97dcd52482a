"""Running a shell command in a sandbox: bubblewrap on Linux, and Seatbelt on macOS."""

from .cleanup import clean_up_after_crash
from .command import check_sandbox, run_command
from .view import CommandFolders

__all__ = ["CommandFolders", "check_sandbox", "clean_up_after_crash", "run_command"]
