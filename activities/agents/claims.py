"""Checking a proposed result against the record. The rules are in `domain/agents/claims.py`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from ...adapters.postgres import attempts, documents, effects
from ...adapters.postgres.database import Session
from ...adapters.postgres.ledger import matching
from ...adapters.postgres.ledger import work as task_work
from ...domain.agents import claims
from ...domain.agents.claims import ReplyClaim, WorkRecord
from ...domain.base import Ref
from ...domain.llm.compaction import Line
from ...domain.llm.messages import Message
from ...domain.missions.plan import Task
from ...domain.missions.scheduler import downstream
from ...domain.missions.state import MissionState
from ...domain.payloads.attempt import Done, Evaluation, Outcome, TurnKey
from ...domain.text import abridge
from ...toolkit.artifacts import save_artifact
from ...toolkit.files.writing import edit_file, write_file
from ..runtime.assignment import Assignment
from ..runtime.checks import still_open
from ..runtime.endings import EndStep
from ..runtime.mission import MissionContext

_REMINDED = "reminded"
# The turns in which an agent may have been made to rewrite its reply.
_MOST_REWRITES = 10


def _claim_of(work: Assignment, reply: str) -> ReplyClaim:
    return "done" if work.invokes else claims.claim_of(reply, to_user=work.start.direct)


def _is_out_of_turns(mission: MissionContext, work: Assignment, turn: TurnKey) -> bool:
    return turn.number > mission.pinned.limits.max_turns and not work.has_executor


def _is_a_change(mission: MissionContext, tool: str) -> bool:
    """An artifact named config.ini is no change to the user's config.ini."""
    return not (tool == save_artifact.name and mission.workspace)


async def _is_uninformed(session: Session, mission: MissionContext, work: Assignment) -> bool:
    if not work.start.direct or mission.pinned.request.origin or await task_work.has_called(session, work.start.task):
        return False
    if mission.recording:
        return not mission.recording.earlier_effects
    return not await matching.of_conversation(session, [])


async def _has_dropped_a_call(session: Session, work: Assignment, turn: TurnKey) -> bool:
    is_first_reply = turn.number == turn.attempt.number == 1
    may_act = any(spec.effect == "once" for spec in work.toolset.tools.values())
    if is_first_reply or not (may_act and work.model.model.profile.check_guesses):
        return False
    return await task_work.has_dropped_a_refused_call(session, work.start.task)


async def _record_of(
    session: Session, mission: MissionContext, work: Assignment, turn: TurnKey, has_diff: bool | None = None
) -> WorkRecord | None:
    """None for a Task that was not to change anything. `has_diff` is None without a lease."""
    # An executor's own code may change things, and a caller answers for its delegates.
    if work.has_executor or work.caller:
        return None
    if await _has_dropped_a_call(session, work, turn):
        return claims.after_a_guess(await _changes_of(session, mission, work, has_diff))
    return await _changes_of(session, mission, work, has_diff) if work.task.changes else None


async def _changes_of(session: Session, mission: MissionContext, work: Assignment, has_diff: bool | None) -> WorkRecord:
    task = work.start.task
    # What its earlier attempts did is still in force.
    made = await effects.claimed_by(session, task)
    made += [effect for effect in await effects.unclaimed(session) if effect.task == task]
    specs = mission.pinned.release.named(effect.tool for effect in made)
    has_written = False
    unconfirmed = False
    for effect in made:
        if effect.status != "happened":
            unconfirmed = True
        elif effect.tool in (write_file.name, edit_file.name):
            has_written = True
        elif has_diff is not None and (spec := specs.get(effect.tool)) and spec.writes_files:
            unconfirmed = True
        elif _is_a_change(mission, effect.tool):
            return WorkRecord(changed=True)
    # A trial's writes to a workspace were not made, so there is no file to compare.
    if has_diff or (has_written and mission.recording and mission.workspace):
        return WorkRecord(changed=True)
    if has_written and has_diff is None:
        histories = await task_work.file_histories(session, task)
        if any(each.writes and each.writes[0].before != each.writes[-1].after for each in histories):
            return WorkRecord(changed=True)
    unconfirmed = unconfirmed or await task_work.has_unvouched(session, task)
    return WorkRecord(
        unconfirmed=unconfirmed,
        denied=await task_work.was_denied(session, task),
        uninformed=await _is_uninformed(session, mission, work),
    )


async def may_fall_short(
    session: Session, mission: MissionContext, work: Assignment, turn: TurnKey, reply: str
) -> bool:
    """Whether a result needs `ClaimCheck`. Most do not, and so end their attempt without another activity."""
    record = await _record_of(session, mission, work, turn)
    out_of_turns = _is_out_of_turns(mission, work, turn)
    claim = _claim_of(work, reply)
    return bool(claims.shortfall_of(claim, record, out_of_turns=out_of_turns)) or claims.needs_confirming(claim, record)


async def plan_left_out_the_change(mission: MissionContext, state: MissionState) -> bool:
    """Whether a change was wanted and none was made, with no Task to answer for it.

    A planner may mark no Task as one that changes something, or replace one that failed by one that only explains.
    """
    if state.route == "direct" or state.amendments or any(agent.executor for agent in mission.agents.values()):
        return False
    replaced = [task.node.spec for task in state.listed("superseded")]
    # An author's plan says for itself what is to change.
    is_wanted = state.wants_change and not (state.custom_route or "planner" in mission.pinned.release.stages)
    if not (is_wanted or await _any_changes(mission, replaced)):
        return False
    # The direct Task that asked for the plan completed without being checked.
    checked = [task.node.spec for task in state.listed("completed", "skipped") if task.node.id != state.requested_by]
    if await _any_changes(mission, checked):
        return False
    async with mission.db.session(mission.row) as session:
        own = effects.in_trial(session) if mission.recording else effects.of_mission(session)
        made = [*await own, *await effects.unclaimed(session)]
    return not any(effect.status == "happened" and _is_a_change(mission, effect.tool) for effect in made)


async def _any_changes(mission: MissionContext, specs: Sequence[Ref]) -> bool:
    return any(Task.model_validate(spec).changes for spec in (await mission.documents(specs)).values())


@dataclass(frozen=True)
class ClaimCheck:
    mission: MissionContext
    work: Assignment
    proposal: Evaluation
    result: str
    confirms_no_need: Callable[[], Awaitable[bool]]

    async def outcome(self, *, has_diff: bool | None, is_typed: bool) -> Outcome:
        """The attempt's outcome, if it passes its other checks. Raises what makes the agent take another turn."""
        mission, work, turn = self.mission, self.work, self.proposal.turn
        async with mission.db.session(mission.row) as session:
            # A typed result is only the JSON of the reply.
            lines = await attempts.transcript(session, turn.attempt, turn.number - _MOST_REWRITES, turn.number)
            record = await _record_of(session, mission, work, turn, has_diff)
        claim = _claim_of(work, next(line.message.text for line in lines if line.position == (turn.number, 0)))
        if claim != "not_done" and claims.still_finds_no_need(lines):
            claim = "not_needed"
        if record and claims.may_remind(claim, record):
            await self._remind()
        kind = claims.shortfall_of(claim, record, out_of_turns=_is_out_of_turns(mission, work, turn))
        if claims.needs_confirming(claim, record) and not await self.confirms_no_need():
            kind = "no_change"
        text = self.result
        if record and kind == "no_change":
            text = claims.corrected(text, is_certain=not record.unconfirmed)
        if kind in ("gave_up", "no_change") and await self._is_relied_on():
            return Outcome(status="stuck", text=await documents.put(mission.db, mission.row, abridge(text, 4000)))
        if is_typed or text == self.result:
            return Outcome(status="accepted", text=self.proposal.result, shortfall=kind)
        return Outcome(status="accepted", text=await documents.put(mission.db, mission.row, text), shortfall=kind)

    async def _is_relied_on(self) -> bool:
        """Other work must not go on as if this were done. A result that was handed over becomes its caller's."""
        mission, work = self.mission, self.work
        if work.caller:
            return not work.start.handed
        if work.start.item_of:
            return True
        state = await mission.current_state()
        return any(state.tasks[id].status == "pending" for id in downstream(state, work.task.id))

    async def _remind(self) -> None:
        """Once in an attempt, and only if the next turn has tools."""
        key, number = self.proposal.turn.attempt, self.proposal.turn.number
        if number >= self.mission.pinned.limits.max_turns:
            return
        # Another Task or Mission may have made the change, or been refused it.
        is_first = self.work.start.direct and not (self.mission.row.earlier_turns or self.mission.pinned.request.origin)
        reminder = claims.REMINDER if is_first else claims.REMINDER_AFTER_OTHER_WORK
        async with self.mission.db.locked(key.mission) as tx:
            still_open(await attempts.get(tx, key))
            if await attempts.remember(tx, key, _REMINDED, number) != number:
                return
            if await attempts.add_line(tx, key, Line(number, 1, Message.of("user", reminder))):
                about = {"task": key.task, "attempt": key.number, "turn": number}
                tx.emit("agent.warned", about | {"reason": "a change was asked for, and it has made none"})
        raise EndStep(Done())
