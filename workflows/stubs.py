"""The activities, as workflows call them: by name, each with its time-outs and retry policy."""

from datetime import timedelta
from typing import Any, cast

from temporalio import workflow
from temporalio.common import RetryPolicy

from ..domain.missions.request import AttemptKey, MissionKey
from ..domain.missions.temporal_labels import summary
from ..domain.payloads import steps as s
from ..domain.platform.webhooks import Round, Tried

# An outage costs a Mission time and nothing else, so these never give up. An activity that must not be
# tried again says so in its result.
_PATIENT = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_interval=timedelta(seconds=10))
_BRIEF = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_attempts=4)

# Model and tool calls keep their own time limits. Temporal's part is to notice a worker that has gone.
_HEARTBEAT = timedelta(seconds=8)
_LONGEST_TRY = timedelta(days=7)


def _remote(name: str, argument: object, result: object, label: str, retry: RetryPolicy = _PATIENT) -> Any:
    return workflow.start_activity(
        f"perdure.{name}",
        argument,
        result_type=cast(type, result),
        start_to_close_timeout=_LONGEST_TRY,
        heartbeat_timeout=_HEARTBEAT,
        retry_policy=retry,
        summary=summary(label),
    )


def _local(name: str, argument: object, result: object, label: str) -> Any:
    """For work that takes milliseconds. Signals wait while it runs."""
    return workflow.start_local_activity(
        f"perdure.{name}",
        argument,
        result_type=cast(type, result),
        start_to_close_timeout=timedelta(seconds=30),
        retry_policy=_PATIENT,
        local_retry_threshold=timedelta(seconds=1),
        summary=summary(label),
    )


Running = workflow.ActivityHandle


async def admit(arrival: s.Arrival) -> s.Admitted | s.Forwarded:
    step = ("admit", arrival, s.Admitted | s.Forwarded | s.Detour, "Pin the release and claim the conversation")
    return await _remote(*step) if isinstance(found := await _local(*step), s.Detour) else found


def commit(step: s.Commit) -> Running[s.Committed]:
    kinds = dict.fromkeys(change.type.replace("_", " ") for change in step.entry.changes)
    return _local("commit", step, s.Committed, f"Record: {', '.join(kinds)}" if kinds else "Read the journal")


def think(stage: s.Stage, basis: s.Think) -> Running[s.Thought]:
    labels = {"route": "Route the request", "plan": "Write the plan", "aggregate": "Write the answer"}
    return _remote(stage.name, basis, s.Thought, labels[stage.name])


def audit(live: s.Audit) -> Running[s.Audited]:
    return _local("audit", live, s.Audited, "Check that the attempts are alive")


def receive(delivery: s.Delivery) -> Running[s.Message]:
    return _local("receive", delivery, s.Message, f"Read the {delivery.mail.kind} signal")


def classify(message: s.Unclassified) -> Running[s.Message]:
    return _remote("classify", message, s.Message, "Work out what a message means", _BRIEF)


def forward(follow_up: s.Forward) -> Running[None]:
    return _remote("forward", follow_up, None, "Start the follow-up goal")


def undo(mission: MissionKey) -> Running[s.Progress]:
    return _remote("undo", mission, s.Progress, "Undo the latest effect")


def quote(text: s.Quote) -> Running[str]:
    return _local("quote", text, str, "Copy the outcome into the workflow's result")


def take_turn(turn: s.Turn) -> Running[s.Progress]:
    return _remote("take_turn", turn, s.Progress, f"Model, turn {turn.number}")


async def call_tool(call: s.Call, wanted: s.Wanted) -> s.Progress:
    step = ("call_tool", call, s.Progress, f"Tool: {wanted.tool}")
    if wanted.quick and not isinstance(progress := await _local(*step), s.Detour):
        return progress
    return await _remote(*step)


def integrate(attempt: AttemptKey) -> Running[s.Progress]:
    return _remote("integrate", attempt, s.Progress, f"Integrate {attempt.task}")


def leave_attempt(attempt: AttemptKey) -> Running[s.Progress]:
    return _remote("leave_attempt", attempt, s.Progress, "Run the hooks after the agent")


def leave_mission(mission: MissionKey) -> Running[None]:
    return _remote("leave_mission", mission, None, "Run the hooks after the Mission")


def evaluate(evaluation: s.Evaluation) -> Running[s.Progress]:
    return _remote("evaluate", evaluation, s.Progress, "Evaluate the result")


def deliver(round: Round) -> Running[Tried]:
    return _remote("deliver", round, Tried, "Post the event")


def abandon(running: Running[Any]) -> None:
    """Cancel an activity that nobody will wait for. Left unread, its cancellation would be logged as an error."""
    running.cancel()
    running.add_done_callback(lambda done: done.cancelled() or done.exception())
