"""The cases that a real server can do too. They run on each wire's mock, and in `make test-setup` on llama.cpp.

To run them on an endpoint of your own, set WIRES_API_BASE and WIRES_MODEL, and if need be WIRES_API_KEY and
WIRES_APIS (such as `chat,responses`). Then run `pytest tests/llm/wires/test_any_server.py -k yours`.
"""

import asyncio
import json
import os
from dataclasses import dataclass, field

import pytest
from mock_provider import Fails, Says
from tiny_model import ALWAYS_CALL, one_core, servers, tiny_model
from wire_talk import KETTLE, MOCKS, Talk, calls_of

from perdure.adapters.stack import Stack

YOURS = {name: value for name in ("api_base", "model", "api_key") if (value := os.environ.get(f"WIRES_{name.upper()}"))}
SERVERS = [
    *(pytest.param(("mock", api), id=f"mock-{api}") for api in MOCKS),
    *(pytest.param(("tiny", api), id=f"llama.cpp-{api}", marks=pytest.mark.setup) for api in MOCKS),
    *(
        pytest.param(("yours", api), id=f"yours-{api}")
        for api in os.environ.get("WIRES_APIS", ",".join(MOCKS)).split(",")
        if YOURS
    ),
]


@dataclass
class Server:
    talk: Talk
    says: object = lambda *_: None
    """Scripts a mock. A real model says what it will."""
    nudge: dict = field(default_factory=dict)
    """The options under which the tiny model calls a tool. It understands no question."""


@pytest.fixture(scope="module")
def llama_cpp(perdure_home):
    with one_core():
        server = asyncio.run(Stack(perdure_home).serve_model(f"local:{tiny_model()}", 4096))
    yield {"model": server.name, "api_base": server.api_base, "api_key": server.api_key}
    for process in servers(perdure_home):
        process.kill()


@pytest.fixture
def tiny(request):
    return request.getfixturevalue("llama_cpp") if request.node.get_closest_marker("setup") else None


@pytest.fixture(params=SERVERS)
async def server(request, tiny):
    kind, api = request.param
    if kind == "mock":
        with MOCKS[api]() as mock:
            async with Talk(mock.profile) as talk:
                yield Server(talk, mock.says)
            assert mock.refused == []
    elif kind == "tiny":
        async with Talk(tiny | {"api": api, "max_output_tokens": 80, "options": {"temperature": 0}}) as talk:
            yield Server(talk, nudge=ALWAYS_CALL)
    else:
        async with Talk(YOURS | {"api": api, "max_output_tokens": 2000}) as talk:
            yield Server(talk)


async def test_text_streams_in_pieces_that_add_up_and_is_counted(server):
    server.says(Says("The capital of France is Paris."))
    server.talk.begin("What is the capital of France? Answer in one sentence.", "You are helpful.", tools=None)

    reply = await server.talk.ask()

    assert "Paris" in reply.text and (reply.calls, reply.distrust, reply.estimated) == ((), None, False)
    assert len(server.talk.pieces["text"]) > 1 and "".join(server.talk.pieces["text"]) == reply.text


@pytest.mark.parametrize("streams", [True, False], ids=["streamed", "whole"])
async def test_a_tool_is_called_and_its_result_is_read(server, streams):
    server.says(Says(calls=[KETTLE], thinks=["I must look."]), Says("There are 7351."))
    talk, options = server.talk, server.talk.profile.get("options", {}) | {"stream": streams}
    api = talk.model.api
    # llama.cpp passes no logit bias on from Anthropic's wire, so there the tiny model only reads a call and its result.
    talk.use(options=options | server.nudge, api="chat" if server.nudge and api == "anthropic" else api)

    first = await talk.turn("7351")
    talk.use(options=options, api=api)
    second = await talk.ask()

    assert (first.distrust, first.truncated, second.distrust, second.calls) == (None, False, None, ())
    name, arguments = calls_of(first)[0]
    assert name == "stock" and arguments["item"] in ("kettle", "mug")
    assert second.input_tokens > first.input_tokens + 10 and not second.estimated
    if not server.nudge:
        assert arguments["item"] == "kettle" and "7351" in second.text.replace(",", "")


async def test_a_reply_fits_its_schema(server):
    if server.nudge and server.talk.model.api != "chat":
        pytest.skip("this llama.cpp enforces no schema on this wire, and the tiny model cannot follow one in words")
    server.says(Says('{"city": "Paris"}'))
    server.talk.begin("What is the capital of France?", "You are helpful.", tools=None)
    city = {"type": "string", "enum": ["Paris", "Rome"]}

    reply = await server.talk.ask({"type": "object", "properties": {"city": city}, "required": ["city"]})

    assert json.loads(reply.text)["city"] in city["enum"]


async def test_a_reply_that_reaches_the_cap_is_cut_off(server):
    server.says(Says("Once upon a", ends="length"))
    server.talk.use(max_output_tokens=16)
    server.talk.begin("Tell a story of 500 words.", "You are a writer.", tools=None)

    assert (await server.talk.ask()).truncated


async def test_the_next_turn_reads_the_last_from_the_cache(server):
    server.says(Says(calls=[KETTLE]), Says("Seven"))
    talk = server.talk
    # Hosted models cache no short prompt, and a small local one is slow to read a long one.
    is_local = "127.0.0.1" in talk.profile["api_base"] and talk.profile["model"] != "scripted"
    talk.begin(system="You keep a shop's stock. " + "Be polite to each customer. " * (5 if is_local else 800))

    first = await talk.turn()
    if not first.calls:
        talk.tell("And mugs?")
    second = await talk.ask()

    assert first.input_tokens * 0.8 < second.cached_tokens < second.input_tokens


async def test_a_prompt_beyond_the_window_is_an_overflow(server, request):
    if "yours" in request.node.name:
        pytest.skip("a model with a large window would read it, and charge for that")
    server.says(Fails("overflow"))
    server.talk.begin("The fox ran over the hill. " * 3000)

    assert (await server.talk.failure()).fault == "overflow"
