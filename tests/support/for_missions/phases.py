"""A scripted Mission that calls the model once in each phase."""

from harness import plan, task
from scenes import Gate

REPLIES = {
    "route": {"route": "mission"},
    "plan": plan(task("a", acceptance=["it is right"])),
    "task": "result of a",
    "evaluate": {"accepted": True},
    "aggregate": "the answer",
}


def gate_in(model, phase):
    """Script every phase, and hold this one."""
    gate = Gate(REPLIES[phase])
    for operation, reply in REPLIES.items():
        model.on(operation, gate if operation == phase else reply)
    return gate
