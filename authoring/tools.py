"""`Tool` and the `tool` decorator, which make a tool of an annotated function with a declared effect."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, cast, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    RootModel,
    Secret,
    SecretBytes,
    SecretStr,
    create_model,
)
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from ..domain.agents.specs import MAX_TOOL_NAME, TOOL_NAME, Effect, ToolSpec
from ..domain.base import JsonObject, storable_json, to_json
from ..domain.effects.keys import EffectScope
from ..domain.errors import InvalidInput
from ..domain.llm.replies import as_object
from ..domain.typed_json import as_input, excluded_from_dump, members_of, read_typed
from .callables import annotation_of, bound_keywords, check_takes, description_of, is_context, name_of, parameters_of
from .callables import wanted_by as wanted_by
from .context import ToolContext
from .langchain_tools import LangChainTool, from_langchain
from .schema_arguments import SchemaArguments

P = ParamSpec("P")
R = TypeVar("R", covariant=True)

_EFFECTS = "'read' (changes nothing), 'idempotent' (safe to repeat) or 'once' (must not be repeated)"
_CONTAINERS: list[tuple[type, type]] = [(Mapping, dict), (Collection, list)]


class _SchemaWithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Tool(Generic[P, R]):
    """A function that agents may call. Make one with `@tool`; calling it calls the plain function."""

    function: Callable[P, R]
    _: KW_ONLY
    name: str
    effect: Effect
    description: str = ""
    """Without one, the function's docstring is used."""
    declared: SchemaArguments | None = None
    """Its arguments, if a JSON Schema describes them and not the function's annotations."""
    approval: bool = False
    trusts_sandbox: bool = False
    """It only runs commands, so `approval` does not apply in a lease whose sandbox contains all that they change."""
    quick: bool = False
    timeout: float = 60.0
    retries: int = 2
    max_concurrency: int | None = None
    replay: bool = True
    writes_files: bool = False
    key: Callable[..., object] | None = None
    key_scope: EffectScope = "app"
    key_window: timedelta | None = None
    reconcile: Callable[..., object] | None = None
    undo: Callable[..., object] | None = None
    stand_in: Callable[..., object] | None = None

    def __post_init__(self) -> None:
        # On the instance, so that a tool can be made of a tool, and `inspect` still reads the class.
        object.__setattr__(self, "__wrapped__", self.function)
        once = self.effect == "once"
        rules = {
            f"its name must be 1 to {MAX_TOOL_NAME} letters, digits or any of _-./:": TOOL_NAME.fullmatch(self.name),
            f"its effect must be {_EFFECTS}": self.effect in get_args(Effect),
            "it must be a plain function or a bound method: reach shared objects through ctx.deps": (
                "self" not in self._parameters
            ),
            "only a 'read' tool can be quick": self.effect == "read" or not self.quick,
            "its timeout must be above 0 seconds": self.timeout > 0,
            "its retries cannot be negative": self.retries >= 0,
            "its max_concurrency must be 1 or more": self.max_concurrency is None or self.max_concurrency > 0,
            "only a 'once' tool takes key or reconcile": once or not (self.key or self.reconcile),
            f"its key_scope must be one of {', '.join(get_args(EffectScope))}": self.key_scope in get_args(EffectScope),
            "its key_window must be a timedelta above zero": self.key_window is None
            or (isinstance(cast(object, self.key_window), timedelta) and self.key_window > timedelta(0)),
            "a key makes it run once and replay=False every time: remove one": self.replay or not self.key,
            "key_scope and key_window need a key": self.key or (self.key_scope == "app" and not self.key_window),
            "a 'read' tool writes no files": self.effect != "read" or not self.writes_files,
            "a 'read' tool has nothing to undo": self.effect != "read" or not self.undo,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InvalidInput(f"tool {self.name!r}: {rule}")
        given = self.declared.always_given if self.declared else self._parameters
        helpers = {"key": self.key, "reconcile": self.reconcile, "undo": self.undo, "stand_in": self.stand_in}
        for role, helper in helpers.items():
            known = {*given, *bound_keywords(self.function), "ctx", *(["result"] if role == "undo" else [])}
            check_takes(f"tool {self.name!r}: its {role} function", helper, known)
        _ = self.spec

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        """The parameters that the model fills in."""
        return {
            name: each for name, each in parameters_of(self.function).items() if not is_context(self.function, each)
        }

    def _annotation(self, parameter: inspect.Parameter) -> Any:
        try:
            return annotation_of(self.function, parameter)
        except (NameError, AttributeError) as error:
            raise InvalidInput(
                f"tool {self.name!r}: {error}. Define the type of its parameter {parameter.name} at module level"
            ) from error

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        # Fields are numbered and aliased, so that a parameter may be called `json`, `schema` or `_x`.
        fields: dict[str, Any] = {}
        for index, (name, parameter) in enumerate(self._parameters.items()):
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise InvalidInput(f"tool {self.name!r}: the model passes arguments by name, so name {parameter}")
            default = ... if parameter.default is parameter.empty else parameter.default
            hint = Annotated[self._annotation(parameter), Field(alias=name)]
            fields[f"p{index}"] = (hint, default)
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def _schema(self) -> JsonObject:
        if self.declared:
            return self.declared.schema
        try:
            schema = self._arguments.model_json_schema(schema_generator=_SchemaWithoutTitles)
        except PydanticUserError as error:
            raise InvalidInput(
                f"tool {self.name!r}: a parameter's type cannot be written as JSON. "
                "Use plain types or pydantic models, and pass other objects through ctx.deps"
            ) from error
        schema.pop("title", None)
        return cast(JsonObject, storable_json(schema))

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(
            name=self.name,
            description=self.description or description_of(self.function),
            parameters=self._schema(),
            effect=self.effect,
            approval=self.approval,
            trusts_sandbox=self.trusts_sandbox,
            quick=self.quick,
            replay=self.replay,
            timeout=self.timeout,
            writes_files=self.writes_files,
        )

    def validate(self, arguments: JsonObject, secret: Callable[[str], str] = str) -> tuple[dict[str, Any], JsonObject]:
        """The arguments as Python values, and as JSON with the defaults filled in and secrets written by `secret`."""
        if self.declared:
            read = self.declared.read(arguments)
            return bound_keywords(self.function) | copy.deepcopy(read), read
        parsed = read_typed(self._arguments, arguments)
        values = {name: getattr(parsed, f"p{index}") for index, name in enumerate(self._parameters)}
        # `key`, `reconcile` and `undo` may ask for a bound value too.
        return bound_keywords(self.function) | values, telling(parsed, as_input(parsed), secret)

    def identifying(self, values: Mapping[str, Any], secret: Callable[[str], str] = str) -> JsonObject:
        """The JSON from which the identity of a call is worked out. Ledgers hold hashes of it: change it rarely."""
        if self.declared:
            return self._unbound(values)
        parsed = self._arguments.model_construct(None, **{name: values[name] for name in self._parameters})
        python, json = (parsed.model_dump(mode=mode, by_alias=True, warnings=False) for mode in ("python", "json"))
        if excluded := excluded_from_dump(parsed):
            # Calls that differ only in these are not the same call. No parameter has this name.
            python["*"], json["*"] = excluded, to_jsonable_python(excluded, bytes_mode="base64")
        return telling(python, json, secret)

    def bind(self, values: Mapping[str, Any], ctx: ToolContext) -> dict[str, Any]:
        if self.declared:
            return self._unbound(values) | dict.fromkeys(self.declared.contexts, ctx)
        return {name: values.get(name, ctx) for name in parameters_of(self.function)}

    def _unbound(self, values: Mapping[str, Any]) -> dict[str, Any]:
        bound = bound_keywords(self.function)
        return {name: value for name, value in values.items() if name not in bound}


AnyTool = Tool[..., Any]


def telling(python: Any, json: Any, secret: Callable[[str], str]) -> Any:
    """JSON that tells calls apart. Pydantic writes every secret as asterisks, and a set in its process's order."""
    if isinstance(python, SecretStr):
        return secret(python.get_secret_value())
    if isinstance(python, SecretBytes):
        return secret(python.get_secret_value().decode())
    if isinstance(python, Secret):
        value = to_jsonable_python(cast(Secret[Any], python).get_secret_value())
        return secret(value if isinstance(value, str) else to_json(value))
    if isinstance(python, RootModel):
        return telling(cast(RootModel[Any], python).root, json, secret)
    dumped = as_object(json)
    if dumped and (fields := members_of(python, dumped)) is not None:
        return {key: telling(fields.get(key), each, secret) for key, each in dumped.items()}
    if not any(isinstance(python, kind) and isinstance(json, form) for kind, form in _CONTAINERS):
        return json
    members, written = cast(Collection[Any], python), cast(Collection[Any], json)
    if len(members) != len(written):
        return written
    if isinstance(json, dict):
        pairs = zip(cast(Mapping[Any, Any], python).values(), cast(dict[str, Any], json).items(), strict=True)
        return {key: telling(member, each, secret) for member, (key, each) in pairs}
    told = [telling(member, each, secret) for member, each in zip(members, written, strict=True)]
    return sorted(told, key=to_json) if isinstance(members, Set) else told


def tool(
    _bare: None = None,
    /,
    *,
    effect: Effect | None = None,
    name: str | None = None,
    description: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    approval: bool = False,
    quick: bool = False,
    timeout: float = 60.0,
    retries: int = 2,
    max_concurrency: int | None = None,
    replay: bool = True,
    writes_files: bool = False,
    key: Callable[..., object] | None = None,
    key_scope: EffectScope = "app",
    key_window: timedelta | None = None,
    reconcile: Callable[..., object] | None = None,
    undo: Callable[..., object] | None = None,
    stand_in: Callable[..., object] | None = None,
) -> Callable[[Callable[P, R] | LangChainTool], Tool[P, R]]:
    """Turn a sync or async function into a tool. Its docstring and annotations are what the model sees.

    It also takes a LangChain tool, whose name, description and schema it keeps.

    `key`, `reconcile`, `undo` and `stand_in` take, by name, any of the tool's arguments, and `ctx`.

    Args:
        effect: Required. `read` changes nothing, `idempotent` is safe to repeat with the same
            `ctx.idempotency_key`, and `once` must not be repeated.
        name: What the model calls it. The function's name by default.
        description: What the model is told of it. The function's docstring by default.
        parameters: A JSON Schema for its arguments, in place of the annotations. The function is then given them
            by name, as JSON data.
        approval: Each call waits for a person to approve it.
        quick: The tool is a `read` that returns in milliseconds, so it may run as a local activity.
        timeout: Seconds that one try may take.
        retries: Further tries of a `read` or `idempotent` call after a time-out or an unexpected exception.
        max_concurrency: Calls that one worker runs at once.
        replay: A `once` call that an abandoned attempt already made gets the recorded outcome.
            Switch it off for a tool that must really run each time.
        writes_files: It changes `ctx.workspace`, so Tasks that have declared no write set take turns at it.
        key: Names the effect of a `once` call, such as `lambda order: order`. The tool runs once for each
            key, unless a person approves another call.
        key_scope: Whose calls share a key: all of the `app`'s in the org, or those of one `user`,
            `conversation` or `mission`.
        key_window: How long a key stays used, such as `timedelta(hours=20)`. For good by default.
        reconcile: Looks up a `once` call whose outcome is unknown. It returns the call's result if it
            happened and `None` if it did not, and raises if it cannot tell.
        undo: Reverses a call when its Mission is cancelled with `undo`. It may also take `result`.
        stand_in: Makes up the result of a call in a trial, if the original did not make that call.
            It must change nothing. Without one, the trial stops at such a call.
    """
    if effect is None or _bare is not None:
        raise InvalidInput(f"a tool must declare its effect: write @tool(effect=...) with {_EFFECTS}")

    def declare(given: Callable[P, R] | LangChainTool) -> Tool[P, R]:
        if isinstance(given, LangChainTool):
            named, described = name or given.name, description or given.description
            if parameters is not None:
                raise InvalidInput(f"tool {named!r}: a LangChain tool has its own schema: remove `parameters`")
            function, declared = from_langchain(given, named)
        else:
            function, named, described = given, name or name_of(given), description or ""
            declared = None if parameters is None else SchemaArguments(named, function, parameters)
        return Tool(
            function,
            name=named,
            description=described,
            declared=declared,
            effect=effect,
            approval=approval,
            quick=quick,
            timeout=timeout,
            retries=retries,
            max_concurrency=max_concurrency,
            replay=replay,
            writes_files=writes_files,
            key=key,
            key_scope=key_scope,
            key_window=key_window,
            reconcile=reconcile,
            undo=undo,
            stand_in=stand_in,
        )

    return declare
