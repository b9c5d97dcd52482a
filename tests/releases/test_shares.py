"""A channel takes a share of new Missions, and a rollback takes a version out of all of them."""

from collections import Counter
from types import SimpleNamespace

import pytest
from harness import plan, task, worker
from hypothesis import given
from hypothesis import strategies as st

from perdure import Agent, App, InvalidInput, Refused
from perdure.domain.missions.request import MissionKey, Request
from perdure.domain.releases.traffic import Pointer, chosen, is_drawn
from perdure.services.releases.channels import choose_for
from perdure.services.releases.installed import Installed

pytestmark = pytest.mark.guarantee(72)

CHATS = [f"chat-{number}" for number in range(2000)]
PERCENTS = st.floats(0, 100)


def test_a_share_is_about_its_size_and_its_ends_are_exact():
    drawn = {percent: sum(is_drawn(percent, "canary", chat) for chat in CHATS) for percent in (0, 10, 50, 100)}
    assert drawn == {0: 0, 10: pytest.approx(200, abs=45), 50: pytest.approx(1000, abs=70), 100: 2000}


@given(st.text(st.characters(codec="ascii")), PERCENTS, PERCENTS)
def test_a_larger_share_keeps_every_conversation_of_a_smaller_one(chat, one, other):
    assert is_drawn(min(one, other), "canary", chat) <= is_drawn(max(one, other), "canary", chat)


@pytest.mark.parametrize(
    ("org", "channel", "more", "version"),
    [
        ("default", None, [], "new"),
        ("default", "stable", [], "old"),
        ("default", "beta", [Pointer("default", "billing", "beta", "beta")], "beta"),
        ("default", "beta", [], "old"),
        ("acme", None, [], "new"),
        ("acme", None, [Pointer("acme", "billing", "stable", "pinned")], "pinned"),
        ("acme", None, [Pointer("acme", "billing", "canary", "unshared")], "new"),
        ("acme", None, [Pointer("acme", "billing", "early", "own", 100)], "own"),
    ],
)
def test_a_share_takes_only_what_its_own_orgs_stable_would_get(org, channel, more, version):
    pointers = [Pointer("default", "billing", "stable", "old"), Pointer("default", "billing", "canary", "new", 100)]
    for each in (pointers + more, more + pointers[::-1]):
        assert chosen(each, org, channel, "chat")["billing"].version == version


@pytest.fixture
async def shop(client, name):
    """`stable` is at 2, and `canary` has gone from 1 to 3."""
    app = App(name, agents=[Agent("billing", version=each, instructions=f"Version {each}") for each in "1234"])
    for channel, before, version in (("stable", None, "2"), ("canary", None, "1"), ("canary", "1", "3")):
        await client.releases.promote("billing", version, app=app, channel=channel, expect=before)
    return app


async def served(client, app, **request):
    """How many of 40 conversations would get each version."""
    installed, db, found = Installed(app), client._stores.db, Counter()
    for chat in CHATS[:40]:
        mission = SimpleNamespace(org=client.org, key=MissionKey(org=client.org, id="m"), conversation=chat)
        release, _ = await choose_for(db, installed, mission, Request(request="Go", **request))
        found[release.agent("billing").version] += 1
    return found


@pytest.mark.parametrize(
    ("move", "options", "left"),
    [
        ("rollback", {"channel": "canary", "expect": "3"}, "2"),
        ("promote", {"version": "4", "channel": "canary", "expect": "3"}, "2"),
        ("promote", {"version": "4", "expect": "2"}, "4"),
    ],
)
async def test_a_share_ends_when_either_channel_moves(client, shop, move, options, left):
    assert (await client.releases.share("billing", 50, app=shop.name, channel="canary", expect="3")).share == 50
    assert set(await served(client, shop)) == {"2", "3"}

    await getattr(client.releases, move)("billing", app=shop, **options)

    assert await served(client, shop) == {left: 40}
    assert not any(each.share for each in await client.releases.history("billing", app=shop))


async def test_one_rollback_takes_out_a_version_that_is_on_both_channels(client, shop):
    await client.releases.promote("billing", "3", app=shop, expect="2")
    await client.releases.share("billing", 50, app=shop, channel="canary", expect="3")

    await client.releases.rollback("billing", app=shop, expect="3")

    assert await served(client, shop) == {"2": 40}


async def test_what_cannot_have_a_share_is_refused_and_changes_nothing(client, shop):
    releases, canary = client.releases, {"app": shop, "channel": "canary", "expect": "3"}
    await releases.promote("billing", "4", app=shop, channel="beta", expect=None)
    await releases.share("billing", 100, **canary)

    for percent in (-1, 101, "10", True, float("nan")):
        with pytest.raises(InvalidInput, match="not a percentage"):
            await releases.share("billing", percent, **canary)
    with pytest.raises(InvalidInput, match="another channel"):
        await releases.share("billing", 10, app=shop, channel="stable", expect="2")
    with pytest.raises(Refused, match="is at 3 "):
        await releases.share("billing", 10, **canary | {"expect": "1"})
    with pytest.raises(Refused, match="canary of billing takes 100%"):
        await releases.share("billing", 10, app=shop, channel="beta", expect="4")
    with pytest.raises(Refused, match="with --channel canary"):
        await releases.rollback("billing", app=shop, expect="3")

    assert await served(client, shop) == {"3": 40}
    assert await served(client, shop, channel="stable") == {"2": 40}
    assert await served(client, shop, agents=["billing@1"]) == {"1": 40}
    assert (await releases.share("billing", 0, **canary)).share is None
    assert await served(client, shop) == {"2": 40}


async def test_the_missions_of_a_conversation_stay_on_their_side(model, client, shop):
    model.on("task", lambda request: "new" if "Version 3" in request.text else "old").on("aggregate", "Done")
    chats = {is_drawn(30, "canary", chat): chat for chat in (f"{shop.name}-{number}" for number in range(100))}
    await client.releases.share("billing", 30, app=shop, channel="canary", expect="3")

    async def result(chat):
        handle = await client.start("Go", app=shop, conversation=chat, plan=plan(task("a", agent="billing")))
        return (await handle.result()).tasks[0].result

    async with worker(shop):
        assert [await result(chats[is_in]) for is_in in (True, False, True, False)] == ["new", "old", "new", "old"]
