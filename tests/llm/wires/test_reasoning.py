"""Signed and encrypted reasoning goes back as it came, to the model that made it. The servers are scripted."""

import json

import pytest
from mock_provider import Says
from mock_responses import MockResponses
from wire_talk import KETTLE, MOCKS, MUG, Talk

from perdure.domain.llm.messages import Message

# The chat wire's fields have no source: it sends them on until a server refuses them.
with_a_source = pytest.mark.parametrize("api", ["responses", "anthropic"])


def thinking(*thoughts):
    return [Says(calls=[KETTLE], thinks=[thought]) for thought in thoughts]


@pytest.mark.parametrize("streams", [True, False], ids=["streamed", "whole"])
async def test_shown_and_hidden_reasoning_goes_back_in_its_order_from_any_worker(provider, talk, streams):
    provider.streams = streams
    provider.says(
        Says("Looking.", [KETTLE, MUG], thinks=[" First\n", "", "Third 🙂"]), *thinking("Later"), Says("Done")
    )

    for _ in range(3):
        await talk.turn()
        talk.use()

    said = provider.heard[-1].said
    assert said[2:7] == [
        ("reasoning", " First\n"),
        ("reasoning", ""),
        ("reasoning", "Third 🙂"),
        ("assistant", "Looking."),
        ("call", *KETTLE),
    ]
    assert (said[-3:-1], provider.refused) == ([("reasoning", "Later"), ("call", *KETTLE)], [])


async def test_reasoning_that_a_new_key_cannot_read_is_dropped_with_one_more_try(provider, talk):
    provider.says(*thinking("Old"), Says("Done"))
    await talk.turn()
    talk.use(api_key="another-key")

    reply = await talk.ask()

    heard = provider.heard[-1]
    assert (reply.text, len(provider.refused), heard.of("reasoning"), heard.of("call")) == ("Done", 1, [], [KETTLE])
    assert any("refuse" in change for change in talk.exchange.changes)


@with_a_source
async def test_what_was_refused_stays_out_on_every_worker_and_later_reasoning_is_kept(provider, talk):
    provider.says(*thinking("Old", "New", "Newer"), Says("Done"))
    await talk.turn()

    for _ in range(3):
        talk.use(api_key="another-key")
        await talk.turn()

    assert (provider.heard[-1].of("reasoning"), len(provider.refused)) == (["New", "Newer"], 1)


async def test_the_loop_goes_on_after_a_compaction_has_changed_what_came_before(provider, talk, api):
    provider.says(*thinking("One", "Two", "Three"), Says("Done"))
    await talk.turn("A long result")
    await talk.turn()
    talk.messages[3] = talk.messages[3].with_text("[cleared]")

    await talk.turn()
    reply = await talk.ask()

    # Only Anthropic's signatures cover the conversation.
    kept, refusals = (["Three"], 1) if api == "anthropic" else (["One", "Two", "Three"], 0)
    assert (reply.text, provider.heard[-1].of("reasoning"), len(provider.refused)) == ("Done", kept, refusals)


@with_a_source
@pytest.mark.parametrize("other", ["endpoint", "model"])
async def test_reasoning_is_never_sent_to_another_endpoint_or_model(provider, talk, api, other):
    provider.says(*thinking("Private"), Says("Done"))
    await talk.turn()

    with MOCKS[api]() as elsewhere:
        asked = elsewhere if other == "endpoint" else provider
        talk.use(asked.profile, model="scripted-2" if other == "model" else "scripted")
        await talk.ask()

    assert (asked.heard[-1].of("reasoning"), asked.heard[-1].of("call"), asked.refused) == ([], [KETTLE], [])


@pytest.mark.parametrize(("api", "then"), [(first, then) for first in MOCKS for then in MOCKS if first != then])
async def test_another_wire_takes_over_in_the_loop_and_hands_back(provider, talk, then):
    provider.says(*thinking("Mine"), Says("Done"))
    await talk.turn()

    with MOCKS[then]() as other:
        other.reply = Says("Mugs too.", [MUG], thinks=["Theirs"])
        talk.use(other.profile)
        await talk.turn()
    talk.use(provider.profile)
    await talk.ask()

    theirs, mine = other.heard[0], provider.heard[-1]
    assert (theirs.of("reasoning"), theirs.of("call"), other.refused) == ([], [KETTLE], [])
    assert (mine.of("reasoning"), mine.of("call"), provider.refused) == (["Mine"], [KETTLE, MUG], [])


@pytest.mark.parametrize("api", ["anthropic"])
async def test_thinking_with_a_budget_is_turned_off_to_carry_on_from_another_models_calls(provider):
    budget = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
    with MockResponses() as first:
        first.says(*thinking("Theirs"))
        async with Talk(first.profile) as talk:
            await talk.turn()
            talk.use(provider.profile, options=budget)
            await talk.ask()
            talk.begin()
            await talk.ask()

    assert [heard.body["thinking"]["type"] for heard in provider.heard] == ["disabled", "enabled"]


@pytest.mark.parametrize("api", ["responses"])
async def test_a_messages_phase_goes_back_even_when_its_reasoning_cannot(provider, talk):
    provider.says(Says("Looking.", [KETTLE], thinks=["Old"]), Says("Done"))
    await talk.turn()
    talk.use(api_key="another-key")

    await talk.ask()

    [said] = [item for item in provider.heard[-1].body["input"] if item.get("role") == "assistant"]
    assert (said["content"], said["phase"]) == ("Looking.", "commentary")


@with_a_source
async def test_text_and_arguments_are_stored_only_where_secrets_are_replaced(provider, talk):
    provider.says(Says("The pin is 4711.", [("stock", {"item": "4711"})], thinks=["Hm"]), Says("Done"))
    reply = await talk.turn()
    said = talk.messages[2].with_text("The pin is [secret].")
    talk.messages[2] = Message.load(said.dump())

    await talk.ask()

    assert "The pin" not in json.dumps(reply.reasoning) and "item" not in json.dumps(reply.reasoning)
    assert provider.heard[-1].said[2:4] == [("reasoning", "Hm"), ("assistant", "The pin is [secret].")]
