"""`perdure worker` processes with their own homes, on an external Temporal, Postgres and S3. The model is scripted."""

import asyncio
import contextlib
import hashlib
import json
import shutil
import signal
import threading

import boto3
import pytest
from fault_polling import eventually
from fault_scene import completed, side_by_side
from harness import events, plan, task
from seaweed import seaweed

from perdure.adapters.stack import Stack
from perdure.testing import Call

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Only the servers live here. Workers and clients know them by their addresses."""
    home = tmp_path_factory.mktemp("servers")
    yield home
    asyncio.run(Stack(home).down())


@pytest.fixture(scope="module")
def environment(environment, home, tmp_path_factory):
    with asyncio.Runner() as runner, pytest.MonkeyPatch.context() as patch:
        servers = contextlib.AsyncExitStack()

        async def start():
            s3 = servers.enter_async_context(seaweed(tmp_path_factory.mktemp("s3")))
            return await asyncio.gather(s3, Stack(home).up())

        try:
            s3, endpoints = runner.run(start())
            addresses = {"TEMPORAL_ADDRESS": endpoints.temporal_address, "PERDURE_DATABASE_URL": endpoints.database_url}
            for name, value in (s3.env | addresses | {"PERDURE_HOME": str(tmp_path_factory.mktemp("client"))}).items():
                patch.setenv(name, value)
            yield
        finally:
            runner.run(servers.aclose())


async def host(scene, name, **env):
    worker = scene.command(PERDURE_HOME=str(scene.folder / name), **env)

    await eventually(lambda: "is ready" in worker.output or not worker.alive)
    assert worker.alive
    return worker


def in_the_bucket(scene):
    """The hash of each object, read with a client that is not Perdure's."""
    env = scene.env
    s3 = boto3.Session(
        env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], region_name=env["AWS_DEFAULT_REGION"]
    ).client("s3", endpoint_url=env["AWS_ENDPOINT_URL"])
    keys = [each["Key"] for each in s3.list_objects_v2(Bucket="perdure", Prefix="blobs/default/")["Contents"]]
    return {sha256(s3.get_object(Bucket="perdure", Key=key)["Body"].read()) for key in keys}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.guarantee(19, 26, 28, 29, 30)
@side_by_side
async def test_a_mission_and_its_files_survive_the_loss_of_one_of_two_hosts(scene):
    orders, long_result = b"order,cents\nA-1,250\n", "A long result. " * 10_000 + "The end."
    (scene.folder / "orders.csv").write_bytes(orders)
    read_both = [Call("read_file", path="orders.csv"), Call("read_file", path="notes.txt")]
    scene.model.on("task", Call("write_file", path="notes.txt", content="A-1 is late"), long_result, task="study")
    scene.model.on(
        "task",
        Call("refund", order="A-1"),
        [*read_both, Call("save_artifact", name="report.md", content="# Refunded A-1")],
        lambda request: "\n".join(request.results),
        task="pay",
    )
    scene.world.hold("A-1")
    hosts = dict(zip("ab", await asyncio.gather(host(scene, "a"), host(scene, "b")), strict=True))
    handle = await scene.start(plan=plan("study", task("pay", "study")), files=[scene.folder / "orders.csv"])

    [call] = await eventually(lambda: scene.world.calls("refund"))
    [lost] = [name for name, worker in hosts.items() if worker.pid == call["pid"]]
    await hosts[lost].kill()
    shutil.rmtree(scene.folder / lost)

    study, pay = (await completed(handle)).tasks
    assert (study.result, scene.world.did("refund")) == (long_result, ["A-1"])
    assert all(text in pay.result for text in ("refund A-1: found", "A-1,250", "A-1 is late"))
    assert {count for (operation, *_), count in scene.model_calls().items() if operation != "aggregate"} == {1}
    # The long result is aggregated in several calls, and none of those is sent twice either.
    assert len(scene.model.requests) == len(await handle.model_calls())
    assert await handle.read_artifact("report.md") == b"# Refunded A-1"
    stored = [orders, b"A-1 is late", b"# Refunded A-1", json.dumps(long_result).encode()]
    assert set(map(sha256, stored)) <= await asyncio.to_thread(in_the_bucket, scene)
    assert not [*scene.folder.glob("*/blobs"), *scene.folder.glob("*/stack")]


@pytest.mark.guarantee(19, 29)
@side_by_side
async def test_sigterm_lets_calls_finish_and_leaves_the_rest_to_the_next_worker(scene):
    reply = threading.Event()
    scene.model.on("task", Call("charge", order="A-1"), lambda request: request.results[0], task="pay")
    scene.model.on("task", lambda request: request.hold(reply) or "Thought", task="think")
    scene.world.hold("A-1")
    worker = await host(scene, "a")
    handle = await scene.start(plan=plan("pay", "think"))
    await eventually(lambda: scene.world.did("charge") and scene.model.received("task", "think"))

    worker.send(signal.SIGTERM)
    await eventually(lambda: "Draining" in worker.output)
    scene.world.release("A-1")
    reply.set()
    assert await worker.exit_status() == 0
    assert "Traceback" not in worker.output
    assert [each.status for each in (await handle.status()).effects] == ["happened"]

    await host(scene, "b")
    mission = await completed(handle)
    assert [each.result for each in mission.tasks] == ["charge A-1: done", "Thought"]
    assert (scene.world.did("charge"), set(scene.model_calls().values())) == (["A-1"], {1})
    assert not await events(handle, "interaction.opened")


@side_by_side
async def test_a_worker_that_does_not_share_the_others_stores_refuses_to_start(scene):
    scene.model.on("task", "Done")
    await scene.worker()
    await completed(await scene.start())
    await scene.sql("CREATE DATABASE other")
    other = scene.env["PERDURE_DATABASE_URL"].replace("/perdure?", "/other?")

    for env, complaint in [
        ({"PERDURE_DATABASE_URL": other}, "with another database"),
        ({"PERDURE_BLOB_URL": "s3://perdure/elsewhere"}, "is not the one that goes with the database"),
        ({"PERDURE_BLOB_URL": ""}, "set PERDURE_BLOB_URL"),
    ]:
        stranger = scene.command(**env)
        assert await stranger.exit_status() == 2
        assert complaint in " ".join(stranger.output.split())
        assert "Traceback" not in stranger.output
