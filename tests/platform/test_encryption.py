"""With a key, Temporal holds no plain text, and a missing or wrong key loses nothing."""

import base64
import dataclasses
import random
import sys
import zlib
from datetime import timedelta

import pytest
import temporalio.client
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from harness import endpoints, eventually, plain_temporal, until, worker
from pydantic import SecretStr
from scenes import Gate, asked, bare, ended, logged, serving
from temporalio.api.common.v1 import Payload
from temporalio.api.history.v1 import MarkerRecordedEventAttributes
from temporalio.converter import DataConverter, PayloadCodec

from perdure import Client, NotFound, Settings, SettingsError
from perdure.adapters.temporal.connection import CONVERTER
from perdure.adapters.temporal.encryption import encrypting, read_keys
from perdure.testing import Call, Failure

OLD, NEW, WRONG = (base64.b64encode(random.Random(seed).randbytes(32)).decode() for seed in range(3))
PRIVATE = "Zanzibar"


def keyed(*keys):
    return Settings(perdure_encryption_key=",".join(keys) or None)


def converter(*keys):
    return encrypting(CONVERTER, read_keys(SecretStr(",".join(keys))))


def parts(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type and field.name not in ("search_attributes", "metadata"):
            items = value.values() if hasattr(value, "values") else [value] if hasattr(value, "ListFields") else value
            for item in items:
                yield from parts(item) if hasattr(item, "ListFields") else ()


async def history(id):
    return (await (await plain_temporal()).get_workflow_handle(id).fetch_history()).events


def assert_unreadable(messages):
    found = [part for message in messages for part in parts(message)]
    # Temporal's own note on a local activity, with its name and times, passes no codec.
    notes = [part.details["data"].payloads[0] for part in found if isinstance(part, MarkerRecordedEventAttributes)]
    payloads = [part for part in found if isinstance(part, Payload) and part.metadata and part not in notes]
    assert {payload.metadata["encoding"] for payload in payloads} == {b"binary/encrypted"}
    assert not any(getattr(part, "stack_trace", "") for part in found)
    assert not any(PRIVATE.encode() in message.SerializeToString() for message in messages)


async def waiting(handle, words):
    return (await until(handle, lambda mission: mission.waiting_on and words in mission.waiting_on.detail)).waiting_on


@pytest.mark.parametrize(
    "setting",
    ["hunter2", "A" * 43 + "=", "ab" * 32, base64.b64encode(b"the quick brown fox jumps over a").decode(), f",{OLD}"],
)
def test_a_weak_or_malformed_key_is_refused_with_the_way_to_make_one(setting):
    with pytest.raises(SettingsError, match="openssl rand -base64 32") as refusal:
        read_keys(SecretStr(setting))
    assert setting.strip(",") not in str(refusal.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography.hazmat.primitives.ciphers.aead", None)
    with pytest.raises(SettingsError, match=r"install '\.\[encryption\]'"):
        read_keys(SecretStr(NEW))


async def test_the_first_key_encrypts_as_documented_and_older_ones_only_decrypt():
    [old], [new, again] = await converter(OLD).encode(["a"]), await converter(NEW, OLD).encode(["b", "b"])
    assert await converter(base64.b64decode(NEW).hex(), f" {OLD}").decode([old, new]) == ["a", "b"]
    plain = AESGCM(base64.b64decode(NEW)).decrypt(new.data[:12], new.data[12:], None)
    assert Payload.FromString(plain).data == b'"b"' and new.data != again.data
    with pytest.raises(SettingsError, match=new.metadata["encryption-key-id"].decode()):
        await converter(OLD).decode([new])
    for data in (new.data[:-1], b""):
        with pytest.raises(SettingsError, match="altered"):
            await converter(NEW).decode([Payload(metadata=new.metadata, data=data)])


@pytest.mark.guarantee(31)
async def test_a_history_holds_nothing_readable_and_show_still_says_why_it_waits(model, client):
    down = [Failure(503, f"{PRIVATE} is down")]
    model.on("route", {"route": "mission"}).on("aggregate", Failure(400, f"{PRIVATE} is refused"))
    model.on("plan", {"tasks": [{"id": "a", "title": PRIVATE, "instruction": PRIVATE}]})
    model.on("task", Call("ask_user", question=f"{PRIVATE}?"), lambda _: down[0] if down else PRIVATE)
    async with await Client.connect(settings=keyed(NEW)) as own, serving(settings=keyed(NEW)):
        handle = await own.start(f"Go to {PRIVATE}")
        question, plain, attempt = await asked(handle), await bare(handle), f"default/{handle.id}/a/1"
        with pytest.raises(KeyError, match="binary/encrypted"):
            await plain.query("__temporal_workflow_metadata")
        await handle.answer(question.id, PRIVATE, by=PRIVATE)
        assert (await waiting(handle, f"{PRIVATE} is down")).reason == "retry"
        await waiting(client.handle(handle.id), "PERDURE_ENCRYPTION_KEY is not set")
        assert_unreadable([(await (await plain_temporal()).get_workflow_handle(attempt).describe()).raw_description])
        down.clear()
        await ended(handle, "failed")
    events = [*await history(handle.id), *await history(attempt)]
    assert any(event.HasField("workflow_execution_failed_event_attributes") for event in events)
    assert_unreadable(events)
    assert (await client.prune(older_than=timedelta(0), confirm=True)).ids == (handle.id,)


async def test_plain_temporal_clients_still_start_and_steer(model):
    gate, temporal = Gate(PRIVATE), await plain_temporal()
    model.on("task", gate)
    async with await Client.connect(settings=keyed(NEW)) as client:
        plain = await temporal.start_workflow("Mission", {"request": "Work"}, id="plainly", task_queue="perdure")
        handle = client.handle("plainly")
        assert (await handle.status()).waiting_on.reason == "no_worker"
        async with serving(settings=keyed(NEW)):
            await gate.reached()
            await plain.signal("guide", "Be brief")
            await logged(handle, "guidance.added")
            gate.open()
            assert (await ended(handle)).answer == PRIVATE
            refused = await temporal.start_workflow("Mission", {"wrong": 1}, id="misshapen", task_queue="perdure")
            with pytest.raises(temporalio.client.WorkflowFailureError):
                await refused.result()
        with pytest.raises(NotFound, match="the input is not valid"):
            await client.handle("misshapen").status()
    assert_unreadable((await history("plainly"))[-1:])


@pytest.mark.parametrize("keys", [(), (OLD,)], ids=["missing", "wrong"])
async def test_a_signal_waits_for_a_worker_that_has_its_key(model, keys):
    model.on("task", Call("ask_user", question="Which?"), lambda request: request.text)
    async with (
        await Client.connect(settings=keyed(*keys)) as before,
        await Client.connect(settings=keyed(NEW, OLD)) as now,
    ):
        async with worker(settings=keyed(*keys), cached=False):
            async with before._stores.temporal.client() as temporal:
                # Temporal offers a task that keeps failing again only after this time-out.
                soon = {"task_queue": "perdure", "task_timeout": timedelta(seconds=2)}
                handle = now.handle((await temporal.start_workflow("Mission", "Work", id=f"k{len(keys)}", **soon)).id)
            question = await asked(handle)
            assert await now._stores.temporal.signal(
                handle.id, "answer", {"interaction": question.id, "answer": PRIVATE}
            )
            reason = await waiting(handle, "a worker cannot read it")
            assert reason.reason == "workflow_error" and "PERDURE_ENCRYPTION_KEY" in reason.detail
        async with worker(settings=keyed(NEW, OLD)):
            assert PRIVATE in (await ended(handle)).answer


async def test_a_call_waits_for_a_worker_that_has_its_key(model):
    down = [Failure(503, "It is down")]
    model.on("task", lambda _: down[0] if down else "Done")
    async with await Client.connect(settings=keyed(NEW)) as client:
        async with worker(settings=keyed(NEW)):
            await waiting(handle := await client.start("Work"), "It is down")
        down.clear()
        async with worker(settings=keyed(WRONG)):
            assert (await waiting(handle, "a worker cannot read it")).reason == "retry"
        async with worker(settings=keyed(NEW)):
            assert [task.attempts for task in (await ended(handle)).tasks] == [1]


async def test_a_client_with_the_wrong_key_is_refused_before_it_can_hold_a_mission_up(model):
    async with await Client.connect(settings=keyed(NEW)) as own, await Client.connect(settings=keyed(WRONG)) as other:
        handle = await own.start("Work")
        with pytest.raises(SettingsError, match="PERDURE_ENCRYPTION_KEY holds only"):
            await other.handle(handle.id).cancel()
    assert not any(event.HasField("workflow_execution_signaled_event_attributes") for event in await history(handle.id))


class Zip(PayloadCodec):
    """A host's codec, which marks its payloads as Temporal's encryption sample does."""

    async def encode(self, payloads):
        metadata = {"encoding": b"binary/encrypted", "encryption-key-id": b"host"}
        return [Payload(metadata=metadata, data=zlib.compress(each.SerializeToString())) for each in payloads]

    async def decode(self, payloads):
        return [Payload.FromString(zlib.decompress(each.data)) for each in payloads]


@pytest.mark.parametrize("keys", [(), (NEW,)], ids=["alone", "with-a-key"])
async def test_a_hosts_codec_keeps_working(model, keys):
    model.on("task", "Done")
    zipping = dataclasses.replace(DataConverter.default, payload_codec=Zip())
    host = await temporalio.client.Client.connect((await endpoints()).temporal_address, data_converter=zipping)
    async with worker(temporal=host, settings=keyed(*keys)):
        started = await host.start_workflow("Mission", "Work", id=f"hosted-{len(keys)}", task_queue="perdure")

        async def result():
            last = (await history(started.id))[-1]
            return last.workflow_execution_completed_event_attributes.result.payloads

        [payload] = await eventually(result)
    if keys:
        assert payload.metadata["encryption-key-id"].startswith(b"perdure-")
        [payload] = await converter(NEW).payload_codec.decode([payload])
    assert (await zipping.decode([payload]))[0]["answer"] == "Done"
