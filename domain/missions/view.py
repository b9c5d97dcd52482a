"""The public read models: Mission, TaskView, Interaction, Event and Receipt."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, cast

from pydantic import Field, JsonValue

from ..agents.specs import Selection
from ..base import Frozen, JsonObject, Ref
from ..interactions.answers import Approval, Question
from ..interactions.kinds import KINDS, InteractionKind
from ..llm.replies import as_object
from ..trials.marker import Stop
from . import changes as c
from .request import Origin
from .shortfalls import Shortfall
from .state import Hold, MissionState, MissionStatus, TaskState, TaskStatus
from .waiting import described, is_at_rest, needs_a_person, next_to_wake, why_waiting

Reason = Literal[
    "person",
    "timer",
    "event",
    "workflow",
    "paused",
    "effect",
    "queued",
    "no_worker",
    "retry",
    "release",
    "workflow_error",
    "temporal",
]
LeaseStatus = Literal["open", "integrated", "removed", "kept"]
EffectStatus = Literal["started", "happened", "failed", "unknown", "not_happened", "undoing", "undone"]
NoteKind = Literal["unvouched", "reconciled", "not_undone", "unstored"]


class Usage(Frozen):
    """What model calls have used. `cost` is known only for a model that has [prices](providers.md#prices).

    `cached_tokens` are those of the input tokens that the provider reported as cached, or None if it never said.
    `cache_write_tokens` are those that it reported as written to its cache.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int | None = None
    cache_write_tokens: int = 0
    model_calls: int = 0
    cost: float | None = None


class WaitingOn(Frozen):
    """Why a Mission is not moving. `interaction` names the one that holds all of it, if one does.

    For a `timer` or an `event`, `until` is the earliest deadline, and `name` is the event's. For a `workflow`, `name`
    is its id.
    """

    reason: Reason
    since: datetime | None = None
    detail: str = ""
    interaction: str | None = None
    name: str | None = None
    until: datetime | None = None


class Interaction(Frozen):
    """Something that waits for a person's answer. For one about a call, `why` is the rest of what `prompt` says.

    `refused_edit` is why the last edit of its arguments was refused.
    """

    id: str
    kind: InteractionKind
    prompt: str
    options: tuple[str, ...] = ()
    task: str | None = None
    tool: str | None = None
    arguments: JsonObject | None = None
    why: str | None = None
    refused_edit: str | None = None
    asked_at: datetime | None = None
    expires_at: datetime | None = None
    default: str | None = None


class TaskView(Frozen):
    """A Task of a Mission. `waiting` is what a running one waits for.

    `why` explains one that is skipped, that waits for a time or an event, or that could run but for other Tasks.

    One with a `parent` is work that this other Task has delegated or, if it has an `item`, one item of that Task's
    `for_each`. `selection` says what its last attempt ran.

    `tool_error` is what a published tool told its caller, if that is why the Task failed.

    `shortfall` is why a completed one is no plain success.
    """

    id: str
    status: TaskStatus
    title: str = ""
    depends_on: tuple[str, ...] = ()
    instruction: str | None = None
    agent: str | None = None
    selection: Selection | None = None
    parent: str | None = None
    for_each: str | None = None
    item: str | None = None
    attempts: int = 0
    waiting: Hold | None = None
    why: str | None = None
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    result: str | None = None
    shortfall: c.ShortfallKind | None = None
    error: str | None = None
    tool_error: str | None = None
    usage: Usage | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


class Undo(Frozen):
    """What an undo made of an effect. If it is `unknown`, the undo may have worked. `reason` is why it fell short."""

    status: Literal["undoing", "undone", "not_undone", "unknown"]
    time: datetime | None = None
    reason: str | None = None


class EffectView(Frozen):
    """One thing that a Mission did, or may have done, to the outside world.

    `note_kind` is for code what `note` is for people. It is `unvouched` if the call failed and its server did not say
    that nothing happened, `reconciled` if the tool's `reconcile` settled it, `not_undone` if an undo left it, and
    `unstored` if it happened and the blob store has not taken its files or its long result.

    `mission` is the Mission that made the call, and `approval` says who approved it, if it needed that. If they
    edited it, `proposed_arguments` are those that they were shown.
    """

    mission: str = ""
    task: str
    attempt: int
    tool: str
    effect: Literal["idempotent", "once"]
    arguments: JsonObject
    status: EffectStatus
    result: str | None = None
    note: str | None = None
    note_kind: NoteKind | None = None
    approval: Approval | None = None
    proposed_arguments: JsonObject | None = None
    undo: Undo | None = None
    time: datetime


class LeaseView(Frozen):
    """An attempt's branch and worktree. Unless it is `removed`, both are still there."""

    task: str
    attempt: int
    branch: str
    worktree: str
    host: str
    status: LeaseStatus
    commit: str | None = None
    note: str | None = None


class BoardNote(Frozen):
    """A note on a Mission's blackboard. `number` counts 1, 2, 3, ... and is the cursor for the later ones."""

    number: int
    task: str
    agent: str | None
    text: str
    time: datetime


class Summary(Frozen):
    """A Mission as a list shows it."""

    id: str
    status: MissionStatus
    title: str = ""
    org: str = ""
    user: str | None = None
    app: str | None = None
    conversation: str | None = None
    schedule: str | None = None
    needs_attention: bool = False
    shortfall_count: int = 0
    waiting_on: WaitingOn | None = None
    usage: Usage | None = None
    created_at: datetime | None = None
    ended_at: datetime | None = None


class Mission(Summary):
    """A Mission at one moment. `output` is the answer as data, where an output type was declared.

    One that is `completed` has done all that was asked only if it has no `shortfalls`.

    `effects` include those of the Missions that it retries. While `undoing`, they are being reversed.

    One with a `trial` belongs to that trial, and has no effects. It runs the Mission `trial_of` again, and
    `trial_stop` says why it could not go on.
    """

    route: c.RouteKind | None = None
    custom_route: str | None = None
    slots: JsonObject = Field(default_factory=JsonObject)
    goal: str | None = None
    plan_version: int = 0
    tasks: tuple[TaskView, ...] = ()
    interactions: tuple[Interaction, ...] = ()
    answer: str | None = None
    output: Any = None
    shortfalls: tuple[Shortfall, ...] = ()
    error: str | None = None
    effects: tuple[EffectView, ...] = ()
    undoing: bool = False
    leases: tuple[LeaseView, ...] = ()
    origin: Origin | None = None
    release: str | None = None
    task_queue: str | None = None
    workspace: str | None = None
    trial: str | None = None
    trial_of: str | None = None
    trial_stop: Stop | None = None


class Relative(Frozen):
    """One of the Missions that share a ledger: the original, which has no `origin`, or a retry or fork."""

    id: str
    status: MissionStatus
    origin: Origin | None = None
    created_at: datetime


class Event(Frozen):
    """One entry of a Mission's log. `sequence` counts 1, 2, 3, ... within the Mission."""

    sequence: int
    type: str
    time: datetime
    data: JsonObject = Field(default_factory=JsonObject)
    mission: str = ""


class Receipt(Frozen):
    """What became of a message.

    `queued` means that Temporal holds it and no worker has applied it yet, and `ignored` that it changed
    nothing. `kind` is what free text was taken to mean, or `new` if it started a Mission.
    For an answer, `by` is who gave the one that stands.
    """

    mission: str
    kind: c.MessageKind | Literal["new"]
    status: c.Fate | Literal["queued"]
    detail: str = ""
    by: str | None = None


def references(state: MissionState) -> set[Ref]:
    """The documents that `picture` shows."""
    refs = {state.goal, state.slots, *state.amendments, *(asked.ask.question for asked in state.interactions.values())}
    refs |= {state.end.answer, state.end.cause} if state.end else set()
    for task in state.tasks.values():
        refs |= {task.node.spec, task.result, task.failure, task.skipped}
    return {ref for ref in refs if ref}


def whole_goal(base: str, amendments: list[str]) -> str:
    """A goal is only ever added to, so that a fragment such as "only March" cannot replace it."""
    return "\n\n".join([base, *(f"Amended: {text}" for text in amendments)])


def picture(id: str, state: MissionState, documents: Mapping[Ref, JsonValue], request: str | None = None) -> Mission:
    """What the journal says of a Mission. Text whose document is not given is left out."""

    def text(ref: Ref | None) -> str | None:
        return cast(str | None, documents.get(ref or ""))

    end, why = state.end, why_waiting(state)
    base = text(state.goal) or request
    return Mission(
        id=id,
        status=state.status,
        route=state.route,
        custom_route=state.custom_route,
        slots=as_object(documents.get(state.slots or "")),
        goal=base and whole_goal(base, [text(ref) or "" for ref in state.amendments]),
        plan_version=state.plan_version,
        tasks=tuple(task_view(task, documents, why.get(id)) for id, task in state.tasks.items()),
        interactions=tuple(interaction_view(asked, documents) for asked in state.interactions.values()),
        needs_attention=bool(state.interactions),
        undoing=state.undoing is not None,
        waiting_on=own_reason(state),
        answer=end and text(end.answer),
        shortfalls=tuple(Shortfall.of(*each) for each in end.shortfalls) if end else (),
        shortfall_count=len(end.shortfalls) if end else 0,
        error=(": ".join(filter(None, [end.error, text(end.cause)])) or None) if end else None,
    )


def task_view(task: TaskState, documents: Mapping[Ref, JsonValue], why: str | None) -> TaskView:
    spec = cast(dict[str, Any], documents.get(task.node.spec, {}))
    return TaskView(
        id=task.node.id,
        status=task.status,
        title=task.node.title,
        depends_on=task.node.depends_on,
        instruction=spec.get("instruction"),
        agent=spec.get("agent"),
        parent=task.node.parent,
        for_each=task.node.for_each or None,
        item=spec.get("item"),
        attempts=task.attempt,
        waiting=task.hold,
        why=why or cast(str | None, documents.get(task.skipped or "")),
        writes=(*spec.get("writes", ()), *task.added_files),
        reads=spec.get("reads", ()),
        result=cast(str | None, documents.get(task.result or "")),
        shortfall=task.shortfall,
        error=cast(str | None, documents.get(task.failure or "")),
    )


def interaction_view(asked: c.Asked, documents: Mapping[Ref, JsonValue]) -> Interaction:
    ask = asked.ask
    question = Question.model_validate(documents.get(ask.question or "") or {"prompt": ask.headline})
    return Interaction(
        id=ask.id,
        kind=ask.kind,
        task=ask.task,
        asked_at=asked.at,
        expires_at=asked.expires_at,
        default=asked.default,
        options=question.options or KINDS[ask.kind].words,
        **question.model_dump(exclude={"options", "earlier"}),
    )


def own_reason(state: MissionState) -> WaitingOn | None:
    """Why a Mission is not moving, as far as its journal knows."""
    if state.end:
        return None
    if state.paused:
        return WaitingOn(reason="paused", detail="it goes on when it is resumed")
    if not needs_a_person(state):
        return _timer_or_event(state)
    first = state.blocker or next(iter(state.interactions.values()))
    return WaitingOn(
        reason="person", since=first.at, detail=first.ask.headline, interaction=state.blocker and state.blocker.ask.id
    )


def _timer_or_event(state: MissionState) -> WaitingOn | None:
    if not ((task := next_to_wake(state)) and is_at_rest(state)):
        return None
    first, who = task.awaits[0], "it" if state.route == "direct" else f"Task {task.node.id!r}"
    detail = f"{who} waits {described(first)}"
    return WaitingOn(reason=first.kind, since=task.waiting_since, detail=detail, name=first.name, until=first.until)
