"""Feedback on Missions. None of it needs a worker."""

import secrets

import pytest
from harness import database

from perdure import InvalidInput, NotFound

KEY = "sk-" + "A1b2" * 8


@pytest.fixture
def client(client):
    return client.for_org(f"org-{secrets.token_hex(4)}")


async def start(client, id, **options):
    return await client.start("Go", id=id, app="nobody-serves-this", **options)


async def test_each_person_counts_once_and_lists_filter_by_it(client):
    liked, disputed, remarked, _ = [
        await start(client, id, user="ann") for id in ("liked", "disputed", "remarked", "x")
    ]

    await liked.give_feedback("bad", comment="Too slow")
    first = await liked.give_feedback("good")
    assert await liked.give_feedback("good", by="ann") == first
    await disputed.give_feedback("good")
    await disputed.give_feedback("bad", comment=f" It showed {KEY}\x00", by="bob")
    await remarked.give_feedback(comment="Hm")

    assert await liked.feedback() == [first] and (first.rating, first.comment, first.by) == ("good", None, "ann")
    said = [(each.by, each.comment) for each in await disputed.feedback()]
    assert said == [("ann", None), ("bob", "It showed [redacted]\ufffd")]
    found = {each: [mission.id for mission in await client.list(feedback=each)] for each in ("good", "bad", "any")}
    assert found == {"good": ["liked"], "bad": ["disputed"], "any": ["remarked", "disputed", "liked"]}
    async with database() as db:
        assert not await db.fetchval("SELECT count(*) FROM perdure.feedback WHERE strpos(comment, $1) > 0", KEY)

    await client.prune(user="bob", confirm=True)
    assert [each.by for each in await disputed.feedback()] == ["ann"]


async def test_bad_feedback_is_refused_with_its_cause(client):
    handle = await start(client, "m")
    for options, cause in [
        ({}, "is empty"),
        ({"comment": "  "}, "is empty"),
        ({"rating": 5}, "choose from good, bad"),
        ({"comment": ["slow"]}, "is a list"),
        ({"comment": "x" * 20_001}, "over 20,000 characters"),
        ({"rating": "good", "by": "x" * 300}, "at most 256"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            await handle.give_feedback(**options)
    with pytest.raises(InvalidInput, match="choose from good, bad, any"):
        await client.list(feedback="great")
    with pytest.raises(NotFound):
        await client.for_org("another").handle("m").give_feedback("good")
    assert await handle.feedback() == []
