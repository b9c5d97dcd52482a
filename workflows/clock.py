"""Keeping `workflow.now()` the same on replay.

A workflow task is renewed when its local activity outlasts it, as in an outage of Postgres. If it has given no command
by then, a replay takes the two tasks for one, and the code of the first sees the time and the history's length of
the second. So whatever is decided by those, just before a local activity, needs a command in the same task.
"""

from temporalio import workflow


class Clock:
    def __init__(self) -> None:
        self._pinned_task = 0

    def pin(self) -> None:
        """Give this workflow task a command, once."""
        task = workflow.info().get_current_history_length()
        if task != self._pinned_task and workflow.patched("pinned-time"):
            self._pinned_task = task
            workflow.upsert_memo({"decided_at": workflow.now().isoformat()})
