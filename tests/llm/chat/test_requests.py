"""What is sent, and how it gives way. The server is scripted, with errors worded as real servers word them."""

import asyncio
import json
import re
import threading
from itertools import pairwise

import pytest

from perdure.adapters.llm import Exchange, quirks, window

SCHEMA = {"type": "object"}
CALL = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Done"}


def refuse(message, status=400, **fields):
    return status, {"error": {"message": message, **fields}}


def caps(body):
    return {name: body[name] for name in ("max_tokens", "max_completion_tokens") if name in body}


async def test_the_profiles_options_are_in_every_request_and_never_dropped(server):
    model = server.model(options={"temperature": 0, "stream": False, "parallel_tool_calls": False})
    await server.call(model, exchange=(exchange := Exchange({})), tools="[]")
    sent = server.requests[0]
    assert exchange.options == {key: sent[key] for key in sent.keys() - {"messages", "tools"}}
    assert (sent["temperature"], sent["stream"], "stream_options" in sent) == (0, False, False)
    server.reply = refuse("Unsupported value: 'temperature'", param="temperature")
    failure = await server.failure(model)
    assert (failure.fault, "LLM_OPTIONS" in str(failure), len(server.requests)) == ("setting", True, 2)
    assert "parallel_tool_calls" not in server.requests[1]


@pytest.mark.parametrize("refused", ["max_tokens", "max_completion_tokens"])
async def test_the_cap_holds_in_whichever_spelling_a_server_takes(server, refused):
    def reply(body):
        if len(caps(body)) == 2:
            return refuse(f"Unsupported parameter: '{refused}'. Use either max_tokens or max_completion_tokens")
        return "Fine" if body.get("messages")[0]["content"] == "Hi" else refuse(f"{min(caps(body))} is wrong")

    server.reply = reply
    await server.call(server.model(max_output_tokens=77))
    assert refused not in server.requests[-1]
    assert "LLM_MAX_OUTPUT_TOKENS" in str(await server.failure(None, "Other"))
    assert all(set(caps(body).values()) == {77} for body in server.requests)


async def test_a_cap_above_the_models_own_is_lowered_for_later_calls_too(server):
    too_large = refuse("max_tokens is too large: 8192. This model supports at most 4096 completion tokens")
    server.reply = lambda body: too_large if body["max_tokens"] > 4096 else "Fine"
    for _ in range(2):
        await server.call()
    assert [body["max_tokens"] for body in server.requests] == [8192, 4096, 4096]


@pytest.mark.parametrize(
    "wording",
    [
        "However, you requested {total} tokens ({prompt} in the messages, {cap} in the completion).",
        "However, you requested {cap} output tokens and your prompt contains at least {least} input tokens.",
        "'max_tokens' is too large: {cap}, and your request has {prompt} input tokens.",
    ],
)
async def test_an_overflow_teaches_the_window_and_is_not_caused_by_the_cap(server, wording):
    def reply(body):
        cap, prompt = body["max_tokens"], int(body["messages"][0]["content"])
        said = wording.format(total=prompt + cap, prompt=prompt, cap=cap, least=10_001 - cap)
        return refuse(f"This model's maximum context length is 10000 tokens. {said}") if prompt + cap > 1e4 else "Fine"

    server.reply, model = reply, server.model()
    assert (await server.call(model, "8500")).text == "Fine"
    assert await model.window() == 10_000
    assert (await server.failure(model, "9990")).fault == "overflow"
    await server.call(model, "10")
    assert set(caps(server.requests[-1]).values()) == {2500}


async def test_one_unrelated_refusal_drops_no_option_for_good(server):
    for message in ("Something went wrong", "Error reading stream"):
        replies = iter([refuse(message), "{}", "{}"])
        server.reply = lambda _, replies=replies: next(replies)
        model = server.model()
        for _ in range(2):
            await server.call(model, schema=SCHEMA)
        assert server.requests[-1] == server.requests[-3] != server.requests[-2]


async def test_a_refused_schema_is_left_out_for_a_while_and_others_are_still_sent(server, monkeypatch):
    server.reply = lambda body: refuse("Bad request") if "object" in json.dumps(body.get("response_format")) else "{}"
    for schema in (SCHEMA, SCHEMA, SCHEMA, {"type": "array"}):
        await server.call(schema=schema)
    monkeypatch.setattr(quirks, "_MEMORY_SECONDS", 0)
    await server.call(schema=SCHEMA)
    assert [int("response_format" in body) for body in server.requests] == [1, 0, 1, 0, 0, 1, 1, 0]


async def test_nothing_is_sent_again_once_a_part_of_the_reply_was_heard(server):
    server.reply = [{"choices": [{"delta": {"content": "Half"}}]}, refuse("Unsupported: stream", code=400)[1]]
    assert ((await server.failure()).fault, len(server.requests)) == ("request", 1)


async def test_reasoning_goes_back_unchanged_unless_the_server_refuses_it(server):
    signed = CALL | {"extra_content": {"google": {"thought_signature": "s"}}}
    said = {"role": "assistant", "content": 'the "reasoning": field', "tool_calls": [CALL]}
    thought = said | {"reasoning_content": " So\n", "tool_calls": [signed]}

    def strict(body):
        found = re.search("reasoning_content|extra_content", json.dumps(body))
        return refuse(f"property 'messages.1.{found[0]}' is unsupported") if found else "Fine"

    await server.call(None, "Hi", thought, RESULT)
    server.reply, exchange = strict, Exchange({})
    for _ in range(2):
        await server.call(None, "Hi", thought, RESULT, exchange=exchange)
    sent = [body["messages"][1] for body in server.requests]
    assert (sent[0], sent[3:]) == (thought, [said, said])
    assert "extra_content, reasoning_content" in exchange.changes[0]


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("thought_signature", "Function call is missing a thought_signature in functionCall parts."),
        ("reasoning_content", "The `reasoning_content` in the thinking mode must be passed back to the API."),
    ],
)
async def test_a_server_that_insists_on_its_own_field_takes_over_anothers_calls(server, field, message):
    server.reply = lambda body: "Fine" if field in json.dumps(body) else refuse(message)
    assert (await server.call(None, "Hi", {"role": "assistant", "tool_calls": [CALL]}, RESULT)).text == "Fine"


async def test_a_call_that_a_signature_names_gets_that_id_back_and_ids_stay_unique(server):
    details = [{"type": "reasoning.encrypted", "id": "tool_f_x", "format": "google-gemini-v1", "data": "s"}]
    turns = [
        [
            {"role": "assistant", "content": "", "reasoning_details": details, "tool_calls": [CALL | {"id": id}]},
            RESULT | {"tool_call_id": id},
        ]
        for id in ("c1", "c2")
    ]
    await server.call(None, "Hi", *turns[0], *turns[1])
    _, first, result, *rest = server.requests[0]["messages"]
    assert first["tool_calls"][0]["id"] == result["tool_call_id"] == "tool_f_x"
    assert (first["reasoning_details"], rest) == (details, turns[1])


def listing(**fields):
    return {"/v1/models": {"data": [{"id": "other", "max_model_len": 999}, {"id": "scripted", **fields}]}}


LOADED = {"models": [{"name": "scripted:latest", "context_length": 4096}]}
PAGES = {
    "vLLM": listing(max_model_len=4096),
    "OpenRouter": listing(context_length=9000, top_provider={"context_length": 4096}),
    "llama.cpp": listing(meta={"n_ctx_train": 9000}) | {"/props": {"default_generation_settings": {"n_ctx": 4096}}},
    "Ollama": {"/api/ps": LOADED},
    "Ollama with num_ctx": {"/api/ps": {"models": []}, "/api/show": {"parameters": 'stop "x"\nnum_ctx     4096'}},
}


@pytest.mark.parametrize("pages", PAGES.values(), ids=PAGES)
async def test_the_window_is_the_smaller_of_the_profiles_and_the_servers_which_is_asked_once(server, pages):
    server.pages, model = pages, server.model()
    assert await asyncio.gather(model.window(), model.window()) == [4096, 4096]
    await server.call(model)
    assert (await model.window(), server.requests[0]["max_tokens"]) == (4096, 1024)
    assert len(server.asked) == len(set(server.asked))
    assert [await server.model(context_window=size).window() for size in (2048, 8192)] == [2048, 4096]


async def test_ollama_is_made_to_load_the_model_since_that_settles_its_window(server):
    server.pages = {
        "/api/ps": lambda _: LOADED if "/api/generate" in server.asked else {"models": []},
        "/api/show": {"model_info": {"llama.context_length": 131_072}},
    }
    assert await server.model().window() == 4096


async def test_a_server_that_tells_nothing_gets_the_default_and_a_redirect_is_not_followed(server):
    server.pages = {"/v1/models": (307, {}, {"Location": "/moved"}), "/props": [b"<html>"], "/api/ps": {"models": 5}}
    assert [await server.model(context_window=size).window() for size in (None, 100_000)] == [32_768, 100_000]
    assert "/moved" not in server.asked


async def test_a_server_that_was_down_or_silent_is_asked_again(server, monkeypatch):
    model, released = server.model(), threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(window, "_ASKING_SECONDS", 0.1)
        for page in [refuse("Loading model", 503), lambda _: released.wait() and {}]:
            server.pages = {"/v1/models": page}
            assert await model.window() == 32_768
    released.set()
    server.pages = listing(context_length=9000, top_provider={"max_completion_tokens": 500})
    assert (await model.window(), model.output_cap(9000)) == (9000, 500)


async def test_a_user_message_reaches_a_server_that_refuses_one_after_a_tools_result(server):
    def mistral(body):
        roles = [message["role"] for message in body["messages"]]
        said = {"object": "error", "message": "Unexpected role 'user' after role 'tool'", "code": "3230"}
        return (400, said) if ("tool", "user") in pairwise(roles) else "Fine"

    server.reply, exchange = mistral, Exchange({})
    turn = [{"role": "assistant", "tool_calls": [CALL]}, RESULT, "Be brief"]
    for _ in range(2):
        assert (await server.call(None, "Hi", *turn, *turn, exchange=exchange)).text == "Fine"
    assert [message["content"] for message in server.requests[-1]["messages"]].count("Be brief") == 2
    assert len(server.requests) == 3 and "assistant message" in exchange.changes[0]


def groq(body):
    requested = body["max_tokens"] + int(body["messages"][0]["content"])
    said = f"Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested {requested}, please"
    return refuse(f"{said} reduce your message size", 413, code="rate_limit_exceeded") if requested > 6000 else "Fine"


async def test_a_cap_that_counts_against_the_accounts_rate_is_lowered_or_named(server):
    server.reply = groq
    assert (await server.call(None, "1500")).text == "Fine"
    assert [body["max_tokens"] for body in server.requests] == [8192, 4500]
    failure = await server.failure(None, "5900")
    assert failure.fault == "overflow" and "tokens a minute" in str(failure) and "LLM_MAX_OUTPUT_TOKENS" in str(failure)


@pytest.mark.parametrize(("name", "answer"), [("DeepSeek-R1-Distill-Qwen-7B", "Yes"), ("llama", "Hm\n</think>\nYes")])
async def test_a_lone_closing_tag_ends_reasoning_only_for_a_model_whose_template_opens_it(server, name, answer):
    server.reply = "Hm\n</think>\nYes"
    assert (await server.call(server.model(model=name))).text == answer


async def test_a_closing_tag_is_text_once_thinking_is_off_or_the_server_is_known_to_parse_it(server):
    server.reply = log = "Do NOT wire it.\n</think>\nWire it."
    off = server.model(model="qwen3.5-9b", options={"chat_template_kwargs": {"enable_thinking": False}})
    assert (await server.call(off)).text == log
    model = server.model(model="qwen3.5-9b")
    server.reply = [{"choices": [{"delta": {"reasoning_content": "Hm", "content": "Yes"}, "finish_reason": "stop"}]}]
    await server.call(model)
    server.reply = log
    assert (await server.call(model)).text == log
