"""The two SDKs' clients for a profile. Each sends what the profile holds, and nothing from the environment."""

from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

import httpx2

from ...authoring.models import ModelProfile, is_azure
from ...domain.errors import SettingsError
from ..config.profiles import Resolved
from ..config.proxies import transport_to

if TYPE_CHECKING:
    import anthropic
    import openai

# A wire times a model's silence itself.
_TIMEOUT = httpx2.Timeout(None, connect=10)
# Given no key, each SDK would look for one in the environment, and Anthropic's also in its files.
_NO_KEY = "none"


def openai_client(profile: ModelProfile) -> "openai.AsyncOpenAI":
    import openai

    base, _, query = _base(profile).partition("?")
    headers = _headers(profile)
    if profile.api_key and (query or is_azure(base)):
        headers["api-key"] = _key(profile)
    client = openai.AsyncOpenAI(
        base_url=base,
        api_key=_key(profile),
        default_query=dict(parse_qsl(query)),
        max_retries=0,
        timeout=_TIMEOUT,
        http_client=_http(base, headers),
    )
    # No argument keeps the SDK from reading these from the environment.
    client.organization = client.project = client.admin_api_key = client.webhook_secret = None
    client._custom_headers = headers  # pyright: ignore[reportPrivateUsage]
    return client


def anthropic_client(profile: ModelProfile) -> "anthropic.AsyncAnthropic":
    try:
        import anthropic
    except ImportError:
        raise SettingsError(
            f"the model {profile.model!r} is called through Anthropic's API, whose library is not installed: "
            "run `pip install '.[anthropic]'` in Perdure's checkout"
        ) from None

    base, _, query = _base(profile).partition("?")
    # The SDK sends the key as a bearer token. Servers that copy Anthropic's API may know only the older header.
    headers = _headers(profile) | {"X-Api-Key": _key(profile)}
    client = anthropic.AsyncAnthropic(
        base_url=base.removesuffix("/v1"),
        api_key=_key(profile),
        default_query=dict(parse_qsl(query)),
        max_retries=0,
        timeout=_TIMEOUT,
        http_client=_http(base, headers),
        # Perdure writes the call's span, and PERDURE_CAPTURE decides what that holds.
        open_telemetry=False,
    )
    client._custom_headers = headers  # pyright: ignore[reportPrivateUsage]
    return client


def _base(profile: ModelProfile) -> str:
    if not profile.api_base:
        raise SettingsError(f"the model {profile.model!r} has no api_base: give it one")
    return profile.api_base


def _key(profile: ModelProfile) -> str:
    return (profile.api_key.get_secret_value() if profile.api_key else "") or _NO_KEY


def _headers(profile: ModelProfile) -> dict[str, str]:
    headers = profile.headers if isinstance(profile, Resolved) else {}
    return {name: value.get_secret_value() for name, value in headers.items()}


def _http(base: str, private: dict[str, str]) -> httpx2.AsyncClient:
    home = httpx2.URL(base)

    async def keep_private(request: httpx2.Request) -> None:
        # httpx takes `Authorization` out of a request that is redirected elsewhere, but no other header.
        if request.url.host != home.host or "Authorization" not in request.headers:
            for name in private:
                request.headers.pop(name, None)

    return httpx2.AsyncClient(
        transport=transport_to(base), timeout=_TIMEOUT, follow_redirects=True, event_hooks={"request": [keep_private]}
    )
