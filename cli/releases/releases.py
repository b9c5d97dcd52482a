"""The work and output of the `releases` commands."""

import difflib
import json
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from rich.text import Text

from ...adapters.config.settings import Settings
from ...adapters.redaction import redact
from ...authoring.agents import Agent, tools_of_agent
from ...authoring.loading.folders import discover
from ...domain.agents.specs import AgentVersion
from ...domain.errors import InvalidInput
from ...domain.releases.channels import NONE, Channel
from ...domain.releases.diff import Difference
from ...domain.releases.evidence import VersionTrial
from ...domain.text import clip
from ...domain.trials.thresholds import parse_thresholds
from ...services.releases.installed import install
from ..inputs import app_or_name, app_spec, load_app
from ..output.console import FAILED, Lines, note, out, out_json, sender, table, text
from ..output.render import minute
from ..trials.output import status_of
from . import traffic

_SHORT = 12
_MARKS = {"+": "green", "-": "red", "@": "dim"}


async def validate(folder: Path | None, given: str | None, as_json: bool) -> int:
    spec = app_spec(given)
    if not (folder or spec):
        raise InvalidInput("there is nothing to validate: give a folder of agents, --app MODULE:NAME, or both")
    try:
        release, versions = await _validated(folder, spec)
        fault = None
    except InvalidInput as error:
        release, versions, fault = None, [], redact(str(error))
    rows = list(dict.fromkeys((each.agent.name, each.agent.version or "", each.hash) for each in versions))
    if as_json:
        listed = [{"agent": agent, "version": version, "hash": hash} for agent, version, hash in rows]
        out_json({"valid": not fault, "error": fault, "release": release, "versions": listed})
    elif fault:
        out(f"Not valid: {fault}")
    else:
        out(*table(("AGENT", "VERSION", "HASH"), [(agent, version, hash[:_SHORT]) for agent, version, hash in rows]))
        out(f"Valid. Without its versioned agents, the App's release is {release[:_SHORT]}." if release else "Valid.")
        if not spec:
            note("Shared tools were not looked for: give --app for that.")
    return FAILED if fault else 0


async def _validated(folder: Path | None, spec: str | None) -> tuple[str | None, list[AgentVersion]]:
    agents = discover(folder, check=True) if folder else []
    if folder and not agents:
        raise InvalidInput(f"{folder} holds no <agent>/versions/<version>/agent.yaml: check the path")
    found = [AgentVersion(agent=each.spec, tools=tuple(tool.spec for tool in tools_of_agent(each))) for each in agents]
    if not spec:
        return None, found
    app = load_app(spec)
    for agent in app.agents:
        _import_executor(agent)
    async with AsyncExitStack() as exits:
        installed = await install(app, Settings(), exits)
    for version in found:
        if lacking := installed.lacks(version):
            name = f"{version.agent.name}@{version.agent.version}"
            raise InvalidInput(f"{name} names the tool {lacking[0]!r}, which the App lacks: add it to the App's tools")
    return installed.release.hash, [*installed.versions.values(), *found]


def _import_executor(agent: Agent) -> None:
    try:
        _ = agent.function
    except Exception as error:
        cause = f"{type(error).__name__}: {clip(str(error), 600)}"
        raise InvalidInput(f"the executor of agent {agent.name!r} cannot be imported ({cause}): correct it") from None


async def listing(agent: str | None, given: str | None, org: str, as_json: bool) -> None:
    from ...client import Client

    app = app_or_name(app_spec(given))
    async with await Client.connect(org=org) as client:
        releases = client.releases
        versions = [each for each in await releases.versions(app=app) if agent in (None, each.agent)]
        channels = [each for each in await releases.channels(app=app) if agent in (None, each.agent)]
        moves = await releases.history(agent, app=app) if agent else ()
        used = () if agent else await releases.in_use(app=app)
        stopped = await traffic.stopped_shadows(client, channels)
    if as_json:
        out_json({"versions": versions, "channels": channels} | ({"moves": moves} if agent else {"releases": used}))
        return
    has = {True: "yes", False: "no", None: "-"}
    tables = [
        table(
            ("AGENT", "VERSION", "HASH", "PUBLISHED", "INSTALLED"),
            [
                (
                    v.agent,
                    v.version,
                    v.hash[:_SHORT],
                    minute(v.published_at) if v.published_at else "-",
                    has[v.installed],
                )
                for v in versions
            ],
        ),
        _moves([*moves, *(each for each in channels if each not in moves)]),
        table(
            ("RELEASE", "FIRST USED", "MISSIONS", "LIVE"),
            [(each.hash[:_SHORT], minute(each.first_used_at), str(each.missions), str(each.live)) for each in used],
        ),
        [line for each in channels for line in traffic.described(each, org)],
        stopped,
    ]
    out(*[line for each in tables if each for line in ("", *each)][1:])
    if not any(tables):
        note(f"{f'There are no versions of {agent}' if agent else 'There are no releases'} in this App: check --app.")


def _moves(moves: Sequence[Channel]) -> list[Text]:
    return table(
        ("AGENT", "CHANNEL", "ORG", "VERSION", "MOVE", "KIND", "WHEN", "BY"),
        [(m.agent, m.name, m.org, m.version or NONE, str(m.move), m.kind, minute(m.time), m.by or "-") for m in moves],
    )


async def move(
    agent: str, version: str | None, expect: str, given: str | None, org: str, as_json: bool, **options: Any
) -> None:
    """With no version, a rollback."""
    from ...client import Client

    options |= {
        "app": app_or_name(app_spec(given)),
        "expect": None if expect == NONE else expect,
        "by": sender(options["by"]),
    }
    if options.get("require"):
        options["require"] = parse_thresholds(options["require"])
    async with await Client.connect(org=org) as client:
        releases, app = client.releases, options["app"]
        before = await releases.channels(app=app)
        if version is None:
            now, more = await releases.rollback(agent, **options), {}
        else:
            trials = await releases.trials(agent, version, app=app)
            note(*_trials(f"{agent}@{version}", trials))
            now, more = await releases.promote(agent, version, **options), {"trials": trials}
        after = await releases.channels(app=app)
    if as_json:
        out_json(now.model_dump(mode="json") | more)
    else:
        out(f"The channel {now.name} of {agent} is at {now.version or NONE} (move {now.move}).")
        note(*traffic.ended(before, after), "Live Missions keep the version that they have.")


def _trials(name: str, trials: Sequence[VersionTrial]) -> Lines:
    def row(trial: VersionTrial) -> tuple[object, ...]:
        report, progress = trial.report, trial.report.trial
        counts = progress.done, trial.used, progress.different, progress.incomplete, report.newly_failed.count
        return progress.id, status_of(progress), *(f"{each:,}" for each in counts), minute(progress.created_at)

    head = ("TRIAL", "STATUS", "CASES", "USED IT", "DIFFERENT", "INCOMPLETE", "NEWLY FAILED", "STARTED")
    return [f"The trials of {name}:", *table(head, map(row, trials))] if trials else [f"{name} has had no trial."]


async def diff(before: str, after: str, given: str | None, org: str, as_json: bool) -> None:
    from ...client import Client

    app = app_or_name(app_spec(given))
    async with await Client.connect(org=org) as client:
        found = await client.releases.diff(before, after, app=app)
    if as_json:
        out_json(found)
        return
    out(*(line for each in found.differences for line in _describe(each)))
    if not found.differences:
        out("They are the same.")
    elif found.compatible:
        out(text("Compatible.", "green"))
    if not found.compatible:
        out(text("Not compatible:", "red"), *(f"  {fault}" for fault in found.faults))


def _lines(value: JsonValue) -> list[str]:
    return (value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)).splitlines()


def _describe(difference: Difference) -> Iterator[Text]:
    yield text(f"{difference.change} {' '.join(difference.path.split())}", "bold")
    if difference.change == "changed":
        lines = list(difflib.unified_diff(_lines(difference.before), _lines(difference.after), lineterm="", n=2))
        # Past the two file names, and the place of the first hunk.
        yield from (text(f"  {line}", _MARKS.get(line[0], "")) for line in lines[3:])
