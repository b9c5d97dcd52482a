"""A trial Mission's waits take no time. A sleep only moves its clock, and an event is the one that its original got."""

from ...adapters.postgres import attempts
from ...adapters.postgres.trials import replays
from ...domain.missions.request import AttemptKey
from ...domain.payloads.waits import Held
from ...domain.trials.marker import Stop
from ...domain.trials.recording import Recording
from ...domain.trials.replaying import events_for
from ...domain.waits.kinds import ForEvent, Sleep, TimedWait, Woken, length_of
from ...domain.waits.timers import WaitRecord
from ..runtime.checks import require_running
from ..runtime.mission import MissionContext
from .stopping import stop


async def end_at_once(
    mission: MissionContext, recording: Recording, attempt: AttemptKey, key: str, wait: TimedWait
) -> Woken | Held:
    async with attempts.locked(mission.db, attempt) as (tx, row):
        require_running(tx, row)
        now = replays.advance_clock(tx, None)
        if isinstance(wait, Sleep):
            new = WaitRecord(ended_at=now + length_of(wait.deadline, now)).model_dump(mode="json")
            ended_at = WaitRecord.model_validate(await attempts.remember(tx, attempt, key, new)).ended_at or now
            replays.advance_clock(tx, ended_at)
            return Woken(ended_at)
        matches = events_for(recording.events, wait.name, attempt.task, has_deadline=wait.deadline is not None)
        position = await replays.take(tx, "event", f"{attempt.task}/{attempt.number}/{key}", matches)
        if position is not None:
            event = recording.events[position]
            replays.advance_clock(tx, event.time)
            return Woken(event.time or now, event.data)
    return await stop(mission, _unmatched(wait), attempt.task)


def _unmatched(wait: ForEvent) -> Stop:
    return Stop(reason="event", detail=f"it would have waited for the event {wait.name!r}, which its original did not")
