"""Starting and ending a channel's shadow. It is a standing trial, which gets each Mission as that ends."""

from collections.abc import Iterable
from contextlib import suppress

from ...adapters.postgres.releases import channels
from ...adapters.postgres.releases.channels import ChannelKey
from ...domain.errors import NotFound, Unavailable
from ...domain.missions.request import task_queue
from ...domain.releases.channels import Channel, Expected
from ...domain.trials.view import Candidate, TrialBudget
from ..stores import Stores
from ..trials import starting


async def set_shadow(
    stores: Stores, place: ChannelKey, percent: float, of: str, budget: TrialBudget, expected: Expected
) -> Channel:
    # If Temporal is out of reach, nothing is to be left half done.
    await stores.temporal.namespace_id()
    channel, ended = await channels.shadow(stores.db, place, percent, of, expected)
    await tidy(stores, place.org, ended)
    if channel.shadow:
        candidate = Candidate(app=place.app or None, channel=place.channel)
        await starting.open_standing(
            stores, place.org, channel.shadow.trial, candidate, task_queue(candidate.app), budget
        )
    return channel


async def tidy(stores: Stores, org: str, ended: Iterable[str]) -> None:
    """End the last Missions of shadows that have ended. They would end by themselves, so no outage fails a rollback."""
    for trial in ended:
        with suppress(NotFound, Unavailable):
            await starting.cancel(stores, org, trial)
