"""The notices that `perdure.run` logs while its Mission waits, and when it fails or falls short."""

import asyncio
from contextlib import suppress

from ...adapters.logs import notify
from ...domain.base import DEFAULT_ORG
from ...domain.errors import Unavailable
from ...domain.missions.request import MissionKey
from ...domain.missions.shortfalls import notice
from ...domain.missions.view import Mission
from ..stores import Stores
from . import following


async def until_ended(stores: Stores, key: MissionKey, *, joined: bool) -> None:
    of_org = "" if key.org == DEFAULT_ORG else f" --org {key.org}"
    told = set[str]()
    while not ((mission := await _look(stores, key)) and mission.ended_at):
        for about, text in (_waits(mission, of_org) if mission else {}).items():
            if about not in told:
                told.add(about)
                notify(text)
        await asyncio.sleep(0.5)
    if mission.status == "failed":
        remedy = f"Carry it on with `perdure retry {key.id}{of_org}`, or give a new id"
        notify(f"Mission {key.id} {'had already failed' if joined else 'failed'}: {mission.error}\n{remedy}")
    elif mission.shortfalls:
        notify(f"Mission {key.id} completed. {notice(mission.shortfalls)}")


async def _look(stores: Stores, key: MissionKey) -> Mission | None:
    """The Mission once it has settled, or else as it is after a few seconds. None while a store is out of reach."""
    with suppress(TimeoutError):
        return await asyncio.wait_for(following.settled(stores, key, or_stuck=True), 3)
    with suppress(Unavailable):
        return await following.snapshot(stores, key)
    return None


def _waits(mission: Mission, of_org: str) -> dict[str, str]:
    waits: dict[str, str] = {}
    for item in mission.interactions:
        command = f"perdure answer {mission.id} {item.id} ANSWER{of_org}"
        waits[item.id] = f"{item.prompt}\nWaiting for `{command}`, with {' or '.join(item.options) or 'your text'}"
    if (waiting := mission.waiting_on) and waiting.reason in ("retry", "release", "workflow_error"):
        waits[waiting.reason] = f"Mission {mission.id} waits: {waiting.detail}"
    if waiting and waiting.reason in ("timer", "event", "workflow"):
        waits[waiting.detail] = f"Mission {mission.id}: {waiting.detail}"
    return waits
