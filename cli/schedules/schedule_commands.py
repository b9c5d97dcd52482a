"""The commands of `perdure schedules`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..options import JsonOption, OrgOption, WorkspaceOption

ScheduleId = Annotated[str, Argument(metavar="ID", help="The schedule's id.")]


def create(
    id: ScheduleId,
    request: Annotated[str, Argument(metavar="REQUEST", help="What each Mission is to do.")],
    cron: Annotated[str | None, Option(metavar="LINE", help="When, such as '0 7 * * MON'.")] = None,
    every: Annotated[
        str | None, Option(metavar="PERIOD", help="In place of --cron: how often, such as 15min, 6h or 2d.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="NAME", help="That of --cron, and of the Missions' dates. By default this host's.")
    ] = None,
    overlap: Annotated[
        Literal["skip", "queue", "allow"], Option(help="What a firing does while an earlier Mission is live.")
    ] = "skip",
    app: Annotated[
        str | None, Option("--app", metavar="APP", envvar="PERDURE_APP", help="The App's name, or MODULE:NAME.")
    ] = None,
    workspace: WorkspaceOption = None,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan in YAML or JSON. It is read now.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="For whom the Missions run.")] = None,
    conversation: Annotated[
        str | None, Option(metavar="ID", help="A conversation, in which each Mission sees the earlier ones.")
    ] = None,
    context: Annotated[str | None, Option(metavar="JSON", help="An object that tools get as ctx.context.")] = None,
    limit: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Replace one of the Limits of each Mission. Repeatable.")
    ] = None,
    agent: Annotated[
        list[str] | None, Option(metavar="NAME[@VERSION]", help="An agent that they may use. Repeatable.")
    ] = None,
    channel: Annotated[str | None, Option(metavar="NAME", help="Where their agents' versions come from.")] = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Start a Mission again and again. A worker must be running. The same command a second time changes nothing."""
    from ...client import Client
    from ...domain.schedules.timing import check_timing
    from ..execution import execute
    from ..inputs import app_or_name, app_spec, parse_age, parse_limits, parse_object
    from ..output.console import USAGE, out, out_json
    from .output import details

    async def work() -> None:
        period = None if every is None else parse_age(every, "--every", what="a period")
        check_timing(cron, period, "UTC", overlap)
        given, limits, served = parse_object(context, "--context"), parse_limits(limit or []), app_spec(app)
        loaded = app_or_name(served) if served else None
        async with await Client.connect(org=org) as client:
            made = await client.schedules.create(
                id,
                request,
                cron=cron,
                every=period,
                timezone=timezone,
                overlap=overlap,
                app=loaded,
                user=user,
                conversation=conversation,
                context=given,
                plan=plan,
                workspace=workspace,
                limits=limits,
                agents=agent,
                channel=channel,
            )
        if as_json:
            out_json(made)
        else:
            out(*details(made))

    execute(work(), refused=USAGE)


def list_schedules(org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List an org's schedules, with the next and the last run of each."""
    from ..output.reporting import report
    from .output import listing

    report(org, as_json, lambda client: client.schedules.list(), listing, f"Org {org} has no schedules.")


def show(id: ScheduleId, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """Show a schedule and its next runs. `perdure list --schedule ID` lists its Missions."""
    from ..output.reporting import report
    from .output import details

    report(org, as_json, lambda client: client.schedules.get(id), details)


def pause(id: ScheduleId, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """Start no more Missions until resume. One that is live goes on."""
    from ..output.reporting import report

    report(org, as_json, lambda client: client.schedules.pause(id), lambda _: [f"{id} is paused."])


def resume(id: ScheduleId, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """Go on from the next time that is due."""
    from ..output.reporting import report
    from .output import details

    report(org, as_json, lambda client: client.schedules.resume(id), details)


def delete(id: ScheduleId, org: OrgOption = "default") -> None:
    """Delete a schedule. Its Missions stay, and one that is live goes on."""
    from ..output.reporting import report

    report(org, False, lambda client: client.schedules.delete(id), lambda _: [f"{id} is deleted."])


COMMANDS = (create, list_schedules, show, pause, resume, delete)
