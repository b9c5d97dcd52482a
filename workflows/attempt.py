"""One attempt at a Task: the agent's loop of model turns and tool calls, then the evaluation."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError, FailureError

from ..domain.missions.request import AttemptKey
from ..domain.payloads import steps as s
from . import stubs

Step = Callable[[], Awaitable[s.Progress]]


def _heed_cancel() -> None:
    """The SDK swallows a cancel that crosses a signal on its way out, and Python 3.11 one that crosses a wake."""
    if workflow.cancellation_reason() is not None:
        raise asyncio.CancelledError


@workflow.defn(name="MissionTask")
class AttemptWorkflow:
    @workflow.init
    def __init__(self, start: s.AttemptStart) -> None:
        self.key: AttemptKey = start.turn.attempt
        self.wakes = start.wakes

    @workflow.run
    async def run(self, start: s.AttemptStart) -> str:
        try:
            end = await self._work(start)
        except (asyncio.CancelledError, ActivityError):
            if start.hooked:
                await stubs.leave_attempt(self.key)
            raise
        if start.hooked:
            end = await stubs.leave_attempt(self.key)
        if not isinstance(end, s.Outcome):
            return "closed by its Mission"
        await self._report(end)
        return end.status

    async def _work(self, start: s.AttemptStart) -> s.Progress:
        turn = start.turn
        while True:
            progress = await self._run(partial(stubs.take_turn, turn))
            match progress:
                case s.Calls(calls=wanted):
                    progress = await self._run(
                        *(
                            partial(stubs.call_tool, s.Call(turn=turn, ordinal=ordinal), call)
                            for ordinal, call in enumerate(wanted, 1)
                        )
                    )
                case s.Proposed(result=result):
                    progress = await self._run(partial(stubs.evaluate, s.Evaluation(turn=turn, result=result)))
                case _:
                    pass
            if isinstance(progress, s.Gone | s.Outcome):
                return progress
            turn = s.Turn(attempt=self.key, number=turn.number + 1)
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(s.AttemptStart(turn=turn, wakes=self.wakes, hooked=start.hooked))

    async def _run(self, *steps: Step) -> s.Progress:
        """Run steps side by side. One that is held runs again after the wait, and looks for itself why."""
        while steps:
            _heed_cancel()
            wakes = self.wakes
            results: list[s.Progress] = await asyncio.gather(*(step() for step in steps))
            for result in results:
                if not isinstance(result, s.Done | s.Held):
                    return result
            steps = tuple(step for step, result in zip(steps, results, strict=True) if isinstance(result, s.Held))
            if steps:
                await self._hold(s.Held.of([result for result in results if isinstance(result, s.Held)]), wakes)
        return s.Done()

    async def _hold(self, held: s.Held, wakes: int) -> None:
        timeout = held.seconds
        if held.asks or held.children or held.wants:
            await self._report(s.Waiting(asks=held.asks, children=held.children, wants=held.wants, wakes=wakes))
            timeout = None
        _heed_cancel()
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: self.wakes != wakes, timeout=timeout, timeout_summary="Wait, then look again"
            )

    async def _report(self, news: s.Outcome | s.Waiting) -> None:
        # By id, because the run that started this attempt may have continued as new or been reset.
        mission = workflow.get_external_workflow_handle(self.key.mission.workflow_id)
        try:
            await mission.signal("report", s.Report(task=self.key.task, attempt=self.key.number, news=news))
        except FailureError:
            # The Mission's workflow has closed. Looking again makes the next step find that out.
            self.wakes += 1

    @workflow.signal(description="Used by the Mission, when what holds this attempt may have changed.")
    def wake(self, wakes: int) -> None:
        self.wakes = max(self.wakes, wakes)
