"""From a proposed result to an attempt's outcome.

criticise -> commit -> verify -> rebase, verify -> check the claim -> review -> evaluate -> analyse impacts -> integrate

It starts from the top after every wait, and each step finds what it did before.
"""

from dataclasses import dataclass, replace
from typing import Any

from ...adapters.llm import PooledModel
from ...adapters.postgres import attempts, documents
from ...adapters.postgres.attempts import AttemptRow
from ...authoring.stages import StageContext
from ...domain.errors import CannotServe
from ...domain.missions.verdicts import Verdict
from ...domain.payloads.attempt import Done, Evaluation, Outcome, StepResult
from ...domain.payloads.waits import Held
from ...domain.text import abridge
from ...toolkit.stages.evaluation import confirms_no_need
from ..llm.gateway import ModelGateway
from ..missions.stages import run_stage, stage_context
from ..repositories.added_files import with_added_files
from ..repositories.impacts import analyse
from ..repositories.integration import record_if_landed
from ..repositories.lease_removal import clean_up
from ..repositories.leases import Leased, holding
from ..repositories.review import ReviewFailed, ReviewGate
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run, still_open
from ..runtime.endings import RunAgain
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..runtime.worker_state import WorkerState
from ..tools.files import TaskFiles
from .briefs import goal_of, task_output
from .claims import ClaimCheck
from .evidence import gather
from .outcomes import is_evaluated
from .reflection import reflect
from .selection import assignment


async def evaluate(worker: WorkerState, evaluation: Evaluation) -> StepResult | RunAgain:
    """The attempt's outcome, or Done if there is guidance or criticism that the agent must see first."""
    key = evaluation.turn.attempt
    mission, attempt = await worker.open_attempt(key)
    work = await assignment(mission, key, worker.gateway, worker.assignments)
    work = replace(work, task=await with_added_files(mission, work.task))
    result = await mission.vault.hide(str(await documents.get_passed_on(worker.db, mission.row, evaluation.result)))
    evaluator = _Evaluator(mission, worker.env, worker.gateway, work, attempt, evaluation, result)
    try:
        async with holding(mission, worker.env, work) as held:
            return await evaluator.advance(None if work.caller else held)
    except ReviewFailed as rejection:
        feedback = await mission.vault.hide(str(rejection))
        said = f"The result was rejected. {feedback}"
        text = await documents.put(worker.db, mission.row, f"{said}\n\nThe rejected result:\n{abridge(result, 4000)}")
        return await evaluator.close(Outcome(status="rejected", text=text), feedback=feedback)


@dataclass(frozen=True)
class _Evaluator:
    mission: MissionContext
    env: AppEnvironment
    gateway: ModelGateway
    work: Assignment
    attempt: AttemptRow
    proposal: Evaluation
    result: str

    async def advance(self, held: Leased | None) -> StepResult | RunAgain:
        mission, work, turn, key = self.mission, self.work, self.proposal.turn, self.attempt.key
        if held and await record_if_landed(held):
            return RunAgain()
        if held and held.row.status != "open":
            await clean_up(held, TaskFiles(mission, self.env, key), self.result)
            offered = {"status": "accepted", "text": self.proposal.result} | (held.row.offer or {})
            return await self.close(Outcome.model_validate(offered), landed=True)
        if held and held.row.offer:
            await held.update(offer=None)
        async with mission.db.reading(key.mission) as session:
            await check_may_run(session, key)
            # The results of an executor's calls stand in its first turn, after its own.
            last_slot = 2**31 - 1 if work.has_executor else 0
            later = await attempts.goes_past(session, key, (turn.number, last_slot))
            if later or await attempts.unseen_guidance(session, self.attempt):
                return Done()
        if not await self._passes_critic():
            return Done()
        checks = ReviewGate(mission, self.env, work, turn, held)
        if held:
            await checks.commit()
            await checks.check_write_set()
        await checks.verify()
        if held:
            await held.rebase()
            await checks.check_write_set()
            await checks.verify()
        outcome = await ClaimCheck(mission, work, self.proposal, self.result, self._confirms_no_need).outcome(
            has_diff=bool(await held.changed()) if held else None,
            is_typed=bool(task_output(mission, self.env, work).schema),
        )
        if outcome.status != "accepted":
            return await self.close(outcome)
        await checks.inspect(lambda lens: self._context("review", lens), self.result)
        if await self._needs_verdict(outcome, held):
            ctx = await self._context("evaluate", **await gather(mission, work, turn, await checks.changes()))
            verdict: Verdict = await run_stage(
                mission, self.env, "evaluator", Verdict.model_validate, ctx, work.task, self.result
            )
            if not verdict.accepted:
                raise ReviewFailed(verdict.feedback or "The evaluator gave no reason.")
        impacts = await analyse(checks, lambda id: self._context("impact", id), self.result)
        outcome = outcome.model_copy(update={"impacts": impacts})
        if not held:
            await checks.check_as_recorded()
            return await self.close(outcome)
        offered = outcome.model_dump(mode="json", include={"text", "impacts", "shortfall"})
        await held.update(offer={"turn": turn.number, "files": await held.changed(), **offered})
        return RunAgain() if await held.tree.contains(await held.tree.head()) else Held(wants="integration")

    async def _confirms_no_need(self) -> bool:
        evidence = await gather(self.mission, self.work, self.proposal.turn, "")
        return await confirms_no_need(await self._context("evaluate", "need", **evidence), self.work.task)

    async def _needs_verdict(self, outcome: Outcome, held: Leased | None) -> bool:
        """No model has to judge work that is known not to be done, unless some of it would be integrated."""
        if not is_evaluated(self.mission, self.work):
            return False
        if "evaluator" in self.mission.pinned.release.stages or outcome.shortfall not in ("gave_up", "no_change"):
            return True
        return bool(held and await held.changed())

    async def _context(
        self, operation: str, part: str = "", model: PooledModel | None = None, **evidence: Any
    ) -> StageContext:
        mission, turn, key = self.mission, self.proposal.turn, self.attempt.key
        async with mission.db.reading(key.mission) as session:
            guidance = await attempts.seen_guidance(session, self.attempt)
        facts: dict[str, Any] = {
            "goal": await goal_of(mission, self.work.start),
            "guidance": await mission.guidance(guidance),
            **evidence,
        }
        position = "/".join(filter(None, [key.turn(turn.number), operation, part]))
        return await stage_context(mission, self.env, self.gateway, operation, position, key, model, **facts)

    async def _passes_critic(self) -> bool:
        if not (reflection := self.work.agent and self.work.agent.reflection):
            return True
        models = self.gateway.models
        if not (critic := models.named(reflection.model) if reflection.model else models.of_operation("evaluate")):
            raise CannotServe(f"a critic needs the model profile {reflection.model!r}: start a worker that has it")
        ctx = await self._context("critique", model=critic)
        return await reflect(self.mission, ctx, reflection, self.work.task, self.attempt, self.proposal)

    @retried_in_outage
    async def close(self, outcome: Outcome, *, landed: bool = False, feedback: str = "") -> StepResult:
        """Work that has `landed` stands, and guidance that came meanwhile is reported as late."""
        key = self.attempt.key
        async with self.mission.db.locked(key.mission) as tx:
            attempt = still_open(await attempts.get(tx, key))
            if (unseen := await attempts.unseen_guidance(tx, attempt)) and not landed:
                return Done()
            guided = attempt.guided if unseen else tx.mission.guided
            return await attempts.close(tx, key, outcome.model_copy(update={"guided": guided}), feedback)
