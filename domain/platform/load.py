"""When a worker takes on a new Mission, and when that Mission queues instead.

Missions that have begun never queue. So a worker that takes on only what it can run finishes those first.
"""

import math
from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field

from ..base import digest
from ..lru import LruCache
from ..missions.request import MissionKey
from ..payloads.attempt import TurnKey

STEPS = 1000
"""The steps that a worker runs at once on a task queue, unless its options say otherwise."""
CALLS_AT_ONCE = 64
"""The tool calls of one turn that run side by side."""
STARTS_AT_ONCE = 32
"""The Missions that one client starts side by side. More would only wait in Temporal, and time out there."""
BEGUN = 2
"""The priority in Temporal's queues of a Mission's attempts and stages. A new Mission has the default, 3."""

# A worker whose timers fire this late has no CPU to spare.
_SLOW_SECONDS = 0.05
# If Missions wait this long between their steps, Temporal or the worker's workflows have a backlog.
_SLOW_HAND_OVER_SECONDS = 0.15
# A worker gets more done when it is fully busy, but then answers more slowly. So it puts up with this many times those
# delays, unless a small org has lately come to it under load.
_TOLERANCE, _SHARED_SECONDS = 3, 60.0
# A burst of this many begins at once, since how heavy they are shows only afterwards.
_BURST = 64
# So few Missions are never the cause of a worker's slowness.
_FEW_MISSIONS = 16
# Between two of its steps, a Mission is in Temporal's hands. It counts as this worker's for at most this long.
_BETWEEN_STEPS_SECONDS = 30.0
# If a new Mission's first step has not come by then, it has probably gone to another worker.
_FIRST_STEP_SECONDS = 5.0
# An org with less than this part of the load is not its cause. The limit keeps a crowd of such orgs in check.
_SMALL_SHARE, _MOST_PASSES, _PASSES_SECONDS = 0.1, 20, 5.0


def fairness_key(org: str) -> str:
    """What Temporal's queues take turns by. It holds at most 64 bytes."""
    return org if len(org.encode()) <= 64 else digest(org)[:64]


@dataclass
class Load:
    """What one worker is doing. `now` is in seconds, on any steady clock."""

    most_steps: int = STEPS
    _hand_over: float = 0.0
    _last_hand_over: float = 0.0
    _running: Counter[MissionKey] = field(default_factory=Counter[MissionKey])
    _resting: OrderedDict[MissionKey, float] = field(default_factory=OrderedDict[MissionKey, float])
    """The Missions that have no step running, and since when, oldest first."""
    _new: OrderedDict[MissionKey, float] = field(default_factory=OrderedDict[MissionKey, float])
    """Those of them whose first step is still to come."""
    _passes: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_PASSES))
    _expected: LruCache[MissionKey | TurnKey, float] = field(default_factory=lambda: LruCache(STEPS))

    def step_began(self, mission: MissionKey) -> None:
        self.left(mission)
        self._running[mission] += 1

    def expect(self, what: MissionKey | TurnKey, now: float) -> None:
        """Only Temporal stands between now and a Mission's routing, or a turn's tool calls. That wait is timed."""
        self._expected.put(what, now)

    def arrived(self, what: MissionKey | TurnKey, now: float) -> None:
        if (since := self._expected.get(what)) is None:
            return
        self._expected.drop(what)
        # One long wait, such as for a retry, must not outweigh the others.
        self._hand_over += (min(now - since, 1.0) - self._hand_over) / 10
        self._last_hand_over = now

    def hand_over(self, now: float) -> float:
        """The seconds that steps have lately waited to begin, as a moving average."""
        if not self._resting and now - self._last_hand_over > _FIRST_STEP_SECONDS:
            # All are in long steps, so nothing waits any more.
            self._hand_over = 0.0
        return self._hand_over

    def left(self, mission: MissionKey) -> None:
        """It has ended, or waits for something other than its next step."""
        self._resting.pop(mission, None)
        self._new.pop(mission, None)

    def step_ended(self, mission: MissionKey, now: float) -> None:
        self._running[mission] -= 1
        if not self._running[mission]:
            del self._running[mission]
            self._resting[mission] = now
        self._forget(now)

    def took_on(self, mission: MissionKey, now: float) -> None:
        if mission not in self._running and mission not in self._resting:
            self._resting[mission] = self._new[mission] = now

    def tolerance(self, now: float) -> float:
        """By how much the delays that count as slowness are stretched."""
        return 1 if self._passes and now - self._passes[-1] < _SHARED_SECONDS else _TOLERANCE

    def is_slow(self, lateness: float, now: float) -> bool:
        """Whether a timer that fired this many seconds late shows that there is no CPU to spare."""
        return lateness > _SLOW_SECONDS * self.tolerance(now)

    def has_room(self, now: float, *, slow: bool) -> bool:
        """Whether to begin a queued Mission. `slow` says that the worker's own timers are late."""
        return self._has_fewer_than(_FEW_MISSIONS if slow or self._has_backlog(now) else math.inf, now)

    def _has_backlog(self, now: float) -> bool:
        self._forget(now)
        return self.hand_over(now) > _SLOW_HAND_OVER_SECONDS * self.tolerance(now)

    def _has_fewer_than(self, missions: float, now: float) -> bool:
        """Half of the slots are kept for the later steps of Missions that have begun, and for other orgs."""
        self._forget(now)
        has_slots = 2 * (self._running.total() + len(self._new)) < self.most_steps
        return has_slots and len(self._running) + len(self._resting) < missions

    def admit(self, mission: MissionKey, now: float, *, others_queued: bool) -> bool:
        """Take on a new Mission at once, or else say that it must queue."""
        if (not self._has_fewer_than(_BURST, now) or others_queued) and not self._may_pass(mission.org, now):
            return False
        self.took_on(mission, now)
        return True

    def lets_out_of_turn(self, org: str, now: float, *, slow: bool) -> bool:
        """Whether a queued Mission of this org may have one of the slots that are kept."""
        return self._can_lend_a_slot(now, slow=slow) and self._may_pass(org, now)

    def lets_newest_begin(self, in_authors_code: int, now: float, *, slow: bool) -> bool:
        """Whether the newest queued Mission may have one of the slots that are kept.

        When authors' functions hold many slots, they may be waiting for Missions that they have started. Those are
        the newest, and an older one might only come to wait in the same way.
        """
        return 4 * in_authors_code >= self.most_steps and self._can_lend_a_slot(now, slow=slow)

    def _can_lend_a_slot(self, now: float, *, slow: bool) -> bool:
        has_slots = 4 * (self._running.total() + len(self._new)) < 3 * self.most_steps
        return has_slots and not (slow or self._has_backlog(now))

    def _may_pass(self, org: str, now: float) -> bool:
        """Whether a Mission of this org may begin although there is no room. If so, that is counted."""
        too_many = len(self._passes) == _MOST_PASSES and now - self._passes[0] < _PASSES_SECONDS
        if too_many or not self._has_small_share(org):
            return False
        self._passes.append(now)
        return True

    def _has_small_share(self, org: str) -> bool:
        own = sum(steps for mission, steps in self._running.items() if mission.org == org)
        own += sum(mission.org == org for mission in self._resting)
        return own < (self._running.total() + len(self._resting)) * _SMALL_SHARE

    def _forget(self, now: float) -> None:
        for waiting, seconds in ((self._resting, _BETWEEN_STEPS_SECONDS), (self._new, _FIRST_STEP_SECONDS)):
            while waiting and now - next(iter(waiting.values())) > seconds:
                waiting.popitem(last=False)
