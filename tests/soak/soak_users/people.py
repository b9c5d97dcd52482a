"""A scripted stand-in for one Mission's user and operator. It has only the SDK, and the recorder to look things up."""

import asyncio
import json
import random
import time
import traceback
from contextlib import suppress
from itertools import count

from perdure import Limits, NotFound, Refused, Unavailable
from perdure.domain.base import digest
from perdure.domain.missions.events import MISSION_ENDS
from perdure.domain.missions.request import retry_id

from .answers import decide, seconds_to_wait

ATTEMPT_ENDS = ("task.completed", "attempt.failed", "attempt.rejected", "task.cancelled", "task.superseded")
_LIMITS = Limits(max_turns=40, max_repeats=20)
_NO_SECOND_CHANCE = _LIMITS.model_copy(update={"max_attempts": 1, "max_plan_versions": 1})


async def patiently(work):
    while True:
        try:
            return await work()
        except Unavailable:
            await asyncio.sleep(0.5)


def glimpse(event):
    """Enough of an event to tell later whether it was the same."""
    return [event["sequence"], event["type"], digest(json.dumps(event["data"], sort_keys=True))[:12]]


def _is_cue(event, order, how):
    """Whether to send the event of an order now."""
    if how == "early":
        return event.type == "mission.started"
    if how == "late":
        return event.type == "event.timed_out" and event.data["name"] == order
    return how != "missing" and event.type == "tool.called" and f'"{order}"' in event.data["arguments"]


class Person:
    """Sees one Mission through: the script's own, or the retry of `original`."""

    def __init__(self, rig, script, original=None):
        self.script, self.id = script, retry_id(original) if original else script.id
        self.notes = {"sent": [], "answers": [], "notified": [], "errors": [], "rejoined": None}
        self.events, self.is_done, self.heard_at = [], False, time.time()
        self._rig, self._original, self._handle = rig, original, rig.client.handle(self.id)
        self._steering = [] if original else list(script.steering)
        self._dice, self._numbers, self._sending = random.Random(repr(script)), count(1), asyncio.Lock()
        self._following = None

    @property
    def end(self):
        return next((event for event in reversed(self.events) if event.type in MISSION_ENDS), None)

    @property
    def is_following(self):
        return not self.is_done and bool(self.events) and not self.end

    @property
    def attempts(self):
        """The Task and the number of each attempt that is under way, as far as this person has heard."""
        live = {}
        for event in self.events:
            if event.type == "task.started":
                live[event.data["task"]] = event.data["attempt"]
            elif event.type in ATTEMPT_ENDS:
                live.pop(event.data["task"], None)
        return list(live.items())

    async def see_through(self):
        """Until the Mission has ended, and no restore can take that back."""
        while not self._following:
            following = self._following = asyncio.create_task(self._noting_errors(self._follow()))
            try:
                await asyncio.wait([following])
            finally:
                following.cancel()
            await self._rig.backups.past_losing()
        self.is_done = True

    def go_back_to(self, sequence):
        """After a restore, a reader must read again from the last event that Postgres has kept."""
        del self.events[sequence:]
        if self._following:
            self._following.cancel()
            self._following = None

    async def _start(self, client, request=None):
        script = self.script
        if self._original and not request:
            return await client.handle(self._original).retry()
        context = {"recorder": str(self._rig.recorder.folder), "quirks": script.quirks, "faults": script.faults}
        return await client.start(
            request or "Settle the orders",
            app="soak",
            id=self.id,
            user=script.user,
            conversation=script.conversation,
            context=context,
            # With no agents to choose from, the first turn starts beside the routing call.
            agents=None if "helper" in script.jobs else [],
            limits=_NO_SECOND_CHANCE if script.fails else _LIMITS,
        )

    async def _noting_errors(self, work):
        try:
            await work
        except Exception:
            self.notes["errors"].append(traceback.format_exc())

    async def _follow(self):
        await patiently(lambda: self._start(self._rig.client))
        async with asyncio.TaskGroup() as errands:

            def react_to(event):
                for errand in self._reactions(event):
                    errands.create_task(self._noting_errors(errand))

            async def read():
                # After an outage it goes on from its cursor.
                async for event in self._handle.events(len(self.events)):
                    self.events.append(event)
                    self.heard_at = time.time()
                    react_to(event)

            for event in self._still_waiting():
                react_to(event)
            await patiently(read)

    def _still_waiting(self):
        """The questions and the pause that are open again, now that a restore has lost what came after them."""
        waiting = {}
        for event in self.events:
            if event.type in ("interaction.opened", "mission.paused"):
                waiting[event.data.get("interaction")] = event
            elif event.type in ("interaction.answered", "interaction.withdrawn", "mission.resumed"):
                waiting.pop(event.data.get("interaction"), None)
        return waiting.values()

    def _reactions(self, event):
        if event.type == "interaction.opened":
            yield self._answer(event.data)
        if event.type == "mission.paused":
            yield self._resume()
        for order, how in self.script.events.items():
            if _is_cue(event, order, how):
                yield from (self._notify(order) for _ in range(2 if how == "doubled" else 1))
        for position, kind in list(self._steering):
            if position == event.sequence:
                self._steering.remove((position, kind))
                # Guidance comes in pairs, so that there is an order to keep.
                yield from (self._send(kind) for _ in range(1 + (kind == "guide")))

    async def _resume(self):
        await asyncio.sleep(self._dice.uniform(1, 8))
        await self._send("resume")

    async def _send(self, kind):
        """A message that met an outage may or may not have arrived. A resume or a cancel is then sent again."""
        async with self._sending:
            while True:
                by = f"message#{next(self._numbers)}"
                sent = {
                    "kind": "cancel" if kind == "undo" else kind,
                    "by": by,
                    "receipt": "unsure",
                    "time": time.time(),
                }
                self.notes["sent"].append(sent)
                texts = [f"Mind {by}."] if kind in ("guide", "revise_goal") else []
                options = {"undo": True} if kind == "undo" else {}
                try:
                    receipt = await getattr(self._handle, sent["kind"])(*texts, by=by, **options)
                    sent["receipt"] = receipt.status
                except Refused as error:
                    sent.update(receipt="refused", why=str(error))
                except Unavailable:
                    if not texts and kind != "pause":
                        await asyncio.sleep(2)
                        continue
                finally:
                    sent["receipt_time"] = time.time()
                return

    async def _notify(self, order):
        """Its id makes it safe to send again after an outage."""
        sent = {"name": order, "receipt": "unsure", "time": time.time()}
        self.notes["notified"].append(sent)
        # A restore may have lost the whole Mission.
        with suppress(NotFound):
            receipt = await patiently(lambda: self._handle.notify(order, {"about": order}, id="news", by="outside"))
            sent.update(receipt=receipt.status, receipt_time=time.time())

    async def _answer(self, asked):
        id, tried = asked["interaction"], []
        note = {"interaction": id, "kind": asked["kind"], "arguments": asked["question"].get("arguments")}
        note |= {"receipt": "unsure", "time": time.time(), "tried": []}
        self.notes["answers"].append(note)

        async def give(answer):
            try:
                return (await self._handle.answer(id, answer, by="operator")).status
            except Refused:
                return "refused"

        async def look_and_give():
            await asyncio.sleep(seconds_to_wait(asked, time.time()))
            if (latest := decide(asked, self.script, self._rig.recorder)) not in tried:
                tried.insert(0, latest)
                note["tried"].append(latest[0])
            # An earlier answer may have been stored just before an outage, and is then the only one that is taken.
            for answer, contrary in sorted(tried, key=lambda each: each != latest):
                if (receipt := await give(answer)) != "refused":
                    return answer, contrary, receipt
            return *latest, "refused"

        await asyncio.sleep(self._dice.uniform(0, 0.5))
        answer, contrary, receipt = await patiently(look_and_give)
        note.update(receipt=receipt, receipt_time=time.time())
        if receipt == "applied" and asked["kind"] == "approval":
            repeated = await patiently(lambda: give(answer))
            note.update(repeated=repeated, contradicted=await patiently(lambda: give(contrary)))

    async def come_back(self, client):
        """Once the Mission has ended: start it again, start something else under its id, and cancel it."""
        await self._noting_errors(patiently(lambda: self._come_back(client)))

    async def _come_back(self, client):
        joined = (await self._start(client)).joined
        try:
            await self._start(client, "Something else")
            refused = False
        except Refused:
            refused = True
        cancel = await client.handle(self.id).cancel()
        self.notes["rejoined"] = {"joined": joined, "refused": refused, "cancel": cancel.status}
