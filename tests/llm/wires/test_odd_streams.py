"""Events that only one wire has, and the liberties that gateways and local servers take with them. All scripted."""

import json

import pytest
from mock_provider import Says
from wire_talk import KETTLE, MUG, calls_of

from perdure.adapters.llm.decoder import MAX_CALLS

responses = pytest.mark.parametrize("api", ["responses"])
anthropic = pytest.mark.parametrize("api", ["anthropic"])


def rewrite(provider, change, method="stream"):
    original = getattr(provider, method)
    setattr(provider, method, lambda says, heard: change(original(says, heard)))


def message(text, phase):
    return {"type": "message", "id": phase, "phase": phase, "content": [{"type": "output_text", "text": text}]}


def without(*endings):
    return lambda events: [event for event in events if not event["type"].endswith(endings)]


@responses
@pytest.mark.parametrize(
    "change",
    [
        without("delta"),
        without("done"),
        without("added", "done"),
        lambda events: events[-1:],
        lambda events: [*events[:-1], events[-1] | {"response": events[-1]["response"] | {"output": []}}],
        lambda events: [{name: event[name] for name in event if name != "output_index"} for event in events],
        lambda events: [event | {"item_id": f"new-{number}"} for number, event in enumerate(events)],
    ],
    ids=["no deltas", "no ends", "only deltas", "only the end", "an empty end", "no indexes", "changing ids"],
)
async def test_a_response_is_read_once_whichever_of_its_events_carry_it(provider, talk, change):
    provider.reply = Says("Looking.", [KETTLE, MUG], thinks=["Hm, both"])
    rewrite(provider, change)

    reply = await talk.turn()
    await talk.ask()

    assert (reply.text, reply.thinking, calls_of(reply)) == ("Looking.", "Hm, both", [KETTLE, MUG])
    assert (provider.heard[-1].of("reasoning"), provider.refused) == (["Hm, both"], [])


@responses
@pytest.mark.parametrize("streams", [True, False])
async def test_commentary_is_no_part_of_the_final_answer(provider, talk, streams):
    output = [message('Perhaps {"left": 0}.', "commentary"), message('{"left": 7}', "final_answer")]
    provider.streams = streams
    rewrite(provider, lambda whole: whole | {"output": output}, "whole")

    reply = await talk.ask()

    assert (reply.text, reply.thinking) == ('{"left": 7}', 'Perhaps {"left": 0}.')


@responses
async def test_text_between_reasoning_and_calls_keeps_its_places(provider, talk):
    def interleave(whole):
        first, second, kettle, mug = whole["output"]
        return whole | {
            "output": [first, message("A\n\nB", "commentary"), kettle, second, message("C", "commentary"), mug]
        }

    provider.reply = Says(calls=[KETTLE, MUG], thinks=["One", "Two"])
    rewrite(provider, interleave, "whole")
    await talk.turn()

    await talk.ask()

    assert provider.heard[-1].said[2:8] == [
        ("reasoning", "One"),
        ("assistant", "A\n\nB"),
        ("call", *KETTLE),
        ("reasoning", "Two"),
        ("assistant", "C"),
        ("call", *MUG),
    ]


@responses
async def test_reasoning_that_came_without_its_content_is_not_sent_back(provider, talk):
    provider.reply = Says(calls=[KETTLE], thinks=["Hm"])
    talk.use(options={"include": []})
    await talk.turn()

    await talk.ask()

    assert (provider.heard[-1].of("reasoning"), provider.refused) == ([], [])


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("responses", {"type": "error", "code": "server_error", "message": "It broke", "param": None}),
        ("responses", {"type": "error", "error": {"type": "server_error", "message": "It broke"}}),
        ("anthropic", {"type": "server_error", "code": 500, "message": "It broke"}),
    ],
)
async def test_every_shape_of_an_error_event_is_an_error(provider, talk, event):
    rewrite(provider, lambda events: [*events[:-2], event])

    error = await talk.failure()

    assert error.fault == "outage" and "It broke" in str(error)


def ending(reason):
    return lambda whole: whole | {"stop_reason": reason}


@anthropic
async def test_a_reply_that_fills_the_window_is_cut_off(provider, talk):
    rewrite(provider, ending("model_context_window_exceeded"), "whole")

    assert (await talk.ask()).truncated


@anthropic
async def test_a_reply_that_the_server_says_to_discard_is_paid_for_and_not_used(provider, talk):
    rewrite(provider, ending("schema_enforcement_failed"), "whole")

    error = await talk.failure()

    assert (error.fault, error.spent.output_tokens) == ("outage", provider.heard[0].usage["output"])


@pytest.mark.parametrize("api", ["responses", "anthropic"])
@pytest.mark.parametrize("streams", [True, False])
async def test_endless_calls_are_cut_off(provider, talk, streams):
    provider.reply, provider.streams = Says(calls=[("stock", {})] * (MAX_CALLS + 50)), streams

    reply = await talk.ask()

    assert reply.truncated and len(reply.calls) == MAX_CALLS


@pytest.mark.parametrize("api", ["responses", "anthropic"])
async def test_characters_that_cannot_be_stored_are_replaced(provider, talk):
    provider.reply = Says("a\0b\ud800", [("stock", {"item": "\0"})], thinks=["c\0"])

    reply = await talk.ask()

    assert len(reply.calls) == 1 and "\\u0000" not in json.dumps([reply.text, reply.thinking, reply.reasoning])
    assert reply.model_dump_json()
