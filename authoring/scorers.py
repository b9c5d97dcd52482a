"""What an App may list as its scorers."""

import inspect
from collections.abc import Callable

from ..domain.base import check_id
from ..domain.errors import InvalidInput
from ..domain.trials.scoring import Rubric
from ..domain.trials.view import MissionRun
from .callables import layers

Scorer = Rubric | Callable[[MissionRun], object]


def name_of_scorer(scorer: Scorer) -> str:
    """Raises unless it is a scorer."""
    if isinstance(scorer, Rubric):
        return scorer.name
    try:
        inspect.signature(scorer).bind(None)
    except (TypeError, ValueError):
        raise InvalidInput(
            f"{scorer!r:.80} is not a scorer: give a Rubric, or a function that takes one MissionRun"
        ) from None
    function = layers(scorer)[-1]
    name = getattr(function, "__name__", type(function).__name__)
    if name == "<lambda>":
        raise InvalidInput("a scorer's name heads its scores, and a lambda has none: define it with `def`")
    return check_id(name, "scorer name")
