"""The brief that opens an attempt, and the type that its result must have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from pydantic import BaseModel, JsonValue

from ...adapters.postgres import artifacts, effects
from ...adapters.postgres.effects import EffectRow
from ...adapters.postgres.ledger import matching
from ...authoring.agents import schema_of
from ...authoring.stages import typed_text
from ...domain.agents.toolset import REMEMBERING
from ...domain.base import JsonObject, to_json
from ...domain.errors import InvalidInput
from ...domain.llm import conversation_prompts, materials, prompts
from ...domain.llm.conversation_prompts import ChatTurns
from ...domain.llm.earlier_turns import EarlierTurns
from ...domain.llm.fitting import Part, Room, fit
from ...domain.llm.json_replies import read_json
from ...domain.llm.messages import Message
from ...domain.llm.replies import as_object
from ...domain.llm.tokens import unquoted
from ...domain.missions.changes import TaskStarted
from ...domain.missions.items import LIST, list_in
from ...domain.missions.view import whole_goal
from ...domain.numbers import to_exact_json
from ...domain.schemas import check_against
from ...domain.text import abridge, clip
from ..llm.prompt import FittedPrompt
from ..memory import recall
from ..runtime.assignment import Assignment
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..tools.files import attached_paths
from . import background

TOOLS = "the tools' definitions"

# Of the window, what a brief may take beyond its required parts. The rest is for work.
_BRIEF_SHARE = 0.6
_EFFECTS_TOLD = 200
_CONVERSATION_EFFECTS_TOLD = 30


@dataclass(frozen=True)
class OutputType:
    schema: JsonObject | None
    model: type[BaseModel] | None = None

    def check(self, text: str) -> str:
        """The result as it is stored. Raises InvalidInput, in words for the model, if it will not do."""
        if not text.strip():
            raise InvalidInput("the reply is empty: give your result as text")
        if not self.schema:
            return text
        # The author's class has validators that its schema lacks, but only the pinned schema is the contract.
        if self.model and schema_of(self.model) == self.schema:
            return typed_text(self.model, text)
        return read_json(text, self._fitting)

    def _fitting(self, value: JsonValue) -> str:
        if self.schema is LIST and list_in(value) is not None:
            return to_exact_json(value)
        check_against(self.schema or {}, value, "the reply does")
        return to_exact_json(value)


def mission_output(mission: MissionContext, env: AppEnvironment) -> OutputType:
    if mission.pinned.request.target:
        return OutputType(None, None)
    return OutputType(mission.pinned.request.output or mission.pinned.release.output, env.output)


def task_output(mission: MissionContext, env: AppEnvironment, work: Assignment) -> OutputType:
    if work.start.direct and (output := mission_output(mission, env)).schema:
        return output
    if work.start.handed and work.caller and (output := task_output(mission, env, work.caller)).schema:
        return output
    if work.start.lists_items and not (work.agent and work.agent.output):
        return OutputType(LIST)
    agent = work.agent and env.installed.agent(work.agent)
    return OutputType(work.agent.output if work.agent else None, agent.output if agent else None)


async def goal_of(mission: MissionContext, start: TaskStarted) -> str:
    """The request's own words, since a restatement can lose what a Task needs."""
    amendments = await mission.texts(start.amendments)
    restated = await mission.texts([start.goal] if start.goal else [])
    request = mission.pinned.asked
    return whole_goal(
        prompts.joined(request, *(f"In short: {text}" for text in restated if text != request)), amendments
    )


async def describe_effects(
    mission: MissionContext, ledger: Sequence[EffectRow], most: int = _EFFECTS_TOLD
) -> list[JsonObject]:
    told: list[JsonObject] = [
        {
            "tool": effect.tool,
            "effect": effect.effect,
            "arguments": clip(to_json(await mission.vault.hide(effect.arguments)), 1000),
            "status": "happened" if effect.status == "happened" else "unknown",
            "result": effect.result and abridge(await mission.vault.hide(effect.result), 500),
        }
        for effect in ledger[-most:]
    ]
    untold = len(ledger) - len(told)
    return [{"earlier_changes_not_listed": untold}, *told] if untold else told


def _with_caveats(mission: MissionContext, effects: Sequence[JsonObject]) -> list[JsonObject]:
    """Mark the effects of other attempts that are not simply in force, or that are not replayed."""
    found: list[JsonObject] = []
    for effect in effects:
        spec = mission.pinned.release.named([name := str(effect.get("tool"))]).get(name)
        caveat = spec and prompts.caveat_for(spec, is_leased=mission.is_leased)
        found.append(effect | {"caveat": caveat} if caveat else effect)
    return found


def _has_files_at_hand(work: Assignment) -> bool:
    return work.start.direct and not work.has_executor and "read_file" in work.toolset.tools


async def _surroundings(
    mission: MissionContext, work: Assignment, earlier: EarlierTurns
) -> tuple[list[Part], Part, list[Part]]:
    """A brief's `setting`, `earlier_turns` and `background`."""
    toolset, agents_file = work.toolset, await background.agents_file(mission)
    files = [] if _has_files_at_hand(work) else [await background.attachments(mission, work)]
    if work.has_executor:
        # Its brief is one text, which must be the same on every start. Each `ask` is told the date apart from that.
        return [], Part("no chat turns", ""), [agents_file, conversation_prompts.as_section(earlier), *files]
    readable = "read_artifact" in toolset.tools
    limit = prompts.turn_limit(mission.pinned.limits.max_turns) if toolset.tools else ""
    offered = {name: sent for name, sent in toolset.wire_names.items() if not toolset.is_shown_later(name)}
    saved = await mission.vault.hide(mission.pinned.materials.earlier_artifacts) if readable else ()
    return (
        [agents_file, Part("the turn limit", limit), Part("the date", mission.today)],
        conversation_prompts.as_chat(earlier, offered, readable=readable),
        [*files, materials.earlier_artifacts(saved)],
    )


async def write_brief(mission: MissionContext, env: AppEnvironment, work: Assignment) -> prompts.Brief:
    start, release = work.start, mission.pinned.release
    found = await mission.documents(
        [*start.inputs.values(), start.failure, start.slots, *(ref for _, ref in start.impacts)]
    )
    texts = cast(dict[str, str], found)
    async with mission.db.session(mission.row) as session:
        abandoned = await effects.unclaimed(session)
        has_history = mission.row.history != background.NO_HISTORY
        earlier = await matching.of_conversation(session, [*release.built_in_tools]) if has_history else []
        saved = await artifacts.of_tasks(session, list(start.inputs)) if start.inputs else []
    if mission.recording:
        earlier = [effects.of_recorded(call, mission.row) for call in mission.recording.earlier_effects]
    # What an abandoned attempt proposed for memory was discarded with it.
    abandoned = [effect for effect in abandoned if effect.tool not in REMEMBERING]
    if mission.is_leased:
        # What was written in another worktree is not in this one.
        writers = {tool.name for tool in release.tools if tool.writes_files and tool.effect == "idempotent"}
        abandoned = [effect for effect in abandoned if effect.tool not in writers]
    if release.hooks.get("tool"):
        # A hook may have kept one of these results from the model, and gets to see it again if it is replayed.
        abandoned = [replace(effect, result=None) for effect in abandoned]
        earlier = [replace(effect, result=None) for effect in earlier]
    inputs: list[JsonObject] = []
    for task, ref in start.inputs.items():
        names = [artifact.name for artifact in saved if artifact.task == task]
        inputs.append({"task": task, "result": texts[ref], **({"artifacts": [*names]} if names else {})})
    agent, toolset, goal = work.agent, work.toolset, await goal_of(mission, start)
    recalls = "search_memory" in toolset.tools or env.is_plain(mission)
    conversation = await background.conversation_of(mission)
    setting, earlier_turns, opening = await _surroundings(mission, work, conversation.earlier)
    return prompts.Brief(
        task=work.task,
        direct=start.direct,
        goal=goal,
        instructions=[release.instructions, agent.instructions if agent else ""],
        history=conversation.history,
        files=attached_paths(mission),
        setting=setting,
        earlier_turns=earlier_turns,
        background=opening,
        files_at_hand=await background.files_at_hand(mission, work) if _has_files_at_hand(work) else (),
        has_only_tables=background.has_only_tables(mission, work),
        inputs=inputs,
        failure=texts.get(start.failure or "", ""),
        effects=_with_caveats(mission, await describe_effects(mission, abandoned)),
        conversation_effects=_with_caveats(
            mission, await describe_effects(mission, earlier, _CONVERSATION_EFFECTS_TOLD)
        ),
        output=task_output(mission, env, work).schema,
        slots=as_object(found.get(start.slots or "")),
        impacts=[prompts.Impact(source, texts[ref]) for source, ref in start.impacts],
        memory=await recall.for_brief(mission, work, goal) if recalls else [],
        skills=[(skill.name, skill.description) for skill in toolset.listed_skills(work.topic)],
        delegates=[(other.name, other.description) for other in toolset.delegates],
        readable="read_artifact" in toolset.tools,
    )


def opening_prompt(brief: prompts.Brief, news: Sequence[Part], tools: str | None, room: Room) -> FittedPrompt:
    """The prompt of an attempt's first turn. Raises `DoesNotFit`."""
    system = brief.system()
    parts = [Part(TOOLS, unquoted(tools or "")), brief.earlier_turns, *system, *brief.user(), *news]
    found = fit(parts, room, _BRIEF_SHARE if tools else 1)
    _, earlier, *texts = found.texts
    new = [
        Message.of("system", prompts.joined(*texts[: len(system)])),
        *(earlier.messages if isinstance(earlier, ChatTurns) else ()),
        Message.of("user", prompts.joined(*texts[len(system) :])),
    ]
    return FittedPrompt(new=new, tools=tools, left_out=found.left_out)
