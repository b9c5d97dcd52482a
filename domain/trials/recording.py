"""A recording: what a Mission was given, what the world and people told it, and what it did."""

from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from ..agents.specs import Effect
from ..base import Frozen, JsonObject
from ..interactions.answers import Answer, Question
from ..interactions.kinds import InteractionKind
from ..llm.earlier_turns import EarlierTurns
from ..llm.materials import Materials
from ..missions.request import Attachment, Request
from ..missions.state import MissionStatus
from ..missions.view import Usage

Source = Literal["recording", "stand_in", "ran", "stopped"]
"""Where a trial Mission's call got its result. One that has `stopped` the Mission got none."""

StopReason = Literal["change", "read", "question", "event", "budget", "code"]


class RecordedCall(Frozen):
    """A call that reached its tool or, in a trial, would have. One that was denied or not valid is none."""

    task: str = ""
    tool: str
    effect: Effect
    arguments: JsonObject = Field(default={})
    """Those with which it ran: with their defaults, and after any edit by the policy or an approver."""
    result: str = ""
    failed: bool = False
    repeats: bool = False
    """The ledger gave it the outcome of an earlier call, so it changed nothing itself."""
    files: tuple[Attachment, ...] = ()
    """The artifacts that its result names."""
    source: Source | None = None
    """None unless a trial made it."""


class RecordedAnswer(Frozen):
    kind: InteractionKind
    task: str | None = None
    question: Question
    answer: Answer
    by: str | None = None
    expired: bool = False


class RecordedEvent(Frozen):
    """How a wait for an event ended."""

    name: str
    data: JsonValue = None
    timed_out: bool = False


class RecordedMessage(Frozen):
    """Guidance or a revised goal. It came once the Mission had taken so many turns, and finished so many calls."""

    kind: Literal["guide", "revise_goal"]
    text: str
    task: str | None = None
    turns: int = 0
    calls: int = 0


class Stop(Frozen):
    """Why a trial Mission could not go on. What its original did after that point was not reached."""

    reason: StopReason
    detail: str


class Recording(Frozen):
    """It refers to nothing but the blobs of its `files`. Its text has markers for secrets, but `context` has not."""

    mission: str = ""
    request: Request
    time: datetime
    """When the Mission began. A trial's models are told this date."""
    history: tuple[tuple[str, str], ...] = ()
    earlier_turns: EarlierTurns | None = None
    materials: Materials = Materials()
    workspace: str | None = None
    calls: tuple[RecordedCall, ...] = ()
    answers: tuple[RecordedAnswer, ...] = ()
    events: tuple[RecordedEvent, ...] = ()
    messages: tuple[RecordedMessage, ...] = ()

    release: str | None = None
    status: MissionStatus = "completed"
    answer: str | None = None
    error: str | None = None
    usage: Usage = Usage()
    seconds: float = 0
    """The time that it worked, without that for which it was paused or waited."""
    stop: Stop | None = None

    @property
    def effects(self) -> tuple[RecordedCall, ...]:
        """The changes that it made or tried to make or, as a trial, would have. Oldest first."""
        return tuple(call for call in self.calls if call.effect != "read" and not call.repeats)

    @property
    def files(self) -> tuple[Attachment, ...]:
        """Every blob that it needs."""
        returned = (file for call in self.calls for file in call.files)
        return tuple(file for file in (*self.request.files, *self.materials.earlier_files, *returned) if file.sha256)
