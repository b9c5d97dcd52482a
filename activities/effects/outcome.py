"""Running a `once` tool, and the second transaction, which records its outcome before anything else is stored."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass
from inspect import iscoroutinefunction
from typing import cast

from ...adapters.logs import log
from ...adapters.postgres import attempts, effects
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.effects import EffectRow
from ...adapters.stopwatch import Stopwatch
from ...adapters.temporal.connection import Temporal
from ...domain.effects.wording import UNVOUCHED
from ...domain.errors import AuthRequired, ToolError, Unvouched
from ...domain.llm.fitting import preview
from ...domain.missions.artifacts import Artifact
from ...domain.missions.view import EffectStatus, NoteKind
from ...domain.text import abridge, storable
from ..runtime.checks import check_again_if_held_up
from ..runtime.endings import EndStep
from ..runtime.retry import retried_in_outage
from ..runtime.user_code import describe, invoke
from ..tools.media import ToolOutput
from ..tools.running import EffectSignals
from ..tools.runtime import tool_context
from .intent import PreparedCall
from .reconcile import wake_waiters

STORING_SECONDS = 3.0
"""How often a worker that waits for the blob store says that it is still there."""

_UNSTORED = "it happened, and its files or its long result wait for the blob store"
_STOPPED = "its worker was held up until the Task had been stopped or paused, and did not make the call"


class _TooLate(Exception):
    """The worker was held up past the deadline, after which others may take the call as not made."""


@dataclass(frozen=True)
class _Ending:
    """What the ledger is to say. Its texts have their secrets hidden."""

    status: EffectStatus
    result: str | None = None
    note: str | None = None
    note_kind: NoteKind | None = None
    lacks_credentials: bool = False


@dataclass(frozen=True)
class StartedCall:
    """A call whose intent is committed. `stopwatch` was started before that."""

    prepared: PreparedCall
    effect: int
    stopwatch: Stopwatch
    signals: EffectSignals
    temporal: Temporal

    async def run(self) -> bool:
        """Call the tool and record its outcome. True if the agent's result was committed with that."""
        call, hide = self.prepared.call, self.prepared.call.mission.vault.hide
        try:
            await check_again_if_held_up(call.mission, call.attempt, self.stopwatch)
        except EndStep:
            return await self._record(_Ending("not_happened", note=_STOPPED))
        try:
            output = await self._invoke()
        except AuthRequired as error:
            return await self._record(_Ending("not_happened", note=await self._short(error), lacks_credentials=True))
        except Unvouched as error:
            return await self._record(_Ending("failed", await hide(storable(str(error))), UNVOUCHED, "unvouched"))
        except ToolError as error:
            return await self._record(_Ending("failed", await hide(storable(str(error)))))
        except _TooLate:
            note = "its worker was held up past the deadline, and did not make the call"
            return await self._record(_Ending("not_happened", note=note))
        except Exception as error:
            return await self._record(_Ending("unknown", note=await self._short(f"the tool raised {describe(error)}")))
        text = await hide(output.for_ledger(call.work.room, has_undo=bool(self.prepared.tool.undo)))
        if output.files or len(text) > call.work.room:
            await self._record(_Ending("happened", text, _UNSTORED, "unstored"))
            await self._store(text, output)
            return False
        is_plain = not (output.original or self.prepared.is_edited or call.row.hooks)
        return await self._record(_Ending("happened", text), finishes_call=is_plain)

    async def record_not_made(self, why: str) -> None:
        await self._record(_Ending("not_happened", note=why))

    async def _short(self, said: object) -> str:
        call = self.prepared.call
        return abridge(await call.mission.vault.hide(storable(str(said))), call.work.room)

    async def _invoke(self) -> ToolOutput:
        call, tool, arguments = self.prepared.call, self.prepared.tool, self.prepared.arguments
        values = tool.bind(arguments.values, tool_context(call.files, call.idempotency_key, self.signals.stopping))

        def checked() -> object:
            if self.stopwatch.seconds >= call.spec.timeout:
                raise _TooLate
            return tool.function(**values)

        async def checked_async() -> object:
            return await cast(Awaitable[object], checked())

        with call.span(arguments) as span:
            output = call.output_of(await invoke(checked_async if iscoroutinefunction(tool.function) else checked))
            span.returned(output.text)
        return output

    @retried_in_outage
    async def _record(self, ending: _Ending, *, finishes_call: bool = False) -> bool:
        """The one write that is accepted from a worker that has lost its attempt."""
        call, finished = self.prepared.call, False
        async with attempts.locked(call.mission.db, call.attempt) as (tx, attempt):
            effect = await effects.settle_if_open(
                tx, self.effect, ending.status, result=ending.result, note=ending.note, note_kind=ending.note_kind
            )
            if effect.status in ("started", "unknown"):
                self._emit(tx, "effect.settled", effect, ending)
                if ending.lacks_credentials:
                    await call.record_missing_credentials(tx, ending.note or "")
            elif ending.status != "unknown" and effect.status in ("happened", "not_happened"):
                await self._correct(tx, effect, ending)
            if effect.status == "started" and finishes_call and not attempt.closed:
                await call.add_result(tx, ending.result or "")
                finished = True
            # While the effect was `started`, its own call was waiting for this task, and not for a wake.
            is_news = effect.status == "started" or (effect.status == "unknown" and ending.status != "unknown")
            besides = call.at if effect.status == "started" else None
            waiting = await effects.awaited_by(tx, self.effect, besides) if is_news else []
        await wake_waiters(self.temporal, self.effect, waiting, were_asked=effect.status == "unknown")
        return finished

    async def _correct(self, tx: Transaction, effect: EffectRow, ending: _Ending) -> None:
        """The tool's outcome came after `reconcile` or a person had settled the effect."""
        if (ending.status == "happened") != (effect.status == "happened"):
            note = f"it was booked as {effect.status} ({effect.note}), and then its outcome came"
            ending = _Ending(ending.status, ending.result or ending.note, note)
            await effects.settle(tx, effect.id, ending.status, result=ending.result, note=note)
            self._emit(tx, "effect.conflict", effect, ending)
            log(logging.ERROR, "an effect's outcome contradicts the ledger", mission=tx.mission.id, tool=effect.tool)
        elif ending.status == "happened":
            await effects.settle(
                tx, effect.id, "happened", result=ending.result, note=ending.note, note_kind=ending.note_kind
            )
            self._emit(tx, "effect.settled", effect, ending)

    def _emit(self, tx: Transaction, type: str, effect: EffectRow, ending: _Ending) -> None:
        call = self.prepared.call
        about = call.about if type == "effect.conflict" else {"task": effect.task, "tool": effect.tool}
        result = ending.result and preview(ending.result, call.work.room)
        note = None if ending.note_kind == "unstored" else ending.note
        tx.emit(type, {"effect": effect.id, **about, "status": ending.status, "result": result, "note": note})

    async def _store(self, text: str, output: ToolOutput) -> None:
        """Give the blob store its part of the outcome, however long it is down."""
        files = self.prepared.call.files

        async def store() -> None:
            excerpt = await files.excerpt(text)
            await self._record_stored(excerpt, await files.save_returned(output.files, even_late=True))

        storing = asyncio.create_task(store())
        try:
            while not (await asyncio.wait([storing], timeout=STORING_SECONDS))[0]:
                self.signals.stalled.set()
                await self._record_still_storing()
            storing.result()
        finally:
            storing.cancel()

    @retried_in_outage
    async def _record_stored(self, excerpt: str, files: list[Artifact]) -> None:
        mission = self.prepared.call.mission
        async with mission.db.locked(mission.key) as tx:
            await effects.add_files(tx, self.effect, files)
            await effects.mark_stored(tx, self.effect, excerpt)

    @retried_in_outage
    async def _record_still_storing(self) -> None:
        mission = self.prepared.call.mission
        async with mission.db.session(mission.row) as session:
            await effects.mark_still_storing(session, self.effect)
