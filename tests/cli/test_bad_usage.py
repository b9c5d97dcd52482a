"""A mistake on the command line costs one short message, and starts no server."""

import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from command import perdure

pytestmark = pytest.mark.processes


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ([], ["--id"]),
        (["Work"], ["LLM_MODEL", "perdure demo"]),
        (["Work", "--plan", "cycle.yaml"], ["cycle.yaml", "cycle"]),
        (["Work", "--file", "absent.csv"], ["absent.csv", "check the path"]),
        (["Work", "--context", "[1]"], ["--context", "object"]),
        (["Work", "--limit", "turns=3"], ["max_turns"]),
        (["Work", "--app", "broken:app"], ["KeyError", "broken.py, line 2"]),
        (["Work", "--app", "fine:ap"], ["use fine:app"]),
    ],
)
async def test_run_refuses_before_it_starts_the_stack(arguments, told, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cycle.yaml").write_text(
        "tasks: [{id: a, instruction: x, depends_on: b}, {id: b, instruction: x, depends_on: a}]"
    )
    Path("broken.py").write_text("import os\nos.environ['NO_SUCH_VARIABLE']\n")
    Path("fine.py").write_text("import perdure\napp = perdure.App()\n")
    env = {"PERDURE_HOME": str(tmp_path / "home"), "PERDURE_APP": None, "LLM_MODEL": None}

    result = await perdure("run", *arguments, "--json", env=env, exits=2)

    assert all(part in result.err for part in told), result
    assert not result.out and len(result.err.splitlines()) <= 3 and not Path("home").exists()


async def test_help_imports_nothing_heavy():
    result = await perdure("run", "--help", program=(sys.executable, "-X", "importtime", "-m", "perdure.cli"))

    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.err.splitlines()}
    assert "typer" in imported and not imported & {"temporalio", "openai", "asyncpg", "duckdb", "boto3"}
    assert "perdure.domain" not in result.err
    assert "--detach" in result.out


async def test_version_is_the_installed_one():
    assert (await perdure("--version")).out == f"perdure {version('perdure')}\n"
