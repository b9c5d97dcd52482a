"""One org's calls of another's agents and tools. The model is scripted."""

import pytest
from pydantic import BaseModel
from scenes import Bank, asked, echo, ended, refund, serving
from service import served

from perdure import Agent, App, InvalidInput, ToolContext, ToolError, tool
from perdure.testing import Failure

pytestmark = [pytest.mark.service, pytest.mark.guarantee(40)]

CALLS = "/v1/orgs/bank/invocations"
PAY = {"tool": "refund", "arguments": {"order": "A-1"}, "id": "c1"}


@tool(effect="read")
def whoami(ctx: ToolContext) -> str:
    return f"{ctx.org} {ctx.user}"


class Report(BaseModel):
    total: int


def shop(bank, *fates, **options):
    agents = [Agent("billing", instructions="BILLING", keywords=["tool"]), Agent("payroll")]
    tools = [bank.tool(*fates, **options), whoami]
    return App("shop", tools=tools, agents=agents, publish=["refund", "whoami"], output=Report)


async def test_a_tool_needs_its_own_grant_runs_once_in_the_granting_org_and_stops_with_the_grant(model):
    bank = Bank()
    async with served(shop(bank, approval=True)) as service:
        owner, guest, third = [await service.http(org) for org in ("bank", "guest", "third")]
        assert "ask it for a grant" in await guest.refused(403, "POST", CALLS, PAY)
        await owner.ok("POST", "/v1/grants", {"to": "guest", "tool": "refund"})
        await third.refused(403, "POST", CALLS, PAY)
        await guest.refused(403, "POST", CALLS, {"tool": "whoami"})
        await guest.refused(403, "POST", CALLS, {"agent": "refund", "request": "Pay"})
        await guest.refused(403, "POST", "/v1/orgs/third/invocations", PAY)

        await guest.ok("POST", CALLS, PAY)
        await guest.until(f"{CALLS}/c1", lambda call: call["needs_attention"])
        [waiting] = (await owner.ok("GET", "/v1/missions"))["missions"]
        answer = {
            "interaction": (await owner.asked(path := f"/v1/missions/{waiting['id']}"))["id"],
            "answer": "approve",
        }
        await guest.refused(404, "POST", f"{path}/answer", answer)
        await third.refused(404, "GET", f"{CALLS}/c1")
        await owner.ok("POST", f"{path}/answer", answer)
        done = await guest.ok("GET", f"{CALLS}/c1?wait=60")
        assert await guest.ok("POST", CALLS, PAY) == done
        assert "different call" in await guest.refused(409, "POST", CALLS, PAY | {"arguments": {"order": "B-2"}})
        assert [(each["org"], each["by"]) for each in await guest.ok("GET", "/v1/grants")] == [("bank", None)]

        await owner.ok("DELETE", "/v1/grants/guest?tool=refund")
        await guest.refused(403, "POST", CALLS, PAY | {"id": "c2"})
        assert await guest.ok("GET", f"{CALLS}/c1") == done
        mission = await owner.ok("GET", path)

    assert (done["status"], done["answer"], bank.orders, model.requests) == ("completed", "receipt-1", ["A-1"], [])
    assert (mission["user"], [each["status"] for each in mission["effects"]]) == ("org:guest", ["happened"])


async def test_a_granted_agent_works_as_its_org_and_keeps_that_orgs_faults_to_itself(model, client):
    app, owner, guest = shop(Bank()), client.for_org("bank").grants, client.for_org("guest").grants
    model.on("task", lambda request: Failure(400, "secret-host") if "Break" in request.text else refund("A-1"), echo)
    await owner.give("guest", app=app, agent="billing")
    async with serving(app):
        for id in ("Pay", "Break"):
            await guest.invoke("bank", app="shop", agent="billing", request=f"{id} it", id=id)
        paid, broken = await guest.result("bank", "Pay"), await guest.result("bank", "Break")
    assert (paid.answer, broken.status) == ("receipt-1", "failed") and "secret-host" not in broken.error
    assert {each.operation for each in model.requests} == {"task"} and "BILLING" in model.requests[0].text
    assert await client.for_org("guest").list() == []


@pytest.mark.guarantee(19)
async def test_a_call_that_fails_or_is_in_doubt_is_not_made_again(model, client):
    bank, owner = Bank(), client.for_org("bank")
    app, guest = shop(bank, ToolError("no such order"), TimeoutError()), client.for_org("guest").grants
    await owner.grants.give("guest", app=app, tool="refund")
    async with serving(app):
        calls = {"refused": {"order": "A-1"}, "invalid": {"order": 7}}
        for id, arguments in calls.items():
            await guest.invoke("bank", app=app, tool="refund", arguments=arguments, id=id)
        refused, invalid = [await guest.result("bank", id) for id in calls]
        await guest.invoke("bank", app=app, tool="refund", arguments={"order": "B-2"}, id="lost")
        handle = owner.handle((await owner.list())[0].id)
        assert (await asked(handle)).kind == "unknown_effect"
        assert (await guest.cancel("bank", "lost")).status == (await ended(handle, "cancelled")).status
    assert (refused.error, bank.orders) == ("no such order", ["A-1", "B-2"]) and "not valid" in invalid.error


async def test_only_a_published_tool_can_be_granted_or_called(model, client):
    bank = Bank()
    app, owner, guest = App("shop", tools=[bank.tool()]), client.for_org("bank"), client.for_org("guest").grants
    with pytest.raises(InvalidInput, match="does not publish the tool 'refund'"):
        await owner.grants.give("guest", app=app, tool="refund")
    await owner.grants.give("guest", app="shop", tool="refund")
    async with serving(app):
        await guest.invoke("bank", app="shop", **PAY)
        assert ((await guest.result("bank", "c1")).status, bank.runs) == ("failed", [])
    with pytest.raises(InvalidInput, match="publishes the unknown tool 'refnd': choose from refund"):
        async with serving(App(tools=[bank.tool()], publish=["refnd"])):
            pass
