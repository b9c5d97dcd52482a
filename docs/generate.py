"""Writes reference.md, and the tests' column of guarantees.md, from the code. `make docs` runs it."""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import typer
from pydantic import BaseModel

import perdure
import perdure.testing
from perdure.cli.app import app
from perdure.client import Sent
from perdure.client.trials import Trials
from perdure.domain.interactions import inbox
from perdure.domain.interactions.answers import Approval
from perdure.domain.memory import experience, ideas, insights, records
from perdure.domain.missions import view
from perdure.domain.missions.events import EVENT_TYPES
from perdure.domain.missions.feedback import Feedback
from perdure.domain.missions.request import Order
from perdure.domain.missions.steering import Signal
from perdure.domain.platform import access, webhooks
from perdure.domain.releases import channels, diff
from perdure.domain.releases.evidence import VersionTrial
from perdure.domain.schedules.timing import Schedule
from perdure.domain.search.effects import EffectPage, FoundDenial, FoundEffect
from perdure.domain.trials import order, statistics
from perdure.domain.trials import view as trials
from perdure.domain.trials.datasets import Dataset
from perdure.domain.usage.report import UsageReport, UsageRow
from perdure.domain.waits.notifications import NotifySignal
from perdure.services.memory.experience import Experience
from perdure.services.memory.ideas import Ideas
from perdure.services.memory.records import Memory
from perdure.services.platform.grants import Grants
from perdure.services.platform.keys import Keys
from perdure.services.platform.webhooks import Webhooks
from perdure.services.releases.channels import Releases
from perdure.services.schedules.schedules import Schedules
from perdure.services.trials.datasets import Datasets
from perdure.testing import fixtures

DOCS = Path(__file__).parent
PARTS = [Sent, view.Summary, view.TaskView, view.EffectView, Approval, view.LeaseView, view.WaitingOn, view.Usage]
PARTS += [view.Undo, view.Relative, inbox.InboxPage, inbox.InboxItem, inbox.GivenAnswer, inbox.RepeatedEffect]
PARTS += [inbox.DeniedCall, Feedback, Schedules, Schedule]
PARTS += [Trials, order.TrialOrder, trials.TrialProgress, trials.Estimate, trials.TrialSpend, trials.TrialCase]
PARTS += [trials.EffectDifference, trials.CaseScores, trials.Score, statistics.Rate, statistics.Measure]
PARTS += [Datasets, Dataset, VersionTrial, channels.Shadow]
PARTS += [UsageReport, UsageRow, EffectPage, FoundEffect, FoundDenial]
PARTS += [Releases, channels.Channel, channels.VersionInfo, channels.ReleaseInfo, diff.Comparison]
PARTS += [diff.Difference, Memory, records.Record, records.Merge, records.Forgotten, records.Imported]
PARTS += [Experience, experience.FailedCall, experience.AgentRecord, insights.Insight]
PARTS += [Ideas, ideas.Idea, ideas.Source, ideas.Claim, ideas.IdeaCounts]
PARTS += [Keys, access.Key, access.NewKey, Grants, access.Grant, access.Invocation]
PARTS += [Webhooks, webhooks.Webhook, webhooks.NewWebhook, webhooks.Delivery]


def table(head, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"

    rows = list(rows)
    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)]) if rows else ""


def source(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def prose(node):
    """A docstring, with its `Args:` as a table."""
    text, _, arguments = (ast.get_docstring(node) or "").partition("Args:\n")
    found = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", arguments, re.MULTILINE)
    return [text.strip(), table(["Argument", "Meaning"], ((f"`{name}`", meaning) for name, meaning in found))]


def signature(node):
    """Taken from the source, so that it reads the same under every version of Python and pydantic."""
    arguments = re.sub(r"^(self|cls|_bare: None=None, /)(, )?", "", ast.unparse(node.args))
    returns = f" -> {ast.unparse(node.returns)}".replace("'", "") if node.returns and node.name != "__init__" else ""
    return f"({arguments}){returns}"


def function(node, name):
    waits = "await " if isinstance(node, ast.AsyncFunctionDef) else ""
    is_property = any(ast.unparse(each) == "property" for each in node.decorator_list)
    return [f"`{name}`" if is_property else f"`{waits}{name}{signature(node)}`", *prose(node)]


def fields(cls):
    for base in reversed(cls.__mro__):
        if not base.__module__.startswith("perdure"):
            continue
        for node, after in pairwise([*source(base).body, None]):
            if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
                name = node.target.id
                said = getattr(getattr(after, "value", None), "value", "") if isinstance(after, ast.Expr) else ""
                default = ast.unparse(node.value) if isinstance(node.value, ast.Constant | ast.Tuple) else ""
                if issubclass(cls, BaseModel):
                    field = cls.model_fields[name]
                    said = field.description or said
                    default = repr(field.default) if isinstance(field.default, bool | int | float) else ""
                yield name, ast.unparse(node.annotation), default, said


def field_table(cls):
    rows = [(f"`{name}`", f"`{kind}`", default and f"`{default}`", said) for name, kind, default, said in fields(cls)]
    if not any(row[3] for row in rows):
        return "Fields: " + ", ".join(row[0] for row in rows) + "." if rows else ""
    return table(["Field", "Type", "Default", "Meaning"], rows)


def entry(thing):
    if isinstance(thing, perdure.Tool):
        return [f"### {thing.name}", "A [built-in tool](tools.md), for an App that must list it."]
    node, name = source(thing), thing.__name__
    if inspect.isfunction(thing):
        return [f"### {name}", *function(node, name)]
    parts = [f"### {name}", *prose(node)]
    if thing in (perdure.Tool, perdure.Settings):
        return parts
    if issubclass(thing, BaseModel) or dataclasses.is_dataclass(thing):
        parts.append(field_table(thing))
    for member in node.body:
        if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
            if member.name == "__init__" and thing in (perdure.Worker, perdure.testing.Call):
                parts.insert(1, f"`{name}{signature(member)}`")
            elif not member.name.startswith("_") and ast.get_docstring(member):
                parts += function(member, f"{name}.{member.name}")
    return parts


def commands(group, prefix="perdure"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
            continue
        rows = []
        for parameter in command.params:
            is_option = parameter.param_type_name == "option"
            shown = parameter.opts[0] if is_option else (parameter.metavar or parameter.name).upper()
            value = f" {parameter.metavar}" if is_option and parameter.metavar else ""
            rows.append((f"`{shown}{value}`", parameter.help or ""))
        yield from [f"### {prefix} {name}", inspect.cleandoc(command.help or ""), table(["", "Meaning"], rows)]


def reference():
    public = [getattr(perdure, name) for name in perdure.__all__]
    errors = [each for each in public if inspect.isclass(each) and issubclass(each, Exception)]
    settings = ((f"`{name.upper()}`", default, said) for name, _, default, said in fields(perdure.Settings))
    parts = [
        "# Reference",
        "Look up a setting, a command or a Python name here, such as `LLM_MODEL`, `perdure run` or `App`. "
        "`make docs` generates this page from the code.",
        "[Settings](#settings) · [Commands](#commands) · [Python](#python) · [Errors](#errors) · "
        "[Testing](#testing) · [Events](#events) · [The workflow's input](#the-workflows-input)",
        "## Settings",
        "From the environment, or a `.env` file in the current folder.",
        table(["Variable", "Default", "Meaning"], settings),
        "## Commands",
        *commands(typer.main.get_command(app)),
        "## Python",
        *(part for thing in [*public, *PARTS] if thing not in errors for part in entry(thing)),
        "## Errors",
        table(["Error", "Meaning"], ((f"`{error.__name__}`", error.__doc__) for error in errors)),
        "## Testing",
        "In `perdure.testing`.",
        *(part for name in perdure.testing.__all__ for part in entry(getattr(perdure.testing, name))),
        "### Fixtures",
        table(
            ["Fixture", "Meaning"],
            ((f"`{n}`", getattr(fixtures, n).__doc__) for n in ("scripted_model", "perdure_home")),
        ),
        "## Events",
        table(["Type", "Meaning"], ((f"`{type}`", meaning) for type, meaning in EVENT_TYPES.items())),
        "## The workflow's input",
        field_table(Order),
        "### A signal's argument",
        field_table(Signal),
        "### The argument of `notify`",
        field_table(NotifySignal),
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def guarantees():
    tests = defaultdict(set)
    for path in (DOCS.parent / "tests").rglob("test_*.py"):
        for numbers in re.findall(r"pytest\.mark\.guarantee\(([\d, ]+)\)", path.read_text()):
            for number in numbers.split(","):
                tests[number.strip()].add(path.relative_to(DOCS.parent))

    def row(match):
        links = (f"[{path.stem.removeprefix('test_')}](../{path.as_posix()})" for path in sorted(tests[match[1]]))
        return f"| {match[1]} | {match[2]} | {', '.join(links)} |"

    return re.sub(r"^\| (\d+) \| (.*?) \|.*\|$", row, (DOCS / "guarantees.md").read_text(), flags=re.MULTILINE)


PAGES = {"reference.md": reference, "guarantees.md": guarantees}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write())
