"""Running a custom executor, from its first line to its result."""

from dataclasses import replace
from functools import partial
from typing import cast

from ...adapters.postgres import attempts, model_calls
from ...authoring.executors import AgentContext, Executor
from ...domain.errors import CannotServe, CannotWait, InvalidInput, ToolError
from ...domain.llm import prompts
from ...domain.missions.request import Target
from ...domain.payloads.attempt import CallKey, StepResult, TurnKey
from ...toolkit.teamwork import chair
from ..agents.briefs import task_output
from ..agents.outcomes import conclude
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run
from ..runtime.definition import run_step
from ..runtime.endings import CallFailed, RunAgain
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.user_code import as_result, describe, invoke
from ..runtime.worker_state import WorkerState
from ..tools.files import TaskFiles
from ..tools.gateway import call_tool
from ..waits import timed
from ..workers.attribution import named
from .context import ExecutorRun
from .steps import ExecutorSteps
from .tools import ExecutorTools


async def execute(
    worker: WorkerState, mission: MissionContext, work: Assignment, turn: TurnKey
) -> StepResult | RunAgain:
    function, key = await _function(worker.env, work), turn.attempt
    async with mission.db.locked(key.mission) as tx:
        attempt = await check_may_run(tx, key)
        assert attempt
        guidance = await attempts.unseen_guidance(tx, replace(attempt, guided=0))
        await attempts.mark_guided(tx, attempt)
        memory, answered = await attempts.remembered(tx, key), await model_calls.answered(tx, f"{key.turn(1)}/")
        first_turn = TurnKey(attempt=key, number=1)
        ordinal = await attempts.next_ordinal(tx, first_turn)
        since = cast(int, await attempts.remember(tx, key, f"guided/{len(guidance)}", ordinal))
        rows = await attempts.calls_of(tx, first_turn)

    async def run_call(at: CallKey, doubt: str) -> StepResult:
        return cast(StepResult, await run_step(worker, partial(call_tool, doubt=doubt), at))

    steps = ExecutorSteps(mission, key, await mission.guidance(guidance), memory, answered)
    files = TaskFiles(mission, worker.env, key)
    tools = ExecutorTools(steps, work, files, worker.stores, run_call, rows, since)
    run = ExecutorRun(worker.gateway, worker.env, steps, work, files, tools)
    ctx = await run.context()

    async def attempted() -> str:
        run.positions = timed.Positions(memory)
        try:
            output = task_output(mission, worker.env, work)
            is_authors = work.agent and not (work.invokes or work.agent.panel_rounds)
            with named(f"the executor of {work.agent_name}" if is_authors else None):
                result = await invoke(function, ctx)
            return output.check(as_result(await run.without_files(result)))
        except Exception as error:
            said = str(error) if isinstance(error, ToolError | InvalidInput | CannotWait) else describe(error)
            if work.invokes:
                raise CallFailed(f"the call failed: {said}", fatal=False, tool_error=said) from None
            raise CallFailed(f"the executor failed: {said}", fatal=False) from None

    return await conclude(mission, work, turn, await steps.supervisor.run(attempted))


async def _function(env: AppEnvironment, work: Assignment) -> Executor:
    if target := work.invokes:
        return partial(_invoke, target)
    assert work.agent
    if rounds := work.agent.panel_rounds:
        return partial(chair, [agent.name for agent in work.toolset.delegates], rounds)
    agent = env.installed.agent(work.agent)
    try:
        with named(f"the module of the executor of {work.agent.name}"):
            function = await invoke(lambda: agent and agent.function)
        if not callable(function):
            raise TypeError("it is not a function")
    except Exception as error:
        raise CannotServe(
            f"this worker cannot import the executor of {work.agent.name!r} ({describe(error)}): fix it, and restart"
        ) from None
    return cast(Executor, function)


async def _invoke(target: Target, ctx: AgentContext) -> str:
    return await ctx.call(target.name, **target.arguments) or prompts.NO_OUTPUT
