"""A prompt as it has been fitted to one model, and the record from which it can be shown again."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from pydantic import JsonValue

from ...adapters.llm import Prompt
from ...adapters.postgres import documents
from ...domain.base import JsonObject, Ref, to_json
from ...domain.llm import prompts
from ...domain.llm.call_record import PromptRecord
from ...domain.llm.compaction import Position
from ...domain.llm.fitting import DoesNotFit, Omission, Part, Room, Sectioned, fit
from ...domain.llm.messages import Image, Message, Role, alternating, size_of
from ...domain.text import storable
from ..runtime.mission import MissionContext


@dataclass(frozen=True, kw_only=True)
class FittedPrompt:
    """The messages are `earlier`, which is the transcript before `until` as `compaction` arranges it, and `new`."""

    new: Sequence[Message]
    earlier: Sequence[Message] = ()
    until: Position | None = None
    compaction: Ref | None = None
    tools: str | None = None
    schema: JsonObject | None = None
    options: JsonObject = field(default_factory=JsonObject)
    max_output_tokens: int | None = None
    left_out: Sequence[Omission] = ()

    @cached_property
    def messages(self) -> list[Message]:
        return alternating([*self.earlier, *self.new])

    def prompt(self, mission: MissionContext) -> Prompt:
        return Prompt(
            self.messages,
            self.tools,
            self.schema,
            lambda image: mission.db.blobs.get(mission.row.org, image.sha256),
            self.options,
            self.max_output_tokens,
        )

    @cached_property
    def tokens(self) -> int:
        return size_of([*self.earlier, *self.new], self.tools)

    def may_have_shown(self, value: str) -> bool:
        """An App's instructions are sent as they are, and nobody knows what a picture shows."""
        if any(message.images for message in self.messages):
            return True
        sent = [self.tools or "", to_json(self.schema), *(message.dump() for message in self.messages)]
        # A model can read base64, in which a value has one of three spellings between its first and last digits.
        encoded = (base64.b64encode(bytes(shift) + value.encode()).decode()[4:-4] for shift in range(3))
        spellings = [to_json(value)[1:-1], *(each for each in encoded if len(each) >= 8)]
        return any(spelling in text for spelling in spellings for text in sent)

    async def store(self, mission: MissionContext, room: Room) -> PromptRecord:
        stored_tools, parts = mission.pinned.stored_tools, _rounds(self.new)
        tools = [self.tools] if self.tools and self.tools not in stored_tools else []
        refs = await documents.put_all(mission.db, mission.row, [*parts, *tools]) if parts or tools else []
        if tools:
            stored_tools[tools[0]] = refs.pop()
        return PromptRecord(
            until=self.until,
            compaction=self.compaction,
            messages=refs[0] if refs else None,
            rounds=tuple(refs[1:]),
            tools=stored_tools.get(self.tools or ""),
            window=room.window,
            tokens=self.tokens,
            left_out=tuple(self.left_out),
        )


def _rounds(messages: Sequence[Message]) -> list[JsonValue]:
    """The messages as they are stored, in parts. Each reply of the model begins a new one."""
    parts: list[list[JsonValue]] = []
    for message in messages:
        if not parts or message.role == "assistant":
            parts.append([])
        parts[-1].append(message.dump())
    return [*parts]


Compose = Callable[[Room], Awaitable[FittedPrompt]]
"""Called for each model that is tried, and again after an overflow. It raises `DoesNotFit`."""


def fitted(
    turns: Sequence[tuple[str, Sequence[Part]]], room: Room, share: float = 1
) -> tuple[list[tuple[str, str]], list[Omission]]:
    """Each role with as much of its parts as there is room for. Those with nothing to say are dropped."""
    found = fit([part for _, parts in turns for part in parts], room, share)
    texts = iter(found.texts)
    said = [(role, prompts.joined(*[next(texts) for _ in parts])) for role, parts in turns]
    return [(role, text) for role, text in said if text], found.left_out


def of_turns(
    mission: MissionContext, turns: Sequence[tuple[str, str]], schema: JsonObject | None, images: Sequence[Image] = ()
) -> Compose:
    """A stage's prompt. Text that is not `Sectioned` is required whole. `images` go with the first user message.

    The date joins the system message only here, so that a stored reply still stands on the next day.
    """

    async def compose(room: Room) -> FittedPrompt:
        parts = [
            (role, text.parts if isinstance(text, Sectioned) else [Part(f"the {role} message", storable(text))])
            for role, text in turns
        ]
        date = Part("the date", mission.today)
        parts = [(role, [*said, date] if role == "system" else said) for role, said in parts]
        for_images = sum(image.tokens for image in images)
        if for_images >= room.tokens:
            raise DoesNotFit({"the pictures": for_images}, room)
        said, left_out = fitted(parts, replace(room, tokens=room.tokens - for_images))
        messages = [Message.of(cast(Role, role), await mission.vault.hide(text)) for role, text in said]
        if images:
            first = next((at for at, message in enumerate(messages) if message.role == "user"), len(messages))
            messages = alternating([*messages[:first], Message("user", tuple(images)), *messages[first:]])
        return FittedPrompt(new=messages, schema=schema, left_out=left_out)

    return compose
