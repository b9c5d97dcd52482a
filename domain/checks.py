"""Run-time checks of the arguments that callers pass to the SDK."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from .base import check_id, faults_of
from .errors import InvalidInput

M = TypeVar("M", bound=BaseModel)


def checked(model: type[M], given: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInput("; ".join(faults_of(error))) from None


def check_count(value: object, what: str, most: int) -> int:
    if type(value) is not int or not 1 <= value <= most:
        raise InvalidInput(f"{what} cannot be {value!r:.40}: give a whole number from 1 to {most:,}")
    return value


def check_ids(ids: Iterable[object], what: str) -> list[str]:
    if isinstance(ids, str):
        raise InvalidInput(f"the {what}s are a list, so write [{ids!r:.60}]")
    return list(dict.fromkeys(check_id(id, what) for id in ids))


def check_flags(**flags: object) -> None:
    for name, flag in flags.items():
        if not isinstance(flag, bool):
            raise InvalidInput(f"{name} is neither True nor False: pass one of those")


def check_choice(value: object, what: str, choices: object) -> None:
    """`choices` is a `Literal`. None stands for no choice, and passes."""
    if value not in (None, *get_args(choices)):
        raise InvalidInput(f"there is no {what} {value!r:.60}: choose from {', '.join(get_args(choices))}")
