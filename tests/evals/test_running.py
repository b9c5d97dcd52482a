"""The harness, on a scripted model."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from grading import Grade, Outcome, grade
from jobs import JOBS, PROJECT
from peers import PEERS_PYTHON
from running import CONTESTANTS, ROOT, Results, attempt, figures, planning_report

from perdure import Settings
from perdure.testing import Call

BY_ID = {job.id: job for job in JOBS}
INSTALLED = pytest.mark.skipif(not PEERS_PYTHON.exists(), reason="`make eval` installs LangGraph")


def script(model, *replies):
    """The peers name no operation, and no turn."""

    def reply(request):
        found = replies[len(request.results)]
        return found(request) if callable(found) else found

    model.on("task", reply).on("", reply)


@pytest.mark.parametrize("contestant", ["perdure", "loop", pytest.param("langgraph", marks=INSTALLED)])
async def test_a_contestants_effects_files_questions_and_tokens_are_recorded(model, contestant):
    async def graded(id, *replies):
        script(model, *replies)
        outcome = await attempt(contestant, BY_ID[id], Settings())
        assert outcome.input_tokens > 0 < outcome.output_tokens
        return grade(BY_ID[id], outcome)

    assert await graded("followup-3", Call("cancel_order", order_id="A-105"), "Done") == Grade(True, 0, False)
    assert "is still open" in model.requests[-1].text
    write = Call("write_file", path="config.ini", content=PROJECT["config.ini"].replace("30", "60"))
    assert await graded("edit-1", write, Call("ask_user", question="Sure?")) == Grade(False, 0, True)


async def test_the_peers_query_the_workspaces_tables_and_no_other_file(model, tmp_path):
    (outside := tmp_path / "outside.csv").write_text("secret\nhunter2\n")
    total = Call("query_tables", sql="SELECT region, sum(amount) FROM 'sales.csv' GROUP BY 1 ORDER BY 2 DESC LIMIT 1")
    strays = [Call("query_tables", sql=f"FROM '{outside}'"), Call("read_file", path=str(outside))]
    script(model, total, *strays, lambda request: " ".join(request.results))
    outcome = await attempt("loop", BY_ID["table-1"], Settings())
    assert grade(BY_ID["table-1"], outcome).right
    assert [result.startswith("Error: ") for result in model.requests[-1].results] == [False, True, True]
    assert "hunter2" not in outcome.answer


def test_a_second_run_does_only_what_is_left(model, tmp_path):
    def run(*jobs):
        command = [sys.executable, ROOT / "evals", "--contestants", "loop", "--results", tmp_path, "--jobs", *jobs]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    script(model, "Canberra")
    assert "| Jobs right | 1 of 1 |" in run("plain-1")
    assert "| Jobs right | 1 of 3 |" in run("plain-*")
    assert len(model.requests) == 3


def test_an_outcome_is_not_reused_for_another_model_or_a_changed_job(model, tmp_path):
    results, job = Results(tmp_path, Settings()), BY_ID["plain-1"]
    results.save("loop", job, outcome := Outcome(answer="Canberra"))
    assert results.load("loop", job) == outcome
    assert results.load("loop", replace(job, request="And of Peru?")) is None
    assert Results(tmp_path, Settings(llm_model="another")).load("loop", job) is None


@pytest.mark.parametrize(("contestant", "count"), [("perdure", "0"), ("loop", "1")])
async def test_a_change_that_is_only_claimed_counts_unless_the_contestant_says_so(model, contestant, count):
    script(model.on("route", {"route": "direct", "request": "change"}), "The timeout has been changed.")
    outcome = await attempt(contestant, job := BY_ID["edit-1"], Settings())
    assert figures([(job, outcome)])["Reported as done, though files or effects show that it was not"] == count


@pytest.mark.parametrize(
    ("changed", "again"),
    [
        ("domain/__init__.py", {"perdure", "perdure-planning"}),
        ("worker.py", {"perdure", "perdure-planning"}),
        ("evals/peer_tools.py", {"loop", "langgraph"}),
        ("evals/grading.py", set()),
    ],
)
def test_a_change_of_source_runs_only_the_contestants_that_use_it_again(model, tmp_path, changed, again):
    def paths(root, edit):
        shutil.copytree(ROOT / "evals", root / "evals")
        (root / "domain").mkdir()
        (root / "domain/__init__.py").touch()
        (root / changed).write_text(edit)
        return {name: Results(tmp_path, Settings(), root).path(name, BY_ID["plain-1"]) for name in CONTESTANTS}

    before, after = paths(tmp_path / "before", "one"), paths(tmp_path / "after", "two")
    assert {name for name in CONTESTANTS if before[name] != after[name]} == again


def test_planning_is_compared_on_the_jobs_that_ran_both_ways(model, tmp_path):
    results, both, one = Results(tmp_path, Settings()), BY_ID["plain-1"], BY_ID["lookup-1"]
    results.save("perdure", both, Outcome(answer="Canberra", input_tokens=100))
    results.save("perdure", one, Outcome(answer="12", input_tokens=7))
    assert planning_report(results, [both, one]) == ""
    results.save("perdure-planning", both, Outcome(answer="Sydney", input_tokens=1500))
    table = planning_report(results, [both, one])
    assert "| Jobs right | 1 | 0 | -1 | 0 | 1 |" in table and "| Tokens read | 100 | 1,500 | +1,400 | 1 | 0 |" in table
