"""What a call gives, and whether a failure says that nothing happened."""

import asyncio
import base64
import json

import pytest
from harness import eventually
from mcp_servers import TRANSPORTS, connected, context, listed
from sample_files import noise

from perdure import ToolError
from perdure.adapters.mcp.calls import Unanswered
from perdure.domain.llm.replies import parse_arguments
from perdure.toolkit.results import Separator

pytestmark = pytest.mark.processes

PNG = base64.b64encode(b"\x89PNG pixels").decode()


def words(text):
    return {"type": "text", "text": text}


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"content": [], "structuredContent": {"total": 3}}, '{"total":3}'),
        ({"content": [words('{"total": 3}')], "structuredContent": {"total": 3}}, '{"total": 3}'),
        ({"content": [words("Found one")], "structuredContent": {"id": "A-7"}}, 'Found one\n{"id":"A-7"}'),
        ({"content": [words("a"), words("b")]}, "a\nb"),
        ({"content": [words("half an emoji: \ud83d")]}, "half an emoji: \ufffd"),
        ({"content": []}, ""),
        ({"content": [{"type": "resource", "resource": {"uri": "note:1", "text": "hi"}}]}, "[resource note:1]\nhi"),
        ({"content": [{"type": "resource_link", "uri": "note:1", "name": "one"}]}, "[link to one: note:1]"),
    ],
    ids=range(8),
)
async def test_a_result_becomes_text(serve, result, text):
    tool = listed(outputSchema={"type": "object", "required": ["never given"]})
    async with connected(serve(tools=[tool]).declared()) as tools:
        assert await tools.call("shop__pay", do="reply", reply={"result": result}) == text


async def test_binary_content_becomes_files_and_a_broken_block_does_not_fail_the_call(serve):
    content = [
        {"type": "image", "data": PNG, "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "note:1", "blob": "AAEC"}},
        {"type": "audio", "data": "A", "mimeType": "audio/wav"},
    ]
    async with connected(serve().declared()) as tools:
        result = await tools.call("shop__pay", do="reply", reply={"result": {"content": content}})
    assert {name[-4:]: data for name, data in result.files.items()} == {".png": b"\x89PNG pixels", ".bin": b"\0\1\2"}
    assert all(name in result.value for name in result.files)
    assert "(audio/wav) is left out" in result.value
    assert PNG not in result.value


async def test_a_picture_that_is_sent_in_several_ways_is_one_file(serve):
    chart = base64.b64encode(png := noise()).decode()
    structured = {"chart": chart, "link": f"data:image/png;base64,{chart}", "total": 3}
    content = [{"type": "image", "data": chart, "mimeType": "image/png"}, words(json.dumps(structured))]
    async with connected(serve().declared()) as tools:
        reply = {"result": {"content": content, "structuredContent": structured}}
        result = await tools.call("shop__pay", do="reply", reply=reply)
    line, said = result.value.split("\n")
    assert list(result.files.values()) == [png]
    lifted = line.replace("A file", "A file in base64")
    assert json.loads(said) == {"chart": lifted, "link": lifted, "total": 3}
    for_code = Separator("shop__pay", for_model=False).separate(result)
    assert for_code.value == f"{line}\n{json.dumps(structured)}" and for_code.files == result.files


async def test_the_picture_of_an_error_is_saved(serve):
    content = [words("no such button"), {"type": "image", "data": PNG, "mimeType": "image/png"}]
    ctx = context()
    async with connected(serve().declared()) as tools:
        with pytest.raises(ToolError, match="no such button") as error:
            await tools.call("shop__pay", ctx, do="reply", reply={"result": {"isError": True, "content": content}})
    [name] = ctx.runtime.files.artifacts
    assert name in str(error.value)


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ({"result": {"isError": True, "content": [words("no such order")]}}, ToolError),
        ({"error": {"code": -32602, "message": "no such order"}}, ToolError),
        ({"error": {"code": -32603, "message": "no such order"}}, Unanswered),
        ({"result": {"content": "not a list"}}, Unanswered),
    ],
)
async def test_only_a_refusal_says_that_nothing_happened(serve, transport, reply, kind):
    server = serve(transport)
    async with connected(server.declared()) as tools:
        with pytest.raises(kind, match=r"no such order|not valid MCP"):
            await tools.call("shop__pay", do="reply", reply=reply)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("status", "kind"),
    [(400, ToolError), (403, ToolError), (404, ToolError), (429, ToolError), (500, Unanswered), (504, Unanswered)],
)
async def test_an_http_error_is_never_sent_again(serve, status, kind):
    server = serve("http", statuses=[status])
    async with connected(server.declared()) as tools:
        with pytest.raises(kind, match=f"HTTP {status} not now"):
            await tools.call("shop__pay")
    assert server.calls == []


async def test_an_internal_error_is_a_doubt_whatever_its_http_status(serve):
    server = serve("http", statuses=[400], excuse='{"error": {"code": -32603, "message": "mail is down"}}')
    async with connected(server.declared()) as tools:
        with pytest.raises(Unanswered, match="HTTP 400 mail is down"):
            await tools.call("shop__pay")
    assert server.calls == []


async def test_a_call_that_meets_a_lost_session_is_sent_again_on_a_new_one(serve):
    server = serve("http", statuses=[404], forgetful=True)
    async with connected(server.declared()) as tools:
        assert await tools.call("shop__pay", order="A") == "done A"
    assert (len(server.received("turned away")), server.calls) == (1, [{"order": "A"}])


async def test_a_call_waits_for_a_server_that_is_restarting(serve, caplog):
    caplog.set_level("INFO", "perdure")
    server = serve("http")
    async with connected(server.declared()) as tools:
        server.stop()
        call = asyncio.create_task(tools.call("shop__pay", order="A"))
        await eventually(lambda: "cannot be reached" in caplog.text)
        server.start()
        assert await call == "done A"


async def test_a_call_to_a_server_that_stays_away_was_not_run(serve):
    server = serve("http")
    async with connected(server.declared(timeout=2)) as tools:
        server.stop()
        with pytest.raises(ToolError, match="not run, because the MCP server 'shop' is not available"):
            await tools.call("shop__pay")


async def test_a_refused_connection_while_a_reply_is_resumed_does_not_mean_that_the_call_was_refused(serve):
    server = serve("http")
    async with connected(server.declared()) as tools:
        with pytest.raises(Unanswered):
            await tools.call("shop__pay", do="vanish")
    assert len(server.calls) == 1


async def test_an_exit_is_noticed_although_a_child_holds_the_pipes(serve):
    server = serve(helper=True)
    async with connected(server.declared(timeout=600)) as tools:
        with pytest.raises(Unanswered, match="exited with status 7"):
            await tools.call("shop__pay", do="exit")
        await eventually(lambda: not server.running)


async def test_a_call_that_is_stopped_before_it_is_sent_was_not_run(serve):
    server, ctx = serve(), context()
    ctx.stopping.set()
    async with connected(server.declared()) as tools:
        with pytest.raises(ToolError, match="not run"):
            await tools.call("shop__pay", ctx)
    assert server.calls == []


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_calls_share_a_connection_and_one_that_hangs_holds_up_no_other(serve, transport):
    server = serve(transport)
    async with connected(server.declared()) as tools:
        hung = asyncio.create_task(tools.call("shop__pay", do="hang"))
        results = await asyncio.gather(*(tools.call("shop__pay", order=str(n)) for n in range(20)))
        assert len(await tools.call("shop__pay", do="large")) == 3_000_000
        hung.cancel()
        await eventually(lambda: server.received("notifications/cancelled"))
    assert results == [f"done {n}" for n in range(20)]
    assert len(server.received("initialize")) == (2 if server.http else 1)


READS = {"annotations": {"readOnlyHint": True}}


@pytest.mark.parametrize("setup", [{"transport": "stdio"}, {"transport": "http", "stateless": True}], ids=str)
@pytest.mark.parametrize(
    ("now", "why"),
    [
        (listed("other", **READS), "no longer has this tool"),
        (listed(), "effect from 'read' to 'once'"),
        (listed("pay", {"order": {"type": "integer"}}, **READS), "not of type 'integer'"),
        (listed("pay", {"id": {"type": "string"}}, **READS), "no longer takes order"),
    ],
    ids=["missing", "effect", "type", "renamed"],
)
async def test_a_tool_that_changed_in_a_restart_is_not_called(serve, setup, now, why):
    server = serve(**setup, tools=[listed(**READS)])
    async with connected(server.declared(trusted=True)) as tools:
        assert await tools.call("shop__pay", order="A") == "done A"
        await server.restart(tools=[now])
        with pytest.raises(ToolError, match=why):
            await tools.call("shop__pay", order="B")
    assert server.calls == [{"order": "A"}]


async def test_a_tool_that_gained_an_optional_argument_is_still_called(serve):
    server = serve()
    async with connected(server.declared()) as tools:
        await server.restart(tools=[listed("pay", {"order": {"type": "string"}, "memo": {"type": "string"}})])
        assert await tools.call("shop__pay", order="A") == "done A"


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_server_that_wants_input_is_refused_plainly_and_one_that_wants_another_call_gets_it(serve, transport):
    async with connected(serve(transport, script="mcp_sdk_server.py").declared()) as tools:
        for wants, said in [
            ("input", r"cannot give: Which account\?"),
            ("capability", "refused the call.*elicitation"),
        ]:
            with pytest.raises(ToolError, match=said):
                await tools.call("shop__wire", wants=wants)
        assert await tools.call("shop__wire", wants="time") == "wired at last"


async def test_a_declared_default_is_accepted_and_a_decimal_keeps_its_digits(serve):
    page = {"type": "object", "properties": {"size": {"type": "integer", "default": None}}}
    amount = {"anyOf": [{"type": "number"}, {"type": "string"}]}
    server = serve(tools=[listed(properties={"page": {"anyOf": [page, {"type": "null"}]}, "amount": amount})])
    async with connected(server.declared()) as tools:
        await tools.call("shop__pay", **parse_arguments('{"page": {"size": null}, "amount": 1.123456789012345678}'))
    assert server.calls == [{"page": {}, "amount": "1.123456789012345678"}]
