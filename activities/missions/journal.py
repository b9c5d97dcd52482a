"""The Mission's own records: its journal, the check on its attempts, and its outcome."""

import asyncio

from ...adapters.postgres import attempts, documents, journal, secrets
from ...adapters.temporal.connection import is_open
from ...domain.errors import Refused
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import Audit, Audited, Outcome, Report
from ...domain.payloads.mission import Commit, Committed, Quote
from ...domain.text import abridge
from ...services.stores import Stores
from ...services.workflow_calls import cancelling
from ..runtime.worker_state import WorkerState

_QUOTED_CHARACTERS = 50_000


async def commit(worker: WorkerState, step: Commit) -> Committed:
    async with worker.db.locked(step.mission) as tx:
        # A terminated run's local activity goes on retrying, and its step's number may be the next one again.
        if step.run_started and tx.mission.recovered_until and step.run_started <= tx.mission.recovered_until:
            raise Refused("a recovery has replaced this run of the Mission's workflow, so it may record nothing")
        committed = await journal.commit(tx, step.step, step.entry)
        if tx.mission.ended_at:
            worker.ended.append(step.mission)
            worker.intake.load.left(step.mission)
    if not committed.missed:
        await cancelling.after_commit(worker.stores, tx.mission, step.entry.changes)
    return committed


async def audit(worker: WorkerState, live: Audit) -> Audited:
    """Report for each attempt that cannot: its report was lost, or its workflow was closed from outside."""
    keys = [AttemptKey(mission=live.mission, task=task, number=number) for task, number in live.attempts.items()]
    outcomes = await asyncio.gather(*(_outcome(worker.stores, key) for key in keys))
    return Audited(
        reports=tuple(
            Report(task=key.task, attempt=key.number, news=outcome)
            for key, outcome in zip(keys, outcomes, strict=True)
            if outcome
        )
    )


async def _outcome(stores: Stores, key: AttemptKey) -> Outcome | None:
    if is_open(await stores.temporal.describe(key.workflow_id)):
        return None
    row = await stores.db.mission(key.mission)
    reason = await documents.put(stores.db, row, "the attempt's workflow was closed in Temporal before it had finished")
    async with stores.db.locked(key.mission) as tx:
        attempt = await attempts.get(tx, key)
        return (
            attempt.outcome if attempt.closed else await attempts.close(tx, key, Outcome(status="failed", text=reason))
        )


async def quote(worker: WorkerState, wanted: Quote) -> str:
    row = await worker.db.mission(wanted.mission)
    [text] = await documents.texts(worker.db, row, [wanted.text])
    return abridge((await secrets.load(worker.db, row)).redact(text), _QUOTED_CHARACTERS)
