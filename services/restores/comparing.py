"""Finding the Missions of which Temporal knows more than Postgres does."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ...adapters.aio import finish_all
from ...adapters.postgres import missions
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.restores import comparisons, gaps
from ...adapters.temporal import evidence
from ...adapters.temporal.connection import Temporal
from ...adapters.temporal.encryption import CannotDecrypt
from ...domain.missions.request import MissionKey
from ...domain.restores.evidence import Run, is_ahead, may_hide_a_run, mission_of, own_runs, subject_of
from ...domain.restores.watermarks import RecordedIntent

_AT_ONCE = 16

RunId = tuple[str, str]
"""A workflow's id, and that of one of its runs."""


@dataclass(frozen=True)
class Gap:
    """A Mission that Postgres lacks in part or whole."""

    key: MissionKey
    runs: Sequence[Run]


def intents_of(runs: Iterable[Run]) -> list[RecordedIntent]:
    """Oldest first."""
    found = [intent for run in runs for mark in run.watermarks for intent in mark.intents]
    by_call = {(each.idempotency_key, each.deadline, each.undo and each.time): each for each in found}
    return sorted(by_call.values(), key=lambda intent: intent.time)


def has_revived_run(row: MissionRow, runs: Iterable[Run]) -> bool:
    """Whether a workflow that a recovery replaced is open again, after a reset or a restore of Temporal."""
    others = (run for run in own_runs(runs) if run.status == "open" and run.chain not in ("", row.chain))
    return bool(row.recovered_until and not row.ended_at and any(others))


@dataclass(frozen=True)
class StoreComparison:
    """`db` has no guard, so it can be used before the comparison is over."""

    db: Database
    temporal: Temporal
    namespace: str
    deployment: str

    async def gaps(self, whole_until: datetime, suspects: Mapping[MissionKey, Sequence[RunId]]) -> list[Gap]:
        """Oldest first. The Missions that Postgres or a step knows of are looked up, whether or not they are listed."""
        wanted = await self.recent(whole_until)
        for key, runs in suspects.items():
            wanted.setdefault(key, []).extend(runs)
        for row in await comparisons.unfinished(self.db, self.namespace):
            wanted.setdefault(row.key, [])
        room = asyncio.Semaphore(_AT_ONCE)

        async def look(key: MissionKey) -> Gap | None:
            async with room:
                # A suspect may have lost its rows long before the database was last taken for whole.
                return await self.gap(key, wanted[key], None if key in suspects else whole_until)

        found = [gap for gap in await finish_all(map(look, wanted)) if gap]
        return sorted(found, key=lambda gap: min((run.started for run in gap.runs), default=whole_until))

    async def recent(self, whole_until: datetime | None) -> dict[MissionKey, list[RunId]]:
        """The runs that are open or have closed since, without those whose Mission had completed by then.

        The run of one that failed or was cancelled may have gone on to undo it.
        """
        listed = [
            (mission_of(subject), (id, run_id), started, is_open)
            for id, run_id, started, is_open in await evidence.listed(self.temporal, _with_margin(whole_until))
            if (subject := subject_of(id))
        ]
        rows = await comparisons.rows_of(self.db, [key for key, *_ in listed])
        completed = (row for row in rows.values() if row.status == "completed" and not row.recovering)
        ends = {row.key: row.ended_at for row in completed if row.ended_at}
        found: defaultdict[MissionKey, list[RunId]] = defaultdict(list)
        for key, run, started, is_open in listed:
            if is_open or not (whole_until and key in ends and started < ends[key] <= whole_until):
                found[key].append(run)
        return dict(found)

    async def absent(self, whole_until: datetime) -> dict[MissionKey, list[RunId]]:
        """The recent runs of Missions that have no row."""
        listed = await self.recent(whole_until)
        rows = await comparisons.rows_of(self.db, listed.keys())
        return {key: runs for key, runs in listed.items() if key not in rows}

    async def gap(self, key: MissionKey, listed: Sequence[RunId], whole_until: datetime | None) -> Gap | None:
        try:
            runs = await self.runs(key, listed, _with_margin(whole_until))
        except CannotDecrypt:
            if await missions.find(self.db, key):
                raise
            # Another deployment, with keys of its own, shares the namespace.
            return None
        return await self._gap_in(key, runs)

    async def is_whole_without_list(self, row: MissionRow, whole_until: datetime) -> bool:
        """Whether its latest runs, which can be looked up, prove that the Mission has lost nothing."""
        since = whole_until - comparisons.MARGIN
        runs = await self.runs(row.key, [], since)
        return not (any(may_hide_a_run(run, row.chain, since) for run in runs) or await self._gap_in(row.key, runs))

    async def _gap_in(self, key: MissionKey, runs: Sequence[Run]) -> Gap | None:
        marks = [mark for run in runs for mark in run.watermarks]
        # The row is read after the histories, so it is behind them only if something was lost.
        if not (row := await missions.find(self.db, key)):
            return Gap(key, runs) if marks else None
        if row.recovering or has_revived_run(row, runs) or is_ahead(marks, row.uid, row.step, row.sequence):
            return Gap(key, runs)
        if not marks:
            return None
        documents = {ref for mark in marks for ref in (mark.document, *mark.named) if ref}
        async with self.db.session(row) as session:
            is_whole = documents == await gaps.held_documents(session, documents)
            is_whole = is_whole and not await gaps.lost_intents(session, intents_of(runs))
        return None if is_whole else Gap(key, runs)

    async def runs(self, key: MissionKey, listed: Iterable[RunId], since: datetime | None) -> list[Run]:
        """The listed runs, and the latest of each workflow that may have a newer one. None that is accounted for."""
        found: dict[str, Run] = {}

        async def read(id: str, run_id: str | None) -> None:
            if run_id not in found and (
                run := await evidence.read_run(self.temporal, self.deployment, id, run_id, since)
            ):
                found[run.run_id] = run

        await read(key.workflow_id, None)
        for id, run_id in listed:
            await read(id, run_id)
        named = {id for run in found.values() for id in (run.key.workflow_id, *run.children)}
        named |= {attempt.workflow_id for attempt in await comparisons.live_attempts(self.db, key)}
        current = {run.key.workflow_id for run in found.values() if run.status not in ("replaced", "terminated")}
        for id in sorted(named - current - {key.workflow_id}):
            await read(id, None)
        row = await missions.find(self.db, key)
        return [run for run in found.values() if not _is_accounted_for(run, row)]


def _with_margin(time: datetime | None) -> datetime | None:
    return time and time - comparisons.MARGIN


def _is_accounted_for(run: Run, row: MissionRow | None) -> bool:
    return bool(row and row.recovered_until and run.status != "open" and run.started <= row.recovered_until)
