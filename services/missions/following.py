"""Reading a Mission's status and events, and waiting for its end or for a message's receipt."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from ...adapters.postgres import conversations, interactions, reading
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.restores import progress
from ...adapters.temporal.connection import is_open
from ...domain.errors import InvalidInput, NotFound, Unavailable
from ...domain.missions.changes import Answered, MessageKind
from ...domain.missions.request import MissionKey
from ...domain.missions.shortfalls import notice
from ...domain.missions.state import MissionState
from ...domain.missions.view import Event, Mission, Receipt
from ..platform import intake
from ..stores import Stores
from . import liveness, start, unadmitted, waiting_on

_QUICKEST, _SLOWEST = 0.01, 0.25
_LIVENESS_SECONDS = 3.0
# A message waits behind those before it, and free text for a model too.
_RECEIPT_SECONDS = {"message": 60.0}
_USUAL_RECEIPT_SECONDS = 10.0
# By then whoever stored an answer has sent its signal, or has failed to.
_SENDING = timedelta(seconds=20)


async def _unsignalled(stores: Stores, row: MissionRow) -> list[Answered]:
    if not row.needs_attention:
        return []
    async with stores.db.session(row) as session:
        taken = [item.answered for item in await interactions.still_open(session) if item.answered]
    return [each for each in taken if each.at and row.now - each.at > _SENDING]


async def observe(stores: Stores, row: MissionRow) -> waiting_on.CheckedMission:
    """An answer is stored and then signalled. If its sender was cut off in between, a reader sends the signal."""
    seen = await waiting_on.observe(stores, row)
    for each in await _unsignalled(stores, seen.row) if seen.quiet else ():
        with suppress(Unavailable):
            await start.post(
                stores, row, "answer", None, id=each.message, interaction=each.interaction, ref=each.answer
            )
    return seen


async def _begin_if_a_step_waits(stores: Stores, row: MissionRow) -> None:
    """A step that waits for a Mission keeps its slot. If that Mission queued for a slot, neither might ever go on."""
    may_queue = row.queued_at or not (row.release or row.ended_at)
    if may_queue and progress.current.get():
        with suppress(Unavailable):
            await intake.begin(stores, row.key)


async def snapshot(stores: Stores, key: MissionKey) -> Mission:
    seen = await observe(stores, await unadmitted.find(stores, key))
    return await reading.mission(stores.db, seen.row, seen.state, seen.waiting_on)


async def polls(
    stores: Stores, key: MissionKey, rests: Callable[[MissionRow], bool] = lambda _: False, *, for_outcome: bool = False
) -> AsyncIterator[MissionRow]:
    """The Mission's row, again and again, and right through an outage.

    If the reader `rests` after one, it costs nothing until the Mission has a new event or, `for_outcome`,
    until it has ended or needs a person.
    """
    row = await unadmitted.find(stores, key)
    await _begin_if_a_step_waits(stores, row)
    delay, checked = _QUICKEST, time.monotonic()
    while True:
        yield row
        sequence = row.sequence
        if resting := rests(row):
            await stores.missions.changed(
                key.org, key.id, sequence, partial(_check, stores, key), for_outcome=for_outcome
            )
        else:
            await asyncio.sleep(delay)
        with suppress(Unavailable):
            row = await stores.db.mission(key)
            if not resting and time.monotonic() - checked > _LIVENESS_SECONDS:
                checked = time.monotonic()
                await liveness.check(stores, row)
        delay = _QUICKEST * 2 if row.sequence != sequence else min(delay * 1.5, _SLOWEST)


async def _check(stores: Stores, key: MissionKey) -> None:
    row = await stores.db.mission(key)
    await (observe if await _unsignalled(stores, row) else liveness.check)(stores, row)


def _cursor(after: object) -> int:
    """Readers share a query, which one reader's bad number would fail for all."""
    if not isinstance(after, int):
        raise InvalidInput(f"there is no event {after!r:.60}: give an event's sequence number, as an int")
    return min(max(0, after), 2**31 - 1)


async def events(stores: Stores, key: MissionKey, after: int, *, follow: bool) -> AsyncIterator[Event]:
    after = _cursor(after)
    row = await unadmitted.find(stores, key)
    if follow:
        await _begin_if_a_step_waits(stores, row)
    # One that has only just started is checked while its reader waits.
    if not follow or (row.now - row.created_at).total_seconds() > _LIVENESS_SECONDS:
        with suppress(Unavailable):
            await liveness.check(stores, row)
    last: int | None = None
    while True:
        try:
            if not (page := await stores.pages.submit((key, after))):
                # This raises, and says that the Mission has gone.
                await stores.db.mission(key)
                continue
            row = page.mission
            found = await reading.with_texts(stores.db, row, page.stored)
        except Unavailable:
            if not follow:
                raise
            await asyncio.sleep(_SLOWEST)
            continue
        for event in found:
            after = event.sequence
            yield event
        last = row.sequence if follow or last is None else last
        if after < last:
            continue
        if row.ended_at or not follow:
            return
        await stores.missions.changed(key.org, key.id, row.sequence, partial(_check, stores, key))


async def settled(stores: Stores, key: MissionKey, *, or_stuck: bool) -> Mission:
    """The Mission once it has ended or, if `or_stuck`, once nothing can go on without a person."""

    def may_have(row: MissionRow) -> bool:
        return bool(row.ended_at or (or_stuck and row.needs_attention))

    async for row in polls(stores, key, lambda row: not may_have(row), for_outcome=True):
        if may_have(row):
            with suppress(Unavailable):
                seen = await observe(stores, row)
                if await is_undoing_after_end(stores, seen.row, seen.state):
                    continue
                stuck = seen.quiet and seen.waiting_on is not None and seen.waiting_on.reason == "person"
                if seen.row.ended_at or stuck:
                    mission = await reading.mission(stores.db, seen.row, seen.state, seen.waiting_on)
                    if mission.interactions or seen.row.ended_at:
                        return mission
    raise AssertionError("polling never ends")


async def is_undoing_after_end(stores: Stores, row: MissionRow, state: MissionState) -> bool:
    """Whether an ended Mission is being undone, by a run of its workflow that has not been terminated."""
    return bool(state.end and state.undoing) and is_open(await stores.temporal.describe(row.key.workflow_id))


async def receipt(stores: Stores, key: MissionKey, message: str, kind: MessageKind) -> Receipt:
    """Wait for a worker to apply a message, but not if there is none."""
    deadline = time.monotonic() + _RECEIPT_SECONDS.get(kind, _USUAL_RECEIPT_SECONDS)
    detail = "Temporal holds it, and the worker has not got to it yet"
    async for row in polls(stores, key):
        async with stores.db.session(row) as session:
            if found := await reading.receipt(session, message):
                return await _with_status(stores, key, found) if found.kind == "status" else found
        if not await waiting_on.has_worker(stores, row):
            detail = waiting_on.no_worker(row)
            break
        if time.monotonic() > deadline:
            break
    return Receipt(mission=key.id, kind=kind, status="queued", detail=detail)


async def _with_status(stores: Stores, key: MissionKey, found: Receipt) -> Receipt:
    mission = await snapshot(stores, key)
    tasks = [task for task in mission.tasks if task.status != "superseded"]
    done = sum(task.status == "completed" for task in tasks)
    parts = [f"The Mission is {mission.status}, with {done} of {len(tasks)} Tasks complete."]
    if mission.shortfalls:
        parts.append(notice(mission.shortfalls))
    if running := [task.title for task in tasks if task.status == "running"]:
        parts.append(f"Under way: {'; '.join(running[:5])}.")
    if mission.waiting_on:
        parts.append(f"It is waiting: {mission.waiting_on.detail}")
    return found.model_copy(update={"detail": " ".join(parts)})


async def conversation_events(
    stores: Stores, org: str, conversation: str, after: Event | tuple[str, int] | None, *, follow: bool
) -> AsyncIterator[Event]:
    current, sequence = (after.mission, after.sequence) if isinstance(after, Event) else after or (None, 0)
    done: set[str] = set()
    while True:
        rows = await conversations.missions(stores.db, org, conversation)
        ids = [row.id for row in rows]
        if current and current not in ids:
            raise NotFound(f"conversation {conversation!r} has no Mission {current!r}: pass an event of its own")
        unread = [row for row in rows[ids.index(current) if current else 0 :] if row.id not in done]
        for row in unread:
            done.add(row.id)
            async for event in events(stores, row.key, sequence if row.id == current else 0, follow=follow):
                yield event
        if not follow:
            return
        # Reading may have taken days, in which one Mission was pruned and another begun: the count would be the same.
        if not unread:
            await stores.conversations.changed(org, conversation, len(rows))
