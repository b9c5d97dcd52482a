"""An attempt as a person reads it: its turns, which of their calls failed, what was compacted, and how it ended."""

from typing import Literal

from pydantic import Field

from ..base import Frozen, JsonObject
from ..llm.call_record import ModelCall
from ..missions.changes import ShortfallKind


class TranscriptMessage(Frozen):
    """For a tool's result, `tool` and `arguments` are those of the call that it answers."""

    message: JsonObject
    tool: str | None = None
    arguments: str | None = None
    failed: bool = False


class TranscriptTurn(Frozen):
    number: int
    messages: tuple[TranscriptMessage, ...]
    call: int | None = Field(default=None, description="The model call that wrote its reply.")
    compaction: JsonObject | None = Field(default=None, description="The data of its `context.compacted` event.")


class AttemptVerdict(Frozen):
    """How an attempt ended. `text` is its result, or the reason. One is `stopped` if it was ended from outside."""

    status: Literal["accepted", "rejected", "failed", "stuck", "skipped", "escalated", "fatal", "stopped"]
    text: str = ""
    shortfall: ShortfallKind | None = None


class Transcript(Frozen):
    """One attempt at a Task. `attempt` is 0 if the Task has had none."""

    mission: str = Field(
        description="The Mission that made it. For work that was carried over, that is an earlier one."
    )
    attempt: int = 0
    attempts: tuple[int, ...] = ()
    turns: tuple[TranscriptTurn, ...] = ()
    other_calls: tuple[ModelCall, ...] = Field(default=(), description="Those that wrote no turn, as an evaluator's.")
    verdict: AttemptVerdict | None = None
