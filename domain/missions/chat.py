"""A conversation as a chat shows it, worked out from its Missions' events."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal

from pydantic import Field

from ..base import Frozen, to_json
from ..llm.replies import as_object, as_objects, as_text
from .request import Origin
from .shortfalls import Shortfall
from .view import Event, Summary

# For each kind of free text, the event that carries it out and so repeats its words.
_ECHOES = {
    "guide": "guidance.added",
    "revise_goal": "goal.revised",
    "answer": "interaction.answered",
    "follow_up": "follow_up.queued",
}
_FATES = ("message.ignored", "message.rejected", "message.late")
CHAT_EVENTS = (
    *_ECHOES.values(),
    *_FATES,
    *("message.classified", "interaction.opened", "follow_up.started"),
    *("mission.completed", "mission.failed"),
)

_ATTACHED = "[Attached, to be read with read_artifact: "
_ATTACHED_AT_END = re.compile(rf"\n\n{re.escape(_ATTACHED)}(\[\"[^\n]*\"\])\]$")


class ChatEntry(Frozen):
    """Something that was said. `kind` is `request`, `question`, `answer` or `error`, or what a message was taken as.

    A user's message that did nothing has its `fate`, with the reason as its `note`.
    """

    role: Literal["user", "assistant"]
    kind: str
    text: str
    time: datetime
    id: str | None = Field(default=None, description="The id under which a message to a live Mission was sent.")
    by: str | None = None
    files: tuple[str, ...] = Field(default=(), description="The names of its Mission's artifacts.")
    fate: str | None = None
    note: str = ""


class ChatExchange(Frozen):
    """What was said in one Mission. An imported turn is an exchange too, and has no `mission`."""

    time: datetime
    entries: tuple[ChatEntry, ...]
    mission: Summary | None = None
    origin: Origin | None = None
    shortfalls: tuple[Shortfall, ...] = ()


class ChatPage(Frozen):
    exchanges: tuple[ChatExchange, ...] = Field(description="Oldest first.")
    before: datetime | None = Field(description="Send this as `before` for the earlier ones. Null if there are none.")


def attachment_note(names: Sequence[str]) -> str:
    """The words that tell a live Mission's agents of a message's files."""
    return f"{_ATTACHED}{to_json([*names])}]"


def from_user(kind: str, text: str, time: datetime, files: Sequence[str] = ()) -> ChatEntry:
    """With the files of an `attachment_note` as files again."""
    if found := _ATTACHED_AT_END.search(text):
        with suppress(ValueError):
            text, files = text[: found.start()], [str(name) for name in json.loads(found[1])]
    return ChatEntry(role="user", kind=kind, text=text, time=time, files=tuple(files))


def during(events: Sequence[Event], *, is_carried_on: bool) -> list[ChatEntry]:
    """What was said between a Mission's request and its end. A retry or a fork `is_carried_on`."""
    started = {as_text(event.data["message"]) for event in events if event.type == "follow_up.started"}
    answered = {as_text(event.data["interaction"]) for event in events if event.type == "interaction.answered"}
    entries: list[ChatEntry] = []
    echo = None
    for event in events:
        data, id, by = event.data, as_text(event.data.get("message")), as_text(event.data.get("by"))
        is_echo, echo = event.type == echo, None
        if event.type in _FATES:
            fate = {"fate": event.type.removeprefix("message."), "note": as_text(data.get("note"))}
            entries = [entry.model_copy(update=fate) if entry.id == id else entry for entry in entries]
        elif event.type == "interaction.opened":
            # One that is still open is shown as a card, on which it can be answered.
            if data["kind"] == "question" and data["interaction"] in answered:
                text = as_text(as_object(data["question"]).get("prompt") or data["headline"])
                entries.append(ChatEntry(role="assistant", kind="question", text=text, time=event.time))
        elif not is_echo and (said := _said(event, is_carried_on=is_carried_on)):
            entries.append(from_user(*said, event.time).model_copy(update={"id": id or None, "by": by or None}))
            echo = _ECHOES.get(said[0]) if event.type == "message.classified" else None
    # A follow-up that has started is the request of a later Mission.
    return [entry for entry in entries if entry.id not in started]


def _said(event: Event, *, is_carried_on: bool) -> tuple[str, str] | None:
    """The kind and the words of a user's message."""
    data, text = event.data, as_text(event.data.get("text"))
    # A retry begins with its original's guidance again, from nobody.
    is_new = bool(data.get("by")) or not is_carried_on
    match event.type:
        case "message.classified":
            return as_text(data["kind"]), text
        case "follow_up.queued":
            return "follow_up", text
        case "guidance.added" if is_new:
            return "guide", text
        case "goal.revised" if is_new and data["cause"] == "revised":
            return "revise_goal", text
        case "interaction.answered" if data["kind"] == "question":
            return "default" if data["expired"] else "answer", as_text(as_object(data["answer"]).get("text"))
        case _:
            return None


def ending(events: Sequence[Event], files: Sequence[str]) -> tuple[list[ChatEntry], tuple[Shortfall, ...]]:
    """A Mission's answer or error with the `files` that it made, and its shortfalls."""
    for event in events:
        if event.type in ("mission.completed", "mission.failed"):
            data, kind = event.data, "answer" if event.type == "mission.completed" else "error"
            text = ": ".join(filter(None, (as_text(data.get(name)) for name in ("answer", "error", "cause"))))
            entry = ChatEntry(role="assistant", kind=kind, text=text, time=event.time, files=tuple(files))
            return [entry], tuple(map(Shortfall.model_validate, as_objects(data.get("shortfalls"))))
    return [], ()
