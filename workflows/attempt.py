"""One attempt at a Task: the agent's loop of model turns and tool calls, then the evaluation."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError, FailureError

from ..domain.missions.request import AttemptKey
from ..domain.payloads.attempt import (
    AttemptClosed,
    AttemptStart,
    CallKey,
    Calls,
    Done,
    Evaluation,
    Outcome,
    Proposed,
    Report,
    StepResult,
    TurnKey,
    Waiting,
)
from ..domain.payloads.waits import Held
from ..domain.platform.load import CALLS_AT_ONCE
from ..domain.waits.timers import next_look
from . import stubs

Step = Callable[[], Awaitable[StepResult]]

# Most calls of a turn return within this time, and the Mission then hears of all that are held in one report.
_GRACE_SECONDS = 1.0


def _raise_if_cancelled() -> None:
    """The SDK swallows a cancel that crosses a signal on its way out, and Python 3.11 one that crosses a wake."""
    if workflow.cancellation_reason() is not None:
        raise asyncio.CancelledError


def _seconds_left(held: Held) -> float | None:
    """Until a step should look again, if its attempt keeps the timer itself."""
    now = workflow.now()
    if not (look := next_look(held.awaits, now)):
        return held.seconds
    return min((look - now).total_seconds(), held.seconds or math.inf)


def _limited(calls: list[Step]) -> list[Step]:
    """One Mission's wide turns must not take all of a worker's slots."""
    if len(calls) <= CALLS_AT_ONCE or not workflow.patched("calls-at-once"):
        return calls
    slots = asyncio.Semaphore(CALLS_AT_ONCE)

    async def in_slot(call: Step) -> StepResult:
        async with slots:
            return await call()

    return [partial(in_slot, call) for call in calls]


@workflow.defn(name="MissionTask")
class AttemptWorkflow:
    @workflow.init
    def __init__(self, start: AttemptStart) -> None:
        self.key: AttemptKey = start.turn.attempt
        self.turn, self.hooked, self.wakes = start.turn, start.hooked, start.wakes
        self.under_way = 0
        """How many of the steps that run side by side have not returned."""

    @workflow.run
    async def run(self, start: AttemptStart) -> str:
        try:
            end = await self._work(start)
        except (asyncio.CancelledError, ActivityError):
            if start.hooked:
                await stubs.leave_attempt(self.key)
            raise
        if start.hooked:
            end = await stubs.leave_attempt(self.key)
        if not isinstance(end, Outcome):
            return "closed by its Mission"
        await self._report(end)
        return end.status

    async def _work(self, start: AttemptStart) -> StepResult:
        turn, taken = start.turn, start.calls
        while True:
            ending, taken = taken or await self._run(partial(stubs.take_turn, turn)), None
            match ending:
                case Calls(calls=wanted):
                    calls: list[Step] = [
                        partial(stubs.call_tool, CallKey(turn=turn, ordinal=ordinal), call)
                        for ordinal, call in enumerate(wanted, 1)
                    ]
                    ending = await self._run(*_limited(calls))
                case Proposed(result=result):
                    ending = await self._run(partial(stubs.evaluate, Evaluation(turn=turn, result=result)))
                case _:
                    pass
            if isinstance(ending, AttemptClosed | Outcome):
                return ending
            turn = self.turn = TurnKey(attempt=self.key, number=turn.number + 1)
            if workflow.info().is_continue_as_new_suggested():
                self._continue_as_new()

    def _continue_as_new(self) -> None:
        """The next run takes the present turn from its start. Each step that is over finds its stored result."""
        workflow.continue_as_new(AttemptStart(turn=self.turn, wakes=self.wakes, hooked=self.hooked))

    async def _run(self, *steps: Step) -> StepResult:
        """Run steps side by side. One that is held runs again after the wait, and looks for itself why."""
        while steps:
            _raise_if_cancelled()
            ended = await asyncio.gather(*(self._run_beside_others(step, self.wakes) for step in steps))
            results = [result for result, _ in ended]
            for result in results:
                if not isinstance(result, Done | Held):
                    return result
            steps = tuple(step for step, result in zip(steps, results, strict=True) if isinstance(result, Held))
            if steps:
                wakes = min(wakes for result, wakes in ended if isinstance(result, Held))
                # Read now, since a local activity may follow the hold. See `clock.py`.
                is_long = workflow.info().is_continue_as_new_suggested()
                await self._hold(held := Held.of([result for result in results if isinstance(result, Held)]), wakes)
                if held.awaits and is_long:
                    # A loop of waits may keep an attempt in one turn for years.
                    _raise_if_cancelled()
                    self._continue_as_new()
        return Done()

    async def _run_beside_others(self, step: Step, wakes: int) -> tuple[StepResult, int]:
        """A step's result, and the last wake before it began. While others are under way, it waits by itself."""
        while True:
            self.under_way += 1
            result = await step()
            self.under_way -= 1
            if not (isinstance(result, Held) and self.under_way and workflow.patched("held-calls-wait-apart")):
                return result, wakes
            if (result.asks_early or result.wants) and not await self._woken_or_idle(wakes, _GRACE_SECONDS):
                await self._report(Waiting(asks=result.asks, wants=result.wants, wakes=wakes, busy=True))
            await self._woken_or_idle(wakes, _seconds_left(result))
            if not self.under_way:
                return result, wakes
            wakes = self.wakes

    async def _woken_or_idle(self, wakes: int, seconds: float | None) -> bool:
        """Wait for a wake, or until no step is under way. False if the time runs out first."""

        def is_over() -> bool:
            return self.wakes != wakes or not self.under_way

        _raise_if_cancelled()
        with suppress(TimeoutError):
            await workflow.wait_condition(is_over, timeout=seconds, timeout_summary="Wait beside the other calls")
        _raise_if_cancelled()
        return is_over()

    async def _hold(self, held: Held, wakes: int) -> None:
        timeout = _seconds_left(held)
        # The Mission would not wake it after `seconds`, so it sits those out before it gives up its slot.
        if held.asks or held.children or held.wants or held.files or (held.awaits and not held.seconds):
            news = Waiting(
                asks=held.asks,
                children=held.children,
                wants=held.wants,
                files=held.files,
                awaits=held.awaits,
                wakes=wakes,
            )
            await self._report(news)
            timeout = None
        _raise_if_cancelled()
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: self.wakes != wakes, timeout=timeout, timeout_summary="Wait, then look again"
            )

    async def _report(self, news: Outcome | Waiting) -> None:
        # By id, because the run that started this attempt may have continued as new or been reset.
        mission = workflow.get_external_workflow_handle(self.key.mission.workflow_id)
        try:
            await mission.signal("report", Report(task=self.key.task, attempt=self.key.number, news=news))
        except FailureError:
            # The Mission's workflow has closed. Looking again makes the next step find that out.
            self.wakes += 1

    @workflow.signal(description="Used by the Mission, when what holds this attempt may have changed.")
    def wake(self, wakes: int) -> None:
        self.wakes = max(self.wakes, wakes)
