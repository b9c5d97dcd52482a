"""The commands that report across an org's Missions. None of them needs a worker."""

from typing import Annotated

from typer import Option

from ..options import JsonOption, OrgOption

CsvOption = Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")]
_DAY = "such as 2027-01-31, or an age such as 7d"


def usage(
    by: Annotated[
        list[str] | None,
        Option(metavar="GROUP", help="day, app, user, agent, model, release or trial. Repeatable. By default day."),
    ] = None,
    since: Annotated[str | None, Option(metavar="DAY", help=f"The first day, {_DAY}.")] = None,
    until: Annotated[str | None, Option(metavar="DAY", help=f"The last day, {_DAY}.")] = None,
    app: Annotated[str | None, Option(metavar="NAME", help="Only the calls of the App with this name.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Only those for this user.")] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Only those of this agent.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Only those to this model.")] = None,
    release: Annotated[str | None, Option(metavar="HASH", help="Only those of the release that begins so.")] = None,
    trial: Annotated[bool | None, Option("--trials/--no-trials", help="Only those of trials, or none of them.")] = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
) -> None:
    """Add up model calls, tokens and cost, also of live and pruned Missions. Days are those of UTC."""
    from ...client import Client
    from ...domain.checks import checked
    from ...domain.usage.report import UsageQuery
    from ..execution import execute
    from ..inputs import check_one_format, parse_day, parse_words
    from ..output.console import note, out, out_csv, out_json
    from . import usage_table

    async def work() -> None:
        check_one_format(as_json=as_json, as_csv=as_csv)
        days = {"since": parse_day(since, "--since"), "until": parse_day(until, "--until")}
        only = {"app": app, "user": user, "agent": agent, "model": model, "release": release, "trial": trial}
        query = checked(UsageQuery, {"by": [word.lower() for word in parse_words(by or ["day"])], **days, **only})
        async with await Client.connect(org=org) as client:
            report = await client.usage(**dict(query))
        if as_json:
            out_json(report)
        elif as_csv:
            out_csv(report.csv())
        elif report.rows:
            out(*usage_table.lines(report))
            note(*usage_table.warnings(report))
        else:
            note("No model calls match.")

    execute(work())
