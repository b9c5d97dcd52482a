"""The watcher's one step: look at the user's workflow, and record how it has ended."""

from ...adapters.postgres import missions
from ...adapters.postgres.workflow_calls import calls
from ...adapters.temporal import users_workflows
from ...adapters.temporal.connection import Temporal, is_open
from ...domain.effects.wording import UNVOUCHED
from ...domain.llm.fitting import LONGEST_RESULT
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import Nudge, Report
from ...domain.workflow_calls.endings import CallEnding, ending_if_absent, ending_of
from ...domain.workflow_calls.payloads import Sighting, WatcherLook, users_workflow_id
from ..effects.reconcile import record_settled
from ..runtime.worker_state import WorkerState
from ..tools.files import TaskFiles
from ..tools.media import result_of


async def look(worker: WorkerState, watcher: WatcherLook) -> Sighting:
    call = watcher.call
    db, temporal, id = worker.db, worker.stores.temporal, users_workflow_id(call.key)
    if not await missions.find(db, call.mission):
        return Sighting(next="end")
    described = await temporal.describe(id)
    async with db.locked(call.mission, for_effect=True) as tx:
        # With no worker to look, a workflow may have run, ended and passed Temporal's retention.
        if described or watcher.has_started:
            await calls.mark_started(tx, call.key)
        row, effect = await calls.find(tx, call.key), await calls.effect_of(tx, call.key)
        waiting = await calls.waiting(tx, call.key)
    if is_open(described):
        if not waiting:
            await temporal.signal(id, None)
        return Sighting(next="wait")
    if not (maker := row or (effect if described else None)):
        return Sighting(next="end")
    mission = await worker.open_mission(tx.mission)
    if described:
        closed = await users_workflows.outcome(temporal, described)
        text = result_of(closed.value, "workflow", mission.vault.secrets.hide, for_model=False).text
        ending = ending_of(id, closed.end, text)
    elif row and row.status:
        ending = CallEnding(row.status, row.result or "")
    else:
        was_started, is_once = bool(row and row.started), bool(effect and effect.effect == "once")
        ending = ending_if_absent(id, was_started=was_started, is_once=is_once, is_awaited=bool(waiting))
    if not ending:
        if not watcher.can_start:
            # The call runs again, and says what to start.
            await _wake(temporal, waiting)
        return Sighting(next="start")
    attempt = AttemptKey(mission=call.mission, task=maker.task, number=maker.attempt)
    files = TaskFiles(mission, worker.env, attempt, row.room if row else LONGEST_RESULT)
    await _wake(temporal, await _record(files, call.key, ending, has_effect=effect is not None))
    return Sighting(next="end")


async def _wake(temporal: Temporal, attempts: list[AttemptKey]) -> None:
    for each in attempts:
        report = Report(task=each.task, attempt=each.number, news=Nudge())
        await temporal.signal(each.mission.workflow_id, "report", report)


async def _record(files: TaskFiles, key: str, ending: CallEnding, *, has_effect: bool) -> list[AttemptKey]:
    """Gives the attempts that wait for it."""
    mission = files.mission
    text = await mission.vault.hide(ending.text)
    excerpt = await files.excerpt(text) if has_effect else text
    async with mission.db.locked(mission.key, for_effect=True) as tx:
        await calls.end(tx, key, ending.status, text)
        effect = await calls.effect_of(tx, key, lock=True)
        if effect and effect.is_open and effect.status != ending.status:
            if ending.status in ("unknown", "not_happened"):
                await record_settled(tx, effect, ending.status, note=excerpt)
            elif ending.unvouched:
                await record_settled(tx, effect, "failed", result=excerpt, note=UNVOUCHED, note_kind="unvouched")
            else:
                await record_settled(tx, effect, ending.status, result=excerpt)
        return await calls.waiting(tx, key)
