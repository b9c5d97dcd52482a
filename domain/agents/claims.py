"""Comparing what an agent says of its work with what the record shows, with no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..llm.compaction import Line
from ..missions.changes import ShortfallKind

ReplyClaim = Literal["done", "not_done", "not_needed", "question"]

# An agent may copy the quotation marks from its prompt. A quotation or a code block that goes on is its answer.
_NOT_DONE = re.compile(r"[\s*_#]*(not done[\s*_]*[:\uff1a]|[\"`]not done(:[\"`]|[\"`]:))", re.IGNORECASE)
# It counts only with a reason. A model that judges the bare words may supply one of its own.
_NOT_NEEDED = re.compile(r"[\s*_#>\"`]*no changes? (is |was |are |were )?needed[\W_]+[^\W_]", re.IGNORECASE)
# The other marks are those of Spanish, Greek, Armenian, Arabic, Amharic, and Chinese and Japanese.
_QUESTION = re.compile(
    r"\?[*_)]*(\s|$)|[\u00bf\u037e\u055e\u061f\u1367\uff1f]|\bplease (provide|specify|tell me)\b", re.IGNORECASE
)

# The call comes last. A small model does what it has read last.
_CHOICES = (
    'A reply without one must begin with "No change needed:" or "Not done:", in English, and say why. '
    "Otherwise call the tool now, and make up no detail that you lack."
)
REMINDER = f"Nothing has been changed yet: only a tool call changes anything. {_CHOICES}"
REMINDER_AFTER_OTHER_WORK = (
    "Do not repeat a change that was made earlier, or one that was refused. "
    f"You have changed nothing yet: only a tool call changes anything. {_CHOICES}"
)


@dataclass(frozen=True)
class WorkRecord:
    """What the ledger, the file writes and the lease show of a Task's work, and of its delegates'."""

    changed: bool = False
    unconfirmed: bool = False
    """A call may have changed something: its outcome is unknown or unvouched, or its command left no diff."""
    denied: bool = False
    """A person or the policy refused one of its calls, or an approval was withdrawn before anybody gave it."""
    uninformed: bool = False
    """It has called no tool and was given no earlier work, so it cannot know that no change is needed."""
    guessed: bool = False
    """A call was refused because an argument looked made up, and no later call of that tool has succeeded."""


def claim_of(reply: str, *, to_user: bool) -> ReplyClaim:
    """Only a reply that goes `to_user` can be a question."""
    if _NOT_DONE.match(reply):
        return "not_done"
    if _NOT_NEEDED.match(reply):
        return "not_needed"
    return "question" if to_user and _QUESTION.search(reply) else "done"


def still_finds_no_need(lines: Sequence[Line]) -> bool:
    """Whether the last reply only rewrites one that began "No change needed", as an output type or a critic may ask."""
    for line in reversed(lines):
        if line.slot < 0 or line.message.calls:
            return False
        if line.slot == 0 and _NOT_NEEDED.match(line.message.text):
            return True
    return False


def after_a_guess(record: WorkRecord) -> WorkRecord:
    """Other changes do not stand in for the call that was dropped."""
    return replace(record, guessed=True, changed=False, unconfirmed=record.changed or record.unconfirmed)


def shortfall_of(claim: ReplyClaim, record: WorkRecord | None, *, out_of_turns: bool) -> ShortfallKind | None:
    """`record` is None for a Task that was not to change anything."""
    if claim == "not_done":
        return "gave_up"
    # An agent whose call was refused had found the change needed.
    is_doubtful = record and (record.denied or record.guessed or record.unconfirmed or record.uninformed)
    if record and not record.changed and (claim != "not_needed" or is_doubtful):
        return "no_change"
    return "out_of_turns" if out_of_turns else None


def needs_confirming(claim: ReplyClaim, record: WorkRecord | None) -> bool:
    """Whether only the agent's word that no change is needed keeps a Task from falling short."""
    return bool(record and not record.changed and shortfall_of(claim, record, out_of_turns=False) is None)


def may_remind(claim: ReplyClaim, record: WorkRecord) -> bool:
    """A reminder must not make an agent guess what it asked for, get round a refusal, or repeat a call."""
    return claim == "done" and not (record.changed or record.denied or record.unconfirmed)


def corrected(result: str, *, is_certain: bool) -> str:
    """A result that may speak of a change, as those who read only its text must get it."""
    return f"{'Nothing has been changed' if is_certain else 'No change is confirmed'}.\n\n{result}"
