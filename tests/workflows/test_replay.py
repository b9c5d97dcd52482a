"""Recorded histories replay on today's workflow code."""

import base64
import json
import re
import types
from pathlib import Path

import pytest
from formats import FORMAT
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions
from temporalio.workflow import NondeterminismError

from perdure.adapters.temporal.connection import CONVERTER
from perdure.domain.base import build_models
from perdure.worker import ACTIVITIES, WORKFLOWS
from perdure.workflows import attempt, mission

pytestmark = pytest.mark.guarantee(32)

HISTORIES = Path(__file__).parent / "histories"
LATEST = HISTORIES / f"format-{FORMAT}"
SCENARIOS = sorted({f"{path.parent.name}/{path.name.split('.')[0]}" for path in HISTORIES.glob("*/*.json")})


@pytest.fixture(autouse=True)
def _as_a_worker_starts():
    build_models()


async def replay(path, workflows, runner):
    recorded = json.loads(path.read_text())
    history = WorkflowHistory.from_json(recorded.pop("id"), recorded)
    # Debug mode lifts the two-second deadlock limit, which a loaded machine can pass.
    replayer = Replayer(workflows=workflows, data_converter=CONVERTER, workflow_runner=runner, debug_mode=True)
    return await replayer.replay_workflow(history, raise_on_replay_failure=False)


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_a_recorded_scenario_replays_in_the_sandbox(scenario):
    # The sandbox also refuses any clock, randomness or I/O in the workflow modules.
    sandbox = SandboxedWorkflowRunner(SandboxRestrictions.default.with_passthrough_modules("perdure.domain"))
    for path in HISTORIES.glob(f"{scenario}.*.json"):
        assert (await replay(path, WORKFLOWS, sandbox)).replay_failure is None, path.name


def facts(events):
    """A history's types of event, and the names of the activities and signals in it."""
    for event in events:
        yield event["eventType"].removeprefix("EVENT_TYPE_")
        if scheduled := event.get("activityTaskScheduledEventAttributes"):
            yield scheduled["activityType"]["name"]
        if signalled := event.get("workflowExecutionSignaledEventAttributes"):
            yield signalled["signalName"]
        for payload in (
            event.get("markerRecordedEventAttributes", {}).get("details", {}).get("data", {}).get("payloads", [])
        ):
            if local := json.loads(base64.b64decode(payload["data"])).get("activity_type"):
                yield from (local, f"local {local}")


def test_the_latest_histories_cover_every_workflow_activity_and_signal():
    seen = {}
    for path in [*LATEST.glob("*.json"), *HISTORIES.glob("unreleased/*.json")]:
        events = json.loads(path.read_text())["events"]
        found = {*facts(events)}
        if not re.match("EVENT_TYPE_WORKFLOW_EXECUTION_(?!SIGNALED)", events[-1]["eventType"]):
            found.add("still open")
        seen.setdefault(events[0]["workflowExecutionStartedEventAttributes"]["workflowType"]["name"], set()).update(
            found
        )

    assert len(seen) == len(WORKFLOWS)
    assert ACTIVITIES.keys() - set().union(*seen.values()) == set()
    ends = {f"WORKFLOW_EXECUTION_{how}" for how in ("COMPLETED", "CANCELED", "CONTINUED_AS_NEW")}
    signals = {"cancel", "pause", "resume", "guide", "revise_goal", "message", "answer", "notify", "begin", "report"}
    assert {*ends, *signals, "still open", "TIMER_FIRED", "WORKFLOW_EXECUTION_FAILED"} - seen["Mission"] == set()
    assert {*ends, "wake", "still open", "TIMER_FIRED", "local perdure.call_tool"} - seen["MissionTask"] == set()
    assert "TIMER_FIRED" in seen["WebhookDelivery"]


def edited(module, old, new):
    source = Path(module.__file__).read_text()
    assert source.count(old) == 1
    copy = types.ModuleType(module.__name__)
    copy.__package__ = module.__package__
    exec(compile(source.replace(old, new), module.__file__, "exec"), copy.__dict__)
    return copy


async def test_one_more_step_before_routing_fails_the_replay():
    changed = edited(mission, "self.behind_journal |= admitted.has_journal", "self.behind_journal = True")

    result = await replay(LATEST / "revised.mission.json", [changed.MissionWorkflow], UnsandboxedWorkflowRunner())

    assert isinstance(result.replay_failure, NondeterminismError)


async def test_reporting_before_evaluating_fails_the_replay():
    proposed = "                case Proposed(result=result):\n"
    report_first = "                    await self._report(Outcome(status='accepted', text=result))\n"
    changed = edited(attempt, proposed, proposed + report_first)

    result = await replay(LATEST / "revised.b-1.json", [changed.AttemptWorkflow], UnsandboxedWorkflowRunner())

    assert isinstance(result.replay_failure, NondeterminismError)
