"""What the SDKs' clients send, and by which way, to servers on loopback."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest

from perdure import ModelProfile, Settings, SettingsError
from perdure.adapters.config.profiles import resolve
from perdure.adapters.config.proxies import is_direct
from perdure.adapters.llm.clients import anthropic_client, openai_client

CLIENTS = pytest.mark.parametrize("make", [openai_client, anthropic_client])
AMBIENT = ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "AUTH_TOKEN", "PROFILE"]
OK = "200 OK\r\nContent-Type: application/json"


@pytest.fixture(autouse=True)
def _vendors_variables(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("LLM_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Team: ambient-team\nAuthorization: Bearer ambient-token")
        for name in AMBIENT:
            monkeypatch.setenv(f"{vendor}_{name}", f"ambient-{name.lower()}")


@asynccontextmanager
async def listening(answer=OK, socks=False):
    """Gives its address, and the head of each request in lower case."""
    heads = []

    async def serve(reader, writer):
        if socks:
            await reader.readexactly((await reader.readexactly(2))[1])
            writer.write(b"\x05\x00")
            heads.append((await reader.readexactly((await reader.readexactly(5))[4] + 2))[:-2].decode())
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode().lower())
        writer.write(f"HTTP/1.1 {answer}\r\nContent-Length: 11\r\nConnection: close\r\n\r\n".encode() + b'{"data":[]}')
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", heads


async def call(make, **settings):
    async with make(resolve(Settings(llm_model="m", **settings), {})["default"]) as client:
        await client.models.list()


@CLIENTS
@pytest.mark.parametrize("key", [None, "ours"])
async def test_another_host_gets_nothing_from_the_vendors_variables(make, key):
    async with listening() as (address, heads):
        await call(make, llm_api_base=f"http://{address}/v1", llm_api_key=key)
    assert heads[0].startswith("get /v1/models ")
    assert f"authorization: bearer {key or 'none'}\r\n" in heads[0]
    assert "ambient" not in heads[0]


@pytest.mark.parametrize(("make", "vendor"), [(openai_client, "OPENAI"), (anthropic_client, "ANTHROPIC")])
async def test_the_vendors_base_url_gets_them_and_a_redirect_from_it_does_not(make, vendor, monkeypatch):
    monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Team: ambient-team")
    async with (
        listening() as (elsewhere, redirected),
        listening(f"307 Moved\r\nLocation: http://{elsewhere}/v1/models") as (address, heads),
    ):
        monkeypatch.setenv(f"{vendor}_BASE_URL", f"http://{address}/v1")
        await call(make, llm_api="anthropic" if vendor == "ANTHROPIC" else None)
    assert "bearer ambient-api_key" in heads[0]
    assert "x-team: ambient-team" in heads[0]
    assert ("openai-organization: ambient-org_id" in heads[0]) == (vendor == "OPENAI")
    assert "ambient" not in redirected[0]


async def test_an_azure_deployment_gets_its_api_version_and_key_header():
    async with listening() as (address, heads):
        base = f"http://{address}/openai/deployments/ours/chat/completions?api-version=2024-10-21"
        await call(openai_client, llm_api_base=base, llm_api_key="azures")
    assert heads[0].startswith("get /openai/deployments/ours/models?api-version=2024-10-21 ")
    assert "\r\napi-key: azures\r\n" in heads[0]


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(SettingsError, match=r"\.\[anthropic\]"):
        anthropic_client(ModelProfile(model="m", api_base="http://127.0.0.1:1"))


@CLIENTS
@pytest.mark.parametrize(
    ("variable", "scheme"), [("ALL_PROXY", "socks5://"), ("all_proxy", "socks://"), ("HTTP_PROXY", "")]
)
async def test_a_call_goes_through_the_proxy(make, variable, scheme, monkeypatch):
    async with listening(socks=bool(scheme)) as (proxy, heads):
        monkeypatch.setenv(variable, f"{scheme}{proxy}")
        await call(make, llm_api_base="http://model.test/v1")
    assert "model.test" in heads[0]


async def test_a_proxy_that_fails_is_named_and_one_that_is_not_needed_is_ignored(monkeypatch):
    async with listening() as (address, heads):
        monkeypatch.setenv("ALL_PROXY", "socks4://user:hidden@127.0.0.1:1")
        await call(openai_client, llm_api_base=f"http://{address}/v1")
        with pytest.raises(SettingsError, match=r"ALL_PROXY is not a proxy.*add model\.test to NO_PROXY") as refused:
            await call(openai_client, llm_api_base="http://model.test/v1")
    assert (len(heads), "hidden" in str(refused.value)) == (1, False)

    monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
    with pytest.raises(Exception, match="Connection error") as failed:
        await call(openai_client, llm_api_base="http://model.test/v1")
    assert "through the proxy in ALL_PROXY" in str(failed.value.__cause__)


@pytest.mark.parametrize(
    ("url", "covering", "not_covering"),
    [
        (
            "https://llm.corp.test",
            "* corp.test .corp.test *.corp.test LLM.corp.test:443 https://llm.corp.test/",
            "orp.test corp.test:80 . : 10.0.0.0/8",
        ),
        ("http://10.1.2.3:8000", "10.1.2.3 10.0.0.0/8 10.1.2.3:8000", "10.1.2.30 10.2.0.0/16 ::1 2.3"),
        ("http://[fd00::5]:8000", "fd00::5 [fd00::5] [fd00::5]:8000 fd00::/8", "fd00::6 [fd00::5]:1"),
    ],
)
def test_no_proxy_is_read_in_its_usual_spellings(url, covering, not_covering):
    for entry in covering.split():
        assert is_direct(httpx2.URL(url), f"other.test, {entry} more.test"), entry
    assert not is_direct(httpx2.URL(url), not_covering)
