"""Whose headers go where."""

import asyncio
from dataclasses import replace

import pytest
from harness import eventually
from mcp_servers import connected, context

from perdure import AuthRequired, SettingsError, ToolError
from perdure.adapters.mcp import pool
from perdure.adapters.redaction import redact

pytestmark = pytest.mark.processes


def own_token(ctx):
    return {"Authorization": f"Bearer token-of-{ctx.org}-{ctx.user}"}


def sent(server, header):
    return [entry["headers"].get(header) for entry in server.received("tools/call")]


@pytest.mark.parametrize("credentials", [own_token, lambda ctx: {"X-Key": "the same for all"}, None])
async def test_a_session_serves_one_user_of_one_org(serve, credentials):
    server = serve("http")
    callers = [("north", "ann"), ("north", "bob"), ("south", "ann"), ("north", None), ("north", "ann")]
    declared = server.declared(credentials=credentials, headers={"authorization": "Bearer for-the-listing"})
    async with connected(declared) as tools:
        for org, user in callers:
            await tools.call("shop__pay", context(org=org, user=user))
    sessions = sent(server, "mcp-session-id")
    assert (len(set(sessions)), sessions[0]) == (4, sessions[-1])
    assert server.received("tools/list")[0]["headers"]["mcp-session-id"] not in sessions
    if credentials is own_token:
        assert sent(server, "authorization") == [f"Bearer token-of-{org}-{user}" for org, user in callers]


async def test_connections_are_bounded_and_none_is_closed_under_a_call(serve, monkeypatch):
    monkeypatch.setattr(pool, "MAX_CONNECTIONS", 3)
    server = serve("http")
    async with connected(server.declared(credentials=own_token)) as tools:
        calls = asyncio.gather(*(tools.call("shop__pay", context(user=f"u{n}"), do="wait") for n in range(8)))
        await eventually(lambda: len(server.calls) >= 3)
        (server.folder / "go").touch()
        assert await calls == ["done"] * 8
    steps = [{"initialize": 1, "DELETE": -1}.get(entry["method"], 0) for entry in server.received()]
    assert (max(sum(steps[:n]) for n in range(len(steps))), sum(steps)) == (3, 0)


@pytest.mark.parametrize("nothing", [None, {}])
async def test_a_user_without_credentials_is_never_served_with_the_listings(serve, nothing):
    async def credentials(ctx):
        return nothing

    server = serve("http")
    async with connected(server.declared(credentials=credentials, headers={"X-Key": "the-listing-key-1"})) as tools:
        with pytest.raises(AuthRequired, match="The user ann has no credentials for the MCP server 'shop'"):
            await tools.call("shop__pay", context(user="ann"))
    assert server.calls == []


@pytest.mark.parametrize("credentials", [lambda ctx: 1 / 0, lambda ctx: "token", lambda ctx: {"A": "s3cret\nB: c"}])
async def test_a_credentials_function_that_fails_has_run_nothing(serve, credentials):
    server = serve("http")
    async with connected(server.declared(credentials=credentials)) as tools:
        with pytest.raises(ToolError, match="not run, because the credentials function") as raised:
            await tools.call("shop__pay")
    assert (server.calls, "s3cret" in str(raised.value)) == ([], False)


async def test_a_401_to_the_call_itself_asks_for_a_sign_in(serve):
    async with connected(serve("http", statuses=[401]).declared()) as tools:
        with pytest.raises(AuthRequired, match="HTTP 401"):
            await tools.call("shop__pay")


async def test_a_sign_in_page_that_the_server_names_reaches_the_person(serve):
    page = {"mode": "url", "elicitationId": "1", "url": "https://shop.example.com/sign-in", "message": "Sign in"}
    error = {"code": -32042, "message": "Sign in first", "data": {"elicitations": [page]}}
    async with connected(serve().declared()) as tools:
        with pytest.raises(AuthRequired, match=r"shop\.example\.com/sign-in"):
            await tools.call("shop__pay", do="reply", reply={"error": error})


async def test_a_token_that_is_renewed_in_the_env_file_needs_no_restart(serve, tmp_path):
    server = serve("http", tokens=["first-token-0001"])
    (tmp_path / ".env").write_text("SHOP=first-token-0001")
    async with connected(server.declared(headers={"Authorization": "Bearer ${SHOP}"})) as tools:
        await tools.call("shop__pay")
        server.change(tokens=["second-token-0002"])
        with pytest.raises(AuthRequired) as raised:
            await tools.call("shop__pay")
        (tmp_path / ".env").write_text("SHOP=second-token-0002")
        assert await tools.call("shop__pay") == "done"
    assert "first-token" not in str(raised.value)
    assert redact("second-token-0002") == "[redacted:authorization]"


async def test_a_server_that_lists_nothing_without_a_token_says_so_at_start_up(serve):
    with pytest.raises(SettingsError, match=r"HTTP 401.*Give it headers"):
        async with connected(serve("http", tokens=[]).declared(credentials=own_token)):
            pass


async def test_a_key_in_the_url_or_the_arguments_is_redacted(serve):
    remote, local = serve("http").declared("a"), serve().declared("b")
    remote = replace(remote, url=f"{remote.url}?apiKey=key-in-a-url-01&region=far-far-away")
    # The shell takes the further arguments, and passes none on.
    script = " ".join([local.command, *local.args])
    local = replace(
        local, command="sh", args=["-c", script, "--token", "key-as-a-flag-01", "PASSWORD=key-to-docker-01"]
    )
    async with connected(remote, local):
        shown = redact("key-in-a-url-01 key-as-a-flag-01 key-to-docker-01 far-far-away")
    assert shown == "[redacted:apiKey] [redacted:token] [redacted:PASSWORD] far-far-away"


async def test_headers_do_not_follow_a_redirect_to_another_origin(serve):
    server, other = serve("http"), serve("http")
    declared = server.declared(credentials=own_token, headers={"X-Key": "the-listing-key-1"}, timeout=1)
    async with connected(declared) as tools:
        server.change(redirect=other.url)
        with pytest.raises(ToolError, match="not run"):
            await tools.call("shop__pay")
    with pytest.raises(SettingsError, match="not followed"):
        async with connected(declared):
            pass
    assert other.received() == []
