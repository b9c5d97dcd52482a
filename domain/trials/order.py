"""What a caller asks of a trial: which Missions, on which candidate, and within which budget."""

from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from ..base import Frozen, Id, Text, check_id, fingerprint
from ..missions.feedback import FeedbackFilter
from ..missions.request import MAX_NAME
from .budget import MOST_AT_ONCE
from .scoring import MOST_SCORERS, Rubric
from .view import Candidate, TrialBudget

MOST_CASES = 10_000
USUAL_SAMPLE = 100
USUAL_CONCURRENCY = 4

_NOT_FILTERS = {"ids", "dataset", "sample", "seed"}


class TrialSelection(Frozen):
    """Which past Missions to take."""

    model_config = ConfigDict(extra="forbid")

    ids: tuple[Id, ...] = Field(default=(), max_length=MOST_CASES, description="These Missions, in place of a filter.")
    dataset: Id | None = Field(default=None, description="This dataset's cases, or those of them that `ids` names.")
    of_app: Id | None = Field(default=None, description="Only this App's Missions. By default the candidate's.")
    status: Literal["completed", "failed", "cancelled"] | None = Field(
        default=None, description="By default, those that completed or failed."
    )
    user: Text | None = Field(default=None, max_length=MAX_NAME, description="Only this user's.")
    feedback: FeedbackFilter | None = Field(default=None, description="Only those with this feedback.")
    since: datetime | None = Field(default=None, description="Only those that began at this time or later.")
    before: datetime | None = Field(default=None, description="Only those that began before this time.")
    sample: int | None = Field(
        default=None, ge=1, le=MOST_CASES, description=f"How many to draw at random. Of a filter's, {USUAL_SAMPLE}."
    )
    seed: int = Field(default=0, ge=0, lt=2**63, description="The same seed draws the same sample.")

    @field_validator("since", "before")
    @classmethod
    def _in_a_zone(cls, time: datetime | None) -> datetime | None:
        if time and not 1 < time.year < 9999:
            raise ValueError("give a year between 2 and 9998")
        return time.replace(tzinfo=UTC) if time and not time.tzinfo else time

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.ids or self.dataset) and (filters := self._given.keys() - _NOT_FILTERS):
            source = "a dataset names" if self.dataset else "ids name"
            raise ValueError(f"{source} the Missions, and {min(filters)} is a filter: give one or the other")
        return self

    @property
    def _given(self) -> dict[str, object]:
        return self.model_dump(mode="json", include={*TrialSelection.model_fields}, exclude_defaults=True)

    @property
    def identity(self) -> str:
        """Empty if nothing is given. Times are left out, since "the last week" is another each time it is said."""
        given = {name: value for name, value in self._given.items() if name not in ("since", "before")}
        return fingerprint(given) if given else ""


class TrialOrder(TrialSelection):
    """The options of `start`, `run` and `estimate` in `Client.trials`."""

    id: Id | None = Field(default=None, description="The same trial under the same id is joined, and carries on.")
    release: Id | None = Field(default=None, description="Try this stored release. The start of its hash will do.")
    channel: Id | None = Field(default=None, description="Try the agents' versions on this channel.")
    agents: tuple[str, ...] = Field(default=(), max_length=100, description="Try these versions, as `NAME@VERSION`.")
    model: Text | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_NAME,
        description="Try this profile in place of every model. `run` also takes a model's name at the usual endpoint.",
    )
    rubrics: tuple[Rubric, ...] = Field(default=(), max_length=MOST_SCORERS, description="Beside the App's scorers.")
    live_reads: bool = Field(default=False, description="Let a `read` call that the original did not make really run.")
    stand_ins: bool = Field(default=True, description="Go on past a new effect if its tool has a `stand_in`.")
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False, description="For all its Missions.")
    max_tokens: int | None = Field(
        default=None, ge=1, lt=2**63, description="For all its Missions. With no budget, three times the estimate."
    )
    concurrency: int = Field(default=USUAL_CONCURRENCY, ge=1, le=MOST_AT_ONCE, description="Its Missions at once.")

    @field_validator("agents")
    @classmethod
    def _versions(cls, agents: tuple[str, ...]) -> tuple[str, ...]:
        picked: dict[str, str] = {}
        for name, at, version in (each.partition("@") for each in agents):
            if not at:
                raise ValueError(f"{name!r:.80} names no version: write NAME@VERSION")
            if picked.setdefault(check_id(name, "agent name"), check_id(version, "agent version")) != version:
                raise ValueError(f"{name!r} is given with two versions: keep one")
        return tuple(sorted(set(agents)))

    @model_validator(mode="after")
    def _one_candidate(self) -> Self:
        if self.release and (self.channel or self.agents):
            raise ValueError("a release has its agents' versions already: leave out channel and agents")
        if len({rubric.name for rubric in self.rubrics}) < len(self.rubrics):
            raise ValueError("two rubrics have one name: give each its own")
        return self

    @property
    def budget(self) -> TrialBudget:
        return TrialBudget(max_cost=self.max_cost, max_tokens=self.max_tokens)


class TrialSpec(Frozen):
    """How a trial runs each of its cases. It is stored, and never changes."""

    candidate: Candidate
    profile: str | None = None
    """The profile that has the candidate's `model`."""
    rubrics: tuple[Rubric, ...] = ()
    live_reads: bool = False
    stand_ins: bool = True
