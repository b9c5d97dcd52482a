"""What a step leaves in Temporal about Postgres, so that a restore which loses the step's writes is noticed."""

from datetime import datetime
from typing import Literal

from ..base import Frozen, Ref

FIELD = "watermark"
"""The key under which a watermark is added to an activity's result. Workflows ignore it."""

# An executor makes all its calls in one activity, and each heartbeat repeats the intents before it. At this many,
# they move into the history.
MOST_INTENTS = 200


class RecordedIntent(Frozen):
    """A row of the ledger, without its text. With `undo`, it is the effect's reversal that is about to begin."""

    id: int
    task: str
    attempt: int
    tool: str
    effect: Literal["idempotent", "once"]
    idempotency_key: str
    time: datetime
    deadline: datetime
    identity: str
    arguments_identity: str | None = None
    """These two are hashes."""
    key_scope: str | None = None
    key_until: datetime | None = None
    undo: bool = False


class Watermark(Frozen):
    """How far a Mission had got in Postgres, as one step saw it."""

    deployment: str
    uid: str
    step: int = 0
    sequence: int = 0
    document: Ref | None = None
    """The last text that the step stored, which no counter covers."""
    named: tuple[Ref, ...] = ()
    """The other texts that it stored, and that its result refers to."""
    intents: tuple[RecordedIntent, ...] = ()
    lineage: str | None = None
    conversation: str | None = None
    user: str | None = None
    """These three come with intents, which are matched within them."""
    trial: str | None = None
    """So that a trial Mission whose row is lost does not come back as a real one."""


class KeyUse(Frozen):
    """The run whose step was about to make an effect, or an undo. `time` is Postgres's."""

    workflow_id: str
    run_id: str
    time: datetime
    previous: str | None = None
    """For a conversation: the run of the record that holds the uses before this one."""
