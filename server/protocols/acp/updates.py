"""A Mission's story as ACP's session updates."""

from collections.abc import Iterator
from pathlib import Path

from acp import schema as acp

from ....domain.interactions.kinds import KINDS
from ....domain.llm.replies import as_text
from ....domain.missions.view import Event, Interaction
from ....domain.text import headline
from .. import timeline as s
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


class Updates:
    """ACP cannot take text back, so a reply is sent once it stands, and only one try's reasoning is streamed."""

    def __init__(self, story: s.Timeline, folder: Path) -> None:
        self.story = story
        self.question: Interaction | None = None
        """The one that was put last and is still open. The next prompt answers it."""
        self._folder = folder
        self._thinking: dict[int, str] = {}

    def subject(self, asked: s.InteractionOpened) -> str:
        """A request for permission is about a tool call, so an Interaction without one is shown as a call."""
        return asked.call.id if asked.call else f"{self.story.prefix}{asked.interaction.id}"

    async def hear(self, event: Event, *, replay: bool) -> list[SessionUpdate]:
        """What the user said is only replayed: the editor has shown it already as it was typed."""
        id, data = f"{self.story.prefix}event/{event.sequence}", event.data
        said, updates = "", list[SessionUpdate]()
        for beat in await self.story.hear(event):
            updates += self._told(beat)
            if isinstance(beat, s.Closed) and KINDS[beat.asked.interaction.kind].takes_text:
                said = beat.answer or ""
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

    def _told(self, beat: s.TimelineItem) -> Iterator[SessionUpdate]:
        match beat:
            case s.Wrote(s.Draft(kind="reasoning", by=None) as draft, piece):
                if self._thinking.setdefault(draft.call, draft.id) == draft.id:
                    yield _thought(draft.id, piece)
            case s.Settled(s.Draft(kind="text") as draft, stands=True) if text := draft.text.strip():
                yield _thought(draft.id, f"{draft.by.task.title}: {text}\n\n") if draft.by else message(draft.id, text)
            case s.CallStarted():
                yield content.started(beat, self._folder)
            case s.Returned(call, result, failed):
                yield content.progress(call.id, "failed" if failed else "completed", result)
            case s.Changed() if self.story.plan:
                yield content.plan(self.story.plan.values())
            case s.InteractionOpened(interaction, call=call) if not KINDS[interaction.kind].takes_text:
                if call:
                    yield content.progress(call.id, "pending")
                else:
                    yield acp.ToolCallStart(
                        session_update="tool_call",
                        tool_call_id=self.subject(beat),
                        title=headline(interaction.prompt, 120),
                        status="pending",
                        content=[content.shown(interaction.prompt)],
                    )
            case s.Closed(asked, answer) if not KINDS[asked.interaction.kind].takes_text:
                if not asked.call:
                    yield content.progress(self.subject(asked), "completed" if answer else "failed")
                elif answer not in (None, KINDS[asked.interaction.kind].denying):
                    yield content.progress(asked.call.id, "in_progress")
            case _:
                pass

    def _next_question(self) -> Iterator[SessionUpdate]:
        """One at a time, so that it is plain which of them a prompt answers."""
        first = next(
            (each.interaction for each in self.story.open.values() if KINDS[each.interaction.kind].takes_text), None
        )
        if first and first != self.question:
            yield message(self.story.prefix + first.id, "\n- ".join([first.prompt, *first.options]))
        self.question = first
