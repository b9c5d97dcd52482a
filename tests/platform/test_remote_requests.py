"""What a caller of the service may ask a worker to do."""

import pytest
from pydantic import BaseModel

from perdure import InvalidInput, Limits
from perdure.domain.platform.access import check_remote_limits, check_remote_schema

DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(15)} | {"d15": {}}


class Line(BaseModel):
    pattern: str
    options: dict[str, str] = {"pattern": "plain"}


class Report(BaseModel):
    lines: list[Line]
    best: Line | None


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"properties": {"enum": {"pattern": "(a+)+$"}}}, "have `pattern`"),
        ({"$ref": "#/$defs/d0", "$defs": DOUBLING}, "over 5,000 parts"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}, "refer to itself"),
        ({"$ref": "#/default", "default": {"pattern": "(a+)+$"}}, "not among its own"),
        ({"enum": [*range(6000)]}, "over 5,000 parts"),
        ({"items": {"$id": "other"}}, "below its top"),
    ],
)
def test_an_ordinary_models_schema_passes_and_one_without_a_bound_on_its_cost_does_not(schema, words):
    check_remote_schema(Report.model_json_schema())
    with pytest.raises(InvalidInput, match=words):
        check_remote_schema(schema)


def test_a_limit_that_the_app_leaves_alone_can_be_raised_within_reason():
    check_remote_limits({"max_turns": 200, "max_concurrency": 500, "max_tokens": None}, Limits())
    with pytest.raises(InvalidInput, match="max_turns to 200"):
        check_remote_limits({"max_turns": 201}, Limits())
