"""Reading from a Mission's events what people and the world told it, and in which order its calls came."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast

from ..base import fingerprint
from ..interactions.answers import Answer, Question
from ..missions.artifacts import Artifact
from ..missions.view import Event
from .recording import RecordedAnswer, RecordedCheck, RecordedEvent, RecordedMessage

PLAN_EVENTS = ("plan.created", "plan.revised")
EVENTS_READ = (
    *PLAN_EVENTS,
    *("task.started", "task.waiting", "guidance.added", "goal.revised", "interaction.opened", "interaction.answered"),
    *("tool.called", "tool.completed", "tool.failed", "effect.started", "effect.replayed", "artifact.saved"),
    *("event.received", "event.taken", "event.timed_out", "review.verified", "review.returned"),
)

CallPlace = tuple[str, int, int, int]
"""A call's Task, attempt, turn and ordinal."""


@dataclass
class LoggedCall:
    place: CallPlace
    tool: str
    ended_at: datetime | None = None
    repeats: bool = False
    took_time: bool = False
    saved: list[Artifact] = field(default_factory=list[Artifact])
    """What its Task saved while it was under way, which another call of the same turn may have done."""


def plan_as_question(event: Event) -> Question:
    return Question(prompt=fingerprint(event.data["tasks"]))


def _place(data: dict[str, Any]) -> CallPlace:
    return data["task"], data["attempt"], data["turn"], data["call"]


class EventLog:
    """`overtaken` are the calls that were not run, because guidance or a revised goal came first."""

    def __init__(self, events: Iterable[Event], overtaken: Collection[CallPlace]) -> None:
        self.calls: dict[CallPlace, LoggedCall] = {}
        self.answers: list[tuple[str, RecordedAnswer]] = []
        """Each with the id of its Interaction."""
        self.messages: list[RecordedMessage] = []
        self._overtaken = overtaken
        self._plan = Question(prompt="")
        self._asked: dict[str, tuple[str | None, Question]] = {}
        self._made: dict[str, int] = {}
        self._open: defaultdict[str, list[LoggedCall]] = defaultdict(list)
        self._waits: list[RecordedEvent] = []
        self._untaken: list[RecordedEvent] = []
        self._checks: dict[tuple[str, int, str], RecordedCheck] = {}
        self._rounds = Counter[str]()
        for event in events:
            self._read(event, cast(dict[str, Any], event.data))

    @property
    def tasks(self) -> list[str]:
        return [*self._made]

    @property
    def events(self) -> tuple[RecordedEvent, ...]:
        return (*self._waits, *self._untaken)

    @property
    def checks(self) -> tuple[RecordedCheck, ...]:
        return tuple(self._checks.values())

    def _read(self, event: Event, data: dict[str, Any]) -> None:
        match event.type:
            case "plan.created" | "plan.revised":
                self._plan = plan_as_question(event)
            case "task.started" | "review.returned":
                self._made.setdefault(data["task"], 0)
                self._open[data["task"]].clear()
                self._rounds[data["task"]] += 1
            case "task.waiting" if data["on"] in ("timer", "event"):
                for call in self._open[data["task"]]:
                    call.took_time = True
            case "review.verified":
                # A rebase has the same result checked again, and the last outcome is the one that counted.
                check = RecordedCheck.model_validate(data)
                self._checks[check.task, self._rounds[check.task], check.command] = check
            case "guidance.added":
                self.messages.append(
                    RecordedMessage(kind="guide", text=data["text"], task=data["task"], calls=self._made)
                )
            case "goal.revised" if data["cause"] == "revised":
                # These calls end with their attempts, so no event of their own follows.
                waiting = (call for calls in self._open.values() for call in calls if call.place in self._overtaken)
                overtook = tuple((call.place[0], call.tool, call.place[3]) for call in waiting)
                self.messages.append(
                    RecordedMessage(kind="revise_goal", text=data["text"], calls=self._made, overtook=overtook)
                )
            case "interaction.opened" | "interaction.answered":
                self._read_interaction(event, data)
            case "event.received" | "event.taken" | "event.timed_out":
                self._read_wait(event, data)
            case "artifact.saved" if data["kind"] in ("output", "overflow"):
                for call in self._open[data["task"]]:
                    call.saved.append(Artifact.model_validate(data))
            case "tool.called":
                self._made[data["task"]] = self._made.get(data["task"], 0) + 1
                self.calls[_place(data)] = call = LoggedCall(_place(data), data["tool"])
                self._open[data["task"]].append(call)
            case "effect.started" | "effect.replayed":
                self.calls[_place(data)].repeats = event.type == "effect.replayed"
            case "tool.completed" | "tool.failed":
                self.calls[_place(data)].ended_at = event.time
                self._open[data["task"]] = [call for call in self._open[data["task"]] if not call.ended_at]
                if _place(data) in self._overtaken and self.messages:
                    overtook = (*self.messages[-1].overtook, (data["task"], data["tool"], data["call"]))
                    self.messages[-1] = self.messages[-1].model_copy(update={"overtook": overtook})
            case _:
                pass

    def _read_interaction(self, event: Event, data: dict[str, Any]) -> None:
        id = data["interaction"]
        if event.type == "interaction.opened":
            stored = Question.model_validate(data["question"] or {"prompt": data["headline"]})
            self._asked[id] = data["task"], self._plan if data["kind"] == "plan" else stored
        elif id in self._asked:
            (task, question), answer = self._asked[id], Answer.model_validate(data["answer"])
            about = {name: data[name] for name in ("kind", "by", "expired")}
            self.answers.append((id, RecordedAnswer(task=task, question=question, answer=answer, **about)))

    def _read_wait(self, event: Event, data: dict[str, Any]) -> None:
        found = RecordedEvent(
            task=data.get("task", ""),
            name=data["name"],
            data=data.get("data"),
            timed_out=event.type == "event.timed_out",
            time=event.time,
        )
        if event.type == "event.received":
            self._untaken.append(found)
            return
        self._waits.append(found)
        if taken := next((each for each in self._untaken if (each.name, each.data) == (found.name, found.data)), None):
            self._untaken.remove(taken)
