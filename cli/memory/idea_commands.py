"""The commands of `perdure ideas`."""

from typing import Annotated, Literal

from typer import Argument, Option

from ..options import AppSpec, Detach, JsonOption

IdeasOrgOption = Annotated[str, Option("--org", metavar="ORG", help="The org whose ideas they are.")]
MissionIdOption = Annotated[str | None, Option("--id", metavar="ID", help="The Mission's id. A known one is joined.")]


def generate(
    memory: Annotated[list[str] | None, Option(metavar="ID", help="A record as a source. Repeatable.")] = None,
    mission: Annotated[list[str] | None, Option(metavar="ID", help="An ended Mission as a source. Repeatable.")] = None,
    text: Annotated[list[str] | None, Option("--text", metavar="TEXT", help="A text as a source. Repeatable.")] = None,
    count: Annotated[int, Option(metavar="N", min=1, max=20, help="At most this many new ideas.")] = 5,
    app: AppSpec = None,
    id: MissionIdOption = None,
    detach: Detach = False,
    org: IdeasOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Have the model propose improvements from two or more sources, and print the new ones.

    It runs as a Mission, with the exit codes of run. Near-copies of known ideas are dropped.
    """
    from ..execution import execute
    from ..output.console import USAGE
    from . import ideas

    sources = memory or [], mission or [], text or []
    execute(ideas.generating(sources, count, ideas.RunFlags(app, id, detach, org, as_json)), refused=USAGE)


def review(
    ids: Annotated[
        list[str] | None, Argument(metavar="IDEA...", help="By default the 50 oldest with no verdict.")
    ] = None,
    app: AppSpec = None,
    id: MissionIdOption = None,
    detach: Detach = False,
    org: IdeasOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Have the model validate or reject ideas, and print them.

    It runs as a Mission, with the exit codes of run.
    """
    from ..execution import execute
    from ..output.console import USAGE
    from . import ideas

    execute(ideas.reviewing(ids or [], ideas.RunFlags(app, id, detach, org, as_json)), refused=USAGE)


def adopt(
    id: Annotated[str, Argument(metavar="IDEA", help="The idea's id.")],
    mission: Annotated[str | None, Option(metavar="ID", help="A Mission in which it was used.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="How it was used.")] = "",
    by: Annotated[str | None, Option("--by", metavar="NAME", help="Who claims it. By default your login.")] = None,
    org: IdeasOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Record the claim that an idea was put to use. Nothing else changes."""
    from ..output.console import sender
    from ..output.reporting import report
    from .ideas import listing

    report(
        org,
        as_json,
        lambda client: client.ideas.adopt(id, mission=mission, note=note, by=sender(by)),
        lambda idea: listing([idea]),
    )


def list_ideas(
    status: Annotated[
        Literal["draft", "active", "validated", "rejected", "missing"] | None,
        Option(case_sensitive=False, help="Only those with this status."),
    ] = None,
    mission: Annotated[str | None, Option(metavar="ID", help="Only those that it proposed or reviewed.")] = None,
    org: IdeasOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List the ideas, each with its review, claims and evidence."""
    from ..output.reporting import report
    from .ideas import listing

    report(
        org, as_json, lambda client: client.ideas.list(status=status, mission=mission), listing, "There are no ideas."
    )


def status(org: IdeasOrgOption = "default", as_json: JsonOption = False) -> None:
    """Count the ideas by their review, and those that are claimed, evidenced and adopted."""
    from ..output.reporting import report
    from .ideas import counts

    report(org, as_json, lambda client: client.ideas.status(), counts)


COMMANDS = (generate, review, adopt, list_ideas, status)
