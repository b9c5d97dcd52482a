"""Settings, from arguments, the environment or a `.env` file, in that order."""

import os
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from ...authoring.models import (
    AnyCase,
    Api,
    ApiBase,
    Decoded,
    Listed,
    ModelProfile,
    Options,
    Parser,
    ProviderKey,
    Url,
    same_endpoint,
    with_api_of_url,
)
from ...domain.base import faults_of
from ...domain.errors import SettingsError
from ...domain.secrets import SHORTEST
from ..command_records import was_made_by_command
from .database_url import passwords_in
from .timezones import check_timezone

_ENV_FILE = ".env"
_ENCODING = "utf-8-sig"
_CREDENTIALS = (
    "LLM_API_KEY",
    "OPENAI_API_KEY",
    "OPENAI_ADMIN_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "TEMPORAL_API_KEY",
    "HF_TOKEN",
)


def _default_home() -> Path:
    return user_data_path("perdure", appauthor=False)


def _env_file() -> str | None:
    """None if a sandboxed command has made the file, which a worker is yet to disable. It cannot name the home."""
    home = Path(os.path.expanduser(os.environ.get("PERDURE_HOME") or _default_home()))  # noqa: PTH111
    return None if was_made_by_command(Path(_ENV_FILE), home) else _ENV_FILE


def _in_env_file() -> dict[str, str | None]:
    return dotenv_values(file, encoding=_ENCODING) if (file := _env_file()) else {}


def sources() -> list[dict[str, str]]:
    """The variables of the environment, and those of `.env`."""
    exported = {name.upper(): value for name, value in os.environ.items()}
    in_file = {name.upper(): value for name, value in _in_env_file().items()}
    return [{name: value for name, value in source.items() if value} for source in (exported, in_file)]


def _drop_stray_keys(layers: list[dict[str, Any]], prefix: str) -> None:
    """Take out each key that was given with an endpoint which an earlier layer replaces."""
    bases = [(layer, str(layer[f"{prefix}api_base"])) for layer in layers if f"{prefix}api_base" in layer]
    for layer, base in bases:
        if not same_endpoint(base, bases[0][1]):
            layer.pop(f"{prefix}api_key", None)


def _profiles_in(layer: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The profiles that are given field by field, and so are merged with those of other layers."""
    profiles: Any = layer.get("llm_profiles")
    entries = cast(dict[str, Any], profiles).items() if isinstance(profiles, dict) else ()
    return {name: fields for name, fields in entries if isinstance(fields, dict)}


class Settings(BaseSettings):
    """Where the model and the three stores are. Each argument stands for the variable of the same name."""

    model_config = SettingsConfigDict(
        env_file=_ENV_FILE,
        env_file_encoding=_ENCODING,
        env_ignore_empty=True,
        env_nested_delimiter="__",
        enable_decoding=False,
        extra="ignore",
        frozen=True,
    )

    llm_api: Annotated[Api, AnyCase] | None = Field(
        default=None, description="`chat`, `responses` or `anthropic`. Else it follows the endpoint."
    )
    llm_api_base: ApiBase | None = Field(
        default=None,
        description="The model's [endpoint](providers.md). Else OpenAI's or Anthropic's, by the model's name, "
        "or `OPENAI_BASE_URL` or `ANTHROPIC_BASE_URL`.",
    )
    llm_api_key: ProviderKey | None = Field(
        default=None,
        description="That endpoint's key. Else `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, each for its own endpoint "
        "only. A local server needs none.",
    )
    llm_model: str | None = Field(
        default=None, description="The model's name at that endpoint. `local` and `local:PATH` need no endpoint."
    )
    llm_context_window: int | None = Field(
        default=None,
        ge=1024,
        description="The model's window in tokens. A smaller one that the server reports wins. With neither, a hosted "
        "model's [listed one](providers.md#windows-and-replies), or 32,768.",
    )
    llm_max_output_tokens: int | None = Field(
        default=None,
        ge=1,
        description="The longest reply. Else a quarter of the window, and at most 16,384, or 32,768 if hosted.",
    )
    llm_tool_call_parser: Parser | None = Field(
        default=None, description="`hermes` or `qwen3_coder`, for tool calls that arrive as text."
    )
    llm_timeout: float = Field(default=300, gt=0, description="Seconds that the model may stay silent.")
    llm_max_concurrency: int | None = Field(default=None, ge=1, description="Calls that one worker makes at once.")
    llm_early_turn: bool = Field(
        default=True, description="Whether the [first turn starts beside the routing call](models.md#the-first-word)."
    )
    llm_check_guesses: bool = Field(
        default=True,
        description="Whether a `once` call is [refused for a made-up argument](outcomes.md#made-up-arguments).",
    )
    llm_options: Options = Field(
        default={}, description='Further fields of every request, as JSON: `{"temperature": 0}`.'
    )
    llm_input_price: float | None = Field(
        default=None,
        ge=0,
        description="Price of a million input tokens. Else a hosted model's [listed one](providers.md#prices).",
    )
    llm_cached_input_price: float | None = Field(
        default=None, ge=0, description="The same, for those that the provider reports as cached."
    )
    llm_cache_write_price: float | None = Field(
        default=None, ge=0, description="The same, for those that the provider writes to its cache."
    )
    llm_output_price: float | None = Field(default=None, ge=0, description="Price of a million output tokens.")
    llm_fallback: Annotated[tuple[str, ...], Listed] = Field(
        default=(), description="The profiles to try, in order, while this model cannot answer."
    )
    llm_profiles: Annotated[dict[str, ModelProfile], Decoded] = Field(
        default={}, description="Further models, each field as `LLM_PROFILES__NAME__FIELD`. See `ModelProfile`."
    )
    temporal_address: str | None = Field(
        default=None, description="The Temporal service. The SDK's other `TEMPORAL_*` variables apply. Else embedded."
    )
    perdure_database_url: SecretStr | None = Field(default=None, description="Postgres. Else embedded.")
    perdure_database_connections: int = Field(
        default=20, ge=2, description="The most that one process's pool opens. Further work queues for one."
    )
    perdure_blob_url: str | None = Field(
        default=None, description="`s3://bucket/prefix`, with the usual `AWS_*`, or a folder. Else one in the home."
    )
    perdure_blob_endpoint_url: str | None = Field(
        default=None, description="The S3 server, for the blob store alone. Else `AWS_ENDPOINT_URL`, or AWS."
    )
    perdure_blob_region: str | None = Field(default=None, description="Its region. Else `AWS_REGION`.")
    perdure_blob_access_key_id: str | None = Field(
        default=None, description="A key for the blob store alone. Else boto3's usual credentials."
    )
    perdure_blob_secret_access_key: SecretStr | None = Field(default=None, description="That key's secret.")
    perdure_home: Path = Field(
        default_factory=_default_home,
        description="The embedded stack's data and Missions' own folders. Else the user's data folder.",
    )
    perdure_timezone: Annotated[str, AfterValidator(check_timezone)] | None = Field(
        default=None,
        description="The time zone of the date that models are told, such as `Europe/Oslo`. Else the host's.",
    )
    perdure_secrets: Annotated[tuple[str, ...], Listed] = Field(
        default=(), description="The names of further variables whose values are redacted, such as `STRIPE_KEY`."
    )
    perdure_encryption_key: SecretStr | None = Field(
        default=None,
        description="Encrypts Temporal payloads and stored secrets. After a comma, older keys that only decrypt.",
    )
    perdure_capture: Annotated[Literal["none", "redacted", "span_events", "external_blob"], AnyCase] = Field(
        default="none",
        description="What traces hold of prompts and replies: `none`, `redacted`, `span_events` or `external_blob`.",
    )
    perdure_log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] | None = Field(
        default=None, description="What the command logs. Else `info` for `worker` and `serve`, otherwise `warning`."
    )
    perdure_webhook_allow: Annotated[tuple[IPv4Network | IPv6Network, ...], Listed] = Field(
        default=(), description="The private addresses and networks that webhooks may reach, such as `10.1.0.0/16`."
    )
    perdure_public_url: Url | None = Field(
        default=None,
        description="The address at which callers reach `serve`. Else the one that they asked for. "
        "Workers need it for [callback URLs](events.md#callback-urls).",
    )
    perdure_temporal_ui: Url | None = Field(
        default=None, description="`serve`: the Temporal UI to which the console links. Else the embedded one."
    )
    perdure_max_live_missions: int = Field(default=10_000, ge=1, description="`serve`: an org's live Missions.")
    perdure_max_requests: int = Field(
        default=12_000, ge=1, description="`serve`: an org's requests in a minute, to each copy."
    )
    perdure_max_body_mib: int = Field(default=32, ge=1, description="`serve`: the body of a request.")
    perdure_max_upload_mib: int = Field(default=128, ge=1, le=512, description="`serve`: an uploaded file.")

    def __init__(self, **values: Any) -> None:
        if unknown := [name for name in values if name not in Settings.model_fields and name[0] != "_"]:
            raise SettingsError(f"there is no setting {unknown[0]!r}: choose from {', '.join(Settings.model_fields)}")
        values.setdefault("_env_file", _env_file())
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = (fault.partition(":") for fault in faults_of(error))
            raise SettingsError(
                "; ".join(f"{name.upper().replace('.', '__')}:{why}" for name, _, why in faults)
            ) from None
        except UnicodeDecodeError:
            raise SettingsError(f"{_ENV_FILE} is not UTF-8: save it again with that encoding") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        layers = [dict(source()) for source in (init_settings, env_settings, dotenv_settings, file_secret_settings)]
        _drop_stray_keys(layers, "llm_")
        profiles = [_profiles_in(layer) for layer in layers]
        for name in {name for each in profiles for name in each}:
            _drop_stray_keys([each[name] for each in profiles if name in each], "")
        return tuple(InitSettingsSource(settings_cls, layer) for layer in layers)

    @model_validator(mode="before")
    @classmethod
    def _api_of_url(cls, values: object) -> object:
        return with_api_of_url(values, "llm_")

    @field_validator("perdure_home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return Path(os.path.expanduser(home)).absolute()  # noqa: PTH111 (it does not raise)

    def variables(self, prefix: str) -> dict[str, str]:
        """The variables that another library reads for itself, with those in `.env`, which it would miss."""
        found = {**_in_env_file(), **os.environ}
        return {name.upper(): value for name, value in found.items() if value and name.upper().startswith(prefix)}

    def blob_variables(self) -> dict[str, str]:
        """The `AWS_*` variables as the blob store is to see them. Tools see them as they are."""
        aws, secret = self.variables("AWS_"), self.perdure_blob_secret_access_key
        if bool(secret) != bool(self.perdure_blob_access_key_id):
            raise SettingsError("PERDURE_BLOB_ACCESS_KEY_ID and PERDURE_BLOB_SECRET_ACCESS_KEY go together: set both")
        if secret:
            aws = {name: value for name, value in aws.items() if name not in ("AWS_SESSION_TOKEN", "AWS_PROFILE")}
        own = {
            "AWS_ENDPOINT_URL_S3": self.perdure_blob_endpoint_url,
            "AWS_REGION": self.perdure_blob_region,
            "AWS_ACCESS_KEY_ID": self.perdure_blob_access_key_id,
            "AWS_SECRET_ACCESS_KEY": secret.get_secret_value() if secret else None,
        }
        return aws | {name: value for name, value in own.items() if value}

    def secrets(self) -> dict[str, str]:
        """The name of each configured secret, by its value."""
        variables = self.variables("")
        own: list[tuple[str, str | None]] = [
            (name, source.get(name, "").strip()) for source in sources() for name in _CREDENTIALS
        ]
        own.append(("LLM_API_KEY", self.llm_api_key.get_secret_value() if self.llm_api_key else None))
        for key in self.perdure_encryption_key.get_secret_value().split(",") if self.perdure_encryption_key else ():
            own.append(("PERDURE_ENCRYPTION_KEY", key.strip()))
        if secret := self.perdure_blob_secret_access_key:
            own.append(("PERDURE_BLOB_SECRET_ACCESS_KEY", secret.get_secret_value()))
        url = self.perdure_database_url.get_secret_value() if self.perdure_database_url else ""
        own += [("PERDURE_DATABASE_URL", password) for password in passwords_in(url)]
        found = {value: name for name, value in own if value and is_distinctive(value)}
        for name in self.perdure_secrets:
            if value := variables.get(name.upper(), "").strip():
                found[value] = name.upper()
        return found

    def secrets_warning(self) -> str | None:
        variables = self.variables("")
        unset = [name for name in self.perdure_secrets if len(variables.get(name.upper(), "").strip()) < SHORTEST]
        if not unset:
            return None
        return (
            f"PERDURE_SECRETS names {', '.join(unset)}, with no value of {SHORTEST} characters or more to redact: "
            "correct the name, or set the variable"
        )


def is_distinctive(credential: str) -> bool:
    """Local servers are given keys and passwords such as `ollama` and `postgres`, which are also plain words."""
    return len(credential) >= 12 or (len(credential) >= 8 and not credential.replace("-", "").isalpha())
