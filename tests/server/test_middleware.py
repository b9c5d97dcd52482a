"""Keys, scopes and limits. The model is scripted."""

import asyncio
import json
from contextlib import AsyncExitStack
from datetime import timedelta

import pytest
from harness import database, events, eventually
from scenes import REQUEST, Bank, echo, refund
from service import served

from perdure import App, InvalidInput, NotFound
from perdure.testing import Call

pytestmark = pytest.mark.service


async def test_only_a_valid_key_gets_in_and_only_its_hash_is_stored(model):
    async with served(worker=False) as service, database() as db:
        nobody, http = await service.using(None), await service.http("acme")
        brief = await service.http("acme", lasts=timedelta(microseconds=1))
        assert "Authorization: Bearer" in await nobody.refused(401, "GET", "/v1/missions")
        await nobody.refused(401, "GET", "/v1/anything-else")
        await nobody.refused(401, "GET", "/v1/missions", headers={"Authorization": f"Bearer pdk_{'0' * 64}"})
        assert "expired" in await brief.refused(401, "GET", "/v1/missions")
        assert await nobody.ok("GET", "/healthz") == {"status": "ok"}
        assert "/v1/missions" in (await nobody.ok("GET", "/openapi.json"))["paths"]

        made = await http.ok("POST", "/v1/keys", {"scopes": ["read"], "name": "board"})
        board = {"Authorization": f"bearer {made['secret']}"}
        assert (await nobody.ok("GET", "/v1/key", headers=board))["org"] == "acme"
        stored = str(await db.fetch("SELECT to_json(k)::text FROM perdure.api_keys k"))
        assert made["id"] in stored and made["secret"][4:] not in stored + str(await http.ok("GET", "/v1/keys"))
        await http.ok("DELETE", f"/v1/keys/{made['id']}")
        await nobody.refused(401, "GET", "/v1/key", headers=board)


async def test_the_sdk_refuses_an_unknown_scope_and_another_orgs_key(client):
    with pytest.raises(InvalidInput, match="no scope 'write'"):
        await client.keys.create(scopes=["write"])
    key = await client.for_org("acme").keys.create()
    for name in (key.id, key.secret):
        with pytest.raises(NotFound) as raised:
            await client.keys.revoke(name)
        assert key.secret not in str(raised.value)


async def test_revoking_a_key_ends_its_streams_and_no_others(model):
    model.on("task", Call("ask_user", question="Sure?"), echo)
    async with served() as service:
        http, leaver = await service.http(), await service.http()
        question = await http.asked(path := await http.start())
        kept, cut = http.events(f"{path}/events"), leaver.events(f"{path}/events")
        await anext(kept), await anext(cut)
        await service.client.keys.revoke(leaver.key.id)
        assert [event["type"] async for _, event in cut][-1] == "task.waiting"
        await http.ok("POST", f"{path}/answer", {"interaction": question["id"], "answer": "yes"})
        assert [event["type"] async for _, event in kept][-1] == "mission.completed"


@pytest.mark.guarantee(25)
async def test_a_key_that_may_start_answers_questions_and_approves_nothing(model):
    bank = Bank()
    model.on("task", Call("ask_user", question="Which?"), refund("A-1"), echo)
    async with served(App(tools=[bank.tool(approval=True)])) as service:
        http, approver = await service.http(scopes=["read", "start"]), await service.http(scopes=["approve"])
        question = await http.asked(path := await http.start())
        await http.ok("POST", f"{path}/answer", {"interaction": question["id"], "answer": "A-1"})
        answer = {"interaction": (await http.asked(path))["id"], "answer": "approve"}
        again = await http.ok("POST", f"{path}/answer", {"interaction": question["id"], "answer": "A-1"})
        assert again["status"] == "ignored"
        assert "lacks the scope 'approve'" in await http.refused(403, "POST", f"{path}/answer", answer)
        assert bank.runs == []
        await approver.ok("POST", f"{path}/answer", answer)
        await http.ended(path)


async def test_a_key_in_a_request_is_not_shown_again(model, client):
    model.on("task", "done")
    async with served() as service:
        http = await service.http()
        mission = await http.ended(await http.start(f"Use {http.key.secret} for it"))
    assert http.key.secret not in str([mission, await events(client.handle(mission["id"]))])


async def test_a_body_over_the_limit_is_refused_whether_or_not_it_gives_its_length(model):
    async def endless():
        for _ in range(40):
            yield b" " * 65536

    async with served(worker=False, perdure_max_body_mib=1, perdure_max_upload_mib=2) as service:
        http = await service.http()
        assert "over 1 MiB" in await http.refused(413, "POST", "/v1/missions", {"request": "x" * 2**20})
        assert "over 1 MiB" in await http.refused(413, "POST", "/v1/missions", content=endless())
        assert "over 2 MiB" in await http.refused(413, "POST", "/v1/files?name=a", content=endless())
        assert (await http.ok("POST", "/v1/files?name=a", content=b"x" * 2**21))["size"] == 2**21


async def test_an_orgs_open_requests_hold_only_so_much_memory(model):
    run = {"threadId": "t", "runId": "r", "messages": [{"id": "1", "role": "user", "content": REQUEST}]}
    padded = {"content": json.dumps(run).ljust(2**20), "headers": {"Content-Type": "application/json"}}
    async with served(worker=False, perdure_max_body_mib=1, perdure_max_upload_mib=1) as service:
        http, other, path = await service.http("acme"), await service.http("other"), "/v1/files?name=a"
        async with AsyncExitStack() as streams:
            for _ in range(4):
                assert (await streams.enter_async_context(http.stream("POST", "/ag-ui", **padded))).status_code == 200
            assert "send fewer at once" in await http.refused(429, "POST", path, content=b"x")
            await other.ok("POST", path, content=b"x")

        async def has_room():
            return (await http.post(path, content=b"x" * 2**20)).is_success

        await eventually(has_room)


async def test_an_orgs_keys_share_its_rate_and_leave_other_orgs_alone(model):
    async with served(worker=False, perdure_max_requests=2) as service:
        one, two, other = [await service.http(org) for org in ("acme", "acme", "other")]
        responses = [await each.get("/v1/key") for each in (one, two, one, other)]
    assert [each.status_code for each in responses] == [200, 200, 429, 200]
    assert 1 <= int(responses[2].headers["retry-after"]) <= 30


async def test_starts_that_race_do_not_pass_the_limit_on_live_missions(model):
    model.on("task", Call("ask_user", question="Sure?"))
    async with served(perdure_max_live_missions=3) as service:
        http, other = await service.http("acme"), await service.http("other")
        bodies = [{"request": REQUEST, "id": f"m{number}"} for number in range(8)]
        responses = await asyncio.gather(*(http.post("/v1/missions", json=body) for body in bodies))
        assert sorted(each.status_code for each in responses) == [201] * 3 + [429] * 5
        live = next(body for body, each in zip(bodies, responses, strict=True) if each.is_success)
        assert (await http.post("/v1/missions", json=live)).status_code == 200
        assert "may have 3 live" in await http.refused(429, "POST", "/v1/conversations/c/messages", {"text": "Hi"})
        await other.start()
        await http.ok("POST", f"/v1/missions/{live['id']}/cancel")

        async def has_room():
            return (await http.post("/v1/missions", json={"request": REQUEST})).is_success

        await eventually(has_room)
        await http.refused(429, "POST", f"/v1/missions/{live['id']}/retry")
        await http.refused(429, "POST", f"/v1/missions/{live['id']}/message", {"text": "And now April"})
