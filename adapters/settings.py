"""Settings, from arguments, the environment or a `.env` file, in that order."""

import os
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import AliasChoices, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from ..authoring.models import AnyCase, Decoded, Key, Listed, ModelProfile, Options, Parser, Url
from ..domain.base import faults_of
from ..domain.errors import SettingsError
from ..domain.secrets import SHORTEST

_ENV_FILE = ".env"
_ENCODING = "utf-8-sig"
_CREDENTIALS = ("OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "TEMPORAL_API_KEY", "HF_TOKEN")


def _named(*names: str) -> AliasChoices:
    return AliasChoices(*names)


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

    llm_api_base: Url | None = Field(
        default=None,
        validation_alias=_named("llm_api_base", "openai_base_url"),
        description="Any OpenAI-compatible endpoint. Else `OPENAI_BASE_URL`, else OpenAI's own if a key is set.",
    )
    llm_api_key: Key | None = Field(
        default=None,
        validation_alias=_named("llm_api_key", "openai_api_key"),
        description="Else `OPENAI_API_KEY`. A local server needs none.",
    )
    llm_model: str | None = Field(
        default=None, description="The model's name at that endpoint. `local` and `local:PATH` need no endpoint."
    )
    llm_context_window: int | None = Field(
        default=None,
        ge=1024,
        description="The model's window in tokens. A smaller one that the server reports wins. With neither, 32,768.",
    )
    llm_max_output_tokens: int | None = Field(
        default=None, ge=1, description="The longest reply. Else a quarter of the window, and at most 16,384."
    )
    llm_tool_call_parser: Parser | None = Field(
        default=None, description="`hermes` or `qwen3_coder`, for tool calls that arrive as text."
    )
    llm_timeout: float = Field(default=300, gt=0, description="Seconds that the model may stay silent.")
    llm_max_concurrency: int | None = Field(default=None, ge=1, description="Calls that one worker makes at once.")
    llm_options: Options = Field(
        default={}, description='Further fields of every request, as JSON: `{"temperature": 0}`.'
    )
    llm_input_price: float | None = Field(default=None, ge=0, description="Price of a million input tokens.")
    llm_cached_input_price: float | None = Field(
        default=None, ge=0, description="The same, for those that the provider reports as cached."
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
    perdure_blob_url: str | None = Field(
        default=None, description="`s3://bucket/prefix`, with the usual `AWS_*`, or a folder. Else one in the home."
    )
    perdure_home: Path = Field(
        default_factory=lambda: user_data_path("perdure", appauthor=False),
        description="The embedded stack's data and Missions' own folders. Else the user's data folder.",
    )
    perdure_secrets: Annotated[tuple[str, ...], Listed] = Field(
        default=(), description="The names of further variables whose values are redacted, such as `STRIPE_KEY`."
    )
    perdure_encryption_key: SecretStr | None = Field(
        default=None, description="Encrypts Temporal payloads. After a comma, older keys that only decrypt."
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
        default=None, description="`serve`: the address at which callers reach it. Else the one that they asked for."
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
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = (fault.partition(":") for fault in faults_of(error))
            raise SettingsError(
                "; ".join(f"{name.upper().replace('.', '__')}:{why}" for name, _, why in faults)
            ) from None
        except UnicodeDecodeError:
            raise SettingsError(f"{_ENV_FILE} is not UTF-8: save it again with that encoding") from None

    @field_validator("perdure_home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return Path(os.path.expanduser(home)).absolute()  # noqa: PTH111 (it does not raise)

    def variables(self, prefix: str) -> dict[str, str]:
        """The variables that another library reads for itself, with those in `.env`, which it would miss."""
        found = {**dotenv_values(_ENV_FILE, encoding=_ENCODING), **os.environ}
        return {name.upper(): value for name, value in found.items() if value and name.upper().startswith(prefix)}

    def secrets(self) -> dict[str, str]:
        """The name of each configured secret, by its value."""
        variables = self.variables("")
        own = [(name, variables.get(name)) for name in _CREDENTIALS]
        own.append(("LLM_API_KEY", self.llm_api_key.get_secret_value() if self.llm_api_key else None))
        for key in self.perdure_encryption_key.get_secret_value().split(",") if self.perdure_encryption_key else ():
            own.append(("PERDURE_ENCRYPTION_KEY", key.strip()))
        with suppress(ValueError):
            url = self.perdure_database_url.get_secret_value() if self.perdure_database_url else ""
            own.append(("PERDURE_DATABASE_URL", unquote(urlsplit(url).password or "")))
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
