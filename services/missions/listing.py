"""Listing Missions. Live ones are checked against Temporal, to report what each waits on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from ...adapters.postgres import missions, reading
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.missions import MissionFilter
from ...domain.checks import check_choice
from ...domain.errors import InvalidInput, NotFound, Unavailable
from ...domain.missions.feedback import FeedbackFilter
from ...domain.missions.state import MissionStatus
from ...domain.missions.view import Reason, Summary
from ..search import indexing
from ..stores import Stores
from . import liveness, unadmitted, waiting_on

_PAGE = 25
# Each page of a search asks the index again, so it reads fewer and longer ones.
_LONGEST_SEARCH_PAGE = 100


async def _pages(stores: Stores, org: str, wanted: MissionFilter, size: int = _PAGE) -> AsyncIterator[list[MissionRow]]:
    last = None
    while rows := await missions.newest(stores.db, org, wanted, last, size):
        yield rows
        if len(rows) < size:
            return
        last = rows[-1]


async def _summary(stores: Stores, row: MissionRow) -> Summary | None:
    if row.ended_at:
        return reading.summary(row)
    try:
        seen = await waiting_on.observe(stores, row)
    except NotFound:
        return None
    return reading.summary(seen.row).model_copy(update={"waiting_on": seen.waiting_on})


async def _notice_closed(stores: Stores, org: str, wanted: MissionFilter) -> None:
    """A Mission that was terminated is failed, but its row says so only once somebody has looked."""
    with suppress(Unavailable):
        async for rows in _pages(stores, org, replace(wanted, status=None, live=True)):
            await asyncio.gather(*(liveness.check(stores, row) for row in rows))


async def newest(stores: Stores, org: str, wanted: MissionFilter, reason: Reason | None, limit: int) -> list[Summary]:
    check_choice(wanted.status, "status", MissionStatus)
    check_choice(reason, "reason", Reason)
    check_choice(wanted.feedback, "feedback", FeedbackFilter)
    if limit < 1:
        raise InvalidInput("the limit must be 1 or more")
    if wanted.status in (None, "running"):
        await unadmitted.notice(stores, org)
    if wanted.sought:
        await indexing.catch_up(stores.db, org)
    if wanted.status == "failed":
        await _notice_closed(stores, org, wanted)
    found: list[Summary] = []
    attention = wanted.needs_attention or reason == "person"
    size = min(max(limit, _PAGE), _LONGEST_SEARCH_PAGE) if wanted.sought else _PAGE
    narrowed = replace(wanted, live=bool(reason or attention), needs_attention=attention)
    async for rows in _pages(stores, org, narrowed, size):
        for item in await asyncio.gather(*(_summary(stores, row) for row in rows)):
            if (
                item
                and wanted.status in (None, item.status)
                and reason in (None, item.waiting_on and item.waiting_on.reason)
            ):
                found.append(item)
        if len(found) >= limit:
            break
    return found[:limit]


async def not_retried(stores: Stores, org: str, wanted: MissionFilter, limit: int) -> list[str]:
    await _notice_closed(stores, org, wanted)
    ids: list[str] = []
    async for rows in _pages(stores, org, wanted):
        ids += [row.id for row in rows if not await missions.has_retry(stores.db, row)]
        if len(ids) >= limit:
            break
    return ids[:limit]
