"""The commands `answer`, `pause`, `resume`, `cancel`, `guide`, `revise`, `say` and `notify`."""

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..options import ByOption, JsonOption, MissionId, OrgOption

if TYPE_CHECKING:
    from ...client import MissionHandle
    from ...domain.missions.view import Receipt

Send = Callable[["MissionHandle", str], Awaitable["Receipt"]]


def _send(id: str, by: str | None, org: str, as_json: bool, message: Send, *, free_text: bool = False) -> None:
    from ..execution import execute
    from ..output.console import sender
    from ..output.receipts import send

    execute(send(org, id, as_json, lambda handle: message(handle, sender(by)), free_text=free_text))


def answer(
    id: MissionId,
    interaction: Annotated[str, Argument(metavar="INTERACTION", help="Its id, as show lists it.")],
    answer: Annotated[
        str,
        Argument(
            metavar="ANSWER",
            help="Text for a question, an option such as approve or 'deny: too much', or edited arguments as JSON.",
        ),
    ],
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Answer a question, an approval, an unknown effect, or spent budget or credit."""
    _send(id, by, org, as_json, lambda handle, by: handle.answer(interaction, answer, by=by))


def pause(id: MissionId, by: ByOption = None, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """Start no more model or tool calls. Those under way finish."""
    _send(id, by, org, as_json, lambda handle, by: handle.pause(by=by))


def resume(id: MissionId, by: ByOption = None, org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """Carry on after a pause."""
    _send(id, by, org, as_json, lambda handle, by: handle.resume(by=by))


def cancel(
    id: MissionId,
    undo: Annotated[
        bool, Option("--undo", help="Reverse its effects, the latest first. Exits with 1 if any stays in force.")
    ] = False,
    app: Annotated[
        str | None, Option("--app", metavar="MODULE:NAME", help="With --undo: host a worker for this App meanwhile.")
    ] = None,
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """End a Mission. Its finished work stays readable.

    With --undo it also takes a Mission that has failed or been cancelled.
    """
    if undo:
        from ..execution import execute
        from ..output.console import sender
        from .undoing import cancel_and_undo

        execute(cancel_and_undo(org, id, app, sender(by), as_json))
    _send(id, by, org, as_json, lambda handle, by: handle.cancel(by=by))


def guide(
    id: MissionId,
    text: Annotated[str, Argument(metavar="TEXT", help="How to work, such as 'use metric units'.")],
    task: Annotated[str | None, Option("--task", metavar="TASK", help="Tell only this Task's agent.")] = None,
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Tell the live and later agents how to work."""
    _send(id, by, org, as_json, lambda handle, by: handle.guide(text, task=task, by=by))


def revise(
    id: MissionId,
    text: Annotated[str, Argument(metavar="TEXT", help="The amendment, such as 'only those from March'.")],
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Amend the goal and plan again, keeping the work that still applies."""
    _send(id, by, org, as_json, lambda handle, by: handle.revise_goal(text, by=by))


def say(
    id: MissionId,
    text: Annotated[str, Argument(metavar="TEXT", help="Guidance, a question, an answer, a further goal, and so on.")],
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Send free text. The model works out what it means."""
    _send(id, by, org, as_json, lambda handle, by: handle.say(text, by=by), free_text=True)


def notify(
    id: MissionId,
    name: Annotated[str, Argument(metavar="NAME", help="The name that the Mission waits for.")],
    data: Annotated[str, Argument(metavar="JSON", help="What the wait gives. With -, it is read from stdin.")] = "{}",
    event_id: Annotated[
        str | None, Option("--id", metavar="EVENT_ID", help="An event that repeats a name and an id counts once.")
    ] = None,
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Send an event that the Mission waits for, now or later. Exits with 1 if it comes too late."""
    from ...domain.waits.notifications import read_json

    async def message(handle: "MissionHandle", by: str) -> "Receipt":
        return await handle.notify(
            name, read_json(sys.stdin.buffer.read() if data == "-" else data), id=event_id, by=by
        )

    _send(id, by, org, as_json, message)
