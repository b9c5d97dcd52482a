"""Artifacts: named files that belong to a Mission and are addressed by the hash of their content."""

from typing import Literal

from ..base import Frozen
from ..errors import InvalidInput
from ..text import clip, printable

MAX_ARTIFACT_BYTES = 512 * 2**20

FENCE = ".perdure-private"
"""The built-in tools keep out of a folder that holds a file of this name."""

_ENV_TEMPLATES = (".env.example", ".env.sample", ".env.template")

ArtifactKind = Literal["input", "output", "file", "overflow"]


class Artifact(Frozen):
    """A stored file. Its kind says where it came from.

    `input` was attached to the request, `output` was saved by an agent or tool, `file` was written
    to the Mission's own folder, and `overflow` is the whole of a text too long for a prompt.
    """

    name: str
    sha256: str
    size: int
    kind: ArtifactKind = "output"
    task: str | None = None


def is_protected(name: str) -> bool:
    """`.env` holds keys and settings that Perdure reads, and `.git` tokens and hooks. Some disks ignore case."""
    name = name.casefold()
    return name in (".git", ".env", ".envrc") or (name.startswith(".env.") and name not in _ENV_TEMPLATES)


def check_artifact_name(name: str) -> str:
    """Names become paths when artifacts are exported, so each must stay below the folder it is put in."""
    parts = name.split("/")
    if (
        len(name) > 1000
        or name != printable(name)
        or any(character in name for character in "\\\n\t")
        or any(part in ("", ".", "..") or len(part.encode()) > 255 for part in parts)
    ):
        raise InvalidInput(
            f"{clip(name, 80)!r} is not a valid artifact name: use a relative path such as 'reports/q3.md'"
        )
    if any(map(is_protected, parts)):
        raise InvalidInput(f"{clip(name, 80)!r} is off limits, like all .env files and .git: use another name")
    return name
