import pytest
from harness import events
from scenes import Bank, ended, refund, running

from perdure import App, Limits, ToolError, tool
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(11)

STRICT = Limits(max_repeats=4, max_attempts=1, max_plan_versions=1)


@tool(effect="read", quick=True)
def look(page: int) -> str:
    if page < 0:
        raise ToolError(f"there is no page {page}")
    return f"page {page}"


APP = App(tools=[look, Bank().tool(effect="read")])

LOOPS = {
    "repeats": (lambda turn: 1, 4, "the same calls gave the same results 4 times"),
    "oscillates": (lambda turn: turn % 2, 8, "the same round of 2 turns"),
    "keeps-failing": (lambda turn: -turn, 4, "4 turns in a row have failed"),
}


@pytest.mark.parametrize("loop", LOOPS)
async def test_an_agent_in_a_loop_is_warned_and_then_stopped(model, client, loop):
    page, turns, reason = LOOPS[loop]
    model.on("task", lambda request: Call("look", page=page(request.turn)))
    async with running(client, APP, limits=STRICT) as handle:
        assert reason in (await ended(handle, "failed")).error
    warned = ["you will be stopped" in request.text for request in model.received("task")]
    assert warned == [False] * (turns // 2) + [True] * (turns // 2)
    assert await events(handle, "agent.warned")


async def test_an_agent_that_heeds_the_warning_goes_on(model, client):
    model.on("task", *(Call("look", page=page) for page in (1, 1, 2, 3, 4)), "the answer")
    async with running(client, APP, cached=False, limits=STRICT) as handle:
        await ended(handle)
    assert len(await events(handle, "agent.warned")) == 1


async def test_polling_that_gets_new_results_is_no_loop(model, client):
    model.on("task", *[refund("A")] * 5, "the answer")
    async with running(client, APP, limits=STRICT) as handle:
        await ended(handle)
    assert await events(handle, "agent.warned") == []


async def test_at_its_turn_limit_an_agent_gets_one_last_turn_without_tools(model, client):
    model.on("task", lambda request: Call("look", page=request.turn) if request.tools else "what I have so far")
    async with running(client, APP, limits=Limits(max_turns=2)) as handle:
        assert (await ended(handle)).answer == "what I have so far"
    assert [bool(request.tools) for request in model.received("task")] == [True, True, False]
    assert "used all your turns" in model.received("task")[-1].text


async def test_a_call_in_the_last_turn_is_not_run_and_fails_the_attempt(model, client):
    bank = Bank()
    model.on("task", refund("A"), refund("B"))
    limits = Limits(max_turns=1, max_attempts=1, max_plan_versions=1)
    async with running(client, App(tools=[bank.tool()]), limits=limits) as handle:
        assert "max_turns is 1" in (await ended(handle, "failed")).error
    assert bank.orders == ["A"]
