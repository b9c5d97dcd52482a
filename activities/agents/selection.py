"""Selecting the agent for an attempt, and with it the tools and the model."""

from ...adapters.postgres import attempts, documents, effects
from ...adapters.postgres.memory import experience
from ...authoring.stages import read_as
from ...domain.agents.ranking import by_keywords
from ...domain.agents.specs import AgentSpec, Selection
from ...domain.agents.toolset import MANY_AGENTS, Toolset, toolset_of
from ...domain.base import JsonObject
from ...domain.errors import CannotServe, InvalidInput
from ...domain.llm import prompts
from ...domain.llm.compaction import result_room, scaled
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.messages import size_of
from ...domain.memory.experience import MISSIONS_READ, best_agent
from ...domain.missions.changes import TaskStarted
from ...domain.missions.plan import Task
from ...domain.missions.request import AttemptKey
from ...domain.missions.verdicts import Pick
from ...domain.payloads.attempt import AttemptClosed
from ...domain.text import abridge, clip
from ...services.releases.installed import REMEDY
from ..llm.gateway import ModelGateway
from ..runtime.assignment import Assignment, AssignmentCache
from ..runtime.checks import still_open
from ..runtime.endings import CallFailed, EndStep, HookFailed
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext

_SHORTLIST = 8
# An executor has no window to keep within.
_ROOM_OF_AN_EXECUTOR = 1_000_000

_SELECTOR = """Choose the agent that is clearly meant for a Task. Reply with one JSON object: \
{"agent": "its name", "confidence": a number from 0 to 1}. If none is, give "none"."""


async def assignment(
    mission: MissionContext, key: AttemptKey, gateway: ModelGateway, cache: AssignmentCache
) -> Assignment:
    cache_key = (mission.row.uid, key.task, key.number)
    if found := cache.get(cache_key):
        return found
    async with mission.db.session(mission.row) as session:
        start, selection = await attempts.start_of(session, key)
        calling = await attempts.live(session, start.callers[-1]) if start.callers else None
        abandoned = await effects.unclaimed(session) if mission.row.lineage != mission.row.uid else []
    if start.callers and not calling:
        raise EndStep(AttemptClosed())
    caller = await assignment(mission, calling, gateway, cache) if calling else None
    task = Task.model_validate(await documents.get(mission.db, mission.row, start.spec))
    target = mission.pinned.request.target
    invokes = target if target and target.kind == "tool" and start.direct else None
    dynamic = Selection(definition=mission.pinned.release.hash, by="default")
    # A Task with `for_each` runs no agent. Each of its items selects one.
    selection = dynamic if task.for_each else selection
    chosen = selection or (not invokes and await _select(mission, gateway, key, start, task)) or dynamic
    agent, models = mission.pinned.release.agent(chosen.agent), gateway.models
    profile = agent and agent.model
    served = gateway.on_trial(mission) or (models.named(profile) if profile else models.of_operation("task"))
    if not served:
        raise CannotServe(f"the agent {chosen.agent!r} needs the model profile {profile!r}: start a worker that has it")
    toolset = toolset_of(
        mission.pinned.release,
        agent,
        mission.agents,
        caller and caller.toolset,
        files=mission.has_files,
        bounded=task.is_bounded,
        # An App's own router, or a caller who named the agent, has decided that there is to be no plan.
        may_request_plan=start.may_request_plan and not target and "router" not in mission.pinned.release.stages,
    )
    work = Assignment(start, task, agent, toolset, served, _ROOM_OF_AN_EXECUTOR, caller, invokes=invokes)
    ran = {effect.tool for effect in abandoned if effect.effect == "once"}
    work.orphans = (
        sorted(ran - {tool.name for tool in mission.pinned.release.tools if tool.effect == "once"}) if ran else ()
    )
    room = await served.room()
    if not selection and not await _record(mission, key, chosen, toolset, work.topic, room.window):
        return await assignment(mission, key, gateway, cache)
    if not work.has_executor:
        async with mission.db.session(mission.row) as session:
            opening = await attempts.transcript(session, key, 1, 1) if selection else []
        floor = size_of([line.message for line in opening if line.is_brief], work.definitions(()))
        work.room = result_room(scaled(room, opening), floor)
    return cache.put(cache_key, work)


def check_servable(mission: MissionContext, env: AppEnvironment, work: Assignment) -> None:
    """Before the model is paid for a turn whose calls could not be made."""
    if not work.servable:
        if fault := env.installed.fault(mission.pinned.release, work.agent, work.toolset.tools.values()):
            raise CannotServe(f"{fault}: {REMEDY}")
        if work.toolset.tools:
            env.check_workspace(mission)
        work.servable = True


async def _record(
    mission: MissionContext, key: AttemptKey, chosen: Selection, toolset: Toolset, topic: str, window: int
) -> bool:
    """False if another try's selection stands."""
    active = toolset.activated([], toolset.matching_tools(topic), window)
    async with attempts.locked(mission.db, key) as (tx, attempt):
        still_open(attempt)
        if not await attempts.select(tx, key, chosen, active):
            return False
        withheld = {"withheld": toolset.withheld[:100]} if toolset.withheld else {}
        tx.emit("agent.selected", {"task": key.task, "attempt": key.number, **chosen.model_dump(), **withheld})
        return True


async def _select(
    mission: MissionContext, gateway: ModelGateway, key: AttemptKey, start: TaskStarted, task: Task
) -> Selection | None:
    agents, release = mission.agents, mission.pinned.release
    if task.agent in agents:
        return _selected(agents[task.agent], by="name")
    topic = prompts.joined(task.title, task.instruction)
    hits = by_keywords({name: agent.keywords for name, agent in agents.items() if agent.keywords}, topic)
    if len(hits) == 1:
        return _selected(agents[hits[0]], by="keywords")
    # The model that wrote the Task was shown a small catalogue whole, and has passed over it.
    wrote = "router" not in release.stages if start.direct else mission.plans_itself
    if agents and (hits or len(agents) > MANY_AGENTS or not wrote):
        names = list(dict.fromkeys([*hits, *release.agent_index.best(topic, _SHORTLIST, agents)]))[:_SHORTLIST]
        pick = await _ask(mission, gateway, key, topic, [agents[name] for name in names]) if names else Pick()
        if pick.agent in names and pick.confidence >= mission.pinned.limits.min_confidence:
            return _selected(agents[pick.agent], by="model", confidence=pick.confidence)
    if hits:
        recent = experience.RecentMissions(mission.db, mission.row.org, mission.row.app or "", MISSIONS_READ)
        if name := best_agent(hits, {record.agent: record for record in await recent.agents(hits)}):
            return _selected(agents[name], by="record")
    return None


def _selected(agent: AgentSpec, **how: object) -> Selection:
    return Selection.model_validate({"agent": agent.name, "version": agent.version, "definition": agent.hash, **how})


async def _ask(
    mission: MissionContext, gateway: ModelGateway, key: AttemptKey, topic: str, agents: list[AgentSpec]
) -> Pick:
    listed = prompts.section("Agents", [f"{agent.name}: {clip(agent.description, 300)}" for agent in agents])
    system = Sectioned(Part("the instructions", prompts.joined(_SELECTOR, prompts.AS_DATA)), Part("the agents", listed))
    task = Sectioned(prompts.quotation("the Task", "The Task", "task", abridge(topic, 4000)))
    choice: JsonObject = {"type": "string", "enum": [*(agent.name for agent in agents), "none"]}
    schema: JsonObject = {
        "type": "object",
        "properties": {"agent": choice, "confidence": {"type": "number"}},
        "required": ["agent", "confidence"],
        "additionalProperties": False,
    }
    call = gateway.call(mission, "select", f"task/{key.task}/select", key)
    try:
        return read_as(Pick, await call.text([("system", system), ("user", task)], schema))
    except HookFailed:
        raise
    except (CallFailed, InvalidInput):
        return Pick()
