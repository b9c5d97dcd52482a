"""One turn of an agent: send the transcript, then commit the reply and the calls in it as one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from pydantic import TypeAdapter
from temporalio import activity

from ...adapters.postgres import attempts, documents
from ...adapters.postgres.attempts import AttemptRow
from ...adapters.postgres.database import Transaction
from ...domain.agents.claims import claim_of
from ...domain.agents.loop_guard import CUT_OFF_MARK, UNPARSED_MARK, find_loop, is_failure, is_guess, mark
from ...domain.agents.specs import MAX_TOOL_NAME
from ...domain.base import JsonObject
from ...domain.errors import InvalidInput
from ...domain.llm import prompts
from ...domain.llm.compaction import Compaction, Line, result_room
from ...domain.llm.fitting import Part, Room
from ...domain.llm.messages import Message, Reasoning, TextPart, ToolCall
from ...domain.llm.replies import UNPARSED, Reply, arguments_or_empty
from ...domain.llm.tool_definitions import call_id, wire_names
from ...domain.numbers import to_exact_json
from ...domain.payloads.attempt import CallKey, Calls, Outcome, RequestedCall, StepResult, TurnKey
from ...domain.text import abridge, headline
from ..executors.execute import execute
from ..llm.early import EarlyRequest
from ..llm.prompt import FittedPrompt, fitted
from ..llm.reply import UnrecordedReply
from ..missions.lifecycle_hooks import enter_attempt
from ..repositories.leases import holding, open_lease
from ..runtime.assignment import Assignment
from ..runtime.checks import still_open
from ..runtime.endings import RunAgain, StepEnding, StepFailed
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..runtime.worker_state import WorkerState
from ..tools.call import MAX_CALLS_IN_A_TURN
from ..tools.files import TaskFiles
from ..trials.messages import send_to_task
from . import guesses
from .briefs import opening_prompt, task_output, write_brief
from .conditions import reason_to_skip
from .fan_out import fan_out
from .first_turn import beside_routing
from .outcomes import conclude, end_attempt, on_result
from .selection import assignment, check_servable
from .transcript import TranscriptView, catch_up, scale_of

# Of the window, what a piece of guidance may take beyond its required parts.
_GUIDANCE_SHARE = 0.15

_CUT_OFF = "it was cut off at the token limit, and nothing in it was run: be briefer, or work in parts"

_STEP_RESULT: TypeAdapter[StepResult] = TypeAdapter(StepResult)


async def take_turn(worker: WorkerState, turn: TurnKey) -> StepEnding:
    if activity.info().workflow_type == "Mission" and not (row := await worker.db.mission(turn.attempt.mission)).step:
        mission = await worker.open_mission(row, turn.attempt)
        async with beside_routing(mission, turn.attempt, worker.env, worker.gateway, worker.stores) as early:
            return await _open_and_take(worker, turn, early)
    return await _open_and_take(worker, turn, None)


async def _open_and_take(worker: WorkerState, turn: TurnKey, early: EarlyRequest | None) -> StepEnding:
    row, attempt, latest = await attempts.read_turn(worker.db, turn)
    mission = await worker.open_mission(row, still_open(attempt).key)
    work = await assignment(mission, turn.attempt, worker.gateway, worker.assignments)
    if turn.number == 1 and work.toolset.hidden:
        # The selection has just activated the tools that match the Task.
        row, attempt, latest = await attempts.read_turn(worker.db, turn)
        mission = await worker.open_mission(row, still_open(attempt).key)
    ending = await _take(worker, mission, work, attempt, turn, latest, early)
    if isinstance(ending, Outcome):
        worker.assignments.drop((row.uid, turn.attempt.task, turn.attempt.number))
    return ending


async def _take(
    worker: WorkerState,
    mission: MissionContext,
    work: Assignment,
    attempt: AttemptRow,
    turn: TurnKey,
    latest: list[Line],
    early: EarlyRequest | None,
) -> StepEnding:
    env = worker.env
    if work.has_executor:
        lines, compaction = list[Line](), Compaction()
        async with mission.db.session(mission.row) as session:
            stored = await attempts.progress_of(session, turn)
    else:
        lines, compaction = await catch_up(mission, work, attempt, turn.number, latest)
        stored = next((line.progress for line in lines if line.position == (turn.number, 0)), None)
    if stored:
        return _STEP_RESULT.validate_python(stored)
    if await send_to_task(worker.stores, mission, turn.attempt.task):
        return RunAgain()
    if work.task.for_each:
        return await fan_out(mission, worker.gateway, work, turn.attempt)
    check_servable(mission, env, work)
    if turn.number == 1 and (reason := await reason_to_skip(mission, worker.gateway, work, turn.attempt)):
        return await end_attempt(mission, turn.attempt, "skipped", reason)
    await open_lease(mission, env, work, turn.attempt)
    if turn.number > 1 and mission.is_leased and mission.leases and mission.leases.commit == "step" and not work.caller:
        async with holding(mission, env, work) as held:
            assert held
            await held.commit(work, turn.number - 1)
    await enter_attempt(mission, env, attempt, work.agent_name)
    if work.has_executor:
        return await execute(worker, mission, work, turn)
    if lines and isinstance(handed := lines[-1].progress, str):
        [result] = await mission.texts([handed])
        # If guidance came after the hand-over, the agent takes this turn itself.
        if not isinstance(ending := await conclude(mission, work, turn, result), RunAgain):
            return ending
    headers = {"X-Perdure-Turn": str(turn.number)}
    call = worker.gateway.call(
        mission,
        "task",
        turn.attempt.turn(turn.number),
        turn.attempt,
        model=work.model,
        shows_text=True,
        headers=headers,
        early=early,
    )
    tools = None if turn.number > mission.pinned.limits.max_turns else work.definitions(attempt.active, turn.number)
    view = TranscriptView(call, TaskFiles(mission, env, turn.attempt), attempt, turn.number, lines, compaction, tools)
    return await _Turn(mission, env, work, turn, view).take()


@dataclass
class _Turn:
    mission: MissionContext
    env: AppEnvironment
    work: Assignment
    turn: TurnKey
    view: TranscriptView
    warning: str | None = None

    @property
    def _is_last(self) -> bool:
        return self.turn.number > self.mission.pinned.limits.max_turns

    async def take(self) -> StepEnding:
        mission = self.mission
        turns = groupby(self.view.lines, key=lambda line: line.turn)
        loop = find_loop(
            [[line.mark for line in lines if line.mark] for _, lines in turns], mission.pinned.limits.max_repeats
        )
        if loop and loop.stop and self.view.lines[-1].mark == CUT_OFF_MARK:
            # Another attempt or plan would only pay for more of them.
            return StepFailed(
                f"reply after reply was cut off at the token limit: {self.view.call.cap_remedy}", fatal=True
            )
        if loop and loop.stop:
            return StepFailed(f"the agent was stopped: {loop.what}. The last result: {self._last_result()}")
        self.warning = loop and loop.what
        async with self.view.call.new_reply(f"guided {mission.row.guided}", self._compose) as received:
            return await self._commit(received)

    def _last_result(self) -> str:
        return abridge(self.view.lines[-1].message.text, 1000)

    async def _opening_parts(self) -> list[Part]:
        """What comes between the last turn and this one's reply."""
        mission, attempt = self.mission, self.view.attempt
        guidance: list[str] = []
        if mission.row.guided > attempt.guided:
            async with mission.db.session(mission.row) as session:
                refs = await attempts.unseen_guidance(session, attempt)
            guidance = await mission.guidance(refs)
        return [
            prompts.passage(
                "the guidance", "", prompts.guidance(guidance), readable="read_artifact" in self.work.toolset.tools
            ),
            Part("the date", "" if self.view.has_told(mission.today) else f"Time has passed. {mission.today}"),
            Part("a warning", prompts.warning(self.warning) if self.warning else ""),
            Part("the way to give up", prompts.AFTER_FAILURE if self._is_first_failure() else ""),
            Part("the note on the last turn", prompts.LAST_TURN if self._is_last else ""),
        ]

    def _is_first_failure(self) -> bool:
        last_turn = (line for line in self.view.lines if line.turn == self.turn.number - 1)
        marks = (line.mark for line in last_turn if line.message.role == "tool")
        has_failed = any(is_failure(each) and not is_guess(each) for each in marks)
        return has_failed and not self._is_last and not self.view.has_told(prompts.IF_NOT_DONE)

    async def _compose(self, room: Room) -> FittedPrompt:
        tools, news = self.view.tools, await self._opening_parts()
        if self.turn.number > 1:
            said, left_out = fitted([("user", news)], room, _GUIDANCE_SHARE)
            opening = [Message.of("user", text) for _, text in said]
            await self._keep_previewed(news, opening)
            composed = await self.view.compose(room, opening)
            self.work.room = self.view.result_room(room)
            return replace(composed, left_out=left_out) if left_out else composed
        brief = await write_brief(self.mission, self.env, self.work)
        composed = opening_prompt(brief, news, tools, room)
        await self._keep_previewed([*brief.system(), *brief.user(), *news], composed.new)
        self.work.room = result_room(room, composed.tokens)
        return composed

    async def _keep_previewed(self, parts: Sequence[Part], messages: Sequence[Message]) -> None:
        await self.view.files.keep_previewed(parts, "".join(message.text for message in messages))

    def _check_reply(self, reply: Reply) -> tuple[str | None, str | None]:
        """A reply's result, or what is wrong with it. Neither, if it calls tools."""
        if len(reply.calls) > MAX_CALLS_IN_A_TURN:
            return (None, f"it has over {MAX_CALLS_IN_A_TURN} tool calls, and none was run: make fewer at a time")
        if reply.truncated:
            return None, _CUT_OFF
        if reply.unparsed:
            return None, UNPARSED
        if reply.calls:
            return None, "it calls a tool" if self._is_last else None
        if claim_of(reply.text, to_user=False) == "not_done":
            # It need not fit the output type, whose values the agent could only make up.
            return reply.text, None
        try:
            return task_output(self.mission, self.env, self.work).check(reply.text), None
        except InvalidInput as error:
            return None, str(error)

    @retried_in_outage
    async def _commit(self, received: UnrecordedReply) -> StepResult | RunAgain:
        """The reply is dropped if guidance came while it was written, or if another try was faster."""
        mission, key, reply = self.mission, self.turn.attempt, received.reply
        result, fault = self._check_reply(reply)
        failure = None
        if fault and self._is_last:
            limit = mission.pinned.limits.max_turns
            failure = f"the agent used all its turns (max_turns is {limit}), and its last reply is no result: {fault}"
        # Once may be a slip. Twice in a row, the server does not parse this model's calls.
        is_fatal = bool(reply.unparsed) and [line.mark for line in self.view.lines[-1:]] == [UNPARSED_MARK]
        text = reply.unparsed if is_fatal else result or failure
        staged = await documents.stage(mission.db, mission.row.org, text) if text else None
        refused = guesses.refusals(self.work, self.view.attempt.active, received.composed.messages, reply.calls)
        async with attempts.locked(mission.db, key) as (tx, attempt):
            still_open(attempt)
            if not await received.record(tx):
                return RunAgain()
            if await attempts.unseen_guidance(tx, replace(attempt, guided=mission.row.guided)):
                return RunAgain()
            progress: StepResult = Calls(
                calls=() if fault else tuple(self._requested(call.name) for call in reply.calls)
            )
            if staged and result:
                progress = await on_result(mission, self.work, tx, self.turn, reply.text, staged.ref)
            elif staged:
                progress = Outcome(status="fatal" if is_fatal else "failed", text=staged.ref)
            scale = None if reply.estimated else scale_of(reply.input_tokens, received.tokens)
            said = Line(
                self.turn.number, 0, self._message_of(reply, fault), None, progress.model_dump(mode="json"), scale
            )
            if not await attempts.add_line(tx, key, said):
                return RunAgain()
            await self.view.record_compaction(tx, received.composed)
            await self._record(tx, received.composed.new, reply, fault, refused)
            await attempts.mark_guided(tx, attempt)
            if staged:
                await documents.add(tx, [staged])
            return await attempts.close(tx, key, progress) if isinstance(progress, Outcome) else progress

    def _requested(self, sent: str) -> RequestedCall:
        toolset, release = self.work.toolset, self.mission.pinned.release
        spec = toolset.tools.get(name := toolset.tool_named(sent))
        quick = (not spec or spec.quick) and not (release.policy or "tool" in release.hooks or self.mission.is_leased)
        return RequestedCall(tool=headline(name, MAX_TOOL_NAME), quick=quick)

    def _message_of(self, reply: Reply, fault: str | None) -> Message:
        if fault or not reply.calls:
            return Message.of("assistant", (abridge(reply.text, 2000) if fault else reply.text) or "(nothing)")
        calls = [
            ToolCall(
                id=call_id(self.turn.number, ordinal),
                name=wire_names([name := call.name or "unnamed"])[name],
                arguments=to_exact_json(arguments_or_empty(call.arguments)),
                extra=call.extra,
            )
            for ordinal, call in enumerate(reply.calls, 1)
        ]
        reasoning = [Reasoning(reply.reasoning)] if reply.reasoning else []
        return Message("assistant", (*reasoning, TextPart(reply.text), *calls))

    async def _record(
        self, tx: Transaction, opening: Sequence[Message], reply: Reply, fault: str | None, refused: Mapping[int, str]
    ) -> None:
        key, number = self.turn.attempt, self.turn.number
        where: JsonObject = {"task": key.task, "attempt": key.number, "turn": number}
        await attempts.add_opening(tx, key, number, opening)
        if self.warning:
            tx.emit("agent.warned", where | {"reason": self.warning})
        if fault:
            await attempts.add_line(tx, key, Line(number, 1, _refusal(fault), _mark_of(reply, fault)))
            return
        for ordinal, call in enumerate(reply.calls, 1):
            at, name = CallKey(turn=self.turn, ordinal=ordinal), self.work.toolset.tool_named(call.name)
            await attempts.record_call(tx, at, name, call.arguments)
            if ordinal in refused:
                await guesses.refuse(tx, at, name, call, refused[ordinal])


def _mark_of(reply: Reply, fault: str) -> str:
    if reply.truncated:
        return CUT_OFF_MARK
    return UNPARSED_MARK if reply.unparsed else mark("", "", fault, failed=True)


def _refusal(fault: str) -> Message:
    return Message.of("user", f"That reply cannot be used: {fault}")
