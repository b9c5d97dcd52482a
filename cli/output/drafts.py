"""The live preview of what models are writing, as a few lines for each under a Mission's tree."""

from dataclasses import dataclass, field

from rich.cells import chop_cells
from rich.text import Text

from ...domain.llm.replies import as_text
from ...domain.missions.view import Event
from ...domain.text import printable
from .console import text

PIECES = ("model.reasoning", "model.text")
_LOOKS = {"model.reasoning": ("┊", "dim italic"), "model.text": ("│", "")}
_LINES, _REASONING_LINES = 8, 2
_ENDS = {"task.completed", "task.failed", "task.cancelled", "task.superseded", "attempt.failed", "attempt.rejected"}


def writer(event: Event) -> str:
    """Who made a model call: its Task, its operation, or both."""
    task, operation = as_text(event.data.get("task")), as_text(event.data.get("operation"))
    return operation if not task else task if operation == "task" else f"{task} ({operation})"


def quoted(kind: str, line: str) -> Text:
    """A model's line, behind a bar that tells reasoning from text, and both from what Perdure says."""
    bar, style = _LOOKS[kind]
    return Text.assemble((f"{bar} ", "dim"), text(line, style))


class LineWrapper:
    """Breaks text into lines while it arrives. A line that it has given out never changes."""

    def __init__(self, width: int | None) -> None:
        self.rest = ""
        """The line that is still being written."""
        self._width = width and max(width, 20)

    def add(self, piece: str) -> list[str]:
        # A piece can end between the two characters of a CRLF.
        arrived = self.rest + printable(piece.replace("\r", "")).replace("\t", "    ")
        *whole, self.rest = (part for line in arrived.split("\n") for part in self._wrapped(line))
        return whole

    def _wrapped(self, line: str) -> list[str]:
        if not (width := self._width) or not line:
            return [line]
        parts: list[str] = []
        start = 0
        while start < len(line):
            part = chop_cells(line[start : start + width], width)[0] or line[start]
            if start + len(part) < len(line) and " " in part:
                part = part[: part.rindex(" ") + 1]
            parts.append(part)
            start += len(part)
        return parts


class _Tail:
    def __init__(self, width: int) -> None:
        self._flow = LineWrapper(width)
        self._whole: list[str] = []

    def add(self, piece: str) -> None:
        self._whole = [line for line in self._whole + self._flow.add(piece) if line.strip()][-_LINES:]

    def last(self, number: int) -> list[str]:
        return [line for line in (*self._whole, self._flow.rest) if line.strip()][-number:] if number > 0 else []


@dataclass
class _Draft:
    writer: str
    task: object
    tails: dict[str, _Tail] = field(default_factory=dict[str, _Tail])

    def add(self, kind: str, piece: str, width: int) -> None:
        self.tails.setdefault(kind, _Tail(width - 4)).add(piece)

    def _last(self, kind: str, number: int) -> list[Text]:
        tail = self.tails.get(kind)
        return [Text("  ") + quoted(kind, line) for line in tail.last(number)] if tail else []

    def lines(self, room: int) -> list[Text]:
        reply = self._last("model.text", room)
        reasoning = self._last("model.reasoning", min(room - len(reply), _REASONING_LINES if reply else room))
        title = Text.assemble(text(self.writer, "bold"), ("" if reply else " is thinking", "dim"))
        return [title, *reasoning, *reply] if reply or reasoning else []


class Drafts:
    """The end of each call's text and reasoning. `lines` may be called from a display's thread."""

    def __init__(self) -> None:
        self._calls: dict[object, _Draft] = {}

    def __contains__(self, call: object) -> bool:
        return call in self._calls

    def __len__(self) -> int:
        return len(self._calls)

    def apply(self, event: Event, width: int) -> None:
        call, task, reply = event.data.get("call"), event.data.get("task"), as_text(event.data.get("text"))
        if event.type in PIECES:
            self._calls[call] = draft = self._calls.get(call) or self._begin(event)
            draft.add(event.type, reply, width)
        elif event.type == "model.replied" and task and reply:
            # It stays while the turn's tools run, and so a quick reply can be read too.
            self._calls[call] = draft = self._begin(event)
            draft.add("model.text", reply, width)
        elif event.type in ("model.replied", "model.failed"):
            self._calls.pop(call, None)
        elif event.type in _ENDS or event.type == "goal.revised":
            # A model call that was cancelled has no event of its own.
            self._forget(task)

    def _begin(self, event: Event) -> _Draft:
        if task := event.data.get("task"):
            self._forget(task)
        return _Draft(writer(event), task)

    def _forget(self, task: object) -> None:
        for call in [call for call, draft in self._calls.items() if draft.task == task]:
            del self._calls[call]

    def lines(self, room: int) -> list[Text]:
        """At most `room` lines, shared evenly, in an order that does not change from turn to turn."""
        drafts = sorted(self._calls.copy().values(), key=lambda draft: draft.writer)
        shown = drafts if 2 * len(drafts) <= room else drafts[: max(0, room - 1) // 2]
        hidden = [text(f"and {len(drafts) - len(shown)} more", "dim")] if 0 < len(shown) < len(drafts) else []
        each = min(_LINES, (room - len(hidden)) // max(1, len(shown)) - 1)
        return [*(line for draft in shown for line in draft.lines(each)), *hidden]
