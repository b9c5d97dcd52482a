"""A Mission's folder and artifacts, as one Task's tools reach them."""

import asyncio
import os
import re
import threading
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from ...adapters.blobs import write_atomically
from ...adapters.git import Worktree
from ...adapters.postgres import artifacts, attempts, blob_holds, documents
from ...adapters.postgres.earlier import files as earlier_files
from ...adapters.postgres.earlier import turns as earlier_turns
from ...adapters.sandbox import CommandFolders, run_command
from ...authoring.context import CommandResult, FileChange, Lease
from ...domain.base import digest
from ...domain.errors import InvalidInput, NotFound, Refused, ToolError
from ...domain.llm.compaction import recount, turn_artifact
from ...domain.llm.earlier_turns import WHOLE_CONVERSATION
from ...domain.llm.fitting import LONGEST_RESULT, Part, overflow_name, overflow_names_in, preview
from ...domain.missions.artifacts import MAX_ARTIFACT_BYTES, Artifact, ArtifactKind, check_artifact_name
from ...domain.missions.request import Attachment, AttemptKey
from ...domain.repositories.write_sets import may_write
from ...domain.text import clip, storable
from ...domain.trials.marker import Stop
from ..agents.outcomes import stop_if_frozen
from ..repositories.added_files import with_added_files
from ..runtime.assignment import Assignment
from ..runtime.checks import still_open
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..trials.stopping import note_stop
from .file_changes import PendingChange, history_of, locked

_TURN = re.compile(r"[0-9]{1,9}$")
_MOST_READ = 2000


def attached_paths(mission: MissionContext) -> list[str]:
    return [_place(mission, file) for file in mission.files]


def copied_paths(mission: MissionContext) -> list[str]:
    """Those of the attached files that came from outside the workspace."""
    return [_place(mission, file) for file in mission.files if file.sha256]


def _place(mission: MissionContext, file: Attachment) -> str:
    # In a shared workspace a copy must never land on somebody's own file.
    return f"attachments/{file.sha256[:8]}/{file.name}" if mission.workspace and file.sha256 else file.name


@dataclass(frozen=True)
class TaskFiles:
    mission: MissionContext
    env: AppEnvironment
    attempt: AttemptKey
    room: int = LONGEST_RESULT
    work: Assignment | None = None
    turn: int = 0
    read_only_folder: Path | None = None
    """The real workspace, for a `read` call that a trial lets run."""

    @property
    def lease(self) -> Lease | None:
        return self.work.chain[-1].lease if self.work else None

    async def check_write(self, name: str) -> str:
        if not (work := self.work):
            return ""
        mission, task = self.mission, work.task
        await stop_if_frozen(mission, work, self.attempt, [name])
        if not may_write(task, name) and not may_write(task := await with_added_files(mission, task), name):
            naming = " with it in `files`" if mission.may_add_files else ""
            remedy = "say so in your result" if work.caller else f"call request_revision{naming}"
            raise ToolError(
                f"{name!r} is outside your Task's write set ({', '.join(task.writes) or 'nothing'}). "
                f"If the Task cannot be done without it, {remedy}."
            )
        if mission.row.uncommitted:
            theirs = cast(list[str], await documents.get(mission.db, mission.row, mission.row.uncommitted))
            if name.lower() in map(str.lower, theirs):
                raise ToolError(
                    f"{name!r} had uncommitted changes when the Mission began, and those are the user's. Say in your "
                    "result that they must commit or stash them, and start a new Mission."
                )
        if not (lease := self.lease):
            return ""
        tree = Worktree(Path(mission.row.workspace or ""), mission.row.base or "", lease.worktree, lease.branch)
        if submodule := await tree.submodule_of(name):
            raise ToolError(
                f"{name!r} is in the submodule {submodule!r}, which is another repository, so no commit of your Task "
                "could hold it. Say in your result what must change there."
            )
        return " Git ignores this file, so it will be in no commit." if await tree.ignores(name) else ""

    @asynccontextmanager
    async def changing(self, name: str) -> AsyncGenerator[FileChange]:
        mission = self.mission
        # The files of all workspaces share 4,096 locks, so that these do not pile up.
        shared = self.env.home / "workspaces" / "locks" / digest(f"{self.folder().resolve()}/{name}".casefold())[:3]
        async with locked(shared if mission.row.workspace else self._own / "lock"):
            stored = {} if mission.row.workspace else await self._refresh()
            async with mission.db.session(mission.row) as session:
                history = await history_of(session, self.attempt, name)
            if self.work and not self.work.has_executor:
                history = history.before_turn(self.turn)
            change = PendingChange(mission, self.attempt, name, history, self._must_read_first, stored.get(name))
            yield change
            if change.stored:
                await self._note(name, change.stored)

    @property
    def _must_read_first(self) -> bool:
        """Code that overwrites a file means to, and only the built-in `read_file` records what was read."""
        if not self.work or self.work.has_executor:
            return False
        reader = self.work.toolset.tools.get("read_file")
        return bool(reader and reader.needs_workspace)

    @cached_property
    def _own(self) -> Path:
        return self.env.home / "workspaces" / self.mission.row.uid

    def folder(self) -> Path:
        if self.lease:
            return self.lease.worktree
        if shared := self.read_only_folder or self.mission.row.workspace:
            return Path(shared)
        (self._own / "files").mkdir(parents=True, exist_ok=True)
        return self._own / "files"

    async def run_command(
        self, command: str, env: Sequence[str], timeout: float, stopping: threading.Event
    ) -> CommandResult:
        if self.mission.recording:
            # The author's code may catch the error, and what it does next is no longer what it would really do.
            shown = clip(await self.mission.vault.hide(storable(command)), 500)
            await note_stop(self.mission, Stop(reason="change", detail=f"it would have run the command {shown!r}"))
            raise Refused("no command runs in a trial: look at `ctx.trial` first")
        lease = self.lease
        folders = CommandFolders(
            workspace=self.folder().resolve(),
            home=self.env.home.resolve(),
            repository=lease and Path(self.mission.row.workspace or ""),
            scratch=lease and lease.scratch,
        )
        return await run_command(command, self.env.sandbox(self.mission), folders, lease, env, timeout, stopping)

    async def prepare(self) -> None:
        """Bring this host's folder up to date with the attachments, and with what other hosts have written."""
        if not self.mission.files or self.read_only_folder:
            return
        if any(self._stamped(name) != sha256.encode() for name, sha256 in (await self._wanted()).items()):
            # Under the lock, or an older version could land on a file that a call has just written.
            async with locked(self._own / "lock"):
                await self._refresh()

    async def _wanted(self) -> dict[str, str]:
        mission = self.mission
        if mission.workspace:
            return {_place(mission, file): file.sha256 for file in mission.files if file.sha256}
        async with mission.db.session(mission.row) as session:
            return {file.name: file.sha256 for file in await artifacts.in_folder(session)}

    async def _refresh(self) -> dict[str, str]:
        """Gives the hash of each stored file."""
        mission, wanted, root = self.mission, await self._wanted(), self.folder().resolve()
        # In a shared workspace, an earlier Mission's copy may have been edited since.
        earlier = mission.files if mission.pinned.request.origin else mission.pinned.materials.earlier_files
        left_there = {_place(mission, file) for file in earlier if mission.row.workspace}
        for name, sha256 in wanted.items():
            if self._stamped(name) != sha256.encode():
                if not (root / name).resolve().is_relative_to(root):
                    raise Refused(
                        f"the attachment {name!r} would land outside the workspace: remove the link in its way"
                    )
                if not (name in left_there and (root / name).exists()):
                    content = await mission.db.blobs.get(mission.row.org, sha256)
                    await asyncio.to_thread(write_atomically, root / name, content)
                await self._note(name, sha256)
        return wanted

    def _stamp(self, name: str) -> str:
        return f"{self._own}/stamps/{digest(f'{self.lease.branch}/{name}' if self.lease else name)}"

    def _stamped(self, name: str) -> bytes | None:
        # Each tool call reads the stamp of every file, and `pathlib` takes ten times as long.
        try:
            descriptor = os.open(self._stamp(name), os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            return os.read(descriptor, 100)
        finally:
            os.close(descriptor)

    async def _note(self, name: str, sha256: str) -> None:
        await asyncio.to_thread(write_atomically, Path(self._stamp(name)), sha256.encode())

    async def save(self, name: str, content: bytes) -> Artifact:
        return await self._store(name, content, "output")

    async def save_returned(self, files: Mapping[str, bytes], *, even_late: bool = False) -> list[Artifact]:
        """The files of a result. Those of a `once` call are a part of its outcome, and are kept `even_late`."""
        saved: list[Artifact] = []
        for given, content in files.items():
            name = await self.mission.vault.hide(given)
            try:
                saved.append(await self.save(name, content))
            except Refused:
                if not even_late:
                    raise
                # Under its own name it could replace the work of a later attempt. A replay gives it that name.
                kept = await self._store(f"overflow/{digest(content)[:24]}", content, "overflow")
                saved.append(kept.model_copy(update={"name": name, "kind": "output"}))
        return saved

    async def adopt(self, files: Sequence[Artifact]) -> None:
        """Make the files of a recorded outcome this Task's. They may be an earlier attempt's, or another Mission's."""
        if files:
            async with attempts.locked(self.mission.db, self.attempt) as (tx, attempt):
                still_open(attempt)
                for file in files:
                    await artifacts.add(tx, file.model_copy(update={"task": self.attempt.task}))

    async def read(self, name: str) -> bytes:
        mission = self.mission
        if (number := _TURN.search(name)) and name == turn_artifact(turn := int(number[0])):
            async with mission.db.session(mission.row) as session:
                if lines := await attempts.transcript(session, self.attempt, turn, turn):
                    return recount([line for line in lines if not line.is_brief]).encode()
        if name == WHOLE_CONVERSATION:
            return (await self._conversation()).encode()
        return await self._stored(name)

    @retried_in_outage
    async def _stored(self, name: str) -> bytes:
        """The Mission's own artifact, or else the one from earlier in its conversation."""
        db, row = self.mission.db, self.mission.row
        try:
            return await artifacts.read(db, row, name)
        except NotFound:
            if recording := self.mission.recording:
                sha256 = next((file.sha256 for file in recording.earlier_artifacts if file.name == name), None)
            else:
                async with db.session(row) as session:
                    sha256 = await earlier_files.hash_of(session, name)
            if not sha256:
                raise
            return await db.blobs.get(row.org, sha256)

    @retried_in_outage
    async def _conversation(self) -> str:
        mission = self.mission
        if mission.recording and mission.recording.earlier_turns:
            return mission.recording.earlier_turns.recount()
        rows = await earlier_turns.latest_rows(mission.db, mission.row, _MOST_READ)
        if not rows:
            return "The conversation has no earlier turns."
        earlier = await earlier_turns.with_work(mission.db, mission.row, rows, _MOST_READ, mission.timezone)
        return (await mission.vault.hide_turns(earlier)).recount()

    async def hash_of(self, name: str) -> str | None:
        async with self.mission.db.session(self.mission.row) as session:
            return await artifacts.hash_of(session, name)

    async def excerpt(self, text: str) -> str:
        """A result as an agent gets it: with its secrets hidden and, if it is long, as a preview."""
        text = await self.mission.vault.hide(text)
        if len(text) > self.room:
            await self._store(overflow_name(text), text.encode(), "overflow")
        return preview(text, self.room)

    async def whole(self, text: str, room: int) -> str:
        """The result of which `text` is the excerpt, for code that would take a preview for the data."""
        if len(text) > room // 2:
            for name in overflow_names_in(text)[-1:]:
                if sha256 := await self.hash_of(name):
                    stored = (await self.mission.db.blobs.get(self.mission.row.org, sha256)).decode()
                    return stored if preview(stored, room) == text else text
        return text

    async def keep_previewed(self, parts: Sequence[Part], said: str) -> None:
        """Store each text of which `said` holds only a preview."""
        for text in dict.fromkeys(source for part in parts for source in part.sources):
            if (name := overflow_name(text)) in said:
                await self._store(name, text.encode(), "overflow")

    @retried_in_outage
    async def _store(self, name: str, content: bytes, kind: ArtifactKind) -> Artifact:
        check_artifact_name(name)
        if len(content) > MAX_ARTIFACT_BYTES and kind != "overflow":
            raise InvalidInput(f"an artifact holds at most {MAX_ARTIFACT_BYTES >> 20} MiB: split it")
        mission = self.mission
        async with (
            blob_holds.stored(mission.db, mission.row.org, content) as sha256,
            mission.db.locked(mission.key) as tx,
        ):
            artifact = Artifact(name=name, sha256=sha256, size=len(content), kind=kind, task=self.attempt.task)
            # Overflow may be part of an effect's outcome, which is recorded however late it comes.
            if kind != "overflow" and (await attempts.get(tx, self.attempt)).closed:
                raise Refused("this attempt has ended, so it can save nothing more")
            await artifacts.add(tx, artifact)
        return artifact
