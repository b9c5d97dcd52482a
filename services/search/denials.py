"""Searching the denied calls of all an org's Missions. They have no index, so each is read from its Mission."""

from datetime import datetime

from ...adapters.postgres import missions
from ...adapters.postgres.database import Database
from ...adapters.postgres.ledger.views import denied_calls
from ...adapters.postgres.search import denials
from ...domain.interactions.inbox import DeniedCall
from ...domain.missions.request import MissionKey
from ...domain.search.effects import EffectPage, EffectQuery, FoundDenial, cursor_after
from ...domain.search.keys import Sought, keys_of, plain_name, searchable_part, values_in


async def page(
    db: Database, org: str, query: EffectQuery, sought: Sought | None, after: tuple[datetime, int] | None, limit: int
) -> EffectPage:
    """A cursor has the time of its page's last call, and how many calls of that very time have been given."""
    until, given = after or (None, 0)
    found = [] if query.approved_by else await _newest(db, org, query, sought, until, given + limit + 1)
    start = sum(each.time == until for each in found[:given])
    end, cursor = start + limit, None
    if len(found) > end:
        last = found[end - 1].time
        cursor = cursor_after(last, sum(each.time == last for each in found[:end]))
    return EffectPage(effects=(), denied=tuple(found[start:end]), cursor=cursor)


async def _newest(
    db: Database, org: str, query: EffectQuery, sought: Sought | None, until: datetime | None, enough: int
) -> list[FoundDenial]:
    of_mission: dict[str, list[DeniedCall]] = {}
    found: list[FoundDenial] = []
    for place in await denials.newest(db, org, query, until):
        name = plain_name(place.user or "")
        if sought and sought.user_part not in name:
            continue
        if place.mission not in of_mission:
            row = await missions.find(db, MissionKey(org=org, id=place.mission))
            of_mission[place.mission] = await denied_calls(db, row) if row else []
        found += [
            FoundDenial(**dict(call), mission=place.mission, app=place.app, user=place.user)
            for call in of_mission[place.mission]
            if call.time == place.time and query.tool in (None, call.tool) and _has_words(org, call, name, sought)
        ]
        if len(found) >= enough:
            break
    return found


def _has_words(org: str, call: DeniedCall, name: str, sought: Sought | None) -> bool:
    if not sought:
        return True
    text = searchable_part(" ".join([call.tool, *values_in(call.arguments), call.reason]))
    return set(sought.keys) <= set(keys_of(org, "effect", text, name))
