"""Parsing and checking command-line arguments, and loading the App, before any server is started."""

import json
import re
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from ..adapters.config.settings import Settings
from ..authoring.app import App
from ..domain.base import faults_of
from ..domain.errors import InvalidInput
from ..domain.releases.release import Limits
from ..domain.text import clip

# There is no `m`: whoever means months by it would lose all but the last minutes.
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}


def app_spec(given: str | None) -> str | None:
    """Typer reads the variable from the environment, but not from `.env`."""
    return given or Settings().variables("PERDURE_APP").get("PERDURE_APP")


def load_app(
    spec: str | None, mcp: Sequence[str] | None = None, skills: Sequence[str] | None = None, *, memory: bool = False
) -> App:
    app = _imported(spec) if spec else App()
    if not (mcp or skills or memory):
        return app
    return replace(
        app, mcp=[*app.mcp, *(mcp or ())], skills=[*app.skills, *(skills or ())], memory=app.memory or memory
    )


def app_or_name(given: str | None) -> App | str:
    """For the commands that need no more of an App than its name."""
    return given if given and ":" not in given else load_app(given)


def _imported(spec: str) -> App:
    module_name, _, name = spec.partition(":")
    if not all(module_name.split(".")) or not name or "/" in module_name or module_name.endswith(".py"):
        raise InvalidInput(f"--app {spec} is not MODULE:NAME: for `app` in shop/agents.py, write shop.agents:app")
    sys.path.insert(0, str(Path.cwd()))
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise InvalidInput(
                f"there is no module {module_name!r} in {Path.cwd()}: check --app, or run from the folder that has it"
            ) from None
        raise InvalidInput(f"cannot import {module_name}: {_import_fault(error)}") from None
    app = getattr(module, name, None)
    if not isinstance(app, App):
        known = [f"{module_name}:{key}" for key, value in vars(module).items() if isinstance(value, App)]
        remedy = f"use {' or '.join(known)}" if known else f"define `{name} = perdure.App(...)` there"
        raise InvalidInput(f"{module_name} has no App named {name!r}: {remedy}")
    return app


def _import_fault(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if not frame.filename.startswith("<")]
    # The line that the author can fix is the last one in their own files.
    own = [f for f in frames if Path(f.filename).is_relative_to(Path.cwd()) and "site-packages" not in f.filename]
    place = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in (own or frames)[-1:])
    return f"{type(error).__name__}: {clip(str(error), 600)}{place}"


def parse_object(given: str | None, flag: str) -> dict[str, Any]:
    remedy = f"""write an object, such as {flag} '{{"region": "eu"}}'"""
    try:
        value: object = {} if given is None else json.loads(given)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{flag} is not JSON ({error}): {remedy}") from None
    if not isinstance(value, dict):
        raise InvalidInput(f"{flag} is not a JSON object: {remedy}")
    return cast(dict[str, Any], value)


def parse_limits(given: Sequence[str]) -> Limits | None:
    values: dict[str, str] = {}
    for item in given:
        name, equals, value = item.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name not in Limits.model_fields:
            raise InvalidInput(f"--limit {item} is not NAME=VALUE with one of: {', '.join(Limits.model_fields)}")
        values[name] = value
    try:
        return Limits.model_validate(values) if values else None
    except ValidationError as error:
        raise InvalidInput(f"--limit {'; '.join(faults_of(error))}") from None


def parse_age(given: str, flag: str, *, what: str = "an age") -> timedelta:
    match = re.fullmatch(r"([0-9]{1,8})(s|min|h|d|w)|0", given)
    if not match:
        raise InvalidInput(
            f"{flag} {clip(given, 40)!r} is not {what}: write a whole number and s, min, h, d or w, such as 30d"
        )
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]] if match[1] else 0)


def parse_time(given: str | None, flag: str) -> datetime | None:
    """A date or a time, which is local unless it has an offset, or else an age."""
    if given is None:
        return None
    try:
        if given[-1:].islower():
            return datetime.now(UTC) - parse_age(given, flag)
        return datetime.fromisoformat(given).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"{flag} {clip(given, 40)!r} is not a time: write 2027-01-31, 2027-01-31T14:30, or an age such as 7d"
        ) from None


def parse_day(given: str | None, flag: str) -> date | None:
    """A date, or the day in UTC that an age reaches back to."""
    if given is None:
        return None
    try:
        if given[-1:].islower():
            return (datetime.now(UTC) - parse_age(given, flag)).date()
        return date.fromisoformat(given)
    except (ValueError, OverflowError):
        raise InvalidInput(f"{flag} {clip(given, 40)!r} is not a day: write 2027-01-31, or an age such as 7d") from None


def check_one_format(*, as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InvalidInput("--json and --csv cannot both be printed: give one of them")


def as_age(period: timedelta) -> str:
    """As `parse_age` reads it, in the largest unit that fits."""
    seconds = int(period.total_seconds())
    return next(f"{seconds // size}{unit}" for unit, size in reversed(_SECONDS.items()) if not seconds % size)


def parse_words(given: Sequence[str]) -> list[str]:
    """A repeatable flag's values, each of which may be a list itself."""
    return re.findall(r"[^\s,]+", " ".join(given))


def check_files(paths: Sequence[str]) -> None:
    for given in paths:
        path = Path(given)
        if not path.is_file():
            remedy = "give a folder as --workspace" if path.is_dir() else "check the path"
            raise InvalidInput(f"--file {given} is not a file: {remedy}")
