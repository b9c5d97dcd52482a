"""Prompt caching, against scripted servers that keep a cache by their providers' rules."""

import pytest
from mock_provider import Says
from wire_talk import KETTLE

RULES = "Be polite to each customer. " * 200
LONG = "Here is the order book. " * 300

# On the chat wire the server decides alone.
with_breakpoints = pytest.mark.parametrize("api", ["responses", "anthropic"])


@pytest.mark.parametrize("calls", [1, 30])
async def test_each_turn_reads_all_of_the_last_and_writes_only_what_is_new(provider, talk, calls):
    provider.reply = Says("Looking.", [KETTLE] * calls, thinks=["Hm"])
    talk.begin(LONG, RULES)

    replies = [await talk.turn() for _ in range(6)]

    sizes = [heard.usage["input"] for heard in provider.heard]
    assert ([reply.input_tokens for reply in replies], provider.refused) == (sizes, [])
    assert [reply.cached_tokens for reply in replies] == [0, *sizes[:-1]]
    assert all(reply.cached_tokens + reply.cache_write_tokens == reply.input_tokens for reply in replies)


@with_breakpoints
async def test_an_agents_next_task_reads_its_tools_and_instructions(talk):
    talk.begin(LONG, RULES)
    await talk.ask()
    talk.use()
    talk.begin("Something else", RULES)

    assert (await talk.ask()).cached_tokens > len(RULES) // 4


@with_breakpoints
async def test_a_prompt_without_tools_pays_for_no_write_until_its_instructions_repeat(talk):
    replies = []
    for number in range(3):
        talk.begin(f"{number}: {LONG}", RULES, tools=None)
        replies.append(await talk.ask())

    shared = replies[1].cache_write_tokens
    assert [(reply.cached_tokens, reply.cache_write_tokens) for reply in replies] == [(0, 0), (0, shared), (shared, 0)]
    assert len(RULES) // 4 < shared < (len(RULES) + len(LONG)) // 4


@pytest.mark.parametrize("api", ["anthropic"])
@pytest.mark.parametrize("control", [None, {"type": "ephemeral", "ttl": "1h"}])
async def test_the_profiles_cache_control_is_that_of_every_breakpoint(provider, talk, control):
    talk.use(options={"cache_control": control})

    await talk.ask()

    body = provider.heard[0].body
    blocks = [*body["system"], *body["messages"][0]["content"]]
    assert [block.get("cache_control") for block in blocks] == [control] * 2 and "cache_control" not in body
