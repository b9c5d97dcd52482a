"""What passes between workflows and activities. All of it enters a history, so all of it is small."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ..base import Frozen, Ref
from ..formats import Sparse
from ..interactions.answers import Ask, Oversight
from ..missions import changes as c
from ..missions.plan import Node
from ..missions.request import AttemptKey, MissionKey
from ..releases.release import Around, Limits

# Admission and the journal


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


class Forwarded(Frozen):
    """The conversation had a live Mission, which got the request as a message."""

    forwarded_to: str


class Commit(Frozen):
    mission: MissionKey
    step: int
    entry: c.Entry


class Committed(Frozen):
    """With no `missed` entries the commit stands. Otherwise they got there first, and are the truth."""

    missed: tuple[c.Entry, ...] = ()
    more: bool = False


# Stages: the Mission's own model work


class Stage(Frozen):
    """`basis` counts what the stage's prompt depends on. Work under way is dropped when it changes."""

    name: Literal["route", "plan", "aggregate"]
    basis: tuple[int, ...]


class Think(Frozen):
    mission: MissionKey
    step: int


class Held(Frozen):
    """The step must wait: for answers to `asks`, `children`, what it `wants` or `seconds`, or else a resume."""

    type: Literal["held"] = "held"
    asks: tuple[Ask, ...] = ()
    children: tuple[Node, ...] = ()
    wants: c.Want | None = None
    seconds: float | None = None

    @classmethod
    def of(cls, holds: Sequence["Held"]) -> "Held":
        """The wait of several steps together."""
        return cls(
            asks=tuple(ask for held in holds for ask in held.asks),
            children=tuple(node for held in holds for node in held.children),
            wants=next((held.wants for held in holds if held.wants), None),
            seconds=min((held.seconds for held in holds if held.seconds), default=None),
        )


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


class Draft(Frozen):
    type: Literal["draft"] = "draft"
    nodes: tuple[Node, ...]
    drop: tuple[str, ...] = ()
    stops: tuple[str, ...] = ()
    """The Tasks that the planner saw running, and left out."""
    goal: Ref | None = None
    fallback: bool = False


class Rejected(Frozen):
    type: Literal["rejected"] = "rejected"
    faults: Ref


class Answer(Frozen):
    type: Literal["answer"] = "answer"
    text: Ref


Thought = Annotated[Routing | Draft | Rejected | Answer | Held | Fatal, Field(discriminator="type")]

# Attempts


class Turn(Frozen):
    attempt: AttemptKey
    number: int


class Call(Frozen):
    turn: Turn
    ordinal: int


class Evaluation(Frozen):
    turn: Turn
    result: Ref


class Wanted(Frozen):
    tool: str
    quick: bool = False


class Calls(Frozen):
    """The turn is over. With no calls the next one follows at once."""

    type: Literal["calls"] = "calls"
    calls: tuple[Wanted, ...] = ()


class Proposed(Frozen):
    """A result that awaits evaluation."""

    type: Literal["proposed"] = "proposed"
    result: Ref


class Outcome(Frozen):
    """How an attempt ended. `text` is its result or the reason. `fatal` ends the Mission too.

    `stuck` says that no attempt can succeed under this plan. `impacts` has an amendment for each Task that needs one.
    """

    type: Literal["outcome"] = "outcome"
    status: Literal["accepted", "rejected", "failed", "stuck", "skipped", "fatal"]
    text: Ref
    guided: int = 0
    impacts: dict[str, Ref] = Field(default={})


class Done(Frozen):
    type: Literal["done"] = "done"


class Gone(Frozen):
    """The Mission has closed this attempt."""

    type: Literal["gone"] = "gone"


class Detour(Frozen):
    """A quick call needs a regular activity after all: this worker cannot make it, or cannot make it quickly."""

    type: Literal["detour"] = "detour"


Progress = Annotated[Calls | Proposed | Outcome | Done | Held | Gone | Detour, Field(discriminator="type")]


class AttemptStart(Frozen):
    turn: Turn
    wakes: int = 0
    hooked: bool = False


class Waiting(Frozen):
    type: Literal["waiting"] = "waiting"
    asks: tuple[Ask, ...]
    children: tuple[Node, ...] = ()
    wants: c.Want | None = None
    wakes: int


class Nudge(Frozen):
    """The attempt should look again at what holds it. `interaction` no longer needs an answer."""

    type: Literal["nudge"] = "nudge"
    interaction: str = ""


class Report(Frozen):
    task: str
    attempt: int
    news: Annotated[Outcome | Waiting | Nudge, Field(discriminator="type")]


class Audit(Frozen):
    mission: MissionKey
    attempts: dict[str, int]


class Audited(Frozen):
    reports: tuple[Report, ...]


# Messages


class Mail(Frozen):
    """A signal as it came. Its payload is not checked until `receive` reads it."""

    kind: c.MessageKind
    id: str
    payload: JsonValue = None
    expired: bool = False
    fault: str | None = None


class Delivery(Frozen):
    mission: MissionKey
    mail: Mail


class Message(Frozen):
    """A signal, checked and with its text stored. For an answer, `text` is what it adds to the goal."""

    id: str
    kind: c.MessageKind
    sent_as: c.MessageKind
    text: Ref | None = None
    task: str | None = None
    by: str | None = None
    sender: Ref | None = None
    undo: bool = False
    answered: c.Answered | None = None
    fault: str | None = None


class Unclassified(Frozen):
    mission: MissionKey
    message: Message


class Forward(Frozen):
    mission: MissionKey
    follow_up: c.FollowUp


class Quote(Frozen):
    mission: MissionKey
    text: Ref
