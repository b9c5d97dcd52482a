"""The commands that report across an org's Missions. None of them needs a worker."""

from typing import Annotated

from typer import Option

from ..options import BeforeOption, JsonOption, OrgOption, SinceOption, UserContains

CsvOption = Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")]
_DAY = "such as 2027-01-31, or an age such as 7d"


def effects(
    search: Annotated[
        str | None, Option(metavar="WORDS", help="Only those with all these words in the call or its result.")
    ] = None,
    tool: Annotated[str | None, Option(metavar="NAME", help="Only the calls of this tool.")] = None,
    status: Annotated[
        str | None, Option(metavar="NAME", help="Only those with this status, such as unknown or denied.")
    ] = None,
    app: Annotated[str | None, Option(metavar="NAME", help="Only those of the App with this name.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Only those for this user.")] = None,
    user_contains: UserContains = None,
    approved_by: Annotated[str | None, Option(metavar="NAME", help="Only those that this person approved.")] = None,
    since: SinceOption = None,
    before: BeforeOption = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many to list at most. CSV has them all.")] = 50,
    org: OrgOption = "default",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
) -> None:
    """List what the org's Missions did to the outside world, newest first."""
    from ...client import Client
    from ...domain.checks import checked
    from ...domain.search.effects import EffectQuery
    from ..execution import execute
    from ..inputs import check_one_format, parse_time
    from ..output import render
    from ..output.console import note, out, out_csv, out_json

    async def work() -> None:
        check_one_format(as_json=as_json, as_csv=as_csv)
        times = {"since": parse_time(since, "--since"), "before": parse_time(before, "--before")}
        people = {"user": user, "user_contains": user_contains, "approved_by": approved_by}
        query = checked(EffectQuery, {"search": search, "tool": tool, "status": status, "app": app, **people, **times})
        async with await Client.connect(org=org) as client:
            if as_csv:
                async for piece in client.effects_csv(**dict(query)):
                    out_csv(piece)
                return
            page = await client.effects(**dict(query), limit=limit)
        if as_json:
            out_json(page.denied or page.effects)
        elif page.denied:
            out(*render.found_denials(page.denied))
        elif page.effects:
            out(*render.found_effects(page.effects))
        else:
            note("No effects match.")
        if page.cursor:
            note("There are more: raise --limit, or use --csv.")

    execute(work())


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
