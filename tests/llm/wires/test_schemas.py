"""Structured output on each wire. The servers are scripted, and refuse the schemas that their providers do."""

import json
from datetime import date
from typing import Any, Literal

import pytest
from jsonschema import Draft202012Validator
from mock_provider import Says
from pydantic import BaseModel, Field, TypeAdapter, create_model


class Line(BaseModel):
    item: str = Field(min_length=1, max_length=40)
    count: int = Field(default=1, ge=1)


class Card(BaseModel):
    kind: Literal["card"]


class Cash(BaseModel):
    kind: Literal["cash"]


class Order(BaseModel):
    lines: list[Line] = Field(min_length=2, max_length=9)
    due: date | None = None
    paid_by: Card | Cash = Field(discriminator="kind")


class Counts(BaseModel):
    by_item: dict[str, int]


class Anything(BaseModel):
    value: Any


class Tree(BaseModel):
    children: list["Tree"]


ORDER = {"lines": [{"item": "mug"}, {"item": "kettle", "count": 2}], "due": None, "paid_by": {"kind": "cash"}}
Wide = create_model("Wide", **{f"field_{number}": (int, 0) for number in range(30)})


@pytest.fixture(autouse=True)
def _without_tools(talk):
    talk.begin(tools=None)


def is_told(heard, schema):
    """Whether the model gets the schema at all."""
    return heard.schema is not None or json.dumps(schema, separators=(",", ":")) in "".join(heard.of("system"))


async def test_a_schema_with_bounds_optional_fields_and_a_union_is_enforced_at_the_first_try(provider, talk):
    provider.reply = Says(json.dumps(ORDER))
    talk.use(options={"reasoning_effort": "low"})

    reply = await talk.ask(Order.model_json_schema())

    enforced = Draft202012Validator(provider.heard[0].schema)
    assert (json.loads(reply.text), provider.refused) == (ORDER, [])
    assert enforced.is_valid(ORDER) and not enforced.is_valid(ORDER | {"paid_by": {"kind": "beads"}})


@pytest.mark.parametrize(
    ("type", "right"),
    [
        (Counts, {"by_item": {"mug": 3}}),
        (Anything, {"value": [1, {"a": 2}]}),
        (Tree, {"children": [{"children": []}]}),
        (Wide, {"field_29": 1}),
        (list[Line], [{"item": "mug"}]),
    ],
)
async def test_a_schema_that_a_server_cannot_enforce_rules_out_no_right_reply(provider, talk, api, type, right):
    provider.reply, schema = Says(json.dumps(right)), TypeAdapter(type).json_schema()

    reply = await talk.ask(schema)

    [heard] = provider.heard
    assert json.loads(reply.text) == right and Draft202012Validator(heard.schema or {}).is_valid(right)
    assert is_told(heard, schema)


async def test_a_model_without_structured_output_is_told_the_schema_and_refuses_it_only_once(provider, talk, api):
    provider.lacks, schema = {"schemas"}, Order.model_json_schema()
    talk.use(options={"reasoning_effort": "low"} | ({} if api == "anthropic" else {"verbosity": "low"}))

    for _ in range(2):
        talk.begin(tools=None)
        await talk.ask(schema)

    assert len(provider.refused) == 1 and [heard.schema for heard in provider.heard] == [None, None]
    assert all(is_told(heard, schema) and '"low"' in json.dumps(heard.body) for heard in provider.heard)
