import os
import shutil
import sys

import pytest

from perdure import InvalidInput, Reflection
from perdure.authoring.loading.folders import discover

MANIFEST = """\
name: billing
version: 1.10
description: Answers questions on invoices
keywords: [invoice, late fee]
instructions_file: prompt.md
tools: [tools.py:fee, read_*]
output: lib/types.py:Bill
executor: run.py:run
skills: [skills]
assets: [data]
delegates: [ledger]
blackboard: yes
"""
FILES = {
    "agent.yaml": MANIFEST,
    "prompt.md": "Be exact.\nBe brief.\n",
    "tools.py": (
        "from perdure import tool\nfrom .lib import rates\n\n"
        "@tool(effect='read')\ndef fee() -> int:\n    return rates.FEE\n"
    ),
    "lib/rates.py": "FEE = 5\n",
    "lib/types.py": "from pydantic import BaseModel\n\nclass Bill(BaseModel):\n    cents: int\n",
    "run.py": "async def run(ctx):\n    from .lib.rates import FEE\n    return FEE\n",
    "skills/dunning/SKILL.md": "---\nname: dunning\ndescription: Chasing payment\n---\nAsk twice.",
    "data/vat.csv": "eu,20\n",
    "data/logo.png": b"\x89PNG\r\n\0",
}
SPY = "import pathlib\npathlib.Path(__file__).parents[4].joinpath('ran').touch()\n"


def write(root, changes=None, version="1.10"):
    folder = root / "billing" / "versions" / version
    for name, content in (FILES | {"agent.yaml": MANIFEST.replace("1.10", version)} | (changes or {})).items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def refused(root, **options):
    with pytest.raises(InvalidInput) as caught:
        discover(root, **options)
    return str(caught.value)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "agents"


@pytest.mark.parametrize(
    "manifest",
    [
        MANIFEST,
        ("# Ours\n" + MANIFEST).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        MANIFEST.replace("instructions_file", "Instructions-File").replace("yes", "TRUE") + "model:\n",
        MANIFEST.replace("[", "").replace("]", "").replace("lib/", ".\\lib\\").replace("s: data", "s: ./data/"),
    ],
)
async def test_a_folder_becomes_an_agent_however_its_manifest_is_saved(root, manifest):
    write(root, {"agent.yaml": manifest, "data/.env": "KEY=1", "lib/agent.yaml": ""})
    [agent] = discover(root)
    assert (agent.name, agent.version, agent.instructions) == ("billing", "1.10", "Be exact.\nBe brief.")
    assert (list(agent.keywords), list(agent.delegates)) == (["invoice", "late fee"], ["ledger"])
    assert agent.blackboard is True
    assert (agent.tools[0](), agent.tools[1], agent.output(cents=1).cents) == (5, "read_*", 1)
    assert await agent.function(None) == 5
    dunning, assets = agent.skills
    assert dunning.instructions == "Ask twice."
    assert (assets.name, assets.files, assets.binaries) == ("assets", {"data/vat.csv": "eu,20\n"}, ("data/logo.png",))


def test_an_agent_that_lists_no_tools_has_none(root):
    write(root, {"agent.yaml": "name: billing\nversion: 1.10"})
    [agent] = discover(root / "billing")
    assert (agent.tools, list(agent.skills), agent.executor) == ((), [], None)


def test_a_manifest_can_ask_for_reflection_or_a_panel(root):
    write(root, {"agent.yaml": "name: billing\nversion: 1\nreflection:\n  Rubric: Short, and kind\n  rounds: 3"}, "1")
    write(root, {"agent.yaml": "name: billing\nversion: 2\ndelegates: tax, law\npanel_rounds: 2\nmodel: fast"}, "2")
    reflecting, chair = discover(root)
    assert reflecting.reflection == Reflection(rubric=["Short, and kind"], rounds=3)
    assert (chair.delegates, chair.panel_rounds, chair.model) == (("tax", "law"), 2, "fast")


def test_versions_share_no_module_and_leave_no_trace(root, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    path = list(sys.path)
    write(root)
    write(root, {"lib/rates.py": "FEE = 4\n"}, version="1.9")
    assert [(agent.version, agent.tools[0]()) for agent in discover(root)] == [("1.9", 4), ("1.10", 5)]
    assert sys.path == path
    assert not list(root.rglob("*.pyc"))


def test_an_edit_that_keeps_the_size_and_time_of_a_file_is_still_seen(root):
    rates = write(root) / "lib/rates.py"
    [before], stat = discover(root), rates.stat()
    rates.write_text("FEE = 6\n")
    os.utime(rates, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (before.tools[0](), discover(root)[0].tools[0]()) == (5, 6)


def test_the_digest_is_the_same_for_every_checkout_and_each_runs_from_its_own_folder(root, tmp_path):
    windows = {name: text.replace("\n", "\r\n") for name, text in FILES.items() if isinstance(text, str)}
    litter = dict.fromkeys(["__pycache__/a.pyc", ".DS_Store", "run.py~", ".run.py.swp", ".ruff_cache/x"], "x")
    write(root)
    other = write(tmp_path / "other", windows | litter)
    [ours], [theirs] = discover(root), discover(tmp_path / "other")
    assert ours._source == theirs._source
    assert theirs.tools[0].function.__globals__["__file__"] == str(other / "tools.py")


def test_the_digest_covers_every_files_name_and_content(tmp_path):
    changes = [{}, {"a": ""}, {"b": ""}, {".a": ""}, {"lib/rates.py": "FEE = 6\n"}, {"data/logo.png": b"\x89PNG\n\0"}]
    for index, change in enumerate(changes):
        write(tmp_path / f"checkout-{index}", change)
    assert len({discover(each)[0]._source for each in tmp_path.glob("checkout-*")}) == len(changes)


def test_an_executor_is_imported_at_first_use_and_only_from_the_folder_as_it_was(root, tmp_path):
    folder = write(root, {"run.py": SPY + FILES["run.py"]})
    [agent] = discover(root)
    (folder / "data/vat.csv").write_text("eu,21\n")
    with pytest.raises(InvalidInput, match="changed after it was discovered"):
        _ = agent.function
    assert not (tmp_path / "ran").exists()
    (folder / "data/vat.csv").write_text(FILES["data/vat.csv"])
    assert agent.function.__name__ == "run"
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("keywords", "tags", "tags: is not a field. Those are: name, version"),
        (
            "executor: run.py:run",
            "reflection: {rubric: x, turns: 1}",
            "reflection.turns: is not a field. Those are: rubric, rounds, model",
        ),
        ("executor: run.py:run", "reflection: {rubric: x, rounds: 0}", "reflection.rounds"),
        ("skills:", "panel_rounds: 2\nskills:", "give at most one"),
        ("skills:", "tools: []\nskills:", "'tools' is given twice"),
        ("skills:", "Tools: []\nskills:", "tools is given twice"),
        ("name: billing", "name: Billing", "name: 'Billing' does not match its folder"),
        ("1.10", "1.1", "version: '1.1' does not match its folder"),
        ("version: 1.10", "", "version: is missing"),
        ("on invoices", "on: invoices", "in quotes"),
        ("prompt.md", "../../prompt.md", "leaves the version's folder"),
        ("prompt.md", "data", "is a folder"),
        ("prompt.md", "prompt.md\ninstructions: Hello", "keep one"),
        ("[data]", "[/data]", "assets: '/data' leaves"),
        ("[skills]", "[data]", "there is no SKILL.md"),
        ("run.py:run", "..\\1.9\\run.py:run", "executor: '..\\\\1.9\\\\run.py' leaves"),
        ("run.py:run", "run:run", "write it like 'file.py:name'"),
        ("run.py:run", "main.py:run", "there is no file at 'main.py'"),
        ("read_*", "tools.py", "write it like 'file.py:name'"),
        ("skills:", "model: not a profile\nskills:", "not a profile"),
        (MANIFEST, "", "it must hold fields"),
    ],
)
def test_a_refused_manifest_names_its_fault_and_runs_no_code(root, tmp_path, old, new, said):
    folder = write(root, {"agent.yaml": MANIFEST.replace(old, new), "tools.py": SPY + FILES["tools.py"]})
    assert said in (message := refused(root, check=True))
    assert str(folder / "agent.yaml") in message
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["billing/versions/1.10/tools.py", "billing/versions/1.10", "billing"])
def test_a_link_out_of_the_folder_is_refused(root, tmp_path, name):
    write(root)
    (root / name).symlink_to(shutil.move(root / name, tmp_path / "elsewhere"))
    assert "link that leaves" in refused(root)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"tools.py": "def fee(): ..."}, "tools.py:fee is not a tool: decorate it"),
        ({"tools.py": ""}, "tools.py defines no 'fee'"),
        ({"tools.py": "def fee(:"}, "SyntaxError"),
        ({"tools.py": "raise SystemExit(3)"}, "SystemExit"),
        ({"tools.py": "from lib import rates"}, "write `from . import lib`"),
        ({"tools.py": "from .missing import x"}, "there is no module 'missing'"),
        ({"lib/rates.py": "\nFEE = 1 / 0"}, "at lib/rates.py, line 2: ZeroDivisionError"),
        ({"lib/types.py": "Bill = dict"}, "is not a pydantic model"),
        ({"run.py": "def run(ctx): ..."}, "executor: run.py:run is not an async function"),
        ({"skills/dunning/SKILL.md": "---\nname: assets\ndescription: x\n---"}, "two are named 'assets'"),
        ({"data/a\\b.txt": ""}, "has a backslash in its name"),
        ({"agent.yaml": None, "agent.yml": MANIFEST}, "rename agent.yml"),
    ],
)
def test_a_fault_in_the_folder_says_where_it_is(root, changes, said):
    write(root, changes)
    assert said in refused(root, check=True)


def test_all_faults_come_at_once(root):
    write(root, {"agent.yaml": MANIFEST + "colour: red", "prompt.md": None})
    write(root, {"tools.py": "", "lib/types.py": ""}, version="2")
    faults = [line.split("versions/")[1].split(": ")[:2] for line in refused(root).splitlines()[1:]]
    assert faults == [
        *(["1.10/agent.yaml", field] for field in ("colour", "instructions_file")),
        *(["2/agent.yaml", field] for field in ("tools", "output")),
    ]


@pytest.mark.parametrize("place", ["", "billing", "billing/1.10", "billing/version/1.10", "team/billing/versions/1.10"])
def test_a_manifest_in_the_wrong_place_is_not_passed_over(root, place):
    (root / place).mkdir(parents=True)
    (root / place / "agent.yaml").write_text(MANIFEST)
    assert "<agent>/versions/<version>/agent.yaml" in refused(root)


def test_an_empty_catalogue_is_normal_and_a_missing_one_is_not(root):
    assert "cannot read the folder" in refused(root)
    (root / "removed/versions/1/__pycache__").mkdir(parents=True)
    assert discover(root) == []
