"""Finding Missions by their words, their users and their dates. The model is scripted."""

import json
import secrets

import pytest
from command import perdure, together
from harness import database
from planted import token
from scenes import Gate, ended, serving
from service import served

from perdure import App, InvalidInput, ToolContext, tool
from perdure.adapters.postgres.search import matching, queue
from perdure.domain.search.keys import keys_of, plain_name, read_search
from perdure.services.search import indexing
from perdure.testing import Call


@pytest.fixture
def client(client):
    return client.for_org(f"org-{secrets.token_hex(4)}")


async def found(client, search=None, **filters):
    return [each.id for each in await client.list(search=search, **filters)]


async def is_indexed(client, word):
    async with database() as db:
        sql = "SELECT count(*) > 0 FROM perdure.search_index WHERE keys && $1"
        kinds = ("mission", "effect")
        return await db.fetchval(sql, [key for kind in kinds for key in keys_of(client.org, kind, word, "")])


@pytest.mark.parametrize(
    ("search", "finds", "misses"),
    [
        ("refund", ["Refunds", "it was REFUNDED."], ["refundable", "ref"]),
        ("THE Refund", ["a refund"], ["the fund"]),
        ("A-17", ["order A-17,", "a-17"], ["A-170", "B-17"]),
        ("due date", ["dueDate", "due_date", "the date is due"], ["due"]),
        ("GitHub", ["github", "GITHUB"], ["git"]),
        ("IT", ["ask IT"], ["ask it"]),
        ("café 1200", ["CAFE: 1,200"], ["cafe 200"]),
        ("退款 订单", ["请为订单A-1退款"], ["订单退货"]),
        ("Straße", ["STRASSE"], ["Strand"]),
    ],
)
def test_words_match_whatever_their_case_or_ending(search, finds, misses):
    keys = set(read_search("org", "mission", search, None).keys)
    assert [text for text in (*finds, *misses) if keys <= set(keys_of("org", "mission", text, ""))] == finds


@pytest.mark.parametrize("name", ["José.López@example.com", "王小明", "Ölçer Strauß"])
def test_every_part_of_a_name_has_only_keys_of_the_whole(name):
    keys = set(keys_of("org", "mission", "", plain_name(name)))
    for part in (name[start:stop] for stop in range(len(name) + 1) for start in range(stop)):
        if sought := read_search("org", "mission", None, part.upper()):
            assert set(sought.keys) <= keys and sought.user_part in plain_name(name), part


async def test_missions_are_found_from_their_start_until_they_are_pruned(model, client, monkeypatch):
    model.on("task", lambda request: "已经退款" if "teapot" in request.text else "It was sent on Friday")
    await client.start("Refund the kettles " + "please " * 20 + "quickly", id="a", user="José.López@example.com")
    assert (await found(client, "kettle quickly"), await found(client, "friday")) == (["a"], [])
    async with serving():
        await ended(client.handle("a"))
        await ended(await client.start("Refund my teapot", id="b", user="100%_sure"))
        await ended(await client.start("Read this. " * 20_000 + "Refund the kettle", id="long", user="王小明"))
    second = (await client.handle("b").status()).created_at

    for few in (500, 0):
        # With none counting as few, every word is read as a common one is.
        monkeypatch.setattr(matching, "_FEW", few)
        assert await found(client, "refund") == await found(client, " ") == ["long", "b", "a"]
        assert await found(client, "KETTLE friday") == ["long", "a"]
        assert await found(client, "退款") == await found(client, user_contains="%_") == ["b"]
        assert (
            await found(client, "refund", user_contains="JOSE.lo") == await found(client, user_contains="z@") == ["a"]
        )
        assert await found(client, user_contains="小") == await found(client, "kettle", since=second) == ["long"]
        assert await found(client, "refund", before=second, status="completed") == ["a"]
        assert await found(client, "kettle teapot") == await found(client, user_contains="lopez@com") == []
        assert await found(client.for_org("another"), "refund") == await found(client, with_shortfalls=True) == []
    for wrong in ("the", "?!", "x" * 1001, 7):
        with pytest.raises(InvalidInput):
            await found(client, wrong)

    await client.prune(user="100%_sure", confirm=True)
    assert not await is_indexed(client, "teapot") and await is_indexed(client, "kettle")


@pytest.mark.guarantee(31)
async def test_a_secret_is_not_indexed_even_if_it_is_marked_later(model, client, monkeypatch):
    @tool(effect="once")
    def log_in(password: str) -> str:
        """Log in."""
        return "Welcome"

    @tool(effect="read")
    def protect(ctx: ToolContext) -> str:
        """Mark the password."""
        return ctx.mark_secret("swordfish")

    async def overtaken(*arguments):
        monkeypatch.setattr(queue, "write", write)
        gate.open()
        await ended(handle)
        await indexing.catch_up(client._stores.db, client.org)
        await write(*arguments)

    app, gate, write = App(tools=[log_in, protect]), Gate(Call("protect")), queue.write
    model.on("task", Call("log_in", password="swordfish"), gate, "Logged in")
    handle = await client.start(f"Use swordfish and {token(1)}", app=app)
    assert await found(client, "swordfish") == [handle.id]
    assert await found(client, token(1)) == [] and not await is_indexed(client, token(1))
    async with serving(app):
        await gate.reached()
        # This search has made its keys before the value is marked, and writes them after another's.
        monkeypatch.setattr(queue, "write", overtaken)
        assert await found(client, "swordfish") == []

    assert await found(client, "logged") == [handle.id] and not await is_indexed(client, "swordfish")


@pytest.mark.service
async def test_the_command_and_the_service_search_and_page(model, client):
    async with served(worker=False) as service:
        http = await service.http(client.org)
        for number in range(3):
            await http.start(f"Refund kettle {number}", id=f"m{number}", user=f"Ann-{number}")
        await http.start("Something else", user="Ann-3")
        query = {"search": "kettles", "user_contains": "aNN", "limit": 2}
        first = await http.ok("GET", "/v1/missions", params=query)
        last = await http.ok("GET", "/v1/missions", params=query | {"before": first["before"]})
        assert "small words" in await http.refused(422, "GET", "/v1/missions?search=the")
        listing = ("list", "--org", client.org, "--json", "--search", "kettle")
        one, wrong = await together(
            perdure(*listing, "--user-contains", "N-1", "--since", "1h", "--before", "2999-01-01"),
            perdure(*listing, "--since", "yesterday", exits=2),
        )

    assert [[each["id"] for each in page["missions"]] for page in (first, last)] == [["m2", "m1"], ["m0"]]
    assert [each["id"] for each in json.loads(one.out)] == ["m1"] and "is not a time" in wrong.err
