"""The public read models of trials: a trial's progress, its cases and its report."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ..base import Frozen, JsonObject
from ..missions.state import MissionStatus
from ..missions.view import Usage, WaitingOn
from .recording import RecordedCall, Stop
from .statistics import Measure, Rate

TrialStatus = Literal["running", "completed", "out_of_budget", "cancelled"]
CaseFinding = Literal["different", "incomplete", "same"]
DifferenceKind = Literal["added", "dropped", "changed", "not_reached"]


class Candidate(Frozen):
    """What a trial runs its cases on. What is not set stays as a new Mission of the App would have it."""

    app: str | None = None
    code: str | None = Field(default=None, description="A hash of the App, if the trial's starter hosts it.")
    release: str | None = None
    channel: str | None = None
    agents: tuple[str, ...] = Field(default=(), description="Each is `NAME@VERSION`.")
    model: str | None = None


class TrialSpend(Frozen):
    """`cost` is that of the calls that have a price, or None if none has. The others are the `unpriced_calls`."""

    model_calls: int = 0
    tokens: int = 0
    cost: float | None = None
    unpriced_calls: int = 0


class Estimate(Frozen):
    """What a trial would spend if the candidate used as many tokens as the originals, with its rubrics' calls."""

    cases: int
    matched: int = Field(description="The Missions from which the cases were drawn.")
    spend: TrialSpend


class TrialBudget(Frozen):
    """What all of a trial's Missions may spend together."""

    max_cost: float | None = None
    max_tokens: int | None = None


class TrialProgress(Frozen):
    """A trial as it stands. A `standing` one is a shadow's: it gets more cases, and does not complete."""

    id: str
    status: TrialStatus
    standing: bool = False
    candidate: Candidate
    dataset: str | None = None
    cases: int
    done: int
    running: int
    different: int
    incomplete: int
    estimate: Estimate
    budget: TrialBudget
    spent: TrialSpend
    waiting_on: WaitingOn | None = None
    created_at: datetime
    ended_at: datetime | None = None


class MissionRun(Frozen):
    """One side of a case: the original, or its trial. A scorer gets this.

    `effects` are the calls by which it changed the world or would have. `seconds` leaves out waits.
    """

    mission: str
    request: str
    status: MissionStatus
    answer: str | None = None
    error: str | None = None
    effects: tuple[RecordedCall, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0
    stop: Stop | None = None


class EffectDifference(Frozen):
    """An effect that only one side has, or that has other arguments, whose names are the `fields`.

    One of the original's is `not_reached` if the trial stopped, and so might still have made it. If it
    `had_failed`, it changed nothing.
    """

    kind: DifferenceKind
    tool: str
    original: JsonObject | None = None
    trial: JsonObject | None = None
    fields: tuple[str, ...] = ()
    had_failed: bool = False


class Score(Frozen):
    """From 0 to 1, or None if the scorer `failed` or does not apply. `note` is a model's reason, or the failure."""

    value: float | None = None
    failed: bool = False
    note: str = ""


class CaseScores(Frozen):
    """What one scorer made of both sides. `by_model` marks scores that are a model's opinion."""

    name: str
    by_model: bool
    original: Score
    trial: Score


class TrialCase(Frozen):
    """An original beside its trial.

    It is `different` if their effects or their statuses differ. Else it is `incomplete` if a side stopped early or
    the trial could not start, as `note` says, and `same` if not. A side is None if it was never run or has been pruned.
    """

    id: str
    finding: CaseFinding
    note: str = ""
    effects: tuple[EffectDifference, ...] = ()
    original: MissionRun | None = None
    trial: MissionRun | None = None
    scores: tuple[CaseScores, ...] = ()


class ToolDifferences(Frozen):
    """How many of one tool's effects differ, over all cases."""

    tool: str
    added: int = 0
    dropped: int = 0
    changed: int = 0
    not_reached: int = 0


class ScoreSummary(Measure):
    """One scorer's means. `unscored` counts the cases for which it failed."""

    name: str
    by_model: bool
    unscored: int = 0


class TrialReport(Frozen):
    """What a trial has found so far. `cases` are one page of them: the different first, then the incomplete.

    From `newly_failed` on, the figures cover only the cases whose trial ran to its end. `cost` leaves out those with
    a call that has no price. A trial's `seconds` lack the time that tools take. `notes` say what the figures cannot
    tell.
    """

    trial: TrialProgress
    same: Rate
    different: Rate
    incomplete: Rate
    tools: tuple[ToolDifferences, ...]
    newly_failed: Rate
    newly_completed: Rate
    changed_answers: Rate
    cost: Measure
    tokens: Measure
    seconds: Measure
    scores: tuple[ScoreSummary, ...]
    too_few: bool
    notes: tuple[str, ...]
    cases: tuple[TrialCase, ...] = ()
