"""Callback URLs and the route `notify`, through the real service on loopback. The model is scripted."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from harness import database, eventually
from planted import leaks, sent, shown
from scenes import REQUEST, asked, echo, ended, logged, running
from service import served

from perdure import Agent, App, InvalidInput, Limits, ToolContext, tool
from perdure.adapters import callback_tokens
from perdure.adapters.callback_tokens import Callback
from perdure.domain.secrets import Secrets
from perdure.domain.waits.callbacks import check_lifetime
from perdure.domain.waits.notifications import MAX_DATA_BYTES
from perdure.server.api.callbacks import read_body
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(66)

PUBLIC = "https://agents.example/perdure"
FORM = "application/x-www-form-urlencoded"
PAID = Call("hear", name="paid")


class Provider:
    """Keeps the URLs that it is handed. `faults` are raised by the first calls."""

    def __init__(self, effect="once", *faults, expires=3600, **options):
        self.urls, faults = [], list(faults)

        @tool(effect=effect, **options)
        async def pay(order: str, ctx: ToolContext) -> str:
            """Pay for an order."""
            self.urls.append(url := await ctx.callback_url("paid", expires=expires))
            if faults:
                raise faults.pop(0)
            return f"They will call {url}"

        @tool(effect="read")
        async def hear(name: str, ctx: ToolContext) -> str:
            """Wait for an event."""
            return repr(await ctx.wait_for(name))

        self.app = App("paying", tools=[pay, hear])

    async def path(self, number=1):
        await eventually(lambda: len(self.urls) >= number)
        assert self.urls[number - 1].startswith(f"{PUBLIC}/callbacks/pdc_")
        return self.urls[number - 1].removeprefix(PUBLIC)


def pay(order="A-1"):
    return Call("pay", order=order)


@pytest.mark.service
async def test_a_third_party_needs_no_key_and_its_retries_count_once(client, model):
    provider = Provider()
    model.on("task", pay(), *[PAID] * 5, echo)
    async with served(provider.app, perdure_public_url=PUBLIC + "/") as service:
        bank, handle = await service.using(None), await client.start(REQUEST, app=provider.app)
        path = await provider.path()

        async def post(**options):
            return (await bank.post(path, **options)).json()["status"]

        assert [(await bank.request(method, path)).status_code for method in ("GET", "HEAD")] == [405, 405]
        for wrong in (path[:-1], path + "0", path.replace("pdc_", "pdc_A"), "/callbacks/x"):
            await bank.refused(404, "POST", wrong, {})
        await bank.refused(413, "POST", path, content=b"x" * (MAX_DATA_BYTES + 1))
        await bank.refused(422, "POST", path, content=b"{", headers={"Content-Type": "application/json"})

        assert [await post(json={"a": 1, "b": 2}), await post(json={"b": 2, "a": 1})] == ["received", "repeated"]
        assert await post(data={"status": "settled"}) == "received"
        tries = [await post(content=f"try {n}", headers={"Webhook-Id": id}) for n, id in enumerate("aab")]
        assert tries == ["received", "repeated", "received"]
        assert await post(params={"ok": "1"}) == "received"
        heard = (await ended(handle)).answer.split(" | ")[1:]
        assert heard == ["{'a': 1, 'b': 2}", "{'status': 'settled'}", "'try 0'", "'try 2'", "{'ok': '1'}"]
        assert await post(json={"echo": PUBLIC + path}) == "late"
        assert leaks(await shown(client, handle) | sent(model), path[-60:]) == {}

        async with database() as db:
            await db.execute("DELETE FROM perdure.missions")
        assert "deleted" in await bank.refused(410, "POST", path, {})


@pytest.mark.service
async def test_a_url_expires_and_is_the_same_on_every_try_and_for_an_inherited_key(client, model):
    provider = Provider("idempotent", *[ConnectionResetError()] * 2, retries=1)
    brief = Provider("read", expires=1)
    model.on("task", pay(), pay(), pay("B-2"), "Done")
    async with served(provider.app, perdure_public_url=PUBLIC) as service:
        await ended(await client.start(REQUEST, app=provider.app))
    assert len(provider.urls) == 4 and len(set(provider.urls[:3])) == 1 and provider.urls[3] != provider.urls[0]

    async with served(brief.app, perdure_public_url=PUBLIC) as service:
        await ended(await client.start(REQUEST, app=brief.app))
        bank, path = await service.using(None), await brief.path()

        async def has_expired():
            return (await bank.post(path)).status_code == 410

        await eventually(has_expired)


@pytest.mark.service
@pytest.mark.parametrize("calls_back", ["before", "after"])
@pytest.mark.parametrize("successor", ["retry", "next in the conversation"])
async def test_the_url_that_a_failed_mission_gave_reaches_whichever_takes_its_payment_over(
    client, model, successor, calls_back
):
    provider = Provider(key=lambda order: order)
    model.on("task", pay(), Failure(400, "the model has broken down"))
    async with served(provider.app, perdure_public_url=PUBLIC) as service:
        limits = Limits(max_attempts=1, max_plan_versions=1)
        await ended(
            failed := await client.start(REQUEST, app=provider.app, conversation="chat", limits=limits), "failed"
        )
        bank, path = await service.using(None), await provider.path()
        if calls_back == "before":
            assert await bank.ok("POST", path, "settled") == {"status": "late"}
        model.on("task", pay(), PAID, lambda request: request.results[-1])
        handle = await (
            failed.retry() if successor == "retry" else client.start(REQUEST, app=provider.app, conversation="chat")
        )
        if calls_back == "after":
            await logged(handle, "task.waiting")
            assert await bank.ok("POST", path, "settled") == {"status": "received"}
        assert (await ended(handle)).answer == "'settled'"
    assert len(provider.urls) == 1


@pytest.mark.service
async def test_the_answer_to_a_payment_that_was_undone_is_not_taken_for_that_to_the_next(client, model):
    provider = Provider(undo=lambda order: None)
    model.on("task", pay(), PAID, PAID)
    async with served(provider.app, perdure_public_url=PUBLIC) as service:
        bank, original = await service.using(None), await client.start(REQUEST, app=provider.app)
        await bank.ok("POST", await provider.path(), "settled")
        await logged(original, "event.taken")
        await original.cancel(undo=True)
        await ended(original, "cancelled")

        model.on("task", pay(), PAID, lambda request: request.results[-1])
        retry = await original.retry()
        await bank.ok("POST", await provider.path(2), "rejected")
        assert (await ended(retry)).answer == "'rejected'"


@pytest.mark.service
async def test_an_executor_gets_the_same_url_each_time_that_it_starts(client):
    urls = []

    async def executor(ctx):
        urls.append(await ctx.callback_url("signed / für dich"))
        return repr(await ctx.wait_for("signed / für dich"))

    app = App("signing", agents=[Agent("clerk", keywords=["orders"], executor=executor)])
    async with served(app, perdure_public_url=PUBLIC) as service:
        await logged(handle := await client.start(REQUEST, app=app), "task.waiting")
        await (await service.using(None)).ok("PUT", urls[0].removeprefix(PUBLIC))
        assert (await ended(handle)).answer == "{}"
    assert len(urls) > 1 and len(set(urls)) == 1


@pytest.mark.service
async def test_a_key_that_may_steer_sends_an_event_with_all_its_digits(model):
    provider = Provider()
    model.on("task", PAID, echo)
    async with served(provider.app) as service:
        http = await service.http(scopes=["read", "start"], name="billing")
        path = await http.start()
        await http.refused(422, "POST", f"{path}/notify", {"name": ""})
        body = '{"name": "paid", "data": [1.123456789012345678], "id": "a"}'
        options = {"content": body, "headers": {"Content-Type": "application/json"}}
        receipts = [await http.ok("POST", f"{path}/notify", **options) for _ in range(2)]
        assert [each["status"] for each in receipts] == ["applied", "ignored"]
        assert (await http.ended(path))["answer"] == "['1.123456789012345678']"


async def test_without_a_public_address_the_error_names_the_setting_and_the_ledger_does_not_guess(client, model):
    provider = Provider()
    model.on("task", pay(), echo)
    async with running(client, provider.app) as handle:
        doubt = await asked(handle)
    assert doubt.kind == "unknown_effect" and "PERDURE_PUBLIC_URL" in doubt.prompt


def test_a_token_is_good_only_as_it_was_signed_and_is_known_as_a_secret():
    callback = Callback("ab" * 16, "paid", datetime(2030, 1, 1, tzinfo=UTC), "cd" * 8)
    for name in ("a", "paid", "\U0001f4b6" * 200):
        token = callback_tokens.write("key", replace(callback, name=name))
        assert callback_tokens.read("key", token) == replace(callback, name=name)
        url = f"{PUBLIC}/callbacks/{token}"
        assert token[-20:] not in Secrets().redact(f"POST {url}. next={quote(url, safe='')}&a=1")
    token = callback_tokens.write("key", callback)
    changed = [token[:at] + ("0" if token[at] != "0" else "1") + token[at + 1 :] for at in range(len(token))]
    assert {callback_tokens.read("key", each) for each in changed} == {None}
    assert callback_tokens.read("another key", token) is None


@pytest.mark.parametrize("expires", [0, -1, float("nan"), timedelta(days=367), None, "1d"])
def test_a_url_must_expire_within_a_year(expires):
    with pytest.raises(InvalidInput, match="from one second to 366 days"):
        check_lifetime(expires)


MULTIPART = b'--b\r\nContent-Disposition: form-data; name="status"\r\n\r\nk\xc3\xb6\r\n--b--\r\n'


@pytest.mark.parametrize(
    ("content_type", "body", "data"),
    [
        ("application/json; charset=utf-8", b'\xef\xbb\xbf{"a": 1}', {"a": 1}),
        ("application/cloudevents+json", b"null", None),
        (FORM, b"a=1&a=2&b=&c=%C3%B6+x", {"a": ["1", "2"], "b": "", "c": "ö x"}),
        (f"{FORM}; charset=windows-1252", b"c=%F6", {"c": "ö"}),
        (FORM, b'{"a": "b=c"}', {"a": "b=c"}),
        ("multipart/form-data; boundary=b", MULTIPART, {"status": "kö"}),
        ("text/plain; charset=iso-8859-1", b"k\xf6", "kö"),
        ("text/plain", b"[done]", "[done]"),
        ("application/xml", b"<paid/>", "<paid/>"),
        ("", b"17", "17"),
    ],
)
def test_a_body_is_read_by_its_type(content_type, body, data):
    assert read_body(body, content_type) == data


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"{"),
        ("application/json", b"[" * 100_000),
        ("application/gzip", b"\x1f\x8b\x08"),
        ("text/plain; charset=zlib", b"x"),
        ("multipart/form-data", MULTIPART),
        (FORM, b"c=%F6"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_body_that_cannot_be_read_is_refused(content_type, body):
    with pytest.raises(InvalidInput):
        read_body(body, content_type)
