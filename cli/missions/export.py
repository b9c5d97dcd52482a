"""Writing a Mission's artifacts into a folder, and nowhere else."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from ...client import MissionHandle
from ...domain.errors import Corrupted, Refused
from ...domain.missions.artifacts import Artifact
from ..output.console import complain, note


async def export(handle: MissionHandle, artifacts: Sequence[Artifact], folder: Path) -> bool:
    """Write all that can be written, and say whether that was all of them."""
    root, saved = folder.resolve(), 0
    for artifact in artifacts:
        try:
            await _write(handle, artifact, root)
            saved += 1
        except (Refused, Corrupted) as error:
            complain(f"{artifact.name} was not written: {error}")
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            complain(f"{artifact.name} was not written: a file and a folder share a name. The SDK can read it")
        except OSError as error:
            complain(f"{artifact.name} was not written ({error.strerror}): choose another --out")
    note(f"{saved} of {len(artifacts)} artifacts are in {folder}")
    return saved == len(artifacts)


async def _write(handle: MissionHandle, artifact: Artifact, root: Path) -> None:
    path = root / artifact.name
    if not path.resolve().is_relative_to(root):
        raise Refused(f"a link leads it out of {root}. Remove the link, or choose another --out")
    if path.is_file():
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == artifact.sha256:
                return
        raise Refused(f"{path} exists and differs. Move it, or choose another --out")
    content = await handle.read_artifact(artifact.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)
