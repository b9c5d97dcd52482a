"""Redacting text with the secrets that are configured for this process, and those of the current Mission."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import TypeVar

from ..domain.secrets import Secrets, in_strings

T = TypeVar("T")

_configured: dict[str, str] = {}
_process = Secrets()
_mission: ContextVar[Secrets | None] = ContextVar("perdure_secrets", default=None)


def configure(names: Mapping[str, str]) -> None:
    """Keep these values out of all that this process writes. `names` gives the name of each."""
    _configured.update(names)
    for value, name in names.items():
        _process.configure(value, name)


def for_mission(salt: str) -> Secrets:
    return Secrets(_configured, salt)


def use(secrets: Secrets) -> None:
    """Redact a Mission's secrets too, for the rest of the current asyncio task."""
    _mission.set(secrets)


def redact(value: T) -> T:
    """Text or JSON data without its secrets. Cut a text short only after this, or half a secret stays."""
    return in_strings(value, (_mission.get() or _process).redact)
