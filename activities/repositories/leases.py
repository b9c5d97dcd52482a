"""An attempt's own branch and worktree. Whoever works in it holds its lock, which dies with their process."""

import asyncio
import os
import re
import socket
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ...adapters.git import GitFailed, Worktree, locked
from ...adapters.postgres import attempts, leases
from ...adapters.postgres.leases import LeaseRow
from ...adapters.stack.ports import FOR_LEASES
from ...authoring.context import Lease
from ...domain.base import digest
from ...domain.errors import CannotServe, InvalidInput
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import AttemptClosed
from ...domain.text import headline
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run, still_open
from ..runtime.endings import CallFailed, EndStep
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..tools.files import copied_paths

_PORTS = 20


@dataclass(frozen=True)
class Leased:
    """A lease while this process holds it."""

    mission: MissionContext
    key: AttemptKey
    row: LeaseRow
    tree: Worktree

    async def update(self, event: str | None = None, told: dict[str, object] | None = None, **values: object) -> None:
        async with self.mission.db.locked(self.key.mission) as tx:
            if values:
                await leases.update(tx, self.key, **values)
            if event:
                about = {"task": self.key.task, "attempt": self.key.number, "branch": self.row.branch}
                tx.emit(event, about | (told or {}))

    async def commit(self, work: Assignment, turn: int | None = None) -> None:
        """`turn` is that of a step before the last."""
        title = headline(work.task.title or work.task.instruction, 60) + (f" (turn {turn})" if turn else "")
        message = f"{title}\n\nPerdure-Task: {self.mission.row.id}/{self.key.task}"
        squash = bool(self.mission.leases and self.mission.leases.commit == "task")
        await self.tree.commit(message, squash=squash, leave_out=copied_paths(self.mission))

    async def restore(self) -> None:
        await self.tree.restore(copied_paths(self.mission))

    async def rebase(self) -> None:
        if await self.tree.rebase():
            await self.update("lease.rebased", {"onto": await self.tree.fork_point()})

    async def changed(self) -> list[str]:
        return await self.tree.changed(await self.tree.fork_point(), await self.tree.head())


async def open_lease(mission: MissionContext, env: AppEnvironment, work: Assignment, key: AttemptKey) -> None:
    if work.caller or not mission.is_leased or work.lease:
        return
    env.check_workspace(mission)
    # Ids may hold what a branch's name may not.
    name = f"{re.sub(r'[^A-Za-z0-9_-]', '-', key.task)[:60]}-{key.number}-{digest(key.task)[:4]}"
    folder = env.home.resolve() / "leases" / f"{mission.row.uid[:12]}-{name}"
    async with mission.db.locked(key.mission) as tx:
        await check_may_run(tx, key)
        await leases.add(tx, key, socket.gethostname(), str(folder), f"perdure/{mission.row.uid[:12]}/{name}")
    async with holding(mission, env, work):
        pass


@asynccontextmanager
async def holding(mission: MissionContext, env: AppEnvironment, work: Assignment) -> AsyncGenerator[Leased | None]:
    """The lease in which an attempt works, if it has one. Only an open one takes a new holder."""
    if not mission.is_leased:
        yield None
        return
    env.check_workspace(mission)
    root = work.chain[-1]
    key = AttemptKey(mission=mission.key, task=root.task.id, number=root.start.attempt)
    folder = Path((row := await _row(mission, key)).folder)
    if row.host != socket.gethostname() and not folder.exists():
        raise CannotServe(
            f"the Task's lease is on the host {row.host}, out of this worker's reach: start a worker there or, "
            "if that host is gone, cancel the Mission and retry it"
        )
    tree = Worktree(Path(mission.row.workspace or ""), mission.row.base or "", folder / "tree", row.branch)
    try:
        async with locked(folder.with_suffix(".lock")):
            held = Leased(mission, key, await _row(mission, key), tree)
            if held.row.status == "open":
                await _take(held)
                root.lease = _facts(mission, held.row)
            yield held
    except (GitFailed, InvalidInput) as error:
        raise CallFailed(f"{error}. Its worktree is kept, on the branch {row.branch}", fatal=False) from None


async def _row(mission: MissionContext, key: AttemptKey) -> LeaseRow:
    async with mission.db.session(mission.row) as session:
        still_open(await attempts.get(session, key))
        row = await leases.find(session, key)
    if row is None or row.status == "kept":
        raise EndStep(AttemptClosed())
    return row


async def _take(held: Leased) -> None:
    row, me = held.row, f"{os.getpid()}@{socket.gethostname()}"
    if row.holder is None:
        await asyncio.to_thread((held.tree.path.parent / "scratch").mkdir, parents=True, exist_ok=True)
        await held.tree.create()
        await held.update("lease.opened", {"base": held.tree.base, "worktree": str(held.tree.path)}, holder=me)
    elif not held.tree.path.exists():
        # Made again, it would lack work that the agent has been told is done.
        raise CallFailed(f"the attempt's worktree has been deleted. Its commits are on {row.branch}", fatal=False)
    elif row.holder != me:
        await held.update(holder=me, host=socket.gethostname())


def ports_of(slot: int) -> range:
    first = slot * _PORTS % len(FOR_LEASES)
    return FOR_LEASES[first : first + _PORTS]


def _facts(mission: MissionContext, row: LeaseRow) -> Lease:
    folder = Path(row.folder)
    database = f"lease_{digest(f'{mission.row.uid}/{row.task}/{row.attempt}')[:16]}"
    return Lease(row.branch, folder / "tree", folder / "scratch", ports_of(row.slot), database)
