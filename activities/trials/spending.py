"""The budget that all of a trial's Missions share."""

from ...adapters.postgres.trials import rows
from ...domain.missions.request import AttemptKey
from ...domain.trials.budget import why_spent
from ...domain.trials.marker import Stop
from ..runtime.endings import EndStep
from ..runtime.mission import MissionContext
from .stopping import stop


async def check_trial_budget(mission: MissionContext, attempt: AttemptKey | None) -> None:
    """Stop a trial Mission before a model call, if the budget is spent. A case that has run is still scored."""
    if not mission.row.trial or mission.pinned.request.job:
        return
    trial = await rows.find(mission.db, mission.row.org, mission.row.trial)
    if trial and (why := why_spent(trial.budget, trial.total)):
        raise EndStep(await stop(mission, Stop(reason="budget", detail=why), attempt and attempt.task))
