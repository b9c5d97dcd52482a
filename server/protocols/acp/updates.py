"""Encoding a Mission's timeline as ACP's session updates."""

from collections.abc import Iterator
from pathlib import Path

from acp import schema as acp

from ....domain.interactions.kinds import KINDS
from ....domain.llm.replies import as_text
from ....domain.missions.view import Event, Interaction
from ....domain.text import headline
from ..timeline import (
    CallReturned,
    CallStarted,
    Draft,
    DraftClosed,
    DraftWritten,
    InteractionClosed,
    InteractionOpened,
    StatusChanged,
    Timeline,
    TimelineItem,
)
from . import content

SessionUpdate = (
    acp.UserMessageChunk
    | acp.AgentMessageChunk
    | acp.AgentThoughtChunk
    | acp.ToolCallStart
    | acp.ToolCallProgress
    | acp.AgentPlanUpdate
)


def message(id: str, text: str) -> SessionUpdate:
    # Some editors take no notice of the id, and would run two messages together.
    return acp.AgentMessageChunk(
        session_update="agent_message_chunk", message_id=id, content=content.text(f"{text}\n\n")
    )


def _thought(id: str, text: str) -> SessionUpdate:
    return acp.AgentThoughtChunk(session_update="agent_thought_chunk", message_id=id, content=content.text(text))


class UpdateEncoder:
    """ACP cannot take text back, so a reply is sent once it is final, and only one try's reasoning is streamed."""

    def __init__(self, timeline: Timeline, folder: Path) -> None:
        self.timeline = timeline
        self.question: Interaction | None = None
        """The open question that was shown last. The next prompt answers it."""
        self._folder = folder
        self._thinking: dict[int, str] = {}

    def subject(self, asked: InteractionOpened) -> str:
        """A request for permission is about a tool call, so an Interaction without one is shown as a call."""
        return asked.call.id if asked.call else f"{self.timeline.prefix}{asked.interaction.id}"

    async def apply(self, event: Event, *, replay: bool) -> list[SessionUpdate]:
        """What the user said is only replayed: the editor has shown it already as it was typed."""
        id, data = f"{self.timeline.prefix}event/{event.sequence}", event.data
        said, updates = "", list[SessionUpdate]()
        for item in await self.timeline.apply(event):
            updates += self._encode(item)
            if isinstance(item, InteractionClosed) and KINDS[item.asked.interaction.kind].takes_text:
                said = item.answer or ""
        if event.type == "mission.started":
            said = as_text(data.get("request"))
        elif event.type == "message.classified" and data.get("kind") != "answer":
            said = as_text(data.get("text"))
        elif event.type == "model.failed" and not replay:
            updates.append(_thought(id, f"\n\nA model call failed: {data.get('error')}\n\n"))
        if said and replay:
            chunk = acp.UserMessageChunk(session_update="user_message_chunk", message_id=id, content=content.text(said))
            updates.append(chunk)
        return [*updates, *self._next_question()]

    def _encode(self, item: TimelineItem) -> Iterator[SessionUpdate]:
        match item:
            case DraftWritten(Draft(kind="reasoning", by=None) as draft, piece):
                if self._thinking.setdefault(draft.call, draft.id) == draft.id:
                    yield _thought(draft.id, piece)
            case DraftClosed(Draft(kind="text") as draft, kept=True) if text := draft.text.strip():
                yield _thought(draft.id, f"{draft.by.task.title}: {text}\n\n") if draft.by else message(draft.id, text)
            case CallStarted():
                yield content.started(item, self._folder)
            case CallReturned(call, result, failed):
                yield content.progress(call.id, "failed" if failed else "completed", result)
            case StatusChanged() if self.timeline.plan:
                yield content.plan(self.timeline.plan.values())
            case InteractionOpened(interaction, call=call) if not KINDS[interaction.kind].takes_text:
                if call:
                    yield content.progress(call.id, "pending")
                else:
                    yield acp.ToolCallStart(
                        session_update="tool_call",
                        tool_call_id=self.subject(item),
                        title=headline(interaction.prompt, 120),
                        status="pending",
                        content=[content.shown(interaction.prompt)],
                    )
            case InteractionClosed(asked, answer) if not KINDS[asked.interaction.kind].takes_text:
                if not asked.call:
                    yield content.progress(self.subject(asked), "completed" if answer else "failed")
                elif answer not in (None, KINDS[asked.interaction.kind].denying):
                    yield content.progress(asked.call.id, "in_progress")
            case _:
                pass

    def _next_question(self) -> Iterator[SessionUpdate]:
        """One at a time, so that it is plain which of them a prompt answers."""
        first = next(
            (each.interaction for each in self.timeline.open.values() if KINDS[each.interaction.kind].takes_text), None
        )
        if first and first != self.question:
            yield message(self.timeline.prefix + first.id, "\n- ".join([first.prompt, *first.options]))
        self.question = first
