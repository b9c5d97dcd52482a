"""The `prune` command: reading its flags, and telling what goes and what stays."""

import re
from datetime import timedelta

from ..client import Client
from ..domain.base import DEFAULT_ORG, clip
from ..domain.errors import InvalidInput
from ..domain.pruning import Pruned, check_wanted
from .console import FAILED, columns, note, out, out_json, text

# There is no `m`: whoever means months by it would lose all but the last minutes.
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SHOWN = 10


def parse_age(given: str) -> timedelta:
    match = re.fullmatch(r"([0-9]{1,8})(s|min|h|d|w)|0", given)
    if not match:
        raise InvalidInput(
            f"--older-than {clip(given, 40)!r} is not an age: write a whole number and s, min, h, d or w, such as 30d"
        )
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]] if match[1] else 0)


async def run(
    older_than: str | None, org: str | None, user: str | None, *, unknown_effects: bool, yes: bool, as_json: bool
) -> int:
    chosen = (older_than, org, user) != (None, None, None)
    if yes and not chosen:
        raise InvalidInput(
            "--yes needs --older-than, --org or --user. For all the default org's finished Missions, give --org default"
        )
    age = parse_age("0" if older_than is None else older_than)
    check_wanted(age, user, yes, unknown_effects)
    async with await Client.connect(org=DEFAULT_ORG if org is None else org) as client:
        report = await client.prune(older_than=age, user=user, unknown_effects=unknown_effects, confirm=yes)
    if as_json:
        out_json(report)
    else:
        _tell(report)
    if not (yes or as_json):
        note(f"This was a preview. To delete, add --yes{'' if chosen else ' and --older-than, --org or --user'}.")
    # An erasure that has left something is not done.
    return FAILED if yes and report.held and not age else 0


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _more(total: int) -> list[str]:
    return [f"  and {total - _SHOWN:,} more"] * (total > _SHOWN)


def _tell(report: Pruned) -> None:
    verb = "Deleted" if report.confirmed else "Would delete"
    blobs = "" if report.blobs is None else f", and {_count(report.blobs, 'blob')}"
    out(f"{verb} {_count(report.missions, 'Mission')} of org {report.org}{blobs}{':' if report.ids else '.'}")
    out(*(f"  {id}" for id in report.ids[:_SHOWN]), *_more(report.missions))
    if report.memories:
        out(f"{verb} {_count(report.memories, 'record')} of the user's memory.")
    if report.unknown_effects:
        out(f"With a `once` call whose outcome is unknown: {', '.join(report.unknown_effects)}")
    if report.held:
        out(f"Held back {_count(report.held, 'Mission')}:")
        out(*columns([[text(f"  {each.id}"), text(each.detail)] for each in report.held_back[:_SHOWN]]))
        out(*_more(report.held))
