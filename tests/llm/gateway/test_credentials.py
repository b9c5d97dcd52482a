"""Which endpoint, key and API each mix of exported variables, `.env` and profiles gives. Nothing is called."""

import os
from itertools import product

import pytest

from perdure import ModelProfile, Settings, SettingsError
from perdure.adapters.config.profiles import resolve
from perdure.adapters.llm.catalog import default_api

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com/v1"
ONE, TWO = "https://one.test/v1", "https://two.test/v1"
AZURE = "https://ours.openai.azure.com"
KEYS = "OPENAI_API_KEY=openais ANTHROPIC_API_KEY=anthropics"


@pytest.fixture
def configured(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def configure(exported="", in_file="", models=None, **arguments):
        for name in [name for name in os.environ if name.startswith(("LLM_", "OPENAI_", "ANTHROPIC_"))]:
            monkeypatch.delenv(name)
        for pair in exported.split():
            monkeypatch.setenv(*pair.split("=", 1))
        (tmp_path / ".env").write_text("\n".join(in_file.split()))
        return resolve(Settings(**arguments), models or {})

    return configure


def place(profile):
    return profile.api_base, profile.api_key and profile.api_key.get_secret_value(), profile.api or default_api(profile)


@pytest.mark.parametrize(
    ("model", "exported", "in_file", "expected"),
    [
        ("gpt-5", KEYS, "", (OPENAI, "openais", "responses")),
        ("claude-sonnet-4-5", "", KEYS, (ANTHROPIC, "anthropics", "anthropic")),
        ("a-new-name", KEYS, "", (OPENAI, "openais", "responses")),
        ("gpt-5", KEYS, "LLM_API=Chat", (OPENAI, "openais", "chat")),
        ("gpt-4o", f'{KEYS} LLM_OPTIONS={{"seed":1}}', "", (OPENAI, "openais", "chat")),
        ("gpt-5", KEYS, "LLM_API_KEY=ours", (OPENAI, "ours", "responses")),
        ("claude-sonnet-4-5", "LLM_API_KEY=sk-ant-1", "", (ANTHROPIC, "sk-ant-1", "anthropic")),
        ("gpt-5", KEYS, f"LLM_API_BASE={ONE}", (ONE, None, "chat")),
        ("claude-sonnet-4-5", KEYS, f"LLM_API_BASE={ONE} LLM_API=anthropic", (ONE, None, "anthropic")),
        ("gpt-5", f"{KEYS} OPENAI_BASE_URL={TWO}", f"LLM_API_BASE={ONE} LLM_API_KEY=ours", (ONE, "ours", "chat")),
        ("gpt-5", f"{KEYS} OPENAI_BASE_URL=nonsense", f"LLM_API_BASE={ONE}", (ONE, None, "chat")),
        (
            "gpt-5",
            KEYS,
            "LLM_API_BASE=https://eu.api.openai.com/v1",
            ("https://eu.api.openai.com/v1", "openais", "responses"),
        ),
        (
            "gpt-5",
            KEYS,
            "LLM_API_BASE=https://api.openai.com.test/v1",
            ("https://api.openai.com.test/v1", None, "chat"),
        ),
        ("gpt-5", KEYS, "LLM_API_BASE=http://api.openai.com/v1", ("http://api.openai.com/v1", None, "chat")),
        ("small", f"{KEYS} OPENAI_BASE_URL={ONE}/", "", (ONE, "openais", "chat")),
        ("small", f"{KEYS} OPENAI_BASE_URL={ONE}", f"LLM_API_BASE={ONE}", (ONE, "openais", "chat")),
        ("small", KEYS, f"OPENAI_BASE_URL={ONE} OPENAI_API_KEY=ones", (ONE, "ones", "chat")),
        ("small", f"OPENAI_BASE_URL={TWO}", f"OPENAI_BASE_URL={ONE} OPENAI_API_KEY=ones", (TWO, None, "chat")),
        ("small", "", f"OPENAI_BASE_URL={ONE} LLM_API_KEY=ours", (ONE, "ours", "chat")),
        ("claude-x", f"OPENAI_BASE_URL={ONE} OPENAI_API_KEY=ones", "", (ONE, "ones", "chat")),
        ("claude-x", f"{KEYS} ANTHROPIC_BASE_URL={ONE}", "", (ONE, "anthropics", "anthropic")),
        ("gpt-5", f"{KEYS} ANTHROPIC_BASE_URL={ONE}", "", (OPENAI, "openais", "responses")),
        ("small", f"LLM_API_BASE={TWO}", f"LLM_API_BASE={ONE} LLM_API_KEY=ones", (TWO, None, "chat")),
        ("small", f"LLM_API_BASE={ONE}/", f"LLM_API_BASE={ONE} LLM_API_KEY=ones", (ONE, "ones", "chat")),
        ("small", "LLM_API_KEY=newer", f"LLM_API_BASE={ONE} LLM_API_KEY=ones", (ONE, "newer", "chat")),
    ],
)
def test_a_model_gets_its_endpoint_key_and_api(configured, model, exported, in_file, expected):
    assert place(configured(exported, in_file, llm_model=model)["default"]) == expected


@pytest.mark.parametrize(
    ("model", "exported", "in_file", "told"),
    [
        ("gpt-5", f"OPENAI_BASE_URL={ONE}", "LLM_API_KEY=ours", "may be for OpenAI or for OPENAI_BASE_URL"),
        ("mistral-large-latest", "", "LLM_API_KEY=mistrals", "LLM_API_BASE is not set"),
        ("claude-x", "", "LLM_API_KEY=sk-proj-1", "LLM_API_BASE is not set"),
        ("claude-x", "OPENAI_API_KEY=openais", "", "ANTHROPIC_API_KEY"),
        ("llama3", "ANTHROPIC_API_KEY=anthropics", "", "LLM_API_BASE is not set"),
        ("gpt-5", "OPENAI_BASE_URL=localhost:1", "", "OPENAI_BASE_URL: it is not a URL"),
        ("gpt-5", KEYS, "LLM_API=messages", "LLM_API.*'anthropic'"),
        ("gpt-5", "", f"LLM_API_BASE={AZURE}/openai/deployments/ours", "api-version.*/openai/v1"),
        ("gpt-5", KEYS, 'LLM_OPTIONS={"instructions":"x"}', "sets 'instructions' itself"),
        ("gpt-5", KEYS, 'LLM_OPTIONS={"previous_response_id":"x"}', "leave out 'previous_response_id'"),
    ],
)
def test_what_is_unclear_is_refused_with_its_remedy(configured, model, exported, in_file, told):
    with pytest.raises(SettingsError, match=told):
        configured(exported, in_file, llm_model=model)


@pytest.mark.parametrize(
    ("pasted", "base", "api"),
    [
        (f"{ONE}/chat/completions", ONE, "chat"),
        (f"{ONE}/responses/", ONE, "responses"),
        (f"{ONE}/messages", ONE, "anthropic"),
        ("https://api.anthropic.com", ANTHROPIC, "anthropic"),
        (AZURE, f"{AZURE}/openai/v1", "responses"),
        (f"{AZURE}/openai/responses?api-version=2025-04-01-preview", f"{AZURE}/openai/v1", "responses"),
        (
            f"{AZURE}/openai/deployments/ours/chat/completions?api-version=2024-10-21",
            f"{AZURE}/openai/deployments/ours?api-version=2024-10-21",
            "chat",
        ),
    ],
)
def test_a_pasted_url_gives_its_base_and_api(configured, pasted, base, api):
    profiles = configured(f"LLM_API_BASE={pasted} LLM_MODEL=m", models={"own": ModelProfile(api_base=pasted)})
    assert place(profiles["default"]) == place(profiles["own"]) == (base, None, api)


@pytest.mark.parametrize("in_file", ["", f"LLM_API_BASE={OPENAI}"])
def test_a_profile_of_the_other_vendor_needs_only_its_model(configured, in_file):
    models = {
        "spare": ModelProfile(model="claude-haiku-4-5"),
        "fast": ModelProfile(model="gpt-5-mini"),
        "away": ModelProfile(model="gpt-5", api_base=ONE),
    }
    profiles = configured(KEYS, f"{in_file} LLM_MODEL=gpt-5 LLM_API=chat LLM_API_KEY=ours LLM_FALLBACK=spare", models)
    assert place(profiles["spare"]) == (ANTHROPIC, "anthropics", "anthropic")
    assert place(profiles["fast"]) == (OPENAI, "ours", "chat")
    assert place(profiles["away"]) == (ONE, None, "chat")


def test_behind_a_gateway_a_profile_does_not_go_to_a_vendor_because_its_key_is_exported(configured):
    spare = {"spare": ModelProfile(model="claude-haiku-4-5")}
    assert place(configured(KEYS, f"LLM_MODEL=gpt-5 LLM_API_BASE={ONE}", spare)["spare"]) == (ONE, None, "chat")
    with pytest.raises(SettingsError, match="'spare' has no api_base"):
        configured(KEYS, "", {"default": ModelProfile(model="gpt-5", api_base=ONE), **spare})


def test_a_key_stays_behind_when_its_endpoint_is_replaced(configured):
    profile = f"LLM_PROFILES__X__MODEL=m LLM_PROFILES__X__API_BASE={ONE} LLM_PROFILES__X__API_KEY=ones"
    exported = f"LLM_MODEL=m LLM_API_BASE={ONE} LLM_API_KEY=ones LLM_PROFILES__X__API_BASE={TWO}"
    profiles = configured(exported, profile, llm_api_base=TWO)
    assert place(profiles["default"]) == place(profiles["x"]) == (TWO, None, "chat")


def test_no_mix_sends_a_vendors_key_or_organization_to_a_host_that_only_llm_api_base_names(configured):
    variables = [f"{KEYS} OPENAI_ORG_ID=org", f"LLM_API_BASE={ONE}", "LLM_API_KEY=ours", f"OPENAI_BASE_URL={TWO}"]
    seen = set()
    for places in product(("exported", "in_file", None), repeat=len(variables)):
        given = {
            source: " ".join(each for each, at in zip(variables, places, strict=True) if at == source)
            for source in ("exported", "in_file")
        }
        try:
            profile = configured(**given, llm_model="gpt-5")["default"]
        except SettingsError:
            continue
        seen.add((*place(profile)[:2], *profile.headers))
    assert {each for each in seen if each[0] == ONE} == {(ONE, None), (ONE, "ours")}
    assert (OPENAI, "openais", "OpenAI-Organization") in seen


def test_every_key_is_a_secret_whether_it_is_used_or_not(configured):
    configured("ANTHROPIC_API_KEY=exported-key-1", "ANTHROPIC_API_KEY=key-in-the-file-2", llm_model="claude-x")
    assert Settings().secrets().keys() >= {"exported-key-1", "key-in-the-file-2"}
