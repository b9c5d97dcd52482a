"""The commands `list`, `show`, `events`, `calls` and `artifacts`. None of them needs a worker."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..options import BeforeOption, FeedbackOption, JsonOption, MissionId, OrgOption, SinceOption, UserContains

# Spelled out so that the help need not import the domain. The type checker keeps the two in step.
Status = Literal["running", "paused", "completed", "failed", "cancelled"]
ReasonChoice = Literal[
    "person",
    "timer",
    "event",
    "workflow",
    "paused",
    "effect",
    "queued",
    "no_worker",
    "retry",
    "release",
    "workflow_error",
    "temporal",
]


def list_missions(
    search: Annotated[
        str | None, Option(metavar="WORDS", help="Only those with all these words in their request or answer.")
    ] = None,
    status: Annotated[Status | None, Option(help="Only those with this status.")] = None,
    waiting: Annotated[ReasonChoice | None, Option(help="Only those that are not moving for this reason.")] = None,
    shortfalls: Annotated[bool, Option("--shortfalls", help="Only those that completed with shortfalls.")] = False,
    app: Annotated[str | None, Option(metavar="NAME", help="Only those of the App with this name.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Only those that run for this user.")] = None,
    user_contains: UserContains = None,
    conversation: Annotated[str | None, Option(metavar="ID", help="Only those in this conversation.")] = None,
    schedule: Annotated[str | None, Option(metavar="ID", help="Only those of this schedule.")] = None,
    feedback: FeedbackOption = None,
    since: SinceOption = None,
    before: BeforeOption = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many to list at most.")] = 50,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List Missions, newest first."""
    from ...client import Client
    from ..execution import execute
    from ..inputs import parse_time
    from ..output import render
    from ..output.console import fitted, note, out, out_json

    async def work() -> None:
        first, end = parse_time(since, "--since"), parse_time(before, "--before")
        async with await Client.connect(org=org) as client:
            found = await client.list(
                search=search,
                status=status,
                waiting_on=waiting,
                with_shortfalls=shortfalls,
                app=app,
                user=user,
                user_contains=user_contains,
                conversation=conversation,
                schedule=schedule,
                feedback=feedback,
                since=first,
                before=end,
                limit=limit + 1,
            )
        if as_json:
            out_json(found[:limit])
        elif found:
            out(*fitted(render.listing(found[:limit])))
        else:
            note("No Missions match.")
        if len(found) > limit:
            note(f"These are the newest {limit}: raise --limit for more.")

    execute(work())


def show(id: MissionId, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """Show a Mission's Tasks, questions, effects and results, and why it is not moving."""
    from ...client import Client
    from ..execution import execute
    from ..output import render
    from ..output.console import out, out_json

    async def work() -> None:
        async with await Client.connect(org=org) as client:
            mission = await client.handle(id).status()
        if as_json:
            out_json(mission)
        else:
            out(*render.details(mission))

    execute(work())


def events(
    id: MissionId,
    after: Annotated[int, Option(metavar="N", min=0, help="Only the events after this sequence number.")] = 0,
    follow: Annotated[bool, Option("--follow", help="Go on until the Mission ends.")] = False,
    org: OrgOption = "default",
    as_json: Annotated[bool, Option("--json", help="Print each event whole, as a line of JSON.")] = False,
) -> None:
    """Print a Mission's event log, with what its models think and write."""
    from ...client import Client
    from ..execution import execute
    from ..output.console import out_json
    from ..output.event_log import print_events

    async def work() -> None:
        async with await Client.connect(org=org) as client:
            log = client.handle(id).events(after, follow=follow)
            if as_json:
                async for event in log:
                    out_json(event, indent=None)
            else:
                await print_events(log, follow=follow)

    execute(work())


def calls(
    id: MissionId,
    number: Annotated[int | None, Argument(metavar="N", min=1, help="The call to show in full.")] = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List a Mission's model calls, or show what one was sent, what was left out, and its reply."""
    from ...client import Client
    from ..execution import execute
    from ..output.console import fitted, note, out, out_json
    from ..output.model_calls import details, listing

    async def work() -> None:
        async with await Client.connect(org=org) as client:
            handle = client.handle(id)
            found = await (handle.model_calls() if number is None else handle.model_call(number))
        if as_json:
            out_json(found)
        elif not isinstance(found, list):
            out(*details(found))
        elif found:
            out(*fitted(listing(found)))
        else:
            note(f"Mission {id} has made no model calls.")

    execute(work())


def artifacts(
    id: MissionId,
    folder: Annotated[
        Path | None,
        Option("--out", metavar="DIR", help="Write them into this folder. A different file is never replaced."),
    ] = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List or save the files that a Mission was given or made."""
    from ...client import Client
    from ..execution import execute
    from ..output.console import FAILED, note, out, out_json, table, text
    from .export import export

    async def work() -> int:
        async with await Client.connect(org=org) as client:
            handle = client.handle(id)
            found = await handle.artifacts()
            whole = await export(handle, found, folder) if folder and found else True
        if as_json:
            out_json(found)
        elif found:
            rows = [(text(each.name), each.size, each.kind, each.task or "-") for each in found]
            out(*table(("NAME", "BYTES", "KIND", "TASK"), rows))
        else:
            note(f"Mission {id} has no artifacts.")
        return 0 if whole else FAILED

    execute(work())
