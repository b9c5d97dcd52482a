"""Keeping every step and every write away from a database that may have been restored, until that is ruled out.

The query that loads a Mission also says whether the database is still the one that was last compared with Temporal.
If a comparison takes long, a Mission that has lost nothing is cleared by itself, for everything but effects.
"""

import asyncio
import contextvars
import logging
import secrets
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import datetime

from ...adapters.aio import finish_all
from ...adapters.logs import log
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.restores import comparisons, gaps
from ...adapters.postgres.restores.comparisons import ComparisonClaim
from ...adapters.temporal import evidence, key_uses
from ...adapters.temporal.connection import Temporal
from ...domain.errors import PerdureError, Unavailable
from ...domain.lru import LruCache
from ...domain.missions.request import MissionKey
from ...domain.restores.evidence import mission_of, subject_of
from ...domain.restores.watermarks import KeyUse
from .comparing import Gap, RunId, StoreComparison
from .mending import mend_all

SETTLING_SECONDS = 2.0
"""A comparison waits this long for Temporal to hear of what was committed just before the restore."""

_PATIENCE_SECONDS = 2 * SETTLING_SECONDS
_LOOK_AGAIN_SECONDS = (60.0, 600.0)
_WATCH_SECONDS = 3.0
_WAIT_SECONDS = 0.2
_MOST_RECORDED = 10_000


class RestoreGuard:
    """A client's does not mend, as it may have been pointed at a copy, whose Missions are not its to replace."""

    def __init__(self, db: Database, temporal: Temporal) -> None:
        self._db, self._temporal = db, temporal
        self._namespace: str | None = None
        self._incarnation: str | None = None
        self._standing: str | None = None
        """The incarnation that `compare` last found. `_incarnation` is the one that a Mission was last loaded from."""
        self._on_change: Callable[[], None] | None = None
        self._comparing: asyncio.Task[None] | None = None
        self._suspects: dict[MissionKey, Sequence[RunId]] = {}
        """The Missions that were found to lack something, with any runs that show it."""
        self._damaged: dict[MissionKey, MissionRow] = {}
        """The Missions that need a recovery whatever their histories say, as they were then."""
        self._claim: str | None = None
        self._claim_seen = 0.0
        self._cleared: set[str] = set()
        """The uids of the Missions that were found whole under `_claim`."""
        self._clearing = asyncio.Semaphore(4)
        self._later_looks: list[tuple[float, datetime]] = []
        """When to look at Temporal's list again, and from what time on."""
        self._recorded = LruCache[tuple[str | None, ...], bool](_MOST_RECORDED)
        """The uses of conversations that need no second record or look, until the next comparison."""
        self.deployment = ""
        self.mends = False

    async def serve(self, on_change: Callable[[], None]) -> None:
        """Be a worker's guard from now on. `on_change` drops what was cached from an earlier incarnation."""
        self._on_change, self.mends = on_change, True
        self.deployment = await comparisons.deployment(self._db)
        await self._compare_within(_PATIENCE_SECONDS)

    async def watch(self) -> None:
        """A restore must be mended even if no step runs, since clients wait for that."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            try:
                await self.compare()
                await self._look_again()
            except Unavailable:
                continue
            except Exception as error:
                log(logging.ERROR, "work waits, as Postgres cannot be compared with Temporal", error=repr(error))

    async def close(self) -> None:
        if self._comparing and self._comparing.cancel():
            await asyncio.wait([self._comparing], timeout=1)

    def admits(self, mission: MissionRow, incarnation: str | None, claim: str | None, *, writing: bool) -> bool:
        if self._namespace and mission.namespace != self._namespace:
            return True
        if incarnation and incarnation != self._incarnation:
            if self._incarnation and self._on_change:
                self._on_change()
            self._incarnation, self._claim, self._cleared = incarnation, None, set()
        is_cleared = claim is not None and claim == self._claim and mission.uid in self._cleared
        return bool(incarnation) or (is_cleared and not mission.recovering) or not (writing or self.mends)

    async def clear(self, mission: MissionRow, claim: str | None) -> None:
        """Return once it is worth asking again whether the Mission is admitted."""
        if claim is None:
            await self._compare_within(_WAIT_SECONDS)
            return
        if claim != self._claim:
            self._claim, self._claim_seen, self._cleared = claim, time.monotonic(), set()
            if self._on_change:
                self._on_change()
        if await self._compare_within(self._claim_seen + _PATIENCE_SECONDS - time.monotonic()):
            return
        cleared = self._cleared
        if mission.recovering or mission.key in self._suspects or await self._may_have_gap(mission):
            await self.compare()
        else:
            cleared.add(mission.uid)

    async def _may_have_gap(self, mission: MissionRow) -> bool:
        async with self._clearing:
            if mission.uid in self._cleared:
                return False
            async with self._comparison() as comparison:
                whole_until = await comparisons.whole_until(comparison.db, comparison.namespace)
                return not (whole_until and await comparison.is_whole_without_list(mission, whole_until))

    async def finish_comparing(self) -> None:
        """Wait for a comparison that this process knows to be going on. Otherwise this costs nothing."""
        if self._claim:
            await self.compare()

    async def compare(self) -> None:
        """Return once the database is known to hold all that Temporal's histories speak of."""
        await self._compare_within(None)

    async def _compare_within(self, seconds: float | None) -> bool:
        """False if the comparison is still going on."""
        if not self._comparing or self._comparing.done():
            # Outside the caller's context, whose trace and progress would be everybody's.
            self._comparing = asyncio.create_task(self._compare(), context=contextvars.Context())
            self._comparing.add_done_callback(lambda task: task.cancelled() or task.exception())
        done, _ = await asyncio.wait([self._comparing], timeout=seconds)
        for task in done:
            task.result()
        return bool(done)

    async def suspect(self, key: MissionKey) -> None:
        """A step lacks what it needs. That is the only sign of a restore which keeps the server's incarnation."""
        await self.compare()
        async with self._comparison() as comparison:
            await self._look_at(comparison, key, [])
        await self.compare()

    async def recover(self, mission: MissionRow) -> None:
        """Its workflow holds a reference to a lost text. The run that stored it may be one that no comparison reads."""
        self._damaged[mission.key] = mission
        await self.compare()

    async def record_key_use(self, name: str, use: KeyUse) -> bool:
        """Have Temporal record a use whose intent is committed, unless the ledger may have lacked an earlier one.

        A comparison misses a Mission that began in the gap for as long as Temporal's list lacks it.
        """
        db, namespace = self._db, await self._temporal.namespace_id()
        for earlier in await key_uses.latest(self._temporal, name):
            subject = subject_of(earlier.workflow_id)
            # At any other time, a Mission that Postgres lacks has been pruned.
            if not (subject and await comparisons.may_have_lost(db, namespace, earlier.time)):
                continue
            async with self._comparison() as comparison:
                if await self._look_at(comparison, mission_of(subject), [(earlier.workflow_id, earlier.run_id)]):
                    return False
            # Another process may have mended that Mission since the intent was committed.
            if not await comparisons.has_stood_since(db, namespace, use.time):
                return False
        await key_uses.record(self._temporal, name, use)
        return True

    async def record_conversation_use(self, name: str, use: KeyUse) -> bool:
        """Have Temporal record a use, unless the ledger lacks an earlier one, which the next comparison then mends."""
        recorded = (name, use.run_id, self._incarnation, self._standing)
        if self._recorded.get(recorded):
            return True
        latest, uses = await key_uses.read(self._temporal, name, None)
        if runs := await self._runs_in_gaps(name, latest, uses):
            async with self._comparison() as comparison:
                lacks = [await self._look_at(comparison, key, runs[key]) for key in runs]
            if any(lacks):
                return False
        await key_uses.record(self._temporal, name, use.model_copy(update={"previous": latest}))
        return self._recorded.put(recorded, True)

    async def _runs_in_gaps(self, name: str, latest: str | None, uses: list[KeyUse]) -> dict[MissionKey, list[RunId]]:
        """Going back from `uses`. One that no restore may have lost was recorded after a look at all before it."""
        namespace, pending, seen = await self._temporal.namespace_id(), [*uses], {None, latest}
        found: dict[MissionKey, list[RunId]] = {}
        while pending:
            use = pending.pop()
            subject = subject_of(use.workflow_id)
            if subject and await comparisons.may_have_lost(self._db, namespace, use.time):
                found.setdefault(mission_of(subject), []).append((use.workflow_id, use.run_id))
                if use.previous not in seen:
                    seen.add(use.previous)
                    pending += (await key_uses.read(self._temporal, name, use.previous))[1]
        return found

    async def _look_at(self, comparison: StoreComparison, key: MissionKey, runs: Sequence[RunId]) -> bool:
        """True if the Mission lacks something, which the next comparison then mends."""
        if gap := await comparison.gap(key, runs, None):
            self._suspects[key] = runs
        return gap is not None

    async def _look_again(self) -> None:
        """One shard of Temporal may list its workflows later than those that the probes were on."""
        if not self._later_looks or time.monotonic() < (look := min(self._later_looks))[0]:
            return
        async with self._comparison() as comparison:
            for key, runs in (await comparison.absent(look[1])).items():
                await self._look_at(comparison, key, runs)
        self._later_looks.remove(look)

    @asynccontextmanager
    async def _comparison(self) -> AsyncGenerator[StoreComparison]:
        namespace, db = await self._temporal.namespace_id(), await self._db.separate()
        try:
            yield StoreComparison(db, self._temporal, namespace, await comparisons.deployment(db))
        finally:
            await db.close()

    async def _compare(self) -> None:
        namespace = self._namespace = await self._temporal.namespace_id()
        # Only this process knows its suspects, so another's comparison does not settle them.
        while not (standing := await comparisons.standing(self._db, namespace)) or self._suspects or self._damaged:
            if standing:
                await comparisons.doubt(self._db, namespace)
            if claim := await comparisons.claim(self._db, namespace, secrets.token_hex(8), mends=self.mends):
                await self._hold(claim)
            else:
                await asyncio.sleep(_WAIT_SECONDS)
        self._standing = standing

    async def _hold(self, claim: ComparisonClaim) -> None:
        """Do the work for as long as the claim lasts. Whoever comes next takes up what was left."""
        work, agreed = asyncio.create_task(self._work(claim)), False
        try:
            while not (await asyncio.wait([work], timeout=comparisons.CLAIM.total_seconds() / 4))[0]:
                if not await comparisons.renew(self._db, claim):
                    return
            if self.mends or not work.exception() or await comparisons.renew(self._db, claim):
                work.result()
                agreed = True
        finally:
            work.cancel()
            with suppress(PerdureError):
                await comparisons.release(self._db, claim, agreed=agreed)

    async def _work(self, claim: ComparisonClaim) -> None:
        if not claim.is_first:
            await finish_all([asyncio.sleep(SETTLING_SECONDS), self._wait_for_list()])
        suspects = dict(self._suspects)
        async with self._comparison() as comparison:
            # Under the claim, so that whoever takes that over finds them marked.
            while self._damaged:
                await gaps.begin_recovery(comparison.db, self._damaged.popitem()[1], comparison.namespace)
            if found := await comparison.gaps(claim.whole_until, suspects):
                await self._mend(comparison, found)
        self._suspects = {key: runs for key, runs in self._suspects.items() if key not in suspects}
        if self.mends and not claim.is_first:
            self._later_looks += [(time.monotonic() + wait, claim.whole_until) for wait in _LOOK_AGAIN_SECONDS]

    async def _wait_for_list(self) -> None:
        """Only Temporal's list tells of a Mission that began in the gap, and that list may lag by any time."""
        patience = 10.0
        while True:
            # New ones each round, since a restore of Temporal may have lost the last.
            probes, until = await evidence.start_probes(self._temporal), time.monotonic() + patience
            while time.monotonic() < until:
                await asyncio.sleep(patience / 20)
                if await evidence.are_listed(self._temporal, probes):
                    return
            log(logging.WARNING, "effects wait until Temporal's list of workflows has caught up", seconds=patience)
            patience *= 2

    async def _mend(self, comparison: StoreComparison, found: list[Gap]) -> None:
        if not self.mends:
            raise Unavailable(
                f"Postgres at {self._db.place} is behind Temporal, as after a restore: it lacks a part of Mission "
                f"{found[0].key.id!r}. Start a worker, which recovers such Missions, or run `perdure recover --yes`"
            )
        log(logging.WARNING, "Postgres is behind Temporal, so no effect runs until that is mended", missions=len(found))
        await mend_all(comparison, found)
