"""The promises that a simulated Mission must keep after every commit."""

import itertools
from collections import Counter

from perdure.domain.missions import changes as c
from perdure.domain.missions.events import EVENT_TYPES, notes
from perdure.domain.missions.waiting import why_waiting

# Each glob or name, with all that it stands for in a small workspace.
SETS = {
    "src/**": {"src/a.py", "src/b.py"},
    "src/a.py": {"src/a.py"},
    "**/b.*": {"src/b.py", "docs/b.md"},
    "docs": {"docs/b.md"},
    "contract:api": {"the api"},
}
WORKSPACE = SETS["src/**"] | SETS["docs"]


def touched(entries):
    return {thing for entry in entries for thing in SETS[entry]}


def written(task):
    return WORKSPACE if task.writing else touched(task.node.writes) | set(task.added_files)


class Referee:
    """Keeps its own books on the journal, and asserts the promises after every commit."""

    def __init__(self):
        self.results, self.attempts, self.starts = {}, Counter(), Counter()
        self.charged = 0

    def before(self, state, changes):
        assert not state.end or all(isinstance(change, c.Handled | c.FollowUp) for change in changes)
        for change in changes:
            assert {note.type for note in notes(change)} <= set(EVENT_TYPES)
            if isinstance(change, c.TaskStarted):
                self._started(state, change)
            elif isinstance(change, c.TaskCompleted):
                assert change.task not in self.results
                self.results[change.task] = change.result
            elif isinstance(change, c.PlanAdopted):
                assert change.version == state.plan_version + 1
                self.charged += change.reason not in ("goal", "review")
                # A retry may inherit a request for a plan, and here it has other limits than its original.
                assert self.charged <= state.limits.max_plan_versions or change.reason in ("handover", "goal", "review")
            elif isinstance(change, c.TaskStopped) and change.task in self.results:
                assert change.status == "superseded"
                assert state.replan == "goal" or state.tasks[change.task].node.item_of, "only a goal drops a Task"
            elif isinstance(change, c.Ended) and change.status == "completed" and state.route == "mission":
                assert change.answer == "aggregated"
            elif isinstance(change, c.Ended) and change.status == "completed":
                assert change.answer in ("aggregated", self.results.get("answer"))

    def _started(self, state, start):
        task = state.tasks[start.task]
        assert task.status == "pending" and start.task not in self.results and not state.paused
        parent = state.tasks.get(task.node.item_of)
        above = set(parent.node.depends_on) - {parent.node.for_each} if parent else task.node.depends_on
        needed = [other for other in above if state.tasks[other].status != "skipped"]
        is_its_list = parent and parent.node.for_each == state.requested_by
        if state.requested_by and not task.node.callers and not is_its_list:
            needed += [each.node.id for each in state.having("completed") if each.node.id == state.requested_by]
        assert start.inputs == {other: self.results[other] for other in needed}
        assert start.failure == task.failure
        self.attempts[start.task] += 1
        assert start.attempt == self.attempts[start.task]
        self.starts[state.plan_version, start.task] += 1
        assert self.starts[state.plan_version, start.task] <= state.limits.max_attempts
        if state.oversight.approve_plans and state.route == "mission":
            assert state.approved_version == state.plan_version

    def after(self, state):
        status = {id: task.status for id, task in state.tasks.items()}
        assert self._busy(state) <= state.limits.max_concurrency
        assert all(state.tasks[id].result == result for id, result in self.results.items())
        assert all(status[asked.ask.task] == "running" for asked in state.interactions.values() if asked.ask.task)
        for task in state.having("pending", "running"):
            assert all(status[caller] == "running" for caller in task.node.callers), "work outlives its caller"
            assert status.get(task.node.item_of, "running") in ("pending", "running"), "an item outlives its Task"
        for one, other in itertools.permutations(state.having("running"), 2):
            if one.node.id not in other.node.callers and other.node.id not in one.node.callers:
                assert not written(one) & (written(other) | touched(other.node.reads)), "two Tasks clash"
        if state.end:
            assert not state.interactions and not {"pending", "running"} & set(status.values())
        elif not (state.undoing or state.finishing):
            for task in state.having("pending", "blocked"):
                above = {status[other] for other in task.node.depends_on}
                assert "superseded" not in above
                assert (task.status == "blocked") == bool(above & {"failed", "blocked"})

    def at_rest(self, state):
        """`advance` has nothing more to do."""
        if state.end or state.paused or state.blocker or state.replan:
            return
        waiting = [task for task in state.having("running") if task.hold == "slot"]
        done = {task.node.id for task in state.having("completed", "skipped")}
        waiting += [task for task in state.having("pending") if set(task.node.depends_on) <= done]
        why = why_waiting(state)
        for task in waiting:
            assert self._busy(state) == state.limits.max_concurrency or ", and Task " in why[task.node.id]

    def _busy(self, state):
        return sum(task.hold in (None, "integration") for task in state.having("running"))
