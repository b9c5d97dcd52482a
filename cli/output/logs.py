"""Setting up the command's logging: the level, format and destination of log lines."""

import logging
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ...adapters import logs, redaction
from ...domain.errors import SettingsError
from ...domain.text import abridge, printable

_CHARACTERS = 16_000


def _safe(text: str) -> str:
    return printable(abridge(redaction.redact(text), _CHARACTERS))


def render(record: logging.LogRecord, *, terminal: bool) -> str:
    import structlog

    own: Mapping[str, Any] | None = getattr(record, logs.FIELDS, None)
    time = datetime.fromtimestamp(record.created, UTC)
    line = {
        "timestamp": f"{time.astimezone():%H:%M:%S}" if terminal else time.isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": _safe(record.name),
        **(own or {"event": _safe(record.getMessage()), **logs.bound()}),
    }
    if record.exc_info and record.exc_info[1]:
        line["exception"] = _safe("".join(traceback.format_exception(record.exc_info[1]))).rstrip()
    if not terminal:
        return str(structlog.processors.JSONRenderer()(None, "", line))
    from .console import stderr

    if own:
        del line["logger"]
    text = structlog.dev.ConsoleRenderer(colors=not stderr.no_color, sort_keys=False, pad_event_to=20)(None, "", line)
    # Indented, so that no text can pass for a line of its own.
    return text.replace("\n", "\n    ")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a live display replaces the stream, to print above itself.
        stream = sys.stderr
        try:
            line = render(record, terminal=stream.isatty())
        except Exception as error:
            # `handleError` would print the record's arguments as they are.
            about = {"name": record.name, "levelname": record.levelname}
            message = f"a line from {record.pathname}:{record.lineno} cannot be shown: {type(error).__name__}"
            line = render(logging.makeLogRecord({**about, "msg": message}), terminal=stream.isatty())
        with suppress(OSError):
            stream.write(f"{line}\n")
            stream.flush()


def _report_crash(_: object, error: BaseException, __: object) -> None:
    print(_safe("".join(traceback.format_exception(error))), end="", file=sys.stderr)


def set_up_logging(level: str) -> None:
    """`level` is the command's own, which PERDURE_LOG_LEVEL replaces."""
    from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig

    from ...adapters.config.settings import Settings
    from ...adapters.telemetry.providers import own_process

    # A command that needs the settings says itself what is wrong with them.
    with suppress(SettingsError):
        settings = Settings()
        redaction.configure(settings.secrets())
        level = settings.perdure_log_level or level
    # Temporal warns, with a traceback, of every try that it will repeat. `waiting_on` says that in a line.
    others = logging.WARNING if level == "debug" else logging.ERROR
    for name, threshold in (("perdure", level.upper()), ("temporalio", others), ("opentelemetry", others)):
        logger = logging.getLogger(name)
        logger.setLevel(threshold)
        logger.addHandler(_Stderr())
        logger.propagate = False
    # Not on the root logger, where a handler would turn an App's own `basicConfig` into a no-op.
    logging.lastResort = _Stderr(logging.WARNING)
    sys.excepthook = _report_crash
    # Its Rust core writes straight to the process's streams, past any display.
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(filter="off"))))
    own_process()
