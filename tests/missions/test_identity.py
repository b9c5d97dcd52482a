"""Whose a Mission is: its id, org, user, release and conversation."""

import asyncio
import json
import secrets

import pytest
from harness import database, events, plan, task, worker
from temporalio import activity

import perdure
from perdure import App, InvalidInput, Limits, NotFound, Refused, ToolContext, tool
from perdure.activities.missions import admission
from perdure.testing import Call, Failure


async def test_an_admission_that_hangs_as_a_local_activity_moves_to_a_regular_one(model, client, monkeypatch):
    pin, tries = admission._pin, []

    async def hang_if_local(*arguments, **keywords):
        tries.append(activity.info().is_local)
        return await (asyncio.Event().wait() if tries[-1] else pin(*arguments, **keywords))

    monkeypatch.setattr(admission, "_pin", hang_if_local)
    model.on("task", "done").on("aggregate", "the answer")
    async with worker(App("shop")):
        assert (await (await client.start("Go", app="shop", plan=plan("a"))).result()).status == "completed"
    assert tries == [True, False]


@pytest.mark.guarantee(1)
async def test_a_mission_and_its_retry_keep_the_release_that_admitted_it(model, client):
    @tool(effect="read")
    def newer() -> str:
        return ""

    model.on("route", {"route": "clarify", "questions": ["Which?"]}, {"route": "direct"}).on("task", Failure(400))
    async with worker(App("shop", instructions="OLD RULES", limits=Limits(max_attempts=2, max_plan_versions=1))):
        handle = await client.start("Go", app="shop")
        admitted = await handle.wait()
    async with worker(App("shop", instructions="NEW RULES", tools=[newer], limits=Limits(max_attempts=5))):
        await handle.answer(admitted.interactions[0].id, "That one")
        failed = await handle.result()
        model.on("task", "done")
        retried = await (await handle.retry()).result()
        pinned = list(model.requests)
        fresh = await (await client.start("Go", app="shop")).result()
    assert (failed.status, failed.tasks[0].attempts, retried.status) == ("failed", 2, "completed")
    assert admitted.release == failed.release == retried.release != fresh.release
    assert (retried.org, retried.app) == (admitted.org, admitted.app) == ("default", "shop")
    assert all(
        "OLD RULES" in each.text and "NEW RULES" not in each.text and "newer" not in each.tools for each in pinned
    )
    assert "NEW RULES" in model.requests[-1].text and "newer" in model.requests[-1].tools


@pytest.mark.guarantee(2)
async def test_starting_a_known_id_again_joins_it_before_during_and_after_its_run(model, client):
    def start():
        return client.start("Go", id="ticket-1", context={"a": 1, "b": 2})

    model.on("task", "done")
    handles = await asyncio.gather(*(start() for _ in range(5)))
    assert sorted(handle.joined for handle in handles) == [False, *[True] * 4]
    async with worker():
        assert (await start()).joined
        first = await handles[0].result()
        again = await client.start("Go", id="ticket-1", context={"b": 2, "a": 1})
        assert again.joined and await again.result() == first
    assert len(model.requests) == 2 and len(await client.list()) == 1


@pytest.mark.guarantee(1, 2)
async def test_a_different_request_under_a_known_id_is_refused_and_changes_nothing(model, client):
    model.on("task", "done")
    first = await perdure.run("Go", id="ticket-2")
    differences = {
        "request": "Stop",
        "app": "shop",
        "user": "u-8",
        "context": {"a": 1},
        "conversation": "c-1",
        "plan": plan("a"),
        "limits": Limits(max_turns=1),
    }
    for name, value in differences.items():
        with pytest.raises(Refused, match="different request"):
            await client.start(**{"request": "Go", "id": "ticket-2", name: value})
    assert await client.handle("ticket-2").status() == first


async def test_a_run_carries_its_mission_on_after_the_app_was_edited(model, client):
    await client.start("Go", id="ticket-3", app=App(instructions="As first written."))
    model.on("task", "done")
    assert (await perdure.run("Go", id="ticket-3", app=App(instructions="As edited after the crash."))).answer == "done"


@pytest.mark.guarantee(3)
async def test_a_conversation_has_one_live_mission_however_many_start_at_once(model, client):
    starts = [client.start(f"Request {number}", conversation="c-1") for number in range(5)]
    outcomes = await asyncio.gather(*starts, return_exceptions=True)
    [winner] = [each for each in outcomes if not isinstance(each, Refused)]
    assert [each.id for each in await client.list(conversation="c-1")] == [winner.id]
    model.on("task", "done")
    async with worker():
        await winner.result()
        assert (await (await client.start("Next", conversation="c-1")).result()).answer == "done"


@pytest.mark.guarantee(3)
@pytest.mark.parametrize("route", ["direct", "mission", "clarify"])
async def test_a_later_mission_sees_the_conversations_earlier_turns(model, client, route):
    model.on("task", "The river is the Wye")
    async with worker():
        await (await client.start("Where are the otters?", conversation="c-1")).result()
        model.requests.clear()
        model.on("route", {"route": route, "questions": ["When?"]}, {"route": "direct"})
        model.on("plan", plan("a")).on("task", "x").on("aggregate", "y")
        handle = await client.start("And how many?", conversation="c-1")
        for question in (await handle.wait()).interactions:
            await handle.answer(question.id, "Today")
        assert (await handle.result()).status == "completed"
        assert all("Where are the otters?" in each.text and "the Wye" in each.text for each in model.requests)
        await (await client.start("Hello", conversation="c-2")).result()
    assert "otters" not in model.requests[-1].text


async def test_tools_get_the_callers_identity_and_context_and_the_model_does_not(model, client):
    seen = []

    @tool(effect="read")
    def whoami(ctx: ToolContext) -> str:
        seen.append((ctx.org, ctx.user, ctx.mission, ctx.task, ctx.context.pop("session"), ctx.deps))
        return "ok"

    model.on("route", {"route": "mission"}).on("plan", plan(task("a", acceptance=["right"])))
    model.on("task", Call("whoami"), Call("whoami"), "x").on("aggregate", "done")
    caller = {"org": "acme", "user": "u-7", "context": {"session": "hidden-4711"}, "deps": "pool"}
    mission = await perdure.run("Go", app=App(tools=[whoami]), **caller)
    assert seen == [("acme", "u-7", mission.id, "a", "hidden-4711", "pool")] * 2
    log = await events(client.for_org("acme").handle(mission.id))
    assert "hidden-4711" not in json.dumps([request.body for request in model.requests]) + repr(log) + repr(mission)


async def test_every_row_of_a_mission_says_whose_it_is(model, client):
    org = f"org-{secrets.token_hex(4)}"
    calls = [Call("save_artifact", name="a.txt", content="x"), Call("ask_user", question="Sure?")]
    model.on("task", calls, "done")
    async with database() as db, worker():
        tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")
        tables = {name for (name,) in tables} - {"deployment", "workers", "migrations", "blob_holds", "comparisons"}
        # A trial is the org's, and its cases are deleted with their Missions.
        tables -= {"trials", "trial_cases"}
        # Totals outlast their Missions, and what is indexed or due goes with them.
        tables -= {"usage_totals", "uncounted_missions", "search_index", "search_queue"}

        async def rows():
            sql = "SELECT org, user_id, to_jsonb(t)::text FROM perdure.{} t"
            return {(table, *row) for table in tables for row in await db.fetch(sql.format(table))}

        before = await rows()
        handle = (await client.for_org(org).conversation("c-1", user="u-7").send("Go")).handle
        [question] = (await handle.wait()).interactions
        await handle.guide("Be brief")
        await handle.answer(question.id, "yes")
        await handle.result()
        written = await rows() - before
    assert {(row[1], row[2]) for row in written} == {(org, "u-7")}
    # Those left out hold rows only for a budgeted call, an abandoned effect, a pruned key, a crash, a file, a picture
    # or a secret, or for an executor, a note, a promotion, a lease, memory, an idea, a schedule, a workflow or
    # the service.
    rare = {
        "reservations",
        "claims",
        "used_keys",
        "trial_calls",
        "trial_uses",
        "code_runs",
        "attachments",
        "images",
        "secrets",
        "remembered",
        "notes",
        "webhooks",
        "deliveries",
        "a2a_messages",
        "agent_versions",
        "channel_moves",
        *("memories", "memory_keys", "forgotten", "proposals", "insights_seen", "ideas", "idea_events"),
        "leases",
        *("feedback", "datasets", "dataset_cases", "dataset_files"),
        *("notifications", "timed_out_waits"),
        *("schedules", "workflow_calls"),
        *("api_keys", "grants", "bindings"),
    }
    assert {row[0] for row in written} >= tables - rare


@pytest.mark.guarantee(1, 30)
async def test_two_orgs_use_the_same_ids_and_see_nothing_of_each_other(model, client):
    @tool(effect="idempotent")
    async def sign(ctx: ToolContext) -> str:
        await ctx.save_artifact("who.txt", ctx.org)
        return f"signed by {ctx.org}"

    app = App("shop", tools=[sign])
    model.on("task", Call("sign"), lambda request: request.results[0])
    clients = [client, client.for_org("acme"), client.for_org("globex")]
    async with worker(app):
        handles = [await each.start(f"For {each.org}", app=app, id="same", conversation="c-1") for each in clients]
        for each, handle in zip(clients, handles, strict=True):
            assert (await handle.result()).answer == f"signed by {each.org}"
            assert await handle.read_artifact("who.txt") == each.org.encode()
            assert [(item.id, item.org) for item in await each.list()] == [("same", each.org)]
        await (await clients[1].start("More", app=app, conversation="c-1")).result()
    assert "signed by acme" in model.requests[-1].text and "globex" not in model.requests[-1].text
    stranger = client.for_org("initech").handle("same")
    for read in (stranger.status(), stranger.read_artifact("who.txt"), events(stranger), stranger.cancel()):
        with pytest.raises(NotFound):
            await read


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"request": " \n"}, "empty"),
        ({"id": "acme/x"}, "not a valid Mission id"),
        ({"id": ""}, "not a valid Mission id"),
        ({"conversation": "a b"}, "conversation"),
        ({"app": "my app"}, "App name"),
        ({"user": "u" * 300}, "user"),
        ({"context": {"when": object()}}, "not JSON"),
        ({"context": {"all": "x" * 2**21}}, "1 MiB"),
        ({"files": ["missing.csv"]}, "not a file"),
        ({"workspace": "missing"}, "not a folder"),
        ({"output": dict}, "pydantic"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
async def test_a_bad_start_is_refused_with_the_reason_and_leaves_nothing(client, arguments, said):
    with pytest.raises(InvalidInput, match=said):
        await client.start(**{"request": "Go", **arguments})
    assert await client.list() == []


async def test_a_mission_keeps_its_title_short_and_printable(client):
    await client.start("Clear\x1b[2J the\nscreen " + "x" * 500)
    [listed] = await client.list()
    assert listed.title.isprintable() and listed.title.startswith("Clear") and len(listed.title) <= 80
