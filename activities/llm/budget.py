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
from ..runtime.context import Halt, MissionContext, check_may_run


@asynccontextmanager
async def reserved(
    scope: MissionContext, attempt: AttemptKey | None, key: str, prices: Prices, sent: int, most_received: int
) -> AsyncGenerator[None]:
    if not caps(scope.pinned.limits):
        yield
        return
    # This errs on the high side: that only makes other calls wait, while too little would overspend.
    expected = max(sent, scope.mission.input_tokens / max(1, scope.mission.model_calls))
    share = Spend(tokens=expected + most_received, cost=prices.highest_cost(expected, most_received))
    while not await _reserve(scope, attempt, key, share):
        await asyncio.sleep(0.2)
    renewing = asyncio.create_task(_renew(scope, key))
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(Unavailable):
            async with scope.db.session(scope.mission) as session:
                await reservations.release(session, key)


async def _reserve(scope: MissionContext, attempt: AttemptKey | None, key: str, share: Spend) -> bool:
    """False while calls under way may still use up what is left."""
    limits = scope.pinned.limits
    async with scope.db.locked(scope.mission.key) as tx:
        await check_may_run(tx, attempt)
        mission = tx.mission
        spent = journal.spent(mission).plus(Spend.model_validate(mission.spent_at_grant), -1)
        if limit := exhausted(limits, spent):
            headline = f"The budget is spent: {limit}. Grant as much again, or finish with what there is?"
            raise Halt(Held(asks=(Ask(id=budget_id(mission.grants), kind="budget", headline=headline),)))
        if exhausted(limits, spent.plus(await reservations.reserved(tx, but=key))):
            return False
        await reservations.reserve(tx, key, share)
        return True


async def _renew(scope: MissionContext, key: str) -> None:
    while True:
        await asyncio.sleep(reservations.RESERVATION_LIFE.total_seconds() / 3)
        with suppress(Unavailable):
            async with scope.db.session(scope.mission) as session:
                await reservations.renew(session, key)
