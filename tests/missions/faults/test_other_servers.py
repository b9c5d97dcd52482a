"""A real server takes another's place: an older Postgres, an older Temporal or an empty one. The model is scripted."""

import asyncio
import json
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import pytest
from backups import answer, outcome, own_stores, program, recovered, run, sql
from fault_polling import eventually, until
from harness import events, plan, task
from pgbouncer import pgbouncer
from temporalio.client import Client

from perdure import Refused
from perdure.adapters.stack import Stack
from perdure.adapters.stack.postgres import _command
from perdure.testing import Call, pass_time

pytestmark = pytest.mark.processes


@asynccontextmanager
async def replica_of(backups, home):
    """A second Postgres that streams from the first. Gives its port."""
    data = backups.scene.folder / "replica"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    hba = next((home / "stack").glob("*/pg_hba.conf"))
    hba.write_text(f"{hba.read_text()}host replication all 127.0.0.1/32 scram-sha-256\n")
    await sql(backups.server, "SELECT pg_reload_conf()")
    copy = ("--write-recovery-conf", "--checkpoint=fast", "--no-sync", f"--pgdata={data}")
    await run(program("pg_basebackup"), *copy, f"--dbname={backups.server}")
    options = (f"--port={port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=200")
    server = _command(program("postgres"), data, *options).spawn(data.with_suffix(".log"), stdin=subprocess.DEVNULL)
    try:
        yield port
    finally:
        server.send_signal(signal.SIGQUIT)
        server.wait()
        shutil.rmtree(data)


@pytest.mark.guarantee(53)
async def test_a_failover_to_a_lagging_replica_repeats_no_payment(scene, home):
    scene.model.on("task", Call("look", order="first"), Call("charge", order="A-1"), Call("look", order="last"), "Done")
    scene.world.hold("first")
    scene.world.hold("last")
    async with own_stores(scene) as backups:
        worker = await scene.worker()
        handle = await scene.start()
        await eventually(lambda: scene.world.did("look"))
        async with replica_of(backups, home) as port:
            replica = backups.url().replace(f":{urlsplit(backups.server).port}/", f":{port}/")

            async def stop_streaming():
                with suppress(OSError, asyncpg.PostgresError):
                    await sql(replica, "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()")
                    return not await sql(replica, "SELECT FROM pg_stat_wal_receiver")

            await eventually(stop_streaming)
            scene.world.release("first")
            await eventually(lambda: "last" in scene.world.did("look"))
            backups.relay.switch(port)
            backups.relay.cut()
            scene.world.release("last")
            # While it only lags, it is no reason to touch a workflow.
            await eventually(lambda: "waiting to record a result" in worker.output or "try again" in worker.output)
            assert (await scene.attempt("answer").describe()).close_time is None

            await sql(replica, "SELECT pg_promote()")
            await recovered(handle)
            await answer(handle, "unknown_effect", "happened")
            assert ((await outcome(handle)).status, scene.world.did("charge")) == ("completed", ["A-1"])


@pytest.mark.guarantee(53)
async def test_a_restore_is_noticed_through_pgbouncer(scene):
    scene.model.on("task", Call("look", order="first"), Call("refund", order="A-1"), Call("look", order="last"), "Done")
    scene.world.hold("first")
    scene.world.hold("last")
    async with own_stores(scene) as backups:
        with pgbouncer(backups.relay.url(backups.url()), server_login_retry=0) as url:
            await backups.connect(PERDURE_DATABASE_URL=url)
            await scene.worker()
            handle = await scene.start()
            await eventually(lambda: scene.world.did("look"))
            await backups.dump()
            scene.world.release("first")
            await eventually(lambda: "last" in scene.world.did("look"))
            await backups.restore()
            scene.world.release("last")
            await recovered(handle)
            assert ((await outcome(handle)).status, scene.world.did("refund")) == ("completed", ["A-1"])


@pytest.fixture
async def temporal(scene):
    """A Temporal of the test's own, and the folder with its data."""
    stack = Stack(scene.folder / "temporal-home")
    try:
        yield stack, scene.folder / "temporal-home" / "stack" / "temporal"
    finally:
        await stack.down()


async def recover(scene, *arguments):
    command = [Path(sys.executable).with_name("perdure"), "recover", "--json", *arguments]
    done = await asyncio.to_thread(subprocess.run, command, env=scene.env, cwd=scene.folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return {each["id"].removeprefix(scene.name): each["cause"] for each in json.loads(done.stdout)["missions"]}


async def asked_to_ship(handle, order):
    def asks(mission):
        return [each for each in mission.interactions if each.arguments == {"order": order}]

    return asks(await until(handle, asks))[0]


@pytest.mark.guarantee(54)
@pytest.mark.parametrize("has_workflow_task", [False, True])
async def test_missions_carry_on_from_postgres_when_temporal_is_older(scene, temporal, has_workflow_task):
    stack, data = temporal
    calls = [Call("ship", order="A-1"), Call("charge", order="A-1"), Call("ship", order="B-2")]
    scene.model.on("task", *calls, "Done")
    address = (await stack.up(["temporal"])).temporal_address
    async with own_stores(scene, TEMPORAL_ADDRESS=address):
        worker = await scene.worker()
        handle = await scene.start()
        first = await asked_to_ship(handle, "A-1")
        await worker.stop()
        if has_workflow_task:
            # This one commits nothing, so it would never find out that the journal has gone on.
            await (await Client.connect(address)).get_workflow_handle(handle.id).signal("begin")
        await stack.down()
        shutil.copytree(data, scene.folder / "older")
        await stack.up(["temporal"])
        worker = await scene.worker()
        await handle.answer(first.id, "approve")
        second = await asked_to_ship(handle, "B-2")
        newer = await scene.start(id=f"{scene.name}-newer")
        await asked_to_ship(newer, "A-1")
        await worker.stop()
        await stack.down()
        shutil.rmtree(data)
        shutil.copytree(scene.folder / "older", data)
        await stack.up(["temporal"])

        assert await recover(scene, "--yes") == {"": "behind", "-newer": "no_workflow"}
        await scene.worker()
        await handle.answer(second.id, "approve")
        assert (await outcome(handle)).status == "completed"
        await newer.cancel()
        assert (await outcome(newer)).status == "cancelled"
    assert (scene.world.did("ship"), scene.world.did("charge")) == (["A-1", "B-2"], ["A-1"])
    assert len(scene.model.received("task")) == 5


@pytest.mark.guarantee(54)
async def test_recover_mends_a_restore_of_postgres_that_no_worker_has(scene):
    scene.model.on("task", Call("ship", order="A-1"), Call("ship", order="B-2"), "Done")
    async with own_stores(scene) as backups:
        worker = await scene.worker()
        handle = await scene.start()
        first = await asked_to_ship(handle, "A-1")
        await backups.dump()
        await handle.answer(first.id, "approve")
        await asked_to_ship(handle, "B-2")
        await worker.kill()
        await backups.restore()

        assert await recover(scene, "--yes") == {}
        assert [(each.tool, each.status) for each in (await handle.status()).effects] == [("ship", "unknown")]


@pytest.mark.guarantee(54)
async def test_missions_are_carried_on_or_closed_when_temporal_is_lost(scene, temporal):
    stack, _ = temporal
    scene.model.on("task", "Found", task="find")
    scene.model.on("task", Call("charge", order="A-1"), Call("ship", order="A-1"), "Shipped", task="pay")
    scene.model.on("task", Call("charge", order="B-2"), Call("ship", order="B-2"), "Shipped", task="other")
    async with own_stores(scene) as backups:
        worker = await scene.worker()
        ids = [scene.name, f"{scene.name}-closed"]
        asked = await asked_to_ship(await scene.start(plan=plan("find", task("pay", "find"))), "A-1")
        await asked_to_ship(await scene.start(id=ids[1], plan=plan("other")), "B-2")
        await backups.connect(TEMPORAL_ADDRESS=(await stack.up(["temporal"])).temporal_address)
        handle, closed = map(scene.client.handle, ids)
        with pytest.raises(Refused, match="perdure recover"):
            await handle.cancel()
        with pytest.raises(AssertionError, match="still serves"):
            await recover(scene, "--yes")
        await worker.stop()

        assert await recover(scene) == {"": "other_namespace", "-closed": "other_namespace"}
        assert await recover(scene, ids[1], "--close", "--yes") == {"-closed": "other_namespace"}
        assert await recover(scene, "--yes") == {"": "other_namespace"}
        await scene.worker()
        await handle.answer(asked.id, "approve")
        mission = await outcome(handle)
        assert (mission.status, [each.attempts for each in mission.tasks]) == ("completed", [1, 1])
        assert [event.data for event in await events(handle, "mission.recovered")] == [{"lost": "temporal"}]
        assert len(scene.model.received("task", "pay")) == 3

        assert (await closed.status()).status == "failed"
        retry = await closed.retry()
        await answer(retry, "approval", "deny")
        assert (await outcome(retry)).status == "completed"
        assert (sorted(scene.world.did("charge")), scene.world.did("ship")) == (["A-1", "B-2"], ["A-1"])
        assert (await scene.client.prune(older_than=timedelta(0), confirm=True)).missions == 3


@pytest.mark.guarantee(54, 65)
async def test_a_sleeping_mission_keeps_its_deadline_when_temporals_data_is_lost(scene, temporal):
    stack, _ = temporal
    async with own_stores(scene) as backups:
        worker = await scene.worker(waits=True)
        handle = await scene.start("Have the chaser collect")
        before = (await pass_time(handle, timedelta(0))).waiting_on
        await worker.stop()
        await backups.connect(TEMPORAL_ADDRESS=(await stack.up(["temporal"])).temporal_address)
        handle = scene.client.handle(handle.id)

        assert await recover(scene, "--yes") == {"": "other_namespace"}
        await scene.worker(waits=True)
        assert (await pass_time(handle, timedelta(0))).waiting_on.until == before.until
        assert (await pass_time(handle, timedelta(days=4))).status == "completed"
    assert scene.world.did("charge") == ["A-1", "fee"]
