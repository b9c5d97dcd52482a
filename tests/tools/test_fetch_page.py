"""The `fetch_page` tool. Connections go only to loopback servers that the test has started."""

import gzip
import re

import pytest
from receiver import SILENCE, Receiver
from scenes import echo, ended, running
from workspace_context import context_in, hiding

from perdure import App, InvalidInput, ToolError, fetch_tool
from perdure.adapters import safe_http
from perdure.adapters.web.page_text import decode_page, html_to_text
from perdure.domain.secrets import Secrets
from perdure.testing import Call

fetch_page = fetch_tool(allow=["127.0.0.1"])

PAGE = """<title>Kettles</title><style>p {color: red}</style><script>alert("<p>x")</script><base href="/shop/">
<h2>Prices &amp; sizes</h2><p>See <a href="next page?a=1#top"><div>the <b>next</b></div></a>,
or <a href="javascript:go()">this</a>.<ul><li><p>10<sup>3</sup> ml<li><img alt="A kettle"></ul>
<table><tr><th>Item<th>Price<tr><td><p>Small<td>12</table><pre>if a:\n    b()</pre><!-- unseen -->The end"""


def response(body=b"", status=200, **headers):
    fields = {"Content_Type": "text/html", "Content_Length": len(body)} | headers
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"HTTP/1.1 {status} \r\n{head}\r\n".encode() + body


@pytest.fixture
def ctx(tmp_path):
    return context_in(tmp_path)


def test_a_page_keeps_its_structure_and_its_links():
    assert html_to_text(PAGE, "https://shop.test/a/b").splitlines() == [
        "Kettles",
        "## Prices & sizes",
        "See [ the next ](https://shop.test/shop/next%20page?a=1#top), or this.",
        "- 10^3 ml",
        "- A kettle",
        "| Item | Price",
        "| Small | 12",
        "if a:",
        "    b()",
        "The end",
    ]


@pytest.mark.parametrize("start", ["", "\0", "<div>" * 5000, "<p>a</p></body></html>"], ids=len)
def test_a_broken_page_loses_no_text(start):
    assert html_to_text(f"{start}<p>The end", "https://shop.test/").endswith("The end")


@pytest.mark.parametrize(
    ("codec", "charset", "meta"),
    [
        ("utf-8", None, ""),
        ("cp1252", None, ""),
        ("cp1252", "ISO-8859-1", "utf-8"),
        ("iso8859-15", None, "iso-8859-15"),
        ("utf-16", "utf-8", ""),
        ("utf-8", "punycode", "utf-16"),
        ("utf-8", "zlib", "nonsense"),
    ],
)
def test_a_page_is_decoded_as_a_browser_would(codec, charset, meta):
    text = f'<meta charset="{meta}">Größe: 5 €'
    assert decode_page(text.encode(codec), charset) == text


async def test_links_start_from_where_the_redirects_led(ctx):
    page = response(gzip.compress(b'<a href="b">B</a>'), Content_Encoding="gzip")
    async with Receiver(response(status=302, Location="/docs/a"), page) as site:
        base = f"http://127.0.0.1:{site.port}"
        assert await fetch_page(site.url, ctx=ctx) == f"[{base}/docs/a]\n[B]({base}/docs/b)"


async def test_a_private_address_is_refused_and_so_is_a_redirect_to_one(ctx, monkeypatch):
    async with Receiver() as private:
        with pytest.raises(ToolError, match=r"private, loopback.*fetch_tool\(allow"):
            await fetch_tool()(private.url, ctx=ctx)
        async with Receiver(response(status=302, Location=private.url)) as public:
            # Both servers have one address, which counts as public until the first has been asked.
            monkeypatch.setattr(safe_http, "is_allowed", lambda *_: not public.posts)
            with pytest.raises(ToolError, match="private, loopback"):
                await fetch_tool()(public.url, ctx=ctx)
    assert (len(public.posts), private.posts) == (1, [])


@pytest.mark.parametrize(
    ("replies", "fault"),
    [
        ([response(status=307, Location="/again")] * 11, "more than 10 times"),
        ([response(status=302, Location="ftp://127.0.0.1/a")], "no usable URL"),
        ([response(b"x" * 2000)], "larger than"),
        ([response(gzip.compress(b"x" * 2000), Content_Encoding="gzip")], "larger than"),
        ([response(gzip.compress(b"cut short")[:-9], Content_Encoding="gzip")], "damaged"),
        ([response(b"<h1>Gone", status=410)], "status 410. # Gone"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_a_page_that_cannot_be_had_is_an_error_with_its_cause(ctx, monkeypatch, replies, fault):
    monkeypatch.setattr(safe_http, "MAX_PAGE_BYTES", 1000)
    async with Receiver(*replies) as site:
        with pytest.raises(ToolError, match=fault):
            await fetch_page(site.url, ctx=ctx)


@pytest.mark.parametrize("reply", [SILENCE, response(b"some", Content_Length=99)], ids=["head", "body"])
async def test_a_server_that_falls_silent_is_given_up(ctx, reply):
    async with Receiver(reply) as site:
        with pytest.raises(ToolError, match="no answer came in time"):
            await fetch_tool(allow=["127.0.0.1"], timeout=0.2)(site.url, ctx=ctx)


async def test_a_document_is_a_file_and_other_text_stays_as_it_is(ctx):
    async with Receiver(response(b"%PDF-1.7 ..."), response(b'{"a": "<b>"}', Content_Type="application/json")) as site:
        assert (await fetch_page(site.url, ctx=ctx)).content == b"%PDF-1.7 ..."
        assert (await fetch_page(site.url, ctx=ctx)).endswith('\n{"a": "<b>"}')


async def test_a_secret_is_not_sent_in_a_url(ctx):
    ctx = hiding(ctx, Secrets({"classified": "WORD"}))
    async with Receiver() as site:
        with pytest.raises(ToolError, match="holds a secret"):
            await fetch_page(f"{site.url}?key=classified", ctx=ctx)
    assert site.posts == []


@pytest.mark.parametrize("settings", [{"timeout": 0}, {"allow": ["wiki.test"]}])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(InvalidInput):
        fetch_tool(**settings)


async def test_an_agent_reads_a_long_page_in_parts_from_one_request(model, client):
    def read_on(request):
        assert "Line 10000\n" not in request.results[0]
        return Call("read_artifact", name=re.search(r"the artifact (\S+):", request.results[0])[1], offset=108_000)

    async with Receiver(response("".join(f"<p>Line {n:05}" for n in range(20_000)).encode())) as site:
        model.on("task", Call("fetch_page", url=site.url), read_on, echo)
        async with running(client, App(tools=[fetch_page])) as handle:
            await ended(handle)
    assert "Line 10000\n" in model.received("task")[-1].results[-1] and len(site.posts) == 1
