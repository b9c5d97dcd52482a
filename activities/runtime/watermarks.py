"""Telling Temporal how far a step got in Postgres: in its result and, before each effect, in a heartbeat."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from temporalio import activity
from temporalio.client import AsyncActivityCancelledError
from temporalio.service import RPCError

from ...adapters.postgres import effects
from ...adapters.postgres.database import LostText
from ...adapters.postgres.effects import EffectRow
from ...adapters.postgres.journal import BehindHistory
from ...adapters.postgres.restores import comparisons, gaps, progress
from ...adapters.postgres.restores.progress import StepProgress
from ...adapters.stopwatch import Stopwatch
from ...adapters.temporal import key_uses
from ...adapters.temporal.connection import RPC_TIMEOUT, is_open
from ...adapters.temporal.evidence import keep_heartbeat
from ...domain.base import JsonObject, fingerprint
from ...domain.errors import NotFound, PerdureError, Refused, Unavailable
from ...domain.payloads.attempt import AttemptClosed
from ...domain.restores.evidence import mission_of, subject_of
from ...domain.restores.watermarks import FIELD, MOST_INTENTS, KeyUse, RecordedIntent, Watermark
from ...services.restores.guard import SETTLING_SECONDS
from ...services.stores import Stores
from ..workers.heartbeats import record_details
from .endings import EndStep, RunAgain
from .mission import MissionContext
from .retry import retried_in_outage

NOT_ANNOUNCED = "Temporal could not be told of the call, so its worker did not make it"
_KEY_IN_GAP = "a restore of Postgres may have lost a call with the same key, so its worker did not make this one"
_CONVERSATION_IN_GAP = "a restore of Postgres had lost an earlier Mission of the conversation, so the call starts again"
# How a step fails when Postgres lacks a row or a journal entry that the history speaks of, or has replaced its run.
_LACKS = (NotFound, BehindHistory, AssertionError, Refused)
_REF = re.compile("[0-9a-f]{64}")


async def with_watermark(stores: Stores, step: Callable[[], Awaitable[object]]) -> object:
    """Run the current activity's step, and add its watermark to the result."""
    info = activity.info()
    if info.workflow_type not in ("Mission", "MissionTask") or not (subject := subject_of(info.workflow_id or "")):
        return await step()
    progress.current.set(seen := StepProgress(mission_of(subject), stores.guard.deployment))
    for earlier in map(Watermark.model_validate, info.heartbeat_details):
        seen.uid, seen.intents = earlier.uid, earlier.intents
        seen.lineage, seen.conversation, seen.user = earlier.lineage, earlier.conversation, earlier.user
    inherited = seen.intents
    try:
        result = await step()
    except (asyncio.CancelledError, Exception) as error:
        cancel = activity.cancellation_details()
        if seen.intents and cancel and cancel.cancel_requested:
            # The event for a cancelled activity would not hold its intents. Its workflow has stopped waiting for it.
            result = AttemptClosed()
        else:
            with suppress(PerdureError):
                if seen.intents != inherited:
                    await _keep(stores, seen)
                if isinstance(error, LostText) and not await was_replaced(stores):
                    await stores.guard.recover(error.mission)
                elif isinstance(error, _LACKS) and info.attempt > 1 and info.attempt.bit_count() == 1:
                    await stores.guard.suspect(seen.mission)
            raise
    if not (isinstance(result, BaseModel) and seen.uid):
        return result
    refs = set(_REF.findall(result.model_dump_json())) if seen.writes else ()
    seen.named = tuple(ref for ref in seen.texts if ref in refs and ref != seen.document)
    return {**to_jsonable_python(result), FIELD: _watermark(seen)}


async def was_replaced(stores: Stores) -> bool:
    """Whether a recovery has ended the current activity's workflow run. The rows that its step had read may be gone."""
    info = activity.info()
    with suppress(PerdureError):
        subject = subject_of(id := info.workflow_id or "")
        if subject and (await stores.db.mission(mission_of(subject))).recovered_until:
            latest = await stores.temporal.describe(id)
            return not (latest and is_open(latest) and latest.run_id == info.workflow_run_id)
    return False


def _watermark(seen: StepProgress) -> JsonObject:
    return Watermark.model_validate(seen, from_attributes=True).model_dump(mode="json", exclude_defaults=True)


async def _keep(stores: Stores, seen: StepProgress) -> None:
    info = activity.info()
    async with stores.temporal.client() as client:
        details = await client.data_converter.encode([_watermark(seen)])
    await keep_heartbeat(stores.temporal, info.workflow_id or "", info.workflow_run_id or "", details)


async def announce(stores: Stores, mission: MissionContext, intent: RecordedIntent, stopwatch: Stopwatch) -> bool:
    """Have Temporal store a committed intent. The effect may begin only if it has, which this says.

    `stopwatch` was started before the commit.
    """
    seen = progress.current.get()
    assert seen, "an effect is made by a step"
    seen.lineage, seen.conversation, seen.user = mission.row.lineage, mission.row.conversation, mission.row.user_id
    is_stored = await _heartbeat(stores, seen, intent)
    if is_stored and stopwatch.seconds < SETTLING_SECONDS:
        return True
    # A comparison may have come and gone since the commit, and the intent's id may be another effect's by now.
    is_lost = await _is_lost(mission, intent)
    if is_lost or not is_stored:
        seen.intents = tuple(each for each in seen.intents if each != intent)
        record_details(_watermark(seen))
    if is_lost:
        raise EndStep(RunAgain())
    return is_stored


async def announce_conversation(stores: Stores, mission: MissionContext) -> None:
    """Have Temporal record that this run makes effects in its conversation. Call it before the intent is committed.

    Raises `Unavailable` if the ledger lacked those of an earlier run, which it then has.
    """
    row, guard = mission.row, stores.guard
    # The intent's transaction would wait for this too, but within the call's time-out.
    await guard.finish_comparing()
    # A fork has a conversation of its own, and its calls are also matched within its original's.
    is_original = row.lineage == row.uid
    for conversation in [row.conversation] if is_original else await comparisons.conversations_of(mission.db, row):
        name = fingerprint([guard.deployment, "conversation", row.org, conversation])
        if not await guard.record_conversation_use(name, _use_at(row.now)):
            await guard.compare()
            raise Unavailable(_CONVERSATION_IN_GAP)


async def announce_key(stores: Stores, mission: MissionContext, intent: RecordedIntent) -> str | None:
    """Have Temporal record the use of a declared key. Gives the reason if the call must not be made."""
    row = mission.row
    owners = {"user": row.user_id, "conversation": row.conversation, "mission": row.lineage}
    whose = [stores.guard.deployment, row.org, row.app, owners.get(intent.key_scope or "")]
    name = fingerprint([*whose, intent.tool, intent.identity])
    try:
        is_recorded = await stores.guard.record_key_use(name, _use_at(intent.time))
    except PerdureError:
        return NOT_ANNOUNCED
    return None if is_recorded else _KEY_IN_GAP


def _use_at(time: datetime) -> KeyUse:
    info = activity.info()
    return KeyUse(workflow_id=info.workflow_id or "", run_id=info.workflow_run_id or "", time=time)


async def announce_undo(stores: Stores, mission: MissionContext, effect: EffectRow, stopwatch: Stopwatch) -> bool:
    """False if the undo must not be made, because Temporal knows of an earlier one that the ledger has lost.

    `effect` is the row as it was before it became `undoing`, and as it is again if this raises `Unavailable`.
    """
    intent = effect.recorded.model_copy(update={"undo": True, "time": effect.now})
    if await announce(stores, mission, intent, stopwatch):
        with suppress(PerdureError):
            return effect.effect != "once" or await _record_undo(stores, effect, intent)
    async with mission.db.locked(mission.key) as tx:
        if (await effects.get(tx, effect.id, lock=True)).status == "undoing":
            await effects.settle(tx, effect.id, effect.status, note=effect.note, note_kind=effect.note_kind)
    raise Unavailable(NOT_ANNOUNCED)


async def _record_undo(stores: Stores, effect: EffectRow, intent: RecordedIntent) -> bool:
    """An ended Mission is compared only if Temporal's list has it, so its undo is recorded like the use of a key."""
    name = fingerprint([stores.guard.deployment, "undo", effect.idempotency_key])
    # An undo changes its effect's row after the time that is recorded for it.
    if any(use.time > (effect.settled_at or effect.time) for use in await key_uses.latest(stores.temporal, name)):
        return False
    await key_uses.record(stores.temporal, name, _use_at(intent.time))
    return True


async def _heartbeat(stores: Stores, seen: StepProgress, intent: RecordedIntent) -> bool:
    """The worker's own heartbeats are sent in the background, so this one goes through the client."""
    async with seen.announcing:
        with suppress(PerdureError):
            if len(seen.intents) >= MOST_INTENTS:
                await _keep(stores, seen)
                seen.intents = ()
            seen.intents += (intent,)
            record_details(details := _watermark(seen))
            async with stores.temporal.client() as client:
                with suppress(RPCError, AsyncActivityCancelledError):
                    handle = client.get_async_activity_handle(task_token=activity.info().task_token)
                    await handle.heartbeat(details, rpc_timeout=RPC_TIMEOUT)
                    return True
    return False


@retried_in_outage
async def _is_lost(mission: MissionContext, intent: RecordedIntent) -> bool:
    async with mission.db.reading(mission.key) as session:
        return bool(await gaps.lost_intents(session, [intent]))
