"""Indexing Missions and effects by the words that readers are shown of them. A search first indexes what is due."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from pydantic import JsonValue

from ...adapters.logs import log
from ...adapters.postgres import documents, secrets
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.search import queue
from ...adapters.postgres.search.queue import ITSELF, DueEffect, DueMission, IndexRow, QueuedRow
from ...adapters.redaction import redact
from ...domain.base import JsonObject, Ref
from ...domain.errors import Corrupted, NotFound
from ...domain.search.keys import (
    NOTHING,
    Searched,
    Sought,
    keys_of,
    plain_name,
    read_search,
    searchable_part,
    values_in,
)

Redactor = Callable[[str], str]


def sought_by(org: str, kind: Searched, search: str | None, user_contains: str | None) -> Sought | None:
    sought = read_search(org, kind, search, user_contains)
    # A value may have become a configured secret since it was indexed.
    return replace(sought, keys=[NOTHING]) if sought and redact(search) != search else sought


async def catch_up(db: Database, org: str) -> None:
    async for _ in batches(db, org):
        pass


async def batches(db: Database, org: str) -> AsyncIterator[None]:
    """Index all that was due when this began. It yields after each transaction."""
    last = None
    while queued := await queue.next_rows(db, org, last):
        await _index(db, org, queued)
        last = queued[-1]
        yield


@dataclass(frozen=True)
class _Words:
    mission: MissionRow
    effect: int
    text: str

    def indexed(self) -> IndexRow:
        row, name = self.mission, plain_name(self.mission.user_id or "")
        keys = keys_of(row.org, "mission" if self.effect == ITSELF else "effect", self.text, name)
        return IndexRow(row.id, self.effect, name, keys)


async def _index(db: Database, org: str, queued: Sequence[QueuedRow]) -> None:
    missions = {each.row.id: each for each in await queue.due_missions(db, org, queued)}
    hide = {id: (await secrets.load(db, each.row)).redact for id, each in missions.items()}
    changed = {row.mission for row in queued if row.effect == ITSELF} & missions.keys()
    # A value that has just been marked as a secret may be among the words of earlier effects.
    effects = await queue.due_effects(db, org, queued, [id for id in changed if missions[id].row.secrets])
    found = [
        _Words(missions[each.mission].row, each.id, _of_effect(each, hide[each.mission]))
        for each in effects
        if each.mission in missions
    ]
    for id in changed:
        try:
            found.append(_Words(missions[id].row, ITSELF, await _of_mission(db, missions[id], hide[id])))
        except (Corrupted, NotFound) as error:
            log(logging.WARNING, "a search cannot find this Mission by its words", org=org, mission=id, error=error)
            queued = [row for row in queued if (row.mission, row.effect) != (id, ITSELF)]
    await queue.write(db, org, queued, await asyncio.to_thread(lambda: [each.indexed() for each in found]))


def _of_effect(effect: DueEffect, hide: Redactor) -> str:
    return searchable_part(" ".join(map(hide, [effect.tool, *values_in(effect.arguments), effect.result or ""])))


async def _of_mission(db: Database, mission: DueMission, hide: Redactor) -> str:
    row = mission.row

    async def read(ref: Ref) -> JsonValue:
        return mission.inline[ref] if ref in mission.inline else await documents.get(db, row, ref)

    request = await read(row.asked) if row.asked else cast(JsonObject, await read(row.request))["request"]
    answer = await read(mission.answer) if mission.answer else ""
    return " ".join(searchable_part(hide(cast(str, text))) for text in (request, answer))
