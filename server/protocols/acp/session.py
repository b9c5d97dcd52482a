"""One ACP session: a conversation whose events go to the editor for as long as it is open."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from acp import Client as Editor
from acp import RequestError
from acp import schema as acp

from ....client import Client, Conversation, MissionHandle
from ....domain.errors import PerdureError
from ....domain.interactions.kinds import KINDS
from ....domain.missions.view import Event
from ..timeline import ID_PREFIX, PAUSED, InteractionOpened, Timeline
from . import content
from .updates import SessionUpdate, UpdateEncoder, message

log = logging.getLogger("perdure.acp")

_INTERNAL_ERROR = -32603


@dataclass(frozen=True)
class HostedConversation:
    """A conversation, for which this process runs a worker."""

    client: Client
    chat: Conversation
    folder: Path
    user: str
    claim: Callable[[str], None]
    """Names a Mission as this process's own, which a wrong model setting fails at once."""


class AcpSession:
    def __init__(self, editor: Editor, hosted: HostedConversation) -> None:
        self.hosted = hosted
        self._editor = editor
        self._id = hosted.chat.id
        self._missions: dict[str, UpdateEncoder] = {}
        self._last: Event | None = None
        self._hearing = asyncio.Lock()
        self._steering = asyncio.Lock()
        self._following: asyncio.Task[None] | None = None
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._unanswered: set[str] = set()
        """The Interactions about which the editor was asked in vain. The next prompt asks again."""
        self._prompts = 0
        self._cancelled = False

    @property
    def _latest(self) -> UpdateEncoder | None:
        return self._missions[self._last.mission] if self._last else None

    async def replay(self) -> None:
        async for event in self.hosted.chat.events(follow=False):
            await self._apply(event, replay=True)

    def follow(self) -> None:
        """Also between prompts, since a Mission may outlive one, or be steered from elsewhere."""
        if not self._following or self._following.done():
            self._following = asyncio.create_task(self._follow())

    def close(self) -> None:
        for task in filter(None, [self._following, *self._asking.values()]):
            task.cancel()

    async def _follow(self) -> None:
        try:
            await self._catch_up()
            self._ask()
            async for event in self.hosted.chat.events(self._last):
                await self._apply(event)
        except (PerdureError, ConnectionError) as error:
            log.warning("session %s is not followed until its next prompt: %s", self._id, error)

    async def _catch_up(self) -> None:
        async for event in self.hosted.chat.events(self._last, follow=False):
            await self._apply(event)

    async def _apply(self, event: Event, *, replay: bool = False) -> None:
        async with self._hearing:
            if event.mission not in self._missions:
                handle = self.hosted.client.handle(event.mission)
                self._missions[event.mission] = UpdateEncoder(Timeline(handle), self.hosted.folder)
            updates = self._missions[event.mission]
            timeline = updates.timeline
            if event.sequence <= timeline.sequence or timeline.has_ended:
                return
            for update in await updates.apply(event, replay=replay):
                await self._send(update)
            self._last = event
            # A prompt gets the failure as its response.
            if event.type == "mission.failed" and not self._prompts:
                await self._send(message(f"{timeline.prefix}error", f"The Mission failed: {timeline.outcome}"))
            if not replay and event.type.startswith(("interaction.", "mission.")):
                self._ask()

    async def _send(self, update: SessionUpdate) -> None:
        await self._editor.session_update(session_id=self._id, update=update)

    def _ask(self) -> None:
        """Have one request for permission out for each open Interaction with options, and no other."""
        if not (latest := self._latest):
            return
        timeline = latest.timeline
        for id in self._asking.keys() - timeline.open.keys():
            self._asking.pop(id).cancel()
        self._unanswered &= timeline.open.keys()
        for id, asked in timeline.open.items():
            if not KINDS[asked.interaction.kind].takes_text and id not in self._asking:
                self._asking[id] = asyncio.create_task(self._permission(timeline.handle, asked, latest.subject(asked)))

    async def _permission(self, handle: MissionHandle, asked: InteractionOpened, subject: str) -> None:
        interaction = asked.interaction
        call = acp.ToolCallUpdate(
            tool_call_id=subject, content=[content.shown(interaction.prompt)], raw_input=interaction.arguments
        )
        try:
            response = await self._editor.request_permission(
                session_id=self._id, tool_call=call, options=content.options(interaction)
            )
            if isinstance(outcome := response.outcome, acp.AllowedOutcome):
                await handle.answer(interaction.id, outcome.option_id, by=self.hosted.user)
                return
            self._cancelled = True
        except (PerdureError, RequestError, ValueError) as error:
            await self._send(message(f"{subject}/refusal", f"{interaction.id} has not been answered: {error}"))
        except ConnectionError:
            pass
        self._unanswered.add(interaction.id)

    async def prompt(self, text: str) -> acp.StopReason:
        self._prompts += 1
        try:
            async with self._steering:
                self._cancelled = False
                handle = await self._deliver(text)
            self.follow()
            await self._wait_for_end(handle)
            async with self._steering:
                await self._catch_up()
        finally:
            self._prompts -= 1
        timeline = self._missions[handle.id].timeline
        if self._cancelled or timeline.status == "cancelled":
            return "cancelled"
        if timeline.status == "failed":
            raise RequestError(_INTERNAL_ERROR, f"Mission {handle.id} failed: {timeline.outcome}")
        return "end_turn"

    async def _deliver(self, text: str) -> MissionHandle:
        if (latest := self._latest) and latest.question:
            handle = latest.timeline.handle
            await handle.answer(latest.question.id, text, by=self.hosted.user)
        else:
            sent = await self.hosted.chat.send(text)
            handle, receipt = sent.handle, sent.receipt
            self.hosted.claim(handle.id)
            if remark := receipt.detail or (PAUSED if receipt.kind == "pause" else ""):
                await self._send(message(f"{ID_PREFIX}receipt/{self._last and self._last.sequence}", remark))
        while self._unanswered:
            self._asking.pop(self._unanswered.pop(), None)
        self._ask()
        return handle

    async def _wait_for_end(self, handle: MissionHandle) -> None:
        """Until the Mission has ended, or needs something that only another prompt can bring."""
        if (await handle.status()).status == "paused":
            return
        while not (mission := await handle.wait()).ended_at:
            await self._catch_up()
            if all(KINDS[each.kind].takes_text or each.id in self._unanswered for each in mission.interactions):
                return
            if asking := [task for task in self._asking.values() if not task.done()]:
                await asyncio.wait(asking, return_when=asyncio.FIRST_COMPLETED)

    async def cancel(self) -> None:
        # Behind a prompt that is still starting its Mission.
        async with self._steering:
            self._cancelled = True
            client = self.hosted.client
            for mission in await client.list(conversation=self._id, limit=1):
                await client.handle(mission.id).cancel(by=self.hosted.user)
