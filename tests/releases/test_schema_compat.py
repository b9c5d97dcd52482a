"""Which changes to a tool's parameters leave the calls of a live Mission valid."""

from datetime import date
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field, create_model

from perdure.domain.releases.schema_compat import incompatibility


def schema(**fields):
    return create_model("call", __config__={"extra": "forbid"}, **fields).model_json_schema()


def model(name="Address", **fields):
    return create_model(name, **fields)


def tagged(*kinds):
    first, *others = (model(kind, kind=Literal[kind]) for kind in kinds)
    for other in others:
        first |= other
    return Annotated[first, Field(discriminator="kind")]


class Tree(BaseModel):
    size: int
    below: list["Tree"] = []


class WiderTree(BaseModel):
    size: float
    below: list["WiderTree"] = []


def served(properties, **more):
    return {"type": "object", "properties": properties, **more}


TEXT, NUMBER = {"type": "string"}, {"type": "number"}

COMPATIBLE = {
    "an added optional argument": (schema(a=int), schema(a=int, b=(str, ""))),
    "one added to an open schema": (served({"a": TEXT}), served({"a": TEXT, "b": NUMBER})),
    "one added to a tool that had none": ({"type": "object"}, served({"b": NUMBER})),
    "an added optional field": (schema(a=model(x=int)), schema(a=model(x=int, y=(int, 1)))),
    "a wider type": (schema(a=int, b=list[str]), schema(a=float | None, b=list[str | int])),
    "a wider enum": (schema(a=Literal["x"], b=Literal[1, 2]), schema(a=Literal["x", "y"], b=int)),
    "a wider bound": (schema(a=(int, Field(gt=0, le=5))), schema(a=(int, Field(ge=0)))),
    "a tuple that became a list": (schema(a=tuple[int, int]), schema(a=list[int])),
    "another member of a tagged union": (schema(a=tagged("x", "y")), schema(a=tagged("x", "y", "z"))),
    "no longer required": (schema(a=int), schema(a=(int, 3))),
    "another default": (schema(a=(int, 1)), schema(a=(int, 2))),
    "a description": (schema(a=int), schema(a=(int, Field(description="Cents", title="A")))),
    "a renamed type": (schema(a=model("Old", x=int)), schema(a=model("New", x=int))),
    "a wider recursive type": (schema(a=Tree), schema(a=WiderTree)),
    "a rule that stayed": (served({"a": {"not": TEXT}}), served({"a": {"not": TEXT | {"title": "A"}}, "b": TEXT})),
}

INCOMPATIBLE = [
    (schema(a=int, b=(int, 1)), schema(a=int), "'b' was removed"),
    (served({"a": TEXT}), {"type": "object"}, "'a' was removed"),
    (schema(title=int), schema(), "'title' was removed"),
    (schema(a=int), schema(a=int, b=int), "'b' is now required"),
    (schema(a=(int, 1)), schema(a=int), "'a' is now required"),
    (schema(a=float), schema(a=int), "'a' no longer takes the type number"),
    (schema(a=int | None), schema(a=int), "'a' no longer takes null"),
    (schema(a=Any), schema(a=str), "'a' no longer takes"),
    (schema(a=Literal["x", "y"]), schema(a=Literal["x"]), "'a' no longer takes \"y\""),
    (schema(a=Literal[1]), schema(a=Literal[True]), "'a' no longer takes 1"),
    (schema(a=str), schema(a=Literal["x"] | None), "'a' now takes only certain values"),
    (schema(a=str), schema(a=date), "format of the argument 'a'"),
    (schema(a=(int, Field(ge=0))), schema(a=(int, Field(gt=0))), "exclusiveMinimum of the argument 'a'"),
    (schema(a=list[int]), schema(a=set[int]), "uniqueItems of the argument 'a'"),
    (schema(a=dict[str, Any]), schema(a=model(x=(int, 1))), "'a.x' no longer takes"),
    (schema(a=list[model(x=(int, 1))]), schema(a=list[model(x=(int, 2))]), "default of the argument 'a[].x'"),
    (schema(a=tagged("x", "y", "z")), schema(a=tagged("x", "y")), "'a.kind' no longer takes \"z\""),
    (schema(a=WiderTree), schema(a=Tree), "'a.size' no longer takes"),
    ({"allOf": [served({"a": TEXT}), served({"b": TEXT})]}, served({"a": TEXT, "b": NUMBER}), "argument 'a'"),
    (served({"a": TEXT}), served({"a": {"$ref": "elsewhere.json"}}), "cannot be compared"),
    (served({"a": TEXT}), served({"a": 7}), "cannot be compared"),
]


@pytest.mark.parametrize("change", COMPATIBLE)
def test_a_change_that_refuses_no_old_call_is_compatible(change):
    assert incompatibility(*COMPATIBLE[change]) is None


@pytest.mark.parametrize(("pinned", "current", "reason"), INCOMPATIBLE, ids=[each[2] for each in INCOMPATIBLE])
def test_any_other_change_is_refused_by_the_name_of_its_argument(pinned, current, reason):
    assert reason in (incompatibility(pinned, current) or "")


def test_a_schema_whose_references_double_at_each_level_is_compared():
    def doubling(leaf):
        levels = {f"d{n}": served({key: {"$ref": f"#/$defs/d{n + 1}"} for key in "ab"}) for n in range(30)}
        return served({"a": {"$ref": "#/$defs/d0"}}, **{"$defs": levels | {"d30": leaf}})

    assert incompatibility(doubling({"type": "integer"}), doubling(NUMBER)) is None
    assert "no longer takes the type number" in incompatibility(doubling(NUMBER), doubling({"type": "integer"}))


ATOMS = [None, True, False, 0, 1, 2, 3, 1.5, "", "x", "xy"]
VALUES = [*ATOMS, [], {}, *([a] for a in ATOMS), [1, 1], [1, "x"], [[1]], {"a": 1, "b": "x"}, {"a": {"a": None}}]
VALUES += [{name: atom} for name in "abc" for atom in ATOMS]
KINDS = st.sampled_from(["null", "boolean", "integer", "number", "string", "array", "object"])
BOUNDS = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minLength", "maxItems", "minProperties"]
SIMPLE = st.one_of(
    st.builds(lambda kind: {"type": kind}, KINDS | st.lists(KINDS, min_size=1, max_size=3, unique=True)),
    st.builds(lambda values: {"enum": values}, st.lists(st.sampled_from(ATOMS), min_size=1, max_size=3)),
    st.dictionaries(st.sampled_from(BOUNDS), st.integers(0, 2), max_size=2),
    st.sampled_from([{"required": ["a"]}, {"uniqueItems": True}, {"$ref": "#/$defs/nest"}]),
)


def compound(inner):
    several, named = st.lists(inner, min_size=1, max_size=2), st.dictionaries(st.sampled_from("ab"), inner)
    return st.one_of(
        st.dictionaries(st.sampled_from(["anyOf", "allOf", "oneOf", "prefixItems"]), several, min_size=1, max_size=1),
        st.dictionaries(st.sampled_from(["items", "not", "contains"]), inner, min_size=1, max_size=1),
        st.fixed_dictionaries({"properties": named, "additionalProperties": st.booleans() | inner}),
        st.builds(lambda one, other: one | other, inner, inner),
    )


@settings(max_examples=50)
@given(st.lists(st.recursive(SIMPLE, compound, max_leaves=4), min_size=2, max_size=2))
def test_what_is_called_compatible_refuses_no_call_that_was_valid(pair):
    one, other = pair
    nest = {"type": ["array", "integer"], "items": {"$ref": "#/$defs/nest"}}
    variants = [one, other, one | other, other | one, {"anyOf": pair}, {"allOf": pair}]
    tools = [served({"x": each}, **{"$defs": {"nest": nest}}) for each in variants]
    checks = [Draft202012Validator(tool).is_valid for tool in tools]
    valid = [{n for n, value in enumerate(VALUES) if check({"x": value})} for check in checks]
    for pinned, took in zip(tools, valid, strict=True):
        for current, takes in zip(tools, valid, strict=True):
            if incompatibility(pinned, current) is None:
                assert took <= takes, (pinned, current)
