"""Fitting a prompt into a model's window: required parts first, then optional ones by priority."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ..base import Frozen, digest
from ..text import abridge
from .tokens import quoted_tokens

LONGEST_RESULT = 16_000

# The rest of the window absorbs the error of an estimate.
_FULL = 0.85
_SHORTEST = 400
"""Characters below which a shortened part says too little to be worth sending."""


@dataclass(frozen=True)
class Room:
    """What a model leaves for a prompt. `refused` is the size of one that its server has just found too long."""

    window: int
    tokens: int
    refused: int | None = None

    def limit(self, floor: int) -> int:
        """How large a prompt may be whose required parts take `floor`."""
        limit = floor + int((self.tokens - floor) * _FULL)
        return limit if self.refused is None else min(limit, floor + max(0, self.refused - floor) // 2)


class Omission(Frozen):
    """Something that a request did not hold, or held only in part."""

    part: str
    reason: str


class DoesNotFit(Exception):
    """Even the required parts are too long. `sizes` has the tokens of each."""

    def __init__(self, sizes: dict[str, int], room: Room) -> None:
        self.largest = max(sizes, key=lambda name: sizes[name])
        listed = ", ".join(
            f"{name} (about {size:,})" for name, size in sorted(sizes.items(), key=lambda item: -item[1]) if size
        )
        super().__init__(
            f"the required parts of the prompt take about {sum(sizes.values()):,} tokens, and a window of "
            f"{room.window:,} leaves {room.tokens:,} beside the reply. They are {listed}"
        )


class Crowded(Exception):
    """A part that must stay `whole` has no room."""


@dataclass(frozen=True)
class Part:
    """A piece of a prompt. With no `priority` it is required, and otherwise the highest goes in first."""

    name: str
    text: str
    shorten: Callable[[int], str] | None = None
    """The part in about that many characters."""
    priority: int | None = None
    sources: Sequence[str] = ()
    """The texts that `shorten` may put previews of, which must then be stored as artifacts."""
    whole: bool = False
    """Rather than cut it, `fit` raises `Crowded`, for a caller that can ask again with less."""

    @cached_property
    def size(self) -> int:
        return quoted_tokens(self.text)

    def within(self, room: int) -> str:
        """As much as fits. A required part gives its shortest form even if that does not."""
        text, size, characters = self.text, self.size, len(self.text)
        while size > room and self.shorten and characters > _SHORTEST:
            characters = max(_SHORTEST, int(characters * min(0.95, room / size)))
            if (less := quoted_tokens(shorter := self.shorten(characters))) < size:
                text, size = shorter, less
        return text if size <= room or self.priority is None else ""


class Sectioned(str):
    """A prompt that remembers its parts, so that the gateway can fit it to whichever model is asked."""

    parts: Sequence[Part]

    def __new__(cls, *parts: Part) -> Self:
        whole = super().__new__(cls, "\n\n".join(part.text for part in parts if part.text))
        whole.parts = parts
        return whole


@dataclass(frozen=True)
class Fitted:
    texts: list[str]
    """One for each part, in their order. That of a part left out is empty."""
    left_out: list[Omission]


def fit(parts: Sequence[Part], room: Room, share: float = 1) -> Fitted:
    """`share` is how much may be taken of what the required parts, at their shortest, leave."""
    texts = [part.within(0) if part.priority is None else "" for part in parts]
    sizes = [quoted_tokens(text) for text in texts]
    if (floor := sum(sizes)) > room.tokens:
        named: dict[str, int] = {}
        for part, size in zip(parts, sizes, strict=True):
            named[part.name] = named.get(part.name, 0) + size
        raise DoesNotFit(named, room)
    left = int((room.limit(floor) - floor) * share)
    wants = [part.size - size for part, size in zip(parts, sizes, strict=True)]
    wanted = sum(wants)

    def rank(at: int) -> tuple[bool, int]:
        # Of the required parts the short go first, so that an instruction is not cut for the material beside it.
        priority = parts[at].priority
        return (False, wants[at]) if priority is None else (True, -priority)

    for at in sorted(range(len(parts)), key=rank):
        wanted -= wants[at]
        if wants[at] > left and parts[at].whole:
            raise Crowded(parts[at].name)
        # A part that must be cut anyway leaves half for those after it.
        allowed = left if wants[at] <= left else max(left // 2, left - wanted)
        text = parts[at].within(sizes[at] + allowed) or parts[at].within(sizes[at] + left)
        if (more := quoted_tokens(text) - sizes[at]) <= left:
            texts[at], left = text, left - more
    why = f"a window of {room.window:,} tokens had no room for it"
    why = "the server had refused a longer prompt" if room.refused else why
    return Fitted(
        texts,
        [
            Omission(part=part.name, reason=f"{_cut(part.text, text)}, because {why}")
            for part, text in zip(parts, texts, strict=True)
            if text != part.text
        ],
    )


def _cut(whole: str, kept: str) -> str:
    return f"cut from {len(whole):,} characters to {len(kept):,}" if kept else f"all {len(whole):,} characters left out"


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The longest that any one text may be, if short ones stay whole and all must fit."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


def overflow_name(text: str) -> str:
    # The name cannot be guessed, so a sibling Task cannot read it.
    return f"overflow/{digest(text)[:24]}.txt"


def overflow_names_in(text: str) -> list[str]:
    return re.findall(r"overflow/[0-9a-f]{24}\.txt", text)


def preview(text: str, limit: int, artifact: str | None = None) -> str:
    """`text` if it is short, or else its two ends and the way to read all of it."""
    if len(text) <= limit:
        return text
    name = artifact or overflow_name(text)
    return f"{abridge(text, limit)}\n[The whole text is the artifact {name}: read it with read_artifact.]"


def preview_in(text: str) -> tuple[str, str] | None:
    """If `text` begins with a preview: the name of the whole text's artifact, and what follows the preview."""
    for name in overflow_names_in(text)[-1:]:
        _, note, rest = text.rpartition(f"{name}: read it with read_artifact.]")
        return (name, rest) if note else None
    return None
