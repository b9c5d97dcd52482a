"""The payloads of an attempt's steps, and of its reports to the Mission."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Frozen, Ref
from ..interactions.answers import Ask
from ..missions import changes as c
from ..missions.plan import Node
from ..missions.request import AttemptKey, MissionKey
from .waits import Held


class TurnKey(Frozen):
    attempt: AttemptKey
    number: int


class CallKey(Frozen):
    turn: TurnKey
    ordinal: int


class Evaluation(Frozen):
    turn: TurnKey
    result: Ref


class RequestedCall(Frozen):
    tool: str
    quick: bool = False


class Calls(Frozen):
    """The turn is over. With no calls the next one follows at once."""

    type: Literal["calls"] = "calls"
    calls: tuple[RequestedCall, ...] = ()


class Proposed(Frozen):
    """A result that awaits evaluation."""

    type: Literal["proposed"] = "proposed"
    result: Ref


class Outcome(Frozen):
    """How an attempt ended. `text` is its result or the reason. `fatal` ends the Mission too.

    `stuck` says that no attempt can succeed under this plan. `impacts` has an amendment for each Task that needs one.
    `escalated` hands a direct request to the planner.
    """

    type: Literal["outcome"] = "outcome"
    status: Literal["accepted", "rejected", "failed", "stuck", "skipped", "escalated", "fatal"]
    text: Ref
    guided: int = 0
    impacts: dict[str, Ref] = Field(default={})
    shortfall: c.ShortfallKind | None = Field(default=None, exclude_if=lambda value: value is None)
    """Why a result that stands is still no plain success."""


class Done(Frozen):
    type: Literal["done"] = "done"


class AttemptClosed(Frozen):
    """The Mission has closed this attempt."""

    type: Literal["gone"] = "gone"


class NeedsRegularActivity(Frozen):
    """A quick call needs a regular activity after all: this worker cannot make it, or cannot make it quickly."""

    type: Literal["detour"] = "detour"


StepResult = Annotated[
    Calls | Proposed | Outcome | Done | Held | AttemptClosed | NeedsRegularActivity, Field(discriminator="type")
]


class AttemptStart(Frozen):
    turn: TurnKey
    wakes: int = 0
    hooked: bool = False
    calls: Calls | None = None
    """What `turn` came to, if the Mission has taken it."""


class Waiting(Frozen):
    type: Literal["waiting"] = "waiting"
    asks: tuple[Ask, ...]
    children: tuple[Node, ...] = ()
    wants: c.Want | None = None
    files: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)
    awaits: tuple[c.Awaited, ...] = Field(default=(), exclude_if=lambda value: not value)
    wakes: int
    busy: bool = False
    """Other calls of the attempt are still under way, so its Task keeps its slot."""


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
