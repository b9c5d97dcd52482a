"""Sleeps and waits for events. Each is recorded under its position, where code that runs again finds it."""

import asyncio
from bisect import insort
from collections import Counter, defaultdict
from contextvars import ContextVar
from datetime import datetime

from ...adapters.postgres import attempts, documents
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.waits import earlier, notifications
from ...domain.base import JsonObject, fingerprint
from ...domain.errors import CannotWait
from ...domain.missions.changes import Awaited
from ...domain.missions.request import AttemptKey
from ...domain.payloads.waits import Held
from ...domain.waits.kinds import ForEvent, TimedWait, Woken, length_of
from ...domain.waits.timers import WaitRecord
from ...toolkit.asking import ask_user
from ..runtime.checks import require_running
from ..runtime.mission import MissionContext
from ..trials.waits import end_at_once

LENGTHS = "length/"
"""With a sleep's position, the key under which its function remembers what `length_to_keep` gave."""
OF_CALLS = "call-wait/"
"""How the keys of a tool call's waits begin. The others are an executor's own."""


class Positions:
    """Names the waits of one run of a function. Make it in the asyncio task that runs the function.

    A wait's length is no part of its name, since it is often worked out from the time. The order in which branches
    reach their sleeps differs from run to run, so a sleep in a branch is counted from that branch's last step. Among
    branches with the same last step, it takes a position that had its length, if `memory` knows of one.
    """

    def __init__(self, memory: JsonObject) -> None:
        self._main = asyncio.current_task()
        self._counts = Counter[str]()
        self._taken = set[str]()
        self._last_step = ContextVar("perdure_last_step", default="start")
        self._numbers: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self.recall(memory)

    def recall(self, memory: JsonObject) -> None:
        for key, length in memory.items():
            if key.startswith(LENGTHS):
                group, number = key.removeprefix(LENGTHS).split("/")
                insort(self._numbers[group, str(length)], int(number))

    def note_step(self, key: str) -> None:
        self._last_step.set(key)

    def length_to_keep(self, wait: TimedWait) -> str:
        """Empty for a wait whose position is certain without it."""
        return "" if isinstance(wait, ForEvent) or asyncio.current_task() is self._main else str(wait.deadline)

    def next(self, wait: TimedWait) -> str:
        if isinstance(wait, ForEvent):
            kind = ["event", wait.name]
        else:
            kind = ["sleep", "" if asyncio.current_task() is self._main else self._last_step.get()]
        group = fingerprint(kind)[:32]
        alike = self._numbers[group, self.length_to_keep(wait)]
        while True:
            if not alike:
                self._counts[group] += 1
            position = f"{group}/{alike.pop(0) if alike else self._counts[group]}"
            if position not in self._taken:
                self._taken.add(position)
                self.note_step(position)
                return position


async def look(
    mission: MissionContext, attempt: AttemptKey, key: str, wait: TimedWait, known: object = None
) -> Woken | Held:
    """How the wait has ended, or else what holds its Task. `known` is its record, if the caller has read that."""
    if mission.recording:
        return await end_at_once(mission, mission.recording, attempt, key, wait)
    name = wait.name if isinstance(wait, ForEvent) else None
    record = WaitRecord.model_validate(known or {})
    if not record.ended_at:
        if name and await mission.vault.hide(name) != name:
            raise CannotWait("an event's name is shown to whoever may read the Mission, so it cannot hold a secret")
        async with attempts.locked(mission.db, attempt) as (tx, row):
            require_running(tx, row)
            record = await _brought_up_to_date(tx, attempt, key, wait, name)
        if not record.ended_at:
            return Held(awaits=(Awaited(event=name, until=record.until and record.until - tx.mission.clock_offset),))
    # With its markers left as they are: whoever sends an event must not be able to name a secret.
    return Woken(record.ended_at, await documents.get(mission.db, mission.row, record.data) if record.data else None)


async def _brought_up_to_date(
    tx: Transaction, attempt: AttemptKey, key: str, wait: TimedWait, name: str | None
) -> WaitRecord:
    now = tx.mission.now + tx.mission.clock_offset
    if stored := await attempts.recall(tx, attempt, key):
        record = WaitRecord.model_validate(stored)
    else:
        record = WaitRecord() if name and wait.deadline is None else await _begun(tx, attempt, key, wait, now)
    if record.ended_at:
        return record
    # An event that is there wins even past the deadline, which may have come while no worker was up.
    if name and (data := await notifications.take(tx, attempt, name, key)):
        record = record.model_copy(update={"ended_at": now, "data": data})
    elif record.until and record.until <= now:
        record = record.model_copy(update={"ended_at": now})
        if name:
            await notifications.note_timeout(tx, attempt, name)
    if record.ended_at or not stored:
        await attempts.forget(tx, attempt, key)
        await attempts.remember(tx, attempt, key, record.model_dump(mode="json"))
    return record


async def _begun(tx: Transaction, attempt: AttemptKey, key: str, wait: TimedWait, now: datetime) -> WaitRecord:
    """An executor that only retraces an earlier attempt keeps its deadlines, or months of waits would pass twice."""
    length = length_of(wait.deadline, now)
    if isinstance(wait.deadline, datetime):
        return WaitRecord(until=now + length)
    if attempt.number > 1 and not key.startswith(OF_CALLS):
        kept = WaitRecord.model_validate(await earlier.record_to_keep(tx, attempt, key, ask_user.name) or {})
        if kept.length == length:
            return WaitRecord(until=kept.until, length=length)
    return WaitRecord(until=now + length, length=length)
