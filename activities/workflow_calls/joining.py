"""The call's side: it has a watcher start the user's workflow, and is held until that has recorded the outcome."""

from ...adapters.postgres import attempts, effects
from ...adapters.postgres.effects import EffectRow
from ...adapters.postgres.workflow_calls import calls
from ...adapters.postgres.workflow_calls.calls import WorkflowCallRow
from ...adapters.stopwatch import Stopwatch
from ...adapters.temporal.users_workflows import nudge_watcher
from ...authoring.workflow_tools import WorkflowTool
from ...domain.errors import ToolError, Unavailable
from ...domain.missions.changes import Awaited
from ...domain.missions.request import MissionKey
from ...domain.payloads.waits import Held
from ...domain.workflow_calls.payloads import ForWorkflow, WatchedCall, users_workflow_id
from ...services.stores import Stores
from ..runtime.endings import EndStep
from ..runtime.watermarks import NOT_ANNOUNCED, announce
from ..tools.arguments_as_shown import as_recorded
from ..tools.call import PendingCall


async def result(stores: Stores, call: PendingCall, wanted: ForWorkflow) -> str:
    """For a `read` or `idempotent` call. Raises what holds the Task until the workflow has ended."""
    async with call.mission.db.session(call.mission.row) as session:
        id = (await attempts.get_call(session, call.at)).effect
        effect = await effects.find(session, id) if id else None
    row = await _ended(stores, call, effect, wanted)
    if row.status != "happened":
        raise ToolError(row.result)
    return row.result or ""


async def await_outcome(stores: Stores, call: PendingCall, tool: WorkflowTool, effect: EffectRow) -> bool:
    """For a `once` effect without an outcome. Raises what holds the Task until its workflow has ended.

    True if the ledger has the outcome by now, and False if Temporal cannot tell.
    """
    key = effect.idempotency_key
    async with call.mission.db.reading(_owner(call, effect)) as session:
        is_known = await calls.find(session, key) is not None
    if not is_known and key == call.idempotency_key and effect.status == "started":
        # The worker that committed the intent may have stopped before it told Temporal.
        if not await announce(stores, call.mission, effect.recorded, Stopwatch()):
            raise Unavailable(NOT_ANNOUNCED)
    elif not is_known and not await stores.temporal.describe(users_workflow_id(key)):
        # Nothing says that a workflow was meant. The tool may have been a function then.
        return False
    values = (await as_recorded(call.mission, tool, effect.arguments)).values
    await _ended(stores, call, effect, tool.target(values))
    async with call.mission.db.session(call.mission.row) as session:
        return not ((latest := await effects.find(session, effect.id)) and latest.is_open)


def _owner(call: PendingCall, effect: EffectRow | None) -> MissionKey:
    return MissionKey(org=call.mission.row.org, id=effect.mission) if effect else call.mission.key


async def _ended(stores: Stores, call: PendingCall, effect: EffectRow | None, wanted: ForWorkflow) -> WorkflowCallRow:
    watched = WatchedCall(mission=_owner(call, effect), key=effect.idempotency_key if effect else call.idempotency_key)
    task, number = (effect.task, effect.attempt) if effect else (call.attempt.task, call.attempt.number)
    async with call.mission.db.locked(watched.mission) as tx:
        row = await calls.find(tx, watched.key)
        if not row or (row.status == "unknown" and _may_start_again(await calls.effect_of(tx, watched.key))):
            row = await calls.begin(tx, watched.key, task, number, call.work.room)
    if row.status:
        return row
    # Temporal may have lost a workflow that is safe to repeat, so only that of a `once` call is asked for just once.
    is_made = row.started and effect is not None and effect.effect == "once"
    await nudge_watcher(stores.temporal, watched, call.mission.row.task_queue, None if is_made else wanted)
    awaited = Awaited(workflow=wanted.workflow, workflow_id=users_workflow_id(watched.key))
    raise EndStep(Held(awaits=(awaited,)))


def _may_start_again(effect: EffectRow | None) -> bool:
    """For a workflow that Temporal has lost. A `once` call has a new intent if a person said that it did nothing."""
    return not effect or effect.effect == "idempotent" or effect.status == "started"
