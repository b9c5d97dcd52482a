"""The event log for a reader: a line for each event, with the pieces of models' replies joined into lines."""

from collections.abc import AsyncIterator
from contextlib import nullcontext
from dataclasses import dataclass

from rich.console import Group
from rich.live import Live
from rich.text import Text

from ...domain.llm.replies import as_text
from ...domain.missions.events import MISSION_ENDS
from ...domain.missions.view import Event
from . import render
from .console import fitted, out, stdout, text
from .drafts import PIECES, LineWrapper, quoted, writer

_VERBS = {"model.reasoning": "thinks", "model.text": "writes"}


def _label(event: Event, verb: str) -> Text:
    return Text.assemble((f"{event.sequence:>4}   ", "dim"), text(writer(event), "bold"), (f" {verb} ", "dim"))


def _flow(label: Text) -> LineWrapper:
    return LineWrapper(stdout.width - label.cell_len - 2 if stdout.is_terminal else None)


@dataclass
class _StreamingReply:
    latest: Event
    flow: LineWrapper

    def lines(self, *lines: str) -> list[Text]:
        kind = self.latest.type
        return [_label(self.latest, _VERBS[kind]) + quoted(kind, line) for line in lines]

    def rest(self) -> list[Text]:
        return self.lines(self.flow.rest) if self.flow.rest.strip() else []


class _Log:
    """Only whole lines are printed, each with its writer's name, so that parallel agents stay apart."""

    def __init__(self) -> None:
        self._writing: dict[object, _StreamingReply] = {}
        self._said: dict[object, str] = {}

    def unfinished(self) -> list[Text]:
        return [line for writing in self._writing.copy().values() for line in writing.rest()]

    def lines(self, event: Event) -> list[Text]:
        if event.type in PIECES:
            return self._piece(event)
        if event.type in ("model.replied", "model.failed"):
            return self._outcome(event)
        # The Mission's last event stays the last line, though a call was cut short.
        return [*(self.finish() if event.type in MISSION_ENDS else []), _line(event)]

    def finish(self) -> list[Text]:
        lines, self._writing = self.unfinished(), {}
        return lines

    def _close(self, call: object) -> list[Text]:
        writing = self._writing.pop(call, None)
        return writing.rest() if writing else []

    def _piece(self, event: Event) -> list[Text]:
        call, piece = event.data.get("call"), as_text(event.data.get("text"))
        self._said[call] = self._said.get(call, "") + (piece if event.type == "model.text" else "")
        lines: list[Text] = []
        if not (writing := self._writing.get(call)) or writing.latest.type != event.type:
            lines = self._close(call)
            writing = self._writing[call] = _StreamingReply(event, _flow(_label(event, _VERBS[event.type])))
        writing.latest = event
        return lines + writing.lines(*writing.flow.add(piece))

    def _outcome(self, event: Event) -> list[Text]:
        call, final = event.data.get("call"), as_text(event.data.get("text"))
        lines, said = [*self._close(call), _line(event)], self._said.pop(call, None)
        if event.type == "model.failed" and said is not None:
            lines.append(_label(event, "failed:") + text("what this try wrote is discarded", "yellow"))
        elif event.type == "model.replied" and final.strip() != (said or "").strip():
            label = _label(event, "in fact wrote")
            whole = _flow(label).add(f"{final.strip()}\n") if final.strip() else []
            lines += [label + quoted("model.text", line) for line in whole] or [label + text("no text", "yellow")]
        return lines


def _line(event: Event) -> Text:
    return text(f"{event.sequence:>4} {render.moment(event.time)} ") + render.event(event)


async def print_events(events: AsyncIterator[Event], *, follow: bool) -> None:
    log = _Log()
    # On a terminal the lines that are still being written grow below the rest.
    display = Live(
        console=stdout,
        get_renderable=lambda: Group(*fitted(log.unfinished())),
        transient=True,
        refresh_per_second=10,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with display if follow and stdout.is_terminal and not stdout.is_dumb_terminal else nullcontext():
        async for event in events:
            out(*log.lines(event))
        out(*log.finish())
