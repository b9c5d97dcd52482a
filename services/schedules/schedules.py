"""`Client.schedules`: creating, listing, pausing and deleting recurring Missions."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...adapters.config.timezones import check_timezone, host_timezone
from ...adapters.local_files import StrPath, find_workspace
from ...adapters.postgres import missions, reading, workers
from ...adapters.postgres.schedules import rows
from ...adapters.postgres.schedules.rows import ScheduleRow
from ...adapters.temporal import schedules
from ...authoring.agents import schema_of
from ...authoring.app import App, given_name, queue_of
from ...domain.base import expect
from ...domain.errors import InvalidInput, NotFound, Refused, Unavailable
from ...domain.missions.plan import Plan
from ...domain.missions.request import Request, make_request
from ...domain.missions.view import WaitingOn
from ...domain.releases.release import Limits
from ...domain.schedules.timing import MOST_SCHEDULES, Overlap, Schedule, Timing, check_schedule_id, check_timing
from ..releases.channels import check_channel
from ..releases.plan_files import load_plan
from ..stores import Stores
from . import syncing
from .firing import without_repeats

_NEXT_RUNS = 5
_AT_ONCE = 25


class Schedules:
    """An org's recurring Missions. It is `Client.schedules`."""

    def __init__(self, stores: Stores, org: str) -> None:
        self._stores = stores
        self._db = stores.db
        self._org = org

    async def create(
        self,
        id: str,
        request: str,
        *,
        cron: str | None = None,
        every: timedelta | None = None,
        timezone: str | None = None,
        overlap: Overlap = "skip",
        app: App | str | None = None,
        user: str | None = None,
        conversation: str | None = None,
        context: Mapping[str, Any] | None = None,
        plan: Plan | Mapping[str, Any] | StrPath | None = None,
        workspace: StrPath | None = None,
        output: type[BaseModel] | None = None,
        limits: Limits | None = None,
        agents: Sequence[str] | None = None,
        channel: str | None = None,
    ) -> Schedule:
        """Start a Mission with this request again and again. The arguments from `app` on are those of `Client.start`.

        Args:
            id: Creating a known id again in the same way changes nothing. Another way is `Refused`.
            request: What each Mission is to do.
            cron: When, as a cron line of five fields, such as `0 7 * * MON`.
            every: In place of `cron`: the time between two firings, counted from now. A minute or more.
            timezone: That of `cron`, and of the Missions' dates. By default `PERDURE_TIMEZONE`, or else this host's.
            overlap: What a firing does while an earlier Mission is live: `skip`, `queue` behind it, or `allow` both.
        """
        check_schedule_id(self._org, id)
        zone = check_timezone(timezone or self._stores.settings.perdure_timezone or host_timezone())
        timing = check_timing(cron, every, zone, overlap)
        if conversation and overlap == "allow":
            raise InvalidInput("a conversation has one live Mission at a time: choose the overlap rule skip or queue")
        queue = queue_of(given_name(app), folder := find_workspace(workspace))
        if queue != queue_of(app, folder):
            raise InvalidInput("an App without a name cannot be found again once it is edited: give it a name")
        expect(limits or Limits(), Limits)
        stored = make_request(
            request=request,
            schedule=id,
            app=given_name(app),
            user=user,
            conversation=conversation,
            context=context or {},
            plan=load_plan(Path(plan)) if isinstance(plan, str | PathLike) else plan,
            output=schema_of(output),
            limits=limits.model_dump(exclude_unset=True) if limits else {},
            agents=agents,
            channel=channel,
            timezone=zone,
            known=[agent.name for agent in app.agents] if isinstance(app, App) else None,
        )
        await check_channel(self._db, stored.app or "", self._org, stored.channel)
        return await self._view(await self._add(id, stored, timing, queue))

    async def _add(self, id: str, request: Request, timing: Timing, queue: str) -> ScheduleRow:
        namespace = await self._stores.temporal.namespace_id()
        is_new = await rows.add(self._db, self._org, id, request, timing, namespace, queue, MOST_SCHEDULES)
        if not (row := await rows.find(self._db, self._org, id)):
            raise Refused(f"org {self._org!r} has {MOST_SCHEDULES:,} schedules, which is the most: delete one")
        if (row.identity, row.timing, row.task_queue) != (request.identity, timing, queue):
            first = await rows.request_of(self._db, self._org, row.uid) or request
            was = first.essence | asdict(row.timing) | {"task queue": row.task_queue}
            now = request.essence | asdict(timing) | {"task queue": queue}
            differing = ", ".join(name for name in was if was[name] != now[name])
            raise Refused(
                f"the id {id!r} already belongs to a different schedule (they differ in: {differing}): "
                "delete that one first, or choose another id"
            )
        try:
            await syncing.ensure(self._stores, row)
        except InvalidInput:
            if is_new:
                await rows.delete(self._db, self._org, id)
            raise
        return row

    async def get(self, id: str) -> Schedule:
        """With its next runs and its last. `Client.list(schedule=id)` gives all its Missions."""
        row = await rows.find(self._db, self._org, check_schedule_id(self._org, id))
        if not row:
            raise self._missing(id)
        return await self._view(row)

    async def list(self) -> Sequence[Schedule]:
        """In the order of their ids."""
        found = await rows.of_org(self._db, self._org)
        pages = (found[start : start + _AT_ONCE] for start in range(0, len(found), _AT_ONCE))
        return [schedule for page in pages for schedule in await asyncio.gather(*map(self._view, page))]

    async def pause(self, id: str) -> Schedule:
        """Start no more Missions until `resume`. One that is live goes on."""
        row = await self._set_paused(id, paused=True)
        await schedules.set_paused(self._stores.temporal, row)
        return await self._view(row)

    async def resume(self, id: str) -> Schedule:
        """Go on from the next time that is due. This also restores a schedule that Temporal has lost."""
        row = await self._set_paused(id, paused=False)
        await syncing.ensure(self._stores, row)
        await schedules.set_paused(self._stores.temporal, row)
        return await self._view(row)

    async def delete(self, id: str) -> None:
        """Its Missions stay, and one that is live goes on."""
        if not await syncing.remove(self._stores, self._org, check_schedule_id(self._org, id)):
            raise self._missing(id)

    async def _set_paused(self, id: str, *, paused: bool) -> ScheduleRow:
        row = await rows.set_paused(self._db, self._org, check_schedule_id(self._org, id), paused)
        if not row:
            raise self._missing(id)
        return row

    def _missing(self, id: str) -> NotFound:
        return NotFound(f"org {self._org!r} has no schedule {id!r}: `perdure schedules list` shows its schedules")

    async def _view(self, row: ScheduleRow) -> Schedule:
        try:
            times = await schedules.describe(self._stores.temporal, row)
            lost = f"Temporal has no Schedule for it: `perdure schedules resume {row.id}` makes one"
            waiting_on = await self._lack_of_worker(row) if times else WaitingOn(reason="temporal", detail=lost)
        except Unavailable as error:
            times, waiting_on = None, WaitingOn(reason="temporal", detail=str(error))
        paused = row.paused or bool(times and times.paused)
        due = without_repeats(row, times.next) if times and not paused else []
        latest = await missions.newest(self._db, row.org, missions.MissionFilter(schedule=row.id), None, 1)
        return Schedule(
            id=row.id,
            org=row.org,
            title=row.title,
            app=row.app,
            user=row.user_id,
            **asdict(row.timing),
            paused=paused,
            waiting_on=None if paused else waiting_on,
            next_runs=tuple(due[:_NEXT_RUNS]),
            last_run=reading.summary(latest[0]) if latest else None,
            skipped=row.skipped + (times.skipped if times else 0),
            created_at=row.created_at,
        )

    async def _lack_of_worker(self, row: ScheduleRow) -> WaitingOn | None:
        alive = await workers.alive(self._db, await self._stores.temporal.namespace_id())
        if any(row.task_queue in worker.task_queues for worker in alive):
            return None
        flags = " --app MODULE:NAME" if row.app else ""
        flags += " --workspace DIR" if "@" in row.task_queue else ""
        detail = f"no worker serves the task queue {row.task_queue}: keep `perdure worker{flags}` running"
        return WaitingOn(reason="no_worker", detail=detail)
