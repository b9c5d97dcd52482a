"""The worker's side of a `ToolContext`."""

import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from ...authoring.context import AgentAccess, ToolContext
from ...domain.errors import CannotWait
from ...domain.waits.kinds import WHO_MAY_WAIT, Wait
from ..waits.callbacks import callback_url
from .files import TaskFiles

Waiter = Callable[[Wait], Awaitable[Any]]


@dataclass(frozen=True)
class TaskRuntime:
    files: TaskFiles
    agent: AgentAccess | None = None
    waiter: Waiter | None = None
    """None for code that must not run twice, or that is no tool call."""

    def mark(self, value: str) -> str:
        return self.files.mission.vault.secrets.mark(value)

    def hide(self, text: str, lines: bool = False) -> str:
        return self.files.mission.vault.secrets.hide(text, lines=lines)

    def conceal(self, value: str, name: str) -> None:
        self.files.mission.vault.secrets.configure(value, name)

    def wait(self, wait: Wait) -> Awaitable[Any]:
        if not self.waiter:
            raise CannotWait(WHO_MAY_WAIT)
        return self.waiter(wait)

    async def callback_url(self, call: str, name: str, lifetime: timedelta) -> str:
        files = self.files
        return await callback_url(files.mission, files.env.public_url, files.attempt, call, name, lifetime)


def tool_context(
    files: TaskFiles,
    idempotency_key: str,
    stopping: threading.Event | None = None,
    agent: AgentAccess | None = None,
    waiter: Waiter | None = None,
) -> ToolContext:
    return ToolContext(
        **files.env.context_fields(files.mission),
        task=files.attempt.task,
        idempotency_key=idempotency_key,
        room=files.room,
        stopping=stopping or threading.Event(),
        runtime=TaskRuntime(files, agent, waiter),
    )
