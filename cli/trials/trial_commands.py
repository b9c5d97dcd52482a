"""The commands of `perdure trial`."""

from typing import Annotated

from typer import Argument, Option

from ..options import (
    BeforeOption,
    FeedbackOption,
    JsonOption,
    Mcp,
    OrgOption,
    Remember,
    Shell,
    SinceOption,
    SkillsOption,
    Web,
    WorkspaceOption,
)
from .filter_options import SeedOption, StatusOption, UserOption

TrialId = Annotated[str, Argument(metavar="ID", help="The trial's id.")]
Require = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="Exit with 1 unless this threshold is met, as in max_different=5%. Repeatable."),
]
Cases = Annotated[int, Option("--cases", metavar="N", min=0, max=10_000, help="The most cases to list.")]


def run(
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="Past Missions. By default, a sample of the App's.")
    ] = None,
    app: Annotated[
        str | None,
        Option(
            "--app",
            metavar="APP",
            envvar="PERDURE_APP",
            help="MODULE:NAME is code that this command hosts. A name leaves the trial to that App's workers.",
        ),
    ] = None,
    id: Annotated[str | None, Option("--id", metavar="ID", help="With a known id, that trial carries on.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Take the cases of this dataset.")] = None,
    of_app: Annotated[str | None, Option(metavar="NAME", help="Take this App's Missions, not the candidate's.")] = None,
    status: StatusOption = None,
    user: UserOption = None,
    feedback: FeedbackOption = None,
    since: SinceOption = None,
    before: BeforeOption = None,
    sample: Annotated[int | None, Option(metavar="N", help="How many to draw at random. Of a filter's, 100.")] = None,
    seed: SeedOption = None,
    release: Annotated[str | None, Option(metavar="HASH", help="Try this stored release.")] = None,
    channel: Annotated[str | None, Option(metavar="NAME", help="Try the agents' versions on this channel.")] = None,
    agent: Annotated[list[str] | None, Option(metavar="NAME@VERSION", help="Try this version. Repeatable.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Try this profile or model in place of all.")] = None,
    rubric: Annotated[
        list[str] | None, Option(metavar="NAME=TEXT", help="Have a model score both sides by this. Repeatable.")
    ] = None,
    live_reads: Annotated[
        bool, Option("--live-reads", help="Let a `read` call that the original did not make really run.")
    ] = False,
    no_stand_ins: Annotated[
        bool, Option("--no-stand-ins", help="Stop at a new effect even if its tool has a stand-in.")
    ] = False,
    max_cost: Annotated[float | None, Option(metavar="AMOUNT", help="The budget of all its Missions.")] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="The same in tokens. With no budget, three times the estimate.")
    ] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Its Missions at once. By default 4.")] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only say what it would spend.")] = False,
    detach: Annotated[bool, Option("--detach", help="Only start it for the App's workers, and print its id.")] = False,
    require: Require = None,
    cases: Cases = 20,
    workspace: WorkspaceOption = None,
    mcp: Mcp = None,
    skills: SkillsOption = None,
    memory: Remember = False,
    shell: Shell = False,
    web: Web = False,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Run past Missions again on other code, a release, a channel or a model, and report what would differ.

    No tool changes anything, and nobody is asked. Only model calls are paid for.
    """
    from ..app_flags import AppFlags
    from ..execution import execute
    from ..inputs import parse_time
    from ..output.console import USAGE
    from .running import TrialCommand, parse_rubrics

    async def work() -> int:
        options = {
            "id": id,
            "dataset": dataset,
            "of_app": of_app,
            "status": status,
            "user": user,
            "feedback": feedback,
            "since": parse_time(since, "--since"),
            "before": parse_time(before, "--before"),
            "sample": sample,
            "seed": seed,
            "release": release,
            "channel": channel,
            "agents": agent,
            "model": model,
            "rubrics": parse_rubrics(rubric or ()),
            "live_reads": live_reads,
            "stand_ins": not no_stand_ins,
            "max_cost": max_cost,
            "max_tokens": max_tokens,
            "concurrency": concurrency,
        }
        flags = AppFlags(app, mcp, skills, memory, shell, web)
        command = TrialCommand.checked(ids or [], options, flags, workspace, org, as_json=as_json)
        if estimate:
            return await command.estimate()
        return await (command.detach(require) if detach else command.follow(require, cases))

    execute(work(), refused=USAGE)


def list_trials(org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List an org's trials, newest first."""
    from ..output.reporting import report
    from .output import listing

    report(org, as_json, lambda client: client.trials.list(), listing, f"Org {org} has no trials.")


def show(
    id: TrialId, require: Require = None, cases: Cases = 20, org: OrgOption = "default", as_json: JsonOption = False
) -> None:
    """Show how far a trial has got, and what it has found."""
    from ...client import Client
    from ...domain.trials.thresholds import parse_thresholds
    from ..execution import execute
    from .running import conclude

    async def work() -> int:
        thresholds = parse_thresholds(require) if require else None
        async with await Client.connect(org=org) as client:
            return conclude(await client.trials.report(id, limit=cases), thresholds, as_json=as_json)

    execute(work())


def cancel(id: TrialId, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """End a trial. What it has found stays, and running it again carries on."""
    from ...domain.trials.wording import headline_of
    from ..output.reporting import report
    from .output import status_of

    report(
        org,
        as_json,
        lambda client: client.trials.cancel(id),
        lambda trial: [f"{id} is {status_of(trial)}: {headline_of(trial)}."],
    )


COMMANDS = (run, list_trials, show, cancel)
