"""The model profiles of a worker: the `LLM_*` settings, then the App's profiles, then `LLM_PROFILES`."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, SecretStr

from ...authoring.agents import profiles_of
from ...authoring.app import App
from ...authoring.models import DEFAULT_PROFILE, ModelProfile, same_endpoint
from ...domain.errors import SettingsError
from .credentials import HOW_TO_CONFIGURE, Credentials, variable_of
from .settings import Settings, is_distinctive

_PLACE = ("api_base", "api_key", "provider")
_SETTINGS = [name for name in ModelProfile.model_fields if f"llm_{name}" in Settings.model_fields]


class Resolved(ModelProfile):
    """A profile with what it inherits filled in."""

    from_settings: frozenset[str] = frozenset()
    """The fields that an `LLM_*` setting gives it, or would if it were set."""
    key_variable: str | None = None
    """The vendor's variable that its key is from, if it is."""
    headers: dict[str, SecretStr] = Field(default={})
    """What the vendor's variables add to each request, such as OpenAI's organization."""


def _given(profile: ModelProfile | None) -> dict[str, Any]:
    fields = {name: getattr(profile, name) for name in profile.model_fields_set} if profile else {}
    return {name: value for name, value in fields.items() if value is not None}


def _over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    # A key goes only to the endpoint that it was given with.
    moved = "provider" in upper or (
        "api_base" in upper and not same_endpoint(upper["api_base"], lower.get("api_base", ""))
    )
    return {name: value for name, value in lower.items() if not (moved and name in _PLACE)} | upper


def of_app(settings: Settings, app: App) -> dict[str, ModelProfile]:
    profiles = resolve(settings, app.models)
    for agent, name in ((each, name) for each in app.agents for name in profiles_of(each)):
        if name not in profiles:
            raise SettingsError(
                f"the agent {agent.name!r} has the model profile {name!r}, which is not defined: choose from "
                f"{', '.join(profiles)}, or set LLM_PROFILES__{name.upper()}__MODEL"
            )
    return profiles


def resolve(settings: Settings, own: Mapping[str, ModelProfile]) -> dict[str, ModelProfile]:
    """Every profile, with what it inherits filled in. Raises unless each of them could be called."""
    base = {name: getattr(settings, f"llm_{name}") for name in _SETTINGS if name not in ("api", *_PLACE)}
    # A shell allows no `-` in a variable's name.
    spelled = {variable_of(name): name for name in own}
    given = {spelled.get(variable_of(name), name.lower()): each for name, each in settings.llm_profiles.items()}
    layers = {
        name: (_given(own.get(name)), _given(given.get(name)))
        for name in dict.fromkeys([DEFAULT_PROFILE, *own, *given])
    }
    endpoints = Credentials(settings, _over(*layers[DEFAULT_PROFILE]))
    profiles: dict[str, ModelProfile] = {}
    for name, (lower, upper) in layers.items():
        inherited = base if name == DEFAULT_PROFILE else {key: base[key] for key in base.keys() - {"fallback"}}
        if any("provider" in layer or layer.get("model") not in (None, settings.llm_model) for layer in (lower, upper)):
            inherited = {
                key: inherited[key] for key in inherited.keys() & {"timeout", "fallback", "early_turn", "check_guesses"}
            }
        fields = inherited | _over(lower, upper)
        if "provider" in fields:
            fields.setdefault("model", name)
        elif not fields.get("model"):
            raise _no_model(name)
        fields |= endpoints.place(name, fields)
        fields["from_settings"] = (fields.keys() - lower.keys() - upper.keys()) & set(_SETTINGS)
        fields["fallback"] = [other.lower() for other in fields.get("fallback", ())]
        profiles[name] = Resolved.model_validate(fields)
    for name, profile in profiles.items():
        _check(name, profile, profiles)
    return profiles


def _no_model(name: str) -> SettingsError:
    if name != DEFAULT_PROFILE:
        return SettingsError(f"the model profile {name!r} has no model: give it one, or set {variable_of(name)}__MODEL")
    return SettingsError(f"no model is configured: LLM_MODEL is not set. {HOW_TO_CONFIGURE}")


def _check(name: str, profile: ModelProfile, profiles: Mapping[str, ModelProfile]) -> None:
    if profile.provider and profile.api not in (None, "chat"):
        raise SettingsError(
            f"the model profile {name!r} has a provider, which takes chat completion requests: leave out its api"
        )
    if unknown := [other for other in profile.fallback if other not in profiles]:
        raise SettingsError(
            f"the model profile {name!r} falls back on {unknown[0]!r}, which is no profile: choose from "
            f"{', '.join(profiles)}, or set LLM_PROFILES__{unknown[0].upper()}__MODEL"
        )
    for other, rival in profiles.items():
        if other != name and (both := set(profile.operations) & set(rival.operations)):
            raise SettingsError(
                f"the model profiles {name!r} and {other!r} both have the operation {min(both)!r}: leave it to one"
            )


def keys_of(profiles: Mapping[str, ModelProfile]) -> dict[str, str]:
    """The profiles' keys, as `Settings.secrets` gives the others."""
    keys: dict[str, str] = {}
    for name, profile in profiles.items():
        if profile.api_key and is_distinctive(key := profile.api_key.get_secret_value()):
            vendors = profile.key_variable if isinstance(profile, Resolved) else None
            own = "LLM_API_KEY" if name == DEFAULT_PROFILE else f"{variable_of(name)}__API_KEY"
            keys.setdefault(key, vendors or own)
    return keys
