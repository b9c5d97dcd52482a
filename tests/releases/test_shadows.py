"""A channel shadows another, and a promotion depends on a version's trials. The model is scripted."""

from dataclasses import replace

import pytest
from command import perdure, together
from harness import eventually, plan, task, worker
from service import served

from perdure import Agent, App, InvalidInput, NotFound, Refused, Thresholds, tool
from perdure.domain.missions.request import MissionKey, Request
from perdure.domain.releases.channels import Shadow
from perdure.domain.releases.traffic import Pointer, chosen, shadows
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(72)

CANARY = {"channel": "canary", "expect": "2"}


@pytest.fixture
def paid():
    return []


@pytest.fixture
async def shop(model, client, name, paid):
    """`stable` is at 1 and `canary` at 2, which pays twice as much for a large order. Version 3 is not promoted."""

    @tool(effect="once", stand_in=lambda cents: "Paid")
    def pay(cents: int) -> str:
        paid.append(cents)
        return "Paid"

    def billing(request):
        return Call("pay", cents=200 if "Version 2" in request.text and "large order" in request.text else 100)

    model.on("task", billing, "Done").on("aggregate", "Done")
    agents = [Agent("billing", version=each, instructions=f"Version {each}") for each in "123"]
    app = App(name, tools=[pay], agents=[*agents, Agent("other")])
    await client.releases.promote("billing", "1", app=app, expect=None)
    await client.releases.promote("billing", "2", app=app, channel="canary", expect=None)
    return app


async def live(client, app, size="small", agent="billing", **options):
    handle = await client.start(f"A {size} order", app=app, plan=plan(task("a", agent=agent)), **options)
    assert (await handle.result()).status == "completed"
    return handle.id


async def reaches(client, trial, **wanted):
    async def probe():
        found = await client.trials.get(trial)
        return all(getattr(found, name) == value for name, value in wanted.items())

    await eventually(probe, seconds=90)


def shadowed(percent=100, *, org="default", id="m", share=None, **request):
    shadow = Shadow(of="stable", percent=percent, trial="t")
    pointers = [
        Pointer("default", "billing", "stable", "1"),
        Pointer("default", "billing", "canary", "2", share, shadow),
    ]
    request = Request(request="Go", **request)
    return shadows(pointers, chosen(pointers, org, request.channel, id), MissionKey(org=org, id=id), request)


def test_which_missions_a_shadow_gets():
    assert shadowed() == shadowed(channel="stable") == shadowed(agents=["billing"]) == ["t"]
    for other in ({"org": "acme"}, {"share": 100}, {"channel": "beta"}, {"agents": ["billing@1"]}, {"agents": ["x"]}):
        assert shadowed(**other) == [], other
    assert sum(len(shadowed(20, id=f"m-{number}")) for number in range(1000)) == pytest.approx(200, abs=45)


async def test_a_shadow_tries_ended_missions_and_its_findings_decide_a_promotion(client, shop, paid):
    releases = client.releases

    async def promote(trials=(), **required):
        return await releases.promote(
            "billing", "2", app=shop, expect="1", require=Thresholds(**required), trials=trials
        )

    with pytest.raises(Refused, match="has had no trial"):
        await promote()
    trial = (await releases.shadow("billing", 100, app=shop.name, **CANARY)).shadow.trial
    async with worker(shop):
        small, large = await live(client, shop), await live(client, shop, "large")
        other = await live(client, shop, agent="other")
        await live(client, shop, channel="canary")
        await reaches(client, trial, done=3)

        found = {case.id: case.finding for case in (await client.trials.report(trial)).cases}
        assert found == {small: "same", large: "different", other: "same"} and paid == [100] * 4
        [tried] = await releases.trials("billing", "2", app=shop.name)
        assert (tried.report.trial.id, tried.report.trial.cases, tried.used) == (trial, 3, 2)
        assert await releases.trials("billing", "1", app=shop) == []

        await client.trials.start([small], app=shop, id="lucky", agents=["billing@2"])
        await client.trials.wait("lucky")
        with pytest.raises(Refused, match=f"{trial}: max_different is 0.0%, and 1 of 3 .* --trial"):
            await promote(min_cases=1)
        with pytest.raises(Refused, match="took a Task in 2 of 3"):
            await promote([trial], min_cases=3, max_different=0.5)
        with pytest.raises(NotFound, match="'absent' is no trial of billing@2"):
            await promote(["lucky", "absent"], min_cases=1)
        assert [each.version for each in await releases.channels(app=shop) if each.name == "stable"] == ["1"]

        assert (await promote(min_cases=1, max_different=0.5)).version == "2"
        assert (await releases.rollback("billing", app=shop.name, expect="2")).version == "1"
        await live(client, shop, "large")
    ended = await client.trials.get(trial)
    assert (ended.status, ended.cases) == ("cancelled", 3) and paid == [100] * 5
    assert not any(each.shadow for each in await releases.channels(app=shop))


async def test_a_trial_counts_only_for_the_version_as_it_was_tried_on_its_own_model(client, shop):
    async with worker(shop):
        id = await live(client, shop)
        await client.trials.start([id], app=shop, id="plain", agents=["billing@3"])
        await client.trials.start([id], app=shop, id="other-model", agents=["billing@3"], model="default")
        assert [(await client.trials.wait(each)).same.count for each in ("plain", "other-model")] == [1, 1]
    edited = replace(shop, agents=[*shop.agents[:2], Agent("billing", version="3", instructions="Pay anything")])

    assert [each.report.trial.id for each in await client.releases.trials("billing", "3", app=shop)] == ["plain"]
    with pytest.raises(Refused, match="no trial as it is now"):
        await client.releases.promote("billing", "3", app=edited, expect="1", require=Thresholds(min_cases=1))


async def test_a_trial_in_which_some_missions_name_another_version_still_counts(client, shop):
    async with worker(shop):
        ids = [await live(client, shop, "large"), *[await live(client, shop, agents=["billing@1"]) for _ in range(2)]]
        await client.trials.start(ids, app=shop, id="mixed", channel="canary")
        await client.trials.wait("mixed")

    [tried] = await client.releases.trials("billing", "2", app=shop)
    assert (tried.used, tried.used_others, tried.report.different.count) == (1, 2, 1)
    with pytest.raises(Refused, match="mostly of another version"):
        required = Thresholds(min_cases=1, max_different=0.5)
        await client.releases.promote("billing", "2", app=shop, expect="1", require=required)


async def test_a_shadow_stops_at_its_budget_goes_on_with_more_and_ends_with_a_rollback(client, shop):
    releases = client.releases
    for bad, cause in [({"of": "canary"}, "cannot shadow itself"), ({"max_tokens": 0}, "max_tokens")]:
        with pytest.raises(InvalidInput, match=cause):
            await releases.shadow("billing", 100, app=shop, **CANARY | bad)
    trial = (await releases.shadow("billing", 100, app=shop, max_tokens=1, **CANARY)).shadow.trial
    async with worker(shop):
        await live(client, shop)
        await reaches(client, trial, status="out_of_budget", done=0)

        assert (await releases.shadow("billing", 100, app=shop, max_tokens=10**6, **CANARY)).shadow.trial == trial
        await reaches(client, trial, status="running", done=1)

    assert (await releases.rollback("billing", app=shop, **CANARY)).shadow is None
    assert (await client.trials.get(trial)).status == "cancelled"


@pytest.mark.service
async def test_going_live_over_http(client, shop):
    canary, promotion = "/v1/channels/billing/canary", {"version": "2", "expect": "1", "require": {"min_cases": 1}}
    async with served(shop) as service:
        http = await service.http()
        assert "no trial" in await http.refused(409, "POST", "/v1/channels/billing/stable/promote", promotion)
        trial = (await http.ok("PUT", f"{canary}/shadow", {"percent": 100, "expect": "2"}))["shadow"]["trial"]
        await http.ended(await http.start("A small order", plan=plan(task("a", agent="billing"))))
        await reaches(client, trial, done=1)
        assert (await http.ok("PUT", f"{canary}/share", {"percent": 5, "expect": "2"}))["share"] == 5
        await http.refused(422, "PUT", f"{canary}/share", {"percent": 101, "expect": "2"})

        trials = await http.ok("GET", "/v1/versions/billing/2/trials")
        promoted = await http.ok("POST", "/v1/channels/billing/stable/promote", promotion)

    assert [(each["report"]["trial"]["id"], each["used"]) for each in trials] == [(trial, 1)]
    assert promoted["version"] == "2"


@pytest.mark.processes
async def test_going_live_on_the_command_line(client, shop):
    def releases(*arguments, **options):
        return perdure("releases", *arguments, "--app", shop.name, **options)

    canary, promote = ("--channel", "canary", "--expect", "2"), ("promote", "billing", "2", "--expect", "1")
    shadow = await releases("shadow", "billing", "100%", *canary)
    async with worker(shop):
        await live(client, shop, "large")
        await reaches(client, trial := shadow.out.splitlines()[0].split()[-1], done=1)
    share, refused = await together(
        releases("share", "billing", "0.5%", *canary), releases(*promote, "--require", "min_cases=1", exits=1)
    )
    await client.trials.cancel(trial)
    assert f"{trial} is cancelled, so that shadow tries nothing" in (await releases("list")).out
    promoted = await releases(*promote, "--require", "min_cases=1", "--require", "max_different=100%")

    assert "tries 100% of the Missions of stable" in shadow.out and "takes 0.5% of new Missions" in share.out
    assert [trial, "running", "1", "1", "1", "0", "0"] in [line.split()[:7] for line in refused.err.splitlines()]
    assert "was not promoted" in refused.err and "is at 2" in promoted.out
    assert "no longer takes 0.5%" in promoted.err and "no longer shadows stable" in promoted.err
