"""Reading the evidence of a soak from the stores, as plain data."""

import asyncio
import time
from dataclasses import asdict

from soak_app import app
from soak_stores.gaps import read_ledger
from soak_users.people import glimpse, patiently

import perdure
from perdure.domain.base import digest
from perdure.services.releases import replay_check
from perdure.worker import WORKFLOWS

_CLOSING_SECONDS = 60


async def of_missions(rig, people):
    """What the checks of single Missions need. This changes nothing, so it may be read while the soak runs."""
    found = await _for_each(people, lambda person: _read(rig.inspector, person))
    return {
        "missions": {person.id: each for person, each in zip(people, found, strict=True)},
        "ledger": await read_ledger(rig.database_url),
        "recorder": list(rig.recorder.lines()),
        "requests": list(rig.model.log),
        "faults": list(rig.faults),
        "gaps": list(rig.gaps),
        "temporal_gaps": list(rig.temporal_gaps),
    }


async def of_the_run(rig, *, wait):
    # The time limit may have come in the middle of an outage.
    await asyncio.gather(rig.stack.up(), rig.s3.start())
    still_open = await _open_workflows(rig.temporal, _CLOSING_SECONDS if wait else 0)
    rejoined_at = time.time()
    await _for_each([person for person in rig.people if person.end], lambda person: person.come_back(rig.inspector))
    evidence = await patiently(lambda: of_missions(rig, rig.people))
    replayed = await replay_check.replay(app, perdure.Settings(), WORKFLOWS, None, len(rig.people))
    return evidence | {
        "rejoined_at": rejoined_at,
        "open_workflows": still_open,
        "replayed": replayed.model_dump(mode="json", include={"histories", "diverged"}),
        "workers": rig.fleet.stories(),
    }


async def _for_each(people, work):
    room = asyncio.Semaphore(8)

    async def in_turn(person):
        async with room:
            return await work(person)

    return await asyncio.gather(*map(in_turn, people))


async def _open_workflows(temporal, seconds):
    """A cancelled Mission's attempts end after it does."""
    given_up = time.monotonic() + seconds
    while True:
        ids = [each.id async for each in temporal.list_workflows("ExecutionStatus = 'Running'")]
        if not ids or time.monotonic() > given_up:
            return ids
        await asyncio.sleep(0.5)


async def _read(client, person):
    followed = [glimpse(dict(event)) for event in person.events]
    found = {"script": asdict(person.script), "followed": followed, **person.notes}
    found |= {"view": None, "events": [], "artifacts": {}}
    handle = client.handle(person.id)
    try:
        found["view"] = (await handle.status()).model_dump(mode="json")
    except perdure.NotFound:
        return found
    try:
        async for event in handle.events(follow=False):
            found["events"].append(dict(event) | {"time": event.time.timestamp()})
    except perdure.NotFound as error:
        found["errors"] = [*found["errors"], f"{error!r}, when the events were read"]
    for artifact in await handle.artifacts():
        try:
            found["artifacts"][artifact.name] = digest(await handle.read_artifact(artifact.name))
        except perdure.Corrupted as error:
            found["artifacts"][artifact.name] = str(error)
    return found
