import runpy
from pathlib import Path

from harness import plan, task, until
from scenes import Bank, echo, ended, running, serving

from perdure import App, discover
from perdure.testing import Call

EXAMPLE = Path(__file__).parents[2] / "examples/folders/two_versions.py"
ASK = "What is the late fee on this invoice?"

EXECUTOR = """\
from pathlib import Path

from .types import Paid

async def run(ctx):
    order = (Path(__file__).parent / "order.txt").read_text()
    return Paid(receipt=await ctx.call("refund", order=order))
"""


def payer(root):
    folder = root / "payer/versions/1"
    folder.mkdir(parents=True)
    manifest = "name: payer\nversion: 1\ntools: ref*\nexecutor: run.py:run\noutput: types.py:Paid\nassets: order.txt"
    types = "from pydantic import BaseModel\n\nclass Paid(BaseModel):\n    receipt: str\n"
    for name, text in {"agent.yaml": manifest, "run.py": EXECUTOR, "types.py": types, "order.txt": "A-7"}.items():
        (folder / name).write_text(text)
    return folder


async def test_each_version_has_its_own_tool_and_assets_and_none_serves_until_it_is_named(model, client):
    app = runpy.run_path(str(EXAMPLE))["app"]
    model.on("task", [Call("late_fee", days=10), Call("read_skill", name="assets", file="terms.json")], echo)
    async with serving(app):
        old, new, unnamed = [
            (await ended(await client.start(ASK, app=app, agents=agents))).answer.split(" | ")
            for agents in (["billing@1.0.0"], ["billing@1.1.0"], None)
        ]

    assert (old[0], new[0]) == ("500", "350")
    assert '"days_of_grace": 3' in new[1] and old[1].startswith("Error")
    assert all(result.startswith("Error") for result in unnamed)
    prompts = [request for request in model.received("task") if request.turn == 1]
    assert ["days of grace" in request.text for request in prompts] == [False, True, False]
    assert "late_fee" in prompts[0].tools and "ask_user" not in prompts[0].tools and "late_fee" not in prompts[2].tools


async def test_an_executor_reads_its_assets_and_calls_a_shared_tool(model, client, tmp_path):
    payer(tmp_path / "agents")
    bank = Bank()
    app = App(tools=[bank.tool()], agents=discover(tmp_path / "agents"))
    model.on("aggregate", "Paid")
    async with running(client, app, plan=plan(task("pay", agent="payer")), agents=["payer@1"]) as handle:
        mission = await ended(handle)

    assert (bank.orders, mission.tasks[0].result) == (["A-7"], '{"receipt":"receipt-1"}')
    assert model.received("task") == []


async def test_an_executor_whose_folder_changed_does_not_run_and_the_mission_says_why(model, client, tmp_path):
    folder, bank = payer(tmp_path / "agents"), Bank()
    app = App(tools=[bank.tool()], agents=discover(tmp_path / "agents"))
    (folder / "order.txt").write_text("A-8")
    model.on("aggregate", "Not paid")
    async with running(client, app, plan=plan(task("pay", agent="payer")), agents=["payer@1"]) as handle:
        await until(handle, lambda mission: "changed after it was discovered" in mission.model_dump_json(), seconds=30)
        await handle.cancel()
        await handle.result()
    assert bank.orders == []
