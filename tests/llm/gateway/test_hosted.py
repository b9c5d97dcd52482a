"""Windows and prices of hosted models. A mock transport stands in for each provider, and nothing is connected to."""

import subprocess
import sys

import httpx2
import pytest
from genai_prices import Usage, calc_price
from harness import events, plan
from scenes import ended, running

from perdure import Limits, ModelProfile
from perdure.adapters.llm import Exchange, Model, Prompt, clients
from perdure.adapters.llm.catalog import listing_of
from perdure.adapters.llm.prices import Prices
from perdure.domain.llm.messages import Message
from perdure.domain.llm.replies import Reply

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com/v1"
GEMINI = "https://generativelanguage.googleapis.com/v1beta"
GROQ, MISTRAL = "https://api.groq.com/openai/v1", "https://api.mistral.ai/v1"


@pytest.fixture
def pages(monkeypatch):
    """What the providers answer, by URL: a JSON body, or a function from the request to a response."""
    pages = {}

    def answer(request):
        page = pages.get(str(request.url))
        return page(request) if callable(page) else httpx2.Response(200 if page else 404, json=page or {})

    monkeypatch.setattr(clients, "transport_to", lambda _: httpx2.MockTransport(answer))
    return pages


def completion(**usage):
    return {"choices": [{"message": {"content": "Done."}, "finish_reason": "stop"}], "usage": usage}


def prices(base, model, **settings):
    profile = ModelProfile(api_base=base, model=model, **settings)
    return Prices(profile, listing_of(profile))


def gemini_entry(request):
    is_keyed = request.headers["x-goog-api-key"] == "ours" and "Authorization" not in request.headers
    return httpx2.Response(200 if is_keyed else 401, json={"inputTokenLimit": 500_000, "outputTokenLimit": 8192})


def anthropic_entry(request):
    status = 200 if "anthropic-version" in request.headers else 400
    return httpx2.Response(status, json={"max_input_tokens": 300_000, "max_tokens": 20_000})


@pytest.mark.parametrize(
    ("base", "name", "settings", "expected"),
    [
        (OPENAI, "gpt-5", {}, (400_000, "table", 32_768)),
        ("https://eu.api.openai.com/v1", "gpt-5", {}, (400_000, "table", 32_768)),
        ("https://ours.openai.azure.com", "gpt-5", {}, (400_000, "table", 32_768)),
        (OPENAI, "gpt-5", {"context_window": 500_000, "max_output_tokens": 90_000}, (500_000, "setting", 90_000)),
        (OPENAI, "unreleased", {}, (128_000, "assumed", 32_000)),
        (ANTHROPIC, "claude-haiku-4-5", {}, (200_000, "table", 32_768)),
        (ANTHROPIC, "claude-unreleased", {}, (300_000, "server", 20_000)),
        (f"{GEMINI}/openai", "models/unreleased", {}, (500_000, "server", 8192)),
        (GROQ, "unreleased", {}, (131_072, "server", 4096)),
        (MISTRAL, "unreleased", {}, (262_144, "server", 32_768)),
        ("http://127.0.0.1:1/v1", "gpt-5", {}, (32_768, "assumed", 8192)),
        ("https://api.openai.com.test/v1", "gpt-5", {}, (32_768, "assumed", 8192)),
    ],
)
async def test_a_model_gets_its_window_and_longest_reply(pages, base, name, settings, expected):
    pages |= {
        f"{ANTHROPIC}/models/claude-unreleased": anthropic_entry,
        f"{GEMINI}/models/unreleased": gemini_entry,
        f"{GROQ}/models": {"data": [{"id": "unreleased", "context_window": 131_072, "max_completion_tokens": 4096}]},
        f"{MISTRAL}/models": {"data": [{"id": "unreleased", "max_context_length": 262_144}]},
    }
    model = Model("default", ModelProfile(api="chat", api_base=base, api_key="ours", model=name, **settings))
    window = await model.window()
    await model.close()
    assert (*model.window_with_source(), model.output_cap(window)) == expected


async def test_a_refusal_corrects_the_table(pages):
    words = "Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 297,006 tokens."
    error = {"message": words, "code": "context_length_exceeded"}
    pages[f"{OPENAI}/chat/completions"] = lambda _: httpx2.Response(400, json={"error": error})
    model = Model("default", ModelProfile(api="chat", api_base=OPENAI, model="gpt-5"))
    with pytest.raises(Exception, match="272,000"):
        await model.complete(Prompt([Message.of("user", "Hi")]), Exchange({}))
    await model.close()
    assert model.window_with_source() == (272_000, "refusal")


@pytest.mark.parametrize("sent", [10_000, 272_000, 272_001])
@pytest.mark.parametrize(
    ("base", "name", "options"),
    [
        (ANTHROPIC, "claude-sonnet-4-5", {}),
        (OPENAI, "gpt-6-sol", {}),
        (OPENAI, "gpt-5", {"service_tier": "priority"}),
        (GROQ, "openai/gpt-oss-120b", {}),
    ],
)
def test_a_cost_is_what_the_tables_own_calculator_gives(base, name, options, sent):
    usage = Usage(input_tokens=sent, cache_read_tokens=3000, cache_write_tokens=2000, output_tokens=500)
    expected = calc_price(usage, name, provider_api_url=base, price_context=options).total_price
    found = prices(base, name, options=options)
    cost = found.cost(Reply(input_tokens=sent, cached_tokens=3000, cache_write_tokens=2000, output_tokens=500))
    assert cost == pytest.approx(float(expected))
    assert found.highest_cost(sent, 500) == pytest.approx(
        found.cost(Reply(input_tokens=sent, cache_write_tokens=sent, output_tokens=500))
    )


def test_a_setting_replaces_one_price_and_the_caches_follow_the_input_price():
    listed = prices(ANTHROPIC, "claude-haiku-4-5").per_million()
    assert prices(ANTHROPIC, "claude-haiku-4-5", output_price=0).per_million() == listed | {"output_price": 0}
    own = prices(ANTHROPIC, "claude-haiku-4-5", input_price=100, cached_input_price=7).per_million()
    assert own == pytest.approx(listed | {"input_price": 100, "cached_input_price": 7, "cache_write_price": 125})


@pytest.mark.parametrize("base", ["http://127.0.0.1:1/v1", "https://gateway.test/v1", "https://api.groq.com.test/v1"])
def test_a_server_that_borrows_a_name_has_no_price(base):
    found = prices(base, "openai/gpt-oss-120b" if "groq" in base else "gpt-5")
    assert (found.cost(Reply(input_tokens=9)), found.missing) == (None, ["input_price", "output_price"])


def test_a_local_server_does_not_load_the_table():
    program = (
        "import sys; from perdure import ModelProfile as P; from perdure.adapters.llm import Model;"
        "Model('default', P(model='gpt-5', api_base='http://127.0.0.1:1/v1')).prices.missing;"
        "sys.exit('genai_prices' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


async def test_max_cost_needs_no_prices_for_a_hosted_model_and_cache_writes_are_counted(pages, client, monkeypatch):
    for name, value in {"API": "chat", "API_BASE": OPENAI, "MODEL": "gpt-6-sol"}.items():
        monkeypatch.setenv(f"LLM_{name}", value)
    cache = {"cached_tokens": 1000, "cache_write_tokens": 2000}
    pages[f"{OPENAI}/chat/completions"] = completion(
        prompt_tokens=4000, completion_tokens=10, prompt_tokens_details=cache
    )
    async with running(client, plan=plan("a"), limits=Limits(max_cost=1)) as handle:
        mission = await ended(handle)

    usage = Usage(input_tokens=4000, cache_read_tokens=1000, cache_write_tokens=2000, output_tokens=10)
    each = float(calc_price(usage, "gpt-6-sol", provider_id="openai").total_price)
    calls = await handle.model_calls()
    assert {(call.usage.cache_write_tokens, round(call.usage.cost, 9)) for call in calls} == {(2000, round(each, 9))}
    assert (mission.usage.cache_write_tokens, mission.tasks[0].usage.cache_write_tokens) == (2000 * len(calls), 2000)
    replied = [event.data for event in await events(handle, "model.replied")]
    assert {data["cache_write_tokens"] for data in replied} == {2000}
