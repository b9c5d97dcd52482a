"""The summary and details of a Mission that the Temporal UI shows, as Markdown."""

import re
from functools import lru_cache
from itertools import islice

from .state import MissionState
from .waiting import described

_MARKUP = re.compile(r"[\\`*\[\]<>|~&#@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")
_SUMMARY_BYTES = 190
_LISTED = 100


def literal(text: str) -> str:
    return _MARKUP.sub(lambda match: "\\" + match[0], text)


def summary(text: str) -> str:
    return literal(text).encode()[:_SUMMARY_BYTES].decode(errors="ignore")


@lru_cache(maxsize=20 * _LISTED)
def _fixed_cells(depends_on: tuple[str, ...], title: str) -> str:
    after = ", ".join(depends_on[:8]) + (", …" if len(depends_on) > 8 else "")
    return f"{literal(after)} | {literal(title)}"


def details(title: str, state: MissionState) -> str:
    """The Mission's goal, what it waits for, and its current plan."""
    plan = f", plan version {state.plan_version}" if state.plan_version else ""
    lines = [f"**{literal(title)}**", "", f"{state.status}, route {state.route or 'not chosen yet'}{plan}", ""]
    for id, asked in islice(state.interactions.items(), _LISTED):
        signal = f'`{{"interaction": "{id}", "answer": "..."}}`'
        lines.append(f"- Waits for a person: {literal(asked.ask.headline)} Send the signal `answer` with {signal}")
    for task in islice((task for task in state.having("running") if task.awaits), _LISTED):
        lines.append(f"- Task `{task.node.id}` waits {literal(described(task.awaits[0]))}")
    if state.tasks:
        lines += ["", "| Task | Status | Attempt | After | Title |", "|---|---|---|---|---|"]
    for id, task in islice(state.tasks.items(), _LISTED):
        status = f"waiting: {task.hold}" if task.hold else task.status
        lines.append(f"| `{id}` | {status} | {task.attempt} | {_fixed_cells(task.node.depends_on, task.node.title)} |")
    if len(state.tasks) > _LISTED:
        lines += ["", f"{len(state.tasks) - _LISTED} more Tasks are in the `status` query."]
    return "\n".join(lines)
