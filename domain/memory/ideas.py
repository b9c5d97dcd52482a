"""Ideas. An idea's review, the claims that it was adopted, and the evidence on it are kept apart."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from ..base import Frozen, Text
from ..lenient import Lenient, lower

IdeaStatus = Literal["draft", "active", "validated", "rejected", "missing"]
OPEN: tuple[IdeaStatus, ...] = ("draft", "active")

MOST_SOURCES, MOST_PROPOSED, MOST_REVIEWED = 50, 20, 50
LONGEST_SOURCE, LONGEST_IDEA = 100_000, 2000


class Source(Frozen):
    """What an idea was drawn from. `value` is the id of a record or a Mission, or the start of a given text."""

    kind: Literal["memory", "mission", "text"]
    value: Text


class Generate(Frozen):
    type: Literal["generate"]
    sources: tuple[Source, ...]
    count: int


class Assess(Frozen):
    type: Literal["assess"]
    ideas: tuple[str, ...]


Job = Annotated[Generate | Assess, Field(discriminator="type")]
"""What a Mission does in place of a plan."""


class Suggestion(Lenient):
    text: Text = Field(min_length=1)
    rationale: Text = ""
    sources: tuple[int, ...] = Field(default=(), json_schema_extra={"maxItems": MOST_SOURCES})


class Suggestions(Lenient):
    ideas: tuple[Annotated[Suggestion, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)], ...] = (
        Field(json_schema_extra={"maxItems": MOST_PROPOSED})
    )


class Assessment(Lenient):
    verdict: Annotated[Literal["validated", "rejected"], BeforeValidator(lower)]
    reason: Text = ""


class Claim(Frozen):
    """Somebody's word that an idea was put to use."""

    by: str | None
    mission: str | None
    note: str
    time: datetime


class Idea(Frozen):
    """A hypothesis about what would work better. What follows `created_at` is worked out on reading."""

    id: str
    text: str = ""
    rationale: str = ""
    sources: tuple[Source, ...] = ()
    user: str | None = Field(default=None, description="The one user from whose records or Missions it was drawn.")
    mission: str | None = Field(default=None, description="The Mission that proposed it.")
    created_at: datetime | None = None
    status: IdeaStatus = Field(description="Its review. `missing` is an id that records cite, and that no idea has.")
    reason: str = Field(default="", description="Why it was validated or rejected.")
    claims: tuple[Claim, ...] = ()
    evidence: tuple[str, ...] = Field(default=(), description="The records that cite it, but for archived ones.")
    claimed: bool = False
    evidenced: bool = False
    adopted: bool = Field(default=False, description="Both claimed and evidenced, whatever its review.")
    dangling: tuple[str, ...] = Field(default=(), description="Ids in its sources and claims that are gone.")

    @model_validator(mode="before")
    @classmethod
    def _derive(cls, given: dict[str, object]) -> dict[str, object]:
        claimed, evidenced = bool(given.get("claims")), bool(given.get("evidence"))
        return given | {"claimed": claimed, "evidenced": evidenced, "adopted": claimed and evidenced}


class IdeaCounts(Frozen):
    """How many ideas there are of each kind. `dangling` are all the ids that lead nowhere."""

    total: int
    draft: int
    active: int
    validated: int
    rejected: int
    claimed: int
    evidenced: int
    adopted: int
    dangling: tuple[str, ...]


def counted(ideas: Sequence[Idea]) -> IdeaCounts:
    def count(holds: Callable[[Idea], bool]) -> int:
        return sum(holds(each) for each in ideas if each.status != "missing")

    gone = (id for each in ideas for id in ([each.id] if each.status == "missing" else each.dangling))
    return IdeaCounts(
        total=count(lambda each: True),
        draft=count(lambda each: each.status == "draft"),
        active=count(lambda each: each.status == "active"),
        validated=count(lambda each: each.status == "validated"),
        rejected=count(lambda each: each.status == "rejected"),
        claimed=count(lambda each: each.claimed),
        evidenced=count(lambda each: each.evidenced),
        adopted=count(lambda each: each.adopted),
        dangling=tuple(sorted({*gone})),
    )
