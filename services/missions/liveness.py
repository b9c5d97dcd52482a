"""Ending the Missions whose workflow Temporal has closed. A terminate or a time-out runs no workflow code."""

import asyncio
from datetime import timedelta

from temporalio.client import WorkflowExecutionDescription

from ...adapters.postgres import effects, journal, missions, reading
from ...adapters.postgres.database import MissionRow
from ...adapters.temporal.connection import is_open
from ...domain.base import DEFAULT_ORG
from ...domain.missions.changes import Ended
from ...domain.missions.request import AttemptKey
from ...domain.missions.scheduler import end
from ...domain.missions.state import MissionState
from ..stores import Stores
from ..workflow_calls.cancelling import cancel_unwanted

CANNOT_SERVE = "CannotServeRelease"
OTHER_NAMESPACE = "check TEMPORAL_ADDRESS or, if that Temporal is lost, run `perdure recover`"

# The SDK reserves an id just before it starts the workflow.
_START_GRACE = timedelta(seconds=60)

Description = WorkflowExecutionDescription


async def check(stores: Stores, row: MissionRow) -> Description | None:
    """The Mission's open workflow. If it has closed and the row does not know, the Mission becomes failed."""
    if row.ended_at or row.recovering or row.namespace != await stores.temporal.namespace_id():
        return None
    description = await stores.temporal.describe(row.key.workflow_id)
    if is_open(description):
        return description
    if row.chain:
        how = description.status.name.lower().replace("_", " ") if description and description.status else "deleted"
        # An attempt that waits never finds out for itself, and nobody checks a Mission that has ended. So these
        # are told first, in case this process dies once it has committed.
        await _cancel(stores, attempt_ids(row, await reading.state_of(stores.db, row), held=True))
        await close(stores, row, f"its workflow was closed in Temporal ({how})")
    elif row.now - row.created_at > _START_GRACE:
        await missions.unreserve(stores.db, row.key)
    return None


async def close(stores: Stores, row: MissionRow, why: str, ended: Ended | None = None) -> None:
    """End a Mission without its workflow."""
    async with stores.db.locked(row.key) as tx:
        if tx.mission.ended_at or (tx.mission.chain, tx.mission.recovering) != (row.chain, row.recovering):
            return
        state = await journal.load(tx, MissionState())
        await effects.abandon_intents(tx, why)
        error = f"{why}. `perdure retry {row.id}{org_flag(row)}` carries on from its finished Tasks"
        await journal.append(tx, end(state, ended or Ended(status="failed", error=error)))
    await _cancel(stores, attempt_ids(row, state))
    await cancel_unwanted(stores, row)


async def _cancel(stores: Stores, workflow_ids: list[str]) -> None:
    await asyncio.gather(*(stores.temporal.signal(id, None) for id in workflow_ids))


def attempt_ids(row: MissionRow, state: MissionState, *, held: bool | None = None) -> list[str]:
    return [
        AttemptKey(mission=row.key, task=task.node.id, number=task.attempt).workflow_id
        for task in state.having("running")
        if held is None or held == bool(task.hold)
    ]


def org_flag(row: MissionRow) -> str:
    return "" if row.org == DEFAULT_ORG else f" --org {row.org}"
