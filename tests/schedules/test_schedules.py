"""Recurring Missions on a real Temporal Schedule, whose backfill stands in for the clock. The model is scripted."""

import asyncio
import base64
import os
import secrets
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from command import perdure as run
from command import together
from fault_scene import closed
from harness import database, eventually, plain_temporal, worker
from scenes import asked, echo, ended
from temporalio.api.workflowservice.v1 import ListScheduleMatchingTimesRequest
from temporalio.client import ScheduleBackfill, ScheduleOverlapPolicy
from temporalio.service import RPCError

from perdure import App, Client, InvalidInput, Limits, NotFound, Refused, Settings, ToolContext, Unavailable, tool
from perdure.activities.missions import admission
from perdure.services.missions import start
from perdure.services.restores.carrying_on import recover
from perdure.services.stores import Stores
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(68)

# Leap days only, so that no test meets a real firing.
RARELY = {"cron": "0 7 29 2 *", "timezone": "UTC"}


def leap_day(year):
    return datetime(year, 2, 29, 7, tzinfo=UTC)


@pytest.fixture
async def org(client):
    """A client for an org of its own, since Temporal remembers the ids of earlier tests."""
    return client.for_org(f"org-{secrets.token_hex(4)}")


async def timer(org, id="report"):
    return (await plain_temporal()).get_schedule_handle(f"perdure/{org.org}/{id}")


async def fire(org, *times, lead=timedelta(seconds=1), overlap=ScheduleOverlapPolicy.ALLOW_ALL):
    """Gives each firing's workflow. By default Temporal's own overlap rule holds none back."""
    temporal, second = await plain_temporal(), timedelta(seconds=1)
    period = ScheduleBackfill(times[0] - lead, times[-1] + second, overlap)
    await (await timer(org)).backfill(period)
    handles = [temporal.get_workflow_handle(f"{org.org}/report-{time:%Y-%m-%dT%H:%M:%SZ}") for time in times]

    async def have_started():
        try:
            return [await each.describe() for each in handles]
        except RPCError:
            return None

    await eventually(have_started)
    return handles


async def runs(org, count):
    """The schedule's Missions, oldest first, once it has this many."""

    async def probe():
        found = await org.list(schedule="report")
        return len(found) >= count and [org.handle(each.id) for each in reversed(found)]

    return await eventually(probe)


async def why_skipped(workflow):
    return (await workflow.result()).get("skipped")


async def test_each_firing_is_a_mission_of_the_schedule_and_temporal_holds_none_of_its_text(model, org):
    @tool(effect="read")
    def whoami(ctx: ToolContext) -> str:
        return f"{ctx.org} {ctx.user} {ctx.context['region']}"

    app, password = App("shop", tools=[whoami]), "hunter2-Zx81-kkq7"
    model.on("task", Call("whoami"), echo)
    made = await org.schedules.create(
        "report",
        f"Report on postgres://ann:{password}@db.example.com/zebrafish",
        cron="0 16 29 2 *",
        timezone="Asia/Tokyo",
        app=app,
        user="ann",
        context={"region": "eu"},
        limits=Limits(max_tokens=54_321),
    )
    assert password not in made.model_dump_json() and "zebrafish" in made.title
    assert [f"{time:%m-%d %H:%M%z}" for time in made.next_runs[:2]] == ["02-29 16:00+0900"] * 2
    assert (made.waiting_on.reason, made.last_run) == ("no_worker", None)

    async with worker(app):
        [workflow] = await fire(org, leap_day(2088))
        assert (await workflow.result())["answer"] is None
        shown = await org.schedules.get("report")
    mission = await ended(org.handle("report-2088-02-29T07:00:00Z"))

    assert (mission.answer, mission.app, mission.schedule) == (f"{org.org} ann eu", "shop", "report")
    assert (shown.last_run.id, shown.last_run.status, shown.waiting_on) == (mission.id, "completed", None)
    assert "Asia/Tokyo" in model.received("task")[0].text and not any(password in each.text for each in model.requests)
    history = (await workflow.fetch_history()).events
    stored = b"".join(each.SerializeToString() for each in history)
    assert b"54321" in stored and password.encode() not in stored
    assert b"zebrafish" not in (await (await timer(org)).describe()).raw_description.SerializeToString()


async def test_creating_it_again_changes_nothing_and_other_orgs_do_not_see_it(client, org):
    first = await org.schedules.create("report", "Report", every=timedelta(days=7))
    assert first.next_runs[0] == first.created_at.replace(microsecond=0) + timedelta(days=7)
    paused = await org.schedules.pause("report")
    assert (paused.paused, paused.next_runs) == (True, ())
    assert (await (await timer(org)).describe()).schedule.state.paused
    assert await org.schedules.create("report", "Report", every=timedelta(days=7)) == paused
    with pytest.raises(Refused, match=r"differ in: request, every\): delete that one first"):
        await org.schedules.create("report", "Another", every=timedelta(days=1))

    assert await client.schedules.list() == []
    for change in (client.schedules.get, client.schedules.pause, client.schedules.resume, client.schedules.delete):
        with pytest.raises(NotFound, match="perdure schedules list"):
            await change("report")
    assert await org.schedules.resume("report") == first

    await org.schedules.delete("report")
    assert await org.schedules.list() == []
    with pytest.raises(RPCError):
        await (await timer(org)).describe()


async def test_a_bad_schedule_is_refused_and_leaves_nothing(org):
    unnamed = App(instructions="Be brief")
    for wrong, remedy in [
        ({"timezone": "Oslo"}, "such as 'Europe/Oslo'"),
        ({"app": unnamed}, "give it a name"),
        ({"conversation": "weekly", "overlap": "allow"}, "skip or queue"),
        ({"agents": ["nobody"], "app": App("shop")}, "has no agent"),
        ({"channel": "canray"}, "has no channel"),
    ]:
        with pytest.raises(InvalidInput, match=remedy):
            await org.schedules.create("report", "Report", **RARELY | wrong)
    assert await org.schedules.list() == []


async def test_a_line_with_both_kinds_of_day_fires_on_either(org):
    made = await org.schedules.create("report", "Report", cron="0 7 1-10 * MON", timezone="UTC")
    days = [made.next_runs[0] + timedelta(days=n) for n in range(40)]
    assert list(made.next_runs) == [day for day in days if day.day <= 10 or day.weekday() == 0][:5]


async def test_firings_that_piled_up_without_a_worker_start_one_mission(model, org):
    model.on("task", "Done")
    await org.schedules.create("report", "Report", overlap="allow", **RARELY)
    workflows = await fire(org, *map(leap_day, (2008, 2012, 2016, 2020)))
    async with worker():
        skipped = [each.id.partition("/")[2] for each in workflows if await why_skipped(each)]
    assert (len(await runs(org, 1)), len(skipped), (await org.schedules.get("report")).skipped) == (1, 3, 3)
    with pytest.raises(NotFound, match="was skipped: the schedule has started a Mission since"):
        await org.handle(skipped[0]).status()


async def check_overlap(org, overlap, conversation=None):
    """In a `conversation`, the first Mission is a person's."""
    org = org.for_org(f"{org.org}-{overlap}-{conversation}")
    await org.schedules.create("report", "Report", overlap=overlap, conversation=conversation, **RARELY)
    if conversation:
        first = await org.start("Look into this", conversation=conversation)
    else:
        await fire(org, leap_day(2088))
        [first] = await runs(org, 1)
    question = await asked(first)
    [second] = await fire(org, leap_day(2092))
    if overlap == "skip":
        assert f"Mission {first.id} has not ended" in await why_skipped(second)
        assert (await org.schedules.get("report")).skipped == 1
        return
    if overlap == "queue":

        async def why_it_waits():
            steps = (await second.describe()).raw_description.pending_activities
            return next((step.last_failure.message for step in steps), None)

        assert f"queued until Mission {first.id}" in await eventually(why_it_waits)
        await first.answer(question.id, "yes")
    await runs(org, 1 if conversation else 2)
    assert (await first.status()).status == ("completed" if overlap == "queue" else "running")


async def test_the_overlap_rule_counts_missions_that_temporal_does_not(model, org):
    model.on("task", Call("ask_user", question="Sure?"), echo)
    cases = [("skip", None), ("allow", None), ("skip", "weekly"), ("queue", "weekly")]
    async with worker():
        await asyncio.gather(*(check_overlap(org, *case) for case in cases))


async def test_a_message_reaches_a_firing_whose_admission_was_cut_short(model, org, monkeypatch):
    async def stop(*_):
        raise Unavailable("the worker has stopped")

    model.on("task", "Done").on("classify", {"kind": "guide"})
    await org.schedules.create("report", "Report", conversation="weekly", **RARELY)
    async with worker():
        with monkeypatch.context() as patch:
            patch.setattr(admission, "_take_over", stop)
            await fire(org, leap_day(2088))
            [first] = await runs(org, 1)
            sending = asyncio.create_task(org.conversation("weekly").send("Be brief"))
            async with database() as db:
                bound = "SELECT chain FROM perdure.missions WHERE org = $1 AND id = $2"
                await eventually(lambda: sending.done() or db.fetchval(bound, org.org, first.id))
        await sending
        await ended(first)
    assert any("Be brief" in each.text for each in model.received("task"))


async def test_a_time_of_day_that_comes_twice_starts_one_mission(model, org):
    """Temporal fires at both in New York, and only at the second in Oslo."""
    model.on("task", "Done")
    east = org.for_org(f"{org.org}-east")
    await org.schedules.create("report", "Report", cron="30 1 3 11 *", timezone="America/New_York")
    await east.schedules.create("report", "Report", cron="30 2 27 10 *", timezone="Europe/Oslo")
    async with worker():
        [first] = await fire(org, datetime(2030, 11, 3, 5, 30, tzinfo=UTC))
        [only] = await fire(east, datetime(2030, 10, 27, 1, 30, tzinfo=UTC), lead=timedelta(hours=6))
        assert [(await each.result())["status"] for each in (first, only)] == ["completed"] * 2
        [second] = await fire(org, datetime(2030, 11, 3, 6, 30, tzinfo=UTC), lead=timedelta(minutes=45))
        assert "has come before" in await why_skipped(second)


async def test_a_time_of_day_that_the_clocks_skip_is_run_an_hour_later(org):
    made = await org.schedules.create("report", "Report", cron="30 2 25-31 3 *", timezone="Europe/Oslo")
    start = datetime(made.created_at.year + 1, 1, 1, tzinfo=UTC)
    query = ListScheduleMatchingTimesRequest(namespace="default", schedule_id=(await timer(org)).id)
    query.start_time.FromDatetime(start)
    query.end_time.FromDatetime(start + timedelta(days=200))
    found = await (await plain_temporal()).workflow_service.list_schedule_matching_times(query)
    times = [each.ToDatetime(UTC).astimezone(ZoneInfo("Europe/Oslo")) for each in found.start_time]
    assert [time.day for time in times] == [*range(25, 32)]
    assert [time.hour for time in times] == [3 if time.isoweekday() == 7 else 2 for time in times]


async def test_a_firing_that_waited_for_a_worker_obeys_a_later_pause_or_erasure(model, org):
    await org.schedules.create("other", "Report", user="bob", **RARELY)
    await org.schedules.create("report", "Report", user="ann", **RARELY)
    [waiting] = await fire(org, leap_day(2088))
    assert (await org.prune(user="ann")).schedules == 1
    assert (await org.prune(user="ann", older_than=timedelta(days=1), confirm=True)).schedules == 0
    assert (await org.prune(user="ann", confirm=True)).schedules == 1
    assert [each.id for each in await org.schedules.list()] == ["other"]
    with pytest.raises(RPCError):
        await (await timer(org)).describe()

    await org.schedules.create("report", "Another report", **RARELY)
    [paused] = await fire(org, leap_day(2092))
    await org.schedules.pause("report")
    async with worker():
        assert "deleted or replaced" in await why_skipped(waiting) and "is paused" in await why_skipped(paused)
    assert not model.requests and await org.list() == []


async def test_the_result_of_a_refused_firing_does_not_quote_the_error(org, monkeypatch, caplog):
    async def refuse(stores, key, request, task_queue):
        raise Refused(f"cannot start {request.request!r}")

    monkeypatch.setattr(start, "reserve", refuse)
    await org.schedules.create("report", "Count the zebrafish", **RARELY)
    async with worker():
        [refused] = await fire(org, leap_day(2088))
        assert await why_skipped(refused) == "it was refused: the worker's log gives the cause"
    assert "zebrafish" in caplog.text


async def test_a_firing_needs_no_key_that_an_earlier_one_had(model, org):
    """Temporal starts a firing with the last result and failure, which the SDK decodes before any workflow code."""
    settings = Settings(perdure_encryption_key=base64.b64encode(os.urandom(32)).decode())
    limits = Limits(max_attempts=1, max_plan_versions=1)
    async with await Client.connect(org=org.org, settings=settings) as keyed:
        await keyed.schedules.create("report", "Report", limits=limits, **RARELY)
    async with worker(settings=settings):
        for year, reply, end in [(2084, "Done", "COMPLETED"), (2088, Failure(400, "broken down"), "FAILED")]:
            model.on("task", reply)
            [workflow] = await fire(org, leap_day(year), overlap=ScheduleOverlapPolicy.SKIP)
            assert (await closed(workflow)).name == end
    assert b"binary/encrypted" in b"".join(each.SerializeToString() for each in (await workflow.fetch_history()).events)

    [workflow] = await fire(org, leap_day(2092), overlap=ScheduleOverlapPolicy.SKIP)
    started = (await workflow.fetch_history()).events[0].workflow_execution_started_event_attributes
    await workflow.terminate()
    assert b"report-2084" in started.last_completion_result.payloads[0].data
    assert started.continued_failure.message == "`perdure show report-2088-02-29T07:00:00Z` gives the cause"
    assert b"binary/encrypted" not in started.SerializeToString()


async def test_a_schedule_that_temporal_has_lost_says_so_and_comes_back(org):
    made = await org.schedules.create("report", "Report", **RARELY)
    await (await timer(org)).delete()
    lost = await org.schedules.get("report")
    assert lost.next_runs == () and "perdure schedules resume report" in lost.waiting_on.detail
    assert await org.schedules.resume("report") == made

    await (await timer(org)).delete()
    async with database() as db:
        await db.execute("UPDATE perdure.schedules SET namespace = 'a lost one'")
    stores = await Stores.open(Settings())
    try:
        await recover(stores)
    finally:
        await stores.close()
    assert await org.schedules.get("report") == made


@pytest.mark.processes
async def test_the_commands(model, org):
    own, when = ("--org", org.org), ("--cron", RARELY["cron"], "--timezone", "UTC")
    model.on("task", "Done")
    made, hourly, *refused = await together(
        run("schedules", "create", "report", "Write the report", *when, "--limit", "max_tokens=99000", *own),
        run("schedules", "create", "often", "Look", "--every", "36h", "--app", "shop", "--json", *own),
        run("schedules", "create", "bad", "Look", "--every", "5m", *own, exits=2),
        run("schedules", "create", "bad", "Look", "--cron", "0 25 * * *", *own, exits=2),
    )
    assert "07:00 UTC" in made.out and "keep `perdure worker` running" in made.out and hourly.json["app"] == "shop"
    assert "is not a period" in refused[0].err and "'25' is no hour" in refused[1].err
    async with worker():
        await closed((await fire(org, leap_day(2088)))[0])
    await run("schedules", "pause", "often", *own)
    table, data, missions = await together(
        run("schedules", "list", *own),
        run("schedules", "list", "--json", *own),
        run("list", "--schedule", "report", "--json", *own),
    )
    assert "every 36h" in table.out and "report-2088-02-29T07:00:00Z (completed)" in table.out
    assert [(each["id"], each["paused"], len(each["next_runs"]) > 0) for each in data.json] == [
        ("often", True, False),
        ("report", False, True),
    ]
    assert [each["id"] for each in missions.json] == [data.json[1]["last_run"]["id"]]
    await together(run("schedules", "resume", "often", *own), run("schedules", "delete", "report", *own))
    assert [(each.id, each.paused) for each in await org.schedules.list()] == [("often", False)]
