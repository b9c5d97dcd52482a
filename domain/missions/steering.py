"""The rules that turn a steering message, such as pause or guide, into changes to a Mission."""

from collections.abc import Iterable

from pydantic import AliasChoices, ConfigDict, Field, JsonValue

from ..base import Frozen, Id, JsonObject, Ref, Text
from ..interactions.kinds import KINDS
from ..payloads.signals import SteeringMessage
from ..waits.timers import wake_for_event
from . import changes as c
from .request import MAX_NAME
from .scheduler import end, interrupt, stop_work
from .state import MissionState, TaskState


class Signal(Frozen):
    """The object form of a signal's argument. A bare string stands for `text`."""

    model_config = ConfigDict(extra="forbid")

    text: JsonValue = Field(
        default=None,
        validation_alias=AliasChoices("text", "answer", "goal", "reason"),
        description="The guidance, revision, message, answer or reason. May be named `answer`, `goal` or `reason`.",
    )
    task: Id | None = Field(default=None, description="`guide`: the one Task that is meant.")
    interaction: Id | None = Field(default=None, description="`answer`: needed when several are open.")
    undo: bool = Field(default=False, description="`cancel`: undo the Mission's effects first.")
    follow_up: bool = Field(default=False, description="`message`: it is a follow-up goal, so do not classify it.")
    by: Text | None = Field(default=None, max_length=MAX_NAME, description="Who sent it.")
    id: Id | None = Field(default=None, description="A message that repeats an id is applied once.")
    ref: Ref | None = Field(default=None, description="Set by the SDK, in place of text that it has stored.")
    sender: Ref | None = Field(default=None, description="Set by the SDK: for whom a message was sent.")


class Sender(Frozen):
    """For whom a message runs, if it turns out to be a follow-up goal."""

    user: Text | None = Field(max_length=MAX_NAME)
    context: JsonObject
    agents: tuple[str, ...] | None = None
    channel: Id | None = None
    timezone: str | None = None


def refusal(state: MissionState, kind: c.MessageKind, task: str | None) -> str | None:
    """Why a live Mission cannot take this message."""
    if state.undoing and kind not in ("cancel", "follow_up", "status", "message"):
        return "the Mission is being cancelled"
    if state.finishing and kind in ("guide", "revise_goal"):
        return "the Mission is finishing with what it has, because its budget is spent"
    if task is None:
        return None
    if task not in state.tasks:
        known = ", ".join(list(state.tasks)[:20]) or "none yet"
        return f"the Mission has no Task {task!r}. Its Tasks: {known}"
    if state.tasks[task].node.callers and state.tasks[task].status in ("failed", "cancelled"):
        return f"the delegated Task {task!r} is over: guide {state.tasks[task].node.callers[0]!r}, which it served"
    if state.tasks[task].status in ("completed", "skipped", "superseded"):
        return f"Task {task!r} is {state.tasks[task].status}: guide the whole Mission, or fork it from that Task"
    return None


def on_message(state: MissionState, message: SteeringMessage) -> list[c.Change]:
    """The changes that a message causes. The first always says what became of it."""

    def handled(fate: c.Fate, note: str = "") -> c.Handled:
        return c.Handled(
            message=message.id, kind=message.kind, sent_as=message.sent_as, fate=fate, note=note, text=message.text
        )

    if message.id in state.handled:
        return []
    if message.kind == "follow_up" and message.text:
        return [handled("applied"), c.FollowUp(message=message.id, text=message.text, sender=message.sender)]
    if message.kind == "status":
        return [handled("applied")]
    if message.event:
        # The log has told of it, and of its coming late, where it was stored.
        return [handled("applied"), *wake_for_event(state, message.event)]
    if state.end and message.undoes_ended:
        if message.fault:
            return [handled("rejected", message.fault)]
        return [handled("ignored")] if state.undoing else [handled("applied"), c.Undoing(by=message.by)]
    if state.end:
        return [handled("late", f"the Mission had already ended as {state.end.status}")]
    if fault := message.fault or refusal(state, message.kind, message.task):
        return [handled("rejected", fault)]
    changes = _effect(state, message)
    return [handled("applied" if changes else "ignored"), *changes]


def _effect(state: MissionState, message: SteeringMessage) -> list[c.Change]:
    running = state.having("running")
    by = message.by
    match message:
        case SteeringMessage(kind="cancel") if state.undoing:
            return []
        case SteeringMessage(kind="cancel", undo=True):
            return [*stop_work(state), c.Undoing(by=by)]
        case SteeringMessage(kind="cancel"):
            return end(state, c.Ended(status="cancelled", by=by))
        case SteeringMessage(kind="pause") if not state.paused:
            return [c.Paused(by=by)]
        case SteeringMessage(kind="resume") if state.paused:
            return [c.Resumed(by=by), *_nudge(running)]
        case SteeringMessage(kind="guide", text=str(text), task=task):
            return [c.Guided(number=state.guided + 1, text=text, task=task, by=by), *interrupt(state, task)]
        case SteeringMessage(kind="revise_goal", text=str(text)):
            return _revise_goal(state, text, by)
        case SteeringMessage(kind="answer", answered=c.Answered() as answered) if (
            answered.interaction in state.interactions
        ):
            return [answered, *_consequences(state, answered, message.text)]
        case _:
            return []


def _nudge(tasks: Iterable[TaskState]) -> list[c.Change]:
    return [c.TaskNudged(task=task.node.id) for task in tasks]


def _revise_goal(state: MissionState, text: Ref, by: str | None) -> list[c.Change]:
    changes: list[c.Change] = [c.GoalAmended(text=text, cause="revised", by=by)]
    changes += [
        c.Withdrawn(interaction=id)
        for id, asked in state.interactions.items()
        if asked.ask.task is None and not KINDS[asked.ask.kind].outlives_goal
    ]
    if state.having("running"):
        changes += [c.Guided(number=state.guided + 1, text=text, live=True, by=by), *interrupt(state, None)]
    return changes


def _consequences(state: MissionState, answered: c.Answered, amendment: Ref | None) -> list[c.Change]:
    ask = state.interactions[answered.interaction].ask
    if ask.task:
        return [c.TaskNudged(task=ask.task)]
    # The answer has closed its own Interaction by the time that these apply.
    own = c.Withdrawn(interaction=answered.interaction)
    rest = [change for change in stop_work(state) if change != own]
    match answered.action, amendment:
        case "inform", str(text) if ask.revises_goal:
            return [change for change in _revise_goal(state, text, answered.by) if change != own]
        case "inform", str(text):
            return [c.GoalAmended(text=text, cause="clarified", by=answered.by)]
        case "reject_plan", str(text):
            return [c.GoalAmended(text=text, cause="review", by=answered.by)]
        case "reject_plan", None:
            return [*rest, c.Ended(status="cancelled", by=answered.by)]
        case "finish_early", _:
            return rest
        case "grant_budget" | "top_up", _:
            return _nudge(state.having("running"))
        case _:
            return []
