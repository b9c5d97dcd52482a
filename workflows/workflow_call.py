"""The watcher of a call whose tool is a workflow. Each look decides from Postgres and Temporal what comes next."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import Priority, RawValue, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from ..domain.workflow_calls.payloads import WATCHER, ForWorkflow, WatchedCall, WatcherLook, users_workflow_id
from . import stubs

_FIRST_PAUSE = timedelta(seconds=1)
_LONGEST_PAUSE = timedelta(hours=1)
# Temporal's default. A child would otherwise inherit the priority of Perdure's own steps.
_USUAL_PRIORITY = 3


@workflow.defn(name=WATCHER)
class WatcherWorkflow:
    def __init__(self) -> None:
        self.wanted: ForWorkflow | None = None
        self.must_look = False
        self.is_parent = False
        """Whether Temporal will say when the user's workflow ends."""

    @workflow.run
    async def run(self, call: WatchedCall) -> None:
        pause, has_started = _FIRST_PAUSE, False
        while True:
            self.must_look = False
            look = WatcherLook(call=call, can_start=self.wanted is not None, has_started=has_started)
            step, has_started = (await stubs.look_at_workflow(look)).next, False
            if step == "start" and self.wanted:
                await self._start(call, self.wanted)
                has_started = True
            elif step == "wait":
                # Read now, since a local activity follows the wait. See `clock.py`.
                is_long = workflow.info().is_continue_as_new_suggested()
                # Only after a reset or a terminate is a watcher not the parent, and has to keep looking.
                with suppress(TimeoutError):
                    await workflow.wait_condition(lambda: self.must_look, timeout=None if self.is_parent else pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
                if is_long and not self.is_parent:
                    workflow.continue_as_new(call)
            elif not self.must_look:
                return

    async def _start(self, call: WatchedCall, wanted: ForWorkflow) -> None:
        self.wanted, seconds = None, wanted.execution_timeout
        with suppress(WorkflowAlreadyStartedError):
            child = await workflow.start_child_workflow(
                wanted.workflow,
                args=wanted.arguments,
                id=users_workflow_id(call.key),
                task_queue=wanted.task_queue,
                result_type=RawValue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                parent_close_policy=workflow.ParentClosePolicy.ABANDON,
                execution_timeout=timedelta(seconds=seconds) if seconds else None,
                priority=Priority(priority_key=_USUAL_PRIORITY),
            )
            self.is_parent = True
            child.add_done_callback(self._on_closed)

    def _on_closed(self, child: "asyncio.Future[object]") -> None:
        # The next look reads the outcome. Left unread here, a failure would be logged.
        _ = child.cancelled() or child.exception()
        self.is_parent, self.must_look = False, True

    @workflow.signal(description="Used by the Mission, when it begins or ceases to wait for the workflow.")
    def look(self, wanted: ForWorkflow | None = None) -> None:
        self.wanted, self.must_look = wanted or self.wanted, True
