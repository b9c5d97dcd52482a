"""Records what a user's stores hold under today's code, as the folder `format-N`:

    pytest tests/upgrades/record.py

It is a backup taken while a worker is in the middle of a model call, and another in the middle of a tool call.
The model is scripted.
"""

import asyncio
import gzip
import hashlib
import io
import json
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from datetime import timedelta
from importlib.resources import files

import format_desk_missions as desk
import pytest
from format_desk import DESK, ORG, read_everything, script, turn
from format_shapes import shapes
from format_shop import BUILDER, ENCRYPTION_KEY, LONG_REQUEST, SHOP, Total
from formats import FORMAT, TESTS, THIS_HOST, THIS_MACHINE, anonymous, machine_details
from harness import database, endpoints, eventually, plan, task, worker
from receiver import Receiver, settled
from repos import repository
from scenes import asked, at_rest, ended
from service import served

from perdure import Client, Limits, Settings
from perdure.adapters.stack import install, postgres

FOLDER = TESTS / "upgrades" / f"format-{FORMAT}"


@pytest.fixture(scope="session", autouse=True)
def _only_once():
    if FOLDER.exists():
        pytest.exit(f"{FOLDER.name} is never recorded again: raise FORMAT in tests/support/for_upgrades/formats.py", 1)


async def finished_missions(client, folder):
    (folder / "orders.csv").write_text("order,cents\nA-1,250\n")
    report = await client.start(
        "Report on the late orders",
        app=SHOP,
        id="report",
        user="ann",
        context={"region": "eu"},
        files=[folder / "orders.csv"],
    )
    await ended(report)
    await ended(await report.fork("write", guidance="Be brief", id="forked"))
    await ended(await client.start(LONG_REQUEST, app=SHOP, id="long", plan=plan("sum")))
    await ended(await client.start("Add it up", app=SHOP, id="typed", output=Total))
    await ended(await client.start("Charge it", app=SHOP, id="failed"), "failed")
    cancelled = await client.start("Charge it, and refund it", app=SHOP, id="cancelled")
    await asked(cancelled)
    await cancelled.cancel(undo=True, by="ann")
    await ended(cancelled, "cancelled")

    chat = client.conversation("chat", app=SHOP, user="ann")
    await chat.import_turns([{"role": "user", "content": "I collect kettles"}])
    await ended((await chat.send("Where is my teapot?", id="first")).handle)

    repo = repository(folder / "repo")
    async with worker(BUILDER, workspace=repo):
        await ended(await client.start("Build it", app=BUILDER, id="built", workspace=repo, plan=plan("build")))


async def waiting_missions(client):
    chain = plan("first", task("second", "first"), task("third", "second"))
    plans = {"paused": chain, "executor": plan(task("audit", agent="auditor"))}
    for id in ("approval", "question", "unknown", "paused", "executor"):
        handle = await client.start("Settle the order", app=SHOP, id=id, plan=plans.get(id))
        interaction = await asked(handle)
        if id == "paused":
            await handle.pause(by="ann")
            await handle.guide("Round to whole cents", task="third", by="ann")
            await handle.answer(interaction.id, "approve", by="ann")
        await at_rest(handle)


async def other_records(client):
    """Gives the secret of a key."""
    await client.memory.add("Ann likes short answers", user="ann", tags=["style"])
    await client.memory.archive((await client.memory.add("The shop closes at noon")).id)
    await client.memory.forget((await client.memory.add("A mistake")).id, by="ann", confirm=True)
    await client.experience.mark_seen((await client.experience.insights())[0].id)
    await ended(await client.ideas.generate(texts=["Mondays are slow"], missions=["typed"], app=SHOP, id="ideas"))
    idea = (await client.ideas.list())[0]
    await ended(await client.ideas.review(idea.id, app=SHOP, id="ideas-reviewed"))
    await client.ideas.adopt(idea.id, note="We do", by="ann")

    await client.grants.give("acme", app=SHOP, tool="look_up", by="ann")
    await client.for_org("acme").grants.invoke("default", app=SHOP, tool="look_up", arguments={"order": "B-2"})
    await ended(client.handle((await client.list(user="org:acme"))[0].id))
    await client.keys.revoke((await client.keys.create(name="revoked", lasts=timedelta(days=1))).id)
    async with served(SHOP, worker=False) as service:
        http = await service.http(name="platform")
        await http.ok("PUT", "/v1/bindings/partners", {"expect": None})
        await http.ok("POST", "/v1/files?name=unused.txt", content=b"Uploaded, and not yet part of a Mission")
        await service.client.tasks.direct("report", "message-1", "Thank you", None)
    return http.key.secret


async def work_under_way(client, model, endpoint):
    """What a timer or a worker's death moves on. Gives the secret of a webhook."""
    acme = client.for_org("acme")
    webhook = await acme.webhooks.create(endpoint.url, events=["mission.completed"])
    await ended(await acme.start("Say hello", app=SHOP, id="delivered"))
    await settled(acme, 1)
    await asked(await client.start("Settle the order", app=SHOP, id="encrypted"))
    assert (await (await client.start("Say hello", app=BUILDER, id="queued")).guide("In Danish")).status == "queued"

    held = []

    def hold(request):
        if (request.mission, request.turn) == ("interrupted", 2):
            held.append(request)
            request.hold()
        return turn(request)

    model.on("task", hold)
    await client.start("Settle the order", app=SHOP, id="interrupted", limits=Limits(max_model_calls=10))
    await eventually(lambda: held)

    async def is_waiting_to_try_again():
        return len((await acme.webhooks.deliveries())[0].tries) == 2

    endpoint.replies += [503] * 3
    await ended(await acme.start("Say hello", app=SHOP, id="undelivered"))
    await asked(await client.start("Settle the order", app=SHOP, id="expiring", limits=Limits(max_model_calls=2)))
    await eventually(is_waiting_to_try_again)
    await at_rest(client.handle("expiring"))
    return webhook.secret


def masked(events):
    """With the length that it had, which the encoding has noted."""
    name = f"@{THIS_HOST}@".encode()
    return events.replace(name, b"-" * len(name))


def packed_home(home, scratch):
    """Its records, blobs and Temporal's file. Postgres has a dump, from which a new data folder is filled."""
    with closing(sqlite3.connect(home / "stack/temporal/temporal.db")) as live:
        live.execute("VACUUM INTO ?", [str(scratch / "temporal.db")])
    with closing(sqlite3.connect(scratch / "temporal.db", isolation_level=None)) as copy:
        # The server notes its ports, and names its host in the workflows of its own upkeep.
        copy.create_function("masked", 1, masked)
        copy.executescript("DELETE FROM cluster_membership; UPDATE history_node SET data = masked(data); VACUUM")
    contents = {"stack/temporal/temporal.db": (scratch / "temporal.db").read_bytes()}
    for name in ("stack/temporal.json", "stack/postgres.json"):
        record = json.loads((home / name).read_text())
        record |= {"process": None, "ports": {}, "password": record["password"] and "recorded"}
        contents[name] = json.dumps(record, indent=2).encode()
    for path in sorted([*home.glob("blobs/**/*"), *home.glob("workspaces/**/*")]):
        if path.is_file():
            contents[str(path.relative_to(home))] = path.read_bytes()
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:xz") as archive:
        for name, content in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


async def dump():
    program = await install([postgres.PACKAGE]) / "bin/pg_dump"
    command = [program, "--no-owner", "--no-privileges", (await endpoints()).database_url]
    return await asyncio.to_thread(subprocess.check_output, command, text=True)


async def empty_tables():
    async with database() as db:
        tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")
        return [name for (name,) in tables if not await db.fetchval(f"SELECT count(*) FROM perdure.{name}")]


@pytest.mark.timeout(900)
async def test_record(model, perdure_home, tmp_path, tmp_path_factory, monkeypatch):
    anonymous(monkeypatch)
    await desk.lose_a_payment(model, tmp_path)
    script(model)
    async with await Client.connect() as client:
        await client.releases.promote("billing", "1", app=SHOP, expect=None, by="ann")
        await client.releases.promote("billing", "2", app=SHOP, expect="1", by="ann")
        await client.releases.rollback("billing", app=SHOP, expect="2", by="ann")
        async with worker(SHOP):
            await asyncio.gather(finished_missions(client, tmp_path), waiting_missions(client))
            secrets = {"key": await other_records(client)}
        secrets["callback"] = await desk.before_encryption(client, tmp_path)

    # Encryption is switched on late, so the histories of both kinds are there.
    settings = Settings(perdure_encryption_key=ENCRYPTION_KEY, perdure_webhook_allow="127.0.0.1")
    async with (
        Receiver() as endpoint,
        await Client.connect(settings=settings) as client,
        worker(SHOP, settings=settings),
        worker(DESK, settings=settings),
    ):
        await desk.work_under_way(client)
        secrets["webhook"] = await work_under_way(client, model, endpoint)
        # Temporal first: a database that is ahead of a history is what a worker's death leaves, too.
        home, sql = packed_home(perdure_home, tmp_path), await dump()
        assert await empty_tables() == [], "give these tables a row"
        seen = await read_everything(client)
    expiring, delivery = seen["default"]["missions"]["expiring"]["status"], seen["acme"]["deliveries"][0]
    sleeping = seen[ORG]["missions"]["sleeping"]["status"]["tasks"][0]
    is_in_time = expiring["interactions"] and len(delivery["tries"]) == 2 and sleeping["waiting"] == "timer"
    assert is_in_time, "a timer has fired: record on an idle machine"

    def elsewhere(text):
        return text.replace(str(tmp_path_factory.getbasetemp()), "/recorded").encode()

    migrations = sorted(files("perdure.adapters.postgres").joinpath("migrations").iterdir())
    facts = {
        "migrations": {each.name: hashlib.sha256(each.read_text("utf-8").encode()).hexdigest() for each in migrations},
        "secrets": secrets,
        "shapes": dict(sorted(shapes().items())),
    }
    recording = {
        "database.sql": elsewhere(sql),
        "home.tar.xz": home,
        "readings.json.gz": gzip.compress(elsewhere(json.dumps(seen, indent=1)), mtime=0),
        "facts.json": json.dumps(facts, indent=1).encode() + b"\n",
    }
    (draft := tmp_path / FOLDER.name).mkdir()
    for name, content in recording.items():
        (draft / name).write_bytes(content)
    assert {name: found for name, data in recording.items() if (found := machine_details(data, *THIS_MACHINE))} == {}
    shutil.copytree(draft, FOLDER)
