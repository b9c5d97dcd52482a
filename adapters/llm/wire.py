"""A wire is one API's way of carrying a call: a `Request` encodes the prompt, and a `Decoder` builds the reply."""

from dataclasses import dataclass

from ...authoring.models import Api
from .decoder import Decoder
from .request import WireRequest


@dataclass(frozen=True)
class Wire:
    api: Api
    path: str
    """Where its requests are posted, below the base URL of the SDK's client."""
    request: type[WireRequest]
    decoder: type[Decoder]
