"""Giving a fault test's scene a database and a blob store of its own, which it can back up and restore."""

import asyncio
import shutil
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import psutil
from fault_polling import eventually, until
from fault_scene import side_by_side
from harness import events
from relay import Relay
from temporalio.client import Client

import perdure
from perdure.adapters.postgres import documents, journal
from perdure.adapters.stack import Stack
from perdure.testing import Call

_LOSE_TEXT = "DELETE FROM perdure.documents WHERE org = $1 AND mission = $2 AND hash = $3"


def program(name):
    """One of the embedded Postgres's."""
    return Path(psutil.Process(Stack(perdure.Settings().perdure_home).pid("postgres")).exe()).with_name(name)


async def run(*command):
    process = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    _, errors = await process.communicate()
    assert process.returncode == 0, errors


async def sql(url, *statements):
    connection = await asyncpg.connect(url)
    try:
        return [await connection.fetch(statement) for statement in statements][-1]
    finally:
        await connection.close()


class Backups:
    """The scene reaches Postgres through a relay, which is shut while one database replaces another."""

    def __init__(self, scene, relay, exits):
        self.exits = exits
        self.scene, self.relay, self.server = scene, relay, scene.endpoints.database_url
        self.name = scene.name.replace("-", "_")
        self.blobs = scene.folder / "blobs"
        self._is_early = False

    def url(self, database=None):
        return urlsplit(self.server)._replace(path=f"/{database or self.name}").geturl()

    async def dump(self, *, during_the_first_comparison=False):
        self._is_early = during_the_first_comparison
        await run(program("pg_dump"), "--format=custom", f"--file={self.scene.folder / 'dump'}", self.url())

    async def _load(self, database, *options):
        await run(program("pg_restore"), *options, "-1", f"--dbname={self.url(database)}", self.scene.folder / "dump")

    async def restore(self):
        """Into a new database, which then takes the old one's name."""
        await sql(self.server, f"CREATE DATABASE {self.name}_next")
        await self._load(f"{self.name}_next")
        if self._is_early:
            await sql(self.url(f"{self.name}_next"), "UPDATE perdure.comparisons SET compared_at = NULL")
        self.relay.mode = "closed"
        self.relay.cut()
        await sql(self.server, f"DROP DATABASE {self.name} WITH (FORCE)")
        await sql(self.server, f"ALTER DATABASE {self.name}_next RENAME TO {self.name}")
        self.relay.mode = "open"

    async def restore_in_place(self):
        """Into the same database of the same running server."""
        await self._load(self.name, "--clean")

    def copy_blobs(self, name):
        shutil.copytree(self.blobs, self.scene.folder / name)

    def restore_blobs(self, name):
        for file in self.blobs.rglob("*"):
            if file.is_file() and not (self.scene.folder / name / file.relative_to(self.blobs)).exists():
                file.unlink()
        shutil.copytree(self.scene.folder / name, self.blobs, dirs_exist_ok=True)

    async def connect(self, **variables):
        """Point the scene's client, and the workers that it starts from now on, at these stores."""
        own = {"PERDURE_DATABASE_URL": self.relay.url(self.url()), "PERDURE_BLOB_URL": str(self.blobs), **variables}
        self.scene.env |= own
        settings = perdure.Settings(**{name.lower(): value for name, value in own.items()})
        self.scene.client = await self.exits.enter_async_context(await perdure.Client.connect(settings=settings))


@asynccontextmanager
async def own_stores(scene, **variables):
    async with AsyncExitStack() as exits:
        backups = Backups(scene, exits.enter_context(Relay(scene.endpoints.database_url)), exits)
        await sql(backups.server, f"CREATE DATABASE {backups.name}")
        exits.push_async_callback(sql, backups.server, f"DROP DATABASE IF EXISTS {backups.name} WITH (FORCE)")
        await backups.connect(**variables)
        try:
            yield backups
        except Exception as error:
            error.add_note(await scene.story())
            raise


def restorable(scenario):
    @wraps(scenario)
    async def with_own_stores(scene, **parameters):
        async with own_stores(scene) as scene.backups:
            await scenario(scene, **parameters)

    return side_by_side(with_own_stores)


async def backed_up_before(scene, *calls, app=None, **start):
    """The dump is taken during the attempt's first call. The gap has `calls`, and the attempt then stands still."""
    last = Call("look", order="last")
    scene.model.on("task", Call("look", order="first"), *calls, last, "Done")
    scene.world.hold("first")
    scene.world.hold("last")
    worker = await scene.worker(**app or {})
    handle = await scene.start(**start)
    await eventually(lambda: scene.world.did("look"))
    await scene.backups.dump()
    scene.world.release("first")
    return worker, handle


async def at_the_last_call(scene):
    await eventually(lambda: "last" in scene.world.did("look"))


@dataclass(frozen=True)
class LaggingList:
    """In a worker: while `flag` exists, Temporal's list lacks the runs that began after it, or those of one `shard`."""

    flag: Path
    shard: str = ""
    """A part of their ids. An attempt's id holds its Mission's."""
    looks_again_soon: bool = False

    def __call__(self):
        list_workflows = Client.list_workflows

        async def lagging(*arguments, **options):
            try:
                since = self.flag.stat().st_mtime
            except FileNotFoundError:
                since = float("inf")
            async for run in list_workflows(*arguments, **options):
                if run.start_time.timestamp() < since or self.shard not in run.id:
                    yield run

        Client.list_workflows = lagging
        if self.looks_again_soon:
            sys.modules["perdure.services.restores.guard"]._LOOK_AGAIN_SECONDS = range(1, 120, 3)


def keep_one_intent_in_heartbeats():
    sys.modules["perdure.activities.runtime.watermarks"].MOST_INTENTS = 1


def lose_the_first_question():
    """In a worker: its text is gone by the time of the journal's commit, and no history tells a comparison so."""
    commit = journal.commit

    async def losing(tx, step, entry):
        for asked in (each for each in entry.changes if each.type == "asked" and not tx.mission.recovered_until):
            await tx.value(_LOSE_TEXT, asked.ask.question)
        return await commit(tx, step, entry)

    journal.commit = losing


def lose_the_first_result():
    """In a worker: its text is gone when the evaluator is to read it."""
    get = documents.get_passed_on

    async def losing(db, mission, ref):
        if not mission.recovered_until:
            async with db.session(mission) as session:
                await session.value(_LOSE_TEXT, ref)
        return await get(db, mission, ref)

    documents.get_passed_on = losing


async def patiently(act):
    """What a caller does with `Unavailable`, and with a Mission that the restored database does not have yet."""

    async def probe():
        try:
            return [await act()]
        except (perdure.Unavailable, perdure.NotFound):
            return None

    return (await eventually(probe))[0]


async def recovered(handle):
    await eventually(lambda: patiently(lambda: events(handle, "mission.recovered")))


async def answer(handle, kind, text):
    [asked] = (await until(handle, lambda mission: mission.interactions or mission.status != "running")).interactions
    assert asked.kind == kind
    await patiently(lambda: handle.answer(asked.id, text))
    return asked


async def outcome(handle):
    return await until(handle, lambda mission: mission.status not in ("running", "paused"))
