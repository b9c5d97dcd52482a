"""OpenAI's and Anthropic's own variables, and the endpoints that they belong with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr, TypeAdapter, ValidationError

from ...authoring.models import ApiBase, ProviderKey, same_endpoint
from ...domain.base import faults_of
from ...domain.errors import SettingsError

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Vendor:
    name: str
    host: str
    model_names: str
    header_variables: tuple[tuple[str, str], ...] = ()

    @property
    def api_base(self) -> str:
        return f"https://{self.host}/v1"

    def variable(self, suffix: str) -> str:
        return f"{self.name.upper()}_{suffix}"

    def hosts(self, url: str) -> bool:
        """Regional hosts, such as eu.api.openai.com, count."""
        parts = urlsplit(url)
        return parts.scheme == "https" and f".{parts.hostname}".endswith(f".{self.host}")


OPENAI = Vendor(
    "OpenAI",
    "api.openai.com",
    r"(ft:)?(gpt-(?!oss)|chatgpt-|chat-latest|codex-|o\d+($|[-:]))",
    (("ORG_ID", "OpenAI-Organization"), ("PROJECT_ID", "OpenAI-Project")),
)
ANTHROPIC = Vendor("Anthropic", "api.anthropic.com", r"claude-")
VENDORS = (OPENAI, ANTHROPIC)


def maker_of(model: str | None) -> Vendor | None:
    return next((each for each in VENDORS if re.match(each.model_names, model or "", re.IGNORECASE)), None)


def host_of(url: str | None) -> Vendor | None:
    return next((each for each in VENDORS if url and each.hosts(url)), None)


def issuer_of(key: SecretStr) -> Vendor | None:
    """Which of the two a key may be from, where its start tells."""
    text = key.get_secret_value()
    if text.startswith("sk-ant-"):
        return ANTHROPIC
    return OPENAI if text.startswith("sk-") else None


@dataclass(frozen=True)
class VendorVariables:
    """What one vendor's variables say. A value is checked only when it is used, as other programs share them."""

    vendor: Vendor
    variables: Mapping[str, str] = field(repr=False)

    @classmethod
    def read(cls, vendor: Vendor, sources: Sequence[Mapping[str, str]]) -> "VendorVariables":
        """`sources` are the environment and `.env`. A base URL and a key that are set together stay together."""
        base, key = vendor.variable("BASE_URL"), vendor.variable("API_KEY")
        first = next((source for source in sources if base in source), None)
        if first is not None and key in first:
            return cls(vendor, first)
        if first is not None:
            sources = [source for source in sources if same_endpoint(source.get(base, first[base]), first[base])]
        return cls(vendor, {name: value for source in reversed(sources) for name, value in source.items()})

    def _get(self, suffix: str) -> str:
        return self.variables.get(self.vendor.variable(suffix), "").strip()

    def _checked(self, suffix: str, kind: Any) -> Any:
        try:
            return TypeAdapter(kind).validate_python(self._get(suffix))
        except ValidationError as error:
            raise SettingsError(f"{self.vendor.variable(suffix)}: {faults_of(error)[0]}") from None

    @property
    def has_own_base(self) -> bool:
        return bool(self._get("BASE_URL")) and not self.vendor.hosts(self._get("BASE_URL"))

    @property
    def is_set(self) -> bool:
        return self.has_own_base or bool(self._get("API_KEY"))

    def api_base(self) -> str:
        return self._checked("BASE_URL", ApiBase) if self._get("BASE_URL") else self.vendor.api_base

    def belongs_with(self, url: str) -> bool:
        return same_endpoint(url, self._get("BASE_URL")) if self.has_own_base else self.vendor.hosts(url)

    def api_key(self) -> SecretStr | None:
        return self._checked("API_KEY", ProviderKey) if self._get("API_KEY") else None

    def headers(self) -> dict[str, SecretStr]:
        named = [(header, suffix) for suffix, header in self.vendor.header_variables if self._get(suffix)]
        headers = {header: self._checked(suffix, ProviderKey) for header, suffix in named}
        for line in filter(str.strip, self._get("CUSTOM_HEADERS").splitlines()):
            name, colon, value = (part.strip() for part in line.partition(":"))
            if not (colon and _HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                variable = self.vendor.variable("CUSTOM_HEADERS")
                raise SettingsError(f"{variable} has a line that is no header: write each as `Name: value`")
            headers[name] = SecretStr(value)
        return headers
