"""The work and output of `perdure releases share` and `perdure releases shadow`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...domain.errors import InvalidInput, NotFound
from ...domain.releases.channels import Channel
from ...domain.releases.traffic import check_percent
from ..inputs import app_or_name, app_spec
from ..output.console import command, note, out, out_json
from ..trials.output import budget, status_of

if TYPE_CHECKING:
    from ...client import Client


def _percent(given: str) -> float:
    try:
        number = float(given.removesuffix("%"))
    except ValueError:
        raise InvalidInput(f"{given!r:.40} is not a percentage: write one such as 10% or 0.5%") from None
    return check_percent(number)


def described(channel: Channel, org: str) -> list[str]:
    whose = "" if channel.org == org else f" of org {channel.org}"
    subject = f"The channel {channel.name}{whose}, with {channel.agent}@{channel.version},"
    lines = [f"{subject} takes {channel.share:g}% of new Missions."] if channel.share else []
    if shadow := channel.shadow:
        results = command("trial", "show", shadow.trial, org=org)
        lines.append(f"{subject} tries {shadow.percent:g}% of the Missions of {shadow.of}: {results}")
    return lines


async def stopped_shadows(client: "Client", channels: Sequence[Channel]) -> list[str]:
    lines: list[str] = []
    for channel in channels:
        with suppress(NotFound):
            if channel.shadow and (trial := await client.trials.get(channel.shadow.trial)).status != "running":
                lines.append(
                    f"The trial {trial.id} is {status_of(trial)}, so that shadow tries nothing now: "
                    "run `perdure releases shadow` again, with a larger budget if it needs one."
                )
    return lines


def ended(before: Sequence[Channel], after: Sequence[Channel]) -> list[str]:
    """What a move has put an end to."""
    now = {(each.org, each.agent, each.name): each for each in after}
    lines: list[str] = []
    for was in before:
        channel = now[was.org, was.agent, was.name]
        if was.share and not channel.share:
            lines.append(f"The channel {was.name} no longer takes {was.share:g}% of new Missions.")
        if was.shadow and not channel.shadow:
            lines.append(f"The channel {was.name} no longer shadows {was.shadow.of}.")
    return lines


async def share(agent: str, percent: str, given: str | None, org: str, as_json: bool, **options: Any) -> None:
    from ...client import Client

    number, app = _percent(percent), app_or_name(app_spec(given))
    async with await Client.connect(org=org) as client:
        now = await client.releases.share(agent, number, app=app, **options)
    if as_json:
        out_json(now)
    else:
        out(*([] if now.share else [f"The channel {now.name} of {agent} takes no share of new Missions."]))
        out(*described(now, org))


async def shadow(agent: str, percent: str, given: str | None, org: str, as_json: bool, **options: Any) -> None:
    from ...client import Client

    number, app = _percent(percent), app_or_name(app_spec(given))
    async with await Client.connect(org=org) as client:
        now = await client.releases.shadow(agent, number, app=app, **options)
        trial = now.shadow and await client.trials.get(now.shadow.trial)
    if as_json:
        out_json(now)
    elif trial:
        out(*described(now, org), f"Its budget is {budget(trial.budget)}.")
    else:
        out(f"The channel {now.name} of {agent} shadows no other.")
    if trial and trial.status == "out_of_budget":
        note("That budget is spent, so it tries nothing more: raise --max-tokens or --max-cost.")
