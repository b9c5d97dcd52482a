"""Scorers: rubrics, the job that scores a case, and what counts as a score."""

from decimal import Decimal
from typing import Literal

from pydantic import ConfigDict, Field

from ..base import Frozen, Id, JsonObject, Text
from ..errors import InvalidInput
from ..lenient import Lenient

MOST_SCORERS = 20
SCORES = ".scores"
"""Added to a trial Mission's id, this gives the id of the Mission that scores it."""
UNLIMITED: JsonObject = dict.fromkeys(["max_tokens", "max_cost", "max_model_calls", "max_seconds"])
"""That Mission's limits. The App's budget is for answering a request, and the trial's counts in its place."""


class Rubric(Frozen):
    """A scorer that asks a model how well a Mission meets `text`. Its scores are marked as a model's.

    The model sees one side at a time, with its request, effects and answer, and is not told which side that is.
    """

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Id
    text: Text = Field(min_length=1, max_length=20_000)


class Scoring(Frozen):
    """The job of a Mission that scores a case. Each side is a `MissionRun`."""

    type: Literal["score"]
    original: JsonObject
    trial: JsonObject
    rubrics: tuple[Rubric, ...] = ()


class Grade(Lenient):
    """A judge's reply. The reason comes first, so that the grade can follow from it."""

    reason: Text
    grade: int = Field(ge=1, le=5)

    @property
    def score(self) -> float:
        return (self.grade - 1) / 4


def read_score(value: object) -> float | None:
    """What a scorer's function has returned."""
    if value is None:
        return None
    if isinstance(value, int | float | Decimal) and 0 <= float(value) <= 1:
        return float(value)
    raise InvalidInput(f"it returned {value!r:.60}: return a bool, a number from 0 to 1, or None")
