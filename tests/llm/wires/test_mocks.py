"""The mocks can be trusted: they answer in the SDKs' own types, and refuse a request that has been spoilt."""

import copy

import pytest
from anthropic.types import RawMessageStreamEvent
from mock_provider import Refused, Says
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter
from wire_talk import KETTLE

EVENTS = {"chat": ChatCompletionChunk, "responses": ResponseStreamEvent, "anthropic": RawMessageStreamEvent}


@pytest.fixture
async def second_turn(provider, talk):
    provider.reply = Says("Looking.", [KETTLE], thinks=["Shown", ""])
    await talk.turn()
    await talk.ask()
    return provider.heard[-1]


async def test_events_are_of_the_sdks_types(provider, api, second_turn):
    events = [event for event in provider.sent[-1] if event not in ("[DONE]", {"type": "ping"})]

    assert len(TypeAdapter(list[EVENTS[api]]).validate_python(events)) > 5


def block(body, message, index):
    return body["messages"][message]["content"][index]


@pytest.mark.parametrize(
    ("api", "spoil", "error"),
    [
        ("chat", lambda body: body["messages"].pop(2), "must be a response to"),
        ("chat", lambda body: body["messages"][2].update(anthropic_content={}), "Unknown parameter"),
        ("chat", lambda body: body["messages"][2]["reasoning_details"][0].update(text="x"), "Invalid signature"),
        ("responses", lambda body: body.pop("store"), "must be false"),
        ("responses", lambda body: body.update(reasoning_effort="low"), "Unknown parameter"),
        ("responses", lambda body: body["input"].pop(-2), "No tool call found"),
        ("responses", lambda body: body["input"].pop(), "No tool output found"),
        ("responses", lambda body: body["input"][-2].update(id="fc_1"), "not persisted"),
        ("responses", lambda body: body["input"][2].update(encrypted_content="x"), "could not be verified"),
        ("responses", lambda body: body["tools"][0].update(strict=True), "Invalid schema"),
        ("anthropic", lambda body: body.pop("max_tokens"), "Field required"),
        ("anthropic", lambda body: body.pop("tools"), "different conversation"),
        ("anthropic", lambda body: body["messages"].pop(1), "unexpected `tool_use_id`"),
        ("anthropic", lambda body: body["messages"].pop(), "prefill"),
        ("anthropic", lambda body: block(body, 1, 0).update(thinking="x"), "Invalid `signature`"),
        ("anthropic", lambda body: block(body, 1, 2).update(text=" "), "non-empty"),
        ("anthropic", lambda body: block(body, 1, 0).update(cache_control={}), "Extra inputs"),
        (
            "anthropic",
            lambda body: [x.update(cache_control={"a": 1}) for x in (body, body["tools"][0])],
            "maximum of 4",
        ),
    ],
)
async def test_a_spoilt_request_is_refused(provider, second_turn, spoil, error):
    spoil(body := copy.deepcopy(second_turn.body))

    with pytest.raises(Refused, match=error):
        provider.answer(body, second_turn.headers)
