"""How an attempt comes to its outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ...adapters.postgres import attempts, documents, reading
from ...adapters.postgres.database import Transaction
from ...domain.base import Ref
from ...domain.llm import prompts
from ...domain.llm.compaction import Line
from ...domain.llm.messages import Message
from ...domain.missions.request import AttemptKey
from ...domain.payloads.attempt import Outcome, Proposed, StepResult, TurnKey
from ...domain.repositories.write_sets import frozen_by
from ..runtime.assignment import Assignment
from ..runtime.checks import still_open
from ..runtime.endings import EndStep, RunAgain
from ..runtime.mission import MissionContext
from .claims import may_fall_short


async def end_attempt(
    mission: MissionContext,
    key: AttemptKey,
    status: Literal["failed", "stuck", "skipped", "escalated", "fatal"],
    reason: str,
    tool_error: str = "",
) -> Outcome:
    tool_error = await mission.vault.hide(tool_error)
    text = await documents.put(mission.db, mission.row, await mission.vault.hide(reason))
    async with mission.db.locked(key.mission) as tx:
        still_open(await attempts.get(tx, key))
        return await attempts.close(tx, key, Outcome(status=status, text=text), tool_error)


async def stop_if_frozen(mission: MissionContext, work: Assignment, key: AttemptKey, paths: Sequence[str]) -> None:
    """Others have built on a finished contract, so only a new plan may change it."""
    if work.start.direct or not paths:
        return
    state = await reading.state_of(mission.db, await mission.db.mission(key.mission))
    if why := frozen_by(state, work.task.writes, paths):
        raise EndStep(await end_attempt(mission, key, "stuck", f"the Task stopped, because {why}"))


def is_evaluated(mission: MissionContext, work: Assignment) -> bool:
    """Delegated work is judged as a part of its caller's."""
    planned = not (work.start.direct or work.start.callers)
    return planned and bool(work.task.acceptance or "evaluator" in mission.pinned.release.stages)


async def on_result(
    mission: MissionContext, work: Assignment, tx: Transaction, turn: TurnKey, reply: str, result: Ref
) -> Proposed | Outcome:
    is_integrated = mission.is_leased or (mission.recording and mission.leases)
    checked = mission.review_of(work) or work.task.impacts or (is_integrated and not work.caller)
    if checked or is_evaluated(mission, work) or (work.agent and work.agent.reflection):
        return Proposed(result=result)
    if await may_fall_short(tx, mission, work, turn, reply):
        return Proposed(result=result)
    return Outcome(status="accepted", text=result, guided=tx.mission.guided)


async def conclude(mission: MissionContext, work: Assignment, turn: TurnKey, result: str) -> StepResult | RunAgain:
    """End a turn with a result that no model of this attempt wrote, unless guidance or another try came first."""
    key, result = turn.attempt, await mission.vault.hide(result)
    ref = await documents.put(mission.db, mission.row, result)
    async with mission.db.reading(key.mission) as session:
        attempt = await attempts.get(session, key)
        heard = 0 if work.has_executor else await attempts.heard_by_heir(session, key)
        unseen = await attempts.unseen_guidance(session, attempt) if heard else []
    guidance = prompts.guidance(await mission.guidance(unseen))
    async with mission.db.locked(key.mission) as tx:
        attempt = still_open(await attempts.get(tx, key))
        if await attempts.unseen_guidance(tx, replace(attempt, guided=max(attempt.guided, heard))):
            return RunAgain()
        progress = await on_result(mission, work, tx, turn, result, ref)
        line = Line(turn.number, 0, Message.of("assistant", result), None, progress.model_dump(mode="json"))
        if not await attempts.add_line(tx, key, line):
            return RunAgain()
        if guidance:
            # The result may yet be sent back to this agent.
            await attempts.add_line(tx, key, Line(turn.number, -1, Message.of("user", guidance)))
        await attempts.mark_guided(tx, attempt)
        return await attempts.close(tx, key, progress) if isinstance(progress, Outcome) else progress
