"""What each released format stored opens under today's code, and its live Missions go on. The model is scripted."""

import asyncio
import gzip
import json
import shutil
import subprocess
import tarfile
from importlib.resources import files

import format_desk
import format_desk_missions
import format_shop
import pytest
from format_desk import read_everything, script
from format_shop import BUILDER, CARD, ENCRYPTION_KEY, SHOP, Total
from formats import RECORDINGS
from harness import database, events, worker
from receiver import Receiver, settled
from scenes import ended
from service import Http, served

from perdure import Client, Refused
from perdure.adapters.stack import Stack, install

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(32)]


@pytest.fixture
async def perdure_home(recording, tmp_path_factory):
    """The recorded home, on the servers that its records name."""
    stack = Stack(home := tmp_path_factory.mktemp("restored"))
    with tarfile.open(recording / "home.tar.xz") as archive:
        for member in archive:
            (home / member.name).parent.mkdir(parents=True, exist_ok=True)
            (home / member.name).write_bytes(archive.extractfile(member).read())
    try:
        url = (await stack.up()).database_url
        programs = await install([json.loads((home / "stack/postgres.json").read_text())["package"]])
        restore = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file", recording / "database.sql"]
        subprocess.run([programs / "bin/psql", *restore, url], check=True, stdout=subprocess.DEVNULL)
        yield home
    finally:
        await stack.down()


@pytest.fixture
def model(scripted_model, monkeypatch):
    monkeypatch.setenv("PERDURE_ENCRYPTION_KEY", ENCRYPTION_KEY)
    monkeypatch.setenv("PERDURE_WEBHOOK_ALLOW", "127.0.0.1")
    monkeypatch.setattr(format_shop, "done", [])
    monkeypatch.setattr(format_desk, "done", [])
    script(scripted_model)
    return scripted_model


def secrets_of(recording):
    return json.loads((recording / "facts.json").read_text())["secrets"]


def readings_of(recording):
    return json.loads(gzip.decompress((recording / "readings.json.gz").read_bytes()))


def lost(then, now, at=""):
    """Where `now` does not say what `then` did. It may have further fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [each for key in then for each in lost(then[key], now.get(key, ...), f"{at}/{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [each for n, item in enumerate(then) for each in lost(item, now[n], f"{at}/{n}")]
    return [] if then == now else [f"{at}: {then!r:.200} is now {now!r:.200}"]


def test_the_comparison_allows_a_new_field_and_nothing_else():
    then = {"tasks": [{"id": "a", "error": None}]}
    assert not lost(then, {"tasks": [{"id": "a", "error": None, "new": 1}]})
    for tasks in ([], [{"id": "a"}], [{"id": "b", "error": None}], then["tasks"] * 2):
        assert lost(then, {"tasks": tasks})


async def assert_usage_is_the_sum_of(client, missions):
    total = (await client.usage(trial=False)).total
    for name in ("model_calls", "input_tokens", "output_tokens", "cached_tokens"):
        assert getattr(total, name) == sum(getattr(each.usage, name) or 0 for each in missions)
    assert total.model_calls and (total.cost or 0) == pytest.approx(sum(each.usage.cost or 0 for each in missions))


@pytest.mark.guarantee(73)
@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda folder: folder.name)
async def test_everything_reads_as_it_did(recording, client):
    then = readings_of(recording)
    assert lost(then, await read_everything(client)) == []

    report = then["default"]["missions"]["report"]["status"]
    assert (await client.releases.diff("report", "current", app=SHOP)).faults == ()
    assert (await client.start("Add it up", app=SHOP, id="typed", output=Total)).joined
    again = await client.conversation("chat", app=SHOP, user="ann").send("Where is my teapot?", id="first")
    assert again.handle.id == then["default"]["chat"][0]["mission"]
    async with served(SHOP, worker=False) as service, Http(service.url, None) as http:
        http.headers["Authorization"] = f"Bearer {secrets_of(recording)['key']}"
        assert (await http.ok("GET", "/v1/missions/report"))["answer"] == report["answer"]
        assert report["release"] in json.dumps(await http.ok("GET", "/v1/bindings"))

    assert again.handle.id in [each.id for each in await client.list(search="teapots", user_contains="AN")]
    assert "report" in [each.id for each in await client.list(search=report["answer"][:200].rpartition(" ")[0])]
    charges = (await client.effects(search="charged cancelled")).effects
    assert [(each.mission, each.tool, each.status) for each in charges] == [("cancelled", "charge", "undone")]
    asking = {id for id, each in then["default"]["missions"].items() if each["status"]["interactions"]}
    assert {each.mission for each in (await client.inbox()).items} == asking
    missions = await client.list(limit=500)
    # These go before anything has counted their calls.
    assert (await client.prune(user="ann", confirm=True)).missions
    await assert_usage_is_the_sum_of(client, missions)


async def migrate_further(folder):
    """Does what a later Perdure would: it has one more migration, which adds to every table."""
    shutil.copytree(files("perdure.adapters.postgres") / "migrations", folder / "migrations")
    async with database() as db:
        tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")
        added = [f"ALTER TABLE perdure.{name} ADD later integer NOT NULL DEFAULT 7;" for (name,) in tables]
        (folder / "migrations/9999_later.sql").write_text("\n".join([*added, "CREATE TABLE perdure.later (id text);"]))
        with pytest.MonkeyPatch.context() as later:
            later.setattr("perdure.adapters.postgres.driver.migrating.files", lambda _: folder)
            await (await Client.connect()).close()
        assert await db.fetchval("SELECT min(later) FROM perdure.missions") == 7


ANSWERS = {
    "approval": "approve",
    "question": "Blue",
    "unknown": "happened",
    "executor": "approve",
    "encrypted": "approve",
}


async def assert_can_be_tried(client, chat):
    """Also those that began in the recorded format, and ended in today's."""
    tried, paid = ["report", chat, "typed", "long", "failed", *ANSWERS], [*format_shop.done]
    await client.handle("report").give_feedback("bad")
    assert (await client.datasets.save("hard", app=SHOP, feedback="bad")).cases == 1
    await client.trials.start(tried, app=SHOP, id="old")
    report = await client.trials.wait("old")
    found = {case.id: (case.finding, case.note, case.trial.answer == case.original.answer) for case in report.cases}
    assert found == dict.fromkeys(tried, ("same", "", True)) and format_shop.done == paid
    refunds = [call.arguments["order"] for case in report.cases for call in case.trial.effects if call.tool == "refund"]
    assert sorted(refunds) == ["approval", "encrypted", "executor"]
    assert (await client.usage(trial=True)).total.model_calls == report.trial.spent.model_calls
    with pytest.raises(Refused, match="a fork"):
        await client.trials.start(["forked"], app=SHOP)


@pytest.mark.parametrize(
    ("recording", "ahead"),
    [
        *(pytest.param(each, False, id=each.name) for each in RECORDINGS),
        pytest.param(RECORDINGS[-1], True, id="one-migration-ahead"),
    ],
)
async def test_live_missions_finish_and_repeat_nothing(recording, model, client, ahead, tmp_path):
    then = readings_of(recording)
    if ahead:
        # Reading first leaves statements prepared on the old schema, as a running service has them.
        await read_everything(client)
        await migrate_further(tmp_path)
        assert lost(then, await read_everything(client)) == []
    missions, acme = then["default"]["missions"], client.for_org("acme")
    live = [id for id, each in missions.items() if not each["status"]["ended_at"]]

    async with Receiver() as endpoint:
        async with database() as db:
            await db.execute("UPDATE perdure.webhooks SET url = $1", endpoint.url)
        async with worker(SHOP), worker(BUILDER):
            for id, answer in ANSWERS.items():
                await client.handle(id).answer(missions[id]["status"]["interactions"][0]["id"], answer)
            await client.handle("paused").resume()
            retry = await client.handle("failed").retry()
            chat = (await client.conversation("chat", app=SHOP, user="ann").send("And now?")).handle
            handles = [*map(client.handle, live), retry, chat]
            now = {mission.id: mission for mission in await asyncio.gather(*map(ended, handles))}
            await settled(acme, 2)
            if not ahead:
                await assert_can_be_tried(client, then["default"]["chat"][0]["mission"])

    await assert_usage_is_the_sum_of(client, await client.list(limit=500))
    assert sorted(format_shop.done) == [
        f"refund approval to {CARD}",
        "refund encrypted",
        "refund executor",
        "refund paused",
    ]
    calls = {id: [(each.operation, each.turn) for each in model.requests if each.mission == id] for id in live}
    assert calls == {
        **{id: [("task", 3)] for id in ("approval", "question", "unknown", "encrypted")},
        "paused": [("task", 2), ("task", 1), ("aggregate", 1)],
        "executor": [("aggregate", 1)],
        "interrupted": [("task", 2)],
        "expiring": [],
        "queued": [("route", 1), ("task", 1), ("review", 1)],
    }
    told = {each.mission: each.text for each in model.received("task")}
    assert "Round to whole cents" in told["paused"] and "In Danish" in told["queued"]
    assert "I collect kettles" in told[chat.id] and "Where is my teapot?" in told[chat.id]
    assert now["question"].answer == "charged question | Blue" and "charged failed" in now[retry.id].answer
    assert now["executor"].tasks[0].result == "1999: It is, refunded executor"
    assert "Refunds go to the card" in [record.text for record in await client.memory.list()]
    for id in live:
        log = [event.model_dump(mode="json") for event in await events(client.handle(id))]
        assert lost(missions[id]["events"], log[: len(missions[id]["events"])]) == []
        assert [event["sequence"] for event in log] == list(range(1, len(log) + 1))
    [post] = endpoint.posts
    assert post.id == then["acme"]["deliveries"][0]["id"]
    assert post.verified(secrets_of(recording)["webhook"])["mission"] == "undelivered"

    if format_desk.ORG in then:
        await format_desk_missions.carry_on(client, model, then[format_desk.ORG], secrets_of(recording)["callback"])
