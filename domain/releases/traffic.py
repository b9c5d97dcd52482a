"""Which version of each agent a new Mission gets, and which other channels try it afterwards."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..base import digest
from ..errors import InvalidInput
from ..missions.request import MissionKey, Request
from .channels import STABLE, Shadow, precedence


class Pointer(NamedTuple):
    """Where one channel of an agent points."""

    org: str
    agent: str
    channel: str
    version: str
    share: float | None = None
    shadow: Shadow | None = None


def is_drawn(percent: float, lottery: str, ticket: str) -> bool:
    """A ticket keeps its place in a lottery, so a larger share holds all that a smaller one held."""
    return int(digest(f"{lottery}/{ticket}")[:12], 16) * 100 < percent * 16**12


def chosen(pointers: Iterable[Pointer], org: str, channel: str | None, conversation: str | None) -> dict[str, Pointer]:
    """For each agent, the channel that decides. A Mission that names a channel, or has no conversation, is in no share.

    A share is taken from its own org's `stable`. So an org with its own `stable` is in no share of the default org.
    """
    places = precedence(org, channel)
    ranked: list[tuple[float, Pointer]] = []
    for each in pointers:
        if (each.org, each.channel) in places:
            ranked.append((places.index((each.org, each.channel)), each))
        elif each.share and conversation and not channel and is_drawn(each.share, each.channel, conversation):
            ranked.append((places.index((each.org, STABLE)) - 0.5, each))
    return {each.agent: each for _, each in sorted(ranked, key=lambda pair: pair[0], reverse=True)}


def shadows(
    pointers: Iterable[Pointer], deciding: Mapping[str, Pointer], mission: MissionKey, request: Request
) -> list[str]:
    """The trials that are to get a new Mission when it ends. An org's shadow gets only that org's Missions."""
    is_partial = request.origin and request.origin.relation != "follow_up"
    if request.trial or request.job or is_partial or (request.target and request.target.kind == "tool"):
        return []

    def gets(candidate: Pointer, shadow: Shadow) -> bool:
        live, channel = deciding.get(candidate.agent), request.channel or STABLE
        # An entry with a version, `NAME@VERSION`, would keep that version in the trial too.
        may_use = request.agents is None or candidate.agent in request.agents
        ran_there = shadow.of == (live.channel if live and not request.channel else channel)
        is_other = not live or live.version != candidate.version
        return may_use and ran_there and is_other and is_drawn(shadow.percent, shadow.trial, mission.id)

    own = (each for each in pointers if each.org == mission.org)
    return sorted(each.shadow.trial for each in own if each.shadow and gets(each, each.shadow))


def check_percent(percent: object) -> float:
    if isinstance(percent, bool) or not isinstance(percent, int | float) or not 0 <= percent <= 100:
        raise InvalidInput(f"{percent!r:.40} is not a percentage: give a number from 0 to 100")
    return percent
