"""Holding a share of the Mission's budget while a model call is under way."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress

from ...adapters.llm.prices import Prices
from ...adapters.postgres import journal, reservations
from ...domain.errors import Unavailable
from ...domain.interactions.answers import Ask, budget_id
from ...domain.missions.budget import Spend, caps, exhausted
from ...domain.missions.request import AttemptKey
from ...domain.payloads.waits import Held
from ..runtime.checks import check_may_run
from ..runtime.endings import EndStep
from ..runtime.mission import MissionContext


@asynccontextmanager
async def reserved(
    mission: MissionContext, attempt: AttemptKey | None, key: str, prices: Prices, sent: int, most_received: int
) -> AsyncGenerator[None]:
    if not caps(mission.pinned.limits):
        yield
        return
    # This errs on the high side: that only makes other calls wait, while too little would overspend.
    expected = max(sent, mission.row.input_tokens / max(1, mission.row.model_calls))
    share = Spend(tokens=expected + most_received, cost=prices.highest_cost(expected, most_received))
    while not await _reserve(mission, attempt, key, share):
        await asyncio.sleep(0.2)
    renewing = asyncio.create_task(_renew(mission, key))
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(Unavailable):
            async with mission.db.session(mission.row) as session:
                await reservations.release(session, key)


async def _reserve(mission: MissionContext, attempt: AttemptKey | None, key: str, share: Spend) -> bool:
    """False while calls under way may still use up what is left."""
    limits = mission.pinned.limits
    async with mission.db.locked(mission.key) as tx:
        await check_may_run(tx, attempt)
        row = tx.mission
        spent, at_grant = journal.spent(row), Spend.model_validate(row.spent_at_grant)
        if limit := exhausted(limits, spent, at_grant):
            headline = f"The budget is spent: {limit}. Grant as much again, or finish with what there is?"
            raise EndStep(Held(asks=(Ask(id=budget_id(row.grants), kind="budget", headline=headline),)))
        if exhausted(limits, spent.plus(await reservations.reserved(tx, but=key)), at_grant):
            return False
        await reservations.reserve(tx, key, share)
        return True


async def _renew(mission: MissionContext, key: str) -> None:
    while True:
        await asyncio.sleep(reservations.RESERVATION_LIFE.total_seconds() / 3)
        with suppress(Unavailable):
            async with mission.db.session(mission.row) as session:
                await reservations.renew(session, key)
