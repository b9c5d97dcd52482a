"""Stopping a trial Mission from one of its steps."""

from ...adapters.postgres.trials import replays
from ...domain.interactions.answers import Ask, stop_id
from ...domain.payloads.waits import Held
from ...domain.trials.marker import Stop
from ..runtime.mission import MissionContext


async def note_stop(mission: MissionContext, why: Stop) -> None:
    """From now on its case cannot count as one that ran to its end. The first reason stands."""
    why = why.model_copy(update={"detail": await mission.vault.hide(why.detail)})
    async with mission.db.locked(mission.key) as tx:
        replays.note_stop(tx, why)


async def stop(mission: MissionContext, why: Stop, task: str | None = None) -> Held:
    """What ends a stage, or a step of that Task, and then the Mission.

    The step is held as for a question, which a stopped Mission answers by cancelling itself. So the other calls of the
    same reply are still recorded, and no signal can be lost.
    """
    await note_stop(mission, why)
    return Held(asks=(Ask(id=stop_id(task), kind="question", headline="The trial stops here.", task=task),))
