"""A Mission's events as the items that a chat shows, for AG-UI and ACP. The same events give the same ids."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from ...client import MissionHandle
from ...domain.base import JsonObject
from ...domain.errors import InvalidInput
from ...domain.llm.replies import as_object, as_objects, as_text, parse_arguments
from ...domain.llm.tool_definitions import call_id
from ...domain.missions.changes import Awaited
from ...domain.missions.shortfalls import Shortfall, notice
from ...domain.missions.state import MissionStatus
from ...domain.missions.view import Event, Interaction, TaskView
from ...domain.missions.waiting import described
from ...domain.text import headline

ID_PREFIX = "perdure:"
"""The start of every id that a timeline gives."""

PAUSED = "Paused. Say when to go on."

_Data = Mapping[str, Any]

_TASK_ENDS = ("completed", "skipped", "failed", "blocked", "cancelled", "superseded")
_STOPS = {f"task.{end}": end for end in _TASK_ENDS} | {"attempt.failed": "pending", "attempt.rejected": "pending"}
_CLIPPED = {"tool.called": "arguments", "tool.completed": "result", "tool.failed": "result"}


@dataclass(frozen=True)
class Subagent:
    """An attempt at a planned or delegated Task. An item without a Subagent comes from the Mission itself."""

    id: str
    task: TaskView
    parent: "Subagent | None"


@dataclass
class Draft:
    """The text or the reasoning of one try of a model call."""

    id: str
    kind: Literal["text", "reasoning"]
    by: Subagent | None
    task: str | None = None
    call: int = 0
    text: str = ""


@dataclass(frozen=True)
class CallStarted:
    id: str
    by: Subagent | None
    task: str
    tool: str
    arguments: str

    @property
    def parsed(self) -> JsonObject:
        with suppress(InvalidInput):
            return parse_arguments(self.arguments)
        return {}


@dataclass(frozen=True)
class DraftWritten:
    draft: Draft
    piece: str


@dataclass(frozen=True)
class DraftClosed:
    """A draft is complete. If it is not `kept`, the chat must remove it."""

    draft: Draft
    kept: bool


@dataclass(frozen=True)
class CallReturned:
    call: CallStarted
    result: str
    failed: bool


@dataclass(frozen=True)
class SubagentStopped:
    subagent: Subagent
    outcome: str
    failed: bool


@dataclass(frozen=True)
class StatusChanged:
    """One Task has a new status or, with none, the plan or the Mission has changed."""

    task: TaskView | None = None


@dataclass(frozen=True)
class InteractionOpened:
    interaction: Interaction
    by: Subagent | None
    call: CallStarted | None


@dataclass(frozen=True)
class InteractionClosed:
    """`answer` is None if the Interaction was withdrawn."""

    asked: InteractionOpened
    answer: str | None


TimelineItem = (
    DraftWritten
    | DraftClosed
    | CallStarted
    | CallReturned
    | Subagent
    | SubagentStopped
    | StatusChanged
    | InteractionOpened
    | InteractionClosed
)


class Timeline:
    def __init__(self, handle: MissionHandle) -> None:
        self.handle = handle
        self.prefix = f"{ID_PREFIX}{handle.id}/"
        self.sequence = 0
        self.status: MissionStatus = "running"
        self.outcome: str | None = None
        """The answer, or the error."""
        self.shortfalls: list[Shortfall] = []
        self.plan_version = 0
        self.plan: dict[str, TaskView] = {}
        """Empty on the direct route."""
        self.asked: dict[str, InteractionOpened] = {}
        self.open: dict[str, InteractionOpened] = {}
        self._delegated: dict[str, TaskView] = {}
        self._live: dict[str, Subagent | None] = {}
        self._drafts: dict[str, Draft] = {}
        self._discarded: set[str] = set()
        self._calls: dict[str, CallStarted] = {}
        self._waits: dict[str, Awaited] = {}
        self._last_reply = ""

    @property
    def has_ended(self) -> bool:
        return self.status not in ("running", "paused")

    @property
    def subagents(self) -> list[Subagent]:
        """Those at work, each after its parent."""
        return [each for each in self._live.values() if each]

    async def apply(self, event: Event) -> list[TimelineItem]:
        data: _Data = event.data
        # An event of format 1 does not say whether it is clipped.
        if (field := _CLIPPED.get(event.type)) and data.get("clipped", True):
            data = {**data, field: await self._whole(field, data) or data[field]}
        self.sequence = event.sequence
        return list(self._items(event.type, data))

    async def _whole(self, field: str, data: _Data) -> str | None:
        """An event holds only the start of long arguments and results."""
        id = call_id(data["turn"], data["call"])
        for message in await self.handle.transcript(data["task"], data["attempt"], turn=data["turn"]):
            if field == "result" and message.get("tool_call_id") == id:
                return as_text(message.get("content"))
            for call in as_objects(message.get("tool_calls")):
                if field == "arguments" and call.get("id") == id:
                    return as_text(as_object(call.get("function")).get("arguments"))
        return None

    def _items(self, type: str, data: _Data) -> Iterator[TimelineItem]:
        task: str = data.get("task") or ""
        match type:
            case "model.text" | "model.reasoning" | "model.replied" if task and task not in self._live:
                pass
            case "model.text" | "model.reasoning":
                yield from self._write("text" if type == "model.text" else "reasoning", data)
            case "model.failed":
                yield from self._discard(lambda draft: draft.call == data["call"])
            case "model.replied":
                yield from self._reply(data)
            case "goal.revised":
                # A model call that was cancelled has no event of its own.
                yield from self._discard(lambda draft: draft.task is None)
            case "tool.called":
                id = self._call_id(data)
                self._calls[id] = CallStarted(id, self._live.get(task), task, data["tool"], data["arguments"])
                yield self._calls[id]
            case "tool.completed" | "tool.failed" if call := self._calls.pop(self._call_id(data), None):
                yield CallReturned(call, data["result"], type == "tool.failed")
            case "plan.created" | "plan.revised" if data["reason"] != "direct":
                kept = {id: self.plan[id] for id in data["kept"] if id in self.plan}
                self.plan = {spec["id"]: _planned(spec, kept.get(spec["id"])) for spec in data["tasks"]}
                self.plan_version = data["version"]
                yield StatusChanged()
            case "task.delegated":
                self._delegated[task] = _task(data["spec"], "running", data["parent"])
            case "task.expanded":
                self._delegated |= {spec["id"]: _task(spec, "running", task) for spec in data["tasks"]}
            case "task.started":
                yield from self._start(task, data["attempt"])
            case "task.waiting" if data["on"] in ("timer", "event"):
                yield from self._wait(task, Awaited(event=data["name"], until=data["until"]))
            case _ if type in _STOPS:
                said = data.get("result") or data.get("reason") or f"the Task is {_STOPS[type]}"
                failed = type not in ("task.completed", "task.skipped") or bool(data.get("shortfall"))
                yield from self._stop(task, said, failed=failed)
                yield from self._move(task, _STOPS[type], data.get("shortfall"))
            case "interaction.opened":
                yield self._ask(data)
            case "interaction.answered" | "interaction.withdrawn" if asked := self.open.pop(data["interaction"], None):
                answer = as_object(data.get("answer"))
                yield InteractionClosed(asked, as_text(answer.get("choice") or answer.get("text")) or None)
            case "mission.paused" | "mission.resumed":
                self.status = "paused" if type == "mission.paused" else "running"
                yield StatusChanged()
            case "mission.completed":
                self.shortfalls = [Shortfall.model_validate(each) for each in data.get("shortfalls", ())]
                yield from self._end("completed", data["answer"])
            case "mission.failed":
                yield from self._end("failed", ": ".join(filter(None, [data["error"], data["cause"]])))
            case "mission.cancelled":
                yield from self._end("cancelled", None)
            case _:
                pass

    def _draft_id(self, kind: str, data: _Data) -> str:
        return f"{self.prefix}{kind}/{data['call']}/{data['try']}"

    def _write(self, kind: Literal["text", "reasoning"], data: _Data) -> Iterator[TimelineItem]:
        id, task = self._draft_id(kind, data), data["task"]
        if id in self._discarded:
            return
        if id not in self._drafts:
            yield from self._discard(lambda draft: draft.task == task and draft.kind == kind == "text")
            self._drafts[id] = Draft(id, kind, self._live.get(task), task, data["call"])
        self._drafts[id].text += data["text"]
        yield DraftWritten(self._drafts[id], data["text"])

    def _discard(self, which: Callable[[Draft], bool]) -> Iterator[TimelineItem]:
        for draft in [each for each in self._drafts.values() if which(each)]:
            self._discarded.add(draft.id)
            yield DraftClosed(self._drafts.pop(draft.id), kept=False)

    def _reply(self, data: _Data) -> Iterator[TimelineItem]:
        if reasoning := self._drafts.pop(self._draft_id("reasoning", data), None):
            yield DraftClosed(reasoning, kept=True)
        whole, by = as_text(data["text"]), self._live.get(data["task"])
        if (draft := self._drafts.get(self._draft_id("text", data))) and draft.text.strip() == whole.strip():
            yield DraftClosed(self._drafts.pop(draft.id), kept=True)
        else:
            yield from self._discard(lambda draft: draft.call == data["call"])
            yield from self._say(f"reply/{data['call']}", by, whole)
        if whole and not by:
            self._last_reply = whole

    def _say(self, name: str, by: Subagent | None, text: str) -> Iterator[TimelineItem]:
        if text.strip():
            draft = Draft(self.prefix + name, "text", by, text=text)
            yield from (DraftWritten(draft, text), DraftClosed(draft, kept=True))

    def _wait(self, task: str, awaited: Awaited) -> Iterator[TimelineItem]:
        """A Task reports its wait again whenever it has been woken in vain."""
        if self._waits.get(task) != awaited:
            self._waits[task] = awaited
            yield from self._say(f"waiting/{self.sequence}", self._live.get(task), f"Waiting {described(awaited)}.")

    def _call_id(self, data: _Data) -> str:
        return f"{self.prefix}call/{data['task']}/{data['attempt']}/{data['turn']}/{data['call']}"

    def _start(self, id: str, attempt: int) -> Iterator[TimelineItem]:
        yield from self._stop(id, "another attempt has taken its place", failed=True)
        yield from self._move(id, "running")
        self._live[id] = None
        if task := self.plan.get(id) or self._delegated.get(id):
            self._live[id] = begun = Subagent(
                f"{self.prefix}task/{id}/{attempt}", task, self._live.get(task.parent or "")
            )
            yield begun

    def _stop(self, task: str, outcome: str, *, failed: bool) -> Iterator[TimelineItem]:
        yield from self._discard(lambda draft: draft.task == task)
        for call in [each for each in self._calls.values() if each.task == task]:
            yield CallReturned(self._calls.pop(call.id), "The Task stopped before this call's outcome was known.", True)
        if subagent := self._live.pop(task, None):
            yield SubagentStopped(subagent, outcome, failed)

    def _move(self, task: str, status: str, shortfall: str | None = None) -> Iterator[TimelineItem]:
        if task in self.plan:
            self.plan[task] = self.plan[task].model_copy(update={"status": status, "shortfall": shortfall})
            yield StatusChanged(self.plan[task])

    def _ask(self, data: _Data) -> InteractionOpened:
        question: _Data = data["question"] or {"prompt": data["headline"]}
        fields = {name: data[name] for name in ("kind", "task", "expires_at", "default")}
        options = question.get("options") or data["options"]
        interaction = Interaction.model_validate({**question, **fields, "id": data["interaction"], "options": options})
        asked = InteractionOpened(interaction, self._live.get(data["task"]), self._call_behind(interaction))
        self.asked[interaction.id] = self.open[interaction.id] = asked
        return asked

    def _call_behind(self, interaction: Interaction) -> CallStarted | None:
        """An Interaction has the arguments as they will run, so with defaults and the policy's changes."""
        taken, arguments = [each.call for each in self.open.values()], interaction.arguments or {}

        def likeness(call: CallStarted) -> int:
            return sum(1 if arguments.get(name) == value else -1 for name, value in call.parsed.items())

        wanted = (interaction.task, interaction.tool)
        calls = [call for call in self._calls.values() if (call.task, call.tool) == wanted and call not in taken]
        return max(calls, key=likeness, default=None)

    def _end(self, status: MissionStatus, outcome: str | None) -> Iterator[TimelineItem]:
        for task in reversed([*self._live]):
            yield from self._stop(task, f"the Mission is {status}", failed=True)
        yield from self._discard(lambda _: True)
        for id in [*self.open]:
            yield InteractionClosed(self.open.pop(id), None)
        # An answer need not be a model's last reply: code may have written or changed it.
        answer, last = (outcome or "").strip(), self._last_reply.strip()
        is_only_corrected = bool(self.shortfalls and last) and answer.endswith(f"\n{last}")
        if status == "completed" and outcome and answer != last and not is_only_corrected:
            yield from self._say("answer", None, outcome)
        yield from self._say("shortfalls", None, notice(self.shortfalls))
        self.status, self.outcome = status, outcome
        yield StatusChanged()


def _planned(spec: _Data, kept: TaskView | None) -> TaskView:
    task = _task(spec, "pending")
    return task.model_copy(update={"status": kept.status, "shortfall": kept.shortfall}) if kept else task


def _task(spec: _Data, status: str, parent: str | None = None) -> TaskView:
    fields = {name: spec[name] for name in ("id", "instruction", "depends_on", "agent") if spec.get(name)}
    title = headline(spec.get("item", "")) or spec.get("title") or headline(spec["instruction"])
    return TaskView.model_validate({**fields, "title": title, "status": status, "parent": parent})
