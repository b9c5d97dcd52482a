"""The changes with which a Mission goes on, or ends, after Postgres has lost a part of it."""

from collections.abc import Collection, Mapping, Sequence
from typing import cast

from ..base import JsonObject, Ref, to_json
from ..missions import changes as c
from ..missions.scheduler import withdraw
from ..missions.state import MissionState
from .evidence import RunStatus, SentSignal

ATTEMPT_LOST = (
    "Postgres was restored to an earlier state, and lost the last steps of this attempt. "
    "Calls that it had made in those steps may have taken effect"
)
OUTCOME_LOST = "Postgres was restored to a state from before its outcome was recorded"
UNDO_LOST = "a restore of Postgres lost the outcome of the undo, which may have worked"
ARGUMENTS_LOST = {"(arguments)": "lost in a restore"}
TEXT_LOST = "its text was lost in a restore of Postgres"
REQUEST_LOST = "(The request was lost in a restore of Postgres.)"


def rounds(ties: Sequence[Collection[str]]) -> list[list[int]]:
    """Which Missions may be mended side by side, given the conversations and lineages of each, oldest first.

    A Mission comes in a later round than every older one with which it shares any.
    """
    found: list[list[int]] = []
    next_round: dict[str, int] = {}
    for index, own in enumerate(ties):
        number = max((next_round.get(tie, 0) for tie in own), default=0)
        next_round |= dict.fromkeys(own, number + 1)
        if number == len(found):
            found.append([])
        found[number].append(index)
    return found


def start_afresh(state: MissionState, used: Mapping[str, int], reason: Ref) -> list[c.Change]:
    """Every live attempt is abandoned, since its transcript may lack what it did. The ledger speaks for it."""
    changes: list[c.Change] = [c.Recovered(lost="postgres", attempts=dict(used))]
    for task in state.planned("running"):
        changes += withdraw(state, task.node.id)
        changes.append(c.AttemptFailed(task=task.node.id, attempt=task.attempt, reason=reason))
    return changes


def ending(status: RunStatus, retry: str, *, request_lost: bool) -> c.Ended | None:
    """A Mission that had ended stays so. Somebody has had its answer, and may have acted on that."""
    if status == "cancelled":
        return c.Ended(status="cancelled")
    if request_lost:
        error = (
            "Postgres was restored to a state from before this Mission began. Its effects are back in the ledger, "
            f"but its request is lost: start the same request with the same id, and then run `{retry}`"
        )
    elif status in ("open", "replaced"):
        return None
    else:
        error = (
            f"its workflow had already ended ({status}), but Postgres was restored to a state from before that, and "
            f"the rest is lost. `{retry}` carries on from the Tasks that it still holds"
        )
    return c.Ended(status="failed", error=error)


def report_as_late(messages: Sequence[tuple[str, JsonObject]]) -> list[c.Change]:
    """For a Mission that ended in the gap, no workflow will read its messages again. A cancel has had its effect."""
    note = "the Mission has ended, and a restore of Postgres lost what became of this message"
    named = {str(fields["id"]): name for name, fields in messages if name != "cancel"}
    kinds = cast(dict[str, c.MessageKind], named)
    return [c.Handled(message=id, kind=kind, sent_as=kind, fate="late", note=note) for id, kind in kinds.items()]


def question_about(lost: Sequence[SentSignal]) -> str:
    """A lost message may have forbidden the very thing that comes next, so the Mission waits for it."""
    listed = "; ".join(
        f"{_named(signal)} from {signal.fields.get('by') or 'somebody'} at {signal.time:%Y-%m-%d %H:%M:%S} UTC"
        for signal in lost[:20]
    )
    has_events = any(signal.name == "notify" for signal in lost)
    resend = "First send each event again, as with `perdure notify`. " if has_events else ""
    return (
        f"A restore of Postgres lost the text of these messages to the Mission: {listed}. {resend}"
        "What did they say? Answer with whatever still applies, or cancel the Mission."
    )


def _named(signal: SentSignal) -> str:
    return f"the event {to_json(signal.fields.get('name'))}" if signal.name == "notify" else f"`{signal.name}`"
