"""Tools that are made from a JSON Schema, or from a LangChain tool. The model is scripted."""

import asyncio
from decimal import Decimal
from functools import partial
from typing import Annotated

import pytest
from harness import until
from pydantic import BaseModel, ValidationError, field_validator
from scenes import Gate, asked, echo, ended, refund, running

from perdure import App, InvalidInput, ToolContext, tool
from perdure.domain.errors import Unvouched

SCHEMA = {
    "type": "object",
    "properties": {"order": {"type": "string"}, "cents": {"type": "integer", "maximum": 1000, "default": 100}},
    "required": ["order"],
}
OPEN = SCHEMA | {"additionalProperties": True}


def declared(function, schema=SCHEMA, **options):
    return tool(effect="once", name="refund", description="Refund an order.", parameters=schema, **options)(function)


def run(made, **arguments):
    result = made.function(**made.bind(made.validate(arguments)[0], "the context"))
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


def test_the_model_sees_the_schema_and_the_function_gets_checked_arguments_with_their_defaults():
    def send(tenant, ctx: ToolContext, **arguments):
        return tenant, ctx, arguments

    made = declared(partial(send, tenant="acme"), OPEN)

    assert (made.spec.description, made.spec.parameters) == ("Refund an order.", OPEN)
    assert run(made, order="A-1", note="late") == (
        "acme",
        "the context",
        {"order": "A-1", "cents": 100, "note": "late"},
    )
    assert repr(made.identifying(made.validate({"order": "A-1", "cents": 5.0})[0])) == "{'cents': 5, 'order': 'A-1'}"
    for name in ("tenant", "ctx"):
        with pytest.raises(InvalidInput, match=f"no parameter '{name}'"):
            made.validate({"order": "A-1", name: "other"})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({}, "'order' is a required"), ({"order": "A", "cents": 1001}, "maximum"), ({"order": "A", "cent": 5}, "'cent'")],
)
def test_arguments_that_do_not_fit_are_refused(arguments, words):
    with pytest.raises(InvalidInput, match=words):
        declared(lambda **_: None).validate(arguments)


@pytest.mark.parametrize(
    ("function", "schema", "options", "words"),
    [
        (lambda: None, {"type": "array"}, {}, '"type": "object"'),
        (lambda: None, {"properties": 7}, {}, "not a valid JSON Schema"),
        (lambda order: None, SCHEMA, {}, "cannot be given cents"),
        (partial(lambda order, cents: None, cents=5), SCHEMA, {}, "cannot be given cents"),
        (lambda order, cents, payee: None, SCHEMA, {}, "its function takes payee"),
        (lambda **_: None, SCHEMA | {"required": []}, {"key": lambda order: order}, "its key function takes order"),
    ],
)
def test_a_tool_that_could_not_be_called_is_refused_when_it_is_defined(function, schema, options, words):
    with pytest.raises(InvalidInput, match=words):
        declared(function, schema, **options)


class Refund(BaseModel):
    order: str
    cents: int = 100

    @field_validator("cents")
    @classmethod
    def _at_most_ten_dollars(cls, cents):
        assert cents <= 1000, "the maximum is 1000"
        return cents


def from_langchain(function, **options):
    from langchain_core.tools import StructuredTool

    made = StructuredTool.from_function(function, name="refund", description="Refund an order.", args_schema=Refund)
    return tool(effect="once", **options)(made)


def test_each_kind_of_langchain_tool_keeps_its_name_description_and_types():
    from langchain_core import tools

    @tools.tool
    async def pay(amount: Decimal, note: str = None) -> list:  # noqa: RUF013
        """Pay an amount."""
        return [amount, note]

    class Lookup(tools.BaseTool):
        name: str = "lookup"
        description: str = "Look it up."

        def _run(self, type: str):
            return type

    by_schema = tools.StructuredTool(name="refund", description="Refund.", args_schema=SCHEMA, func=lambda **all: all)
    single = tools.Tool("shout", str.upper, "Shout it.")
    pay, lookup, by_schema, single = map(tool(effect="read"), [pay, Lookup(), by_schema, single])

    assert (pay.name, pay.spec.description, pay.spec.required) == ("pay", "Pay an amount.", ["amount"])
    assert run(pay, amount="1.10") == [Decimal("1.10"), None]
    assert run(lookup, type="tool_call") == "tool_call"
    assert (run(by_schema, order="A"), run(single, tool_input="hi")) == ({"order": "A", "cents": 100}, "HI")


def test_a_langchain_tool_never_passes_a_failure_off_as_a_result():
    from langchain_core import tools

    @tools.tool(args_schema=Refund)
    def refund(order, cents):
        """Refund an order."""
        raise tools.ToolException("the bank is closed")

    @tools.tool
    def mine(user: Annotated[str, tools.InjectedToolArg]) -> str:
        """List my orders."""

    refund.handle_tool_error = refund.handle_validation_error = True
    with pytest.raises(Unvouched, match="the bank is closed"):
        run(tool(effect="once")(refund), order="A-1")
    with pytest.raises(ValidationError, match="the maximum is 1000"):
        tool(effect="once")(refund).validate({"order": "A-1", "cents": 1001})
    with pytest.raises(InvalidInput, match="LangChain injects its user"):
        tool(effect="read")(mine)
    assert refund.handle_tool_error is True


@pytest.mark.parametrize("make", [declared, from_langchain])
async def test_approval_edits_keys_undo_and_releases_work_as_for_any_tool(make, model, client):
    runs, undone, gate = [], [], Gate(echo)

    def pay(order, cents):
        runs.append((order, cents))
        return "receipt-1"

    def undo(order, cents, result):
        undone.append((order, cents, result.splitlines()[-1]))

    made = make(pay, approval=True, key=lambda order: order, undo=undo)
    model.on("task", refund("A-1", cents=900), refund("A-1", cents=500), gate)
    async with running(client, App("shop", tools=[made])) as handle:
        approval = await asked(handle)
        with pytest.raises(InvalidInput, match="maximum"):
            await handle.answer(approval.id, {"order": "A-1", "cents": 5000})
        await handle.answer(approval.id, {"order": "A-1", "cents": 500})
        await until(
            handle, lambda mission: gate.arrivals or any(each.id != approval.id for each in mission.interactions)
        )
        assert gate.arrivals, "the call with the same key was not given the first one's outcome"
        await handle.cancel(undo=True)
        await ended(handle, "cancelled")

    [offered] = [
        each["function"] for each in model.received("task")[0].body["tools"] if each["function"]["name"] == "refund"
    ]
    assert (offered["description"], offered["parameters"]["required"]) == ("Refund an order.", ["order"])
    assert (runs, undone) == ([("A-1", 500)], [("A-1", 500, "receipt-1")])
