"""A user's own Temporal workflow and worker, which know nothing of Perdure's converter or keys."""

import asyncio
import os
import secrets
import signal
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from uuid import UUID

import fault_app
from harness import eventually, until
from temporalio import workflow
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from perdure import workflow_tool
from perdure.testing import Call

BATCH = "12345678-1234-5678-1234-567812345678"

_starts = []


@dataclass
class Parcel:
    order: str
    batch: UUID


@workflow.defn
class Shipping:
    """Ship a parcel."""

    def __init__(self):
        self.how = None

    @workflow.run
    async def run(self, parcel: Parcel, despite_cancel: bool = False) -> dict:
        info = workflow.info()
        if not (info.continued_run_id or workflow.unsafe.is_replaying()):
            _starts.append((info.task_queue, info.run_id, parcel))
        try:
            await workflow.wait_condition(lambda: self.how)
        except asyncio.CancelledError:
            if not despite_cancel:
                raise
        if self.how == "continue":
            workflow.continue_as_new(args=[parcel, despite_cancel])
        if self.how == "fail":
            raise ApplicationError("the van broke down")
        if self.how == "refuse":
            raise ApplicationError("there is no such order", type="ToolError")
        return {"shipped": parcel.order}

    @workflow.signal
    def end(self, how: str):
        self.how = how


def ship(order="A-1", **arguments):
    return Call("dispatch", parcel={"order": order, "batch": BATCH}, **arguments)


def watcher_of(temporal, started):
    return temporal.get_workflow_handle(f"perdure call {started.id.partition('@')[2]}")


class Warehouse:
    def __init__(self, temporal, queue):
        self.temporal, self.queue = temporal, queue

    @classmethod
    @asynccontextmanager
    async def open(cls, temporal, *others, queue=None):
        warehouse = cls(temporal, queue or f"warehouse-{secrets.token_hex(4)}")
        runner = UnsandboxedWorkflowRunner()
        async with Worker(temporal, task_queue=warehouse.queue, workflows=[Shipping, *others], workflow_runner=runner):
            yield warehouse

    def tool(self, effect="once", **options):
        return workflow_tool(Shipping, name="dispatch", task_queue=self.queue, effect=effect, **options)

    @property
    def parcels(self):
        """One for each time that the workflow was started."""
        return [*{run: parcel for queue, run, parcel in _starts if queue == self.queue}.values()]

    async def awaited_by(self, handle, *, starts=1):
        """The workflow for which a Mission says that it waits."""
        await eventually(lambda: len(self.parcels) >= starts)
        mission = await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "workflow")
        return self.temporal.get_workflow_handle(mission.waiting_on.name)


@dataclass(frozen=True)
class WithDispatch:
    """In a fault test's worker: its App gains the tool, and then the `trap` is set."""

    effect: str = "once"
    trap: object = None

    def __call__(self):
        build, tool = fault_app.build, Warehouse(None, f"warehouse-{os.environ['FAULT_APP']}").tool(self.effect)

        def with_tool(*arguments, **options):
            app = build(*arguments, **options)
            return replace(app, tools=[*app.tools, tool])

        fault_app.build = with_tool
        if self.trap:
            self.trap()


def die_once_the_watcher_is_started():
    joining = sys.modules["perdure.activities.workflow_calls.joining"]
    nudge = joining.nudge_watcher

    async def nudge_and_die(*arguments):
        await nudge(*arguments)
        signal.raise_signal(signal.SIGKILL)

    joining.nudge_watcher = nudge_and_die


def die_before_seeing_the_workflow():
    async def die(*_):
        signal.raise_signal(signal.SIGKILL)

    sys.modules["perdure.adapters.postgres.workflow_calls.calls"].mark_started = die
