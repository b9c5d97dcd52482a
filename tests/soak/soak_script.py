"""What the seed decides about each Mission: its work, how its tools and its evaluator behave, and how it is steered."""

import random
from dataclasses import dataclass, field, replace
from itertools import count

from soak_app import KEYED, ONCE

_TOOLS = {"charge": 4, "refund": 4, "ship": 3, "pay": 3, "label": 4, "look": 3, "peek": 1, "ask_user": 1}
_QUIRKS = {None: 85, "large": 12, "declined": 3}
# What befalls the first runs of a call. Two lost replies use up the tries of `label`, so the model hears of a failure.
_FAULTS = {
    (): 540,
    ("reply lost",): 250,
    ("reply lost", "reply lost"): 130,
    ("request lost",): 30,
    ("request lost", "reply lost"): 30,
    ("hang",): 12,
    ("crash before",): 3,
    ("crash after",): 5,
}
_STEERING = {"pause": 4, "guide": 4, "revise_goal": 3, "cancel": 1, "undo": 1}
_SHARING_AN_INVOICE = 6
_ONE_CRASH_LOOP_IN = 100
_SENDINGS = ("doubled", "missing", "early", "awaited", "late")


def pick(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


@dataclass(frozen=True)
class Job:
    """A piece of work. Whichever attempt or Task takes it on makes the same calls, so a repeat shows outside."""

    turns: list[list[tuple[str, str]]]
    """The tool and the order of each call."""
    after: list[str]
    rejections: int
    """With two, its first Task fails and the plan is revised."""
    large: bool

    @property
    def calls(self):
        return [call for turn in self.turns for call in turn]


@dataclass(frozen=True)
class Script:
    id: str
    planned: bool
    conversation: str | None = None
    """If there is one, the user follows the Mission with "Try again", however it ends."""
    fails: bool = False
    """The model breaks down after the calls, and the Mission fails."""
    jobs: dict[str, Job] = field(default_factory=dict)
    """`extra` is planned only once the goal has been revised, and `helper` is delegated."""
    quirks: dict[str, str] = field(default_factory=dict)
    faults: dict[str, tuple[str, ...]] = field(default_factory=dict)
    approvals: dict[str, str] = field(default_factory=dict)
    events: dict[str, str] = field(default_factory=dict)
    """For each order that is waited for, how its event is sent."""
    steering: list[tuple[int, str]] = field(default_factory=list)
    """Each message is sent when its user has read that many events."""

    @property
    def user(self):
        return self.conversation or self.id

    def tried_again(self):
        """The conversation's next Mission makes the same `once` calls. A label that has been used is not used again."""

        def anew(tool, order):
            return (tool, f"{order}a" if tool in ("label", "ask_user") else order)

        jobs = {
            name: replace(job, turns=[[anew(*call) for call in turn] for turn in job.turns], rejections=0)
            for name, job in self.jobs.items()
        }
        return replace(self, id=f"{self.id}a", fails=False, jobs=jobs, steering=[])


def write_script(seed, number):
    dice, is_chat = random.Random(f"{seed}/{number}"), number % 5 == 1
    script = Script(f"m{number}", number % 2 == 0, f"chat{number}" if is_chat else None, is_chat and number % 3 != 0)
    orders = count(1)

    def call(tool):
        if tool == "pay" and dice.random() < 0.5:
            return tool, f"invoice{number // _SHARING_AN_INVOICE}"
        order = f"{script.id}-{next(orders)}"
        if quirk := pick(dice, _QUIRKS):
            script.quirks[order] = quirk
        if faults := pick(dice, _FAULTS):
            script.faults[order] = faults
        if tool == "ship":
            script.approvals[order] = pick(dice, {"approve": 3, "edit": 1, "deny": 1})
        return tool, order

    def job(after=(), turns=2):
        calls = [[call(pick(dice, _TOOLS)) for _ in range(dice.randint(1, 3))] for _ in range(turns - 1)]
        calls.insert(dice.randint(0, len(calls)), [call(dice.choice(["charge", "refund"]))])
        return Job(calls, list(after), pick(dice, {0: 7, 1: 2, 2: 1}), large=dice.random() < 0.1)

    if script.planned:
        script.jobs.update(first=job(), second=job(["first"] * (dice.random() < 0.4)))
    else:
        script.jobs.update(answer=job(turns=3))
    if number % 4 == 0:
        script.jobs.update(helper=job())
        script.jobs["first"].turns.insert(dice.randint(0, 2), [("delegate", "helper")])
    script.jobs.update(extra=job(turns=1))
    if number == 3:
        # So that the shortest run has a crash too.
        script.jobs["answer"].turns.insert(0, [("look", "m3-0")])
        script.faults["m3-0"] = ("crash before",)
    _add_repeats(script, dice)
    if number % 3 == 2:
        _add_waits(script, number // 3, random.Random(f"{seed}/{number}/waits"))
    if number % _ONE_CRASH_LOOP_IN == 33:
        script.jobs["answer"].turns[0].append(("parse", f"{script.id}-papers"))
    for _ in range(pick(dice, {0: 3, 1: 3, 2: 2, 3: 1})):
        kind = pick(dice, _STEERING)
        # After an undo, the conversation's next Mission would be right to act again.
        script.steering.append((dice.randint(1, 40), "cancel" if is_chat and kind == "undo" else kind))
    return script


def _add_waits(script, round, dice):
    """A sleep and two waits for events, in any jobs. Each has a turn to itself, or shares one with other calls."""
    # The ways of sending take turns, so that the shortest run has them all.
    script.events.update({f"{script.id}-news{n}": _SENDINGS[(2 * round + n) % len(_SENDINGS)] for n in range(2)})
    for call in [("nap", f"{script.id}-rest"), *(("hear", order) for order in script.events)]:
        turns = dice.choice([job for name, job in script.jobs.items() if name != "extra"]).turns
        if dice.random() < 0.5:
            turns.insert(dice.randint(0, len(turns)), [call])
        else:
            dice.choice(turns).append(call)


def _add_repeats(script, dice):
    """Calls that a careless model makes twice: in one reply, in another Task or, with a key, in a later turn."""
    jobs = list(script.jobs.values())
    calls = [(job, call) for job in jobs for call in job.calls if call[0] in ONCE]
    for job, call in calls:
        if dice.random() < 0.2:
            other = dice.choice(jobs)
            if other is not job or call[0] in KEYED:
                other.turns[-1].append(call)
            else:
                next(turn for turn in job.turns if call in turn).append(call)
