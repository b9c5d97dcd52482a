"""A `ToolContext` for a unit test. It needs no server, and its waits take no time."""

import json
import uuid
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, cast

from pydantic import JsonValue
from pydantic_core import to_json

from ..authoring.context import ToolContext
from ..domain.base import DEFAULT_ORG, fingerprint
from ..domain.llm.fitting import LONGEST_RESULT
from ..domain.secrets import Secrets
from ..domain.waits.callbacks import CALLBACKS
from ..domain.waits.kinds import ForEvent, Sleep, Wait, Woken, check_event_name, length_of
from .files import FolderFiles


@dataclass(frozen=True)
class Waited:
    """A wait that a tool made: for the `event` of that name or, without one, a sleep.

    `length` is how long it was to last at most, or None for an event without a time-out.
    """

    event: str | None
    length: timedelta | None


@dataclass
class _TestRuntime:
    files: FolderFiles
    secrets: Secrets = field(default_factory=Secrets)
    events: defaultdict[str, deque[JsonValue]] = field(default_factory=lambda: defaultdict(deque))
    waits: list[Waited] = field(default_factory=list[Waited])
    passed: timedelta = timedelta(0)
    agent: None = None

    def mark(self, value: str) -> str:
        return self.secrets.mark(value)

    def hide(self, text: str, lines: bool = False) -> str:
        return self.secrets.hide(text, lines)

    def conceal(self, value: str, name: str) -> None:
        self.secrets.configure(value, name)

    async def wait(self, wait: Wait) -> Woken:
        if not isinstance(wait, Sleep | ForEvent):
            raise AssertionError("this tool needs a whole Mission: test it with the `scripted_model` fixture")
        now, name = datetime.now(UTC) + self.passed, wait.name if isinstance(wait, ForEvent) else None
        length = None if name and wait.deadline is None else length_of(wait.deadline, now)
        self.waits.append(Waited(name, length))
        if name and self.events[name]:
            return Woken(now, self.events[name].popleft())
        if length is None:
            raise AssertionError(f"the tool would wait for {name!r} for ever: call ctx.notify before you call the tool")
        self.passed += length
        return Woken(now + length)

    async def callback_url(self, call: str, name: str, lifetime: timedelta) -> str:
        return f"https://perdure.invalid{CALLBACKS}{fingerprint([call, name])}"


@dataclass(frozen=True, kw_only=True)
class RecordingContext(ToolContext):
    """A `ToolContext` whose sleeps return at once, and whose waits time out at once unless their event was given."""

    @property
    def _test(self) -> _TestRuntime:
        return cast(_TestRuntime, self.runtime)

    @property
    def waits(self) -> list[Waited]:
        """Each `sleep` and `wait_for` so far, in order."""
        return self._test.waits

    @property
    def artifacts(self) -> dict[str, bytes]:
        """What the tool has saved. Add to it what the tool is to read."""
        return self._test.files.artifacts

    def notify(self, name: str, data: object = None) -> None:
        """Keep an event for the next `wait_for` with that name. The tool gets its data as JSON data."""
        self._test.events[check_event_name(name)].append({} if data is None else json.loads(to_json(data)))


def tool_context(
    *,
    user: str | None = None,
    org: str = DEFAULT_ORG,
    context: Mapping[str, Any] | None = None,
    deps: Any = None,
    workspace: str | Path | None = None,
    idempotency_key: str | None = None,
) -> RecordingContext:
    """The `ctx` for one call of a tool in a unit test. Without a `workspace` it has a temporary folder."""
    return RecordingContext(
        org=org,
        user=user,
        mission="test",
        context=dict(context or {}),
        deps=deps,
        task="test",
        idempotency_key=idempotency_key or uuid.uuid4().hex,
        room=LONGEST_RESULT,
        runtime=_TestRuntime(FolderFiles(Path(workspace) if workspace else None)),
    )
