"""The commands `risk`, `agents` and `insights`."""

from typing import Annotated

from typer import Argument, Option

from ..options import JsonOption, OrgOption

AppName = Annotated[str | None, Option("--app", metavar="NAME", help="Only the Missions of the App with this name.")]
Last = Annotated[int, Option(metavar="N", min=1, max=100_000, help="Read this many Missions, newest first.")]


def risk(
    tool: Annotated[str, Argument(metavar="TOOL", help="The tool's name.")],
    arguments: Annotated[
        str | None, Option(metavar="JSON", help="An object. Calls with similar arguments then count, if there are any.")
    ] = None,
    app: AppName = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Rate a call by how similar ones have fared. With no history it is unknown."""
    from ..inputs import app_or_name, parse_object
    from ..output.reporting import report
    from .experience import rating

    report(
        org,
        as_json,
        lambda client: client.experience.risk(
            tool, parse_object(arguments, "--arguments"), app=app and app_or_name(app)
        ),
        rating,
    )


def agents(app: AppName = None, last: Last = 1000, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List each agent's record of acceptance, attempts and cost."""
    from ..inputs import app_or_name
    from ..output.reporting import report
    from .experience import records

    empty = "No agent has ended an attempt."
    report(
        org, as_json, lambda client: client.experience.agents(app=app and app_or_name(app), last=last), records, empty
    )


def insights(
    seen: Annotated[str | None, Option(metavar="ID", help="Mark this one as seen, until it happens again.")] = None,
    every: Annotated[bool, Option("--all", help="Also list those that are seen.")] = False,
    app: AppName = None,
    last: Last = 1000,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Report what recurs: a tool that keeps failing, criteria that keep being missed, and cost outliers."""
    from ..inputs import app_or_name
    from ..output.reporting import report
    from .experience import findings, unseen

    if seen is not None:
        report(
            org,
            as_json,
            lambda client: client.experience.mark_seen(seen, app=app and app_or_name(app), last=last),
            lambda insight: findings([insight]),
        )
    empty = "Nothing recurs." if every else "Nothing new recurs."
    report(org, as_json, lambda client: unseen(client, app and app_or_name(app), last, every), findings, empty)
