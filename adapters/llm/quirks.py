"""What a worker has learnt that one server refuses."""

import time
from dataclasses import dataclass, field

from ...domain.messages import MAX_IMAGES

_MEMORY_SECONDS = 900


@dataclass
class Quirks:
    """A refused part is forgotten after a while, as servers are upgraded and gateways reroute."""

    largest_cap: int | None = None
    most_images: int = MAX_IMAGES
    _refused: dict[str, tuple[int, float]] = field(default_factory=dict[str, tuple[int, float]])

    def _doubt(self, part: str) -> int:
        doubt, since = self._refused.get(part, (0, 0.0))
        return doubt if time.monotonic() - since < _MEMORY_SECONDS else 0

    def refuses(self, part: str) -> bool:
        return self._doubt(part) > 1

    def learn(self, left_out: dict[str, bool]) -> None:
        """From a request that got through. A part that was only guessed at counts the second time running."""
        noted = {part: (2 if sure else self._doubt(part) + 1, time.monotonic()) for part, sure in left_out.items()}
        kept = {part: entry for part, entry in self._refused.items() if self.refuses(part)}
        self._refused = kept | noted
