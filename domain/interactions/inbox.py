"""The read models for whoever decides and audits: an Interaction with its context and outcome, and denied calls."""

from datetime import datetime
from typing import Literal

from ..base import Frozen, JsonObject
from ..missions.view import EffectStatus, Interaction, TaskView
from .answers import Approval

MOST_ITEMS = 500

InteractionStatus = Literal["open", "answered", "withdrawn"]


class GivenAnswer(Frozen):
    """The answer that stands. `arguments` are an approver's edit, and `expired` says that it is the default.

    One that `declines` lets nothing more happen. It is not `applied` until a worker has given it to the Mission.
    """

    choice: str | None = None
    text: str = ""
    arguments: JsonObject | None = None
    by: str | None = None
    time: datetime | None = None
    expired: bool = False
    declines: bool = False
    applied: bool = False


class RepeatedEffect(Frozen):
    """An effect that a call may repeat. That of another user's Mission has no `arguments` or `result` here."""

    mission: str
    tool: str
    status: EffectStatus
    time: datetime
    arguments: JsonObject | None = None
    result: str | None = None
    approval: Approval | None = None


class InboxItem(Interaction):
    """An Interaction with what a person needs to decide on it and, once it is not `open`, what became of it.

    `request` is the user's own words, with their later changes. `plan` has the Tasks of a plan that waits for approval.
    Unless the Mission `has_worker`, an answer is kept until it has one.
    """

    mission: str
    status: InteractionStatus
    title: str
    request: str
    user: str | None = None
    app: str | None = None
    paused: bool = False
    has_worker: bool = True
    earlier: tuple[RepeatedEffect, ...] = ()
    plan: tuple[TaskView, ...] = ()
    answer: GivenAnswer | None = None


class InboxPage(Frozen):
    """The oldest of the `count` Interactions that match. `has_worker` is whether any worker at all is running."""

    count: int
    items: tuple[InboxItem, ...]
    has_worker: bool


class DeniedCall(Frozen):
    """A call that was not run. Without an `approval`, it was the App's policy that denied it."""

    task: str
    tool: str
    arguments: JsonObject
    reason: str = ""
    approval: Approval | None = None
    time: datetime
