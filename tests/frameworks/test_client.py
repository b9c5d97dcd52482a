"""The client of `ctx.openai()` by itself: what it reads from a request, what it refuses, and what it replies."""

import asyncio
import socket
import uuid
from dataclasses import replace

import openai
import pytest
from mock_provider import Says
from openai.types.chat import ChatCompletion
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter
from wire_talk import MOCKS, TOOLS, Talk

from perdure.activities.executors.loop import ExecutorLoop
from perdure.adapters.frameworks import chat, responses
from perdure.adapters.frameworks.client import client_of
from perdure.adapters.frameworks.request import ClientReply
from perdure.adapters.llm import Exchange, Prompt
from perdure.domain.llm.messages import ToolCall

CALLS = [ToolCall(id=f"call_{item}", name="stock", arguments=f'{{"item":"{item}"}}') for item in ("kettle", "mug")]
USAGE = {"input_tokens": 30, "output_tokens": 4, "cached_tokens": 10, "cache_write_tokens": 0}
REPLY = ClientReply(id="1", model="m", created=5, text="Löoking\n\n…", calls=CALLS, truncated=False, **USAGE)
HELLO = [{"role": "user", "content": "Hello"}]


def replying(reply):
    async def complete(_):
        return reply

    return client_of(complete)


async def test_a_chat_completion_is_the_same_streamed_or_not():
    completions = replying(REPLY).chat.completions
    whole = ChatCompletion.model_validate((await completions.create(model="m", messages=HELLO)).to_dict())
    async with completions.stream(model="m", messages=HELLO, stream_options={"include_usage": True}) as stream:
        streamed = await stream.get_final_completion()

    for completion in (whole, streamed):
        [choice] = completion.choices
        calls = [(call.id, call.function.arguments) for call in choice.message.tool_calls]
        assert (choice.message.content, choice.finish_reason) == (REPLY.text, "tool_calls")
        assert (calls, completion.usage.total_tokens) == ([(call.id, call.arguments) for call in CALLS], 34)


async def test_a_response_is_the_same_streamed_or_not():
    client, event_type = replying(REPLY), TypeAdapter(ResponseStreamEvent)
    whole = Response.model_validate((await client.responses.create(model="m", input="Hello")).to_dict())
    async for event in await client.responses.create(model="m", input="Hello", stream=True):
        event_type.validate_python(event.to_dict())
    async with client.responses.stream(model="m", input="Hello") as stream:
        streamed = await stream.get_final_response()

    for response in (whole, streamed):
        calls = [(call.call_id, call.arguments) for call in response.output[1:]]
        assert (response.output_text, response.status, response.usage.total_tokens) == (REPLY.text, "completed", 34)
        assert calls == [(call.id, call.arguments) for call in CALLS]


async def test_a_reply_that_was_cut_off_says_so():
    client = replying(replace(REPLY, calls=[], truncated=True))
    assert (await client.chat.completions.create(model="m", messages=HELLO)).choices[0].finish_reason == "length"
    *_, last = [event async for event in await client.responses.create(model="m", input="Hello", stream=True)]
    assert (last.type, last.response.incomplete_details.reason) == ("response.incomplete", "max_output_tokens")


def _chat(**fields):
    return lambda client: client.chat.completions.create(**{"model": "m", "messages": HELLO, **fields})


def _response(**fields):
    return lambda client: client.responses.create(**{"model": "m", "input": "Hello", **fields})


def _part(**part):
    return [{"role": "user", "content": [part]}]


REFUSED = {
    "POST /v1/embeddings": lambda client: client.embeddings.create(model="m", input="Hello"),
    "GET /v1/responses/resp_1": lambda client: client.responses.retrieve("resp_1"),
    "POST /v1/files": lambda client: client.files.create(file=b"x", purpose="batch"),
    "`n`": _chat(n=2),
    "`logprobs`": _chat(logprobs=True),
    "`web_search_options`": _chat(web_search_options={}),
    "`background`": _response(background=True),
    "send the whole conversation": _response(previous_response_id="resp_1"),
    "tools of the type 'web_search'": _response(tools=[{"type": "web_search"}]),
    "no valid name for a tool": _response(tools=[{"type": "function", "name": "a b"}]),
    "tool_choice names 'pay'": _response(tool_choice={"type": "function", "name": "pay"}),
    "items of the type 'item_reference'": _response(input=[{"type": "item_reference", "id": "msg_1"}]),
    "given by its address": _chat(messages=_part(type="image_url", image_url={"url": "http://127.0.0.1:9/a.png"})),
    "or its id": _response(input=_part(type="input_file", file_id="file_1")),
    "content of the type 'input_audio'": _chat(messages=_part(type="input_audio")),
    "the role 'function'": _chat(messages=[{"role": "function", "content": "7"}]),
    "send that call before it": _chat(messages=[{"role": "tool", "tool_call_id": "x", "content": "7"}]),
    "has no messages": _chat(messages=[]),
    "not a valid JSON Schema": _response(text={"format": {"type": "json_schema", "schema": {"type": 7}}}),
}


@pytest.fixture
async def lookups(monkeypatch):
    """The hosts that anything tries to reach. None is reached."""
    hosts = []

    def refuse(host, *_, **__):
        hosts.append(host)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: refuse(address))
    return hosts


@pytest.mark.parametrize("words", REFUSED)
async def test_what_it_cannot_do_is_refused_by_name(words, lookups):
    with pytest.raises(openai.BadRequestError, match=words):
        await REFUSED[words](replying(REPLY))
    assert lookups == []


async def test_neither_a_websocket_nor_another_client_with_its_address_reaches_the_network(lookups):
    client = replying(REPLY)
    with pytest.raises(Exception, match="does-not-support-websockets"):
        await client.responses.connect().enter()
    with pytest.raises(openai.APIConnectionError):
        _chat()(openai.OpenAI(base_url=client.base_url, api_key=client.api_key, max_retries=0))
    assert lookups == []


def conversation(results, tools=("look", "pay"), **fields):
    """A chat request after a turn that looked up A twice and B once. `results` pairs a call's place with its result."""
    ids = [uuid.uuid4().hex for _ in "AAB"]
    functions = [{"name": "look", "arguments": f'{{"order": "{order}"}}'} for order in "AAB"]
    calls = [{"id": id, "function": function} for id, function in zip(ids, functions, strict=True)]
    answers = [{"role": "tool", "tool_call_id": ids[at], "content": text} for at, text in results]
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    messages = [*HELLO, {"role": "assistant", "tool_calls": calls}, *answers]
    return chat.read({"messages": messages, "tools": offered, **fields}).identity()


@pytest.mark.guarantee(67)
def test_a_request_is_known_again_whatever_its_ids_and_the_order_of_its_parallel_calls():
    results = [(0, "a1"), (1, "a2"), (2, "b")]
    first = conversation(results)

    assert conversation([(2, "b"), (1, "a1"), (0, "a2")], tools=("pay", "look")) == first
    assert conversation(results, stream=True, metadata={"run": "9"}, prompt_cache_key="run-9") == first
    assert conversation([(0, "b"), (1, "a2"), (2, "a1")]) != first
    assert first not in {conversation(results, tools=["look"]), conversation(results, temperature=0)}


def test_a_forced_tool_is_the_only_one_on_offer():
    tools = [{"type": "function", "name": name} for name in ("look", "pay")]
    request = responses.read({"input": "Hello", "tools": tools, "tool_choice": tools[1], "parallel_tool_calls": False})
    assert [tool["name"] for tool in request.tools] == ["pay"]
    assert request.options == {"tool_choice": "required", "parallel_tool_calls": False}


@pytest.mark.parametrize(("wire", "seed"), [("chat", 7), ("responses", None), ("anthropic", None)])
async def test_an_option_that_a_server_refuses_is_left_out_and_the_others_stay(wire, seed):
    with MOCKS[wire]() as provider:
        provider.reply = Says("Fine")
        async with Talk(provider.profile) as talk:
            options = {"seed": 7, "temperature": 0, "stop": ["END"], "tool_choice": "required"}
            reply = await talk.model.complete(Prompt(talk.messages, TOOLS, None, None, options, 300), Exchange({}))

    [heard] = provider.heard
    assert (reply.text, heard.cap, heard.body.get("seed"), heard.body["temperature"]) == ("Fine", 300, seed, 0)
    assert heard.body["tool_choice"] in ("required", {"type": "any"})


async def test_a_call_that_is_cancelled_has_been_given_up_before_its_caller_goes_on():
    begun, steps = asyncio.Event(), []

    async def call():
        begun.set()
        try:
            await asyncio.Future()
        finally:
            await asyncio.sleep(0.01)
            steps.append("given up")

    caller = asyncio.create_task(ExecutorLoop().run(call))
    await begun.wait()
    while not caller.done():
        caller.cancel()
        await asyncio.sleep(0)
    assert (caller.cancelled(), steps) == (True, ["given up"])
