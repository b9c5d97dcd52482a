"""Memory over HTTP. The model is scripted."""

import pytest
from service import served

from perdure import App

pytestmark = pytest.mark.service


async def test_a_record_reaches_its_users_missions_until_it_is_forgotten(model):
    model.on("task", lambda request: str("in dozens" in request.text))
    async with served(App("shop", memory=True)) as service:
        http = await service.http("acme")

        async def recalled(user):
            return (await http.ended(await http.start("Count the kettles", user=user)))["answer"] == "True"

        record = await http.ok(
            "POST", "/v1/memory", {"text": "Count kettles in sixes", "user": "u-7", "tags": ["stock"]}
        )
        path, change = f"/v1/memory/records/{record['id']}", {"revision": 1, "text": "Count kettles in dozens"}
        await http.ok("PATCH", path, change)
        await http.refused(409, "PATCH", path, change)
        assert (await recalled("u-7"), await recalled("u-8")) == (True, False)
        assert (await http.ok("POST", f"{path}/confirm"))["confirmations"] == 1
        assert [(await http.ok("POST", f"{path}/{verb}"))["archived"] for verb in ("archive", "restore")] == [
            True,
            False,
        ]

        twin = await http.ok("POST", "/v1/memory", {"text": "Count the kettles in dozens", "project": "shop"})
        await http.ok("POST", f"{path}/move", {"project": "shop"})
        assert [len(group) for group in await http.ok("GET", "/v1/memory/duplicates")] == [2]
        await http.ok("POST", f"{path}/merge", {"others": [twin["id"]], "divergent": True, "confirm": True})
        assert (await http.ok("DELETE", path))["time"] is None
        assert await http.ok("GET", "/v1/memory/search?query=kettle&project=shop&tag=stock") == [
            await http.ok("GET", path)
        ]
        await http.ok("DELETE", f"{path}?confirm=true")
        assert (await recalled("u-7"), await http.ok("GET", "/v1/memory")) == (False, [])
