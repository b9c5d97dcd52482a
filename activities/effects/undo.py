"""Reversing a cancelled or failed Mission's effects, the latest first, one in each activity."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from ...adapters import stalls
from ...adapters.postgres import effects, reading
from ...adapters.postgres.effects import EffectRow
from ...adapters.postgres.waits.tool_calls import effects_that_waited
from ...adapters.postgres.workflow_calls import calls as workflow_calls
from ...adapters.stopwatch import Stopwatch
from ...authoring.tools import AnyTool, wanted_by
from ...domain.base import digest, to_json
from ...domain.errors import CannotServe, ToolError
from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.missions.view import EffectStatus
from ...domain.payloads.attempt import Calls, Done, StepResult
from ...domain.payloads.waits import Held
from ...domain.restores.recovery import UNDO_LOST
from ...domain.text import clip
from ...services.stores import Stores
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..runtime.user_code import describe, invoke
from ..runtime.watermarks import announce_undo
from ..runtime.worker_state import WorkerState
from ..tools.arguments_as_shown import as_recorded
from ..tools.files import TaskFiles
from ..tools.running import RunningTools
from ..tools.runtime import tool_context
from .reconcile import RECONCILED, reconcile, record_settled

_ARGUMENTS_LOST = "a restore of Postgres has lost its arguments"
_WORKFLOW_WIND_DOWN = timedelta(minutes=1)
"""How long an undo waits to learn what becomes of a workflow that has been cancelled."""


async def undo(worker: WorkerState, key: MissionKey) -> StepResult:
    mission = await worker.open_mission(await worker.db.mission(key))
    async with worker.db.session(mission.row) as session:
        retried, left = await reading.retried(session), await reading.left_by_last_undo(session)
        ledger = await effects.of_mission(session, retried)
        is_open = any(effect.status == "started" for effect in ledger)
        if is_open and await workflow_calls.is_winding_down(session, _WORKFLOW_WIND_DOWN):
            return Held(seconds=1.0)
        # A call that has stopped at a wait will bring no outcome, however long its time-out is.
        stopped = await effects_that_waited(session) if is_open else set[int]()
    # A fork leaves alone what it only took over: its original may still stand on that.
    due = [
        effect
        for effect in ledger
        if effect.mission in (key.id, *retried)
        and effect.status in ("happened", *effects.IN_DOUBT)
        # What an earlier undo left in force gets another try. What it may have undone never does.
        and (effect.note_kind != "not_undone" or (effect.status == "happened" and effect.id not in left))
    ]
    if not due:
        return Done()
    under_way = [effect for effect in due if effect.status == "started" and effect.id not in stopped]
    if waits := [effect.seconds_left for effect in under_way if effect.seconds_left]:
        # Looking less often as time goes by keeps the history short under a time-out of hours.
        waited = (due[-1].now - due[-1].time).total_seconds()
        return Held(seconds=min(*waits, max(1.0, waited / 10)))
    if due[-1].mission != key.id:
        await mission.vault.inherit()
    try:
        if not (spec := mission.pinned.release.named([due[-1].tool]).get(due[-1].tool)):
            raise CannotServe("no tool of the Mission's release can undo it")
        if spec.writes_files and mission.is_leased:
            raise CannotServe("the change was made in a lease: delete its branch, or revert its commit")
        await _Undo(mission, worker.env, worker.running, worker.stores, due[-1], worker.env.tool(mission, spec)).run()
    except CannotServe as error:
        # A cancel does not wait for a deploy.
        await _record(mission, due[-1], "happened" if due[-1].status == "happened" else "unknown", str(error))
    return Calls()


@dataclass(frozen=True)
class _Undo:
    mission: MissionContext
    env: AppEnvironment
    running: RunningTools
    stores: Stores
    effect: EffectRow
    tool: AnyTool

    async def run(self) -> None:
        effect, tool = self.effect, self.tool
        if effect.status in ("started", "unknown"):
            return await self._look_up()
        if not tool.undo:
            return await self._record("happened", "the tool has no undo")
        if effect.arguments_lost:
            return await self._record(effect.status if effect.status == "happened" else "unknown", _ARGUMENTS_LOST)
        # Undoing a `once` effect is itself one, so a try that broke off is not repeated on a guess.
        if effect.status == "undoing" and effect.effect == "once":
            return await self._record("unknown", "its worker stopped during the undo, which may have worked")
        stopwatch = Stopwatch()
        async with self.mission.db.locked(self.mission.key, for_effect=True) as tx:
            if (await effects.get(tx, effect.id, lock=True)).status != effect.status:
                return None
            if not (reliant := await reading.relying_on(tx, effect.id)):
                await effects.settle(tx, effect.id, "undoing")
        if reliant:
            status = "happened" if effect.status == "happened" else "unknown"
            return await self._record(status, f"Mission {reliant!r} has taken it over, and relies on it")
        if not await announce_undo(self.stores, self.mission, effect, stopwatch):
            return await self._record("unknown", UNDO_LOST)
        ctx = tool_context(self._files, digest(f"undo {effect.idempotency_key}")[:32])
        try:
            values = (await as_recorded(self.mission, tool, effect.arguments)).values
            values |= {"ctx": ctx, "result": self._result}
            async with stalls.timeout(tool.timeout):
                await invoke(tool.undo, **wanted_by(tool.undo, values))
        except ToolError as error:
            return await self._record("happened", describe(error))
        except Exception as error:
            return await self._record("unknown", f"the undo raised {describe(error)}, and may have worked")
        return await self._record("undone", None)

    @property
    def _result(self) -> str | None:
        text, reveal = self.effect.result, self.mission.vault.reveal
        if text and text[0] in "[{" and reveal(text) != text:
            # Inside JSON, a value needs its escapes back.
            with suppress(ValueError):
                return to_json(reveal(json.loads(text)))
        return reveal(text)

    @property
    def _files(self) -> TaskFiles:
        return TaskFiles(
            self.mission,
            self.env,
            AttemptKey(mission=self.mission.key, task=self.effect.task, number=self.effect.attempt),
        )

    async def _look_up(self) -> None:
        """Settle the effect if `reconcile` can, so that the next round undoes it."""
        effect, unknown = self.effect, "it is not known whether the call happened"
        if not self.tool.reconcile:
            return await self._record("unknown", unknown)
        try:
            result = await reconcile(self._files, self.tool, effect, self.running)
        except ToolError as error:
            return await self._record("unknown", f"{unknown}: {error}")
        if result is None and effect.seconds_left:
            return await self._record("unknown", f"{unknown}: it has not yet, but its deadline is still ahead")
        async with self.mission.db.locked(self.mission.key) as tx:
            if (await effects.get(tx, effect.id, lock=True)).status == effect.status:
                status = "not_happened" if result is None else "happened"
                await record_settled(tx, effect, status, result=result, note=RECONCILED, note_kind="reconciled")
        return None

    async def _record(self, status: EffectStatus, fault: str | None) -> None:
        await _record(self.mission, self.effect, status, fault)


@retried_in_outage
async def _record(mission: MissionContext, effect: EffectRow, status: EffectStatus, fault: str | None) -> None:
    async with mission.db.locked(mission.key) as tx:
        current = await effects.get(tx, effect.id, lock=True)
        if current.status not in (effect.status, "undoing") and status != "undone":
            return
        await effects.record_undo(tx, effect, status, fault and clip(fault, 2000))
