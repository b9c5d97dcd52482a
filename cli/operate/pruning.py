"""`perdure prune`: parsing its flags, and printing what is deleted and what is kept."""

from ...client import Client
from ...domain.base import DEFAULT_ORG
from ...domain.errors import InvalidInput
from ...domain.platform.pruning import Pruned, check_wanted
from ..inputs import parse_age
from ..output.console import FAILED, columns, note, out, out_json, text
from ..output.render import count, more

_SHOWN = 10


async def run(
    older_than: str | None, org: str | None, user: str | None, *, unknown_effects: bool, yes: bool, as_json: bool
) -> int:
    chosen = (older_than, org, user) != (None, None, None)
    if yes and not chosen:
        raise InvalidInput(
            "--yes needs --older-than, --org or --user. For all the default org's finished Missions, give --org default"
        )
    age = parse_age("0" if older_than is None else older_than, "--older-than")
    check_wanted(age, user, yes, unknown_effects)
    async with await Client.connect(org=DEFAULT_ORG if org is None else org) as client:
        report = await client.prune(older_than=age, user=user, unknown_effects=unknown_effects, confirm=yes)
    if as_json:
        out_json(report)
    else:
        _print_report(report)
    if not (yes or as_json):
        note(f"This was a preview. To delete, add --yes{'' if chosen else ' and --older-than, --org or --user'}.")
    # An erasure that has left something is not done.
    return FAILED if yes and report.held and not age else 0


def _print_report(report: Pruned) -> None:
    verb = "Deleted" if report.confirmed else "Would delete"
    blobs = "" if report.blobs is None else f", and {count(report.blobs, 'blob')}"
    out(f"{verb} {count(report.missions, 'Mission')} of org {report.org}{blobs}{':' if report.ids else '.'}")
    out(*(f"  {id}" for id in report.ids[:_SHOWN]), *more(report.missions, _SHOWN))
    if report.memories:
        out(f"{verb} {count(report.memories, 'record')} of the user's memory.")
    if report.schedules:
        out(f"{verb} {count(report.schedules, 'schedule')} of the user.")
    if report.cases:
        out(f"{verb} {count(report.cases, 'case')} in datasets.")
    if report.copies:
        out(f"{verb} the copies of the user's messages in {count(report.copies, 'Mission')} of other users.")
    if report.unknown_effects:
        out(f"With a `once` call whose outcome is unknown: {', '.join(report.unknown_effects)}")
    if report.held:
        out(f"Held back {count(report.held, 'Mission')}:")
        out(*columns([[text(f"  {each.id}"), text(each.detail)] for each in report.held_back[:_SHOWN]]))
        out(*more(report.held, _SHOWN))
