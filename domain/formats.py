"""Writing and reading stored models so that workers of two Perdure versions can share them."""

from typing import TypeVar

from pydantic import BaseModel, JsonValue, PlainSerializer, ValidationError

from .base import JsonObject, faults_of
from .errors import CannotServe

Model = TypeVar("Model", bound=BaseModel)


def sparse(model: BaseModel) -> JsonObject:
    """Without its defaults, so that an older Perdure meets a new field only where somebody has set it."""
    return model.model_dump(mode="json", exclude_defaults=True)


Sparse = PlainSerializer(sparse)
"""For a stored field whose model refuses unknown names, as those that authors write do."""


def read_whole(kind: type[Model], body: JsonValue, what: str) -> Model:
    """Read what `sparse` wrote. A part that this version passed over could be the one that guards something."""
    try:
        return kind.model_validate(body, extra="forbid")
    except ValidationError as error:
        raise CannotServe(
            f"{what} uses a feature of a newer Perdure ({faults_of(error)[0]}): upgrade this one"
        ) from None
