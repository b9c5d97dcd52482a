"""Each provider's errors, in its own words, mean the same to Perdure. The servers are scripted."""

import pytest
from mock_openai import MockChat
from mock_provider import WINDOW, Fails, Says
from mock_responses import MockResponses
from wire_talk import KETTLE, Talk, calls_of


@pytest.mark.parametrize(
    ("name", "fault", "remedy"),
    [
        ("key", "setting", "check LLM_API_KEY"),
        ("model", "setting", "check LLM_MODEL"),
        ("rate limit", "outage", "429"),
        ("overload", "outage", "verloaded"),
        ("server", "outage", "500"),
        ("credit", "credit", "add credit"),
        ("spend limit", "credit", "raise its limit"),
        ("overflow", "overflow", "does not fit"),
        ("filter", "filtered", "a content filter stopped it"),
    ],
)
async def test_an_error_is_classed_and_not_tried_again_here(provider, talk, name, fault, remedy):
    provider.reply = Fails(name)

    error = await talk.failure()

    assert (error.fault, error.spent, len(provider.heard)) == (fault, None, 1) and remedy in str(error)
    assert error.retry_after == (7 if name == "rate limit" else None)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("overload", "outage"),
        ("rate limit", "outage"),
        ("server", "outage"),
        ("credit", "credit"),
        ("overflow", "overflow"),
        ("filter", "filtered"),
    ],
)
@pytest.mark.parametrize("text", ["", "Half a rep"])
async def test_an_error_in_the_stream_is_classed_the_same_and_what_came_is_paid_for(provider, talk, name, fault, text):
    provider.reply = Says(text, then_fails=name)

    error = await talk.failure()

    assert (error.fault, bool(error.spent), len(provider.heard)) == (fault, bool(text), 1)


async def test_a_stream_that_stops_after_a_whole_call_is_no_reply(provider, talk):
    provider.reply = Says(calls=[KETTLE], ends="never")

    error = await talk.failure()

    assert error.fault == "outage" and "broke off" in str(error) and error.spent.output_tokens > 0


async def test_an_overflow_teaches_the_window(provider, talk):
    provider.reply = Fails("overflow")
    talk.use(context_window=WINDOW * 2)

    await talk.failure()

    assert await talk.model.window() == WINDOW


async def test_a_cap_above_the_models_is_lowered_once(provider, talk):
    provider.largest_output = 4096

    for _ in range(2):
        talk.begin()
        await talk.ask()

    assert ([heard.cap for heard in provider.heard], len(provider.refused)) == ([4096, 4096], 1)


@pytest.mark.parametrize("api", ["responses"])
@pytest.mark.parametrize(
    "lacks",
    [{"summaries"}, {"cache options"}, {"reasoning", "cache options"}],
    ids=lambda lacks: "+".join(sorted(lacks)),
)
@pytest.mark.parametrize("tools", [True, False])
async def test_what_an_older_model_or_an_unverified_account_lacks_is_left_out(provider, talk, lacks, tools):
    provider.lacks, refusals = lacks, []

    for _ in range(2):
        talk.begin(**{} if tools else {"tools": None})
        assert (await talk.ask()).text == "Fine"
        refusals.append(len(provider.refused))

    assert refusals[0] == refusals[1] > 0
    assert ("include" in provider.heard[-1].body) == ("reasoning" not in lacks)


@pytest.mark.parametrize("api", ["responses"])
async def test_an_effort_that_the_model_lacks_is_blamed_on_the_options(provider, talk):
    provider.lacks = {"reasoning"}
    talk.use(options={"reasoning_effort": "low"})

    error = await talk.failure()

    assert error.fault == "setting" and "check LLM_OPTIONS" in str(error)


@pytest.mark.parametrize("chosen", [None, "chat"])
async def test_a_chat_endpoint_that_points_to_responses_is_switched_unless_chat_was_chosen(chosen):
    with MockChat() as chat:
        responses, chat.points_to_responses = MockResponses(beside=chat), True
        responses.says(Says(calls=[KETTLE], thinks=["Look."]), Says("Seven"))
        async with Talk(chat.profile | {"api": chosen, "options": {"reasoning_effort": "low"}}) as talk:
            if chosen:
                error = await talk.failure()
                assert (error.fault, responses.heard) == ("setting", []) and "LLM_API to responses" in str(error)
                return
            first, second = await talk.turn(), await talk.ask()

    assert (calls_of(first), second.text, len(chat.refused), responses.refused) == ([KETTLE], "Seven", 1, [])
    assert responses.heard[-1].of("reasoning") == ["Look."]
