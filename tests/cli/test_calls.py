"""`perdure calls`, and the SDK's methods behind it. The model is scripted."""

import pytest
from command import perdure, together
from harness import plan, worker

from perdure import App, InvalidInput, ModelProfile, NotFound, tool
from perdure.testing import Call

pytestmark = pytest.mark.processes

HOSTILE = "[red]x[/nothing] \x1b]0;title\x07 \x9b2J\nReply"


@tool(effect="read")
def dump() -> str:
    """Give far more than a request can hold."""
    return HOSTILE + " filler" * 40_000


async def priced(body, headers):
    usage = {"prompt_tokens": 2000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 1500}}
    return {"choices": [{"message": {"content": "Done."}, "finish_reason": "stop"}], "usage": usage}


async def test_they_give_exactly_what_was_sent_and_what_was_left_out(model, client):
    model.on("task", Call("dump"), f"Found {HOSTILE}", task="a").on("task", "Nothing.", task="b")
    writer = ModelProfile(provider=priced, operations=["aggregate"], input_price=10)
    app = App(tools=[dump], models={"writer": writer})
    async with worker(app):
        handle = await client.start(HOSTILE, id="m", app=app, plan=plan("a", "b"))
        await handle.result()

    calls = await handle.model_calls()
    ours = [await handle.model_call(call.number) for call in calls if call.task == "a"]
    assert [call.request for call in ours] == [request.body for request in model.received("task", "a")]
    assert [call.usage.cached_tokens for call in calls] == [None, None, None, 1500]
    last = ours[-1]
    with pytest.raises(InvalidInput):
        await handle.model_call("1")
    with pytest.raises(NotFound):
        await client.for_org("acme").handle("m").model_call(1)

    listed, shown, whole, unknown = await together(
        perdure("calls", "m"),
        perdure("calls", "m", last.number),
        perdure("calls", "m", last.number, "--json"),
        perdure("calls", "m", 10**30, exits=2),
    )

    rows = [line.split() for line in listed.out.splitlines()]
    assert rows[0][-4:] == ["IN", "CACHED", "OUT", "COST"] and rows[1][-3] == "-"
    assert rows[-1] == ["4", "aggregate", "-", "writer", "writer", "1", "2,000", "1,500", "10", "0.0200"]
    [omission] = last.left_out
    assert f"{omission.part}: {omission.reason}" in shown.out and "calls dump" in shown.out
    assert "Found [red]x[/nothing]" in shown.out and not {"\x1b", "\x07", "\x9b"} & set(shown.out)
    assert shown.out.splitlines().count("Reply") == 1
    assert whole.json == last.model_dump(mode="json") and "perdure calls m" in unknown.err
