"""An executor's call that needs a person while the executor's other calls are still under way.

The attempt's workflow hears of a wait only when the executor stops. So the activity tells the Mission itself.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ...adapters.postgres import reading
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import Report, StepResult, Waiting
from ...domain.payloads.waits import Held
from ...services.stores import Stores

_GRACE_SECONDS = 1.0
_TICK_SECONDS = 0.05


async def ask_early(
    stores: Stores,
    attempt: AttemptKey,
    result: StepResult,
    call: Callable[[], Awaitable[StepResult]],
    others_are_busy: Callable[[], bool],
) -> StepResult:
    """Make a held `call` again after each answer, until it is over or nothing else is under way."""
    seen = None
    while isinstance(result, Held) and result.asks_early and await _stays_true(others_are_busy):
        state = await reading.state_of(stores.db, await stores.db.mission(attempt.mission))
        if (wakes := state.tasks[attempt.task].wakes) == seen:
            continue
        seen, result = wakes, await call()
        if isinstance(result, Held) and result.asks_early:
            news = Waiting(asks=result.asks, wakes=wakes, busy=True)
            report = Report(task=attempt.task, attempt=attempt.number, news=news)
            await stores.temporal.signal(attempt.mission.workflow_id, "report", report)
    return result


async def _stays_true(condition: Callable[[], bool]) -> bool:
    until = time.monotonic() + _GRACE_SECONDS
    while condition():
        if time.monotonic() > until:
            return True
        await asyncio.sleep(_TICK_SECONDS)
    return False
