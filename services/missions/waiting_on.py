"""Working out what a live Mission waits on, from its state, its workers and its workflows in Temporal."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from temporalio.api.enums.v1 import PendingActivityState, PendingWorkflowTaskState, WorkflowTaskFailedCause
from temporalio.api.failure.v1 import Failure

from ...adapters.postgres import effects, reading, workers
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.platform import queue
from ...adapters.temporal.connection import is_open
from ...adapters.temporal.encryption import CannotDecrypt, lacked_key
from ...domain.errors import Unavailable
from ...domain.missions.state import MissionState
from ...domain.missions.view import WaitingOn, own_reason
from ...domain.text import clip
from ...domain.workers.silence import WORKER_LOST
from ..stores import Stores
from .liveness import CANNOT_SERVE, OTHER_NAMESPACE, Description, attempt_ids, check, org_flag
from .reconnecting import reconnecting_worker

_ATTEMPTS_INSPECTED = 25
# A try that has lasted this long has probably got past what stopped the one before.
_HEALTHY_TRY = timedelta(seconds=3)
_LONG_QUEUED = timedelta(seconds=2)


def _is_quiet(description: Description) -> bool:
    """Temporal holds nothing for this workflow that a worker has yet to deal with."""
    raw = description.raw_description
    return not raw.HasField("pending_workflow_task") and not raw.pending_activities


async def has_worker(stores: Stores, row: MissionRow) -> bool:
    return any(row.task_queue in worker.task_queues for worker in await workers.alive(stores.db, row.namespace))


def no_worker(row: MissionRow) -> str:
    app = " --app MODULE:NAME" if row.app else ""
    has_unnamed_app = not app and "+" in row.task_queue
    flags = ", with the --app, --mcp and --skills that it was started with" if has_unnamed_app else ""
    if row.ended_at:
        return f"no worker serves the task queue {row.task_queue}: start one with `perdure worker{app}`{flags}"
    return (
        f"no worker serves the task queue {row.task_queue}: "
        f"start one with `perdure run --id {row.id}{org_flag(row)}{app}` or `perdure worker{app}`{flags}"
    )


async def _reason(
    stores: Stores, row: MissionRow, state: MissionState, description: Description | None
) -> WaitingOn | None:
    if row.ended_at:
        return await _undo_trouble(stores, row) if state.undoing else None
    own = own_reason(state)
    if own and own.reason == "workflow":
        own = await _with_workflows_trouble(stores, own)
    if description is None:
        if row.namespace == await stores.temporal.namespace_id():
            return own
        return WaitingOn(reason="temporal", detail=f"it runs in another Temporal namespace: {OTHER_NAMESPACE}")
    trouble = await _trouble(stores, description)
    if own and _is_quiet(description) and not trouble:
        return own
    if not await has_worker(stores, row):
        if reconnecting := await reconnecting_worker(stores, row):
            return reconnecting
        return WaitingOn(reason="no_worker", since=await _last_progress(stores, row), detail=no_worker(row))
    ids = attempt_ids(row, state, held=False)[:_ATTEMPTS_INSPECTED]
    children = [child for child in await asyncio.gather(*map(stores.temporal.describe, ids)) if child]
    for child in children:
        trouble = trouble or await _trouble(stores, child)
    return trouble or own or await _queued(stores, row, [description, *children]) or await _deadline(stores, row, state)


async def _with_workflows_trouble(stores: Stores, own: WaitingOn) -> WaitingOn:
    """Temporal reports no error for a user's workflow that has no worker, or whose code fails. It only waits."""
    description = await stores.temporal.describe(own.name or "")
    if not (description and description.raw_description.HasField("pending_workflow_task")):
        return own
    task = description.raw_description.pending_workflow_task
    is_untaken = task.state == PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_SCHEDULED
    if task.attempt > 1:
        trouble = "Its worker has failed to run it: its history in Temporal gives the cause"
    elif is_untaken and datetime.now(UTC) - task.scheduled_time.ToDatetime(UTC) > _LONG_QUEUED:
        trouble = f"No worker has taken it from the task queue {description.task_queue}: check that yours is running"
    else:
        return own
    return own.model_copy(update={"detail": f"{own.detail}. {trouble}"})


async def _queued(stores: Stores, row: MissionRow, workflows: list[Description]) -> WaitingOn | None:
    """A new Mission may be in Perdure's queue, and the steps of any Mission in Temporal's."""
    if row.queued_at:
        async with stores.db.session(row) as session:
            ahead = await queue.ahead(session)
        place = f"beyond number {ahead:,}" if ahead == queue.MOST_COUNTED else f"number {ahead + 1:,}"
        detail = f"the workers are busy, and it is {place} in its org's queue"
        return WaitingOn(reason="queued", since=row.queued_at, detail=detail)
    steps = [step for workflow in workflows for step in workflow.raw_description.pending_activities]
    if steps and all(step.state == PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED for step in steps):
        since = min(step.scheduled_time.ToDatetime(UTC) for step in steps)
        if datetime.now(UTC) - since > _LONG_QUEUED:
            return WaitingOn(reason="queued", since=since, detail="its next step waits for a worker with a free slot")
    return None


async def _undo_trouble(stores: Stores, row: MissionRow) -> WaitingOn | None:
    """Why the undo of an ended Mission is not moving."""
    description = await stores.temporal.describe(row.key.workflow_id)
    if not (description and is_open(description)):
        return WaitingOn(reason="temporal", detail="the workflow of its undo was closed: cancel it with undo again")
    if not await has_worker(stores, row):
        return WaitingOn(reason="no_worker", since=await _last_progress(stores, row), detail=no_worker(row))
    return await _trouble(stores, description)


async def _deadline(stores: Stores, row: MissionRow, state: MissionState) -> WaitingOn | None:
    async with stores.db.session(row) as session:
        awaited = await effects.awaited_deadlines(session)
    working = [task.node.id for task in state.having("running") if not task.hold]
    if not working or not all(id in awaited for id in working):
        return None
    effect = min((awaited[id] for id in working), key=lambda effect: effect.deadline)
    detail = (
        f"a call of {effect.tool} may still take effect until {effect.deadline:%H:%M:%S} UTC, so it is not run again"
    )
    return WaitingOn(reason="effect", since=effect.time, detail=f"{detail} before then")


async def _last_progress(stores: Stores, row: MissionRow) -> datetime:
    async with stores.db.session(row) as session:
        return await reading.event_time(session, row.sequence) or row.created_at


async def _message(stores: Stores, failure: Failure) -> str:
    """What a failure says. A codec may have put that away in a payload."""
    if lacked := lacked_key(failure):
        return f"a worker cannot read it: {clip(lacked.message, 1000)}"
    if not failure.HasField("encoded_attributes"):
        return clip(failure.message, 1000)
    async with stores.temporal.client() as client:
        try:
            error = await client.data_converter.decode_failure(failure)
        except CannotDecrypt as refusal:
            return f"this client cannot read the cause: {refusal}"
    return clip(getattr(error, "message", str(error)), 1000)


async def _retrying(stores: Stores, failure: Failure, since: datetime) -> WaitingOn:
    reason = "release" if failure.application_failure_info.type == CANNOT_SERVE else "retry"
    silent = "its worker stopped answering, so the step goes to the next one"
    detail = silent if failure.HasField("timeout_failure_info") else await _message(stores, failure)
    return WaitingOn(reason=reason, since=since, detail=detail)


async def _trouble(stores: Stores, description: Description) -> WaitingOn | None:
    raw = description.raw_description
    for activity in raw.pending_activities:
        started = activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED
        lasting = datetime.now(UTC) - activity.last_started_time.ToDatetime(UTC) > _HEALTHY_TRY
        failure = activity.last_failure
        was_lost = failure.HasField("timeout_failure_info") or failure.application_failure_info.type == WORKER_LOST
        recovered = started and (lasting or was_lost)
        if activity.HasField("last_failure") and not recovered:
            return await _retrying(stores, activity.last_failure, activity.last_attempt_complete_time.ToDatetime(UTC))
    # Failing workflow code and failing local activities show only in the history.
    suspended = raw.pending_workflow_task.attempt > 1
    for event in await stores.temporal.latest_events(description):
        time = event.event_time.ToDatetime(UTC)
        failed = event.workflow_task_failed_event_attributes
        # A reset is recorded as a failed task too, with its reason as the message.
        is_reset = failed.cause == WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW
        if suspended and not is_reset and (failure := failed.failure).message:
            until = ", because" if lacked_key(failure) else " until its code is fixed:"
            detail = f"workflow {description.id} is suspended{until} {await _message(stores, failure)}"
            return WaitingOn(reason="workflow_error", since=time, detail=detail)
        suspended &= not event.HasField("workflow_task_completed_event_attributes")
        if event.HasField("marker_recorded_event_attributes"):
            marker = event.marker_recorded_event_attributes
            return await _retrying(stores, marker.failure, time) if marker.HasField("failure") else None
    return None


@dataclass(frozen=True)
class CheckedMission:
    """A Mission's row and state, checked against Temporal. `quiet` means that nothing is on its way to it."""

    row: MissionRow
    state: MissionState
    waiting_on: WaitingOn | None
    quiet: bool


async def observe(stores: Stores, row: MissionRow) -> CheckedMission:
    db = stores.db
    try:
        description = await check(stores, row)
        row = await db.mission(row.key)
        state = await reading.state_of(db, row)
        reason = await _reason(stores, row, state, description)
    except Unavailable as error:
        # What Postgres knows is still worth showing. If it is Postgres that is down, this raises again.
        state = await reading.state_of(db, row)
        return CheckedMission(row, state, WaitingOn(reason="temporal", detail=str(error)), quiet=False)
    return CheckedMission(row, state, reason, quiet=description is not None and _is_quiet(description))
