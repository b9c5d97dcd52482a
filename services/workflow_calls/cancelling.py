"""Cancelling the user's workflows for which no attempt waits any longer."""

from collections.abc import Collection, Sequence

from ...adapters.postgres import missions
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.workflow_calls import calls
from ...adapters.temporal.users_workflows import nudge_watcher
from ...domain.missions import changes as c
from ...domain.workflow_calls.payloads import users_workflow_id
from ..stores import Stores

_ATTEMPT_ENDS = (c.AttemptFailed, c.TaskStopped, c.TaskCompleted, c.TaskSkipped, c.PlanRequested)


async def after_commit(stores: Stores, row: MissionRow, changes: Sequence[c.Change]) -> None:
    """A recovery commits by another way, so it cancels nothing, and the next attempt takes the workflow over."""
    if any(isinstance(change, c.Ended) for change in changes):
        await cancel_unwanted(stores, row)
    elif tasks := [change.task for change in changes if isinstance(change, _ATTEMPT_ENDS)]:
        await cancel_unwanted(stores, row, tasks)


async def cancel_unwanted(stores: Stores, row: MissionRow, tasks: Collection[str] | None = None) -> None:
    """Those of these Tasks, or of all. The cancel is sent from here, since there may be no worker for the watcher."""
    db, release = stores.db, await missions.release_of(stores.db, row)
    if not (tools := [tool.name for tool in release.tools if tool.is_workflow] if release else []):
        return
    async with db.session(row) as session:
        unfinished = await calls.unfinished(session, tools, tasks)
    for call in unfinished:
        async with db.reading(call.mission) as session:
            is_awaited = bool(await calls.waiting(session, call.key))
        if not is_awaited:
            await stores.temporal.signal(users_workflow_id(call.key), None)
            await nudge_watcher(stores.temporal, call, row.task_queue, None)
