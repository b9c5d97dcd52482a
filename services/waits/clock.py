"""Moving the clock of one Mission's waits forward, for tests."""

import asyncio
from datetime import timedelta

from ...domain.errors import Refused
from ...domain.missions.request import MissionKey
from ...domain.payloads.attempt import Nudge, Report
from ..missions import unadmitted, waiting_on
from ..stores import Stores

_LOOK_SECONDS = 0.05
_RESTS = ("person", "paused", "timer", "event", "workflow")
_STUCK = ("no_worker", "release", "workflow_error")


async def advance(stores: Stores, key: MissionKey, length: timedelta) -> None:
    """The work between two deadlines takes no time on that clock, beyond what it really takes."""
    while not (seen := await _at_rest(stores, key)).row.ended_at and length:
        timed = [
            (task, until) for task in seen.state.having("running") for each in task.awaits if (until := each.until)
        ]
        step = min([length, *(max(timedelta(0), until - seen.row.now) for _, until in timed)])
        async with stores.db.locked(key) as tx:
            tx.update(clock_offset=tx.mission.clock_offset + step)
        length -= step
        # Those whose deadline is still ahead look too, and tell the Mission how much nearer it has come.
        for task, attempt in {task.node.id: task.attempt for task, _ in timed}.items():
            await stores.temporal.signal(key.workflow_id, "report", Report(task=task, attempt=attempt, news=Nudge()))


async def _at_rest(stores: Stores, key: MissionKey) -> waiting_on.CheckedMission:
    while True:
        seen = await waiting_on.observe(stores, await unadmitted.find(stores, key))
        waiting = seen.waiting_on
        if seen.row.ended_at or (seen.quiet and waiting and waiting.reason in _RESTS):
            return seen
        if waiting and waiting.reason in _STUCK:
            raise Refused(f"no time can pass for Mission {key.id!r}, because {waiting.detail}")
        await asyncio.sleep(_LOOK_SECONDS)
