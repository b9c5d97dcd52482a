"""Running one Mission again as a trial's, without a trial around it."""

import asyncio

from perdure.domain.missions.request import MissionKey
from perdure.domain.trials.marker import Trial
from perdure.services.trials.missions import start_trial_mission
from perdure.services.trials.recordings import record


async def row_of(client, id):
    return await client._stores.db.mission(MissionKey(org=client.org, id=id))


async def recording_of(client, id):
    """Once the Mission has ended."""
    async with asyncio.timeout(120):
        await client.handle(id).result()
    return await record(client._stores.db, await row_of(client, id))


async def start_again(client, original, id, *, recording=None, queue=None, app=None, **options):
    """By default on the original's own App. A `recording` stands for a case that was imported."""
    row = original and await row_of(client, original)
    await start_trial_mission(
        client._stores,
        MissionKey(org=client.org, id=id),
        recording or await recording_of(client, original),
        Trial(id="trial-1", original=original, **options),
        queue or row.task_queue,
        app=app or row.app,
    )
    return client.handle(id)


async def tried(client, original, id, **options):
    await start_again(client, original, id, **options)
    return await recording_of(client, id)


def changes(recording):
    return [(call.tool, call.arguments, call.failed) for call in recording.effects]


class Scripts:
    """A scripted reply for the `task` operation. A Mission `ID.SUFFIX` has the script of `ID`, unless it has its own.

    A script is the replies of an attempt's turns, or a dict with those of each Task.
    """

    def __init__(self, **scripts):
        self.scripts = scripts

    def __call__(self, request):
        script = self.scripts.get(request.mission) or self.scripts[request.mission.partition(".")[0]]
        replies = script[request.task] if isinstance(script, dict) else script
        reply = replies[min(request.turn, len(replies)) - 1]
        return reply(request) if callable(reply) else reply
