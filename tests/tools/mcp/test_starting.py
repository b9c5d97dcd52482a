"""Reaching servers, and what their tools become."""

import asyncio
import json
import subprocess
import sys

import pytest
from harness import eventually
from mcp_servers import TRANSPORTS, connected, listed

from perdure import InvalidInput, SettingsError
from perdure.adapters.mcp import connection
from perdure.adapters.redaction import redact
from perdure.authoring.mcp import McpServer

pytestmark = pytest.mark.processes

ANNOTATED = [
    listed("plain"),
    listed("look", annotations={"readOnlyHint": True}),
    listed("tag", annotations={"idempotentHint": True, "destructiveHint": False}),
    listed("delete", annotations={"idempotentHint": True}),
]


async def refusal(*servers):
    with pytest.raises(SettingsError) as raised:
        async with connected(*servers):
            pass
    return str(raised.value)


async def test_a_proxy_that_cannot_be_used_is_named_unless_the_server_needs_none(serve, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server = serve("http", tools=[listed("look")])
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    async with connected(server.declared("near")) as tools:
        assert list(tools) == ["near__look"]
    assert "ALL_PROXY is not a proxy" in await refusal(McpServer("far", url="http://tools.test/mcp"))


async def test_annotations_count_only_for_a_trusted_server_and_an_override_wins(serve):
    server = serve("http", tools=ANNOTATED)
    stranger, friend = server.declared("a"), server.declared("b", trusted=True)
    told = server.declared("c", trusted=True, effects={"look": "once", "plain": "read"}, tools=["look", "plain"])
    async with connected(stranger, friend, told) as tools:
        effects = {name: tool.spec.effect for name, tool in tools.items()}
    assert effects == {
        **{f"a__{tool['name']}": "once" for tool in ANNOTATED},
        "b__plain": "once",
        "b__look": "read",
        "b__tag": "idempotent",
        "b__delete": "once",
        "c__look": "once",
        "c__plain": "read",
    }


@pytest.mark.parametrize("option", [{"tools": ["pya"]}, {"approval": ["pya"]}, {"effects": {"pya": "read"}}], ids=str)
async def test_an_option_that_names_no_tool_is_refused(serve, option):
    assert "no tool 'pya'" in await refusal(serve().declared(**option))


async def test_a_cursor_that_repeats_ends_the_paging(serve):
    async with connected(serve(tools=ANNOTATED, paging="loop").declared()) as tools:
        assert list(tools) == ["shop__delete", "shop__look", "shop__plain", "shop__tag"]
        assert await tools.call("shop__delete") == "done"


async def test_a_list_without_end_is_refused(serve, monkeypatch):
    monkeypatch.setattr(connection, "_MAX_PAGES", 20)
    assert "goes on past" in await refusal(serve(paging="endless").declared())
    many = [listed(f"t{n}") for n in range(connection.MAX_TOOLS + 1)]
    assert "goes on past" in await refusal(serve(tools=many).declared())


async def test_odd_names_get_distinct_ones_that_reach_their_own_tools(serve):
    names = ["a b", "a+b", "a_b", "x" * 200, "x" * 201]
    server = serve(tools=[listed(name) for name in names])
    async with connected(server.declared()) as tools:
        for name in tools:
            await tools.call(name)
    assert sorted(entry["params"]["name"] for entry in server.received("tools/call")) == names


async def test_a_tool_that_runs_only_as_a_task_is_left_out(serve):
    async with connected(
        serve(tools=[listed(), listed("job", execution={"taskSupport": "required"})]).declared()
    ) as tools:
        assert list(tools) == ["shop__pay"]


async def test_two_servers_whose_tools_would_share_a_name_are_refused(serve):
    first, second = serve(tools=[listed("b__c")]), serve(tools=[listed("c")])
    assert "'a__b__c'" in await refusal(first.declared("a"), second.declared("a__b"))


async def test_arguments_are_checked_here_unless_the_schema_cannot_be_read(serve):
    only_in_javascript = listed("odd", {"order": {"type": "string", "pattern": r"^\p{L}+$"}})
    older = listed("pair", {"at": {"type": "array", "items": [{"type": "number"}]}})
    older["inputSchema"]["$schema"] = "http://json-schema.org/draft-07/schema#"
    server = serve(tools=[listed(), only_in_javascript, older])
    async with connected(server.declared()) as tools:
        with pytest.raises(InvalidInput, match=r"order: 7 is not of type 'string'"):
            await tools.call("shop__pay", order=7)
        with pytest.raises(InvalidInput, match="not of type 'number'"):
            await tools.call("shop__pair", at=["x"])
        assert await tools.call("shop__odd", order="é") == "done é"
    assert server.calls == [{"order": "é"}]


async def test_a_server_that_exits_at_start_up_is_quoted_without_its_secrets_and_the_others_are_ended(serve):
    broken, sound = serve(complaint="the key {SHOP_KEY} has expired"), serve()
    message = await refusal(sound.declared("sound"), broken.declared(env={"SHOP_KEY": "k3y-of-the-shop-0001"}))
    assert "'shop' did not start: it exited with status 1" in message
    assert "the key [redacted:SHOP_KEY] has expired" in message
    assert sound.running == []


async def test_a_deadline_ends_the_wait_for_a_silent_server(serve):
    assert "startup_timeout of 0.5 seconds" in await refusal(serve(mute=True).declared(startup_timeout=0.5))


async def test_a_start_up_that_is_cancelled_leaves_no_process(serve):
    server = serve(mute=True, helper=True)
    starting = asyncio.create_task(refusal(server.declared()))
    await eventually(lambda: server.received("server/discover"))
    starting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await starting
    await eventually(lambda: not server.running)


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ({"command": "no-such-program --stdio"}, "its arguments as args"),
        ({"command": sys.executable, "cwd": "nowhere"}, "nowhere is not a folder"),
        ({"command": "${NOT_SET_ANYWHERE}"}, "needs the variable NOT_SET_ANYWHERE"),
        ({"command": "x", "env": {"A": "${input:api-key}"}}, "asks an editor"),
        ({"url": "localhost:8000/mcp"}, "not an HTTP address"),
        ({"url": "${NOT_SET_ANYWHERE:-}"}, "not an HTTP address"),
    ],
)
async def test_a_wrong_address_names_its_remedy(serve, address, words):
    assert words in await refusal(McpServer("shop", **address))


async def test_a_refused_connection_is_an_error_and_not_a_cancellation(serve):
    server = serve("http")
    server.stop()
    assert f"127.0.0.1:{server.port} cannot be reached" in await refusal(server.declared())
    assert not asyncio.current_task().cancelling()


async def test_a_server_that_exits_at_the_newer_greeting_gets_the_older(serve):
    async with connected(serve(strict=True).declared()) as tools:
        assert await tools.call("shop__pay", order="A") == "done A"


async def test_a_process_gets_its_own_variables_and_none_of_the_workers(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("LLM_API_KEY", "the-workers-own-key-1")
    monkeypatch.setenv("REGION", "north-of-the-river")
    (tmp_path / ".env").write_text("FROM_FILE=kept-in-the-file-1\nUNASKED=1\n")
    env = {"SHOP_TOKEN": "${FROM_FILE}", "PLACE": "${env:REGION}/${NOT_SET_ANYWHERE:-main}", "PRICE": "$5"}
    async with connected(serve().declared(env=env)) as tools:
        seen = json.loads(await tools.call("shop__pay", do="reveal"))
    assert [seen[name] for name in env] == ["kept-in-the-file-1", "north-of-the-river/main", "$5"]
    assert "PATH" in seen
    assert not seen.keys() & {"LLM_API_KEY", "REGION", "FROM_FILE", "UNASKED"}
    assert redact("kept-in-the-file-1 north-of-the-river") == "[redacted:SHOP_TOKEN] north-of-the-river"


@pytest.mark.parametrize("stubborn", [False, True])
async def test_leaving_ends_a_server_and_its_children(serve, stubborn):
    server = serve(helper=True, stubborn=stubborn)
    async with connected(server.declared()):
        assert len(server.running) == 2
    await eventually(lambda: not server.running)


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_server_on_the_newest_protocol_answers_and_learns_of_a_cancel(serve, transport):
    server = serve(transport, script="mcp_sdk_server.py")
    async with connected(server.declared()) as tools:
        slow = asyncio.create_task(tools.call("shop__slow"))
        await eventually((server.folder / "begun").exists)
        slow.cancel()
        await eventually((server.folder / "stopped").exists)
        assert await tools.call("shop__add", a=2, b=3) == "5"
    assert slow.cancelled()


def test_without_the_extra_the_error_says_what_to_install(tmp_path):
    code = """
import asyncio, contextlib, sys
sys.modules["mcp"] = None
from perdure import Settings
from perdure.adapters.mcp import connect
from perdure.authoring.mcp import McpServer
asyncio.run(connect([McpServer("shop", command="x")], Settings(), contextlib.AsyncExitStack()))
"""
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stderr
    assert "SettingsError" in said
    assert "pip install '.[mcp]'" in said
