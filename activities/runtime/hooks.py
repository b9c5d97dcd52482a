"""Running an App's hooks around a Mission, attempt or call. They run again if a worker dies among them."""

import copy
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...adapters import stalls
from ...adapters.logs import log
from ...authoring.hooks import Hook
from ...authoring.tools import wanted_by
from ...domain.base import digest
from ...domain.errors import CannotServe
from ...domain.missions.request import AttemptKey
from ...domain.releases.release import Around
from ...domain.text import clip
from ..tools.files import TaskFiles
from ..tools.runtime import tool_context
from .assignment import Assignment
from .endings import HookFailed
from .environment import AppEnvironment
from .mission import MissionContext
from .retry import retried_in_outage
from .user_code import describe, invoke


@dataclass(frozen=True)
class HookRunner:
    """`key` identifies what they are around, within its Mission. `facts` is called only if there are hooks."""

    mission: MissionContext
    env: AppEnvironment
    around: Around
    attempt: AttemptKey | None
    key: str
    facts: Callable[[], Mapping[str, object]]
    work: Assignment | None = None

    @property
    def listed(self) -> Sequence[Hook]:
        return self.env.hooks(self.mission, self.around)

    async def enter(self) -> None:
        """If one fails, those before it are unwound at once, and `leave` is not due."""
        for entered, hook in enumerate(hooks := self.listed):
            if fault := await self._run(hook, hook.before):
                with suppress(HookFailed):
                    await self._unwind(hooks[:entered], None, fault)
                raise HookFailed(fault, fatal=False)

    async def leave(self, result: str | None, error: str | None) -> None:
        await self._unwind(self.listed, result, error)

    async def abandon(self, error: str) -> None:
        """Leave something that has failed already. That does not wait for a worker which has every hook."""
        with suppress(HookFailed, CannotServe):
            await self.leave(None, error)

    async def _unwind(self, hooks: Sequence[Hook], result: str | None, error: str | None) -> None:
        first = None
        for hook in reversed(hooks):
            if fault := await self._run(hook, hook.after, result=result, error=error):
                result, error, first = None, fault, first or fault
        if first:
            raise HookFailed(first, fatal=False)

    async def _run(self, hook: Hook, function: Callable[..., object] | None, **outcome: str | None) -> str | None:
        """Gives the reason if it fails what it is around."""
        if function is None:
            return None
        mission = self.mission
        attempt = self.attempt or AttemptKey(mission=mission.key, task="", number=0)
        files = TaskFiles(mission, self.env, attempt, work=self.work)
        ctx = tool_context(files, digest(f"{mission.row.uid} {self.around} {self.key}")[:32])
        facts = copy.deepcopy(wanted_by(function, {**self.facts(), **outcome}))
        try:
            async with stalls.timeout(hook.timeout) as limit:
                await invoke(function, **facts, **wanted_by(function, {"ctx": ctx}))
        except Exception as error:
            if hook.on_error == "ignore":
                return None
            expired = limit.expired()  # pyright: ignore[reportPossiblyUnboundVariable]
            why = f"it did not return within {hook.timeout:g} seconds" if expired else clip(describe(error), 2000)
            name = getattr(function, "__name__", type(function).__name__)
            await self._record_failure(hook, name, why)
            side = "after" if outcome else "before"
            return f"the hook {name}, {side} the {self.around}, failed: {why}" if hook.on_error == "fail" else None
        return None

    @retried_in_outage
    async def _record_failure(self, hook: Hook, name: str, why: str) -> None:
        about = {"hook": name, "around": self.around, "task": self.attempt and self.attempt.task, "error": why}
        async with self.mission.db.locked(self.mission.key) as tx:
            tx.emit("hook.failed", about | {"on_error": hook.on_error})
        log(logging.WARNING, "a hook failed", **about)
