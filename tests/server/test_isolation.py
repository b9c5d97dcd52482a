"""Every route of the OpenAPI document, and every MCP tool, with another org's key and with too narrow a one.

A2A and AG-UI have the same tests in their own files. The model is scripted.
"""

import re

import pytest
from harness import database, plan
from receiver import Receiver
from scenes import Bank, echo, refund
from service import connected, served

from perdure import Agent, App, Client
from perdure.testing import Call

pytestmark = [pytest.mark.service, pytest.mark.guarantee(41)]

PRIVATE = "zebrafish"
SCOPES = {"read", "start", "approve"}
TABLES = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'perdure' AND column_name = 'org'"


async def furnished(service, model, hook):
    """An org that has one of everything, and for each operation the values and body that name it."""
    http = await service.http("acme", name=PRIVATE)
    model.on("task", Call("save_artifact", name="a.txt", content=PRIVATE), refund(PRIVATE), echo)
    webhook = await http.ok("POST", "/v1/webhooks", {"url": f"{hook.url}/{PRIVATE}", "events": ["mission.started"]})
    await http.ok("POST", "/v1/channels/billing/stable/promote", {"version": "1", "expect": None})
    file = await http.ok("POST", "/v1/files?name=in.txt", content=PRIVATE)
    path = await http.start(PRIVATE, id="m", conversation="chat", user=PRIVATE, plan=plan("a"), files=[file])
    approval = await http.asked(path)
    [delivery] = await http.until("/v1/deliveries", lambda found: found and found[0]["status"] == "delivered")
    record, twin = [await http.ok("POST", "/v1/memory", {"text": f"{PRIVATE} swim{end}"}) for end in ("", " too")]
    bound = await http.ok("PUT", "/v1/bindings/crm", {"expect": None})
    await http.ok("POST", "/v1/grants", {"to": "friend", "tool": "refund"})
    async with await Client.connect(org="acme") as client:
        await client.schedules.create("yearly", PRIVATE, cron="@yearly")
        await http.ok("POST", "/v1/trials", {"id": "try", "ids": [await ended_mission(client, model)]})
    await http.ok("POST", "/v1/datasets/kept", {"ids": ["past"]})
    await http.ok("POST", "/v1/missions/past/feedback", {"comment": PRIVATE})
    await http.ok("POST", "/v1/channels/billing/canary/promote", {"version": "1", "expect": None})
    await http.until("/v1/trials/try", lambda trial: trial["status"] == "completed")
    ids = {"missions": "m", "conversations": "chat", "memory": record["id"], "keys": http.key.id, "orgs": "call"}
    ids |= {"webhooks": webhook["id"], "deliveries": delivery["id"], "schedules": "yearly", "trials": "try"}
    names = {"task": "a", "number": 1, "agent": "billing", "channel": "canary", "to": "friend", "org": "acme"}
    names |= {"version": "1", "interaction": approval["id"]}
    text = {"text": "Go on"}
    sent = {
        "start_mission": {"json": {"request": "Go", "id": "m2", "files": [file]}},
        "answer": {"json": {"interaction": approval["id"], "answer": "approve"}},
        **{name: {"json": text} for name in ("guide", "revise_goal", "message", "send_message", "add_record")},
        **{name: {"json": {"ids": ["past"]}} for name in ("start_trial", "estimate_trial", "save_dataset")},
        "import_dataset": {"json": {"mission": "m", "request": {"request": "Go"}, "time": "2026-01-01T00:00:00Z"}},
        "parse_markdown": {"json": {"texts": ["*Go*"]}},
        "notify": {"json": {"name": "paid"}},
        "fork": {"json": {"from_task": "a"}},
        "import_turns": {"json": {"turns": [{"role": "user", "content": "Hello"}]}},
        "upload_file": {"params": {"name": "in.txt"}, "content": b"mine"},
        **{name: {"params": {"follow": False}} for name in ("follow_mission", "follow_conversation")},
        "compare_releases": {"params": {"before": "m"}},
        "promote": {"json": {"version": "1", "expect": "1"}},
        **{name: {"json": {"percent": 10, "expect": "1"}} for name in ("set_share", "set_shadow")},
        "give_feedback": {"json": {"rating": "bad"}},
        "rollback": {"json": {"expect": "1"}},
        "bind": {"json": {"release": bound["release"], "expect": bound["release"]}},
        "unbind": {"params": {"expect": bound["release"]}},
        "search_records": {"params": {"query": "swim"}},
        "update_record": {"json": {"revision": 1, **text}},
        "merge_records": {"json": {"others": [twin["id"]], "divergent": True, "confirm": True}},
        "forget_record": {"params": {"confirm": True}},
        **{name: {"json": {}} for name in ("move_record", "create_key")},
        "give_grant": {"json": {"to": "friend", "tool": "refund"}},
        "revoke_grant": {"params": {"tool": "refund"}},
        "invoke": {"json": {"tool": "refund", "arguments": {"order": "A-1"}}},
        "create_webhook": {"json": {"url": hook.url, "events": ["mission.failed"]}},
    }
    requests = []
    for template, methods in (await http.ok("GET", "/openapi.json"))["paths"].items():
        for method, operation in methods.items():
            if template.startswith("/v1/"):
                kind = template.split("/")[2]
                own = {"id": ids.get(kind), "name": {"bindings": "crm", "datasets": "kept"}.get(kind, "a.txt")}
                scopes = [scope for each in operation["security"] for scope in each["key"]]
                name = operation["operationId"]
                requests.append((name, scopes, method, template.format(**names, **own), sent.pop(name, {})))
    assert not sent and len(requests) > 50
    return http, requests


async def ended_mission(client, model):
    model.on("task", PRIVATE, task="only")
    await (await client.start(PRIVATE, id="past", app="shop", plan=plan("only"))).result()
    return "past"


async def rows_of_acme(db):
    sql = "SELECT to_jsonb(t)::text FROM perdure.{} t WHERE org = 'acme'"
    return {(table, row) for (table,) in await db.fetch(TABLES) for (row,) in await db.fetch(sql.format(table))}


def shop(bank):
    return App("shop", tools=[bank.tool(approval=True)], agents=[Agent("billing", version="1")], publish=["refund"])


async def test_another_orgs_key_reads_and_changes_nothing(model):
    bank, invalid = Bank(), []
    async with Receiver() as hook, served(shop(bank), perdure_webhook_allow="127.0.0.1") as service, database() as db:
        owner, requests = await furnished(service, model, hook)
        await owner.until("/v1/missions/m", lambda mission: mission["waiting_on"])
        before, owned = await rows_of_acme(db), {each.mission for each in model.requests}
        model.on("task", "Nothing to tell")
        # The default org's workflow ids have no prefix, and other orgs follow its channels.
        for rival in (await service.http("rival"), await service.http("default")):
            for name, _, method, path, options in requests:
                response = await rival.request(method, path, **options)
                assert PRIVATE not in response.text, name
                if re.search(r"/(missions|records|keys|webhooks|deliveries|schedules|trials|orgs)/", path):
                    assert response.status_code in (403, 404), (name, response.text)
                elif response.status_code == 422:
                    invalid.append(name)
            async with connected(rival) as mcp:
                calls = {"wait_for_mission": {"id": "m"}, "steer_mission": {"id": "m", "action": "cancel"}}
                calls |= {"generate_ideas": {"missions": ["m"], "texts": ["More"]}, "review_ideas": {"ids": ["idea"]}}
                refused = [await mcp.call_tool(*each) for each in calls.items()]
                refused.append(await mcp.call_tool("refund", {}, request_state="m"))
                calls = {"list_missions": {}, "search_memory": {"query": "swim"}, "rate_risk": {"tool": "refund"}}
                calls |= {"list_ideas": {}, "add_memory": {"text": "Mine"}}
                calls |= {"start_mission": {"request": "What was said?", "conversation": "chat"}}
                results = [await mcp.call_tool(*each) for each in calls.items()]
            assert all(each.is_error for each in refused) and PRIVATE not in str([refused, results])
            await rival.refused(404, "POST", "/mcp/crm", {})
        assert await rows_of_acme(db) == before
        shown = [await owner.request(m, path, **options) for _, _, m, path, options in requests if m == "get"]
    # Only the forged file is invalid, so the others were real tries. And the owner does find what they named.
    assert invalid == ["start_mission"] * 2 and bank.runs == []
    assert sum(PRIVATE in each.text for each in shown) >= 15
    assert not [each.mission for each in model.requests if each.mission not in owned and PRIVATE in each.text]


async def test_each_route_takes_a_key_and_the_scopes_that_it_documents(model):
    async with Receiver() as hook, served(shop(Bank()), perdure_webhook_allow="127.0.0.1") as service:
        _, requests = await furnished(service, model, hook)
        nobody = await service.using(None)
        lacking = {scope: await service.http("acme", SCOPES - {scope}) for scope in (*SCOPES, "admin")}
        for name, scopes, method, path, options in requests:
            assert (await nobody.request(method, path, **options)).status_code == 401, name
            scopes = ["approve"] if name == "answer" else scopes
            assert scopes or name == "get_own_key"
            assert method == "get" or name == "parse_markdown" or scopes != ["read"], name
            for scope in scopes:
                assert (await lacking[scope].request(method, path, **options)).status_code == 403, (name, scope)
