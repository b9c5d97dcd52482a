"""Carrying Missions on, or closing them, after Temporal has lost their workflows or a part of them."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...adapters.postgres import journal, workers
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.restores import comparisons, gaps
from ...adapters.postgres.schedules import rows as schedules
from ...domain.errors import NotFound, Refused
from ...domain.missions.changes import Recovered
from ...domain.missions.request import MissionKey
from ...domain.restores.evidence import Run, own_runs
from ...domain.workers.silence import WORKFLOW_TASK_TIMEOUT
from ..missions import liveness
from ..schedules import syncing
from ..stores import Stores
from ..waits import notifying
from . import replacing
from .comparing import StoreComparison, has_revived_run

Cause = Literal["other_namespace", "no_workflow", "behind"]


@dataclass(frozen=True)
class Stranded:
    """A Mission that no workflow of this namespace will bring to its end."""

    row: MissionRow
    cause: Cause
    runs: Sequence[Run]

    @property
    def may_catch_up(self) -> bool:
        """A worker may be committing in a pending task, which the history then soon shows. A restored task may not."""
        has_task = any(run.status == "open" and run.has_workflow_task for run in own_runs(self.runs))
        return self.cause == "behind" and has_task


async def recover(
    stores: Stores, only: Collection[MissionKey] = (), *, close: bool = False, confirm: bool = True
) -> list[Stranded]:
    """Give each stranded Mission a new workflow or, with `close`, end it. Without `confirm`, only name them.

    Unless Missions are named, the schedules of another namespace move to this one too.
    """
    # Postgres may have been restored too, and the workers that would mend that are stopped.
    stores.guard.mends = confirm
    await stores.guard.compare()
    db, namespace = stores.db, await stores.temporal.namespace_id()
    comparison = StoreComparison(db, stores.temporal, namespace, await comparisons.deployment(db))
    found = await _stranded(comparison, only)
    moving = [] if only else await schedules.outside(db, namespace)
    for other in {row.namespace for row in (*(each.row for each in found), *moving)} - {namespace}:
        if alive := await workers.alive(db, other):
            raise Refused(
                f"the worker {alive[0].identity} still serves the Temporal namespace that these Missions ran in: "
                "check TEMPORAL_ADDRESS or, if that Temporal is lost, stop its workers and wait ten seconds"
            )
    if confirm:
        for each in found:
            await _carry_on(stores, comparison, each, close=close)
        for row in await comparisons.unfinished(db, namespace):
            await notifying.signal_again(stores, row)
        if not only:
            await comparisons.move_ended(db, namespace)
        for schedule in moving:
            await syncing.ensure(stores, schedule)
    return found


async def _stranded(comparison: StoreComparison, only: Collection[MissionKey]) -> list[Stranded]:
    db, listed = comparison.db, await comparison.recent(None)
    rows = await comparisons.rows_of(db, only or listed.keys())
    if missing := [key for key in only if key not in rows]:
        raise NotFound(f"org {missing[0].org!r} has no Mission {missing[0].id!r}: `perdure list` shows its Missions")
    if not only:
        rows |= {row.key: row for row in await comparisons.unfinished(db, None)}

    async def among(candidates: Iterable[MissionRow]) -> list[Stranded]:
        found: list[Stranded] = []
        for row in candidates:
            runs = await comparison.runs(row.key, listed.get(row.key, ()), None)
            if cause := _cause(row, comparison.namespace, own_runs(runs)):
                found.append(Stranded(row, cause, runs))
        return found

    first = await among(rows.values())
    if not (unsure := [each.row for each in first if each.may_catch_up]):
        return first
    await asyncio.sleep(2 * WORKFLOW_TASK_TIMEOUT.total_seconds())
    return [each for each in first if not each.may_catch_up] + await among(unsure)


def _cause(row: MissionRow, namespace: str, runs: Sequence[Run]) -> Cause | None:
    """`row` was read before the runs, so a workflow that is at rest has seen all of its journal."""
    if run := next((run for run in runs if run.status == "open"), None):
        seen = max((mark.step for mark in run.watermarks), default=row.step)
        return "behind" if row.recovering or seen < row.step or has_revived_run(row, runs) else None
    if row.ended_at and not row.recovering:
        return None
    if row.namespace != namespace:
        return "other_namespace"
    return "no_workflow" if row.recovering or (row.chain and not runs) else None


async def _carry_on(stores: Stores, comparison: StoreComparison, stranded: Stranded, *, close: bool) -> None:
    """Postgres is whole, so the same attempts go on: each of their steps finds its stored result."""
    db, row = stores.db, stranded.row
    if not await gaps.begin_recovery(db, row, comparison.namespace):
        return
    runs = await replacing.stop_runs(comparison, row, stranded.runs)
    chain = None
    if close:
        await liveness.close(stores, await db.mission(row.key), "its workflow was lost with Temporal's data")
    else:
        if row.release and not row.ended_at:
            async with db.locked(row.key) as tx:
                await journal.append(tx, [Recovered(lost="temporal")])
        steering = await replacing.steering_of(comparison, row, runs)
        chain = await replacing.start_again(comparison, row, steering.again)
    await gaps.end_recovery(db, row, chain, max((run.started for run in runs), default=None))
