"""How a Mission adopts an attempt that outlived a reset. The model is scripted."""

import asyncio
from types import SimpleNamespace

import pytest
from harness import eventually, plain_temporal, plan, reset_to, task
from scenes import Bank, asked, bare, echo, refund, running
from temporalio import activity, workflow
from temporalio.exceptions import WorkflowAlreadyStartedError

from perdure import App, Unavailable
from perdure.adapters.postgres import journal
from perdure.domain.missions.changes import Asked
from perdure.domain.missions.request import AttemptKey, MissionKey
from perdure.domain.payloads.attempt import Report, Waiting
from perdure.workflows.children import Children


@pytest.mark.guarantee(19)
async def test_an_approval_is_opened_though_a_reset_run_reads_its_report_before_its_attempt_starts(
    model, client, monkeypatch
):
    runs, commit = [], journal.commit

    async def fails_to_ask_in_the_first_run(tx, step, entry):
        if any(isinstance(change, Asked) for change in entry.changes):
            runs.append(activity.info().workflow_run_id)
            if runs[-1] == runs[0]:
                raise Unavailable("this run is about to be reset")
        return await commit(tx, step, entry)

    monkeypatch.setattr(journal, "commit", fails_to_ask_in_the_first_run)
    model.on("task", "Found").on("task", refund("A"), echo, task="pay")
    async with running(
        client, App(tools=[Bank().tool(approval=True)]), plan=plan("find", task("pay", "find"))
    ) as handle:
        await eventually(lambda: runs)
        events = (await (await bare(handle)).fetch_history()).events
        found = next(each.event_id for each in events if each.HasField("workflow_execution_signaled_event_attributes"))
        point = next(each for each in events[found:] if each.HasField("workflow_task_completed_event_attributes"))
        # The new run has the outcome of `find` and the request of `pay` at once, and has not yet started `pay`.
        await reset_to(await plain_temporal(), handle.id, point.event_id)
        assert (await asked(handle)).kind == "approval"


@pytest.mark.parametrize(("attempt", "is_taken_up"), [(2, True), (1, False)])
async def test_a_wait_that_was_reported_before_the_attempt_was_known_is_taken_up(monkeypatch, attempt, is_taken_up):
    """Temporal's calls are stand-ins here, to fix their order."""

    async def already_running(*_, id, **__):
        raise WorkflowAlreadyStartedError(id, "MissionTask")

    monkeypatch.setattr(workflow, "start_child_workflow", already_running)
    monkeypatch.setattr(workflow, "info", lambda: SimpleNamespace(task_timeout=None))
    monkeypatch.setattr(workflow, "patched", lambda _: True)
    monkeypatch.setattr(Children, "_wake", lambda *_: asyncio.sleep(0))
    mission, inbox = MissionKey(org="default", id="m"), []
    children = Children(SimpleNamespace(mission=mission, hooks=()), {}, inbox.append)

    children.on_report(report := Report(task="pay", attempt=attempt, news=Waiting(asks=(), wants="write", wakes=0)))
    await children._start(AttemptKey(mission=mission, task="pay", number=2), "Pay", 0)
    await asyncio.gather(*children._requests)
    assert inbox == ([report] if is_taken_up else [])
