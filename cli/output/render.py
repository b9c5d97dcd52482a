"""Missions, Tasks, Interactions and events as lines of text."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from rich.text import Text

from ...domain.base import JsonObject, to_json
from ...domain.interactions.answers import Approval
from ...domain.missions.view import EffectView, Event, Interaction, Mission, Summary, TaskView, Usage, WaitingOn
from ...domain.search.effects import FoundDenial, FoundEffect
from ...domain.text import abridge, headline
from .console import Lines, columns, command, labelled, sections, table, text

_LOOKS = {
    "pending": ("○", "dim"),
    "running": ("●", "cyan"),
    "waiting": ("?", "yellow"),
    "paused": ("‖", "yellow"),
    "completed": ("✓", "green"),
    "fell short": ("!", "yellow"),
    "failed": ("✗", "red"),
    "blocked": ("✗", "yellow"),
    "cancelled": ("-", "yellow"),
}
_REASONS = {
    "person": "Waiting for a person",
    "timer": "Waiting for a timer",
    "event": "Waiting for an event",
    "workflow": "Waiting for a workflow",
    "paused": "Paused",
    "effect": "Waiting for a call's deadline",
    "queued": "Queued behind other work",
    "no_worker": "Waiting for a worker",
    "retry": "Trying again",
    "release": "Waiting for a worker that can serve its release",
    "workflow_error": "Suspended",
    "temporal": "Waiting for Temporal",
}
# Positions and hashes identify an event to a program, and only get in a reader's way.
_UNTOLD = {"clipped", "task", "turn", "call", "effect", "message", "release", "sha256", "question"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def more(total: int, shown: int, remedy: str = "") -> list[str]:
    """The line that ends a list which was cut short."""
    return [f"  and {total - shown:,} more{remedy}"] if total > shown else []


def status(name: str) -> Text:
    return text(name, _LOOKS.get(name, ("", "dim"))[1])


def _standing(mission: Summary) -> Text:
    if mission.shortfall_count:
        return text(f"{mission.status}, {count(mission.shortfall_count, 'shortfall')}", "yellow")
    return status(mission.status)


def elapsed(start: datetime | None, end: datetime | None = None) -> str:
    if start is None:
        return ""
    seconds = max(0.0, ((end or datetime.now(UTC)) - start).total_seconds())
    for size, unit, part, small in ((86400, "d", 3600, "h"), (3600, "h", 60, "m"), (60, "m", 1, "s")):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}{seconds % size // part:02.0f}{small}"
    return f"{seconds:.1f}s"


def moment(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}" if time else ""


def minute(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def tokens(usage: Usage | None) -> str:
    return count(usage.input_tokens + usage.output_tokens, "token") if usage and usage.model_calls else ""


def used(usage: Usage) -> str:
    parts = [] if usage.cached_tokens is None else [f"{usage.cached_tokens:,} cached"]
    if usage.cache_write_tokens:
        parts.append(f"{usage.cache_write_tokens:,} written to the cache")
    cached = f" ({', '.join(parts)})" if parts else ""
    cost = "" if usage.cost is None else f", cost {usage.cost:.4f}"
    return f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out{cost}"


def spent(usage: Usage | None) -> str:
    usage = usage or Usage()
    return f"{count(usage.model_calls, 'model call')}, {used(usage)}"


def why(waiting: WaitingOn) -> Text:
    return text(f"{_REASONS[waiting.reason]}: {waiting.detail}", "yellow")


def indented(content: str, style: str = "", depth: int = 2) -> Text:
    return text(textwrap.indent(content, " " * depth), style)


def _task_row(task: TaskView, last: bool) -> list[Text]:
    state = "waiting" if task.status == "running" and task.waiting else task.status
    if state == "completed" and task.shortfall:
        state = "fell short"
    mark, style = _LOOKS.get(state, ("-", "dim"))
    after = f"after {headline(', '.join(task.depends_on), 50)}" if task.depends_on else ""
    whose = " ".join(filter(None, [task.agent, task.parent and f"for {task.parent}"]))
    title = f"[{whose}] {task.title}" if whose else task.title
    return [
        Text.assemble(("└─ " if last else "├─ ", "dim"), (f"{mark} ", style), text(task.id, "bold")),
        status(state) + (f" (attempt {task.attempts})" if task.attempts > 1 else ""),
        text(tokens(task.usage), "dim"),
        text(elapsed(task.started_at, task.ended_at), "dim"),
        text(
            headline(
                task.why or (after if after and state in ("pending", "blocked") else title), 200 if task.why else 80
            ),
            "dim",
        ),
    ]


def task_lines(tasks: Sequence[TaskView], room: int | None = None) -> list[Text]:
    """A line for each Task. Where `room` is short, those under way are the last to be left out."""
    shown = list(tasks)
    if room is not None and len(tasks) > room:
        order = {"running": 0, "failed": 1, "pending": 2}
        kept = {task.id for task in sorted(tasks, key=lambda task: order.get(task.status, 3))[: max(1, room - 1)]}
        shown = [task for task in tasks if task.id in kept]
    hidden = Counter(task.status for task in tasks) - Counter(task.status for task in shown)
    lines = columns([_task_row(task, task is shown[-1] and not hidden) for task in shown])
    if hidden:
        lines.append(text(f"└─ and {', '.join(f'{number} {name}' for name, number in hidden.items())}", "dim"))
    return lines


def heading(mission: Mission) -> Text:
    figures = "  ".join(filter(None, [tokens(mission.usage), elapsed(mission.created_at, mission.ended_at)]))
    return Text("  ").join([text(mission.id, "bold"), _standing(mission), text(figures, "dim")])


def tree(mission: Mission, room: int | None = None) -> list[Text]:
    tasks = [task for task in mission.tasks if task.status != "superseded"]
    return [heading(mission), *task_lines(tasks, room)]


def question(item: Interaction) -> list[Text]:
    about = f"{item.kind.replace('_', ' ')}{f' in Task {item.task}' if item.task else ''}"
    lines = [Text.assemble(("? ", "bold yellow"), text(item.id, "bold"), text(f"  {about}", "dim"))]
    lines.append(indented(item.prompt))
    # A prompt cuts long arguments short, and nobody should approve what they have not seen.
    if item.arguments and to_json(item.arguments) not in item.prompt:
        lines.append(indented(f"Arguments: {to_json(item.arguments)}"))
    if item.refused_edit:
        lines.append(indented(f"The last edit was refused: {item.refused_edit}", "yellow"))
    if item.expires_at:
        lines.append(indented(f"At {moment(item.expires_at)} it takes the answer: {item.default}", "dim"))
    return lines


def interaction(mission: Summary, item: Interaction) -> list[Text]:
    answers = (command("answer", mission.id, item.id, each, org=mission.org) for each in item.options or ["TEXT"])
    return [*question(item), *(indented(answer, "cyan") for answer in answers)]


def _approval(approval: Approval) -> str:
    if approval.expired:
        return "approved by default, since nobody answered"
    return f"{'edited and approved' if approval.edited else 'approved'} by {approval.by or 'somebody unnamed'}"


def found_effects(found: Sequence[FoundEffect]) -> list[Text]:
    rows = [
        [
            *(minute(each.time), each.mission, each.user, each.status.replace("_", " ")),
            *(f"{each.tool} {headline(to_json(each.arguments), 100)}", each.approval and _approval(each.approval)),
        ]
        for each in found
    ]
    return table(["TIME", "MISSION", "USER", "STATUS", "CALL", "APPROVAL"], rows)


def _denier(approval: Approval | None) -> str:
    if not approval:
        return "the policy"
    return "default, since nobody answered" if approval.expired else approval.by or "somebody unnamed"


def found_denials(found: Sequence[FoundDenial]) -> list[Text]:
    rows = [
        [
            *(minute(each.time), each.mission, each.user, f"{each.tool} {headline(to_json(each.arguments), 100)}"),
            *(_denier(each.approval), headline(each.reason)),
        ]
        for each in found
    ]
    return table(["TIME", "MISSION", "USER", "CALL", "DENIED BY", "REASON"], rows)


def effects(ledger: Sequence[EffectView], mission: str) -> list[Text]:
    styles = {"happened": "green", "undone": "cyan", "failed": "dim", "not_happened": "dim"}
    rows = [
        [
            text(f"  {effect.status.replace('_', ' ')}", styles.get(effect.status, "yellow")),
            text(effect.task, "dim"),
            Text.assemble(
                text(f"{effect.tool} {headline(to_json(effect.arguments), 100)}"),
                text(f"  in {effect.mission}" if effect.mission != mission else "", "dim"),
                text(f"  {_approval(effect.approval)}" if effect.approval else "", "dim"),
                text(f"  {headline(effect.note, 400)}" if effect.note else "", "dim"),
            ),
        ]
        for effect in ledger
    ]
    return columns(rows)


def work(mission: Mission, limit: int = 1200) -> list[Text]:
    """What its Tasks produced, or why they did not."""
    lines: list[Text] = []
    for task in mission.tasks:
        told = task.result if task.status == "completed" else task.result or task.error
        if told and told != mission.answer:
            lines += [Text.assemble("  ", text(task.id, "bold"), " ", status(task.status))]
            lines += [indented(abridge(told, limit), depth=4)]
    return lines


def details(mission: Mission) -> Lines:
    origin, waiting = mission.origin, mission.waiting_on
    facts = {
        "Goal": headline(mission.goal or mission.title, 400),
        "App": mission.app,
        "User": mission.user,
        "Conversation": mission.conversation,
        "Origin": origin and f"{origin.relation.replace('_', '-')} of {origin.mission}",
        "Trial": mission.trial and f"{mission.trial}, of {mission.trial_of or 'an imported case'}. It changes nothing",
        "Stopped": mission.trial_stop and mission.trial_stop.detail,
        "Workspace": mission.workspace,
        "Route": mission.route and f"{mission.custom_route or mission.route}, plan version {mission.plan_version}",
        "Slots": headline(to_json(mission.slots), 400) if mission.slots else None,
        "Release": mission.release and mission.release[:12],
        "Started": moment(mission.created_at),
        "Usage": spent(mission.usage),
    }
    lines = [heading(mission)]
    if waiting:
        lines.append(why(waiting) + (f" (since {moment(waiting.since)})" if waiting.since else ""))
    bodies = {
        "Tasks": task_lines(mission.tasks),
        "Open Interactions": [line for item in mission.interactions for line in interaction(mission, item)],
        "Effects": effects(mission.effects, mission.id),
        "Leases": [
            indented(f"{each.task}: {each.status}, {each.branch} in {each.host}:{each.worktree} {each.note or ''}")
            for each in mission.leases
            if each.status != "removed"
        ],
        "Results": work(mission),
        "Shortfalls": [indented(str(each), "yellow") for each in mission.shortfalls],
        "Error": [indented(mission.error, "red")] if mission.error else [],
        "Answer": [indented(mission.answer)] if mission.answer else [],
    }
    return [*lines, *labelled(facts), *sections(bodies)]


def listing(missions: Sequence[Summary]) -> list[Text]:
    rows: list[list[object]] = []
    for each in missions:
        reason = each.waiting_on.reason if each.waiting_on else "(has a question)" if each.needs_attention else "-"
        title = headline(each.title, 60)
        rows.append([text(each.id, "bold"), _standing(each), reason, moment(each.created_at), title])
    return table(("ID", "STATUS", "WAITING ON", "STARTED", "REQUEST"), rows)


def _model_facts(data: JsonObject) -> JsonObject:
    """A call's number leads, since `perdure calls` takes it. Its text is shown by itself."""
    first = {name: data.get(name) for name in ("call", "try", "operation", "profile", "model")}
    return first | data | {"text": None, "estimated": data.get("estimated") or None}


def event(item: Event) -> Text:
    of_model = item.type.startswith("model.")
    data, untold = (_model_facts(item.data), {"task"}) if of_model else (item.data, _UNTOLD)
    facts = [
        f"{name}={headline(value if isinstance(value, str) else to_json(value), 400 if name == 'error' else 120)}"
        for name, value in data.items()
        if name not in untold and value not in (None, "", [], {})
    ]
    task = [text(str(data["task"]), "bold")] if data.get("task") else []
    return Text(" ").join([text(item.type, "cyan"), *task, *(text(fact) for fact in facts)])
