"""A Mission's folder and artifacts for a unit test: a plain folder, and a dict."""

import threading
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..authoring.context import CommandResult, FileChange
from ..domain.base import digest
from ..domain.errors import NotFound
from ..domain.missions.artifacts import Artifact, check_artifact_name
from ..domain.tools.file_history import FileHistory, FileWrite
from ..domain.tools.sandbox import Sandbox


class FolderFiles:
    lease = None

    def __init__(self, root: Path | None) -> None:
        self.sandbox = Sandbox()
        self.artifacts: dict[str, bytes] = {}
        self.histories = defaultdict[str, FileHistory](FileHistory)
        self._root = root

    def folder(self) -> Path:
        if not self._root:
            # It is removed with this object.
            self._temporary = TemporaryDirectory(prefix="perdure-test-")
            self._root = Path(self._temporary.name) / "workspace"
        self._root.mkdir(parents=True, exist_ok=True)
        return self._root

    async def check_write(self, name: str) -> str:
        return ""

    async def save(self, name: str, content: bytes) -> Artifact:
        self.artifacts[check_artifact_name(name)] = content
        return Artifact(name=name, sha256=digest(content), size=len(content))

    async def read(self, name: str) -> bytes:
        if name not in self.artifacts:
            raise NotFound(f"there is no artifact {name!r}: add it to ctx.artifacts")
        return self.artifacts[name]

    async def run_command(
        self, command: str, env: Sequence[str], timeout: float, stopping: threading.Event
    ) -> CommandResult:
        from ..adapters.sandbox import CommandFolders, run_command

        workspace = self.folder().resolve()
        folders = CommandFolders(workspace=workspace, home=workspace.parent / "perdure-home")
        return await run_command(command, self.sandbox, folders, None, env, timeout, stopping)

    async def record(self, name: str, write: FileWrite, content: bytes) -> bool:
        self.histories[name] = self.histories[name].adding(write)
        return True

    @asynccontextmanager
    async def changing(self, name: str) -> AsyncGenerator[FileChange]:
        yield _FolderChange(self, name, self.histories[name])


@dataclass
class _FolderChange:
    files: FolderFiles
    name: str
    history: FileHistory
    must_read_first: bool = True
    is_stored: bool = False

    async def record(self, write: FileWrite, content: bytes) -> bool:
        return await self.files.record(self.name, write, content)
