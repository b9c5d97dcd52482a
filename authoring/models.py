"""Model profiles: which model, where it is, and what it is used for."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, cast
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from ..domain.base import Frozen, JsonObject
from ..domain.errors import InvalidInput
from ..domain.lenient import lower

DEFAULT_PROFILE = "default"

Operation = Literal[
    "route",
    "plan",
    "select",
    "condition",
    "task",
    "review",
    "evaluate",
    "impact",
    "aggregate",
    "classify",
    "ideate",
    "assess",
    "score",
]
Api = Literal["chat", "responses", "anthropic"]
Provider = Callable[[JsonObject, dict[str, str]], Any]

_AZURE_DOMAINS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com", ".openai.azure.us")
_CALL_PATH = re.compile(r"/(chat/completions|responses|messages)$")
_API_OF_PATH: dict[str, Api] = {"responses": "responses", "messages": "anthropic"}
_CAPS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}
_PROMPT_FIELDS = {"model", "messages", "input", "instructions", "system", "tools", "n"}
_STATEFUL_FIELDS = {"previous_response_id", "conversation", "background"}


def check_profile_name(name: object) -> None:
    # A name is also a part of variables such as LLM_PROFILES__FAST__MODEL.
    if not (isinstance(name, str) and re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name)):
        raise InvalidInput(
            f"{name!r:.80} is not the name of a model profile: use lower-case letters, digits, '_' and '-', "
            "and define the profile in App(models=...) or LLM_PROFILES"
        )


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _url(url: str) -> str:
    if not is_http(url):
        raise ValueError("it is not a URL: write it like http://127.0.0.1:8080/v1")
    if (parts := urlsplit(url)).query or parts.fragment:
        raise ValueError("it has a query or a fragment, and paths are added to its end: leave out all from `?` or `#`")
    return url.strip().rstrip("/")


def is_azure(url: str) -> bool:
    return (urlsplit(url).hostname or "").endswith(_AZURE_DOMAINS)


def _api_base(url: str) -> str:
    """People paste the URL of a call, or of an Azure resource, as often as the base."""
    address, _, query = url.strip().partition("?")
    if query and not re.fullmatch(r"api-version=[\w.-]+", query):
        raise ValueError("it has a query other than Azure's api-version: leave out all from `?`")
    parts = urlsplit(_url(address))
    path = _CALL_PATH.sub("", parts.path)
    if is_azure(address) and path in ("", "/openai"):
        path, query = "/openai/v1", ""
    elif is_azure(address) and path.startswith("/openai/deployments/") and not query:
        raise ValueError("an Azure deployment's URL needs its ?api-version=: add that, or end the URL in /openai/v1")
    elif parts.hostname in ("api.openai.com", "api.anthropic.com") and not path:
        path = "/v1"
    return parts._replace(path=path, query=query).geturl()


def same_endpoint(one: str, other: str) -> bool:
    """The whole path counts, since a gateway may pass each path on to another provider."""
    try:
        return _api_base(one).removesuffix("/v1") == _api_base(other).removesuffix("/v1")
    except ValueError:
        return one == other


def with_api_of_url(values: object, prefix: str = "") -> object:
    """A base that was pasted with /responses or /messages also tells the API."""
    fields = cast(dict[str, object], values) if isinstance(values, dict) else {}
    found = _CALL_PATH.search(str(fields.get(f"{prefix}api_base")).partition("?")[0].strip().rstrip("/"))
    if found and found[1] in _API_OF_PATH and not fields.get(f"{prefix}api"):
        return {**fields, f"{prefix}api": _API_OF_PATH[found[1]]}
    return cast(object, values)


def _key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a character that no key has: copy it again")
    return SecretStr(text)


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError('it is not JSON: write it like {"name": "value"}') from None


def _extra(options: JsonObject) -> JsonObject:
    if taken := (_PROMPT_FIELDS | _CAPS) & set(options):
        raise ValueError(
            f"Perdure sets {min(taken)!r} itself: leave it out. The setting max_output_tokens caps a reply"
        )
    if stateful := _STATEFUL_FIELDS & set(options):
        raise ValueError(f"Perdure keeps the conversation itself and waits for each reply: leave out {min(stateful)!r}")
    return options


AnyCase = BeforeValidator(lower)
Decoded = BeforeValidator(_decoded)
Listed = BeforeValidator(_listed)
Url = Annotated[str, AfterValidator(_url)]
ApiBase = Annotated[str, AfterValidator(_api_base)]
ProviderKey = Annotated[SecretStr, AfterValidator(_key)]
Parser = Annotated[Literal["hermes", "qwen3_coder"], AnyCase]
Options = Annotated[JsonObject, Decoded, AfterValidator(_extra)]


class ModelProfile(Frozen):
    """A model, under the name that it has in `App(models=...)` or `LLM_PROFILES`.

    What it leaves out comes from the `LLM_*` settings. One that names its own `model` takes only the endpoint,
    the time-out, `early_turn` and `check_guesses` from them, and one that names its own `api_base` never gets
    their key.
    """

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    model: str | None = Field(default=None, description="Its name at the endpoint, or `local` or `local:PATH`.")
    operations: Annotated[tuple[Annotated[Operation, AnyCase], ...], Listed] = Field(
        default=(), description="The [operations](models.md) that it is used for, such as `route` or `task`."
    )
    fallback: Annotated[tuple[str, ...], Listed] = Field(
        default=(), description="The profiles to try, in order, while this one cannot answer."
    )
    max_concurrency: int | None = Field(default=None, ge=1, description="Calls that one worker makes to it at once.")
    early_turn: bool = Field(
        default=True, description="Whether the [first turn starts beside the routing call](models.md#the-first-word)."
    )
    check_guesses: bool = Field(
        default=True,
        description="Whether a `once` call is [refused for a made-up argument](outcomes.md#made-up-arguments).",
    )
    api: Annotated[Api, AnyCase] | None = Field(
        default=None, description="`chat`, `responses` or `anthropic`. Else it follows the endpoint."
    )
    api_base: ApiBase | None = Field(default=None, description="Its [endpoint](providers.md).")
    api_key: ProviderKey | None = Field(default=None, description="That endpoint's key.")
    provider: Provider | None = Field(
        default=None,
        description="`async provider(body, headers)`, in place of an endpoint. It takes a chat completion request, "
        "and returns a completion or text, or yields chunks or text.",
    )
    context_window: int | None = Field(default=None, ge=1024, description="Its window in tokens.")
    max_output_tokens: int | None = Field(default=None, ge=1, description="The longest reply.")
    tool_call_parser: Parser | None = Field(default=None, description="For tool calls that arrive as text.")
    timeout: float = Field(default=300, gt=0, description="Seconds that it may stay silent.")
    options: Options = Field(default={}, description="Further fields of every request, such as `temperature`.")
    input_price: float | None = Field(
        default=None, ge=0, description="Price of a million input tokens. Else its [listed one](providers.md#prices)."
    )
    cached_input_price: float | None = Field(default=None, ge=0, description="The same, for those reported as cached.")
    cache_write_price: float | None = Field(default=None, ge=0, description="The same, for those written to a cache.")
    output_price: float | None = Field(default=None, ge=0, description="Price of a million output tokens.")

    @model_validator(mode="before")
    @classmethod
    def _api_of_url(cls, values: object) -> object:
        return with_api_of_url(values)
