"""The Mission's own records: its journal, the check on its attempts, and its outcome."""

import asyncio

from ...adapters.postgres import attempts, documents, journal, secrets
from ...adapters.temporal.connection import is_open
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import Audit, Audited, Outcome, Report
from ...domain.payloads.mission import Commit, Committed, Quote
from ...domain.text import abridge
from ..runtime.context import WorkerState

_QUOTED_CHARACTERS = 50_000


async def commit(rt: WorkerState, step: Commit) -> Committed:
    async with rt.db.locked(step.mission) as tx:
        committed = await journal.commit(tx, step.step, step.entry)
        if tx.mission.ended_at:
            rt.ended.append(step.mission)
        return committed


async def audit(rt: WorkerState, live: Audit) -> Audited:
    """Report for each attempt that cannot: its report was lost, or its workflow was closed from outside."""
    keys = [AttemptKey(mission=live.mission, task=task, number=number) for task, number in live.attempts.items()]
    outcomes = await asyncio.gather(*(_outcome(rt, key) for key in keys))
    return Audited(
        reports=tuple(
            Report(task=key.task, attempt=key.number, news=outcome)
            for key, outcome in zip(keys, outcomes, strict=True)
            if outcome
        )
    )


async def _outcome(rt: WorkerState, key: AttemptKey) -> Outcome | None:
    if is_open(await rt.stores.temporal.describe(key.workflow_id)):
        return None
    mission = await rt.db.mission(key.mission)
    reason = await documents.put(rt.db, mission, "the attempt's workflow was closed in Temporal before it had finished")
    async with rt.db.locked(key.mission) as tx:
        attempt = await attempts.get(tx, key)
        return (
            attempt.outcome if attempt.closed else await attempts.close(tx, key, Outcome(status="failed", text=reason))
        )


async def quote(rt: WorkerState, wanted: Quote) -> str:
    mission = await rt.db.mission(wanted.mission)
    [text] = await documents.texts(rt.db, mission, [wanted.text])
    return abridge((await secrets.load(rt.db, mission)).redact(text), _QUOTED_CHARACTERS)
