"""The worker's loop that keeps usage totals and the search index nearly up to date.

A reader does whatever is left before it reads, so this only spares it a wait. Small backlogs are left to grow, since a
batch costs less than its rows one by one.
"""

import asyncio
import time
from collections.abc import AsyncIterator

from ...adapters.postgres.database import Database
from ...adapters.postgres.search import queue
from ...adapters.postgres.usage import totals
from ..search import indexing
from ..workers.background import Failures

_ROUND_SECONDS = 30.0
_BACKLOG = 500
# After an upgrade there is much to do, and Missions come first.
_REST_FOR_EACH_SECOND = 4


async def keep_catching_up(db: Database) -> None:
    jobs = [
        (totals.orgs_behind, totals.batches, Failures("could not add up usage")),
        (queue.orgs_behind, indexing.batches, Failures("could not index Missions for search")),
    ]
    while True:
        await asyncio.sleep(_ROUND_SECONDS)
        for orgs_behind, batches, failures in jobs:
            orgs: list[str] = []
            with failures.survived():
                orgs = await orgs_behind(db, _BACKLOG)
            for org in orgs:
                with failures.survived():
                    await _with_rests(batches(db, org))


async def _with_rests(batches: AsyncIterator[None]) -> None:
    began = time.monotonic()
    async for _ in batches:
        await asyncio.sleep((time.monotonic() - began) * _REST_FOR_EACH_SECOND)
        began = time.monotonic()
