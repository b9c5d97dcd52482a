"""Turning a schedule's firing into a Mission, or skipping it."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from ...adapters.postgres import missions
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.schedules import rows
from ...adapters.postgres.schedules.rows import LockedSchedule, ScheduleRow
from ...domain.errors import Unavailable
from ...domain.missions.request import MissionKey
from ...domain.schedules.cron import read_cron
from ...domain.schedules.daylight_saving import is_extra
from ...domain.schedules.firing import DelayFiring, Firing, LiveRun, SkipFiring, decide_firing, split_mission_id
from ..missions import liveness, start
from ..stores import Stores


def without_repeats(row: ScheduleRow, times: Iterable[datetime]) -> list[datetime]:
    """Those of the schedule's next firings that daylight saving does not make a repeat of, in its own zone."""
    line, zone = row.cron and read_cron(row.cron), ZoneInfo(row.timezone)
    last = split_mission_id(row.last_mission or "")
    previous, kept = last and last[1], list[datetime]()
    for time in times:
        local = time.astimezone(zone)
        if not (line and is_extra(line, local, previous)):
            kept.append(previous := local)
    return kept


async def reserve(
    stores: Stores, key: MissionKey, firing: Firing, task_queue: str, now: datetime
) -> MissionRow | SkipFiring:
    """The firing's Mission. Raises Unavailable while it is queued. `now` is by Temporal's clock."""
    db = stores.db
    if (row := await missions.find(db, key)) and row.schedule == firing.schedule:
        return row
    for each in await missions.newest(
        db, key.org, missions.MissionFilter(schedule=firing.schedule, live=True), None, 25
    ):
        # One that was terminated counts as live until somebody looks.
        await liveness.check(stores, each)
    request = await rows.request_of(db, key.org, firing.uid)
    conversation = request and request.conversation
    talking = await start.live_mission(stores, key.org, conversation) if conversation else None
    async with rows.locked(db, key.org, firing.schedule) as schedule:
        if not (request and schedule and schedule.row.uid == firing.uid):
            return SkipFiring(
                "the schedule has been deleted or replaced. If a restore of Postgres has lost it, create it again"
            )
        live = [*await schedule.live(), *([talking] if talking else [])]
        if own := next((each for each in live if each.key == key and each.schedule == firing.schedule), None):
            # An earlier try of this step has made it in the meantime.
            return own
        decision = await _decide(schedule, key.id, firing.due, now, live)
    if isinstance(decision, SkipFiring):
        return decision
    if isinstance(decision, DelayFiring):
        raise Unavailable(f"this firing is queued until Mission {decision.until_end_of} has ended")
    try:
        row, _ = await start.reserve(stores, key, request, task_queue)
    except missions.Busy:
        raise Unavailable("a Mission has just begun in the schedule's conversation") from None
    return row


async def _decide(
    schedule: LockedSchedule, mission: str, due: datetime, now: datetime, live: Iterable[MissionRow]
) -> SkipFiring | DelayFiring | None:
    row = schedule.row
    # An earlier try may have been let through, and have stopped before it had made the Mission.
    was_let_through = row.last_mission == mission
    decision = decide_firing(
        due,
        overlap=row.overlap,
        paused=row.paused,
        is_repeated_time=not (was_let_through or without_repeats(row, [due])),
        last_started=None if was_let_through else row.last_started_at,
        live=[LiveRun(each.id, has_begun=each.step > 0) for each in live],
    )
    if decision is None:
        await schedule.record_start(mission, now)
    elif isinstance(decision, SkipFiring):
        await schedule.record_skip()
    return decision
