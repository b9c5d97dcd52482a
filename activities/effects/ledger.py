"""`once` calls. The intent is committed before the call and the outcome after it, and nothing is guessed."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import iscoroutinefunction
from typing import cast

from ...adapters.logs import log
from ...adapters.postgres import attempts, effects
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.effects import IN_DOUBT, EffectRow, Intent
from ...adapters.stopwatch import Stopwatch
from ...authoring.tools import AnyTool, wanted_by
from ...domain.agents.specs import ToolSpec
from ...domain.base import fingerprint, to_json
from ...domain.errors import AuthRequired, ToolError, Unavailable, Unvouched
from ...domain.missions.artifacts import Artifact
from ...domain.missions.view import EffectStatus
from ...domain.payloads.attempt import Done
from ...domain.text import clip, storable
from ...services.stores import Stores
from ..runtime.checks import check_may_run, check_workflow
from ..runtime.endings import RunAgain
from ..runtime.retry import retried_in_outage
from ..runtime.user_code import describe, invoke, render
from ..tools.call import Arguments, PendingCall
from ..tools.files import tool_context
from ..tools.policy import approved_arguments
from ..tools.running import RunningEffect, RunningTools
from .reconcile import UnknownOutcome, record_settled, wake_waiters

# A worker of format 1 knows an unvouched failure by these words.
_UNVOUCHED = "its server did not say that nothing happened"
# A call that keeps breaking off, and keeps being found not to have happened, goes back to the model.
_MAX_STARTS = 3


class _TooLate(Exception):
    """The worker was held up past the deadline, after which others may take the call as not made."""


@dataclass(frozen=True)
class OnceCall:
    call: PendingCall
    tool: AnyTool
    spec: ToolSpec
    running: RunningTools
    stores: Stores

    async def run(self) -> Done | RunAgain:
        """Once a call has an effect only the ledger speaks for it, even if its arguments would now be refused."""
        call, db = self.call, self.call.mission.db
        while True:
            await self._join()
            async with db.reading(call.attempt.mission) as session:
                row = await attempts.get_call(session, call.at)
                effect = await effects.get(session, row.effect) if row.effect else None
                mine = effect is not None and effect.idempotency_key == call.idempotency_key
                if not effect or effect.status not in ("happened", "failed"):
                    await check_may_run(session, call.attempt)
            if row.auth != call.row.auth:
                # The call has turned out to lack credentials.
                return RunAgain()
            if effect and effect.mission != call.mission.row.id:
                # A relative that is still running may have found secrets since this Mission was admitted.
                await call.mission.vault.inherit()
            if effect and effect.status == "happened":
                used = await call.mission.vault.hide(effect.arguments)
                # The ledger may hold the result as code gets it.
                result = call.output_of(effect.result or "")
                text = await call.with_edit_noted(self.tool, result.text, used)
                await call.files.adopt(effect.files)
                files = [*await call.files.save_returned(result.files), *effect.files]
                return await call.finish(text, excerpted=True, files=files, original=result.original)
            if effect and effect.status == "failed" and mine:
                return await call.finish(effect.result or "", failed=True, excerpted=True)
            if effect and effect.status in IN_DOUBT:
                await UnknownOutcome(call, self.tool, effect, self.running, self.stores.temporal).resolve()
            elif row.starts >= _MAX_STARTS:
                raise ToolError(
                    f"the call did not happen in {row.starts} tries. The last time: {effect and effect.note}"
                )
            else:
                await self._start(row.effect)

    async def _start(self, replaces: int | None) -> None:
        """`replaces` is the effect of this call's last try, which did not happen."""
        call, running_effects = self.call, self.running.effects
        asked = await call.validate(self.tool, call.row.given)
        approved = await approved_arguments(call, self.tool, asked)
        arguments = approved or asked
        if approved or call.why_ask is None:
            await call.wait_for_write_access()
        await call.files.prepare()
        identity = await self._identity(arguments)
        async with self.running.slot(self.tool):
            await check_workflow(self.stores, call.mission, now=True)
            stopping = threading.Event()
            # The intent is committed inside the task, so that no cancel can come between it and the call.
            task = asyncio.create_task(
                self._commit_and_call(arguments, identity, replaces, approved is not None, stopping)
            )
            running = running_effects[call.idempotency_key] = RunningEffect(
                task, stopping, time.monotonic() + self.spec.timeout
            )

            def forget(_: object) -> None:
                if not task.cancelled():
                    task.exception()
                if running_effects.get(call.idempotency_key) is running:
                    del running_effects[call.idempotency_key]

            task.add_done_callback(forget)
            await self._join()
            if task.done():
                task.result()

    async def _join(self) -> None:
        """Wait for this call, if it runs in this process, until it ends or its time is up."""
        mission = self.call.mission
        if not (running := self.running.effects.get(self.call.idempotency_key)):
            return
        try:
            await asyncio.wait([running.task], timeout=max(0, running.until - time.monotonic()))
        except asyncio.CancelledError:
            # Temporal also cancels a try that it has merely lost touch with. The next one then joins the call.
            with suppress(Unavailable):
                async with mission.db.session(mission.row) as session:
                    if (await attempts.get(session, self.call.attempt)).closed:
                        running.stopping.set()
            raise
        running.stopping.set()

    async def _identity(self, arguments: Arguments) -> str:
        if not self.tool.key:
            return arguments.identity
        ctx = tool_context(self.call.files, self.call.idempotency_key)
        try:
            async with asyncio.timeout(self.spec.timeout):
                key = await invoke(self.tool.key, **wanted_by(self.tool.key, arguments.values | {"ctx": ctx}))
        except Exception as error:
            raise ToolError(f"the call was not run, because its key function failed: {describe(error)}") from None
        return fingerprint(render(key))

    async def _commit_and_call(
        self, arguments: Arguments, identity: str, replaces: int | None, approved: bool, stopping: threading.Event
    ) -> None:
        stopwatch = Stopwatch()
        if not (effect := await self._commit_intent(arguments, identity, replaces, approved)):
            return
        call, tool = self.call, self.tool
        values = tool.bind(arguments.values, tool_context(call.files, call.idempotency_key, stopping))

        def checked() -> object:
            if stopwatch.seconds >= self.spec.timeout:
                raise _TooLate
            return tool.function(**values)

        async def checked_async() -> object:
            return await cast(Awaitable[object], checked())

        status: EffectStatus
        unauthorised = unvouched = False
        returned: Mapping[str, bytes] = {}
        try:
            with call.span(arguments) as span:
                value = await invoke(checked_async if iscoroutinefunction(tool.function) else checked)
                result = call.output_of(value)
                span.returned(result.text)
            text = result.for_ledger(call.work.room, has_undo=bool(tool.undo))
            status, returned = "happened", result.files
        except AuthRequired as error:
            status, text, unauthorised = "not_happened", storable(str(error)), True
        except ToolError as error:
            status, text = "failed", storable(str(error))
            unvouched = isinstance(error, Unvouched)
        except _TooLate:
            status, text = ("not_happened", "its worker was held up past the deadline, and did not make the call")
        except Exception as error:
            status, text = "unknown", f"the tool raised {describe(error)}"
        text = await call.files.excerpt(text)
        files = await call.files.save_returned(returned, even_late=True)
        await self._record(effect, status, text, files, unauthorised, unvouched)

    async def _commit_intent(
        self, arguments: Arguments, identity: str, replaces: int | None, approved: bool
    ) -> int | None:
        """Commit the intent, unless the ledger already has this effect or a person must decide first."""
        call, spec = self.call, self.spec
        siblings = await self._siblings() if spec.replay and not approved else []
        async with call.mission.db.locked(call.attempt.mission) as tx:
            row = await attempts.get_call(tx, call.at)
            if row.effect != replaces or row.status != "recorded":
                return None
            await call.check_current(tx)
            await effects.lock_lineage(tx)
            if replaces and (await effects.get(tx, replaces, lock=True)).status == "happened":
                return None
            earlier = await effects.unclaimed(tx, spec.name) if spec.replay else []
            if match := next((effect for effect in earlier if effect.identity == identity), None):
                await effects.claim(tx, match.id, call.attempt.task)
                await attempts.start_call(tx, call.at, match.id, counted=False)
                tx.emit("effect.replayed", call.about | {"effect": match.id, "status": match.status})
                return None
            unexplained = Counter(effect.identity for effect in earlier) - Counter(siblings)
            may_have_acted = await effects.failed_unvouched(tx, spec.name, identity)
            if approved or (call.why_ask is None and not unexplained and not may_have_acted):
                intent = Intent(
                    tool=spec.name,
                    effect="once",
                    arguments=arguments.json,
                    identity=identity,
                    idempotency_key=call.idempotency_key,
                    timeout=spec.timeout,
                )
                effect = await effects.begin(tx, call.attempt, intent)
                await attempts.start_call(tx, call.at, effect)
                tx.emit("effect.started", call.about | {"effect": effect, "arguments": arguments.json})
                return effect
        ran = await call.mission.vault.hide([effect.arguments for effect in earlier if effect.identity in unexplained])
        others = [clip(to_json(each), 300) for each in ran]
        why = f"An abandoned attempt already ran {spec.name} with {', '.join(others[:5])}."
        why += " Deny this call if it is the same thing again."
        if may_have_acted:
            why = f"This call was made before and failed, but {_UNVOUCHED}. Check before you approve it."
        raise await call.ask_approval(arguments, why if others or may_have_acted else "")

    async def _siblings(self) -> list[str]:
        """The identities of this turn's other calls to the tool, which are about to claim their own matches."""
        call = self.call
        async with call.mission.db.session(call.mission.row) as session:
            # An executor's other calls may be ones that it will never make again.
            if call.work.has_executor or not await effects.unclaimed(session, self.spec.name):
                return []
            rows = await attempts.calls_of(session, call.at.turn)
        identities: list[str] = []
        for row in rows:
            if (
                row.tool == self.spec.name
                and row.ordinal != call.at.ordinal
                and not row.effect
                and row.status == "recorded"
            ):
                with suppress(ToolError):
                    identities.append(await self._identity(await call.validate(self.tool, row.given)))
        return identities

    @retried_in_outage
    async def _record(
        self, id: int, status: EffectStatus, text: str, files: Sequence[Artifact], unauthorised: bool, unvouched: bool
    ) -> None:
        """The one write that is accepted from a worker that has lost its attempt."""
        mission = self.call.mission
        async with mission.db.locked(mission.key) as tx:
            effect = await effects.get(tx, id, lock=True)
            await effects.add_files(tx, id, files)
            if effect.status in ("started", "unknown"):
                if unvouched:
                    await record_settled(tx, effect, status, result=text, note=_UNVOUCHED, note_kind="unvouched")
                elif status in ("happened", "failed"):
                    await record_settled(tx, effect, status, result=text)
                else:
                    await record_settled(tx, effect, status, note=text)
                if unauthorised:
                    await self.call.record_missing_credentials(tx, text)
            elif status != "unknown" and effect.status in ("happened", "not_happened"):
                await self._correct(tx, effect, status, text)
            waiting = await effects.awaited_by(tx, id) if effect.status == "unknown" and status != "unknown" else []
        await wake_waiters(self.stores.temporal, id, waiting)

    async def _correct(self, tx: Transaction, effect: EffectRow, status: EffectStatus, text: str) -> None:
        """The tool's outcome came after `reconcile` or a person had settled the effect."""
        if (status == "happened") != (effect.status == "happened"):
            note = f"it was booked as {effect.status} ({effect.note}), and then its outcome came"
            await effects.settle(tx, effect.id, status, result=text, note=note)
            tx.emit(
                "effect.conflict",
                self.call.about | {"effect": effect.id, "status": status, "result": text, "note": note},
            )
            log(logging.ERROR, "an effect's outcome contradicts the ledger", mission=tx.mission.id, tool=effect.tool)
        elif status == "happened":
            await record_settled(tx, effect, status, result=text)
