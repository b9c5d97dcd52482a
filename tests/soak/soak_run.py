"""One soak: servers, workers, Missions and faults, and then the evidence that they leave."""

import asyncio
import os
import random
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager, chdir, suppress
from dataclasses import asdict, dataclass

import asyncpg
import temporalio.client
from seaweed import Seaweed, seaweed
from soak_app import app
from soak_faults import Havoc, schedule, until
from soak_fleet import Fleet
from soak_model import SoakModel
from soak_people import Person
from soak_recorder import Recorder
from soak_script import write_script

import perdure
from perdure.adapters.stack import Stack
from perdure.domain.base import digest
from perdure.services.releases import replay_check
from perdure.worker import WORKFLOWS

_CLOSING_SECONDS = 90
# A Mission that a fault has hit mostly waits, so it takes many to keep the workers busy.
_LEAST_AT_ONCE, _MOST_AT_ONCE = 8, 32


@dataclass
class Rig:
    stack: Stack
    s3: Seaweed
    model: SoakModel
    fleet: Fleet
    recorder: Recorder
    client: perdure.Client


@asynccontextmanager
async def _rig(folder, seed, scripts, worker_app):
    # Whatever stores and model the user has configured, a soak must not run on them.
    for name in list(os.environ):
        if name.upper().startswith(("LLM_", "OPENAI_", "ANTHROPIC_", "OTEL_", "PERDURE_", "TEMPORAL_", "AWS_")):
            del os.environ[name]
    async with AsyncExitStack() as exits:
        exits.enter_context(chdir(folder))
        stack = Stack(folder / "servers")
        exits.push_async_callback(stack.down)
        async with asyncio.TaskGroup() as starting:
            endpoints = starting.create_task(stack.up())
            s3 = await exits.enter_async_context(seaweed(folder / "s3"))
        model = exits.enter_context(SoakModel(seed, scripts))
        os.environ.update(
            s3.env | model.env,
            LLM_CONTEXT_WINDOW="400000",
            TEMPORAL_ADDRESS=endpoints.result().temporal_address,
            TEMPORAL_CONFIG_FILE=str(folder / "no-temporal.toml"),
            PERDURE_DATABASE_URL=endpoints.result().database_url,
            PERDURE_HOME=str(folder / "client"),
        )
        client = await exits.enter_async_context(await perdure.Client.connect())
        fleet = Fleet(folder / "workers", worker_app)
        supervisor = asyncio.create_task(fleet.keep_up())
        exits.push_async_callback(asyncio.wait, [supervisor])
        exits.callback(supervisor.cancel)
        yield Rig(stack, s3, model, fleet, Recorder(folder / "recorder").create(), client)


async def soak(folder, *, seed, missions, seconds, only, worker_app):
    """The evidence, as plain data."""
    scripts = {}
    async with _rig(folder, seed, scripts, worker_app) as rig:
        play, in_time = _Play(rig, seed, scripts), False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await play.run(missions, schedule(seed, missions, only))
                in_time = True
        play.say("reading the evidence")
        evidence = {"seed": seed, "seconds": play.seconds, "in_time": in_time, "faults": play.faults}
        async with asyncio.timeout(seconds + _CLOSING_SECONDS):
            return evidence | await _collect(rig, play.people, wait=in_time)


class _Play:
    def __init__(self, rig, seed, scripts):
        self._rig, self._seed, self._scripts = rig, seed, scripts
        self._began = time.monotonic()
        self.people, self.faults = [], []

    @property
    def seconds(self):
        return time.monotonic() - self._began

    def say(self, what):
        print(f"{self.seconds:4.0f} s: {what}", file=sys.stderr, flush=True)

    async def run(self, missions, faults):
        async def start_one_after_another():
            # No fault finds the workers idle: Missions keep coming until the schedule is done.
            while len(self.people) < missions or not all(lane.done() for lane in lanes):
                await self._next_person().see_through()

        await until(lambda: len(self._rig.fleet.serving) == 3, 0.2)
        async with asyncio.TaskGroup() as group:
            lanes = [group.create_task(self._wreak(*each)) for each in faults.items()]
            for _ in range(min(_MOST_AT_ONCE, max(_LEAST_AT_ONCE, missions // 6))):
                group.create_task(start_one_after_another())

    def _next_person(self):
        script = write_script(self._seed, len(self.people) + 1)
        self._scripts[script.id] = script
        self.people.append(Person(self._rig.client, self._rig.recorder, script))
        if len(self.people) % 25 == 0:
            self.say(f"{len(self.people)} Missions started, {len(self.faults)} faults done")
        return self.people[-1]

    async def _wreak(self, lane, faults):
        # An endpoint that has never answered is taken for a wrong setting, which fails a Mission at once.
        await until(lambda: any("model.replied" in seen for each in self.people for seen in each.notes["followed"]))
        havoc = Havoc(random.Random(f"{self._seed}/{lane}"), self._rig, self.faults)
        await havoc.play(faults, lambda: len(self.people))


async def _collect(rig, people, *, wait):
    # The time limit may have come in the middle of an outage.
    await asyncio.gather(rig.stack.up(), rig.s3.start())
    temporal = await temporalio.client.Client.connect(os.environ["TEMPORAL_ADDRESS"])
    still_open = await _open_workflows(temporal, _CLOSING_SECONDS if wait else 0)
    rejoined_at, room = time.time(), asyncio.Semaphore(8)

    async def read(person):
        async with room:
            with suppress(perdure.NotFound):
                return await _read(person)
            return {"script": asdict(person.script), "view": None, "events": [], "artifacts": {}, **person.notes}

    found = await asyncio.gather(*map(read, people))
    replayed = await replay_check.replay(app, perdure.Settings(), WORKFLOWS, None, len(people))
    return {
        "missions": {person.script.id: each for person, each in zip(people, found, strict=True)},
        "ledger": await _ledger(),
        "recorder": rig.recorder.lines(),
        "requests": rig.model.log,
        "rejoined_at": rejoined_at,
        "open_workflows": still_open,
        "replayed": replayed.model_dump(mode="json", include={"histories", "diverged"}),
        "workers": rig.fleet.stories(),
    }


async def _open_workflows(temporal, seconds):
    """A cancelled Mission's attempts end after it does."""
    given_up = time.monotonic() + seconds
    while True:
        ids = [each.id async for each in temporal.list_workflows("ExecutionStatus = 'Running'")]
        if not ids or time.monotonic() > given_up:
            return ids
        await asyncio.sleep(0.5)


async def _read(person):
    handle = person.handle
    if (await handle.status()).ended_at:
        await person.come_back()
    artifacts = {}
    for artifact in await handle.artifacts():
        try:
            artifacts[artifact.name] = digest(await handle.read_artifact(artifact.name))
        except perdure.Corrupted as error:
            artifacts[artifact.name] = str(error)
    return {
        "script": asdict(person.script),
        "view": (await handle.status()).model_dump(mode="json"),
        "events": [dict(event) | {"time": event.time.timestamp()} async for event in handle.events(follow=False)],
        "artifacts": artifacts,
        **person.notes,
    }


async def _ledger():
    connection = await asyncpg.connect(os.environ["PERDURE_DATABASE_URL"])
    try:
        rows = await connection.fetch(
            """SELECT id, mission, task, tool, arguments::json ->> 'order' AS order, idempotency_key AS key, status,
                      extract(epoch FROM time)::float AS time, extract(epoch FROM deadline)::float AS deadline
               FROM perdure.effects ORDER BY id"""
        )
    finally:
        await connection.close()
    return [dict(row) for row in rows]
