"""Schedules as lines of text. Times are in each schedule's own zone."""

from collections.abc import Sequence
from datetime import datetime

from ...domain.schedules.timing import Schedule
from ..inputs import as_age
from ..output.console import Lines, labelled, table, text
from ..output.render import why


def _when(schedule: Schedule) -> str:
    return f"every {as_age(schedule.every)}" if schedule.every else f"{schedule.cron} ({schedule.timezone})"


def _state(schedule: Schedule) -> str:
    return "paused" if schedule.paused else "active"


def _time(time: datetime) -> str:
    return f"{time:%a %Y-%m-%d %H:%M %Z}"


def _last(schedule: Schedule) -> str:
    if not (run := schedule.last_run):
        return ""
    return f"{run.id} ({'needs attention' if run.needs_attention else run.status})"


def listing(found: Sequence[Schedule]) -> Lines:
    rows = [
        (each.id, _state(each), _when(each), next(map(_time, each.next_runs), "-"), _last(each) or "-", each.title)
        for each in found
    ]
    problems = [text(f"{each.id}: {each.waiting_on.detail}", "yellow") for each in found if each.waiting_on]
    return [*table(("ID", "STATE", "WHEN", "NEXT", "LAST", "REQUEST"), rows), *problems]


def details(schedule: Schedule) -> Lines:
    facts = {
        "Schedule": f"{schedule.id} ({_state(schedule)})",
        "Request": schedule.title,
        "App": schedule.app,
        "User": schedule.user,
        "When": _when(schedule),
        "Overlap": schedule.overlap,
        "Next": ", ".join(map(_time, schedule.next_runs[:3])),
        "Last": _last(schedule),
        "Skipped": f"{schedule.skipped:,}" if schedule.skipped else None,
    }
    return [*labelled(facts), *([why(schedule.waiting_on)] if schedule.waiting_on else [])]
