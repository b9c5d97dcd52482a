"""Choosing a model profile's endpoint and API key. A key is sent only to the endpoint that it belongs to."""

from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from ...authoring.models import DEFAULT_PROFILE, same_endpoint
from ...domain.errors import SettingsError
from ..stack import is_local
from .settings import Settings, sources
from .vendors import ANTHROPIC, OPENAI, VENDORS, Vendor, VendorVariables, host_of, issuer_of, maker_of

HOW_TO_CONFIGURE = (
    "Set LLM_MODEL with OPENAI_API_KEY or ANTHROPIC_API_KEY, or with LLM_API_BASE (any OpenAI-compatible endpoint) "
    "and, if it needs one, LLM_API_KEY, in the environment or in .env. LLM_MODEL=local runs a small model on this "
    "machine, and `perdure demo` needs none"
)

Fields = Mapping[str, Any]


def variable_of(profile: str) -> str:
    return f"LLM_PROFILES__{profile.upper().replace('-', '_')}"


class Credentials:
    """`default` are the fields that the App and `LLM_PROFILES` give the default profile."""

    def __init__(self, settings: Settings, default: Fields) -> None:
        self._settings, self._sources = settings, sources()
        self._accounts = {vendor: VendorVariables.read(vendor, self._sources) for vendor in VENDORS}
        self._default_model: str | None = default.get("model", settings.llm_model)
        is_anthropics = default.get("api", settings.llm_api) == "anthropic"
        self._default_vendor = maker_of(self._default_model) or (ANTHROPIC if is_anthropics else OPENAI)
        self._default_is_elsewhere = "provider" in default or (
            "api_base" in default and not host_of(default["api_base"])
        )

    def place(self, name: str, fields: Fields) -> dict[str, Any]:
        """The `api`, `api_base`, `api_key` and what goes with them, for a profile that has these fields of its own."""
        if "provider" in fields:
            return {}
        settings = self._settings
        if is_local(fields["model"]):
            return {"api": fields.get("api") or (settings.llm_api if fields["model"] == settings.llm_model else None)}
        follows_settings = self._follows_settings(fields)
        api = fields.get("api") or (settings.llm_api if follows_settings or self._is_unplaced(name) else None)
        key: SecretStr | None = fields.get("api_key") or (settings.llm_api_key if follows_settings else None)
        base = fields.get("api_base") or (settings.llm_api_base if follows_settings else None)
        base = base or self._vendors_base(name, fields["model"], api, key)
        placed: dict[str, Any] = {"api": api, "api_base": base, "api_key": key}
        if not follows_settings:
            placed = {field: value for field, value in placed.items() if value}
        if account := self._account_at(base, fields["model"], api):
            placed |= _from_account(account, api, key)
        return placed

    def _is_unplaced(self, name: str) -> bool:
        return name == DEFAULT_PROFILE and not self._settings.llm_api_base

    def _follows_settings(self, fields: Fields) -> bool:
        """Whether the profile is at the endpoint that `LLM_API`, `LLM_API_BASE` and `LLM_API_KEY` are for."""
        base, maker = self._settings.llm_api_base, maker_of(fields["model"])
        if "api_base" in fields:
            return bool(base) and same_endpoint(fields["api_base"], base)
        if base:
            # A gateway may serve anyone's models, but OpenAI does not serve Anthropic's.
            host = host_of(base)
            return not host or maker in (None, host) or fields["model"] == self._settings.llm_model
        if self._default_is_elsewhere or is_local(self._default_model):
            return False
        return maker in (None, self._default_vendor)

    def _vendors_base(self, name: str, model: str, api: str | None, key: SecretStr | None) -> str:
        """The endpoint of a profile for which none is named."""
        maker = maker_of(model)
        account = self._accounts[maker or (ANTHROPIC if api == "anthropic" else self._default_vendor)]
        gateway = self._accounts[OPENAI]
        if not account.is_set and gateway.has_own_base and api != "anthropic":
            account = gateway
        vendor = account.vendor
        setting = "LLM_API_BASE" if name == DEFAULT_PROFILE else f"{variable_of(name)}__API_BASE"
        if key and account.has_own_base and not self._is_for_own_base(key, vendor):
            raise SettingsError(
                f"the key for the model {model!r} names no endpoint, and may be for {vendor.name} or for "
                f"{vendor.variable('BASE_URL')}: set {setting} to the one that it belongs with"
            )
        if account.has_own_base:
            return account.api_base()
        if key:
            is_meant = maker is not None and issuer_of(key) in (None, maker)
        else:
            # A profile must not end up at a vendor only because the shell has that vendor's key.
            is_stray = self._default_is_elsewhere or (not maker and is_local(self._default_model))
            is_meant = account.is_set and not is_stray
        if is_meant:
            return account.api_base()
        remedy = f"set {setting}"
        if maker and not key and not account.is_set:
            remedy = f"set {vendor.variable('API_KEY')}, or {setting}"
        if name != DEFAULT_PROFILE:
            raise SettingsError(f"the model profile {name!r} has no api_base: give it one, or {remedy}")
        if key:
            raise SettingsError(
                f"LLM_API_BASE is not set, and nothing says whose key the model {model!r} is given: {remedy}, "
                f"such as to {vendor.api_base}"
            )
        raise SettingsError(f"no model is configured: LLM_API_BASE is not set. {HOW_TO_CONFIGURE}")

    def _is_for_own_base(self, key: SecretStr, vendor: Vendor) -> bool:
        """Whether it is the key that was set in the same place as the vendor's base URL."""
        source = next(source for source in self._sources if vendor.variable("BASE_URL") in source)
        beside = source.get(vendor.variable("API_KEY")) or source.get("LLM_API_KEY", "")
        return key.get_secret_value() == beside.strip()

    def _account_at(self, base: str, model: str, api: str | None) -> VendorVariables | None:
        """One gateway may be in both vendors' variables."""
        found = [account for account in self._accounts.values() if account.belongs_with(base)]
        wanted = ANTHROPIC if api == "anthropic" or (not api and maker_of(model) is ANTHROPIC) else OPENAI
        return next((account for account in found if account.vendor is wanted), next(iter(found), None))


def _from_account(account: VendorVariables, api: str | None, key: SecretStr | None) -> dict[str, Any]:
    headers = account.headers()
    placed: dict[str, Any] = {"headers": headers}
    if key:
        placed["headers"] = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    else:
        placed |= {"api_key": account.api_key(), "key_variable": account.vendor.variable("API_KEY")}
    if not api and account.vendor is ANTHROPIC and account.has_own_base:
        placed["api"] = "anthropic"
    return placed
