"""A stopwatch for deadlines that must not be overstepped."""

import time


class Stopwatch:
    """It has two clocks, because the monotonic one stands still while a laptop sleeps."""

    def __init__(self) -> None:
        self._wall, self._monotonic = time.time(), time.monotonic()

    @property
    def seconds(self) -> float:
        return max(time.time() - self._wall, time.monotonic() - self._monotonic)
