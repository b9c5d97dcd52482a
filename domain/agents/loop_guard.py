"""Detecting an agent that repeats the same calls, cycles between calls, or keeps failing."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..base import digest

LONGEST_CYCLE = 3

_FAILED = "!"
CUT_OFF_MARK = f"{_FAILED}cut_off"
"""The mark of a reply that was refused because it ran into the token limit."""
UNPARSED_MARK = f"{_FAILED}unparsed"
"""The mark of a reply that was refused because it was a tool call written as text."""
GUESS_MARK = f"{_FAILED}guess:"
"""Begins the mark of a call that was refused because an argument looked made up."""


def mark(tool: str, arguments: str, result: str, *, failed: bool) -> str:
    """A short signature of a call and what it returned."""
    return (_FAILED if failed else "") + digest(f"{tool}\n{arguments}\n{result}")[:16]


def is_failure(mark: str | None) -> bool:
    return bool(mark and mark.startswith(_FAILED))


def is_guess(mark: str | None) -> bool:
    return bool(mark and mark.startswith(GUESS_MARK))


@dataclass(frozen=True)
class Loop:
    what: str
    stop: bool


def find_loop(turns: Sequence[Sequence[str]], limit: int) -> Loop | None:
    """`turns` holds each turn's marks. An agent is warned at half of `limit`, and stopped at `limit`."""
    recent = [sorted(marks) for marks in turns[-limit * LONGEST_CYCLE :]]
    failures = 0
    for marks in reversed(recent):
        if not marks or not all(map(is_failure, marks)):
            break
        failures += 1
    found = [(failures, f"{failures} turns in a row have failed")]
    for period in range(1, LONGEST_CYCLE + 1):
        cycle, count = recent[-period:], 0
        while any(cycle) and recent[max(0, len(recent) - period * (count + 1)) : len(recent) - period * count] == cycle:
            count += 1
        what = "the same calls gave" if period == 1 else f"the same round of {period} turns gave"
        found.append((count, f"{what} the same results {count} times in a row"))
    count, what = max(found, key=lambda item: item[0])
    return Loop(what, stop=count >= limit) if count >= max(2, limit // 2) else None
