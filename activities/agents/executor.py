"""Running a custom executor. Ordinary Python cannot be resumed, so it starts again and is given its calls back.

A call is known by what it asks and by how often the run has asked that before, so branches may interleave freely.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar, cast

from pydantic import JsonValue, TypeAdapter
from pydantic_core import to_jsonable_python

from ...adapters.llm import ModelError
from ...adapters.postgres import attempts, effects, reading
from ...adapters.postgres.attempts import CallRow
from ...adapters.postgres.database import Transaction
from ...authoring.executors import AgentContext, Executor
from ...authoring.media import Media
from ...authoring.tools import telling
from ...domain.base import JsonObject, digest, fingerprint, storable_json, to_json
from ...domain.errors import CannotServe, CannotWait, InvalidInput, NotFound, ToolError, Unavailable
from ...domain.llm import prompts
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.tokens import DENSE_CHARACTERS_PER_TOKEN
from ...domain.missions.artifacts import Artifact
from ...domain.missions.request import Target
from ...domain.payloads.attempt import CallKey, Done, StepResult, TurnKey
from ...domain.payloads.waits import Held
from ...domain.text import clip, storable
from ...domain.waits.kinds import TimedWait, Woken
from ...toolkit.results import Separator
from ...toolkit.teamwork import chair, delegate
from ..frameworks.calls import FrameworkCalls
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run, still_open
from ..runtime.definition import run_step
from ..runtime.endings import CallFailed, EndStep, RunAgain
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.user_code import as_result, describe, invoke
from ..runtime.worker_state import WorkerState
from ..tools.call import MAX_CALLS_IN_A_TURN
from ..tools.files import TaskFiles
from ..tools.gateway import call_tool
from ..tools.media import with_media
from ..waits import callbacks, timed
from ..workers.attribution import named
from ..workers.crashes import note_progress
from .briefs import task_output, write_brief
from .early_asks import ask_early
from .executor_supervisor import Supervisor
from .outcomes import conclude

T = TypeVar("T")

_LARGEST_MEMORY = 2**20
# Time for other branches to repeat their calls, before a new one counts as having taken the place of those.
_GRACE_SECONDS = 0.5
_MOST_GRACES = 20
_MOST_STRAYS = 2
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
        run = _Run(worker, mission, work, TurnKey(attempt=key, number=1), await attempts.remembered(tx, key))
        ordinal = await attempts.next_ordinal(tx, run.turn)
        run.since = cast(int, await attempts.remember(tx, key, f"guided/{len(guidance)}", ordinal))
        rows = await attempts.calls_of(tx, run.turn)
    run.unclaimed = {row.ordinal: row for row in rows if row.ordinal in run.ordinals}
    ctx = await run.context(await mission.guidance(guidance))

    async def attempted() -> str:
        run.positions = timed.Positions()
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

    return await conclude(mission, work, turn, await run.supervisor.run(attempted))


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
        self, worker: WorkerState, mission: MissionContext, work: Assignment, turn: TurnKey, memory: JsonObject
    ) -> None:
        self.worker, self.env = worker, worker.env
        self.mission, self.work, self.turn, self.memory = mission, work, turn, memory
        self.supervisor = Supervisor(stops=(EndStep, CannotServe, ModelError, Unavailable))
        self.files = TaskFiles(mission, worker.env, turn.attempt)
        self.ordinals = {cast(int, ordinal) for key, ordinal in memory.items() if key.startswith("call/")}
        self.unclaimed: dict[int, CallRow] = {}
        """The recorded tool calls that this run has not made again."""
        self.guidance: Sequence[str] = ()
        self.since = 1
        """The first call that was made under the present guidance. A run has good reason to stray from earlier ones."""
        self._repeats = Counter[str]()
        self._steps = Counter[str]()
        self._given_up: defaultdict[str, list[str]] = defaultdict(list)
        """The keys of calls that the executor has cancelled. They may go on, so asking again takes one up."""
        self._waiting = 0

    async def context(self, guidance: Sequence[str]) -> AgentContext:
        mission, work, self.guidance = self.mission, self.work, guidance
        brief = await write_brief(mission, self.env, work)
        # What abandoned attempts did changes as this one replays it, and a changed prompt is paid for again.
        told = await self._remembered("effects", partial(invoke, lambda: brief.effects))
        brief = replace(brief, effects=cast(list[JsonObject], told), readable=False)
        output = task_output(mission, self.env, work)
        return AgentContext(
            **self.env.context_fields(mission),
            request=mission.pinned.asked,
            goal=brief.goal,
            history=brief.history,
            guidance=guidance,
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
            _frameworks=FrameworkCalls(self, self.worker.gateway, mission, work, self.turn.attempt),
        )

    async def step(self, kind: str, asked: object, step: Callable[[str, int], Awaitable[T]]) -> T:
        """Name a call before anything is awaited, so that equal ones are counted in the order of their making."""
        name = f"{kind}/{fingerprint(asked)[:32]}"
        if not (given_up := self._given_up[name]):
            self._repeats[name] += 1
        self._steps[kind] += 1
        key = given_up.pop() if given_up else f"{name}/{self._repeats[name]}"
        number, turns = self._steps[kind], self.mission.pinned.limits.max_turns

        async def bounded() -> T:
            if number > (most := turns if kind == "ask" else turns * MAX_CALLS_IN_A_TURN):
                raise CallFailed(f"the executor made over {most:,} `{kind}` calls (max_turns is {turns})", fatal=False)
            result = await step(key, number)
            await note_progress(self._steps.total())
            return result

        try:
            return await self.supervisor.guard(bounded)
        except asyncio.CancelledError:
            given_up.append(key)
            raise

    async def check_guidance(self) -> None:
        """If guidance has come, the executor starts again with it."""
        async with self.mission.db.reading(self.turn.attempt.mission) as session:
            if await attempts.unseen_guidance(session, still_open(await attempts.get(session, self.turn.attempt))):
                raise EndStep(RunAgain())

    async def _ask(
        self, turns: Sequence[tuple[str, str]], schema: JsonObject | None, shown: bool, media: Sequence[Media]
    ) -> str:
        work, attempt = self.work, self.turn.attempt
        (_, system), *rest = turns
        own = [self.mission.pinned.release.instructions, work.agent.instructions if work.agent else ""]
        opening = prompts.joined(*own, system or prompts.AS_DATA, prompts.reply_as(schema))
        guided = Sectioned(prompts.passage("the guidance", "", prompts.guidance(self.guidance)))
        said = [("system", Sectioned(Part("the instructions", storable(opening)))), *rest, ("user", guided)]

        async def ask(key: str, number: int) -> str:
            await self.check_guidance()
            headers = {"X-Perdure-Turn": str(number)}
            call = self.worker.gateway.call(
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
            await self.check_guidance()
            return text

        return await self.step("ask", [said, schema, *([each.name, digest(each.content)] for each in media)], ask)

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        forms = _ANYTHING.dump_python(arguments), to_jsonable_python(arguments)
        given = storable_json(telling(*forms, self.mission.vault.secrets.mark))
        return await self.step("call", [tool, given], partial(self._call, storable(tool), given))

    async def _call(self, tool: str, arguments: JsonValue, key: str, _: int) -> str:
        db = self.mission.db
        self.positions.note_step(key)
        if key not in self.memory:
            await self._record(tool, to_json(await self.mission.vault.hide_arguments(arguments)), key)
        at = CallKey(turn=self.turn, ordinal=cast(int, self.memory[key]))
        row = self.unclaimed.pop(at.ordinal, None)
        left = cast(list[int], self.memory.pop(f"left/{at.ordinal}", []))
        if taken_up := {*left, *filter(None, [row and row.effect])}:
            async with db.locked(self.turn.attempt.mission) as tx:
                still_open(await attempts.get(tx, self.turn.attempt))
                await attempts.forget(tx, self.turn.attempt, f"left/{at.ordinal}")
                for effect in taken_up:
                    await effects.claim(tx, effect, self.turn.attempt.task)
        if not row or row.status == "recorded":
            result = await self._run_call(at)
            if not isinstance(result, Done):
                raise EndStep(result)
        async with db.session(self.mission.row) as session:
            row, text = await attempts.get_call(session, at), (await attempts.result_of(session, at)).text
        if row.status == "completed":
            if self.work.agent and self.work.agent.executor:
                text = await self.files.whole(text, self.work.room)
            return "" if row.result_kind == "empty" else text
        if row.result_kind != "overtaken":
            raise ToolError(text.removeprefix(prompts.ERROR))
        async with db.locked(self.turn.attempt.mission) as tx:
            await attempts.forget(tx, self.turn.attempt, key)
        raise EndStep(RunAgain())

    async def _run_call(self, at: CallKey) -> StepResult:
        async def call() -> StepResult:
            return cast(StepResult, await run_step(self.worker, call_tool, at))

        async def call_again() -> StepResult:
            self._waiting -= 1
            try:
                return await call()
            finally:
                self._waiting += 1

        result = await call()
        self._waiting += 1
        try:
            return await ask_early(
                self.worker.stores, at.turn.attempt, result, call_again, lambda: self.supervisor.busy > self._waiting
            )
        finally:
            self._waiting -= 1

    async def _record(self, tool: str, arguments: str, key: str) -> None:
        def unclaimed_calls() -> list[CallRow]:
            return [row for row in self.unclaimed.values() if row.tool == tool]

        attempt, spec = self.turn.attempt, self.work.toolset.tools.get(tool)
        acts = tool == delegate.name or bool(spec and spec.effect == "once")
        if acts or any(row.status == "recorded" for row in unclaimed_calls()):
            await self._let_others_catch_up()
        await self.check_guidance()
        strays = [
            row for row in unclaimed_calls() if row.ordinal >= self.since and (row.status == "recorded" or row.child)
        ]
        if len(strays) >= _MOST_STRAYS:
            raise CallFailed(
                f"the executor calls {tool} with other arguments each time that it starts: "
                "take the time, random numbers and the like through ctx.remember",
                fatal=False,
            )
        if acts and any(row.child for row in self.unclaimed.values()):
            tasks = (await reading.state_of(self.mission.db, await self.mission.db.mission(attempt.mission))).tasks
            called = (tasks.get(str(row.child["id"])) for row in self.unclaimed.values() if row.child)
            if live := tuple(task.node for task in called if task and task.status in ("pending", "running")):
                raise EndStep(Held(children=live))
        async with self.mission.db.locked(attempt.mission) as tx:
            await check_may_run(tx, attempt)
            ordinal = await attempts.next_ordinal(tx, self.turn)
            if (stands := await attempts.remember(tx, attempt, key, ordinal)) == ordinal:
                await attempts.record_call(tx, CallKey(turn=self.turn, ordinal=ordinal), tool, arguments)
            left = await self._leave_path(tx) if acts else {}
        self.memory |= {key: stands, **left}

    async def _let_others_catch_up(self) -> None:
        self._waiting += 1
        try:
            graces = 0
            while graces < _MOST_GRACES and any(f"left/{ordinal}" not in self.memory for ordinal in self.unclaimed):
                before, steps = len(self.unclaimed), self._steps.total()
                await asyncio.sleep(_GRACE_SECONDS)
                graces = 0 if len(self.unclaimed) < before else graces + 1
                if graces and steps == self._steps.total() and self.supervisor.busy <= self._waiting:
                    return
        finally:
            self._waiting -= 1

    async def _leave_path(self, tx: Transaction) -> JsonObject:
        """Give up the effects of the calls that this run has not made, or has cancelled, and of the agents they called.

        They are then the ledger's to judge: a new call replays the one that it matches, or else a person is asked.
        """
        cancelled = (self.memory.get(key) for keys in self._given_up.values() for key in keys if key[:5] == "call/")
        left: JsonObject = {}
        for ordinal in {*self.unclaimed, *cast(list[int], filter(None, cancelled))}:
            if (name := f"left/{ordinal}") not in self.memory:
                row = await attempts.get_call(tx, CallKey(turn=self.turn, ordinal=ordinal))
                made = await effects.claimed_by(tx, str(row.child["id"])) if row.child else []
                await effects.unclaim(tx, ids := [row.effect] if row.effect else [effect.id for effect in made])
                left[name] = await attempts.remember(tx, self.turn.attempt, name, [*ids])
        return left

    async def _remembered(self, key: str, produce: Callable[[], Awaitable[object]]) -> Any:
        if key not in self.memory:
            value = await self.mission.vault.hide(storable_json(to_jsonable_python(await produce())))
            if len(to_json(value)) > _LARGEST_MEMORY:
                raise InvalidInput("a remembered value takes at most 1 MiB: save it as an artifact")
            async with self.mission.db.locked(self.turn.attempt.mission) as tx:
                still_open(await attempts.get(tx, self.turn.attempt))
                self.memory[key] = await attempts.remember(tx, self.turn.attempt, key, value)
        return self.memory[key]

    async def remember(self, name: str, produce: Callable[[], Any]) -> Any:
        value = await self.step("remember", name, lambda key, _: self._remembered(key, partial(invoke, produce)))
        return self.mission.vault.reveal(value)

    async def wait(self, wait: TimedWait) -> Woken:
        async def look(key: str, _: int) -> Woken:
            found = await timed.look(self.mission, self.turn.attempt, key, wait, self.memory.get(key))
            if isinstance(found, Held):
                raise EndStep(found)
            return found

        return await self.step("wait", self.positions.next(wait), look)

    async def callback_url(self, name: str, lifetime: timedelta) -> str:
        async def make(key: str, _: int) -> str:
            attempt = self.turn.attempt
            call = digest(to_json([self.mission.row.uid, attempt.task, attempt.number, key]))
            return await callbacks.callback_url(self.mission, self.env.public_url, attempt, call, name, lifetime)

        return await self.step("callback_url", name, make)

    async def save(self, name: str, content: bytes) -> Artifact:
        async def save(key: str, _: int) -> Artifact:
            return Artifact.model_validate(await self._remembered(key, partial(self.files.save, name, content)))

        return await self.step("save_artifact", [name, digest(content)], save)

    async def without_files(self, result: object) -> object:
        """The executor's result, with its files saved. Its text is the deliverable, so bytes and base64 stay."""
        separated = Separator(self.turn.attempt.task, for_model=False).separate(result)
        if separated.files:
            await self.supervisor.guard(partial(self.files.save_returned, separated.files))
        return separated.value

    async def read(self, name: str) -> bytes:
        async def read(key: str, _: int) -> bytes:
            # The name may have been saved again since, even by this executor.
            if not (sha256 := await self._remembered(key, partial(self.files.hash_of, name))):
                raise NotFound(f"the Mission has no artifact named {clip(name, 100)!r}: check the name")
            return await self.mission.db.blobs.get(self.mission.row.org, sha256)

        return await self.step("read_artifact", name, read)
