import json

import pytest

from perdure import InvalidInput, Leases, Review
from perdure.authoring.loading.yaml_files import MAX_BYTES
from perdure.services.releases.plan_files import load_plan

CLEAN = "tasks:\n- id: a\n  instruction: Café\n- id: b\n  instruction: Sum\n  depends_on: [a]\n"
AS_JSON = json.dumps(
    {"tasks": [{"id": "a", "instruction": "Café"}, {"id": "b", "instruction": "Sum", "depends_on": ["a"]}]}, indent="\t"
)


def load(tmp_path, content, name="plan.yaml"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_plan(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plan.yaml", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("plan.yaml", CLEAN.encode("utf-16")),
        (
            "plan.yml",
            "# The plan\n---\n\n" + CLEAN.replace("tasks", "Tasks").replace("depends_on: [a]", "Depends-On: a"),
        ),
        ("plan.yaml", CLEAN.removeprefix("tasks:\n") + "  acceptance:\n"),
        ("PLAN.JSON", AS_JSON.encode("utf-8-sig")),
        ("plan.json", AS_JSON.encode("utf-16")),
    ],
)
def test_a_plan_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert load(tmp_path, content, name) == load(tmp_path, CLEAN, "clean.yaml")


def test_ids_stay_as_they_were_typed(tmp_path):
    plan = load(tmp_path, "".join(f"- {{id: {id}, instruction: x, priority: 2}}\n" for id in ("no", "010", "1.10")))
    assert [(task.id, task.priority) for task in plan.tasks] == [("no", 2), ("010", 2), ("1.10", 2)]


def test_sets_a_gate_and_leases_can_be_written_briefly(tmp_path):
    sets = "  writes: [contract: api, 'src/*.{py,md}']\n  reads: a.py, b.py\n"
    plan = load(tmp_path, f"{CLEAN}{sets}Leases: on\nreview: {{verify: make test, lenses: Scope}}\n")
    assert (plan.tasks[1].writes, plan.tasks[1].reads) == (("contract:api", "src/*.{py,md}"), ("a.py", "b.py"))
    assert (plan.leases, plan.review) == (Leases(), Review(verify=["make test"], lenses=["scope"]))


BOMB = "tasks:\n- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "must hold `tasks`"),
        ("tasks: [", "not valid YAML"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.replace("depends_on", "after"), "after: is not a field of a Task"),
        (CLEAN.replace("tasks", "steps"), "'steps' is not a field of a plan"),
        (CLEAN.replace("- id: b", "  id: b"), "'id' is given twice"),
        (CLEAN.replace("id: a", "id: a b"), "not a valid id"),
        (CLEAN + "  writes: src/** docs/**", "put commas between them"),
        (CLEAN + "  writes: ../src", "leads outside the workspace"),
        (CLEAN + "leases: none", "give true, false or its fields"),
        (CLEAN + "review: {verfy: make}", "is not a field of a Review. Those are: verify"),
        (CLEAN + "review: {verify: {run: make, timeout: inf}}", "timeout: Input should be less than"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        pytest.param(BOMB, "aliases expand", id="aliases"),
        pytest.param("#" * (MAX_BYTES + 1), "is over 8 MiB", id="large"),
    ],
)
def test_a_bad_plan_names_the_file_and_the_cause(tmp_path, content, said):
    with pytest.raises(InvalidInput, match=r"plan\.yaml") as caught:
        load(tmp_path, content)
    assert said in str(caught.value)
