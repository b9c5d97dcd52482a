"""Finding Missions that were started directly through Temporal, and that no worker has admitted yet."""

from contextlib import suppress

from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError

from ...adapters.postgres import missions
from ...adapters.postgres.database import MissionRow
from ...adapters.temporal.connection import RPC_TIMEOUT, is_open
from ...domain.base import storable_json
from ...domain.errors import InvalidInput, NotFound, PerdureError, Refused, Unavailable
from ...domain.missions.request import MissionKey, key_of, read_order
from ...domain.schedules.firing import read_firing, split_mission_id
from ...domain.text import headline
from ..stores import Stores
from . import start

_FIRST_EVENTS = 50
_UNSEEN = "WorkflowType = 'Mission' AND ExecutionStatus = 'Running' AND PerdureOrg IS NULL"
_UNSEEN_LISTED = 100


async def find(stores: Stores, key: MissionKey) -> MissionRow:
    """The Mission's row. One that so far only Temporal knows gets the row that admission would give it."""
    if row := await missions.find(stores.db, key):
        return row
    with suppress(Unavailable):
        try:
            await _reserve(stores, key)
        except (InvalidInput, Refused) as error:
            raise NotFound(f"the workflow {key.workflow_id!r} is not a Mission of its own: {error}") from None
    return await stores.db.mission(key)


async def _reserve(stores: Stores, key: MissionKey) -> None:
    description = await stores.temporal.describe(key.workflow_id)
    if not description or description.workflow_type != "Mission":
        return
    async with stores.temporal.client() as client:
        handle = client.get_workflow_handle(key.workflow_id, run_id=description.run_id)
        if description.status is WorkflowExecutionStatus.FAILED and description.history_length < _FIRST_EVENTS:
            try:
                await handle.result(follow_runs=False, rpc_timeout=RPC_TIMEOUT)
            except WorkflowFailureError as error:
                raise Refused(headline(str(error.cause), 600)) from None
        if description.status is WorkflowExecutionStatus.COMPLETED and split_mission_id(key.id):
            match await handle.result(follow_runs=False, rpc_timeout=RPC_TIMEOUT):
                case {"skipped": str(reason)}:
                    raise Refused(f"it is a schedule's firing that was skipped: {headline(reason, 600)}")
                case _:
                    pass
        if not is_open(description) or description.history_length > _FIRST_EVENTS:
            return
        events = (await handle.fetch_history(rpc_timeout=RPC_TIMEOUT)).events
        started = events[0].workflow_execution_started_event_attributes
        inputs = await client.data_converter.decode(started.input.payloads)
    # One that was admitted and has no row here belongs to another database.
    if len(inputs) == 1 and not any(event.HasField("activity_task_completed_event_attributes") for event in events):
        if read_firing(key.id, storable_json(inputs[0])):
            raise Refused("it is a schedule's firing, which a worker has yet to start or skip")
        request = read_order(key, storable_json(inputs[0]), description.task_queue)
        await start.reserve(stores, key, request, description.task_queue)
        await missions.bind(stores.db, key, started.first_execution_run_id)


async def notice(stores: Stores, org: str) -> None:
    """Give rows to the org's unadmitted Missions. Only the search attributes can tell which those are."""
    with suppress(Unavailable):
        if not await stores.temporal.has_search_attributes():
            return
        async with stores.temporal.client() as client:
            ids = [
                each.id async for each in client.list_workflows(_UNSEEN, limit=_UNSEEN_LISTED, rpc_timeout=RPC_TIMEOUT)
            ]
        for id in ids:
            with suppress(PerdureError):
                if (key := key_of(id)).org == org:
                    await find(stores, key)
