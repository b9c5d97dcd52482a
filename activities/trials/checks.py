"""A trial Mission runs no `verify` or `check` command. It gets its original's outcome, while that can still hold."""

from ...adapters.postgres.trials import replays
from ...domain.base import JsonObject
from ...domain.payloads.attempt import TurnKey
from ...domain.trials.marker import Stop
from ...domain.trials.recording import Recording
from ...domain.trials.replaying import checks_for
from ..runtime.endings import EndStep
from ..runtime.mission import MissionContext
from .stopping import stop


async def has_other_files(mission: MissionContext) -> bool:
    """Whether the Mission has, or would have, changed files in a way that its original did not."""
    async with mission.db.session(mission.row) as session:
        tools = await replays.newly_changed_by(session)
    return any(spec.writes_files for spec in mission.pinned.release.tools if spec.name in tools)


async def recorded_outcome(mission: MissionContext, recording: Recording, turn: TurnKey, command: str) -> JsonObject:
    task, position = turn.attempt.task, None
    if not await has_other_files(mission):
        async with mission.db.locked(mission.key) as tx:
            key = f"{turn.attempt.turn(turn.number)}/{command}"
            position = await replays.take(tx, "check", key, checks_for(recording.checks, command, task))
    if position is None:
        detail = f"it would have run the command {command!r} on work that its original did not check with that"
        raise EndStep(await stop(mission, Stop(reason="change", detail=detail), task))
    return recording.checks[position].model_dump(mode="json", exclude={"task"})
