"""Which Tasks may run together, by what they write and read."""

from collections.abc import Iterable

from .globs import EVERYTHING, covers, is_contract, overlap
from .state import MissionState, TaskState


def _writes(task: TaskState) -> tuple[str, ...]:
    return (*task.node.writes, EVERYTHING) if task.writing or task.hold == "write" else task.node.writes


def _clash(task: TaskState, other: TaskState) -> str | None:
    mine, theirs = _writes(task), _writes(other) if other.writing else other.node.writes
    sides = (("writes", mine, "writes", theirs), ("writes", mine, "reads", other.node.reads))
    for verb, own, their_verb, their in (*sides, ("reads", task.node.reads, "writes", theirs)):
        for a, b in ((a, b) for a in own for b in their if overlap(a, b)):
            what, whose = ("anywhere" if each == EVERYTHING else each for each in (a, b))
            return f"it {verb} {what}, and Task {other.node.id} {their_verb} {whose}"
    return None


def conflict(task: TaskState, others: Iterable[TaskState]) -> str | None:
    """Why it cannot work beside those. Delegated work borrows what its callers hold."""
    if not (_writes(task) or task.node.reads):
        return None
    rivals = (other for other in others if other is not task and other.node.id not in task.node.callers)
    return next(filter(None, (_clash(task, other) for other in rivals)), None)


def frozen_by(state: MissionState, paths: Iterable[str]) -> str | None:
    """The finished contract to which one of these paths belongs."""
    owners = [task for task in state.planned("completed") if any(map(is_contract, task.node.writes))]
    for path, owner in ((path, owner) for path in paths for owner in owners if covers(owner.node.writes, path)):
        names = ", ".join(filter(is_contract, owner.node.writes))
        return (
            f"it needs to change {path}, which belongs to {names}. That is frozen since Task {owner.node.id} completed"
        )
    return None
