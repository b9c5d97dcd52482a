"""The Temporal Schedule that fires one of Perdure's. It holds ids and times, and nothing of the request."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import Literal, TypeVar
from zoneinfo import ZoneInfo

from temporalio import client as sdk
from temporalio.api.common.v1 import Payload
from temporalio.common import Priority
from temporalio.service import RPCError, RPCStatusCode

from ...domain.base import to_json
from ...domain.errors import InvalidInput
from ...domain.missions.request import MissionKey
from ...domain.platform.load import fairness_key
from ...domain.schedules.cron import read_cron
from ...domain.schedules.daylight_saving import make_up_times
from ...domain.schedules.firing import firing_input
from ...domain.schedules.timing import CATCH_UP, Overlap
from ...domain.text import clip
from ...domain.workers.silence import WORKFLOW_TASK_TIMEOUT
from ..postgres.schedules.rows import ScheduleRow
from .connection import RPC_TIMEOUT, Temporal

T = TypeVar("T")

_POLICIES: dict[Overlap, sdk.ScheduleOverlapPolicy] = {
    "skip": sdk.ScheduleOverlapPolicy.SKIP,
    "queue": sdk.ScheduleOverlapPolicy.BUFFER_ONE,
    "allow": sdk.ScheduleOverlapPolicy.ALLOW_ALL,
}


@dataclass(frozen=True)
class ScheduleTimes:
    paused: bool
    next: Sequence[datetime]
    skipped: int


def schedule_id(org: str, id: str) -> str:
    return f"perdure/{org}/{id}"


async def _if_found(
    temporal: Temporal, org: str, id: str, ask: Callable[[sdk.ScheduleHandle], Awaitable[T]]
) -> T | Literal[False]:
    """False if Temporal has no such Schedule."""
    async with temporal.client() as client:
        try:
            return await ask(client.get_schedule_handle(schedule_id(org, id)))
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                return False
            raise


async def describe(temporal: Temporal, row: ScheduleRow) -> ScheduleTimes | None:
    """None if Temporal has no Schedule for this row."""
    found = await _if_found(temporal, row.org, row.id, lambda handle: handle.describe(rpc_timeout=RPC_TIMEOUT))
    if not found or [*found.raw_description.schedule.action.start_workflow.input.payloads] != [_input(row)]:
        return None
    skipped = found.info.num_actions_skipped_overlap + found.info.num_actions_missed_catchup_window
    return ScheduleTimes(found.schedule.state.paused, found.info.next_action_times, skipped)


async def put(temporal: Temporal, row: ScheduleRow) -> None:
    """Make the row's Schedule, in place of any that an earlier row with its id has left behind."""
    wanted = _schedule(row)
    async with temporal.client() as client:
        handle = client.get_schedule_handle(schedule_id(row.org, row.id))
        try:
            with suppress(sdk.ScheduleAlreadyRunningError):
                await client.create_schedule(handle.id, wanted, rpc_timeout=RPC_TIMEOUT)
                return
        except RPCError as error:
            if error.status is RPCStatusCode.INVALID_ARGUMENT:
                cause = clip(error.message, 200)
                raise InvalidInput(f"Temporal refused the schedule ({cause}): check its times and zone") from None
            if error.status is not RPCStatusCode.ALREADY_EXISTS:
                raise
        await handle.update(lambda _: sdk.ScheduleUpdate(wanted), rpc_timeout=RPC_TIMEOUT)


async def set_paused(temporal: Temporal, row: ScheduleRow) -> None:
    if row.paused:
        change = partial(sdk.ScheduleHandle.pause, note="Paused through Perdure", rpc_timeout=RPC_TIMEOUT)
    else:
        change = partial(sdk.ScheduleHandle.unpause, note="Resumed through Perdure", rpc_timeout=RPC_TIMEOUT)
    await _if_found(temporal, row.org, row.id, change)


async def delete(temporal: Temporal, org: str, id: str) -> bool:
    """False if there was none."""
    return await _if_found(temporal, org, id, lambda handle: handle.delete(rpc_timeout=RPC_TIMEOUT)) is not False


def _input(row: ScheduleRow) -> Payload:
    """Not encrypted: it holds only a random id, and a Schedule outlives the key with which it was made."""
    return Payload(metadata={"encoding": b"json/plain"}, data=to_json(firing_input(row.uid)).encode())


def _schedule(row: ScheduleRow) -> sdk.Schedule:
    action = sdk.ScheduleActionStartWorkflow(
        "Mission",
        _input(row),
        id=MissionKey(org=row.org, id=row.id).workflow_id,
        task_queue=row.task_queue,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        priority=Priority(fairness_key=fairness_key(row.org)),
    )
    policy = sdk.SchedulePolicy(overlap=_POLICIES[row.overlap], catchup_window=CATCH_UP)
    return sdk.Schedule(action, _spec(row), policy, sdk.ScheduleState(paused=row.paused))


def _spec(row: ScheduleRow) -> sdk.ScheduleSpec:
    if row.every:
        # Temporal counts intervals from 1970, so a week would otherwise begin on Thursday at midnight.
        offset = timedelta(seconds=int(row.created_at.timestamp()) % int(row.every.total_seconds()))
        first = row.created_at.replace(microsecond=0) + row.every
        return sdk.ScheduleSpec(intervals=[sdk.ScheduleIntervalSpec(row.every, offset)], start_at=first)
    line = read_cron(row.cron)
    calendars = [
        sdk.ScheduleCalendarSpec(
            minute=_ranges(line.minutes),
            hour=_ranges(line.hours),
            day_of_month=_ranges(days.of_month),
            month=_ranges(line.months),
            day_of_week=_ranges(days.of_week),
        )
        for days in line.days
    ]
    spare = make_up_times(line, ZoneInfo(row.timezone), row.created_at.date())
    calendars += [
        sdk.ScheduleCalendarSpec(
            minute=_ranges([time.minute for time in times]),
            hour=_ranges([hour]),
            day_of_month=_ranges([day.day]),
            month=_ranges([day.month]),
            year=_ranges([day.year]),
        )
        for (day, hour), times in groupby(spare, lambda time: (time.date(), time.hour))
    ]
    return sdk.ScheduleSpec(calendars=calendars, time_zone_name=row.timezone)


def _ranges(values: Sequence[int]) -> list[sdk.ScheduleRange]:
    """Neighbours are joined, so that Temporal's UI shows `1-31`."""
    starts = [value for value in values if value - 1 not in values]
    ends = [value for value in values if value + 1 not in values]
    return [sdk.ScheduleRange(start, end) for start, end in zip(starts, ends, strict=True)]
