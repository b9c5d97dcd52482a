"""The payloads of a Mission's own steps: admission, the journal and its stages."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ..base import Frozen, Ref
from ..formats import Sparse
from ..interactions.answers import Ask, Oversight
from ..missions import changes as c
from ..missions.plan import Node
from ..missions.request import MissionKey
from ..releases.release import Around, Limits
from .waits import Held


class Arrival(Frozen):
    """`chain` is the first run's id, which a reset and continue-as-new both keep."""

    input: JsonValue
    workflow_id: str
    chain: str
    task_queue: str


class Admitted(Frozen):
    mission: MissionKey
    app: str | None
    headline: str
    limits: Annotated[Limits, Sparse]
    oversight: Annotated[Oversight, Sparse]
    hooks: tuple[Around, ...] = ()
    has_journal: bool
    searchable: bool
    inline: bool
    """The request came as text straight through Temporal, so the answer goes back the same way."""
    queued: bool = False
    """It must wait until a worker has room for it."""
    first_turn: bool = False
    """The Mission takes the direct route's first turn itself, in an activity that it starts beside the routing call."""
    trial: bool = Field(default=False, exclude_if=lambda value: not value)
    """It is a trial's, so it answers its Interactions itself."""
    scheduled: bool = Field(default=False, exclude_if=lambda value: not value)
    """Its workflow is a schedule's firing."""


class SkippedFiring(Frozen):
    """A schedule's firing that starts no Mission, with the reason."""

    skipped: str


class Forwarded(Frozen):
    """The conversation had a live Mission, which got the request as a message."""

    forwarded_to: str


Admission = Admitted | Forwarded | SkippedFiring


class Commit(Frozen):
    mission: MissionKey
    step: int
    entry: c.Entry
    run_started: datetime | None = None
    """When the workflow's run began, which tells whether a recovery has replaced it since."""


class Committed(Frozen):
    """With no `missed` entries the commit stands. Otherwise they got there first, and are the truth."""

    missed: tuple[c.Entry, ...] = ()
    more: bool = False


class Stage(Frozen):
    """`basis` counts what the stage's prompt depends on. Work under way is dropped when it changes."""

    name: Literal["route", "plan", "aggregate"]
    basis: tuple[int, ...]


class StageInput(Frozen):
    mission: MissionKey
    step: int


class Fatal(Frozen):
    type: Literal["fatal"] = "fatal"
    cause: Ref


class Routing(Frozen):
    type: Literal["routing"] = "routing"
    routed: c.Routed
    goal: Ref | None = None
    question: Ask | None = None
    nodes: tuple[Node, ...] = ()
    """The one Task of the direct route, or the plan of a custom one."""


class DraftPlan(Frozen):
    type: Literal["draft"] = "draft"
    nodes: tuple[Node, ...]
    drop: tuple[str, ...] = ()
    stops: tuple[str, ...] = ()
    """The Tasks that the planner saw running, and left out."""
    goal: Ref | None = None
    fallback: bool = False


class PlanFaults(Frozen):
    type: Literal["rejected"] = "rejected"
    faults: Ref


class FinalAnswer(Frozen):
    type: Literal["answer"] = "answer"
    text: Ref
    no_change: bool = Field(default=False, exclude_if=lambda value: not value)
    """A change was wanted and none was made, which no Task's own shortfall says."""


StageResult = Annotated[Routing | DraftPlan | PlanFaults | FinalAnswer | Held | Fatal, Field(discriminator="type")]


class Quote(Frozen):
    mission: MissionKey
    text: Ref
