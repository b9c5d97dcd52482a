"""A Mission's control state. The workflow and every reader build it the same way, from the journal."""

from collections.abc import Iterable, Sequence
from copy import copy
from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, field_serializer

from ..base import Ref
from ..formats import Sparse
from ..interactions.answers import Oversight
from ..releases.release import Limits
from . import changes as c
from .plan import Node

MissionStatus = Literal["running", "paused", "completed", "failed", "cancelled"]
TaskStatus = Literal["pending", "running", "completed", "failed", "blocked", "cancelled", "superseded", "skipped"]

Hold = Literal["person", "delegate", "write", "integration", "items", "timer", "event", "workflow", "slot"]

M = TypeVar("M", bound=BaseModel)

# Enough to recognise any message that a client sends again or that a reset applies again.
_REMEMBERED_MESSAGES = 2000


class TaskState(BaseModel):
    node: Node
    status: TaskStatus = "pending"
    attempt: int = 0
    """The latest attempt's number. It only grows, also across plan versions, so keys never repeat."""
    spent: int = 0
    """Attempts that count against `max_attempts` in this plan version."""
    result: Ref | None = None
    failure: Ref | None = None
    skipped: Ref | None = None
    shortfall: c.ShortfallKind | None = None
    hold: Hold | None = None
    """What a running Task waits for. It has given up its slot, unless that is its integration."""
    awaits: tuple[c.Awaited, ...] = ()
    """The times and events that will wake a running Task, the earliest deadline first."""
    waiting_since: datetime | None = None
    wakes: int = 0
    """How often the attempt has been told to look again at what holds it."""
    guided: int = 0
    """The number of the last guidance meant for this Task alone."""
    guidance: list[Ref] = Field(default_factory=list[Ref])

    writing: bool = False
    """Its live attempt has declared no write set, and has been given the workspace."""
    impacts: list[tuple[str, Ref]] = Field(default_factory=list[tuple[str, Ref]])
    added_files: tuple[str, ...] = ()
    """The files that its latest attempt was given beyond its write set."""

    @property
    def has_slot(self) -> bool:
        return self.hold in (None, "integration")

    @property
    def is_done(self) -> bool:
        """Those that depend on it may start."""
        return self.status in ("completed", "skipped")

    @property
    def has_ended(self) -> bool:
        return self.status not in ("pending", "running")

    def wake(self) -> None:
        self.awaits, self.waiting_since = (), None
        if self.has_slot:
            self.hold, self.wakes = None, self.wakes + 1
        else:
            self.hold = "slot"


class MissionState(BaseModel):
    limits: Annotated[Limits, Sparse] = Limits()
    oversight: Annotated[Oversight, Sparse] = Oversight()
    hooked: bool = False
    """Hooks must see the answer before it stands."""
    step: int = 0
    route: c.RouteKind | None = None
    custom_route: str | None = None
    slots: Ref | None = None
    wants_change: bool = False
    clarified: bool = False
    goal: Ref | None = None
    amendments: list[Ref] = Field(default_factory=list[Ref])
    guidance: list[Ref] = Field(default_factory=list[Ref])
    guided: int = 0
    heard: int = 0
    """The last guidance that the newest completed Task had seen."""
    plan_version: int = 0
    charged_versions: int = 0
    approved_version: int = 0
    replan: c.PlanReason | None = None
    requested_by: str | None = None
    """The direct route's Task, if its agent asked for a plan. Every planned Task is given its result."""
    rejections: list[Ref] = Field(default_factory=list[Ref])
    tasks: dict[str, TaskState] = Field(default_factory=dict[str, TaskState])
    interactions: dict[str, c.Asked] = Field(default_factory=dict[str, c.Asked])
    grants: int = 0
    top_ups: int = 0
    finishing: bool = False
    paused: bool = False
    undoing: c.Undoing | None = None
    handled: list[str] = Field(default_factory=list[str])
    follow_ups: list[c.FollowUp] = Field(default_factory=list[c.FollowUp])
    lost_attempts: dict[str, int] = Field(default_factory=dict[str, int])
    """For each Task, the highest number of an attempt that a restore may have taken out of the journal."""
    end: c.Ended | None = None

    @field_serializer("tasks", when_used="json")
    def _briefly(self, tasks: dict[str, TaskState]) -> dict[str, Any]:
        """Every continue-as-new writes all the Tasks into two histories."""
        return {id: task.model_dump(mode="json", exclude_defaults=True) for id, task in tasks.items()}

    @property
    def status(self) -> MissionStatus:
        return self.end.status if self.end else "paused" if self.paused else "running"

    @property
    def blocker(self) -> c.Asked | None:
        """The one Interaction named as holding the whole Mission."""
        return next((asked for asked in self.interactions.values() if asked.ask.task is None), None)

    def having(self, *statuses: TaskStatus) -> list[TaskState]:
        return [task for task in self.tasks.values() if task.status in statuses]

    def planned(self, *statuses: TaskStatus) -> list[TaskState]:
        """Without delegated work, which is its caller's affair."""
        return [task for task in self.having(*statuses) if not task.node.callers]

    def listed(self, *statuses: TaskStatus) -> list[TaskState]:
        """Those that a plan lists: neither delegated work, nor the items of a Task with `for_each`."""
        return [task for task in self.having(*statuses) if not task.node.parent]

    def items_of(self, id: str) -> list[TaskState]:
        return [task for task in self.tasks.values() if task.node.item_of == id and task.status != "superseded"]

    def fold(self, entries: Iterable[c.Entry]) -> None:
        for entry in entries:
            for change in entry.changes:
                self._apply(change)
            self.step += 1

    def after(self, entries: Sequence[c.Entry]) -> Self:
        """A copy with those folded in. It shares the Tasks that they leave alone, so it is only to be read."""
        ahead = _detached(self)
        for id in {getattr(change, "task", "") for entry in entries for change in entry.changes} & self.tasks.keys():
            ahead.tasks[id] = _detached(self.tasks[id])
        ahead.fold(entries)
        return ahead

    def _apply(self, change: c.Change) -> None:
        match change:
            case c.Routed():
                self.route, self.custom_route, self.slots = change.route, change.custom, change.slots
                self.wants_change = change.changes
                self.clarified |= change.route == "clarify"
                self.replan = "request" if change.route == "mission" else None
            case c.GoalRestated():
                self.goal = change.text
            case c.GoalAmended():
                self.amendments.append(change.text)
                self.rejections = []
                if self.plan_version and change.cause in ("revised", "review"):
                    self.replan = "goal" if change.cause == "revised" else "review"
            case c.PlanRejected():
                self.rejections.append(change.faults)
            case c.PlanAdopted():
                self._adopt(change)
            case c.TaskStarted():
                task = self.tasks[change.task]
                task.status, task.attempt, task.hold, task.wakes = "running", change.attempt, None, 0
                task.spent, task.writing, task.added_files = task.spent + 1, False, ()
                task.awaits, task.waiting_since = (), None
            case c.TaskExpanded():
                for node in change.nodes:
                    self._start_afresh(node)
            case c.PlanRequested():
                self.route, self.replan, self.requested_by = "mission", self.replan or "handover", change.task
            case c.FilesAdded():
                self.tasks[change.task].added_files += change.files
            case c.WriteGranted():
                self.tasks[change.task].writing = True
                self.tasks[change.task].wake()
            case c.Impacted():
                self.tasks[change.task].impacts.append((change.source, change.text))
            case c.TaskSkipped():
                task = self.tasks[change.task]
                task.status, task.skipped, task.failure, task.hold = "skipped", change.reason, None, None
            case c.Delegated():
                self.tasks[change.node.id] = TaskState(node=change.node)
            case c.TaskWaiting():
                task = self.tasks[change.task]
                task.hold, task.awaits, task.waiting_since = change.on, change.awaits, change.since
            case c.TaskResumed():
                self.tasks[change.task].hold = None
                self.tasks[change.task].wake()
            case c.TaskNudged():
                self.tasks[change.task].wake()
            case c.TaskCompleted():
                task = self.tasks[change.task]
                task.status, task.result, task.failure, task.hold = "completed", change.result, None, None
                task.shortfall = change.shortfall
                self.heard = self.heard if task.node.callers else change.guided
            case c.AttemptFailed():
                task = self.tasks[change.task]
                task.status, task.failure, task.hold = "pending", change.reason, None
            case c.TaskStopped():
                task = self.tasks[change.task]
                task.status, task.hold = change.status, None
            case c.Asked():
                self.interactions[change.ask.id] = change
            case c.Answered():
                del self.interactions[change.interaction]
                self._take_answer(change)
            case c.Withdrawn():
                del self.interactions[change.interaction]
            case c.Paused() | c.Resumed():
                self.paused = isinstance(change, c.Paused)
            case c.Guided():
                self.guided = change.number
                if change.task:
                    self.tasks[change.task].guided = change.number
                    if not change.live:
                        self.tasks[change.task].guidance.append(change.text)
                if not change.live and (change.task is None or self.route == "direct"):
                    self.guidance.append(change.text)
            case c.FollowUp():
                self.follow_ups.append(change)
            case c.Handled():
                self.handled = [*self.handled[-_REMEMBERED_MESSAGES:], change.message]
            case c.Undoing():
                self.undoing, self.paused = change, False
            case c.UndoEnded():
                self.undoing = None
            case c.Recovered():
                for id, number in change.attempts.items():
                    self.lost_attempts[id] = max(number, self.lost_attempts.get(id, 0))
            case c.Ended():
                self.end, self.undoing = change, None

    def _take_answer(self, answered: c.Answered) -> None:
        match answered.action:
            case "grant_budget":
                self.grants += 1
            case "top_up":
                self.top_ups += 1
            case "finish_early":
                self.finishing = True
            case "approve_plan":
                self.approved_version = self.plan_version
            case _:
                pass

    def _adopt(self, plan: c.PlanAdopted) -> None:
        self.plan_version, self.replan, self.rejections = plan.version, None, []
        self.charged_versions += plan.reason not in ("goal", "review")
        self.route = "direct" if plan.reason == "direct" else "mission"
        kept = set(plan.kept)
        for node in plan.nodes:
            if node.id not in kept:
                self._start_afresh(node)

    def _start_afresh(self, node: Node) -> None:
        old = self.tasks.get(node.id) or TaskState(node=node)
        self.tasks[node.id] = TaskState(
            node=node, attempt=old.attempt, failure=old.failure, guidance=old.guidance, impacts=old.impacts
        )


def _detached(model: M) -> M:
    """A copy with lists and dicts of its own."""
    return model.model_copy(update={name: copy(value) for name, value in model if type(value) in (list, dict)})
