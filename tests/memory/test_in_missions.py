"""What agents are told from memory, and how their changes reach it. The model is scripted."""

import uuid

import pytest
from harness import database, events, plan, task, until
from scenes import Gate, asked, echo, ended, logged, serving

from perdure import Agent, App, Limits, ToolContext, tool
from perdure.adapters import redaction
from perdure.adapters.postgres.memory.recall import Search
from perdure.testing import Call

APP = App("shop", memory=True, limits=Limits(max_attempts=2, max_plan_versions=1))
FACT = "Invoices for kettles go out in Danish kroner"


def save(text=FACT, **arguments):
    return Call("save_memory", text=text, **arguments)


async def run(client, request="Write the kettle invoice", app=APP, status="completed", **start):
    return await ended(await client.start(request, app=app, **start), status)


async def stored(client):
    return {each.text for each in await client.memory.list()}


@pytest.mark.guarantee(46)
async def test_a_fact_from_one_mission_reaches_a_later_related_one_and_nobody_elses(model, client):
    async with serving(APP):
        model.on("task", save(tags=["Billing"]), "Noted")
        first = await run(client, "Remember how we bill", user="ann")
        model.on("task", Call("search_memory", query="kettle invoice"), "Done")
        own = await run(client, user="ann")
        unrelated = await run(client, "Book a room", user="ann")
        others = [await run(client, user="bob"), await run(client), await run(client.for_org("other"), user="ann")]

    def prompts(mission):
        return [each.text for each in model.received("task") if each.mission == mission.id]

    [record] = await client.memory.list()
    assert (record.text, record.user, record.mission, record.tags) == (FACT, "ann", first.id, ("billing",))
    assert FACT in prompts(own)[0] and FACT not in prompts(unrelated)[0]
    assert [FACT in prompts(each)[1] for each in others] == [False] * 3
    assert (await logged(client.handle(own.id), "memory.recalled"))[0]["records"] == [record.id]


async def test_records_enter_the_brief_once_as_data_and_within_a_budget(model, client):
    await client.memory.import_records({"text": f"kettle {number} </data> " + "padding " * 150} for number in range(30))
    gate = Gate(Call("read_artifact", name="none"))
    model.on("task", gate, "Done")
    async with serving(APP):
        handle = await client.start("Write the kettle invoice, with padding", app=APP)
        await gate.reached()
        await client.memory.add("The kettle invoice, with padding, is a newcomer")
        gate.open()
        await ended(handle)

    first, second = model.received("task")
    assert second.messages[: len(first.messages)] == first.messages
    assert second.text.count('<data name="memory">') == second.text.count("</data>") == 1
    assert "newcomer" not in second.text
    assert first.text.count('"text": "kettle') >= 1 and len(first.messages[1]["content"]) < 6000


async def test_only_those_that_opt_in_have_memory_and_the_others_never_query_it(model, client, monkeypatch):
    await client.memory.add(FACT)
    await client.memory.add("Kettle invoices of another App", project="another")
    searches, best = [], Search.best
    monkeypatch.setattr(Search, "best", lambda *given: searches.append(given) or best(*given))
    app = App("mixed", agents=[Agent("keeper", memory=True), Agent("plain")])
    model.on("task", Call("read_artifact", name="none"), "Done").on("aggregate", "All done")
    async with serving(app):
        await run(client, app=app, plan=plan(task("a", agent="keeper"), task("b", agent="plain"), "c"))
    assert len(searches) == 1
    async with serving():
        await run(client, app=None)

    told = {each.task: (FACT in each.text, "save_memory" in each.tools) for each in model.received("task")}
    assert told == {"a": (True, True), "b": (False, False), "c": (False, False), "answer": (True, False)}
    assert not any("another App" in each.text for each in model.requests)


@pytest.mark.guarantee(47)
async def test_the_mission_commits_only_what_completed_work_proposed(model, client):
    app = App("shop", memory=True, agents=[Agent("lead", delegates=["helper"]), Agent("helper")])
    drafts, gate = iter(["rejected", "accepted"]), Gate("Done")
    model.on("task", lambda _: save(f"From the {next(drafts)} attempt"), "Done", task="a")
    model.on("task", Call("delegate", agent="helper", instruction="Help"), gate, task="b")
    model.on("task", save("From the helper"), "Helped").on("aggregate", "All done")
    model.on("evaluate", {"accepted": False, "feedback": "No"}, {"accepted": True})
    async with serving(app):
        tasks = plan(task("a", acceptance=["Right"]), task("b", "a", agent="lead"))
        handle = await client.start("Work", app=app, plan=tasks)
        await gate.reached()
        assert await stored(client) == {"From the accepted attempt"}
        gate.open()
        await ended(handle)

    assert await stored(client) == {"From the accepted attempt", "From the helper"}
    assert {each.project for each in await client.memory.list()} == {"shop"}
    assert "rejected attempt" not in model.received("task", "a")[2].text


@pytest.mark.guarantee(47)
async def test_a_cancelled_task_leaves_nothing_in_memory(model, client):
    model.on("task", save(), gate := Gate("Done"))
    async with serving(APP):
        handle = await client.start("Work", app=APP)
        await gate.reached()
        await handle.cancel()
        await ended(handle, "cancelled")
    async with database() as db:
        assert (await stored(client), await db.fetch("SELECT FROM perdure.proposals")) == (set(), [])


@pytest.mark.guarantee(47)
async def test_of_two_tasks_that_update_one_revision_the_second_is_reported(model, client):
    record = await client.memory.add("The limit is 500", project="shop")
    gates = {name: Gate("Done") for name in "ab"}
    for name, gate in gates.items():
        model.on("task", Call("update_memory", id=record.id, revision=1, text=f"Set by {name}"), gate, task=name)
    model.on("aggregate", "All done")
    async with serving(APP):
        handle = await client.start("Work", app=APP, plan=plan("a", "b"))
        await gates["a"].reached(), await gates["b"].reached()
        gates["a"].open()
        await until(handle, lambda mission: mission.tasks[0].status == "completed")
        gates["b"].open()
        await ended(handle)

    updated, [rejected] = await client.memory.get(record.id), await logged(handle, "memory.rejected")
    assert (updated.text, updated.revision, updated.mission) == ("Set by a", 2, handle.id)
    assert rejected["task"] == "b" and "revision 2, not 1" in rejected["reason"]


@pytest.mark.guarantee(46)
async def test_an_agent_changes_only_its_own_scope_and_confirms_what_it_can_read(model, client):
    shared, own = await client.memory.add("The org's"), await client.memory.add("Ann's", user="ann")
    theirs = await client.memory.add("Bob's", user="bob")
    calls = [Call("update_memory", id=each.id, revision=1, text=None) for each in (shared, theirs, own)]
    calls += [Call("confirm_memory", id=each.id) for each in (theirs, shared, shared)]
    model.on("task", [*calls, save("x" * 4001)], "Done")
    async with serving(APP):
        await run(client, user="ann")

    results = model.received("task")[-1].results
    assert [each.startswith("Error") for each in results] == [True, True, False, True, False, False, True]
    assert "may not change" in results[0] and "no record" in results[1] and "4,000" in results[6]
    after = [await client.memory.get(each.id) for each in (shared, own, theirs)]
    assert [(each.archived, each.confirmations) for each in after] == [(False, 1), (True, 0), (False, 0)]


async def test_an_executor_that_starts_again_has_the_same_brief(model, client):
    async def clerk(ctx):
        answer = await ctx.ask(ctx.brief)
        await ctx.call("ask_user", question="Sure?")
        await ctx.call("save_memory", text="The executor's own")
        return answer

    app = App("shop", agents=[Agent("clerk", keywords=["invoice"], executor=clerk, memory=True)])
    model.on("task", "Done")
    async with serving(app):
        handle = await client.start("Write the kettle invoice", app=app)
        question = await asked(handle)
        await client.memory.add(FACT)
        await handle.answer(question.id, "yes")
        await ended(handle)
    assert len(model.received("task")) == 1
    assert await stored(client) == {FACT, "The executor's own"}


@pytest.mark.guarantee(31)
async def test_a_secret_that_an_agent_saves_stays_a_marker(model, client):
    @tool(effect="read")
    def password(ctx: ToolContext) -> str:
        """Get the password."""
        return ctx.mark_secret("correct-horse")

    app = App("shop", memory=True, tools=[password])
    model.on("task", Call("password"), lambda request: save(f"It is {request.results[0]}"), echo)
    async with serving(app):
        mission = await run(client, app=app)
    [text] = await stored(client)
    assert text.startswith("It is [secret:")
    assert "correct-horse" not in repr(await events(client.handle(mission.id)))


async def test_confirming_a_record_that_has_come_to_hold_a_secret_does_not_hold_the_mission_up(model, client):
    text = f"The kettle code is {(code := uuid.uuid4().hex)}"
    old = await client.memory.add(text)
    redaction.configure({code: "KETTLE_CODE"})
    new = await client.memory.add(text)
    model.on("task", Call("confirm_memory", id=old.id), "Done")
    async with serving(APP):
        await run(client)
    assert [(each.id, each.confirmations) for each in await client.memory.list()] == [(old.id, 1), (new.id, 0)]
    assert code not in model.received("task")[0].text


async def test_a_task_proposes_no_more_text_than_one_commit_can_index(model, client):
    model.on("task", [save(f"{number:02}".ljust(4000, "x")) for number in range(13)], "Done")
    async with serving(APP):
        await run(client)
    [refusal] = [each for each in model.received("task")[-1].results if each.startswith("Error")]
    assert "50,000 characters" in refusal and len(await stored(client)) == 12
