"""`workflow_tool`, which makes a tool of a Temporal workflow of the user's own."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import cached_property
from typing import Any, cast

from pydantic import JsonValue, RootModel

from ..domain.agents.specs import Effect, ToolSpec
from ..domain.base import JsonObject, to_json
from ..domain.effects.keys import EffectScope
from ..domain.errors import InvalidInput
from ..domain.typed_json import as_input
from ..domain.workflow_calls.payloads import ForWorkflow
from .callables import annotation_of
from .context import ToolContext
from .tools import Tool, telling, tool

_CONTEXT = "perdure_context"
_LONGEST_NAME = 255
# Temporal takes 2 MiB, and encryption and escapes add to this.
_MOST_BYTES = 2**20


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkflowTool(Tool[..., Any]):
    target: Callable[[Mapping[str, Any]], ForWorkflow]
    """The workflow to start for a call's arguments."""

    @cached_property
    def spec(self) -> ToolSpec:
        return super().spec.model_copy(update={"is_workflow": True})

    def validate(self, arguments: JsonObject, secret: Callable[[str], str] = str) -> tuple[dict[str, Any], JsonObject]:
        if len(to_json(arguments).encode()) > _MOST_BYTES:
            raise InvalidInput("a workflow's arguments take at most 1 MiB: pass ids, and let it load the rest")
        return super().validate(arguments, secret)


def workflow_tool(
    workflow: type | str,
    *,
    task_queue: str,
    effect: Effect,
    name: str | None = None,
    description: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    execution_timeout: timedelta | None = None,
    approval: bool = False,
    key: Callable[..., object] | None = None,
    key_scope: EffectScope = "app",
    key_window: timedelta | None = None,
    undo: Callable[..., object] | None = None,
    stand_in: Callable[..., object] | None = None,
) -> Tool[..., Any]:
    """Make a tool of a [Temporal workflow](temporal.md#your-workflow-as-a-tool) that your own worker runs.

    `effect`, `approval`, `key`, `key_scope`, `key_window`, `undo` and `stand_in` are as for `tool`.

    Args:
        workflow: Its class, or the name of its type.
        task_queue: The one that your worker polls.
        name: What the model calls it. The workflow's type by default.
        description: What the model is told of it. By default the docstring of the class, or of its `run` method.
        parameters: A JSON Schema for an object, which is then the workflow's one argument. Required with a name.
            Without it, the tool has the parameters of the `run` method.
        execution_timeout: How long the workflow may take. Without limit by default.
    """
    kind, run, said = _read(workflow)
    for what, text in {"workflow's name": kind, "task_queue": task_queue}.items():
        if not (isinstance(cast(object, text), str) and text.strip() and len(text.encode()) <= _LONGEST_NAME):
            raise InvalidInput(f"tool {name or kind!r}: its {what} must be text of 1 to {_LONGEST_NAME} characters")
    if execution_timeout is not None and not (
        isinstance(cast(object, execution_timeout), timedelta) and timedelta(0) < execution_timeout <= timedelta(36_500)
    ):
        raise InvalidInput(f"tool {name or kind!r}: its execution_timeout must be a timedelta, of up to 100 years")
    if parameters is None and run is None:
        raise InvalidInput(f"tool {name or kind!r}: give the workflow's class, or a JSON Schema as `parameters`")
    taken = _parameters_of(run) if run and parameters is None else None
    seconds = execution_timeout.total_seconds() if execution_timeout else None

    def target(values: Mapping[str, Any]) -> ForWorkflow:
        if taken is not None:
            # Temporal converts arguments to their types only if it is given all of them.
            given = [values.get(each.name, each.default) for each in taken]
        else:
            given = [dict(values)] if values or (parameters or {}).get("properties") else []
        return ForWorkflow(workflow=kind, task_queue=task_queue, arguments=_as_json(given), execution_timeout=seconds)

    async def call(*, perdure_context: ToolContext, **values: Any) -> object:
        return await perdure_context.runtime.wait(target(values))

    if taken is not None:
        context = inspect.Parameter(_CONTEXT, inspect.Parameter.KEYWORD_ONLY, annotation=ToolContext)
        cast(Any, call).__signature__ = inspect.Signature([*taken, context])
    plain = tool(
        effect=effect,
        name=name or kind,
        description=description or said,
        parameters=parameters,
        approval=approval,
        key=key,
        key_scope=key_scope,
        key_window=key_window,
        undo=undo,
        stand_in=stand_in,
    )(call)
    return WorkflowTool(**{field.name: getattr(plain, field.name) for field in fields(plain)}, target=target)


def _read(workflow: object) -> tuple[str, Callable[..., Any] | None, str]:
    """Its type's name and, for a class, its `run` method and what it says of itself."""
    if isinstance(workflow, str):
        return workflow, None, ""
    # What `@workflow.defn` leaves on the class. The SDK has no public way to read it.
    defined = getattr(workflow, "__temporal_workflow_definition", None)
    if not (defined and defined.cls is workflow and defined.name):
        raise InvalidInput(
            f"{workflow!r:.80} is no workflow: give a class that has @workflow.defn, or a workflow's name"
        )
    return defined.name, defined.run_fn, inspect.cleandoc(workflow.__doc__ or defined.run_fn.__doc__ or "")


def _parameters_of(run: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those after `self`, with their types resolved, as parameters that are given by name."""
    _, *own = inspect.signature(run).parameters.values()
    if unfit := [each for each in own if each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]:
        raise InvalidInput(f"{run.__qualname__} takes {unfit[0]}, which Temporal does not name: give `parameters`")
    return [each.replace(kind=each.KEYWORD_ONLY, annotation=annotation_of(run, each)) for each in own]


def _as_json(values: list[Any]) -> tuple[JsonValue, ...]:
    """As the workflow's types read it: with validation aliases, and with the values of secrets."""
    whole = RootModel[list[Any]](values)
    return tuple(telling(whole, as_input(whole), str))
