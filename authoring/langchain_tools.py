"""Making a tool of a LangChain tool, which is known by its attributes so that LangChain is never imported."""

import copy
import inspect
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, Protocol, cast, runtime_checkable

from pydantic import BaseModel

from ..domain.base import JsonObject
from ..domain.errors import InvalidInput, Unvouched
from ..domain.schemas import defaults_of, without_defaults
from .callables import AnyCallable, layers
from .schema_arguments import SchemaArguments


@runtime_checkable
class LangChainTool(Protocol):
    name: str
    description: str

    def get_input_schema(self) -> Any: ...

    def run(self, tool_input: Any, /) -> Any: ...

    async def arun(self, tool_input: Any, /) -> Any: ...


def from_langchain(given: LangChainTool, name: str) -> tuple[AnyCallable, SchemaArguments]:
    tool: Any = copy.copy(given)
    # Else a failure would come back as a result, and the ledger would say that the effect has happened.
    tool.handle_tool_error = tool.handle_validation_error = False
    schema, model = _schema_of(tool, name)

    def as_given(arguments: dict[str, Any]) -> Any:
        # Pydantic validates a default only if it is passed.
        return copy.deepcopy(without_defaults(schema, arguments, defaults_of(schema)) if model else arguments)

    def check(arguments: JsonObject) -> None:
        if model:
            model.model_validate(as_given(arguments))

    # Not `invoke`, which takes arguments that have `"type": "tool_call"` for a call that holds other ones.
    def run(**arguments: Any) -> Any:
        with _reported():
            return tool.run(as_given(arguments))

    async def run_async(**arguments: Any) -> Any:
        with _reported():
            return await tool.arun(as_given(arguments))

    body, is_async = _body_of(tool)
    function: Any = run_async if is_async else run
    # Where the body is defined tells one App from another that has the same tools.
    function.__signature__, function.__wrapped__ = inspect.signature(function), layers(body)[-1]
    return function, SchemaArguments(name, function, schema, check)


def _schema_of(tool: Any, name: str) -> tuple[JsonObject, type[BaseModel] | None]:
    """With the pydantic model that LangChain checks arguments by, if there is one."""
    if tool.args_schema is None and hasattr(tool, "func"):
        return {"type": "object", "properties": tool.args, "required": [*tool.args]}, None
    if isinstance(tool.args_schema, dict):
        return cast(JsonObject, tool.args_schema), None
    model = tool.get_input_schema()
    if not issubclass(model, BaseModel):
        raise InvalidInput(f"tool {name!r}: its args_schema is a pydantic 1 model: use pydantic 2, or a JSON Schema")
    shown = tool.tool_call_schema
    if injected := [field for field in model.model_fields if field not in shown.model_fields]:
        raise InvalidInput(
            f"tool {name!r}: LangChain injects its {', '.join(injected)}, which Perdure cannot: "
            "write a function that takes `ctx`, and call the LangChain tool from that"
        )
    schema = model.model_json_schema()
    return {key: value for key, value in schema.items() if key not in ("title", "description")}, model


def _body_of(tool: Any) -> tuple[AnyCallable, bool]:
    """The author's function, and whether it is async."""
    if hasattr(tool, "coroutine"):
        return tool.coroutine or tool.func, bool(tool.coroutine)
    is_async = not tool._arun.__module__.startswith("langchain_core.")
    return tool._arun if is_async else tool._run, is_async


@contextmanager
def _reported() -> Generator[None]:
    """A `ToolException` is a message for the model, but no promise that nothing has changed."""
    try:
        yield
    except Exception as error:
        if any(kind.__name__ == "ToolException" for kind in type(error).__mro__):
            raise Unvouched(str(error)) from error
        raise
