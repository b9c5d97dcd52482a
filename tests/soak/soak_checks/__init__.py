"""What must be true of a soak's evidence."""

import re
import traceback
from dataclasses import dataclass

from soak_evidence import stories

from . import effects, endings, events, steering, waits
from .registry import OF_A_MISSION, OF_THE_RUN

__all__ = ["Finding", "check", "check_missions", "effects", "endings", "events", "steering", "waits"]


@dataclass(frozen=True)
class Finding:
    name: str
    cases: int
    violations: list[tuple[str, str]]
    """The Mission, or "the run", and what is wrong with it."""


def check_missions(evidence):
    missions = stories(evidence)
    return [
        _finding(name, [(m.id, *case) for m in missions for case in _cases(cases, m)])
        for name, cases in OF_A_MISSION.items()
    ]


def check(evidence):
    of_the_run = [
        _finding(name, [("the run", *case) for case in _cases(cases, evidence)]) for name, cases in OF_THE_RUN.items()
    ]
    return sorted([*check_missions(evidence), *of_the_run], key=lambda each: int(re.match(r"\d*", each.name)[0] or 99))


def _cases(cases, subject):
    """Evidence that a check cannot even read is a violation too, and must not end a long run."""
    try:
        yield from cases(subject)
    except Exception:
        yield False, f"the check raised {traceback.format_exc(limit=-2)}"


def _finding(name, cases):
    return Finding(name, len(cases), [(subject, why) for subject, holds, why in cases if not holds])
