"""Perdure's own log lines. They go to the standard `perdure` logger, which the host configures or not."""

import logging
import sys
from collections.abc import Generator, Mapping, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from ..domain.text import abridge, printable
from .redaction import redact

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger

FIELDS = "perdure"
"""The attribute of a log record that holds its event and fields, as a dict."""

_VALUE_CHARACTERS = 4000

_LOGGER = logging.getLogger("perdure")
# Not structlog's own context variables, which would show up in the host's lines too.
_bound: ContextVar[Mapping[str, object] | None] = ContextVar("perdure_log_fields", default=None)


def notify(line: str) -> None:
    """Tell the person who started this process something that they would otherwise wait for in silence."""
    print(printable(redact(line)), file=sys.stderr, flush=True)


def bind(fields: Mapping[str, object]) -> None:
    """Give every line these fields, in place of earlier ones, for the rest of the current asyncio task."""
    _bound.set(fields)


def bound() -> Mapping[str, object]:
    return _bound.get() or {}


@contextmanager
def binding(fields: Mapping[str, object]) -> Generator[None]:
    token = _bound.set(fields)
    try:
        yield
    finally:
        _bound.reset(token)


def log(level: int, event: str, **fields: object) -> None:
    """Values are redacted and then cut short, so pass them whole. Those that are None are left out."""
    if _LOGGER.isEnabledFor(level):
        _logger().log(level, event, **{**bound(), **fields})


def _shown(value: object) -> object:
    return value if isinstance(value, int | float) else printable(abridge(redact(str(value)), _VALUE_CHARACTERS))


@cache
def _logger() -> "BoundLogger":
    import structlog

    render = structlog.processors.KeyValueRenderer()

    def to_record(logger: object, method: str, given: MutableMapping[str, Any]) -> dict[str, Any]:
        event = _shown(given.pop("event"))
        fields = {name: _shown(value) for name, value in given.items() if value is not None}
        return {
            "msg": f"{event} {render(logger, method, fields)}".rstrip(),
            "extra": {FIELDS: {"event": event, **fields}},
        }

    # Built directly, so that nothing of the host's structlog configuration applies.
    return structlog.stdlib.BoundLogger(_LOGGER, [to_record], {})
