"""A recording: what a Mission was given, what the world and people told it, and what it did."""

from typing import Literal

from pydantic import AwareDatetime, Field, JsonValue

from ..agents.specs import Effect
from ..base import Frozen, JsonObject
from ..interactions.answers import Answer, Question
from ..interactions.kinds import InteractionKind
from ..llm.earlier_turns import EarlierTurns
from ..llm.materials import Materials
from ..llm.messages import Image
from ..missions.artifacts import Artifact
from ..missions.request import Attachment, Request
from ..missions.state import MissionStatus
from ..missions.view import Usage
from .marker import Stop as Stop
from .marker import StopReason as StopReason

CallSource = Literal["recording", "stand_in", "ran", "stopped"]
"""Where a trial Mission's call got its result. One that has `stopped` the Mission got none."""


class RecordedCall(Frozen):
    """A call that reached its tool or, in a trial, would have. One that was denied or not valid is none."""

    task: str = ""
    turn: int = 0
    ordinal: int = 0
    tool: str
    effect: Effect
    arguments: JsonObject = Field(default={})
    """Those with which it ran, after any edit by the policy or an approver."""
    result: str = ""
    failed: bool = False
    unsure: bool = False
    """It failed, and may have taken effect all the same."""
    repeats: bool = False
    """The ledger matched it with an earlier call, so it changed nothing more."""
    took_time: bool = False
    """It slept or waited for an event, so an equal call after it is no loop."""
    files: tuple[Artifact, ...] = ()
    """The artifacts that it saved."""
    images: tuple[Image, ...] = ()
    time: AwareDatetime | None = None
    """When it ended."""
    source: CallSource | None = None
    """None unless a trial made it."""


class RecordedAnswer(Frozen):
    kind: InteractionKind
    task: str | None = None
    question: Question
    """For a plan, its prompt is the hash of the plan's Tasks."""
    answer: Answer
    by: str | None = None
    expired: bool = False
    about_repeat: bool = False
    """The ledger asked, because the call might have repeated an earlier effect."""


class RecordedEvent(Frozen):
    """How a wait for an event ended, or an event that no wait took."""

    task: str = ""
    name: str
    data: JsonValue = None
    timed_out: bool = False
    time: AwareDatetime | None = None


class RecordedMessage(Frozen):
    """Guidance or a revised goal."""

    kind: Literal["guide", "revise_goal"]
    text: str
    task: str | None = None
    calls: dict[str, int] = Field(default={})
    """For each Task that had started when it came: how many calls that had made."""
    overtook: tuple[tuple[str, str, int], ...] = ()
    """The Task, the tool and the ordinal of each call that had yet to start, and was not run because of it."""


class RecordedCheck(Frozen):
    """The outcome of a `verify` or `check` command."""

    task: str
    command: str
    passed: bool
    output: str = ""


class Recording(Frozen):
    """It refers to nothing but the blobs of its `files`. Its text has markers for secrets, but `context` has not."""

    mission: str = ""
    request: Request
    time: AwareDatetime
    """When the Mission began. A trial's clock starts here."""
    history: tuple[tuple[str, str], ...] = ()
    earlier_turns: EarlierTurns | None = None
    earlier_effects: tuple[RecordedCall, ...] = ()
    earlier_artifacts: tuple[Attachment, ...] = ()
    """These three are what its conversation's earlier Missions had left."""
    quoted_users: tuple[str, ...] = ()
    """In a dataset: the other users who had spoken in that conversation. Erasing one of them deletes it."""
    materials: Materials = Materials()
    workspace: str | None = None
    memory: dict[str, tuple[JsonObject, ...]] = Field(default={})
    """For each Task, the records in its brief."""
    remembered: JsonObject = Field(default={})
    """What `ctx.remember` gave executors, by Task, attempt and step."""
    calls: tuple[RecordedCall, ...] = ()
    answers: tuple[RecordedAnswer, ...] = ()
    events: tuple[RecordedEvent, ...] = ()
    messages: tuple[RecordedMessage, ...] = ()
    checks: tuple[RecordedCheck, ...] = ()

    release: str | None = None
    status: MissionStatus = "completed"
    answer: str | None = None
    error: str | None = None
    usage: Usage = Usage()
    """Of the model calls that a trial makes too. Its `cost` is None unless each had a price."""
    seconds: float = 0
    """The time that it worked, without that for which it was paused or waited."""
    stop: Stop | None = None

    @property
    def effects(self) -> tuple[RecordedCall, ...]:
        """The changes that it made or tried to make or, as a trial, would have. Oldest first."""
        return tuple(call for call in self.calls if call.effect != "read" and not call.repeats)

    @property
    def files(self) -> tuple[Attachment, ...]:
        """Every blob that it needs. The size of a picture is not known."""
        files = [*self.request.files, *self.materials.earlier_files, *self.earlier_artifacts]
        for call in self.calls:
            files += (Attachment(name=file.name, sha256=file.sha256, size=file.size) for file in call.files)
            files += (Attachment(name=image.name, sha256=image.sha256) for image in call.images)
        return tuple(file for file in files if file.sha256)
