"""The Mission.

    request -> admit -> route: direct | clarify | mission
            -> plan -> start each Task the moment it is ready -> integrate its work -> revise the plan if needed
            -> aggregate once -> answer

One loop does it all. Each round takes the most urgent thing, asks a rule in `domain` what follows from it,
and commits that. The inbox comes first, so a message applies before every commit, the last one too.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ActivityError, ApplicationError

from ..domain.base import Frozen, JsonObject, storable_json
from ..domain.errors import InvalidInput
from ..domain.missions.changes import Change, Ended, UndoEnded
from ..domain.missions.request import AttemptKey
from ..domain.missions.revision import on_stage_result
from ..domain.missions.scheduler import advance, next_integration, next_stage, on_reports, with_sequel
from ..domain.missions.state import MissionState
from ..domain.missions.steering import on_message
from ..domain.missions.view import picture
from ..domain.payloads.attempt import Audit, Done, Nudge, Report, StepResult
from ..domain.payloads.mission import (
    Admission,
    Admitted,
    Arrival,
    Forwarded,
    Quote,
    SkippedFiring,
    Stage,
    StageInput,
    StageResult,
)
from ..domain.payloads.signals import Forward, RawSignal, SignalInput, SteeringMessage, Unclassified
from ..domain.payloads.waits import Held
from ..domain.text import headline
from ..domain.waits.timers import has_deadline, next_wake, sets_deadline
from . import firings, stubs
from .children import Children, Roster
from .clock import Clock
from .inbox import Inbox
from .journal import Journal

_QUEUE_LOOK = timedelta(minutes=10)


class Carried(Frozen):
    """What one run hands to the next when it continues as new."""

    admitted: Admitted
    state: MissionState
    roster: Roster
    run: int


@workflow.defn(name="Mission")
class MissionWorkflow:
    journal: Journal
    children: Children

    def __init__(self) -> None:
        self.inbox = Inbox()
        self.clock = Clock()
        self.state = MissionState()
        self.run_number = 1
        self.running_stage: tuple[Stage, stubs.Running[StageResult]] | None = None
        self.integrating: tuple[AttemptKey, stubs.Running[StepResult]] | None = None
        self.behind_journal = False
        self.forwarded = 0
        self.may_begin = False
        # The seed changes when, and only when, the workflow is reset.
        workflow.register_random_seed_callback(lambda _: setattr(self, "behind_journal", True))

    @workflow.run
    async def run(self, *inputs: Any) -> JsonObject | RawValue:
        # Temporal's cancel is one more message in the inbox. It must not interrupt a commit.
        main = asyncio.create_task(self._main(inputs))
        while not main.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(main)
        return main.result()

    async def _main(self, inputs: Sequence[Any]) -> JsonObject | RawValue:
        continued = workflow.info().continued_run_id and len(inputs) == 2 and inputs[0] is None
        carried = Carried.model_validate(inputs[1]) if continued else None
        if carried:
            admitted, self.state, self.run_number = carried.admitted, carried.state, carried.run
        else:
            admitted = await self._admit(inputs)
            if isinstance(admitted, Forwarded):
                return admitted.model_dump()
            if isinstance(admitted, SkippedFiring):
                return firings.result(admitted.model_dump())
            if skipped := await self._wait_in_queue(admitted, inputs):
                return firings.result(skipped.model_dump())
            self.state = MissionState(
                limits=admitted.limits, oversight=admitted.oversight, hooked="mission" in admitted.hooks
            )
            self.behind_journal |= admitted.has_journal
        self.journal = Journal(admitted, self.state)
        self.journal.publish()
        self.children = Children(admitted, carried.roster if carried else {}, self.inbox.reports.append)
        self.watch = asyncio.create_task(self.children.watch(self.state))
        self.children.sync(self.state)
        outcome: str | None = None
        while True:
            if await self._step():
                continue
            self._sync()
            if not self.children.idle or not (self.state.end or self._should_continue_as_new()):
                await self._wait()
            elif not self.state.end:
                roster = self.children.roster
                workflow.continue_as_new(
                    args=[None, Carried(admitted=admitted, state=self.state, roster=roster, run=self.run_number + 1)]
                )
            elif outcome is None:
                outcome = await self._outcome(self.state.end)
            else:
                return self._close(self.state.end, outcome)

    async def _admit(self, inputs: Sequence[object]) -> Admission:
        info = workflow.info()
        try:
            if len(inputs) != 1:
                raise InvalidInput('a Mission takes one input. The smallest is {"request": "..."}')
            arrival = Arrival(
                input=storable_json(inputs[0]),
                workflow_id=info.workflow_id,
                chain=info.first_execution_run_id,
                task_queue=info.task_queue,
            )
            return await stubs.admit(arrival)
        except (InvalidInput, ActivityError) as error:
            raise ApplicationError(
                getattr(error.__cause__, "message", str(error)), type="MissionRefused", non_retryable=True
            ) from None

    async def _wait_in_queue(self, admitted: Admission, inputs: Sequence[object]) -> SkippedFiring | None:
        """Until a worker has room, or somebody steers. Looking again covers a `begin` that a restore has lost."""
        while isinstance(admitted, Admitted) and admitted.queued:
            with suppress(TimeoutError):
                return await workflow.wait_condition(
                    lambda: self.may_begin or self.inbox.has_news,
                    timeout=_QUEUE_LOOK,
                    timeout_summary="Wait for a worker that has room",
                )
            admitted = await self._admit(inputs)
        return admitted if isinstance(admitted, SkippedFiring) else None

    async def _step(self) -> bool:
        """Do the most urgent thing, if there is anything to do."""
        state, mission = self.state, self.journal.admitted.mission
        if has_deadline(state):
            self.clock.pin()
        if self.behind_journal:
            await self._catch_up()
        elif signal := self.inbox.take(self.run_number) or self._own_answer():
            message = await self._read(signal)
            await self._commit_until_accepted(lambda: on_message(state, message))
        elif reports := self.inbox.take_reports():
            for report in reports:
                self.children.on_report(report)
            await self._commit_until_accepted(lambda: on_reports(state, reports, workflow.now()))
        elif self.children.audit_due:
            if attempts := self.children.begin_audit():
                self.inbox.reports.extend((await stubs.audit(Audit(mission=mission, attempts=attempts))).reports)
        elif state.end and state.hooked:
            state.hooked = False
            await stubs.leave_mission(mission)
        elif state.end and self.forwarded < len(state.follow_ups):
            await stubs.forward(Forward(mission=mission, follow_up=state.follow_ups[self.forwarded]))
            self.forwarded += 1
        elif state.undoing:
            await self._undo(state.undoing.by)
        elif changes := advance(state, workflow.now()):
            await self._commit(changes)
        elif report := self._advance_integration():
            self.inbox.reports.append(report)
        elif stage_result := self._advance_stage():
            await self._commit(on_stage_result(state, stage_result, workflow.now()))
        else:
            return False
        return True

    async def _catch_up(self) -> None:
        self.behind_journal, signals = False, self.inbox.count
        await self._commit([])
        self.inbox.note_reset(signals, self.state.handled)

    async def _commit(self, changes: list[Change]) -> bool:
        if not (self.inbox.has_news or self.behind_journal or self.children.audit_due or self._own_answer()):
            changes = with_sequel(self.state, changes, workflow.now())
        # A step may have waited for an activity since it began.
        if has_deadline(self.state) or sets_deadline(changes):
            self.clock.pin()
        accepted = await self.journal.commit(changes)
        if not accepted:
            # Whatever the attempts said between the two states may have been lost on the way.
            self.children.audit_due = True
            self.inbox.reports.extend(
                Report(task=task.node.id, attempt=task.attempt, news=Nudge()) for task in self.state.having("running")
            )
        self._sync()
        if self.running_stage and self.running_stage[0] != next_stage(self.state):
            stubs.abandon(self.running_stage[1])
            self.running_stage = None
        if self.integrating and self.children.roster.get((key := self.integrating[0]).task, (0,))[0] != key.number:
            stubs.abandon(self.integrating[1])
            self.integrating = None
        return accepted

    def _sync(self) -> None:
        # A run that is about to continue as new starts no child. Otherwise a busy Mission would never be idle.
        self.children.sync(self.state, start=not self._should_continue_as_new())

    async def _commit_until_accepted(self, decide: Callable[[], list[Change]]) -> None:
        while (changes := decide()) and not await self._commit(changes):
            pass

    def _advance_stage(self) -> StageResult | None:
        """Keep the stage that is due running beside the loop, and hand over its result when it has one."""
        if self.state.paused:
            return None
        if self.running_stage and self.running_stage[1].done():
            stage_result, self.running_stage = self.running_stage[1].result(), None
            return stage_result
        if not self.running_stage and (stage := next_stage(self.state)):
            stage_input = StageInput(mission=self.journal.admitted.mission, step=self.state.step)
            self.running_stage = (stage, stubs.run_stage(stage, stage_input))
            if self.journal.admitted.first_turn and not self.state.step:
                self.children.begin_first_turn()
        return None

    def _advance_integration(self) -> Report | None:
        """Keep one Task's integration running beside the loop, and wake its attempt when that is over."""
        if self.integrating:
            key, running = self.integrating
            if not running.done():
                return None
            self.integrating = None
            return Report(task=key.task, attempt=key.number, news=Nudge())
        if task := next_integration(self.state):
            key = AttemptKey(mission=self.journal.admitted.mission, task=task.node.id, number=task.attempt)
            self.integrating = (key, stubs.integrate(key))
        return None

    async def _read(self, signal: RawSignal) -> SteeringMessage:
        mission = self.journal.admitted.mission
        message = await stubs.receive(SignalInput(mission=mission, mail=signal))
        if message.unchecked:
            # Validators and the policy are the App's code, which may be slow, and a cancel does not wait for that.
            checked = stubs.check_edit(SignalInput(mission=mission, mail=signal, unchecked=message))
            await workflow.wait_condition(lambda: checked.done() or self.inbox.has_cancel)
            if checked.done():
                return checked.result()
            stubs.abandon(checked)
            # Under another id, so that the stored answer can be signalled again if the cancel is refused.
            fault = "a cancel came before the edit had been checked"
            return message.model_copy(update={"id": f"{signal.id}-overtaken", "fault": fault})
        if message.kind != "message" or message.fault or message.id in self.state.handled:
            return message
        meaning = stubs.classify(Unclassified(mission=mission, message=message))
        await workflow.wait_condition(lambda: meaning.done() or (self.inbox.has_cancel and not self.state.end))
        if meaning.done() and not meaning.exception():
            return meaning.result()
        # A cancel does not wait for a model, and text whose meaning is unknown counts as guidance.
        stubs.abandon(meaning)
        return message.model_copy(update={"kind": "guide"})

    def _expiries(self) -> list[tuple[datetime, str]]:
        return sorted((asked.expires_at, id) for id, asked in self.state.interactions.items() if asked.expires_at)

    def _own_answer(self) -> RawSignal | None:
        """For an Interaction that has expired, or for any of a trial Mission's."""
        if self.journal.admitted.trial and (id := next(iter(self.state.interactions), None)):
            return RawSignal(kind="answer", id=f"recorded-answer-{self.state.step}", payload=id, recorded=True)
        for time, id in self._expiries()[:1]:
            if time <= workflow.now():
                payload: JsonObject = {"interaction": id, "answer": self.state.interactions[id].default}
                return RawSignal(kind="answer", id=f"expiry-{self.state.step}", payload=payload, expired=True)
        return None

    async def _undo(self, by: str | None) -> None:
        match await stubs.undo(self.journal.admitted.mission):
            case Done():
                await self._commit([UndoEnded() if self.state.end else Ended(status="cancelled", by=by)])
            case Held(seconds=float(seconds)):
                await workflow.sleep(seconds, summary="Wait for a call that is still under way")
            case _:
                pass

    async def _wait(self) -> None:
        busy = not self.children.idle

        def has_work() -> bool:
            stage_done = self.running_stage is not None and self.running_stage[1].done() and not self.state.paused
            done = stage_done or (self.integrating is not None and self.integrating[1].done())
            return (
                self.inbox.has_news
                or self.behind_journal
                or self.children.audit_due
                or done
                or (busy and self.children.idle)
            )

        alarms = [(time, "An Interaction expires") for time, _ in self._expiries()[:1]]
        if wake := next_wake(self.state):
            alarms.append((wake, "A Task's wait ends"))
        time, label = min(alarms, default=(None, None))
        with suppress(TimeoutError):
            await workflow.wait_condition(has_work, timeout=time and time - workflow.now(), timeout_summary=label)

    def _should_continue_as_new(self) -> bool:
        busy = self.integrating or (self.running_stage and not self.running_stage[1].done())
        return workflow.info().is_continue_as_new_suggested() and not busy

    async def _outcome(self, end: Ended) -> str:
        """The answer or the cause of failure, for a caller whose request is in the history anyway."""
        text = end.answer or end.cause
        if not (text and self.journal.admitted.inline):
            return ""
        return await stubs.quote(Quote(mission=self.journal.admitted.mission, text=text))

    def _close(self, end: Ended, outcome: str) -> JsonObject | RawValue:
        id, is_scheduled = self.journal.admitted.mission.id, self.journal.admitted.scheduled
        if end.status == "failed" and is_scheduled:
            raise firings.failure(id)
        if end.status == "failed":
            reason = ": ".join(filter(None, [end.error, outcome or f"`perdure show {id}` gives the cause"]))
            raise ApplicationError(reason, type="MissionFailed", non_retryable=True)
        if end.status == "cancelled" and workflow.cancellation_reason() is not None:
            raise asyncio.CancelledError
        result: JsonObject = {"id": id, "status": end.status, "answer": outcome or None}
        if end.shortfalls:
            result["shortfalls"] = [{"kind": kind, "task": task} for kind, task in end.shortfalls]
        return firings.result(result) if is_scheduled else result

    @workflow.query(description="The Mission, without the text that lives outside the history.")
    def status(self) -> JsonObject:
        id = workflow.info().workflow_id.rpartition("/")[2]
        return picture(id, self.state, {}).model_dump(mode="json", exclude_unset=True)

    @workflow.signal(description='End the Mission. {"undo": true} first undoes its effects.')
    def cancel(self, *payload: Any) -> None:
        self.inbox.post("cancel", payload)

    @workflow.signal(description="Start no model or tool call until `resume`.")
    def pause(self, *payload: Any) -> None:
        self.inbox.post("pause", payload)

    @workflow.signal(description="Carry on after `pause`.")
    def resume(self, *payload: Any) -> None:
        self.inbox.post("resume", payload)

    @workflow.signal(description='Guide the agents: "text", or {"text": "...", "task": "..."} for one Task.')
    def guide(self, *payload: Any) -> None:
        self.inbox.post("guide", payload)

    @workflow.signal(description='Amend the goal and plan again: "text".')
    def revise_goal(self, *payload: Any) -> None:
        self.inbox.post("revise_goal", payload)

    @workflow.signal(description='Free text, whose meaning the model works out: "text".')
    def message(self, *payload: Any) -> None:
        self.inbox.post("message", payload)

    @workflow.signal(description='Answer the open Interaction: "text", or {"interaction": "...", "answer": "..."}.')
    def answer(self, *payload: Any) -> None:
        self.inbox.post("answer", payload)

    @workflow.signal(description='An event for a wait: "name", or {"name": "...", "data": ..., "id": "..."}.')
    def notify(self, *payload: Any) -> None:
        self.inbox.post("notify", payload)

    @workflow.signal(description="Leave the queue, and begin now. A worker sends this when it has room.")
    def begin(self, *_: Any) -> None:
        self.may_begin = True

    @workflow.signal(description="Used by the Mission's own attempts.")
    def report(self, *payload: Any) -> None:
        self.inbox.report(payload)

    @workflow.signal(dynamic=True)
    def unknown(self, name: str, _: Sequence[RawValue]) -> None:
        known = "cancel, pause, resume, guide, revise_goal, message, answer or notify"
        self.inbox.post("message", [], f"there is no signal {headline(name, 40)!r}: send {known}")
