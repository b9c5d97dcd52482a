"""The changes that a Mission's journal holds. Its state is these, applied in order, and nothing else."""

import math
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from ..base import Frozen, Ref, fingerprint
from ..interactions.answers import Ask
from ..interactions.kinds import Action, InteractionKind, action_of
from .plan import Node

RouteKind = Literal["direct", "clarify", "mission"]
PlanReason = Literal["request", "direct", "given", "carried", "failure", "goal", "review", "handover"]
MessageKind = Literal[
    "cancel", "pause", "resume", "guide", "revise_goal", "answer", "status", "follow_up", "message", "notify"
]
Want = Literal["write", "integration", "items"]
WaitKind = Literal["person", "delegate", "write", "integration", "items", "timer", "event", "workflow"]
Fate = Literal["applied", "ignored", "rejected", "late"]
ShortfallKind = Literal["gave_up", "no_change", "out_of_turns", "budget_spent", "failed"]

MOST_AWAITED = 100
"""A Task lists no more waits than this. If it lists as many, every event wakes it."""


class Routed(Frozen):
    type: Literal["routed"] = "routed"
    route: RouteKind
    reason: Ref | None = None
    custom: str | None = None
    """The App's own route that led to this one."""
    slots: Ref | None = None
    changes: bool = Field(default=False, exclude_if=lambda value: not value)
    """The request asks for something to be changed."""


class GoalRestated(Frozen):
    type: Literal["goal_restated"] = "goal_restated"
    text: Ref


class GoalAmended(Frozen):
    type: Literal["goal_amended"] = "goal_amended"
    text: Ref
    cause: Literal["clarified", "revised", "review", "carried"]
    by: str | None = None


class PlanRejected(Frozen):
    type: Literal["plan_rejected"] = "plan_rejected"
    faults: Ref


class PlanAdopted(Frozen):
    """`nodes` is the whole version. Those named in `kept` go on as they were; the others start afresh."""

    type: Literal["plan_adopted"] = "plan_adopted"
    version: int
    reason: PlanReason
    nodes: tuple[Node, ...]
    kept: tuple[str, ...] = ()
    fallback: bool = False


class TaskStarted(Frozen):
    """An attempt begins. This holds everything from which its brief is written."""

    type: Literal["task_started"] = "task_started"
    task: str
    attempt: int
    spec: Ref
    direct: bool = False
    goal: Ref | None = None
    amendments: tuple[Ref, ...] = ()
    inputs: dict[str, Ref] = Field(default_factory=dict[str, Ref])
    failure: Ref | None = None
    slots: Ref | None = None
    callers: tuple[str, ...] = ()
    handed: bool = False
    impacts: tuple[tuple[str, Ref], ...] = ()
    for_each: str | None = None
    item_of: str | None = None
    lists_items: bool = Field(default=False, exclude_if=lambda value: not value)
    """Another Task will run once for each item of its result."""
    may_request_plan: bool = Field(default=False, exclude_if=lambda value: not value)
    """The router sent it the direct way, and the Mission may have another plan version."""


class TaskExpanded(Frozen):
    """A Task with `for_each` has read its list. `nodes` are the Tasks of the items that had none."""

    type: Literal["task_expanded"] = "task_expanded"
    task: str
    nodes: tuple[Node, ...]


class PlanRequested(Frozen):
    """The direct route's agent has handed the job to the planner. The result of its Task is what it had found."""

    type: Literal["plan_requested"] = "plan_requested"
    task: str


class FilesAdded(Frozen):
    """These files are in the Task's write set too, until its attempt ends."""

    type: Literal["files_added"] = "files_added"
    task: str
    files: tuple[str, ...]


class WriteGranted(Frozen):
    """An attempt that declared no write set has the shared workspace to itself, until it ends."""

    type: Literal["write_granted"] = "write_granted"
    task: str


class Impacted(Frozen):
    """What `source` changed amends the brief of `task`."""

    type: Literal["impacted"] = "impacted"
    task: str
    source: str
    text: Ref
    reached: Literal["brief", "guidance", "nobody"]


class TaskSkipped(Frozen):
    type: Literal["task_skipped"] = "task_skipped"
    task: str
    attempt: int
    reason: Ref


class Delegated(Frozen):
    """A running attempt has called another agent, whose work is a Task beside the plan."""

    type: Literal["delegated"] = "delegated"
    node: Node


class Awaited(Frozen):
    """A time, an event until that time at most, or the end of a `workflow` of the user's own."""

    event: str | None = None
    until: datetime | None = None
    workflow: str | None = Field(default=None, exclude_if=lambda value: value is None)
    workflow_id: str | None = Field(default=None, exclude_if=lambda value: value is None)

    @property
    def kind(self) -> Literal["timer", "event", "workflow"]:
        return "workflow" if self.workflow else "event" if self.event else "timer"

    @property
    def name(self) -> str | None:
        return self.event or self.workflow_id

    @property
    def order(self) -> tuple[float, str]:
        """The earliest deadline sorts first."""
        return self.until.timestamp() if self.until else math.inf, self.name or ""


class TaskWaiting(Frozen):
    """Besides what it waits `on`, it has waited `since` then for each of `awaits`, the earliest deadline first."""

    type: Literal["task_waiting"] = "task_waiting"
    task: str
    on: WaitKind = "person"
    awaits: tuple[Awaited, ...] = Field(default=(), exclude_if=lambda value: not value)
    since: datetime | None = Field(default=None, exclude_if=lambda value: value is None)


class TaskResumed(Frozen):
    type: Literal["task_resumed"] = "task_resumed"
    task: str


class TaskNudged(Frozen):
    """Something that the Task may be waiting for has happened."""

    type: Literal["task_nudged"] = "task_nudged"
    task: str


class TaskCompleted(Frozen):
    type: Literal["task_completed"] = "task_completed"
    task: str
    attempt: int
    result: Ref
    guided: int = 0
    shortfall: ShortfallKind | None = None


class AttemptFailed(Frozen):
    type: Literal["attempt_failed"] = "attempt_failed"
    task: str
    attempt: int
    reason: Ref
    rejected: bool = False


class TaskStopped(Frozen):
    type: Literal["task_stopped"] = "task_stopped"
    task: str
    status: Literal["failed", "blocked", "cancelled", "superseded"]


class Asked(Frozen):
    type: Literal["asked"] = "asked"
    ask: Ask
    at: datetime
    expires_at: datetime | None = None
    default: str | None = None


class Answered(Frozen):
    type: Literal["answered"] = "answered"
    interaction: str
    kind: InteractionKind
    answer: Ref
    choice: str | None = None
    by: str | None = None
    expired: bool = False
    at: datetime | None = None
    """When it was given, which may be long before a worker commits it."""

    @property
    def action(self) -> Action | None:
        return action_of(self.kind, self.choice)

    def lets_run(self, *, may_repeat: bool) -> bool:
        """For an approval. Only a person can say that a call which may repeat an effect is meant."""
        return self.action != "refuse" and not (self.expired and may_repeat)

    @property
    def message(self) -> str:
        """The id of the message that carries it. Whoever signals a stored answer uses this, so it applies once."""
        return f"answer-{fingerprint(self.model_dump(mode='json', include={'interaction', 'answer', 'by', 'at'}))[:16]}"


class Withdrawn(Frozen):
    type: Literal["withdrawn"] = "withdrawn"
    interaction: str


class Paused(Frozen):
    type: Literal["paused"] = "paused"
    by: str | None = None


class Resumed(Frozen):
    type: Literal["resumed"] = "resumed"
    by: str | None = None


class Guided(Frozen):
    """`live` marks a goal revision or an impact passed to the attempts under way: later ones read it in their brief."""

    type: Literal["guided"] = "guided"
    number: int
    text: Ref
    task: str | None = None
    live: bool = False
    source: str | None = None
    by: str | None = None


class FollowUp(Frozen):
    type: Literal["follow_up"] = "follow_up"
    message: str
    text: Ref
    sender: Ref | None = None


class Handled(Frozen):
    """What became of a message. `sent_as` differs from `kind` when free text was classified."""

    type: Literal["handled"] = "handled"
    message: str
    kind: MessageKind
    sent_as: MessageKind
    fate: Fate
    note: str = ""
    text: Ref | None = None


class Undoing(Frozen):
    type: Literal["undoing"] = "undoing"
    by: str | None = None


class UndoEnded(Frozen):
    """The undo of a Mission that had already ended is over. For a live Mission, `Ended` says that."""

    type: Literal["undo_ended"] = "undo_ended"


class Recovered(Frozen):
    """The Mission has a new workflow, because a store `lost` a part of it. `attempts` are numbers not to use again."""

    type: Literal["recovered"] = "recovered"
    lost: Literal["postgres", "temporal"]
    attempts: dict[str, int] = Field(default_factory=dict[str, int])


class Ended(Frozen):
    type: Literal["ended"] = "ended"
    status: Literal["completed", "failed", "cancelled"]
    answer: Ref | None = None
    error: str | None = None
    cause: Ref | None = None
    by: str | None = None
    shortfalls: tuple[tuple[ShortfallKind, str | None], ...] = Field(default=(), exclude_if=lambda value: not value)
    """The kind and the Task of each."""


Change = Annotated[
    Routed
    | GoalRestated
    | GoalAmended
    | PlanRejected
    | PlanAdopted
    | TaskStarted
    | TaskExpanded
    | PlanRequested
    | FilesAdded
    | WriteGranted
    | Impacted
    | TaskSkipped
    | Delegated
    | TaskWaiting
    | TaskResumed
    | TaskNudged
    | TaskCompleted
    | AttemptFailed
    | TaskStopped
    | Asked
    | Answered
    | Withdrawn
    | Paused
    | Resumed
    | Guided
    | FollowUp
    | Handled
    | Undoing
    | UndoEnded
    | Recovered
    | Ended,
    Field(discriminator="type"),
]


class Entry(Frozen):
    """One step of the journal. Its changes commit together or not at all."""

    changes: tuple[Change, ...]
