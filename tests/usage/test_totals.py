"""Usage totals against the Missions' own. The model is scripted."""

import asyncio
import itertools
import json
import random
import secrets
import threading
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta

import pytest
from command import perdure, together
from harness import database, eventually, plan, task
from mock_endpoint import Server, chunk
from refund_desk import app as desk
from refund_desk import clerk, handled
from scenes import asked, ended, serving
from service import served

from perdure import Agent, App, InvalidInput, Limits, ModelProfile
from perdure.adapters.postgres.usage import totals
from perdure.services.platform import catching_up

pytestmark = pytest.mark.guarantee(73)

COUNTS = ("model_calls", "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
PRICES = {"input_price": 2, "output_price": 8}
TODAY = datetime.now(UTC).date()


@pytest.fixture
def client(client):
    return client.for_org(f"org-{secrets.token_hex(4)}")


async def assert_sum_of_missions(client):
    own, total = [each.usage for each in await client.list()], (await client.usage()).total
    assert {name: getattr(total, name) for name in COUNTS} == {
        name: sum(getattr(usage, name) or 0 for usage in own) for name in COUNTS
    }
    assert total.cost == pytest.approx(sum(usage.cost or 0 for usage in own))
    return total


async def test_each_try_counts_for_its_own_model_and_totals_outlast_their_missions(client, monkeypatch):
    def reply(body):
        if body["model"].startswith("breaks"):
            return [chunk(content="Half of a")]
        return '{"route": "mission"}' if body.operation == "route" else "Done."

    models = {
        "default": ModelProfile(**PRICES),
        "dear": ModelProfile(model="breaks-dear", fallback=["unpriced"], **PRICES),
        "unpriced": ModelProfile(model="unpriced"),
        "cheap": ModelProfile(model="breaks-cheap", fallback=["free"], **PRICES),
        "free": ModelProfile(model="free", input_price=0, output_price=0),
    }
    app = App("shop", agents=[Agent("billing", model="dear"), Agent("stock", model="cheap")], models=models)
    async with Server() as server:
        monkeypatch.setenv("LLM_API_BASE", server.base)
        server.reply = reply
        async with serving(app):
            work = plan(task("a", agent="billing"), task("b", agent="stock"))
            done = await ended(await client.start("Work", app=app, user="ann", plan=work))
            live = await client.start("Work", app=app, user="bob", limits=Limits(max_model_calls=1))
            assert (await asked(live)).kind == "budget"

    total = await assert_sum_of_missions(client)
    assert total.model_calls == len(server.requests)
    rows = {(row.agent, row.model): row for row in (await client.usage(["agent", "model"], user="ann")).rows}
    assert {key: (row.model_calls, row.unpriced_calls, row.cost and row.cost > 0) for key, row in rows.items()} == {
        ("billing", "breaks-dear"): (1, 0, True),
        ("billing", "unpriced"): (1, 1, None),
        ("stock", "breaks-cheap"): (1, 0, True),
        ("stock", "free"): (1, 0, 0),
        (None, "scripted"): (1, 0, True),
    }
    unpriced = rows["billing", "unpriced"]
    assert total.unpriced_tokens == unpriced.input_tokens + unpriced.output_tokens
    [row] = (await client.usage(["app", "release", "trial"], release=done.release[:12], since=TODAY)).rows
    assert (row.app, row.release, row.trial, row.cost) == ("shop", done.release, False, total.cost)
    assert (await client.for_org("another").usage()).rows == ()

    before = await client.usage("user")
    assert (await client.prune(older_than=timedelta(0), confirm=True)).missions == 1
    assert await client.usage("user") == before
    await client.prune(user="ann", confirm=True)
    after = await client.usage("user")
    assert (after.total, {row.user for row in after.rows}) == (before.total, {None, "bob"})


async def test_a_discarded_first_turn_counts(model, client, monkeypatch):
    def route(_):
        assert started.wait(60)
        return {"route": "mission"}

    def turn(_):
        started.set()
        return "Done"

    started = threading.Event()
    monkeypatch.setenv("LLM_EARLY_TURN", "true")
    monkeypatch.setenv("LLM_INPUT_PRICE", "3")
    model.early_turns = True
    model.on("route", route).on("plan", plan("a")).on("task", turn).on("aggregate", "Done")
    async with serving():
        await ended(handle := await client.start("Work"))

    assert "discarded" in [call.operation for call in await handle.model_calls()]
    await assert_sum_of_missions(client)


async def test_a_trials_calls_count_and_are_told_apart(model, client):
    model.on("task", clerk)
    await handled(client, "A-1")
    live = (await client.usage()).total.model_calls

    trial = (await client.trials.run(app=desk)).trial

    assert {row.trial: row.model_calls for row in (await client.usage("trial")).rows} == {
        False: live,
        True: trial.spent.model_calls,
    }
    assert (await client.usage()).total.model_calls == len(model.requests) > live
    assert [each.id for each in await client.list(search="order")] == ["A-1"]


async def enter(org, entries):
    """As the triggers would, for calls on other days."""
    async with database() as db:
        await db.executemany(
            "INSERT INTO perdure.usage_entries VALUES ($1, $2, $3, 'shop', '', $4, '', $5, 1, $6, 0, 0, 0, $7)",
            [(org, *entry) for entry in entries],
        )


async def test_every_grain_and_period_gives_the_same_figures_also_after_erasing_a_users_past(client, monkeypatch):
    def expected(by, since, until):
        tokens = Counter()
        for day, user, model, trial, used, _ in entries:
            if since <= day <= until:
                fields = {"day": day, "user": user or None, "model": model, "trial": trial, "release": None}
                tokens[tuple(fields[group] for group in by)] += used
        return tokens

    async def check():
        with_users = (["user"], ["user", "trial"], ["day", "user"], ["user", "model"], ["user", "model", "release"])
        for by in (*with_users, ["model"], ["day"], []):
            for since, until in [(date.min, date.max), *(sorted(chance.sample(days, 2)) for _ in range(3))]:
                rows = (await client.usage(by, since=since, until=until)).rows
                found = {tuple(getattr(row, group) for group in by): row.input_tokens for row in rows}
                assert found == expected(by, since, until), (by, since, until)

    chance, days = random.Random(1), [TODAY - timedelta(n) for n in range(1, 200)]
    kinds = itertools.product(days, ("ann", "bob", ""), ("large", "small"), (False, True))
    entries = [(*kind, chance.randint(1, 999), None) for kind in chance.choices([*kinds], k=1500)]
    await enter(client.org, entries)
    async with database() as db:
        due = "SELECT count(*) < 1500 FROM perdure.usage_entries WHERE org = $1"
        monkeypatch.setattr(catching_up, "_ROUND_SECONDS", 0.01)
        monkeypatch.setattr(totals, "_ENTRIES", 100)
        async with serving():
            await eventually(lambda: db.fetchval(due, client.org))
            reports = await asyncio.gather(*(client.usage([]) for _ in range(3)))
    assert [each.total.model_calls for each in reports] == [1500] * 3
    await check()

    cutoff = TODAY - timedelta(70)
    await client.prune(user="ann", older_than=datetime.now(UTC) - datetime.combine(cutoff, time(12), UTC), confirm=True)
    entries = [(day, "" if user == "ann" and day <= cutoff else user, *rest) for day, user, *rest in entries]
    await check()
    assert (await client.usage(trial=True)).total.model_calls == sum(entry[3] for entry in entries)
    for wrong in ({"by": "week"}, {"since": days[0], "until": days[1]}, {"since": "soon"}):
        with pytest.raises(InvalidInput):
            await client.usage(**wrong)


@pytest.mark.service
async def test_the_command_and_the_service_give_a_table_json_and_csv(model):
    day = date(2026, 3, 1)
    async with served(worker=False) as service:
        http = await service.http("acme", ["read"])
        await enter("acme", [(day, "=cmd()", "large", False, 1200, 0.5), (day, "zoë", "local", True, 30, None)])
        report = await http.ok("GET", "/v1/usage?by=user&by=model&until=2026-03-01")
        file = await http.get("/v1/usage.csv?by=user&by=model")
        assert (await http.ok("GET", "/v1/usage?since=2026-03-02"))["rows"] == []
        assert "by" in await http.refused(422, "GET", "/v1/usage.csv?by=week")
        usage = ("usage", "--org", "acme", "--by", "user,model")
        table, as_json, as_csv = await together(
            perdure(*usage), perdure(*usage, "--until", "2026-03-01", "--json"), perdure(*usage, "--csv")
        )

    assert (report["timezone"], report["total"]["cost"], report["total"]["unpriced_calls"]) == ("UTC", 0.5, 1)
    assert json.loads(as_json.out) == report
    assert file.headers["content-type"] == "text/csv; charset=utf-8"
    assert file.text.splitlines() == as_csv.out.splitlines()
    assert file.text.splitlines()[1:] == ['"\'=cmd()","large",1,1200,0,0,0,0.5,0,0', '"zoë","local",1,30,0,0,0,"",1,30']
    assert table.out.splitlines() == [
        "USER    MODEL  CALLS  TOKENS IN  CACHED  TOKENS OUT     COST  UNPRICED CALLS",
        "=cmd()  large      1      1,200       0           0   0.5000               0",
        "zoë     local      1         30       0           0  unknown               1",
        "Total              2      1,230       0           0   0.5000               1",
    ]
    assert "leaves out 1 call and 30 tokens" in table.err
