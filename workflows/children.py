"""A Mission's attempts. They are children that outlive a continue-as-new, so the Mission tracks them itself."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from functools import partial

from temporalio import workflow
from temporalio.common import Priority
from temporalio.exceptions import FailureError, WorkflowAlreadyStartedError

from ..domain.missions.request import AttemptKey
from ..domain.missions.routes import DIRECT_TASK
from ..domain.missions.state import MissionState
from ..domain.missions.temporal_labels import summary
from ..domain.payloads.attempt import AttemptStart, Calls, Outcome, Report, StepResult, TurnKey, Waiting
from ..domain.payloads.mission import Admitted
from ..domain.platform.load import BEGUN, fairness_key
from . import stubs

_AUDIT_INTERVAL = timedelta(seconds=15)
_DIRECT = (DIRECT_TASK, 1)

Roster = dict[str, tuple[int, int]]
"""For each Task with a child: its attempt's number, and the last wake that it was sent."""


def _result_of(turn: stubs.Running[StepResult]) -> StepResult | None:
    return None if turn.cancelled() or turn.exception() else turn.result()


class Children:
    def __init__(self, admitted: Admitted, roster: Roster, report: Callable[[Report], None]) -> None:
        self.roster = roster
        self.audit_due = False
        self._mission = admitted.mission
        self._hooked = "agent" in admitted.hooks or "tool" in admitted.hooks
        self._requests: list[asyncio.Task[None]] = []
        self._starting: set[str] = set()
        self._open: set[tuple[str, int]] = set()
        """The children of this run that have not closed."""
        self._leaving: set[tuple[str, int]] = set()
        """Those of them that have reported their outcome."""
        self._unexpected: dict[str, Report] = {}
        """By Task, the last wait that an unknown attempt reported. A run that was reset may not have got that far."""
        self._report = report
        self._first_turn: stubs.Running[StepResult] | None = None

    def begin_first_turn(self) -> None:
        """Start the direct route's first turn before there is a route. It ends by itself if there is another.

        Its attempt gets a workflow only if that turn does not end it.
        """
        if not self._first_turn:
            self._first_turn = stubs.take_turn(TurnKey(attempt=self._key(*_DIRECT), number=1))
            self._send(self._wait_for(self._first_turn))

    @staticmethod
    async def _wait_for(turn: stubs.Running[StepResult]) -> None:
        await workflow.wait_condition(turn.done)
        _result_of(turn)

    def _abandon_first_turn(self) -> None:
        if turn := self._first_turn:
            self._first_turn = None
            stubs.abandon(turn)

    def sync(self, state: MissionState, *, start: bool = True) -> None:
        """Start, wake and cancel children until they match the state."""
        # A run cannot continue as new while it has an activity, so the attempt's workflow takes the turn instead.
        if state.end or not start:
            self._abandon_first_turn()
        for id, (number, _) in list(self.roster.items()):
            task = state.tasks[id]
            if task.status != "running" or task.attempt != number:
                del self.roster[id]
                if (id, number) == _DIRECT:
                    self._abandon_first_turn()
                self._send(self._cancel(id, number))
        for task in state.having("running"):
            id = task.node.id
            if id not in self.roster:
                if not start:
                    continue
                self._starting.add(id)
                self._send(self._start(self._key(id, task.attempt), task.node.title, task.wakes))
            elif task.wakes != self.roster[id][1]:
                self._send(self._wake(id, task.attempt, task.wakes))
            self.roster[id] = (task.attempt, task.wakes)

    def on_report(self, report: Report) -> None:
        number, wakes = self.roster.get(report.task, (None, 0))
        if number != report.attempt:
            if isinstance(report.news, Waiting):
                self._unexpected[report.task] = report
            return
        if isinstance(report.news, Outcome):
            # It ends by itself.
            del self.roster[report.task]
            self._leaving |= self._open & {(report.task, report.attempt)}
        elif isinstance(report.news, Waiting) and report.news.wakes < wakes:
            # The wake is probably on its way, but a reset of the child could have dropped it.
            self._send(self._wake(report.task, report.attempt, wakes))

    async def watch(self, state: MissionState) -> None:
        """A child from an earlier run can end without reporting. One that is held costs no timer."""

        def working() -> bool:
            return bool(self._leaving) or (not state.paused and any(state.tasks[id].hold is None for id in self.roster))

        def resting() -> bool:
            # Not between two Tasks, where another timer would follow at once.
            is_held = state.interactions or state.paused or any(state.tasks[id].awaits for id in self.roster)
            return bool(is_held) and not working()

        while True:
            await workflow.wait_condition(working)
            try:
                await workflow.wait_condition(resting, timeout=_AUDIT_INTERVAL, timeout_summary="Check on the attempts")
            except TimeoutError:
                self.audit_due = True

    def begin_audit(self) -> dict[str, int]:
        """The attempts whose child must exist by now."""
        self.audit_due = False
        # After a reset, the notice that a child has closed may never come.
        self._leaving.clear()
        return {id: number for id, (number, _) in self.roster.items() if id not in self._starting}

    @property
    def idle(self) -> bool:
        """Temporal refuses a workflow's close if a child's crosses it, and the whole history is then replayed."""
        return not self._leaving and all(request.done() for request in self._requests)

    def _send(self, request: Coroutine[None, None, None]) -> None:
        self._requests = [*(task for task in self._requests if not task.done()), asyncio.create_task(request)]

    def _key(self, task: str, number: int) -> AttemptKey:
        return AttemptKey(mission=self._mission, task=task, number=number)

    async def _start(self, key: AttemptKey, title: str, wakes: int) -> None:
        try:
            taken = None
            if (key.task, key.number) == _DIRECT and (turn := self._first_turn):
                await workflow.wait_condition(turn.done)
                taken = _result_of(turn)
                if isinstance(taken, Outcome):
                    self._report(Report(task=key.task, attempt=key.number, news=taken))
                    return
                if self.roster.get(key.task, (None,))[0] != key.number:
                    return
            start = AttemptStart(
                turn=TurnKey(attempt=key, number=1),
                wakes=wakes,
                hooked=self._hooked,
                calls=taken if isinstance(taken, Calls) else None,
            )
            child = await workflow.start_child_workflow(
                "MissionTask",
                start,
                id=_id_to_start(key),
                task_timeout=workflow.info().task_timeout,
                parent_close_policy=workflow.ParentClosePolicy.ABANDON,
                priority=Priority(priority_key=BEGUN, fairness_key=fairness_key(key.mission.org)),
                static_summary=summary(f"{key.task}, attempt {key.number}: {title}"),
            )
        except WorkflowAlreadyStartedError:
            # After a reset the old child runs on. It reports to the Mission by id, so it is simply adopted.
            self._send(self._wake(key.task, key.number, wakes))
            early = self._unexpected.pop(key.task, None)
            if early and early.attempt == key.number and workflow.patched("early-report"):
                self._report(early)
        else:
            self._open.add((key.task, key.number))
            child.add_done_callback(partial(self._on_closed, (key.task, key.number)))
        finally:
            self._starting.discard(key.task)

    async def _child(self, task: str, number: int) -> workflow.ExternalWorkflowHandle[object]:
        # A signal or cancel that overtook the child's start would find nobody.
        await workflow.wait_condition(lambda: task not in self._starting)
        return workflow.get_external_workflow_handle(self._key(task, number).workflow_id)

    def _on_closed(self, attempt: tuple[str, int], child: "asyncio.Future[object]") -> None:
        self._open.discard(attempt)
        self._leaving.discard(attempt)
        self.audit_due |= child.cancelled() or child.exception() is not None

    async def _wake(self, task: str, number: int, wakes: int) -> None:
        try:
            await (await self._child(task, number)).signal("wake", wakes)
        except FailureError:
            self.audit_due = True

    async def _cancel(self, task: str, number: int) -> None:
        with suppress(FailureError):
            await (await self._child(task, number)).cancel()


def _id_to_start(key: AttemptKey) -> str:
    is_shortened = key.workflow_id != key.path and workflow.patched(f"short-id-{key.workflow_id[-40:]}")
    return key.workflow_id if is_shortened else key.path
