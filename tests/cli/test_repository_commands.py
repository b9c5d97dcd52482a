"""Write sets, review and leases from the command line, with no Python written. The model is scripted."""

from pathlib import Path

import pytest
from coding import put, writes_own_file
from command import perdure, started, together
from repos import repository, subjects
from scenes import Gate

pytestmark = pytest.mark.processes

PLAN = """
leases: true
review: {verify: test ! -e bad.txt, lenses: correctness, rounds: 0}
tasks:
  - {id: first, instruction: Write first, writes: "*.txt"}
  - {id: second, instruction: Write second, writes: second.txt}
  - {id: bad, instruction: Write bad, writes: bad.txt, depends_on: second}
"""


@pytest.mark.guarantee(37)
async def test_show_explains_why_a_ready_task_waits_and_where_kept_work_is(model, client, tmp_path):
    repo = repository(tmp_path / "repo")
    Path("plan.yaml").write_text(PLAN)
    writes_own_file(model)
    model.on("task", gate := Gate(put("first.txt")), "Done", task="first")
    flags = "--plan", "plan.yaml", "--workspace", repo, "--id", "shop", "--limit", "max_plan_versions=1"
    with started("run", "Build it", *flags) as run:
        await run.says("first: started")
        await gate.reached()
        shown, as_json = await together(perdure("show", "shop"), perdure("show", "shop", "--json"))
        gate.open()
        await run.exits(1)

    why = "it writes second.txt, and Task first writes *.txt"
    assert why in next(line for line in shown.out.splitlines() if "second" in line)
    assert [task["why"] for task in as_json.json["tasks"]] == [None, why, None]
    assert subjects(repo) == ["Start", "Write first", "Write second"] and "integrated into trunk" in run.err
    kept = (await client.handle("shop").status()).leases[-1]
    assert f"bad: kept, {kept.branch}" in (after := (await perdure("show", "shop")).out) and kept.worktree in after


async def test_show_tells_a_lack_of_slots_from_a_conflict(model, client):
    Path("plan.yaml").write_text("[{id: a, instruction: Do a}, {id: b, instruction: Do b}]")
    model.on("task", gate := Gate("Done"))
    with started("run", "Go", "--plan", "plan.yaml", "--id", "slots", "--limit", "max_concurrency=1") as run:
        await run.says("a: started")
        await gate.reached()
        assert "every slot is taken (max_concurrency)" in (await perdure("show", "slots")).out
