"""Running a custom executor, and what stands behind its `ctx`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ...adapters.postgres import attempts, model_calls
from ...authoring.executors import AgentContext, Executor
from ...authoring.media import Media
from ...authoring.tools import telling
from ...domain.base import JsonObject, digest, storable_json, to_json
from ...domain.errors import CannotServe, CannotWait, InvalidInput, NotFound, ToolError
from ...domain.llm import prompts
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.tokens import DENSE_CHARACTERS_PER_TOKEN
from ...domain.missions.artifacts import Artifact
from ...domain.missions.request import Target
from ...domain.payloads.attempt import CallKey, StepResult, TurnKey
from ...domain.payloads.waits import Held
from ...domain.text import clip, storable
from ...domain.waits.kinds import TimedWait, Woken
from ...toolkit.results import Separator
from ...toolkit.teamwork import chair
from ..frameworks.calls import FrameworkCalls
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run
from ..runtime.definition import run_step
from ..runtime.endings import CallFailed, EndStep, RunAgain
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.user_code import as_result, describe, invoke
from ..runtime.worker_state import WorkerState
from ..tools.files import TaskFiles
from ..tools.gateway import call_tool
from ..tools.media import with_media
from ..waits import callbacks, timed
from ..workers.attribution import named
from .briefs import task_output, write_brief
from .executor_steps import ExecutorSteps
from .executor_tools import ExecutorTools
from .outcomes import conclude

_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)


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
    run = _Run(worker, steps, work, files, ExecutorTools(steps, work, files, worker.stores, run_call, rows, since))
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


class _Run:
    """One start of an executor."""

    positions: timed.Positions

    def __init__(
        self, worker: WorkerState, steps: ExecutorSteps, work: Assignment, files: TaskFiles, tools: ExecutorTools
    ) -> None:
        self.gateway, self.env, self.mission, self.attempt = worker.gateway, worker.env, steps.mission, steps.attempt
        self.steps, self.work, self.files, self.tools = steps, work, files, tools

    async def context(self) -> AgentContext:
        mission, work = self.mission, self.work
        brief = await write_brief(mission, self.env, work)
        # What abandoned attempts did changes as this one replays it, and a changed prompt is paid for again.
        told = await self.steps.remembered("effects", partial(invoke, lambda: brief.effects))
        brief = replace(brief, effects=cast(list[JsonObject], told), readable=False)
        output = task_output(mission, self.env, work)
        return AgentContext(
            **self.env.context_fields(mission),
            request=mission.pinned.asked,
            goal=brief.goal,
            history=brief.history,
            guidance=self.steps.guidance,
            instructions=prompts.joined(*brief.instructions),
            files=brief.files,
            slots=brief.slots,
            tools={name: spec.description for name, spec in work.toolset.tools.items()},
            output=output.schema,
            room=(await work.model.room()).tokens * DENSE_CHARACTERS_PER_TOKEN,
            task=work.task,
            attempt=work.start.attempt,
            brief=Sectioned(*brief.user()),
            inputs={str(each["task"]): str(each["result"]) for each in brief.inputs},
            failure=brief.failure,
            _gateway=self._ask,
            _check_output=output.check,
            _recorded=self,
            _frameworks=FrameworkCalls(self.steps, self.call, self.gateway, work),
        )

    async def _ask(
        self, turns: Sequence[tuple[str, str]], schema: JsonObject | None, shown: bool, media: Sequence[Media]
    ) -> str:
        work, attempt = self.work, self.attempt
        (_, system), *rest = turns
        own = [self.mission.pinned.release.instructions, work.agent.instructions if work.agent else ""]
        opening = prompts.joined(*own, system or prompts.AS_DATA, prompts.reply_as(schema))
        guided = Sectioned(prompts.passage("the guidance", "", prompts.guidance(self.steps.guidance)))
        said = [("system", Sectioned(Part("the instructions", storable(opening)))), *rest, ("user", guided)]

        async def ask(key: str, number: int) -> str:
            await self.steps.check_guidance()
            headers = {"X-Perdure-Turn": str(number)}
            call = self.gateway.call(
                self.mission,
                "task",
                f"{attempt.turn(1)}/{key}",
                attempt,
                model=work.model,
                shows_text=shown,
                headers=headers,
            )
            whole, images = await with_media(self.mission, said, media)
            text = await call.text(whole, schema, images)
            await self.steps.check_guidance()
            return text

        return await self.steps.step("ask", [said, schema, *([each.name, digest(each.content)] for each in media)], ask)

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        forms = _ANYTHING.dump_python(arguments), to_jsonable_python(arguments)
        given = storable_json(telling(*forms, self.mission.vault.secrets.mark))

        async def call(key: str, _: int) -> str:
            self.positions.note_step(key)
            return await self.tools.call(storable(tool), given, key)

        return await self.steps.step("call", [tool, given], call)

    async def remember(self, name: str, produce: Callable[[], Any]) -> Any:
        known = self.mission.recording.remembered if self.mission.recording else {}

        async def remembered(key: str, _: int) -> Any:
            place = f"{self.attempt.task}/{self.attempt.number}/{key}"
            return await self.steps.remembered(
                key, partial(invoke, (lambda: known[place]) if place in known else produce)
            )

        return self.mission.vault.reveal(await self.steps.step("remember", name, remembered))

    async def wait(self, wait: TimedWait) -> Woken:
        position, length = self.positions.next(wait), self.positions.length_to_keep(wait)

        async def look(key: str, _: int) -> Woken:
            if length:
                await self.steps.remembered(timed.LENGTHS + position, partial(invoke, lambda: length))
            found = await timed.look(self.mission, self.attempt, key, wait, self.steps.memory.get(key))
            if isinstance(found, Held):
                raise EndStep(found)
            return found

        return await self.steps.step("wait", position, look)

    async def callback_url(self, name: str, lifetime: timedelta) -> str:
        async def make(key: str, _: int) -> str:
            attempt = self.attempt
            call = digest(to_json([self.mission.row.uid, attempt.task, attempt.number, key]))
            return await callbacks.callback_url(self.mission, self.env.public_url, attempt, call, name, lifetime)

        return await self.steps.step("callback_url", name, make)

    async def save(self, name: str, content: bytes) -> Artifact:
        async def save(key: str, _: int) -> Artifact:
            return Artifact.model_validate(await self.steps.remembered(key, partial(self.files.save, name, content)))

        return await self.steps.step("save_artifact", [name, digest(content)], save)

    async def without_files(self, result: object) -> object:
        """The executor's result, with its files saved. Its text is the deliverable, so bytes and base64 stay."""
        separated = Separator(self.attempt.task, for_model=False).separate(result)
        if separated.files:
            await self.steps.supervisor.guard(partial(self.files.save_returned, separated.files))
        return separated.value

    async def read(self, name: str) -> bytes:
        async def read(key: str, _: int) -> bytes:
            # The name may have been saved again since, even by this executor.
            if not (sha256 := await self.steps.remembered(key, partial(self.files.hash_of, name))):
                raise NotFound(f"the Mission has no artifact named {clip(name, 100)!r}: check the name")
            return await self.mission.db.blobs.get(self.mission.row.org, sha256)

        return await self.steps.step("read_artifact", name, read)
