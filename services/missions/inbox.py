"""Listing what waits for a person in an org, and reading what became of one Interaction."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from ...adapters.postgres import interactions, workers
from ...adapters.postgres.platform import inbox
from ...adapters.postgres.platform.inbox import InboxFilter
from ...domain.base import check_id
from ...domain.checks import check_choice
from ...domain.errors import InvalidInput, NotFound, Unavailable
from ...domain.interactions.inbox import MOST_ITEMS, InboxItem, InboxPage
from ...domain.interactions.kinds import InteractionKind
from ...domain.missions.request import MissionKey
from ..search import indexing
from ..stores import Stores
from . import following, liveness, unadmitted, waiting_on

_MISSIONS_AT_ONCE = 8


async def oldest(stores: Stores, org: str, wanted: InboxFilter, limit: int, offset: int) -> InboxPage:
    check_choice(wanted.kind, "kind of Interaction", InteractionKind)
    if not (0 <= limit <= MOST_ITEMS and 0 <= offset < 2**31):
        raise InvalidInput(f"give a limit from 0 to {MOST_ITEMS}, and an offset of 0 or more")
    if limit:
        await _pass_answers_on(stores, org)
    if user := indexing.sought_by(org, "mission", None, wanted.user_contains):
        await indexing.catch_up(stores.db, org)
    count, found = await inbox.oldest(stores.db, org, wanted, user, limit, offset)
    by_mission = defaultdict[str, list[str]](list)
    for mission, id in found:
        by_mission[mission].append(id)
    served = await _served_queues(stores)
    turns = asyncio.Semaphore(_MISSIONS_AT_ONCE)

    async def read(mission: str) -> list[InboxItem]:
        async with turns:
            return await _items(stores, MissionKey(org=org, id=mission), by_mission[mission], served)

    pages = await asyncio.gather(*map(read, by_mission))
    still_open = {(item.mission, item.id): item for page in pages for item in page if item.status == "open"}
    items = tuple(still_open[key] for key in found if key in still_open)
    return InboxPage(count=count - len(found) + len(items), items=items, has_worker=bool(served))


async def _pass_answers_on(stores: Stores, org: str) -> None:
    """An answer whose sender was cut off has left the inbox, and reaches its Mission only once somebody looks."""
    for id in await inbox.with_unapplied_answers(stores.db, org, _MISSIONS_AT_ONCE):
        with suppress(NotFound):
            await following.observe(stores, await stores.db.mission(MissionKey(org=org, id=id)))


async def _served_queues(stores: Stores) -> set[str]:
    """None are served while Temporal is out of reach."""
    try:
        namespace = await stores.temporal.namespace_id()
    except Unavailable:
        return set()
    return {queue for worker in await workers.alive(stores.db, namespace) for queue in worker.task_queues}


async def _items(stores: Stores, key: MissionKey, ids: Sequence[str], served: Collection[str]) -> list[InboxItem]:
    try:
        row = await stores.db.mission(key)
        # A Mission that was terminated asks nothing, but its rows say so only once somebody has looked.
        with suppress(Unavailable):
            await liveness.check(stores, row)
        return await inbox.items(stores.db, row, ids, has_worker=row.task_queue in served)
    except NotFound:
        return []


async def one(stores: Stores, key: MissionKey, id: str) -> InboxItem:
    check_id(id, "Interaction id")
    row = (await following.observe(stores, await unadmitted.find(stores, key))).row
    await interactions.named(stores.db, row, id)
    [item] = await inbox.items(stores.db, row, [id], has_worker=await waiting_on.has_worker(stores, row))
    return item
