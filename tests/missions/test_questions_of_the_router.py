"""When the built-in router asks a person. The model is scripted: `make eval` measures a real one."""

import pytest
from harness import worker

import perdure
from perdure import Agent, App, Oversight, tool


@tool(effect="read")
def price(item: str) -> int:
    """An item's price."""
    return 30


@tool(effect="once")
def set_price(item: str, euros: int, note: str = "") -> str:
    """Change an item's price."""
    return "Changed"


TOOLS = [price, set_price]
CHANGE = {"tool": "set_price", "route": "direct"}
NO_AMOUNT = {"words_for_item": "kettle", "words_for_euros": None}


def fields(request):
    return request.body["response_format"]["json_schema"]["schema"]["properties"]


@pytest.mark.parametrize("amount", [None, "45.99"], ids=["left out", "made up"])
async def test_a_change_with_a_value_that_the_user_did_not_give_waits_for_it(model, client, amount):
    quotes = NO_AMOUNT | {"words_for_euros": amount}
    model.on("route", CHANGE, quotes, {"question": "To what?"}, {"route": "direct"}).on("task", "Done")
    async with worker(app := App(tools=TOOLS)):
        handle = await client.start("Change the kettle's price", app=app)
        [question] = (await handle.wait()).interactions
        assert (question.prompt, model.received("task")) == ("To what?", [])
        await handle.answer(question.id, "25 euros")
        assert (await handle.result()).answer == "Done"
    first, quoting, asking, again = model.received("route")
    assert (list(fields(first)), list(fields(again))) == (["tool", "route", "request"], ["route", "request"])
    assert "set_price(item, euros): Change an item's price." in first.text
    assert list(fields(quoting)) == list(NO_AMOUNT)
    assert asking.text.endswith("## Left out\n- euros")
    assert "25 euros" in model.received("task")[0].text


@pytest.mark.parametrize(
    "replies",
    [
        [{"tool": "price", "route": "direct"}],
        [{"tool": "none", "route": "direct"}],
        [CHANGE, {"words_for_item": "kettle", "words_for_euros": "by a tenth"}],
        [CHANGE, "I cannot say."],
        [CHANGE, NO_AMOUNT, {"question": None}],
        [CHANGE | {"agent": "pricing"}],
    ],
    ids=["a look-up", "no tool", "all said", "an unreadable check", "no need to ask", "a named agent"],
)
async def test_any_other_request_goes_to_its_agent_with_no_further_call(model, replies):
    model.on("route", *replies).on("task", "Done")
    mission = await perdure.run("Raise the kettle by a tenth", app=App(tools=TOOLS, agents=[Agent("pricing")]))
    assert (mission.route, mission.answer, len(model.received("route"))) == ("direct", "Done", len(replies))


@pytest.mark.parametrize("reason", ["only look-ups", "no questions", "attached files"])
async def test_where_the_router_cannot_ask_its_reply_names_no_tool(model, tmp_path, reason):
    model.on("route", CHANGE).on("task", "Done")
    (file := tmp_path / "prices.txt").write_text("kettle: 25")
    oversight = Oversight(questions=reason != "no questions")
    app = App(tools=[price] if reason == "only look-ups" else TOOLS, oversight=oversight)
    mission = await perdure.run("Change the price", app=app, files=[file] if reason == "attached files" else [])
    [request] = model.received("route")
    assert mission.answer == "Done"
    assert fields(request)["route"] == {"type": "string", "enum": ["direct", "mission"]}
    assert list(fields(request)) == (["route"] if reason == "only look-ups" else ["route", "request"])
