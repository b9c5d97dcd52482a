"""Deleting shared blobs while others store them, and after a crash."""

import asyncio
import secrets
from datetime import timedelta

import pytest
from harness import eventually
from scenes import Gate
from seaweed import seaweed

from perdure import Corrupted, Unavailable
from perdure.adapters.blobs import Blobs
from perdure.adapters.postgres import blob_holds, documents, missions
from perdure.domain.base import digest, to_json
from perdure.domain.missions.request import MissionKey, Request

TEXT = "long " * 20_000
HASH = digest(to_json(TEXT))


class Store:
    def __init__(self, client):
        self.client = client.for_org(f"org-{secrets.token_hex(4)}")
        self.org, self.db = self.client.org, client._stores.db

    async def sql(self, statement):
        async with self.db.connection() as connection:
            return await connection.fetch(statement, self.org)

    async def mission(self, id):
        key = MissionKey(org=self.org, id=id)
        await missions.reserve(self.db, key, Request(request="-"), "", "")
        return await self.db.mission(key)

    async def finished(self, *texts):
        await documents.put_all(self.db, await self.mission("old"), texts)
        await self.sql("UPDATE perdure.missions SET ended_at = now() WHERE org = $1 AND id = 'old'")

    async def prune(self):
        return await self.client.prune(older_than=timedelta(0), confirm=True)

    async def has(self, sha256):
        try:
            return bool(await self.db.blobs.get(self.org, sha256))
        except Corrupted:
            return False


@pytest.fixture
def store(client):
    return Store(client)


async def test_a_blob_whose_row_is_yet_to_be_written_stays(store):
    await store.finished(TEXT)
    live, staged = await store.mission("live"), await documents.stage(store.db, store.org, TEXT)
    report = await store.prune()
    assert (report.missions, report.blobs) == (1, 0)
    async with store.db.session(live) as session:
        await documents.add(session, [staged])
    assert (await store.prune()).blobs == 0
    assert await documents.get(store.db, live, HASH) == TEXT
    assert await store.sql("SELECT FROM perdure.blob_holds WHERE org = $1") == []


async def test_a_writer_waits_for_a_delete_that_is_on_its_way(store, monkeypatch, caplog):
    await store.finished(TEXT)
    gate, backend = Gate(), store.db.blobs._backend
    delete = backend.delete
    monkeypatch.setattr(backend, "delete", lambda key: gate.wait() or delete(key))
    live, pruning = await store.mission("live"), asyncio.create_task(store.prune())
    try:
        await gate.reached()
        writing = asyncio.create_task(documents.put(store.db, live, TEXT))
        await eventually(lambda: writing.done() or "waiting for `prune`" in caplog.text)
    finally:
        gate.open()
    assert (await pruning).blobs == 1
    assert await documents.get(store.db, live, await writing) == TEXT


async def test_a_prune_that_was_held_up_deletes_nothing_and_the_next_one_finishes(store, monkeypatch):
    await store.finished(TEXT)
    with monkeypatch.context() as patch:
        patch.setattr(blob_holds, "_SECONDS_TO_BEGIN", 0)
        with pytest.raises(Unavailable, match="run `prune` again"):
            await store.prune()
    assert await store.client.list() == [] and await store.has(HASH)
    assert (await store.prune()).blobs == 1
    assert not await store.has(HASH)


async def test_a_blob_that_never_got_a_row_goes_too(store):
    async with blob_holds.stored(store.db, store.org, b"its start was refused") as refused:
        pass
    crashed, _ = await blob_holds.store(store.db, store.org, b"its writer died")
    await store.prune()
    assert (await store.has(refused), await store.has(crashed)) == (False, True)
    await store.sql("UPDATE perdure.blob_holds SET until = until - interval '7 days' WHERE org = $1")
    await store.prune()
    assert not await store.has(crashed)


@pytest.mark.setup
async def test_blobs_go_from_s3_and_an_outage_loses_track_of_none(store, tmp_path):
    async with seaweed(tmp_path) as s3:
        working = store.db.blobs = Blobs(s3.env["PERDURE_BLOB_URL"], s3.env)
        await store.finished(TEXT, TEXT + "more", TEXT + "and more")
        await documents.put(store.db, await store.mission("live"), TEXT)
        store.db.blobs = Blobs(s3.env["PERDURE_BLOB_URL"], s3.env | {"AWS_SECRET_ACCESS_KEY": "a-stale-key"})
        with pytest.raises(Unavailable, match="blob store"):
            await store.prune()
        store.db.blobs = working
        assert (await store.prune()).blobs == 2
        left = s3.client().list_objects_v2(Bucket=s3.bucket, Prefix="blobs/")["Contents"]
    assert [each["Key"] for each in left] == [f"blobs/{store.org}/{HASH[:2]}/{HASH}"]
