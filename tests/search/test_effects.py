"""Searching and exporting the effects of all an org's Missions. The model is scripted."""

import csv
import io
import json

import pytest
from command import perdure, together
from harness import database
from scenes import Bank, asked, ended, refund
from service import served

from perdure import App, InvalidInput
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
