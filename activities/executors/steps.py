"""The steps of an executor. Ordinary Python cannot be resumed, so it starts again and is given its steps back.

A step is known by what it asks and by how often the run has asked that before, so branches may interleave freely.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from ...adapters.llm import ModelError
from ...adapters.postgres import attempts
from ...domain.base import JsonObject, fingerprint, storable_json, to_json
from ...domain.errors import CannotServe, InvalidInput, Unavailable
from ...domain.missions.request import AttemptKey
from ..runtime.checks import still_open
from ..runtime.endings import CallFailed, EndStep, RunAgain
from ..runtime.mission import MissionContext
from ..tools.call import MAX_CALLS_IN_A_TURN
from ..workers.crashes import note_progress
from .loop import ExecutorLoop
from .supervisor import Supervisor

T = TypeVar("T")

_LARGEST_MEMORY = 2**20


class ExecutorSteps:
    """One start of an executor. A step that must wait never returns or raises: the executor is stopped instead.

    `memory` is what its earlier starts have stored, and `answered` has the keys of their model calls.
    """

    def __init__(
        self,
        mission: MissionContext,
        attempt: AttemptKey,
        guidance: Sequence[str],
        memory: JsonObject,
        answered: Sequence[str],
    ) -> None:
        self.mission, self.attempt, self.guidance, self.memory = mission, attempt, guidance, memory
        self.loop = ExecutorLoop()
        self.supervisor = Supervisor(stops=(EndStep, CannotServe, ModelError, Unavailable))
        self.unclaimed_replies = {key for key in answered if key.startswith("ask/")}
        """The recorded model calls that this run has not made again."""
        self._repeats = Counter[str]()
        self._made = Counter[str]()
        self._given_up: defaultdict[str, list[str]] = defaultdict(list)
        """The keys of steps that the executor has cancelled. They may go on, so asking again takes one up."""

    @property
    def total(self) -> int:
        return self._made.total()

    def given_up(self, kind: str) -> Iterator[str]:
        return (key for keys in self._given_up.values() for key in keys if key.startswith(f"{kind}/"))

    async def step(self, kind: str, asked: object, step: Callable[[str, int], Awaitable[T]]) -> T:
        """Name a step before anything is awaited, so that equal ones are counted in the order of their making."""
        if not self.loop.is_current:
            return await self.loop.run(partial(self.step, kind, asked, step))
        name = f"{kind}/{fingerprint(asked)[:32]}"
        if not (given_up := self._given_up[name]):
            self._repeats[name] += 1
        self._made[kind] += 1
        key = given_up.pop() if given_up else f"{name}/{self._repeats[name]}"
        number, turns = self._made[kind], self.mission.pinned.limits.max_turns
        self.unclaimed_replies.discard(key)

        async def bounded() -> T:
            if number > (most := turns if kind == "ask" else turns * MAX_CALLS_IN_A_TURN):
                raise CallFailed(f"the executor made over {most:,} `{kind}` calls (max_turns is {turns})", fatal=False)
            result = await step(key, number)
            await note_progress(self.total)
            return result

        try:
            return await self.supervisor.guard(bounded)
        except asyncio.CancelledError:
            given_up.append(key)
            raise

    async def check_guidance(self) -> None:
        """If guidance has come, the executor starts again with it."""
        async with self.mission.db.reading(self.attempt.mission) as session:
            if await attempts.unseen_guidance(session, still_open(await attempts.get(session, self.attempt))):
                raise EndStep(RunAgain())

    async def remembered(self, key: str, produce: Callable[[], Awaitable[object]]) -> Any:
        if key not in self.memory:
            value = await self.mission.vault.hide(storable_json(to_jsonable_python(await produce())))
            if len(to_json(value)) > _LARGEST_MEMORY:
                raise InvalidInput("a remembered value takes at most 1 MiB: save it as an artifact")
            async with self.mission.db.locked(self.attempt.mission) as tx:
                still_open(await attempts.get(tx, self.attempt))
                self.memory[key] = await attempts.remember(tx, self.attempt, key, value)
        return self.memory[key]
