"""Building an A2A task's JSON from a Mission's events, for the service and for push notifications."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ..base import Frozen, to_json
from ..errors import InvalidInput
from ..interactions.kinds import KINDS, KindSpec
from ..missions.changes import Awaited
from ..missions.shortfalls import Shortfall, notice
from ..missions.view import Event
from ..missions.waiting import described
from ..text import abridge

A2aJson = dict[str, Any]

_ENDS = {"mission.completed": "COMPLETED", "mission.failed": "FAILED", "mission.cancelled": "CANCELED"}
STATUS_EVENTS = ("mission.started", "interaction.opened", "interaction.answered", "interaction.withdrawn", *_ENDS)
WAIT_EVENTS = ("task.waiting", "task.resumed", "task.failed", "task.cancelled", "task.superseded", "attempt.failed")
"""These change only the message of a task that is working, so they are not pushed."""

_HISTORY_CHARACTERS = 20_000
_NAMING = re.compile(r"\s*([\w.-]{1,128})(?::\s*|\s+)(.*)", re.DOTALL)


class PushConfig(Frozen):
    """Where a task's changes are posted."""

    id: str
    url: str


@dataclass
class A2aTaskView:
    """`sequence` is how far the log has been read, and `time` when the status last changed."""

    id: str
    context: str
    time: datetime
    sequence: int = 0
    history: list[A2aJson] = field(default_factory=list[A2aJson])
    asked: dict[str, Event] = field(default_factory=dict[str, Event])
    """The event that opened each Interaction which the Mission has had."""
    open: list[str] = field(default_factory=list[str])
    end: Event | None = None
    waits: dict[str, Event] = field(default_factory=dict[str, Event])
    """For each Task that waits for a time or an event, the event that said so."""

    def take(self, event: Event) -> None:
        self.sequence = event.sequence
        if event.type in WAIT_EVENTS:
            self.waits.pop(task := _data(event)["task"], None)
            if event.data.get("on") in ("timer", "event"):
                self.waits[task] = event
        if event.type not in STATUS_EVENTS:
            return
        self.time, data = event.time, _data(event)
        if event.type in _ENDS:
            self.end, self.open = event, []
        elif event.type == "mission.started":
            self._said(event, data["request"])
        elif event.type == "interaction.opened":
            self.asked[data["interaction"]] = event
            self.open = list(dict.fromkeys([*self.open, data["interaction"]]))
            self.history.append(self._asking(event))
        else:
            self.open = [id for id in self.open if id != data["interaction"]]
            if answer := data.get("answer"):
                edited = to_json(answer["arguments"]) if "arguments" in answer else None
                self._said(event, ": ".join(filter(None, [answer.get("choice"), answer.get("text"), edited])))

    def _said(self, event: Event, text: str) -> None:
        self.history.append(self._message(event, "USER", {"text": abridge(text, _HISTORY_CHARACTERS)}))

    def _message(self, event: Event, role: str, *parts: A2aJson) -> A2aJson:
        ids = {"messageId": f"{self.id}/{event.sequence}", "taskId": self.id, "contextId": self.context}
        return {**ids, "role": f"ROLE_{role}", "parts": [*parts]}

    def _asking(self, event: Event) -> A2aJson:
        data = _data(event)
        question: A2aJson = data["question"] or {"prompt": data["headline"]}
        id, options = data["interaction"], question.get("options") or data["options"]
        facts = {"interaction": id, "kind": data["kind"], "options": options}
        if question.get("tool"):
            # As text, since A2A's numbers are floats and an approval is for the exact arguments.
            facts |= {"tool": question["tool"], "arguments": to_json(question.get("arguments"))}
        if KINDS[data["kind"]].takes_text:
            how = f"\n\nSome answers: {'; '.join(options)}" if options else ""
        else:
            how = "\n\nReply " + " or ".join(f'"{id}: {option}"' for option in options)
        return self._message(event, "AGENT", {"text": question["prompt"] + how}, {"data": facts})

    def kind(self, interaction: str) -> KindSpec:
        return KINDS[_data(self.asked[interaction])["kind"]]

    @property
    def shown(self) -> str | None:
        """The Interaction in the status: the oldest that asks for credentials, or else the oldest."""
        return min(self.open, key=lambda id: not self.kind(id).asks_for_credentials, default=None)

    @property
    def shown_wait(self) -> Event | None:
        """The wait in the status: the one with the earliest deadline, unless there is more important news."""
        waits = () if self.end or self.open else self.waits.values()
        return min(waits, key=lambda event: _awaited(event).order, default=None)

    @property
    def state(self) -> str:
        if self.end:
            return f"TASK_STATE_{_ENDS[self.end.type]}"
        if shown := self.shown:
            return "TASK_STATE_AUTH_REQUIRED" if self.kind(shown).asks_for_credentials else "TASK_STATE_INPUT_REQUIRED"
        return "TASK_STATE_WORKING" if self.history else "TASK_STATE_SUBMITTED"

    @property
    def status(self) -> A2aJson:
        status: A2aJson = {"state": self.state, "timestamp": f"{self.time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
        if shown := self.shown:
            status["message"] = self._asking(self.asked[shown])
        elif wait := self.shown_wait:
            facts = {"waiting": {name: wait.data[name] for name in ("on", "name", "until")}}
            said = f"Waiting {described(_awaited(wait))}."
            status["message"] = self._message(wait, "AGENT", {"text": said}, {"data": facts})
        elif self.end and self.end.type == "mission.failed":
            data = _data(self.end)
            why = ": ".join(filter(None, [data["error"], data["cause"]]))
            status["message"] = self._message(self.end, "AGENT", {"text": why})
        elif self.end and (listed := _data(self.end).get("shortfalls")):
            said = notice([Shortfall.model_validate(each) for each in listed])
            status["message"] = self._message(self.end, "AGENT", {"text": said}, {"data": {"shortfalls": listed}})
        return status

    @property
    def answers(self) -> list[A2aJson]:
        """The answer as an artifact, once there is one."""
        if not (self.end and (answer := self.end.data.get("answer"))):
            return []
        return [{"artifactId": "answer", "name": "answer", "parts": [{"text": answer, "mediaType": "text/plain"}]}]

    @property
    def task(self) -> A2aJson:
        return {"id": self.id, "contextId": self.context, "status": self.status, "artifacts": self.answers}

    @property
    def update(self) -> A2aJson:
        return {"taskId": self.id, "contextId": self.context, "status": self.status}

    def notification(self, most_bytes: int) -> bytes:
        """A `StreamResponse`. One that would be too large keeps its state and loses its text."""
        whole = to_json({"task": self.task} if self.answers else {"statusUpdate": self.update}).encode()
        if len(whole) <= most_bytes:
            return whole
        bare = {name: value for name, value in self.status.items() if name != "message"}
        return to_json({"statusUpdate": {**self.update, "status": bare}}).encode()

    def named_in(self, text: str) -> tuple[str | None, str]:
        """The Interaction with whose id a text begins, and the rest."""
        found = _NAMING.fullmatch(text)
        return (found[1], found[2]) if found and found[1] in self.asked else (None, text)

    def meant(self) -> str | None:
        """The Interaction for a message that names none. It may have been written before the latest was opened.

        That is harmless for a question, which grants nothing. A decision must name what it decides.
        """
        if not (shown := self.shown):
            return None
        if len(self.asked) == 1 or self.kind(shown).takes_text:
            return shown
        raise InvalidInput(
            "the task has asked more than one thing, so the message must name what it answers: "
            f'read the status, and begin the text with its Interaction, as in "{shown}: ANSWER"'
        )


def _awaited(event: Event) -> Awaited:
    return Awaited(event=_data(event)["name"], until=_data(event)["until"])


def _data(event: Event) -> A2aJson:
    return event.data
