"""One turn of an agent: send the transcript, then commit the reply and the calls in it as one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import cast

from pydantic import TypeAdapter

from ...adapters.postgres import attempts, documents
from ...adapters.postgres.attempts import AttemptRow
from ...adapters.postgres.database import Transaction
from ...domain.agents.loop_guard import CUT_OFF_MARK, find_loop, mark
from ...domain.agents.specs import MAX_TOOL_NAME
from ...domain.base import JsonObject, to_json
from ...domain.errors import InvalidInput
from ...domain.llm import prompts
from ...domain.llm.compaction import Compaction, Line, result_room
from ...domain.llm.fitting import Part, Room
from ...domain.llm.messages import Message, Reasoning, Role, TextPart, ToolCall
from ...domain.llm.replies import Reply, parse_arguments
from ...domain.llm.tool_definitions import call_id, wire_names
from ...domain.payloads.attempt import CallKey, Calls, Outcome, RequestedCall, StepResult, TurnKey
from ...domain.text import abridge, headline
from ..llm.gateway import ModelGateway, UnrecordedReply
from ..llm.prompt import FittedPrompt, fitted
from ..missions.lifecycle_hooks import enter_attempt
from ..repositories.leases import holding, open_lease
from ..runtime.context import Assignment, CallFailed, MissionContext, WorkerState, still_open
from ..tools.call import MAX_CALLS_IN_A_TURN
from ..tools.files import TaskFiles
from .assignment import assignment, check_servable
from .briefs import TOOLS, task_output, write_brief
from .conditions import reason_to_skip
from .executor import execute
from .outcomes import conclude, end_attempt, fail_attempt, on_result
from .transcript import TranscriptView, catch_up, scale_of

# Of the window, what a brief and a piece of guidance may take beyond their required parts. The rest is for work.
_BRIEF_SHARE, _GUIDANCE_SHARE = 0.6, 0.15

_CUT_OFF = "it was cut off at the token limit, and nothing in it was run: be briefer, or work in parts"

_PROGRESS: TypeAdapter[StepResult] = TypeAdapter(StepResult)


async def take_turn(rt: WorkerState, turn: TurnKey) -> StepResult:
    while True:
        mission, attempt, latest = await attempts.read_turn(rt.db, turn)
        scope = await rt.entered(mission, attempt)
        try:
            progress = await _take(scope, attempt, turn, latest)
        except CallFailed as failure:
            progress = await fail_attempt(
                scope, turn.attempt, str(failure), fatal=failure.fatal, tool_error=failure.tool_error
            )
        if isinstance(progress, Outcome):
            rt.assignments.drop((scope.mission.uid, turn.attempt.task, turn.attempt.number))
        if progress:
            return progress


async def _take(scope: MissionContext, attempt: AttemptRow, turn: TurnKey, latest: list[Line]) -> StepResult | None:
    work = await assignment(scope, turn.attempt)
    if turn.number == 1 and work.toolset.hidden:
        # The selection has just activated the tools that match the Task.
        mission, attempt, latest = await attempts.read_turn(scope.db, turn)
        scope = await scope.rt.entered(mission, attempt)
    if work.has_executor:
        lines, compaction = list[Line](), Compaction()
        async with scope.db.session(scope.mission) as session:
            stored = await attempts.progress_of(session, turn)
    else:
        lines, compaction = await catch_up(scope, work, attempt, turn.number, latest)
        stored = next((line.progress for line in lines if line.position == (turn.number, 0)), None)
    if stored:
        return _PROGRESS.validate_python(stored)
    check_servable(scope, work)
    if turn.number == 1 and (reason := await reason_to_skip(scope, work, turn.attempt)):
        return await end_attempt(scope, turn.attempt, "skipped", reason)
    await open_lease(scope, work, turn.attempt)
    if turn.number > 1 and scope.is_leased and scope.leases and scope.leases.commit == "step" and not work.caller:
        async with holding(scope, work) as held:
            assert held
            await held.commit(work, turn.number - 1)
    await enter_attempt(scope, attempt, work.agent_name)
    if work.has_executor:
        return await execute(scope, work, turn)
    if lines and isinstance(handed := lines[-1].progress, str):
        [result] = await scope.texts([handed])
        if progress := await conclude(scope, work, turn, result):
            return progress
    headers = {"X-Perdure-Turn": str(turn.number)}
    call = ModelGateway(scope, "task", turn.attempt.turn(turn.number), turn.attempt, work.model, True, headers)
    tools = None if turn.number > scope.pinned.limits.max_turns else work.definitions(attempt.active)
    return await _Turn(scope, work, turn, TranscriptView(call, attempt, turn.number, lines, compaction, tools)).take()


@dataclass
class _Turn:
    scope: MissionContext
    work: Assignment
    turn: TurnKey
    window: TranscriptView
    warning: str | None = None

    @property
    def _is_last(self) -> bool:
        return self.turn.number > self.scope.pinned.limits.max_turns

    async def take(self) -> StepResult | None:
        """None if the reply does not stand: guidance came while it was written, or another try was faster."""
        scope, key = self.scope, self.turn.attempt
        turns = groupby(self.window.lines, key=lambda line: line.turn)
        loop = find_loop(
            [[line.mark for line in lines if line.mark] for _, lines in turns], scope.pinned.limits.max_repeats
        )
        if loop and loop.stop and self.window.lines[-1].mark == CUT_OFF_MARK:
            # Another attempt or plan would only pay for more of them.
            raise CallFailed(
                f"reply after reply was cut off at the token limit: {self.window.call.cap_remedy}", fatal=True
            )
        if loop and loop.stop:
            return await fail_attempt(
                scope, key, f"the agent was stopped: {loop.what}. The last result: {self._last_said()}"
            )
        self.warning = loop and loop.what
        return await self.window.call.pay(f"guided {scope.mission.guided}", self._compose, self._commit)

    def _last_said(self) -> str:
        return abridge(self.window.lines[-1].message.text, 1000)

    async def _news(self) -> list[Part]:
        """What comes between the last turn and this one's reply."""
        scope, attempt = self.scope, self.window.attempt
        guidance: list[str] = []
        if scope.mission.guided > attempt.guided:
            async with scope.db.session(scope.mission) as session:
                refs = await attempts.unseen_guidance(session, attempt)
            guidance = await scope.guidance(refs)
        return [
            prompts.passage(
                "the guidance", "", prompts.guidance(guidance), readable="read_artifact" in self.work.toolset.tools
            ),
            Part("a warning", prompts.warning(self.warning) if self.warning else ""),
            Part("the note on the last turn", prompts.LAST_TURN if self._is_last else ""),
        ]

    async def _compose(self, room: Room) -> FittedPrompt:
        tools, news = self.window.tools, await self._news()
        if self.turn.number > 1:
            opening = await self._fitted([("user", news)], room, _GUIDANCE_SHARE)
            composed = await self.window.compose(room, opening.new)
            self.work.room = self.window.result_room(room)
            return replace(composed, left_out=opening.left_out) if opening.left_out else composed
        brief = await write_brief(self.scope, self.work)
        # Parts are measured as quoted text, and the tools are sent as they are.
        unquoted = (tools or "").replace('"', "'").replace("\\", "/")
        turns = [("tools", [Part(TOOLS, unquoted)]), ("system", brief.system()), ("user", brief.user() + news)]
        composed = replace(await self._fitted(turns, room, _BRIEF_SHARE if tools else 1), tools=tools)
        self.work.room = result_room(room, composed.tokens)
        return composed

    async def _fitted(self, turns: Sequence[tuple[str, Sequence[Part]]], room: Room, share: float) -> FittedPrompt:
        said, left_out = fitted(turns, room, share)
        new = [Message.of(cast(Role, role), text) for role, text in said if role != "tools"]
        await TaskFiles(self.scope, self.turn.attempt).keep_previewed(
            [p for _, parts in turns for p in parts], "".join(message.text for message in new)
        )
        return FittedPrompt(new=new, left_out=left_out)

    def _judge(self, reply: Reply) -> tuple[str | None, str | None]:
        """A reply's result, or what is wrong with it. Neither, if it calls tools."""
        if len(reply.calls) > MAX_CALLS_IN_A_TURN:
            return (None, f"it has over {MAX_CALLS_IN_A_TURN} tool calls, and none was run: make fewer at a time")
        if reply.truncated:
            return None, _CUT_OFF
        if reply.calls:
            return None, "it calls a tool" if self._is_last else None
        try:
            return task_output(self.scope, self.work).check(reply.text), None
        except InvalidInput as error:
            return None, str(error)

    async def _commit(self, paid: UnrecordedReply) -> StepResult | None:
        scope, key, reply = self.scope, self.turn.attempt, paid.reply
        result, fault = self._judge(reply)
        failure = None
        if fault and self._is_last:
            limit = scope.pinned.limits.max_turns
            failure = f"the agent used all its turns (max_turns is {limit}), and its last reply is no result: {fault}"
        text = result or failure
        staged = await documents.stage(scope.db, scope.mission.org, text) if text else None
        async with attempts.locked(scope.db, key) as (tx, attempt):
            still_open(attempt)
            if not await paid.record(tx):
                return None
            if await attempts.unseen_guidance(tx, replace(attempt, guided=scope.mission.guided)):
                return None
            progress: StepResult = Calls(calls=() if fault else tuple(self._wanted(call.name) for call in reply.calls))
            if staged and result:
                progress = on_result(scope, self.work, tx, staged.ref)
            elif staged:
                progress = Outcome(status="failed", text=staged.ref)
            scale = None if reply.estimated else scale_of(reply.input_tokens, paid.tokens)
            said = Line(self.turn.number, 0, self._said(reply, fault), None, progress.model_dump(mode="json"), scale)
            if not await attempts.add_line(tx, key, said):
                return None
            await self.window.commit(tx, paid.composed)
            await self._record(tx, paid.composed.new, reply, fault)
            await attempts.mark_guided(tx, attempt)
            if staged:
                await documents.add(tx, [staged])
            return await attempts.close(tx, key, progress) if isinstance(progress, Outcome) else progress

    def _wanted(self, sent: str) -> RequestedCall:
        have, release = self.work.toolset, self.scope.pinned.release
        spec = have.tools.get(name := have.tool_named(sent))
        quick = (not spec or spec.quick) and not (release.policy or "tool" in release.hooks or self.scope.is_leased)
        return RequestedCall(tool=headline(name, MAX_TOOL_NAME), quick=quick)

    def _said(self, reply: Reply, fault: str | None) -> Message:
        if fault or not reply.calls:
            return Message.of("assistant", (abridge(reply.text, 2000) if fault else reply.text) or "(nothing)")
        calls = [
            ToolCall(
                id=call_id(self.turn.number, ordinal),
                name=wire_names([name := call.name or "unnamed"])[name],
                arguments=to_json(_arguments(call.arguments)),
                extra=call.extra,
            )
            for ordinal, call in enumerate(reply.calls, 1)
        ]
        reasoning = [Reasoning(reply.reasoning)] if reply.reasoning else []
        return Message("assistant", (*reasoning, TextPart(reply.text), *calls))

    async def _record(self, tx: Transaction, opening: Sequence[Message], reply: Reply, fault: str | None) -> None:
        key, number = self.turn.attempt, self.turn.number
        where: JsonObject = {"task": key.task, "attempt": key.number, "turn": number}
        for slot, message in enumerate(opening, -len(opening)):
            await attempts.add_line(tx, key, Line(number, slot, message))
        if self.warning:
            tx.emit("agent.warned", where | {"reason": self.warning})
        if fault:
            signature = CUT_OFF_MARK if reply.truncated else mark("", "", fault, failed=True)
            await attempts.add_line(tx, key, Line(number, 1, _refusal(fault), signature))
            return
        for ordinal, call in enumerate(reply.calls, 1):
            name = self.work.toolset.tool_named(call.name)
            await attempts.record_call(tx, CallKey(turn=self.turn, ordinal=ordinal), name, call.arguments)


def _refusal(fault: str) -> Message:
    return Message.of("user", f"That reply cannot be used: {fault}")


def _arguments(text: str) -> JsonObject:
    """Servers parse the transcript's arguments, and would refuse every later turn over broken ones."""
    try:
        return parse_arguments(text)
    except InvalidInput:
        return {}
