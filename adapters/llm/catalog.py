"""What is known of hosted models without asking their servers."""

from urllib.parse import urlsplit

from ...authoring.models import Api, ModelProfile, is_azure
from ..vendors import ANTHROPIC, OPENAI


def default_api(profile: ModelProfile) -> Api:
    """The API for a profile that names none."""
    if profile.provider or not (base := profile.api_base):
        return "chat"
    azure_path = urlsplit(base).path if is_azure(base) else ""
    if OPENAI.hosts(base) or azure_path == "/openai/v1":
        return "responses"
    if ANTHROPIC.hosts(base) or azure_path.startswith("/anthropic"):
        return "anthropic"
    return "chat"
