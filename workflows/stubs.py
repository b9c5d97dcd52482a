"""The activities, as workflows call them: by name, each with its time-outs and retry policy."""

from datetime import timedelta
from typing import Any, cast

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy

from ..domain.missions.request import AttemptKey, MissionKey
from ..domain.missions.temporal_labels import summary
from ..domain.payloads.attempt import (
    Audit,
    Audited,
    CallKey,
    Evaluation,
    NeedsRegularActivity,
    RequestedCall,
    StepResult,
    TurnKey,
)
from ..domain.payloads.mission import Admission, Arrival, Commit, Committed, Quote, Stage, StageInput, StageResult
from ..domain.payloads.signals import Forward, SignalInput, SteeringMessage, Unclassified
from ..domain.platform.load import BEGUN
from ..domain.platform.webhooks import Round, Tried
from ..domain.workflow_calls.payloads import Sighting, WatcherLook

# An outage costs a Mission time and nothing else, so these never give up. An activity that must not be
# tried again says so in its result.
_UNLIMITED_RETRIES = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_interval=timedelta(seconds=10))
_FEW_RETRIES = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_attempts=4)

# Model and tool calls keep their own time limits. Workers notice each other's deaths, and this is for what they miss.
_HEARTBEAT = timedelta(seconds=60)
_LONGEST_TRY = timedelta(days=7)


def _remote(name: str, argument: object, result: object, label: str, retry: RetryPolicy = _UNLIMITED_RETRIES) -> Any:
    return workflow.start_activity(
        f"perdure.{name}",
        argument,
        result_type=cast(type, result),
        start_to_close_timeout=_LONGEST_TRY,
        heartbeat_timeout=_HEARTBEAT,
        retry_policy=retry,
        priority=Priority(priority_key=BEGUN),
        summary=summary(label),
    )


def _local(name: str, argument: object, result: object, label: str) -> Any:
    """For work that takes milliseconds. Signals wait while it runs."""
    return workflow.start_local_activity(
        f"perdure.{name}",
        argument,
        result_type=cast(type, result),
        start_to_close_timeout=timedelta(seconds=30),
        retry_policy=_UNLIMITED_RETRIES,
        local_retry_threshold=timedelta(seconds=1),
        summary=summary(label),
    )


Running = workflow.ActivityHandle


async def admit(arrival: Arrival) -> Admission:
    step = ("admit", arrival, Admission | NeedsRegularActivity, "Pin the release and claim the conversation")
    return await _remote(*step) if isinstance(found := await _local(*step), NeedsRegularActivity) else found


def commit(step: Commit) -> Running[Committed]:
    kinds = dict.fromkeys(change.type.replace("_", " ") for change in step.entry.changes)
    return _local("commit", step, Committed, f"Record: {', '.join(kinds)}" if kinds else "Read the journal")


def run_stage(stage: Stage, stage_input: StageInput) -> Running[StageResult]:
    labels = {"route": "Route the request", "plan": "Write the plan", "aggregate": "Write the answer"}
    return _remote(stage.name, stage_input, StageResult, labels[stage.name])


def audit(live: Audit) -> Running[Audited]:
    return _local("audit", live, Audited, "Check that the attempts are alive")


def receive(signal: SignalInput) -> Running[SteeringMessage]:
    return _local("receive", signal, SteeringMessage, f"Read the {signal.mail.kind} signal")


def check_edit(signal: SignalInput) -> Running[SteeringMessage]:
    return _remote("receive", signal, SteeringMessage, "Check the edited arguments")


def classify(message: Unclassified) -> Running[SteeringMessage]:
    return _remote("classify", message, SteeringMessage, "Work out what a message means", _FEW_RETRIES)


def forward(follow_up: Forward) -> Running[None]:
    return _remote("forward", follow_up, None, "Start the follow-up goal")


def undo(mission: MissionKey) -> Running[StepResult]:
    return _remote("undo", mission, StepResult, "Undo the latest effect")


def quote(text: Quote) -> Running[str]:
    return _local("quote", text, str, "Copy the outcome into the workflow's result")


def take_turn(turn: TurnKey) -> Running[StepResult]:
    return _remote("take_turn", turn, StepResult, f"Model, turn {turn.number}")


async def call_tool(call: CallKey, wanted: RequestedCall) -> StepResult:
    step = ("call_tool", call, StepResult, f"Tool: {wanted.tool}")
    if wanted.quick and not isinstance(result := await _local(*step), NeedsRegularActivity):
        return result
    return await _remote(*step)


def integrate(attempt: AttemptKey) -> Running[StepResult]:
    return _remote("integrate", attempt, StepResult, f"Integrate {attempt.task}")


def leave_attempt(attempt: AttemptKey) -> Running[StepResult]:
    return _remote("leave_attempt", attempt, StepResult, "Run the hooks after the agent")


def leave_mission(mission: MissionKey) -> Running[None]:
    return _remote("leave_mission", mission, None, "Run the hooks after the Mission")


def evaluate(evaluation: Evaluation) -> Running[StepResult]:
    return _remote("evaluate", evaluation, StepResult, "Evaluate the result")


def deliver(round: Round) -> Running[Tried]:
    return _remote("deliver", round, Tried, "Post the event")


def look_at_workflow(look: WatcherLook) -> Running[Sighting]:
    return _local("look_at_workflow", look, Sighting, "Look at the workflow")


def abandon(running: Running[Any]) -> None:
    """Cancel an activity that nobody will wait for. Left unread, its cancellation would be logged as an error."""
    running.cancel()
    running.add_done_callback(lambda done: done.cancelled() or done.exception())
