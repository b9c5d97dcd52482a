"""`prune`: deleting ended Missions from Temporal, the disk, Postgres and the blob store.

A Mission's rows are deleted after its histories and its folder, and the same commit records its blobs for deletion.
So if a run is interrupted, the next run finds what is left.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...adapters.git.files import delete
from ...adapters.postgres import blob_holds
from ...adapters.postgres.memory import records
from ...adapters.postgres.platform import copies, pruning
from ...adapters.postgres.platform.pruning import PruneCandidate, PruneFilter
from ...adapters.postgres.schedules import rows as schedules
from ...adapters.postgres.trials import datasets
from ...adapters.postgres.workflow_calls import calls as workflow_calls
from ...adapters.temporal import histories
from ...adapters.temporal.histories import WorkflowRun
from ...domain.errors import Unavailable
from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.platform.pruning import LISTED, HeldBack, Pruned, PruneRequest, held_back, may_go
from ...domain.workflow_calls.payloads import watcher_id
from ..schedules import syncing
from ..stores import Stores

Lineage = list[PruneCandidate]

# Events stand for a Mission's size, so that long Missions make short batches.
_EVENTS_IN_A_TRANSACTION = 20_000
_LISTING_LAG_SECONDS = 600
# Readers see a Mission end a moment before its workflow closes.
_CLOSING_SECONDS = 5
_LIVE_COPY = "it is another user's, and is working with a copy of this user's messages: prune again when it has ended"


async def prune(stores: Stores, org: str, wanted: PruneRequest, confirm: bool) -> Pruned:
    # These go first, so that they start nothing while the user's Missions are being deleted.
    theirs = await schedules.of_org(stores.db, org, wanted.user) if wanted.user and not wanted.older_than else []
    for schedule in theirs if confirm else ():
        await syncing.remove(stores, org, schedule.id)
    selection = await pruning.select(stores.db, org, wanted)
    job = _PruneJob(stores, selection, Pruned(org=org, confirmed=confirm, schedules=len(theirs)))
    if wanted.user and selection.quoting:
        await job.erase_copies(wanted.user)
    after = ""
    while page := await pruning.lineages(stores.db, selection, after):
        for batch in _batches(page):
            await job.take(batch)
        after = page[-1][0].lineage
    if wanted.user:
        # An imported record's time can be ahead of the clock.
        cutoff = selection.cutoff if wanted.older_than else None
        erased = await records.erase_user(stores.db, org, wanted.user, cutoff, confirm)
        cases = await datasets.erase_user(stores.db, org, wanted.user, cutoff, confirm)
        job.report = job.report.model_copy(update={"memories": erased, "cases": cases})
    if not confirm:
        return job.report
    await pruning.delete_the_rest(stores.db, selection)
    return job.report.model_copy(update={"blobs": await blob_holds.sweep(stores.db, org)})


async def delete_trials_on(stores: Stores, org: str, dataset: str) -> None:
    """The trial Missions that run a dataset's cases hold copies of them, and go with the dataset, even if live."""
    selection = await pruning.select(stores.db, org, PruneRequest(older_than=None, user=None, unknown_effects=False))
    job, after = _PruneJob(stores, selection, Pruned(org=org, confirmed=True)), ""
    while page := await pruning.trials_on(stores.db, selection, dataset, after):
        await job.delete_trials(page)
        after = page[-1].lineage


def _batches(page: list[Lineage]) -> Iterator[list[Lineage]]:
    batch: list[Lineage] = []
    for lineage in page:
        batch.append(lineage)
        if lineage is page[-1] or sum(each.events for one in batch for each in one) >= _EVENTS_IN_A_TRANSACTION:
            yield batch
            batch = []


@dataclass
class _PruneJob:
    stores: Stores
    selection: PruneFilter
    report: Pruned

    async def erase_copies(self, user: str) -> None:
        """Another user's Mission stays, without what it was shown of the conversation."""
        db, selection = self.stores.db, self.selection
        if self.report.confirmed:
            await copies.mark(db, selection.org, user, selection.quoting)
        cutoff = selection.cutoff if selection.wanted.older_than else None
        for lineage in await copies.of_other_users(db, selection.org, selection.quoting, cutoff):
            if lineage.live:
                self._hold([HeldBack(id=id, reason="live_copy", detail=_LIVE_COPY) for id in lineage.missions])
                continue
            if self.report.confirmed:
                await self._delete_trials_of(lineage.missions)
                await copies.erase(db, selection.org, user, lineage.missions)
            self._note(copies=self.report.copies + len(lineage.missions))

    async def take(self, batch: list[Lineage]) -> None:
        going = self._sift(batch)
        runs = await self._runs([each for lineage in going for each in lineage])
        open = {run.workflow_id for run in runs if run.open}
        going = self._sift([[replace(m, workflow_open=self._workflow(m) in open) for m in one] for one in going])
        if going and self.report.confirmed:
            await self._delete_trials_of([each.id for lineage in going for each in lineage])
            await self._delete_outside([each for lineage in going for each in lineage], runs)
            going = self._sift(await pruning.delete(self.stores.db, self.selection, [one[0].lineage for one in going]))
        gone, report = [each for lineage in going for each in lineage], self.report
        self._note(
            missions=report.missions + len(gone),
            ids=(*report.ids, *(each.id for each in gone))[:LISTED],
            unknown_effects=(*report.unknown_effects, *(each.id for each in gone if each.unknown_effect))[:LISTED],
        )

    async def _delete_trials_of(self, originals: list[str]) -> None:
        """A trial Mission may itself have been tried, as when its result is scored."""
        if trials := await pruning.trials_of(self.stores.db, self.selection, originals):
            await self.delete_trials(trials)

    async def delete_trials(self, trials: list[PruneCandidate]) -> None:
        await self._delete_trials_of(ids := [each.id for each in trials])
        workflows = [self._workflow(each) for each in await self._in_this_namespace(trials)]
        await self._delete_outside(trials, await histories.runs(self.stores.temporal, workflows, workflows))
        await pruning.delete_trials(self.stores.db, self.selection.org, ids)

    def _sift(self, batch: list[Lineage]) -> list[Lineage]:
        """The lineages that may go. The others are reported."""
        wanted = self.selection.wanted
        self._hold([each for lineage in batch for each in held_back(lineage, wanted)])
        return [lineage for lineage in batch if may_go(lineage, wanted)]

    def _hold(self, held: list[HeldBack]) -> None:
        self._note(held=self.report.held + len(held), held_back=(*self.report.held_back, *held)[:LISTED])

    def _note(self, **fields: object) -> None:
        self.report = self.report.model_copy(update=fields)

    def _workflow(self, mission: PruneCandidate) -> str:
        return MissionKey(org=self.selection.org, id=mission.id).workflow_id

    async def _in_this_namespace(self, missions: list[PruneCandidate]) -> list[PruneCandidate]:
        namespace = await self.stores.temporal.namespace_id()
        return [each for each in missions if each.namespace == namespace]

    async def _runs(self, missions: list[PruneCandidate]) -> list[WorkflowRun]:
        ages = {self._workflow(each): each.seconds_since_end or 0 for each in await self._in_this_namespace(missions)}
        fresh = [id for id, age in ages.items() if age < _LISTING_LAG_SECONDS]
        waited = 0.0
        while True:
            runs = await histories.runs(self.stores.temporal, list(ages), fresh)
            if not any(run.open and ages[run.workflow_id] + waited < _CLOSING_SECONDS for run in runs):
                return runs
            await asyncio.sleep(0.2)
            waited += 0.2

    async def _delete_outside(self, missions: list[PruneCandidate], runs: list[WorkflowRun]) -> None:
        stores, here = self.stores, {each.id: each for each in await self._in_this_namespace(missions)}
        attempts = await pruning.attempts(stores.db, self.selection.org, list(here))
        fresh = [key for key in attempts if (here[key.mission.id].seconds_since_end or 0) < _LISTING_LAG_SECONDS]
        children = await histories.runs(stores.temporal, _workflow_ids(attempts), _workflow_ids(fresh))
        # A watcher's history holds the arguments and the result of the user's workflow.
        watchers = [watcher_id(key) for key in await workflow_calls.keys(stores.db, self.selection.org, here)]
        children += await histories.runs(stores.temporal, watchers, watchers)
        own = {self._workflow(each) for each in here.values()}
        await histories.delete(stores.temporal, [*children, *(run for run in runs if run.workflow_id in own)])
        home = stores.settings.perdure_home
        await asyncio.to_thread(_remove, [home / "workspaces" / each.uid for each in missions])


def _workflow_ids(attempts: list[AttemptKey]) -> list[str]:
    """Format 1 did not shorten long ones."""
    return sorted({id for key in attempts for id in (key.workflow_id, key.path)})


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        try:
            with suppress(FileNotFoundError):
                delete(folder)
        except OSError as error:
            raise Unavailable(f"cannot delete {folder} ({error}): remove it, and run `prune` again") from error
