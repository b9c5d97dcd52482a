"""The runs that Temporal keeps of finished Missions, and deleting them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import WorkflowExecution as Listed
from temporalio.service import RPCError, RPCStatusCode

from ...domain.workflow_calls.payloads import WATCHER
from .connection import RPC_TIMEOUT, Temporal, is_open

T = TypeVar("T")

_IDS_IN_A_QUERY = 100
_AT_ONCE = 16
# The host may have given one of its own workflows the id that a Mission once had.
_OURS = ("Mission", "MissionTask", WATCHER)


@dataclass(frozen=True)
class WorkflowRun:
    workflow_id: str
    run_id: str
    open: bool


async def runs(temporal: Temporal, ids: Sequence[str], fresh: Iterable[str]) -> list[WorkflowRun]:
    """Every run of these workflows. Temporal's list lags, so `fresh` and open ones are looked up one by one."""
    found: dict[str, WorkflowRun] = {}

    def note(run: Listed | None) -> None:
        if run and run.workflow_type in _OURS:
            found[run.run_id] = WorkflowRun(run.id, run.run_id, is_open(run))

    async def look_up(id: str) -> None:
        # Only a workflow's latest run can be open.
        found.update(
            {run.run_id: WorkflowRun(id, run.run_id, False) for run in found.values() if run.workflow_id == id}
        )
        note(await temporal.describe(id))

    async with temporal.client() as client:
        for start in range(0, len(ids), _IDS_IN_A_QUERY):
            # Ids hold no quote or backslash.
            names = ", ".join(f"'{id}'" for id in ids[start : start + _IDS_IN_A_QUERY])
            async for run in client.list_workflows(f"WorkflowId IN ({names})", rpc_timeout=RPC_TIMEOUT):
                note(run)
    await _each(look_up, list({*fresh, *(run.workflow_id for run in found.values() if run.open)}))
    return list(found.values())


async def delete(temporal: Temporal, runs: Sequence[WorkflowRun]) -> None:
    """Temporal terminates a run that is open, and removes each in the background."""

    async def delete(run: WorkflowRun) -> None:
        async with temporal.client() as client:
            execution = WorkflowExecution(workflow_id=run.workflow_id, run_id=run.run_id)
            request = DeleteWorkflowExecutionRequest(namespace=client.namespace, workflow_execution=execution)
            try:
                await client.workflow_service.delete_workflow_execution(request, retry=True, timeout=RPC_TIMEOUT)
            except RPCError as error:
                if error.status is not RPCStatusCode.NOT_FOUND:
                    raise

    await _each(delete, runs)


async def _each(work: Callable[[T], Awaitable[None]], items: Sequence[T]) -> None:
    for start in range(0, len(items), _AT_ONCE):
        await asyncio.gather(*map(work, items[start : start + _AT_ONCE]))
