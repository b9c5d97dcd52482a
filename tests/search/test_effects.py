"""Searching and exporting the effects of all an org's Missions. The model is scripted."""

import csv
import io
import json

import pytest
from command import perdure, together
from harness import database
from scenes import Bank, asked, ended, refund
from service import served

from perdure import App, Decision, InvalidInput
from perdure.adapters.postgres.search import matching
from perdure.services.search import effects

pytestmark = pytest.mark.service


async def test_effects_are_found_paged_and_exported_with_their_approvals(model, monkeypatch):
    async def orders(**filters):
        return [each.arguments["order"] for each in (await client.effects(**filters)).effects]

    app = App("shop", tools=[Bank().tool(approval=True)])
    model.on("task", lambda request: refund(request.mission, cents=1028), "Done")
    async with served(app) as service:
        client, http = service.client, await service.http("default", ["read"])
        edit = {"order": "A-2", "cents": 500}
        for id, user, by, answer in [("A-1", "Zoë", "ann", "approve"), ("A-2", "=cmd()", "@bo", edit)]:
            handle = await client.start("Refund it", app=app, id=id, user=user)
            await handle.answer((await asked(handle)).id, answer, by=by)
            await ended(handle)
        second, first = (await client.effects()).effects

        assert (first.mission, first.app, first.user, first.approval.by) == ("A-1", "shop", "Zoë", "ann")
        for few in (500, 0):
            monkeypatch.setattr(matching, "_FEW", few)
            assert await orders(search="refunds") == await orders(tool="refund", app="shop") == ["A-2", "A-1"]
            assert await orders(search="a-2 500") == await orders(search=second.result) == ["A-2"]
            assert await orders(search="1028") == await orders(user_contains="ZOE") == ["A-1"]
            assert await orders(search="refund", approved_by="@bo") == await orders(since=second.time) == ["A-2"]
            assert await orders(user="Zoë") == await orders(before=second.time) == ["A-1"]
            assert await orders(tool="other") == await orders(app="other") == await orders(status="undone") == []
            assert (await client.for_org("another").effects(search="refund")).effects == ()
        for wrong in ({"cursor": "next"}, {"limit": 0}, {"status": "paid"}, {"search": "the"}):
            with pytest.raises(InvalidInput):
                await client.effects(**wrong)

        page = await http.ok("GET", "/v1/effects?limit=1")
        last = await http.ok("GET", f"/v1/effects?limit=1&cursor={page['cursor']}")
        assert [each["user"] for each in page["effects"] + last["effects"]] == ["=cmd()", "Zoë"] and not last["cursor"]
        assert "small words" in await http.refused(422, "GET", "/v1/effects.csv?search=the")
        monkeypatch.setattr(effects, "LONGEST_PAGE", 1)
        file = await http.get("/v1/effects.csv")
        monkeypatch.setattr(effects, "LONGEST_PAGE", 500)
        table, as_csv = await together(perdure("effects", "--approved-by", "@bo"), perdure("effects", "--csv"))

        async with database() as db:
            await db.execute("UPDATE perdure.effects SET status = 'started', deadline = now() WHERE mission = 'A-1'")
        assert (await orders(status="unknown"), await orders(status="started")) == (["A-1"], [])
        await client.prune(user="Zoë", confirm=True)
        assert await orders() == ["A-2"]

    assert file.text.splitlines() == as_csv.out.splitlines()
    edited, plain = csv.DictReader(io.StringIO(file.content.decode("utf-8-sig"), newline=""))
    assert (edited["user"], edited["approval"], edited["approved_by"]) == ("'=cmd()", "edited", "'@bo")
    assert [json.loads(edited[name])["cents"] for name in ("proposed_arguments", "arguments")] == [1028, 500]
    assert (plain["status"], plain["approval"], plain["proposed_arguments"]) == ("happened", "approved", "")
    assert "edited and approved by @bo" in table.out and "A-1" not in table.out


async def test_denied_calls_are_found_paged_and_exported(model):
    async def orders(**filters):
        return [each.arguments["order"] for each in (await client.effects(status="denied", **filters)).denied]

    def policy(arguments):
        return Decision(action="deny", reason="it is closed") if arguments["order"] == "C-3" else None

    app = App("shop", tools=[Bank().tool(approval=True)], policy=policy)
    calls = {"zoe": [refund("A-1"), refund("B-2")], "bo": refund("C-3"), "cy": refund("D-4")}
    model.on("task", lambda request: calls[request.mission], "Done")
    async with served(app) as service:
        client, http = service.client, await service.http("default", ["read"])
        handle = await client.start("Refund them", app=app, id="zoe", user="Zoë")
        for each in await asked(handle, 2):
            await handle.answer(each.id, "deny: =too late", by="ann")
        await ended(handle)
        await ended(await client.start("Refund it", app=app, id="bo", user="Bo"))
        handle = await client.start("Refund it", app=app, id="cy")
        await handle.answer((await asked(handle)).id, "approve")
        await ended(handle)
        async with database() as db:
            # Calls that are denied at one instant must not be lost or repeated between pages.
            await db.execute(
                """UPDATE perdure.interactions SET answered = answered::jsonb || '{"at": "2020-01-01T00:00:00Z"}'
                   WHERE mission = 'zoe'"""
            )

        by_policy, *by_ann = everything = (await client.effects(status="denied")).denied
        assert (by_policy.mission, by_policy.app, by_policy.user, by_policy.approval) == ("bo", "shop", "Bo", None)
        assert sorted((each.arguments["order"], each.approval.by) for each in by_ann) == [
            ("A-1", "ann"),
            ("B-2", "ann"),
        ]
        cursor = None
        for each in everything:
            page = await client.effects(status="denied", limit=1, cursor=cursor)
            assert (page.denied, page.effects) == ((each,), ())
            cursor = page.cursor
        assert cursor is None
        assert await orders(search="closed") == await orders(user="Bo") == await orders(since=by_policy.time) == ["C-3"]
        assert await orders(search="b-2", user_contains="ZOE", tool="refund", before=by_policy.time) == ["B-2"]
        assert await orders(tool="other") == await orders(app="other") == await orders(approved_by="ann") == []
        assert (await client.for_org("another").effects(status="denied")).denied == ()
        assert [each.mission for each in (await client.effects()).effects] == ["cy"]
        file, table = await http.get("/v1/effects.csv?status=denied"), await perdure("effects", "--status", "denied")

    rows = csv.DictReader(io.StringIO(file.content.decode("utf-8-sig"), newline=""))
    assert [[row[name] for name in ("status", "approval", "approved_by", "denied_by", "note")] for row in rows] == [
        ["denied", "", "", "", "it is closed"],
        *[["denied", "denied", "", "ann", "'=too late"]] * 2,
    ]
    assert "the policy" in table.out and "too late" in table.out and "D-4" not in table.out
