import json
import re
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from perdure import tool
from perdure.domain.agents.specs import ToolSpec
from perdure.domain.llm.tool_definitions import definitions, wire_names


class Node(BaseModel):
    kind: Literal["node"]
    children: list["Node"] = []


@tool(effect="read")
def awkward(
    tree: Node,
    point: tuple[int, str],
    anything: Any,
    counts: dict[str, int],
    code: Annotated[str, Field(pattern=r"\d+", max_length=5000)],
    note: str | None = None,
    limit: int | None = 5,
) -> None:
    """Has one of everything."""


def sent(parameters):
    spec = ToolSpec(name="t", description="", parameters=parameters, effect="read")
    return json.loads(definitions([spec]))[0]["function"]["parameters"]


@given(st.sets(st.text("ab._ é", max_size=4) | st.text("ab", min_size=1, max_size=3).map(("x" * 63).__add__)))
def test_wire_names_are_valid_distinct_and_do_not_depend_on_other_tools(names):
    wired = wire_names(names)
    assert len(set(wired.values())) == len(names)
    for name, wire in wired.items():
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", wire)
        assert wire_names([name]) == {name: wire}
        assert (wire == name) == bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name))


def test_a_tool_that_is_called_by_anothers_wire_name_keeps_it():
    taken = wire_names(["serverA.search"])["serverA.search"]
    wired = wire_names(["serverA.search", "serverB.search", taken])
    assert taken.startswith("serverA_search_")
    assert wired[taken] == taken
    assert len(set(wired.values())) == 3


def test_no_tools_are_no_list_and_no_parameters_are_an_empty_object():
    assert definitions([]) is None
    assert sent({}) == sent({"type": "object", "properties": [], "required": {}})
    assert sent({}) == {"type": "object", "properties": {}}


def test_a_schema_loses_what_servers_refuse_and_still_admits_the_same_arguments():
    schema = sent(awkward.spec.parameters)
    assert not re.search(r'"(\$ref|\$defs|prefixItems|pattern|const|maxLength|strict)"', json.dumps(schema))
    assert schema["required"] == ["tree", "point", "anything", "counts", "code"]
    assert schema["properties"]["note"] == {"type": "string"}
    assert r"\d+" in schema["properties"]["code"]["description"]
    tree = {"kind": "node", "children": [{"kind": "node"}]}
    good = {"tree": tree, "point": [1, "a"], "anything": [1], "counts": {"a": 1}, "code": "1", "limit": None}
    fits = Draft202012Validator(schema).is_valid
    assert fits(good)
    assert not any(fits(good | bad) for bad in [{"tree": {"kind": "leaf"}}, {"counts": {"a": "b"}}, {"other": 1}])


@pytest.mark.parametrize("word", ["anyOf", "oneOf"])
def test_a_choice_at_the_top_becomes_one_object(word):
    number, text = {"type": "integer"}, {"type": "string"}
    choices = [{"properties": {"id": number}, "required": ["id"]}, {"properties": {"id": text, "name": text}}]
    assert sent({"properties": {"org": text}, "required": ["org"], word: choices}) == {
        "type": "object",
        "properties": {"org": text, "id": {"anyOf": [number, text]}, "name": text},
        "required": ["org"],
    }


def test_references_that_multiply_loop_or_dangle_give_a_small_schema():
    levels = {f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abc"}} for n in range(40)}
    loop = {"loop": {"anyOf": [{"$ref": "#/$defs/loop"}, {"allOf": [{"$ref": "#"}]}]}}
    properties = {"a": {"$ref": "#/$defs/loop"}, "b": {"$ref": "#/$defs/d0"}, "c": {"$ref": "other.json"}, "d": True}
    text = json.dumps(sent({"$defs": levels | loop, "properties": properties}))
    assert "$ref" not in text
    assert len(text) < 100_000
