"""What a model says comes through each wire the same, and what it is told arrives. The servers are scripted."""

import base64

import pytest
from mock_provider import Says
from wire_talk import KETTLE, MUG, STOCK, calls_of

from perdure.domain.llm.messages import Image


def picture(name):
    return Image(sha256=name, media_type="image/png", width=8, height=8, name=name)


def url(name):
    return f"data:image/png;base64,{base64.b64encode(name.encode()).decode()}"


@pytest.mark.parametrize("streams", [True, False], ids=["streamed", "by a gateway that answers in one piece"])
async def test_text_reasoning_and_parallel_calls_arrive(provider, talk, streams):
    provider.streams = streams
    provider.reply = Says("Let me look 🙂 at both.", [KETTLE, MUG], thinks=["Two items, so two calls."])

    reply = await talk.ask()

    assert (reply.text, reply.thinking) == ("Let me look 🙂 at both.", "Two items, so two calls.")
    assert (calls_of(reply), reply.finish_reason, reply.truncated) == ([KETTLE, MUG], "tool_calls", False)
    assert ("".join(talk.pieces["text"]), "".join(talk.pieces["reasoning"])) == (reply.text, reply.thinking)
    assert (len(talk.pieces["text"]) > 1, len(talk.pieces["reasoning"]) > 1) == (streams, streams)
    used = provider.heard[0].usage
    assert (reply.input_tokens, reply.output_tokens, reply.estimated) == (used["input"], used["output"], False)


async def test_results_and_guidance_follow_their_calls(provider, talk):
    provider.says(Says("Looking.", [KETTLE, MUG]), Says("Done"))
    await talk.turn("7")
    talk.tell("Count the broken ones too")

    await talk.ask()

    assert provider.heard[-1].said == [
        ("system", "You keep a shop's stock."),
        ("user", "How many kettles are left?"),
        ("assistant", "Looking."),
        ("call", *KETTLE),
        ("call", *MUG),
        ("result", "stock", "7"),
        ("result", "stock", "7"),
        ("user", "Count the broken ones too"),
    ]
    assert provider.refused == []


async def test_an_optional_parameter_stays_optional(provider, talk):
    await talk.ask()

    assert (provider.heard[0].tools, provider.refused) == ({"stock": STOCK["parameters"]}, [])


@pytest.mark.parametrize("nothing", ["", " \n"])
async def test_a_call_without_arguments_and_an_empty_result_or_system_text_are_taken(provider, talk, nothing):
    provider.says(Says(calls=[("stock", {})]), Says("Done"))
    talk.begin(system=nothing)

    first = await talk.turn(nothing)

    assert (calls_of(first), (await talk.ask()).text, provider.refused) == ([("stock", {})], "Done", [])


async def test_a_last_turn_without_tools_still_shows_the_calls_and_their_results(provider, talk):
    provider.says(Says(calls=[KETTLE], thinks=["Look."]), Says("Done"))
    talk.use(options={"parallel_tool_calls": False})
    await talk.turn("7351")
    talk.tell("This is your last turn")
    talk.tools = None

    reply = await talk.ask()

    shown = str(provider.heard[-1].said[2:])
    assert (reply.text, provider.heard[-1].tools, provider.refused) == ("Done", {}, [])
    assert shown.index("kettle") < shown.index("7351") < shown.index("last turn")


async def test_pictures_arrive_from_the_user_and_from_tools(provider, talk):
    provider.says(Says(calls=[KETTLE, MUG]), Says("Done"))
    talk.messages = talk.messages[:1]
    talk.tell("Is this in stock?", [picture("wanted")])
    await talk.ask()
    talk.give("The shelf", [picture("shelf")])

    await talk.ask()

    heard = provider.heard[-1]
    assert heard.of("image") == [url("wanted"), url("shelf"), url("shelf")]
    assert (heard.of("result"), provider.refused) == ([("stock", "The shelf")] * 2, [])


@pytest.mark.parametrize("streams", [True, False], ids=["streamed", "whole"])
async def test_an_empty_reply_is_a_reply(provider, talk, streams):
    provider.reply, provider.streams = Says(), streams

    assert (await talk.ask()).is_empty


async def test_a_call_that_is_cut_off_is_marked(provider, talk):
    provider.reply = Says(calls=[KETTLE], ends="length")

    reply = await talk.ask()

    assert (reply.truncated, reply.finish_reason) == (True, "length")


async def test_a_refusal_is_quoted_and_not_taken_for_an_answer(provider, talk):
    provider.reply = Says("I cannot help with that.", ends="refusal")

    reply = await talk.ask()

    assert 'refused to answer ("I cannot help with that.")' in reply.distrust
    assert reply.input_tokens == provider.heard[0].usage["input"]


async def test_a_reply_that_a_filter_stops_runs_no_call(provider, talk):
    provider.reply = Says("First I will", [KETTLE], ends="filter")

    reply = await talk.ask()

    assert "stopped by a content filter" in reply.distrust and reply.calls == ()


async def test_chat_spellings_of_options_reach_each_wire_in_its_own(provider, talk, api):
    shared = {"temperature": 0.5, "reasoning_effort": "low", "stream_options": {"include_usage": True}}
    choice = {"type": "function", "function": {"name": "stock"}}
    given, expected = {
        "chat": ({"verbosity": "low"}, {"reasoning_effort": "low", "verbosity": "low", "tool_choice": choice}),
        "responses": (
            {"verbosity": "low"},
            {
                "reasoning": {"effort": "low", "summary": "auto"},
                "text": {"verbosity": "low"},
                "tool_choice": {"type": "function", "name": "stock"},
            },
        ),
        "anthropic": (
            {"stop": "END", "parallel_tool_calls": False},
            {
                "output_config": {"effort": "low"},
                "stop_sequences": ["END"],
                "tool_choice": {"type": "tool", "name": "stock", "disable_parallel_tool_use": True},
            },
        ),
    }[api]
    talk.use(options=shared | given | {"tool_choice": choice})

    await talk.ask()

    body = provider.heard[0].body
    assert ({name: body[name] for name in expected}, body["temperature"], provider.refused) == (expected, 0.5, [])
    assert talk.exchange.options.items() <= body.items() and talk.exchange.api == api


async def test_an_option_that_the_server_does_not_know_is_blamed_and_never_dropped(provider, talk):
    talk.use(options={"top_kay": 3})

    error = await talk.failure()

    assert "top_kay" in str(error) and "check LLM_OPTIONS" in str(error) and provider.heard == []
