"""What stands behind an executor's `ctx`. Each of its calls is a step, which a later start is given back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ...authoring.executors import AgentContext
from ...authoring.media import Media
from ...authoring.tools import telling
from ...domain.base import JsonObject, digest, storable_json, to_json
from ...domain.errors import NotFound
from ...domain.llm import prompts
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.tokens import DENSE_CHARACTERS_PER_TOKEN
from ...domain.missions.artifacts import Artifact
from ...domain.payloads.waits import Held
from ...domain.text import clip, storable
from ...domain.waits.kinds import TimedWait, Woken
from ...toolkit.results import Separator
from ..agents.background import NO_HISTORY
from ..agents.briefs import task_output, write_brief
from ..frameworks.calls import FrameworkCalls
from ..llm.gateway import ModelGateway
from ..runtime.assignment import Assignment
from ..runtime.endings import EndStep
from ..runtime.environment import AppEnvironment
from ..runtime.user_code import invoke
from ..tools.files import TaskFiles
from ..tools.media import with_media
from ..waits import callbacks, timed
from .steps import ExecutorSteps
from .tools import ExecutorTools

_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)


class ExecutorRun:
    """One start of an executor."""

    positions: timed.Positions

    def __init__(
        self,
        gateway: ModelGateway,
        env: AppEnvironment,
        steps: ExecutorSteps,
        work: Assignment,
        files: TaskFiles,
        tools: ExecutorTools,
    ) -> None:
        self.gateway, self.env, self.mission, self.attempt = gateway, env, steps.mission, steps.attempt
        self.steps, self.work, self.files, self.tools = steps, work, files, tools

    async def context(self) -> AgentContext:
        mission, work = self.mission, self.work
        brief = await self._first_brief()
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

    async def _first_brief(self) -> prompts.Brief:
        """Effects are replayed, undone and pruned between two starts, and a changed prompt is paid for again."""
        brief = await write_brief(self.mission, self.env, self.work)

        async def as_first_told(key: str, effects: Sequence[JsonObject]) -> list[JsonObject]:
            return await self.steps.remembered(key, partial(invoke, lambda: effects))

        abandoned, earlier = await as_first_told("effects", brief.effects), brief.conversation_effects
        if self.mission.row.history != NO_HISTORY:
            earlier = await as_first_told("conversation-effects", earlier)
        return replace(brief, effects=abandoned, conversation_effects=earlier, readable=False)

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
