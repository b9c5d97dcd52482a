"""What a worker has learnt that one server refuses, and what it may have cached."""

import time
from dataclasses import dataclass, field

from ...domain.llm.messages import MAX_IMAGES

_MEMORY_SECONDS = 900
# The shortest life of an entry in a provider's prompt cache.
_CACHE_SECONDS = 300


@dataclass
class Quirks:
    """A refused part is forgotten after a while, as servers are upgraded and gateways reroute."""

    largest_cap: int | None = None
    most_images: int = MAX_IMAGES
    _refused: dict[str, tuple[int, float]] = field(default_factory=dict[str, tuple[int, float]])
    _sent: dict[str, float] = field(default_factory=dict[str, float])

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

    def sent_lately(self, prefix: str) -> bool:
        return prefix in self._sent and time.monotonic() - self._sent[prefix] < _CACHE_SECONDS

    def note_sent(self, prefix: str) -> None:
        self._sent.pop(prefix, None)
        self._sent[prefix] = time.monotonic()
        while not self.sent_lately(oldest := next(iter(self._sent))):
            del self._sent[oldest]
