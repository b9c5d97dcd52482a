"""What `perdure doctor` finds out about a model. The server is scripted."""

import pytest
from mock_endpoint import Server, chunk, refusal

from perdure.cli.operate.model_check import check_model


def calling(arguments):
    return [chunk("tool_calls", tool_calls=[{"id": "1", "function": {"name": "count_stock", "arguments": arguments}}])]


def refusing_tools(body):
    return refusal(400, "tools param requires --jinja flag") if "tools" in body else "OK"


@pytest.mark.parametrize(
    ("reply", "profile", "state", "told"),
    [
        (calling('{"product": "kettle"}'), {}, "ok", "made a tool call"),
        (calling('{"product": '), {}, "warning", "when it was asked to call a tool"),
        ("About seven.", {}, "warning", 'wrote "About seven."'),
        ([chunk("length", reasoning_content="Hm")], {}, "warning", "raise LLM_MAX_OUTPUT_TOKENS"),
        ('<tool_call>{"name": "count_stock", "arguments": {}}</tool_call>', {}, "failed", "LLM_TOOL_CALL_PARSER"),
        (refusing_tools, {}, "failed", "not when it is offered a tool"),
        (refusing_tools, {"operations": ["route"]}, "warning", "--jinja"),
        (
            lambda body: refusal(500, "tools param requires --jinja flag") if "tools" in body else "OK",
            {},
            "failed",
            "--jinja",
        ),
        (refusal(400, "no"), {}, "failed", "check LLM_MODEL"),
    ],
)
async def test_only_a_real_tool_call_is_ok(reply, profile, state, told):
    async with Server() as server:
        server.reply = reply
        found = await check_model(server.model(**profile))
    assert found[0] == state and told in found[1]


async def test_it_leaves_room_to_reason_and_says_where_each_figure_is_from():
    async with Server() as server:
        server.reply = calling('{"product": "kettle"}')
        server.pages = {"/v1/models": {"data": [{"id": "scripted", "max_model_len": 40_000}]}}
        _, told = await check_model(server.model(input_price=2))
    assert server.requests[0]["max_tokens"] == 10_000
    assert told.split(". ")[1:] == [
        "It is called through chat completions, the default for this endpoint",
        "Its window is 40,000 tokens, as the server reports",
        "A reply may have 10,000",
        "A million tokens cost 2 in, from LLM_INPUT_PRICE",
        "For costs and max_cost, set LLM_OUTPUT_PRICE",
    ]
