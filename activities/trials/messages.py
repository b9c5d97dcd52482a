"""Giving a trial Mission its original's guidance and revised goals, each once it has got as far as that had."""

from collections.abc import Callable

from ...adapters.postgres import reading
from ...adapters.postgres.trials import replays
from ...domain.trials.recording import RecordedMessage
from ...domain.trials.replaying import is_due
from ...services.missions import start
from ...services.stores import Stores
from ..runtime.mission import MissionContext


async def _unsent(mission: MissionContext) -> dict[str, RecordedMessage]:
    """By the id under which each is sent."""
    if not (mission.recording and mission.recording.messages):
        return {}
    every = {f"recorded-{number}": message for number, message in enumerate(mission.recording.messages)}
    async with mission.db.session(mission.row) as session:
        return {id: message for id, message in every.items() if not await reading.receipt(session, id)}


async def _due_for(mission: MissionContext, task: str) -> dict[str, RecordedMessage]:
    if not (unsent := await _unsent(mission)):
        return {}
    async with mission.db.session(mission.row) as session:
        calls = await replays.calls_made(session, task)
    return {id: each for id, each in unsent.items() if each.task in (None, task) and is_due(each, task, calls)}


async def would_overtake(mission: MissionContext, task: str, tool: str, ordinal: int) -> bool:
    """Whether, at this point, a message kept such a call of the original from running."""
    return any((task, tool, ordinal) in message.overtook for message in (await _due_for(mission, task)).values())


async def send_to_task(stores: Stores, mission: MissionContext, task: str) -> bool:
    """Send what is due before a Task's next step. True if there was anything. A real Mission has nothing."""
    return await _send(stores, mission, await _due_for(mission, task))


async def send_to_stage(stores: Stores, mission: MissionContext, is_wanted: Callable[[RecordedMessage], bool]) -> bool:
    unsent = await _unsent(mission)
    return await _send(stores, mission, {id: each for id, each in unsent.items() if is_wanted(each) and not each.task})


async def _send(stores: Stores, mission: MissionContext, messages: dict[str, RecordedMessage]) -> bool:
    for id, message in messages.items():
        if not await start.post(stores, mission.row, message.kind, message.text, id=id, task=message.task):
            return False
        while True:
            async with mission.db.reading(mission.key) as session:
                row, is_applied = session.mission, await reading.receipt(session, id)
            if row.ended_at:
                return False
            if is_applied:
                break
            await stores.missions.changed(row.org, row.id, row.sequence)
    return bool(messages)
