"""What is known of hosted models without asking their servers.

The figures are from the table that comes with `genai-prices`. Nothing is downloaded.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ...authoring.models import Api, ModelProfile, is_azure
from ..config.vendors import ANTHROPIC, OPENAI, host_of

# Options that Responses has no place for.
_ONLY_IN_CHAT = {"seed", "stop", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "prediction"}

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


@dataclass(frozen=True)
class Listing:
    """The provider that hosts a profile's endpoint, and the table's entry for the model there, if it has one."""

    provider: "Provider"
    model: "ModelInfo | None"

    @property
    def source(self) -> str:
        from genai_prices import __version__

        return f"genai-prices {__version__}"


def listing_of(profile: ModelProfile) -> Listing | None:
    """The endpoint decides, so a server of one's own that borrows a hosted model's name has no listing."""
    base = profile.api_base or ""
    if profile.provider or not base.startswith("https://"):
        return None
    from genai_prices.data import providers

    url = vendor.api_base if (vendor := host_of(base)) else base
    if not (provider := next((each for each in providers if _is_at(each, url)), None)):
        return None
    # Gemini also takes its models' names as `models/NAME`.
    name = (profile.model or "").removeprefix("models/")
    return Listing(provider, provider.find_model(name, all_providers=providers))


def _is_at(provider: "Provider", url: str) -> bool:
    """Many of the table's patterns would also match a longer host name. A few leave only the last label open."""
    found = re.match(provider.api_pattern, url)
    if not found:
        return False
    rest_of_host = f"https://{urlsplit(url).hostname}"[found.end() :]
    return not rest_of_host or (found[0].endswith(".") and "." not in rest_of_host)


def default_api(profile: ModelProfile) -> Api:
    """The API for a profile that names none."""
    if profile.provider or not (base := profile.api_base):
        return "chat"
    azure_path = urlsplit(base).path if is_azure(base) else ""
    if OPENAI.hosts(base) or azure_path == "/openai/v1":
        return "chat" if profile.options.keys() & _ONLY_IN_CHAT else "responses"
    if ANTHROPIC.hosts(base) or azure_path.startswith("/anthropic"):
        return "anthropic"
    return "chat"
