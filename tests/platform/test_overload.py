"""A busy worker queues new Missions, and one org's load does not hold up another org."""

import asyncio
import contextvars
import dataclasses
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.testing import ActivityEnvironment

import perdure
from perdure import App, Limits, tool
from perdure.activities.workers import heartbeats
from perdure.adapters.fair_slots import FairSlots
from perdure.adapters.postgres.platform import queue
from perdure.adapters.telemetry import waiting
from perdure.adapters.temporal.tries import StartedTry
from perdure.domain.lru import InUse, LruCache
from perdure.domain.missions.request import MissionKey
from perdure.domain.platform.load import CALLS_AT_ONCE, STARTS_AT_ONCE, Load, fairness_key
from perdure.services.missions import start
from perdure.testing import Call
from tests.support.harness import database, events, until
from tests.support.scenes import Gate, ended

pytestmark = pytest.mark.guarantee(60)


def key(number, org="large"):
    return MissionKey(org=org, id=f"m{number}")


def worker_of(slots, app=None):
    """Half of its slots are for new Missions."""
    return perdure.Worker(app, options={"max_concurrent_activities": slots, "graceful_shutdown_timeout": timedelta(0)})


async def queued(handle):
    return await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "queued")


def test_a_burst_is_taken_on_only_in_part():
    load = Load()
    taken = [load.admit(key(number), 0, others_queued=False) for number in range(1000)]
    assert taken == [True] * 64 + [False] * 936
    assert load.has_room(0, slow=False) and not load.has_room(0, slow=True)


async def test_a_burst_of_starts_waits_in_the_client_and_another_org_passes_it(client, monkeypatch):
    sent, answer = [], asyncio.Event()

    async def slow_temporal(_, row):
        sent.append(row.org)
        await answer.wait()
        return "a chain"

    monkeypatch.setattr(start, "start_workflow", slow_temporal)
    large, small = client.for_org(f"{client.org}-large"), client.for_org(f"{client.org}-small")
    starts = [asyncio.create_task(each.start("Hello")) for each in [*[large] * 3 * STARTS_AT_ONCE, small]]
    while len(sent) < STARTS_AT_ONCE:
        await asyncio.sleep(0.05)
    await asyncio.sleep(0.3)
    assert len(sent) == STARTS_AT_ONCE
    answer.set()
    await asyncio.gather(*starts)
    assert sent.index(small.org) < 2 * STARTS_AT_ONCE


def test_missions_between_their_steps_count_for_a_while():
    load = Load()
    for number in range(100):
        load.step_began(key(number))
        load.step_ended(key(number), 0)
    assert not load.has_room(1, slow=True)
    assert load.has_room(40, slow=True)


def test_a_backlog_in_temporal_counts_as_slowness_until_it_clears():
    load = Load()
    for number in range(40):
        load.step_began(key(number))

    def has_room_after(wait):
        for _ in range(40):
            load.expect(key(0), -wait)
            load.arrived(key(0), 0)
        return load.has_room(0, slow=False)

    assert [has_room_after(wait) for wait in (0.03, 0.5, 0.03, 0.5)] == [True, False, True, False]
    # All 40 are still in their steps.
    assert load.has_room(10, slow=False)


def test_a_worker_keeps_more_in_reserve_for_a_while_after_a_small_org_has_come():
    load = Load()
    for number in range(100):
        load.step_began(key(number))
    assert not load.is_slow(0.1, 0) and load.is_slow(0.2, 0)
    assert load.admit(key(1, "small"), 0, others_queued=True)
    assert load.is_slow(0.1, 59) and not load.is_slow(0.1, 61)


def test_half_of_the_slots_are_kept_however_idle_the_cpu_is():
    load = Load(most_steps=200)
    for _ in range(100):
        assert load.has_room(0, slow=False)
        load.step_began(key(1))
    assert not load.has_room(1000, slow=False)


def test_a_small_org_passes_the_queue_but_a_crowd_of_them_does_not():
    load = Load()
    for number in range(300):
        load.step_began(key(number))
    assert not load.admit(key(300), 0, others_queued=True)
    assert sum(load.admit(key(1, f"org{number}"), 0, others_queued=True) for number in range(500)) == 20
    assert load.admit(key(1, "later"), 6, others_queued=True)


def test_a_small_org_leaves_the_queue_only_while_there_are_slots_and_cpu_to_spare():
    load = Load(most_steps=100)
    for number in range(74):
        load.step_began(key(number))
    assert not load.lets_out_of_turn("large", 0, slow=False)
    assert not load.lets_out_of_turn("small", 0, slow=True)
    assert load.lets_out_of_turn("small", 0, slow=False)
    load.took_on(key(1, "small"), 0)
    assert not load.lets_out_of_turn("other", 0, slow=False)


def test_the_newest_missions_begin_only_while_authors_code_holds_many_slots():
    load = Load(most_steps=100)
    for number in range(74):
        load.step_began(key(number))
    assert load.lets_newest_begin(25, 0, slow=False)
    assert not load.lets_newest_begin(24, 0, slow=False) and not load.lets_newest_begin(25, 0, slow=True)
    load.took_on(key(74), 0)
    assert not load.lets_newest_begin(74, 0, slow=False)


async def test_a_step_that_may_wait_behind_others_in_the_sdk_is_not_taken_for_lost(monkeypatch):
    beats, environment, now = heartbeats.Heartbeats(None), ActivityEnvironment(), datetime.now(UTC)
    waiting = StartedTry("m1", "run", "2", 1, "worker", now, now)

    def step():
        with beats.beating(None):
            pass

    def run_step(**info):
        environment.info = dataclasses.replace(environment.info, **info)
        environment.run(step)
        beats.close()

    monkeypatch.setattr(heartbeats, "_DRAINED_SECONDS", 3600)
    assert not beats.may_have(waiting)
    run_step(is_local=True)
    assert beats.may_have(waiting)
    run_step(is_local=False, started_time=now - timedelta(seconds=1))
    assert beats.may_have(waiting)
    run_step(started_time=now + timedelta(seconds=1))
    assert not beats.may_have(waiting)


def test_a_long_org_name_has_a_fairness_key_of_its_own():
    first, second = fairness_key("x" * 99 + "a"), fairness_key("x" * 99 + "b")
    assert first != second and len(first) == 64


def test_a_cache_keeps_all_that_is_in_use_and_then_shrinks():
    now = [0]
    cache = LruCache(2, in_use=InUse(seconds=10, clock=lambda: now[0]))
    for number in range(5):
        cache.put(number, str(number))
    assert [cache.get(number) for number in range(5)] == list("01234")
    now[0] = 11
    cache.put(5, "5")
    assert [cache.get(number) for number in range(6)] == [None] * 4 + ["4", "5"]


async def test_orgs_take_turns_at_slots_and_a_cancelled_waiter_loses_none():
    slots, served = FairSlots(1), []

    async def use(org, name):
        async with slots.taken(org):
            served.append(name)

    async with slots.taken("large"):
        waiters = [asyncio.create_task(use("large", f"l{number}")) for number in range(4)]
        waiters.append(asyncio.create_task(use("small", "s")))
        await asyncio.sleep(0)
        waiters[2].cancel()
    # It has just been given the slot, and has yet to run.
    waiters[0].cancel()
    await asyncio.wait(waiters)
    assert served == ["s", "l1", "l3"]
    assert slots.free == 1


async def test_a_queued_mission_spends_nothing_and_begins_when_there_is_room(client, scripted_model):
    gate, app = Gate("Done"), App(router=lambda ctx: perdure.Route(route="direct"), limits=Limits(max_seconds=600))
    scripted_model.on("task", gate)
    async with worker_of(4, app):
        begun = [await client.start("First", app=app), await client.start("Second", app=app)]
        await gate.reached(2)
        third = await client.start("Third", app=app)
        await queued(third)
        fourth = await client.start("Fourth", app=app)
        assert "number 2 in its org's queue" in (await queued(fourth)).waiting_on.detail
        assert {each.id for each in await client.list(waiting_on="queued")} == {third.id, fourth.id}

        assert (await third.cancel()).status == "applied"
        assert (await ended(third, "cancelled")).usage.model_calls == 0
        assert "number 1 in" in (await queued(fourth)).waiting_on.detail

        other = await client.for_org("small").start("Another org's", app=app)
        assert (await gate.reached(3)).mission == other.id
        gate.open()
        for handle in (*begun, fourth, other):
            assert (await ended(handle)).usage.model_calls == 1


async def test_another_worker_takes_up_the_queue_with_orgs_in_turn(client, scripted_model):
    gate, app = Gate("Done"), App(router=lambda ctx: perdure.Route(route="direct"))
    scripted_model.on("task", gate)
    orgs = {org: client.for_org(org) for org in "ab"}
    async with worker_of(4, app):
        for org in orgs.values():
            await org.start("Hold a slot", app=app, id="first")
        await gate.reached(2)
        behind = []
        for id in ("a1", "a2", "a3", "b1"):
            behind.append(await orgs[id[0]].start("Wait", app=app, id=id))
            await queued(behind[-1])
        async with worker_of(4, app):
            await gate.reached(4)
            assert {request.mission for request in gate.arrivals[2:4]} == {"a1", "b1"}
            gate.open()
            for handle in behind:
                await ended(handle)


async def test_a_wide_turn_runs_a_part_of_its_calls_at_a_time(client, scripted_model):
    running, most, full = set(), [0], asyncio.Event()

    @tool(effect="read")
    async def fetch(page: int) -> str:
        """Fetch a page."""
        running.add(page)
        most[0] = max(most[0], len(running))
        if len(running) == CALLS_AT_ONCE:
            asyncio.get_running_loop().call_later(0.5, full.set)
        await full.wait()
        running.remove(page)
        return "ok"

    app = App(tools=[fetch], router=lambda ctx: perdure.Route(route="direct"))
    scripted_model.on("task", [Call("fetch", page=page) for page in range(CALLS_AT_ONCE + 8)], "Done")
    async with worker_of(100, app):
        handle = await client.start("Fetch them", app=app)
        await ended(handle)
    assert most == [CALLS_AT_ONCE]
    assert sum(message["role"] == "tool" for message in await handle.transcript("answer")) == CALLS_AT_ONCE + 8


async def test_a_queued_mission_of_a_small_org_does_not_wait_for_those_that_wait_for_it(client, scripted_model):
    gate, app = Gate("Done"), App(router=lambda ctx: perdure.Route(route="direct"))
    scripted_model.on("task", lambda request: gate(request) if request.mission.startswith("caller") else "Served")
    async with worker_of(4, app):
        callers = [await client.start("Hold a slot", app=app, id=f"caller{number}") for number in range(2)]
        await gate.reached(2)
        callers.append(await client.start("Wait", app=app, id="caller2"))
        await queued(callers[-1])
        with pytest.MonkeyPatch.context() as patch:
            # As when too many have just passed the queue.
            patch.setattr(Load, "_may_pass", lambda *_: False)
            callee = await client.for_org("small").start("Serve them", app=app)
            await queued(callee)
        assert (await ended(callee)).answer == "Served"
        assert len(gate.arrivals) == 2
        gate.open()
        for handle in callers:
            await ended(handle)


@pytest.mark.parametrize("waits", ["for the result", "on the events", "out of sight"])
async def test_missions_that_wait_for_missions_of_their_own_org_all_end(client, scripted_model, monkeypatch, waits):
    gate, waiting, both_wait = Gate(Call("ask_another")), [], asyncio.Event()

    @tool(effect="read", timeout=3600)
    async def ask_another() -> str:
        """Have another Mission answer."""
        waiting.append(id := f"callee{len(waiting)}")
        if len(waiting) == 2:
            both_wait.set()
        await both_wait.wait()
        handle = await client.start("Answer", app=app, id=id)
        if waits == "out of sight":
            # As through the HTTP service, which cannot tell that its caller is a step.
            await asyncio.create_task(handle.result(), context=contextvars.Context())
        elif waits == "on the events":
            [event async for event in handle.events()]
        return (await handle.result()).answer

    if waits != "out of sight":
        monkeypatch.setattr(Load, "lets_newest_begin", lambda *_, **__: False)
    app = App(tools=[ask_another], router=lambda ctx: perdure.Route(route="direct"))
    scripted_model.on(
        "task", lambda request: gate(request) if "caller" in request.mission and request.turn == 1 else "Served"
    )
    async with worker_of(4, app):
        callers = [await client.start("Ask", app=app, id=f"caller{number}") for number in range(2)]
        await gate.reached(2)
        # It is ahead of the callees in the queue, and must not take the slot that is left for them.
        callers.append(await client.start("Ask", app=app, id="caller2"))
        await queued(callers[2])
        gate.open()
        for handle in callers:
            assert (await ended(handle)).answer == "Served"


async def test_time_in_the_queue_is_not_taken_from_the_time_budget(client, scripted_model):
    gate, app = Gate("Done"), App(router=lambda ctx: perdure.Route(route="direct"), limits=Limits(max_seconds=600))
    scripted_model.on("task", gate)
    async with worker_of(2, app):
        await client.start("Hold the slot", app=app)
        await gate.reached(1)
        handle = await client.start("Wait", app=app)
        await queued(handle)
        async with database() as connection:
            await connection.execute(
                """UPDATE perdure.missions SET created_at = created_at - interval '1 hour',
                       queued_at = queued_at - interval '1 hour', working_since = working_since - interval '1 hour'
                   WHERE id = $1""",
                handle.id,
            )
            await connection.execute(
                "UPDATE perdure.events SET time = time - interval '1 hour' WHERE mission = $1", handle.id
            )
        gauges = await waiting.read(client._stores.db)
        assert gauges.counts == {(client.org, "perdure", "queued"): 1} and min(gauges.ages.values()) >= 3600
        gate.open()
        await ended(handle)
        assert not await events(handle, "interaction.opened")
        assert (await client._stores.db.mission(MissionKey(org=client.org, id=handle.id))).worked_seconds < 600


async def test_the_queue_moves_on_after_an_unexpected_error(client, scripted_model, monkeypatch, caplog):
    errors, next_after = [RuntimeError("out of the blue")] * 2, queue.next_after

    async def failing(*arguments):
        if errors:
            raise errors.pop()
        return await next_after(*arguments)

    monkeypatch.setattr(queue, "next_after", failing)
    monkeypatch.setattr(Load, "admit", lambda *_, **__: False)
    scripted_model.on("route", {"route": "direct"}).on("task", "Done")
    async with worker_of(4):
        await ended(await client.start("Go"))
    assert caplog.text.count("out of the blue") == 1


async def test_a_step_that_waits_for_a_slot_shows_as_queued(client, scripted_model):
    gate, app = Gate("Done"), App(router=lambda ctx: perdure.Route(route="direct"))
    scripted_model.on("task", gate)
    async with worker_of(1, app):
        first = await client.start("Hold the slot", app=app)
        await gate.reached(1)
        second = await client.for_org("small").start("Pass the queue", app=app)
        assert "free slot" in (await queued(second)).waiting_on.detail
        gate.open()
        for handle in (first, second):
            await ended(handle)
