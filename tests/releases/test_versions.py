"""Missions on the versions of an agent, as its channels move."""

import shutil
from pathlib import Path

import pytest
from harness import plan, task, until
from scenes import REQUEST, asked, ended, serving

from perdure import Agent, App, discover, tool
from perdure.services.releases.installed import Installed
from perdure.testing import Call

BILL = plan(task("bill", agent="billing"))
EXAMPLE = Path(__file__).parents[2] / "examples" / "releases" / "agents"


def billing(version, **options):
    @tool(effect="read", **options)
    def fee() -> str:
        return f"code of {version}"

    return Agent("billing", version=version, instructions=f"You follow handbook {version}.", tools=[fee])


@pytest.fixture(autouse=True)
def _script(model):
    def report(request):
        return f"handbook {request.text.partition('You follow handbook ')[2][0]}, {request.results[0]}"

    model.on("task", Call("fee"), report).on("aggregate", "Done")


async def result(handle):
    return (await ended(handle)).tasks[0].result


@pytest.mark.guarantee(36)
async def test_a_promotion_moves_the_next_mission_and_both_versions_run_their_own_code(client, name):
    app = App(name, agents=[billing(version, approval=True) for version in "123"])
    await client.releases.promote("billing", "1", app=app, expect=None)
    await client.releases.promote("billing", "1", app=app, expect=None, channel="careful")
    async with serving(app):
        handles = [await client.start(REQUEST, app=app, plan=BILL)]
        await asked(handles[0])
        await client.releases.promote("billing", "2", app=app, expect="1")
        for options in ({}, {"channel": "careful"}, {"agents": ["billing@3"]}):
            handles.append(await client.start(REQUEST, app=app, plan=BILL, **options))
        for handle, approval in [(handle, await asked(handle)) for handle in handles]:
            await handle.answer(approval.id, "approve")

        assert [await result(handle) for handle in handles] == [f"handbook {n}, code of {n}" for n in "1213"]
        unknown = await client.start(REQUEST, app=name, plan=BILL, agents=["billing@9"])
        assert "no version '9': choose from 1, 2, 3" in (await ended(unknown, "failed")).error


@pytest.mark.guarantee(35)
async def test_a_promotion_that_comes_before_its_deploy_makes_the_task_wait(client, name):
    old, new = App(name, agents=[billing("1")]), App(name, agents=[billing("2")])
    await client.releases.promote("billing", "2", app=new, expect=None)

    async with serving(old):
        handle = await client.start(REQUEST, app=name, plan=BILL)
        mission = await until(handle, lambda m: m.waiting_on and m.waiting_on.reason == "release")
        assert "billing@2" in mission.waiting_on.detail
    async with serving(new):
        assert await result(handle) == "handbook 2, code of 2"


@pytest.mark.guarantee(36)
def test_the_hash_ignores_the_checkouts_path_and_covers_its_code(tmp_path):
    @tool(effect="read")
    def invoice() -> str:
        return "paid"

    def release(folder):
        installed = Installed(App("shop", tools=[invoice], agents=discover(folder)))
        return installed.release.with_versions([installed.versions["billing", "1.1.0"]]).hash

    here, there, edited = (shutil.copytree(EXAMPLE, tmp_path / path) for path in ("a", "b/c", "d"))
    code = edited / "billing/versions/1.1.0/fees.py"
    code.write_text(code.read_text().replace("1500", "1501"))

    assert release(here) == release(there) != release(edited)


async def test_a_moved_retry_leaves_the_version_that_its_caller_named(client, name):
    first = App(name, agents=[billing("1", approval=True)])
    async with serving(first):
        await asked(handle := await client.start(REQUEST, app=first, plan=BILL, agents=["billing@1"]))
        await handle.cancel()
        await ended(handle, "cancelled")
    second = App(name, agents=[billing("2")])
    await client.releases.promote("billing", "2", app=second, expect=None)
    async with serving(second):
        assert await result(await handle.retry(release="current")) == "handbook 2, code of 2"
