"""Routing, planning and aggregation: an App's function or the built-in one, then the checks."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ...adapters.llm import ModelError, PooledModel
from ...adapters.postgres import documents, interactions, journal
from ...authoring.media import Media
from ...authoring.stages import StageContext
from ...domain.agents.claims import corrected
from ...domain.agents.toolset import FEW, MANY_TOOLS
from ...domain.base import JsonObject, Ref
from ...domain.errors import CannotServe, Corrupted, InvalidInput, Unavailable
from ...domain.interactions.answers import Ask, Question, term_id
from ...domain.interactions.vague_terms import question_for, vague_terms
from ...domain.llm.fitting import Sectioned
from ...domain.llm.tokens import DENSE_CHARACTERS_PER_TOKEN
from ...domain.missions import routes
from ...domain.missions.changes import Routed
from ...domain.missions.items import read_items
from ...domain.missions.plan import InvalidPlan, Node, Plan, Task, check_size, parse_plan, plan_faults, with_gates
from ...domain.missions.request import AttemptKey
from ...domain.missions.revision import rewired
from ...domain.missions.scheduler import direct_answer
from ...domain.missions.state import MissionState
from ...domain.missions.verdicts import MAX_QUESTIONS, Route
from ...domain.missions.view import picture, references
from ...domain.payloads.mission import DraftPlan, FinalAnswer, PlanFaults, Routing, StageInput, StageResult
from ...domain.payloads.waits import Held
from ...domain.text import headline
from ...domain.trials.scoring import Scoring
from ...toolkit.stages import aggregation, built_in, evaluation, routing
from ..agents import background
from ..agents.briefs import mission_output
from ..agents.claims import plan_left_out_the_change
from ..llm.gateway import ModelGateway
from ..memory import ideas
from ..runtime.checks import check_may_run
from ..runtime.endings import CallFailed
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.user_code import as_result, describe, invoke
from ..runtime.worker_state import WorkerState
from ..tools.files import attached_paths
from ..tools.media import with_media
from ..trials import scoring
from ..trials.messages import send_to_stage
from .admission import outlines
from .lifecycle_hooks import show_answer

PLAN_TRIES = 3

_BUILT_IN: dict[str, Callable[..., Any]] = {
    "router": routing.route,
    "planner": built_in.plan,
    "evaluator": evaluation.evaluate,
    "aggregator": aggregation.aggregate,
}


async def stage_context(
    mission: MissionContext,
    env: AppEnvironment,
    gateway: ModelGateway,
    operation: str,
    key: str,
    attempt: AttemptKey | None,
    model: PooledModel | None = None,
    **facts: Any,
) -> StageContext:
    ordinals = itertools.count(1)

    async def ask(
        turns: Sequence[tuple[str, str]], schema: JsonObject | None, shown: bool, media: Sequence[Media]
    ) -> str:
        call = gateway.call(mission, operation, f"{key}/{next(ordinals)}", attempt, model=model, shows_text=shown)
        whole, images = await with_media(mission, turns, media)
        return await call.text(whole, schema, images)

    release, output, agents = mission.pinned.release, mission_output(mission, env), mission.agents
    private = (name for agent in agents.values() for name in agent.tools or ())
    tools = {
        name: spec.description
        for name, spec in release.named([*release.shared_tools, *private]).items()
        if mission.has_files or not spec.needs_workspace
    }
    own = tools.keys() - release.built_in_tools
    listed = [name for name in tools if name not in own or len(own) <= MANY_TOOLS]
    listed += release.tool_index.best(facts["goal"], FEW, own) if len(own) > MANY_TOOLS else []
    conversation = await background.conversation_of(mission)
    served = gateway.on_trial(mission) or model or gateway.models.of_operation(operation)
    return StageContext(
        **env.context_fields(mission),
        request=mission.pinned.asked,
        history=conversation.history,
        background=Sectioned(*await background.for_stage(mission, env, operation, conversation)),
        instructions=release.instructions,
        files=attached_paths(mission),
        agents={name: agent.description for name, agent in agents.items()},
        tools=tools,
        output=output.schema,
        room=(await served.room()).tokens * DENSE_CHARACTERS_PER_TOKEN,
        _gateway=ask,
        _check_output=output.check,
        _listed_tools=[*release.named(listed).values()],
        **facts,
    )


async def run_stage(
    mission: MissionContext, env: AppEnvironment, role: str, read: Callable[[Any], Any], *arguments: object
) -> Any:
    """Call the App's function for a role, or the built-in one, and `read` what it returns."""
    function = getattr(env.installed.app, role) if role in mission.pinned.release.stages else _BUILT_IN[role]
    if function is None:
        raise CannotServe(
            f"the Mission's release has its own {role}, and this worker's App does not: start one that does"
        )
    try:
        return read(await invoke(function, *arguments))
    except (CannotServe, ModelError, Unavailable, Corrupted, CallFailed):
        raise
    except Exception as error:
        if isinstance(error, InvalidPlan) and role == "planner":
            raise
        said = str(error) if isinstance(error, InvalidInput) else describe(error)
        raise CallFailed(f"the {role} failed: {said}", fatal=True) from None


@dataclass(frozen=True)
class _Stage:
    """The Mission as it stood at one step of its journal."""

    mission: MissionContext
    env: AppEnvironment
    gateway: ModelGateway
    state: MissionState

    @classmethod
    async def run(
        cls, worker: WorkerState, stage: StageInput, work: Callable[[Self], Awaitable[StageResult]]
    ) -> StageResult:
        async with worker.db.reading(stage.mission) as session:
            await check_may_run(session, None)
            state = await journal.load(session, MissionState(), stage.step)
        mission = await worker.open_mission(session.mission)
        # What came before any Task had started is due at the first stage, and all that is left at the last.
        await send_to_stage(worker.stores, mission, lambda message: work is cls.aggregate or not message.calls)
        return await work(cls(mission, worker.env, worker.gateway, state))

    async def put(self, value: Any) -> Ref:
        return await documents.put(self.mission.db, self.mission.row, await self.mission.vault.hide(value))

    async def context(self, operation: str, key: str, **facts: Any) -> StageContext:
        mission, state = self.mission, self.state
        texts = await mission.documents(references(state))
        view = picture(mission.row.id, state, texts, mission.pinned.asked)
        guidance = await mission.texts(state.guidance)
        # When the budget ends a Task with `for_each`, no result of its own holds those of its items.
        ungathered = {task.node.id for task in state.listed("cancelled", "failed")} if state.finishing else set[str]()
        tasks = [task for task in view.tasks if not task.parent or (task.item and task.parent in ungathered)]
        facts |= {"goal": view.goal, "slots": view.slots, "tasks": tasks}
        return await stage_context(mission, self.env, self.gateway, operation, key, None, guidance=guidance, **facts)

    async def outline(self, tasks: Sequence[Task]) -> tuple[Node, ...]:
        return await outlines(self.mission.db, self.mission.row, self.mission.vault, tasks, self.mission.leases)

    async def restatement(self, goal: str) -> Ref | None:
        # Once a person has amended the goal, a model's version of it could be a fragment.
        return await self.put(goal) if goal and not self.state.amendments else None

    async def question(self, id: str, prompt: str, options: tuple[str, ...] = ()) -> Ask:
        ref = await self.put(Question(prompt=prompt, options=options).model_dump(mode="json", exclude_defaults=True))
        return Ask(id=id, kind="question", headline=headline(await self.mission.vault.hide(prompt), 120), question=ref)

    async def _vague_term(self, goal: str) -> Ask | None:
        """The next of the request's vague terms that the goal has not settled since."""
        mission = self.mission
        # A long request takes seconds, in which heartbeats must go on.
        terms = await asyncio.to_thread(vague_terms, mission.pinned.release.vocabulary, mission.pinned.asked)
        for term in await asyncio.to_thread(vague_terms, terms[:MAX_QUESTIONS], goal) if terms else ():
            async with mission.db.session(mission.row) as session:
                asked = await interactions.find(session, term_id(term.term))
            if not asked:
                return await self.question(term_id(term.term), question_for(term), term.labels)
        return None

    async def route(self) -> StageResult:
        mission, release = self.mission, self.mission.pinned.release
        may_ask = release.oversight.questions and not self.state.clarified
        offered = {route.name: route for route in release.routes if route.agents <= mission.agents.keys()}
        described = {name: route.description for name, route in offered.items()}
        ctx = await self.context("route", "route", may_ask=may_ask, routes=described, wanted_slots=dict(release.slots))
        if may_ask and release.vocabulary and (ask := await self._vague_term(ctx.goal)):
            return Held(asks=(ask,))
        chosen: Route = await run_stage(mission, self.env, "router", Route.model_validate, ctx)
        floor = mission.pinned.limits.min_confidence
        name, why = routes.settle(chosen, offered, release.fallback_route, floor, may_ask=may_ask)
        custom, question, tasks = offered.get(name), None, ()
        if name == "clarify":
            asked = [text for text in chosen.questions if text][:MAX_QUESTIONS]
            prompt = asked[0] if len(asked) == 1 else "\n".join(f"{n}. {text}" for n, text in enumerate(asked, 1))
            question = await self.question("clarify", prompt)
        elif custom and custom.plan:
            tasks = custom.plan.tasks
        elif name != "mission":
            sure = chosen.agent in ctx.agents and chosen.confidence >= floor and not why
            agent = custom.agent if custom else chosen.agent if sure else None
            tasks = (routes.direct_task(ctx.goal, agent, changes=chosen.changes),)
        reason, slots = "; ".join(filter(None, [why, chosen.reason])), routes.declared(chosen.slots, release.slots)
        routed = Routed(
            route="clarify" if question else "mission" if name == "mission" or (custom and custom.plan) else "direct",
            reason=await self.put(reason) if reason else None,
            custom=custom.name if custom else None,
            slots=await self.put(slots) if slots else None,
            changes=chosen.changes,
        )
        nodes = await self.outline(tasks) if tasks else ()
        return Routing(routed=routed, goal=await self.restatement(chosen.goal), question=question, nodes=nodes)

    async def plan(self) -> StageResult:
        state = self.state
        faults = [await documents.get(self.mission.db, self.mission.row, ref) for ref in state.rejections[-1:]]
        revising = (state.replan or "failure") if state.plan_version else None
        key = f"plan/{state.plan_version + 1}/{len(state.rejections) + 1}"
        ctx = await self.context("plan", key, faults=faults[0] if faults else (), revising=revising)
        if len(state.rejections) >= PLAN_TRIES:
            # With no planner to say so, the router's word holds, unless finished work may have made the change.
            changes = state.wants_change and not state.having("completed")
            [task] = built_in.single_task(ctx).tasks
            try:
                return await self._draft(
                    Plan(tasks=(task.model_copy(update={"changes": changes}),)), ctx, fallback=True
                )
            except InvalidPlan as error:
                raise CallFailed(str(error), fatal=True) from None
        try:
            return await self._draft(await run_stage(self.mission, self.env, "planner", parse_plan, ctx), ctx)
        except InvalidPlan as error:
            return PlanFaults(faults=await self.put(error.faults))

    async def _draft(self, plan: Plan, ctx: StageContext, *, fallback: bool = False) -> DraftPlan:
        tasks = self.state.tasks
        finished = {id for id, task in tasks.items() if task.result and not task.node.parent}
        drop = [id for id in plan.drop if id in finished and ctx.revising == "goal"]
        completed = {id for id in finished if tasks[id].status == "completed" and id not in drop}
        retired = (finished - completed) | {id for id, task in tasks.items() if task.node.parent}
        retired |= rewired(self.state, plan.tasks)
        skipped = {id for id, task in tasks.items() if task.status == "skipped"} - {task.id for task in plan.tasks}
        if faults := plan_faults(plan, completed=completed | skipped, retired=retired, agents=ctx.agents):
            raise InvalidPlan(faults)
        sources = {task.for_each for task in plan.tasks if task.id not in completed} & completed
        for source in (task for task in ctx.tasks if task.id in sources):
            try:
                read_items(tasks[source.id].node, source.result or "")
            except InvalidInput as error:
                raise InvalidPlan([str(error)]) from None
        if ctx.revising == "handover" and all(task.id in completed for task in plan.tasks):
            raise InvalidPlan(["the plan has no new Task, though work remains: give at least one, with a new id"])
        unfinished = [task.node.spec for task in self.state.listed("pending", "running", "failed", "blocked")]
        replaced = [Task.model_validate(spec) for spec in (await self.mission.documents(unfinished)).values()]
        nodes = await self.outline(with_gates((task for task in plan.tasks if task.id not in completed), replaced))
        check_size(({id: task.node for id, task in tasks.items()} | {node.id: node for node in nodes}).values())
        stops = {task.node.id for task in self.state.listed("running")} - {node.id for node in nodes}
        goal = await self.restatement(plan.goal)
        return DraftPlan(nodes=nodes, drop=tuple(drop), stops=tuple(sorted(stops)), goal=goal, fallback=fallback)

    async def aggregate(self) -> StageResult:
        mission = self.mission
        answer = await mission.vault.hide(await self._answer())
        no_change = not self.state.finishing and await plan_left_out_the_change(mission, self.state)
        if no_change and not mission_output(mission, self.env).schema:
            answer = corrected(answer, is_certain=False)
        await show_answer(mission, self.env, answer)
        return FinalAnswer(text=await self.put(answer), no_change=no_change)

    async def _answer(self) -> str:
        if direct := direct_answer(self.state):
            return (await self.mission.texts([direct]))[0]
        if (job := self.mission.pinned.request.job) and not self.state.finishing:
            if isinstance(job, Scoring):
                return await scoring.score(job, self.env, self.context)
            return await ideas.work(self.mission, job, self.context, self.state.guided)
        ctx = await self.context("aggregate", "aggregate")
        if self.state.finishing:
            note, found = "The budget was spent before the work was done.", aggregation.concatenate(ctx)
            return f"{note} This is what was finished:\n\n{found}" if found else f"{note} No Task was finished."
        return await run_stage(
            self.mission,
            self.env,
            "aggregator",
            lambda each: mission_output(self.mission, self.env).check(as_result(each)),
            ctx,
        )


async def route(worker: WorkerState, stage: StageInput) -> StageResult:
    return await _Stage.run(worker, stage, _Stage.route)


async def plan(worker: WorkerState, stage: StageInput) -> StageResult:
    return await _Stage.run(worker, stage, _Stage.plan)


async def aggregate(worker: WorkerState, stage: StageInput) -> StageResult:
    return await _Stage.run(worker, stage, _Stage.aggregate)
