"""Every tool call passes here. `once` tools go on to the ledger; the others are safe to try again."""

import asyncio
import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from temporalio import activity

from ...adapters import stalls
from ...adapters.logs import log
from ...adapters.postgres import attempts, effects
from ...authoring.tools import AnyTool
from ...domain.agents.specs import ToolSpec
from ...domain.errors import (
    AuthRequired,
    CannotServe,
    CannotWait,
    Corrupted,
    InvalidInput,
    NotFound,
    Refused,
    ToolError,
    Unavailable,
)
from ...domain.missions.view import EffectStatus
from ...domain.payloads.attempt import CallKey, Done, NeedsRegularActivity
from ...domain.text import clip, storable
from ...services.stores import Stores
from ...toolkit.files.text import FilePage
from ..agents.selection import assignment
from ..effects import idempotent
from ..effects.ledger import OnceCall
from ..effects.reconcile import record_settled
from ..repositories.leases import holding
from ..runtime.checks import check_may_run, check_workflow, still_open
from ..runtime.endings import EndStep, RunAgain
from ..runtime.retry import retried_in_outage
from ..runtime.user_code import describe, invoke
from ..runtime.worker_state import WorkerState
from ..trials.calls import ToolRun, TrialCall
from ..waits.tool_waits import Interrupted, ToolWaits, check_may_start
from . import policy
from .call import Arguments, Overtaken, PendingCall
from .calling_agent import CallingAgent
from .file_changes import record_read
from .media import ToolOutput
from .running import RunningTools
from .runtime import tool_context

# A call that takes its worker down would otherwise do so for ever.
_MAX_RESTARTS = 10
# A local activity has 30 seconds for all of a quick tool's tries.
_QUICK_SECONDS = 5.0
_LONGEST_RECORD = 16_000
_MAY_HAVE_ACTED = " It may have taken effect all the same."


@dataclass(frozen=True)
class _Begun:
    """A `read` call has no `effect`. `is_repeat` says that an earlier try or call may have acted with the same key."""

    effect: int | None
    idempotency_key: str
    is_repeat: bool = False


async def call_tool(worker: WorkerState, at: CallKey, *, doubt: str = "") -> Done | NeedsRegularActivity | RunAgain:
    mission_row, attempt, row = await attempts.read_call(worker.db, at)
    mission = await worker.open_mission(mission_row, still_open(attempt).key)
    is_local = activity.info().is_local
    try:
        if is_local and worker.env.policy(mission):
            return NeedsRegularActivity()
        work = await assignment(mission, at.turn.attempt, worker.gateway, worker.assignments)
        async with holding(mission, worker.env, work) as lease:
            # Another try may have made the call while this one waited for the lease's lock.
            if lease or not row:
                async with mission.db.session(mission.row) as session:
                    row = await attempts.get_call(session, at)
            call = PendingCall(mission, worker.env, worker.stores.telemetry, at, row, work, lease, doubt)
            return await _call(worker, call)
    except CannotServe:
        # A local activity is tried again on this worker, and only a regular one can reach another.
        if is_local:
            return NeedsRegularActivity()
        raise


async def _call(worker: WorkerState, call: PendingCall) -> Done | RunAgain:
    """A ToolError goes to the model. CallFailed does not, because the model would take the call as not made."""
    mission, work = call.mission, call.work
    if call.row.status != "recorded":
        return Done()
    try:
        if call.row.tool not in work.toolset.tools:
            shown = ", ".join(work.toolset.wire_names[spec.name] for spec in work.toolset.shown(()))
            raise ToolError(f"there is no tool {clip(call.row.tool, 80)!r}. The tools are: {shown or 'none'}")
        call = await policy.apply_policy(call, tool := call.env.tool(mission, call.spec))
        await call.check_credentials()
        if trial := mission.pinned.request.trial:
            assert mission.recording
            run = partial(_run_in_trial, tool, worker.running, worker.stores)
            return await TrialCall(call, tool, trial, mission.recording, worker.stores, run).answer()
        if call.spec.effect == "once":
            return await OnceCall(call, tool, worker.running, worker.stores).run()
        return await _repeatable(call, tool, worker.running, worker.stores)
    except (ToolError, Refused) as error:
        caveat = ""
        if call.row.effect and call.spec.effect == "idempotent":
            caveat = ". An earlier try of this call may have taken effect"
        if isinstance(error, policy.Denied):
            async with mission.db.locked(mission.key) as tx:
                tx.emit("tool.ruled", call.about | {"action": "deny", "reason": error.reason, "arguments": None})
        # An executor makes an overtaken call again, unless it has to hear that an earlier try may have acted.
        overtaken = isinstance(error, Overtaken) and not caveat
        return await call.finish(storable(f"{error}{caveat}"), failed=True, overtaken=overtaken)


async def _repeatable(call: PendingCall, tool: AnyTool, running: RunningTools, stores: Stores) -> Done | RunAgain:
    spec, asked = call.spec, await policy.asked_arguments(call, tool)
    concerns_a_person = call.why_ask is not None or call.row.auth or call.row.earlier_shown
    approved = await policy.approved_arguments(call, tool, asked) if concerns_a_person else None
    arguments = approved or asked
    if call.why_ask is not None and not approved:
        if spec.effect == "idempotent" and tool.undo:
            await idempotent.ask_if_maybe_undone(call, asked)
        async with call.mission.db.reading(call.attempt.mission) as session:
            await call.check_current(session)
        raise await call.ask_approval(asked)
    await call.wait_for_write_access()
    await call.files.prepare()
    async with running.slot(tool, call.mission.row.org):
        begun = await _begin(call, spec, arguments, stores, approved=approved is not None)
        effect, waits = begun.effect, ToolWaits(call, arguments, stores)
        try:
            async with waits.stopping_the_tool():
                status, result = await _try(call, tool, arguments, begun, waits)
        except Interrupted as error:
            status, result = "unknown", ToolOutput(f"{error}.{_MAY_HAVE_ACTED if effect else ''}")
        except AuthRequired as error:
            await _commit_missing_credentials(call, effect, await call.mission.vault.hide(storable(str(error))))
            return RunAgain()
        except (asyncio.CancelledError, EndStep):
            if waits.has_stopped:
                await _commit_waiting(call)
            elif effect:
                # If the attempt goes on, the next try settles it after all.
                with suppress(Unavailable):
                    await _settle(call, effect, "unknown", "the call was broken off")
            raise
    text = result.text
    if effect:
        kept = await call.mission.vault.hide(result.for_ledger(_LONGEST_RECORD, has_undo=bool(tool.undo)))
        await retried_in_outage(_settle)(call, effect, status, kept)
    if call.row.given != call.row.arguments or arguments is not asked:
        text = await call.with_edit_noted(tool, text, arguments.json)
    files = await call.files.save_returned(result.files)
    return await call.finish(
        text,
        failed=status != "happened",
        handed=waits.handed,
        ran=not (effect or waits.depends_on_others),
        took_time=waits.took_time,
        files=files,
        pictures=result.pictures,
        original=result.original,
    )


async def _run_in_trial(
    tool: AnyTool, running: RunningTools, stores: Stores, call: PendingCall, arguments: Arguments
) -> ToolRun:
    """For the few calls that a trial lets run. None of them has an effect for the ledger."""
    await call.files.prepare()
    async with running.slot(tool, call.mission.row.org):
        if activity.info().attempt > 1:
            async with call.mission.db.locked(call.attempt.mission) as tx:
                await attempts.start_call(tx, call.at, None)
        waits = ToolWaits(call, arguments, stores)
        try:
            async with waits.stopping_the_tool():
                status, result = await _try(call, tool, arguments, _Begun(None, call.idempotency_key), waits)
        except (asyncio.CancelledError, EndStep):
            if waits.has_stopped:
                await _commit_waiting(call)
            raise
    return ToolRun(result, failed=status != "happened", handed=waits.handed)


async def _commit_waiting(call: PendingCall) -> None:
    """Running again after a wait is no restart. An effect stays `started`: an `unknown` one would lend its key."""
    async with call.mission.db.locked(call.attempt.mission) as tx:
        await attempts.update_call(tx, call.at, starts=1)


async def _commit_missing_credentials(call: PendingCall, effect: int | None, said: str) -> None:
    async with call.mission.db.locked(call.attempt.mission) as tx:
        await call.record_missing_credentials(tx, said)
        if effect and (row := await effects.get(tx, effect, lock=True)).status == "started":
            # The next try makes an intent of its own, with the same key.
            await record_settled(tx, row, "not_happened", note=clip(said, 2000))
            await attempts.update_call(tx, call.at, effect=None)


async def _begin(call: PendingCall, spec: ToolSpec, arguments: Arguments, stores: Stores, *, approved: bool) -> _Begun:
    """Check that the call may start, and commit its intent if it needs one."""
    mission = call.mission
    if spec.effect == "read" and activity.info().attempt == 1:
        async with attempts.reading(mission.db, call.attempt) as (session, attempt):
            await check_may_start(session, call, attempt)
        return _Begun(None, call.idempotency_key)
    await check_workflow(stores, mission)
    if spec.effect != "read":
        intent, is_repeat = await idempotent.begin(stores, call, arguments, approved=approved)
        return _Begun(intent.id, intent.idempotency_key, is_repeat=is_repeat)
    async with mission.db.locked(mission.key) as tx:
        await check_may_start(tx, call)
        await attempts.start_call(tx, call.at, None)
    return _Begun(None, call.idempotency_key)


async def _try(
    call: PendingCall, tool: AnyTool, arguments: Arguments, begun: _Begun, waits: ToolWaits
) -> tuple[EffectStatus, ToolOutput]:
    spec = call.spec
    if call.row.starts >= _MAX_RESTARTS:
        return "unknown", ToolOutput(
            f"the call was begun {call.row.starts} times and never came to an end, so it was given up"
        )
    timeout = min(spec.timeout, _QUICK_SECONDS) if spec.quick else spec.timeout
    fault, caveat = "", _MAY_HAVE_ACTED if spec.effect == "idempotent" else ""
    for tries in range(min(tool.retries, 2) + 1 if spec.quick else tool.retries + 1):
        if tries:
            await asyncio.sleep(min(0.1 * 2**tries, 10))
            async with call.mission.db.reading(call.attempt.mission) as session:
                await check_may_run(session, call.attempt)
        stopping = threading.Event()
        try:
            with call.span(arguments) as span:
                async with stalls.timeout(timeout) as limit:
                    waits.begin_try(limit, timeout)
                    ctx = tool_context(call.files, begun.idempotency_key, stopping, CallingAgent(call), waits.wait)
                    value = await invoke(tool.function, **tool.bind(arguments.values, ctx))
                    if isinstance(value, FilePage):
                        read = value.read.model_copy(update={"turn": call.at.turn.number})
                        await record_read(call.mission, call.attempt, value.name, read)
                    result = call.output_of(value)
                    span.returned(result.text)
                    return "happened", result
        except AuthRequired:
            if begun.effect and (tries or begun.is_repeat):
                await retried_in_outage(_settle)(call, begun.effect, "unknown", "an earlier try may have taken effect")
            raise
        except CannotWait as error:
            return "unknown", ToolOutput(f"the tool could not wait: {error}.{caveat}")
        except (ToolError, InvalidInput, NotFound, Refused, Corrupted) as error:
            # This try changed nothing, but one that broke off before it may have.
            return "unknown" if tries or begun.is_repeat else "failed", ToolOutput(storable(str(error)))
        except Exception as error:
            expired = limit.expired()  # pyright: ignore[reportPossiblyUnboundVariable]
            fault = f"it did not return within {timeout:g} seconds" if expired else describe(error)
            log(logging.INFO, "a tool failed", mission=call.mission.row.id, tool=spec.name, error=fault)
        finally:
            stopping.set()
    await waits.leave_for_a_repeat()
    return "unknown", ToolOutput(f"the tool failed on every try.{caveat} The last time: {fault}")


async def _settle(call: PendingCall, effect: int, status: EffectStatus, text: str) -> None:
    async with call.mission.db.locked(call.attempt.mission) as tx:
        row = await effects.get(tx, effect, lock=True)
        if row.status in ("started", "unknown") and row.status != status:
            await record_settled(tx, row, status, result=clip(text, _LONGEST_RECORD))
