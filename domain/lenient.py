"""A base model and validators that accept small slips in what a person or a model has typed."""

import re
from collections.abc import Mapping
from typing import Annotated, cast

from pydantic import BeforeValidator, ConfigDict, model_validator

from .base import Frozen, Text


def _listed(value: object) -> object:
    if isinstance(value, str | int):
        return [value] if str(value).strip() else []
    return value


def commas(value: object) -> object:
    """`a, b` is a list, but for the commas of `{a,b}`."""
    return (
        [part for part in re.split(r"[,\n](?![^{}]*\})", value) if part.strip()]
        if isinstance(value, str)
        else _listed(value)
    )


def lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else _listed(value)


Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Ids = Annotated[tuple[Text, ...], BeforeValidator(_split)]


class Lenient(Frozen):
    """Something that a person or a model types: `Depends-On` is `depends_on`, and null is absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @classmethod
    def field_for(cls, key: str) -> str | None:
        bare = re.sub(r"[-_\s]", "", key.lower())
        return next((name for name in cls.model_fields if name.replace("_", "") == bare), None)

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, value: object) -> object:
        if not isinstance(value, Mapping):
            return value
        spelled: dict[str, object] = {}
        for key, item in cast(Mapping[object, object], value).items():
            name = cls.field_for(str(key)) or str(key)
            if name in spelled:
                raise ValueError(f"{name} is given twice: keep one")
            spelled[name] = item
        return {name: item for name, item in spelled.items() if item is not None}
