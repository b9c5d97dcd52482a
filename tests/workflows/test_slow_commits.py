"""A history replays although its local activities outlasted their workflow tasks. The model is scripted."""

import asyncio

import pytest
from harness import eventually, plain_temporal, plan
from scenes import Gate, bare, echo, ended, logged, running
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from perdure import App, Expiry, Oversight, ToolContext, tool
from perdure.activities.missions import journal
from perdure.adapters.temporal.connection import CONVERTER
from perdure.domain.payloads.mission import Commit
from perdure.domain.workers.silence import WORKFLOW_TASK_TIMEOUT
from perdure.testing import Call
from perdure.worker import ACTIVITIES, WORKFLOWS

pytestmark = pytest.mark.guarantee(32)


@tool(effect="read")
async def nap(seconds: float, ctx: ToolContext) -> str:
    """Sleep."""
    await asyncio.sleep(0.3)  # Until the Mission has nothing left to do.
    await ctx.sleep(seconds)
    return "rested"


@tool(effect="once", approval=True)
def pay() -> str:
    """Pay."""
    return "paid"


@pytest.fixture
def slow_down(monkeypatch):
    def slow_down(change_type):
        """The first commit with such a change takes longer than a workflow task may."""
        slowed = []

        async def commit(worker: object, step: Commit):
            if not slowed and any(change.type == change_type for change in step.entry.changes):
                slowed.append(step)
                await asyncio.sleep(WORKFLOW_TASK_TIMEOUT.total_seconds())
            return await journal.commit(worker, step)

        monkeypatch.setitem(ACTIVITIES, "perdure.commit", commit)

    return slow_down


async def has_no_workflow_task(workflow):
    return not (await workflow.describe()).raw_description.HasField("pending_workflow_task")


async def assert_replays(handle):
    history = await (await plain_temporal()).get_workflow_handle(handle.id).fetch_history()
    first, *_, last = (event.event_time.ToDatetime() for event in history.events)
    assert last - first > WORKFLOW_TASK_TIMEOUT
    runner = UnsandboxedWorkflowRunner()
    replayer = Replayer(workflows=WORKFLOWS, data_converter=CONVERTER, workflow_runner=runner, debug_mode=True)
    assert (await replayer.replay_workflow(history, raise_on_replay_failure=False)).replay_failure is None


async def test_a_sleep_that_ends_while_its_start_is_committed(model, client, slow_down):
    slow_down("task_waiting")
    model.on("task", Call("nap", seconds=1), echo)
    async with running(client, App("shop", tools=[nap])) as handle:
        assert (await ended(handle)).answer == "rested"
    await assert_replays(handle)


async def test_an_approval_that_expires_while_it_is_committed(model, client, slow_down):
    slow_down("asked")
    model.on("task", Call("pay"), echo)
    oversight = Oversight(expiry={"approval": Expiry(seconds=1, default="approve")})
    async with running(client, App("shop", tools=[pay], oversight=oversight)) as handle:
        assert (await ended(handle)).answer == "paid"
    await assert_replays(handle)


async def test_a_sleep_that_ends_while_the_end_of_another_is_committed(model, client, slow_down):
    slow_down("task_nudged")
    model.on("task", Call("nap", seconds=2), echo, task="a").on("task", Call("nap", seconds=3), echo, task="b")
    model.on("aggregate", "All done")
    async with running(client, App("shop", tools=[nap]), plan=plan("a", "b")) as handle:
        await logged(handle, "task.waiting", 2)
        # Only a task that follows one without commands is merged with the next.
        await (await bare(handle)).signal("begin")
        await ended(handle)
    await assert_replays(handle)


async def test_a_sleep_that_ends_while_a_classified_message_is_committed(model, client, slow_down):
    slow_down("handled")
    model.on("task", Call("nap", seconds=2), echo).on("classify", gate := Gate({"kind": "status"}))
    async with running(client, App("shop", tools=[nap])) as handle:
        await logged(handle, "task.waiting")
        workflow = await bare(handle)
        await workflow.signal("message", "How far?")
        await gate.reached()
        await workflow.signal("begin")
        await eventually(lambda: has_no_workflow_task(workflow))
        gate.open()
        await ended(handle)
    await assert_replays(handle)
