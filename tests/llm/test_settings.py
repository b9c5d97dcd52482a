import os

import pytest

from perdure import Settings, SettingsError
from perdure.services.stores import embedded


@pytest.fixture(autouse=True)
def _nothing_configured(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("LLM_", "OPENAI_", "ANTHROPIC_", "PERDURE_", "TEMPORAL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "none.toml"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        b"LLM_MODEL=small\nTEMPORAL_NAMESPACE=ours\n",
        b"\xef\xbb\xbfLLM_MODEL=small\r\nTEMPORAL_NAMESPACE=ours\r\n",
        b'# ours\n\nexport llm_model = "small"\ntemporal_namespace=ours\nLLM_API_KEY=\nUNRELATED=1',
    ],
)
def test_an_env_file_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / ".env").write_bytes(content)
    settings = Settings()
    assert (settings.llm_model, settings.llm_api_key) == ("small", None)
    assert settings.variables("TEMPORAL_")["TEMPORAL_NAMESPACE"] == "ours"
    assert "LLM_MODEL" not in os.environ


def test_an_env_file_in_another_encoding_is_named(tmp_path):
    (tmp_path / ".env").write_text("LLM_MODEL=small", encoding="utf-16")
    with pytest.raises(SettingsError, match=r"\.env is not UTF-8"):
        Settings()


def test_arguments_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("LLM_MODEL=file\nLLM_TIMEOUT=1\nLLM_CONTEXT_WINDOW=2000")
    monkeypatch.setenv("LLM_MODEL", "environment")
    monkeypatch.setenv("LLM_TIMEOUT", "2")
    settings = Settings(llm_model="argument")
    assert (settings.llm_model, settings.llm_timeout, settings.llm_context_window) == ("argument", 2, 2000)


@pytest.mark.parametrize(
    ("name", "value"),
    [("LLM_CONTEXT_WINDOW", "lots"), ("LLM_API_BASE", "localhost:8080"), ("LLM_API_BASE", "http://127.0.0.1:PORT/v1")],
)
def test_a_bad_value_names_its_variable(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=name):
        Settings()


def test_what_is_not_configured_is_embedded():
    assert embedded(Settings()) == ["temporal", "postgres"]
    assert embedded(Settings(perdure_database_url="postgresql://db/perdure")) == ["temporal"]


def test_an_external_temporal_needs_both_other_stores(tmp_path):
    (tmp_path / ".env").write_text("TEMPORAL_ADDRESS=127.0.0.1:1\nPERDURE_DATABASE_URL=postgresql://db/perdure")
    with pytest.raises(SettingsError, match="set PERDURE_BLOB_URL too"):
        embedded(Settings())
    assert embedded(Settings(perdure_blob_url="blobs")) == []
