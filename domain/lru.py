"""A least-recently-used cache with a size limit."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True)
class InUse:
    """An entry that was used within these seconds is kept, even if the cache is then over its size."""

    seconds: float
    clock: Callable[[], float]


_NEVER = InUse(seconds=0, clock=lambda: 0)


class LruCache(Generic[K, V]):
    def __init__(self, size: int, *, in_use: InUse = _NEVER) -> None:
        self._size, self._in_use = size, in_use
        self._items: OrderedDict[K, tuple[V, float]] = OrderedDict()

    def get(self, key: K) -> V | None:
        found = self._items.get(key)
        return found and self.put(key, found[0])

    def put(self, key: K, value: V) -> V:
        now = self._in_use.clock()
        self._items[key] = (value, now + self._in_use.seconds)
        self._items.move_to_end(key)
        while len(self._items) > self._size and next(iter(self._items.values()))[1] <= now:
            self._items.popitem(last=False)
        return value

    def items(self) -> list[tuple[K, V]]:
        return [(key, value) for key, (value, _) in self._items.items()]

    def clear(self) -> None:
        self._items.clear()

    def drop(self, key: K) -> None:
        self._items.pop(key, None)
