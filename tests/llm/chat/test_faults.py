"""Failures, over real HTTP. The server is scripted, with errors worded as the named servers word them."""

import asyncio
import itertools
import json
import threading
import time

import pytest

from perdure.adapters import redaction
from perdure.adapters.llm import Exchange
from perdure.domain.secrets import Secrets

TOOLS = json.dumps([{"type": "function", "function": {"name": "f", "parameters": {}}}])
HALF = {"choices": [{"delta": {"content": "Half a"}}]}
QUOTA = "You exceeded your current quota, please check your plan and billing details."


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def counted(tokens, **usage):
    return {"choices": [{"message": {"content": "Fine"}}], "usage": {"prompt_tokens": tokens, **usage}}


ERRORS = [
    (429, error(QUOTA, code="insufficient_quota"), "credit", QUOTA),
    (402, error("Insufficient credits", code=402), "credit", "add credit"),
    (400, error("Your credit balance is too low"), "credit", "add credit"),
    (429, error("Rate limit reached. Add a payment method at /account/billing"), "outage", "Rate limit"),
    (429, [error(QUOTA, code=429, status="RESOURCE_EXHAUSTED")], "outage", QUOTA),
    (429, error("Too many tokens, please wait", type="rate_limit_error"), "outage", "429"),
    (503, error("Loading model", code=503), "outage", "Loading"),
    (500, error("context deadline exceeded"), "outage", "500"),
    (401, error("Incorrect API key provided", code="invalid_api_key"), "setting", "LLM_API_KEY"),
    (404, error("model 'nope' not found", type="not_found_error"), "setting", "LLM_MODEL"),
    (400, error("nope is not a valid model ID", code=400), "setting", "LLM_MODEL"),
    (400, error('"auto" tool choice requires --enable-auto-tool-choice', code=400), "setting", "tool calling on"),
    (400, error("This request was stopped", code="cyber_policy"), "filtered", "content filter"),
    (403, error("Your input was flagged", code=403), "filtered", "flagged"),
    (400, error("In context=('size',), array schema missing items", type="invalid_request_error"), "request", "items"),
    (400, error("Your input is too much", code="context_length_exceeded"), "overflow", "LLM_CONTEXT_WINDOW"),
    (400, {"object": "error", "message": "This model's maximum context length is 4096 tokens"}, "overflow", "4096"),
    (400, error("try increasing it", type="exceed_context_size_error", code=400), "overflow", "does not fit"),
    (400, error("Provider returned error", metadata={"raw": "prompt is too long"}), "overflow", "too long"),
    (429, error("Request too large for gpt-4o on tokens per min", code="rate_limit_exceeded"), "overflow", "large"),
    (422, {"detail": [{"loc": ["body", "x"], "msg": "Bad", "input": "context window"}]}, "request", "Bad"),
]


async def test_an_error_has_the_same_class_with_its_status_in_a_200_body_and_in_a_stream(server):
    for status, body, fault, words in ERRORS:
        inside = [body, [HALF, body]] if "error" in body or "object" in body else []
        for server.reply in [(status, body), *inside]:
            failure = await server.failure()
            assert (failure.fault, words in str(failure)) == (fault, True), server.reply


async def test_an_endpoint_that_points_to_a_responses_api_which_it_lacks_is_quoted(server):
    server.reply = (400, error("Function tools are not supported here. Please use /v1/responses instead."))
    failure = await server.failure()
    assert failure.fault == "setting" and "Function tools" in str(failure) and "/openai/v1" in str(failure)


async def test_a_stream_that_does_not_end_well_is_an_outage(server):
    for server.reply in [
        [],
        [HALF],
        [HALF, b"data: [DONE]\n\n"],
        [HALF, b'data: {"choices": [{"del'],
        [HALF, {"choices": [{"delta": {}, "finish_reason": "error"}]}],
        [HALF, {"choices": [{"finish_reason": "stop", "error": {"code": 502, "message": "Gone"}}]}],
        [HALF, b'error: {"code": 500, "message": "Gone"}\n\n'],
        (200, [HALF], {"Content-Length": "9999"}),
        {"choices": []},
    ]:
        assert (await server.failure()).fault == "outage", server.reply


async def test_pings_a_wrong_content_type_and_a_break_after_the_finish_reason_do_no_harm(server):
    end = b'data:{"choices": [{"delta": {"content": " loaf"},\r\ndata: "finish_reason": "stop"}]}\r\n\r\n'
    stream = [b": OPENROUTER PROCESSING\n\n", b"event: ping\n\n", HALF, b"data:\n\n", b"data: ping\n\n", end]
    server.reply = (200, stream, {"Content-Type": "text/plain", "Content-Length": "9999"})
    assert (await server.call()).text == "Half a loaf"


@pytest.mark.parametrize("ping", [b": keep-alive\n\n", {"choices": [{"delta": {"content": ""}}]}])
async def test_keep_alives_do_not_hold_off_the_idle_timer(server, ping):
    server.reply = (time.sleep(0.01) or ping for _ in itertools.count())
    failure = await server.failure(server.model(timeout=2))
    assert (failure.fault, "LLM_TIMEOUT" in str(failure)) == ("outage", True)
    assert failure.spent.output_tokens == server.requests[0]["max_tokens"]


async def test_data_does_hold_off_the_idle_timer(server):
    slow = (time.sleep(0.15) or {"choices": [{"delta": {"reasoning": "."}}]} for _ in range(25))
    server.reply = itertools.chain(slow, [{"choices": [{"finish_reason": "stop"}]}])
    assert (await server.call(server.model(timeout=3))).thinking == "." * 25


async def test_text_is_heard_before_the_reply_ends_and_a_cancel_closes_the_connection(server):
    heard, closed = asyncio.Event(), threading.Event()

    def endless():
        try:
            yield HALF
            while True:
                yield time.sleep(0.01) or b":\n\n"
        finally:
            closed.set()

    server.reply = lambda _: endless()
    call = asyncio.create_task(server.call(exchange=Exchange({}, lambda *_: heard.set())))
    await heard.wait()
    call.cancel()
    assert await asyncio.to_thread(closed.wait, 30)


async def test_a_server_that_never_stops_is_cut_off(server):
    server.reply = itertools.repeat({"choices": [{"delta": {"content": "x" * 100_000}}]})
    assert (await server.call()).truncated
    server.reply = itertools.chain([b"data: "], itertools.repeat(b"x" * 2**20))
    assert "bytes" in str(await server.failure())


async def test_retry_after_is_read_in_every_form_and_capped(server):
    now = {"Date": "Wed, 21 Oct 2015 07:28:00 GMT"}
    for headers, seconds in [
        ({"Retry-After": "90"}, 90),
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "2", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "250ms"}, 0.25),
        ({"Retry-After": "86400"}, 300),
        ({"Retry-After": "Wed, 21 Oct 2015 07:30:00 GMT", **now}, 120),
        ({"Retry-After": "Fri, 31 Dec 9999 23:59:59 GMT"}, 300),
        *(({"Retry-After": text}, None) for text in ("-5", "0", "nan", "soon", now["Date"])),
    ]:
        server.reply = (429, error("Slow down"), headers)
        assert (await server.failure()).retry_after == seconds, headers
    server.reply = (402, error("In-flight budget"), {"Retry-After": "3"})
    assert (await server.failure()).fault == "outage"


@pytest.mark.guarantee(31)
async def test_a_message_names_the_profiles_setting_and_holds_no_part_of_a_secret(server):
    redaction.use(Secrets({"hunter2-hunter2-hunter2": "DB"}))
    server.reply = (401, error("x" * 490 + "hunter2-hunter2-hunter2"))
    message = str(await server.failure(server.model("judge")))
    assert "api_key of the model profile 'judge'" in message
    assert "hunt" not in message


@pytest.mark.parametrize(
    ("call", "parser"), [('{"name": "f", "arguments": {}}', "hermes"), ("\n<function=f>\n</function>\n", "qwen3_coder")]
)
async def test_a_call_in_text_needs_a_parser_and_is_never_the_answer(server, call, parser):
    server.reply = f"<tool_call>{call}</tool_call>"
    without = await server.call(tools=TOOLS)
    parsed = await server.call(server.model(tool_call_parser=parser), tools=TOOLS)
    assert f"LLM_TOOL_CALL_PARSER to {parser}" in without.distrust
    assert (without.text, without.calls) == ("", ())
    assert (parsed.text, parsed.distrust, [call.name for call in parsed.calls]) == ("", None, ["f"])


@pytest.mark.parametrize("reason", ["content_filter", "content_filter: RECITATION", "SAFETY", "sensitive"])
async def test_a_reply_that_a_content_filter_stopped_is_not_trusted(server, reason):
    server.reply = [HALF, {"choices": [{"finish_reason": reason}]}]
    assert "content filter" in (await server.call()).distrust


PAGE = "the quick brown foxes jumped over " * 1000
TURN = [PAGE, {"role": "assistant", "content": "Go on"}]


async def test_a_prompt_that_the_server_cut_is_not_trusted(server):
    for messages, tokens in [([PAGE], 4096), ([PAGE], 17), ([*TURN, PAGE], 4096), ([*TURN, "And?"], 2048)] * 2:
        server.reply = counted(tokens)
        distrust = (await server.call(None, *messages)).distrust
        assert all(words in distrust for words in ("truncated", "OLLAMA_CONTEXT_LENGTH", "LLM_CONTEXT_WINDOW"))


async def test_a_start_that_cannot_have_fitted_was_dropped_and_not_cached(server):
    server.pages, server.reply = {"/api/ps": {"models": [{"name": "scripted", "context_length": 2048}]}}, counted(12)
    assert "truncated" in (await server.call(None, *TURN, "And?")).distrust


async def test_few_tokens_are_no_alarm_when_the_text_compresses_or_was_cached(server):
    thought = {"role": "assistant", "content": "", "reasoning_content": PAGE}
    for messages, server.reply in [
        (["=" * 60_000 + " " * 60_000], counted(1500)),
        (["internationalization " * 3000], counted(3010)),
        (["Hi", thought, "And?"], counted(90)),
        ([PAGE + "1"], counted(10, prompt_tokens_details={"cached_tokens": 6000})),
        ([PAGE + "2"], counted(10, cache_creation_input_tokens=6000)),
        ([*TURN, "And?"], counted(12)),
        ([PAGE + "3"], counted(6010)),
        ([PAGE + "3"], counted(1)),
        ([PAGE + "3", "And?"], counted(9)),
    ]:
        assert (await server.call(None, *messages)).distrust is None, server.reply
