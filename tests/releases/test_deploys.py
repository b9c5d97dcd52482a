"""Live Missions through a deploy: one worker leaves, and one with other code takes its place."""

import pytest
from harness import events, plan, statuses, task, until
from scenes import REQUEST, Bank, asked, echo, ended, refund, serving

from perdure import Agent, App, tool
from perdure.testing import Call

ASK = Call("ask_user", question="Go on?")


def waits_for_a_release(mission):
    return mission.waiting_on and mission.waiting_on.reason == "release"


@pytest.mark.guarantee(35)
async def test_a_task_whose_tool_is_gone_or_changed_waits_alone_and_says_why(model, client, name):
    ran = []

    def text(name, code, effect="read"):
        return tool(effect=effect, name=name)(lambda order: ran.append(code) or "done")

    @tool(effect="read")
    def narrowed(order: int) -> str:
        return ran.append("new") or "done"

    def app(*tools):
        has = {each.name for each in tools}
        agents = [Agent(id, tools=[id] if id in has else []) for id in [*faults, "kept"]]
        return App(name, tools=tools, agents=[*agents, Agent("ask", tools=["ask_user"])])

    faults = {"gone": "lacks it", "reclassed": "has it as 'idempotent'", "narrowed": "'order' no longer takes"}
    old = app(*(text(id, "old") for id in [*faults, "kept"]))
    new = app(text("reclassed", "new", "idempotent"), narrowed, text("kept", "kept"))
    model.on("task", lambda request: Call(request.task, order="7"), echo).on("aggregate", "All done")
    model.on("task", ASK, "Asked", task="ask")
    ask = task("ask", agent="ask")

    async with serving(old):
        plans = {id: plan(ask, task(id, "ask", agent=id), task("kept", "ask", agent="kept")) for id in faults}
        handles = {id: await client.start(REQUEST, app=old, plan=plans[id]) for id in faults}
        questions = {id: await asked(handle) for id, handle in handles.items()}
    async with serving(new):
        for id, handle in handles.items():
            await handle.answer(questions[id].id, "yes")
        for id, handle in handles.items():
            mission = await until(handle, lambda m: waits_for_a_release(m) and statuses(m)["kept"] == "completed")
            assert repr(id) in mission.waiting_on.detail and faults[id] in mission.waiting_on.detail
            assert (mission.status, statuses(mission)[id]) == ("running", "running")
        assert ran == ["kept"] * 3
    async with serving(old):
        for handle in handles.values():
            assert {each.attempts for each in (await ended(handle)).tasks} == {1}
    assert ran == ["kept"] * 3 + ["old"] * 3


@pytest.mark.guarantee(36)
async def test_a_mission_that_waits_through_a_deploy_finishes_on_the_old_instructions(model, client, name):
    banks = Bank(), Bank()
    old, new = (
        App(name, instructions=words, tools=[bank.tool(approval=True)])
        for words, bank in zip(("Be formal.", "Be casual."), banks, strict=True)
    )
    model.on("task", refund("A-1"), lambda r: " ".join(w for w in ("formal", "casual") if f"Be {w}." in r.text))

    async with serving(old):
        first = await client.start(REQUEST, app=name)
        await asked(first)
    async with serving(new):
        second = await client.start(REQUEST, app=name)
        for handle in (first, second):
            await handle.answer((await asked(handle)).id, "approve")
        assert [(await ended(handle)).answer for handle in (first, second)] == ["formal", "casual"]

    assert [bank.orders for bank in banks] == [[], ["A-1", "A-1"]]
    [started] = await events(first, "mission.started")
    for before, after in ((first.id, second.id), (started.data["release"][:12], "current")):
        found = await client.releases.diff(before, after, app=new)
        assert [(each.path, each.before, each.after) for each in found.differences] == [
            ("instructions", "Be formal.", "Be casual.")
        ]
        assert found.compatible
    assert [(each.missions, each.live) for each in await client.releases.in_use(app=name)] == [(1, 0), (1, 0)]


@pytest.mark.guarantee(19, 35)
async def test_a_rolling_deploy_that_adds_an_optional_argument_strands_nothing(model, client, name):
    paid = []

    @tool(effect="once", name="refund")
    def old_refund(order: str, cents: int = 100) -> str:
        paid.append((order, cents))
        return f"paid {order}"

    @tool(effect="once", name="refund")
    def new_refund(order: str, cents: int = 100, memo: str = "") -> str:
        return old_refund(order, cents)

    @tool(effect="read", quick=True, name="look")
    def old_look(order: str) -> str:
        return "late"

    @tool(effect="read", quick=True, name="look")
    def new_look(order: str, deep: bool = False) -> str:
        return "very late" if deep else "late"

    def look(request):
        # A model uses the new argument wherever it is offered.
        return Call("look", order="A", **({"deep": True} if '"deep"' in str(request.body).replace("'", '"') else {}))

    def pay(request):
        return refund(request.mission)

    old, new = App(name, tools=[old_refund, old_look]), App(name, tools=[new_refund, new_look])
    model.on("task", look, pay, ASK, look, echo).on("aggregate", "Done")
    # The first attempt of this Task is rejected after the deploy, so the second meets its effect again.
    model.on("task", pay, ASK, echo, task="again").on("evaluate", {"accepted": False}, {"accepted": True})

    async with serving(old):
        again = await client.start(REQUEST, app=name, id=f"{name}-again", plan=plan(task("again", acceptance=["x"])))
        handles = [await client.start(REQUEST, app=name, id=f"{name}-0")]
        question, _ = await asked(again), await asked(handles[0])
        async with serving(new):
            handles += [await client.start(REQUEST, app=name, id=f"{name}-{number}") for number in (1, 2)]
            for handle in handles:
                await asked(handle)
    async with serving(new):
        await again.answer(question.id, "yes")
        for handle in handles:
            await handle.answer((await asked(handle)).id, "yes")
        second = await asked(again, besides=question)
        assert second.kind == "question"
        await again.answer(second.id, "yes")
        answers = [(await ended(handle)).answer for handle in handles]
        [redone] = (await ended(again)).tasks

    assert answers[0] == f"late | paid {name}-0 | yes | late"
    assert not any("Error" in answer for answer in answers)
    assert redone.attempts == 2 and f"paid {again.id}" in redone.result
    assert sorted(paid) == sorted((each.id, 100) for each in [again, *handles])


@pytest.mark.guarantee(19, 35)
async def test_a_stranded_mission_is_retried_on_the_current_release_with_its_ledger(model, client, name):
    bank = Bank()

    @tool(effect="read")
    def fax(order: str) -> str:
        return "faxed"

    @tool(effect="read")
    def mail(order: str) -> str:
        return "mailed"

    def notify(request):
        return Call("mail" if "mail" in request.tools else "fax", order="A-1")

    old, new = App(name, tools=[bank.tool(), fax]), App(name, instructions="Mail it.", tools=[bank.tool(), mail])
    model.on("task", "Found A-1", task="find").on("aggregate", "Done")
    model.on("task", refund("A-1"), lambda r: notify(r) if "Mail it." in r.text else ASK, notify, echo, task="pay")

    async with serving(old):
        handle = await client.start(REQUEST, app=name, plan=plan("find", task("pay", "find")))
        question = await asked(handle)
    async with serving(new):
        await handle.answer(question.id, "yes")
        await until(handle, waits_for_a_release)
        retried = await handle.retry(release="current")
        mission = await ended(retried)

    assert (await handle.status()).status == "cancelled"
    assert "receipt-1" in mission.tasks[1].result and "mailed" in mission.tasks[1].result
    assert bank.orders == ["A-1"] and len(model.received("task", "find")) == 1
    found = await client.releases.diff(handle.id, retried.id, app=name)
    assert found.faults == ("the tool 'fax' is gone",)
    assert {("added", "tools.mail"), ("removed", "tools.fax")} <= {(d.change, d.path) for d in found.differences}


@pytest.mark.guarantee(19)
@pytest.mark.parametrize("change", [{"effect": "idempotent"}, {"name": "pay_back"}])
async def test_a_moved_retry_asks_before_a_changed_tool_could_repeat_an_effect(model, client, name, change):
    bank = Bank()
    model.on("task", lambda r: Call(change.get("name", "refund") if "NEW" in r.text else "refund", order="A-1"), ASK)
    async with serving(App(name, tools=[bank.tool()])):
        await asked(handle := await client.start(REQUEST, app=name))
        await handle.cancel()
        await ended(handle, "cancelled")
    async with serving(App(name, instructions="NEW", tools=[bank.tool(**change)])):
        approval = await asked(await handle.retry(release="current"))
    assert (approval.kind, bank.orders) == ("approval", ["A-1"]) and "already ran refund" in approval.prompt


async def test_an_approval_that_a_deploy_adds_reaches_a_live_mission(model, client, name):
    bank = Bank()
    model.on("task", ASK, refund("A-1"), echo)
    async with serving(App(name, tools=[bank.tool()])):
        question = await asked(handle := await client.start(REQUEST, app=name))
    async with serving(App(name, tools=[bank.tool(approval=True)])):
        await handle.answer(question.id, "yes")
        assert ((await asked(handle, besides=question)).kind, bank.runs) == ("approval", [])
