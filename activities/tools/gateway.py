"""Every tool call passes here. `once` tools go on to the ledger; the others are safe to try again."""

import asyncio
import logging
import threading
from contextlib import suppress

from temporalio import activity

from ...adapters.logs import log
from ...adapters.postgres import attempts, effects, interactions
from ...adapters.postgres.attempts import CallRow
from ...adapters.postgres.effects import Intent
from ...authoring.tools import AnyTool
from ...domain.agents.specs import ToolSpec
from ...domain.errors import (
    AuthRequired,
    CannotServe,
    Corrupted,
    InvalidInput,
    NotFound,
    Refused,
    ToolError,
    Unavailable,
)
from ...domain.interactions.answers import Question, interaction_id
from ...domain.missions.plan import Node
from ...domain.missions.view import EffectStatus
from ...domain.payloads.attempt import CallKey, Done, NeedsRegularActivity, StepResult
from ...domain.text import clip, storable
from ...toolkit.asking import ask_user, request_revision
from ...toolkit.teamwork import delegate, hand_over
from ..agents import delegation
from ..agents.assignment import assignment
from ..agents.outcomes import end_attempt, fail_attempt
from ..effects.ledger import OnceCall
from ..effects.reconcile import record_settled
from ..repositories.leases import holding
from ..runtime.context import Assignment, CallFailed, Halt, MissionContext, WorkerState, check_may_run
from ..runtime.retry import persist
from ..runtime.user_code import describe, invoke
from . import policy
from .call import Arguments, CallingAgent, Overtaken, PendingCall
from .files import context
from .media import ToolOutput

# A call that takes its worker down would otherwise do so for ever.
_MAX_RESTARTS = 10
# A local activity has 30 seconds for all of a quick tool's tries.
_QUICK_SECONDS = 5.0
_LONGEST_RECORD = 16_000


async def call_tool(rt: WorkerState, at: CallKey) -> StepResult:
    mission, attempt, row = await attempts.read_call(rt.db, at)
    scope = await rt.entered(mission, attempt)
    is_local = activity.info().is_local
    try:
        if is_local and scope.policy:
            return NeedsRegularActivity()
        work = await assignment(scope, at.turn.attempt)
        async with holding(scope, work):
            while not (done := await _call(scope, work, at, row)):
                row = None
        return done
    except CallFailed as failure:
        # Not an error for the model, which would take the call as not made.
        return await fail_attempt(scope, at.turn.attempt, str(failure))
    except CannotServe:
        # A local activity is tried again on this worker, and only a regular one can reach another.
        if is_local:
            return NeedsRegularActivity()
        raise


async def _call(scope: MissionContext, work: Assignment, at: CallKey, row: CallRow | None) -> Done | None:
    """None if the call turned out to lack credentials, which its row now says."""
    if not (row and scope.is_fresh(at.turn.attempt)):
        async with scope.db.session(scope.mission) as session:
            row = await attempts.get_call(session, at)
    call = PendingCall(scope, at, row, work)
    if call.row.status != "recorded":
        return Done()
    try:
        if call.row.tool not in work.toolset.tools:
            shown = ", ".join(work.toolset.wire_names[spec.name] for spec in work.toolset.shown(()))
            raise ToolError(f"there is no tool {clip(call.row.tool, 80)!r}. The tools are: {shown or 'none'}")
        if call.row.child:
            return await delegation.wait(call, Node.model_validate(call.row.child))
        call = await policy.apply_policy(call, tool := scope.tool(call.spec))
        await call.check_credentials()
        return await (OnceCall(call, tool, call.spec).run() if call.spec.effect == "once" else _repeatable(call, tool))
    except (ToolError, Refused) as error:
        doubt = ""
        if call.row.effect and call.spec.effect == "idempotent":
            doubt = ". An earlier try of this call may have taken effect"
        if isinstance(error, policy.Denied):
            async with scope.db.locked(at.turn.attempt.mission) as tx:
                tx.emit("tool.ruled", call.about | {"action": "deny", "reason": error.reason, "arguments": None})
        # An executor makes an overtaken call again, unless it has to hear that an earlier try may have acted.
        overtaken = isinstance(error, Overtaken) and not doubt
        return await call.finish(storable(f"{error}{doubt}"), failed=True, overtaken=overtaken)


async def _ask(call: PendingCall, question: str) -> Done:
    scope, id = call.scope, interaction_id("question", *call.position)
    if found := await interactions.committed_answer(scope.db, scope.mission, id):
        return await call.finish(found[0].text)
    async with scope.db.reading(scope.mission.key) as session:
        if not await interactions.find(session, id):
            await call.check_current(session)
    raise await call.hold("question", id, Question(prompt=question), question)


async def _repeatable(call: PendingCall, tool: AnyTool) -> Done | None:
    spec, asked = call.spec, await call.validate(tool, call.row.given)
    approved = await policy.cleared(call, tool, asked) if call.why_ask is not None or call.row.auth else None
    arguments = approved or asked
    if call.why_ask is not None and not approved:
        async with call.scope.db.reading(call.attempt.mission) as session:
            await call.check_current(session)
        raise await call.ask_approval(asked)
    if tool is ask_user:
        return await _ask(call, ask_user(**await call.scope.vault.hide(arguments.values)))
    if tool is delegate or tool is hand_over:
        return await delegation.begin(call, *tool(**arguments.values), handed=tool is hand_over)
    if tool is request_revision:
        async with call.scope.db.reading(call.attempt.mission) as session:
            await call.check_current(session)
        reason = f"the agent asked for a new plan: {request_revision(**arguments.values)}"
        raise Halt(await end_attempt(call.scope, call.attempt, "stuck", reason))
    await call.take_turn_to_write()
    await call.files.prepare()
    async with call.slot(tool):
        effect = await _begin(call, spec, arguments)
        try:
            status, result = await _try(call, tool, arguments, effect)
        except AuthRequired as error:
            return await _lacked_credentials(call, effect, await call.scope.vault.hide(storable(str(error))))
        except (asyncio.CancelledError, Halt):
            # If the attempt goes on, the next try settles it after all.
            if effect:
                with suppress(Unavailable):
                    await _settle(call, effect, "unknown", "the call was broken off")
            raise
    text = result.text
    if effect:
        kept = await call.scope.vault.hide(result.for_ledger(_LONGEST_RECORD, has_undo=bool(tool.undo)))
        await persist(lambda: _settle(call, effect, status, kept))
    if call.row.given != call.row.arguments or arguments is not asked:
        text = await call.with_edit_noted(tool, text, arguments.json)
    files = await call.files.save_returned(result.files)
    return await call.finish(
        text,
        failed=status != "happened",
        ran=not effect,
        files=files,
        pictures=result.pictures,
        original=result.original,
    )


async def _lacked_credentials(call: PendingCall, effect: int | None, said: str) -> None:
    async with call.scope.db.locked(call.attempt.mission) as tx:
        await call.lacks_credentials(tx, said)
        if effect and (row := await effects.get(tx, effect, lock=True)).status == "started":
            # The next try makes an intent of its own, with the same key.
            await record_settled(tx, row, "not_happened", note=clip(said, 2000))
            await attempts.update_call(tx, call.at, effect=None)


async def _begin(call: PendingCall, spec: ToolSpec, arguments: Arguments) -> int | None:
    scope, row = call.scope, call.row
    if spec.effect == "read" and activity.info().attempt == 1:
        if not scope.is_fresh(call.attempt):
            async with attempts.reading(scope.db, call.attempt) as (session, attempt):
                await call.check_current(session, attempt)
        return None
    await scope.check_workflow()
    async with scope.db.locked(scope.mission.key) as tx:
        row = await attempts.get_call(tx, call.at)
        # A change that has begun is carried through, whatever guidance has come since.
        await (check_may_run(tx, call.attempt) if row.effect else call.check_current(tx))
        effect = row.effect
        if spec.effect == "idempotent" and not effect:
            key = call.idempotency_key
            intent = Intent(
                tool=spec.name,
                effect=spec.effect,
                arguments=arguments.json,
                identity=key,
                idempotency_key=key,
                timeout=spec.timeout,
            )
            effect = await effects.begin(tx, call.attempt, intent)
            tx.emit("effect.started", call.about | {"effect": effect, "arguments": arguments.json})
        await attempts.start_call(tx, call.at, effect)
    return effect


async def _try(
    call: PendingCall, tool: AnyTool, arguments: Arguments, effect: int | None
) -> tuple[EffectStatus, ToolOutput]:
    spec = call.spec
    if call.row.starts >= _MAX_RESTARTS:
        return "unknown", ToolOutput(
            f"the call was begun {call.row.starts} times and never came to an end, so it was given up"
        )
    timeout = min(spec.timeout, _QUICK_SECONDS) if spec.quick else spec.timeout
    fault = ""
    for tries in range(min(tool.retries, 2) + 1 if spec.quick else tool.retries + 1):
        if tries:
            await asyncio.sleep(min(0.1 * 2**tries, 10))
            async with call.scope.db.reading(call.attempt.mission) as session:
                await check_may_run(session, call.attempt)
        stopping = threading.Event()
        try:
            with call.span(arguments) as span:
                async with asyncio.timeout(timeout) as limit:
                    ctx = context(call.files, call.idempotency_key, stopping, CallingAgent(call))
                    value = await invoke(tool.function, **tool.bind(arguments.values, ctx))
                    result = call.output_of(value)
                    span.returned(result.text)
                    return "happened", result
        except AuthRequired:
            if effect and (tries or call.row.effect):
                await persist(lambda: _settle(call, effect, "unknown", "an earlier try may have taken effect"))
            raise
        except (ToolError, InvalidInput, NotFound, Refused, Corrupted) as error:
            # This try changed nothing, but one that broke off before it may have.
            return "unknown" if tries or call.row.effect else "failed", ToolOutput(storable(str(error)))
        except Exception as error:
            expired = limit.expired()  # pyright: ignore[reportPossiblyUnboundVariable]
            fault = f"it did not return within {timeout:g} seconds" if expired else describe(error)
            log(logging.INFO, "a tool failed", mission=call.scope.mission.id, tool=spec.name, error=fault)
        finally:
            stopping.set()
    doubt = " It may have taken effect all the same." if spec.effect == "idempotent" else ""
    return "unknown", ToolOutput(f"the tool failed on every try.{doubt} The last time: {fault}")


async def _settle(call: PendingCall, effect: int, status: EffectStatus, text: str) -> None:
    async with call.scope.db.locked(call.attempt.mission) as tx:
        row = await effects.get(tx, effect, lock=True)
        if row.status in ("started", "unknown") and row.status != status:
            await record_settled(tx, row, status, result=clip(text, _LONGEST_RECORD))
