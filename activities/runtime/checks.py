"""Whether a step may go on. Temporal retries without asking the workflow, so each try of a call checks for itself."""

import time

from ...adapters.postgres import attempts
from ...adapters.postgres.attempts import AttemptRow
from ...adapters.postgres.database import Session
from ...adapters.stopwatch import Stopwatch
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import AttemptClosed
from ...domain.payloads.waits import Held
from ...services.missions import liveness
from ...services.stores import Stores
from .endings import EndStep
from .mission import MissionContext
from .retry import retried_in_outage

_LIVENESS_SECONDS = 3.0
_HELD_UP_SECONDS = 1.0


def still_open(attempt: AttemptRow) -> AttemptRow:
    """End the step if its attempt has closed."""
    if attempt.closed:
        raise EndStep(attempt.outcome or AttemptClosed())
    return attempt


def require_running(session: Session, attempt: AttemptRow | None) -> AttemptRow | None:
    """End the step if its attempt has closed, and hold it if the Mission is not running."""
    if attempt:
        still_open(attempt)
    if session.mission.status != "running":
        raise EndStep(Held())
    return attempt


async def check_may_run(session: Session, key: AttemptKey | None) -> AttemptRow | None:
    """Read the attempt, and `require_running`."""
    return require_running(session, await attempts.get(session, key) if key else None)


@retried_in_outage
async def check_again_if_held_up(mission: MissionContext, key: AttemptKey, since_check: Stopwatch) -> None:
    """Telling Temporal of an intent may take as long as an outage, in which the Mission may be cancelled or paused."""
    if since_check.seconds > _HELD_UP_SECONDS:
        async with mission.db.reading(key.mission) as session:
            await check_may_run(session, key)


async def check_workflow(stores: Stores, mission: MissionContext, *, now: bool = False) -> None:
    """Attempts outlive a Mission that is terminated. This is how they find out, and stop spending."""
    if now or time.monotonic() - mission.pinned.seen_open > _LIVENESS_SECONDS:
        if not await liveness.check(stores, mission.row) and (await mission.db.mission(mission.key)).ended_at:
            raise EndStep(AttemptClosed())
        mission.pinned.seen_open = time.monotonic()
