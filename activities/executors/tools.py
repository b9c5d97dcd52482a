"""An executor's tool calls, and what keeps a start that strays from the earlier ones from repeating their effects."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import cast

from pydantic import JsonValue

from ...adapters.postgres import attempts, effects, reading
from ...adapters.postgres.attempts import CallRow
from ...adapters.postgres.database import Transaction
from ...domain.base import JsonObject, to_json
from ...domain.effects import wording
from ...domain.errors import ToolError
from ...domain.llm import prompts
from ...domain.payloads.attempt import CallKey, Done, StepResult, TurnKey
from ...domain.payloads.waits import Held
from ...services.stores import Stores
from ...toolkit.teamwork import delegate
from ..agents.early_asks import ask_early
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run, still_open
from ..runtime.endings import CallFailed, EndStep, RunAgain
from ..tools.files import TaskFiles
from .events import TakenEvents
from .steps import ExecutorSteps

ToGateway = Callable[[CallKey, str], Awaitable[StepResult]]
"""Passes a recorded call to the tool gateway, with the reason why a person must approve it, if there is one."""

# Time for other branches to repeat their calls, before a new one counts as having taken the place of those.
_GRACE_SECONDS = 0.5
_MOST_GRACES = 20
_MOST_STRAYS = 2


class ExecutorTools:
    """For one start of an executor.

    `rows` are the attempt's calls so far. `since` is the first that was made under the present guidance: a run has
    good reason to stray from earlier ones.
    """

    def __init__(
        self,
        steps: ExecutorSteps,
        work: Assignment,
        files: TaskFiles,
        stores: Stores,
        run_call: ToGateway,
        rows: Sequence[CallRow],
        since: int,
    ) -> None:
        self._steps, self._work, self._files, self._stores, self._gateway = steps, work, files, stores, run_call
        self._mission, self._attempt, self._memory = steps.mission, steps.attempt, steps.memory
        self._turn, self._since = TurnKey(attempt=steps.attempt, number=1), since
        ordinals = {cast(int, ordinal) for key, ordinal in steps.memory.items() if key.startswith("call/")}
        self._unclaimed = {row.ordinal: row for row in rows if row.ordinal in ordinals}
        """The recorded calls that this run has not made again."""
        self._events, self._waiting = TakenEvents(steps), 0

    async def call(self, tool: str, arguments: JsonValue, key: str) -> str:
        db, attempt = self._mission.db, self._attempt
        if key not in self._memory:
            await self._record(tool, to_json(await self._mission.vault.hide_arguments(arguments)), key)
        at = CallKey(turn=self._turn, ordinal=cast(int, self._memory[key]))
        row = self._unclaimed.pop(at.ordinal, None)
        if row:
            await self._events.take_back(row)
        left = cast(list[int], self._memory.pop(f"left/{at.ordinal}", []))
        if taken_up := {*left, *filter(None, [row and row.effect])}:
            async with db.locked(attempt.mission) as tx:
                still_open(await attempts.get(tx, attempt))
                await attempts.forget(tx, attempt, f"left/{at.ordinal}")
                for effect in taken_up:
                    await effects.claim(tx, effect, attempt.task)
        if not row or row.status == "recorded":
            result = await self._run(at)
            if not isinstance(result, Done):
                raise EndStep(result)
        async with db.session(self._mission.row) as session:
            row, text = await attempts.get_call(session, at), (await attempts.result_of(session, at)).text
        if row.status == "completed":
            if self._work.agent and self._work.agent.executor:
                text = await self._files.whole(text, self._work.room)
            return "" if row.result_kind == "empty" else text
        if row.result_kind != "overtaken":
            raise ToolError(text.removeprefix(prompts.ERROR))
        async with db.locked(attempt.mission) as tx:
            await attempts.forget(tx, attempt, key)
        raise EndStep(RunAgain())

    async def _run(self, at: CallKey) -> StepResult:
        doubt = cast(str, self._memory.get(f"doubt/{at.ordinal}", ""))

        async def call_again() -> StepResult:
            self._waiting -= 1
            try:
                return await self._gateway(at, doubt)
            finally:
                self._waiting += 1

        result = await self._gateway(at, doubt)
        self._waiting += 1
        try:
            return await ask_early(self._stores, self._attempt, result, call_again, self._others_are_busy)
        finally:
            self._waiting -= 1

    def _others_are_busy(self) -> bool:
        return self._steps.supervisor.busy > self._waiting

    async def _record(self, tool: str, arguments: str, key: str) -> None:
        attempt, spec = self._attempt, self._work.toolset.tools.get(tool)
        acts = tool == delegate.name or bool(spec and spec.effect == "once")
        is_held = any(row.tool == tool and row.status == "recorded" for row in self._unclaimed.values())
        has_events = self._events.held_by(row for row in self._unclaimed.values() if not row.child)
        if acts or is_held or has_events or self._maybe_repeated(tool):
            await self._let_others_catch_up()
        await self._steps.check_guidance()
        self._check_strays(tool)
        if acts:
            await self._wait_for_called_agents()
        doubt = await self._doubt(tool)
        async with self._mission.db.locked(attempt.mission) as tx:
            await check_may_run(tx, attempt)
            ordinal = await attempts.next_ordinal(tx, self._turn)
            if (stands := await attempts.remember(tx, attempt, key, ordinal)) == ordinal:
                await attempts.record_call(tx, CallKey(turn=self._turn, ordinal=ordinal), tool, arguments)
            stored = await self._leave_path(tx) if acts else {}
            # An agent that was called may still be at work, unless this call has waited for it.
            await self._events.free(tx, [row for row in self._unclaimed.values() if acts or not row.child])
            if doubt:
                stored[f"doubt/{stands}"] = await attempts.remember(tx, attempt, f"doubt/{stands}", doubt)
        self._memory |= {key: stands, **stored}

    async def _let_others_catch_up(self) -> None:
        self._waiting += 1
        try:
            graces = 0
            while graces < _MOST_GRACES and any(f"left/{ordinal}" not in self._memory for ordinal in self._unclaimed):
                before, steps = len(self._unclaimed), self._steps.total
                await asyncio.sleep(_GRACE_SECONDS)
                graces = 0 if len(self._unclaimed) < before else graces + 1
                if graces and steps == self._steps.total and not self._others_are_busy():
                    return
        finally:
            self._waiting -= 1

    def _check_strays(self, tool: str) -> None:
        """Else a person would be asked for ever. A second attempt gets past what has changed only once, like a date."""
        rows = (row for row in self._unclaimed.values() if row.tool == tool and row.ordinal >= self._since)
        if sum(row.status == "recorded" or bool(row.child) for row in rows) < _MOST_STRAYS:
            return
        cause = "its prompts change, so its model calls" if self._steps.unclaimed_replies else "it calls"
        raise CallFailed(
            f"the executor cannot be resumed, because {cause} {tool} with other arguments each time that it starts: "
            "take the time, random numbers and the like through ctx.remember",
            fatal=self._attempt.number > 1,
        )

    async def _wait_for_called_agents(self) -> None:
        """An agent that an earlier start called may still act, and the ledger can judge only what it has done."""
        if ids := [str(row.child["id"]) for row in self._unclaimed.values() if row.child]:
            db = self._mission.db
            tasks = (await reading.state_of(db, await db.mission(self._attempt.mission))).tasks
            if live := tuple(
                tasks[id].node for id in ids if id in tasks and tasks[id].status in ("pending", "running")
            ):
                raise EndStep(Held(children=live))

    def _has_compared_effect(self, tool: str) -> bool:
        spec, built_in = self._work.toolset.tools.get(tool), self._mission.pinned.release.built_in_tools
        return bool(spec and spec.effect != "read" and spec.replay and tool not in built_in)

    def _maybe_repeated(self, tool: str) -> set[int]:
        """The effects that this run has not come back to, and that a new call of `tool` may repeat in another form.

        A model that is asked afresh knows nothing of them, and may choose another tool for the same job. The ledger
        itself compares a `once` call with the effects of its own tool.
        """
        if not self._has_compared_effect(tool):
            return set()

        def may_repeat(row: CallRow) -> bool:
            if row.tool == tool:
                return self._work.toolset.tools[tool].effect == "idempotent"
            is_asked_afresh = bool(self._steps.unclaimed_replies) and row.ordinal >= self._since
            return is_asked_afresh and self._has_compared_effect(row.tool)

        return {row.effect for row in self._unclaimed.values() if row.effect and may_repeat(row)}

    async def _doubt(self, tool: str) -> str:
        """Why a person must approve a new call of `tool`, if they must."""
        if not (ids := self._maybe_repeated(tool)):
            return ""
        async with self._mission.db.session(self._mission.row) as session:
            earlier = [effect for effect in await effects.of_attempt(session, self._attempt) if effect.id in ids]
        calls = [(effect.tool, await self._mission.vault.hide(effect.arguments), effect.time) for effect in earlier]
        return wording.strayed(calls) if calls else ""

    async def _leave_path(self, tx: Transaction) -> JsonObject:
        """Give up the effects of the calls that this run has not made, or has cancelled, and of the agents they called.

        They are then the ledger's to judge: a new call replays the one that it matches, or else a person is asked.
        """
        cancelled = (self._memory.get(key) for key in self._steps.given_up("call"))
        left: JsonObject = {}
        for ordinal in {*self._unclaimed, *cast(list[int], filter(None, cancelled))}:
            if (name := f"left/{ordinal}") not in self._memory:
                row = await attempts.get_call(tx, CallKey(turn=self._turn, ordinal=ordinal))
                made = await effects.claimed_by(tx, str(row.child["id"])) if row.child else []
                await effects.unclaim(tx, ids := [row.effect] if row.effect else [effect.id for effect in made])
                left[name] = await attempts.remember(tx, self._attempt, name, [*ids])
        return left
