"""What `workflow_tool` makes of a class or a name, and what it refuses."""

from datetime import timedelta

import pytest
from temporalio import workflow
from warehouse import BATCH, Shipping

from perdure import InvalidInput, workflow_tool

ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


@workflow.defn
class Anything:
    @workflow.run
    async def run(self, *things): ...


def sent(tool, arguments):
    return tool.target(tool.validate(arguments)[0]).arguments


def test_a_class_gives_the_name_description_and_parameters_and_gets_every_argument():
    tool = workflow_tool(Shipping, task_queue="q", effect="once")
    assert (tool.name, tool.spec.description, tool.spec.required) == ("Shipping", "Ship a parcel.", ["parcel"])
    parcel = {"order": "A-1", "batch": BATCH}
    assert sent(tool, {"parcel": parcel}) == (parcel, False)


def test_a_schema_describes_the_one_argument():
    tool = workflow_tool("ship", task_queue="q", effect="read", parameters=ORDER)
    assert sent(tool, {"order": "A-1"}) == ({"order": "A-1"},)
    assert sent(workflow_tool("tick", task_queue="q", effect="read", parameters={"type": "object"}), {}) == ()
    with pytest.raises(InvalidInput, match="at most 1 MiB"):
        tool.validate({"order": "x" * 2**20})


@pytest.mark.parametrize(
    ("given", "options", "remedy"),
    [
        (dict, {}, "@workflow.defn"),
        (Shipping.run, {}, "@workflow.defn"),
        ("ship", {}, "a JSON Schema as `parameters`"),
        (Anything, {}, "give `parameters`"),
        (Shipping, {"task_queue": ""}, "task_queue must be text"),
        (Shipping, {"effect": "twice"}, "its effect must be"),
        (Shipping, {"execution_timeout": 60}, "must be a timedelta"),
        (Shipping, {"execution_timeout": timedelta(0)}, "must be a timedelta"),
        (Shipping, {"key": lambda order: order}, "can only be given"),
    ],
)
def test_a_bad_definition_is_refused_with_its_remedy(given, options, remedy):
    with pytest.raises(InvalidInput, match=remedy):
        workflow_tool(given, **{"task_queue": "q", "effect": "once"} | options)
