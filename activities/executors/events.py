"""The events that an executor's earlier calls took. A start that words such a call anew must get them again."""

from collections.abc import Iterable

from ...adapters.postgres import attempts
from ...adapters.postgres.attempts import CallRow
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.waits import notifications
from ...adapters.postgres.waits.tool_calls import scope_key
from ...domain.payloads.attempt import CallKey, TurnKey
from ..runtime.checks import still_open
from .steps import ExecutorSteps


class TakenEvents:
    """For one start of an executor."""

    def __init__(self, steps: ExecutorSteps) -> None:
        self._mission, self._attempt, self._memory = steps.mission, steps.attempt, steps.memory

    def held_by(self, rows: Iterable[CallRow]) -> list[CallRow]:
        """Those of these calls that may hold an event."""
        if not self._mission.row.notification_count:
            return []
        return [row for row in rows if self._waits_of(row) and _freed(row) not in self._memory]

    async def free(self, tx: Transaction, rows: Iterable[CallRow]) -> None:
        for row in self.held_by(rows):
            await notifications.set_held(tx, self._waits_of(row), is_held=False)
            self._memory[_freed(row)] = await attempts.remember(tx, self._attempt, _freed(row), True)

    async def take_back(self, row: CallRow) -> None:
        """The executor has come back to the call after all."""
        if self._memory.pop(_freed(row), None):
            async with attempts.locked(self._mission.db, self._attempt) as (tx, attempt):
                still_open(attempt)
                await notifications.set_held(tx, self._waits_of(row), is_held=True)
                await attempts.forget(tx, self._attempt, _freed(row))

    def _waits_of(self, row: CallRow) -> str:
        """How the paths of its waits begin, or those of the agent that it called. Empty if there are none."""
        if row.child:
            return f"{row.child['id']}/"
        at = CallKey(turn=TurnKey(attempt=self._attempt, number=1), ordinal=row.ordinal)
        scope = self._memory.get(scope_key(at))
        return notifications.path_of(self._attempt, f"{scope}/") if scope else ""


def _freed(row: CallRow) -> str:
    return f"freed/{row.ordinal}"
