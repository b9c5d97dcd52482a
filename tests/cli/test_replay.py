"""`perdure replay`, against Missions that really ran."""

import base64
import random
import runpy
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from command import perdure, together
from harness import database, endpoints, eventually, plain_temporal, until
from scenes import REQUEST, asked, at_rest, bare, ended, refund, serving
from temporalio import workflow
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from perdure import App, Client, Settings, tool
from perdure.services.releases.replay_check import replay
from perdure.testing import Call
from perdure.worker import WORKFLOWS

pytestmark = pytest.mark.processes

KEY = base64.b64encode(random.Random(7).randbytes(32)).decode()

SHOP = """
from perdure import App, tool

@tool(effect="once", approval=True)
def refund(order: str) -> str:
    return "refunded"

app, without = App("shop", tools=[refund]), App("shop")
"""


@workflow.defn(name="Mission")
class Different:
    """Workflow code of another day, which continues as new once."""

    @workflow.run
    async def run(self, order: dict) -> None:
        await workflow.sleep(0.001)
        if order:
            workflow.continue_as_new({})


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


async def everything():
    async with database() as connection:
        tables = await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")
        return {name: sorted(map(str, await connection.fetch(f"SELECT * FROM perdure.{name}"))) for (name,) in tables}


@pytest.mark.guarantee(35)
async def test_encrypted_histories_replay_and_a_removed_tool_is_found_with_nothing_changed(model, monkeypatch):
    monkeypatch.setenv("PERDURE_ENCRYPTION_KEY", KEY)
    Path("shop.py").write_text(SHOP)
    app = runpy.run_path("shop.py")["app"]
    model.on("task", refund("A-1"), "Refunded")
    async with await Client.connect() as client:
        async with serving(app):
            live, done, killed = [await client.start(REQUEST, app=app, id=unique(id)) for id in "abc"]
            await done.answer((await asked(done)).id, "approve")
            await ended(done)
            for handle in (live, killed):
                await asked(handle)
                await at_rest(handle)
        await (await bare(killed)).terminate()
        await client.start(REQUEST, app=app, id=unique("unadmitted"))
    before = await everything()

    good, bad = await together(
        perdure("replay", "--app", "shop:app", "--json"), perdure("replay", "--app", "shop:without", exits=1)
    )
    first = await replay(App(), Settings(), WORKFLOWS, None, 1)
    keyless = await replay(app, Settings(perdure_encryption_key=None), WORKFLOWS, None, 1)

    assert (good.json["passed"], good.json["missions"], good.json["histories"]) == (True, 4, 6)
    assert "0 failed" in bad.out and "1 could not be served" in bad.out and "'refund'" in bad.out
    assert bad.suggested("retry") == ["retry", live.id, "--current-release"]
    assert (first.histories, first.left_out, first.live_left_out, first.live_of_other_apps) == (2, 3, 2, 2)
    assert [each.mission for each in keyless.diverged] == [live.id] * 2
    assert "PERDURE_ENCRYPTION_KEY is not set" in keyless.diverged[0].error
    assert await everything() == before


async def test_every_run_that_other_workflow_code_wrote_fails_the_replay(model, client):
    name, temporal = unique("app"), await plain_temporal()
    handle = await client.for_org("acme").start(REQUEST, app=name, id=unique("m"))
    runner = UnsandboxedWorkflowRunner()
    async with Worker(temporal, task_queue=f"perdure.{name}", workflows=[Different], workflow_runner=runner):
        await temporal.get_workflow_handle(f"acme/{handle.id}").result()

    async def listed():
        return (await temporal.count_workflows(f"WorkflowId = 'acme/{handle.id}'")).count == 2

    await eventually(listed)
    failed, empty = await together(perdure("replay", exits=1), perdure("replay", "--org", "default"))

    assert "2 replayed" in failed.out and failed.out.count(f"acme/{handle.id} (live") == 2
    assert "Nondeterminism" in failed.out
    assert "no histories" in empty.err


async def test_a_mission_that_already_waits_at_a_quick_tool_replays_and_is_listed(model, client):
    @tool(effect="read", quick=True)
    def look() -> str:
        return "late"

    name = unique("app")
    model.on("task", [Call("ask_user", question="Go on?"), Call("look")], "Done")
    async with serving(App(name, tools=[look])):
        handle = await client.start(REQUEST, app=name, id=unique("m"))
        question = await asked(handle)
    async with serving(App(name)):
        await handle.answer(question.id, "yes")
        await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "release")
        report = await replay(App(name), Settings(), WORKFLOWS, None, 10)

    assert (report.histories, report.diverged) == (2, ())
    assert [each.mission for each in report.stranded] == [handle.id]


async def test_a_database_that_perdure_has_never_used_is_named_and_not_migrated(model):
    name = unique("db").replace("-", "_")
    url = urlsplit((await endpoints()).database_url)._replace(path=f"/{name}").geturl()
    async with database() as connection:
        await connection.execute(f"CREATE DATABASE {name}")

    for _ in range(2):
        report = await replay(App(), Settings(perdure_database_url=url), WORKFLOWS, None, 10)
        assert report.histories == 0 and "never used the database" in report.warnings[0]
