"""The payloads with which a signal is checked, classified and passed on."""

from pydantic import Field, JsonValue

from ..base import Frozen, Ref
from ..missions import changes as c
from ..missions.request import MissionKey


class RawSignal(Frozen):
    """A signal as it came. Its payload is not checked until `receive` reads it."""

    kind: c.MessageKind
    id: str
    payload: JsonValue = None
    expired: bool = False
    fault: str | None = None
    recorded: bool = Field(default=False, exclude_if=lambda value: not value)
    """Nobody sent it: a trial Mission wants its original's answer to the Interaction that `payload` names."""


class SteeringMessage(Frozen):
    """A signal, checked and with its text stored. For an answer, `text` is what it adds to the goal."""

    id: str
    kind: c.MessageKind
    sent_as: c.MessageKind
    text: Ref | None = None
    task: str | None = None
    by: str | None = None
    sender: Ref | None = None
    undo: bool = False
    answered: c.Answered | None = None
    fault: str | None = None
    unchecked: bool = False
    """Its answer edits a call's arguments, which the App's own code has yet to check."""
    undoes_ended: bool = False
    """It asks for the undo of a Mission that has failed or been cancelled."""
    event: str | None = None
    """The name of the notification that it tells of, which is stored by now."""


class SignalInput(Frozen):
    mission: MissionKey
    mail: RawSignal
    unchecked: SteeringMessage | None = None
    """The signal has been read as this, and only its edit is left to check."""


class Unclassified(Frozen):
    mission: MissionKey
    message: SteeringMessage


class Forward(Frozen):
    mission: MissionKey
    follow_up: c.FollowUp
