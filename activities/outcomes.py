"""How an attempt comes to its outcome."""

from ..adapters.postgres import attempts, documents
from ..adapters.postgres.database import Transaction
from ..domain import prompts
from ..domain.base import Ref
from ..domain.compaction import Line
from ..domain.request import AttemptKey
from ..domain.steps import Outcome, Progress, Proposed, Turn
from .runtime import Assignment, Scope, still_open


async def fail_attempt(scope: Scope, key: AttemptKey, reason: str, *, fatal: bool = False) -> Outcome:
    text = await documents.put(scope.db, scope.mission, await scope.vault.hide(reason))
    async with scope.db.locked(key.mission) as tx:
        still_open(await attempts.get(tx, key))
        return await attempts.close(tx, key, Outcome(status="fatal" if fatal else "failed", text=text))


def is_evaluated(scope: Scope, work: Assignment) -> bool:
    """Delegated work is judged as a part of its caller's."""
    planned = not (work.start.direct or work.start.callers)
    return planned and bool(work.task.acceptance or "evaluator" in scope.pinned.release.stages)


def on_result(scope: Scope, work: Assignment, tx: Transaction, result: Ref) -> Proposed | Outcome:
    if is_evaluated(scope, work) or (work.agent and work.agent.reflection):
        return Proposed(result=result)
    return Outcome(status="accepted", text=result, guided=tx.mission.guided)


async def conclude(scope: Scope, work: Assignment, turn: Turn, result: str) -> Progress | None:
    """End a turn with a result that no model of this attempt wrote. None if guidance or another try came first."""
    key, result = turn.attempt, await scope.vault.hide(result)
    ref = await documents.put(scope.db, scope.mission, result)
    async with scope.db.locked(key.mission) as tx:
        if await attempts.unseen_guidance(tx, still_open(await attempts.get(tx, key))):
            return None
        progress = on_result(scope, work, tx, ref)
        line = Line(turn.number, 0, prompts.message("assistant", result), None, progress.model_dump(mode="json"))
        if not await attempts.add_line(tx, key, line):
            return None
        return await attempts.close(tx, key, progress) if isinstance(progress, Outcome) else progress
