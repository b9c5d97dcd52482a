"""`once` calls. The intent is committed before the call and the outcome after it, and nothing is guessed."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from ...adapters import stalls
from ...adapters.postgres import artifacts, attempts, effects
from ...adapters.postgres.effects import EffectRow
from ...adapters.stopwatch import Stopwatch
from ...authoring.tools import AnyTool
from ...authoring.workflow_tools import WorkflowTool
from ...domain.effects import wording
from ...domain.effects.rule import IN_DOUBT
from ...domain.errors import ToolError, Unavailable
from ...domain.payloads.attempt import Done
from ...services.stores import Stores
from ..runtime.checks import check_may_run, check_workflow
from ..runtime.endings import RunAgain
from ..runtime.watermarks import NOT_ANNOUNCED, announce, announce_conversation, announce_key
from ..tools.call import PendingCall
from ..tools.running import EffectSignals, RunningEffect, RunningTools
from ..workflow_calls.joining import await_outcome
from .intent import NeedsReview, PreparedCall
from .outcome import STORING_SECONDS, StartedCall
from .reconcile import UnknownOutcome

# A call that keeps breaking off, and keeps being found not to have happened, goes back to the model.
_MAX_STARTS = 3
# After this long without a word, the worker that held a result's files is taken to have stopped.
_STORER_SILENCE = timedelta(seconds=10 * STORING_SECONDS)


@dataclass(frozen=True)
class OnceCall:
    call: PendingCall
    tool: AnyTool
    running: RunningTools
    stores: Stores

    async def run(self) -> Done | RunAgain:
        """Once a call has an effect only the ledger speaks for it, even if its arguments would now be refused."""
        call = self.call
        is_new = not call.row.effect and call.idempotency_key not in self.running.effects
        if is_new and call.mission.row.status == "running" and await self._start(call):
            return Done()
        while True:
            await self._join()
            async with call.mission.db.reading(call.attempt.mission) as session:
                row = await attempts.get_call(session, call.at)
                if row.status != "recorded":
                    return Done()
                # The lock waits for an outcome that is being committed, whose writer may not have seen this call.
                effect = await effects.find(session, row.effect, lock=True) if row.effect else None
                if not effect or effect.status not in ("happened", "failed"):
                    await check_may_run(session, call.attempt)
            if row.auth != call.row.auth:
                # The call has turned out to lack credentials.
                return RunAgain()
            call = replace(call, row=row)
            if effect and effect.mission != call.mission.row.id:
                # A relative that is still running may have found secrets since this Mission was admitted.
                await call.mission.vault.inherit()
            if effect and effect.status == "happened":
                return await self._give_outcome(call, effect)
            if effect and effect.status == "failed" and effect.idempotency_key == call.idempotency_key:
                return await call.finish(effect.result or "", failed=True)
            if effect and effect.status in IN_DOUBT:
                await self._resolve(call, effect)
            elif row.starts >= _MAX_STARTS:
                raise ToolError(
                    f"the call did not happen in {row.starts} tries. The last time: {effect and effect.note}"
                )
            elif await self._start(call):
                return Done()

    async def _resolve(self, call: PendingCall, effect: EffectRow) -> None:
        """Settle an effect that is in doubt, or raise what holds the Task until it can be."""
        tool = self.tool
        if isinstance(tool, WorkflowTool) and effect.is_open and await await_outcome(self.stores, call, tool, effect):
            return
        await UnknownOutcome(call, tool, effect, self.running, self.stores.temporal).resolve()

    async def _give_outcome(self, call: PendingCall, effect: EffectRow) -> Done:
        is_unstored = effect.note_kind == "unstored"
        if is_unstored and effect.settled_at and effect.now - effect.settled_at < _STORER_SILENCE:
            # Temporal tries the step again, which costs no history, and `perdure show` gives this as the reason.
            raise Unavailable(f"a call of {effect.tool} returned: {effect.note}")
        used = await call.mission.vault.hide(effect.arguments)
        # The ledger may hold the result as code gets it.
        result = call.output_of(await call.files.excerpt(effect.result or "") if is_unstored else effect.result or "")
        texts = [await call.with_edit_noted(self.tool, result.text, used)]
        if is_unstored and not call.work.has_executor:
            texts.append(wording.FILES_LOST)
        if call.row.already_done and not call.work.has_executor:
            texts.append(wording.already_done(effect.time, keyed=bool(self.tool.key)))
        await call.files.adopt(effect.files)
        if effect.mission != call.mission.row.id:
            async with call.mission.db.session(call.mission.row) as session:
                whole = await artifacts.previewed_in(session, effect.mission, result.text)
            await call.files.adopt(whole)
        files = [*await call.files.save_returned(result.files), *effect.files]
        text = "\n\n".join(texts)
        return await call.finish(text, excerpted=True, files=files, original=result.original, outcome_of=effect.id)

    async def _start(self, call: PendingCall) -> bool:
        """Have the ledger decide about the call, and run it if it may. True if that has finished the call."""
        # Most calls concern no person and no earlier effect, and are spared the look-ups for those.
        if call.why_ask is None and not (call.row.auth or call.row.earlier_shown):
            with suppress(NeedsReview):
                return await self._start_prepared(await PreparedCall.of(call, self.tool, reviewed=False))
        return await self._start_prepared(await PreparedCall.of(call, self.tool, reviewed=True))

    async def _start_prepared(self, prepared: PreparedCall) -> bool:
        call, running_effects = prepared.call, self.running.effects
        await announce_conversation(self.stores, call.mission)
        async with self.running.slot(self.tool, call.mission.row.org):
            await check_workflow(self.stores, call.mission, now=True)
            signals = EffectSignals()
            # The intent is committed inside the task, so that no cancel can come between it and the call.
            task = asyncio.create_task(self._commit_and_call(prepared, signals))
            running = running_effects[call.idempotency_key] = RunningEffect(
                task, signals, time.monotonic() + call.spec.timeout
            )

            def forget(_: object) -> None:
                if not task.cancelled():
                    task.exception()
                if running_effects.get(call.idempotency_key) is running:
                    del running_effects[call.idempotency_key]

            task.add_done_callback(forget)
            await self._join()
            return task.done() and task.result()

    async def _commit_and_call(self, prepared: PreparedCall, signals: EffectSignals) -> bool:
        stopwatch = Stopwatch()
        if not (intent := await prepared.commit()):
            return False
        started = StartedCall(prepared, intent.id, stopwatch, signals, self.stores.temporal)
        mission = self.call.mission
        fault = await announce_key(self.stores, mission, intent) if self.tool.key else None
        # Even after a fault, since only this finds out whether a restore has taken the intent.
        if not await announce(self.stores, mission, intent, stopwatch):
            fault = NOT_ANNOUNCED
        if not fault:
            # A workflow is started from its intent, as often as it takes, so no crash leaves it in doubt.
            return False if isinstance(self.tool, WorkflowTool) else await started.run()
        await started.record_not_made(fault)
        # The next try finds the earlier call in the ledger.
        await self.stores.guard.compare()
        raise Unavailable(fault)

    async def _join(self) -> None:
        """Wait for this call, if it runs in this process, until it ends, stalls or runs out of time."""
        mission = self.call.mission
        if not (running := self.running.effects.get(self.call.idempotency_key)):
            return
        stalled = asyncio.create_task(running.signals.stalled.wait())
        try:
            with suppress(TimeoutError):
                async with stalls.timeout(max(0, running.until - time.monotonic())):
                    await asyncio.wait([running.task, stalled], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            # Temporal also cancels a try that it has merely lost touch with. The next one then joins the call.
            with suppress(Unavailable):
                async with mission.db.session(mission.row) as session:
                    if (await attempts.get(session, self.call.attempt)).closed:
                        running.signals.stopping.set()
            raise
        finally:
            stalled.cancel()
        running.signals.stopping.set()
