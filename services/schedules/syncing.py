"""Keeping Temporal's Schedules in line with the rows. Each function can be called again after it was cut short."""

from ...adapters.postgres.schedules import rows
from ...adapters.postgres.schedules.rows import ScheduleRow
from ...adapters.temporal import schedules
from ..stores import Stores


async def ensure(stores: Stores, row: ScheduleRow) -> None:
    """Give the row a Schedule in this namespace, unless it has one."""
    if not await schedules.describe(stores.temporal, row):
        await schedules.put(stores.temporal, row)
    if row.namespace != (namespace := await stores.temporal.namespace_id()):
        await rows.set_namespace(stores.db, row, namespace)


async def remove(stores: Stores, org: str, id: str) -> bool:
    """False if neither store had it. The row goes last, so that a schedule is listed for as long as it may fire."""
    was_in_temporal = await schedules.delete(stores.temporal, org, id)
    return await rows.delete(stores.db, org, id) or was_in_temporal
