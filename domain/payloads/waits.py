"""The payload of a step that must wait for a person, a resume, a time or an event."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from ..base import Frozen
from ..interactions.answers import Ask
from ..missions import changes as c
from ..missions.plan import Node


class Held(Frozen):
    """The step must wait: for answers to `asks`, `children`, what it `wants`, `files` or `seconds`, or a resume."""

    type: Literal["held"] = "held"
    asks: tuple[Ask, ...] = ()
    children: tuple[Node, ...] = ()
    wants: c.Want | None = None
    seconds: float | None = None
    files: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)
    """Files that it asks to have added to its Task's write set."""
    awaits: tuple[c.Awaited, ...] = Field(default=(), exclude_if=lambda value: not value)
    """Times and events, the earliest deadline first. Unlike with `seconds`, the Task gives up its slot for these."""

    @property
    def asks_early(self) -> bool:
        """Whether to ask while other calls are under way. A trial's stop would cancel those before their record."""
        return any(not ask.stops_trial for ask in self.asks)

    @classmethod
    def of(cls, holds: Sequence["Held"]) -> "Held":
        """The wait of several steps together."""
        awaits = {each.order: each for held in holds for each in held.awaits}
        return cls(
            asks=tuple(ask for held in holds for ask in held.asks),
            children=tuple(node for held in holds for node in held.children),
            wants=next((held.wants for held in holds if held.wants), None),
            seconds=min((held.seconds for held in holds if held.seconds), default=None),
            files=tuple(file for held in holds for file in held.files),
            awaits=tuple(awaits[order] for order in sorted(awaits)[: c.MOST_AWAITED]),
        )
